"""What a fair player would note about a position, counted once for the features that describe it to a net."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._families.talon.state import (
    ACES,
    ALL_CARDS,
    KINGS,
    PackedRules,
    State,
    guests_of,
    highest,
    hosts_of,
    is_anchored,
    lowest,
    peers_of,
    wanted_cards,
    without_lowest,
)
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record
from solitaire_env._jit.lanes import flags_of, lanes_of, write_lanes
from solitaire_env._plumbing.arrays import Array


class Survey(Protocol):
    """No rearranging changes any of this, since it is counted as if every pile that could merge had done so."""

    wanted: Int64
    in_runs: Int64
    exposed: Int64  # the cards with a peer that nothing lies on
    fits: Int64  # the cards that build on those
    spare_piles: Int64
    copies_in_runs: Annotated[Array, np.int8, 64]
    # These count a card and its peers together, under `rules.first_peer`.
    peers_in_runs: Annotated[Array, np.int8, 64]
    anchored_peers: Annotated[Array, np.int8, 52]
    vacancies: Annotated[Array, np.int8, 52]  # below 0 when their guests outnumber them, and so need piles


SURVEY = record_dtype(Survey)


@kernel
def take_survey(state: State, rules: PackedRules, survey: Survey) -> None:
    clear_record(survey)
    in_runs = 0
    spare = int(rules.piles)
    for pile in range(rules.piles):
        run = state.run[pile]
        in_runs |= run
        if is_anchored(state, rules, pile):
            spare -= 1
            if run:
                survey.anchored_peers[rules.first_peer[highest(run)]] += 1
        write_lanes(survey.copies_in_runs, 0, lanes_of(survey.copies_in_runs) + flags_of(run))
        write_lanes(survey.peers_in_runs, 0, lanes_of(survey.peers_in_runs) + flags_of(first_peers(run, rules)))

    exposed = 0
    groups = first_peers(in_runs | hosts_of(in_runs, rules), rules)
    while groups:
        card = lowest(groups)
        groups = without_lowest(groups)
        vacancies = int(survey.peers_in_runs[card])
        if 1 << card & KINGS:
            spare -= vacancies - survey.anchored_peers[card]
        if not 1 << card & ACES:
            guest = lowest(rules.builds_on[card])
            vacancies -= survey.peers_in_runs[guest] - survey.anchored_peers[guest]
        survey.vacancies[card] = vacancies
        exposed |= int(vacancies > 0) << card
        spare += min(vacancies, 0)

    survey.wanted = wanted_cards(state, rules)
    survey.in_runs = in_runs
    survey.exposed = peers_of(exposed, rules)
    survey.fits = guests_of(exposed, rules)
    survey.spare_piles = spare


@kernel
def first_peers(cards: int, rules: PackedRules) -> int:
    """The cards that stand for these, in counts by peers."""
    return peers_of(cards, rules) & rules.first_peers


@kernel
def safe_cards(state: State, rules: PackedRules) -> int:
    """The cards that can go home at no risk, take-backs or not.

    Every copy of such a card could go home at once, and so could all that might come to lie on it.
    """
    ready = state.foundation[rules.decks - 1] << 4 | ACES
    unsafe = ALL_CARDS & ~ready
    for _ in range(2):  # higher cards of any suit are then covered by not being ready themselves
        unsafe |= hosts_of(unsafe, rules)
    return ALL_CARDS & ~unsafe
