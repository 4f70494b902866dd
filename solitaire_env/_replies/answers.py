"""Finding the explicit answer in a language model's reply. It knows nothing of how moves are written."""

import re
from typing import NamedTuple

from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._replies.markup import plain_text

_NAME = r"(?:move|answer|action|choice)"
_CHOSEN = r"(?:my|the|final|best|chosen|selected|recommended|correct|corrected|revised|here is|here's|this is)"
_TAG = rf"(?:{_CHOSEN} ?)?{_NAME}"
_COUNT_NAME = r"(?:count|(?:num |number of )?cards)"
_MARKER = re.compile(
    rf"(?P<tag><{_TAG}(?:>| [^<>/]*>| ))|(?:\b{_CHOSEN} ){{0,3}}\b{_NAME}(?: is)? ?[:=]|^[# ]*{_TAG}$", re.MULTILINE
)
_CLOSING_TAG = re.compile(rf"</{_TAG}>")
_BOX = re.compile(r"\\(?:boxed|fbox) ?(?:\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\})?")
_JSON_START = re.compile(r"""\{\s?["']""")
_JSON_PART = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[{}\[\],]""")
_JSON_FIELD = re.compile(rf"""\s?["'](?:{_TAG}|({_COUNT_NAME}))["']\s?:(.*)""", re.DOTALL)

# What comes before a label shows whether it is the answer ("So, Move:") or may be something else ("Bad move:").
_CLAUSE_START = re.compile(r"(?:\A|[\n.!?;,)]|\b(?:so|therefore|thus))[^\w:]*\Z")
_ASIDE = re.compile(r"\b(?:alternat\w+|other|backup|fallback|second|next|follow-up|previous|rejected|bad) \Z")
_CONDITION = re.compile(
    r"(?:\A|[\n.!?;])\W*(?:and )?(?:if|unless|otherwise|else|or|then|after that|next|later|for example|alternat\w+)\b"
    r"[^\n.!?]*\Z"
)
# In the middle of a clause, only a label that could hardly be prose counts, and only if nothing casts doubt on it.
_CAPITALISED = re.compile(r"(?<=[a-z0-9] )(\**)Move(?=\**:)")
_SURE_LABEL = re.compile(r"answer|final|chosen")
_DOUBT = re.compile(
    r"""(?:n't\b|["']\Z|\b(?:not?|never|cannot|avoid\w*|reject\w*|wrong|incorrect|invalid|illegal|bad|worst|weak|los\w+"""
    r"|fail\w*|possible|potential|candidate|tentative|tempting|naive|obvious|maybe|perhaps|may|might|could|would|guess\w*"
    r"|try|tried|consider\w*|suppos\w+|if|unless|whether|or|example|sample|format|initial|earlier|old|your|why"
    r"|(?:an?|one|another|first|last)(?= \Z))\b)[^\n.!?;]*\Z"
)
_STEPS_BELOW_ANSWER = re.compile(r"(?<=answer:)(?:\s[\W0-9]{0,6}move ?:.*)+")
_CORRECTION = re.compile(r"final|corrected|revised")
_SECOND_THOUGHT = re.compile(
    r"[\n.!,;(>\u2013\u2014-] ?(?:(?:but |hmm+ |oh |no )?(?:wait|actually)\b|no[,.!]|oops|sorry,|correction"
    r"|scratch that|on second thought)"
)
_UNDECIDED = re.compile(rf"</{_TAG}> ?(?:or\b|\?)")
_COUNT_APART = re.compile(rf"\s?\(?(?:(?:x|{_COUNT_NAME}:) ?([0-9]+)|([0-9]+) cards)\)?\.?$", re.MULTILINE)
_LEAD_IN = 100  # characters before a marker that can bear on it


class Reply(NamedTuple):
    """All in plain lower case."""

    text: str  # the last explicit answer, or without one, the whole reply
    is_explicit: bool
    rivals: list[str]  # what else is offered as an answer, which must not read as a different one
    sequel: str = ""  # the lines after a label's answer, where a long one may go on


def split_reply(reply: str, *, asked_for_answer: bool = False) -> Reply:
    """The answer on a `Move:` line, or in a tag, a box or a JSON field. One that the reply takes back raises.

    If the prompt `asked_for_answer`, as `Answer:`, then `Move:` lines before that are working, and just below it steps.
    """
    text = _json_as_tags(plain_text(_CAPITALISED.sub(r"\1chosen move", reply)))
    text = _BOX.sub(lambda box: f"<answer>{box[1] or ''}</answer>", text)
    if asked_for_answer:
        text = _STEPS_BELOW_ANSWER.sub(lambda steps: re.sub("move ?:", "", steps[0]), text)
    markers = [marker for marker in _MARKER.finditer(text) if marker["tag"] or not _ASIDE.search(_before(marker))]
    if asked_for_answer:
        last = max((each.start() for each in markers if "answer" in each[0] and _is_answer(each, False)), default=0)
        markers = [marker for marker in markers if "answer" in marker[0] or marker.start() >= last]
    answer, start, gap = None, 0, ""  # the latest answer, where it starts, and what follows it
    rivals, replaced, is_tag = list[str](), list[str](), False
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        value, rest = _value_and_rest(text[marker.end() : following and following.start()], bool(marker["tag"]))
        if not _is_answer(marker, is_nested=answer is not None and marker.start() - start <= 1):
            rivals.append(value)
            continue
        if answer is None or _CORRECTION.search(marker[0]) or _SECOND_THOUGHT.search(text, start, marker.start()):
            rivals, replaced = [], []
        else:
            replaced.append(answer)
            if _continues_list(gap):
                rivals.append(answer)
            else:
                rivals.clear()
        answer, start, gap, is_tag = value, marker.end(), rest, bool(marker["tag"])
    if answer is None:
        return Reply(_CLOSING_TAG.sub("", text), False, [])
    if _SECOND_THOUGHT.search(text, start) or _UNDECIDED.search(text, start):
        raise SolitaireError("the reply has second thoughts after its answer")
    # A reply that goes on after its last answer may have been weighing each of them in turn.
    return Reply(answer, True, rivals + replaced if re.search("[a-z]", gap) else rivals, "" if is_tag else gap)


def _before(marker: re.Match[str]) -> str:
    return marker.string[max(0, marker.start() - _LEAD_IN) : marker.start()]


def _is_answer(marker: re.Match[str], is_nested: bool) -> bool:
    if marker["tag"] or is_nested:
        return True
    before = _before(marker)
    stands_out = _CLAUSE_START.search(before) or (_SURE_LABEL.search(marker[0]) and not _DOUBT.search(before))
    return bool(stands_out and not _CONDITION.search(before))


def _continues_list(gap: str) -> bool:
    """Whether what lies between two answers makes them steps or alternatives, and not a change of mind."""
    last_words = gap[-_LEAD_IN:].rstrip("\n .-0123456789")
    return not re.search("[a-z]", gap) or last_words.endswith(":") or bool(_CONDITION.search(last_words))


def _value_and_rest(said: str, is_tag: bool) -> tuple[str, str]:
    """A label's answer is the rest of its line, or if that is empty, the lines below. A count just after it is part."""
    ends = _CLOSING_TAG.pattern if is_tag or said.startswith("\n") else rf"\n|{_CLOSING_TAG.pattern}"
    value, rest, *_ = *re.split(ends, said, maxsplit=1), ""
    if count := _COUNT_APART.match(rest):
        value, rest = f"{value} (x{count[1] or count[2]})", rest[count.end() :]
    return value.strip(), rest


def _json_as_tags(text: str) -> str:
    """Each JSON object becomes a tag for each of its own fields that holds an answer, and its other fields go.

    It is scanned rather than parsed, since models also write single quotes and stray commas, and get cut off.
    """
    pieces, done = [], 0
    while opening := _JSON_START.search(text, done):
        depth, field_start, fields = 0, opening.start() + 1, []
        pieces.append(text[done : opening.start()])
        for part in _JSON_PART.finditer(text, opening.start()):
            if depth == 1 and part[0] in (",", "}"):
                fields.append(_JSON_FIELD.match(text, field_start, part.start()))
                field_start = part.end()
            depth += (part[0] in ("{", "[")) - (part[0] in ("}", "]"))
            if depth == 0:
                break
        done = len(text) if depth else part.end()
        values = [_unescaped(field[2]) for field in fields if field and not field[1]]
        counts = [field[2].strip("\"' \n") for field in fields if field and field[1]]
        if depth and (not values or _MARKER.search(text, field_start) or _JSON_FIELD.match(text, field_start)):
            values.append("")  # the answer may have been in the part that was cut off, or that could not be scanned
        pieces += [f"<answer>{value}</answer>" for value in values] or ["(other data)"]
        pieces += [f"x{count}\n" for count in counts if count.isdigit()]
    return "".join([*pieces, text[done:]])


def _unescaped(value: str) -> str:
    return plain_text(re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), value).replace("\\n", "\n"))
