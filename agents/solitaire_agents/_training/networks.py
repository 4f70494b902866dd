"""The PPO policy that scores each legal action from its own features. `PpoPolicy` plays it without torch."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from solitaire_env import Field
from solitaire_env._plumbing.arrays import Array


class Scorer(nn.Module):
    """Observations to (a logit for each action, features for the value). Only legal actions' rows are computed."""

    summary_scale: Tensor
    row_scale: Tensor

    def __init__(self, rows: Field, high: Array, width: int) -> None:
        super().__init__()
        self._rows = rows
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
        self.latent_dim_pi, self.latent_dim_vf = rows.shape[0], width

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        table = observations[:, self._rows.place].unflatten(1, self._rows.shape)
        games, actions = table[:, :, 0].nonzero(as_tuple=True)
        summary = self.summary(observations[:, : self._rows.place.start] * self.summary_scale).relu()
        rows = self.row(table[games, actions] * self.row_scale) + self.context(summary).index_select(0, games)
        hidden = self.hidden(rows.relu()).relu()
        logits = summary.new_zeros(table.shape[:2]).index_put((games, actions), self.score(hidden).squeeze(1))
        # The value sees what the actions offer too, summed, since more ways on make a better position.
        offered = torch.zeros_like(summary).index_add(0, games, hidden) / 4
        return logits, self.critic(torch.cat([summary, offered], dim=1)).relu()

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class ScorerPolicy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, rows: Field, width: int, **kwargs: Any) -> None:
        self._scorer_arguments = (rows, width)
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        rows, width = self._scorer_arguments
        self.mlp_extractor = Scorer(rows, self.observation_space.high, width)  # type: ignore[assignment, attr-defined]
        self.action_net = nn.Identity()
        self.value_net = nn.Linear(width, 1)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return obs  # as int8: most rows are zeros, and converting them all would cost more than the net does

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        distribution = self._get_action_dist_from_latent(self.mlp_extractor.forward_actor(obs))
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return self.value_net(self.mlp_extractor.forward_critic(obs))
