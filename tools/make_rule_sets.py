"""Choose the lists of generated games that `rule_set` gives, or count the generator's distinct games.

python tools/make_rule_sets.py [--count]

The lists have shipped and are frozen, so this never replaces them: it only says whether they come out the same again.
Its solver goes by rules of thumb, since the nets that guide it in generated games were trained on these lists.
"""

import collections
import functools
import itertools
import json
from collections.abc import Hashable, Iterator
from typing import Any

from solitaire_agents import evaluate
from solitaire_agents._commands.shell import command
from solitaire_agents._versions import versions
from solitaire_agents._workers import Workers, open_workers
from solitaire_env import GAMES, VALIDATION_DEALS, Rules, Simulator, generate_rules, load_rules
from solitaire_env._core.rule_sets import RULE_SETS, RULE_SETS_FORMAT
from solitaire_env._families.slots.state import slots_of
from solitaire_env._plumbing.files import read_json, write_atomically
from solitaire_env._seam.board import Board
from solitaire_env._search.net_records import blank_record
from solitaire_env._search.solver import solve_board

SIZES = {"test": 64, "validation": 32, "train": 1024}  # filled in this order
SHARES = {"talon": 3 / 8, "piles": 3 / 8, "sequence": 1 / 8, "pairs": 1 / 8}  # of each list
DEALS = VALIDATION_DEALS[:100]
POSITIONS = 20_000
# A game should be at least 30% winnable, with random play winning at most half as often. These leave room for luck.
FEWEST_SOLVED, MOST_RANDOM_SHARE = 40, 0.4
FIRST_LOOKS = {10: 1, 25: 6, 50: 15}  # a game is dropped early with fewer wins than this in so many deals
MOST_ACTIONS = 467  # as in Pyramid. A batch is padded to its game with most, and a few games have thousands
COUNTED = 100_000

Wins = tuple[int, int]  # of the solver, and of random play


@command
def main(arguments: list[str]) -> None:
    if arguments == ["--count"]:
        count_distinct()
        return
    lists: dict[str, dict[int, Wins]] = {split: {} for split in SIZES}
    with open_workers(None) as pool:
        for kind, share in SHARES.items():
            kept = worth_playing(kind, pool)
            for split, size in SIZES.items():
                lists[split] |= itertools.islice(kept, round(size * share))
    lists = {split: dict(sorted(games.items())) for split, games in lists.items()}
    record: dict[str, Any] = {"format": RULE_SETS_FORMAT, "command": "python tools/make_rule_sets.py"}
    record |= {"versions": versions(), "games": {split: [*games] for split, games in lists.items()}}
    for place, agent in enumerate(("solver", "random-progress")):
        record[f"{agent} wins"] = {split: [wins[place] for wins in games.values()] for split, games in lists.items()}
    if RULE_SETS.exists():
        outcome = "the same" if read_json(RULE_SETS)["games"] == record["games"] else "other"
        print(f"The lists already ship, and stay as they are. This time {outcome} games were chosen.")
    else:
        write_atomically(RULE_SETS, json.dumps(record, separators=(",", ":")) + "\n")


def worth_playing(kind: str, pool: Workers) -> Iterator[tuple[int, Wins]]:
    numbers, tried = itertools.tee(new_games(kind))
    for number, wins in zip(numbers, pool.map(try_game, None, tried), strict=True):
        if wins is not None:
            print(f"generated-{number}: the solver won {wins[0]}, and random play {wins[1]}", flush=True)
            yield number, wins


def new_games(kind: str) -> Iterator[int]:
    """The numbers of the games of this kind that are neither built in nor met before."""
    met = {essence_of(load_rules(game)) for game in GAMES}
    for number in itertools.count():
        rules = generate_rules(number)
        if kind in (rules.family, rules.remove) and (essence := essence_of(rules)) not in met:
            met.add(essence)
            yield number


def try_game(shared: None, number: int) -> Wins | None:
    rules, solved = generate_rules(number), 0
    if Simulator(rules, actions="progress").action_space.n > MOST_ACTIONS:
        return None
    summary = evaluate(rules, "random-progress", deal_numbers=DEALS)
    by_chance = summary["games"][rules.name]["agents"]["random-progress"]["won"]
    needed, no_net = max(FEWEST_SOLVED, by_chance / MOST_RANDOM_SHARE), blank_record(rules)
    for tried, deal in enumerate(DEALS):
        if solved < FIRST_LOOKS.get(tried, 0) or solved + len(DEALS) - tried < needed:
            return None
        solved += solve_board(Board.dealt(rules, deal), no_net, POSITIONS)[0] == "won"
    return (solved, by_chance) if solved >= needed else None


def essence_of(rules: Rules) -> Hashable:
    """The same for two games that differ only in the order of their piles, or in keys that change nothing there."""
    keys = {key: value for key, value in vars(rules).items() if key in rules.to_dict().keys() - {"name", "title"}}
    if rules.layout:
        return frozenset({**keys, "layout": _covering(rules.layout), "first_card": _first_rank(rules)}.items())
    build = "same-suit" if rules.suits == 1 else rules.build
    # Supermoves only save single moves. And a run of one suit is any run, or no run, where suits are so built.
    in_suit = {"same-suit": "runs", "alternate-colours": "one-card"}.get(str(build), rules.moves)
    moves = {"supermoves": "one-card", "same-suit-runs": in_suit}.get(str(rules.moves), rules.moves)
    return frozenset({**keys, "piles": tuple(sorted(rules.piles)), "build": build, "moves": moves}.items())


def _first_rank(rules: Rules) -> str | None:
    return rules.first_card[0] if rules.first_card and not rules.wrap else None


@functools.cache
def _covering(layout: tuple[str, ...]) -> Hashable:
    """Each slot by all that lies over it, whatever its place in the drawing."""
    slots, described = slots_of(layout), dict[int, int]()
    for number in reversed(range(len(slots))):
        described[number] = hash((slots[number].dealt, *sorted(described[over] for over in slots[number].covered_by)))
    return tuple(sorted(described.values()))


def count_distinct() -> None:
    distinct = {essence_of(rules): rules.family for rules in map(generate_rules, range(COUNTED))}
    print(
        f"The first {COUNTED:,} numbers give {len(distinct):,} distinct games:", collections.Counter(distinct.values())
    )


if __name__ == "__main__":
    main()
