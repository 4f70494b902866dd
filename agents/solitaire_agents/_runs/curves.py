"""Learning curves, from a `metrics.jsonl` of ours or of a user's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_agents._stored.schemas import LINE_FORMAT, Metrics, checked
from solitaire_env._plumbing.files import PathLike, read_json_lines

_CURVES = ("train", "validation")
_POINTS = 20

Curve = dict[str, Any]  # by split, points of [steps, win rate]


def read_metrics(path: PathLike) -> Iterable[dict[str, Any]]:
    for where, row in read_json_lines(path):
        checked(Metrics, row, where, LINE_FORMAT)
        yield {key: value for key, value in row.items() if key != "format"}


def curve_of(rows: Iterable[Mapping[str, Any]]) -> Curve:
    """Rows are pooled into at most twenty spans of steps, weighed by their games where they say how many."""
    listed, curve = list(rows), {}
    for split in _CURVES:
        rate, games = f"{split}/win_rate", f"{split}/games"
        points = [(row["steps"], row[rate], row.get(games) or 1) for row in listed if row.get(rate) is not None]
        if points:
            steps, rates, weights = np.array(points, float).T
            spans = np.ceil(steps / max(steps.max(), 1) * _POINTS)
            pooled = (
                np.average([steps[its], rates[its]], 1, weights[its]) for its in spans == np.unique(spans)[:, None]
            )
            curve[split] = [[round(float(at)), round(float(won), 4)] for at, won in pooled]
    return curve


def across_runs(curves: Sequence[Curve]) -> Curve:
    """By split that they all have, points of [steps, mean, lowest, highest], over the steps that they all cover."""
    joined = {}
    for split in (split for split in _CURVES if all(split in curve for curve in curves)):
        each = [np.array(curve[split], float).T for curve in curves]
        first, last = max(steps[0] for steps, _ in each), min(steps[-1] for steps, _ in each)
        if first <= last:
            grid = np.unique(each[0][0].clip(first, last))
            rates = np.array([np.interp(grid, *points) for points in each])
            joined[split] = np.stack([grid, rates.mean(0), rates.min(0), rates.max(0)], axis=1).tolist()
    return joined
