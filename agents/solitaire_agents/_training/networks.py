"""The two PPO policies, as MaskablePPO's update sees them. `PpoPolicy` plays them without torch."""

import abc
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from solitaire_agents._training.packed_rows import Packed, Whole
from solitaire_env import Field
from solitaire_env._plumbing.arrays import Array


class Network(MaskableActorCriticPolicy):
    """A policy that reads observations and masks only as `pack` gives them, in `evaluate_actions` too."""

    @abc.abstractmethod
    def pack(self, observations: Array, masks: Array) -> Any:
        """A `Whole` or a `Packed`."""

    @abc.abstractmethod
    def judge(self, seen: Any) -> tuple[Tensor, Tensor]:
        """The actions' log-probabilities, in the form of `seen.by_action`, and each observation's value."""

    @abc.abstractmethod
    def sample(self, seen: Any) -> tuple[Array, Array, Tensor, Tensor]:
        """Actions; the same choices as `evaluate_actions` takes them; the values; and their log-probabilities."""

    def values(self, seen: Any) -> Tensor:
        return self.judge(seen)[1]

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.value_net.weight.device)


class StockMlp(Network):
    """SB3's MlpPolicy, layer for layer."""

    def __init__(self, *args: Any, width: int, **kwargs: Any) -> None:
        super().__init__(*args, net_arch=[width] * 2, optimizer_kwargs={"eps": 1e-5, "fused": True}, **kwargs)  # type: ignore[misc]

    def pack(self, observations: Array, masks: Array) -> Whole:
        return Whole(observations, masks.view(bool))

    def judge(self, seen: Whole) -> tuple[Tensor, Tensor]:
        actor, critic = self.mlp_extractor(self._tensor(seen.observations))
        logits = self.action_net(actor).where(self._tensor(seen.masks), -1e8)
        return logits.log_softmax(dim=1), self.value_net(critic)[:, 0]

    def sample(self, seen: Whole) -> tuple[Array, Array, Tensor, Tensor]:
        log_odds, values = self.judge(seen)
        running = log_odds.exp().cumsum(dim=1)
        drawn = running[:, -1:] * (1 - torch.rand_like(values)[:, None])  # above 0, so never an illegal first action
        picked = torch.searchsorted(running, drawn)
        actions = picked[:, 0].cpu().numpy()
        return actions, actions, values, log_odds.gather(1, picked)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_odds, values = self.judge(obs)
        return values, log_odds.gather(1, actions[:, None])[:, 0], -(log_odds.exp() * log_odds).sum(dim=1)


class Scorer(nn.Module):
    """Observations to a logit for each row, and features for the value."""

    summary_scale: Tensor
    row_scale: Tensor

    def __init__(self, rows: Field, high: Array, width: int) -> None:
        super().__init__()
        summary_size, row_size = rows.place.start, rows.shape[1]
        scale = 1 / torch.as_tensor(high[: summary_size + row_size], dtype=torch.float32)
        self.register_buffer("summary_scale", scale[:summary_size], persistent=False)
        self.register_buffer("row_scale", scale[summary_size:], persistent=False)
        self.summary = nn.Linear(summary_size, width)
        self.context = nn.Linear(width, width)
        self.row = nn.Linear(row_size, width)
        self.hidden = nn.Linear(width, width)
        self.score = nn.Linear(width, 1)
        self.critic = nn.Linear(2 * width, width)

    def forward(self, summaries: Tensor, rows: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        # Scales and biases go where there is least to apply them to.
        summary = nn.functional.linear(summaries, self.summary.weight * self.summary_scale, self.summary.bias).relu_()
        context = nn.functional.linear(summary, self.context.weight, self.context.bias + self.row.bias)
        scored = context.index_select(0, owners).addmm_(rows, (self.row.weight * self.row_scale).T).relu_()
        hidden = self.hidden(scored).relu_()
        # The value sees what the actions offer too, summed, since more ways on make a better position.
        offered = torch.zeros_like(summary).index_add_(0, owners, hidden, alpha=0.25)
        return self.score(hidden)[:, 0], self.critic(torch.cat([summary, offered], dim=1)).relu_()


class ScorerPolicy(Network):
    """It scores each legal action from its own row of the observation. A choice is a place among those rows."""

    def __init__(self, *args: Any, rows: Field, width: int, **kwargs: Any) -> None:
        self._rows, self._width = rows, width
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        high = self.observation_space.high  # type: ignore[attr-defined]
        self.mlp_extractor = Scorer(self._rows, high, self._width)  # type: ignore[assignment]
        self.value_net = nn.Linear(self._width, 1)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def pack(self, observations: Array, masks: Array) -> Packed:
        return Packed.of(observations, masks.view(bool), self._rows)

    def judge(self, seen: Packed) -> tuple[Tensor, Tensor]:
        owners = self._owners(seen)
        summaries, rows = self._tensor(seen.summaries).float(), self._tensor(seen.rows).float()
        logits, features = self.mlp_extractor(summaries, rows, owners)
        zeros = logits.new_zeros(len(features))
        highest = zeros.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
        logits = logits - highest.index_select(0, owners)
        totals = zeros.index_add(0, owners, logits.exp())
        return logits - totals.log().index_select(0, owners), self.value_net(features)[:, 0]

    def sample(self, seen: Packed) -> tuple[Array, Array, Tensor, Tensor]:
        log_odds, values = self.judge(seen)
        # Each observation's probabilities sum to 1, so its rows share the last 1 of the running total up to its end.
        running, first = np.cumsum(log_odds.exp().cpu().numpy(), dtype=np.float64), seen.starts()
        last = first + seen.counts - 1
        picked = np.searchsorted(running, running[last] - np.random.random(len(last))).clip(first, last)
        return seen.actions[picked], picked - first, values, log_odds.index_select(0, self._tensor(picked))

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_odds, values = self.judge(obs)
        entropy = torch.zeros_like(values).index_add_(0, self._owners(obs), log_odds.exp() * log_odds, alpha=-1)
        return values, log_odds.index_select(0, self._tensor(obs.starts()) + actions), entropy

    def _owners(self, seen: Packed) -> Tensor:
        """Each row's observation."""
        return self._tensor(np.repeat(np.arange(len(seen.counts)), seen.counts))
