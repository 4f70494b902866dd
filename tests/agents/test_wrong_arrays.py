"""No array from a user crashes a kernel, or is silently misread. The tests run with bounds checks on."""

import contextlib

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from solitaire_agents import load_agent
from solitaire_agents.sb3 import TokensPolicy
from solitaire_env import Game, Simulator, SolitaireError, ValueNet, hint, solve
from solitaire_env.sb3 import make_vec_env


@pytest.mark.parametrize("observation", ["cards", "actions", "tokens"])
def test_normalising_integer_observations_is_refused(observation):
    def single():
        return gymnasium.make("Solitaire/Klondike-v0", observation=observation)

    for envs in (make_vec_env("klondike", 2, observation=observation), DummyVecEnv([single])):
        with pytest.raises(SolitaireError, match="Give VecNormalize norm_obs=False"):
            MaskablePPO("MlpPolicy", VecNormalize(envs), n_steps=2, batch_size=2).learn(4)
        assert VecNormalize(envs, norm_obs=False).reset() in gymnasium.vector.utils.batch_space(
            envs.observation_space, envs.num_envs
        )


def tokens_of(game):
    simulator = Simulator(game, actions="progress", observation="tokens")
    states = simulator.start([2_000_000])
    return simulator.observe(states), simulator.masks(states)


def test_a_table_that_was_normalised_is_refused():
    (tables, masks), generalist = tokens_of("klondike"), load_agent("generalist", "klondike").policy
    model = MaskablePPO(TokensPolicy, make_vec_env("klondike", actions="progress", observation="tokens"))
    assert generalist(tables.astype(np.float32), masks) == generalist(tables, masks)
    for wrong in ((tables - tables.mean()) / tables.std(), tables + 0.5, -tables, tables * np.nan, tables[:, ::-1]):
        for policy in (generalist, lambda tables, masks: model.predict(tables.copy(), action_masks=masks)):
            with pytest.raises(SolitaireError, match="must not be normalised"):
                policy(wrong, masks)
    with pytest.raises(SolitaireError, match="reads batches of tokens"):
        generalist(tables.repeat(2, axis=0), masks)


@pytest.mark.parametrize("game", ["klondike-draw3", "spider-1suit", "freecell", "pyramid", "golf"])
def test_any_edited_table_is_played_or_refused(game):
    (tables, masks), policy, rng = tokens_of(game), load_agent("generalist", game).policy, np.random.default_rng(0)
    played = 0
    for _ in range(600):
        edited, column = tables.copy(), rng.integers(tables.shape[2])
        rows = slice(first := rng.integers(tables.shape[1]), first + rng.choice([1, 1, 40]))
        edited[0, rows, column] = rng.choice([rng.integers(5), rng.integers(260), tables[0, rng.integers(90), column]])
        with contextlib.suppress(SolitaireError):
            played += masks[0, policy(edited, masks)[0]]
    assert 100 < played < 500


@pytest.mark.parametrize("weight", [np.nan, np.inf, -3e38, 3e38])
@pytest.mark.parametrize("name", ["double-rail", "spider-1suit", "pyramid"])
def test_any_weights_give_legal_moves_or_are_refused(name, weight):
    net, game = ValueNet.shipped(name), Game(name, 2_000_000)
    for layer in net.layers.values():
        layer[...] = weight
    with contextlib.suppress(SolitaireError):
        assert hint(game, positions=600, net=net).move in game.legal_moves()
        assert solve(game, 500, net=net).verdict != "lost" and len(net.play([2_000_000]).homes) == 1
