"""An environment as a conversation, with a `Text` space that works in Gymnasium's `AsyncVectorEnv`.

That reads its shared memory once, before any worker has written to it, and expects a view that follows later writes.
For a plain `Text` space it gets strings, which never change.
"""

import itertools
import string
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import read_from_shared_memory

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.moves import TURNS
from solitaire_env._envs.env import SolitaireEnv
from solitaire_env._game.game import Game
from solitaire_env._plumbing.errors import SolitaireError, brief, check_flag, check_integer, check_number
from solitaire_env._replies.answers import split_reply
from solitaire_env._replies.markup import check_said, text_in
from solitaire_env._replies.meaning import meaning_of, move_meant, the_only, with_count
from solitaire_env._seam.people import legal_move


class PromptSpace(gymnasium.spaces.Text):
    """Text, which can also be read from shared memory as it changes."""


@read_from_shared_memory.register(PromptSpace)
class _SharedPrompts(Sequence[str]):
    def __init__(self, space: PromptSpace, shared_memory: Any, n: int = 1) -> None:
        self._signs = space.character_list
        self._rows = np.frombuffer(shared_memory.get_obj(), np.int32).reshape(n, space.max_length)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join(self._signs[code] for code in row[row < len(self._signs)].tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, which is what the vector environment returns by default, is a tuple of the prompts as they are."""
        return tuple, (tuple(self),)


_LONGEST_TEXT = 1_000_000


class TextPlay(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Observations become prompts, and actions free replies, for a language model. No prompt shows an unseen card.

    The first prompt gives the rules, and each gives the position. With `actions="progress"` it offers numbered choices,
    and otherwise takes single moves. A bad reply moves nothing, and the next prompt says why.

    A reply's explicit answer decides: a `Move:` or `Answer:` line, an `answer`, `move` or `action` tag, a LaTeX box, a
    JSON field, or a reply that is only the move. Without one, prose counts only if it names one move and its other
    words are known to be harmless. Thinking never counts.

    Info gains `moves`, those that the reply played; `reason`, why it was bad, or ""; and `bad_replies`, in a row.

    Args:
        env: A solitaire environment.
        legal_moves: Whether prompts list the legal moves. Numbered choices are always listed.
        max_bad_replies: How many bad replies in a row terminate the episode.
        strict: Whether only explicit answers count, and prose never does.
        bad_reply_penalty: What a bad reply costs: its reward is minus this. Set it when you train on the rewards, since
            a legal move can earn less than nothing, and at 0 nonsense would outscore it.

    Raises:
        SolitaireError: For any other kind of environment.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        legal_moves: bool = True,
        max_bad_replies: int = 3,
        strict: bool = False,
        bad_reply_penalty: float = 0.0,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            legal_moves=legal_moves,
            max_bad_replies=max_bad_replies,
            strict=strict,
            bad_reply_penalty=bad_reply_penalty,
        )
        if not isinstance(getattr(env, "unwrapped", None), SolitaireEnv):
            raise SolitaireError(f"TextPlay wraps one solitaire environment, from gymnasium.make, not {brief(env)}")
        super().__init__(env)
        self._numbered = self._inner.env_options["actions"] == "progress"
        self._lists_moves = check_flag("legal_moves", legal_moves)
        self._max_bad_replies = check_integer("max_bad_replies", max_bad_replies, 1)
        self._strict = check_flag("strict", strict)
        self._bad_reward = 0.0 - check_number("bad_reply_penalty", bad_reply_penalty, 0, 1e6)  # never minus zero
        signs = "".join(sorted(set(string.printable + self._inner.rules.title)))  # in one order, in every process
        self.observation_space = PromptSpace(_LONGEST_TEXT, charset=signs)
        self.action_space = gymnasium.spaces.Text(1000, min_length=0, charset=frozenset(string.printable))
        self._bad_replies, self._info = 0, dict[str, Any]()

    @property
    def _inner(self) -> SolitaireEnv:
        return self.env.unwrapped  # type: ignore[return-value]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[str, dict[str, Any]]:
        """Deal a game, and return the first prompt and the info."""
        _, self._info = self.env.reset(seed=seed, options=options)
        self._bad_replies = 0
        return self._prompt(self._inner.game.describe()), self._info_after([], "")

    def step(self, action: str | None) -> tuple[str, Any, bool, bool, dict[str, Any]]:
        """Play the move that a reply chooses, and return the next prompt, reward, terminated, truncated and info.

        An empty reply is a bad one, and so is None, which some APIs give in place of one.

        Raises:
            SolitaireError: If the reply is not text, None or a list of messages.
        """
        reply, choices = text_in(action), self._choices()
        if not choices and self._bad_replies < self._max_bad_replies:  # the episode is over, or was from the start
            _, reward, terminated, truncated, self._info = self.env.step(0)
            return self._prompt(""), reward, terminated, truncated, self._info_after([], "")
        try:
            chosen = self._action_for(reply, choices)
        except SolitaireError as error:
            reason = str(error).encode("ascii", "replace").decode()
            self._bad_replies += 1
            gives_up = self._bad_replies >= self._max_bad_replies
            prompt = self._prompt(f"Nothing was played: {reason}.")
            return prompt, self._bad_reward, gives_up, False, self._info_after([], reason)
        _, reward, terminated, truncated, self._info = self.env.step(chosen)
        self._bad_replies = 0
        prompt = self._prompt(f"Played {_in_short(choices[chosen])}.")
        return prompt, reward, terminated, truncated, self._info_after(choices[chosen], "")

    def _info_after(self, moves: list[str], reason: str) -> dict[str, Any]:
        info = {**self._info, "action_mask": self._inner.action_masks().astype(np.int8), "illegal": bool(reason)}
        return info | {"moves": moves, "reason": reason, "bad_replies": self._bad_replies}

    def _choices(self) -> dict[int, list[str]]:
        """Each legal action's moves."""
        inner = self._inner
        if inner.ended or self._bad_replies >= self._max_bad_replies:
            return {}
        return {action: inner.moves_of(action) for action in np.flatnonzero(inner.action_masks()).tolist()}

    def _prompt(self, opening: str) -> str:
        game, choices = self._inner.game, self._choices()
        if self._bad_replies >= self._max_bad_replies:
            closing = f"After {self._bad_replies} bad replies in a row, the game is over."
        elif not choices:
            closing = "You have won." if game.won else "The game is over."
        elif self._numbered:
            lines = (f"{number}. {_described(game, moves)}" for number, moves in enumerate(choices.values(), start=1))
            closing = "\n".join(["Choices:", *lines, 'End your reply with "Move:" and the number of one choice.'])
        else:
            legal = ", ".join(move for (move,) in choices.values())
            listed = f"Legal moves: {legal}\n" if self._lists_moves else ""
            closing = f'{listed}End your reply with "Move:" and one move.'
        return "\n\n".join(filter(None, [opening, str(game), closing]))

    def _action_for(self, reply: str, choices: dict[int, list[str]]) -> int:
        if not choices:
            raise SolitaireError("the game is over")
        check_said(reply)
        if self._numbered:
            number = meaning_of(
                split_reply(reply), self._strict, lambda names: _choice_named(names, list(choices.values()))
            )
            return list(choices)[int(number) - 1]
        inner = self._inner
        move = inner.game.copy().play(move_meant(split_reply(reply), inner.game.legal_moves(), strict=self._strict))
        if [move] in choices.values():
            return next(action for action, moves in choices.items() if moves == [move])
        try:
            actions = inner.actions_of([move])  # another empty pile or free cell than the leftmost comes to the same
        except SolitaireError:
            raise SolitaireError(f"{move} would only go back to a recent position") from None
        if not actions:
            raise SolitaireError(f"{move} would only shift a whole pile to an empty one")
        return actions[0]


def _choice_named(names: list[str], choices: list[list[str]]) -> str:
    """The number of the choice that is named by that number, or else by its moves or by the last of them."""
    offered = [move for moves in choices for move in moves]
    said = _without_repeats([with_count(name, offered) for name in names if not name.isdigit()])
    numbered = {str(number): moves for number, moves in enumerate(choices, start=1)}
    if numbers := [name for name in names if name.isdigit()]:
        number = the_only(numbers)
        fitting = [number] if number in numbered and set(said) <= set(numbered[number]) else []
    else:
        fitting = [number for number, moves in numbered.items() if said in (moves[-1:], _without_repeats(moves))]
    if len(fitting) != 1:
        named = " with ".join(list(dict.fromkeys(names))[:3])
        raise SolitaireError(f"{named} does not name one choice: give a number from 1 to {len(choices)}")
    return fitting[0]


def _without_repeats(moves: list[str]) -> list[str]:
    return [move for move, _ in itertools.groupby(moves)]


def _in_short(moves: list[str]) -> str:
    repeats = ((move, len(list(group))) for move, group in itertools.groupby(moves))
    return ", ".join(move if times == 1 else f"{move} ({times} times)" for move, times in repeats)


def _described(game: Game, moves: list[str]) -> str:
    """With the card that leads the last move, or its pair. Earlier moves reveal nothing, so these have been seen."""
    before = game.copy()
    for move in moves[:-1]:
        before.play(move)
    step, stacks = legal_move(before._board, moves[-1])[1], before._board.stacks(peek=False)
    if step in TURNS or step.taken_back is not None:
        return _in_short(moves)
    card = CARD_NAMES[stacks[step.source][-step.cards]]
    what = f"removes {card} and {CARD_NAMES[stacks[step.target][-1]]}" if step.is_pair else f"moves {card}"
    return f"{_in_short(moves)} ({what})"
