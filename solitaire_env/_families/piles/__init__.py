"""Games on ordered piles, with no waste: FreeCell, Spider, Yukon and their kin.

A pile is a plain list of cards, since rows and groups can put any card on any other. `moves.py` says what is legal. The
rules also live on as theorems, in `forced.py` and `keys.py`. Progress moves are only a pruning, and no proof rests on
them. The names here are the ones that `_core/family.py` asks for.
"""

# ruff: noqa: F401

from solitaire_env._families.piles.actions import (
    number_actions,
    observation_fields,
    offer_moves,
    offer_progress,
    shaped_score,
    step_limit,
)
from solitaire_env._families.piles.clicks import click_targets, finishing_move, most_lifted, side_places
from solitaire_env._families.piles.deal import deal_cards, empty_piles, lay_out, places_of, shuffle_unseen
from solitaire_env._families.piles.features import FEATURE_ROWS, drawing_offset, first_weights, list_features
from solitaire_env._families.piles.forced import forced_move
from solitaire_env._families.piles.keys import exact_key, line_key, search_key, settled_key
from solitaire_env._families.piles.moves import as_written, is_stuck, list_moves, shift_cards, spell_progress, turn_up
from solitaire_env._families.piles.observe_actions import observe_actions
from solitaire_env._families.piles.observe_cards import observe_cards
from solitaire_env._families.piles.observe_features import observe_features
from solitaire_env._families.piles.progress import list_progress, progress_stock_move
from solitaire_env._families.piles.repeats import remember_position, remember_progress
from solitaire_env._families.piles.search import (
    could_precede_draw,
    draw_again,
    draws_are_free,
    drop_shuffles,
    has_advanced,
    list_retreats,
    partial_credit,
    progress_is_complete,
    prove_lost,
    reorder,
    rules_of_thumb,
    search_stage,
    search_start,
    split_budget,
    suits_net,
)
from solitaire_env._families.piles.state import STATE, pack_rules
from solitaire_env._families.piles.words import describe_rules, why_illegal
