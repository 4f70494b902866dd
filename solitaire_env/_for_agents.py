"""All that `solitaire_agents` uses of this package, beyond its public names and `_plumbing/`."""

from solitaire_env._core.deals import SPLITS
from solitaire_env._core.weights import Tensors, Weights, read_weights, write_weights
from solitaire_env._search.net import has_guiding_net
from solitaire_env._search.solver import MAX_POSITIONS

__all__ = ["MAX_POSITIONS", "SPLITS", "Tensors", "Weights", "has_guiding_net", "read_weights", "write_weights"]
