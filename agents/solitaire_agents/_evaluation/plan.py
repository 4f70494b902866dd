"""What an evaluation plays: its games, agents and starting positions, and how that is cut into fixed tasks."""

import dataclasses
import functools
import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from solitaire_agents._agents.agent import Agent
from solitaire_agents._agents.loading import load_agent
from solitaire_env import Game, Rules, SolitaireError
from solitaire_env._deals import SPLITS
from solitaire_env._errors import brief, check_choice, check_keys
from solitaire_env._files import PathLike, blame, read_json_lines
from solitaire_env._game.position import check_game

# A policy plays this many games side by side; a player, being slower, is given fewer at a time.
POLICY_TASK = 256
PLAYER_TASK = 4


class Start(NamedTuple):
    """Where a game begins: a deal, or the position at an index of a positions file."""

    number: int
    position: Mapping[str, Any] | None = None

    def game(self, rules: Rules) -> Game:
        return Game(rules, self.number) if self.position is None else Game.from_position(rules, self.position)

    def keys(self) -> dict[str, Any]:
        """How a line of `games.jsonl` names it."""
        return {"deal": self.number} if self.position is None else {"start": self.position, "index": self.number}

    @classmethod
    def of_record(cls, record: Mapping[str, Any]) -> "Start":
        return cls(record["deal"]) if "deal" in record else cls(record["index"], record["start"])


def deal_range(deals: int | str | range, split: str) -> range:
    """The deal numbers for `N` or `A:B`, which count from the start of a split."""
    numbers = SPLITS[check_choice("split", split, SPLITS)]
    text = f"{deals.start}:{deals.stop}" if isinstance(deals, range) and deals.step == 1 else str(deals)
    match = re.fullmatch(r"(?:([0-9]{1,19}):)?([0-9]{1,19})", re.sub(r"[\s_]", "", text))
    if not match or int(match[1] or 0) >= int(match[2]):
        raise SolitaireError(f"deals must be a count above 0, or A:B with A below B, not {brief(deals)}")
    if numbers.start + int(match[2]) > numbers.stop:
        raise SolitaireError(
            f"the {split} split has only {numbers.stop - numbers.start:,} deals, so {text} is beyond it"
        )
    return numbers[int(match[1] or 0) : int(match[2])]


def read_starts(path: PathLike, rules: Rules) -> Iterator[Start]:
    """The `start` of each line of a JSON Lines file, checked. Other keys are notes, as in a `games.jsonl`."""
    for index, (where, line) in enumerate(read_json_lines(path)):
        with blame(where):
            check_keys("the line", line, None, required=["start"])
            check_game(rules, line.get("game"))
            position = Game.from_position(rules, line["start"]).position()
        yield Start(index, position)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a worker needs to play any task."""

    games: tuple[Rules, ...]
    sources: Mapping[str, Any]  # by agent name, what `load_agent` takes
    deals: range | None
    positions: PathLike | None
    seed: int
    sample: bool
    hint_positions: int
    solver_positions: int
    token: str  # tells this evaluation's loaded agents from an earlier one's

    def agent(self, rules: Rules, name: str) -> Agent:
        loaded = _loaded_agents(self.token)
        if (rules.name, name) not in loaded:
            budgets = {"hint_positions": self.hint_positions, "solver_positions": self.solver_positions}
            agent = load_agent(self.sources[name], rules, sample=self.sample, **budgets)
            loaded[rules.name, name] = dataclasses.replace(agent, name=name)
        return loaded[rules.name, name]

    def starts(self, rules: Rules) -> Iterator[Start]:
        return map(Start, self.deals or ()) if self.positions is None else read_starts(self.positions, rules)

    def describe_starts(self) -> dict[str, Any]:
        """For the report's settings. This checks every position before any is played."""
        if self.deals is not None:
            return {"deals": [[self.deals.start, self.deals.stop]]}
        digest, count = hashlib.sha256(), 0
        for start in self.starts(self.games[0]):
            digest.update(json.dumps(start.position).encode())
            count += 1
        if count == 0:
            raise SolitaireError(f"{self.positions} holds no positions")
        return {"positions": {"count": count, "sha256": digest.hexdigest()}}

    def tasks(self, rules: Rules, name: str, done: int) -> Iterator["Task"]:
        """An agent's tasks in one game, without those that its first `done` games cover.

        Cuts fall on multiples of the task size, so that separate ranges of deals are cut as their union would be.
        """
        size = PLAYER_TASK if self.agent(rules, name).policy is None else POLICY_TASK
        passed = 0
        for _, starts in itertools.groupby(self.starts(rules), lambda start: start.number // size):
            task = Task(rules, name, tuple(starts), max(0, done - passed))
            passed += len(task.starts)
            if passed > done:
                yield task


class Task(NamedTuple):
    rules: Rules
    agent: str
    starts: Sequence[Start]
    recorded: int = 0  # how many of these games an interrupted run already wrote


@functools.lru_cache(maxsize=1)
def _loaded_agents(token: str) -> dict[tuple[str, str], Agent]:
    return {}
