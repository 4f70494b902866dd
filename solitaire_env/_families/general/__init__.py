"""Every game that builds on piles and that the two quick families cannot play: Canfield, Scorpion and their like.

All is plain lists, and any key goes with any other. `moves.py` says what is legal. The rules also live on as theorems,
in `theorems.py` and the keys of `search.py`, and `progress.py` must keep every move that `list_retreats` leaves
out. The names here are those of `_seam/`.
"""
# ruff: noqa: F401

from solitaire_env._families.clicks import finishing_move, most_lifted, prefers_click
from solitaire_env._families.general.actions import (
    number_actions,
    offer_moves,
    offer_progress,
    remember_position,
    remember_progress,
    shaped_score,
    step_limit,
)
from solitaire_env._families.general.cards import deal_cards, lay_out, list_cards, list_places, shuffle_unseen
from solitaire_env._families.general.features import count_features, drawing_offset, first_weights, list_features
from solitaire_env._families.general.moves import list_moves, shift_cards, turn_up
from solitaire_env._families.general.observations import (
    action_fields,
    feature_fields,
    observe_actions,
    observe_features,
)
from solitaire_env._families.general.progress import list_progress, progress_stock_move, spell_progress
from solitaire_env._families.general.search import (
    exact_key,
    has_advanced,
    partial_credit,
    rules_of_thumb,
    search_key,
    search_stage,
    search_start,
    settled_key,
)
from solitaire_env._families.general.state import STATE, base_of, check_rules, pack_rules
from solitaire_env._families.general.theorems import (
    could_precede_draw,
    draw_again,
    draws_are_free,
    forced_move,
    is_hopeless,
    list_retreats,
)
from solitaire_env._families.lists import split_budget
from solitaire_env._families.tableau import doubt_position, goal
from solitaire_env._families.words import describe_notation, describe_rules, why_illegal
