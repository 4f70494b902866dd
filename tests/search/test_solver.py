import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from solitaire_env import (
    GAMES,
    TRAINING_DEALS,
    Game,
    SolitaireEnv,
    SolitaireError,
    Solution,
    ValueNet,
    hint,
    load_rules,
    read_position,
    solve,
)
from solitaire_env._search.net_records import SHIPPED_NETS
from solitaire_env._search.winnable import winnable_deals
from support import reference
from support.families import wins
from support.helpers import start_python
from support.positions import WASTE_GAMES, variant

# Too hard to win, and too free to prove lost.
ENDLESS = {
    "decks": 4,
    "piles": ["U" * 12] * 9,
    "build": "same-suit",
    "moves": "one-card",
    "empty": "anything",
    "passes": 3,
}


@pytest.mark.parametrize("name", GAMES)
def test_listed_winnable_deals_are_won_by_lines_that_replay_in_both_action_spaces(name):
    deals = winnable_deals(load_rules(name))
    assert len(set(deals)) >= 1000 and all(deal in TRAINING_DEALS for deal in deals)
    for deal in deals[::300]:
        game = Game(name, deal)
        start = game.position()
        solution = solve(game)
        assert game.position() == start
        assert solution.verdict == "won" and wins(game.rules, start, solution.moves)
        for actions in ("moves", "progress") if name in WASTE_GAMES else ("moves",):  # else the allowance may run out
            env = SolitaireEnv(name, actions=actions, illegal="raise")
            env.reset(options={"deal": deal})
            *_, last = [env.step(action) for action in env.actions_of(solution.moves)]
            assert last[2:4] == (True, False) and last[4]["is_success"]


@pytest.mark.parametrize("name", ["double-rail", "double-minerva", "forty-thieves"])
def test_a_line_never_returns_to_a_position_or_moves_cards_twice_running(name):
    game = Game(name, winnable_deals(load_rules(name))[0])
    moves, seen = solve(game).moves, {repr(game.position())}
    for move in moves:
        game.play(move)
        seen.add(repr(game.position()))
    assert len(seen) == len(moves) + 1
    for first, second in zip(map(reference.split, moves), map(reference.split, moves[1:]), strict=False):
        assert not (first[0][0] == first[1][:1] == second[1][:1] == "t" and (first[1], first[2]) == second[::2])


def test_rules_that_are_not_built_in_are_solved_too():
    rules = variant("double-rail", piles=("U",) * 7)
    assert [solve(Game(rules, deal), 100_000).verdict for deal in range(5)] == ["won"] * 5


@pytest.mark.parametrize("positions", [1, 2, 7, 5000])
@pytest.mark.parametrize("rules", [ENDLESS, "klondike-draw3"])
def test_it_keeps_to_its_budget_of_positions(rules, positions):
    for deal in range(10):
        solution = solve(Game(rules, deal), positions)
        assert solution.positions == positions if solution.verdict == "unknown" else solution.positions <= positions
        assert bool(solution.moves) == (solution.verdict == "won")


def test_it_stops_when_out_of_time():
    solution = solve(Game(ENDLESS, 0), 2**31 - 2, seconds=0.05)
    assert solution.verdict == "unknown" and solution.positions < 10**7


def test_it_stops_when_out_of_memory():
    game = Game(ENDLESS, 0)
    solve(game, 10)
    tracemalloc.start()
    try:
        solution = solve(game, 10**9, megabytes=12)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert solution.verdict == "unknown" and solution.positions > 20_000 and peak < 13 * 10**6


def test_ctrl_c_ends_a_search_that_would_go_on_and_on():
    script = f"""
from solitaire_env import Game, solve
game = Game({ENDLESS}, 0)
solve(game, 100_000)
try:
    print("searching", flush=True)
    solve(game, 2**31 - 2)
except KeyboardInterrupt:
    print("interrupted")
"""
    process = start_python("-c", script)
    try:
        assert process.stdout.readline() == "searching\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == "interrupted\n"
    finally:
        process.kill()


