"""The environments' view of these games: how actions are numbered, which are on offer, and what they earn.

Where several cards of one source could fit one target, each has an action, and they count from the top. Moves that
recreate a recent position are masked. Progress actions also spend an allowance, as in the piles family. It is refilled
by a move home or one that cannot be undone, and by leaving fewer flaws than there have been since the last of those.
"""

from solitaire_env._core.cards import FACE_DOWN, SUITS, suit_of
from solitaire_env._core.layout import ActionList
from solitaire_env._core.moves import (
    MOVE_LIST,
    ActionNumbers,
    is_pile,
    make_offer,
    offer_all,
    source_of,
    target_of,
    turns_stock,
)
from solitaire_env._core.places import CELL, EMPTY_PILE, FOUNDATION, OPEN, RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import Recent
from solitaire_env._families.general.cards import list_places
from solitaire_env._families.general.moves import count_of, lead_card, list_moves
from solitaire_env._families.general.progress import (
    awaits_filling,
    fills_pile,
    flaw_left,
    flaw_made,
    list_progress,
    refills,
    turns_up,
)
from solitaire_env._families.general.state import (
    PackedRules,
    State,
    can_surface,
    fillers,
    is_cycling,
    pack_rules,
    talon_card,
    wanted_cards,
)
from solitaire_env._families.lists import ALLOWANCE, JOINED, card_at, lie_of, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear_record, count_bits, scratch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.environment import is_repeat, remember_exactly


