"""What a `ChatModel` sends with each request, and the part of that which a report may hold."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from solitaire_env import SolitaireError

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_SAMPLING = {
    *("temperature", "top_p", "top_k", "min_p", "typical_p", "seed", "stop", "min_tokens", *TOKEN_LIMITS),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "repeat_penalty", "reasoning_effort", "verbosity"),
}
_SAMPLING_TABLES = {  # with the keys that each may have
    "reasoning": {"effort", "max_tokens", "enabled", "exclude"},
    "thinking": {"type", "budget_tokens"},
    "chat_template_kwargs": {"enable_thinking", "thinking", "reasoning_effort"},
}
_FOR_THE_CLIENT = ("api_key", "headers", "extra_headers", "default_headers", "extra_query", "default_query")


def checked_request(request: dict[str, Any]) -> dict[str, Any]:
    fields = {**request.pop("extra_body", {}), **request}
    for field in fields:
        if field in _FOR_THE_CLIENT:
            raise SolitaireError(
                f"{field} is no field of a request. "
                "Put the key in an environment variable, and name that as key_variable."
            )
        if field in ("messages", "stream", "n"):
            raise SolitaireError(f"a ChatModel asks for one whole reply to its own messages, so leave out {field}")
    try:
        return json.loads(json.dumps(fields, sort_keys=True, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise SolitaireError(f"the fields of a request must be JSON data: {error}") from None


def split_request(request: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The known sampling settings, and the other fields, any of which may hold a secret."""

    def is_known(field: str, value: Any) -> bool:
        if isinstance(value, dict):
            is_table = value.keys() <= _SAMPLING_TABLES.get(field, set())
            return is_table and not any(isinstance(inner, dict | list) for inner in value.values())
        return field in _SAMPLING

    known = {field: value for field, value in request.items() if is_known(field, value)}
    return known, {field: value for field, value in request.items() if field not in known}


def describe_request(request: Mapping[str, Any]) -> str:
    known, others = split_request(request)
    settings = [f"{field}={json.dumps(value)}" for field, value in known.items()]
    return ", ".join([*settings, *(f"{field} (not shown)" for field in others)]) or "not stated"


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts_in(inner)


def seal_of(secret: Any) -> str:
    """It tells whether a value has changed. It is slow to make and short, so it is no way to find the value."""
    return hashlib.pbkdf2_hmac("sha256", json.dumps(secret).encode(), b"solitaire-env", 100_000, 4).hex()
