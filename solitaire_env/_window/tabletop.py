"""A game as a person plays it: what clicks and drags mean, Auto complete, undo, and which foundation holds what."""

import dataclasses
from collections.abc import Iterable

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.moves import FOUNDATION, STOCK
from solitaire_env._core.notation import Step
from solitaire_env._game.game import Game
from solitaire_env._game.position import write_position
from solitaire_env._pictures.scene import Spot, beneath_on_foundation, cards_at, foundation_tops, spots_of


@dataclasses.dataclass
class Settings:
    autoplay: bool = True  # a click moves a card
    auto_complete: bool = True
    winnable: bool = False
    hint_peeks: bool = True


class Table:
    def __init__(self, start: Game, settings: Settings, moves: Iterable[str] = ()) -> None:
        self.start, self.game, self.settings = start.copy(), start.copy(), settings
        self.moves: list[str] = []
        self.tops = foundation_tops(self.game.position())
        self._undo_points: list[tuple[int, list[str]]] = []  # the count of moves, and the tops, before each act
        for move in moves:
            self.play(move)

    def play(self, move: str, foundation: int | None = None, *, own_act: bool = True) -> None:
        """Play a move, using this foundation if it involves one. Undo skips moves that weren't a person's own act."""
        before = self.game._board
        move = self.game.play(move)
        if own_act:
            self._undo_points.append((len(self.moves), self.tops.copy()))
        self.moves.append(move)
        source, target = spots_of(before, move, self.tops)
        if target.place == FOUNDATION:
            card = cards_at(write_position(before), source.place)[-source.cards]
            self.tops[target.foundation if foundation is None else foundation] = card
        elif source.place == FOUNDATION:
            foundation = source.foundation if foundation is None else foundation
            self.tops[foundation] = beneath_on_foundation(self.tops[foundation])

    def undo(self) -> bool:
        if not self._undo_points:
            return False
        count, self.tops = self._undo_points.pop()
        while len(self.moves) > count:
            self.game.undo()
            self.moves.pop()
        return True

    def click(self, spot: Spot) -> bool:
        """The stock draws or redeals. A card goes to the best place that takes it."""
        legal = self.game.legal_moves()
        if spot.place == STOCK:
            moves = ["draw", "redeal"]
        elif self.settings.autoplay and spot.cards:
            board = self.game._board
            moves = [self._move(spot, target) for target in board.family.click_targets(board, spot.place, spot.cards)]
            if spot.cards <= 13:  # any card of a whole run sends it home
                moves.insert(0, str(Step(spot.place, FOUNDATION, 13)))
        else:
            moves = []
        move = next((move for move in moves if move in legal), None)
        if move is not None:
            self.play(move, spot.foundation if spot.place == FOUNDATION else None)
        return move is not None

    def can_lift(self, spot: Spot) -> bool:
        """Whether these cards could move together, if some place would take them."""
        if spot.cards == 0 or self.game.won:
            return False
        is_home_ace = spot.place == FOUNDATION and self.tops[spot.foundation][0] == "A"  # which may change foundations
        return is_home_ace or spot.cards <= self.game._board.family.most_lifted(self.game._board, spot.place)

    def drop(self, lifted: Spot, target: Spot) -> bool:
        """Move lifted cards to just this place, if it takes them."""
        if not self.can_lift(lifted):
            return False
        foundation = lifted.foundation if lifted.place == FOUNDATION else None
        if target.place == FOUNDATION:
            if self.tops[target.foundation] != beneath_on_foundation(self._card(lifted._replace(cards=1))):
                return False
            if foundation is not None:
                return self._shift_ace(foundation, target.foundation)
            foundation = target.foundation
        move = self._move(lifted, target.place)
        if target.place == STOCK or move not in self.game.legal_moves():
            return False
        self.play(move, foundation)
        return True

    def _shift_ace(self, source: int, target: int) -> bool:
        if self.tops[target]:
            return False
        self._undo_points.append((len(self.moves), self.tops.copy()))
        self.tops[source], self.tops[target] = "", self.tops[source]
        return True

    def complete_a_move(self) -> bool:
        """Send a card home if Auto complete is on, and nothing else is left to do."""
        board = self.game._board
        step = board.family.finishing_move(board) if self.settings.auto_complete else None
        if step is not None:
            self.play(str(step), own_act=False)
        return step is not None

    def _card(self, spot: Spot) -> str:
        if spot.place == FOUNDATION:
            return self.tops[spot.foundation]
        return cards_at(self.game.position(), spot.place)[-spot.cards]

    def _move(self, spot: Spot, target: int) -> str:
        taken_back = CARD_NAMES.index(self._card(spot)) if spot.place == FOUNDATION else None
        return str(Step(spot.place, target, spot.cards, taken_back))
