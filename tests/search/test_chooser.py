import json
import pickle

import numpy as np
import pytest

from solitaire_agents import load_agent, train
from solitaire_env import VALIDATION_DEALS, Game, SolitaireError, ValueNet, hint, solve
from solitaire_env._search.net_records import LAYERS, SHIPPED_CHOOSERS
from support.helpers import assert_same, follow_hints
from support.positions import variant


def value_net_alone(game):
    shipped = ValueNet.shipped(game)
    return ValueNet(shipped.rules, {name: shipped.layers[name] for name in LAYERS})


def cards_home(net, deals):
    return np.concatenate([net.play(VALIDATION_DEALS[first : first + 50]).homes for first in range(0, deals, 50)])


@pytest.mark.parametrize("game", ["double-rail", "klondike-draw3"])
def test_a_shipped_chooser_plays_better_than_its_value_net(game):
    gains = cards_home(ValueNet.shipped(game), 1500) - cards_home(value_net_alone(game), 1500)
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5


@pytest.mark.parametrize("game", sorted(path.stem for path in SHIPPED_CHOOSERS.glob("*.json")))
def test_the_solver_does_without_it(game):
    deal = Game(game, 1_000_001)
    assert solve(deal, 5000) == solve(deal, 5000, net=value_net_alone(game))


@pytest.mark.parametrize("game", ["single-rail", "spider-1suit"])
def test_comparing_teaches_the_chooser_and_leaves_the_value_net(game):
    net = value_net_alone(game).with_new_chooser()
    pairs, optimiser = [net.compare(range(2_000_000, 2_000_008))], {}
    errors = [net.learn(pairs, optimiser, batch_size=64) for _ in range(8)]
    assert pairs[0].turns > 50 and errors[-1] < 0.8 * errors[0]
    assert_same({name: net.layers[name] for name in value_net_alone(game).layers}, value_net_alone(game).layers)
    assert_same(pickle.loads(pickle.dumps(net)).layers, net.layers)


def test_a_run_for_a_users_rules_builds_on_their_own_value_net(tmp_path):
    rules = variant("single-rail", piles=("U",) * 6)
    (tmp_path / "mine.toml").write_text("\n".join(f"{k} = {json.dumps(v)}" for k, v in rules.to_dict().items()))
    config = {"game": tmp_path / "mine.toml", "steps": 3000, "workers": 1, "validation_deals": 5, "out": tmp_path / "b"}
    untaught = ValueNet.load(train(config | {"agent": "chooser", "out": tmp_path / "c"}).folder / "best.safetensors")
    assert np.array_equal(untaught.layers["hidden"], ValueNet.shipped(rules).layers["hidden"])
    teacher = train(config | {"agent": "selfplay", "out": tmp_path / "a"}).folder
    run = train(config | {"agent": "chooser", "chooser": {"teacher": teacher}}).folder
    net, game = ValueNet.load(run / "best.safetensors"), Game(rules, 0)
    assert np.array_equal(net.layers["hidden"], ValueNet.load(teacher / "best.safetensors").layers["hidden"])
    assert not np.array_equal(net.layers["hidden"], net.layers["chooser.hidden"])
    assert load_agent(run, rules).player.choose(game.copy()) == hint(game, net=net).move
    assert follow_hints(game)


def test_misuse_is_explained():
    alone, both = value_net_alone("single-rail"), value_net_alone("single-rail").with_new_chooser()
    for attempt in (lambda: alone.compare([7]), lambda: alone.learn([both.compare([7])], {})):
        with pytest.raises(SolitaireError, match="with_new_chooser"):
            attempt()
    with pytest.raises(SolitaireError, match="not both at once"):
        both.learn([both.play([7]), both.compare([7])], {})
    with pytest.raises(SolitaireError, match=r"needs a layer 'chooser\.hidden'"):
        ValueNet(both.rules, {name: layer for name, layer in both.layers.items() if name != "chooser.hidden"})
