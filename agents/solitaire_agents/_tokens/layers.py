"""The network's layers, written once for torch, which trains them, and for NumPy, which plays them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from solitaire_agents._tokens.bags import Bags
from solitaire_agents._tokens.graph import ACTION_FACTS, CARD_FACTS, ENDS, LINKS, POOLS, STATE_FACTS, Graph

_POOL_SCALE = 0.2


class Operations(NamedTuple):
    sum_bags: Callable[[Any, Bags], Any]  # for each bag, the sum of those rows of a matrix
    relu: Callable[[Any], Any]  # which may overwrite its input


def _card_width(width: int) -> int:
    return max(2, width // 2)


def embedding_shapes(width: int) -> dict[str, tuple[int, int]]:
    card = _card_width(width)
    return {"card_facts": (CARD_FACTS, card), "state_facts": (STATE_FACTS, card), "action_facts": (ACTION_FACTS, width)}


def matrix_shapes(width: int) -> dict[str, tuple[int, int]]:
    """Outputs by inputs, as torch has them."""
    card = _card_width(width)
    return {
        "pools": (width, POOLS * card),
        "state": (width, card),
        "ends": (width, ENDS * card),
        "own": (card, card),
        "messages": (card, LINKS * (card // 2)),
    }


def encode(weights: Mapping[str, Any], graph: Graph, operations: Operations) -> tuple[Any, Any]:
    """A summary of each observation, and a row for each action, which has yet to hear of that summary."""
    sum_bags, relu = operations

    def heard(name: str, vectors: Any, bags: Bags) -> Any:
        """Each listener's bags side by side, through a matrix."""
        return sum_bags(vectors, bags).reshape(-1, weights[name].shape[1]) @ weights[name].T

    states = sum_bags(weights["state_facts"], graph.state_facts)
    cards = sum_bags(weights["card_facts"], graph.card_facts)
    cards += sum_bags(states, graph.states)
    cards = relu(cards)
    # A card shows its neighbours only half of its units, which halves the cost.
    messages = heard("messages", cards[:, : cards.shape[1] // 2], graph.links)
    messages += cards @ weights["own"].T
    cards = cards + relu(messages)
    summaries = relu(_POOL_SCALE * heard("pools", cards, graph.pools) + states @ weights["state"].T)
    return summaries, heard("ends", cards, graph.ends) + sum_bags(weights["action_facts"], graph.action_facts)
