"""`Solitaire/Any-v0` plays each game exactly as that game's own environment does, padded to one size."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from solitaire_env import Game, SolitaireEnv, SolitaireError, generate_rules, hint, load_rules, rule_set
from solitaire_env.sb3 import make_vec_env
from support.helpers import output_of, random_actions, start_python

ID = "solitaire_env:Solitaire/Any-v0"
GAMES = ["klondike", "pyramid", "freecell", "golf", "spider-1suit", "double-rail", *map(generate_rules, range(6))]


def unpadded(observation, mask, own):
    """As the game's own environment would give them, after a check that the rest is padding."""
    actions = own.action_space.n
    tokens, rest = own.observation_space.shape[0] - actions, observation[-len(mask) :]
    assert not observation[tokens : -len(mask)].any() and not rest[actions:].any() and not mask[actions:].any()
    return np.concatenate([observation[:tokens], rest[:actions]]), mask[:actions]


@pytest.mark.parametrize("options", [{}, {"peek": True, "reward": "cards", "step_limit": 25}])
def test_each_episode_is_that_of_its_own_environment(options):
    envs, rng = gymnasium.make_vec(ID, 8, games=GAMES, **options), np.random.default_rng(0)
    singles = [[SolitaireEnv(game, **envs.env_options) for game in GAMES] for _ in range(8)]
    observations, info = envs.reset(seed=0)
    rewards, ended, is_new, met = np.zeros(8), np.zeros((2, 8), bool), np.ones(8, bool), set()
    for step in range(400):
        for slot, game in enumerate(info["game"]):
            own = singles[slot][game]
            if is_new[slot]:
                expected, own_info = own.reset(options={"deal": info["deal"][slot]})
                assert rewards[slot] == 0
            else:
                expected, *outcome, own_info = own.step(actions[slot])  # noqa: F821 (from the step before)
                assert outcome == [rewards[slot], *ended[:, slot]]
            table, mask = unpadded(observations[slot], info["action_mask"][slot], own)
            assert np.array_equal(table, expected) and np.array_equal(mask, own_info["action_mask"])
            assert all(info[key][slot] == own_info[key] for key in ("deal", "home", "is_success", "illegal"))
        assert step % 50 or observations in envs.observation_space
        assert np.array_equal(envs.action_masks(), info["action_mask"])
        met.update(info["game"].tolist())
        actions, is_new = random_actions(info["action_mask"], rng), ended.any(axis=0)
        observations, rewards, *ended, info = envs.step(actions)
        ended = np.array(ended)
    assert len(met) >= 10


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make(ID, games=GAMES[:3], render_mode="ansi").unwrapped, skip_render_check=True)


def play(envs, steps=60):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        observations, *_, info = envs.step(random_actions(envs.action_masks(), rng))
        seen.append((observations.tobytes(), info["game"].tolist(), info["deal"].tolist()))
    return seen


def test_a_seed_a_copy_and_more_threads_give_the_same_episodes():
    envs, threaded = (gymnasium.make_vec(ID, 512, games=GAMES[2:4], step_limit=3, threads=n) for n in (1, 2))
    envs.reset(seed=5), threaded.reset(seed=5)
    copies = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), threaded]
    expected = play(envs, 8)
    assert all(play(other, 8) == expected for other in copies)
    assert 200 < sum(expected[-1][1]) < 312 and expected[0][1] != expected[-1][1]
    assert envs.reset(seed=6)[1]["deal"].tolist() != expected[0][2]


def test_the_same_step_mode_says_which_game_ended():
    envs = gymnasium.make_vec(ID, 16, games=GAMES, step_limit=1, autoreset_mode="SameStep")
    _, first = envs.reset(seed=0)
    *_, info = envs.step(first["action_mask"].argmax(axis=1))
    assert np.array_equal(info["final_info"]["game"], first["game"])
    assert [envs.game(slot).rules for slot in range(16)] == [envs.games[game] for game in info["game"]]
    assert info["game"].tolist() != first["game"].tolist()


