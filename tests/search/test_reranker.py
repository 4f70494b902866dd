import json
import pickle

import numpy as np
import pytest

from solitaire_agents import load_agent, train
from solitaire_env import VALIDATION_DEALS, Game, SolitaireError, ValueNet, hint, load_rules, solve
from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.places import AT_HOME
from solitaire_env._core.weights import Weights, write_weights
from solitaire_env._game.game import board_of
from solitaire_env._jit.declare import entry, record_dtype
from solitaire_env._seam.hint import line_up_turning
from solitaire_env._seam.required import pack_rules, shift_cards, state_dtype, turn_up
from solitaire_env._search.net import reranker_for
from solitaire_env._search.net_records import RERANKER, SHIPPED_RERANKERS, blank_records, shipped_layers
from solitaire_env._search.reranker.games import Pair
from solitaire_env._search.reranker.graph import kin_of
from solitaire_env._search.reranker.network import PASS, SLOPES
from solitaire_env._search.reranker.records import NETWORK_LAYERS, as_shipped, shipped_reranker
from solitaire_env._search.reranker.stacks import list_stacks
from solitaire_env._search.reranker.trainer import RerankerTrainer, _add_gradient
from support.helpers import assert_same, follow_hints
from support.positions import built, general_rules, piles_rules, random_rules, slots_rules

SHIPPED = sorted(path.stem for path in SHIPPED_RERANKERS.glob("*.json"))


def shaken(game):
    """A trainer whose network has no weight at zero, so that every fact matters."""
    trainer, rng = RerankerTrainer.untrained(ValueNet.shipped(game), 0), np.random.default_rng(0)
    for name in NETWORK_LAYERS:
        layer = trainer.net.layers[RERANKER + name]
        layer += rng.normal(0, 0.01, layer.shape)
    return trainer


def value_and_gradient(net, game):
    """The network's expected outcome for a position, and the gradient of its cross-entropy with a loss."""
    networks, samples = (
        reranker_for(net.rules, net).networks,
        np.zeros(1, record_dtype(Pair, state=state_dtype(net.rules))),
    )
    gradients, slopes, errors = blank_records(networks.dtype), blank_records(SLOPES), np.zeros(2)
    samples["stops"][0, 0] = board_of(game, None).state[0]
    for name in ("rounds", "head"):
        slopes[f"{name}_transposed"] = networks[name].swapaxes(-1, -2)
    passes, batch = blank_records(PASS, 2), np.zeros(1, np.int64)
    _add_gradient(pack_rules(net.rules), networks, gradients, passes, slopes, samples, batch, errors)
    return errors[0] ** 0.5, gradients


def under_way(name):
    game = Game(name, 1_000_003)
    for _ in range(25):
        game.play(hint(game, positions=20).move)
    return game


@pytest.mark.parametrize("name", ["double-rail", "spider", "golf"])
def test_the_gradient_is_the_slope_of_the_loss(name):
    net, game, rng = shaken(name).net, under_way(name), np.random.default_rng(1)
    gradients = value_and_gradient(net, game)[1]
    for layer_name in NETWORK_LAYERS:
        layer, losses = net.layers[RERANKER + layer_name], []
        slope = gradients[layer_name][0]
        step = (np.sign(slope) * rng.random(layer.shape) * 2e-3 / np.abs(slope).sum()).astype(np.float32)
        for change in (step, -2 * step, step):
            layer += change
            losses.append(-np.log(1 - value_and_gradient(net, game)[0]))
        assert (losses[0] - losses[1]) / 2 == pytest.approx((slope * step).sum(), rel=0.03), layer_name


@pytest.mark.parametrize("name", ["double-rail", "klondike", "spider", "yukon", "golf", "tripeaks", "pyramid"])
def test_the_network_reads_no_unseen_card_and_treats_the_suits_alike(name):
    net, game = shaken(name).net, under_way(name)
    value = value_and_gradient(net, game)[0]
    assert value_and_gradient(net, game.resample(1))[0] == value != value_and_gradient(net, Game(name, 5))[0]
    swapped = json.dumps(game.position()).translate(str.maketrans("CDHS", "DCSH"))
    assert value_and_gradient(net, Game.from_position(name, json.loads(swapped)))[0] == pytest.approx(value, abs=1e-5)


@entry
def stacks_of(states, packed, kins, table):
    list_stacks(states[0], packed[0], kins[0].layout, table)


@pytest.mark.parametrize(("name", "sizes"), [("golf", [5] * 7), ("pyramid", [1] * 28)])
def test_slots_are_cut_into_stacks_of_the_cards_that_one_card_holds_down(name, sizes):
    board, table = board_of(Game(name, 3), None), np.zeros((53, 7), np.int8)
    stacks_of(board.state, board.packed, kin_of(board.rules)[None], table.ravel())
    assert table[: sum(sizes), 4].tolist() == [depth for size in sizes for depth in range(size)]
    assert not table[: sum(sizes), 2].any() and (table[:52, 2] == AT_HOME).sum() == (name == "golf")  # its waste


@entry
def dig(states, packed, move):
    shift_cards(states[0], packed[0], move)
    line_up_turning(states[0], packed[0])
    turn_up(states[0], packed[0])


