"""Between an episode's actions and move strings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from solitaire_env._core.moves import Step
from solitaire_env._core.places import KIND_OF, PLACES, STOCK
from solitaire_env._envs.base_batch import BaseBatch
from solitaire_env._envs.batch import Batch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import legal_move
from solitaire_env._seam.required import list_places


class _Route(NamedTuple):
    saved: Array  # the episode after these actions
    actions: list[int]


def moves_of(batch: BaseBatch, index: int, action: int) -> list[str]:
    action = check_integer("the action", action, 0, batch.action_count - 1)
    offered = batch.offered(index)
    if action not in offered:
        raise batch.illegal_action(index, action)
    board = batch.board(index)
    return board.write_line(board.copy().play_progress([offered[action]]))


def actions_of(batch: BaseBatch, index: int, moves: Iterable[str]) -> list[int]:
    if isinstance(moves, str):
        raise SolitaireError(f"actions_of takes a list of moves, such as [{moves!r}]")
    boards = [batch.board(index).copy()]
    steps = []
    for number, text in enumerate(moves):
        try:
            move, step = legal_move(boards[-1], text)
        except SolitaireError as error:
            raise SolitaireError(f"move {number} of the line: {error}") from None
        steps.append(step)
        boards.append(boards[-1].after(move))
    translate = _as_single_moves if batch.options.actions == "moves" else _as_progress_moves
    return translate(batch.copy_of_episode(index), boards, steps)


def _vacant_like(board: Board, place: int) -> list[int]:
    """If this is an empty pile or a free cell, all of those, of which an environment may offer only the leftmost."""
    stacks, alike = board.stacks(), KIND_OF[place].numbers
    vacant = [each.number for each in list_places(board.rules) if each.number in alike and not stacks[each.number]]
    return vacant if place in vacant else []


def _as_single_moves(alone: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    label = {place: place for place in range(PLACES)}  # the env's name for each of the line's places

    def action_for(step: Step) -> int | None:
        offered = alone.offered(0)
        actions_by_step = dict(zip(alone.board(0).steps_of(offered.values()), offered, strict=True))
        return actions_by_step.get(step._replace(source=label[step.source], target=label[step.target]))

    actions = []
    for number, step in enumerate(steps):
        action = action_for(step)
        if action is None and (vacant := _vacant_like(boards[number], step.target)):
            is_rename = (
                step.source in _vacant_like(boards[number + 1], step.source)
                and step.source in KIND_OF[step.target].numbers
            )
            other = step.source if is_rename else min(vacant, key=label.__getitem__)
            label[other], label[step.target] = label[step.target], label[other]
            if is_rename:  # shifting a whole pile to an empty one
                continue
            action = action_for(step)
        if action is None:
            raise SolitaireError(f"move {number} of the line, {step}, repeats a recent position: it needs repeats=True")
        actions.append(action)
        alone.run(np.array([action]))
        if step.source == STOCK and alone.board(0).settled_key() != boards[number + 1].settled_key():
            raise SolitaireError(f"move {number} of the line, a draw, needs piles where the actions cannot put them")
    return actions


def _as_progress_moves(alone: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    """Find actions that pass through the line's positions, as far as rearranging tells them apart, up to its last."""
    last_with_key = {board.settled_key(): number for number, board in enumerate(boards)}
    number = last_with_key[boards[0].settled_key()]
    routes = {number: _Route(alone.save(None), [])}
    while number < len(steps):
        # A tidy line may skip a position that two actions in a row would pass through.
        for depth in (1, 2):
            for key, route in _onward(alone, routes[number], depth):
                routes.setdefault(last_with_key.get(key, -1), route)
            if max(routes) > number:
                break
        else:
            raise SolitaireError(f"move {number} of the line, {steps[number]}, is not part of any progress move")
        number = min(later for later in routes if later > number)
    return routes[number].actions


def _onward(alone: Batch, route: _Route, depth: int) -> Iterator[tuple[int, _Route]]:
    """Each way to take `depth` more actions, with the key of where it leads."""
    alone.restore(route.saved, None)
    alone.show()
    for action in alone.offered(0):
        alone.restore(route.saved, None)
        alone.show()
        alone.run(np.array([action]))
        longer = _Route(alone.save(None), [*route.actions, action])
        if depth == 1:
            yield alone.board(0).settled_key(), longer
        else:
            yield from _onward(alone, longer, depth - 1)
