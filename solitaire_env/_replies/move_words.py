"""Reading the moves, or numbers of choices, that an answer or a piece of prose names.

Words are let through only if they are known to be harmless, so no negation or hedge needs to be recognised as one.
Whether a move exists or is legal is for the game to say.
"""

import re
from typing import NamedTuple

from solitaire_env._plumbing.errors import SolitaireError

# All that is known here of the notation: each place's letter, and the other ways to write it.
_NUMBERED_PLACES = {
    "t": r"(?:tableau )?(?:pile|column)|tableau",
    "c": r"(?:free ?)?cell",
    "s": r"slot",
    "r": r"reserve",
}
_SINGLE_PLACES = {"w": r"waste(?: pile)?", "r": r"reserve", "f": r"foundations?|home", "d": r"stock"}
_SUITS = str.maketrans("\u2660\u2661\u2662\u2663\u2664\u2665\u2666\u2667", "shdcshdc")
_TAKE_BACK = r"f ?(?:10|[a2-9tjqk])[cdhs\u2660-\u2667]"
_PLACE = "|".join(
    [_TAKE_BACK]
    + [rf"(?:{words}|{letter}) ?[0-9]{{1,3}}" for letter, words in _NUMBERED_PLACES.items()]
    + [rf"{words}|{letter}" for letter, words in _SINGLE_PLACES.items()]
)
_ARROW_SIGN = r"(?:[-=\u2013\u2014]{0,3}>|[\u2192\u21d2\u27f6\u2794\u27a1])"
_ARROW = rf" ?{_ARROW_SIGN} ?| (?:to|onto) (?:the )?"
_TIMES = r"[x\u00d7] ?"
_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {word: count for count, word in enumerate(_NUMBER_WORDS, start=1)} | {"a": 1, "top": 1, "both": 2}
_COUNT = rf"(?:[0-9]{{1,3}}|{'|'.join(_COUNTS)})[ -]cards?|{_TIMES}[0-9]{{1,3}}"

_KINDS = {
    "move": rf"(?P<source>{_PLACE})(?:{_ARROW})(?P<target>{_PLACE})(?: ?{_TIMES}(?P<cards>[0-9]{{1,3}}))?"
    rf"|(?P<one>{_PLACE}) ?\+ ?(?P<other_one>{_PLACE})",
    "stock": r"draw(?:(?: a card)? from the stock)?|re-?deal",
    "count": _COUNT,
    "echo": r"(?:moves|removes [a2-9tjqk][cdhs] and) [a2-9tjqk][cdhs]|[0-9]{1,3} times",  # of a prompt's choices
    "number": r"(?<!the )(?<![\w-]-)(?<!\A-)(?<! -)[0-9]{1,3}(?![.,][0-9]| (?:to|from|move)\b)",  # "the 4" is a card
    "complete": r"nothing (?:else )?fits|(?:is|looks|seems) (?:the best (?:move|choice|option)|best|my move)"
    r"|(?:(?:because |since )?(?:it|this)|which|to) (?:free|uncover|reveal)s? a (?:face-down |hidden )?card"
    r"|now|please|ok|okay|yes|sure",
    "lead": r"i(?:'ll| will| should|'d| would|'m going to| am going to)?|let's|let me|think|so|therefore|my|the"
    r"|(?:next )?move|best|final|answer|action|choice|option|number|is|play|playing|choose|pick|select|take|go with"
    r"|to|from|with|moving|top",
    "join": r"and|then",
}
_TOKEN = re.compile(
    "|".join(rf"(?P<{kind}>{pattern})(?!\w)" for kind, pattern in _KINDS.items())
    + r"""|(?P<other>\w+|\.\.|[^\s.,;:!()\[\]"'#\u2013\u2014-])"""
)
_LINK = re.compile(rf"\s?{_ARROW_SIGN}\s?")
_CLAUSE_END = re.compile(
    r"(\([^()]*\))|[.,](?![0-9])|[;:!(\n\u2013\u2014\u2705]| (?:--?|[#|]) |\b(?:because|since|as|which|reason)\b"
    r"|(?= to (?:free|uncover|reveal|expose|open|clear|see|get|make)\b)"
)
# A remark may say anything, unless it begins by changing the answer: "5, or 6", "4 (hearts)", "t0>t1 (the whole run)".
_ALTERS = re.compile(r"[ (]*(?:[?>/+\u2192]|(?:or|but|maybe|perhaps|illegal|invalid|wrong|bad|weak|not this)\b)")
_ALTERS_NUMBER = re.compile(
    r"[ (]*(?:the )?(?:[\u2660-\u2667]|(?:to|on|onto|from|of|cards|[cdhs]|(?:heart|spade|club|diamond)s?)\b)"
)
_ALTERS_COUNT = re.compile(
    rf"[ (]*(?:(?:i|it|this|move|moves|moving|taking|with|the|top) )*(?:{_COUNT}|all|both|whole|entire|run|stack)\b"
)
_NAMES = ("move", "stock", "number")


class _Token(NamedTuple):
    kind: str
    text: str  # for a move, its notation


