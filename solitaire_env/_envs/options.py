"""The options that environments and the simulator take."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from solitaire_env._jit.declare import Function
from solitaire_env._plumbing.errors import check_choice, check_flag, check_integer, check_keys, settle

ActionSpace = Literal["moves", "progress"]
Observation = Literal["features", "cards", "actions", "tokens"]
Reward = Literal["shaped", "cards", "win"]
OnIllegal = Literal["ignore", "raise"]
RenderMode = Literal["ansi", "rgb_array", "human"]
Deals = Literal["train", "validation", "test", "winnable"] | Sequence[int | Mapping[str, Any]]

_AGENT_OPTIONS = ("actions", "repeats", "observation", "peek", "reward", "step_limit")


@dataclasses.dataclass(frozen=True)
class Options:
    actions: ActionSpace
    repeats: bool
    observation: Observation
    peek: bool
    reward: Reward
    illegal: OnIllegal
    step_limit: int | None
    render_mode: RenderMode | None = None

    def __post_init__(self) -> None:
        choices = {"actions": ActionSpace, "observation": Observation, "reward": Reward, "illegal": OnIllegal}
        for name, kind in choices.items():
            settle(self, name, check_choice, typing.get_args(kind))
        settle(self, "repeats", check_flag)
        settle(self, "peek", check_flag)
        if self.step_limit is not None:
            settle(self, "step_limit", check_integer, 1, 2**31 - 1)
        if self.render_mode is not None:
            settle(self, "render_mode", check_choice, typing.get_args(RenderMode))

    def for_agents(self) -> dict[str, Any]:
        """What an agent's `env_options` may hold."""
        return {name: getattr(self, name) for name in _AGENT_OPTIONS}


def suggests_options(function: Function) -> Function:
    """Refuse a misspelt keyword with the nearest option, where Python would only say that it was unexpected."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: Any, **options: Any) -> Any:
        check_keys("the environment's options", options, known)
        return function(*args, **options)

    return typing.cast(Function, checked)
