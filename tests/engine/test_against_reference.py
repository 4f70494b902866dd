import random

import numpy as np
import pytest

from solitaire_env import Game, SolitaireEnv, load_rules
from support import reference
from support.aces_up import ACES_UP
from support.exhaustive import count_progress_moves
from support.families import REFERENCES
from support.positions import WASTE_GAMES, general_rules, piles_rules, random_rules, slots_rules, starts

EVERY_RULES = [*map(load_rules, WASTE_GAMES), *map(random_rules, range(60))]
for_rules_with_waste = pytest.mark.parametrize("rules", EVERY_RULES, ids=lambda rules: rules.name)
for_every_rules = pytest.mark.parametrize(
    "rules",
    [*EVERY_RULES, *piles_rules(50), *general_rules(60), *slots_rules(40), *ACES_UP],
    ids=lambda rules: rules.name,
)


@for_every_rules
def test_moves_positions_and_undo_agree(rules):
    rng, reference = random.Random(0), REFERENCES[rules.family]
    for game in starts(rules, 1):
        positions = [game.position()]
        cards = reference.every_card(positions[0])
        assert len(cards) == rules.cards
        while len(positions) < 150 and (moves := reference.legal_moves(rules, positions[-1])):
            assert sorted(game.legal_moves()) == sorted(moves)
            assert game.stuck == reference.stuck(rules, positions[-1])
            move = rng.choice(moves)
            game.play(move)
            positions.append(reference.play(rules, positions[-1], move))
            assert game.position() == positions[-1]
            assert reference.every_card(positions[-1]) == cards
        for earlier in reversed(positions[:-1]):
            game.undo()
            assert game.position() == earlier


@for_every_rules
@pytest.mark.parametrize("repeats", [True, False])
def test_mask_is_the_rules_less_recent_positions(rules, repeats):
    rng, reference = random.Random(0), REFERENCES[rules.family]
    env = SolitaireEnv(rules, repeats=repeats)

    def alike(position):
        """With no limit on passes, only the first differs from the rest."""
        most = 1 if rules.passes == "unlimited" else rules.passes
        return {**position, "redeals_used": min(position["redeals_used"], most)}

    for game in starts(rules, 2):
        position, recent = game.position(), []
        _, info = env.reset(options={"position": position})
        while len(recent) < 60 and (moves := reference.offered_moves(rules, position)):
            if not repeats:
                moves = [m for m in moves if alike(reference.play(rules, position, m)) not in recent[-16:]] or moves
            actions = {env.moves_of(action)[0]: action for action in np.flatnonzero(info["action_mask"])}
            assert sorted(actions) == sorted(moves)
            move = rng.choice(moves)
            recent.append(alike(position))
            position = reference.play(rules, position, move)
            _, _, terminated, _, info = env.step(actions[move])
            assert env.game.position() == position
            assert terminated == (not reference.offered_moves(rules, position))


def measure(rules, position):
    """What every progress action lowers, as the docs define it."""
    unplaced = len(position["stock"]) + len(position["waste"]) + len(position["reserve"])
    for pile in filter(None, position["tableau"]):
        base = len(pile) - 1
        while base and reference.builds_on(rules, pile[base], pile[base - 1]):
            base -= 1
        unplaced += base + (base > 0 or not reference.accepts(rules, [], pile[0]))
    if rules.passes == "unlimited":
        stock_left = (0, 0 if position["redeals_used"] else len(position["stock"]))
    else:
        stock_left = (-position["redeals_used"], len(position["stock"]))
    return unplaced, stock_left, -reference.home(position), sum(map(bool, position["tableau"]))


@for_rules_with_waste
def test_progress_actions_are_legal_moves_that_lower_the_measure(rules):
    rng = random.Random(0)
    env = SolitaireEnv(rules, actions="progress")
    for game in starts(rules, 3):
        position = game.position()
        _, info = env.reset(options={"position": position})
        terminated = not env._batch.offered(0)
        while not terminated:
            assert info["action_mask"].sum() == count_progress_moves(env.game)
            action = rng.choice(np.flatnonzero(info["action_mask"]))
            before = measure(rules, position)
            for move in env.moves_of(action):
                assert move in reference.legal_moves(rules, position)
                position = reference.play(rules, position, move)
            _, _, terminated, truncated, info = env.step(action)
            assert env.game.position() == position
            assert measure(rules, position) < before
            assert not truncated


@for_every_rules
def test_different_positions_get_different_keys(rules):
    rng, positions = random.Random(0), {}
    for start in starts(rules, 4):
        for redeals in range(1 if rules.passes == 1 else 2):
            game = Game.from_position(rules, {**start.position(), "redeals_used": redeals})
            for _ in range(50):
                position = game.position()
                position["redeals_used"] = min(position["redeals_used"], 1 if rules.passes == "unlimited" else 99)
                assert positions.setdefault(game._board.key(peek=True), position) == position
                if game.legal_moves():
                    game.play(rng.choice(game.legal_moves()))
