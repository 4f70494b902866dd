"""The kernels that start and step episodes, compiled apart for each action space and observation in use."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from solitaire_env._core.moves import move_of
from solitaire_env._core.state import is_won
from solitaire_env._core.topics import of_environment
from solitaire_env._envs.episode import NO_DEAL, Episode, Setup
from solitaire_env._envs.transitions import OBSERVERS, SPACES, find_action, finish_step, score_of, write_mask
from solitaire_env._jit.declare import entry, kernel, named
from solitaire_env._jit.hashes import random_below
from solitaire_env._jit.intrinsics import clear_record, copy_record, prefetch
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.required import deal_cards

# In place of an action: show the episode as it is, or begin it again on the state that it holds, or on a new deal.
SHOW, BEGIN, DEAL = -1, -2, -3
DEAL_CHOSEN = -4  # in a batch of many games: begin on the deal that was drawn along with the game
ANY_GAME = -1
TERMINATED, TRUNCATED, ILLEGAL, WON = range(4)  # rows of `flags`


@kernel
def _deal_next(episode: Episode, setup: Setup, listed_deals: Array, listed_states: Array) -> None:
    """A listed deal below zero stands for a position: -1 for the first of `listed_states`, and so on."""
    pick = random_below(episode.stream, episode.deals_picked, len(listed_deals) or setup.deal_count)
    episode.deals_picked += 1
    deal = listed_deals[pick] if len(listed_deals) else setup.first_deal + pick
    episode.deal = max(deal, NO_DEAL)
    if deal < 0:
        copy_record(episode.state, listed_states[-1 - deal])
    else:
        deal_cards(episode.state, setup.rules, deal)


@kernel
def _prefetch_episode(episodes: Array, offers: Array, seen: Array, masks: Array, index: int) -> None:
    """A batch outgrows the CPU's cache, and even a write waits for its memory to be fetched."""
    prefetch(episodes, index, 1)
    prefetch(offers, index * offers.shape[1], 32)
    prefetch(masks, index * masks.shape[1], masks.shape[1])
    prefetch(seen, index * seen.shape[1], min(seen.shape[1], 1024))


@kernel
def _report(episode: Episode, setup: Setup, index: int, flags: Array, deals: Array, homes: Array) -> None:
    flags[TERMINATED, index] = episode.ended and episode.offered == 0
    flags[TRUNCATED, index] = episode.ended and episode.offered > 0
    flags[WON, index] = is_won(episode.state, setup.rules)
    deals[index], homes[index] = episode.deal, episode.state.home


class StepKernels(NamedTuple):
    one: Callable[..., Any]  # for one episode
    many: Callable[..., None]  # for chosen episodes of a batch
    mixed: Callable[..., None]  # for chosen episodes that each have a game of their own, all of one family


@functools.cache
def step_kernels(space: str, observation: str) -> StepKernels:
    offer, take = SPACES[space]
    observe = OBSERVERS[observation]

    @kernel
    @named(space, observation)
    def step(
        episode: Episode, setup: Setup, offers: Array, action: int, seen: Array, mask: Array
    ) -> tuple[float, bool]:
        reward = 0.0
        illegal = False
        if action >= 0 and episode.offered > 0:
            score, place = score_of(episode.state, setup), find_action(offers[: episode.offered], action)
            illegal = place < 0
            if not illegal:
                take(episode, setup, move_of(offers[place]))
            reward = finish_step(episode, setup, score)
        elif action < SHOW:
            clear_record(episode.recent)
            episode.steps = 0
            episode.ended = False

        episode.offered = offer(episode, setup, offers)
        if action >= 0 or episode.steps > 0:
            episode.ended = episode.offered == 0 or episode.steps >= setup.step_limit
        write_mask(offers[: episode.offered], mask)
        observe(episode, setup, offers[: episode.offered], mask, seen)
        return reward, illegal

    @entry
    @of_environment
    @named(space, observation)
    def step_one(
        setups: Array, episodes: Array, offers: Array, action: int, seen: Array, mask: Array
    ) -> tuple[float, bool, bool, bool, bool, int, int]:
        episode, setup = episodes[0], setups[0]
        reward, illegal = step(episode, setup, offers[0], action, seen, mask)
        terminated, truncated = episode.ended and episode.offered == 0, episode.ended and episode.offered > 0
        return (
            reward,
            terminated,
            truncated,
            illegal,
            is_won(episode.state, setup.rules),
            episode.deal,
            episode.state.home,
        )

    @entry
    @of_environment
    @named(space, observation)
    def step_many(
        setups: Array,
        episodes: Array,
        offers: Array,
        listed_deals: Array,
        listed_states: Array,
        indices: Array,
        actions: Array,
        seen: Array,
        masks: Array,
        rewards: Array,
        flags: Array,
        deals: Array,
        homes: Array,
    ) -> None:
        setup = setups[0]
        for index in indices:
            episode, action = episodes[index], actions[index]
            _prefetch_episode(episodes, offers, seen, masks, index + 1)
            if action == DEAL or (action >= 0 and episode.ended and setup.reset_next_step):
                _deal_next(episode, setup, listed_deals, listed_states)
                action = BEGIN
            rewards[index], flags[ILLEGAL, index] = step(
                episode, setup, offers[index], action, seen[index], masks[index]
            )
            _report(episode, setup, index, flags, deals, homes)

    @entry
    @of_environment
    @named(space, observation)
    def step_mixed(
        setups: Array,
        setup_of: Array,
        episodes: Array,
        offers: Array,
        chosen_deals: Array,
        indices: Array,
        actions: Array,
        seen: Array,
        masks: Array,
        rewards: Array,
        flags: Array,
        deals: Array,
        homes: Array,
    ) -> None:
        for index in indices:
            episode, setup, action = episodes[index], setups[setup_of[index]], actions[index]
            if action == DEAL_CHOSEN:
                clear_record(episode.state)  # of whatever a game with more piles left there
                episode.deal = chosen_deals[index]
                deal_cards(episode.state, setup.rules, episode.deal)
                action = BEGIN
            rewards[index], flags[ILLEGAL, index] = step(
                episode, setup, offers[index], action, seen[index], masks[index]
            )
            _report(episode, setup, index, flags, deals, homes)

    return StepKernels(step_one, step_many, step_mixed)


@entry
@of_environment
def deal_next(setups: Array, episodes: Array, listed_deals: Array, listed_states: Array) -> None:
    _deal_next(episodes[0], setups[0], listed_deals, listed_states)


@entry
@of_environment
def draw_starts(streams: Array, drawn: Array, spans: Array, games: Array, deals: Array) -> None:
    """Draw each game that is ANY_GAME, and a deal from that game's span, which is its first and their count."""
    for index in range(len(streams)):
        if games[index] == ANY_GAME:
            games[index] = random_below(streams[index], 2 * drawn[index], len(spans))
        first, count = spans[games[index], 0], spans[games[index], 1]
        deals[index] = first + random_below(streams[index], 2 * drawn[index] + 1, count)


@entry
@of_environment
def write_masks(offered: Array, offers: Array, masks: Array) -> None:
    for index in range(len(offered)):
        write_mask(offers[index][: offered[index]], masks[index])
