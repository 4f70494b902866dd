"""FreeCell, Spider, Yukon and their kin: what the tests that cover every game leave out."""

import random

import numpy as np
import pytest

from solitaire_agents import evaluate, train, verify_report
from solitaire_env import Game, SolitaireEnv, SolitaireError, load_rules, solve
from support import reference
from support.helpers import output_of, start_python
from support.positions import PILES_GAMES, built, general_rules, piles_rules, starts, variant

FREECELL, SPIDER = PILES_GAMES["freecell"], PILES_GAMES["spider"]


@pytest.mark.parametrize(
    ("name", "piles", "keys"),
    [
        ("freecell", ["U" * 7] * 4 + ["U" * 6] * 4, (1, 4, "alternate-colours", "supermoves", "anything", 4, "cards")),
        ("bakers-game", ["U" * 7] * 4 + ["U" * 6] * 4, (1, 4, "same-suit", "supermoves", "anything", 4, "cards")),
        ("spider", ["DDDDDU"] * 4 + ["DDDDU"] * 6, (2, 4, "any-suit", "same-suit-runs", "anything", 0, "runs")),
        ("spider-2suits", ["DDDDDU"] * 4 + ["DDDDU"] * 6, (2, 2, "any-suit", "same-suit-runs", "anything", 0, "runs")),
        ("spider-1suit", ["DDDDDU"] * 4 + ["DDDDU"] * 6, (2, 1, "any-suit", "same-suit-runs", "anything", 0, "runs")),
        (
            "yukon",
            ["U", *("D" * n + "UUUUU" for n in range(1, 7))],
            (1, 4, "alternate-colours", "groups", "king", 0, "cards"),
        ),
    ],
)
def test_each_game_is_as_its_row_says(name, piles, keys):
    rules = load_rules(name)
    assert list(rules.piles) == piles
    assert (rules.decks, rules.suits, rules.build, rules.moves, rules.empty, rules.cells, rules.home) == keys


def test_a_deal_has_its_games_layout_and_pack():
    for rules in piles_rules(20):
        position = Game(rules, 5).position()
        faces = tuple("".join("D" if card[0] == "#" else "U" for card in pile) for pile in position["tableau"])
        assert faces == rules.piles and len(position["stock"]) == rules.stock
        assert [bool(card) for card in position.get("cells", [])] == [n < rules.cells_dealt for n in range(rules.cells)]
        assert {card[1] for card in reference.every_card(position)} == set("CDHS"[-rules.suits :])
        assert load_rules(rules.to_dict()) == rules
    assert Game(PILES_GAMES["spider-1suit"], 0).position()["foundations"] == {"C": [], "D": [], "H": [], "S": [0] * 8}


@pytest.mark.parametrize(
    ("game", "change", "cause"),
    [
        ("spider", {"passes": 2}, 'draw = "row" .* cannot go with more passes'),
        ("spider", {"takebacks": True}, 'home = "runs" cannot go with takebacks'),
        ("freecell", {"cells_dealt": 5}, "cells_dealt = 5 is more than cells = 4"),
        ("spider", {"suits": 3}, "4, 2 or 1"),
    ],
)
def test_keys_that_do_not_go_together_are_both_named(game, change, cause):
    with pytest.raises(SolitaireError, match=cause):
        variant(game, **change)


@pytest.mark.parametrize(
    ("rules", "change", "cause"),
    [
        (FREECELL, {"cells": [None]}, "has 1 cell, but FreeCell has 4"),
        (FREECELL, {"cells": ["AS", None, None, None]}, r"AS \(2 times\)"),
        (FREECELL, {"stock": ["AS"]}, "has a stock, but FreeCell has none"),
        (SPIDER, {"waste": ["AS"]}, "has a waste"),
        (SPIDER, {"foundations": {"S": [5, 0]}}, "must be 0 or 13"),
        (PILES_GAMES["spider-2suits"], {"foundations": {"S": [0, 0]}}, r"per copy of the suit \(4\)"),
    ],
)
def test_a_wrong_position_is_refused_with_the_cause(rules, change, cause):
    with pytest.raises(SolitaireError, match=cause):
        Game.from_position(rules, Game(rules, 0).position() | change)


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("draw", "empty pile 3 must be filled first"),
        ("t0>t1x2", "does not end in a run of 2 cards of one suit"),
        ("t0>t1", "8H does not build on TS"),
        ("t0>t1x3", "does not end in 3 face-up cards"),
        ("t2>f", "only a whole run"),
        ("t3>t0", "pile 3 is empty"),
        ("t0>c0", "Spider has no cells"),
        ("w>t0", "Spider has no waste"),
        ("jump", "t3>fx13"),
    ],
)
def test_an_illegal_move_in_spider_says_why(move, cause):
    with pytest.raises(SolitaireError, match=cause):
        built("spider", "#2C 9S 8H | TS | AS").play(move)


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("t0>t1x3", "too few free cells"),
        ("c0>c1", "never moves from cell to cell"),
        ("t1>c0", "cell 0 is full"),
        ("t0>c1x2", "only one card"),
        ("c1>t0", "cell 1 is empty"),
        ("c0>f", "no foundation is ready for KH"),
        ("t0>c2", "the cells are 0 to 1"),
    ],
)
def test_an_illegal_move_with_cells_says_why(move, cause):
    with pytest.raises(SolitaireError, match=cause):
        built(variant("freecell", piles=("U", "U"), cells=2, draw="row"), "9S 8H 7S | TH", cells="KH").play(move)


