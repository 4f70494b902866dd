"""The keys that only the general family has, and the catalogue of named games."""

import json
import random

import gymnasium
import numpy as np
import pytest

from solitaire_agents import evaluate, train, verify_report
from solitaire_env import CATALOGUE, GAMES, Game, SolitaireEnv, SolitaireError, hint, load_rules, solve
from solitaire_env._envs.registry import id_of
from solitaire_env.wrappers import TextPlay
from support import reference
from support.families import wins
from support.positions import built, general_rules, piles_rules, starts, variant


def test_the_catalogue_is_as_it_was_fitted(peer_cases):
    listed = [json.loads(line) for line in (peer_cases / "catalogue.jsonl").read_text().splitlines()]
    assert sorted([*GAMES, *(game["name"] for game in listed)]) == [*CATALOGUE]
    for game in listed:
        for called in (game["name"], game["title"], *game["also_called"]):
            rules = load_rules(called)
            assert (rules, rules.name, rules.title) == (load_rules(game["rules"]), game["name"], game["title"])


def test_every_named_game_has_an_id_and_a_line_of_play():
    assert len({*map(id_of, CATALOGUE)}) == len({*map(load_rules, CATALOGUE)}) == len(CATALOGUE) == 277
    for name in CATALOGUE:
        env = gymnasium.make(id_of(name), disable_env_checker=True).unwrapped
        env.reset(options={"deal": 2_000_000})
        assert env.rules.name == name and env.game.describe().startswith(env.rules.title)
        assert env.ended or env.moves_of(env.action_masks().argmax())[0] in env.game.legal_moves()
    ids = [id_of(name).removeprefix("Solitaire/") for name in ("bakers-dozen", "freecell-2-cells", "scorpion-ii")]
    assert ids == ["BakersDozen-v0", "FreeCell2Cells-v0", "ScorpionII-v0"]


def test_a_game_is_found_by_any_title_and_a_misspelt_one_gets_the_nearest():
    assert [load_rules(text).name for text in ("Baker\u2019s dozen", "MRS MOP", "Four Seasons")] == [
        *("bakers-dozen", "mrs-mop", "royal-east")
    ]
    for typed, nearest in (("canfeld", "'canfield'"), ("scorp", "'scorpion' or "), ("four seesons", "'royal-east'")):
        with pytest.raises(SolitaireError, match=f"Did you mean {nearest}"):
            load_rules(typed)


