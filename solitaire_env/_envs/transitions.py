"""An episode's rules, which environments and the simulator share: what is on offer, what it earns, and what is seen."""

from typing import Any

from solitaire_env._core.moves import action_of
from solitaire_env._core.state import AnyState, is_won
from solitaire_env._envs.episode import CARDS_REWARD, SHAPED_REWARD, Episode, Setup
from solitaire_env._envs.tokens import observe_tokens
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import clear
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.environment import (
    observe_actions,
    observe_features,
    offer_moves,
    offer_progress,
    remember_position,
    remember_progress,
    shaped_score,
)
from solitaire_env._seam.moves import play_move, play_progress
from solitaire_env._seam.required import list_cards

STEP_COST = 0.02  # in cards, under the shaped reward


@kernel
def _offer_moves(episode: Episode, setup: Setup, offers: Array) -> int:
    return offer_moves(episode.state, setup.rules, setup.numbers, episode.recent, offers)


@kernel
def _take_move(episode: Episode, setup: Setup, move: int) -> None:
    if not setup.repeats:
        remember_position(episode.state, setup.rules, episode.recent, move)
    play_move(episode.state, setup.rules, move)


@kernel
def _offer_progress(episode: Episode, setup: Setup, offers: Array) -> int:
    return offer_progress(episode.state, setup.rules, setup.numbers, episode.recent, offers)


@kernel
def _take_progress(episode: Episode, setup: Setup, move: int) -> None:
    remember_progress(episode.state, setup.rules, episode.recent, move)
    play_progress(episode.state, setup.rules, move)


@kernel
def score_of(state: AnyState, setup: Setup) -> int:
    """Rewards are changes in this, so no cycle of moves earns anything."""
    cards_if_won = setup.rules.goal * is_won(state, setup.rules)
    if setup.reward == SHAPED_REWARD:
        return shaped_score(state, setup.rules) + cards_if_won
    return state.home if setup.reward == CARDS_REWARD else cards_if_won


@kernel
def finish_step(episode: Episode, setup: Setup, score_before: int) -> float:
    """Count a step, legal or not, and return its reward."""
    episode.steps += 1
    cost = STEP_COST if setup.reward == SHAPED_REWARD else 0.0
    return (score_of(episode.state, setup) - score_before - cost) / setup.rules.goal


@kernel
def find_action(offers: Array, action: int) -> int:
    """Its place among the offers, or -1 if it is illegal."""
    for index in range(len(offers)):
        if action_of(offers[index]) == action:
            return index
    return -1


@kernel
def write_mask(offers: Array, mask: Array) -> None:
    clear(mask)
    mask[0] = len(offers) == 0  # a placeholder, so that no mask is ever empty
    for offer in offers:
        mask[action_of(offer)] = 1


@kernel
def _observe_features(episode: Episode, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    observe_features(episode.state, setup.rules, setup.peek, mask, out)


@kernel
def _observe_cards(episode: Episode, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    list_cards(episode.state, setup.rules, setup.peek, out)


@kernel
def _observe_actions(episode: Episode, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    clear(out)
    rows, hidden = out[setup.rows_start :], out[setup.rows_end :]
    observe_actions(episode.state, setup.rules, setup.peek, offers, False, out, rows, hidden)


@kernel
def _pack_actions(episode: Episode, setup: Setup, offers: Array, summary: Array, rows: Array) -> None:
    observe_actions(episode.state, setup.rules, setup.peek, offers, True, summary, rows, summary[setup.rows_start :])


@kernel
def _observe_tokens(episode: Episode, setup: Setup, offers: Array, mask: Array, out: Array) -> None:
    clear(out)
    observe_tokens(episode, setup, offers, False, out, out[setup.rows_start :])


@kernel
def _pack_tokens(episode: Episode, setup: Setup, offers: Array, summary: Array, rows: Array) -> None:
    observe_tokens(episode, setup, offers, True, summary, rows)


# For each action space, the kernels that list an episode's offers and play the move of one.
SPACES: dict[str, tuple[Any, Any]] = {
    "moves": (_offer_moves, _take_move),
    "progress": (_offer_progress, _take_progress),
}
OBSERVERS = {
    "features": _observe_features,
    "cards": _observe_cards,
    "actions": _observe_actions,
    "tokens": _observe_tokens,
}
# These write into zeros, and give a row to each offer rather than to each action.
PACKERS = {"actions": _pack_actions, "tokens": _pack_tokens}
