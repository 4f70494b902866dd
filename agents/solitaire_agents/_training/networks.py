"""The PPO policies, as MaskablePPO's update sees them. `PpoPolicy` plays them without torch."""

import abc
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from solitaire_agents._policies.packed_rows import Packed, Whole
from solitaire_agents._runs.sections import PpoConfig
from solitaire_agents._tokens.bags import Bags, spread_bags, sum_bags
from solitaire_agents._tokens.graph import RANDOM_FACTS
from solitaire_agents._tokens.layers import Operations, embedding_shapes, encode, matrix_shapes
from solitaire_agents._training.muon import MuonAndAdam
from solitaire_env import Field
from solitaire_env._plumbing.arrays import Array


class FeaturesEncoder(nn.Module):
    """For `observation="actions"`. Checkpoints know the layers by their order here."""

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

    def forward(self, seen: Packed, owners: Tensor) -> tuple[Tensor, Tensor]:
        summaries, rows = (torch.from_numpy(part).to(owners.device).float() for part in seen.inputs)
        # Scales and biases go where there is least to apply them to.
        summary = nn.functional.linear(summaries, self.summary.weight * self.summary_scale, self.summary.bias).relu_()
        context = nn.functional.linear(summary, self.context.weight, self.context.bias + self.row.bias)
        return summary, context.index_select(0, owners).addmm_(rows, (self.row.weight * self.row_scale).T)


class TokensEncoder(nn.Module):
    """For `observation="tokens"`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embeddings = nn.ParameterDict(
            {name: torch.zeros(shape) for name, shape in embedding_shapes(width).items()}
        )
        nn.init.normal_(self.embeddings["card_facts"][:RANDOM_FACTS], std=0.2)
        shapes = matrix_shapes(width).items()
        self.matrices = nn.ModuleDict({name: nn.Linear(*shape[::-1], bias=False) for name, shape in shapes})
        self.context = nn.Linear(width, width)
        self.hidden = nn.Linear(width, width)
        self.score = nn.Linear(width, 1)
        self.critic = nn.Linear(2 * width, width)

    def forward(self, seen: Packed, owners: Tensor) -> tuple[Tensor, Tensor]:
        weights = {**self.embeddings, **{name: layer.weight for name, layer in self.matrices.items()}}
        summing = _SumOfBags.apply if owners.is_cpu else _sum_bags_on_gpu
        summaries, rows = encode(weights, seen.inputs, Operations(summing, torch.relu_))
        return summaries, rows + self.context(summaries).index_select(0, owners)


class _SumOfBags(torch.autograd.Function):
    """`embedding_bag`, whose own gradient sorts the members, and on a CPU takes many times as long as this one."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, bags: Bags) -> Tensor:
        context.bags, context.rows = bags, len(vectors)
        return torch.from_numpy(sum_bags(vectors.detach().numpy(), bags))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(spread_bags(gradients[0].numpy(), context.bags, context.rows)), None


def _sum_bags_on_gpu(vectors: Tensor, bags: Bags) -> Tensor:
    members, ends = (torch.from_numpy(part).to(vectors.device) for part in (bags.members, bags.ends))
    return nn.functional.embedding_bag(members, vectors.contiguous(), ends, mode="sum", include_last_offset=True)


class Network(MaskableActorCriticPolicy):
    """A policy that reads observations and masks only as `pack` gives them, in `evaluate_actions` too."""

    def __init__(self, *args: Any, action_rows: Field | None, settings: PpoConfig, **kwargs: Any) -> None:
        self._action_rows, self._settings = action_rows, settings  # the "actions" field, if the observation has one
        super().__init__(*args, net_arch=[settings.width] * 2, **kwargs)  # type: ignore[misc]
        parameters, options = list(self.parameters()), {"lr": settings.learning_rate, "eps": 1e-5, "fused": True}
        layers = [layer for layer in self.mlp_extractor.modules() if isinstance(layer, nn.Linear)]
        matrices = [layer.weight for layer in layers if layer.out_features > 1]
        if settings.optimiser == "muon" and matrices:
            self.optimizer = MuonAndAdam(parameters, matrices, **options)
        else:
            self.optimizer = torch.optim.Adam(parameters, **options)  # type: ignore[arg-type]

    @abc.abstractmethod
    def pack(self, observations: Array, masks: Array, games: Array | None = None) -> Any:
        """A `Whole` or a `Packed`, of these games or all."""

    @abc.abstractmethod
    def judge(self, seen: Any) -> tuple[Tensor, Tensor]:
        """The actions' log-probabilities, in the form of `seen.by_action`, and each observation's value."""

    @abc.abstractmethod
    def sample(self, seen: Any) -> tuple[Array, Array, Array, Array]:
        """Actions; the same choices as `evaluate_actions` takes them; the values; and their log-probabilities."""

    @torch.no_grad()
    def values(self, seen: Any) -> Array:
        return self.judge(seen)[1].cpu().numpy()

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.value_net.weight.device)


