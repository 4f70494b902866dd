"""What each file of a run or a report holds. A file is checked against its schema as it is read."""

import functools
from typing import Annotated, Any, Literal, NotRequired, TypeVar

from annotated_types import Interval, Len
from typing_extensions import TypedDict

from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_format, check_keys

REPORT_FORMAT = 5  # of settings.json and summary.json
LINE_FORMAT = 1  # of the lines of a log, and of metrics
TRANSCRIPT_FORMAT = 2
COUNTED_FORMAT = 2
RUN_FORMAT = 3

_Schema = TypeVar("_Schema")
Count = Annotated[int, Interval(ge=0, lt=2**63)]
Positive = Annotated[int, Interval(ge=1, lt=2**63)]
Seconds = Annotated[float, Interval(ge=0, le=1e9)]
Share = Annotated[float, Interval(ge=0, le=1)]
Table = dict[str, Any]  # one that its own reader checks, as `load_rules` does, or that is only compared and shown
Curve = dict[str, list[Annotated[list[float], Len(2, 4)]]]  # by split, points that begin with the steps and a win rate


def checked(schema: type[_Schema], value: Any, where: object, newest: int | None = None) -> _Schema:
    """The value itself, if it fits the schema and its format is no later than the `newest`."""
    import pydantic  # which only those who read or write a file need wait for

    if newest is not None:
        check_keys(str(where), value, None)
        check_format(str(where), value, newest)
    try:
        _adapter_for(schema).validate_python(value, strict=True)  # type: ignore[arg-type]
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        what = f"unknown key {fault['loc'][-1]!r}" if fault["type"] == "extra_forbidden" else fault["msg"].lower()
        raise SolitaireError(f"{where} is damaged{place and f' at {place}'}: {what}") from None
    return value


@functools.cache
def _adapter_for(schema: type) -> Any:
    import pydantic

    return pydantic.TypeAdapter(schema)


class _Closed(TypedDict):
    """A summary repeats the settings, so any other key in them could pass for a figure."""


class _Open(TypedDict):
    """Other keys are passed over."""


_Closed.__pydantic_config__ = {"extra": "forbid"}  # type: ignore[attr-defined]
_Open.__pydantic_config__ = {"extra": "ignore"}  # type: ignore[attr-defined]


class RunFile(_Closed):
    """A training run's `run.json`."""

    format: int
    config: Table
    rules: Table
    versions: dict[str, str]


_Rates = TypedDict("_Rates", {"train/win_rate": Share | None, "validation/win_rate": Share | None}, total=False)
_Games = Annotated[float, Interval(ge=0)] | None
_Weights = TypedDict("_Weights", {"train/games": _Games, "validation/games": _Games}, total=False)


class Metrics(_Rates, _Weights):
    """A line of `metrics.jsonl`, which may have any other figures too."""

    steps: Annotated[float, Interval(ge=0, le=2**63)]


class Training(_Open, total=False):
    """What tells one trained agent from another."""

    weights: str
    recipe: str
    seed: int
    games: str
    validation_games: str
    counted_steps: Count
    counted_seconds: Seconds
    peeked: bool
    helped: bool


class TrainingRecord(_Closed, total=False):
    """What our own trainer recorded of an agent, as far as that is known."""

    steps: Count
    imitated: bool
    pretrained: bool
    finished: bool
    own_weights: bool | None  # whether they came from the run whose folder holds them, or None if they name no run
    from_positions: bool


class TextLabels(_Closed, total=False):
    legal_moves: bool
    strict: bool
    history: int
    request: Table  # the rest are a `ChatModel`'s
    other_fields: list[str]
    seals: dict[str, str]


class Options(_Open, total=False):
    actions: str
    observation: str
    peek: bool
    step_limit: int | None
    max_bad_replies: int


class Labels(_Closed):
    """An agent, as the settings describe it."""

    budget: str
    made: str
    peeks: bool
    seed: int
    env_options: Options
    training: Training
    record: NotRequired[TrainingRecord]
    plans: NotRequired[bool]
    text: NotRequired[TextLabels]
    method: NotRequired[str]
    curve: NotRequired[Curve]


class GameSettings(_Closed):
    rules: Table
    agents: Annotated[dict[str, Labels], Len(1)]


class Entry(_Closed):
    training: str  # the label that its training earns


class Reference(Entry):
    """A reference entry of a benchmark."""

    commands: list[str]
    versions: dict[str, str]
    made: str
    observation: NotRequired[str]
    search: str
    mean_seconds: float
    mean_simulator_steps: float
    training_steps: NotRequired[float]
    training_seconds: NotRequired[float]
    curves: dict[str, Curve]
    deals: Count
    wins: dict[str, list[str]]  # by game and run, a bit for each deal, in base 64


