"""What a summary's tables hold."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.entries import BASELINE, DECLARED, REFERENCE
from solitaire_agents._evaluation.games import ENDINGS
from solitaire_agents._evaluation.log import is_on_puzzles
from solitaire_agents._evaluation.summary import Summary
from solitaire_env import load_rules
from solitaire_env._plumbing.intervals import wilson_interval

_FEW_AGENTS, _FEW_GAMES = 4, 20
_MOST_SPANS = 6
_COSTS = {"mean_simulator_steps": "Simulator steps", "calls": "Calls", "cut_off": "Cut off"}
_COSTS |= {"input_tokens": "Input tokens", "output_tokens": "Output tokens"}
_PUZZLE_COUNTS = {"unplayed": "No move played", "gave_up": "Gave up", **_COSTS}
_ORDINALS = ("first", "second", "third", "fourth", "last")
_PAIRS = ("pairs", "method_pairs")
_Score = tuple[float, Sequence[float]]  # with its interval

Table = list[list[str]]  # the first row is the heading
Section = tuple[str, list[Table]]  # under a heading


def describe_starts(summary: Summary) -> str:
    if is_on_puzzles(summary):
        return f"the first {summary['count']} {summary['split']} puzzles of each game, kind and level"
    if "positions" in summary:
        return f"{summary['positions']['count']:,} given positions"
    spans, split = summary["deals"], summary["split"]
    if len(spans) > _MOST_SPANS:
        first, last = min(start for start, _ in spans), max(stop for _, stop in spans) - 1
        return f"{sum(stop - start for start, stop in spans):,} chosen {split} deals from {first:,} to {last:,}"
    words = (f"{start:,} to {stop - 1:,}" if stop > start + 1 else f"{start:,}" for start, stop in spans)
    return f"{split} deals {'; '.join(words)}"


def sections_of(summary: Summary, *, for_terminal: bool = False) -> Iterator[Section]:
    """The main tables. A terminal also gets the comparisons, but of a benchmark or many games only the first."""
    if is_on_puzzles(summary):
        yield from _puzzle_sections(summary)
        return
    if "benchmark" in summary:
        by_game = game_scores_table(summary, "named" if is_any_track(summary) else None)
        yield describe_benchmark(summary), [*scores_tables(summary), by_game, improvements_table(summary)]
    elif has_many_games(summary):
        yield f"Wins in {len(summary['games']):,} games", [overview_table(summary)]
    for game in [] if for_terminal and ("benchmark" in summary or has_many_games(summary)) else games_shown(summary):
        yield game["rules"]["title"], _for_terminal(game) if for_terminal else _for_print(game)


def remarks_of(summary: Summary) -> list[str]:
    """The sentences that follow the tables."""
    games = games_shown(summary) if "handover" in summary and not has_many_games(summary) else []
    verdicts = [f"{game['rules']['title']}: {verdict}" for game in games for verdict in handover_verdicts(game)]
    return [*verdicts, *(f"Note: {note}" for note in summary["notes"])]


def has_many_games(summary: Summary) -> bool:
    return len(summary["games"]) > _FEW_GAMES


def overview_table(summary: Summary) -> Table:
    """Each agent's wins in each game, and in all of them together."""
    games = [*summary["games"].values()]
    names = [name for name in games[0]["agents"] if all(name in game["agents"] for game in games)]
    counts = [[(game["agents"][name]["won"], game["agents"][name]["played"]) for name in names] for game in games]
    counts.append([tuple(map(sum, zip(*column, strict=True))) for column in zip(*counts, strict=True)])
    headings = [f"{name} (peeks)" if games[0]["agents"][name]["peeks"] else name for name in names]
    titles = [*(game["rules"]["title"] for game in games), "All"]
    rows = ([title, *itertools.starmap(_wins, row)] for title, row in zip(titles, counts, strict=True))
    return [["Game", *headings], *rows]


