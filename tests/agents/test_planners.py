import csv

import numpy as np
import pytest
import torch

from solitaire_agents import Lookahead, evaluate, verify_report
from solitaire_agents._evaluation.views import as_text
from solitaire_env import GAMES, Game, Simulator, SolitaireError, hint
from support.helpers import random_actions
from support.positions import built, variant
from support.reports import games_of
from support.user_agents import CARDS


def nothing(observations):
    return np.zeros(len(observations))


def planned_moves(planner, game):
    simulator = Simulator(game.rules, **planner.env_options)
    states = simulator.start([game])
    return simulator.moves_of(states, planner.plan(states, simulator))[0]


def test_a_planner_gets_guesses_and_the_report_gives_the_steps_that_it_took(tmp_path):
    class Counting:
        env_options, steps, stocks = {"actions": "progress", "peek": True}, 0, []

        def plan(self, states, simulator):
            own = Simulator(simulator.rules, **self.env_options)
            self.steps += len(simulator.successors(states).states) + len(own.successors(states).states)
            game = simulator.game(states[0])
            assert game.deal is None
            self.stocks.append(game.position()["stock"])
            return simulator.masks(states).argmax(axis=1)

    planner = Counting()
    summary = evaluate("single-rail", {"mine": planner, "greedy": "greedy"}, 5, split="validation", out=tmp_path)
    mine = summary["games"]["single-rail"]["agents"]["mine"]
    assert mine["simulator_steps"] == planner.steps > 0 and not mine["peeks"]
    assert planner.stocks[0] != Game("single-rail", 1_000_000).position()["stock"]
    for table in (as_text(summary), (tmp_path / "table.md").read_text(), (tmp_path / "report.html").read_text()):
        assert "Simulator steps" in table and f"{planner.steps / 5:,.0f}" in table
    rows = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    assert [row["mean_simulator_steps"] for row in rows] == [str(planner.steps / 5), ""]
    assert verify_report(tmp_path) == 10


def test_a_planner_by_name_plays_the_same_in_workers(tmp_path):
    for workers in (1, 2):
        agents = ["support.user_agents:planner"]
        evaluate("single-rail", agents, "60:70", split="validation", workers=workers, out=tmp_path / str(workers))
    assert games_of(tmp_path / "1") == games_of(tmp_path / "2")


@pytest.mark.parametrize("game", GAMES)
def test_lookahead_plays_the_same_when_unseen_cards_are_shuffled_and_in_any_batch(game):
    def peeking(observations):
        return (observations[:, :, 0] * observations[:, :, 4].astype(float)).sum(axis=1) / 1e4

    planner, rng = Lookahead(peeking, CARDS | {"peek": True}, 80), np.random.default_rng(0)
    simulator = Simulator(game, **planner.env_options)
    states = simulator.start(range(2_000_000, 2_000_012))
    for step in range(30):
        actions, masks = planner.plan(states, simulator), simulator.masks(states)
        assert np.array_equal(planner.plan(simulator.resample(states, step)[:2:-1], simulator), actions[:2:-1])
        assert masks[np.arange(12), actions].all()
        states, _ = simulator.step(states, actions if step % 2 else random_actions(masks, rng))


def test_lookahead_finds_what_takes_several_quiet_moves():
    # Sending the Jack of hearts home at once earns a card, but it is the only place for the Ten that blocks the rest.
    rules = variant("minerva", piles=("U", "U"), takebacks=False, passes=1)
    game = built(rules, "KS QS JS 9S TS | KH QH JH", stock="")
    assert planned_moves(Lookahead(nothing, CARDS, 1), game) == ["t1>f"]
    planner = Lookahead(nothing, CARDS, 200)
    while moves := planned_moves(planner, game):
        for move in moves:
            game.play(move)
    assert game.won


def test_lookahead_averages_over_guesses_past_a_reveal():
    tops = []

    def note_the_waste(observations):
        tops.extend(map(tuple, observations[(observations[:, :, 2] == 3) & (observations[:, :, 4] == 0)][:, :2]))
        return torch.zeros(len(observations), 1, requires_grad=True)

    planned_moves(
        Lookahead(note_the_waste, CARDS, 1, guesses=20), built("single-rail", "9C | 6H | 2S | 4D", waste="8D")
    )
    assert len(tops) == 20 and len(set(tops)) > 10


def test_more_search_wins_more():
    agents = {str(positions): Lookahead(nothing, CARDS, positions, guesses=1) for positions in (1, 100)}
    figures = evaluate("klondike-draw3", agents, 60, split="validation")["games"]["klondike-draw3"]["agents"]
    assert figures["100"]["mean_home"] > figures["1"]["mean_home"]
    assert figures["100"]["simulator_steps"] > 2 * figures["1"]["simulator_steps"]


@pytest.mark.parametrize("value", [lambda seen: seen, lambda seen: nothing(seen) * np.nan, lambda seen: None])
def test_a_wrong_value_function_is_named(value):
    with pytest.raises(SolitaireError, match=r"Lookahead failed on .* value must give \d+ finite numbers"):
        evaluate("single-rail", Lookahead(value, CARDS), 2, split="validation")


def test_a_torch_net_given_to_hint_is_pointed_to_lookahead():
    with pytest.raises(SolitaireError, match="Lookahead"):
        hint(Game("klondike", 0), net=torch.nn.Linear(1, 1))
