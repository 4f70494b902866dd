"""`evaluate_puzzles`: put the same puzzles to every agent, and write the report."""

import dataclasses
import functools
import json
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.log import PUZZLE_SETTINGS, SUMMARY, reading_report
from solitaire_agents._evaluation.puzzles.answers import Number, answers_by_play, answers_in_words, puzzles_of
from solitaire_agents._evaluation.puzzles.folder import Answers, PuzzleFolder
from solitaire_agents._evaluation.puzzles.summary import summarise, views_of
from solitaire_agents._evaluation.puzzles.verify import LISTED_SPLITS, check_answers
from solitaire_agents._evaluation.reports.reuse import REUSE, START_AFRESH, check_seals
from solitaire_agents._evaluation.reports.settings import Settings, first_difference, without_seals
from solitaire_agents._evaluation.reports.views import write_views
from solitaire_agents._evaluation.roles import by_name
from solitaire_agents._evaluation.run import OnProgress
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tasks import CONCURRENCY
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.chat_model import request_of
from solitaire_agents._policies.loader import load_agent
from solitaire_agents._stored.migrations import PUZZLE_REPORT_FORMAT
from solitaire_agents._versions import versions
from solitaire_env import Puzzle, Rules, SolitaireError
from solitaire_env._for_agents import EDITION, KINDS, LEVELS, LISTED, PUZZLE_GAMES, is_list
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import check_choice, check_integer
from solitaire_env._plumbing.files import PathLike, write_json

_BASELINES = ("random", "greedy")

_Loader = Callable[[Rules], Agent]


