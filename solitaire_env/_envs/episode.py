"""The records of the environments' kernels: the settings that all games share, and one game's episode."""

from typing import Annotated, Protocol

from solitaire_env._core.moves import ACTION_NUMBERS, ActionNumbers
from solitaire_env._core.state import RECENT, AnyRules, AnyState, Recent
from solitaire_env._core.token_table import TOKEN_PLAN, TokenPlan
from solitaire_env._jit.declare import Flag, Int16, Int64

REWARDS = ("shaped", "cards", "win")
SHAPED_REWARD, CARDS_REWARD, WIN_REWARD = range(3)
NO_DEAL = -1
NO_STREAM = 0  # in a state that no environment dealt


class Setup(Protocol):
    rules: Annotated[AnyRules, "rules"]
    first_deal: Int64  # deals come from this range when no list is given
    deal_count: Int64
    step_limit: Int64
    rows_start: Int64  # where the actions' rows lie, in an observation that has them
    rows_end: Int64
    reward: Int16
    repeats: Flag
    peek: Flag
    reset_next_step: Flag
    numbers: Annotated[ActionNumbers, ACTION_NUMBERS]
    tokens: Annotated[TokenPlan, TOKEN_PLAN]


class Episode(Protocol):
    """Users hold these as opaque states."""

    state: Annotated[AnyState, "state"]
    offered: Int16  # in an environment, how many actions are legal
    ended: Flag  # in an environment, whether its last step ended the episode
    steps: Int64
    recent: Annotated[Recent, RECENT]
    deal: Int64
    stream: Int64  # the random stream that picks this episode's deals
    deals_picked: Int64
    game_tag: Int64  # a hash of the rules, and of the options that decide what is legal
    limit_tag: Int64  # the step limit, which decides whether the episode has ended
    checksum: Int64  # of all the above, while users hold it; these three must come last
