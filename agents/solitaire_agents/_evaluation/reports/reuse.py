"""Whether a folder's earlier games are this evaluation's. Code and the weights that it loads can change under one
name, so the only way to know is to play some again.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.log import GAMES, ReportFolder
from solitaire_agents._evaluation.play.records import Record, name_of, same_play
from solitaire_agents._evaluation.reports.ledger import Ledger, Tally
from solitaire_agents._evaluation.tasks import Plan, Task
from solitaire_env import Rules, SolitaireError

REUSE = ("checked", "all", "none")
START_AFRESH = "Choose another --out, or discard them with --reuse none (from Python, reuse='none')."
KEEP_REGARDLESS = "To go on with them regardless, give --reuse all (reuse='all')."
_SECONDS = 10  # games that took no longer than this are all played again
_LEAST_SHARE, _FEWEST_GAMES = 10, 16  # of each agent's: one in ten, and sixteen

Play = Callable[[Rules, str, Iterable[Task]], Iterator[Record]]


def other_servers(earlier: Mapping[str, Any], agents: Mapping[str, Any]) -> dict[str, str]:
    """By name, why each `ChatModel` among the same agents may not be the one that it was."""
    doubts = {}
    for name, agent in agents.items():
        before, now = (each.get("text", {}).get("seals") for each in (earlier[name], agent))
        if before != now:
            is_same_server = before and now and before["server"] == now["server"]
            unsure = "another server" if before and now else "a server that was not recorded"
            doubts[name] = "other values in its request" if is_same_server else unsure
    return doubts


def check_seals(folder: Path, earlier: Mapping[str, Any], agents: Mapping[str, Any], reuse: str) -> list[str]:
    """Refuse replies from another server, or if they are to be kept regardless, return notes that say so."""
    doubts = other_servers(earlier, agents)
    for name, doubt in doubts.items() if reuse != "all" else ():
        raise SolitaireError(f"{folder} holds replies that {name} gave with {doubt}. {START_AFRESH} {KEEP_REGARDLESS}")
    return [f"Some replies of {name} were given with {doubt}." for name, doubt in doubts.items()]


def replay_sample(plan: Plan, folder: ReportFolder, ledger: Ledger, play: Play) -> int:
    """Refuse the folder unless its games, which must be in order, play the same again. Returns how many were tried."""
    seconds_each = _SECONDS / max(1, sum(tally.played > 0 for tally in ledger.tallies.values()))
    stored, replayed = folder.records(GAMES), 0
    for rules, name in plan.pairs():
        agent = plan.cast.agent(rules, name)
        if agent.text is not None:  # its calls cost money, and seldom repeat
            continue
        for record in play(rules, name, _sample(plan, rules, name, ledger.tallies[rules.name, name], seconds_each)):
            place = ledger.place_of(record)
            if not same_play(record, next(old for old in stored if ledger.place_of(old) == place)):
                raise SolitaireError(
                    f"{folder.path} holds games that {name} no longer plays: {name_of(record)} went otherwise when "
                    f"played again, so the agent has changed, or draws at random without `seed`. {START_AFRESH} "
                    f"{KEEP_REGARDLESS}"
                )
            replayed += agent._kept_games is None  # a counted run's games are only read again
    return replayed


def _sample(plan: Plan, rules: Rules, name: str, tally: Tally, seconds: float) -> Iterator[Task]:
    if tally.played:
        stride = min(math.ceil(tally.microseconds / 1e6 / seconds), _LEAST_SHARE, tally.played // _FEWEST_GAMES)
        tasks = enumerate(plan.tasks(rules, name, tally.has))
        yield from (task for index, task in tasks if index % max(1, stride) == 0)
