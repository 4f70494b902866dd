"""What is done with finished reports: `verify_report` confirms all that one says, and `merge_reports` joins several."""

import functools
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation import entries
from solitaire_agents._evaluation.conversations import read_transcript, transcript_name
from solitaire_agents._evaluation.games import SOLVER, ending_of
from solitaire_agents._evaluation.handover import handover_points
from solitaire_agents._evaluation.log import (
    HANDOVERS,
    MISTAKES,
    SUMMARY,
    TRANSCRIPTS,
    Log,
    Record,
    group_of,
    held,
    is_on_puzzles,
    labels_in,
    name_of,
    read_summary,
    sample_of,
)
from solitaire_agents._evaluation.run import difference_in_play, first_difference, other_servers, release_of
from solitaire_agents._evaluation.scores import with_scores
from solitaire_agents._evaluation.starts import in_order, replayed, split_of
from solitaire_agents._evaluation.summary import Summary, summarise
from solitaire_agents._evaluation.tasks import borrowed_names, describe_positions, plain_answer, puzzles_of
from solitaire_agents._evaluation.views import write_report
from solitaire_agents._policies.agent import TOKEN_KEYS
from solitaire_agents._policies.loader import BUILT_IN_AGENTS
from solitaire_agents._stored.schemas import REPORT_FORMAT, Labels, PuzzleSettings, Settings
from solitaire_agents._workers import open_workers
from solitaire_env import Puzzle, Rules, SolitaireError, __version__, load_rules
from solitaire_env._for_agents import EDITION, KINDS, LEVELS, LISTED, PUZZLE_GAMES, CutOff, judge
from solitaire_env._plumbing.errors import brief, check_integer, warn
from solitaire_env._plumbing.files import PathLike, blame, write_atomically

_CHECKS_AT_ONCE = 64
_Check = tuple[str, Callable[[], None]]  # with the name of its sample


def verify_report(report: PathLike, *, workers: int | None = 1) -> int:
    """Replay every game or puzzle of a report, and confirm its labels and the figures in its `summary.json`.

    It warns of whatever it could not confirm. The page and the tables only show that summary, and are not read.

    Args:
        report: The report's folder.
        workers: Processes to replay in; None for every core.

    Returns:
        How many games were replayed, or answers to puzzles judged.

    Raises:
        SolitaireError: Naming the first thing that does not hold.
    """
    log, _, caveats = audit(report, workers)
    for caveat in caveats:
        warn(f"{report}: {caveat}")
    return log.count


def audit(report: PathLike, workers: int | None) -> tuple[Log, Summary, list[str]]:
    """A report's log, the summary that follows from that, and a sentence on each thing that could not be confirmed."""
    settings, stored = Log.finished(report).settings, read_summary(report)
    is_ours = release_of(settings) == __version__
    with blame(report):
        caveats = (_check_puzzle_settings if is_on_puzzles(settings) else _check_settings)(settings, stored, is_ours)
    log = Log(report, settings).load()
    checks = _answer_checks(log, is_ours) if is_on_puzzles(settings) else _game_checks(log)
    with open_workers(workers) as pool:
        sum(pool.map(_run_checks, report, iter(lambda: [*itertools.islice(checks, _CHECKS_AT_ONCE)], [])))
    log.check_whole()
    with blame(report):
        if "benchmark" in settings:
            entries.check_baselines(log)
        summary = with_scores(summarise(log), log)
        if difference := first_difference(stored, summary, may_lack=stored["format"] < REPORT_FORMAT):
            raise SolitaireError(f"{SUMMARY} does not follow from the {log.noun}: {difference}")
    return log, summary, caveats


def _run_checks(report: PathLike, checks: list[_Check]) -> int:
    for name, check in checks:
        with blame(f"{report}: {name}"):
            check()
    return len(checks)


def _check_puzzle_settings(settings: PuzzleSettings, stored: Summary, is_ours: bool) -> list[str]:
    known: Any = {"games": PUZZLE_GAMES, "kinds": KINDS, "levels": LEVELS}
    is_listed = settings.get("split") in ("test", "validation") and settings["edition"] <= EDITION
    if not is_listed or settings["count"] > LISTED or any(set(settings[key]) - {*known[key]} for key in known):  # type: ignore[literal-required]
        raise SolitaireError("its puzzles are none that this release has")
    other = "Another release began it, so its replies were not read again. The moves that it records were played again."
    return [] if is_ours else [other]


