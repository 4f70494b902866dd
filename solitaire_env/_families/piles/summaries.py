"""Keeping a state's summaries up to date. A move changes only two piles, so the others are not read again."""

from solitaire_env._core.card_lanes import CARD_LANES, one_rank_down
from solitaire_env._core.cards import FACE_DOWN, KING, rank_of
from solitaire_env._families.piles.state import (
    BREAK,
    IS_FACE_DOWN,
    JOINED,
    NOTHING,
    OFF_SUIT,
    ON_FACE_DOWN,
    PackedRules,
    State,
    flaw_on_table,
    lie_of,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.lanes import bits_of, lane_numbers, lanes_of, where


@kernel
def summarise(state: State, rules: PackedRules, pile: int) -> None:
    """Call this whenever a pile has changed."""
    bottom, end = state.starts[pile], state.starts[pile + 1]
    # This loop has no branch: a byte of `lies` counts each way that cards lie.
    lies, beneath, base, lead, lowest_rank, blockers = 0, FACE_DOWN, end, end, KING, 0
    for index in range(bottom, end):
        card = state.cards[index]
        lie = lie_of(rules, card, beneath)
        lies += 1 << 8 * lie
        base = base if lie == JOINED else index
        lead = lead if lie <= rules.loosest_lie else index
        blockers += int(rank_of(card) > lowest_rank) & int(card < FACE_DOWN)
        lowest_rank, beneath = min(lowest_rank, rank_of(card)), card
    is_open = beneath < FACE_DOWN
    state.top[pile], state.base[pile] = (beneath, state.cards[base]) if is_open else (NOTHING, NOTHING)
    state.run[pile], state.liftable[pile] = (end - base, end - lead) if is_open else (0, 0)
    state.hidden[pile], state.blockers[pile] = _count(lies, IS_FACE_DOWN), blockers
    state.breaks[pile], state.off_suit[pile] = _count(lies, BREAK), _count(lies, OFF_SUIT)
    flaws = OFF_SUIT * _count(lies, OFF_SUIT) + BREAK * (_count(lies, BREAK) + _count(lies, ON_FACE_DOWN))
    lies_on_table = int(end > bottom) & int(state.cards[bottom] < FACE_DOWN)  # and was counted as ON_FACE_DOWN
    state.flaws[pile] = flaws + lies_on_table * (flaw_on_table(state.cards[bottom]) - BREAK)


@kernel
def _count(lies: int, lie: int) -> int:
    return lies >> 8 * lie & 0xFF


@kernel
def note_wanted(state: State, rules: PackedRules) -> None:
    """Call this whenever cards have gone home."""
    home = lanes_of(state.copies_home)
    ready = where(lane_numbers(CARD_LANES) < 4, rules.copies, one_rank_down(home))
    state.wanted = 0 if rules.runs_go_home else bits_of(home < ready) & rules.in_pack