def test_reset_takes_a_game_with_a_deal_or_a_position():
    envs = gymnasium.make_vec(ID, 2, games=GAMES)
    _, info = envs.reset(options={"game": 1, "deal": 7})
    assert (info["game"].tolist(), info["deal"].tolist()) == ([1, 1], [7, 7])
    assert envs.game(0).position() == Game("pyramid", 7).position()
    position = Game("freecell", 3).position()
    _, info = envs.reset(options={"game": [0, 2], "position": [None, position], "reset_mask": np.array([False, True])})
    assert (info["game"].tolist(), info["deal"].tolist(), envs.game(1).position()) == ([1, 2], [7, -1], position)
    for options, message in [
        ({"game": 12}, "index in games, must be a whole number from 0 to 11"),
        ({"position": position}, "give reset's options that game's index too"),
        ({"game": 0, "position": position}, "pile"),
    ]:
        with pytest.raises(SolitaireError, match=message):
            envs.reset(options=options)
    assert envs.game(0).position() == Game("pyramid", 7).position()


def test_deals_may_be_listed_or_winnable():
    assert set(gymnasium.make_vec(ID, 64, games=GAMES, deals=[3, 9]).reset(seed=0)[1]["deal"]) == {3, 9}
    envs = gymnasium.make_vec(ID, 8, games=["golf", "pyramid"], deals="winnable")
    info = envs.reset(seed=0)[1]
    for game, deal in zip(info["game"], info["deal"], strict=True):
        assert deal in SolitaireEnv(envs.games[game], deals="winnable")._batch.listed_deals


def test_hints_can_be_followed_and_a_game_stays_as_its_episode_left_it():
    env = gymnasium.make(ID, games=["golf", "klondike"], render_mode="ansi").unwrapped
    env.reset(options={"game": 0, "deal": 2_000_000})
    game = env.game
    for _ in range(5):
        move = hint(game).move
        [action] = env.actions_of([move])
        assert env.moves_of(action) == [move]
        env.step(action)
    assert env.render() in str(game)
    position = game.position()
    env.reset(options={"game": 1})
    assert (game.position(), game.deal, env.game.rules, env.rules) == (
        position,
        2_000_000,
        *[load_rules("klondike")] * 2,
    )


def test_an_action_of_another_game_is_illegal():
    env = gymnasium.make(ID, games=["golf", "pyramid"]).unwrapped
    env.reset(options={"game": 0})
    assert env.step(400)[4]["illegal"]
    env = gymnasium.make(ID, games=["golf", "pyramid"], illegal="raise").unwrapped
    env.reset(options={"game": 0})
    with pytest.raises(SolitaireError, match="in golf it is only padding"):
        env.step(400)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": []}, "at least one game"),
        ({"games": ["golf", "klondyke"]}, "Did you mean 'klondike'"),
        ({"games": 7}, "a game is a name"),
        ({"game": "golf"}, "Did you mean 'games'"),
        ({"games": "golf", "observation": "cards"}, 'only observation="tokens"'),
        ({"games": "golf", "deals": [Game("golf", 0).position()]}, "a position is of one game"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(SolitaireError, match=message):
        gymnasium.make_vec(ID, 2, **options)


def test_a_rule_set_names_its_games_for_stable_baselines_too():
    venv = make_vec_env("validation", 4, seed=0)
    venv.reset()
    infos = venv.step(venv.action_masks().argmax(axis=1))[3]
    assert [game.rules for game in venv.get_attr("game")] == [rule_set("validation")[one["game"]] for one in infos]


def test_games_of_one_family_load_no_other():
    code = f"import gymnasium, sys; gymnasium.make_vec({ID!r}, 2, games=['golf', 'pyramid']).reset();"
    code += "print(*sorted({name.split('.')[2] for name in sys.modules if '._families.' in name}))"
    assert output_of(start_python("-c", code)).split() == ["slots"]
