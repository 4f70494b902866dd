"""The seam: all that a family of games provides. Everything else is written once, on top of this.

A family is a package in `_families/` that has each name of `Family`, and a kernel for each `@hook`. Unless a hook says
that it peeks, its result must not depend on where the unseen cards lie. Lists are written into an array that the caller
gives, which has room for MAX_MOVES, or in `offer_...` for every action and one more, and their length is returned.
"""

# mypy: disable-error-code="empty-body"

import functools
import importlib
import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from solitaire_env._core.cards import Places
from solitaire_env._core.layout import Action, Field
from solitaire_env._core.moves import ActionNumbers
from solitaire_env._core.notation import Step
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState, Recent, Spelling
from solitaire_env._jit.hooks import hook, provide
from solitaire_env._plumbing.arrays import Array

if TYPE_CHECKING:
    from solitaire_env._seam.board import Board


class Family(Protocol):
    """The half that Python calls."""

    STATE: np.dtype[Any]  # has the fields of `AnyState`
    FEATURE_ROWS: int  # in its value nets' table of embeddings

    # Positions

    def pack_rules(self, rules: Rules) -> Array:
        """A cached one-record array, with the fields of `AnyRules`."""

    def lay_out(self, board: "Board", places: Places) -> None:
        """Fill in a cleared state from a position that holds the right cards."""

    def places_of(self, board: "Board") -> Places:
        """The reverse. It peeks."""

    def empty_piles(self, board: "Board") -> list[int]:
        """From the left."""

    # Words

    def describe_rules(self, rules: Rules) -> str:
        """The rules, for a person who has never played."""

    def why_illegal(self, board: "Board", step: Step) -> str:
        """Why `list_moves` does not have this move."""

    # Search

    def search_start(self, board: "Board") -> "Board":
        """A copy for the solver, from which the same progress moves win."""

    def prove_lost(self, board: "Board", budget: int) -> tuple[bool, int]:
        """Try for a proof that is cheaper than searching. Returns whether there is one, and the positions stored."""

    def reorder(self, board: "Board", line: Array) -> Array:
        """A winning line of progress moves from `search_start`, rearranged to stand for fewer single moves."""

    def drop_shuffles(self, board: "Board", line: list[int]) -> list[int]:
        """A winning line of single moves, without those that it can do without."""

    def suits_net(self, rules: Rules) -> bool:
        """Whether a net from self-play guides the solver better than `rules_of_thumb` do."""

    def split_budget(self, rules: Rules, positions: int) -> tuple[int, int]:
        """A fair hint's budget, as the width of a turn's search, and the budget for looking past its reveal, or 0."""

    def first_weights(self) -> Array | None:
        """A weight for each feature, whose sum an untrained net starts from, or None to start from noise alone."""

    # Environments

    def number_actions(self, rules: Rules, space: str) -> tuple[tuple[Action, ...], Array]:
        """Every action of "moves" or "progress" in order, and the table of `ActionNumbers`."""

    def observation_fields(self, rules: Rules, observation: str, actions: int, peek: bool) -> dict[str, Field]:
        """What an `observe_...` hook writes, in order."""

    def step_limit(self, rules: Rules) -> int:
        """Enough steps for any sensible win."""

    # The table that people play on

    def side_places(self, rules: Rules) -> Sequence[int]:
        """The places to show besides the piles and foundations."""

    def most_lifted(self, board: "Board", place: int) -> int:
        """How many of a place's top cards could move together, if somewhere would take them."""

    def click_targets(self, board: "Board", place: int, cards: int) -> Sequence[int]:
        """Where a click tries to send some cards, best first."""

    def finishing_move(self, board: "Board") -> Step | None:
        """The next move home, if all that is left is to send every card there."""


@functools.cache
def _load(name: str) -> Family:
    family = importlib.import_module(f"solitaire_env._families.{name}")
    provide(family.STATE, family)
    return typing.cast(Family, family)


def family_of(rules: Rules) -> Family:
    """A family is imported, and its kernels compiled, only when one of its games is used."""
    return _load(rules._family)


# Deals and keys


@hook
def deal_cards(state: AnyState, rules: AnyRules, deal: int) -> None:
    """Lay out a deal, overwriting the whole state."""


@hook
def shuffle_unseen(state: AnyState, rules: AnyRules, seed: int) -> None:
    """Put the unseen cards in an order that depends on the seed alone, leaving no trace of where they lay."""


@hook
def exact_key(state: AnyState, rules: AnyRules, peek: bool) -> int:
    """A hash that tells apart any two positions, or unless `peek`, any two that a fair player can."""


@hook
def settled_key(state: AnyState, rules: AnyRules) -> int:
    """Among positions of one game, the same for those that differ only by shuffling or the order of piles. It peeks."""


# Single moves


@hook
def list_moves(state: AnyState, rules: AnyRules, moves: Array, every: bool) -> int:
    """The legal moves. Unless `every`, the only empty pile is the leftmost, and no whole pile shifts to it."""


