"""Each game's five levels, and dealing the cards of one. Stored puzzles depend on every level's rules."""

import dataclasses
import functools
import itertools
import random
from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from solitaire_env._core.cards import CARD_NAMES, KING
from solitaire_env._core.places import FOUNDATION, REMOVED, SLOT, STOCK, WASTE, Stacks
from solitaire_env._core.rules import Rules, load_rules
from solitaire_env._seam.board import Board
from solitaire_env._seam.required import lay_out

KINDS = ("line", "move")
LEVELS = (1, 2, 3, 4, 5)


class Level(NamedTuple):
    cards: int  # in the piles or the slots
    piles: int = 0  # or columns of slots
    cells: int = 0
    stock: int = 0
    redeals: int = 0  # that are left


_TABLE = {
    "freecell": (Level(10, 2, 1), Level(14, 3, 1), Level(20, 4, 1), Level(28, 5, 1), Level(36, 6, 2)),
    "bakers-game": (Level(10, 2, 1), Level(15, 3, 1), Level(20, 4, 1), Level(28, 5, 2), Level(36, 6, 2)),
    "golf": (
        *(Level(8, 4, stock=2), Level(15, 5, stock=4), Level(20, 5, stock=8)),
        *(Level(28, 7, stock=11), Level(35, 7, stock=16)),
    ),
    "black-hole": (Level(10, 5), Level(18, 6), Level(27, 9), Level(39, 13), Level(51, 17)),
    "pyramid": (
        *(Level(10, stock=6), Level(15, stock=10), Level(21, stock=13, redeals=1)),
        *(Level(28, stock=18, redeals=1), Level(28, stock=24, redeals=2)),
    ),
}
PUZZLE_GAMES = tuple(_TABLE)
# At these levels the move that wins would be too easy to guess, so "move" puzzles have deals of their own.
_FOR_MOVE = {
    ("freecell", 1): Level(12, 3, 1),  # with two piles, it is nearly always one of the two to the cell
    ("bakers-game", 1): Level(12, 3, 1),
    ("pyramid", 1): Level(10, stock=10),  # a short stock leaves too few kinds of move
    ("pyramid", 5): Level(28, stock=24, redeals=1),  # with two redeals to come, a draw hardly ever loses
}


def level_of(game: str, level: int, kind: str) -> Level:
    size = _TABLE[game][level - 1]
    return _FOR_MOVE.get((game, level), size) if kind == "move" else size


@functools.cache
def rules_of(game: str, level: int, kind: str) -> Rules:
    """Slots can be left empty, but a pile or a cell cannot be closed. So those games get a smaller table."""
    rules, size = load_rules(game), level_of(game, level, kind)
    if not rules.piles:
        return rules
    piles = tuple("U" * len(range(pile, rules.cards, size.piles)) for pile in range(size.piles))
    name, title = f"{game}-level-{level}", f"{rules.title} on a small table"
    return dataclasses.replace(rules, name=name, title=title, piles=piles, cells=size.cells)


def rows_of_slots(rules: Rules) -> list[range]:
    """The numbers of the slots in each row of the layout."""
    starts = itertools.accumulate((len(row.split()) for row in rules.layout), initial=0)
    return [range(start, stop) for start, stop in itertools.pairwise(starts)]


def deal_level(game: str, level: int, kind: str, rng: random.Random) -> Board:
    rules, size = rules_of(game, level, kind), level_of(game, level, kind)
    deal = _deal_piles if rules.piles else _deal_pairs if rules.remove == "pairs" else _deal_sequence
    board = Board(rules)
    board.state["redeals"] = int(rules.passes) - 1 - size.redeals
    lay_out(rules, deal(rules, size, rng), board.state)
    return board


def _deal_piles(rules: Rules, size: Level, rng: random.Random) -> Stacks:
    """The highest cards of each suit are dealt, and the others are home. The suits' lengths differ by up to two."""
    lengths = [0] * 4
    for _ in range(size.cards):
        lengths[rng.choice([suit for suit in range(4) if lengths[suit] <= min(lengths) + 1])] += 1
    cards = [4 * (KING - depth) + suit for suit in range(4) for depth in range(lengths[suit])]
    rng.shuffle(cards)
    stacks = defaultdict(list, {pile: cards[pile :: size.piles] for pile in range(size.piles)})
    stacks[FOUNDATION] = sorted(set(range(52)) - set(cards))
    return stacks


def _deal_pairs(rules: Rules, size: Level, rng: random.Random) -> Stacks:
    """Whole pairs have been removed, so every card that is left has a partner."""
    groups = [[4 * KING + suit] for suit in range(4)]
    for rank in range(6):
        groups += ([4 * rank + suit, 4 * (11 - rank) + other] for suit, other in enumerate(rng.sample(range(4), 4)))
    cards: list[int] = []
    while len(cards) != size.cards + size.stock:
        cards = []
        for group in rng.sample(groups, len(groups)):
            cards += group if len(cards) + len(group) <= size.cards + size.stock else []
    rng.shuffle(cards)
    stacks = defaultdict(list, {SLOT + slot: [card] for slot, card in enumerate(cards[: size.cards])})
    stacks[STOCK], stacks[REMOVED] = cards[size.cards :], sorted(set(range(52)) - set(cards))
    return stacks


def _deal_sequence(rules: Rules, size: Level, rng: random.Random) -> Stacks:
    """A few cards at random would hardly ever chain, so a win is made up first, and then dealt backwards."""
    length, played = 1 + size.cards + size.stock, None
    while played is None:
        from_stock = set(rng.sample(range(1, length - 1), size.stock))
        # A whole pack does chain, and so is simply shuffled.
        played = _sequence(rules, length, from_stock if length < rules.cards else range(length), rng)
    rows, depth = rows_of_slots(rules), size.cards // size.piles
    columns, heights = rng.sample(list(range(size.piles)) * depth, size.cards), [0] * size.piles
    stacks: Stacks = defaultdict(list)
    for turn in range(len(played) - 1, 0, -1):
        if turn in from_stock:
            stacks[STOCK].append(played[turn])
        else:
            column = columns.pop()
            stacks[SLOT + rows[heights[column]][column]] = [played[turn]]
            heights[column] += 1
    stacks[WASTE] = [*sorted(set(range(52)) - set(played)), played[0]]
    return stacks


def _sequence(rules: Rules, length: int, any_card: Container[int], rng: random.Random) -> list[int] | None:
    """Cards that each play on the one before, but at the turns in `any_card`. None if the neighbours run out."""
    left = [list(range(4 * rank, 4 * rank + 4)) for rank in range(13)]
    played = [CARD_NAMES.index(rules.first_card) if rules.first_card else rng.randrange(52)]
    for turn in range(1, length):
        last = played[-1] // 4
        left[last].remove(played[-1])
        near = [rank % 13 for rank in (last - 1, last + 1) if rules.wrap or 0 <= rank <= KING]
        if not (options := [card for rank in (range(13) if turn in any_card else near) for card in left[rank]]):
            return None
        played.append(rng.choice(options))
    return played
