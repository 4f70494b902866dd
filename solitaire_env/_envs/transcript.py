"""Turning episodes' actions into move strings in bulk, by playing them again in a kernel."""

import numpy as np

from solitaire_env._core.notation import text_of
from solitaire_env._envs.batch import Batch
from solitaire_env._families.talon.actions import (
    MOVE_BITS,
    action_of,
    offer_moves,
    offer_progress,
    take_move,
    take_progress,
)
from solitaire_env._families.talon.moves import as_written, shift_cards
from solitaire_env._families.talon.spelling import SPELLING, spell_progress
from solitaire_env._families.talon.state import STATE
from solitaire_env._jit.declare import Array, entry
from solitaire_env._jit.intrinsics import copy_record, scratch

_MOST_PER_ACTION = SPELLING["moves"].shape[0]


def transcribe(batch: Batch, first_slots: Array, actions: Array) -> list[tuple[list[str], int]]:
    """Each slot's moves, and how many of its actions were illegal, from `first_slots` to where the batch now stands.

    `actions` has a row for each step. `first_slots` is used up.
    """
    by_slot = np.ascontiguousarray(actions.T)
    offers = np.empty(batch.action_count, np.int64)
    written = np.empty(len(actions) * _MOST_PER_ACTION, np.int32)  # only the pages that get written take memory
    progress = batch.options.actions == "progress"
    lines = []
    for index, steps in enumerate(batch.slots["steps"].tolist()):
        count, illegal = _replay(batch.setup, first_slots, index, by_slot[index, :steps], progress, offers, written)
        lines.append((list(map(text_of, written[:count].tolist())), illegal))
    return lines


@entry
def _replay(
    setups: Array, slots: Array, index: int, actions: Array, progress: bool, offers: Array, written: Array
) -> tuple[int, int]:
    slot, setup = slots[index], setups[0]
    state, spelling = scratch(STATE), scratch(SPELLING)
    count = 0
    illegal = len(actions)
    for action in actions:
        offered = offer_progress(slot, setup, offers) if progress else offer_moves(slot, setup, offers)
        for offer in offers[:offered]:
            if action_of(offer) == action:
                illegal -= 1
                copy_record(state, slot.state)
                spell_progress(state, setup.rules, offer & MOVE_BITS, spelling)
                copy_record(state, slot.state)
                for move in spelling.moves[: spelling.length]:
                    written[count] = as_written(state, move)
                    count += 1
                    shift_cards(state, setup.rules, move)
                if progress:
                    take_progress(slot, setup, offer & MOVE_BITS)
                else:
                    take_move(slot, setup, offer & MOVE_BITS)
    return count, illegal
