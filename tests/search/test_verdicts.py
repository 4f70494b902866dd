"""The solver and the progress moves against exhaustive search. `pytest -s` prints the counts that the docs quote."""

import random
from collections import Counter

import pytest

from solitaire_env import Game, load_rules, solve
from support import reference
from support.aces_up import ACES_UP
from support.exhaustive import winnable
from support.families import wins
from support.positions import (
    PILES_GAMES,
    SLOTS_GAMES,
    WASTE_GAMES,
    built,
    general_rules,
    in_slots,
    jammed_position,
    random_general_rules,
    random_piles_rules,
    random_position,
    random_rules,
    scattered_position,
    slots_rules,
    variant,
)


def compare(rules, count, seed):
    """Check verdicts on small positions, and count the kinds of position met."""
    rng, kinds = random.Random(seed), Counter()
    for index in range(count):
        cards_out = len(rules.piles) + rng.randint(4, 16)
        position = random_position(rules, rng, cards_out) if index % 3 else jammed_position(rules, rng)
        game = Game.from_position(rules, position)
        truth = winnable(game)
        solution = solve(game, 2000 if truth is None else 5_000_000)
        if solution.verdict == "won":
            assert wins(rules, position, solution.moves), (rules, position)
        if truth is None:
            continue
        assert solution.verdict == ("won" if truth else "lost"), (rules, position)
        kinds[solution.verdict] += 1
        if truth:
            kinds["need a take-back"] += rules.takebacks and winnable(game, takebacks=False) is False
            kinds["must leave room for a twin"] += must_leave_room_for_twin(game)
            kinds["out of progress moves' reach"] += winnable(game, progress=True) is False
    return kinds


def must_leave_room_for_twin(game):
    """Whether sending home some card loses this won position, while its twin waits for the one foundation."""
    position = game.position()
    for move in game.legal_moves():
        if move.endswith(">f"):
            card = reference.place_of(position, move[:-2])[-1]
            heights, needed = position["foundations"][card[1]], reference.rank(card) - 1
            after = game.copy()
            after.play(move)
            if heights.count(needed) == 1 and min(heights) < needed and winnable(after) is False:
                return True
    return False


@pytest.mark.parametrize("name", WASTE_GAMES)
def test_a_built_in_game(name):
    assert compare(load_rules(name), 100, seed=1)["won"] > 40


@pytest.mark.slow
def test_the_rare_kinds_of_position_in_built_in_games():
    total = Counter()
    for name in WASTE_GAMES:
        kinds = compare(load_rules(name), 600, seed=0)
        print(name, dict(kinds))
        assert kinds["won"] > 300 and kinds["lost"] > 5
        if name.endswith("rail"):
            assert kinds["out of progress moves' reach"] == 0
        total += kinds
    assert total["lost"] > 500 and total["need a take-back"] > 20 and total["must leave room for a twin"] > 5


def test_generated_rules():
    total = sum((compare(random_rules(seed, most_piles=5), 25, seed) for seed in range(240)), Counter())
    print("generated rules", dict(total))
    assert total["won"] > 1000 and total["lost"] > 1000
    assert total["need a take-back"] > 20 and total["must leave room for a twin"] > 20


def test_a_win_that_needs_a_take_back():
    rules = variant("klondike", piles=("U", "U"))
    game = built(rules, "#TS JS | KC", stock="QS KS KH")
    assert winnable(game, takebacks=False) is False
    assert "fQH>t1" in solve(game).moves


def test_a_card_leaves_the_foundation_to_its_twin():
    rules = variant("double-rail", piles=("U",), build="alternate-colours", empty="king")
    game = built(rules, "KS KS QS JS", waste="QS TS JS", stock="")
    assert {"t0>f", "w>f"} <= set(game.legal_moves())
    assert solve(game).moves[0] == "w>f"
    game.play("t0>f")
    assert solve(game).verdict == "lost"


def test_a_deadlock_is_proved_at_once_however_free_the_other_cards_are():
    solution = solve(built("klondike", "#8S #8C #3H 7H"), 100)
    assert solution.verdict == "lost"


def compare_on_random_positions(rules, count, seed, most_out=22, make=random_position):
    total = Counter()
    rng = random.Random(seed)
    for _ in range(count):
        position = make(rules, rng, rng.randint(5, most_out))
        game = Game.from_position(rules, position)
        truth = winnable(game)
        solution = solve(game, 2000 if truth is None else 5_000_000)
        assert solution.verdict != "won" or wins(rules, position, solution.moves), (rules, position)
        if truth is not None:
            assert solution.verdict == ("won" if truth else "lost"), (rules, position)
            total[solution.verdict] += 1
            total["out of progress moves' reach"] += truth and winnable(game, progress=True) is False
    return total


def test_games_on_ordered_piles():
    total = Counter()
    small = [variant(name, piles=rules.piles[:3], draw="row") for name, rules in PILES_GAMES.items()]
    for seed, rules in enumerate([*PILES_GAMES.values(), *small * 3, *(random_piles_rules(n, 4) for n in range(200))]):
        total += compare_on_random_positions(rules, 12, seed)
    print("ordered piles", dict(total))
    assert total["won"] > 800 and total["lost"] > 500 and total["out of progress moves' reach"] > 0


def test_games_that_mix_all_the_keys():
    total = Counter()
    for seed, rules in enumerate([*general_rules(0), *(random_general_rules(n, 4) for n in range(250))]):
        total += compare_on_random_positions(rules, 10, seed, most_out=18)
    print("all the keys", dict(total))
    assert total["won"] > 700 and total["lost"] > 500 and total["out of progress moves' reach"] > 10


def test_games_of_slots():
    for name in SLOTS_GAMES:
        kinds = compare_on_random_positions(load_rules(name), 300, seed=0, most_out=36)
        print(name, dict(kinds))
        assert kinds["won"] > 20 and kinds["lost"] > 20
    generated = [compare_on_random_positions(rules, 12, seed=0, most_out=30) for rules in slots_rules(200)[4:]]
    total = sum(generated, Counter())
    print("generated layouts", dict(total))
    assert total["won"] > 500 and total["lost"] > 300


def test_a_card_over_an_empty_slot_buries_nothing_below_that():
    assert solve(in_slots("pyramid", "6H - - 7S - - 5D 8C")).moves == ["s6+s7", "s0+s3"]


@pytest.mark.parametrize(
    ("family", "count"),
    [
        ([*WASTE_GAMES, *(random_rules(seed, 5) for seed in range(40))], 12),
        ([*PILES_GAMES, *(random_piles_rules(seed, 4) for seed in range(40))], 12),
        (slots_rules(80), 40),
    ],
    ids=["talon", "piles", "slots"],
)
def test_positions_that_no_deal_leads_to(family, count):
    total = Counter()
    for seed, rules in enumerate(family):
        total += compare_on_random_positions(load_rules(rules), count, seed, most_out=12, make=scattered_position)
    assert total["won"] > 200 and total["lost"] > 50


def test_the_toy_family():
    total = compare_on_random_positions(ACES_UP[0], 300, seed=0)
    assert total["won"] > 50 and total["lost"] > 50
