"""The one place that knows older formats. A report's files are upgraded here as they are read, and left as they are.

Format 2  added `notes` and each agent's `made`, and listed `unproved` games apart from the worst mistakes.
Format 3  added methods, learning curves and the benchmark.
Format 4  gave each agent its own `seed`, widened the bootstrap's intervals, let a text agent be strict or give up, and
          stamped the summary with the page's `looks`. Its transcripts are of format 2, with each reply's moves. It
          added counted entries, and each entry's observation and mean in the hard games.
Format 5  counted the replies that were cut off, and kept only the names of a request's fields that may hold secrets.

Format 2 of reports on puzzles did the same, and added the `edition` of the lists and the best `blind` answers.
"""

import re
from collections.abc import Iterator
from typing import Any

from solitaire_agents._stored.chat_requests import describe_request, split_request

REPORT_FORMAT = 5
PUZZLE_REPORT_FORMAT = 2
TRANSCRIPT_FORMAT = 2
NOT_RECORDED = ...  # in a summary, a figure that its format lacked, and that therefore cannot be wrong
_ADDED_TO_ENTRIES = ("observation", "hard_mean", "hard_mean_interval", "bootstrap_hard_mean_interval")

Stored = dict[str, Any]


def upgraded_summary(summary: Stored) -> Stored:
    for game in summary["games"].values():
        if summary["format"] < 2:
            summary["versions"] = NOT_RECORDED  # the settings kept those of the first run, and these are the last's
            for found in game.get("mistakes", {}).values():
                found |= {"worst": [one for one in found["worst"] if one["after"] == "lost"], "unproved": NOT_RECORDED}
        if summary["format"] < 3:
            game["curves"] = {}
    if summary["format"] < 4:
        summary["looks"] = None
        for figures in _bootstrapped(summary):
            for key in figures.keys() & {"interval", "mean_interval", "profile_interval"}:
                figures |= {f"bootstrap_{key}": figures[key], key: NOT_RECORDED}
        for entry in (*summary.get("scores", {}).values(), *summary.get("references", {}).values()):
            entry |= dict.fromkeys(_ADDED_TO_ENTRIES, NOT_RECORDED)
    if summary["format"] < 5:
        agents = [agent for game in summary["games"].values() for agent in game["agents"].values()]
        for figures in (*agents, *summary.get("scores", {}).values()):
            if "text" in figures or "text" in str(figures.get("observation")):
                figures["cut_off"] = NOT_RECORDED
    return upgraded_settings(summary)


def upgraded_puzzles(stored: Stored) -> Stored:
    """The settings or the summary of a report on puzzles."""
    if stored["format"] < 2:
        stored |= {"edition": 1} | ({"blind": NOT_RECORDED} if "looks" in stored else {})
        for agent in stored["agents"].values():
            _hide_other_fields(agent)
            for figures in (*agent.get("totals", {}).values(), *agent.get("scores", [])):
                figures["cut_off"] = NOT_RECORDED
    return stored | {"format": PUZZLE_REPORT_FORMAT}


def _hide_other_fields(agent: Stored) -> None:
    if request := agent.get("text", {}).get("request"):
        fields = {field: value for field, value in request.items() if field != "model"}
        known, others = split_request(fields)
        agent["text"] |= {"request": {"model": request["model"], **known}, "other_fields": [*others]}
        agent["budget"] = describe_request(fields)


def upgraded_transcript(transcript: Stored) -> Stored:
    if transcript["format"] < 2:
        # The prompt after each reply says what it played. The reply itself may be read otherwise today.
        transcript["replies"] = []
        for prompt in transcript["messages"][2::2]:
            said = re.match(r"Played (.*)\.\n", prompt["content"])
            played = re.findall(r"([^ ,]+)(?: \((\d+) times\))?", said[1] if said else "")
            moves = [move for move, times in played for _ in range(int(times or 1))]
            transcript["replies"].append({"moves": moves, "seconds": 0})
    return transcript | {"format": TRANSCRIPT_FORMAT}


def upgraded_settings(stored: Stored) -> Stored:
    """A summary repeats the settings, and so passes through here too."""
    notes = stored.setdefault("notes", [])
    for name, agent in (named for game in stored["games"].values() for named in game["agents"].items()):
        if stored["format"] < 2:
            agent["made"] = "not recorded"
        if stored["format"] < 4:
            agent["seed"] = stored["seed"]
            if "method" in agent:
                notes.append(f"The runs of {agent['method']} share one random seed, as an earlier release began them.")
            if "text" in agent:
                agent["text"]["strict"] = False
                notes.append(f"Games of {name} were played with an earlier release's prompts and reading of replies.")
        if stored["format"] < 5:
            _hide_other_fields(agent)
    return stored | {"format": REPORT_FORMAT, "notes": list(dict.fromkeys(notes))}


def _bootstrapped(summary: Stored) -> Iterator[Stored]:
    """All the figures whose intervals come from the bootstrap."""
    for game in summary["games"].values():
        yield from (*game.get("methods", {}).values(), *game.get("method_pairs", []))
    for entry in (*summary.get("scores", {}).values(), *summary.get("references", {}).values()):
        yield from (entry, *entry["games"].values())
    yield from summary.get("improvements", [])