def evaluate_puzzles(
    agents: Any = (),
    *,
    games: str | Iterable[str] = PUZZLE_GAMES,
    kinds: str | Iterable[str] = KINDS,
    levels: int | Iterable[int] = LEVELS,
    count: int = LISTED,
    split: str = "test",
    seed: int = 0,
    out: PathLike | None = None,
    reuse: str = "checked",
    concurrency: int = CONCURRENCY,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Give each agent one attempt at each puzzle, beside "random" and "greedy", and return what `summary.json` holds.

    Args:
        agents: One or a list of whatever `load_agent` takes, or a dict from names to those. A text agent is given each
            prompt. Any other agent plays on from the position, and its moves are its answer.
        games: By default, all five that have puzzles.
        kinds: "line", "move" or both.
        levels: Any of 1 to 5.
        count: The first so many puzzles of each game, kind and level, up to 100.
        split: "test" or "validation".
        seed: For agents that play at random.
        out: A folder for the report. Answers are written as they come, and the same call goes on from them.
        reuse: What becomes of answers that are already in `out`. "checked" keeps the text agents' and has the others
            play again, "all" keeps them all, and "none" discards them.
        concurrency: How many puzzles a text agent is asked at once, each in a thread of this process.
        on_progress: Called with the share done and a few words.

    Raises:
        SolitaireError: For bad input, an agent that raised, or an `out` that is in use or holds other answers.
    """
    meter.refuse_help("puzzles, which the solver has solved")
    settings: Settings = {
        "format": PUZZLE_REPORT_FORMAT,
        "split": check_choice("split", split, LISTED_SPLITS),
        "edition": EDITION,
        "games": _chosen("game", games, PUZZLE_GAMES, lambda game: check_choice("a puzzle's game", game, PUZZLE_GAMES)),
        "kinds": _chosen("kind", kinds, KINDS, lambda kind: check_choice("kind", kind, KINDS)),
        "levels": _chosen("level", levels, LEVELS, lambda level: check_integer("level", level, 1, LEVELS[-1])),
        "count": check_integer("count", count, 1, LISTED),
        "seed": check_integer("seed", seed, 0),
    }
    reuse, concurrency = check_choice("reuse", reuse, REUSE), check_integer("concurrency", concurrency, 1, 1024)
    asked, show = puzzles_of(settings), on_progress or (lambda done, words: None)
    all_rules = list(dict.fromkeys(puzzle.rules for puzzle in asked.values()))
    loaders = {name: _loader(name, source, all_rules) for name, source in _with_baselines(agents).items()}
    described = {name: _described(load(all_rules[0])) for name, load in loaders.items()}
    settings = json.loads(json.dumps(settings | {"versions": versions(), "notes": [], "agents": described}))
    with tempfile.TemporaryDirectory() as scratch, (folder := PuzzleFolder(out or Path(scratch) / "report")).held():
        answers = _earlier_answers(folder, settings, asked, reuse) if folder.exists() and reuse != "none" else {}
        folder.begin(settings, answers.values())
        for name, load in loaders.items():
            wanted = {number: puzzle for number, puzzle in asked.items() if (name, number) not in answers}
            is_text = "text" in described[name]
            for answer in (
                answers_in_words(load(all_rules[0]), wanted, concurrency)
                if is_text
                else answers_by_play(load, wanted, settings["seed"])
            ):
                folder.append(answer)
                answers[name, Number.of(answer)] = answer
                show(len(answers) / len(asked) / len(loaders), f"{name}: {answer['game']}, level {answer['level']}")
        folder.write_answers(answers[name, number] for name in loaders for number in asked)
        summary = summarise(settings, asked, answers)
        write_json(folder.path / SUMMARY, summary)
        write_views(folder.path, views_of(summary))
    return summary


def _chosen(what: str, given: Any, known: Collection[Any], check: Callable[[Any], Any]) -> list[Any]:
    """In the usual order, so that two ways to list the same puzzles are one evaluation."""
    chosen = set(map(check, given if is_list(given) else [given]))
    if not chosen:
        raise SolitaireError(f"give at least one {what}")
    return [one for one in known if one in chosen]


def _with_baselines(agents: Any) -> dict[str, Any]:
    named = {} if isinstance(agents, list | tuple | Mapping) and not agents else by_name(agents)
    for name in _BASELINES:
        if not isinstance(named.get(name, name), str) or named.get(name, name) != name:
            raise SolitaireError(f"the name {name!r} is kept for the built-in agent, which others are compared with")
    return {name: name for name in _BASELINES} | named


def _loader(name: str, source: Any, all_rules: list[Rules]) -> _Loader:
    """This loads it for every game, so that a wrong agent is refused at once. One text agent serves them all."""
    load = functools.cache(lambda rules: dataclasses.replace(load_agent(source, rules), name=name))
    for rules in all_rules:
        if load(rules).text is not None:
            break
    return load


def _described(agent: Agent) -> dict[str, Any]:
    labels = {"budget": agent.budget, "made": agent.made}
    if agent.text is not None:
        return labels | {"text": request_of(agent.text)}
    return labels | {"env_options": agent.env_options, "training": agent.training}


def _earlier_answers(folder: PuzzleFolder, settings: Settings, asked: Mapping[Number, Puzzle], reuse: str) -> Answers:
    def essence(of: Settings) -> Settings:
        agents = {name: without_seals(agent) | {"made": None} for name, agent in of["agents"].items()}
        return of | {"edition": None, "versions": None, "notes": None, "agents": agents}

    earlier, answers = folder.read(PUZZLE_SETTINGS), folder.answers()
    with reading_report(folder.path):
        difference, notes = first_difference(essence(earlier), essence(settings)), list(earlier["notes"])
        if not difference and puzzles_of(earlier) != asked:
            difference = "some of its puzzles have since been replaced, because they were easy to guess"
    if difference:
        raise SolitaireError(f"{folder.path} holds the answers of another evaluation ({difference}). {START_AFRESH}")
    notes += check_seals(folder.path, earlier["agents"], settings["agents"], reuse)
    kept = {key: answer for key, answer in answers.items() if reuse == "all" or "reply" in answer}
    with reading_report(folder.path):
        check_answers(settings, asked, kept, rereads=False)
    notes += [f"Earlier answers of {name} were reused without asking it again." for name, _ in kept]
    settings["notes"] = list(dict.fromkeys(notes))
    print(f"Reused {len(kept):,} answers from {folder.path}.", file=sys.stderr)
    return kept
