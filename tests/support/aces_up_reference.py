"""A second opinion on the toy family's rules, and random positions of it. It shares no code with the family."""

import copy

RANKS = "23456789TJQKA"
PACK = sorted(rank + suit for rank in RANKS for suit in "CDHS")


def every_card(position):
    return sorted(
        card.lstrip("#") for cards in (*position["tableau"], position["stock"], position["removed"]) for card in cards
    )


def legal_moves(rules, position):
    tops = {pile: cards[-1] for pile, cards in enumerate(position["tableau"]) if cards}
    moves = ["draw"] if position["stock"] else []
    for pile, (rank, suit) in tops.items():
        moves += [f"t{pile}>t{other}" for other in range(4) if other not in tops]
        if any(other[1] == suit and RANKS.index(other[0]) > RANKS.index(rank) for other in tops.values()):
            moves.append(f"t{pile}>f")
    return [] if is_won(rules, position) else moves


offered_moves = legal_moves


def play(rules, position, move):
    position = copy.deepcopy(position)
    if move == "draw":
        for pile in position["tableau"][: len(position["stock"])]:
            pile.append(position["stock"].pop())
        return position
    source = position["tableau"][int(move[1])]
    (position["removed"] if move.endswith("f") else position["tableau"][int(move[4])]).append(source.pop())
    source[-1:] = [card.lstrip("#") for card in source[-1:]]
    position["removed"].sort(key=lambda card: ("A23456789TJQK".index(card[0]), card[1]))
    return position


def is_won(rules, position):
    return len(position["removed"]) == 48


def stuck(rules, position):
    while legal_moves(rules, position) == ["draw"]:
        position = play(rules, position, "draw")
    return not legal_moves(rules, position) and not is_won(rules, position)


def random_position(rules, rng, cards_out):
    cards = [card for card in PACK if card[0] == "A"] + rng.sample(
        [card for card in PACK if card[0] != "A"], min(cards_out, 48)
    )
    rng.shuffle(cards)
    tableau, stock = [[], [], [], []], []
    for card in cards:
        rng.choice([*tableau, stock, stock]).append(card)
    for pile in tableau:
        pile[:-1] = ["#" + card if rng.random() < 0.3 else card for card in pile[:-1]]
    removed = sorted(set(PACK) - set(cards), key=lambda card: ("A23456789TJQK".index(card[0]), card[1]))
    return {"tableau": tableau, "stock": stock, "removed": removed}
