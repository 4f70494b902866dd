"""Finding the move in a free reply, as a language model writes one. It never guesses between two."""

import html
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from solitaire_env._plumbing.errors import SolitaireError

_TAIL = 20_000  # characters, after any thinking; a move that is stated before these is no answer
_THINKING = r"(?:think|thinking|thought|reasoning|scratchpad|analysis)"
_ARROW_SIGNS = r"[-=\u2013\u2014]*>|[\u2192\u21d2\u27f6\u2794\u27a1]\ufe0f?|\\(?:to|rightarrow)\b"
_ARROW = rf"\s*(?:{_ARROW_SIGNS}|\b(?:to|onto)\b)\s*(?:the\s+)?"
_PILE = r"(?:t|(?:tableau\s+)?(?:pile|column)\s*|tableau\s*)([0-9]{1,3})"
_CELL = r"(?:c|(?:free\s*)?cell\s*)([0-9]{1,3})"
_SOURCE = rf"{_PILE}|{_CELL}|(w)(?:aste)?|(r)(?:eserve)?|f\s?((?:10|[a2-9tjqk])[cdhs\u2660-\u2667])"
_TARGET = rf"{_PILE}|{_CELL}|foundations?|home|f"
_COUNT = r"(?:\s*\(?\s*[x\u00d7]\s*([0-9]{1,3})|\s*\(([0-9]{1,3})\s*cards?\))?"
_MOVE = re.compile(rf"(?<![0-9]>)\b(?:{_SOURCE})(?:\s*\(\w{{2,3}}\))?{_ARROW}(?:{_TARGET}){_COUNT}(?![\w>])")
_STOCK_MOVE = re.compile(r"(?<!klondike )\b(draw|re-?deal)\b")
_NUMBER = re.compile(r"(?<![\w.>-])(?<!pile )(?<!cell )(?<!column )([0-9]{1,3})(?![\w>]|\.[0-9]|\s+(?:cards?|of)\b)")
_MARKER = re.compile(
    r"\b(?:move|answer|action|choice|option)(?:\s+is)?\s*[:=]|<(?:move|answer)>|\\boxed|\bbest move is\b"
)
_RULED_OUT = re.compile(
    r"(?:\b(?:not|never|avoid|than|instead of|without|before|after|no)|n't)(?:\s+(?:to|play|playing|do|just|an?))*\W*$"
)
_AS_NOUN = re.compile(r"\b(?:an?|the|each|every|next|last|that|this)\s+$")
_CHANGE_OF_MIND = re.compile(r"\b(?:but|so|instead|actually|therefore|wait|finally)\b")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_ONLY_JOINS = re.compile(r"\W*(?:(?:or|and|then|maybe|perhaps|else|either|alternatively|also|[0-9]+)\W*)*")


class _Mention(NamedTuple):
    start: int
    end: int
    meaning: str


def stated_in(reply: str, meaning_of: Callable[[str], str], *, numbered: bool) -> str:
    """The last move that a reply states, or if `numbered`, perhaps a number.

    `meaning_of` gives the same for two ways to say one thing. Anything else raises, saying what is wrong.
    """
    text = _plain(reply)
    mentions = [mention._replace(meaning=meaning_of(mention.meaning)) for mention in _mentions(text, numbered)]
    for marker in reversed([*_MARKER.finditer(text)]):  # "Move: ..." outranks any talk around it
        marked = [mention for mention in mentions if mention.start >= marker.end()]
        if marked and not re.search(r"[.!?]\s", text[marker.end() : marked[0].start]):
            return _settled(text, _in_one_breath(text, marked), prefer_first=True)
    if not mentions:
        raise SolitaireError(f"the reply states no {'choice' if numbered else 'move'}")
    return _settled(text, _in_one_breath(text, mentions[::-1])[::-1], prefer_first=False)


def _plain(reply: str) -> str:
    text = re.split(rf"</{_THINKING}>", html.unescape(reply).lower())[-1]
    text = unicodedata.normalize("NFKC", re.split(rf"<{_THINKING}>", text)[0][-_TAIL:])
    text = re.sub(r"~~.*?~~", " ", text).replace("\u2019", "'").replace("\\>", ">")
    return re.sub(
        r"\s+", _one_space, re.sub(r"\\(?:texttt|text|mathrm)|[*_`${}]", "", text.replace("boxed{", "boxed "))
    )


def _one_space(spaces: re.Match[str]) -> str:
    return "\n" if "\n" in spaces[0] else " "


def _mentions(text: str, numbered: bool) -> list[_Mention]:
    found = [_Mention(*match.span(), _as_notation(match)) for match in _MOVE.finditer(text)]
    for match in _STOCK_MOVE.finditer(text):
        if not _AS_NOUN.search(text[max(0, match.start() - 10) : match.start()]):
            found.append(_Mention(*match.span(), match[0].replace("-", "")))
    for match in _NUMBER.finditer(text) if numbered else ():
        if not any(move.start <= match.start() < move.end for move in found):
            found.append(_Mention(*match.span(), str(int(match[0]))))
    return sorted(each for each in found if not _RULED_OUT.search(text[max(0, each.start - 40) : each.start]))


def _as_notation(match: re.Match[str]) -> str:
    pile, cell, waste, reserve, taken_back, to_pile, to_cell, *counts = match.groups()
    source = f"t{int(pile)}" if pile else f"c{int(cell)}" if cell else waste or reserve or f"f{taken_back}"
    target = f"t{int(to_pile)}" if to_pile else f"c{int(to_cell)}" if to_cell else "f"
    return f"{source}>{target}" + "".join(f"x{int(count)}" for count in counts if count)


def _in_one_breath(text: str, mentions: list[_Mention]) -> list[_Mention]:
    """The first, and those that follow it within a sentence, or in a list."""
    together = mentions[:1]
    for mention in mentions[1:]:
        earlier, later = sorted((together[-1], mention))
        between = text[earlier.end : later.start]
        if _SENTENCE_END.search(between) and not _ONLY_JOINS.fullmatch(between[:200]):
            break
        together.append(mention)
    return together


def _settled(text: str, together: list[_Mention], *, prefer_first: bool) -> str:
    """After a marker, only a list is doubtful. Elsewhere two moves in a sentence are, short of a change of mind."""
    standing = together[:1]
    for mention in together[1:]:
        between = text[standing[-1].end : mention.start]
        if _CHANGE_OF_MIND.search(between) and not prefer_first:
            standing = [mention]
        elif prefer_first and not _ONLY_JOINS.fullmatch(between[:200]):
            break
        else:
            standing.append(mention)
    meanings = list(dict.fromkeys(mention.meaning for mention in standing))
    if len(meanings) > 1:
        raise SolitaireError(f"the reply states both {meanings[-2]} and {meanings[-1]}, and only one can be played")
    return meanings[0]