def _wins(won: int, played: int) -> str:
    low, high = wilson_interval(won, played)
    return f"{won:,}/{played:,} ({100 * low:.1f} to {high:.1%})"


def _for_print(game: Mapping[str, Any]) -> list[Table]:
    results = _with_column(results_table(game), "Budget", [agent["budget"] for agent in game["agents"].values()])
    return [results, methods_table(game), handover_table(game)]


def _for_terminal(game: Mapping[str, Any]) -> list[Table]:
    """With many agents, only the main tables and the pairs that matter."""
    is_crowded = len(game["agents"]) > _FEW_AGENTS
    listed = [results_table(game), methods_table(game), *([] if is_crowded else [endings_table(game)])]
    compared = _with_neighbours_only(game) if is_crowded else game
    comparisons = [pairs_table(compared), home_pairs_table(compared), method_pairs_table(compared)]
    return [*listed, *comparisons, seeds_table(game), handover_table(game)]


def _with_counts(table: Table, game: Mapping[str, Any], heading: str, key: str) -> Table:
    """A table of agents with a column for a figure that only some have, if any does."""
    cells = [f"{agent[key]:,.0f}" if key in agent else "" for agent in game["agents"].values()]
    return _with_column(table, heading, cells)


def _with_column(table: Table, heading: str, cells: Sequence[str]) -> Table:
    return [[*row, cell] for row, cell in zip(table, [heading, *cells], strict=True)] if any(cells) else table


def _interval(figures: Mapping[str, Any], sign: str = "") -> str:
    low, high = figures["interval"]
    return f"{low:{sign}.1%} to {high:{sign}.1%}"


def results_table(game: Mapping[str, Any]) -> Table:
    table = [["Agent", "Sees", "Won", "Rate", "95% interval", "Cards home", "Moves", "Seconds"]]
    for name, agent in game["agents"].items():
        wins = [f"{agent['won']:,}/{agent['played']:,}", f"{agent['win_rate']:.1%}", _interval(agent)]
        means = [f"{agent['mean_home']:.1f}", f"{agent['mean_moves']:.0f}", f"{agent['mean_seconds']:.4f}"]
        table.append([name, "peeks" if agent["peeks"] else "fair", *wins, *means])
    for key, heading in _COSTS.items():
        table = _with_counts(table, game, heading, key)
    return _with_column(table, "Made", [agent["made"] for agent in game["agents"].values()])


def endings_table(game: Mapping[str, Any]) -> Table:
    table = [["Agent", "Budget", "Stuck", "Out of actions", "Out of steps", "Illegal actions", "Of solver's wins"]]
    for name, agent in game["agents"].items():
        counts = [f"{count:,}" for count in (*(agent["endings"][ending] for ending in ENDINGS[1:]), agent["illegal"])]
        share = agent.get("of_solver_wins")
        of_solver = (
            f"{share['won']:,}/{share['played']:,}, {share['win_rate']:.1%} ({_interval(share)})" if share else ""
        )
        table.append([name, agent["budget"], *counts, of_solver])
    table = _with_counts(table, game, "Stopped by bad replies", "stopped_by_bad_replies")
    return _with_counts(table, game, "Gave up", "gave_up")


def pairs_table(game: Mapping[str, Any]) -> Table:
    table = [["First", "Second", "Only first won", "Only second won", "Difference", "95% interval", "Exact p"]]
    for pair in game["pairs"]:
        counts = [f"{pair['first_only']:,}", f"{pair['second_only']:,}", f"{pair['difference']:+.1%}"]
        p_value = "< 0.0001" if pair["p_value"] < 1e-4 else f"{pair['p_value']:.4f}"
        table.append([pair["first"], pair["second"], *counts, _interval(pair, "+"), p_value])
    return _with_deals_needed(table, game["pairs"])


