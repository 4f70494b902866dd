"""The one place that knows older formats. A file is migrated as it is read, and left as it is.

Reports, format 2  added `notes` and each agent's `made`, and listed `unproved` games apart from the worst mistakes.
Reports, format 3  added methods, learning curves and the benchmark.
Reports, format 4  gave each agent its own `seed`, widened the bootstrap's intervals, let a text agent be strict, and
                   added counted entries. Reports on puzzles began here, as format 1 with their own file of settings.
Reports, format 5  counted replies that were cut off, hid the values of a request's unknown fields, added each agent's
                   training `record` and the puzzles' `edition`, and left the defaults out of rules.
Transcripts, 2     added each reply's moves.
Runs, format 2     added four of PPO's settings.
Runs, format 3     left out `game` where there are `games`.

An older summary lacks the figures that were added since, and loses those that are now worked out in another way.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from solitaire_agents._stored.chat_requests import describe_request, split_request
from solitaire_agents._stored.schemas import REPORT_FORMAT, RUN_FORMAT, TRANSCRIPT_FORMAT
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_format, check_keys

FIRST_RECIPE = {"optimiser": "adam", "reward_scale": 1, "pooling": "sum", "entropy_decay": 0}
PUZZLE_SETTINGS = "puzzles.json"  # where a report on puzzles had its settings

Stored = dict[str, Any]


def migrated_report(stored: Any, path: Path) -> Any:
    """Settings or a summary. It keeps its `format`, which tells whether a figure may be missing."""
    return _migrated(stored, path, REPORT_FORMAT, _migrate_report)


def migrated_transcript(stored: Any, path: Path) -> Any:
    return _migrated(stored, path, TRANSCRIPT_FORMAT, _migrate_transcript)


def migrated_run(stored: Any, path: Path) -> Any:
    return _migrated(stored, path, RUN_FORMAT, _migrate_run)


def _migrated(stored: Any, path: Path, newest: int, migrate: Callable[[Stored, int], None]) -> Any:
    check_keys(str(path), stored, None, required=["format"])
    check_format(str(path), stored, newest)
    if stored["format"] < newest:
        try:
            migrate(stored, stored["format"])
        except (LookupError, TypeError, AttributeError) as error:  # no schema describes the older formats
            raise SolitaireError(f"{path} is damaged ({type(error).__name__}: {error})") from None
    return stored


def _migrate_report(report: Stored, version: int) -> None:
    report.pop("looks", None)
    if "kinds" in report:
        report["edition"] = 1
        for agent in report["agents"].values():
            _migrate_agent(agent)
        return
    notes = report.setdefault("notes", [])
    for game in report["games"].values():
        game["rules"] = load_rules(game["rules"]).to_dict()
        for found in game.get("mistakes", {}).values() if version < 2 else ():
            found["worst"] = [mistake for mistake in found["worst"] if mistake["after"] == "lost"]
        for name, agent in game["agents"].items():
            agent.setdefault("made", "not recorded")
            agent.setdefault("seed", report["seed"])
            _migrate_agent(agent)
            if version < 4 and "method" in agent:
                notes.append(f"The runs of {agent['method']} share one random seed, as an earlier release began them.")
            if version < 4 and "text" in agent:
                agent["text"]["strict"] = False
                notes.append(f"Games of {name} were played with an earlier release's prompts and reading of replies.")
    report["notes"] = list(dict.fromkeys(notes))
    if version < 2:  # the settings kept those of the first run, and the summary those of the last
        report["versions"] = {"solitaire-env": report["versions"]["solitaire-env"]}
    for figures in _bootstrapped(report) if version < 4 else ():
        for key in figures.keys() & {"interval", "mean_interval", "profile_interval"}:
            figures[f"bootstrap_{key}"] = figures.pop(key)


def _migrate_agent(agent: Stored) -> None:
    agent.get("training", {}).pop("guide", None)
    if request := agent.get("text", {}).get("request"):
        fields = {field: value for field, value in request.items() if field != "model"}
        known, others = split_request(fields)
        agent["text"] |= {"request": {"model": request["model"], **known}, "other_fields": [*others]}
        agent["budget"] = describe_request(fields)


def _bootstrapped(summary: Stored) -> Iterator[Stored]:
    """All the figures whose intervals come from the bootstrap."""
    for game in summary["games"].values():
        yield from (*game.get("methods", {}).values(), *game.get("method_pairs", []))
    for entry in (*summary.get("scores", {}).values(), *summary.get("references", {}).values()):
        yield from (entry, *entry["games"].values())
    yield from summary.get("improvements", [])


def _migrate_transcript(transcript: Stored, version: int) -> None:
    """The prompt after each reply says what it played. The reply itself may be read otherwise today."""
    transcript["replies"] = []
    for prompt in transcript["messages"][2::2]:
        said = re.match(r"Played (.*)\.\n", prompt["content"])
        played = re.findall(r"([^ ,]+)(?: \((\d+) times\))?", said[1] if said else "")
        moves = [move for move, times in played for _ in range(int(times or 1))]
        transcript["replies"].append({"moves": moves, "seconds": 0})


def _migrate_run(run: Stored, version: int) -> None:
    if version < 2:
        run["config"]["ppo"] |= FIRST_RECIPE
    if run["config"].get("games"):
        run["config"]["game"] = None
