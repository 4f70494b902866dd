"""Answers to "move" puzzles that ignore the cards, and go only by the list of legal moves.

Such an answer is a constant, or the nth move from either end of the list. It may prefer a kind of move, or avoid one.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from solitaire_env._core.rules import Rules
from solitaire_env._puzzles.puzzle import Puzzle, choices_in

_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "sixth": 5}
_PLACES |= {"last": -1, "second last": -2, "third last": -3}
# A kind of move is a pattern for its notation.
_PILES_KINDS = {"home": "f$", "to a cell": ">c", "to a pile": ">t", "from a cell": "^c", "between piles": "^t.*>t"}
_PILES_KINDS |= {"of several cards": "x"}
_SEQUENCE_KINDS = {"from the layout": "^s"}
_PAIRS_KINDS = {"that turns the stock": "^draw|redeal", "of a King": "f$", "of two slots": r"\+s"}
_PAIRS_KINDS |= {"that uses the stock": r"\bd\b", "that uses the waste": r"\bw\b"}


def blind_answers(rules: Rules, moves: list[str], winning: list[str]) -> Iterator[str]:
    """In words, each such answer that picks one of the winning moves."""
    kinds = _PILES_KINDS if rules.piles else _PAIRS_KINDS if rules.remove == "pairs" else _SEQUENCE_KINDS
    lists = {"": moves}
    for kind, pattern in kinds.items():
        lists[f" {kind}"] = [move for move in moves if re.search(pattern, move)] or moves
        lists[f", passing over any {kind}"] = [move for move in moves if not re.search(pattern, move)] or moves
    yield from winning
    for (kind, listed), (place, index) in itertools.product(lists.items(), _PLACES.items()):
        if listed[max(-len(listed), min(index, len(listed) - 1))] in winning:
            yield f"the {place} move{kind}"


def best_blind_answer(puzzles: Iterable[Puzzle]) -> tuple[str, int]:
    """The one that solves most of these puzzles, and how many that is."""
    each = (blind_answers(puzzle.rules, choices_in(puzzle), puzzle.winning_moves) for puzzle in puzzles)
    return Counter(itertools.chain.from_iterable(each)).most_common(1)[0]
