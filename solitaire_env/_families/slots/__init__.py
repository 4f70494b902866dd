"""Games that clear cards from overlapping slots: Pyramid, TriPeaks, Golf and Black Hole. The names are the seam's."""
# ruff: noqa: F401

from solitaire_env._families.slots.actions import action_fields, number_actions, observe_actions, remember_position
from solitaire_env._families.slots.cards import deal_cards, lay_out, list_cards, shuffle_unseen
from solitaire_env._families.slots.features import count_features, feature_fields, list_features, observe_features
from solitaire_env._families.slots.moves import list_moves, shift_cards, stock_move, turn_up
from solitaire_env._families.slots.search import could_precede_draw, forced_move, is_hopeless, lateness, search_key
from solitaire_env._families.slots.state import STATE, check_rules, goal, list_places, pack_rules
from solitaire_env._families.slots.words import describe_notation, describe_rules, most_lifted, why_illegal