def named_by_answer(answer: str) -> list[str]:
    """What an explicit answer names, in order. Remarks may follow that. One that cannot be read raises."""
    taken, last_name = list[_Token](), ""
    for clause in filter(None, _CLAUSE_END.split(answer)):
        tokens = _tokens(clause)
        if not last_name or (tokens and _is_plain(tokens)):
            taken += tokens
            last_name = [last_name, *_names(tokens)][-1]
        elif _alters(clause, last_name):
            raise _refusal("answer", taken + tokens)
        elif last_name.isdigit() and tokens and tokens[0].kind == "move":  # which must then be of that choice
            return _plainly_named("answer", [*taken, tokens[0]])
        elif tokens and not clause.startswith("("):
            break
    return _plainly_named("answer", taken)


def named_by_prose(prose: str, strict: bool) -> list[str]:
    """What a reply without an explicit answer names, in order. If `strict`, it may hold nothing else."""
    tokens = _tokens(prose)
    if strict and any(token.kind in ("lead", "complete") for token in tokens):
        raise _refusal("reply", tokens)
    return _plainly_named("reply", tokens)


def without_linking_arrows(line: str) -> str:
    """With a comma for each arrow that leads from one whole move to the next.

    In "t0 > t1 > t2 > f" it is unclear which those are, since the middle arrow could be a move too. So it stays.
    """
    line = re.sub(rf"(?m)^ ?{_ARROW_SIGN} ", "", line)  # as a bullet
    pieces, done = [], 0
    for move in _TOKEN.finditer(line):
        if move.lastgroup in ("move", "stock") and (link := _LINK.match(line, move.end())):
            could_be_move = move["target"] and _place(move["target"])[0] in "tc" and link[0] in move[0]
            following = _TOKEN.match(line, link.end())
            if following and following.lastgroup in ("move", "stock") and not could_be_move:
                pieces.append(line[done : move.end()])
                done = link.end()
    return ", ".join([*pieces, line[done:]])


def _alters(remark: str, name: str) -> bool:
    lacks_count = ">" in name and "x" not in name
    return bool(
        _ALTERS.match(remark)
        or (name.isdigit() and _ALTERS_NUMBER.match(re.sub(rf"^[ (]*(?:the )?{name}", "", remark)))
        or (lacks_count and _ALTERS_COUNT.match(remark))
    )


def _tokens(text: str) -> list[_Token]:
    matches = _TOKEN.finditer(re.sub(" ?[{}][{} ]*", " ", text))
    return [_Token(str(match.lastgroup), _spelling(match)) for match in matches]


def _spelling(token: re.Match[str]) -> str:
    if token["one"]:  # as `legal_moves` has it: slots first, in order, then d, then w
        places = (_place(token["one"]), _place(token["other_one"]))
        return "+".join(sorted(places, key=lambda place: (len(place) == 1, len(place), place)))
    if token["move"]:
        cards = f"x{int(token['cards'])}" if token["cards"] else ""
        return f"{_place(token['source'])}>{_place(token['target'])}{cards}"
    if token["stock"]:
        return "draw" if token[0].startswith("draw") else "redeal"
    if token["count"]:
        amount = re.split("[ -]", token[0].lstrip("x\u00d7 "))[0]
        return f"x{_COUNTS.get(amount) or int(amount)}"
    return str(int(token[0])) if token["number"] else token[0]


def _place(words: str) -> str:
    if re.fullmatch(_TAKE_BACK, words):
        return "f" + words[1:].strip().replace("10", "t").translate(_SUITS).upper()
    name = words.rstrip("0123456789 ")
    places = _NUMBERED_PLACES | _SINGLE_PLACES
    letter = next(letter for letter, others in places.items() if re.fullmatch(f"{letter}|{others}", name))
    return letter if name == words else f"{letter}{int(words[len(name) :])}"


def _names(tokens: list[_Token]) -> list[str]:
    return [token.text for token in tokens if token.kind in _NAMES]


def _is_plain(tokens: list[_Token]) -> bool:
    """Whether every word is harmless, and the last is not left hanging, as in a reply that was cut off."""
    return all(token.kind != "other" for token in tokens) and tokens[-1].kind not in ("lead", "join")


def _plainly_named(what: str, tokens: list[_Token]) -> list[str]:
    names = _names(tokens)
    if not names or not _is_plain(tokens):
        raise _refusal(what, tokens)
    first = next(index for index, token in enumerate(tokens) if token.kind in _NAMES)
    before = {token.kind for token in tokens[:first]}
    if "join" in before or ("count" in before and tokens[first].kind != "move"):  # something else is moved first
        raise _refusal(what, tokens)
    counts, moves = ({token.text for token in tokens if token.kind == kind} for kind in ("count", "move"))
    if not counts or not moves:
        return names
    counted = {move.partition("x")[0] + count for move in moves for count in list(counts)[:2]}
    if len(counted | {move for move in moves if "x" in move}) > 1:
        raise SolitaireError(f"the {what} leaves it unclear how many cards to move")
    return [next(iter(counted)) if name in moves else name for name in names]


def _refusal(what: str, tokens: list[_Token]) -> SolitaireError:
    names = list(dict.fromkeys(_names(tokens)))
    if len(names) > 1:
        return SolitaireError(f"the {what} states both {names[0]} and {names[1]}")
    return SolitaireError(f"the {what} does not plainly choose {names[0]}" if names else f"the {what} states no move")
