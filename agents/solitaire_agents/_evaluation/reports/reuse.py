"""Whether a folder's earlier games are this evaluation's. Code and the weights that it loads can change under one
name, so the only way to know is to play some again.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from solitaire_agents._evaluation.play.plan import Plan, Task
from solitaire_agents._evaluation.play.records import Record, name_of, same_play
from solitaire_agents._evaluation.reports.folder import GAMES, ReportFolder
from solitaire_agents._evaluation.reports.ledger import Ledger, Tally
from solitaire_env import Rules, SolitaireError

REUSE = ("checked", "all", "none")
START_AFRESH = "Choose another --out, or discard them with --reuse none (from Python, reuse='none')."
_SECONDS = 10  # games that took no longer than this are all played again
_LEAST_SHARE, _FEWEST_GAMES = 10, 16  # of each agent's: one in ten, and sixteen

Play = Callable[[Rules, str, Iterable[Task]], Iterator[Record]]


def replay_sample(plan: Plan, folder: ReportFolder, ledger: Ledger, play: Play) -> int:
    """Refuse the folder unless its games, which must be in order, play the same again. Returns how many were tried."""
    seconds_each = _SECONDS / max(1, sum(tally.played > 0 for tally in ledger.tallies.values()))
    stored, replayed = folder.records(GAMES), 0
    for rules, name in plan.pairs():
        if plan.cast.agent(rules, name).text is not None:  # its calls cost money, and seldom repeat
            continue
        for record in play(rules, name, _sample(plan, rules, name, ledger.tallies[rules.name, name], seconds_each)):
            place = ledger.place_of(record)
            if not same_play(record, next(old for old in stored if ledger.place_of(old) == place)):
                raise SolitaireError(
                    f"{folder.path} holds games that {name} no longer plays: {name_of(record)} went otherwise when "
                    f"played again, so the agent has changed, or draws at random without `seed`. {START_AFRESH} "
                    "To go on with them regardless, give --reuse all (reuse='all')."
                )
            replayed += 1
    return replayed


def _sample(plan: Plan, rules: Rules, name: str, tally: Tally, seconds: float) -> Iterator[Task]:
    if tally.played:
        stride = min(math.ceil(tally.microseconds / 1e6 / seconds), _LEAST_SHARE, tally.played // _FEWEST_GAMES)
        tasks = enumerate(plan.tasks(rules, name, tally.has))
        yield from (task for index, task in tasks if index % max(1, stride) == 0)
