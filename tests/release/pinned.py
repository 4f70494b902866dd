"""What releases are held to, computed by whichever version of the package is imported.

`pinned.json` holds the results of the commit that released each game. A change that alters one needs a new -vN or a
new weights format, not a new record. To add a new game's: PYTHONPATH=tests python tests/release/pinned.py
"""

import hashlib
import itertools
import json
from pathlib import Path

import gymnasium
import numpy as np

from solitaire_env import CATALOGUE, GAMES, Game, Simulator, SolitaireEnv, hint, solve
from solitaire_env._envs.registry import id_of
from solitaire_env._jit.declare import entry
from solitaire_env._seam.hint import list_features
from solitaire_env._search.value import MAX_FEATURES

RECORD = Path(__file__).with_name("pinned.json")
SLOTS, STEPS = 12, 600


def choose(masks, rng):
    """Half the games lean to the last legal action, which gets far; RandomState's numbers never change."""
    leaning = (np.arange(len(masks)) % 2)[:, None] * np.linspace(0, 8, masks.shape[1])
    return (rng.random_sample(masks.shape) + leaning + 16 * masks).argmax(axis=1)


def roll_out(game, steps=STEPS, **options):
    envs = gymnasium.make_vec(id_of(game), SLOTS, **options)
    digest, rng = hashlib.sha256(), np.random.RandomState(0)
    observations, info = envs.reset(seed=0)
    digest.update(repr((envs.single_observation_space.shape, str(observations.dtype))).encode())
    digest.update(envs.single_observation_space.high.tobytes())
    for _ in range(steps):
        observations, rewards, terminated, truncated, info = envs.step(choose(info["action_mask"], rng))
        # Floats are rounded, since their last bit is no part of the promise.
        seen = np.rint(observations * 3120.0).astype("<i2") if observations.dtype.kind == "f" else observations
        counts = (np.rint(rewards * 7800), terminated, truncated, info["deal"], info["home"], info["is_success"])
        for array in (seen, info["action_mask"], np.array(counts, "<i8")):
            digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def roll_outs(game):
    mixes = [
        {"actions": actions, "observation": observation, "reward": reward}
        for actions, observation, reward in itertools.product(
            ("moves", "progress"), ("features", "cards", "actions"), ("shaped", "cards", "win")
        )
    ]
    mixes += [{**mix, "peek": True} for mix in mixes if mix["reward"] == "shaped"]
    mixes += [{"repeats": True}, {"step_limit": 50, "autoreset_mode": "SameStep", "deals": "winnable"}]
    return {" ".join(f"{key}={value}" for key, value in mix.items()): roll_out(game, **mix) for mix in mixes}


def glimpse(game):
    """For each of the catalogue's many ids, a short roll-out with each observation."""
    mixes = (("moves", "features"), ("progress", "cards"), ("progress", "actions"), ("moves", "tokens"))
    return " ".join(roll_out(game, 40, actions=actions, observation=seen)[:8] for actions, seen in mixes)


def layouts(game):
    """What each action and each field of an observation means, and the step limit."""
    digest = hashlib.sha256()
    for actions, observation in itertools.product(("moves", "progress"), ("features", "cards", "actions")):
        layout = Simulator(game, actions=actions, observation=observation, peek=True).layout
        fields = [(name, each.place, each.shape, each.columns) for name, each in layout.observation.items()]
        digest.update(repr((fields, layout.actions, layout.step_limit)).encode())
    return digest.hexdigest()[:16]


def simulate(game, actions):
    simulator, digest = Simulator(game, actions=actions, observation="actions"), hashlib.sha256()
    states, rng = simulator.start(range(2_000_000, 2_000_000 + SLOTS)), np.random.RandomState(0)
    for step in range(200):
        children, masks = simulator.successors(states), simulator.masks(states)
        chosen, keys = choose(masks, rng), simulator.keys(children.states)
        digest.update(repr(simulator.moves_of(states, chosen)).encode())
        outcomes = (children.parents, children.actions, np.rint(children.rewards * 7800), children.revealed, keys)
        ends = (simulator.ended(states), simulator.won(states), simulator.home(states))
        for array in (masks, *simulator.observe_packed(states), *outcomes, *ends):
            digest.update(array.astype("<i8").tobytes())
        states, _ = simulator.step(simulator.resample(states, step) if step % 20 == 0 else states, chosen)
    return digest.hexdigest()[:16]


def simulations(game):
    return {actions: simulate(game, actions) for actions in ("moves", "progress")}


@entry
def _write_features(states, packed, rows):
    return list_features(states[0], packed[0], rows)


def features_of(game):
    rows = np.empty(MAX_FEATURES, np.int16)
    return rows[: _write_features(game._board.state, game._board.packed, rows)]


def net_features(game):
    env, digest, rng = SolitaireEnv(game, actions="progress"), hashlib.sha256(), np.random.RandomState(0)
    env.reset(seed=0)
    for _ in range(1500):
        digest.update(features_of(env.game).astype("<i2").tobytes())
        if any(env.step(choose(np.stack([env.action_masks()] * 2), rng)[1])[2:4]):
            env.reset()
    return digest.hexdigest()[:16]


def searches(game):
    """Not promised, since a better search may change them; but a change of layout must not."""
    solutions = [solve(Game(game, deal), 20_000) for deal in range(1_000_000, 1_000_006)]
    played, moves = Game(game, 1_000_000), []
    while advice := hint(played, positions=2000):
        played.play(advice.move)
        moves.append(advice.move)
    return {
        "solve": ", ".join(f"{each.verdict} {each.positions} {len(each.moves)}" for each in solutions),
        "hint": f"{len(moves)} {hashlib.sha256(' '.join(moves).encode()).hexdigest()[:16]}",
    }


MEASURES = {measure.__name__: measure for measure in (roll_outs, layouts, simulations, net_features, searches)}

if __name__ == "__main__":
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    for name, (kind, measure) in itertools.product(GAMES, MEASURES.items()):
        if kind not in record.setdefault(name, {}):
            record[name][kind] = measure(name)
    glimpses = record.setdefault("catalogue", {})
    glimpses |= {name: glimpse(name) for name in CATALOGUE if name not in (*GAMES, *glimpses)}
    RECORD.write_text(json.dumps(record, indent=1) + "\n")
