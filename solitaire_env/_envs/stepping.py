"""The kernels that start and step episodes, compiled apart for each action space and observation in use."""

import functools
from collections.abc import Callable
from typing import Any

from solitaire_env._envs.slot import CARDS_REWARD, NO_DEAL, SHAPED_REWARD, Setup, Slot
from solitaire_env._families.talon.actions import (
    MOVE_BITS,
    action_of,
    offer_moves,
    offer_progress,
    take_move,
    take_progress,
)
from solitaire_env._families.talon.deal import deal_cards, shuffle_unseen
from solitaire_env._families.talon.observe_actions import observe_actions
from solitaire_env._families.talon.observe_cards import observe_cards
from solitaire_env._families.talon.observe_features import observe_features
from solitaire_env._families.talon.repeats import forget_positions
from solitaire_env._families.talon.state import State, is_won
from solitaire_env._jit.declare import Array, entry, kernel
from solitaire_env._jit.hashing import random_below
from solitaire_env._jit.intrinsics import clear, copy_record

# In place of an action: show the slot as it is, or begin an episode on the state that it holds, or on a new deal.
SHOW, BEGIN, DEAL = -1, -2, -3
TERMINATED, TRUNCATED, ILLEGAL, WON = range(4)  # rows of `flags`
STEP_COST = 0.02  # in cards, under the shaped reward

_SPACES = {"moves": (offer_moves, take_move), "progress": (offer_progress, take_progress)}
_OBSERVERS = {"features": observe_features, "cards": observe_cards, "actions": observe_actions}


@kernel
def _deal_next(slot: Slot, setup: Setup, listed_deals: Array, listed_states: Array) -> None:
    """A listed deal below zero stands for a position: -1 for the first of `listed_states`, and so on."""
    pick = random_below(slot.stream, slot.deals_picked, len(listed_deals) or setup.deal_count)
    slot.deals_picked += 1
    deal = listed_deals[pick] if len(listed_deals) else setup.first_deal + pick
    slot.deal = max(deal, NO_DEAL)
    if deal < 0:
        copy_record(slot.state, listed_states[-1 - deal])
    else:
        deal_cards(slot.state, setup.rules, deal)


@kernel
def _score(state: State, setup: Setup) -> int:
    """Rewards are changes in this, so no cycle of moves earns anything."""
    cards_if_won = 52 * setup.rules.decks * is_won(state, setup.rules)
    if setup.reward == SHAPED_REWARD:
        return state.home - 2 * (state.face_down + state.reserve_size) + cards_if_won
    return state.home if setup.reward == CARDS_REWARD else cards_if_won


@functools.cache
def step_kernels(space: str, observation: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    """The kernels that step one slot, and chosen slots of a batch."""
    offer, take = _SPACES[space]
    observe = _OBSERVERS[observation]

    def named(function: Callable[..., Any]) -> Callable[..., Any]:
        function.__name__ = function.__qualname__ = f"{function.__name__}_{space}_{observation}"
        return function

    @kernel
    @named
    def step(slot: Slot, setup: Setup, offers: Array, action: int, seen: Array, mask: Array) -> tuple[float, bool]:
        state = slot.state
        reward = 0.0
        illegal = False
        if action >= 0 and slot.offered > 0:
            score = _score(state, setup)
            illegal = True
            for index in range(slot.offered):
                if action_of(offers[index]) == action:
                    take(slot, setup, offers[index] & MOVE_BITS)
                    illegal = False
                    break
            slot.steps += 1
            cost = STEP_COST if setup.reward == SHAPED_REWARD else 0.0
            reward = (_score(state, setup) - score - cost) / (52 * setup.rules.decks)
        elif action < SHOW:
            forget_positions(slot)
            slot.steps = 0
            slot.ended = False

        slot.offered = offer(slot, setup, offers)
        if action >= 0:
            slot.ended = slot.offered == 0 or slot.steps >= setup.step_limit
        clear(mask)
        mask[0] = slot.offered == 0
        for index in range(slot.offered):
            mask[action_of(offers[index])] = 1
        observe(slot, setup, offers, mask, seen)
        return reward, illegal

    @entry
    @named
    def step_one(
        setups: Array, slots: Array, offers: Array, action: int, seen: Array, mask: Array
    ) -> tuple[float, bool, bool, bool, bool, int, int]:
        slot, setup = slots[0], setups[0]
        reward, illegal = step(slot, setup, offers[0], action, seen, mask)
        terminated, truncated = slot.ended and slot.offered == 0, slot.ended and slot.offered > 0
        return reward, terminated, truncated, illegal, is_won(slot.state, setup.rules), slot.deal, slot.state.home

    @entry
    @named
    def step_many(
        setups: Array,
        slots: Array,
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
            slot, action = slots[index], actions[index]
            if action == DEAL or (action >= 0 and slot.ended and setup.reset_next_step):
                _deal_next(slot, setup, listed_deals, listed_states)
                action = BEGIN
            rewards[index], flags[ILLEGAL, index] = step(slot, setup, offers[index], action, seen[index], masks[index])
            flags[TERMINATED, index] = slot.ended and slot.offered == 0
            flags[TRUNCATED, index] = slot.ended and slot.offered > 0
            flags[WON, index] = is_won(slot.state, setup.rules)
            deals[index], homes[index] = slot.deal, slot.state.home

    return step_one, step_many


@entry
def deal_next(setups: Array, slots: Array, listed_deals: Array, listed_states: Array) -> None:
    _deal_next(slots[0], setups[0], listed_deals, listed_states)


@entry
def resample_slots(setups: Array, slots: Array, seeds: Array) -> None:
    for index in range(len(slots)):
        shuffle_unseen(slots[index].state, setups[0].rules, seeds[index])
        slots[index].deal = NO_DEAL


@entry
def write_masks(slots: Array, offers: Array, masks: Array) -> None:
    """Fill in masks that start as all false."""
    for index in range(len(slots)):
        masks[index, 0] = slots[index].offered == 0
        for offer in offers[index, : slots[index].offered]:
            masks[index, action_of(offer)] = True
