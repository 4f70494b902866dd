"""Working on finished reports: verifying one, and merging several."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.entries import check_entries
from solitaire_agents._evaluation.ledger import SOLVER, Ledger
from solitaire_agents._evaluation.playing import ending_of
from solitaire_agents._evaluation.report import check_report, write_report
from solitaire_agents._evaluation.report_folder import (
    GAMES,
    MISTAKES,
    SETTINGS,
    SUMMARY,
    Record,
    ReportFolder,
    name_of,
    reading_report,
)
from solitaire_agents._evaluation.settings import (
    Settings,
    describe_positions,
    difference_in_play,
    first_difference,
    upgraded,
)
from solitaire_agents._evaluation.starts import Start, in_order, split_of
from solitaire_agents._evaluation.summary import Summary, summarise
from solitaire_agents._policies.loading import BUILT_IN_AGENTS
from solitaire_agents._workers import open_workers
from solitaire_env import Game, Rules, SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_integer, check_number
from solitaire_env._plumbing.files import PathLike, blame

_RECORDS_PER_TASK = 64


def verify_report(report: PathLike, *, workers: int | None = 1) -> int:
    """Replay every game of a report, and confirm its labels, figures, tables and page.

    Args:
        report: The report's folder.
        workers: Processes to replay in; None for every core.

    Returns:
        How many games were replayed.

    Raises:
        SolitaireError: Naming the first thing that does not hold.
    """
    folder = ReportFolder(report)
    stored, settings = folder.read(SUMMARY), folder.read(SETTINGS)
    with reading_report(report):
        if settings["format"] == 1:
            settings = _as_last_run(settings, stored)
        rules = {name: load_rules(game["rules"]) for name, game in settings["games"].items()}
        _check_labels(settings, rules)
        if "benchmark" in settings:
            check_entries(settings)
        ledger = Ledger.of(folder, settings)
        tasks = _with_mistakes(folder, ledger, settings)
        with open_workers(workers) as pool:
            count = sum(pool.map(_check_games, rules, iter(lambda: [*itertools.islice(tasks, _RECORDS_PER_TASK)], [])))
        ledger.check_whole(folder)
        if difference := first_difference(stored, summarise(settings, ledger, folder)):
            raise SolitaireError(f"{SUMMARY} does not follow from the games: {difference}")
        check_report(folder, stored)
    return count


def _as_last_run(settings: Settings, summary: Summary) -> Settings:
    """Format 1 kept the first run's settings, whatever order and libraries a later run of the same command had."""

    def ordered(table: Mapping[str, Any], like: Mapping[str, Any]) -> dict[str, Any]:
        return {key: table[key] for key in like if key in table} | dict(table)

    games = ordered(settings["games"], summary["games"])
    for name, game in games.items():
        game["agents"] = ordered(game["agents"], summary["games"][name]["agents"])
    ours = {"solitaire-env": settings["versions"]["solitaire-env"]}
    return {**settings, "games": games, "versions": summary["versions"] | ours}


def _check_labels(settings: Settings, rules: Mapping[str, Rules]) -> None:
    if "deals" in settings and settings["split"] != split_of(in_order(settings["deals"])):
        raise SolitaireError(f"its deals are labelled {settings['split']}, but are {split_of(settings['deals'])} deals")
    for game, described in settings["games"].items():
        if rules[game].name != game:
            raise SolitaireError(f"the game {game} has the rules of {rules[game].name}")
        for name, agent in described["agents"].items():
            # A planner sees only guesses, and a text agent only prompts.
            sees_cards = agent["env_options"].get("peek") and not {"plans", "text"} & agent.keys()
            if not agent["peeks"] and (name == SOLVER or sees_cards):
                raise SolitaireError(f"{name} peeks, but is labelled fair")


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
            check_integer("illegal", record["illegal"], 0)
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
            raise SolitaireError(f"it records {key} = {record[key]!r}, but replays to {value!r}")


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
    folders = [ReportFolder(report) for report in reports]
    if len(folders) < 2:
        raise SolitaireError("merging needs at least two reports")
    settings = _joined_settings(folders, [_whole_settings(folder) for folder in folders])
    merged = ReportFolder(out)
    with merged.held() as earlier, reading_report(out):
        if earlier is not None and (difference := difference_in_play(earlier, settings)):
            raise SolitaireError(f"it holds another evaluation ({difference}): choose another --out")
        if earlier is None:
            merged.begin(settings)
        for name in (GAMES, MISTAKES) if settings["mistakes"] else (GAMES,):
            records = (record for folder in (*folders, merged) for record in folder.records(name))
            merged.write_in_order(name, records, Ledger(settings).place_of)
        for folder in folders:
            merged.copy_transcripts_from(folder)
        merged.begin(settings)
        return write_report(merged, summarise(settings, Ledger.of(merged, settings), merged))


def _whole_settings(folder: ReportFolder) -> Settings:
    folder.read(SUMMARY)
    settings = folder.read(SETTINGS)
    with reading_report(folder.path):
        if "benchmark" in settings:
            raise SolitaireError("it is a benchmark's, whose deals are fixed")
        if "deals" not in settings:
            raise SolitaireError("it played a positions file, and only reports on deals can be merged")
        Ledger.of(folder, settings).check_whole(folder)
        return upgraded(settings)


def _joined_settings(folders: Sequence[ReportFolder], each: Sequence[Settings]) -> Settings:
    first = each[0]
    for folder, settings in zip(folders, each, strict=True):
        difference = difference_in_play({**settings, "deals": first["deals"]}, first)
        release, first_release = settings["versions"]["solitaire-env"], first["versions"]["solitaire-env"]
        if difference := difference or first_difference(release, first_release, "the version of solitaire-env"):
            raise SolitaireError(f"{folder.path} does not match {folders[0].path}: {difference}")
    agents = {name: agent for game in first["games"].values() for name, agent in game["agents"].items()}
    unknown = [name for name, agent in agents.items() if name not in BUILT_IN_AGENTS and not agent["training"]]
    notes = [note for settings in each for note in settings["notes"]]
    notes += [f"Merged from {len(each)} reports, taking {name} to be the same agent in each." for name in unknown]
    deals = in_order([span for settings in each for span in settings["deals"]], "the reports overlap")
    return {**first, "deals": deals, "notes": list(dict.fromkeys(notes))}