@pytest.mark.parametrize(
    ("game", "changes", "cause"),
    [
        ("scorpion", {"takebacks": True}, "cannot go with takebacks"),
        ("scorpion", {"start_home": "aces"}, "cannot go with start_home"),
        ("scorpion", {"kings_under": True}, "face up"),
        ("scorpion", {"passes": 2}, "no waste"),
        ("scorpion", {"refill": ["waste"]}, "no waste for refill"),
        ("scorpion", {"refill": ["reserve"]}, "there is none"),
        ("scorpion", {"reserve_is": "hidden"}, "needs a reserve"),
        ("canfield", {"reserve_is": "open"}, "no top card"),
        ("canfield", {"draw_over_empty": True}, "only with draw"),
        ("canfield", {"refill": "reserve"}, "must be a list"),
        ("canfield", {"refill": ["stock", "Stock"]}, "each place once"),
        ("canfield", {"reserve": 48}, "need 53 cards"),
        ("canfield", {"piles": ["U"] * 21}, "1 to 20 piles"),
        ("demon", {"reserve_is": "open", "refill": [], "reserve": 53}, "from 1 to 52"),
        ("golf", {"kings_under": True}, "cannot go with layout"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(game, changes, cause):
    with pytest.raises(SolitaireError, match=cause):
        variant(game, **changes)


def test_deals_follow_the_keys():
    for deal in range(20):
        canfield, dozen, castle = (Game(name, deal) for name in ("canfield", "bakers-dozen", "beleaguered-castle"))
        assert canfield.home == 1 and [card[0] == "#" for card in canfield.position()["reserve"]] == [1] * 12 + [0]
        assert all(pile == sorted(pile, key=lambda card: card[0] != "K") for pile in dozen.position()["tableau"])
        assert castle.position()["foundations"] == {suit: [1] for suit in "CDHS"}
    assert len({Game("canfield", deal).position()["base"] for deal in range(200)}) == 13


def test_cards_that_start_home_earn_no_reward():
    env = SolitaireEnv("beleaguered-castle", reward="cards", repeats=True)
    env.reset(options={"deal": (deal := next(n for n in range(9) if solve(Game(env.rules, n), 5000).moves))})
    rewards = [env.step(action)[1] for action in env.actions_of(solve(Game(env.rules, deal), 5000).moves)]
    assert env.game.won and sum(rewards) == pytest.approx(48 / 52)


@pytest.mark.parametrize(
    ("game", "move", "cause"),
    [
        ("canfield", "r3>f", "the reserve is written r"),
        ("flower-garden", "r>f", "as in r0"),
        ("flower-garden", "r16>f", "the reserve cards are 0 to 15"),
        ("bakers-dozen", "redeal", "has no waste"),
        ("canfield", "fAS>t0", "allows no take-backs"),
    ],
)
def test_a_refusal_says_why(game, move, cause):
    with pytest.raises(SolitaireError, match=cause):
        Game(game, 0).play(move)


def test_an_empty_pile_says_what_it_takes():
    with pytest.raises(SolitaireError, match="no card moves to an empty pile"):
        built("bakers-dozen", "KS QH | KH", stock="").play("t0>t2")
    rules, position = variant("florentine-patience", empty="king"), Game("florentine-patience", 1).position()
    position["waste"], position["tableau"][0] = position["tableau"][0], []
    with pytest.raises(SolitaireError, match=f"takes only the rank {reference.ranks_home(position)[-1]}"):
        Game.from_position(rules, position).play("w>t0")


@pytest.mark.parametrize("rules", [*general_rules(30), *piles_rules(30)], ids=lambda rules: rules.name)
def test_every_policy_finishes_on_progress_actions_which_are_legal_moves(rules):
    env, rng = SolitaireEnv(rules, actions="progress", step_limit=20_000), random.Random(0)
    for game, choose in zip(starts(rules, 1), (rng.choice, min, max, rng.choice), strict=True):
        env.reset(options={"position": game.position()})
        while not env.ended:
            assert env.action_masks().sum() == env._batch.episodes["offered"][0]  # so no two share an action
            action = choose(np.flatnonzero(env.action_masks()).tolist())
            for move in env.moves_of(action):
                game.play(move)
            assert not env.step(action)[3]
        assert env.game.position() == game.position()


@pytest.mark.parametrize("game", ["canfield", "fortunes-favor"])
def test_a_refill_or_a_hidden_reserve_never_shows_a_card_that_is_unknown(game):
    position = Game(game, 5).position()
    position["stock"] = ["??"] * len(position["stock"])
    position["reserve"][:-1] = ["??"] * len(position["reserve"][:-1])
    played = Game.from_position(game, position)
    assert hint(played) == hint(Game(game, 5)) and Game.from_position(game, played.board_text()).position() == position
    whole = Game(game, 5)
    for move in (move for move in played.legal_moves() if ">" in move):
        after = whole.copy()
        after.play(move)
        if after._board.unseen.sum() < whole._board.unseen.sum():
            with pytest.raises(SolitaireError, match="shows a card that is"):
                played.play(move)
            return
    pytest.fail("no move of this deal reveals a card")


def test_a_position_needs_its_base():
    position = Game("canfield", 3).position()
    assert Game.from_position("canfield", position | {"base": "j"}).position() == position
    for base, cause in (({"base": "1"}, "must be a rank"), ({"base": "Q"}, "missing: JH"), ({}, "needs the rank")):
        with pytest.raises(SolitaireError, match=cause):
            Game.from_position("canfield", {key: each for key, each in position.items() if key != "base"} | base)
    with pytest.raises(SolitaireError, match="builds up from Aces"):
        Game.from_position("klondike", Game("klondike", 0).position() | {"base": "7"})


@pytest.mark.parametrize("game", ["canfield", "beleaguered-castle", "flower-garden"])
def test_solvitaires_deals_are_read(game):
    position = Game(game, 3).position()
    theirs = {"tableau piles": position["tableau"], "stock": position["stock"]}
    theirs |= {"reserve": [card.lstrip("#") for card in position["reserve"]]}
    theirs |= {"foundations": ["JH"]} if game == "canfield" else {}
    assert Game.from_position(game, theirs).position() == position


def test_a_model_can_play_a_card_of_an_open_reserve():
    env = TextPlay(SolitaireEnv("flower-garden"))
    assert "r5:AS" in env.reset(options={"deal": 3})[0]
    assert env.step("Move: reserve 5 to foundation")[4]["moves"] == ["r5>f"]


@pytest.mark.parametrize("game", ["canfield", "scorpion", "king-albert", "fan"])
def test_the_solvers_wins_replay_and_it_proves_losses(game):
    solutions = [(Game(game, deal), solve(Game(game, deal), 20_000)) for deal in range(1_000_000, 1_000_016)]
    assert {"won", "lost"} <= {solution.verdict for _, solution in solutions}
    assert all(wins(start.rules, start.position(), one.moves) for start, one in solutions if one.moves)


def test_where_runs_go_home_the_last_card_of_an_open_reserve_still_comes_to_a_pile():
    position = {"tableau": [[f"{rank}S" for rank in "KQJT98765432"], *[[]] * 9], "reserve": [None, "AS"]}
    game = Game.from_position("three-blind-mice", position | {"foundations": {suit: [13] for suit in "CDH"}})
    assert solve(game).moves == ["r1>t0", "t0>fx13"]


@pytest.mark.parametrize("agent", ["ppo", "selfplay"])
def test_both_trainers_and_every_agent_work(agent, tmp_path):
    config = {"game": "canfield", "agent": agent, "steps": 12_000, "validation_deals": 8, "workers": 1}
    agents = [
        "random",
        "eager",
        "greedy",
        "linear",
        "generalist",
        "hint",
        train(config | {"out": tmp_path / "run"}).folder,
    ]
    budgets = {"hint_positions": 100, "solver_positions": 2000}
    summary = evaluate("Canfield", agents, 10, split="validation", mistakes=True, out=tmp_path / "report", **budgets)
    homes = {name: agent["mean_home"] for name, agent in summary["games"]["canfield"]["agents"].items()}
    assert homes["random"] < homes["hint"] and verify_report(tmp_path / "report") == 80


@pytest.mark.parametrize(
    ("game", "change"),
    [
        *(("freecell", {"takebacks": True}), ("yukon", {"draw": 3}), ("klondike", {"draw": "row", "passes": 1})),
        *(("minerva", {"suits": 2}), ("single-rail", {"cells": 1}), ("klondike", {"wrap": True})),
    ],
)
def test_it_takes_the_mixes_that_neither_quick_family_plays(game, change):
    assert variant(game, **change).family == "general" != load_rules(game).family
