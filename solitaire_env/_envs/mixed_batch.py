"""A batch in which each episode draws its own game, with tokens and masks padded to one size.

A step makes one kernel call for each family.
"""

import functools
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from solitaire_env._core.layout import Layout
from solitaire_env._core.rules import Rules
from solitaire_env._core.token_table import TOKEN_COLUMNS, rare_keys_of, token_fields
from solitaire_env._envs import env_kernels
from solitaire_env._envs.base_batch import BaseBatch, Results, deals_for, position_for, run_split, span_of
from solitaire_env._envs.batch import Batch
from solitaire_env._envs.blueprint import Blueprint, Options, Seed, random_streams, space_of
from solitaire_env._envs.env_kernels import ANY_GAME, BEGIN, DEAL, SHOW
from solitaire_env._envs.episode import NO_DEAL
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer, check_keys


class Mixture:
    """It never changes, so batches share it."""

    def __init__(self, games: tuple[Rules, ...], options: Options) -> None:
        self.games, self.options = games, options
        self.blueprints = [Blueprint(rules, options) for rules in games]
        self.action_count = max(each.action_count for each in self.blueprints)
        rows_start = max(each.action_rows.start for each in self.blueprints)
        fields = token_fields(rows_start // TOKEN_COLUMNS, has_rare_keys=any(map(rare_keys_of, games)))
        self.layout = Layout(fields, (), max(each.layout.step_limit for each in self.blueprints))
        self.observation_space = space_of(fields, rows_start // TOKEN_COLUMNS + self.action_count, options.observation)

        # Each family's records have a type of their own, so each family has its own array of its games' setups.
        families = list(dict.fromkeys(rules.family for rules in games))
        self.family_of = np.array([families.index(rules.family) for rules in games])
        self.place_in_family = np.empty(len(games), np.int64)
        self.setups: list[Array] = []
        self.examples: list[Blueprint] = []  # one of each family
        for family in range(len(families)):
            members = np.flatnonzero(self.family_of == family)
            self.place_in_family[members] = range(len(members))
            self.examples.append(self.blueprints[members[0]])
            joined = bytearray().join(self.blueprints[game].new_setup().data for game in members)
            self.setups.append(np.frombuffer(joined, self.examples[-1].setup_dtype))
            self.setups[-1]["rows_start"], self.setups[-1]["rows_end"] = rows_start, self.observation_space.high.size

    def __reduce__(self) -> tuple[Any, ...]:
        return mixture_of, (self.games, self.options)


def mixture_of(games: tuple[Rules, ...], options: Options) -> Mixture:
    """A thousand games take seconds to lay out, and libraries make many environments alike."""
    return _remembered(games, tuple((rules.name, rules.title) for rules in games), options)


@functools.lru_cache(maxsize=2)
def _remembered(games: tuple[Rules, ...], names: object, options: Options) -> Mixture:
    return Mixture(games, options)


class MixedBatch(BaseBatch):
    def __init__(self, mixture: Mixture, size: int, deals: Any, *, reset_next_step: bool = False, threads: int = 1):
        self._mixture, self.games, self.options = mixture, mixture.games, mixture.options
        self.layout, self.observation_space = mixture.layout, mixture.observation_space
        self.action_count, self._reset_next_step = mixture.action_count, reset_next_step
        super().__init__(size, threads)
        # Every episode has a record of each family's type, and uses the one for its present game.
        self._episodes = [example.new_episodes(self.size) for example in mixture.examples]
        self._game_of, self._deal_of = np.zeros(self.size, np.int64), np.zeros(self.size, np.int64)
        self._streams, self._drawn = random_streams(None, self.size), np.zeros(self.size, np.int64)
        self.set_deals(deals)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        # Kernels need writable memory, and recognise the original dtypes faster than their unpickled equals.
        vars(self).update({key: one.copy() if isinstance(one, np.ndarray) else one for key, one in attributes.items()})
        self._episodes = [
            one.copy_of(episodes) for one, episodes in zip(self._mixture.examples, self._episodes, strict=True)
        ]

    def set_deals(self, deals: Any) -> None:
        """Each game draws from a span: of deal numbers, or if some are listed, of places in that list."""
        own = [deals_for(rules, deals) for rules in (self.games if isinstance(deals, str) else self.games[:1])]
        if span := span_of(own[0]):
            spans, listed = [span], []
        else:
            ends = itertools.accumulate(map(len, own), initial=0)
            spans = [(start, stop - start) for start, stop in itertools.pairwise(ends)]
            listed = [*map(_check_listed, itertools.chain(*own))]
        self._spans = np.broadcast_to(np.array(spans, np.int64), (len(self.games), 2)).copy()
        self._listed = np.array(listed, np.int64)

    def _prepare(self, seed: Seed, options: Mapping[str, Any], indices: Array) -> Array:
        last = len(self.games) - 1
        check_keys("reset's options", options, ("game", "deal", "position"))
        games = np.full(self.size, ANY_GAME if last else 0)
        for index, game in self._asked(options, "game", indices).items():
            games[index] = check_integer("reset's game, which is an index in games,", game, 0, last)
        deals, positions = self._asked_starts(options, indices)
        if any(games[index] == ANY_GAME for index in positions):
            raise SolitaireError("a position is of one game, so give reset's options that game's index too")
        boards = {index: position_for(self.games[games[index]], position) for index, position in positions.items()}
        if seed is not None:
            seeded, streams = self._chosen_seeds(seed, indices)
            self._streams[seeded], self._drawn[seeded] = streams, 0

        self._draw(indices, games[indices])
        commands = np.full(self.size, SHOW)
        commands[indices] = env_kernels.DEAL_CHOSEN
        self._deal_of[[*deals]] = [*deals.values()]
        for index, board in boards.items():
            self._lay_out(index, board, NO_DEAL)
            commands[index] = BEGIN
        return commands

    def _draw(self, indices: Array, games: Array) -> None:
        """Choose these episodes' next deals, and their games wherever those are ANY_GAME."""
        self._let_go_of(indices.tolist() if self._live else ())
        deals = np.empty(len(indices), np.int64)
        env_kernels.draw_starts(self._streams[indices], self._drawn[indices], self._spans, games, deals)
        self._drawn[indices] += 1
        self._game_of[indices], self._deal_of[indices] = games, self._listed[deals] if len(self._listed) else deals

    def _let_go_of(self, indices: Iterable[int]) -> None:
        """A `Game` cannot follow its episode into other rules."""
        for index in self._live.keys() & indices:
            self._live.pop(index).stop_following()

    def _new_results(self) -> Results:
        return super()._new_results()._replace(games=np.empty(self.size, np.int64))

    def _run_episodes(self, indices: Array, commands: Array, results: Results) -> None:
        dealing = indices[((commands == DEAL) | (commands >= 0) & self._restarting())[indices]]
        if len(dealing):
            self._draw(dealing, np.full(len(dealing), ANY_GAME))
            commands = commands.copy()
            commands[dealing] = env_kernels.DEAL_CHOSEN
        assert results.games is not None
        results.games[:] = self._game_of
        step_mixed = env_kernels.step_kernels(self.options.actions, self.options.observation).mixed
        families, places = self._mixture.family_of[self._game_of], self._mixture.place_in_family[self._game_of]

        def run(part: Array) -> None:
            for family, (setups, episodes) in enumerate(zip(self._mixture.setups, self._episodes, strict=True)):
                own = part[families[part] == family]
                if len(own):
                    step_mixed(setups, places, episodes, self.offers, self._deal_of, own, commands, *results[:-1])

        run_split(run, indices, self.threads)

    def _episode(self, index: int) -> Array:
        return self._episodes[self._mixture.family_of[self._game_of[index]]][index : index + 1]

    def _of_each(self, field: str) -> Array:
        return np.choose(self._mixture.family_of[self._game_of], [episodes[field] for episodes in self._episodes])

    def _restarting(self) -> Array:
        return self._of_each("ended") if self._reset_next_step else np.zeros(self.size, bool)

    def rules_of(self, index: int) -> Rules:
        return self.games[self._game_of[index]]

    def masks(self) -> Array:
        self.check_started()
        masks = np.empty((self.size, self.action_count), np.int8)
        env_kernels.write_masks(self._of_each("offered"), self.offers, masks)
        return masks.view(bool)

    def ended(self) -> Array:
        self.check_started()
        return self._of_each("ended") | (self._of_each("offered") == 0)

    def copy_of_episode(self, index: int) -> Batch:
        self.check_started()
        blueprint = self._mixture.blueprints[self._game_of[index]]
        alone = Batch(blueprint, 1, "train")
        alone.episodes, alone.started = blueprint.copy_of(self._episode(index)), True
        alone.offers[0] = self.offers[index, : blueprint.action_count + 1]
        blueprint.claim(alone.episodes)
        return alone


def _check_listed(deal: Any) -> int:
    if isinstance(deal, Mapping | str):
        raise SolitaireError("a position is of one game, so deals cannot list it here: give it to reset, with its game")
    return deal
