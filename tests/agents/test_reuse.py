"""Earlier games count only if they are this agent's."""

import json

import pytest

from solitaire_agents import evaluate, verify_report
from solitaire_env import SolitaireError
from support.helpers import ROOT, output_of, start_python
from support.reports import games_of

MINE = """
from pathlib import Path

def policy(observations, masks):
    if Path("weights.txt").read_text() == "first":
        return masks.argmax(axis=1)
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

policy.env_options = {"actions": "progress"}
"""


class Player:
    """Plays the legal move at an index, a few times."""

    def __init__(self, index):
        self.index, self.games = index, 0

    def seed(self, seed):
        self.games, self.moves = self.games + 1, 0

    def choose(self, game):
        self.moves += 1
        return game.legal_moves()[self.index] if self.moves < 5 else None


def play(player, out, **options):
    return evaluate("single-rail", {"mine": player}, 400, split="validation", out=out, **options)


def test_retrained_weights_behind_the_same_name_are_refused_until_the_user_chooses(tmp_path):
    def run(*flags):
        asked = ["--game", "klondike", "--agents", "mine:policy", "--split", "validation", "--deals", 40]
        return start_python(ROOT / "evaluate.py", *asked, "--workers", 1, "--out", "report", *flags, cwd=tmp_path)

    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "weights.txt").write_text("first")
    old = output_of(run())
    assert "Reused 40 games from report, of which 40 were played again" in run().communicate()[1]

    (tmp_path / "weights.txt").write_text("last")
    output, errors = run().communicate()
    assert not output and all(words in errors for words in ("no longer plays", "--reuse none", "--reuse all"))
    assert verify_report(tmp_path / "report") == 40
    regardless = output_of(run("--reuse", "all"))
    assert "Note: 40 earlier games were reused without checking" in regardless and old.split("\n")[4] in regardless
    afresh = output_of(run("--reuse", "none"))
    assert "Note" not in afresh and old.split("\n")[4] not in afresh


def test_a_changed_live_object_is_refused_and_a_doubt_stays_on_the_report(tmp_path):
    play(Player(0), tmp_path)
    before = games_of(tmp_path)
    with pytest.raises(SolitaireError, match="games that mine no longer plays"):
        play(Player(-1), tmp_path)
    play(Player(-1), tmp_path, reuse="all")
    assert "without checking" in play(Player(0), tmp_path)["notes"][0]
    assert "without checking" in (tmp_path / "report.html").read_text() and games_of(tmp_path) == before


def test_of_a_slow_agents_games_only_a_tenth_are_played_again(tmp_path, capsys):
    play(Player(0), tmp_path)
    slow = [{**game, "seconds": 60} for game in games_of(tmp_path)]
    (tmp_path / "games.jsonl").write_text("".join(json.dumps(game) + "\n" for game in slow))
    play(player := Player(0), tmp_path)
    assert player.games == 40 and "Reused 400 games" in capsys.readouterr().err


def test_two_different_versions_of_one_game_are_refused(tmp_path):
    for name, index in (("one", 0), ("other", -1)):
        play(Player(index), tmp_path / name)
    with (tmp_path / "one" / "games.jsonl").open("a") as file:
        file.write((tmp_path / "other" / "games.jsonl").read_text())
    with pytest.raises(SolitaireError, match="two different versions of mine's game"):
        play(Player(0), tmp_path / "one")
    assert len(games_of(tmp_path / "one")) == 800
