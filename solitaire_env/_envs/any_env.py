"""`Solitaire/Any-v0`, in which each episode draws its game afresh."""

from typing import Any, Literal

import numpy as np
from gymnasium.vector import AutoresetMode

from solitaire_env._core.rule_sets import Games, load_games
from solitaire_env._core.rules import Rules
from solitaire_env._envs.base_batch import Results
from solitaire_env._envs.blueprint import ActionSpace, Deals, OnIllegal, Options, RenderMode, Reward, suggests_options
from solitaire_env._envs.env import BaseEnv, one_action
from solitaire_env._envs.env_kernels import ILLEGAL, TERMINATED, TRUNCATED, WON
from solitaire_env._envs.mixed_batch import MixedBatch, Mixture, mixture_of
from solitaire_env._envs.vector_env import BaseVectorEnv, one_step_limit
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError


def _mixture(games: Games, options: Options) -> Mixture:
    if options.observation != "tokens":
        raise SolitaireError(f'only observation="tokens" is the same in every game, and not {options.observation!r}')
    return mixture_of(load_games(games), options)


class AnyEnv(BaseEnv):
    """One episode at a time, of a game that is drawn afresh at each reset.

    The observation is tokens, and it and the mask are padded to the largest of the games. An action has the number
    that it has in its own game, so `layout.actions` is empty. `info["game"]` is the game's index in `games`, and
    `reset` takes such an index as `options={"game": 1}`. All else is as in `SolitaireEnv`.

    Args:
        games: "train", "validation" or "test" for that `rule_set`, or a list of names, rules files and `Rules`.

    Attributes:
        games: Their `Rules`.
    """

    @suggests_options
    def __init__(
        self,
        games: Games = "train",
        *,
        actions: ActionSpace = "progress",
        repeats: bool = False,
        observation: Literal["tokens"] = "tokens",
        peek: bool = False,
        reward: Reward = "shaped",
        deals: Deals = "train",
        illegal: OnIllegal = "ignore",
        step_limit: int | None = None,
        render_mode: RenderMode | None = None,
    ) -> None:
        options = Options(actions, repeats, observation, peek, reward, illegal, step_limit, render_mode)
        super().__init__(MixedBatch(_mixture(games, options), 1, deals))
        self.games: tuple[Rules, ...] = self._batch.games

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Draw a game and a deal, unless `options` gives a "game", a "deal" or a "position"."""
        results = self._batch.reset(seed, {key: [value] for key, value in (options or {}).items()})
        super().reset(seed=None if seed is None else int(seed))
        observation, _, _, _, info = self._returned(results)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Take an action, and return the observation, reward, terminated, truncated and info."""
        return self._returned(self._batch.step(np.array([one_action(self._batch, action)])))

    def _returned(self, results: Results) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        assert results.games is not None
        flags = results.flags[:, 0].tolist()
        info = {"action_mask": results.masks[0], "deal": results.deals.item(), "home": results.homes.item()}
        info |= {"illegal": flags[ILLEGAL], "is_success": flags[WON], "game": results.games.item()}
        if self.render_mode == "human":
            self.render()
        if flags[TRUNCATED]:
            self._warn_of_longer_time_limit()
        return self._batch.shaped(results)[0], results.rewards.item(), flags[TERMINATED], flags[TRUNCATED], info


class AnyVectorEnv(BaseVectorEnv):
    """N episodes of `AnyEnv`, which mix games and families. It has the options of that and of `SolitaireVectorEnv`.

    It cannot save or resample its states, since a `Simulator` plays only one game.
    """

    @suggests_options
    def __init__(
        self,
        games: Games = "train",
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        actions: ActionSpace = "progress",
        repeats: bool = False,
        observation: Literal["tokens"] = "tokens",
        peek: bool = False,
        reward: Reward = "shaped",
        deals: Deals = "train",
        illegal: OnIllegal = "ignore",
        step_limit: int | None = None,
        render_mode: RenderMode | None = None,
    ) -> None:
        step_limit = one_step_limit(step_limit, max_episode_steps)
        options = Options(actions, repeats, observation, peek, reward, illegal, step_limit, render_mode)
        resets = self._set_autoreset(autoreset_mode)
        super().__init__(MixedBatch(_mixture(games, options), num_envs, deals, reset_next_step=resets, threads=threads))
        self.games: tuple[Rules, ...] = self._batch.games
