"""The numbered deals of Microsoft FreeCell."""

import json

import pytest

from solitaire_agents._commands import play
from solitaire_agents._commands import solve as solve_command
from solitaire_env import (
    Game,
    SolitaireError,
    microsoft_deal,
    solve,
)


def test_microsofts_first_deal_and_the_one_that_cannot_be_won():
    assert microsoft_deal(1)["tableau"][0] == ["JD", "KD", "2S", "4C", "3S", "6D", "6S"]
    verdicts = [solve(Game.from_position("freecell", microsoft_deal(number))).verdict for number in (1, 11982)]
    assert verdicts == ["won", "lost"]


def test_the_commands_take_microsofts_numbers(capsys, tmp_path):
    game = ["--game", "freecell"]
    solve_command.main([*game, "--microsoft", "617"])
    assert capsys.readouterr().out.startswith("freecell Microsoft deal 617: won in")
    solve_command.main([*game, "--microsoft", "1:3", "--json", "--workers", "1"])
    assert [json.loads(line)["index"] for line in capsys.readouterr().out.splitlines()] == [1, 2]
    play.main([*game, "--microsoft", "1", "--watch", "solver", "--gif", str(tmp_path / "a.gif"), "--card-width", "16"])
    with pytest.raises(SystemExit):
        solve_command.main(["--game", "klondike", "--microsoft", "1"])
    assert "Microsoft's deals do not fit klondike" in capsys.readouterr().err


def test_microsofts_deals_beyond_two_to_the_31(peer_cases):
    for case in map(json.loads, (peer_cases / "microsoft-large.jsonl").read_text().splitlines()):
        assert microsoft_deal(case["number"]) == {"tableau": case["tableau"]}


@pytest.mark.parametrize(
    ("number", "first_pile"),
    [
        (2**31, "QH 3H 7D 4D TS QD 6D"),
        (2**32 - 1, "JS QH TC 7S KC 3H QS"),
        (2**32, "TS 3S KC 4H 9H 3H 4D"),
        (6_000_000_000, "2D 2C QS 8D KD 8C 4C"),
        (2**33 - 1, "TC 8S 8C 6C 5H 5C 9C"),
    ],
)
def test_large_microsoft_deals_are_as_fc_solve_deals_them(number, first_pile, capsys, monkeypatch):
    flags, opened = ["--game", "freecell", "--microsoft", str(number)], []
    solve_command.main([*flags, "--board"])
    assert f"\n: {first_pile}\n" in capsys.readouterr().out
    monkeypatch.setattr(play, "open_window", opened.append)
    play.main(flags)
    assert opened[0].position()["tableau"][0] == first_pile.split()


def test_microsofts_deals_end_at_two_to_the_33():
    with pytest.raises(SolitaireError, match="from 0 to 8589934591"):
        microsoft_deal(2**33)
