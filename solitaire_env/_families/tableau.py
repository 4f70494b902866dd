"""Words for the rules that every family has."""

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.rules import Rules

BUILD_WORDS = {"alternate-colours": "in alternate colours", "any-suit": "in any suit", "same-suit": "in the same suit"}
EMPTY_WORDS = {
    "king": "An empty pile takes only a King, with any cards that move with it.",
    "anything": "An empty pile takes anything that can move.",
}


def why_not_built(rules: Rules, card: int, host: int) -> str:
    return f"{CARD_NAMES[card]} does not build on {CARD_NAMES[host]}: piles build down {BUILD_WORDS[rules.build]}"
