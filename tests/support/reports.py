import json
from pathlib import Path


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def games_of(folder):
    """A report's games, without the one thing that differs from run to run."""
    return [{**game, "seconds": 0} for game in lines_of(folder / "games.jsonl")]


def cut_off(report, games):
    """Leave a report as a kill would have, and return all the games that it had."""
    whole, path = games_of(Path(report)), Path(report, "games.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:games]))
    return whole
