"""Making rules and positions for tests: by hand, and at random from a seed."""

import dataclasses
import random
from collections import Counter

from solitaire_env import Game, Rules, load_rules
from support.reference import RANKS, builds_on, every_card, rank


def built(game, piles, *, reserve="", waste="", stock=None, home=None, redeals=0):
    """A game from cards written bottom to top, with piles between bars: "#2C 9H | 8S".

    `home` gives foundation heights, such as {"H": [5, 0]}. Any other card goes in the stock, unless `stock` is given:
    then it goes home.
    """
    rules = load_rules(game)
    tableau = [pile.split() for pile in piles.split("|")]
    position = {
        "tableau": tableau + [[] for _ in rules.piles[len(tableau) :]],
        "reserve": reserve.split(),
        "waste": waste.split(),
        "stock": (stock or "").split(),
        "foundations": {suit: (home or {}).get(suit, [0] * rules.decks) for suit in "CDHS"},
        "redeals_used": redeals,
    }
    rest = Counter([name + suit for name in RANKS for suit in "CDHS"] * rules.decks) - Counter(every_card(position))
    if stock is None:
        position["stock"] = list(rest.elements())
    else:
        for suit in "CDHS":
            heights = [sum(rest[name + suit] > deck for name in RANKS) for deck in range(rules.decks)]
            position["foundations"][suit] = heights
    return Game.from_position(rules, position)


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


def random_position(rules, rng, cards_out):
    """Any arrangement of this many cards, reachable or not, with the rest home."""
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


def starts(rules, seed):
    """Games to play on from: a deal, and positions with few and many cards out."""
    rules, rng = load_rules(rules), random.Random(seed)
    yield Game(rules, seed)
    for cards_out in (10, 25, 50):
        yield Game.from_position(rules, random_position(rules, rng, cards_out))


def one_move_from_winning(game):
    return built(game, "KS", stock="").position()