class StockMlp(Network):
    """SB3's MlpPolicy, layer for layer."""

    def pack(self, observations: Array, masks: Array, games: Array | None = None) -> Whole:
        chosen = slice(None) if games is None else games
        return Whole(observations[chosen], masks.view(bool)[chosen])

    def judge(self, seen: Whole) -> tuple[Tensor, Tensor]:
        actor, critic = self.mlp_extractor(self._tensor(seen.observations))
        logits = self.action_net(actor).where(self._tensor(seen.masks), -1e8)
        return logits.log_softmax(dim=1), self.value_net(critic)[:, 0]

    def sample(self, seen: Whole) -> tuple[Array, Array, Array, Array]:
        log_odds, values = self.judge(seen)
        running = log_odds.exp().cumsum(dim=1)
        chances = torch.rand(len(values), 1).to(values.device)  # by the CPU's generator, which alone is the run's own
        drawn = running[:, -1:] * (1 - chances)  # above 0, so never an illegal first action
        picked = torch.searchsorted(running, drawn)
        actions = picked[:, 0].cpu().numpy()
        return actions, actions, values.cpu().numpy(), log_odds.gather(1, picked)[:, 0].cpu().numpy()

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_odds, values = self.judge(obs)
        return values, log_odds.gather(1, actions[:, None])[:, 0], -(log_odds.exp() * log_odds).sum(dim=1)


class ActionScorer(Network):
    """It scores each legal action from a row of its own. A choice is a place among those rows."""

    def _build(self, lr_schedule: Any) -> None:
        width = self._settings.width
        if self._action_rows is None:
            self.mlp_extractor = TokensEncoder(width)  # type: ignore[assignment]
        else:
            self.mlp_extractor = FeaturesEncoder(self._action_rows, self.observation_space.high, width)  # type: ignore[assignment,attr-defined]
        self.value_net = nn.Linear(width, 1)

    def pack(self, observations: Array, masks: Array, games: Array | None = None) -> Packed:
        return Packed.of(observations, masks.view(bool), self._action_rows, games)

    def judge(self, seen: Packed) -> tuple[Tensor, Tensor]:
        layers: Any = self.mlp_extractor
        owners = self._tensor(seen.owners())
        summaries, rows = layers(seen, owners)
        hidden = layers.hidden(rows.relu_()).relu_()
        log_odds = _log_softmax(layers.score(hidden)[:, 0], owners, len(summaries))
        # The value hears of the actions too: of those that the policy would take, or else of all alike.
        weighted = hidden * log_odds.detach().exp()[:, None] if self._settings.pooling == "policy" else hidden / 4
        offered = torch.zeros_like(summaries).index_add_(0, owners, weighted)
        return log_odds, self.value_net(layers.critic(torch.cat([summaries, offered], dim=1)).relu_())[:, 0]

    def sample(self, seen: Packed) -> tuple[Array, Array, Array, Array]:
        log_odds, values = (each.cpu().numpy() for each in self.judge(seen))
        # Each observation's probabilities sum to 1, so its rows share the last 1 of the running total up to its end.
        running, first = np.cumsum(np.exp(log_odds), dtype=np.float64), seen.starts()
        last = first + seen.counts - 1
        picked = np.searchsorted(running, running[last] - np.random.random(len(last))).clip(first, last)
        return seen.actions[picked], picked - first, values, log_odds[picked]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_odds, values = self.judge(obs)
        entropy = torch.zeros_like(values).index_add_(0, self._tensor(obs.owners()), -log_odds.exp() * log_odds)
        return values, log_odds.index_select(0, self._tensor(obs.starts()) + actions), entropy


def _log_softmax(logits: Tensor, owners: Tensor, count: int) -> Tensor:
    """Among the rows of each owner."""
    zeros = logits.new_zeros(count)
    highest = zeros.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    # Without the floor, a sure policy's gradients fill with subnormal numbers, which halve its speed.
    logits = (logits - highest.index_select(0, owners)).clamp(min=-40)
    return logits - zeros.index_add(0, owners, logits.exp()).log().index_select(0, owners)
