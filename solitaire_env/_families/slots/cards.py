"""Where the cards lie: dealing them, laying out a position, listing them, and shuffling those that are unseen."""

from solitaire_env._core.card_table import write_card, write_redeals_left
from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.places import AT_HOME, IN_A_SLOT, IN_STOCK, IN_WASTE, REMOVED, SLOT, STOCK, WASTE, Stacks
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS, list_unseen
from solitaire_env._families.slots.state import STATE, PackedRules, State, pack_rules, redeals_left, set_slot, slots_of
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.hashes import shuffle
from solitaire_env._jit.intrinsics import clear, clear_record, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError


@kernel
def deal_cards(state: State, rules: PackedRules, deal: int) -> None:
    """Shuffle all but any first card. They go to the stock (first drawn first), the slots in order, and the waste."""
    pack, count = scratch(STATE).talon, 0
    for index in range(rules.cards):
        pack[count] = index % 52
        count += int(index != rules.first_card)
    shuffle(pack, count, deal)

    clear_record(state)
    state.stock_size, state.waste_size = rules.stock, not rules.pairs
    for index in range(rules.stock):
        state.talon[MAX_CARDS - rules.stock + index] = pack[index]
    for slot in range(rules.slots):
        state.slots[slot] = pack[rules.stock + slot] + FACE_DOWN * rules.dealt_face_down[slot]
    if not rules.pairs:
        state.talon[0] = pack[count - 1] if rules.first_card == NO_CARD else rules.first_card
    _count_cards(state, rules)


@kernel
def _count_cards(state: State, rules: PackedRules) -> None:
    """Fill in all that follows from where the cards lie, and hide the stock's cards until a pass has shown them."""
    for index in range(MAX_CARDS - state.stock_size + rules.pairs, 0 if state.redeals else MAX_CARDS):
        state.unseen[state.talon[index]] += 1
        state.talon[index] += FACE_DOWN
    state.home = rules.goal - rules.clears_all * (state.stock_size + state.waste_size)
    for slot in range(rules.slots):  # in this order, nothing covers a slot when its turn comes
        card = state.slots[slot]
        if card != NO_CARD:
            set_slot(state, rules, slot, card)
            state.home -= 1
            if card >= FACE_DOWN:
                state.unseen[card - FACE_DOWN] += 1


def lay_out(rules: Rules, stacks: Stacks, states: Array) -> None:
    state, slots = states[0], slots_of(rules.layout)
    cards = [next(iter(stacks[SLOT + number]), NO_CARD) for number in range(len(slots))]
    for number, slot in enumerate(slots):
        if cards[number] >= FACE_DOWN and all(cards[other] == NO_CARD for other in slot.covered_by):
            raise SolitaireError(f"nothing covers slot {number}, so its card must be face up")
    state["slots"][: len(cards)], state["removed"] = cards, [*map(stacks[REMOVED].count, range(52))]
    state["stock_size"], state["waste_size"] = len(stacks[STOCK]), len(stacks[WASTE])
    state["talon"][: len(stacks[WASTE])] = stacks[WASTE]
    state["talon"][MAX_CARDS - len(stacks[STOCK]) :] = stacks[STOCK][::-1]
    _finish_layout(states, pack_rules(rules))


@entry
def _finish_layout(states: Array, packed: Array) -> None:
    _count_cards(states[0], packed[0])


@kernel
def list_cards(state: State, rules: PackedRules, peek: bool, table: Array) -> None:
    write_redeals_left(table, rules.cards, redeals_left(state, rules))
    row = 0
    for slot in range(rules.slots):
        if state.slots[slot] != NO_CARD:
            row = write_card(table, row, state.slots[slot], peek, IN_A_SLOT, slot, state.covering[slot])
    for depth, card in enumerate(state.talon[MAX_CARDS - state.stock_size :]):
        shown = card if rules.pairs and depth == 0 else card | FACE_DOWN
        row = write_card(table, row, shown, peek or card < FACE_DOWN, IN_STOCK, 0, depth)
    for depth in range(state.waste_size):
        row = write_card(table, row, state.talon[state.waste_size - 1 - depth], True, IN_WASTE, 0, depth)
    for card in range(51, -1, -1):
        for _ in range(state.removed[card]):
            row = write_card(table, row, card, True, AT_HOME, 0, 0)


@kernel
def shuffle_unseen(state: State, rules: PackedRules, seed: int) -> None:
    unseen = scratch(STATE).talon
    count = list_unseen(state, seed, unseen)
    clear(state.talon[state.waste_size : MAX_CARDS - state.stock_size])  # cards that left the stock leave copies here
    for cards in (state.slots[: rules.slots], state.talon[MAX_CARDS - state.stock_size :]):
        for index in range(len(cards)):
            if cards[index] >= FACE_DOWN:
                count -= 1
                cards[index] = unseen[count] + FACE_DOWN
