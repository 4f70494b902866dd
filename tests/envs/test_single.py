import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest

from solitaire_env import (
    TEST_DEALS,
    TRAINING_DEALS,
    VALIDATION_DEALS,
    Game,
    SolitaireEnv,
    SolitaireError,
    load_rules,
    solve,
)
from solitaire_env._search.winnable import winnable_deals
from support.helpers import IDS, assert_same, random_actions
from support.positions import built, one_move_from_winning, variant


def env_at(game, **options):
    env = SolitaireEnv(game.rules, **options)
    env.reset(options={"position": game.position()})
    return env


def rewards_of(env, moves):
    return [env.step(env.actions_of([move])[0])[1] for move in moves]


def test_reset_gives_the_deal_and_the_info():
    env = gymnasium.make(IDS["double-minerva"])
    _, info = env.reset(options={"deal": 7})
    assert env.unwrapped.game.position() == Game("double-minerva", 7).position()
    mask = info.pop("action_mask")
    assert info == {"deal": 7, "home": 0, "illegal": False, "is_success": False}
    assert mask.dtype == np.int8 and env.unwrapped.action_masks().dtype == bool
    assert np.array_equal(mask, env.unwrapped.action_masks())
    assert mask[env.action_space.sample(mask=mask)]


def test_the_envs_game_follows_it_and_cannot_be_played_on():
    env = env_at(Game("klondike", 0))
    game, kept = env.game, env.game.copy()
    env.step(0)
    assert (len(game.position()["waste"]), len(kept.position()["waste"])) == (1, 0)
    with pytest.raises(SolitaireError, match="belongs to an environment"):
        game.play("draw")


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("shaped", [2.98 / 52, 2.98 / 52, 0.98 / 52 + 1]),
        ("cards", [1 / 52] * 3),
        ("win", [0, 0, 1]),
    ],
)
def test_rewards(reward, expected):
    env = env_at(built("minerva", "#KH KS", reserve="KD", stock=""), reward=reward)
    assert rewards_of(env, ["t0>f", "r>f", "t0>f"]) == pytest.approx(expected)


@pytest.mark.parametrize("reward", ["shaped", "cards", "win"])
def test_a_cycle_earns_nothing(reward):
    env = env_at(built("klondike", "6S", home={"H": [5]}), reward=reward, repeats=True)
    assert sum(rewards_of(env, ["f5H>t0", "t0>f"] * 3)) <= 0


def test_a_time_out_truncates_but_a_win_on_the_last_step_terminates():
    env = env_at(Game("klondike", 0), step_limit=2)
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    env = env_at(built("klondike", "KS", stock=""), step_limit=1)
    _, _, terminated, truncated, info = env.step(env.actions_of(["t0>f"])[0])
    assert (terminated, truncated, info["is_success"]) == (True, False, True)
    assert np.flatnonzero(info["action_mask"]).tolist() == [0]


def test_an_episode_with_no_legal_action_terminates_with_a_placeholder_mask():
    env = env_at(built(variant("single-rail", piles=("U",)), "9S QS", stock="KS TS JS"), actions="progress")
    *_, terminated, _, info = [env.step(0) for _ in range(3)][-1]
    assert terminated and not info["is_success"] and np.flatnonzero(info["action_mask"]).tolist() == [0]


def test_a_greedy_policy_cannot_rock_between_two_positions():
    game = built("single-rail", "6S 5H | 6C | KS | KH")
    for repeats in (True, False):
        env = env_at(game, repeats=repeats)
        rewards_of(env, ["t0>t1"])
        assert (["t1>t0"] in map(env.moves_of, np.flatnonzero(env.action_masks()))) == repeats


def test_a_repeat_is_offered_when_it_is_the_only_move():
    env = env_at(
        built(
            variant("minerva", piles=("U", "U"), takebacks=False),
            "#9S #JS QS JH | #TH #TS KC #JC QC",
            stock="",
            waste="QH KH KS",
            redeals=1,
        )
    )
    for move in ("t0>t1", "t1>t0", "t0>t1"):
        assert [env.moves_of(action) for action in np.flatnonzero(env.action_masks())] == [[move]]
        rewards_of(env, [move])


def test_an_agent_that_ignores_masks_is_told_and_truncated():
    env = env_at(Game("double-rail", 0))
    start, steps = env.game.position(), [env.step(1) for _ in range(env.layout.step_limit)]
    assert all(step[4]["illegal"] for step in steps) and env.game.position() == start
    assert [step[3] for step in steps].index(True) == len(steps) - 1


def test_illegal_can_raise():
    with pytest.raises(SolitaireError, match=r"action 1 \(redeal .* is illegal"):
        env_at(Game("double-rail", 0), illegal="raise").step(1)


@pytest.mark.parametrize("action", [-1, 10**6, 1.0, "draw", None, True, np.array([0, 0])])
def test_an_action_outside_the_space_is_refused(action):
    with pytest.raises(SolitaireError, match="the action must be a whole number from 0 to"):
        env_at(Game("double-rail", 0)).step(action)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"actions": "progres"}, "Did you mean 'progress'"),
        ({"observaton": "cards"}, "Did you mean 'observation'"),
        ({"peek": "yes"}, "peek must be true or false"),
        ({"deals": []}, "deals must name a split"),
        ({"deals": [-4]}, "deal number"),
        ({"deals": "winnable", "rules": "british-canister"}, "won none of 1,000 deals"),
        ({"rules": None}, "give the game as rules="),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(SolitaireError, match=cause):
        gymnasium.make(IDS["klondike"], **options)


