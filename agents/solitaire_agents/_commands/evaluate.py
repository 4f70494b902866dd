"""`solitaire-evaluate`."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from solitaire_agents._commands.shell import command, progress_bar, read_flags, refuse_flags
from solitaire_agents._evaluation.benchmark import benchmark
from solitaire_agents._evaluation.datasets import export_dataset
from solitaire_agents._evaluation.evaluate import evaluate, evaluate_puzzles
from solitaire_agents._evaluation.games import AgentError
from solitaire_agents._evaluation.log import SETTINGS
from solitaire_agents._evaluation.run import add_handover
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tasks import CONCURRENCY
from solitaire_agents._evaluation.verify import audit, merge_reports
from solitaire_agents._evaluation.views import as_text
from solitaire_agents._policies.loader import USUAL_AGENTS
from solitaire_agents._runs.trained_policies import GENERALIST
from solitaire_env import GAMES, SOLVER_POSITIONS, SolitaireError
from solitaire_env._for_agents import LEVELS, LISTED, PUZZLE_GAMES, QUICK_POSITIONS, load_games

_FIXED_BY_BENCHMARK = (
    *("deals", "deal_numbers", "positions"),
    *("solver_positions", "mistakes", "handover", "max_steps", "max_bad_replies"),
)
_FOR_BENCHMARK = ("train", "seeds")
_FOR_PUZZLES = ("kind", "level", "count")
_ALSO_FOR_PUZZLES = ("puzzles", "game", "agents", "split", "seed", "out", "reuse", "concurrency", "verify")
_NOT_FOR_PLAY = ("game", "benchmark", "puzzles", "verify", "merge", "export", "dataset", *_FOR_BENCHMARK, *_FOR_PUZZLES)


@dataclasses.dataclass(frozen=True)
class DatasetFlags:
    """For --export: the dataset's id, and the options of the environment that it is for."""

    id: str | None = None
    """Such as solitaire/klondike/hint-v0."""
    actions: Literal["moves", "progress"] = "moves"
    observation: Literal["features", "cards", "actions", "tokens"] = "features"
    reward: Literal["shaped", "cards", "win"] = "shaped"
    repeats: bool = False
    peek: bool = False


@dataclasses.dataclass(frozen=True)
class Flags:
    """Play agents on the same deals, and compare them."""

    game: tuple[str, ...] = ("double-minerva",)
    """Games' names or rules files; `all`, for those with weights of their own; `catalogue`; or a rule set."""
    agents: tuple[str, ...] = USUAL_AGENTS
    """Built-in agents (also random-progress, eager, linear and generalist), runs, folders of runs, or module:name."""
    deals: str | None = None
    """N for the split's first N deals (100 unless told), or A:B for those from A up to B."""
    split: Literal["test", "validation", "train"] | None = None
    """test, unless told."""
    deal_numbers: tuple[int, ...] = ()
    """These very deals, in place of --deals and --split."""
    positions: str | None = None
    """A file of positions, in any format, to play instead of deals."""
    seed: int = 0
    """For agents that play at random."""
    out: str | None = None
    """A folder for the games and the report. The same command goes on with an unfinished one."""
    reuse: Literal["checked", "all", "none"] = "checked"
    """Keep the games already in --out if a sample plays the same again, or all of them regardless, or none."""
    sample: bool = False
    """Have trained policies draw their actions, not take the best."""
    hint_positions: int | None = None
    """The fair hint's budget for each turn. By default each game has its own."""
    solver_positions: int = SOLVER_POSITIONS
    """The solver's budget for each deal."""
    mistakes: bool = False
    """Find where each game that the solver wins was thrown away. This adds the solver to the agents."""
    handover: bool = False
    """Have the fair hint take each game over, to show where wins go. Given with only --out, it adds to that report."""
    max_steps: int | None = None
    """Cut each game short after so many actions, moves or replies."""
    max_bad_replies: int | None = None
    """End a game after so many bad replies or illegal actions in a row. For a text agent it is 3 unless told."""
    concurrency: int = CONCURRENCY
    """How many games a text agent plays at once, or puzzles it is asked."""
    workers: int | None = None
    """Processes. By default, one for each core."""
    ray: str | None = None
    """Play on Ray: given alone for a local one, or with a cluster's address."""
    benchmark: Literal["learning", "open", "any"] | None = None
    """Score --agents on a track of Solitaire-1M, or on Solitaire-Any. With --split or --game, it is only a trial."""
    train: bool = False
    """With --benchmark: each module:name of --agents is a function learn(task, seed), to run and count."""
    seeds: int | None = None
    """With --train: how many seeds, which is 3 unless told."""
    puzzles: bool = False
    """Score --agents on puzzles, beside random and greedy. Unless --game is given, it takes all five games."""
    kind: tuple[Literal["line", "move"], ...] = ("line", "move")
    """With --puzzles: those that ask for a whole line, or for one move."""
    level: tuple[int, ...] = LEVELS
    """With --puzzles: their levels."""
    count: int = LISTED
    """With --puzzles: the first so many of each game, kind and level."""
    verify: str | None = None
    """Instead of playing, replay every game of this report and confirm its figures."""
    merge: tuple[str, ...] = ()
    """Instead of playing, join these reports on separate deals into --out."""
    export: str | None = None
    """Instead of playing, turn this report's games into the Minari dataset --dataset.id: one --game's, by one agent."""
    dataset: DatasetFlags = dataclasses.field(default_factory=DatasetFlags)


