"""`ChatModel`: a language model behind any OpenAI-compatible server."""

import json
import os
import re
from typing import Any

from solitaire_agents._policies.agent import GiveUp
from solitaire_agents._policies.messages import TOKEN_KEYS, CountedReply, Messages, recent_turns
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import brief, check_choice, check_integer, check_number
from solitaire_env._plumbing.extras import needs_extra

_USUAL_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "none"  # which a local server ignores, though the client insists on one
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and hiding it would garble ordinary words
_SECRET_FIELD = re.compile("key|header|query|secret|password|auth", re.IGNORECASE)
_FULL_CONTEXT = re.compile(r"context[ _](?:length|size|window)|(?:prompt|input) is too long|max_model_len", re.I)


class ChatModel:
    """A text agent that asks a model on any OpenAI-compatible server. It needs the `chat` extra.

    Reports give the tokens that it used, if the server counts them. A full context window ends only that game, as a
    loss. Any other failure that outlasts the retries stops the evaluation, which can be resumed.

    Args:
        model: Its name on the server.
        base_url: Such as "http://127.0.0.1:8000/v1". By default it is `OPENAI_BASE_URL`, or else OpenAI's own.
        history: How many of a game's latest turns to send, along with the rules. By default it sends them all.
        actions: "progress" for numbered choices, or "moves" for single moves.
        key_variable: The environment variable that holds the key. A server of your own may need none.
        retries: How often the client tries again after a lost connection, a rate limit or a server's error.
        timeout: The most seconds to wait for one reply.
        request: Any other fields of each request, such as `temperature=0` or `max_tokens=2000`. Reports record them.

    Raises:
        SolitaireError: For an argument that is out of range or may hold a key, or if a key is needed and not set.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        history: int | None = None,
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
        self._request = _checked_request(request)
        self.budget = (
            ", ".join(f"{field}={json.dumps(value)}" for field, value in self._request.items()) or "not stated"
        )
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
        import openai

        sent: Any = recent_turns(messages, self.history)
        try:
            answer = self._client.chat.completions.create(model=self._model, messages=sent, extra_body=self._request)
        except openai.APIStatusError as error:
            said = " ".join(self._without_key(error.response.text).split())[:500]
            if error.status_code in (400, 413, 422) and _FULL_CONTEXT.search(said):
                raise GiveUp(f"the context window is full: {said}") from None
            raise self._failure(f"refused with status {error.status_code}: {said}") from None
        except openai.APIConnectionError as error:
            is_late = isinstance(error, openai.APITimeoutError)
            raise self._failure("did not answer in time" if is_late else "cannot be reached") from None
        except (openai.OpenAIError, ValueError):
            answer = None
        try:
            reply = CountedReply(self._without_key(answer.choices[0].message.content or ""))  # type: ignore[union-attr]
        except (AttributeError, LookupError, TypeError):
            raise self._failure("answered with something other than a chat completion") from None
        counts = [getattr(getattr(answer, "usage", None), key, None) for key in ("prompt_tokens", "completion_tokens")]
        is_counted = all(isinstance(count, int) and count >= 0 for count in counts)
        reply.tokens = dict(zip(TOKEN_KEYS, counts, strict=True)) if is_counted else {}  # type: ignore[arg-type]
        return reply

    def _failure(self, what: str) -> SolitaireError:
        url = self._client.base_url  # whose other parts may hold a password
        return SolitaireError(f"the server of {self._model} at {url.netloc.decode()} {what}")

    def _without_key(self, text: str) -> str:
        """Some servers quote the key in their errors, and reports keep what they say."""
        key = self._client.api_key
        return re.sub(re.escape(key) if len(key) >= _SHORTEST_SECRET else "(?!)", "(the key)", text)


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


def _checked_request(request: dict[str, Any]) -> dict[str, Any]:
    fields = {**request.pop("extra_body", {}), **request}
    for field in fields:
        if _SECRET_FIELD.search(field):
            raise SolitaireError(
                f"{field} may hold a key, and reports record the request. "
                "Put the key in an environment variable, and name that as key_variable."
            )
        if field in ("messages", "stream", "n"):
            raise SolitaireError(f"a ChatModel asks for one whole reply to its own messages, so leave out {field}")
    try:
        return json.loads(json.dumps(fields, sort_keys=True, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise SolitaireError(f"the fields of a request must be JSON data: {error}") from None


def request_of(text_agent: Any) -> dict[str, Any]:
    """What a report must record of a `ChatModel`, so that no other model goes on with its games."""
    return {"request": {"model": text_agent._model, **text_agent._request}} if isinstance(text_agent, ChatModel) else {}