def test_threads_find_what_one_thread_does():
    def work(deal):
        return solve(Game("double-rail", deal), 20_000)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == list(map(work, range(12)))


@pytest.mark.parametrize("budget", [{"positions": 0}, {"positions": 1.5}, {"seconds": -1}, {"megabytes": 1}])
def test_a_wrong_budget_is_named(budget):
    with pytest.raises(SolitaireError, match=next(iter(budget))):
        solve(Game("klondike", 0), **budget)


def test_a_net_for_another_game_or_a_cut_off_one_is_refused(tmp_path):
    path = SHIPPED_NETS / "klondike.safetensors"
    with pytest.raises(SolitaireError, match="trained on klondike"):
        solve(Game("minerva", 0), net=ValueNet.shipped("klondike"))
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-10])
    with pytest.raises(SolitaireError, match="cut off"):
        ValueNet.load(tmp_path / "cut")


def test_not_every_double_rail_deal_can_be_won():
    copies = [suit for suit in "CDHS" for _ in range(2)]
    drawn = [rank + suit for rank in "23456789TJQ" for suit in copies]
    drawn += [f"K{suit}" for suit in copies[5:]] + [f"A{suit}" for suit in copies]
    position = {"tableau": [[f"K{suit}"] for suit in copies[:5]], "stock": drawn[::-1]}
    assert solve(Game.from_position("double-rail", position), 10_000).verdict == "lost"


def test_klondike_lines_go_through_the_stock_only_a_few_times():
    lines = [solve(Game("klondike", deal)).moves for deal in winnable_deals(load_rules("klondike"))[:30]]
    assert sum(map(len, lines)) / len(lines) < 150


def test_with_nothing_hidden_the_solver_goes_by_rules_of_thumb_unless_given_a_net():
    games = [Game("freecell", deal) for deal in range(1_000_000, 1_000_020)]
    by_thumb, by_net = (sum(solve(g, net=net).positions for g in games) for net in (None, ValueNet.shipped("freecell")))
    assert by_thumb < by_net / 2


def test_a_buried_ace_is_dug_out_by_the_solver_and_the_fair_hint(peer_cases):
    start = read_position(peer_cases / "files" / "freecell-buried-ace.board", "freecell")
    game = Game.from_position("freecell", start)
    assert wins(game.rules, start, solve(game, 10_000).moves)
    while advice := hint(game):
        game.play(advice.move)
    assert game.won


@pytest.mark.parametrize("deal", [1_603_595, 1_603_616, 1_606_556])
def test_freecell_deals_that_need_digging_are_won_quickly(deal):
    assert solve(Game("freecell", deal), 10_000).verdict == "won"


@pytest.mark.parametrize(("deal", "positions"), [(1_603_660, 100_000), (1_606_549, 100_000), (1_607_716, 400_000)])
def test_probes_win_deals_in_which_one_search_loses_its_way(deal, positions):
    game = Game("freecell", deal)
    solution = solve(game, positions)
    assert solution.positions > 20_000 and wins(game.rules, game.position(), solution.moves)
    assert solve(game, positions) == solution


def test_most_spiderette_deals_are_won_by_putting_off_positions_that_are_alike():
    rules = variant("spider", decks=1, piles=load_rules("klondike").piles)
    games = [Game(rules, deal) for deal in range(1_001_400, 1_001_420)]
    assert sum(wins(rules, game.position(), solve(game, 50_000).moves) for game in games) >= 12


def test_probes_keep_to_the_budgets():
    game = Game({**ENDLESS, "piles": ["U" * 26] * 8, "passes": 1, "cells": 8, "build": "any-suit"}, 0)
    for positions in (40_000, 45_678, 123_456):
        assert solve(game, positions) == Solution("unknown", [], positions)
    tracemalloc.start()
    try:
        solution = solve(game, 10**9, megabytes=12)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert solution.verdict == "unknown" and peak < 13 * 10**6
