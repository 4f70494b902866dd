"""What passes between a conversation and a text agent: the messages that it is given, and what its reply cost."""

from collections.abc import Iterable, Mapping
from typing import Any

from solitaire_env._for_agents import CutOff
from solitaire_env._plumbing.errors import check_integer

Messages = list[dict[str, str]]
TOKEN_KEYS = ("input_tokens", "output_tokens")


def recent_turns(messages: Messages, history: int | None) -> Messages:
    """A copy with only the last `history` prompts, and the replies between them.

    The rules are the first prompt's first paragraph. They go before the first prompt that is kept, and not in a message
    of their own, since some chat templates insist that the user and the model take turns.
    """
    kept = [dict(message) for message in (messages if history is None else messages[1 - 2 * history :])]
    if len(kept) < len(messages):
        rules = messages[0]["content"].partition("\n\n")[0]
        kept[0]["content"] = f"{rules}\n\n{kept[0]['content']}"
    return kept


class CountedReply(str):
    """A reply that knows what it cost."""

    tokens: dict[str, int]


class CountedCutOff(CountedReply, CutOff): ...


def facts_of(reply: str) -> dict[str, Any]:
    """What its server said of a reply."""
    tokens = reply.tokens if isinstance(reply, CountedReply) else {}
    return tokens | ({"cut_off": True} if isinstance(reply, CutOff) else {})


def total_tokens(replies: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """Nothing unless every one was counted, since a part of the cost would pass for the whole."""
    replies = list(replies)
    if not replies or any(key not in reply for reply in replies for key in TOKEN_KEYS):
        return {}
    return {key: sum(check_integer(key, reply[key], 0) for reply in replies) for key in TOKEN_KEYS}
