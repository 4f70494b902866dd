"""A hint's plan, and finding it again at the next move.

A plan may begin with a take-back or some rearranging, which a fresh search would undo. So following hints ends only if
each plan is followed to its end. A `Game` keeps its own plan, and a new one finds the plan that led to its position.
"""

import collections
import threading
from typing import NamedTuple

from solitaire_env._core.moves import ends_of, relabelled
from solitaire_env._core.rules import Rules
from solitaire_env._seam.board import Board
from solitaire_env._search.net import ValueNet
from solitaire_env._search.solver import Verdict

_REMEMBERED = 4096  # of the latest hints


class Settings(NamedTuple):
    rules: Rules
    peek: bool
    positions: int
    net: ValueNet | None
    every_move: bool  # or only the moves that an environment offers


class Plan(NamedTuple):
    settings: Settings
    verdict: Verdict  # "won" if the plan is certain to win
    is_final: bool  # whether it goes on to the end of the game, and not only of a turn
    line: list[int]
    written: list[str]
    keys: list[int]  # of the position before each move, and of the last one unless that shows a new card
    steps: dict[int, int]  # by key, how many of the moves lead to each position where the plan has advice
    advised: Board | None = None  # where it last gave some

    @classmethod
    def along(cls, line: list[int], start: Board, settings: Settings, verdict: Verdict, *, is_final: bool) -> "Plan":
        """A turn's line is cut after the first move that reveals a card."""
        board, keys, unseen = start.copy(), [start.key(peek=settings.peek)], start.unseen.sum()
        for move in line:
            board.play(move)
            if not is_final and board.unseen.sum() < unseen:
                line = line[: len(keys)]
                break
            keys.append(board.key(peek=settings.peek))
        steps = {key: step for step, key in enumerate(keys if is_final else keys[: len(line)])}
        return cls(settings, verdict, is_final, line, start.write_line(line), keys, steps)

    def by_way_of_leftmost_pile(self, key: int) -> "Plan":
        """The plan as it goes on if its last move went to the leftmost empty pile, as it must in an environment.

        That position, which has this key, may be one that the plan passed earlier: going on from there would never end.
        """
        board, peek = self.advised, self.settings.peek
        assert board is not None
        step = self.steps[board.key(peek=peek)]
        if step == len(self.line) or key in self.keys[step : step + 2]:
            return self
        move, stacks = self.line[step], board.stacks()
        target, vacant = ends_of(move)[1], [pile for pile in range(len(board.rules.piles)) if not stacks[pile]]
        if target not in vacant[1:]:
            return self
        line = [relabelled(move, {target: vacant[0], vacant[0]: target}) for move in self.line[step:]]
        if line[0] not in board.legal_moves():
            return self
        moved = board.after(line[0])
        if moved.key(peek=peek) != key or moved.settled_key() != board.after(move).settled_key():
            return self  # play went elsewhere, or the order of the piles matters
        return Plan.along(line, board, self.settings, self.verdict, is_final=self.is_final)


_latest: collections.OrderedDict[tuple[Settings, int], Plan] = collections.OrderedDict()  # by where its advice leads
_lock = threading.Lock()


def remember_plan(plan: Plan, key: int) -> None:
    """Note that the plan gave advice at this position, so that it is found at the next."""
    following = plan.steps[key] + 1
    if following < len(plan.keys) and plan.settings.every_move:  # an environment's game keeps its own
        with _lock:
            _latest[plan.settings, plan.keys[following]] = plan
            _latest.move_to_end((plan.settings, plan.keys[following]))
            if len(_latest) > _REMEMBERED:
                _latest.popitem(last=False)


def plan_leading_to(key: int, settings: Settings) -> Plan | None:
    return _latest.get((settings, key))


def forget_plans() -> None:
    """For results that must not depend on what this process was asked before."""
    with _lock:
        _latest.clear()
