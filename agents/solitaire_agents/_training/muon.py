"""Muon for the hidden layers' matrices, with Adam for everything else.

Torch's own Muon is missing from the lowest torch that we allow, and computes in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from solitaire_env._for_agents import MUON_RATE, orthogonalised, with_momentum


class MuonAndAdam(torch.optim.Adam):
    """Adam's state holds the matrices' momentum too, so the two are saved and restored as one."""

    def __init__(self, parameters: Sequence[nn.Parameter], matrices: Sequence[Tensor], **options: Any) -> None:
        super().__init__(parameters, **options)
        self._matrices = list(matrices)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        # Padding with zeros changes no singular value, so all the matrices go through one batch of products.
        short, long = (max(pick(matrix.shape) for matrix in self._matrices) for pick in (min, max))
        batch = self._matrices[0].new_zeros(len(self._matrices), short, long)
        directions = [_corner(padded, *matrix.shape) for padded, matrix in zip(batch, self._matrices, strict=True)]
        for matrix, direction in zip(self._matrices, directions, strict=True):
            assert matrix.grad is not None
            kept = self.state[matrix] or {"step": torch.zeros(()), "momentum": torch.zeros_like(matrix)}
            direction.copy_(with_momentum(matrix.grad, kept["momentum"]))
            self.state[matrix], matrix.grad = kept, None  # Adam passes over what has no gradient
        batch.copy_(orthogonalised(batch))
        rate = MUON_RATE * self.param_groups[0]["lr"]
        for matrix, direction in zip(self._matrices, directions, strict=True):
            matrix.add_(direction, alpha=-rate * max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5)
        return super().step(closure)


def _corner(padded: Tensor, rows: int, columns: int) -> Tensor:
    return padded[:rows, :columns] if rows <= columns else padded[:columns, :rows].T