class BenchmarkSettings(_Closed):
    name: str
    version: int
    track: Literal["learning", "open", "any"]
    trial: NotRequired[Literal[True]]
    solver_wins: Annotated[dict[str, Positive], Len(1)]
    entries: dict[str, Entry]
    references: dict[str, Reference]


class Positions(_Closed):
    count: Positive
    sha256: str


class _Report(_Closed):
    format: int
    seed: int
    split: NotRequired[str]
    versions: dict[str, str]
    notes: list[str]


class Settings(_Report):
    """The `settings.json` of a report on whole games."""

    deals: NotRequired[Annotated[list[Annotated[list[int], Len(2, 2)]], Len(1)]]
    positions: NotRequired[Positions]
    mistakes: bool
    handover: NotRequired[Positive]  # the hint's budget
    games: Annotated[dict[str, GameSettings], Len(1)]
    benchmark: NotRequired[BenchmarkSettings]


class PuzzleLabels(_Closed):
    budget: str
    made: str
    text: NotRequired[TextLabels]
    env_options: NotRequired[Options]
    training: NotRequired[Training]


class PuzzleSettings(_Report):
    """The `settings.json` of a report on puzzles."""

    edition: Positive
    games: list[str]
    kinds: list[str]
    levels: list[int]
    count: Positive
    agents: dict[str, PuzzleLabels]


class SummaryFile(_Report, total=False):
    """`summary.json` is the settings with figures filled in. It is only ever compared with what the log gives."""

    deals: list[list[int]]
    positions: Positions
    mistakes: bool
    handover: int
    games: dict[str, Table] | list[str]
    benchmark: Table
    scores: dict[str, Table]
    references: dict[str, Table]
    improvements: list[Table]
    edition: int
    kinds: list[str]
    levels: list[int]
    count: int
    agents: dict[str, Table]
    blind: list[Table]


class Line(_Open):
    """What every line of a log has. A game has a `deal`, or a `start` and its `index`, and a puzzle has a `number`."""

    game: str
    agent: str
    deal: NotRequired[Count]
    start: NotRequired[Table | str]
    index: NotRequired[Count]


class _Costs(_Open, total=False):
    input_tokens: Count
    output_tokens: Count


class PlayedGame(Line, _Costs):
    """A line of `games.jsonl`."""

    moves: list[str]
    won: bool
    ending: Literal["won", "stuck", "out_of_actions", "out_of_steps"]
    home: Annotated[int, Interval(ge=0, le=255)]
    illegal: Count
    seconds: Seconds
    simulator_steps: NotRequired[Count]
    verdict: NotRequired[Literal["won", "lost", "unknown"]]
    stopped_by: NotRequired[Literal["bad_replies", "giving_up"]]
    calls: NotRequired[Count]
    cut_off: NotRequired[Count]
    transcript: NotRequired[str]


class Answer(Line, _Costs):
    """A line of `answers.jsonl`."""

    moves: list[str]
    kind: str
    level: int
    number: Count
    score: Share
    prompt: NotRequired[str]
    reply: NotRequired[str]
    cut_off: NotRequired[bool]
    gave_up: NotRequired[str]


class Mistake(Line):
    """A line of `mistakes.jsonl`. Its `moves` are the solver's."""

    moves: list[str]
    home: Count
    move_number: Count
    position: Table
    played: str | None
    solver_move: str
    after: Literal["lost", "unknown"] | None


class Takeover(_Closed):
    move_number: Count
    won: bool
    home: Count
    moves: list[str]  # the hint's


class Decision(_Closed):
    move_number: Count
    position: Table
    hint_move: str
    played: str
    wins: Annotated[list[Count], Len(4, 4)]  # playouts won after both, the hint's only, the other only, and neither


class Handover(Line):
    """A line of `handovers.jsonl`."""

    release: str  # whose hint it was
    positions: Positive
    by: Literal["reveals", "home"]
    takeovers: Annotated[list[Takeover], Len(6, 6)]
    decision: Decision | None


class Reply(_Costs):
    moves: list[str]
    seconds: Seconds
    cut_off: NotRequired[bool]


class Turns(_Open):
    """A whole transcript, or what a line of its journal adds."""

    messages: list[dict[str, str]]
    replies: list[Reply]
    gave_up: NotRequired[str | None]


class CountedRun(_Open):
    """The first line of a counted run's file. The rest are its games."""

    playing: Table
    kind: NotRequired[Literal["policy", "planner", "player"]]
    budget: str
    made: str
    assumed: list[str]
    env_options: Options
    training: Training
    curve: Curve


class CountedMethod(_Closed):
    """The `method.json` beside an entry's counted runs."""

    format: int
    digests: list[str]  # a method may change its own variables as it trains, so there is one for each state it was in
    modules: dict[str, str]
    has_changed: bool