def test_lined_up_cards_turn_up_in_one_order_whichever_pile_is_dug_first():
    game = built("spider", "#2C #3C 9H | #4C #5C 9D | TS | TC")
    for first, second in ((0, 1), (1, 0)):
        board = board_of(game, None).copy()
        for source, target in ((first, 2), (second, 3)):
            dig(board.state, board.packed, source | target << 8 | 1 << 16)
        piles = board.stacks()
        assert (piles[first][-1], piles[second][-1]) == (4, 8)
        assert [piles[0][0] - FACE_DOWN, piles[1][0] - FACE_DOWN] == [12, 16]


@pytest.mark.parametrize(
    "rules",
    [*map(random_rules, range(8)), *piles_rules(8), *general_rules(3), *slots_rules(6)],
    ids=lambda rules: rules.name,
)
def test_one_can_learn_and_give_hints_in_any_game(rules):
    trainer, rng = RerankerTrainer.untrained(ValueNet.shipped(rules), 0), np.random.default_rng(0)
    for imitates in (True, False):
        games = trainer.gather(np.arange(2_000_000, 2_000_003), 32, 3, 0.7, imitates=imitates)
        assert np.isfinite([*trainer.learn([games], games.turns, 0.001, 64, rng).values()]).all()
    follow_hints(Game(rules, 0), positions=2000, net=trainer.net)


def test_learning_lowers_every_error_and_leaves_the_teachers_nets():
    trainer, rng = RerankerTrainer.untrained(ValueNet.shipped("yukon"), 0), np.random.default_rng(0)
    games = trainer.gather(np.arange(2_000_000, 2_000_016), 64, 2, 0.7, imitates=False)
    first, *_, last = (trainer.learn([games], games.turns, 0.004, 64, rng) for _ in range(25))
    assert [name for name in first if not last[name] < 0.8 * first[name]] == []
    kept = {name: layer for name, layer in trainer.net.layers.items() if not name.startswith(RERANKER)}
    assert_same(kept, {name: ValueNet.shipped("yukon").layers[name] for name in kept})
    assert_same(pickle.loads(pickle.dumps(trainer)).net.layers, trainer.net.layers)


def test_a_run_plays_as_the_hint_with_its_reranker(tmp_path):
    config = {"game": "single-rail", "agent": "reranker", "steps": 3000, "workers": 1, "validation_deals": 5}
    run = train(config | {"out": tmp_path / "run"}).folder
    net = ValueNet.load(run / "best.safetensors")
    assert net.layers["reranker.embedding"].any()
    player, game, moves = load_agent(run, "single-rail").player, Game("single-rail", 1_000_000), []
    while move := player.choose(game):
        game.play(move)
        moves.append(move)
    assert (
        moves == follow_hints(Game("single-rail", 1_000_000), net=net) != follow_hints(Game("single-rail", 1_000_000))
    )


@pytest.mark.parametrize("name", SHIPPED)
def test_only_the_fair_hint_goes_by_a_shipped_one(name):
    game, without = Game(name, 1_000_001), ValueNet(load_rules(name), shipped_layers(name))
    assert solve(game, 5000) == solve(game, 5000, net=without)
    assert follow_hints(game.copy(), peek=True, positions=50) == follow_hints(
        game.copy(), peek=True, positions=50, net=without
    )
    assert follow_hints(game.copy(), positions=100) != follow_hints(game.copy(), positions=100, net=without)


def test_shipping_changes_no_weight_by_more_than_a_hundredth_of_its_row(monkeypatch, tmp_path):
    net = shaken("yukon").net
    write_weights(tmp_path / "yukon.safetensors", Weights("selfplay", net.rules, as_shipped(net.rules, net.layers), {}))
    monkeypatch.setattr("solitaire_env._search.reranker.records.SHIPPED_RERANKERS", tmp_path)
    for name, layer in shipped_reranker(net.rules).items():
        assert (abs(layer - net.layers[name]) <= abs(net.layers[name]).max(axis=-1, keepdims=True) / 100).all()


@pytest.mark.slow
def test_a_shipped_one_plays_better_than_its_teacher():
    net, deals = ValueNet.shipped("spider-2suits"), np.array(VALIDATION_DEALS[:1000])
    gains = RerankerTrainer(net, {}).play(deals, 128) - net.play(deals).homes
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5


def test_it_is_dropped_where_it_would_hide_what_a_user_teaches_the_other_nets():
    net = shaken("single-rail").net
    assert RERANKER + "head" in net.layers and RERANKER + "head" not in net.with_new_chooser().layers
    net.learn([net.play([7])], {})
    assert not any(name.startswith(RERANKER) for name in net.layers)


def test_misuse_is_explained():
    with pytest.raises(SolitaireError, match="a reranker learns one game"):
        train({"games": ["yukon", "spider"], "agent": "reranker"})
    net = shaken("single-rail").net
    with pytest.raises(SolitaireError, match=r"needs a layer 'reranker\.head'"):
        ValueNet(net.rules, {name: layer for name, layer in net.layers.items() if name != "reranker.head"})
