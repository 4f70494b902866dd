"""The records of the environments' kernels: the settings that all games share, and one game's episode."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._families.talon.moves import PLACES
from solitaire_env._families.talon.state import PACKED_RULES, STATE, PackedRules, State
from solitaire_env._jit.declare import Array, Flag, Int16, Int32, Int64, record_dtype

REWARDS = ("shaped", "cards", "win")
SHAPED_REWARD, CARDS_REWARD, WIN_REWARD = range(3)
RECENT_POSITIONS = 16
NO_DEAL = -1
EMPTY_PILE = PLACES  # as an action's target: the leftmost empty pile


class Setup(Protocol):
    rules: Annotated[PackedRules, PACKED_RULES]
    first_deal: Int64  # deals come from this range when no list is given
    deal_count: Int64
    step_limit: Int64
    reward: Int16
    repeats: Flag
    peek: Flag
    reset_next_step: Flag
    first_action: Annotated[Array, np.int16, PLACES, PLACES + 1]  # by source and target


class Slot(Protocol):
    state: Annotated[State, STATE]
    offered: Int16  # how many actions are legal
    recent_count: Int32  # positions left behind since the last move that cannot be reversed
    steps: Int64
    ended: Flag
    deal: Int64
    stream: Int64  # the random stream that picks this slot's deals
    deals_picked: Int64
    fingerprint: Int64  # of the rules, so that a saved slot is never restored into another game
    key: Int64  # of the position, as `repeats.py` counts it
    recent: Annotated[Array, np.int64, RECENT_POSITIONS]


SETUP = record_dtype(Setup)
SLOT = record_dtype(Slot)
