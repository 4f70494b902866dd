"""A slow second opinion on the rules, on positions as plain lists. It shares no code with the engine."""

import functools
import itertools

RANKS = "A23456789TJQK"


def rank(card):
    return RANKS.index(card[0]) + 1


def builds_on(rules, card, base):
    return _builds_on(rules.build, rules.wrap, card, base)


@functools.cache
def _builds_on(build, wrap, card, base):
    if card.startswith("#") or base.startswith("#"):
        return False
    same_suit, same_colour = card[1] == base[1], (card[1] in "DH") == (base[1] in "DH")
    suits = {"same-suit": same_suit, "other-suit": not same_suit, "same-colour": same_colour, "any-suit": True}
    return suits.get(build, not same_colour) and (rank(card) + 1 == rank(base) or (wrap and card[0] + base[0] == "KA"))


def ranks_home(position):
    """In the order in which they go there."""
    first = RANKS.index(position.get("base", "A"))
    return RANKS[first:] + RANKS[:first]


def accepts(rules, pile, card, last="K"):
    if pile:
        return builds_on(rules, card, pile[-1])
    return rules.empty == "anything" or (rules.empty == "king" and card[0] == last)


def height_beneath(position, card):
    return ranks_home(position).index(card[0])


def goes_home(position, card):
    return height_beneath(position, card) in position["foundations"][card[1]]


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
    cards = [card.lstrip("#") for place in (*places, position.get("cells", [])) for card in place if card]
    for suit, heights in position["foundations"].items():
        cards += [name + suit for height in heights for name in ranks_home(position)[:height]]
    return sorted(cards)


def legal_moves(rules, position):
    if home(position) == rules.cards:
        return []
    moves = []
    if position["stock"]:
        moves += ["draw"] * (rules.draw != "row" or rules.draw_over_empty or all(position["tableau"]))
    elif position["waste"] and (rules.passes == "unlimited" or position["redeals_used"] + 1 < rules.passes):
        moves.append("redeal")

    def add_targets(source, cards):
        for target, pile in piles.items():
            if (
                accepts(rules, pile, cards[0], last)
                and target != source
                and move_together(rules, position, cards, pile)
            ):
                moves.append(f"{source}>{target}" + f"x{len(cards)}" * (len(cards) > 1))

    piles, last = {f"t{index}": pile for index, pile in enumerate(position["tableau"])}, ranks_home(position)[-1]
    reserve = {"r": position["reserve"]}
    if rules.reserve_is == "open":
        reserve = {f"r{index}": [card] * bool(card) for index, card in enumerate(position["reserve"])}
    cells = {f"c{index}": [card] * bool(card) for index, card in enumerate(position.get("cells", []))}
    for source, cards in {"w": position["waste"], **reserve, **cells, **piles}.items():
        if not cards:
            continue
        if rules.home == "runs":
            moves += [f"{source}>fx13"] * (source in piles and ends_in_whole_run(cards))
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
                card = ranks_home(position)[height - 1] + suit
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
        _change_height(position, source[2], height_beneath(position, cards[0]) + 1, -1)
    elif source[0] in "cr" and source[1:]:
        singles = position["cells" if source[0] == "c" else "reserve"]
        cards, singles[int(source[1:])] = [singles[int(source[1:])]], None
    else:
        place = place_of(position, source)
        cards = place[-count:]
        del place[-count:]
        if source[0] == "t" and not place and (refill := refill_from(rules, position)):
            place.append(refill.pop())
        for uncovered in filter(None, (place, position["reserve"] if rules.reserve_is == "hidden" else [])):
            uncovered[-1] = uncovered[-1].lstrip("#")
    if target == "f":
        _change_height(position, cards[0][1], height_beneath(position, cards[-1]), count)
    elif target[0] == "c":
        (position["cells"][int(target[1:])],) = cards
    else:
        place_of(position, target).extend(cards)
    return position


def refill_from(rules, position):
    return next(filter(None, (position[place] for place in rules.refill)), None)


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


def shifts_whole_pile(rules, position, move):
    """To an empty one, with nothing else changed."""
    source, target, count = split(move)
    between_piles = source[0] == "t" and target[0] == "t" and not refill_from(rules, position)
    return between_piles and len(place_of(position, source)) == count and not place_of(position, target)


def offered_moves(rules, position):
    """The moves that `actions="moves"` offers: only the leftmost empty pile or cell, and no whole pile to that pile."""
    later_empty_piles = [f"t{index}" for index, pile in enumerate(position["tableau"]) if not pile][1:]
    later_cells = [f"c{index}" for index, card in enumerate(position.get("cells", [])) if not card][1:]
    return [
        move
        for move in legal_moves(rules, position)
        if split(move)[1] not in later_empty_piles + later_cells and not shifts_whole_pile(rules, position, move)
    ]


def stuck(rules, position):
    if home(position) == rules.cards:
        return False
    seen = set()
    while (stock := (tuple(position["stock"]), tuple(position["waste"]))) not in seen:
        seen.add(stock)
        moves = legal_moves(rules, position)
        if any(">" in move and not shifts_whole_pile(rules, position, move) for move in moves):
            return False
        turn = [move for move in moves if ">" not in move]
        position = play(rules, position, turn[0]) if turn else position
    return True


def is_won(rules, position):
    return home(position) == rules.cards