def test_every_refusal_has_a_reason():
    rng = random.Random(0)
    for rules in [*piles_rules(20), *general_rules(20)]:
        places = ["f", "w", "r", "r2", "f5H", *(f"t{n}" for n in range(len(rules.piles)))]
        places += [f"c{n}" for n in range(rules.cells)]
        for game in starts(rules, 0):
            pairs = [(rng.choice(places[1:]), rng.choice(["f", *places[5:]])) for _ in range(40)]
            moves = {f"{source}>{target}x{rng.choice([2, 3, 13])}" for source, target in pairs}
            moves |= {move.partition("x")[0] for move in moves} | {"draw", "redeal"}
            for move in moves - set(game.legal_moves()):
                with pytest.raises(SolitaireError, match=rf"cannot play {move}: \w"):
                    game.play(move)


def test_the_words_for_a_game_say_only_what_it_has():
    freecell, spider = Game(FREECELL, 0), Game(PILES_GAMES["spider-2suits"], 0)
    assert "4 cells" in freecell.describe() and "t3>c0" in freecell.describe() and "draw" not in freecell.describe()
    assert "hearts and spades" in spider.describe() and "t3>fx13" in spider.describe()
    assert "cells:       -- -- -- --" in str(freecell) and "stock" not in str(freecell) and "waste" not in str(spider)


def test_spider_can_be_stuck_with_cards_in_the_stock():
    game = built("spider-1suit", "KS QS JS", stock=" ".join(rank + "S" for rank in "T98765432A"))
    game.play("t0>t1"), game.play("t0>t2")
    assert "draw" not in game.legal_moves() and solve(game).verdict == "lost"


@pytest.mark.parametrize("rules", PILES_GAMES.values(), ids=PILES_GAMES)
def test_action_spaces_are_small_and_a_solvers_line_replays_in_them(rules):
    env = SolitaireEnv(rules, repeats=True, illegal="raise")
    assert env.action_space.n < 500
    game = next(game for game in starts(rules, 3) if game.home and solve(game, 50_000).moves)
    env.reset(options={"position": game.position()})
    assert [env.step(action) for action in env.actions_of(solve(game, 50_000).moves)][-1][4]["is_success"]


def test_spiders_reward_pays_for_a_join_in_suit_and_takes_it_back():
    env = SolitaireEnv(SPIDER, repeats=True)
    env.reset(options={"position": built("spider", "6S 5H | 6H").position()})
    rewards = [env.step(*env.actions_of([move]))[1] for move in ("t0>t1", "t1>t0")]
    assert rewards == pytest.approx([0.98 / 104, -1.02 / 104])


def test_actions_of_relabels_cells_but_not_piles_that_a_row_will_fall_on():
    env = SolitaireEnv(FREECELL)
    env.reset(options={"deal": 0})
    assert env.moves_of(env.actions_of(["t0>c3", "t1>c2"])[0]) == ["t0>c0"]
    env = SolitaireEnv(variant("spider", piles=("U",) * 3))
    env.reset(options={"position": built(env.rules, "9C 5H 2S").position()})
    with pytest.raises(SolitaireError, match="move 2 of the line, a draw"):
        env.actions_of(["t0>t2", "t0>t1", "draw"])


@pytest.mark.parametrize(("agent", "ppo"), [("selfplay", {}), ("ppo", {"games": 64, "imitation": 0.5})])
def test_both_trainers_and_the_evaluator_work(agent, ppo, tmp_path):
    game = "spider-1suit"
    config = {"game": game, "agent": agent, "steps": 12_000, "validation_deals": 8, "ppo": ppo, "workers": 1}
    agents = {"random": "random", "greedy": "greedy", "mine": train(config | {"out": tmp_path / "run"}).folder}
    budgets = {"hint_positions": 100, "solver_positions": 2000}
    summary = evaluate(game, agents, 10, split="validation", mistakes=True, out=tmp_path / "report", **budgets)
    homes = {name: agent["mean_home"] for name, agent in summary["games"][game]["agents"].items()}
    assert homes["random"] < min(homes["greedy"], homes["mine"]) and verify_report(tmp_path / "report") == 40


def test_a_game_of_one_family_loads_nothing_of_the_other():
    script = """
import sys
from solitaire_env import Game, SolitaireEnv
SolitaireEnv({0!r}).reset(), Game({0!r}, 0).legal_moves()
loaded = {{name.split(".")[2] for name in sys.modules if name.startswith("solitaire_env._families.")}}
print(loaded & {{"talon", "piles", "slots", "general"}})
"""
    for rules, family in (("klondike", "talon"), ("yukon", "piles")):
        assert output_of(start_python("-c", script.format(rules))) == f"{{'{family}'}}\n"


def test_the_summaries_that_moves_keep_are_those_of_the_same_position_laid_out_anew():
    kept = [name for name in Game(FREECELL, 0)._board.state.dtype.names if name != "cards"]  # which holds leftovers
    rng = random.Random(0)
    for rules in (*PILES_GAMES.values(), *piles_rules(20)):
        game = Game(rules, 3)
        for _ in range(60):
            moves = game.legal_moves()
            if moves:
                game.play(rng.choice([move for move in moves if move.endswith("f")] or moves))
            played, anew = game._board.state, Game.from_position(rules, game.position())._board.state
            assert [name for name in kept if not np.array_equal(played[name], anew[name])] == []
