"""Between a slot's actions and move strings."""

from collections.abc import Iterable

import numpy as np

from solitaire_env._envs.batch import Batch
from solitaire_env._errors import SolitaireError, check_integer
from solitaire_env._game.board import Board
from solitaire_env._game.notation import Step, steps_of, write_line
from solitaire_env._game.referee import legal_move


def moves_of(batch: Batch, index: int, action: int) -> list[str]:
    action = check_integer("the action", action, 0, batch.action_count - 1)
    offered = batch.offered(index)
    if action not in offered:
        raise batch.illegal_action(action)
    board = batch.board(index)
    return write_line(board, board.copy().play_progress(offered[action]))


def actions_of(batch: Batch, index: int, moves: Iterable[str]) -> list[int]:
    if isinstance(moves, str):
        raise SolitaireError(f"actions_of takes a list of moves, such as [{moves!r}]")
    boards = [batch.board(index).copy()]
    steps = []
    for number, text in enumerate(moves):
        board = boards[-1].copy()
        try:
            move, step = legal_move(board, text)
        except SolitaireError as error:
            raise SolitaireError(f"move {number} of the line: {error}") from None
        steps.append(step)
        board.play(move)
        boards.append(board)
    translate = _as_single_moves if batch.options.actions == "moves" else _as_progress_moves
    return translate(batch.copy_of_slot(index), boards, steps)


def _is_empty(board: Board, pile: int) -> bool:
    return pile < len(board.rules.piles) and not board.state["run"][0, pile]


def _as_single_moves(slot: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    piles = range(len(slot.rules.piles))
    label = {pile: pile for pile in piles}  # the env's name for each of the line's piles
    actions = []
    for number, step in enumerate(steps):
        if _is_empty(boards[number], step.target):
            if _is_empty(boards[number + 1], step.source):  # shifting a whole pile only renames it
                label[step.source], label[step.target] = label[step.target], label[step.source]
                continue
            leftmost = min((pile for pile in piles if _is_empty(boards[number], pile)), key=label.__getitem__)
            label[leftmost], label[step.target] = label[step.target], label[leftmost]
        wanted = step._replace(source=label.get(step.source, step.source), target=label.get(step.target, step.target))
        offered = slot.offered(0)
        actions_by_step = dict(zip(steps_of(slot.board(0), offered.values()), offered, strict=True))
        if wanted not in actions_by_step:
            raise SolitaireError(f"move {number} of the line, {step}, repeats a recent position: it needs repeats=True")
        actions.append(actions_by_step[wanted])
        slot.run(np.array(actions[-1:]))
    return actions


def _as_progress_moves(slot: Batch, boards: list[Board], steps: list[Step]) -> list[int]:
    """Find actions that pass through the line's positions, as far as shuffling tells them apart, up to its last."""
    last_with_key = {board.key_ignoring_shuffles(): number for number, board in enumerate(boards)}
    reached = {last_with_key[boards[0].key_ignoring_shuffles()]: (slot.save(None), list[int]())}
    number = -1
    while ahead := [later for later in reached if later > number]:
        number = min(ahead)
        saved, actions = reached[number]
        slot.restore(saved, None)
        slot.show()
        for action, move in slot.offered(0).items():
            after = slot.board(0).copy()
            after.play_progress(move)
            later = last_with_key.get(after.key_ignoring_shuffles(), -1)
            if later > number and later not in reached:
                slot.run(np.array([action]))
                reached[later] = (slot.save(None), [*actions, action])
                slot.restore(saved, None)
                slot.show()
    if number < len(steps):
        raise SolitaireError(f"move {number} of the line, {steps[number]}, is not part of any progress move")
    return reached[number][1]
