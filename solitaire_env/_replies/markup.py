"""A language model's reply as text, out of whatever form it came in, and then plain and without its thinking."""

import html
import re
from collections.abc import Mapping
from typing import Any

from solitaire_env._plumbing.errors import SolitaireError, brief

_THINKING = r"think(?:ing)?|thoughts?|reason(?:ing)?|scratch_?pad|analysis|reflection|(?:inner_)?monologue"
_PREFIX = r"start_|begin_of_|\w{1,20}:"
_MARK = re.compile(
    rf"[<\[\u25c1]\|?(/|end_of_|end_)?(?:{_PREFIX})?({_THINKING})(?: \w+=[^<>]{{0,80}})?\|?[>\]\u25b7]|(<\|end\|>)"
)
# Markings that are not pairs of tags, and the tag that each stands for.
_OTHER_MARKS = {
    r"<\|channel\|> ?(?:analysis|commentary)|\Aanalysis(?=\w)": "<analysis>",
    r"<\|channel\|> ?final|assistantfinal": "</analysis>",
    r"<\|channel>thought|\Athinking\.\.\.$": "<thought>",
    r"<channel\|>|\.\.\.done thinking\.|\[begin final response\]": "</thought>",
    r"(?s)\Ahere is my thought process:.*?here is my response:": "",  # without its end, it is ordinary working
    rf"(?s)```(?:{_THINKING})\n.*?(?:```|\Z)": "\n",
}
_DECORATION = {
    r"~~[^~]*~~|<del>[^<]*</del>": " ",  # struck out
    r"<\|\w+\|>|</s>|<end_of_turn>|\[end final response\]|</?(?:p|br|response) ?/?>|^ ?>": "\n",
    r"```(?:json|text|txt|plaintext|markdown|latex|xml|yaml|python)?": "\n",
    r"\\(?:long)?(?:rightarrow|to|mapsto|gt|textgreater)(?![a-z])|\\>": ">",
    r"\\times": "x",
    r"^[ \t]*\+ |[\u2022\u2023\u2043\u00b7\u25aa\u25cf\u25e6]": " - ",  # bullets
    r"</?(?:b|i|em|strong|code|pre)>|\\(?:text|math)[a-z]*|\\[ ,;!()\[\]]|[*_`$]": " ",
}
# Full-width forms, curly quotes and invisible signs. NFKC would take quadratic time over a long run of accents.
_PLAIN_SIGNS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2018\u2019\u201c\u201d\u3002\r", "''\"\".\n", "\u200b\u2060\ufe0f\ufeff"
)


def plain_text(reply: str) -> str:
    """What a reply says, with no Markdown, LaTeX styles, entities or special tokens, and with single spaces."""
    text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), reply)
    text = _without_thinking(text.translate(_PLAIN_SIGNS).lower().strip())
    for pattern, plain in _DECORATION.items():
        text = re.sub(pattern, plain, text, flags=re.MULTILINE)
    return re.sub(r"\s+", lambda spaces: "\n" if "\n" in spaces[0] else " ", text).strip()


def _without_thinking(text: str) -> str:
    for pattern, tag in _OTHER_MARKS.items():
        text = re.sub(pattern, tag, text, flags=re.MULTILINE)
    spoken, start, open_tags = list[str](), 0, list[str]()
    for mark in _MARK.finditer(text):
        closes, name, ends_message = mark.groups()
        if ends_message:  # which closes the analysis channel, and anywhere else only ends a turn
            if open_tags != ["analysis"]:
                continue
            open_tags.clear()
        elif not closes:
            if not open_tags:
                spoken.append(text[start : mark.start()])
            if open_tags[:1] in ([], [name]):
                open_tags.append(name)
        elif not open_tags:  # a chat template opened it, in the prompt
            spoken.clear()
        elif name == open_tags[-1]:
            open_tags.pop()
        start = mark.end()
    return "\n".join(spoken if open_tags else [*spoken, text[start:]])


_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")


class CutOff(str):
    """A reply that its server cut short. Any answer in it may be a guess that the model would have taken back."""


def text_in(reply: Any) -> str:
    """From text, None, a message, a message's list of parts, or a list of messages that ends with the model's."""
    if isinstance(reply, str | None):
        return "" if reply is None else reply
    if isinstance(reply, Mapping) and reply.get("role") == "assistant":
        return text_in(reply.get("content"))
    if isinstance(reply, list | tuple) and all(isinstance(each, Mapping) for each in reply):
        if reply and "role" in reply[-1]:
            return text_in(reply[-1])
        texts = [part.get("text", part.get("refusal")) for part in reply if part.get("type") not in _THINKING_PARTS]
        if all(isinstance(text, str) for text in texts):
            return "".join(texts)
    raise SolitaireError(f"a reply must be text, or messages that end with the assistant's, not {brief(reply)}")


def check_said(reply: str) -> None:
    """Refuse a reply that is not worth reading."""
    if isinstance(reply, CutOff):
        raise SolitaireError("the reply was cut off")
    if not reply.strip():
        raise SolitaireError("the reply is empty")
