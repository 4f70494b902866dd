"""What an agent is: a policy over observations, a planner with a simulator, a player of moves, or a text agent."""

import dataclasses
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from solitaire_env import Game, Rules, Simulator
from solitaire_env._for_agents import CutOff
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_flag, check_integer


class Policy(Protocol):
    """Chooses actions for a batch of games from what an environment shows.

    It may also have `env_options`, a dict; `budget` and `made`, strings for the report; `metrics`, the path of a
    `metrics.jsonl` to draw its learning curve from; `seed(seed)`, which is called before each batch; and
    `reset(slots)`, which is called when those rows start games, and makes rows stay put.
    """

    def __call__(self, observations: Array, masks: Array, /) -> Any:
        """From observations (N, ...) and bool masks (N, actions), to whole numbers (N,), as an array or a tensor."""


@runtime_checkable
class Planner(Protocol):
    """Chooses actions for a batch of games by simulating them. It may have whatever else a `Policy` may."""

    def plan(self, states: Array, simulator: Simulator) -> Any:
        """From states (N,), whose unseen cards have been shuffled, to whole numbers (N,), as an array or a tensor.

        The simulator has the planner's `env_options`, and the report gives the steps that were taken on it.
        """


@runtime_checkable
class Player(Protocol):
    """Chooses moves for one game at a time. It may have `budget`, `made`, `metrics` and `seed`, as a `Policy` may."""

    def choose(self, game: Game) -> str | None:
        """The move to play, or None to give up. `game` is a copy, whose unseen cards have been shuffled."""


class GiveUp(Exception):
    """A text agent raises this from `reply` to end that one game as a loss, as when its context window is full.

    The evaluation goes on with the other games, and the game's transcript keeps the exception's message.
    """


@runtime_checkable
class TextAgent(Protocol):
    """Plays through `TextPlay`, as a language model does. Several games call it at once, each from its own thread.

    It may have `env_options`, where `actions="progress"` gives numbered choices; `legal_moves = False`, to leave those
    out of the prompts; `strict = True`, so that only an explicit answer counts; `history`, a whole number, to be given
    only the rules and so many of the latest turns; and `budget`, `made` and `metrics`, as a `Policy` may.
    """

    def reply(self, messages: list[dict[str, str]]) -> str | None:
        """From one game's conversation, as a "role" and "content" each, to a free reply that states a move.

        None and an empty string are bad replies. Raise `GiveUp` to end this game. Any other exception stops the
        evaluation, which can then be resumed from the last reply.
        """


@dataclasses.dataclass(frozen=True, kw_only=True)
class Agent:
    """An agent loaded for one game. It has one of a `policy`, a `planner`, a `player` and a `text` agent.

    Attributes:
        name: For reports.
        rules: The game that it plays.
        policy: Its `Policy`, or None.
        planner: Its `Planner`, or None.
        player: Its `Player`, or None.
        text: Its `TextAgent`, or None.
        env_options: Of the environment that a policy or a text agent reads, or the simulator that a planner uses.
        peeks: Whether it sees unseen cards.
        budget: How much it searches, in words.
        made: How it was made, in a few words.
        assumed: What loading it had to take for granted, which reports repeat.
        training: For trained agents, a hash of the `weights`; and for runs, the `seed` and a hash of the `recipe`.
            A run on many games names its `games`, and one that the benchmark trained has its `counted_steps`,
            and says if it `peeked` in training.
    """

    name: str
    rules: Rules
    policy: Policy | None = None
    planner: Planner | None = None
    player: Player | None = None
    text: TextAgent | None = None
    env_options: dict[str, Any] = dataclasses.field(default_factory=dict)
    peeks: bool = False
    budget: str = "no search"
    made: str = "not stated"
    assumed: tuple[str, ...] = ()
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    _trained: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)  # a `TrainingRecord`
    _curve: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    # Our own players are handed the game itself, so that the solver can peek. Any other gets a resampled copy.
    _trusted: bool = dataclasses.field(default=False, repr=False)

    def __post_init__(self) -> None:
        # A planner that peeks sees only a guess at the unseen cards, and a prompt never shows them.
        peeks = self.peeks or (self.planner is None and self.text is None and self.env_options.get("peek"))
        object.__setattr__(self, "peeks", bool(peeks))

    @property
    def _text_options(self) -> dict[str, Any]:
        """Those of `TextPlay` that its text agent sets."""
        keys = [key for key in ("legal_moves", "strict") if hasattr(self.text, key)]
        return {key: check_flag(f"the {key} of {self.name}", getattr(self.text, key)) for key in keys}

    @property
    def _history(self) -> int | None:
        """A text agent may well have a `history` of another type, for purposes of its own."""
        turns = getattr(self.text, "history", None)
        is_count = isinstance(turns, numbers.Integral) and not isinstance(turns, bool)
        return check_integer(f"the history of {self.name}", turns, 1) if is_count else None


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