def _check_settings(settings: Settings, stored: Summary, is_ours: bool) -> list[str]:
    """This also puts the games and the agents in the summary's order, which decides who comes first in each pair."""
    settings["games"] = _in_order_of(stored.get("games"), settings["games"])
    rules = {name: load_rules(game["rules"]) for name, game in settings["games"].items()}
    if "deals" in settings and settings.get("split") != (split := split_of(in_order(settings["deals"]))):
        raise SolitaireError(f"its deals are labelled {settings.get('split')}, but are {split} deals")
    for name, game in settings["games"].items():
        shown = stored["games"].get(name, {}) if isinstance(stored.get("games"), dict) else {}
        game["agents"] = _in_order_of(shown.get("agents"), game["agents"])
        if rules[name].name != name:
            raise SolitaireError(f"the game {name} has the rules of {rules[name].name}")
        for agent, labels in game["agents"].items():
            # A planner sees only guesses, and a text agent only prompts.
            sees_cards = labels["env_options"].get("peek") and not {"plans", "text"} & labels.keys()
            if not labels["peeks"] and (agent == SOLVER or sees_cards):
                raise SolitaireError(f"{agent} peeks, but is labelled fair")
    if "benchmark" not in settings:
        return borrowed_names(rules.values())
    entries.check_entries(settings)
    return _check_references(settings["benchmark"], is_ours)


def _in_order_of(like: Any, mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: mapping[key] for key in (like if isinstance(like, dict) else ()) if key in mapping} | mapping


def _check_references(benchmark: Any, is_ours: bool) -> list[str]:
    """Another release may have shipped other reference entries."""
    stored = benchmark["references"]
    shipped = {} if "trial" in benchmark else entries.read_references(benchmark["track"])
    if is_ours and (difference := first_difference(stored, shipped)):
        raise SolitaireError(f"its reference entries are not the shipped ones: {difference}")
    known = [entry["wins"] for entry in shipped.values()]
    others = ", ".join(name for name, entry in stored.items() if entry["wins"] not in known)
    return [f"These reference entries no longer ship, and were taken as recorded: {others}."] if others else []


def _answer_checks(log: Log, rereads: bool) -> Iterator[_Check]:
    puzzles, labels = puzzles_of(log.settings), labels_in(log.settings)
    for answer in log.records():
        is_text = "text" in labels[group_of(answer)]
        yield name_of(answer), functools.partial(_check_answer, puzzles[sample_of(answer)], answer, is_text, rereads)


def _check_answer(puzzle: Puzzle, answer: Record, is_text: bool, rereads: bool) -> None:
    if ("reply" in answer) != is_text:
        raise SolitaireError("it must have a reply if its agent is a text agent, and otherwise none")
    if is_text and answer.get("prompt") != puzzle.prompt:
        raise SolitaireError("its prompt is not that puzzle's")
    said = answer["reply"] if rereads and is_text else plain_answer(answer["moves"])
    score, moves, _ = judge(puzzle, CutOff(said) if answer.get("cut_off") else said)
    _check_same(answer, moves=moves, score=score)


def _game_checks(log: Log) -> Iterator[_Check]:
    """This checks on the way that the games all start where the settings say."""
    rules = {name: load_rules(game["rules"]) for name, game in log.settings["games"].items()}
    mistakes, labels = {log.place_of(mistake): mistake for mistake in log.records(MISTAKES)}, labels_in(log.settings)
    starts: dict[int, str] = {}
    handovers = log.records(HANDOVERS) if (budget := log.settings.get("handover")) else iter(())
    for record in log.records():
        name, own = name_of(record), rules[record["game"]]
        if "start" in record and starts.setdefault(record["index"], start := json.dumps(record["start"])) != start:
            raise SolitaireError(f"{log.folder}: {name} does not start where the other agents' games do")
        yield name, functools.partial(_check_game, log.folder, own, labels[group_of(record)], record)
        if mistake := mistakes.get(log.place_of(record)):
            yield f"the mistake in {name}", functools.partial(_check_mistake, own, record, mistake)
        if line := next(handovers, None):
            if log.place_of(line) != log.place_of(record):
                raise SolitaireError(f"{log.folder}: {HANDOVERS} lacks one line for each game, in their order")
            yield f"the handover of {name}", functools.partial(_check_handover, own, record, budget, line)
    if starts and describe_positions([starts[index] for index in sorted(starts)]) != log.settings["positions"]:
        raise SolitaireError(f"{log.folder}: the games do not start from the positions that the settings record")


def _check_game(folder: Path, rules: Rules, labels: Labels, record: Record) -> None:
    """Whether it replays, and an agent with these labels could have left this line."""
    options, played = labels["env_options"], (record["game"], record["agent"], sample_of(record))
    if "verdict" in record and not labels["peeks"]:
        raise SolitaireError("it has the solver's verdict, but its agent is labelled fair")
    if record.get("simulator_steps") == 0 and not labels.get("plans"):
        raise SolitaireError("it is a planner's, but its agent is not labelled as one")
    if options.get("actions") != "progress" and len(record["moves"]) > (limit := options.get("step_limit") or 0):
        raise SolitaireError(f"it has more moves than its limit of {limit:,} steps allows")
    if "text" not in labels and record.keys() & {"calls", "cut_off", "transcript", *TOKEN_KEYS}:
        raise SolitaireError("it is a text agent's, but its agent is not labelled as one")
    if "text" in labels:
        if not (path := folder / transcript_name(*played)).is_file():
            raise SolitaireError(f"its transcript, {transcript_name(*played)}, is missing")
        counts = dict.fromkeys(("cut_off", *TOKEN_KEYS)) | read_transcript(path, *played).counts()
        with blame("by its transcript"):
            _check_same(record, transcript=transcript_name(*played), **counts)
    game = replayed(sample_of(record).game(rules), record["moves"])
    _check_same(record, won=game.won, home=game.home, ending=ending_of(game, record["ending"] == "out_of_actions"))
    if "verdict" in record and (record["verdict"] == "won") != game.won:
        raise SolitaireError(f"its verdict, {record['verdict']!r}, does not go with its moves")


