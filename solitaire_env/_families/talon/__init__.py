"""Games with a stock and a waste, whose piles only ever grow by building: Klondike, the Minervas, the Rails.

A pile is a run, held as a set of cards, over buried cards that only ever leave. `moves.py` says what is legal. The
rules also live on as theorems, in `progress.py`, `survey.py` (safe cards), `keys.py`, `repeats.py`, `search.py`
and `deadlock.py`. The names here are those of `_seam/`.
"""
# ruff: noqa: F401

from solitaire_env._families.clicks import finishing_move, most_lifted, prefers_click
from solitaire_env._families.tableau import check_tableau_rules as check_rules
from solitaire_env._families.tableau import doubt_position, goal
from solitaire_env._families.talon.actions import (
    number_actions,
    offer_moves,
    offer_progress,
    remember_progress,
    shaped_score,
    step_limit,
)
from solitaire_env._families.talon.cards import deal_cards, lay_out, list_cards, list_places, shuffle_unseen
from solitaire_env._families.talon.deadlock import prove_lost
from solitaire_env._families.talon.features import count_features, list_features
from solitaire_env._families.talon.keys import exact_key, remember_position, search_key, settled_key
from solitaire_env._families.talon.moves import as_written, list_moves, shift_cards, turn_up
from solitaire_env._families.talon.observe_actions import action_fields, observe_actions
from solitaire_env._families.talon.observe_features import feature_fields, observe_features
from solitaire_env._families.talon.progress import list_progress, progress_stock_move
from solitaire_env._families.talon.search import (
    could_precede_draw,
    draw_again,
    draws_are_free,
    forced_move,
    has_advanced,
    list_retreats,
    progress_is_complete,
    rules_of_thumb,
    search_stage,
    search_start,
)
from solitaire_env._families.talon.single_moves import spell_progress
from solitaire_env._families.talon.state import STATE, pack_rules
from solitaire_env._families.talon.tidy import drop_detours, reorder
from solitaire_env._families.words import describe_notation, describe_rules, why_illegal
