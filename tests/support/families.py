"""Each family's independent reference."""

from support import aces_up_reference, reference, slots_reference

REFERENCES = {"talon": reference, "piles": reference, "slots": slots_reference, "aces-up": aces_up_reference}
REFERENCES["general"] = reference


def wins(rules, position, moves):
    """Whether this line is legal and wins."""
    second_opinion = REFERENCES[rules.family]
    for move in moves:
        if move not in second_opinion.legal_moves(rules, position):
            return False
        position = second_opinion.play(rules, position, move)
    return second_opinion.is_won(rules, position)
