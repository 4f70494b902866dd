"""The layers of the policies that score each action. Each turns packed observations into summaries and rows."""

from typing import Any

import torch
from torch import Tensor, nn

from solitaire_agents._policies.packed_rows import Packed
from solitaire_agents._tokens.bags import Bags
from solitaire_agents._tokens.graph import RANDOM_FACTS, graph_of
from solitaire_agents._tokens.layers import Operations, embedding_shapes, encode, matrix_shapes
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
        summaries, rows = (torch.from_numpy(part).to(owners.device).float() for part in (seen.summaries, seen.rows))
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
        graph = graph_of(seen.summaries, seen.counts, seen.rows)
        sum_bags = _SumOfBags.apply if owners.is_cpu else _sum_bags
        summaries, rows = encode(weights, graph, Operations(sum_bags, torch.relu_))
        return summaries, rows + self.context(summaries).index_select(0, owners)


class _SumOfBags(torch.autograd.Function):
    """`embedding_bag`, whose own gradient sorts the members, and on a CPU takes many times as long as this one."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, bags: Bags) -> Tensor:
        context.bags, context.rows = bags, len(vectors)
        return _sum_bags(vectors.detach(), bags)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _sum_bags(gradients[0], context.bags.transposed(context.rows)), None


def _sum_bags(vectors: Tensor, bags: Bags) -> Tensor:
    members, ends = (torch.from_numpy(part).to(vectors.device) for part in (bags.members, bags.ends))
    return nn.functional.embedding_bag(members, vectors.contiguous(), ends, mode="sum", include_last_offset=True)