def home_pairs_table(game: Mapping[str, Any]) -> Table:
    table = [["First", "Second", "Difference in cards home", "95% interval"]]
    for pair in game["pairs"]:
        difference, (low, high) = pair["home"]["difference"], pair["home"]["interval"]
        table.append([pair["first"], pair["second"], f"{difference:+.1f}", f"{low:+.1f} to {high:+.1f}"])
    return _with_deals_needed(table, [pair["home"] for pair in game["pairs"]])


def _with_deals_needed(table: Table, pairs: Sequence[Mapping[str, Any]]) -> Table:
    needed = (pair.get("deals_needed", 0) for pair in pairs)
    cells = ["no difference seen" if deals is None else f"about {deals:,}" if deals else "" for deals in needed]
    return _with_column(table, "Deals needed to tell", cells)


def handover_table(game: Mapping[str, Any]) -> Table:
    agents = {name: agent["handover"] for name, agent in game["agents"].items() if "handover" in agent}
    table = [["The hint takes over at", *agents]]
    for points in zip(*agents.values(), strict=True):
        table.append([f"{points[0]['at']:.0%}", *(_wins(point["won"], point["played"]) for point in points)])
    return table


def handover_verdicts(game: Mapping[str, Any]) -> Iterator[str]:
    """For each agent, a sentence on where its wins go. It names a part only if that fall is beyond luck in any part."""
    for name, agent in game["agents"].items():
        if not (points := agent.get("handover")):
            continue
        falls = [point["fall"] for point in points[1:]]
        clear = [n for n, fall in enumerate(falls) if fall["difference"] > 0 and fall["p_value"] * len(falls) < 0.05]
        if not clear:
            rates = f"{points[0]['win_rate']:.1%} from the deal, and {name} wins {points[-1]['win_rate']:.1%}"
            yield f"In no one part of the game does {name} clearly lose wins: the hint wins {rates}."
            continue
        part = max(clear, key=lambda n: falls[n]["difference"])
        before, after, (low, high) = points[part], points[part + 1], falls[part]["interval"]
        measure = "the reveals" if agent["handover_by"] == "reveals" else "the cards going home"
        where = f"in the {_ORDINALS[part]} fifth of {measure}" + (", or after it" if after["at"] == 1 else "")
        yield (
            f"{name} loses most {where}. With the hint to finish its games, it wins {before['win_rate']:.1%} before "
            f"that and {after['win_rate']:.1%} after: a fall of {100 * falls[part]['difference']:.1f} points "
            f"(95% interval {100 * low:.1f} to {100 * high:.1f})."
        )


def seeds_table(game: Mapping[str, Any]) -> Table:
    table = [["Runs of one recipe", "Mean rate", "Standard deviation", "Lowest", "Highest"]]
    for spread in game["seeds"]:
        table.append(
            [", ".join(spread["agents"]), *(f"{spread[k]:.1%}" for k in ("mean", "deviation", "lowest", "highest"))]
        )
    return table


def unproved_table(found: Mapping[str, Any]) -> Table:
    table = [["Deal", "After move", "Played", "Solver plays", "Cards home at the end", "What is known"]]
    for game in found["unproved"]:
        known = "the solver ran out of budget" if game["played"] else "the game ended while winnable"
        where = game["deal"] if "deal" in game else f"position {game['index']}"
        cells = (where, game["move_number"], game["played"] or "", game["solver_move"], game["home"], known)
        table.append(list(map(str, cells)))
    return table


def methods_table(game: Mapping[str, Any]) -> Table:
    table = [["Method", "Runs", "Won", "Mean rate", "95% interval", "Lowest", "Highest"]]
    for name, method in game.get("methods", {}).items():
        wins = [f"{method['won']:,}/{method['played']:,}", f"{method['win_rate']:.1%}", _interval(method)]
        table.append([name, str(len(method["agents"])), *wins, f"{method['lowest']:.1%}", f"{method['highest']:.1%}"])
    return table


