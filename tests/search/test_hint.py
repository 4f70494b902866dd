import importlib
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from solitaire_env import GAMES, Game, SolitaireEnv, SolitaireVectorEnv, hint, load_rules, solve
from solitaire_env._search.hint import forget_plans
from solitaire_env._search.turn import MAX_NODES, spare_turn
from solitaire_env._search.winnable import winnable_deals
from support.aces_up import ACES_UP
from support.helpers import follow_hints
from support.positions import (
    WASTE_GAMES,
    built,
    general_rules,
    piles_rules,
    random_position,
    random_rules,
    slots_rules,
    starts,
    variant,
)


@pytest.fixture
def solves(monkeypatch):
    """Gains an entry each time that a hint calls the solver."""
    module, calls = importlib.import_module("solitaire_env._search.hint"), []
    solve_board = module.solve_board
    monkeypatch.setattr(module, "solve_board", lambda *args, **more: calls.append(args) or solve_board(*args, **more))
    return calls


@pytest.mark.parametrize("name", GAMES)
def test_peeking_hints_win_what_the_solver_wins_for_one_solve(name, solves):
    game = Game(name, winnable_deals(load_rules(name))[1])
    line = solve(game).moves
    assert hint(game, peek=True).wins
    assert follow_hints(game, peek=True) == line
    assert game.won and len(solves) == 1


def test_a_hint_searches_again_when_play_leaves_its_plan(solves):
    game = Game("double-minerva", winnable_deals(load_rules("double-minerva"))[0])
    planned = hint(game, peek=True).move
    game.play(next(move for move in game.legal_moves() if move != planned))
    assert hint(game, peek=True).move in game.legal_moves()
    assert len(solves) == 2


@pytest.mark.parametrize("peek", [False, True])
@pytest.mark.parametrize(
    "rules",
    [*WASTE_GAMES, *map(random_rules, range(40)), *piles_rules(16), *slots_rules(16), *general_rules(24), *ACES_UP],
    ids=lambda rules: load_rules(rules).name,
)
def test_following_hints_ends_and_a_promised_win_comes(rules, peek):
    for game in starts(rules, 4):
        promised = False
        for _ in range(30_000):
            advice = hint(game, peek, 600)
            if advice is None:
                break
            promised |= advice.wins
            game.play(advice.move)
        assert advice is None
        assert game.won or not promised


def test_with_no_winning_line_the_hint_is_the_best_ranked_move():
    game = built("klondike", "#8S #8C #3H 7H | AC")
    advice = hint(game, peek=True)
    assert (advice.move, advice.wins) == ("t1>f", False)


@pytest.mark.parametrize(
    "name", [*GAMES, "vegas", *general_rules(16), *ACES_UP], ids=lambda rules: load_rules(rules).name
)
def test_a_fair_hint_is_the_same_wherever_the_unseen_cards_lie(name):
    game = Game(name, 11)
    for step in range(100):
        fresh, shuffled = Game.from_position(name, game.position()), game.resample(step).position()
        hint(fresh, peek=True, positions=200)  # whose plan it must not use
        forget_plans()  # or both would only follow the last one
        advice = hint(fresh, positions=1000)
        assert hint(Game.from_position(name, shuffled), positions=1000) == advice
        if advice is None:
            break
        game.play(advice.move)


def test_a_turn_that_fills_its_tree_holds_no_position_twice_and_is_still_fair():
    game = Game("spider-2suits", 2_000_003)
    turn = spare_turn(game.rules)[0]
    while (advice := hint(game, positions=300_000)) and turn["count"] < MAX_NODES:
        for move in advice.moves:
            game.play(move)
    assert len(np.unique(turn["keys"][: turn["count"]])) == MAX_NODES
    forget_plans()
    assert hint(Game.from_position(game.rules, game.resample(1).position()), positions=300_000).moves == advice.moves


def test_threads_get_the_hints_that_one_thread_does():
    def moves(deal):
        return follow_hints(Game(("single-rail", "double-rail")[deal % 2], deal), positions=2000)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(moves, range(12))) == list(map(moves, range(12)))


def test_a_fair_hint_promises_a_win_only_once_every_card_is_known():
    assert not hint(built("klondike", "#QS #KS KH | KD", stock="")).wins
    assert hint(built("klondike", "QS KH | KS", stock="")).wins


@pytest.mark.parametrize("peek", [False, True])
@pytest.mark.parametrize("name", ["double-minerva", "klondike", "forty-thieves"])
def test_following_hints_in_a_vector_environment_ends(name, peek):
    envs = SolitaireVectorEnv(name, repeats=True, autoreset_mode="Disabled")
    for deal in range(2, 8):
        envs.reset(options={"deal": deal})
        while advice := hint(envs.game(0), peek, 15_000):
            (action,) = envs.actions_of(0, [advice.move])
            assert not envs.step(np.array([action]))[3][0]


def test_following_hints_for_throwaway_copies_ends_too():
    for duplicate in (Game.copy, Game.resample):
        game, moves = Game("double-minerva", 2), 0
        while advice := hint(duplicate(game)):
            game.play(advice.move)
            assert (moves := moves + 1) < 2000


@pytest.mark.parametrize("peek", [False, True])
@pytest.mark.parametrize("name", ["freecell", "double-minerva", "klondike", "spider-1suit", "pyramid"])
def test_a_new_game_at_each_move_gets_the_hints_that_one_game_does(name, peek):
    for deal in (2_000_001, 2_000_002):
        expected, game = follow_hints(Game(name, deal), peek, 2000), Game(name, deal)
        forget_plans()
        for move in expected:
            assert hint(Game.from_position(name, game.position()), peek, 2000).move == move
            game.play(move)
        assert hint(Game.from_position(name, game.position()), peek, 2000) is None
        assert game.won or name != "freecell"


@pytest.mark.parametrize("name", ["double-rail", "yukon", "freecell"])
def test_advice_has_the_whole_plan_up_to_a_reveal(name):
    game = Game(name, 2_000_001)
    while advice := hint(game, positions=600):
        unseen = game._board.unseen.sum()
        for step, move in enumerate(advice.moves):
            assert hint(game, positions=600).moves == advice.moves[step:]
            assert game._board.unseen.sum() == unseen or np.count_nonzero(game._board.unseen) <= 1
            game.play(move)
        assert game.won == advice.wins
    assert game.home > 0


@pytest.mark.parametrize("duplicate", [lambda game: game, Game.copy], ids=["own", "copy"])
def test_in_an_environment_a_hint_keeps_to_its_moves_even_where_a_row_tells_the_piles_apart(duplicate):
    rules, rng = variant("freecell", piles=("U",) * 3, cells=0, draw="row", moves="one-card"), random.Random(0)
    env, need_other_moves = SolitaireEnv(rules, repeats=True), 0
    needs_a_whole_pile_shifted = built(rules, "| JH | QH TH", stock="KH").position()
    for position in (needs_a_whole_pile_shifted, *(random_position(rules, rng, rng.randint(4, 9)) for _ in range(200))):
        env.reset(options={"position": position})
        verdict, first = solve(Game.from_position(rules, position)).verdict, hint(env.game, peek=True)
        while advice := hint(duplicate(env.game), peek=True):
            (action,) = env.actions_of([advice.move])
            assert env.moves_of(action) == [advice.move] and not env.step(action)[3]
        if first:
            assert (first.wins, first.lost) == (env.game.won, verdict == "lost")
        need_other_moves += verdict == "won" and not env.game.won
    assert need_other_moves > 0
