"""Any input gives a valid value or our own error, and whatever is accepted can be played and solved."""

import contextlib
import dataclasses
import random

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solitaire_agents import TrainConfig
from solitaire_agents._evaluation.starts import deal_range
from solitaire_agents._runs.config import load_config
from solitaire_env import Game, SolitaireEnv, SolitaireError, hint, load_rules, solve
from solitaire_env._plumbing.files import read_json, read_json_lines, read_toml
from support import reference
from support.families import wins
from support.helpers import random_actions
from support.positions import PILES_GAMES, random_position

WORDS = st.sampled_from(["AS", "#10h", "Ks", "U", "DU", "C", "king", "unlimited", "ppo", "games", "klondike"])
SCALARS = st.none() | st.booleans() | st.integers() | st.integers(-1, 14) | st.floats() | st.text(max_size=5) | WORDS
ANYTHING = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=8) | st.dictionaries(WORDS, inner), max_leaves=10
)
RULES = st.fixed_dictionaries(
    {
        "decks": st.integers(1, 4),
        "piles": st.lists(st.just("") | st.text("DU", max_size=60).map("{}U".format), min_size=1, max_size=16),
        "reserve": st.integers(0, 4) | st.integers(0, 208),
        "build": st.sampled_from(["alternate-colours", "any-suit", "same-suit"]),
        "moves": st.sampled_from(["runs", "one-card"]),
        "empty": st.sampled_from(["king", "anything"]),
        "draw": st.integers(1, 13),
        "passes": st.integers(1, 99) | st.just("unlimited"),
        "takebacks": st.booleans(),
    }
)


PILES_RULES = st.fixed_dictionaries(
    {
        "decks": st.integers(1, 4),
        "piles": st.lists(st.just("") | st.text("DU", max_size=60).map("{}U".format), min_size=1, max_size=16),
        "build": st.sampled_from(["alternate-colours", "any-suit", "same-suit"]),
        "moves": st.sampled_from(["runs", "one-card", "supermoves", "same-suit-runs", "groups"]),
        "empty": st.sampled_from(["king", "anything"]),
        "draw": st.just("row"),
        "cells": st.integers(0, 8),
        "suits": st.sampled_from([4, 2, 1]),
        "home": st.sampled_from(["cards", "runs"]),
    }
)


def changed(table):
    """The table with one value replaced by anything."""
    return st.builds(lambda key, value: {**table, key: value}, st.sampled_from([*table, "format", "game"]), ANYTHING)


def exercise(game):
    solution, advice = solve(game, 300), hint(game, positions=600)
    assert solution.verdict != "won" or wins(game.rules, game.position(), solution.moves)
    assert advice is None or advice.move in game.legal_moves()
    assert game._repr_png_().startswith(b"\x89PNG")
    rng = np.random.default_rng(0)
    for actions, observation in (("moves", "features"), ("progress", "actions"), ("moves", "cards")):
        env = SolitaireEnv(game.rules, actions=actions, observation=observation, peek=True)
        env.reset(options={"position": game.position()})
        for _ in range(30):
            assert env.step(random_actions(env.action_masks(), rng))[0] in env.observation_space
        assert reference.every_card(env.game.position()) == reference.every_card(game.position())


@given(RULES | PILES_RULES, st.integers(0, 208))
@settings(max_examples=220)
def test_any_accepted_rules_and_position_can_be_played_and_solved(table, cards_out):
    try:
        rules = load_rules(table)
    except SolitaireError as error:
        assert "cards" in str(error) or "reserve" in str(error)
        return
    exercise(Game(rules, cards_out))
    exercise(Game.from_position(rules, random_position(rules, random.Random(0), min(cards_out, rules.cards))))


@given(changed(load_rules("minerva").to_dict()) | changed(dataclasses.asdict(PILES_GAMES["freecell"])) | ANYTHING)
def test_rules(table):
    with contextlib.suppress(SolitaireError):
        rules = load_rules(table)
        assert load_rules(rules.to_dict()) == rules


SOLVITAIRE = {"tableau piles": [["AS"]] * 7, "stock": [], "waste": [], "reserve": [], "foundations": []}


@given(changed(Game("minerva", 0).position()) | changed(SOLVITAIRE) | ANYTHING)
def test_positions(position):
    with contextlib.suppress(SolitaireError):
        assert len(reference.every_card(Game.from_position("minerva", position).position())) == 52


@given(changed(Game(PILES_GAMES["freecell"], 0).position()))
def test_positions_with_cells(position):
    with contextlib.suppress(SolitaireError):
        assert len(reference.every_card(Game.from_position(PILES_GAMES["freecell"], position).position())) == 52


@given(changed(dataclasses.asdict(TrainConfig())) | ANYTHING)
def test_configs(table):
    with contextlib.suppress(SolitaireError):
        config = load_config(table)
        assert load_config(dataclasses.asdict(config)) == config


@given(st.text("wrtfx>0159HhA♥ ", max_size=9) | ANYTHING)
def test_moves(move):
    game = Game("minerva", 1)
    before = game.position()
    try:
        game.play(move)
    except SolitaireError:
        assert game.position() == before
    else:
        assert game.position() in [
            reference.play(game.rules, before, m) for m in reference.legal_moves(game.rules, before)
        ]


@given(st.text("0123456789:-_ ", max_size=25) | ANYTHING)
def test_ranges_of_deals(deals):
    with contextlib.suppress(SolitaireError):
        assert 0 < len(deal_range(deals, "test")) <= 10**6


@given(st.binary() | st.text("[]{}\"':=,.#\\\n a1").map(str.encode))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_files(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    for read in (read_toml, read_json, lambda path: list(read_json_lines(path))):
        try:
            read(tmp_path / "file")
        except SolitaireError as error:
            assert str(tmp_path / "file") in str(error)