def method_pairs_table(game: Mapping[str, Any]) -> Table:
    rows = (
        [p["first"], p["second"], f"{p['difference']:+.1%}", _interval(p, "+")] for p in game.get("method_pairs", [])
    )
    return [["First", "Second", "Difference in mean rate", "95% interval"], *rows]


def _with_neighbours_only(game: Mapping[str, Any]) -> dict[str, Any]:
    """A game's results with only the pairs that decide its ranking: each agent or method, and the next best."""
    rates = {name: agent for name, agent in game["agents"].items() if "method" not in agent} | game.get("methods", {})
    ranked = sorted(rates, key=lambda name: -rates[name]["win_rate"])
    neighbours = [set(pair) for pair in itertools.pairwise(ranked)]
    pairs = {key: [p for p in game.get(key, []) if {p["first"], p["second"]} in neighbours] for key in _PAIRS}
    return {**game, **pairs}


def describe_benchmark(summary: Summary) -> str:
    benchmark = summary["benchmark"]
    trial = "A trial, and no entry, of " if "trial" in benchmark else ""
    return f"{trial}{benchmark['name']}, version {benchmark['version']}, {benchmark['track']} track"


def ranked_entries(summary: Summary) -> dict[str, Any]:
    """The report's own entries and the references, best first, but with the declared ones after all the others."""
    entries = {f"{name}{REFERENCE}": entry for name, entry in summary["references"].items()} | summary["scores"]
    return dict(sorted(entries.items(), key=lambda named: (named[1]["training"] == DECLARED, -named[1]["iqm"])))


