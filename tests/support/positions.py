"""Making rules and positions for tests: by hand, and at random from a seed."""

import contextlib
import dataclasses
import functools
import random
from collections import Counter

from solitaire_env import GAMES, Game, Rules, SolitaireError, load_rules
from solitaire_env._core.places import RESERVE, SLOT, STOCK, WASTE
from solitaire_env._seam.required import list_places
from support import reference, slots_reference
from support.families import REFERENCES
from support.reference import RANKS, builds_on, every_card, rank


def copies_of(rules):
    return {suit: rules.decks * 4 // rules.suits * (suit in "CDHS"[-rules.suits :]) for suit in "CDHS"}


def has_waste(rules):
    usual = (rules.cells, rules.suits, rules.home) == (0, 4, "cards")
    return usual and rules.draw != "row" and rules.moves in ("runs", "one-card")


WASTE_GAMES = [name for name in GAMES if load_rules(name).family == "talon"]
PILES_GAMES = {name: load_rules(name) for name in GAMES if load_rules(name).family == "piles"}
SLOTS_GAMES = [name for name in GAMES if load_rules(name).family == "slots"]
BUILDING_GAMES = [name for name in GAMES if name not in SLOTS_GAMES]


def built(game, piles, *, reserve="", waste="", stock=None, home=None, redeals=0, cells=""):
    """A game from cards written bottom to top, with piles between bars: "#2C 9H | 8S".

    `home` gives foundation heights, such as {"H": [5, 0]}. Any other card goes in the stock, unless `stock` is given:
    then it goes home.
    """
    rules = load_rules(game)
    copies = copies_of(rules)
    tableau = [pile.split() for pile in piles.split("|")]
    position = {
        "tableau": tableau + [[] for _ in rules.piles[len(tableau) :]],
        "reserve": reserve.split(),
        "waste": waste.split(),
        "stock": (stock or "").split(),
        "foundations": {suit: (home or {}).get(suit, [0] * copies[suit]) for suit in "CDHS"},
        "redeals_used": redeals,
        **({"cells": [*cells.split(), *[None] * rules.cells][: rules.cells]} if rules.cells else {}),
    }
    pack = [name + suit for name in RANKS for suit in "CDHS" for _ in range(copies[suit])]
    rest = Counter(pack) - Counter(every_card(position))
    if stock is None:
        position["stock"] = list(rest.elements())
    else:
        for suit in "CDHS":
            heights = [sum(rest[name + suit] > deck for name in RANKS) for deck in range(copies[suit])]
            position["foundations"][suit] = heights
    return Game.from_position(rules, position)


def in_slots(game, slots, *, stock="", waste="", redeals=0):
    """A game of slots, from cards in reading order, with - for an empty slot. Any other card has been removed."""
    cards = [None if card == "-" else card for card in slots.split()]
    cards += [None] * (len(Game(game, 0).position()["slots"]) - len(cards))
    position = {"slots": cards, "stock": stock.split(), "waste": waste.split(), "redeals_used": redeals}
    return Game.from_position(game, position)


def variant(game, **changes):
    return dataclasses.replace(load_rules(game), name="variant", title="Variant", **changes)


def random_rules(seed, most_piles=16):
    rng = random.Random(seed)
    piles = ["".join(rng.choices("DU", k=rng.randrange(3))) + "U" for _ in range(rng.randint(1, most_piles))]
    return Rules(
        name=f"random-{seed}",
        decks=rng.choice([1, 1, 2, 2, 3, 4]),
        piles=tuple(piles),
        reserve=rng.choice([0, 0, 4]),
        build=rng.choice(["alternate-colours", "any-suit", "same-suit"]),
        moves=rng.choice(["runs", "runs", "one-card"]),
        empty=rng.choice(["king", "anything"]),
        draw=rng.choice([1, 1, 2, 3]),
        passes=rng.choice([1, 2, 3, "unlimited"]),
        takebacks=rng.random() < 0.5,
    )


def random_piles_rules(seed, most_piles=12):
    """Rules on ordered piles that mix the keys, the older ones too."""
    rng = random.Random(seed)
    decks, cells, count = rng.choice([1, 1, 1, 2, 4]), rng.choice([0, 0, 1, 2, 4, 8]), rng.randint(2, most_piles)
    moves = rng.choice(["one-card", "runs", "supermoves", "same-suit-runs", "groups"])
    dealt, draws = rng.randint(0, cells), rng.random() < 0.4 or (not cells and moves in ("one-card", "runs"))
    in_piles = rng.randint(count, 40) if draws else 52 * decks - dealt
    faces = rng.choice(["U", "DUU", "DDU"])
    sizes = [len(range(pile, in_piles, count)) for pile in range(count)]
    return Rules(
        name=f"piles-{seed}",
        decks=decks,
        piles=tuple("".join(rng.choices(faces, k=size - 1)) + "U" for size in sizes),
        build=rng.choice(["alternate-colours", "any-suit", "same-suit"]),
        moves=moves,
        empty=rng.choice(["king", "anything", "anything"]),
        draw="row" if draws else 1,
        cells=cells,
        cells_dealt=dealt,
        suits=rng.choice([4, 4, 2, 1]),
        home=rng.choice(["cards", "cards", "runs"]),
    )


def random_general_rules(seed, most_piles=20):
    """Rules that mix all the keys of the games that build, as neither quick family can."""
    rng = random.Random(seed)
    while True:
        rows, cells, reserve = rng.random() < 0.3, rng.choice([0, 0, 0, 1, 3]), rng.choice([0, 0, 3, 7])
        faces = rng.choice(["U", "DUU", "DDU"])
        piles = ["".join(rng.choices(faces, k=rng.randrange(4))) + "U" for _ in range(rng.randint(2, most_piles))]
        sources = ["stock", *["waste"] * (not rows), *["reserve"] * bool(reserve)]
        keys = {
            "decks": rng.choice([1, 1, 1, 1, 2, 4]),
            "suits": rng.choice([4, 4, 4, 4, 2, 1]),
            "piles": (*piles, *[""] * (rng.random() < 0.1)),
            "build": rng.choice(["alternate-colours", "any-suit", "same-suit", "same-colour", "other-suit"]),
            "moves": rng.choice(["one-card", "runs", "runs", "supermoves", "same-suit-runs", "groups"]),
            "empty": rng.choice(["king", "king", "anything", "anything", "nothing"]),
            "home": rng.choice(["cards"] * 6 + ["runs"]),
            "start_home": rng.choice([None, None, "aces", "first-card"]),
            "reserve_is": rng.choice(["stacked", "hidden", "open"] if reserve else ["stacked"]),
            "refill": rng.sample(sources, rng.randint(1, len(sources))) if rng.random() < 0.3 else [],
            "draw": "row" if rows else rng.choice([1, 1, 2, 3]),
            "passes": 1 if rows else rng.choice([1, 2, "unlimited"]),
            **{key: rng.random() < 0.35 for key in ("wrap", "takebacks")},
            **{"draw_over_empty": rows and rng.random() < 0.6, "kings_under": faces == "U" and rng.random() < 0.3},
        }
        with contextlib.suppress(SolitaireError):  # some do not go together
            rules = Rules(name=f"general-{seed}", reserve=reserve, cells=cells, cells_dealt=cells // 2, **keys)
            if rules.family == "general":
                return rules


def general_rules(generated):
    named = ("canfield", "scorpion", "bakers-dozen", "flower-garden", "fortunes-favor", "agnes-sorel", "simplicity")
    return [*map(load_rules, named), *map(random_general_rules, range(generated))]


def piles_rules(generated):
    return [*PILES_GAMES.values(), *map(random_piles_rules, range(generated))]


def slots_rules(generated):
    return [*map(load_rules, SLOTS_GAMES), *map(slots_reference.random_rules, range(generated))]


def _random_piles_position(rules, rng, cards_out):
    """Stretches of each suit that is out, in order and not, dealt among the places."""
    foundations = {suit: [13] * copies for suit, copies in copies_of(rules).items()}
    slots = [(suit, copy) for suit in foundations for copy in range(len(foundations[suit]))]
    rng.shuffle(slots)
    weights = [rng.random() ** 2 if place < 4 else 1e-3 for place in range(len(slots))]
    while rules.cards - sum(map(sum, foundations.values())) < cards_out:
        ((suit, copy),) = rng.choices(slots, weights)
        foundations[suit][copy] = max(0, foundations[suit][copy] - (13 if rules.home == "runs" else 1))
    stretches, whole = [], rng.choice([0, 0.5, 0.8] if rules.home == "runs" else [0, 0, 0.5])
    for suit, copy in slots:
        for index, name in enumerate(RANKS[foundations[suit][copy] :][::-1]):
            stretches += [[]] * (index == 0 or rng.random() > whole)
            stretches[-1] = [*stretches[-1], name + suit]
    rng.shuffle(stretches)

    tableau, stock, cells = [[] for _ in rules.piles], [], [None] * rules.cells
    used = rng.sample(tableau, rng.choice([len(tableau), rng.randint(1, len(tableau))]))
    drawn = rng.choice([0, 0.3]) * (rules.draw == "row")
    for index, cards in enumerate(stretches):
        if cells and len(cards) == 1 and cells[cell := rng.randrange(len(cells))] is None:
            cells[cell] = cards[0]
        else:
            (stock if rng.random() < drawn else used[index] if index < len(used) else rng.choice(used)).extend(cards)
    face_down = rng.choice([0, 0, 0.3, 1])
    for pile in tableau:
        pile[:-1] = ["#" + card if rng.random() < face_down else card for card in pile[:-1]]
    foundations = {suit: sorted(heights, reverse=True) for suit, heights in foundations.items()}
    places = {"tableau": tableau, **({"cells": cells} if cells else {}), "reserve": [], "stock": stock, "waste": []}
    return {**places, "foundations": foundations, "redeals_used": 0}


def _random_general_position(rules, rng, cards_out):
    """One of piles and cells, with some of its cards moved to the other places, and its ranks turned to any base."""
    position = _random_piles_position(rules, rng, cards_out)
    places = {place.number for place in list_places(rules)}
    keys = ["stock", "waste"] * (WASTE in places and rng.random() < 0.6) + ["reserve"] * bool(rules.reserve)
    share = rng.choice([0, 0.3, 0.6])
    for pile in position["tableau"]:
        while pile and keys and rng.random() < share:
            key = rng.choice(keys)
            if key != "reserve" or len(position[key]) < rules.reserve:
                position[key].append(pile.pop(0).lstrip("#"))
    if rules.reserve_is == "open":
        position["reserve"] += [None] * (rules.reserve - len(position["reserve"]))
        rng.shuffle(position["reserve"])
    elif rules.reserve_is == "hidden":
        position["reserve"][:-1] = ["#" + card for card in position["reserve"][:-1]]
    if rules.passes != 1:
        position["redeals_used"] = rng.randrange(2 if rules.passes == "unlimited" else rules.passes)
    if rules.start_home == "first-card":
        position["base"] = rng.choice(RANKS)
        turned = str.maketrans(RANKS, reference.ranks_home(position))
        for cards in (*position["tableau"], *(position.get(key, []) for key in ("stock", "waste", "reserve", "cells"))):
            cards[:] = [card and card.translate(turned) for card in cards]
    return position


def random_position(rules, rng, cards_out):
    """Any arrangement of this many cards, reachable or not, with the rest home."""
    if REFERENCES[rules.family] is not reference:
        return REFERENCES[rules.family].random_position(rules, rng, cards_out)
    if rules.family == "general":
        return _random_general_position(rules, rng, cards_out)
    if not has_waste(rules):
        return _random_piles_position(rules, rng, cards_out)
    heights = [13] * 4 * rules.decks
    # Few foundations that fall far short make for more conflict than many that fall a little short.
    order = rng.sample(range(len(heights)), len(heights))
    weights = [rng.random() ** 2 if place < 5 else 1e-3 for place in order]
    while 52 * rules.decks - sum(heights) < cards_out:
        index = rng.choices(range(len(heights)), weights)[0]
        heights[index] = max(0, heights[index] - 1)
    foundations = {suit: sorted(heights[index::4], reverse=True) for index, suit in enumerate("CDHS")}
    cards = [name + suit for suit in "CDHS" for height in foundations[suit] for name in RANKS[height:]]
    rng.shuffle(cards)

    tableau, reserve, stock, waste = [[] for _ in rules.piles], [], [], []
    if rng.random() < 0.7:  # leave no pile empty
        for pile in tableau[: len(cards)]:
            pile.append(cards.pop())
    others = [stock, waste, *([reserve] if rules.reserve else [])]
    places = rng.sample(tableau, rng.randint(1, min(3, len(tableau)))) + rng.sample(others, rng.randint(0, len(others)))
    building = rng.choice([0, 0, 0.6])
    for card in cards:
        hosts = [pile for pile in tableau if pile and builds_on(rules, card, pile[-1])]
        rng.choice(hosts if hosts and rng.random() < building else places).append(card)
    face_down = rng.choice([0, 0.5, 1])
    for pile in tableau:
        pile[:-1] = ["#" + card if rng.random() < face_down else card for card in pile[:-1]]
    redeals = rng.randrange(2 if rules.passes == "unlimited" else rules.passes)
    places = {"tableau": tableau, "reserve": reserve, "stock": stock, "waste": waste}
    return {**places, "foundations": foundations, "redeals_used": redeals}


def jammed_position(rules, rng):
    """A position with no empty pile and its low cards mostly buried, which even a roomy game often loses."""
    position = random_position(rules, rng, min(rules.cards, 3 * len(rules.piles) + rng.randint(2, 12)))
    cards = [card.lstrip("#") for pile in position["tableau"] for card in pile] + position["reserve"]
    cards += position["stock"] + position["waste"]
    cards.sort(key=lambda card: rng.gauss(rank(card), 3))
    stock = [cards.pop(rng.randrange(len(cards))) for _ in range(rng.randrange(3))]
    tableau = [cards[pile :: len(rules.piles)] for pile in range(len(rules.piles))]
    return {**position, "tableau": tableau, "reserve": [], "stock": stock, "waste": []}


def scattered_position(rules, rng, cards_out):
    """One that is accepted, though no deal could lead to it: a card may lie in any place that its game has.

    So a slot may cover an empty one, a game that deals no stock may have one, and any covered card may be face down.
    """
    position = random_position(rules, rng, cards_out)
    places = {place.number: place for place in list_places(rules)}
    loose = {key: [] for key, number in (("stock", STOCK), ("waste", WASTE), ("reserve", RESERVE)) if number in places}
    singles = {key: [None] * len(position[key]) for key in ("slots", "cells") if key in position}
    piles = [[] for _ in position.get("tableau", [])]
    held = [*position.get("tableau", []), *(position.get(key, []) for key in (*loose, *singles))]
    cards = [card.lstrip("#") for cards in held for card in cards if card]
    if "slots" in position:  # any cards may be left, with or without their partners
        pack = cards + position["removed"]
        rng.shuffle(pack)
        pack.sort(key=lambda card: rng.gauss(abs(rank(card) - 6.5), 1.5))
        cards, position["removed"] = pack[:cards_out], pack[cards_out:]
    rng.shuffle(cards)
    stacks = [*piles, *loose.values()]
    weights, share = [rng.random() ** 3 for _ in stacks], rng.random()
    for card in cards:
        free = [(row, index) for row in singles.values() for index, other in enumerate(row) if other is None]
        if free and rng.random() < share:
            row, index = rng.choice(free)
            row[index] = card
        else:
            rng.choices(stacks, weights)[0].append(card)
    face_down, slots = rng.choice([0, 0.5]), singles.get("slots", [])
    for pile in piles:
        pile[:-1] = ["#" + card if rng.random() < face_down else card for card in pile[:-1]]
    for covered in {below - SLOT for slot, card in enumerate(slots) if card for below in places[SLOT + slot].covers}:
        slots[covered] = slots[covered] and "#" * (rng.random() < face_down) + slots[covered]
    if rules.passes != 1:
        position["redeals_used"] = rng.choice([0, 1, 10**9 if rules.passes == "unlimited" else rules.passes - 1])
    return position | loose | singles | ({"tableau": piles} if piles else {})


def starts(rules, seed):
    """Games to play on from: a deal, and positions with few and many cards out."""
    rules = load_rules(rules)
    return (game.copy() for game in _starts(rules, rules.name, seed))


@functools.cache
def _starts(rules, name, seed):
    rng = random.Random(seed)
    positions = (random_position(rules, rng, cards_out) for cards_out in (10, 25, 50))
    return [Game(rules, seed), *(Game.from_position(rules, position) for position in positions)]


def one_move_from_winning(game):
    return built(game, "KS", stock="").position()


def with_unknown(position, *, stock=True):
    hidden = [["??" if card[0] == "#" else card for card in pile] for pile in position["tableau"]]
    return position | {"tableau": hidden, "stock": ["??" if stock else card for card in position["stock"]]}
