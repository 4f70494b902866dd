"""`verify_report`: replaying a finished report, and confirming all that it says."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.benchmarks.references import check_references
from solitaire_agents._evaluation.entries import check_baselines, check_entries
from solitaire_agents._evaluation.log import GAMES, MISTAKES, SETTINGS, SUMMARY, ReportFolder, reading_report
from solitaire_agents._evaluation.play.records import SOLVER, Record, ending_of, name_of
from solitaire_agents._evaluation.puzzles.folder import PuzzleFolder
from solitaire_agents._evaluation.puzzles.verify import audit_puzzles
from solitaire_agents._evaluation.reports.ledger import Ledger
from solitaire_agents._evaluation.reports.settings import (
    Settings,
    borrowed_names,
    describe_positions,
    first_difference,
)
from solitaire_agents._evaluation.reports.transcripts import read_transcript, transcript_name
from solitaire_agents._evaluation.reports.views import check_report
from solitaire_agents._evaluation.scores import with_scores
from solitaire_agents._evaluation.starts import Start, in_order, split_of
from solitaire_agents._evaluation.summary import looks, summarise
from solitaire_agents._policies.messages import TOKEN_KEYS
from solitaire_agents._workers import open_workers
from solitaire_env import Game, Rules, SolitaireError, load_rules
from solitaire_env._plumbing.errors import brief, check_integer, check_keys, check_number, warn
from solitaire_env._plumbing.files import PathLike, blame

_RECORDS_PER_TASK = 64
_OTHER_LOOKS = f"Its page and tables were not compared, since another release drew them. Its {SUMMARY} was."
# A summary repeats the settings, so any other key in them could pass for a figure.
_SETTINGS_KEYS = (
    *("format", "split", "deals", "positions", "seed", "mistakes"),
    *("versions", "notes", "games", "benchmark"),
)
_AGENT_KEYS = ("peeks", "budget", "made", "plans", "text", "method", "curve", "env_options", "training", "seed")


def verify_report(report: PathLike, *, workers: int | None = 1) -> int:
    """Replay every game or puzzle of a report, and confirm its labels, figures, tables and page.

    It warns of whatever it could not confirm. The page and tables of a report from another release are not compared,
    since their looks may have changed; its games and numbers still are.

    Args:
        report: The report's folder.
        workers: Processes to replay in; None for every core.

    Returns:
        How many games were replayed, or answers to puzzles judged.

    Raises:
        SolitaireError: Naming the first thing that does not hold.
    """
    count, caveats = audit(report, workers)
    for caveat in caveats:
        warn(f"{report}: {caveat}")
    return count


def audit(report: PathLike, workers: int | None) -> tuple[int, list[str]]:
    """How many games were replayed, and a sentence on each thing that could not be confirmed."""
    if PuzzleFolder(report).exists():
        return audit_puzzles(PuzzleFolder(report))
    folder = ReportFolder(report)
    stored, settings = folder.read(SUMMARY), folder.read(SETTINGS)
    with reading_report(report):
        settings["games"] = _in_order_of(stored["games"], settings["games"])
        for name, game in settings["games"].items():  # which decides who comes first in each pair
            game["agents"] = _in_order_of(stored["games"][name]["agents"], game["agents"])
        rules = {name: load_rules(game["rules"]) for name, game in settings["games"].items()}
        _check_labels(settings, rules)
        caveats = borrowed_names(rules.values())
        if "benchmark" in settings:
            check_entries(settings)
            caveats += check_references(settings["benchmark"])
        ledger = Ledger.of(folder, settings)
        tasks = _with_mistakes(folder, ledger, settings)
        with open_workers(workers) as pool:
            count = sum(pool.map(_check_games, rules, iter(lambda: [*itertools.islice(tasks, _RECORDS_PER_TASK)], [])))
        ledger.check_whole(folder)
        if "benchmark" in settings:
            check_baselines(settings, folder.records(GAMES))
        summary = with_scores(summarise(settings, ledger, folder), ledger)
        if difference := first_difference(stored | {"looks": looks()}, summary):
            raise SolitaireError(f"{SUMMARY} does not follow from the games: {difference}")
        if stored["looks"] != looks():
            return count, [*caveats, _OTHER_LOOKS]
        check_report(folder, stored)
    return count, caveats


def _in_order_of(like: Mapping[str, Any], mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: mapping[key] for key in like if key in mapping} | dict(mapping)


def _check_labels(settings: Settings, rules: Mapping[str, Rules]) -> None:
    check_keys(SETTINGS, settings, _SETTINGS_KEYS)
    if ("deals" in settings) == ("positions" in settings):
        raise SolitaireError("its settings must have either deals or positions")
    if "deals" in settings and settings["split"] != split_of(in_order(settings["deals"])):
        raise SolitaireError(f"its deals are labelled {settings['split']}, but are {split_of(settings['deals'])} deals")
    for game, described in settings["games"].items():
        if rules[game].name != game:
            raise SolitaireError(f"the game {game} has the rules of {rules[game].name}")
        for name, agent in described["agents"].items():
            check_keys(f"the settings of {name}", agent, _AGENT_KEYS)
            # A planner sees only guesses, and a text agent only prompts.
            sees_cards = agent["env_options"].get("peek") and not {"plans", "text"} & agent.keys()
            if not agent["peeks"] and (name == SOLVER or sees_cards):
                raise SolitaireError(f"{name} peeks, but is labelled fair")


def _check_player(folder: ReportFolder, agent: Mapping[str, Any], record: Record) -> None:
    """Whether an agent with these labels could have left this line."""
    options, played = agent["env_options"], (record["game"], record["agent"], Start.of_record(record))
    if "verdict" in record and not agent["peeks"]:
        raise SolitaireError("it has the solver's verdict, but its agent is labelled fair")
    if record.get("simulator_steps") == 0 and not agent.get("plans"):
        raise SolitaireError("it is a planner's, but its agent is not labelled as one")
    if options.get("actions") != "progress" and len(record["moves"]) > options["step_limit"]:
        raise SolitaireError(f"it has more moves than its limit of {options['step_limit']:,} steps allows")
    if "text" not in agent and record.keys() & {"calls", "cut_off", "transcript", *TOKEN_KEYS}:
        raise SolitaireError("it is a text agent's, but its agent is not labelled as one")
    if "text" in agent:
        path = folder.path / transcript_name(*played)
        if not path.is_file():
            raise SolitaireError(f"its transcript, {transcript_name(*played)}, is missing")
        transcript = read_transcript(path, *played)
        with blame("by its transcript"):
            optional = dict.fromkeys(("cut_off", *TOKEN_KEYS))
            _check_same(optional | record, transcript=transcript_name(*played), **optional | transcript.counts())


def _with_mistakes(folder: ReportFolder, ledger: Ledger, settings: Settings) -> Iterator[tuple[Record, Record | None]]:
    """Each game with its mistake, checking on the way that they all start where the settings say."""
    mistakes = {ledger.place_of(mistake): mistake for mistake in folder.records(MISTAKES)}
    starts: dict[int, Any] = {}
    for record in folder.records(GAMES):
        start = Start.of_record(record)
        if (start.position is None) != ("deals" in settings):
            raise SolitaireError(f"{name_of(record)} is not part of this evaluation")
        if start.position is not None and starts.setdefault(start.number, start.position) != start.position:
            raise SolitaireError(f"{name_of(record)} does not start where the other agents' games do")
        with blame(name_of(record)):
            _check_player(folder, settings["games"][record["game"]]["agents"][record["agent"]], record)
        yield record, mistakes.get(ledger.place_of(record))
    if starts and describe_positions(starts[index] for index in sorted(starts)) != settings["positions"]:
        raise SolitaireError("the games do not start from the positions that the settings record")


def _replayed(game: Game, moves: Sequence[str]) -> Game:
    for move in moves:
        game.play(move)
    return game


def _check_games(rules: Mapping[str, Rules], games: list[tuple[Record, Record | None]]) -> int:
    for record, mistake in games:
        start = Start.of_record(record).game(rules[record["game"]])
        with blame(name_of(record)):
            game = _replayed(start.copy(), record["moves"])
            ending = ending_of(game, record["ending"] == "out_of_actions")
            _check_same(record, won=game.won, home=game.home, ending=ending)
            for cost in ("illegal", "simulator_steps"):
                check_integer(cost, record.get(cost, 0), 0)
            check_number("seconds", record["seconds"], 0, 1e9)
            if "verdict" in record and (record["verdict"] == "won") != game.won:
                raise SolitaireError(f"its verdict, {record['verdict']!r}, does not go with its moves")
        if mistake is not None:
            with blame(f"the mistake in {name_of(record)}"):
                number = check_integer("move_number", mistake["move_number"], 0, len(record["moves"]))
                before, played = _replayed(start, record["moves"][:number]), [*record["moves"], None][number]
                _check_same(mistake, position=before.position(), played=played, home=game.home)
                if mistake["solver_move"] != mistake["moves"][0] or not _replayed(before, mistake["moves"]).won:
                    raise SolitaireError("the solver's line does not win")
    return len(games)


def _check_same(record: Record, **replayed: Any) -> None:
    for key, value in replayed.items():
        if record[key] != value:
            raise SolitaireError(f"it records {key} = {brief(record[key])}, but replays to {brief(value)}")
