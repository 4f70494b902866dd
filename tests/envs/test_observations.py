import numpy as np
import pytest

from solitaire_env import GAMES, Game, SolitaireEnv, SolitaireVectorEnv, load_rules
from support import reference
from support.aces_up import ACES_UP
from support.helpers import assert_same, random_actions
from support.positions import (
    BUILDING_GAMES,
    WASTE_GAMES,
    built,
    general_rules,
    piles_rules,
    random_rules,
    slots_rules,
    starts,
)

EVERY_RULES = [*map(load_rules, WASTE_GAMES), *map(random_rules, range(30)), *piles_rules(14), *slots_rules(12)]
EVERY_RULES += general_rules(20)


@pytest.mark.parametrize("observation", ["features", "cards", "actions", "tokens"])
@pytest.mark.parametrize("actions", ["moves", "progress"])
@pytest.mark.parametrize("peek", [False, True])
def test_observations_stay_in_their_space_and_show_unseen_cards_only_when_peeking(actions, observation, peek):
    rng = np.random.default_rng(0)
    for rules in [*EVERY_RULES, *(ACES_UP if observation != "actions" else [])]:
        options = {"actions": actions, "observation": observation, "peek": peek, "autoreset_mode": "Disabled"}
        envs, shuffled = SolitaireVectorEnv(rules, 8, **options), SolitaireVectorEnv(rules, 8, **options)
        positions = [game.position() for seed in (0, 1) for game in starts(rules, seed)]
        observations, info = envs.reset(options={"position": positions})
        shuffled.reset()
        gave_away = False
        for step in range(80):
            assert observations in envs.observation_space and info["action_mask"].any(axis=1).all()
            shuffled.set_state(envs.get_state())
            other_observations, other_info = shuffled.resample(step)
            assert_same({**info, "illegal": 0}, {**other_info, "illegal": 0})
            gave_away |= not np.array_equal(observations, other_observations)
            observations, *_, info = envs.step(random_actions(info["action_mask"], rng))
        assert gave_away == (peek and any("unseen:" in str(Game.from_position(rules, start)) for start in positions))


@pytest.mark.parametrize("name", [*BUILDING_GAMES, *ACES_UP])
def test_the_cards_table_holds_all_that_a_fair_player_knows(name):
    env, rng = SolitaireEnv(name, observation="cards", actions="progress"), np.random.default_rng(0)
    table, info = env.reset(seed=0)
    ended = False
    while not ended:
        position, places = env.game.position(), {}
        for rank, suit, place, pile, _, face_up, _ in table.tolist()[::-1]:
            card = reference.RANKS[rank - 1] + "CDHS"[suit - 1] if rank else "?"
            places.setdefault((place, pile), []).append(card)
            assert face_up == (card != "?" and place != 2)
        for index, pile in enumerate(position["tableau"]):
            assert places.get((0, index), []) == ["?" if card[0] == "#" else card for card in pile]
        stock = position["stock"] if position["redeals_used"] else ["?"] * len(position["stock"])
        assert [places.get((place, 0), []) for place in (1, 2, 3)] == [position["reserve"], stock, position["waste"]]
        cells = position.get("cells", [])
        assert [places.get((5, index), [None])[0] for index in range(len(cells))] == cells
        assert (table[:, 2] == 4).sum() == info["home"]
        table, _, ended, _, info = env.step(random_actions(info["action_mask"], rng))


@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_every_legal_action_has_a_row_and_no_other(actions):
    for name in GAMES:
        envs, rng = SolitaireVectorEnv(name, 16, observation="actions", actions=actions), np.random.default_rng(0)
        envs.reset(seed=0)
        for _ in range(100):
            observations, *_, info = envs.step(random_actions(envs.action_masks(), rng))
            ended = envs.ended  # as is a deal of Black Hole that has no first move
            rows = envs.layout.observation["actions"].of(observations)
            assert np.array_equal(rows.any(axis=2)[~ended], info["action_mask"][~ended])


def named(env, observation, field, *index):
    described = env.layout.observation[field]
    return dict(zip(described.columns, described.of(observation)[index].tolist(), strict=True))


def test_the_layout_names_the_features():
    env = SolitaireEnv("minerva")
    game = built("minerva", "#2C #3C 9H 8S | TS", waste="4D", reserve="AH", home={"S": [6]})
    observation, info = env.reset(options={"position": game.position()})
    pile = named(env, observation, "piles", 0)
    assert [pile[column] * 13 for column in ("top_rank", "top_gap", "base_rank", "run_length")] == pytest.approx(
        [8, 1, 9, 2]
    )
    assert (pile["top_spades"], pile["base_fits"], pile["face_down"], pile["beneath_rank"]) == (1, 1, 2 / 8, 0)
    assert named(env, observation, "waste", 0)["diamonds"] == named(env, observation, "reserve", 0)["hearts"] == 1
    assert named(env, observation, "counts")["home"] == pytest.approx(6 / 52)
    assert np.array_equal(env.layout.observation["action_mask"].of(observation), info["action_mask"])
    assert sum(np.prod(field.shape) for field in env.layout.observation.values()) == len(observation)


def test_the_layout_names_an_actions_features():
    env = SolitaireEnv("klondike", observation="actions")
    observation, _ = env.reset(options={"position": built("klondike", "#2C #3C 9H 8S | TS").position()})
    row = named(env, observation, "actions", env.actions_of(["t0>t1x2"])[0])
    expected = {"from_tableau": 1, "home": 0, "turns_up": 1, "source_face_down": 2, "cards_carried": 2, "rank": 9}
    assert row.items() >= expected.items()
    assert named(env, observation, "counts")["stock"] == len(env.game.position()["stock"])


@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_unseen_cards_change_no_picture(render_mode):
    for name in (*GAMES, *ACES_UP):
        env = SolitaireEnv(name, render_mode=render_mode)
        frames = []
        for game in (Game(name, 0), Game(name, 0).resample(0), Game(name, 1)):
            env.reset(options={"position": game.position()})
            frames.append(env.render())
        assert np.array_equal(frames[0], frames[1]) and not np.array_equal(frames[0], frames[2])
