"""Games with a stock and a waste, whose piles only ever grow by building: Klondike, the Minervas, the Rails.

A pile is a run, held as a set of cards, over buried cards that only ever leave. `moves.py` says what is legal. The
rules also live on as theorems, in `progress.py`, `survey.py` (safe cards), `keys.py`, `repeats.py`, `search.py`
and `deadlock.py`. The names here are the ones that `_core/family.py` asks for.
"""

# ruff: noqa: F401

from solitaire_env._families.talon.actions import (
    number_actions,
    observation_fields,
    offer_moves,
    offer_progress,
    remember_progress,
    shaped_score,
    step_limit,
)
from solitaire_env._families.talon.clicks import click_targets, finishing_move, most_lifted, side_places
from solitaire_env._families.talon.deadlock import prove_lost
from solitaire_env._families.talon.deal import deal_cards, empty_piles, lay_out, places_of, shuffle_unseen
from solitaire_env._families.talon.detours import drop_shuffles
from solitaire_env._families.talon.features import FEATURE_ROWS, drawing_offset, first_weights, list_features
from solitaire_env._families.talon.forced import forced_move
from solitaire_env._families.talon.keys import exact_key, line_key, search_key, settled_key
from solitaire_env._families.talon.line_order import reorder
from solitaire_env._families.talon.moves import as_written, is_stuck, list_moves, shift_cards, turn_up
from solitaire_env._families.talon.observe_actions import observe_actions
from solitaire_env._families.talon.observe_cards import observe_cards
from solitaire_env._families.talon.observe_features import observe_features
from solitaire_env._families.talon.progress import list_progress, progress_stock_move
from solitaire_env._families.talon.repeats import remember_position
from solitaire_env._families.talon.search import (
    could_precede_draw,
    draw_again,
    draws_are_free,
    has_advanced,
    list_retreats,
    partial_credit,
    progress_is_complete,
    rules_of_thumb,
    search_stage,
    search_start,
    split_budget,
    suits_net,
)
from solitaire_env._families.talon.single_moves import spell_progress
from solitaire_env._families.talon.state import STATE, pack_rules
from solitaire_env._families.talon.words import describe_rules, why_illegal
