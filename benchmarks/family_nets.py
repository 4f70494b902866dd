"""What the families' value nets gain over rules of thumb, on the same deals: python benchmarks/family_nets.py [SPLIT]

It plays the catalogue's games that have no net of their own, and for slots a rule set. The split is "test" unless told.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from solitaire_env import CATALOGUE, GAMES, Game, Rules, ValueNet, hint, load_rules, rule_set, solve
from solitaire_env._core.deals import SPLITS
from solitaire_env._plumbing.intervals import paired_counts, paired_interval
from solitaire_env._search.net import RulesOfThumb
from timers import print_table

DEALS, HINT_POSITIONS, SOLVER_POSITIONS = 10, 2000, 100_000


def hint_wins(game: Game, net: ValueNet | None) -> bool:
    while advice := hint(game, positions=HINT_POSITIONS, net=net):
        for move in advice.moves:
            game.play(move)
    return game.won


def solver_wins(game: Game, net: ValueNet | None) -> bool:
    return solve(game, SOLVER_POSITIONS, net=net).verdict == "won"


SEARCHES = {"Fair hint": hint_wins, "Solver": solver_wins}


def pairs_of(search: str, rules: Rules, deals: range) -> list[list[bool]]:
    """For each deal, whether it was won by rules of thumb, and by default."""
    nets = (RulesOfThumb(rules), None)
    return [[SEARCHES[search](Game(rules, deal), net) for net in nets] for deal in deals]


def row(search: str, name: str, pairs: list[list[bool]]) -> list[str]:
    before, after = np.transpose(pairs)
    low, high = paired_interval(*paired_counts(after, before))
    gain = f"{after.mean() - before.mean():+.1%} ({low:+.1%} to {high:+.1%})"
    return [f"{search}, {name}", f"{len(pairs):,}", f"{before.sum():,}", f"{after.sum():,}", gain]


if __name__ == "__main__":
    split, rows = sys.argv[1] if sys.argv[1:] else "test", []
    named = [load_rules(name) for name in CATALOGUE if name not in GAMES]
    with ProcessPoolExecutor() as pool:
        for search, family in itertools.product(SEARCHES, ("talon", "piles", "general", "slots")):
            games = [rules for rules in (rule_set(split) if family == "slots" else named) if rules.family == family]
            played = pool.map(pairs_of, itertools.repeat(search), games, itertools.repeat(SPLITS[split][:DEALS]))
            rows.append(row(search, f"{len(games)} {family} games", [*itertools.chain(*played)]))
    print_table(["Search", "Deals", "Won by rules of thumb", "Won by default", "Gain (95% interval)"], rows)
