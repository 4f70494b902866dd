"""Positions with cards that nobody has seen."""

import json

import pytest

from solitaire_agents import evaluate
from solitaire_agents._commands import solve as solve_command
from solitaire_env import (
    Game,
    Simulator,
    SolitaireEnv,
    SolitaireError,
    hint,
    solve,
)
from solitaire_env._search.hint import forget_plans
from support.positions import (
    with_unknown,
)


@pytest.mark.parametrize("name", ["klondike", "double-rail", "spider", "yukon"])
def test_the_fair_hint_guides_a_game_that_is_played_elsewhere(name):
    real = Game(name, 11)
    for _ in range(40):
        position = real.position()
        told = with_unknown(position, stock=not position["redeals_used"])
        ours = Game.from_position(name, told)
        forget_plans()
        advice = hint(ours, positions=600)
        assert advice == hint(Game.from_position(name, position), positions=600) and str(ours) == str(real)
        assert ours.position() == told == Game.from_position(name, ours.board_text()).position()
        if advice is None:
            break
        real.play(advice.move)
        if with_unknown(real.position(), stock=not position["redeals_used"]) == real.position():
            break
        if str(real).splitlines()[-1] == str(ours).splitlines()[-1]:  # the same cards are unseen
            ours.play(advice.move)
            assert str(ours) == str(real)
        else:
            with pytest.raises(SolitaireError, match=r"shows a card that is \?\?"):
                ours.play(advice.move)
            assert ours.position() == told


def test_whatever_must_peek_refuses_unknown_cards(tmp_path, capsys):
    position, path = with_unknown(Game("klondike", 5).position()), tmp_path / "deal.json"
    game = Game.from_position("klondike", position).copy()
    path.write_text(json.dumps(position))
    peeks = [
        lambda: solve(game),
        lambda: hint(game, peek=True),
        lambda: game.stuck,
        lambda: game.picture(peek=True),
        lambda: SolitaireEnv("klondike").reset(options={"position": position}),
        lambda: SolitaireEnv("klondike", deals=[position]),
        lambda: Simulator("klondike").start([game]),
        lambda: evaluate("klondike", "eager", positions=path),
    ]
    for peek in peeks:
        with pytest.raises(SolitaireError, match=r"every card.*\?\?"):
            peek()
    assert solve(game.resample(0), 100).positions > 0 and game.picture().any()
    solve_command.main(["--game", "klondike", str(path)])
    assert "cannot be solved. The fair hint suggests draw" in capsys.readouterr().out


def test_solve_prints_the_hints_whole_plan(tmp_path, capsys):
    game = Game("yukon", 11)
    while len(plan := hint(game.resample(0)).moves) < 3:
        game.play(plan[0])
    (tmp_path / "seen.json").write_text(json.dumps(with_unknown(game.position())))
    forget_plans()
    solve_command.main(["--game", "yukon", str(tmp_path / "seen.json")])
    assert capsys.readouterr().out.endswith(f"suggests {' '.join(plan)}\n")
