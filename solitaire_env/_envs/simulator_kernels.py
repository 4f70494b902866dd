"""The simulator's kernels. Episode n's offers are `offers[ends[n]:ends[n + 1]]`, in the order of their actions."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from solitaire_env._core.moves import MAX_MOVES, move_of
from solitaire_env._core.state import SPELLING, count_unseen, with_history
from solitaire_env._core.topics import of_simulator
from solitaire_env._envs.episode import NO_DEAL, Setup
from solitaire_env._envs.transitions import (
    OBSERVERS,
    PACKERS,
    SPACES,
    find_action,
    finish_step,
    score_of,
    write_mask,
)
from solitaire_env._jit.declare import entry, kernel, named
from solitaire_env._jit.hashes import extend
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import as_written, exact_key, spell_progress
from solitaire_env._seam.required import deal_cards, shift_cards, shuffle_unseen


class SpaceKernels(NamedTuple):
    list_offers: Callable[..., int]
    step: Callable[..., None]
    expand: Callable[..., None]
    transcribe: Callable[..., int]


@functools.cache
def space_kernels(space: str) -> SpaceKernels:
    offer, take = SPACES[space]

    @entry
    @of_simulator
    @named(space)
    def list_offers(setups: Array, episodes: Array, first: int, offers: Array, ends: Array) -> int:
        """Go on from episode `first` while `offers` has room, and return the episode that is next."""
        for index in range(first, len(episodes)):
            room = offers[ends[index] :]
            if len(room) < MAX_MOVES:
                return index
            count = offer(episodes[index], setups[0], room)
            _sort(room, count)
            ends[index + 1] = ends[index] + count
        return len(episodes)

    @entry
    @of_simulator
    @named(space)
    def step(setups: Array, episodes: Array, offers: Array, ends: Array, actions: Array, rewards: Array) -> None:
        setup = setups[0]
        for index in range(len(episodes)):
            episode, own = episodes[index], offers[ends[index] : ends[index + 1]]
            if len(own):
                score, place = score_of(episode.state, setup), find_action(own, actions[index])
                if place >= 0:
                    take(episode, setup, move_of(own[place]))
                rewards[index] = finish_step(episode, setup, score)

    @entry
    @of_simulator
    @named(space)
    def expand(
        setups: Array, episodes: Array, parents: Array, offers: Array, children: Array, rewards: Array, revealed: Array
    ) -> None:
        setup = setups[0]
        for index in range(len(children)):
            parent, child = episodes[parents[index]], children[index]
            copy_record(child, parent)
            take(child, setup, move_of(offers[index]))
            rewards[index] = finish_step(child, setup, score_of(parent.state, setup))
            revealed[index] = count_unseen(child.state) < count_unseen(parent.state)

    @entry
    @of_simulator
    @named(space)
    def transcribe(setups: Array, episodes: Array, index: int, actions: Array, offers: Array, written: Array) -> int:
        """Write the single moves of one episode's actions, played in turn on a copy, and return their count."""
        setup, episode = setups[0], scratch_like(episodes[index])
        copy_record(episode, episodes[index])
        count = 0
        for action in actions:
            place = find_action(offers[: offer(episode, setup, offers)], action) if action >= 0 else -1
            if place >= 0:
                count += _write_moves(episode.state, setup, move_of(offers[place]), written[count:])
                take(episode, setup, move_of(offers[place]))
        return count

    return SpaceKernels(list_offers, step, expand, transcribe)


@kernel
def _sort(values: Array, count: int) -> None:
    for end in range(1, count):
        value, place = values[end], end
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value


@kernel
def _write_moves(state: Any, setup: Setup, move: int, written: Array) -> int:
    played, spelling = scratch_like(state), scratch(SPELLING)
    copy_record(played, state)
    spell_progress(played, setup.rules, move, spelling)
    copy_record(played, state)
    for index in range(spelling.length):
        written[index] = as_written(played, spelling.moves[index])
        shift_cards(played, setup.rules, spelling.moves[index])
    return spelling.length


@functools.cache
def observer(observation: str) -> Callable[..., None]:
    observe = OBSERVERS[observation]

    @entry
    @of_simulator
    @named(observation)
    def observe_all(setups: Array, episodes: Array, offers: Array, ends: Array, mask: Array, out: Array) -> None:
        for index in range(len(episodes)):
            own = offers[ends[index] : ends[index + 1]]
            write_mask(own, mask)
            observe(episodes[index], setups[0], own, mask, out[index])

    return observe_all


@functools.cache
def packer(observation: str) -> Callable[..., None]:
    pack = PACKERS[observation]

    @entry
    @of_simulator
    @named(observation)
    def pack_all(setups: Array, episodes: Array, offers: Array, ends: Array, summaries: Array, rows: Array) -> None:
        """Write into zeros. `rows` is flat."""
        row_size = len(rows) // max(1, len(offers))
        for index in range(len(episodes)):
            own = offers[ends[index] : ends[index + 1]]
            pack(episodes[index], setups[0], own, summaries[index], rows[ends[index] * row_size :])

    return pack_all


@entry
@of_simulator
def write_masks(offers: Array, ends: Array, masks: Array) -> None:
    for index in range(len(masks)):
        write_mask(offers[ends[index] : ends[index + 1]], masks[index])


@entry
@of_simulator
def deal_all(setups: Array, episodes: Array) -> None:
    for index in range(len(episodes)):
        if episodes[index].deal != NO_DEAL:
            deal_cards(episodes[index].state, setups[0].rules, episodes[index].deal)


@entry
@of_simulator
def resample_all(setups: Array, episodes: Array, seeds: Array) -> None:
    for index in range(len(episodes)):
        shuffle_unseen(episodes[index].state, setups[0].rules, seeds[index])
        episodes[index].deal = NO_DEAL


@entry
@of_simulator
def write_keys(setups: Array, episodes: Array, of_future: bool, keys: Array) -> None:
    for index in range(len(episodes)):
        episode = episodes[index]
        key = exact_key(episode.state, setups[0].rules, of_future)
        keys[index] = (
            with_history(extend(extend(key, episode.steps), episode.state.redeals), episode.recent)
            if of_future
            else key
        )