def _check_mistake(rules: Rules, record: Record, mistake: Record) -> None:
    number = check_integer("move_number", mistake["move_number"], 0, len(record["moves"]))
    before = replayed(sample_of(record).game(rules), record["moves"][:number])
    _check_same(mistake, position=before.position(), played=[*record["moves"], None][number], home=record["home"])
    if [mistake["solver_move"]] != mistake["moves"][:1] or not replayed(before, mistake["moves"]).won:
        raise SolitaireError("the solver's line does not win")


def _check_handover(rules: Rules, record: Record, positions: int, line: Record) -> None:
    start, moves = sample_of(record).game(rules), record["moves"]
    by, points = handover_points(start, moves)
    _check_same(line, by=by, positions=positions)
    for takeover, number in itertools.zip_longest(line["takeovers"], points):
        end = replayed(start, moves if number is None else moves[:number] + takeover["moves"])
        _check_same(takeover, move_number=len(moves) if number is None else number, won=end.won, home=end.home)
    if decision := line["decision"]:
        number = check_integer("move_number", decision["move_number"], 0, len(moves) - 1)
        before = replayed(start, moves[:number])
        _check_same(decision, position=before.position(), played=moves[number])
        before.play(decision["hint_move"])
        check_integer("its decision's playouts", sum(decision["wins"]), 1)


def _check_same(record: Record, **expected: Any) -> None:
    for key, value in expected.items():
        if record.get(key) != value:
            raise SolitaireError(f"it records {key} = {brief(record.get(key))}, but replays to {brief(value)}")


def merge_reports(reports: Sequence[PathLike], out: PathLike) -> Summary:
    """Join finished reports that differ only in their deals.

    Args:
        reports: Two or more reports' folders.
        out: A new folder for the joined report.

    Returns:
        What its `summary.json` holds.

    Raises:
        SolitaireError: If a report lacks any game, or they overlap or differ in anything else. Nothing is written.
    """
    if len(reports) < 2:
        raise SolitaireError("merging needs at least two reports")
    logs = [Log.finished(report, of_games=True) for report in reports]
    for log in logs:
        if "benchmark" in log.settings or "deals" not in log.settings:
            raise SolitaireError(f"{log.folder} is a benchmark's or played positions, and so cannot be merged")
        log.load().check_whole()
    merged = Log(out, _joined_settings(logs))
    has_handover = "handover" in merged.settings
    with held(merged.folder) as earlier:
        if earlier is not None and (difference := difference_in_play(earlier, merged.settings)):
            raise SolitaireError(f"{out} holds another evaluation ({difference}): choose another --out")
        if earlier is None:
            merged.begin()
        for file in (merged.file, *[MISTAKES] * merged.settings["mistakes"], *[HANDOVERS] * has_handover):
            merged.write_in_order(file, (record for log in (*logs, merged) for record in log.records(file)))
        for log in logs:
            for path in log.folder.glob(f"{TRANSCRIPTS}/*/*.json"):
                (copy := merged.folder / path.relative_to(log.folder)).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(copy, path.read_bytes())
        merged.begin()
        return write_report(merged.folder, summarise(merged.load()))


def _joined_settings(logs: Sequence[Log]) -> Any:
    first, notes = logs[0].settings, [note for log in logs for note in log.settings["notes"]]
    for log in logs:
        difference = difference_in_play(log.settings | {"deals": first["deals"]}, first)
        difference = difference or first_difference(log.settings.get("handover"), first.get("handover"), "handover")
        own, firsts = [(release_of(settings), settings["format"]) for settings in (log.settings, first)]
        if difference := difference or first_difference(own, firsts, "the version of solitaire-env and its format"):
            raise SolitaireError(f"{log.folder} does not match {logs[0].folder}: {difference}")
        notes += [
            f"Some replies of {name} were given with {doubt}." for name, doubt in other_servers(log.settings, first)
        ]
    for (_, name), labels in labels_in(first).items():
        if name not in BUILT_IN_AGENTS and not labels["training"]:
            notes.append(f"Merged from {len(logs)} reports, taking {name} to be the same agent in each.")
    deals = in_order([span for log in logs for span in log.settings["deals"]], "the reports overlap")
    return first | {"format": REPORT_FORMAT, "deals": deals, "notes": list(dict.fromkeys(notes))}
