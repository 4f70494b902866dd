"""A game as a person plays it: what clicks and drags mean, Auto complete, undo, and which foundation holds what."""

import dataclasses
from collections.abc import Iterable

from solitaire_env._core.cards import CARD_NAMES, RANKS
from solitaire_env._core.foundations import beneath_on_foundation, foundation_tops
from solitaire_env._core.moves import TURNS, Step, pair_of
from solitaire_env._core.places import FOUNDATION, HOMES, STOCK
from solitaire_env._game.game import Game
from solitaire_env._pictures.scene import Spot, spots_of
from solitaire_env._seam.people import finishing_move, legal_move, most_lifted, prefers_click
from solitaire_env._seam.required import list_places


@dataclasses.dataclass
class Settings:
    autoplay: bool = True  # a click moves a card
    auto_complete: bool = True
    winnable: bool = False
    hint_peeks: bool = True


class Tabletop:
    def __init__(self, start: Game, settings: Settings, moves: Iterable[str] = ()) -> None:
        self.start, self.game, self.settings = start.copy(), start.copy(), settings
        self.moves: list[str] = []
        self.tops = foundation_tops(start.rules, start._board.stacks(), start._board.base)
        self.selected: Spot | None = None  # the first card of a pair
        self._undo_points: list[tuple[int, list[str]]] = []  # the count of moves, and the tops, before each act
        for move in moves:
            self.play(move)

    def play(self, move: str, foundation: int | None = None, *, own_act: bool = True) -> None:
        """Play a move, using this foundation if it involves one. Undo skips moves that weren't a person's own act."""
        before = self.game._board
        step = legal_move(before, move)[1]
        self.game.play(move)
        self.selected = None
        if own_act:
            self._undo_points.append((len(self.moves), self.tops.copy()))
        self.moves.append(str(step))
        source, target = spots_of(before, step, self.tops)
        if target.place == FOUNDATION:
            card = CARD_NAMES[before.stacks()[source.place][-source.cards]]
            self.tops[target.foundation if foundation is None else foundation] = card
        elif source.place == FOUNDATION:
            foundation = source.foundation if foundation is None else foundation
            self.tops[foundation] = beneath_on_foundation(self.tops[foundation], before.base)

    def undo(self) -> bool:
        if not self._undo_points:
            return False
        (count, self.tops), self.selected = self._undo_points.pop(), None
        while len(self.moves) > count:
            self.game.undo()
            self.moves.pop()
        return True

    def click(self, spot: Spot) -> bool:
        """The stock draws or redeals. A card goes home, or else onto another card, or else to a vacant place.

        A card that can be one of a pair is selected, and a click on its partner removes them. Returns whether it moved.
        """
        board, stacks = self.game._board, self.game._board.stacks(peek=False)
        selected, self.selected = self.selected, None
        if selected is not None and self._remove_pair(selected, spot):
            return True
        steps = self._steps_from(spot, whole_runs=True) if self.settings.autoplay and spot.cards else []
        if spot.place == STOCK:
            steps = steps or [step for step in board.legal_steps() if step in TURNS]
        elif not steps and spot != selected and self.can_lift(spot):
            pairs = any(place.pairs for place in list_places(board.rules) if place.number == spot.place)
            self.selected = spot if pairs else None

        def order(step: Step) -> tuple[bool, bool, bool, int]:
            return step.target not in HOMES, not stacks[step.target], not prefers_click(board, step), step.target

        if steps:
            self.play(
                str(min(steps, key=order) if steps[1:] else steps[0]),
                spot.foundation if spot.place == FOUNDATION else None,
            )
        return bool(steps)

    def can_lift(self, spot: Spot) -> bool:
        """Whether these cards could move together, if some place would take them."""
        if spot.cards == 0 or self.game.won:
            return False
        board = self.game._board
        is_alone_at_home = spot.place == FOUNDATION and self.tops[spot.foundation][0] == RANKS[board.base]
        return is_alone_at_home or spot.cards <= most_lifted(board, spot.place)  # the first may change foundations

    def drop(self, lifted: Spot, target: Spot) -> bool:
        """Move lifted cards to just this place, if it takes them."""
        if not self.can_lift(lifted):
            return False
        if self._remove_pair(lifted, target):
            return True
        foundation = lifted.foundation if lifted.place == FOUNDATION else None
        if target.place == FOUNDATION:
            if self.tops[target.foundation] != beneath_on_foundation(self._top_card(lifted), self.game._board.base):
                return False
            if foundation is not None:
                return self._change_foundation(foundation, target.foundation)
            foundation = target.foundation
        step = next((step for step in self._steps_from(lifted) if step.target == target.place), None)
        if step is not None:
            self.play(str(step), foundation)
        return step is not None

    def _remove_pair(self, one: Spot, other: Spot) -> bool:
        pair = pair_of(one.place, other.place)
        if is_legal := other.cards == 1 and pair in self.game._board.legal_steps():
            self.play(str(pair))
        return is_legal

    def _change_foundation(self, source: int, target: int) -> bool:
        if self.tops[target]:
            return False
        self._undo_points.append((len(self.moves), self.tops.copy()))
        self.tops[source], self.tops[target] = "", self.tops[source]
        return True

    def complete_a_move(self) -> bool:
        """Send a card home if Auto complete is on, and nothing else is left to do."""
        board = self.game._board
        step = finishing_move(board) if self.settings.auto_complete else None
        if step is not None:
            self.play(str(step), own_act=False)
        return step is not None

    def _top_card(self, spot: Spot) -> str:
        if spot.place == FOUNDATION:
            return self.tops[spot.foundation]
        return CARD_NAMES[self.game._board.stacks()[spot.place][-1]]

    def _steps_from(self, spot: Spot, *, whole_runs: bool = False) -> list[Step]:
        """The legal moves of these cards. With `whole_runs`, any card of a run that goes home stands for all of it."""
        taken_back = CARD_NAMES.index(self._top_card(spot)) if spot.place == FOUNDATION else None
        return [
            step
            for step in self.game._board.legal_steps()
            if (step.source, step.taken_back) == (spot.place, taken_back) and step not in TURNS and not step.is_pair
            if step.cards == spot.cards or (whole_runs and step.target in HOMES and step.cards > spot.cards)
        ]
