"""The nets that ship for games which have none of their own."""

import pickle

import pytest

from solitaire_agents import evaluate
from solitaire_env import VALIDATION_DEALS, Game, SolitaireError, ValueNet, load_rules, rule_set, solve
from solitaire_env._search import net as nets
from solitaire_env._search.net import RulesOfThumb, record_for
from support.positions import variant
from support.reports import cut_off, games_of


@pytest.mark.parametrize("family", ["talon", "piles", "slots"])
def test_it_guides_games_that_it_never_met_and_wins_more_than_rules_of_thumb(family):
    games, deals = [rules for rules in rule_set("validation") if rules.family == family], VALIDATION_DEALS[:20]

    def wins(net_for):
        return sum((net_for(rules).play(deals).homes == rules.goal).sum() for rules in games)

    assert record_for(games[0], None).tobytes() == ValueNet.shipped(games[0])._record.tobytes()
    assert wins(ValueNet.shipped) > wins(RulesOfThumb)


def test_the_general_family_has_one_too():
    games, deals = [*map(load_rules, ("canfield", "gypsy", "scorpion", "whitehead"))], VALIDATION_DEALS[:60]
    wins = [
        sum((net(rules).play(deals).homes == rules.goal).sum() for rules in games)
        for net in (ValueNet.shipped, RulesOfThumb)
    ]
    assert wins[0] > wins[1]


def test_rules_of_thumb_stay_so_in_another_process():
    game = Game(variant("klondike", draw=2), 1_000_001)
    by_thumb, copied, by_default = (
        solve(game, 20_000, net=net)
        for net in (RulesOfThumb(game.rules), pickle.loads(pickle.dumps(RulesOfThumb(game.rules))), None)
    )
    assert by_thumb == copied != by_default


def test_a_report_that_began_before_they_shipped_is_refused_and_keeps_its_games(tmp_path, monkeypatch):
    rules = variant("single-rail", draw=2)

    def play():
        evaluate(rules, "hint", 6, split="validation", hint_positions=100, out=tmp_path / "old")

    with monkeypatch.context() as earlier:
        earlier.setattr(nets, "SHIPPED_FAMILY_NETS", tmp_path)
        earlier.setattr(nets, "_shipped_net", nets._shipped_net.__wrapped__)
        play()
    whole = cut_off(tmp_path / "old", 3)
    with pytest.raises(SolitaireError, match="games that hint no longer plays"):
        play()
    assert games_of(tmp_path / "old") == whole[:3]
