"""What a reply chooses: one move, one of several choices, or a whole line of moves."""

import contextlib
import re
from collections.abc import Callable

from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._replies.answers import Reply
from solitaire_env._replies.move_words import named_by_answer, named_by_prose, without_linking_arrows

# A step ends at the next one's number, or outside brackets at a comma, a semicolon, a new line or "then".
_STEP_NUMBER = r"(?:(?<= )|^)(?:(?:step|move) ?#?[0-9]+ ?[.):\u2013\u2014-]|[0-9]+[.):])\s"
_STEP_END = re.compile(rf"(?P<remark>\([^()]*\))|[,;\n]|\b(?:and )?then\b|{_STEP_NUMBER}", re.MULTILINE)
_DRAWS = re.compile(r"\bdraw ?\(?(?:[x\u00d7] ?([0-9]{1,2})|([0-9]{1,2}) ?(?:times|x|cards))\b\)?")
_REPEAT = re.compile(r"\b(?:twice|thrice|times|again)\b")


def meaning_of(reply: Reply, strict: bool, meaning: Callable[[list[str]], str]) -> str:
    """The one thing that a reply chooses. `meaning` gives the same for two ways to name it."""
    text, is_explicit, rivals, _ = reply
    meanings = [meaning(named_by_answer(text) if is_explicit else named_by_prose(text, strict))]
    for rival in dict.fromkeys(rivals):
        with contextlib.suppress(SolitaireError):
            meanings.append(meaning(named_by_answer(rival)))
    return the_only(meanings)


def the_only(meanings: list[str]) -> str:
    first, *others = dict.fromkeys(meanings)
    if others:
        raise SolitaireError(f"the reply states both {first} and {others[0]}, and only one can be played")
    return first


def with_count(move: str, legal: list[str]) -> str:
    """A move that leaves out how many cards it takes, if only one number would do."""
    longer = {each for each in legal if each.startswith(f"{move}x")}
    return longer.pop() if move not in legal and len(longer) == 1 else move.removesuffix("x1")


def move_meant(reply: Reply, legal: list[str], *, strict: bool = False) -> str:
    """It may be illegal, and may be written as a list of one step."""
    reply = reply._replace(text=re.sub(rf"\A(?=\D*1\D){_STEP_NUMBER}", "", reply.text))
    return meaning_of(reply, strict, lambda names: the_only([with_count(name, legal) for name in names]))


def line_meant(reply: Reply) -> list[str]:
    """The moves of the answer, up to the first step that cannot be read. Without an answer, it may hold only moves."""
    text, is_explicit, rivals, sequel = reply
    if not is_explicit:
        named_by_prose(_STEP_END.sub(" ", without_linking_arrows(text)), False)
    line = _steps_in(f"{text}\n{sequel}")
    if not line:
        raise SolitaireError("the answer does not begin with a move")
    for rival in map(_steps_in, dict.fromkeys(rivals)):
        if rival != line[: len(rival)]:
            raise SolitaireError("the reply gives two different answers")
    return line


def _steps_in(answer: str) -> list[str]:
    spelt_out = _DRAWS.sub(lambda draws: " draw" * int(draws[1] or draws[2]), without_linking_arrows(answer))
    line: list[str] = []
    for step in _STEP_END.sub(lambda end: (end["remark"] or "").replace("\n", " ") or "\n", spelt_out).split("\n"):
        if not re.search(r"\w", step):
            continue
        try:
            names = named_by_answer(step.strip().removeprefix("and "))
        except SolitaireError:
            break
        if any(map(str.isdigit, names)) or _REPEAT.search(step):  # which leave it unclear how often a move is made
            break
        line += names
    return line
