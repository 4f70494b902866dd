import json

import numpy as np
import pytest

from release import public_names
from release.pinned import MEASURES, RECORD, features_of, glimpse
from solitaire_env import CATALOGUE, GAMES, Game, load_rules
from solitaire_env._search.net import record_for
from solitaire_env._search.net_records import blank_record
from solitaire_env._search.selfplay_kernels import add_gradient


@pytest.mark.parametrize("kind", MEASURES)
@pytest.mark.parametrize("game", GAMES)
def test_it_is_as_released(game, kind):
    assert MEASURES[kind](game) == json.loads(RECORD.read_text())[game][kind]


@pytest.mark.parametrize("game", [game for game in CATALOGUE if game not in GAMES])
def test_an_id_of_the_catalogue_is_as_released(game):
    assert glimpse(game) == json.loads(RECORD.read_text())["catalogue"][game]


def test_every_released_name_argument_and_flag_is_still_there():
    now = public_names.public_names()
    for name, arguments in json.loads(public_names.RECORD.read_text()).items():
        by_position, by_name = (part.split() for part in arguments.split("*"))
        assert now[name].split()[: len(by_position)] == by_position, name
        assert {word for word in by_name if not word.startswith("_")} <= set(now[name].split()), name


def cross_entropy(layers, rows, target):
    """The net again, in plain NumPy and float64."""
    stage = rows[0] // 4
    summed = np.maximum(layers["embedding"][rows].sum(axis=0), 0)
    hidden = np.maximum(summed @ layers["hidden"].reshape(8, 32, -1)[stage] + layers["hidden_bias"][stage], 0)
    logit = hidden @ layers["output"][stage] + layers["output_bias"][stage]
    return np.logaddexp(0, logit) - target * logit


@pytest.mark.parametrize("name", ["double-rail", "klondike"])
def test_the_gradient_agrees_with_finite_differences(name):
    rules = load_rules(name)
    net, gradient, rows = record_for(rules, None), blank_record(rules), features_of(Game(name, 2_000_000))
    add_gradient(net, gradient, rows, np.array([0, len(rows)]), np.float32([0.9]), np.array([0]))
    layers = {layer: net[layer][0].astype(float) for layer in net.dtype.names if net[layer].dtype == np.float32}
    rng = np.random.default_rng(0)
    for layer, weights in layers.items():
        slopes = gradient[layer][0].ravel()
        assert slopes.any()
        for index in (*rng.choice(np.flatnonzero(slopes), 20), *rng.choice(len(slopes), 20)):
            losses = []
            for step in (1e-6, -2e-6, 1e-6):
                weights.flat[index] += step
                losses.append(cross_entropy(layers, rows, 0.9))
            assert slopes[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-3, abs=1e-6)
