"""The tokens observation states the position and the actions truly, and alike in every game."""

from collections import namedtuple

import numpy as np
import pytest

from solitaire_env import GAMES, Simulator, load_rules
from support.aces_up import ACES_UP
from support.helpers import random_actions
from support.positions import built, general_rules, piles_rules, random_rules, slots_rules, starts

EVERY_RULES = [*map(load_rules, GAMES), *map(random_rules, range(24)), *piles_rules(8), *slots_rules(6), *ACES_UP]
EVERY_RULES += general_rules(12)
PADDING, KEY, PLACE, CARD, ACTION = range(5)
TABLEAU, RESERVE, STOCK, WASTE, HOME, CELL, SLOT = range(7)
KINDS = ("draw", "redeal", "home", "build", "takeback", "park", "pair")
Token = namedtuple("Token", Simulator("golf", observation="tokens").layout.observation)


def rows_of(observation):
    """All but the padding, by row."""
    rows = np.flatnonzero(observation[:, 0])
    return dict(zip(rows.tolist(), map(Token._make, observation[rows].tolist()), strict=True))


def table_of(rules, start):
    simulator = Simulator(rules, observation="tokens")
    return rows_of(simulator.observe(simulator.start([start]))[0])


def name_of(token):
    return "A23456789TJQK"[token.rank - 1] + "CDHS"[token.suit - 1] if token.rank else "?"


def places_in(table, kind):
    return [row for row, token in table.items() if token[:2] == (PLACE, kind)]


def stacks_in(table, kind):
    """The cards at each place of a kind, bottom first, by following `on` alone."""
    above, stacks = {token.on: row for row, token in table.items() if token.type == CARD}, []
    for row in places_in(table, kind):
        stacks.append([])
        while row := above.get(row):
            stacks[-1].append(name_of(table[row]))
    return stacks


def some_states(simulator):
    states, rng, kept = simulator.start(starts(simulator.rules, 0)), np.random.default_rng(0), []
    for _ in range(61):
        kept.append(states)
        states, _ = simulator.step(states, random_actions(simulator.masks(states), rng))
    return np.concatenate(kept[::20])


def test_the_columns_are_the_same_in_every_game():
    layouts = {tuple(Simulator(rules, observation="tokens").layout.observation) for rules in EVERY_RULES}
    assert layouts == {Token._fields} and {"type", "rank", "suit", "on", "source", "target"} <= set(Token._fields)


def test_following_on_gives_the_position():
    for rules in EVERY_RULES:
        simulator = Simulator(rules, observation="tokens", actions="progress", peek=True)
        states = some_states(simulator)
        for table, state in zip(map(rows_of, simulator.observe(states)), states, strict=True):
            position = simulator.game(state).position()
            assert sum(token.value for token in table.values() if token.type == PLACE) == rules.cards
            expected = {TABLEAU: position.get("tableau", [])}
            for kind, key in ((CELL, "cells"), (SLOT, "slots")):
                expected[kind] = [[card] if card else [] for card in position.get(key, [])]
            for kind, key in ((STOCK, "stock"), (WASTE, "waste"), (RESERVE, "reserve")):
                expected[kind] = [position[key]] if places_in(table, kind) else []
            if rules.reserve_is == "open":
                expected[RESERVE] = [[card] if card else [] for card in position["reserve"]]
            for kind, stacks in expected.items():
                assert stacks_in(table, kind) == [[card[-2:] for card in stack] for stack in stacks]


@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_an_action_points_at_the_card_that_it_moves_and_at_where_that_lands(actions):
    kinds = set()
    for rules in EVERY_RULES:
        simulator = Simulator(rules, observation="tokens", actions=actions)
        states, count = some_states(simulator), simulator.action_space.n
        observations, children = simulator.observe(states), simulator.successors(states)
        is_legal = simulator.masks(states) & ~simulator.ended(states)[:, None]
        assert (observations[:, -count:][is_legal][:, 0] == ACTION).all()
        assert not observations[:, -count:][~is_legal].any()
        tables, lines = [*map(rows_of, observations)], simulator.moves_of(states[children.parents], children.actions)
        for parent, number, line, after in zip(*children[:2], lines, simulator.observe(children.states), strict=True):
            table = tables[parent]
            action = table[len(after) - count + number]
            source, target, kind = table[action.source], table[action.target], KINDS[action.kind]
            assert (kind, action.value) == (simulator.layout.actions[number].kind, len(line)), (rules, line)
            kinds.add(kind)
            if kind in ("draw", "redeal"):
                assert (source.type, source.kind, target.type) == (PLACE, STOCK, PLACE)
            elif kind == "pair":
                assert source.rank + target.rank == 13 and source.depth == target.depth == 0
            else:
                assert source.type == CARD and has_landed(after, source, target, action.target, kind)
    assert kinds == set(KINDS) - {"takeback" if actions == "progress" else ""}


def has_landed(after, source, target, target_row, kind):
    """Whether such a card as the source now lies on such a card as the target, or on that very place."""
    is_like = (after[:, 0] == CARD) & (after[:, Token._fields.index("rank")] == source.rank)
    cards = [card for card in map(Token._make, after[is_like].tolist()) if card.suit == source.suit]
    if kind == "home" and target[:2] == (PLACE, HOME):  # where a whole run is laid Ace first
        return any(card.kind == HOME for card in cards)
    if target.type == PLACE:
        return any(card.on == target_row for card in cards)
    return any(name_of(Token._make(after[card.on])) == name_of(target) for card in cards)


def ends_of(game, move):
    simulator, table = Simulator(game.rules, observation="tokens"), table_of(game.rules, game)
    children = simulator.successors(simulator.start([game]))
    lines = simulator.moves_of(simulator.start([game] * len(children.actions)), children.actions)
    action = [token for token in table.values() if token.type == ACTION][lines.index([move])]
    return table, table[action.source], table[action.target]


def test_like_cards_are_told_apart():
    table, source, target = ends_of(built("double-rail", "8D 5S | 9C 5S | 2D 6H | KC 6H"), "t1>t3")
    assert (name_of(table[source.on]), name_of(table[target.on])) == ("9C", "KC")


def test_a_card_goes_home_onto_the_one_before_it():
    game = built("klondike", "7S | AH", home={"S": [6]})
    assert name_of(ends_of(game, "t0>f")[2]) == "6S"
    assert ends_of(game, "t1>f")[2][:5] == (PLACE, HOME, 0, 0, 3)


def test_slots_say_which_they_cover():
    table = table_of("pyramid", 0)
    slots = places_in(table, SLOT)
    covered = [(table[slots[number]].covers, table[slots[number]].also_covers) for number in (0, 1, 4)]
    assert covered == [(0, 0), (slots[0], 0), (slots[1], slots[2])]


def test_the_keys_tell_the_games_apart():
    keys = {tuple(token for token in table_of(game, 0).values() if token.type == KEY) for game in GAMES}
    assert len(keys) == len(GAMES)


@pytest.mark.parametrize("name", ["klondike", "spider", "pyramid"])
def test_packing_leaves_out_only_the_padding(name):
    simulator = Simulator(name, observation="tokens", actions="progress")
    states, first_action = some_states(simulator), -simulator.action_space.n
    whole, packed = simulator.observe(states), simulator.observe_packed(states)
    assert np.array_equal(packed.summaries, whole[:, :first_action])
    assert np.array_equal(packed.rows, whole[packed.parents, first_action + packed.actions])
    assert len(packed.rows) == (whole[:, :, 0] == ACTION).sum()
    assert simulator.observe_packed(states[:0]).summaries.shape == (0, *whole[0, :first_action].shape)
