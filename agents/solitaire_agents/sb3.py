"""Our tokens policy, for sb3-contrib's MaskablePPO as it comes. Needs the `train` extra."""

from typing import Any

import gymnasium

from solitaire_agents._runs.sections import PpoConfig
from solitaire_agents._tokens.checks import checked_tables
from solitaire_env import SolitaireError
from solitaire_env._for_agents import token_table
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import needs_extra

with needs_extra("train"):
    import torch
    from torch import Tensor

    from solitaire_agents._training.networks import ActionScorer

__all__ = ["TokensPolicy"]


class TokensPolicy(ActionScorer):
    """The relational network of `ppo.policy = "tokens"`, as in `MaskablePPO(TokensPolicy, env)`.

    It trains on `Solitaire/Any-v0`, or on any environment with `observation="tokens"`. The model can then be evaluated
    on any game. Its hidden layers are trained by Muon, at five times the model's learning rate.

    Args:
        width: Units in each hidden layer, which is set through `policy_kwargs`.

    Raises:
        SolitaireError: If the observation is not tokens.
    """

    reads_any_game = True

    def __init__(self, observation_space: gymnasium.Space[Any], *args: Any, width: int = 64, **kwargs: Any) -> None:
        if (observation_space.shape or ())[1:] != (token_table.TOKEN_COLUMNS,):
            raise SolitaireError('TokensPolicy needs an environment with observation="tokens"')
        settings = PpoConfig(policy="tokens", width=width)
        super().__init__(observation_space, *args, action_rows=None, settings=settings, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        spaces = {"observation_space": self.observation_space, "action_space": self.action_space}
        return {**spaces, "lr_schedule": self._dummy_schedule, "width": self._settings.width}

    def _judged(self, observations: Tensor, masks: Any) -> tuple[torch.distributions.Categorical, Tensor]:
        tables = observations.cpu().numpy()
        if masks is None:  # the table tells which actions are legal, but not how many there are
            count: int = self.action_space.n  # type: ignore[attr-defined]
            masks = tables[:, -count:, 0] == token_table.ACTION_ROW
            masks[:, 0] |= ~masks.any(axis=1)
        masks = torch.as_tensor(masks).reshape(len(tables), -1).bool()
        legal = masks.cpu().numpy()
        log_odds, values = self.judge(self.pack(checked_tables(tables, legal), legal))
        logits = log_odds.new_full(masks.shape, -1e8).masked_scatter(masks.to(log_odds.device), log_odds)
        return torch.distributions.Categorical(logits=logits, validate_args=False), values[:, None]

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """The actions, the values, and the actions' log-probabilities."""
        odds, values = self._judged(obs, action_masks)
        actions = odds.mode if deterministic else odds.sample()
        return actions, values, odds.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """The values, these actions' log-probabilities, and the entropies."""
        odds, values = self._judged(obs, action_masks)
        return values, odds.log_prob(actions), odds.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        """The critic's value of each observation."""
        return self._judged(obs, None)[1]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        """The distribution over each observation's actions."""
        return self.action_dist.proba_distribution(self._judged(obs, action_masks)[0].logits)

    @torch.no_grad()
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, None]:
        """Actions for one table or a batch of them. With their masks, the tables may be those of any game."""
        tables = torch.tensor(observation)
        actions = self.forward(tables.reshape(-1, *tables.shape[-2:]), deterministic, action_masks)[0]
        return actions.cpu().numpy().reshape(tables.shape[:-2]), None
