import html
import json
import shutil

import pytest

from solitaire_agents import GiveUp, evaluate, evaluate_puzzles, merge_reports, verify_report
from solitaire_agents._commands.evaluate import main
from solitaire_env import SolitaireError, puzzles

SOME = {"games": ["golf", "freecell"], "levels": [1, 2], "count": 4, "split": "validation"}
KNOWN = {
    puzzle.prompt: puzzle
    for game in SOME["games"]
    for kind in ("line", "move")
    for level in SOME["levels"]
    for puzzle in puzzles(game, level, 4, "validation", kind)
}


class Knows:
    """Solves the first level. At the second, it gives up on Golf, and stops halfway through FreeCell's lines."""

    def __init__(self, fails_after=None):
        self.asked, self.fails_after = [], fails_after

    def reply(self, messages):
        ((_, prompt),) = (message.values() for message in messages)
        if len(self.asked) == self.fails_after:
            raise ConnectionError("the model is busy")
        self.asked.append(puzzle := KNOWN[prompt])
        if (puzzle.game, puzzle.level) == ("golf", 2):
            raise GiveUp("too long")
        return "Answer: " + ", ".join(puzzle.solution[: len(puzzle.solution) // puzzle.level])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    evaluate_puzzles({"=<b>|mine": Knows(), "solver": "solver"}, **SOME, out=(out := tmp_path_factory.mktemp("report")))
    return out


def test_each_game_kind_and_level_is_scored_beside_the_baselines(report):
    agents = json.loads((report / "summary.json").read_text())["agents"]
    assert list(agents) == ["random", "greedy", "=<b>|mine", "solver"] and verify_report(report) == 4 * 32
    mine = {(each["game"], each["kind"], each["level"]): each for each in agents["=<b>|mine"]["scores"]}
    assert [each["solved"] for each in mine.values()] == [4, 0] * 4
    assert mine["golf", "line", 2]["gave_up"] == mine["freecell", "move", 2]["unplayed"] == 4
    half = mine["freecell", "line", 2]
    assert 0 <= half["interval"][0] < half["score"] < 0.5 < half["interval"][1] and "input_tokens" not in half
    assert [each["score"] for each in agents["solver"]["totals"].values()] == [1, 1]
    assert 0 < agents["random"]["totals"]["line"]["score"] < agents["greedy"]["totals"]["line"]["score"]


def test_the_best_blind_answer_is_a_baseline(report):
    blind = json.loads((report / "summary.json").read_text())["blind"]
    assert [(best["game"], best["level"]) for best in blind] == [(g, n) for g in ("freecell", "golf") for n in (1, 2)]
    assert all(
        best["solved"] >= 1 and html.escape(best["answer"]) in (report / "report.html").read_text() for best in blind
    )


def test_a_name_stays_text(report):
    assert "<b>|" not in (report / "report.html").read_text() and r"=\<b\>\|mine" in (report / "table.md").read_text()
    assert ",'=<b>|mine," in (report / "table.csv").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("answers.jsonl", '"score":0.0,', '"score":1.0,', "records score = 1.0, but replays to 0.0"),
        ("answers.jsonl", '"reply":"Answer: ', '"reply":"Not ', "records moves"),
        ("answers.jsonl", "No card is hidden", "Play t0>f", "its prompt is not"),
        ("answers.jsonl", '"number":3', '"number":2', "puzzle 2 of level 1: it records"),
        ("answers.jsonl", '"number":3', '"number":9', "not part of this evaluation"),
        ("answers.jsonl", '"moves":[', '"moves":7,"x":[', "damaged"),
        ("settings.json", '"validation"', '"test"', "answer to freecell's line puzzle 0"),
        ("settings.json", '"made"', '"score": 1, "made"', "unknown key 'score'"),
        ("summary.json", '"solved": 4', '"solved": 3', "does not follow from the answers"),
    ],
)
def test_a_changed_report_does_not_verify(report, name, old, new, message, tmp_path):
    path = shutil.copytree(report, tmp_path / "copy") / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(SolitaireError, match=message):
        verify_report(path.parent)


def test_another_releases_report_is_verified_by_its_moves(report, tmp_path, monkeypatch):
    copy = shutil.copytree(report, tmp_path / "copy")
    monkeypatch.setattr("solitaire_agents._evaluation.verify.__version__", "9.0")
    (copy / "answers.jsonl").write_text((copy / "answers.jsonl").read_text().replace(':"Answer: ', ':"Not '))
    with pytest.warns(UserWarning, match="replies were not read again"):
        assert verify_report(copy) == 4 * 32


def test_it_resumes_without_asking_anything_twice(report, tmp_path):
    with pytest.raises(SolitaireError, match=r"failed on freecell's move puzzle 2 of level 1: ConnectionError"):
        evaluate_puzzles({"mine": Knows(fails_after=10)}, **SOME, out=tmp_path, concurrency=1)
    with (tmp_path / "answers.jsonl").open("a") as file:
        file.write('{"format":1,"ag')  # as a kill in mid-line would leave it
    for other in ({"count": 3}, {"seed": 1}):
        with pytest.raises(SolitaireError, match="holds the answers of another evaluation"):
            evaluate_puzzles({"mine": Knows()}, **SOME | other, out=tmp_path)
    summary = evaluate_puzzles({"mine": (again := Knows())}, **SOME, out=tmp_path)
    whole = json.loads((report / "summary.json").read_text())["agents"]
    assert summary["agents"]["mine"] == whole["=<b>|mine"] and summary["agents"]["random"] == whole["random"]
    assert len(again.asked) == 22 and "without asking it again" in summary["notes"][0] and verify_report(tmp_path) == 96
    evaluate_puzzles({"mine": again}, **SOME | {"count": 1}, out=tmp_path, reuse="none")
    assert len(again.asked) == 30 and verify_report(tmp_path) == 24


def test_reports_of_the_two_kinds_are_kept_apart(report, tmp_path):
    evaluate("golf", "eager", 1, out=tmp_path / "games")
    for attempt in (
        lambda: evaluate("golf", "eager", 1, out=report),
        lambda: merge_reports([tmp_path / "games", report], tmp_path / "merged"),
        lambda: evaluate_puzzles(**SOME, out=tmp_path / "games"),
    ):
        with pytest.raises(SolitaireError, match="report on"):
            attempt()
    assert verify_report(report) and verify_report(tmp_path / "games")


def test_the_command(tmp_path, capsys):
    flags = ["--puzzles", "--split", "validation", "--kind", "move", "--level", "1", "--count", "3"]
    main([*flags, "--agents", "eager", "--out", str(tmp_path)])
    main(["--verify", str(tmp_path)])
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("Black Hole", "eager", "greedy", "All 45 answers replay"))
    for wrong, message in (
        (["--puzzles", "--deals", "3"], "leave out --deals"),
        (["--level", "1"], "leave out --level"),
        (["--puzzles", "--game", "spider"], "Choose from: freecell"),
        (["--puzzles", "--split", "train"], "Choose from: test, validation"),
    ):
        with pytest.raises(SystemExit):
            main(wrong)
        assert message in capsys.readouterr().err
