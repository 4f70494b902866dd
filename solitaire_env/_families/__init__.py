"""The families of games, each of which plays all the rules of one shape. Importing this registers them."""

from solitaire_env._core.families import register_family
from solitaire_env._core.rules import Rules

SLOTS_KEYS = {"layout", "remove", "wrap", "first_card", "clear"}


def keys_without_waste(rules: Rules) -> list[str]:
    """The keys whose values make a game one of the piles family."""
    keys = [key for key in rules._keys_set() if key in ("cells", "cells_dealt", "suits", "home")]
    asked = {"moves": rules.moves in ("supermoves", "same-suit-runs", "groups"), "draw": rules.draw == "row"}
    return keys + [key for key in asked if asked[key]]


register_family("talon", f"{__name__}.talon", claims=lambda rules: True)
register_family("piles", f"{__name__}.piles", claims=lambda rules: bool(keys_without_waste(rules)))
register_family("slots", f"{__name__}.slots", claims=lambda rules: bool(SLOTS_KEYS & {*rules._keys_set()}))
