import json


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def games_of(folder):
    """A report's games, without the one thing that differs from run to run."""
    return [{**game, "seconds": 0} for game in lines_of(folder / "games.jsonl")]
