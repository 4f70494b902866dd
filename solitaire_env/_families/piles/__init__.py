"""Games on ordered piles, with no waste: FreeCell, Spider, Yukon and their kin.

A pile is a plain list of cards, since rows and groups can put any card on any other. `moves.py` says what is legal. The
rules also live on as theorems, in `search.py` and `keys.py`. Progress moves are only a pruning, and no proof rests on
them. The names here are those of `_seam/`.
"""
# ruff: noqa: F401

from solitaire_env._families.clicks import finishing_move, most_lifted, prefers_click
from solitaire_env._families.lists import split_budget
from solitaire_env._families.piles.actions import number_actions, offer_moves, offer_progress, shaped_score
from solitaire_env._families.piles.cards import (
    deal_cards,
    lay_out,
    line_up_turning,
    list_cards,
    list_places,
    shuffle_unseen,
)
from solitaire_env._families.piles.features import count_features, drawing_offset, first_weights, list_features
from solitaire_env._families.piles.keys import exact_key, search_key
from solitaire_env._families.piles.keys import search_key as settled_key
from solitaire_env._families.piles.moves import list_moves, shift_cards, turn_up
from solitaire_env._families.piles.observe_actions import action_fields, observe_actions
from solitaire_env._families.piles.observe_features import feature_fields, observe_features
from solitaire_env._families.piles.progress import list_progress, progress_stock_move
from solitaire_env._families.piles.repeats import remember_position, remember_progress
from solitaire_env._families.piles.search import (
    forced_move,
    has_advanced,
    likeness,
    list_retreats,
    partial_credit,
    rules_of_thumb,
    search_stage,
)
from solitaire_env._families.piles.state import STATE, pack_rules
from solitaire_env._families.tableau import check_tableau_rules as check_rules
from solitaire_env._families.tableau import doubt_position, goal
from solitaire_env._families.words import describe_notation, describe_rules, why_illegal
