"""The options that every kind of environment takes, and the spaces that they lead to."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np

from solitaire_env._core.layout import Field
from solitaire_env._core.rules import Rules
from solitaire_env._envs.slot import REWARDS
from solitaire_env._families.talon.actions import Action, number_actions
from solitaire_env._families.talon.observe_actions import action_fields
from solitaire_env._families.talon.observe_cards import card_fields
from solitaire_env._families.talon.observe_features import feature_fields
from solitaire_env._plumbing.errors import check_choice, check_flag, check_integer, check_keys, settle

RENDER_MODES = ("ansi", "rgb_array", "human")
AGENT_OPTIONS = ("actions", "repeats", "observation", "peek", "reward", "step_limit")
_FIELDS = {"features": feature_fields, "cards": card_fields, "actions": action_fields}


@dataclasses.dataclass(frozen=True)
class Options:
    actions: str = "moves"
    repeats: bool = False
    observation: str = "features"
    peek: bool = False
    reward: str = "shaped"
    deals: Any = "train"
    illegal: str = "ignore"
    step_limit: int | None = None
    render_mode: str | None = None

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> Self:
        check_keys("the environment's options", options, [field.name for field in dataclasses.fields(cls)])
        return cls(**options)

    def __post_init__(self) -> None:
        settle(self, "actions", check_choice, ("moves", "progress"))
        settle(self, "repeats", check_flag)
        settle(self, "observation", check_choice, _FIELDS)
        settle(self, "peek", check_flag)
        settle(self, "reward", check_choice, REWARDS)
        settle(self, "illegal", check_choice, ("ignore", "raise"))
        if self.step_limit is not None:
            settle(self, "step_limit", check_integer, 1, 2**31 - 1)
        if self.render_mode is not None:
            settle(self, "render_mode", check_choice, RENDER_MODES)

    def for_agents(self) -> dict[str, Any]:
        """What a policy's `env_options` may hold."""
        return {name: getattr(self, name) for name in AGENT_OPTIONS}


@dataclasses.dataclass(frozen=True)
class Layout:
    """What an environment's numbers mean."""

    observation: dict[str, Field]
    actions: tuple[Action, ...]
    step_limit: int


def lay_out(rules: Rules, options: Options) -> Layout:
    actions, _ = number_actions(rules, options.actions)
    # Without a limit on passes, a winning line may go through the stock once for each of its cards.
    passes = rules.stock if rules.passes == "unlimited" else rules.passes
    step_limit = options.step_limit or 20 * rules.cards + passes * (rules.stock // rules.draw + 1)
    return Layout(_FIELDS[options.observation](rules, len(actions), options.peek), actions, step_limit)


def observation_space(rules: Rules, options: Options, layout: Layout) -> gymnasium.spaces.Box:
    high = np.concatenate([np.broadcast_to(field.high, field.shape).ravel() for field in layout.observation.values()])
    if options.observation == "cards":
        high = np.tile(high, (rules.cards, 1))
    dtype = np.float32 if options.observation == "features" else np.int8
    return gymnasium.spaces.Box(np.zeros(high.shape, dtype), high.astype(dtype), dtype=dtype)
