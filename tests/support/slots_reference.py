"""A second opinion on the games of slots, on plain lists, and random layouts and positions. It shares no code."""

import copy
import functools
import itertools
import random

from solitaire_env import Rules

RANKS = "A23456789TJQK"


def value(card):
    return RANKS.index(card[-2]) + 1


def in_order(cards):
    return sorted(cards, key=lambda card: (value(card), card[-1]))


@functools.cache
def covers_of(layout):
    """For each slot, those that cover it."""
    spots = [(y, x) for y, row in enumerate(layout) for x, sign in enumerate(row) if sign in "UD"]
    return [[n for n, (below, near) in enumerate(spots) if below == y + 1 and x - 1 <= near <= x + 1] for y, x in spots]


def open_slots(rules, slots):
    return [n for n, card in enumerate(slots) if card and not any(slots[other] for other in covers_of(rules.layout)[n])]


def every_card(position):
    cards = (*filter(None, position["slots"]), *position["stock"], *position["waste"], *position["removed"])
    return sorted(card[-2:] for card in cards)


def is_won(rules, position):
    return not any(position["slots"]) and not (rules.clear == "all" and position["stock"] + position["waste"])


def legal_moves(rules, position):
    stock, waste = position["stock"], position["waste"]
    if is_won(rules, position):
        return []
    has_pass = rules.passes == "unlimited" or position["redeals_used"] + 1 < rules.passes
    moves = ["draw"] if stock else ["redeal"] if waste and has_pass else []
    playable = {f"s{number}": value(position["slots"][number]) for number in open_slots(rules, position["slots"])}
    if rules.remove == "sequence":
        gaps = (1, 12) if rules.wrap else (1,)
        return moves + [
            f"{name}>w" for name, rank in playable.items() if waste and abs(rank - value(waste[-1])) in gaps
        ]
    playable |= {name: value(cards[-1]) for name, cards in (("d", stock), ("w", waste)) if cards}
    moves += [f"{name}>f" for name, rank in playable.items() if rank == 13]
    return moves + [f"{a}+{b}" for a, b in itertools.combinations(playable, 2) if playable[a] + playable[b] == 13]


offered_moves = legal_moves


def play(rules, position, move):
    position = copy.deepcopy(position)
    slots, stock, waste = position["slots"], position["stock"], position["waste"]

    def take(name):
        if name in "dw":
            return (stock if name == "d" else waste).pop()
        card, slots[int(name[1:])] = slots[int(name[1:])], None
        return card

    if move == "draw":
        waste.append(stock.pop())
    elif move == "redeal":
        position.update(stock=waste[::-1], waste=[], redeals_used=position["redeals_used"] + 1)
    elif move.endswith(">w"):
        waste.append(take(move[:-2]))
    else:
        position["removed"] = in_order([*position["removed"], *map(take, move.removesuffix(">f").split("+"))])
    for number in open_slots(rules, slots):
        slots[number] = slots[number][-2:]
    return position


def stuck(rules, position):
    for _ in range(2 * rules.cards + 2):
        moves = legal_moves(rules, position)
        if moves not in (["draw"], ["redeal"]):
            return not moves and not is_won(rules, position)
        position = play(rules, position, moves[0])
    return True


def random_rules(seed, most_slots=40):
    rng = random.Random(seed)
    decks, width = rng.choice([1, 1, 1, 2, 4]), rng.randint(1, 16)
    most, rows = min(most_slots * decks, 52 * decks - 1, 128), []
    for _ in range(rng.randint(1, 8)):
        row = ""
        while len(row) < 2 * width and "".join([*rows, row]).count("U") < most:
            row += rng.choice(["U ", "U ", "U ", " "])
        rows.append(row)
    rows = rows if "U" in "".join(rows) else ["U"]
    face_down, covers = rng.choice([0, 0.5, 1]), iter(covers_of(tuple(rows)))
    layout = [
        "".join("D" if sign == "U" and next(covers) and rng.random() < face_down else sign for sign in row)
        for row in rows
    ]
    if rng.random() < 0.5:
        keys = {"remove": "sequence", "wrap": rng.random() < 0.5, "first_card": rng.choice([None, None, "AS", "7H"])}
    else:
        passes = rng.choice([1, 2, 3, 60, "unlimited"])
        keys = {"remove": "pairs", "passes": passes, "clear": rng.choice(["layout", "all"])}
    return Rules(name=f"slots-{seed}", decks=decks, layout=tuple(layout), **keys)


def random_position(rules, rng, cards_out):
    """About this many cards in play, of a few ranks that go together, so that both wins and losses are common."""
    cards_out = max(cards_out, 1)
    pack = [rank + suit for rank in RANKS for suit in "CDHS"] * rules.decks
    rng.shuffle(pack)
    if rules.remove == "pairs":
        halves = [[card for card in pack if value(card) == rank] for rank in range(1, 14)]
        groups = [pair for low in range(6) for pair in zip(halves[low], halves[11 - low], strict=True)]
        groups += [(king,) for king in halves[12]]
        groups.sort(key=lambda group: rng.gauss(value(group[0]), 2))
        cards = [card for group in groups[: cards_out // 2 + 1] for card in group]
        cards += [king for king in halves[12][: rng.randrange(2)] if cards.count(king) < rules.decks]
    else:
        middle = rng.randint(1, 13)
        cards = sorted(
            pack, key=lambda card: rng.gauss(min((value(card) - middle) % 13, (middle - value(card)) % 13), 1)
        )
        cards = cards[:cards_out]
    rng.shuffle(cards)
    removed = list(pack)
    for card in cards:
        removed.remove(card)

    covers = covers_of(rules.layout)
    slots = [None] * len(covers)
    for _ in range(min(len(slots), rng.randint(len(cards) // 3, len(cards)) or 1)):
        is_ready = [all(slots[under] for under in range(n) if n in covers[under]) for n in range(len(slots))]
        slots[rng.choice([n for n, card in enumerate(slots) if is_ready[n] and not card])] = cards.pop()
    opened, face_down = open_slots(rules, slots), rng.choice([0, 0.5, 1])
    slots = [
        "#" + card if card and n not in opened and rng.random() < face_down else card for n, card in enumerate(slots)
    ]
    drawn = rng.randint(0, len(cards))
    stock, waste = cards[drawn:], cards[:drawn]
    if rules.remove == "sequence":  # where nothing is removed
        waste, removed = removed + waste, []
    redeals = rng.randrange(2 if rules.passes == "unlimited" else rules.passes)
    return {"slots": slots, "stock": stock, "waste": waste, "removed": in_order(removed), "redeals_used": redeals}