def number_actions(rules: Rules, space: str) -> ActionList:
    packed, numbered, piles = pack_rules(rules)[0], ActionList(), range(len(rules.piles))
    places, copies = [place.number for place in list_places(rules)], int(packed["copies"])
    # How many cards of the pack could fit each kind of target.
    guests = max(int(cards).bit_count() for cards in packed["guests"]) * copies
    filling = {"anything": rules.cards, "king": 4 * rules.decks, "nothing": 0}[str(rules.empty)]
    fitting = {FOUNDATION: 4 * rules.decks * copies, **dict.fromkeys(piles, guests), EMPTY_PILE: filling}
    longest = 1 if rules.moves == "one-card" else rules.cards if rules.wrap else 13  # of the runs that move

    def details(source: int, target: int) -> list[str]:
        if source == FOUNDATION:
            return [f"{suit}{copy}" for suit in SUITS[-rules.suits :] for copy in range(copies)]
        if source == WASTE:
            most = rules.cards if space == "progress" and rules.passes == "unlimited" else 1
        elif source not in piles or target == FOUNDATION:
            most = 1
        elif rules.moves == "groups":
            most = rules.cards
        else:
            most = longest if target == EMPTY_PILE and rules.empty == "anything" else -(-longest // 13)
        count = min(most, fitting[target])
        return [f"fitting card {index}" for index in range(count)] if count > 1 else [""]

    numbered.add("draw", STOCK, WASTE)
    if WASTE in places and rules.passes != 1:
        numbered.add("redeal", WASTE, STOCK)
    sources = sorted({*places} - {STOCK, FOUNDATION}) + [FOUNDATION] * (rules.takebacks and space == "moves")
    for source in sources:
        for target in fitting:
            if (
                target != source
                and fitting[target]
                and (source in piles or target != FOUNDATION or rules.home == "cards")
            ):
                kind = "home" if target == FOUNDATION else "takeback" if source == FOUNDATION else "build"
                numbered.add(kind, source, target, details(source, target))
        if source in piles and rules.cells:
            numbered.add("park", source, CELL)
    return numbered


@kernel
def _action_for(state: State, rules: PackedRules, numbers: ActionNumbers, move: int) -> int:
    source, target = source_of(move), target_of(move)
    if turns_stock(move) or target >= CELL:
        return numbers.first[source, min(target, CELL)]
    to_empty = fills_pile(state, move)
    action = int(numbers.first[source, EMPTY_PILE if to_empty else target])
    if source == FOUNDATION:
        card = lead_card(state, move)
        return (
            action + count_bits(rules.in_pack & (1 << suit_of(card)) - 1) * rules.copies + state.copies_home[card] - 1
        )
    if is_pile(target):
        fitting = fillers(state, rules) if to_empty else rules.guests[card_at(state, target, 0)]
    else:
        fitting = wanted_cards(state, rules)
    for depth in range(count_of(move) - 1):
        action += fitting >> card_at(state, source, depth) & 1
    for size in range(1, move >> 24):
        action += fitting >> talon_card(state, size - 1) & int(can_surface(state, rules, size))
    return action


@kernel
def _is_irreversible(state: State, rules: PackedRules, move: int) -> bool:
    source = source_of(move)
    if turns_stock(move):
        return not is_cycling(state, rules)
    if (
        source == WASTE
        or source == RESERVE
        or source >= OPEN
        or (target_of(move) == FOUNDATION and not rules.takebacks)
    ):
        return True
    return turns_up(state, move) or refills(state, rules, move)


@kernel
def _is_repeat(state: State, rules: PackedRules, recent: Recent, move: int) -> bool:
    return recent.count > 0 and not _is_irreversible(state, rules, move) and is_repeat(state, rules, recent, move)


@kernel
def remember_position(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    if _is_irreversible(state, rules, move):
        clear_record(recent)
    else:
        remember_exactly(state, rules, recent)


@kernel
def offer_moves(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    moves = scratch(MOVE_LIST).moves
    count, kept = list_moves(state, rules, moves, False), 0
    for index in range(count):
        move = moves[index]
        offers[kept] = moves[index] = make_offer(_action_for(state, rules, numbers, move), move)
        kept += int(not _is_repeat(state, rules, recent, move))
    return kept or offer_all(moves[:count], offers)


@kernel
def _debt_after(state: State, rules: PackedRules, recent: Recent, move: int) -> int:
    """How many more flaws a move leaves than the fewest that there have been. Below zero, it refills the allowance."""
    if target_of(move) == FOUNDATION or _is_irreversible(state, rules, move):
        return -1
    return recent.debt + flaw_made(state, rules, move) - flaw_left(state, rules, move)


@kernel
def remember_progress(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    debt = _debt_after(state, rules, recent, move)
    recent.spent, recent.debt = (0, 0) if debt < 0 else (recent.spent + 1, debt)
    remember_position(state, rules, recent, move)


@kernel
def offer_progress(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    """Piles can always be filled for a draw, which is safe: emptying one again must be paid for."""
    moves, kept = scratch(MOVE_LIST).moves, 0
    for move in moves[: list_progress(state, rules, moves)]:
        is_free = recent.spent < ALLOWANCE or (awaits_filling(state, rules) and fills_pile(state, move))
        if (is_free or _debt_after(state, rules, recent, move) < 0) and not _is_repeat(state, rules, recent, move):
            offers[kept] = make_offer(_action_for(state, rules, numbers, move), move)
            kept += 1
    return kept


def step_limit(rules: Rules) -> int:
    # Without a limit on passes, a winning line may go through the stock once for each of its cards.
    passes = rules.stock if rules.passes == "unlimited" else rules.passes
    return 30 * rules.cards + (0 if rules.draw == "row" else passes * (rules.stock // rules.draw + 1))


@kernel
def shaped_score(state: State, rules: PackedRules) -> int:
    """Where only whole runs go home, each join in suit earns a card, and a card that goes home earns another."""
    score = state.home * (1 + int(rules.runs_go_home)) - 2 * size_of(state, RESERVE)
    for pile in range(rules.piles):
        beneath = FACE_DOWN
        for card in state.cards[state.starts[pile] : state.starts[pile + 1]]:
            score += int(rules.runs_go_home and lie_of(rules, card, beneath) == JOINED) - 2 * int(card >= FACE_DOWN)
            beneath = card
    return score
