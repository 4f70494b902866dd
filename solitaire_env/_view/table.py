"""A game as a person plays it: what clicks and drags mean, Auto complete, undo, and which foundation holds what."""

import dataclasses
from collections.abc import Iterable

from solitaire_agents._evaluation.starts import Start
from solitaire_env import Rules
from solitaire_env._core.cards import CARD_NAMES, RANKS
from solitaire_env._core.notation import Step
from solitaire_env._families.talon.moves import FOUNDATION, STOCK
from solitaire_env._game.position import write_position
from solitaire_env._view.scene import Spot, beneath_on_foundation, cards_at, foundation_tops, spots_of


@dataclasses.dataclass
class Settings:
    autoplay: bool = True  # a click moves a card
    auto_complete: bool = True
    winnable: bool = False
    hint_peeks: bool = True


class Table:
    def __init__(self, rules: Rules, start: Start, settings: Settings, moves: Iterable[str] = ()) -> None:
        self.start, self.settings = start, settings
        self.game = start.game(rules)
        self.moves: list[str] = []
        self.tops = foundation_tops(self.game.position())
        self._undo_points: list[tuple[int, list[str]]] = []  # the count of moves, and the tops, before each act
        for move in moves:
            self.play(move)

    def play(self, move: str, foundation: int | None = None, *, own_act: bool = True) -> None:
        """Play a move, using this foundation if it involves one. Undo skips moves that weren't a person's own act."""
        before = self.game._board
        self.game.play(move)
        if own_act:
            self._undo_points.append((len(self.moves), self.tops.copy()))
        self.moves.append(move)
        source, target = spots_of(before, move, self.tops)
        if target.place == FOUNDATION:
            card = cards_at(write_position(before), source.place)[-1]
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
        """The stock draws or redeals. A card goes home, else to the first pile it builds on, else an empty one."""
        legal = self.game.legal_moves()
        if spot.place == STOCK:
            moves = ["draw", "redeal"]
        elif self.settings.autoplay and spot.cards:
            tableau = self.game.position()["tableau"]
            piles = sorted(range(len(tableau)), key=lambda pile: not tableau[pile])
            moves = [self._move(spot, target) for target in (FOUNDATION, *piles)]
        else:
            moves = []
        move = next((move for move in moves if move in legal), None)
        if move is not None:
            self.play(move, spot.foundation if spot.place == FOUNDATION else None)
        return move is not None

    def can_lift(self, spot: Spot) -> bool:
        """Whether these cards could move together, if some place would take them."""
        if spot.place == STOCK or spot.cards == 0 or self.game.won:
            return False
        if spot.place == FOUNDATION:
            return self.game.rules.takebacks or self.tops[spot.foundation][0] == "A"
        if spot.place < len(self.game.rules.piles) and self.game.rules.moves == "runs":
            return spot.cards <= int(self.game._board.state["run"][0, spot.place]).bit_count()
        return spot.cards == 1

    def drop(self, lifted: Spot, target: Spot) -> bool:
        """Move lifted cards to just this place, if it takes them."""
        if not self.can_lift(lifted):
            return False
        foundation = lifted.foundation if lifted.place == FOUNDATION else None
        if target.place == FOUNDATION:
            if self.tops[target.foundation] != beneath_on_foundation(self._card(lifted)):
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
        """Send one card home if Auto complete is on and due: no stock, waste or reserve, and every pile one run."""
        state = self.game._board.state[0]
        in_the_way = state["talon_size"] or state["reserve_size"] or state["buried"].any()
        if not self.settings.auto_complete or in_the_way or self.game.won:
            return False
        ranks = {index: RANKS.index(pile[-1][0]) for index, pile in enumerate(self.game.position()["tableau"]) if pile}
        self.play(f"t{min(ranks, key=ranks.__getitem__)}>f", own_act=False)
        return True

    def _card(self, spot: Spot) -> str:
        if spot.place == FOUNDATION:
            return self.tops[spot.foundation]
        return cards_at(self.game.position(), spot.place)[-spot.cards]

    def _move(self, spot: Spot, target: int) -> str:
        taken_back = CARD_NAMES.index(self._card(spot)) if spot.place == FOUNDATION else None
        return str(Step(spot.place, target, spot.cards, taken_back))
