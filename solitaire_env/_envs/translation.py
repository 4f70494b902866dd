"""Between a slot's actions and move strings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from solitaire_env._core.moves import CELL, PLACES, STOCK
from solitaire_env._core.notation import Step
from solitaire_env._envs.batch import Batch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer
from solitaire_env._seam.board import Board


class _Route(NamedTuple):
    saved: Array  # the slot after these actions
    actions: list[int]


def moves_of(batch: Batch, index: int, action: int) -> list[str]:
    action = check_integer("the action", action, 0, batch.action_count - 1)
    offered = batch.offered(index)
    if action not in offered:
        raise batch.illegal_action(index, action)
    board = batch.board(index)
    return board.write_line(board.copy().play_progress(offered[action]))


def actions_of(batch: Batch, index: int, moves: Iterable[str]) -> list[int]:
    if isinstance(moves, str):
        raise SolitaireError(f"actions_of takes a list of moves, such as [{moves!r}]")
    boards = [batch.board(index).copy()]
    steps = []
    for number, text in enumerate(moves):
        board = boards[-1].copy()
        try:
            move, step = board.legal_move(text)
        except SolitaireError as error:
            raise SolitaireError(f"move {number} of the line: {error}") from None
        steps.append(step)
        board.play(move)
        boards.append(board)
    translate = _as_single_moves if batch.options.actions == "moves" else _as_progress_moves
    return translate(batch.copy_of_slot(index), boards, steps)


def _vacant_like(board: Board, place: int) -> list[int]:
    """If this is an empty pile or a free cell, all of those, of which environments offer only the leftmost."""
    free_cells = [CELL + cell for cell, card in enumerate(board.places().cells) if card is None]
    return next((vacant for vacant in (board.empty_piles(), free_cells) if place in vacant), [])


def _as_single_moves(slot: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    piles = range(len(slot.rules.piles))
    label = {place: place for place in range(PLACES)}  # the env's name for each of the line's places
    actions = []
    for number, step in enumerate(steps):
        if vacant := _vacant_like(boards[number], step.target):
            if step.target in piles and step.source in boards[number + 1].empty_piles():  # a shift only renames a pile
                label[step.source], label[step.target] = label[step.target], label[step.source]
                continue
            leftmost = min(vacant, key=label.__getitem__)
            label[leftmost], label[step.target] = label[step.target], label[leftmost]
        if step.source == STOCK and slot.rules.draw == "row" and any(label[pile] != pile for pile in piles):
            raise SolitaireError(f"move {number} of the line, a draw, needs piles where the actions cannot put them")
        wanted = step._replace(source=label[step.source], target=label[step.target])
        offered = slot.offered(0)
        actions_by_step = dict(zip(slot.board(0).steps_of(offered.values()), offered, strict=True))
        if wanted not in actions_by_step:
            raise SolitaireError(f"move {number} of the line, {step}, repeats a recent position: it needs repeats=True")
        actions.append(actions_by_step[wanted])
        slot.run(np.array(actions[-1:]))
    return actions


def _as_progress_moves(slot: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    """Find actions that pass through the line's positions, as far as shuffling tells them apart, up to its last."""
    last_with_key = {board.key_ignoring_shuffles(): number for number, board in enumerate(boards)}
    number = last_with_key[boards[0].key_ignoring_shuffles()]
    routes = {number: _Route(slot.save(None), [])}
    while number < len(steps):
        # A tidy line may skip a position that two actions in a row would pass through.
        for depth in (1, 2):
            for key, route in _onward(slot, routes[number], depth):
                routes.setdefault(last_with_key.get(key, -1), route)
            if max(routes) > number:
                break
        else:
            raise SolitaireError(f"move {number} of the line, {steps[number]}, is not part of any progress move")
        number = min(later for later in routes if later > number)
    return routes[number].actions


def _onward(slot: Batch, route: _Route, depth: int) -> Iterator[tuple[int, _Route]]:
    """Each way to take `depth` more actions, with the key of where it leads."""
    slot.restore(route.saved, None)
    slot.show()
    for action in slot.offered(0):
        slot.restore(route.saved, None)
        slot.show()
        slot.run(np.array([action]))
        longer = _Route(slot.save(None), [*route.actions, action])
        if depth == 1:
            yield slot.board(0).key_ignoring_shuffles(), longer
        else:
            yield from _onward(slot, longer, depth - 1)
