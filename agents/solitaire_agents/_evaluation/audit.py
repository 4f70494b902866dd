"""Working on finished reports: verifying one, and merging several."""

import collections
import contextlib
import hashlib
import heapq
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.folder import GAMES, MISTAKES, Record, ReportFolder, first_difference
from solitaire_agents._evaluation.plan import Start
from solitaire_agents._evaluation.playing import ending_of
from solitaire_agents._evaluation.run import write_report
from solitaire_agents._evaluation.summary import Summary, summarise, tally_games
from solitaire_agents._evaluation.tables import as_csv, as_markdown
from solitaire_agents._workers import open_workers
from solitaire_env import Game, Rules, SolitaireError, load_rules
from solitaire_env._files import PathLike, blame

_RECORDS_PER_TASK = 64


def verify_report(report: PathLike, *, workers: int | None = 1) -> int:
    """Replay every game of a report and confirm its figures. Returns how many games that was, or raises."""
    folder = ReportFolder(report)
    stored, settings = folder.read("summary.json"), folder.read("settings.json")
    with blame(report), _whole_report():
        rules = {name: load_rules(game["rules"]) for name, game in settings["games"].items()}
        records = _in_planned_order(folder, settings)
        tasks = iter(lambda: list(itertools.islice(records, _RECORDS_PER_TASK)), [])
        with open_workers(workers) as pool:
            count = sum(pool.map(_check_games, rules, tasks))
        for mistake in folder.records(MISTAKES):
            with blame(f"the mistake in {_name(mistake)}"):
                if not _replayed(Game.from_position(rules[mistake["game"]], mistake["position"]), mistake).won:
                    raise SolitaireError("the solver's line does not win")
        if difference := first_difference(stored, summarise(settings, tally_games(folder), folder)):
            raise SolitaireError(f"summary.json does not follow from the games: {difference}")
        for name, render in (("table.csv", as_csv), ("table.md", as_markdown)):
            if (folder.path / name).exists() and (folder.path / name).read_text(encoding="utf-8") != render(stored):
                raise SolitaireError(f"{name} does not follow from summary.json")
    return count


@contextlib.contextmanager
def _whole_report() -> Iterator[None]:
    try:
        yield
    except SolitaireError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SolitaireError(f"the report is damaged ({type(error).__name__}: {error})") from None


def _name(record: Record) -> str:
    where = f"deal {record['deal']}" if "deal" in record else f"position {record['index']}"
    return f"{record['agent']}'s game of {record['game']}, {where}"


def _in_planned_order(folder: ReportFolder, settings: Mapping[str, Any]) -> Iterator[Record]:
    """The games, checking that each agent played just what the settings say, once each."""
    records = folder.records(GAMES)
    ranges = settings.get("deals") or [[0, settings["positions"]["count"]]]
    for game, described in settings["games"].items():
        for agent in described["agents"]:
            digest = hashlib.sha256()
            for number in itertools.chain(*itertools.starmap(range, ranges)):
                record = next(records, None)
                if record is None or (record["game"], record["agent"], Start.of_record(record).number) != (
                    game,
                    agent,
                    number,
                ):
                    raise SolitaireError(f"{agent}'s game {number} of {game} is missing from {GAMES}, or out of place")
                digest.update(json.dumps(record.get("start")).encode())
                yield record
            if "positions" in settings and digest.hexdigest() != settings["positions"]["sha256"]:
                raise SolitaireError(f"{agent} did not play the positions that the settings record")
    if extra := next(records, None):
        raise SolitaireError(f"{_name(extra)} is not part of this evaluation")


def _replayed(game: Game, record: Record) -> Game:
    for move in record["moves"]:
        game.play(move)
    return game


def _check_games(rules: Mapping[str, Rules], records: list[Record]) -> int:
    for record in records:
        with blame(_name(record)):
            game = _replayed(Start.of_record(record).game(rules[record["game"]]), record)
            ending = ending_of(game._board, record["ending"] == "out_of_actions")
            for key, replayed in (("won", game.won), ("home", game.home), ("ending", ending)):
                if record[key] != replayed:
                    raise SolitaireError(f"it records {key} = {record[key]!r}, but replays to {replayed!r}")
    return len(records)


def merge_reports(reports: Sequence[PathLike], out: PathLike) -> Summary:
    """Join finished reports that differ only in their ranges of deals, into a new folder."""
    folders = [ReportFolder(report) for report in reports]
    if len(folders) < 2:
        raise SolitaireError("merging needs at least two reports")
    for folder in folders:
        folder.read("summary.json")
    each = [folder.read("settings.json") for folder in folders]
    for folder, settings in zip(folders, each, strict=True):
        if "deals" not in settings:
            raise SolitaireError(f"{folder.path} played a positions file, and only reports on deals can be merged")
        if difference := first_difference({**settings, "deals": None}, {**each[0], "deals": None}):
            raise SolitaireError(f"{folder.path} does not match {folders[0].path}: {difference}")
    settings = {**each[0], "deals": _joined_ranges([span for settings in each for span in settings["deals"]])}

    merged = ReportFolder(out)
    merged.claim(settings)
    with _whole_report():
        for name in (GAMES, MISTAKES):
            written = collections.Counter((record["game"], record["agent"]) for record in merged.records(name))
            for game, described in settings["games"].items():
                for agent in described["agents"]:
                    records = heapq.merge(*(f.records(name, game, agent) for f in folders), key=lambda r: r["deal"])
                    if name == GAMES or settings["mistakes"]:
                        merged.append(name, itertools.islice(records, written[game, agent], None))
        return write_report(merged, summarise(settings, tally_games(merged), merged))


def _joined_ranges(ranges: list[list[int]]) -> list[list[int]]:
    joined: list[list[int]] = []
    for start, stop in sorted(ranges):
        if joined and start < joined[-1][1]:
            raise SolitaireError(f"the reports overlap: deal {start} is in more than one")
        if joined and start == joined[-1][1]:
            joined[-1][1] = stop
        else:
            joined.append([start, stop])
    return joined
