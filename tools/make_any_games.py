"""Fix Solitaire-Any's games, with the solver's wins in each.

python tools/make_any_games.py

The protocol has shipped and is frozen, so this never replaces it: it only says whether it comes out the same again.
"""

import dataclasses
import json

import numpy as np
from scipy.optimize import linear_sum_assignment

from solitaire_agents import evaluate, load_agent
from solitaire_agents._benchmark import ANY_GAMES
from solitaire_agents._commands.shell import command
from solitaire_agents._policies.baselines import HintPlayer
from solitaire_agents._versions import versions
from solitaire_agents._workers import open_workers
from solitaire_env import GAMES, Rules, load_rules, rule_set
from solitaire_env._core.rule_sets import RULE_SETS
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.files import read_json, write_atomically
from solitaire_env._search.net import RulesOfThumb

DEALS = 100
BASELINES = ("eager", "greedy", "linear")
_OTHER_KIND = 1000  # the distance between games of different families, or numbers of decks


@command
def main(arguments: list[str]) -> None:
    lists = {"test": rule_set("test"), "named": [*map(load_rules, GAMES)], "seen": matching_games()}
    solver_wins = {name: {rules.name: solved_deals(rules) for rules in games} for name, games in lists.items()}
    if ANY_GAMES.exists():
        outcome = "the same" if read_json(ANY_GAMES)["solver_wins"] == solver_wins else "other"
        print(f"The protocol already ships, and stays as it is. This time it came to {outcome} games and wins.")
        return
    made = {"format": 1, "command": "python tools/make_any_games.py", "versions": versions()}
    write_atomically(ANY_GAMES, json.dumps({**made, "deals": DEALS, "solver_wins": solver_wins}, indent=1) + "\n")


def solved_deals(rules: Rules) -> int:
    """The solver is guided as it was when the protocol was frozen: in generated games, by rules of thumb."""
    solver = load_agent("solver", rules)
    assert isinstance(solver.player, HintPlayer)
    net = None if rules.built_in else RulesOfThumb(rules)
    solver = dataclasses.replace(solver, player=dataclasses.replace(solver.player, net=net))
    return evaluate(rules, solver, DEALS, workers=None)["games"][rules.name]["agents"]["solver"]["won"]


def matching_games() -> list[Rules]:
    """For each test game in turn, a training game of its kind that is as hard, for the solver and the baselines."""
    test, train = rule_set("test"), rule_set("train")
    distances = np.square(hardness("test")[:, None] - hardness("train")).sum(axis=2)
    distances += [[_OTHER_KIND * ((a.family, a.decks) != (b.family, b.decks)) for b in train] for a in test]
    return [train[index] for index in linear_sum_assignment(distances)[1]]


def hardness(split: str) -> Array:
    """For each game, the solver's share of validation deals, and each baseline's wins over the solver's."""
    stored = read_json(RULE_SETS)
    with open_workers(None) as pool:
        wins = np.column_stack(
            [[*pool.map(baselines_wins, None, rule_set(split))], stored["random-progress wins"][split]]
        )
    solved = np.array(stored["solver wins"][split])[:, None]
    return np.hstack([solved / DEALS, wins / solved])


def baselines_wins(shared: None, rules: Rules) -> list[int]:
    agents = evaluate(rules, BASELINES, DEALS, split="validation")["games"][rules.name]["agents"]
    return [agents[name]["won"] for name in BASELINES]


if __name__ == "__main__":
    main()
