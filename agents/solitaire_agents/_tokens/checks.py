"""Checking tables of tokens that come from users, since the kernels that read them trust every number."""

import numpy as np

from solitaire_agents._tokens.bags import of_tokens_policy
from solitaire_agents._tokens.survey import ALL_KEYS, BUILDS, MOST_COPIES, first_place_row, token_at
from solitaire_env import SolitaireError
from solitaire_env._for_agents import entry, kernel, places, scratch, token_table
from solitaire_env._plumbing.arrays import Array

_KEYS = len(token_table.KEYS)
_DECKS, _SUITS, _BUILD, _DRAW = map(token_table.KEYS.index, ("decks", "suits", "build", "draw"))
_MOST_CARDS = 4 * 52
_COPIES = np.dtype([("of_card", np.int16, 52)])


def checked_tables(observations: Array, masks: Array) -> Array:
    """As contiguous int16."""
    shape, actions = observations.shape, masks.shape[-1]
    if shape[2:] != (token_table.TOKEN_COLUMNS,) or masks.shape != (shape[0], actions) or not actions:
        raise SolitaireError(f"this policy reads batches of tokens, not arrays of shapes {shape} and {masks.shape}")
    with np.errstate(invalid="ignore"):
        tables = np.require(observations, np.int16, ["C", "A", "W"])
    rows = shape[1] - actions
    is_sound = ALL_KEYS < rows <= token_table.MAX_TOKENS and (tables is observations or (tables == observations).all())
    if is_sound:
        fields = token_table.token_fields(rows, has_rare_keys=True)
        highs = np.array([field.high for field in fields.values()], np.uint16)
        flat = tables.reshape(shape[0], shape[1] * shape[2])
        is_sound = (tables.view(np.uint16).max(axis=0, initial=0) <= highs).all() and _are_sound(flat, rows)
    if not is_sound:
        raise SolitaireError(
            "these are not tokens as an environment gives them. Their numbers name rows and cards, so they must not "
            "be normalised or edited: give VecNormalize norm_obs=False"
        )
    return tables


@entry
@of_tokens_policy
def _are_sound(tables: Array, rows: int) -> bool:
    """Every number is already known to lie within the bounds of its column."""
    for index in range(len(tables)):
        table = tables[index]
        if not (_has_keys(table) and _has_places(table, rows) and _has_cards(table, rows)):
            return False
        for row in range(rows, len(table) // token_table.TOKEN_COLUMNS):
            if token_at(table, row).kind >= len(token_table.ACTION_KINDS):
                return False
    return True


@kernel
def _has_keys(table: Array) -> bool:
    for row in range(_KEYS):
        if token_at(table, row).type != token_table.KEY_ROW or token_at(table, row).kind != row:
            return False
    for row in range(_KEYS, ALL_KEYS + 1):  # any rare keys come next, in order
        key = token_at(table, row)
        is_in_order = token_at(table, row - 1).type == token_table.KEY_ROW and token_at(table, row - 1).kind < key.kind
        is_no_rank = key.kind == token_table.BASE_KEY and key.value > 13
        if key.type == token_table.KEY_ROW and (is_no_rank or not is_in_order):
            return False
    decks, suits = token_at(table, _DECKS).value, token_at(table, _SUITS).value
    return 1 <= decks <= 4 and (suits == 1 or suits == 2 or suits == 4) and token_at(table, _BUILD).value < BUILDS


@kernel
def _has_places(table: Array, rows: int) -> bool:
    """The places come next, with those of a kind together, and something follows them."""
    row, kinds, held, foundations = first_place_row(table), 0, 0, 0
    while row < rows and token_at(table, row).type == token_table.PLACE_ROW:
        place = token_at(table, row)
        is_stray = kinds >> place.kind & 1 and token_at(table, row - 1).kind != place.kind
        if place.kind > places.IN_A_SLOT or is_stray or (place.suit and place.value > 13):
            return False
        row, kinds, held = row + 1, kinds | 1 << place.kind, held + place.value
        foundations += int(place.suit > 0)
    needs_foundation = token_at(table, _DRAW).value > 1
    return row < rows and held <= _MOST_CARDS and int(needs_foundation) <= foundations <= MOST_COPIES


@kernel
def _has_cards(table: Array, rows: int) -> bool:
    """No card is there more often than in the pack, and those that are out of play have been seen."""
    copies, cards, suits = scratch(_COPIES).of_card, 0, token_at(table, _SUITS).value
    for card in range(52):
        copies[card] = token_at(table, _DECKS).value * 4 // suits if card % 4 >= 4 - suits else 0
    for row in range(first_place_row(table), rows):
        token = token_at(table, row)
        if token.type == token_table.KEY_ROW or token.kind > places.IN_A_SLOT:
            return False
        if token.type == token_table.CARD_ROW:
            cards += 1
            if token.rank and token.suit:
                copies[4 * token.rank + token.suit - 5] -= 1
                if copies[4 * token.rank + token.suit - 5] < 0:
                    return False
            elif token.rank or token.kind == places.AT_HOME or token.kind == places.IN_WASTE:
                return False
    return cards <= _MOST_CARDS
