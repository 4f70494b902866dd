import pickle

import numpy as np

from solitaire_agents import train
from solitaire_env import VALIDATION_DEALS, Game, ValueNet, load_rules, solve
from solitaire_env._search.net_records import FOR_CARDS, shipped_family_layers
from support.helpers import follow_hints

DEALS = np.array(VALIDATION_DEALS[:4000])


def family_net():
    return ValueNet(load_rules("vegas"), shipped_family_layers(load_rules("vegas")))


def test_a_new_net_learns_the_share_of_cards_home_and_an_older_one_what_it_always_did():
    def worth_of_a_card(net):
        played = net.play(DEALS[:1], td_lambda=1)
        assert 0 < played.homes[0] < 52
        return played._targets[0] * 52 / played.homes[0]

    new = ValueNet.untrained("vegas")
    older = ValueNet(new.rules, {name: layer for name, layer in new.layers.items() if name != FOR_CARDS})
    assert np.allclose([worth_of_a_card(new), worth_of_a_card(older)], [1, 0.3])
    assert FOR_CARDS not in ValueNet.untrained("klondike-draw3").layers


def test_it_goes_on_playing_for_cards_however_it_is_copied(tmp_path):
    config = {"game": "vegas", "agent": "reranker", "steps": 500, "validation_deals": 2, "out": tmp_path}
    trained = ValueNet.load(train(config).folder / "best.safetensors")
    for net in (trained, trained.with_new_chooser(), pickle.loads(pickle.dumps(trained))):
        assert FOR_CARDS in net.layers


def test_its_own_net_gets_more_cards_home_than_its_familys():
    gains = ValueNet.shipped("vegas").play(DEALS).homes - family_net().play(DEALS).homes
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5
    game = Game("vegas", DEALS[0])
    assert follow_hints(game.copy(), positions=100) == follow_hints(game, positions=100, net=ValueNet.shipped("vegas"))


def test_the_solver_which_plays_to_win_does_without_it():
    games, own = [Game("vegas", deal) for deal in DEALS[:20]], ValueNet.shipped("vegas")
    assert any(solve(game, 5000) != solve(game, 5000, net=own) for game in games)
