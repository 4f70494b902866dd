"""Judging a report's answers to puzzles again, and confirming its figures."""

from collections.abc import Mapping
from typing import Any

from solitaire_agents._evaluation.log import PUZZLE_SETTINGS, SUMMARY, reading_report
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.puzzles.answers import Number, plain_answer, puzzles_of
from solitaire_agents._evaluation.puzzles.folder import ANSWERS, Answers, PuzzleFolder
from solitaire_agents._evaluation.puzzles.summary import puzzle_looks, summarise, views_of
from solitaire_agents._evaluation.reports.settings import first_difference
from solitaire_agents._evaluation.reports.views import as_written, check_views
from solitaire_env import Puzzle, SolitaireError
from solitaire_env._for_agents import EDITION, CutOff, judge
from solitaire_env._plumbing.errors import check_choice, check_integer, check_keys
from solitaire_env._plumbing.files import blame

LISTED_SPLITS = ("test", "validation")
# A summary repeats the settings, so any other key in them could pass for a figure.
_SETTINGS_KEYS = (
    *("format", "split", "edition", "games", "kinds", "levels", "count"),
    *("seed", "versions", "notes", "agents"),
)
_AGENT_KEYS = ("budget", "made", "text", "env_options", "training")
_OTHER_RELEASE = (
    "Another release wrote it, so its replies were not read again, and its page and tables were not compared. "
    f"The moves that it records were played again, and its {SUMMARY} follows from those."
)


def audit_puzzles(folder: PuzzleFolder) -> tuple[int, list[str]]:
    """How many answers were judged, and a sentence on each thing that could not be confirmed."""
    stored, settings, answers = folder.read(SUMMARY), folder.read(PUZZLE_SETTINGS), folder.answers()
    with reading_report(folder.path):
        check_keys(PUZZLE_SETTINGS, settings, _SETTINGS_KEYS)
        check_choice("its split", settings["split"], LISTED_SPLITS)
        check_integer("its edition", settings["edition"], 1, EDITION)
        asked, is_ours = puzzles_of(settings), stored["looks"] == puzzle_looks()
        for name, agent in settings["agents"].items():
            check_keys(f"the settings of {name}", agent, _AGENT_KEYS)
            for number in asked:
                if (name, number) not in answers:
                    raise SolitaireError(f"{name}'s answer to {number} is missing from {ANSWERS}")
        check_answers(settings, asked, answers, rereads=is_ours)
        if difference := first_difference(stored | {"looks": puzzle_looks()}, summarise(settings, asked, answers)):
            raise SolitaireError(f"{SUMMARY} does not follow from the answers: {difference}")
        if is_ours:
            check_views(folder.path, {name: as_written(text).__eq__ for name, text in views_of(stored).items()})
    return len(answers), [] if is_ours else [_OTHER_RELEASE]


def check_answers(
    settings: Mapping[str, Any], asked: Mapping[Number, Puzzle], answers: Answers, *, rereads: bool
) -> None:
    for (name, number), answer in answers.items():
        with blame(f"{name}'s answer to {number}"):
            if name not in settings["agents"] or number not in asked:
                raise SolitaireError("it is not part of this evaluation")
            if ("reply" in answer) != ("text" in settings["agents"][name]):
                raise SolitaireError("it must have a reply if its agent is a text agent, and otherwise none")
            _check_answer(asked[number], answer, rereads)


def _check_answer(puzzle: Puzzle, answer: Record, rereads: bool) -> None:
    if "reply" in answer and answer["prompt"] != puzzle.prompt:
        raise SolitaireError("its prompt is not that puzzle's")
    said = answer["reply"] if rereads and "reply" in answer else plain_answer(answer["moves"])
    score, moves, _ = judge(puzzle, CutOff(said) if answer.get("cut_off") else said)
    if difference := first_difference(
        {key: answer[key] for key in ("moves", "score")}, {"moves": moves, "score": score}
    ):
        raise SolitaireError(difference)