def test_a_refused_reset_leaves_the_game_as_it_was():
    env = env_at(Game("klondike", 0))
    for options in ({"deal": -1}, {"position": {}}, {"dael": 1}):
        with pytest.raises(SolitaireError):
            env.reset(options=options)
    assert env.game.position() == Game("klondike", 0).position()
    with pytest.raises(gymnasium.error.ResetNeeded):
        SolitaireEnv("klondike").step(0)


@pytest.mark.parametrize("deals", ["train", "validation", "test", "winnable", [3, 4]])
def test_resets_draw_from_the_deals_asked_for(deals):
    winnable = winnable_deals(load_rules("minerva"))
    named = {"train": TRAINING_DEALS, "validation": VALIDATION_DEALS, "test": TEST_DEALS, "winnable": winnable}
    env = SolitaireEnv("minerva", deals=deals)
    drawn = {env.reset(seed=seed)[1]["deal"] for seed in range(30)}
    assert len(drawn) > 1 and all(deal in (named[deals] if isinstance(deals, str) else deals) for deal in drawn)


def test_set_deals_swaps_in_a_curriculum_of_positions():
    env = SolitaireEnv("klondike", deals=[5])
    env.set_deals([one_move_from_winning("klondike")])
    _, info = env.reset()
    assert (info["home"], info["deal"], env.game.deal) == (51, -1, None)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_go_on_alike_through_the_next_deal(duplicate):
    def play(env):
        rng = np.random.default_rng(0)
        steps = [env.step(random_actions(env.unwrapped.action_masks(), rng)) for _ in range(30)]
        return steps, env.unwrapped.game.position(), env.reset()

    env = gymnasium.make(IDS["double-minerva"], render_mode="ansi")
    env.reset()
    play(env)
    env.step(0)
    assert_same(play(duplicate(env)), play(env))


def test_ansi_shows_hidden_cards_only_when_peeking():
    game = built("klondike", "#2C KS")
    assert env_at(game, render_mode="ansi").render() == str(game)
    assert "#2C" in env_at(game, render_mode="ansi", peek=True).render()


def test_actions_of_relabels_piles_and_names_what_it_cannot_express():
    env = env_at(built("single-rail", "9C 8D | 3H"))
    first, second = env.actions_of(["t0>t3", "t3>t2", "draw"])
    assert (env.moves_of(first), second) == (["t0>t2"], 0)
    with pytest.raises(SolitaireError, match="move 1 of the line, t3>t0, repeats"):
        env.actions_of(["t0>t3", "t3>t0"])
    with pytest.raises(SolitaireError, match="move 1 of the line: cannot play redeal"):
        env.actions_of(["draw", "redeal"])
    with pytest.raises(SolitaireError, match="f5H>t0, is not part of any progress move"):
        env_at(built("klondike", "6S", home={"H": [5]}), actions="progress").actions_of(["f5H>t0"])


def test_the_layout_says_what_each_action_does():
    env, rng = SolitaireEnv("double-minerva"), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(200):
        action = random_actions(env.action_masks(), rng)
        meaning, (move,) = env.layout.actions[action], env.moves_of(action)
        if ">" in move:
            source, target = move.split("x")[0].split(">")
            assert source[0] == meaning.source[0] and meaning.target in (target, "empty", "foundation")
            assert (meaning.kind == "home", meaning.kind == "takeback") == (target == "f", source[0] == "f")
        else:
            assert meaning.kind == move
        env.step(action)


def test_an_episode_that_ends_short_of_max_episode_steps_gets_a_warning(recwarn):
    def steps_until_truncated(**limits):
        env = gymnasium.make(IDS["klondike"], **limits)
        env.reset(seed=0)
        return next(steps for steps in range(1, 6000) if env.step(1)[3])  # a redeal, which is illegal

    asked = [{}, {"max_episode_steps": 9}, {"max_episode_steps": 5000, "step_limit": 5000}]
    assert [steps_until_truncated(**limits) for limits in asked] == [1640, 9, 5000] and not recwarn
    with pytest.warns(UserWarning, match="limit of 1,640 steps.*step_limit=5000"):
        assert steps_until_truncated(max_episode_steps=5000) == 1640
    with pytest.warns(UserWarning, match="only step_limit=9 counts"):
        gymnasium.make_vec(IDS["klondike"], 2, max_episode_steps=5000, step_limit=9)


def test_a_game_with_no_shipped_list_has_its_winnable_deals_found():
    env = SolitaireEnv("trigon", deals="winnable")
    for seed in range(10):
        assert env.reset(seed=seed)[1]["deal"] in TRAINING_DEALS and solve(env.game).verdict == "won"


@pytest.mark.parametrize("games", [None, 50])
def test_a_learner_that_ignores_the_mask_is_told_once(games, monkeypatch):
    def play(choose):
        env = gymnasium.make_vec(IDS["klondike"], games) if games else gymnasium.make(IDS["klondike"])
        info = env.reset(seed=0)[1]
        for _ in range(600):
            info = env.step(choose(info["action_mask"]))[4]

    monkeypatch.setattr("solitaire_env._envs.base_batch._told_of_mask", [])
    rng = np.random.default_rng(0)
    with warnings.catch_warnings(record=True, action="always") as given:
        play(lambda masks: random_actions(masks, rng))
        assert not given
        for _ in range(2):
            play(lambda masks: rng.integers(masks.shape[-1], size=games))
    assert len(given) == 1 and "first 500 actions were illegal" in str(given[0].message)