def _score(value: float, interval: Sequence[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def is_any_track(summary: Summary) -> bool:
    """Whether it has Solitaire-Any's three lists of games, which a trial has not."""
    return summary.get("benchmark", {}).get("track") == "any" and "trial" not in summary["benchmark"]


def headline_scores(entry: Mapping[str, Any]) -> dict[str, _Score]:
    """By their headings."""
    if "seen" in entry:
        lists = {"test": entry, "named": entry["named"], "seen": entry["seen"]}
        return {f"IQM in the {name} games": (own["iqm"], own["interval"]) for name, own in lists.items()}
    means = {"Mean": "mean", "Mean in the hard games": "hard_mean"}
    return {"IQM": (entry["iqm"], entry["interval"])} | {
        heading: (entry[key], entry[f"{key}_interval"]) for heading, key in means.items() if key in entry
    }


def scores_tables(summary: Summary) -> list[Table]:
    """A table of the entries that were counted, checked or untrained, and one of any that were only declared."""
    tables: dict[str, Table] = {}
    for name, entry in ranked_entries(summary).items():
        scores = headline_scores(entry) | ({"Gap": (entry["gap"], entry["gap_interval"])} if "gap" in entry else {})
        cells = {"Seeds": str(entry["seeds"])}
        cells |= {f"{key} (95% interval)" if n == 0 else key: _score(*scores[key]) for n, key in enumerate(scores)}
        cells["Observation"] = entry.get("observation", "")
        if summary["benchmark"]["track"] == "open":
            cells["Seconds a game"] = f"{entry['mean_seconds']:.4f}"
            cells |= {"Simulator steps a game": f"{entry['mean_simulator_steps']:,.0f}", "Search": entry["search"]}
            cells["Training for a game"] = _cost_of_training(entry)
        else:
            cells["Training budget"] = entry["training"] + (", and it peeked" if entry.get("training_peeks") else "")
        if any("cut_off" in own for own in summary["scores"].values()):
            cells["Replies cut off"] = f"{entry['cut_off']:,}" if "cut_off" in entry else ""
        heading = "Unchecked entry" if entry["training"] == DECLARED else "Entry"
        tables.setdefault(heading, [[heading, *cells, "Made"]]).append([name, *cells.values(), entry["made"]])
    return [*tables.values()]


def _cost_of_training(entry: Mapping[str, Any]) -> str:
    if "training_steps" not in entry:
        return "none" if entry["training"] == BASELINE else "not counted"
    cost = f"{entry['training_steps']:,.0f} steps, {entry['training_seconds']:,.0f} s"
    cost += ", and it peeked" if entry.get("training_peeks") else ""
    return cost + (", with the help of the hint, the solver or shipped weights" if entry.get("helped") else "")


def game_scores_table(summary: Summary, of_list: str | None = None) -> Table:
    """Of the games that the headline score is for, or of another of Solitaire-Any's lists."""
    entries = {name: entry[of_list] if of_list else entry for name, entry in ranked_entries(summary).items()}
    table = [["Game", "Solver's wins", *entries]]
    for game, most in summary["benchmark"]["solver_wins"].items():
        if all(game in entry["games"] for entry in entries.values()):
            scores = (f"{entry['games'][game]['score']:.3f}" for entry in entries.values())
            table.append([load_rules(game).title, f"{most:,}", *scores])
    return table


def games_shown(summary: Summary) -> list[dict[str, Any]]:
    """Those that get sections of their own. Solitaire-Any has too many, which only its CSV file gives."""
    return [] if is_any_track(summary) else [*summary["games"].values()]


def improvements_table(summary: Summary) -> Table:
    table = [["First", "Second", "Probability that the first is better (95% interval)"]]
    for pair in summary["improvements"]:
        second = pair["second"] + REFERENCE if pair["is_reference"] else pair["second"]
        table.append([pair["first"], second, _score(pair["probability"], pair["interval"])])
    return table


def curves_of(summary: Summary) -> dict[str, dict[str, Any]]:
    """By game, the learning curve of each agent or method that has one, and of each reference."""
    curves = {name: dict(game.get("curves", {})) for name, game in summary["games"].items()}
    for name, entry in summary.get("references", {}).items():
        for game, curve in entry["curves"].items():
            curves[game][name + REFERENCE] = curve
    return {game: own for game, own in curves.items() if own}


def _mean_score(figures: Mapping[str, Any]) -> str:
    return _score(figures["score"], figures["interval"])


def _solved(figures: Mapping[str, Any]) -> str:
    low, high = figures["solved_interval"]
    return f"{figures['solved']:,} ({100 * low:.1f} to {high:.1%})"


def _totals_table(summary: Summary) -> Table:
    rows = [(name, kind, each) for name, agent in summary["agents"].items() for kind, each in agent["totals"].items()]
    counts = [key for key in _PUZZLE_COUNTS if any(each.get(key) for _, _, each in rows)]
    headings = map(_PUZZLE_COUNTS.__getitem__, counts)
    table = [["Agent", "Kind", "Puzzles", "Mean score", "Solved", *headings, "Budget", "Made"]]
    for name, kind, each in rows:
        counted, agent = (f"{each[key]:,}" if key in each else "" for key in counts), summary["agents"][name]
        scored = (f"{each['puzzles']:,}", _mean_score(each), _solved(each))
        table.append([name, kind, *scored, *counted, agent["budget"], agent["made"]])
    return table


def _puzzle_sections(summary: Summary) -> Iterator[Section]:
    agents = summary["agents"]
    for kind, heading, cell in (
        ("line", "Whole lines, mean score", _mean_score),
        ("line", "Whole lines, solved", _solved),
        ("move", "Single moves, solved", _solved),
    ):
        rows = [row for row in zip(*(a["scores"] for a in agents.values()), strict=True) if row[0]["kind"] == kind]
        cells = [[load_rules(row[0]["game"]).title, str(row[0]["level"]), *map(cell, row)] for row in rows]
        headings = ["Game", "Level", *agents]
        if kind == "move":
            headings += ["Best blind answer", "Which is"]
            cells = [[*row, _solved(best), best["answer"]] for row, best in zip(cells, summary["blind"], strict=True)]
        if cells:
            yield heading, [[headings, *cells]]
    yield "All games and levels", [_totals_table(summary)]
