"""A `Text` space that works in Gymnasium's `AsyncVectorEnv`.

That reads its shared memory once, before any worker has written to it, and expects a view that follows later writes.
For a plain `Text` space it gets strings, which never change.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import read_from_shared_memory


class PromptSpace(gymnasium.spaces.Text):
    """Text, which can also be read from shared memory as it changes."""


@read_from_shared_memory.register(PromptSpace)
class _SharedPrompts(Sequence[str]):
    def __init__(self, space: PromptSpace, shared_memory: Any, n: int = 1) -> None:
        self._signs = space.character_list
        self._rows = np.frombuffer(shared_memory.get_obj(), np.int32).reshape(n, space.max_length)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join(self._signs[code] for code in row[row < len(self._signs)].tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, which is what the vector environment returns by default, is a tuple of the prompts as they are."""
        return tuple, (tuple(self),)