@command
def main(arguments: list[str]) -> None:
    flags = read_flags(Flags, arguments)
    if flags.puzzles:
        others = [name for name in vars(flags) if name not in (*_FOR_PUZZLES, *_ALSO_FOR_PUZZLES)]
        refuse_flags(arguments, others, "--puzzles is narrowed by --game, --kind, --level and --count")
    else:
        refuse_flags(arguments, _FOR_PUZZLES, "this is not an evaluation on --puzzles")
    if flags.benchmark is not None:
        refuse_flags(arguments, _FIXED_BY_BENCHMARK, "--benchmark fixes the deals and the solver's wins")
        if flags.agents == USUAL_AGENTS:
            raise SolitaireError(
                "--benchmark needs --agents, and fair ones: a folder of runs, module:name or a built-in"
            )
    else:
        refuse_flags(arguments, _FOR_BENCHMARK, "only --benchmark trains agents")
    if flags.verify is not None:
        log, summary, caveats = audit(flags.verify, flags.workers)
        print(f"{as_text(summary)}\n\nAll {log.count:,} {log.noun} replay, and give these figures.", *caveats, sep="\n")
        return
    if flags.export is not None:
        _export(flags.export, flags, arguments)
        return
    if flags.merge and flags.out is None:
        raise SolitaireError("--merge needs --out, a folder for the joined report")
    if flags.puzzles:
        print(as_text(_ask_puzzles(flags, arguments)))
    elif flags.handover and flags.out and _is_only_handover(flags):
        with progress_bar() as show, _resumable(flags.out, "games"):
            print(as_text(add_handover(flags.out, QUICK_POSITIONS, show, flags.workers, flags.ray)))
    else:
        print(as_text(merge_reports(flags.merge, flags.out) if flags.merge and flags.out else _play(flags, arguments)))
    if flags.out is not None:
        print(f"\nThe report is {flags.out}/report.html")


def _is_only_handover(flags: Flags) -> bool:
    says_no_more = flags == Flags(handover=True, out=flags.out, workers=flags.workers, ray=flags.ray)
    return says_no_more and Path(str(flags.out), SETTINGS).exists()


def _is_given(flag: str, arguments: list[str]) -> bool:
    return any(argument.partition("=")[0] == flag for argument in arguments)


def _export(report: str, flags: Flags, arguments: list[str]) -> None:
    chosen = {}
    for flag, key, values in (("--game", "game", flags.game), ("--agents", "agent", flags.agents)):
        if _is_given(flag, arguments):
            if len(values) != 1:
                raise SolitaireError(f"a dataset is of one {key}, so give {flag} only one")
            chosen[key] = values[0]
    options = dataclasses.asdict(flags.dataset)
    if (dataset_id := options.pop("id")) is None:
        raise SolitaireError("--export needs --dataset.id, such as solitaire/klondike/hint-v0")
    with progress_bar() as show:
        made = export_dataset(report, dataset_id, on_progress=show, **chosen, **options)
    print(f"{made.dataset_id} has {made.episodes:,} games and {made.steps:,} steps, in {made.path}")
    print(f"Its teacher {'peeks' if made.teacher_peeks else 'is fair'}. Left out: {made.left_out:,} games.")


def _play(flags: Flags, arguments: list[str]) -> Summary:
    if flags.positions is not None and flags.deals is not None:
        raise SolitaireError("give --deals or --positions, not both")
    options = {key: value for key, value in vars(flags).items() if key not in _NOT_FOR_PLAY}
    options["deal_numbers"] = flags.deal_numbers or None
    if flags.deals is None and flags.positions is None and not flags.deal_numbers:
        options["deals"] = 100
    games = GAMES if flags.game == ("all",) else flags.game
    if flags.agents == USUAL_AGENTS and not all(rules.built_in for rules in load_games(games)):
        options["agents"] = [GENERALIST if agent == "ppo" else agent for agent in USUAL_AGENTS]
    with progress_bar() as show, _resumable(flags.out, "games"):
        if flags.benchmark is None:
            return evaluate(games, on_progress=show, **options)
        free = {key: value for key, value in options.items() if key not in _FIXED_BY_BENCHMARK}
        free["games"] = games if _is_given("--game", arguments) else None
        return benchmark(track=flags.benchmark, train=flags.train, seeds=flags.seeds, on_progress=show, **free)


def _ask_puzzles(flags: Flags, arguments: list[str]) -> Summary:
    agents = flags.agents if _is_given("--agents", arguments) else ()
    games = flags.game if _is_given("--game", arguments) and flags.game != ("all",) else PUZZLE_GAMES
    options = {key: getattr(flags, key) for key in ("count", "seed", "out", "reuse", "concurrency")}
    options |= {"games": games, "kinds": flags.kind, "levels": flags.level, "split": flags.split or "test"}
    with progress_bar() as show, _resumable(flags.out, "answers"):
        return evaluate_puzzles(agents, on_progress=show, **options)


@contextlib.contextmanager
def _resumable(out: str | None, what: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, AgentError, OSError) as stop:
        if out is not None:
            stop.add_note(f"Finished {what} are kept in {out}, and the same command goes on from them.")
        raise
