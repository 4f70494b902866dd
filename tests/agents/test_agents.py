import json
import zlib

import numpy as np
import pytest

from solitaire_agents import evaluate, load_agent
from solitaire_agents._runs.config import load_config, recipe_of
from solitaire_agents._runs.trained_policies import SHIPPED_POLICIES
from solitaire_env import GAMES, Game, SolitaireEnv, SolitaireError
from solitaire_env._search.net_records import SHIPPED_CHOOSERS, SHIPPED_FAMILY_NETS, SHIPPED_NETS, SHIPPED_RERANKERS
from support.exhaustive import count_progress_moves
from support.helpers import ROOT, follow_hints, output_of, start_python
from support.positions import built, variant

SAMPLE = ("double-minerva", "double-rail", "klondike", "freecell", "spider", "pyramid")


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=() if game in SAMPLE else pytest.mark.slow) for game in GAMES]
)
def test_the_shipped_agents_rank_as_they_should(game):
    summary = evaluate(game, ["random", "greedy", "ppo", "hint"], 150, split="validation", hint_positions=30)
    agents = summary["games"][game]["agents"]
    merit = {name: (agent["won"], agent["mean_home"]) for name, agent in agents.items()}
    assert merit["random"] < min(merit["ppo"], merit["hint"])
    assert merit["random"] < merit["greedy"] or game == "spider"  # where neither completes a run
    if game != "minerva":  # where they lie too close for so few deals
        assert merit["greedy"] < min(merit["ppo"], merit["hint"])
    assert not any(agent["illegal"] or agent["peeks"] for agent in agents.values())


@pytest.mark.parametrize("name", ["random", "greedy", "ppo", "hint"])
@pytest.mark.parametrize(
    "game",
    ["double-minerva", "double-rail", "klondike-draw3", "forty-thieves", "spider", "yukon", "pyramid", "tripeaks"],
)
def test_a_fair_agent_plays_the_same_when_unseen_cards_are_shuffled(name, game):
    agent = load_agent(name, game, hint_positions=700)
    env = SolitaireEnv(game, **agent.env_options)

    def choice(position):
        if agent.policy is None:
            return [agent.player.choose(Game.from_position(game, position))]
        observation, info = env.reset(options={"position": position})
        getattr(agent.policy, "seed", int)(zlib.crc32(observation))
        return env.moves_of(agent.policy(observation[None], info["action_mask"][None].astype(bool))[0])

    played = Game(game, 2)
    for step in range(50):
        moves = choice(played.position())
        assert choice(played.resample(step).position()) == moves
        for move in filter(None, moves):
            played.play(move)
        if not count_progress_moves(played):
            break


def test_the_hint_has_each_games_own_budget_unless_it_is_given_one():
    agents = [load_agent("hint", "golf"), load_agent("hint", "canfield"), load_agent("hint", "golf", hint_positions=9)]
    assert [agent.budget.split()[0] for agent in agents] == ["1,000,000", "15,000", "9"]
    games = [Game("golf", deal) for deal in range(8)]
    default, own, other = ([follow_hints(game.copy(), positions=n) for game in games] for n in (None, 10**6, 15_000))
    assert default == own != other


def test_greedy_follows_the_usual_advice():
    def first_moves(piles, waste):
        agent = load_agent("greedy", "single-rail")
        env = SolitaireEnv("single-rail", **agent.env_options)
        observation, _ = env.reset(options={"position": built("single-rail", piles, waste=waste).position()})
        return env.moves_of(agent.policy(observation[None], env.action_masks()[None])[0])

    assert first_moves("9C | 3H | 6S", "8D") == ["w>t0"]
    assert first_moves("9C | 3H | 6S", "JD") == ["draw"]
    assert first_moves("9C | 3H | 6S", "KD") == ["w>t3"]


SHIPPED = {
    "selfplay": (SHIPPED_NETS, SHIPPED_FAMILY_NETS),
    "chooser": (SHIPPED_CHOOSERS,),
    "reranker": (SHIPPED_RERANKERS,),
    "ppo": (SHIPPED_POLICIES,),
}


@pytest.mark.parametrize("agent", SHIPPED)
def test_shipped_weights_are_made_by_the_configs_in_the_repo(agent):
    configs = {path.stem: load_config(path) for path in (ROOT / "configs" / agent).iterdir()}
    records = {path.stem: json.loads(path.read_text()) for one in SHIPPED[agent] for path in one.glob("*.json")}
    assert configs.keys() == records.keys() and (configs.keys() >= set(GAMES) or agent in ("chooser", "reranker"))
    for name, config in configs.items():
        recorded = load_config(records[name]["config"])
        assert recipe_of(recorded) == recipe_of(config) and recorded.game == config.game == (config.game and name)
        for key in ("seed", "steps", "validation_deals", "validations"):
            assert getattr(recorded, key) == getattr(config, key)
        assert records[name]["training_seconds"] > 0


def test_shipped_weights_are_small():
    assert sum(path.stat().st_size for each in SHIPPED.values() for one in each for path in one.glob("*")) < 12 * 10**6


@pytest.mark.parametrize(
    ("source", "game", "cause"),
    [
        ("gready", "klondike", "Did you mean 'greedy'"),
        ("ppo", variant("klondike", draw=2), "no ppo agent ships"),
        (SHIPPED_POLICIES / "minerva.safetensors", "klondike", "is for minerva"),
        (ROOT / "README.md", "klondike", "not a safetensors file"),
        (ROOT / "docs", "klondike", "holds no weights"),
        ("nowhere:agent", "klondike", "No module named 'nowhere'"),
        ("math:pi", "klondike", "neither a policy"),
    ],
)
def test_a_wrong_agent_is_refused_with_the_cause(source, game, cause):
    with pytest.raises(SolitaireError, match=cause):
        load_agent(source, game)


def test_a_policy_refuses_another_observation():
    with pytest.raises(SolitaireError, match="with its env_options"):
        load_agent("ppo", "klondike").policy(SolitaireEnv("klondike").reset()[0][None], np.ones((1, 9), bool))


def test_playing_and_evaluating_never_import_torch():
    script = """
import sys, solitaire_agents
solitaire_agents.evaluate("klondike", ["ppo", "hint"], 2, split="validation")
print(sorted({"torch", "pygame", "ray", "matplotlib"} & set(sys.modules)))
"""
    assert output_of(start_python("-c", script)) == "[]\n"
