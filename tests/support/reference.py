"""A slow second opinion on the rules, on positions as plain lists. It shares no code with the engine."""

import functools
import itertools

RANKS = "A23456789TJQK"


def rank(card):
    return RANKS.index(card[0]) + 1


def builds_on(rules, card, base):
    return _builds_on(rules.build, card, base)


@functools.cache
def _builds_on(build, card, base):
    if card.startswith("#") or base.startswith("#") or rank(card) + 1 != rank(base):
        return False
    if build == "same-suit":
        return card[1] == base[1]
    return build == "any-suit" or (card[1] in "DH") != (base[1] in "DH")


def accepts(rules, pile, card):
    return builds_on(rules, card, pile[-1]) if pile else rules.empty == "anything" or card[0] == "K"


def goes_home(position, card):
    return rank(card) - 1 in position["foundations"][card[1]]


def ends_in_whole_run(pile):
    return bool(pile) and pile[-13:] == [name + pile[-1][1] for name in reversed(RANKS)]


def move_together(rules, position, cards, target):
    if any(card.startswith("#") for card in cards):
        return False
    if rules.moves == "groups" or len(cards) == 1:
        return True
    if rules.moves == "one-card" or not all(builds_on(rules, card, base) for base, card in itertools.pairwise(cards)):
        return False
    if rules.moves == "supermoves":
        empty_piles = sum(not pile and pile is not target for pile in position["tableau"])
        free_cells = position.get("cells", []).count(None)
        return len(cards) <= (free_cells + 1) * 2 ** (empty_piles if rules.empty == "anything" else 0)
    return rules.moves == "runs" or len({card[1] for card in cards}) == 1


def home(position):
    return sum(map(sum, position["foundations"].values()))


def every_card(position):
    places = [*position["tableau"], position["reserve"], position["stock"], position["waste"]]
    places.append(filter(None, position.get("cells", [])))
    cards = [card.lstrip("#") for place in places for card in place]
    for suit, heights in position["foundations"].items():
        cards += [name + suit for height in heights for name in RANKS[:height]]
    return sorted(cards)


def legal_moves(rules, position):
    if home(position) == rules.cards:
        return []
    moves = []
    if position["stock"]:
        moves += ["draw"] * (rules.draw != "row" or all(position["tableau"]))
    elif position["waste"] and (rules.passes == "unlimited" or position["redeals_used"] + 1 < rules.passes):
        moves.append("redeal")

    def add_targets(source, cards):
        for index, pile in enumerate(position["tableau"]):
            if f"t{index}" != source and accepts(rules, pile, cards[0]) and move_together(rules, position, cards, pile):
                moves.append(f"{source}>t{index}" + f"x{len(cards)}" * (len(cards) > 1))

    piles = {f"t{index}": pile for index, pile in enumerate(position["tableau"])}
    cells = {f"c{index}": [card] * bool(card) for index, card in enumerate(position.get("cells", []))}
    for source, cards in {"w": position["waste"], "r": position["reserve"], **cells, **piles}.items():
        if not cards:
            continue
        if rules.home == "runs":
            moves += [f"{source}>fx13"] * ends_in_whole_run(cards)
        elif goes_home(position, cards[-1]):
            moves.append(f"{source}>f")
        add_targets(source, cards[-1:])
        if source in piles:
            moves += [f"{source}>{cell}" for cell, held in cells.items() if not held]
            for count in range(2, len(cards) + 1):
                if rules.moves != "groups" and not builds_on(rules, cards[1 - count], cards[-count]):
                    break
                add_targets(source, cards[-count:])
    if rules.takebacks:
        for suit, heights in position["foundations"].items():
            for height in set(heights) - {0}:
                card = RANKS[height - 1] + suit
                add_targets(f"f{card}", [card])
    return moves


def copy_of(position):
    """This is many times quicker than a deep copy."""
    copy = {key: [*value] if isinstance(value, list) else value for key, value in position.items()}
    copy["tableau"] = [[*pile] for pile in position["tableau"]]
    return copy | {"foundations": {suit: [*heights] for suit, heights in position["foundations"].items()}}


def play(rules, position, move):
    position = copy_of(position)
    if move == "draw" and rules.draw == "row":
        for pile in position["tableau"][: len(position["stock"])]:
            pile.append(position["stock"].pop())
        return position
    if move == "draw":
        for _ in range(min(rules.draw, len(position["stock"]))):
            position["waste"].append(position["stock"].pop())
        return position
    if move == "redeal":
        position.update(stock=position["waste"][::-1], waste=[], redeals_used=position["redeals_used"] + 1)
        return position

    source, target, count = split(move)
    if source[0] == "f":
        cards = [source[1:]]
        _change_height(position, source[2], rank(cards[0]), -1)
    elif source[0] == "c":
        cards, position["cells"][int(source[1:])] = [position["cells"][int(source[1:])]], None
    else:
        place = place_of(position, source)
        cards = place[-count:]
        del place[-count:]
        if place:
            place[-1] = place[-1].lstrip("#")
    if target == "f":
        _change_height(position, cards[0][1], rank(cards[-1]) - 1, count)
    elif target[0] == "c":
        (position["cells"][int(target[1:])],) = cards
    else:
        place_of(position, target).extend(cards)
    return position


def split(move):
    source, _, rest = move.partition(">")
    target, _, count = rest.partition("x")
    return source, target, int(count or 1)


def place_of(position, name):
    return position["tableau"][int(name[1:])] if name[0] == "t" else position[{"w": "waste", "r": "reserve"}[name]]


def _change_height(position, suit, height, change):
    heights = position["foundations"][suit]
    heights[heights.index(height)] += change
    heights.sort(reverse=True)


def shifts_whole_pile(position, move):
    source, target, count = split(move)
    between_piles = source[0] == "t" and target[0] == "t"
    return between_piles and len(place_of(position, source)) == count and not place_of(position, target)


def offered_moves(rules, position):
    """The moves that `actions="moves"` offers: only the leftmost empty pile or cell, and no whole pile to that pile."""
    later_empty_piles = [f"t{index}" for index, pile in enumerate(position["tableau"]) if not pile][1:]
    later_cells = [f"c{index}" for index, card in enumerate(position.get("cells", [])) if not card][1:]
    return [
        move
        for move in legal_moves(rules, position)
        if split(move)[1] not in later_empty_piles + later_cells and not shifts_whole_pile(position, move)
    ]


def stuck(rules, position):
    if home(position) == rules.cards:
        return False
    seen = set()
    while (stock := (tuple(position["stock"]), tuple(position["waste"]))) not in seen:
        seen.add(stock)
        moves = legal_moves(rules, position)
        if any(">" in move and not shifts_whole_pile(position, move) for move in moves):
            return False
        turn = [move for move in moves if ">" not in move]
        position = play(rules, position, turn[0]) if turn else position
    return True


def is_won(rules, position):
    return home(position) == rules.cards
