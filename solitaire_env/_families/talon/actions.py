"""The environments' view of these games: how actions are numbered, which are on offer, and what they earn."""

from solitaire_env._core.card_table import card_fields
from solitaire_env._core.cards import SUITS, suit_of
from solitaire_env._core.layout import Action, ActionList, Field
from solitaire_env._core.moves import (
    ANY_PILE,
    EMPTY_PILE,
    FOUNDATION,
    RESERVE,
    STOCK,
    WASTE,
    ActionNumbers,
    is_pile,
    make_offer,
    source_of,
    target_of,
)
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import Recent
from solitaire_env._families.talon.cardsets import ALL_CARDS, tail_from
from solitaire_env._families.talon.moves import card_of, list_moves, run_at
from solitaire_env._families.talon.observe_actions import action_fields
from solitaire_env._families.talon.observe_features import feature_fields
from solitaire_env._families.talon.progress import list_progress, waste_size_of
from solitaire_env._families.talon.repeats import is_repeat
from solitaire_env._families.talon.state import UNLIMITED, PackedRules, State, copies_home
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits
from solitaire_env._plumbing.arrays import Array


def number_actions(rules: Rules, space: str) -> tuple[tuple[Action, ...], Array]:
    numbered = ActionList()
    piles = range(len(rules.piles))
    foundations = [f"{suit}{deck}" for suit in SUITS for deck in range(rules.decks)]
    anything_fills = rules.empty == "anything"
    progress_targets = [ANY_PILE] if rules.moves == "runs" else [*piles]
    targets = [*piles, EMPTY_PILE] if space == "moves" else progress_targets

    numbered.add("draw", STOCK, WASTE)
    numbered.add("redeal", WASTE, STOCK)
    for source in (WASTE, *([RESERVE] if rules.reserve else []), *piles):
        for target in (FOUNDATION, *targets):
            details = [""]
            if space == "progress" and source == WASTE and rules.passes == "unlimited":
                details = [f"talon card {index}" for index in range(rules.cards)]
            elif source in piles and target == EMPTY_PILE and anything_fills and rules.moves == "runs":
                details = [f"x{cards}" for cards in range(1, 14)]
            if source != target:
                numbered.add("home" if target == FOUNDATION else "build", source, target, details)
    if space == "progress":
        numbered.add("home", ANY_PILE, FOUNDATION, foundations)
    elif rules.takebacks:
        for target in targets:
            numbered.add(
                "takeback", FOUNDATION, target, foundations if target == EMPTY_PILE and anything_fills else [*SUITS]
            )
    return tuple(numbered.actions), numbered.first


def observation_fields(rules: Rules, observation: str, actions: int, peek: bool) -> dict[str, Field]:
    if observation == "cards":
        return card_fields()
    return (feature_fields if observation == "features" else action_fields)(rules, actions, peek)


def step_limit(rules: Rules) -> int:
    # Without a limit on passes, a winning line may go through the stock once for each of its cards.
    passes = rules.stock if rules.passes == "unlimited" else rules.passes
    return 20 * rules.cards + passes * (rules.stock // int(rules.draw) + 1)


@kernel
def offer_moves(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    allow_repeats = recent.count == 0
    while True:
        kept = 0
        for index in range(list_moves(state, rules, offers, False)):
            move = offers[index]
            source, target, card = source_of(move), target_of(move), card_of(move)
            to_empty = is_pile(target) & (run_at(state, target) == 0)
            action = numbers.first[source, EMPTY_PILE if to_empty else target]
            if not (rules.fills_empty == ALL_CARDS and to_empty):
                action += suit_of(card) * int(source == FOUNDATION)
            elif source == FOUNDATION:
                action += suit_of(card) * rules.decks + copies_home(state, rules, card) - 1
            elif is_pile(source):
                action += count_bits(tail_from(state.run[source], card)) - 1
            offers[kept] = make_offer(action, move)
            kept += int(allow_repeats or not is_repeat(state, rules, recent, move))
        if kept or allow_repeats:
            return kept
        allow_repeats = True


@kernel
def offer_progress(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    count = list_progress(state, rules, offers)
    for index in range(count):
        move = offers[index]
        source, card = source_of(move), card_of(move)
        action = numbers.first[source, target_of(move)]
        if source == ANY_PILE:
            action += suit_of(card) * rules.decks + copies_home(state, rules, card)
        elif waste_size_of(move) and rules.passes == UNLIMITED:
            action += waste_size_of(move) - 1
        offers[index] = make_offer(action, move)
    return count


@kernel
def remember_progress(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    """Here no progress move can be undone, so there is nothing to remember."""


@kernel
def shaped_score(state: State, rules: PackedRules) -> int:
    return state.home - 2 * (state.face_down + state.reserve_size)
