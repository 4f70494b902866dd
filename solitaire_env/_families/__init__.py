"""The families of games, each of which plays all the rules of one shape. Importing this registers them."""

from solitaire_env._core.families import register_family
from solitaire_env._core.places import LANE_PILES
from solitaire_env._core.rules import Rules

SLOTS_KEYS = {"layout", "remove", "wrap", "first_card", "clear"}
_GENERAL_KEYS = {"wrap", "start_home", "refill", "reserve_is", "draw_over_empty", "kings_under"}


def _is_beyond_talon(rules: Rules) -> bool:
    has_its_keys = bool({"cells", "cells_dealt", "suits", "home"} & {*rules._keys_set()})
    return has_its_keys or rules.moves in ("supermoves", "same-suit-runs", "groups") or rules.draw == "row"


def _is_beyond_both(rules: Rules) -> bool:
    """Whether it has a key or a value that the two quick families lack, or mixes those of one with the other's."""
    if _GENERAL_KEYS & {*rules._keys_set()} or len(rules.piles) > LANE_PILES:
        return True
    has_stock = rules.cards > sum(map(len, rules.piles)) + rules.cells_dealt
    has_waste = rules.draw != "row" and (has_stock or rules.draw != 1)
    is_mixed = _is_beyond_talon(rules) and (has_waste or rules.reserve > 0 or rules.passes != 1 or rules.takebacks)
    return is_mixed or rules.build in ("same-colour", "other-suit") or rules.empty == "nothing"


def _clears_layout(rules: Rules) -> bool:
    return bool((SLOTS_KEYS - {"wrap"} if rules.piles else SLOTS_KEYS) & {*rules._keys_set()})


register_family("talon", f"{__name__}.talon", claims=lambda rules: True)
register_family("piles", f"{__name__}.piles", claims=_is_beyond_talon)
register_family("general", f"{__name__}.general", claims=_is_beyond_both)
register_family("slots", f"{__name__}.slots", claims=_clears_layout)
