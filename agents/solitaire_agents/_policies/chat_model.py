"""`ChatModel`: a language model behind any OpenAI-compatible server."""

import functools
import json
import os
import random
import re
import time
from typing import Any

from solitaire_agents._policies.agent import TOKEN_KEYS, CountedCutOff, CountedReply, GiveUp, Messages, recent_turns
from solitaire_agents._stored.chat_requests import (
    TOKEN_LIMITS,
    checked_request,
    describe_request,
    seal_of,
    split_request,
    texts_in,
)
from solitaire_env import SolitaireError
from solitaire_env._for_agents import text_in
from solitaire_env._plumbing.errors import brief, check_choice, check_integer, check_number, needs_extra
from solitaire_env._plumbing.files import as_text

_USUAL_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "none"  # which a local server ignores, though the client insists on one
_SHORTEST_KEY = 8  # a shorter one is a placeholder, and hiding it would garble a reply's ordinary words
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8  # in seconds, as the client has them for the errors that it retries itself
_CUT_OFF = ("length", "model_length", "max_tokens", "content_filter")  # as a choice's finish_reason
_FAILED = ("error", "abort", "insufficient_system_resource")
_BAD_REQUEST = (400, 413, 422)
_FULL_CONTEXT = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|max_model_len|maximum prompt length"
    r"|input token count.*exceeds|tokens \+ \W?max_new_tokens\W? must be",
    re.IGNORECASE,
)


class _Refusal(Exception):
    """An error from the server, which may come inside an answer whose status is 200."""

    def __init__(self, status: int | None, said: str, *, may_pass: bool = False) -> None:
        self.status, self.said, self.may_pass = status, said, may_pass


