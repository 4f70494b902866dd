"""A slow second opinion on the rules, on positions as plain lists. It shares no code with the engine."""

import copy

RANKS = "A23456789TJQK"


def rank(card):
    return RANKS.index(card[0]) + 1


def builds_on(rules, card, base):
    if card.startswith("#") or base.startswith("#") or rank(card) + 1 != rank(base):
        return False
    if rules.build == "same-suit":
        return card[1] == base[1]
    return rules.build == "any-suit" or (card[1] in "DH") != (base[1] in "DH")


def accepts(rules, pile, card):
    return builds_on(rules, card, pile[-1]) if pile else rules.empty == "anything" or card[0] == "K"


def goes_home(position, card):
    return rank(card) - 1 in position["foundations"][card[1]]


def home(position):
    return sum(map(sum, position["foundations"].values()))


def every_card(position):
    places = [*position["tableau"], position["reserve"], position["stock"], position["waste"]]
    cards = [card.lstrip("#") for place in places for card in place]
    for suit, heights in position["foundations"].items():
        cards += [name + suit for height in heights for name in RANKS[:height]]
    return sorted(cards)


def legal_moves(rules, position):
    if home(position) == rules.cards:
        return []
    moves = []
    if position["stock"]:
        moves.append("draw")
    elif position["waste"] and (rules.passes == "unlimited" or position["redeals_used"] + 1 < rules.passes):
        moves.append("redeal")

    def add_targets(source, card, suffix=""):
        for index, pile in enumerate(position["tableau"]):
            if f"t{index}" != source and accepts(rules, pile, card):
                moves.append(f"{source}>t{index}{suffix}")

    piles = {f"t{index}": pile for index, pile in enumerate(position["tableau"])}
    for source, cards in {"w": position["waste"], "r": position["reserve"], **piles}.items():
        if not cards:
            continue
        if goes_home(position, cards[-1]):
            moves.append(f"{source}>f")
        add_targets(source, cards[-1])
        if source in piles and rules.moves == "runs":
            for count in range(2, len(cards) + 1):
                if not builds_on(rules, cards[1 - count], cards[-count]):
                    break
                add_targets(source, cards[-count], f"x{count}")
    if rules.takebacks:
        for suit, heights in position["foundations"].items():
            for height in set(heights) - {0}:
                card = RANKS[height - 1] + suit
                add_targets(f"f{card}", card)
    return moves


def play(rules, position, move):
    position = copy.deepcopy(position)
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
    else:
        place = place_of(position, source)
        cards = place[-count:]
        del place[-count:]
        if place:
            place[-1] = place[-1].lstrip("#")
    if target == "f":
        _change_height(position, cards[0][1], rank(cards[0]) - 1, +1)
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
    """The moves that `actions="moves"` offers: only the leftmost empty pile, and no whole pile to it."""
    later_empty_piles = [f"t{index}" for index, pile in enumerate(position["tableau"]) if not pile][1:]
    return [
        move
        for move in legal_moves(rules, position)
        if split(move)[1] not in later_empty_piles and not shifts_whole_pile(position, move)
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


def wins(rules, position, moves):
    """Whether this line is legal and wins."""
    for move in moves:
        if move not in legal_moves(rules, position):
            return False
        position = play(rules, position, move)
    return home(position) == rules.cards
