"""Handover: the fair hint takes an agent's games over at several points, which shows where the agent's wins go.

It judges by playing on, since a network's opinion misleads: an agent can have three times another's regret, and yet
win four times as often.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents._evaluation.log import HANDOVERS, Log, Record
from solitaire_agents._evaluation.starts import Start, replayed
from solitaire_agents._stored.schemas import LINE_FORMAT
from solitaire_agents._workers import Workers
from solitaire_env import Game, Rules, __version__, load_rules
from solitaire_env._for_agents import Playouts, count_unseen
from solitaire_env._plumbing.intervals import paired_counts

PARTS = 5
# A decision gets a few playouts, and if the hint's move leads by enough there, many new ones, which alone are kept.
_FEW_PLAYOUTS, _LEAD, _MANY_PLAYOUTS = 12, 0.25, 100


def hand_over(log: Log, pool: Workers) -> Iterator[float]:
    """Add the lines that a whole log lacks, and yield the share that is done after each."""
    found = set(map(log.place_of, log.records(HANDOVERS)))
    rules = {name: load_rules(game["rules"]) for name, game in log.settings["games"].items()}
    wanted = ((rules[record["game"]], record) for record in log.records() if log.place_of(record) not in found)
    for done, line in enumerate(pool.map(_hand_over, log.settings["handover"], wanted), start=len(found) + 1):
        log.append([line], HANDOVERS)
        yield done / log.count
    log.write_in_order(HANDOVERS, log.records(HANDOVERS))


def handover_points(start: Game, moves: Sequence[str]) -> tuple[str, list[int]]:
    """What the game is measured by, and after how many moves each part begins, for those parts that it reaches."""
    game, hidden, points = start.copy(), count_unseen(start), [0]
    for number, move in enumerate(moves, start=1):
        game.play(move)
        done = hidden - count_unseen(game) if hidden else game.home - start.home
        while len(points) < PARTS and done * PARTS >= len(points) * (hidden or start.rules.goal - start.home):
            points.append(number)
        if len(points) == PARTS:
            break
    return "reveals" if hidden else "home", points


def _hand_over(positions: int, played: tuple[Rules, Record]) -> Record:
    rules, record = played
    start, moves, hint = Start.of_record(record), record["moves"], Playouts(rules, positions)
    game = first = start.game(rules)
    by, points = handover_points(first, moves)
    takeovers: list[Record] = []
    for before, number in zip([0, *points], points, strict=False):
        game = replayed(game, moves[before:number])
        line, end = hint.finish(game)
        takeovers.append({"move_number": number, "won": end.won, "home": end.home, "moves": line})
    own = {"move_number": len(moves), "won": record["won"], "home": record["home"], "moves": []}
    takeovers += [own] * (PARTS + 1 - len(takeovers))
    won_from = [takeover["move_number"] for takeover in takeovers if takeover["won"]]
    decision = None
    if won_from and not record["won"]:
        lost_from = next((number for number in points if number > won_from[-1]), len(moves))
        decision = _costly_decision(hint, first, moves, won_from[-1], lost_from)
    named = {"format": LINE_FORMAT, "game": record["game"], "agent": record["agent"], **start.keys()}
    named |= {"release": __version__, "positions": positions}
    return named | {"by": by, "takeovers": takeovers, "decision": decision}


def _costly_decision(hint: Playouts, first: Game, moves: list[str], won_from: int, lost_from: int) -> Any:
    """Bisect for a move before which the hint wins, and after which it loses. That may be luck, so analyse it too."""
    game = replayed(first, moves[:won_from])
    while lost_from - won_from > 1:
        middle = (won_from + lost_from) // 2
        if hint.finish(later := replayed(game, moves[won_from:middle]))[1].won:
            game, won_from = later, middle
        else:
            lost_from = middle
    rivals = hint.finish(game)[0][:1] + moves[won_from : won_from + 1]
    if len(set(rivals)) < 2:
        return None
    few = hint.compare(game, rivals, _FEW_PLAYOUTS, seed=0)
    if np.subtract(*few.sum(axis=0)) < _LEAD * len(few):
        return None
    wins = paired_counts(*hint.compare(game, rivals, _MANY_PLAYOUTS, seed=1).T)
    named = {"move_number": won_from, "position": game.position(), "hint_move": rivals[0], "played": rivals[1]}
    return named | {"wins": wins}