class ChatModel:
    """A text agent that asks a model on any OpenAI-compatible server. It needs the `chat` extra.

    A reply that the server cut off is a bad one. Reports count those, and the tokens if the server counts them. A full
    context window ends only that game, as a loss. Any other failure that outlasts the retries stops the evaluation,
    which can be resumed, and is never scored.

    Args:
        model: Its name on the server.
        base_url: Such as "http://127.0.0.1:8000/v1". By default it is `OPENAI_BASE_URL`, or else OpenAI's own.
        history: How many of a game's latest turns to send, along with the rules. None sends them all.
        actions: "progress" for numbered choices, or "moves" for single moves.
        key_variable: The environment variable that holds the key. A server of your own may need none.
        retries: How often the client tries again after a lost connection, a rate limit or a server's error.
        timeout: The most seconds to wait for one reply.
        request: Any other fields of each request, such as `temperature=0` or `max_tokens=2000`. Reports give the
            values of the usual sampling settings, and only the names of any others.

    Raises:
        SolitaireError: For an argument that is out of range, or if a key is needed and not set.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        history: int | None = 1,
        actions: str = "progress",
        key_variable: str = _USUAL_VARIABLE,
        retries: int = 5,
        timeout: float = 600,
        **request: Any,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise SolitaireError(f"model must be a model's name on the server, not {brief(model)}")
        base_url = os.environ.get("OPENAI_BASE_URL") if base_url is None else base_url
        if base_url is not None and not re.match(r"https?://[^/\s]", str(base_url)):
            raise SolitaireError("base_url must begin with http:// or https://, as in http://127.0.0.1:8000/v1")
        self.__name__ = self.made = self._model = model
        self.history = None if history is None else check_integer("history", history, 1)
        self.env_options = {"actions": check_choice("actions", actions, ("progress", "moves"))}
        self._request = checked_request(request)
        self.budget = describe_request(self._request)
        with needs_extra("chat"):
            import openai
        self._client = openai.OpenAI(
            api_key=_key_in(key_variable, is_needed=base_url is None or key_variable != _USUAL_VARIABLE),
            base_url=base_url,
            max_retries=check_integer("retries", retries, 0),
            timeout=check_number("timeout", timeout, 0.001, 1e6),
        )

    def reply(self, messages: Messages) -> str:
        """The model's reply to a conversation, which is empty if it gave none.

        Raises:
            GiveUp: If the conversation does not fit the model's context window.
            SolitaireError: If the server cannot be reached, refuses, or answers with something else.
        """
        sent = [message | {"content": as_text(message["content"])} for message in recent_turns(messages, self.history)]
        attempt = 0
        while True:
            try:
                return self._reply_in(self._answer_to(sent))
            except _Refusal as refusal:
                is_full = refusal.status in (None, *_BAD_REQUEST) and _FULL_CONTEXT.search(refusal.said)
                if is_full or not refusal.may_pass or attempt == self._client.max_retries:
                    raise self._outcome_of(refusal, bool(is_full), is_first=len(messages) == 1) from None
            time.sleep(min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE) * random.SystemRandom().uniform(0.75, 1))
            attempt += 1

    def _answer_to(self, messages: Any) -> Any:
        import openai

        try:
            create = self._client.chat.completions.with_raw_response.create
            return json.loads(create(model=self._model, messages=messages, extra_body=self._request).text)
        except openai.APIStatusError as error:
            raise _Refusal(error.status_code, error.response.text) from None
        except openai.APIConnectionError as error:
            is_late = isinstance(error, openai.APITimeoutError)
            raise self._failure("did not answer in time" if is_late else "cannot be reached") from None
        except (openai.OpenAIError, ValueError):
            return None

    def _reply_in(self, answer: Any) -> str:
        try:
            choice = (answer.get("choices") or [{}])[0]
            ending = str(choice.get("finish_reason")).lower()
            if error := answer.get("error") or choice.get("error") or (ending in _FAILED and {"finish_reason": ending}):
                code = str(error.get("code")) if isinstance(error, dict) else ""
                status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else None
                may_pass = status in (None, 408, 409, 429) or code.startswith("5")
                raise _Refusal(status, json.dumps(error, ensure_ascii=False), may_pass=may_pass)
            text = as_text(self._without_key(text_in(choice["message"].get("content"))))
        except (AttributeError, LookupError, TypeError, SolitaireError):
            raise self._failure("answered with something other than a chat completion") from None
        reply = (CountedCutOff if ending in _CUT_OFF else CountedReply)(text)
        usage = answer["usage"] if isinstance(answer.get("usage"), dict) else {}
        counts = [usage.get(key) for key in ("prompt_tokens", "completion_tokens")]
        is_counted = all(type(count) is int and count >= 0 for count in counts)
        reply.tokens = dict(zip(TOKEN_KEYS, counts, strict=True)) if is_counted else {}  # type: ignore[arg-type]
        return reply

    def _outcome_of(self, refusal: _Refusal, is_full: bool, *, is_first: bool) -> Exception:
        said = self._without_key(refusal.said)
        for secret in sorted(self._secrets(), key=len, reverse=True):  # a server may quote the whole request
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "(not shown)", said)
        said = as_text(" ".join(said.split())[:500])
        limits = [f"{field}={self._request[field]}" for field in TOKEN_LIMITS if self._request.get(field)]
        if is_full and is_first and limits:  # so every game would be lost before it began
            return self._failure(f"has no room for even the first prompt with {limits[0]}: {said}")
        if is_full:
            return GiveUp(f"the context window is full: {said}")
        return self._failure(f"refused with status {refusal.status}: {said}" if refusal.status else f"failed: {said}")

    def _secrets(self) -> set[str]:
        url = self._client.base_url
        texts = [*texts_in(split_request(self._request)[1]), url.password, *url.params.values()]
        return {spelt for text in texts if text for spelt in (text, json.dumps(text)[1:-1])}

    def _failure(self, what: str) -> SolitaireError:
        url = self._client.base_url  # whose other parts may hold a password
        return SolitaireError(f"the server of {self._model} at {url.netloc.decode()} {what}")

    def _without_key(self, text: str) -> str:
        """Some servers quote the key in their errors, and reports keep what they say."""
        key = self._client.api_key
        return text.replace(key, "(the key)") if len(key) >= _SHORTEST_KEY else text

    @functools.cached_property
    def _request_labels(self) -> dict[str, Any]:
        (known, others), url = split_request(self._request), self._client.base_url
        seals = {"server": seal_of([url.scheme, url.host, url.port, url.path.rstrip("/")])}
        seals |= {"other_fields": seal_of(others)} if others else {}
        return {"request": {"model": self._model, **known}, "other_fields": [*others], "seals": seals}


def _key_in(variable: Any, *, is_needed: bool) -> str:
    # The error does not quote it, since it may be the key itself.
    if not isinstance(variable, str) or not re.fullmatch("[A-Z_][A-Z0-9_]*", variable):
        raise SolitaireError(f"key_variable must be the name of an environment variable, such as {_USUAL_VARIABLE}")
    key = os.environ.get(variable, "").strip()
    if is_needed and not key:
        raise SolitaireError(f"set the environment variable {variable} to your key, or give a base_url that needs none")
    if not re.fullmatch("[ -~]*", key):
        raise SolitaireError(f"the environment variable {variable} holds signs that no key has")
    return key or _NO_KEY


def request_of(text_agent: Any) -> dict[str, Any]:
    """What a report must record of a `ChatModel`, so that no other model goes on with its games."""
    return text_agent._request_labels if isinstance(text_agent, ChatModel) else {}
