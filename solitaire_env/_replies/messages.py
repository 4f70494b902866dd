"""The text of a reply, which chat APIs and trainers pass around in several forms."""

from collections.abc import Mapping
from typing import Any

from solitaire_env._plumbing.errors import SolitaireError, brief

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
