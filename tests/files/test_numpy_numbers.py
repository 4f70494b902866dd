"""NumPy's numbers, however small their type, mean what Python's do."""

import dataclasses
import json

import numpy as np

from solitaire_agents import TrainConfig, evaluate
from solitaire_env import Game, SolitaireVectorEnv, hint, load_rules, solve
from support.helpers import assert_same
from support.reports import games_of


def test_rules():
    table = load_rules("double-minerva").to_dict() | {"decks": 4, "reserve": 100, "draw": 3}
    small = {key: np.uint8(value) for key, value in table.items() if type(value) is int}
    rules = load_rules(table | small | {"takebacks": np.True_, "moves": np.str_("runs")})
    assert json.loads(json.dumps(rules.to_dict())) == table
    assert Game(rules, np.uint8(7)).position() == Game(table, 7).position()


def test_searches():
    game = Game("double-rail", 1_000_002)
    assert solve(game, np.int16(30_000), np.float16(600), megabytes=np.int32(4000)) == solve(game, 30_000)
    assert hint(game.copy(), np.False_, np.int16(15_000)) == hint(game.copy(), False, 15_000)


def test_environments():
    def play(number):
        envs = SolitaireVectorEnv("triple-minerva", number(100), threads=number(2), step_limit=number(100))
        return envs.reset(seed=number(1)), envs.step(np.zeros(100, number)), json.dumps(envs.env_options)

    assert_same(play(np.int8), play(int))


def test_configs():
    def config(whole, real):
        ppo = {"games": whole(100), "rollout_steps": whole(100), "imitation": real(0.5)}
        return TrainConfig(steps=whole(100), seed=whole(1), minutes=real(2), ppo=ppo, selfplay={"games": whole(9)})

    assert json.dumps(dataclasses.asdict(config(np.int8, np.float32))) == json.dumps(
        dataclasses.asdict(config(int, float))
    )


def test_evaluations(tmp_path):
    for number in (np.int8, int):

        def policy(observations, masks, number=number):
            return np.full(len(masks), -1, number)

        policy.env_options = {"step_limit": number(9)}
        budgets = {"hint_positions": number(100), "solver_positions": number(100), "seed": number(3)}
        agents, out = [policy, "hint", "solver"], tmp_path / number.__name__
        evaluate("triple-minerva", agents, number(2), split="validation", out=out, **budgets)
    assert games_of(tmp_path / "int8") == games_of(tmp_path / "int")