@hook
def shift_cards(state: AnyState, rules: AnyRules, move: int) -> None:
    """Play a legal move, but leave a face-down card that it uncovers for `turn_up`, as a fair search needs."""


@hook
def turn_up(state: AnyState, rules: AnyRules) -> None:
    """Show the face-down card that the last move uncovered, if it did."""


@hook
def as_written(state: AnyState, move: int) -> int:
    """A move as notation tells it: its third byte is the card of a take-back, or else how many cards move."""


@hook
def is_stuck(state: AnyState, rules: AnyRules, moves: Array) -> bool:
    """Whether no card can move, now or after any draws, but a whole pile to an empty one. It peeks."""


# Progress moves


@hook
def list_progress(state: AnyState, rules: AnyRules, moves: Array) -> int:
    """The moves worth searching, each of which may stand for several single ones."""


@hook
def spell_progress(state: AnyState, rules: AnyRules, move: int, spelling: Spelling) -> None:
    """As `shift_cards`, for a progress move or a single one, and record the single moves."""


@hook
def progress_stock_move(state: AnyState, rules: AnyRules) -> int:
    """The draw or redeal among the progress moves, or NO_MOVE."""


# Search


@hook
def forced_move(state: AnyState, rules: AnyRules) -> int:
    """A progress move that provably loses no win, or NO_MOVE."""


@hook
def draws_are_free(state: AnyState, rules: AnyRules) -> bool:
    """Whether a fair player can lose nothing by drawing before all else."""


@hook
def progress_is_complete(state: AnyState, rules: AnyRules) -> bool:
    """Whether progress moves reach a win wherever there is one. A wrong True gives a false "lost"."""


@hook
def list_retreats(state: AnyState, rules: AnyRules, moves: Array, every: bool) -> int:
    """The moves that, with the progress moves, do reach every win; unless `every`, only those that envs offer."""


@hook
def could_precede_draw(state: AnyState, move: int) -> bool:
    """Whether a move just after a draw or redeal could as well have come before it, and so needs no search here."""


@hook
def draw_again(state: AnyState, rules: AnyRules) -> int:
    """Just after a draw or redeal: the next, if every other move could as well have come before; else NO_MOVE."""


@hook
def search_key(state: AnyState, rules: AnyRules) -> int:
    """The same for positions of one game only if all are won or all are lost. It may hash unseen cards."""


@hook
def line_key(state: AnyState, rules: AnyRules) -> int:
    """The same for positions of one game only if the same progress moves can follow. It peeks."""


@hook
def search_stage(state: AnyState, rules: AnyRules) -> int:
    """Which of the solver's queues a position waits in: a number, at least 0, that falls as the game goes on."""


@hook
def list_features(state: AnyState, rules: AnyRules, rows: Array) -> int:
    """The value net's rows, at most MAX_FEATURES. The first, from 0 to 31, tells the stage of the game."""


@hook
def drawing_offset(state: AnyState, rules: AnyRules) -> int:
    """What to add to the first row for the value if a draw must come next; 0 if the net knows only that value."""


@hook
def has_advanced(state: AnyState, rules: AnyRules, earlier: AnyState) -> bool:
    """Whether a fair turn may stop here with nothing revealed. Such turns must not go on for ever."""


@hook
def partial_credit(state: AnyState, rules: AnyRules) -> float:
    """How near a game that ends here came to a win, from 0 to 1."""


@hook
def rules_of_thumb(state: AnyState, rules: AnyRules) -> float:
    """How good a position is, for rules that have no net: within about 5 of zero, and higher is better."""


# Environments


@hook
def offer_moves(state: AnyState, rules: AnyRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    """The offers of `actions="moves"`, without those that recreate a recent position, unless that would leave none."""


@hook
def remember_position(state: AnyState, rules: AnyRules, recent: Recent, move: int) -> None:
    """Note the position that this single move is about to leave."""


@hook
def offer_progress(state: AnyState, rules: AnyRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    """The offers of `actions="progress"`. Any sequence of them must end."""


@hook
def remember_progress(state: AnyState, rules: AnyRules, recent: Recent, move: int) -> None:
    """Note whatever `offer_progress` needs to know of a move that is about to be played."""


@hook
def shaped_score(state: AnyState, rules: AnyRules) -> int:
    """In cards. The shaped reward is the change in this, so no cycle of moves earns anything."""


@hook
def observe_features(state: AnyState, rules: AnyRules, peek: bool, mask: Array, out: Array) -> None:
    """Write all of `observation="features"`."""


@hook
def observe_cards(state: AnyState, rules: AnyRules, peek: bool, out: Array) -> None:
    """Write `observation="cards"`, by way of `card_table.py`."""


@hook
def observe_actions(
    state: AnyState,
    rules: AnyRules,
    peek: bool,
    offers: Array,
    packed: bool,
    summary: Array,
    rows: Array,
    hidden: Array,
) -> None:
    """Write `observation="actions"` into zeros: the fields before the rows, the rows, and those that peeking adds.

    An offer's row is the one for its action, or if `packed`, for its place among the offers.
    """
