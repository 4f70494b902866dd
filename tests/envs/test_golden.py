"""Recorded deals and play-throughs pin each id. A change that fails here needs a new -vN, not a new record.

To record a new id: PYTHONPATH=tests python tests/envs/test_golden.py
"""

import itertools
import zlib

import gymnasium
import numpy as np
import pytest

from solitaire_env import Game
from support.helpers import IDS, ROOT


def record_path(name):
    return ROOT / "tests" / "golden" / f"{IDS[name].split('/')[1]}.txt"


def play_through(name):
    lines = [f"deal {deal}: {Game(name, deal).position()}" for deal in (0, 1_000_000, 2**63 - 1)]
    for actions, observation, peek in itertools.product(
        ("moves", "progress"), ("features", "cards", "actions", "tokens"), (0, 1)
    ):
        env = gymnasium.make(IDS[name], actions=actions, observation=observation, peek=bool(peek)).unwrapped
        seen, info = env.reset(seed=1)
        played, checksum, total, ended = [], 0, 0.0, False
        while not ended and len(played) < 300:
            # Rounded, since the last bit of a float is no part of the promise.
            values = np.rint(seen.astype(float) * 3120).astype("<i4")
            checksum = zlib.crc32(values.tobytes() + info["action_mask"].tobytes(), checksum)
            legal = np.flatnonzero(info["action_mask"])
            action = legal[-1 - zlib.crc32(bytes([len(played) % 256])) % len(legal) * (len(played) % 3 == 0)]
            played.append(f"{action}={','.join(env.moves_of(action))}")
            seen, reward, ended, _, info = env.step(action)
            total += reward
        if observation == "features" and not peek:
            lines += [f"{actions}, deal {info['deal']}: {' '.join(played)}", str(env.game)]
        sizes = f"{env.action_space.n} actions, shape {seen.shape}, step limit {env.layout.step_limit}"
        lines.append(f"{actions}, {observation}, peek={peek}: {sizes}, return {total:.6f}, checksum {checksum:08x}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("name", IDS)
def test_the_id_plays_as_recorded(name):
    assert play_through(name) == record_path(name).read_text()


def test_a_deal_follows_from_its_number_as_the_docs_say():
    def scramble(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    cards = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"] * 2
    for last in range(103, 0, -1):
        other = scramble((scramble(7) + (last + 1) * 0x9E3779B97F4A7C15) % 2**64) % 2**63 % (last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    position = Game("double-minerva", 7).position()
    assert cards == position["stock"][::-1] + position["reserve"] + [
        c[-2:] for pile in position["tableau"] for c in pile
    ]


if __name__ == "__main__":
    for game in IDS:
        if not record_path(game).exists():
            record_path(game).write_text(play_through(game))
