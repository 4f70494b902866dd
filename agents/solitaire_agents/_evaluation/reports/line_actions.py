"""Recorded lines of moves as an environment's actions."""

from collections.abc import Sequence

import numpy as np

from solitaire_agents._evaluation.starts import Start
from solitaire_env import Simulator, SolitaireEnv, SolitaireError


def actions_for(
    simulator: Simulator, env: SolitaireEnv, starts: Sequence[Start], lines: Sequence[list[str]]
) -> list[list[int] | None]:
    """None for a line that these actions cannot express. Both have the same options.

    Most lines are spelt just as their actions would spell them, which is quick to match for many games at once.
    Any other takes the environment's own translation, which also sees through shuffling.
    """
    found: list[list[int]] = [[] for _ in lines]
    places, strays = [0] * len(lines), []
    games = [game for game, line in enumerate(lines) if line]
    states = simulator.start([starts[game].position or starts[game].number for game in games])
    while games:
        children = simulator.successors(states)
        spelt = simulator.moves_of(states[children.parents], children.actions)
        longest: dict[int, tuple[int, int]] = {}  # by game, how many moves and which child
        for child, (parent, moves) in enumerate(zip(children.parents.tolist(), spelt, strict=True)):
            game = games[parent]
            if lines[game][places[game] : places[game] + len(moves)] == moves:
                longest[game] = max(longest.get(game, (0, 0)), (len(moves), child))
        strays += [game for game in games if game not in longest]
        for game, (length, child) in longest.items():
            places[game] += length
            found[game].append(int(children.actions[child]))
        games = [game for game in longest if places[game] < len(lines[game])]
        states = children.states[np.array([longest[game][1] for game in games], int)]
    return [_translated(env, starts[game], lines[game]) if game in strays else own for game, own in enumerate(found)]


def _translated(env: SolitaireEnv, start: Start, line: list[str]) -> list[int] | None:
    env.reset(options=start.reset_options())
    try:
        return env.actions_of(line)
    except SolitaireError:
        game = start.game(env.rules)
        for move in line:  # a line that is not even legal is a damaged report's
            game.play(move)
        return None
