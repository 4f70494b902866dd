"""Learning from the hint: fitting a PPO policy to the fair hint's games, before PPO takes over."""

import numpy as np
import scipy.special
import torch

from solitaire_agents._runs.sections import PpoConfig
from solitaire_agents._training.networks import Network
from solitaire_agents._training.rollouts import Collector, Piece, lambda_returns, minibatches
from solitaire_env import Simulator, ValueNet
from solitaire_env._plumbing.arrays import Array

_TURN_POSITIONS = 12
_TEMPERATURE = 0.05  # in the value net's logits: actions closer than this share the credit
_VALUE_WEIGHT = 0.5  # as in PPO


class Teacher:
    """Plays the hint's search, without its look-ahead, and says how it rates every action on the way."""

    def __init__(self, games: Collector, net: ValueNet | None, settings: PpoConfig) -> None:
        self._games, self._net, self._settings = games, net, settings
        self._simulator = Simulator(games.envs.rules, **games.envs.env_options)
        self._batch_size = settings.batch_size // 2

    def teach(self, network: Network, steps: int, homes: list[float]) -> float:
        """Returns the loss, and adds to `homes` for each game that ends."""
        pieces, targets, returns = self._play(network, steps, homes)
        losses, device = [], network.value_net.weight.device
        for _ in range(self._settings.epochs):
            for seen, index in minibatches(pieces, -(-steps * self._settings.games // self._batch_size)):
                log_odds, values = network.judge(seen)
                loss = -(torch.from_numpy(seen.by_action(targets[index])).to(device) * log_odds).sum() / len(values)
                errors = values - torch.from_numpy(returns[index]).to(device)
                network.optimizer.zero_grad()
                (loss + _VALUE_WEIGHT * errors.square().mean()).backward()
                network.optimizer.step()
                losses.append(loss.item())
        return float(np.mean(losses))

    def _play(self, network: Network, steps: int, homes: list[float]) -> tuple[list[Piece], Array, Array]:
        """The hint's odds for each action, and returns, so that PPO starts with a critic that knows the rewards."""
        pieces, targets, outcomes = list[Piece](), [], []
        values = np.empty((steps + 1, self._games.envs.num_envs), np.float32)
        for step in range(steps):
            pieces += self._games.look(network, step, self._batch_size)
            ratings = self._rate_actions()
            targets.append(scipy.special.softmax(ratings / _TEMPERATURE, axis=1))
            outcomes.append(self._games.step(network, ratings.argmax(axis=1), homes))
        for piece in pieces:
            values[piece.step, piece.games] = network.values(piece.seen)
        values[-1] = self._games.values(network)
        rewards, ended = map(np.array, zip(*outcomes, strict=True))
        returns = lambda_returns(rewards, ended, values, self._settings)
        return pieces, np.array(targets, np.float32), returns.astype(np.float32)  # MPS has no float64

    def _rate_actions(self) -> Array:
        ratings = self._simulator.rate_actions(self._games.envs.get_state(), _TURN_POSITIONS, self._net)
        return np.maximum(ratings, -1e12)  # finite, since a game that is dealt with no legal action has only these
