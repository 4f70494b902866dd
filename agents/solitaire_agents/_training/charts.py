"""A run's metrics for people: the TensorBoard log and the learning-curve picture."""

import io
import time
import warnings
from pathlib import Path

from solitaire_agents._runs.run_folder import Metrics
from solitaire_env._plumbing.errors import needs_extra, warn
from solitaire_env._plumbing.files import write_atomically

with needs_extra("train"):
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter
    from tensorboard.compat.proto.event_pb2 import Event, SessionLog
    from tensorboard.compat.proto.summary_pb2 import Summary
    from tensorboard.summary.writer.record_writer import RecordWriter


class TensorBoardLog:
    """Writes as it is told. The usual writers use a thread, which hides a full disk."""

    def __init__(self, folder: Path, steps: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(file_version="brain.Event:2")
        # This has TensorBoard forget whatever a killed run logged after its last checkpoint.
        self._append(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, row: Metrics) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name != "steps"]
        self._append(step=int(row["steps"]), summary=Summary(value=values))

    def _append(self, **event: object) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **event).SerializeToString())


def draw_curve(path: Path, title: str, history: list[Metrics]) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (name, label) in zip(figure.subplots(1, 2), (("win_rate", "Won"), ("home", "Cards home")), strict=True):
        for split, style in (("train", "-"), ("validation", "o")):
            rows = [row for row in history if f"{split}/{name}" in row]
            axes.plot([row["steps"] for row in rows], [row[f"{split}/{name}"] for row in rows], style, label=split)
        axes.set(xlabel="Steps", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if name == "win_rate":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.legend(loc="lower right")
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a game's title may hold characters that the font lacks
        figure.savefig(picture, format="png", dpi=100)
    try:
        write_atomically(path, picture.getvalue())
    except OSError as error:
        warn(f"{error.strerror}, so it is out of date. Training goes on.")
