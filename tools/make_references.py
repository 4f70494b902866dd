"""Make the benchmarks' reference entries, ship them, and rewrite the leaderboards in the docs.

python tools/make_references.py [NAME ...]

Without names it makes them all. Each command goes on from whatever it has done before. An entry that wins other deals
than the shipped one replaces it, since each is to stand for its method as that is today.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from marked import replace_marked
from solitaire_agents import _benchmark
from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation import tables
from solitaire_agents._evaluation.entries import REFERENCES
from solitaire_agents._evaluation.figures import draw_figures
from solitaire_agents._evaluation.log import Log, read_summary
from solitaire_agents._evaluation.scores import entry_of, read_entry, score_track, written_entry
from solitaire_agents._evaluation.views import markdown_table
from solitaire_env import load_rules
from solitaire_env._plumbing.errors import check_choice
from solitaire_env._plumbing.files import read_json, write_atomically

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference" / "benchmarks.md"
_FIGURES = {"learning": ["scores", "curves"], "open": [], "any": ["scores"]}


class Recipe(NamedTuple):
    commands: list[str]
    report: str
    tracks: tuple[str, ...]
    entry: str | None = None  # its name, unless that is the recipe's


def _trained(name: str, flags: str, seeds: str = "0 1 2 3 4") -> Recipe:
    runs, report = f"runs/reference/{name}", f"reports/reference/{name}"
    training = f"python train.py --benchmark --seeds {seeds} {flags} --out {runs}"
    return Recipe(
        [training, f"python evaluate.py --benchmark learning --agents {runs} --out {report}"], report, ("learning",)
    )


def _built_in(name: str, *tracks: str) -> Recipe:
    report = f"reports/reference/{name}"
    return Recipe([f"python evaluate.py --benchmark open --agents {name} --out {report}"], report, tracks)


def _on_any_track(name: str, *, is_trained: bool = False) -> Recipe:
    runs, report = f"runs/reference/any/{name}", f"reports/reference/any/{name}"
    training = [f"python train.py --benchmark --track any --seeds 0 1 2 --out {runs}"] if is_trained else []
    scoring = f"python evaluate.py --benchmark any --agents {runs if is_trained else name} --out {report}"
    return Recipe([*training, scoring], report, ("any",), name)


def _counted(name: str, function: str, track: str = "learning") -> Recipe:
    report, seeds = f"reports/reference/{name}", " --seeds 1" * (track == "open")
    line = f"python evaluate.py --benchmark {track} --train{seeds} --agents {function} --out {report}"
    return Recipe([line], report, (track,))


_BASELINES = ("random-progress", "eager", "greedy", "linear")
RECIPES = {
    "ppo-mlp": _trained("ppo-mlp", "--ppo.policy mlp"),
    "ppo-scorer": _trained("ppo-scorer", "--ppo.policy scorer"),
    "ppo-tokens": _trained("ppo-tokens", "--ppo.policy tokens", seeds="0 1 2"),
    "starter": _counted("starter", "examples.masked_ppo:learn"),
    "q-learning": _counted("q-learning", "examples.q_learning:learn"),
    "self-play-1min": _counted("self-play-1min", "examples.self_play:a_minute", "open"),
    "self-play-10min": _counted("self-play-10min", "examples.self_play:ten_minutes", "open"),
    **{name: _built_in(name, "learning", "open") for name in _BASELINES},
    **{name: _built_in(name, "open") for name in ("random", "ppo", "hint")},
    **{f"any/{name}": _on_any_track(name) for name in _BASELINES},
    "any/ppo-tokens": _on_any_track("ppo-tokens", is_trained=True),
}


@command
def main(arguments: list[str]) -> None:
    for name in [check_choice("a reference", name, RECIPES) for name in arguments] or RECIPES:
        for line in RECIPES[name].commands:
            subprocess.run([sys.executable, *shlex.split(line)[1:]], check=True)
        ship(RECIPES[name].entry or name, RECIPES[name])
    write_leaderboards()


def ship(name: str, recipe: Recipe) -> None:
    summary = read_summary(recipe.report)
    wins = {pair: tally.won for pair, tally in Log.finished(recipe.report).load().tallies.items()}
    ((entered, about),) = summary["benchmark"]["entries"].items()
    entry = written_entry(entry_of(entered, about, summary["games"], wins))
    entry["curves"] = json.loads(json.dumps(entry["curves"]), parse_float=lambda text: round(float(text), 4))
    stored = read_json(REFERENCES)
    for track in recipe.tracks:
        if stored[track].get(name, {}).get("wins") != entry["wins"]:
            stored[track][name] = {"commands": recipe.commands, "versions": summary["versions"], **entry}
            print(f"Shipped {name} on the {track} track.")
    write_atomically(REFERENCES, json.dumps(stored, separators=(",", ":")) + "\n")


def write_leaderboards() -> None:
    stored = read_json(REFERENCES)
    for track in (track for track in _benchmark.TRACKS if stored[track]):
        solver_wins = (protocol := _benchmark.protocol_of(track)).solver_wins
        scored, _ = score_track([*map(read_entry, stored[track].values())], protocol)
        scores = {name: each.figures for name, each in zip(stored[track], scored, strict=True)}
        summary: dict[str, Any] = {"benchmark": {"track": track, "solver_wins": solver_wins}, "references": {}}
        summary["scores"], summary["games"] = scores, {game: _curves_in(game, scores) for game in solver_wins}
        by_game = tables.game_scores_table(summary, "named" if track == "any" else None)
        replace_marked(PAGE, track, "\n".join(map(markdown_table, (*tables.scores_tables(summary), by_game))))
        if track == "learning":
            replace_marked(ROOT / "README.md", track, markdown_table(_headlines(tables.scores_tables(summary))))
        for name, kind, content in draw_figures(summary, _FIGURES[track]):
            if kind == "svg":
                write_atomically(PAGE.with_name(f"{track}-{name}.svg"), content)


def _headlines(listed: list[tables.Table]) -> tables.Table:
    """The README's few columns, as one table."""
    kept = [listed[0][0].index(name) for name in ("Entry", "Seeds", "IQM (95% interval)", "Training budget")]
    return [[row[column] for column in kept] for row in (listed[0][0], *(row for one in listed for row in one[1:]))]


def _curves_in(game: str, scores: dict[str, Any]) -> dict[str, Any]:
    curves = {name: entry["curves"][game] for name, entry in scores.items() if game in entry["curves"]}
    return {"rules": load_rules(game).to_dict(), "curves": curves}


if __name__ == "__main__":
    main()
