"""A trained policy as a plain torch module, on the observations and masks that an environment gives."""

import dataclasses
import math
from typing import Any

import torch
from torch import Tensor, nn

from solitaire_agents._policies.baselines import TIE
from solitaire_agents._policies.ppo_policy import PpoPolicy
from solitaire_agents._runs.trained_policies import settings_of
from solitaire_agents._tokens.checks import checked_tables
from solitaire_agents._training.networks import ActionScorer, Network, StockMlp
from solitaire_env import Rules, Simulator, SolitaireError
from solitaire_env._for_agents import Weights


class TorchPolicy(nn.Module):
    def __init__(self, weights: Weights, rules: Rules) -> None:
        super().__init__()
        self._weights, self._settings = dataclasses.replace(weights, rules=rules), settings_of(weights)
        self.env_options = dict(PpoPolicy(self._weights).env_options)  # which also checks the weights
        simulator = Simulator(rules, **self.env_options)
        self._rows, self._shape = simulator.layout.observation.get("actions"), simulator.observation_space.shape
        kind: type[Network] = StockMlp if self._settings.policy == "mlp" else ActionScorer
        with torch.random.fork_rng(devices=[]):
            spaces = (simulator.observation_space, simulator.action_space)
            self.network = kind(*spaces, lambda _: 0, action_rows=self._rows, settings=self._settings)
        self.network.load_state_dict({name: torch.tensor(values) for name, values in weights.tensors.items()})
        del self.network.optimizer

    def forward(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        device = self.network.value_net.weight.device
        observations, masks = torch.as_tensor(observations), torch.as_tensor(masks, device=device) != 0
        if self._settings.policy == "tokens":
            logits, values = self._of_tokens(observations, masks)
        elif tuple(observations.shape[1:]) != self._shape:
            raise SolitaireError(
                f"this policy reads batches of observations of shape {self._shape}, not a tensor of shape "
                f"{tuple(observations.shape)}: make the environment for its game, with its env_options"
            )
        elif self._settings.policy == "mlp":
            actor, critic = self.network.mlp_extractor(observations.to(device).float())
            logits, values = self.network.action_net(actor), self.network.value_net(critic)[:, 0]
        else:
            logits, values = self._of_features(observations.to(device).float(), masks)
        logits = logits.masked_fill(~masks, -math.inf)
        # Actions that differ only by rounding are made equal, so that argmax takes the first, as the agent does.
        best, finite = logits.detach().amax(dim=1, keepdim=True), logits.masked_fill(~masks, 0)
        logits = torch.where(logits > best - TIE, best + (finite - finite.detach()), logits)
        return logits, values / self._settings.reward_scale

    def _of_tokens(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        legal = masks.cpu().numpy()
        tables = checked_tables(observations.cpu().numpy(), legal)
        log_odds, values = self.network.judge(self.network.pack(tables, legal))
        return log_odds.new_zeros(masks.shape).masked_scatter(masks, log_odds), values

    def _of_features(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """`ActionScorer.judge` again, with no NumPy in it, so that it can be exported."""
        assert self._rows is not None
        layers: Any = self.network.mlp_extractor
        games, actions = masks.nonzero(as_tuple=True)
        rows = observations[:, self._rows.place].reshape(-1, *self._rows.shape)[games, actions]
        summaries = layers.summary(observations[:, : self._rows.place.start] * layers.summary_scale).relu()
        hidden = layers.hidden((layers.row(rows * layers.row_scale) + layers.context(summaries)[games]).relu()).relu()
        logits = torch.full_like(masks, -math.inf, dtype=hidden.dtype)
        logits = logits.index_put((games, actions), layers.score(hidden)[:, 0])
        shares = logits.detach().softmax(dim=1) if self._settings.pooling == "policy" else masks / 4
        spread = hidden.new_zeros(*masks.shape, hidden.shape[1]).index_put((games, actions), hidden)
        offered = (shares[:, None] @ spread)[:, 0]
        return logits, self.network.value_net(layers.critic(torch.cat([summaries, offered], dim=1)).relu())[:, 0]

    def _playing_weights(self) -> Weights:
        """As they are now, for `load_agent`."""
        tensors = {name: tensor.cpu().numpy().copy() for name, tensor in self.network.state_dict().items()}
        return dataclasses.replace(self._weights, tensors=tensors)
