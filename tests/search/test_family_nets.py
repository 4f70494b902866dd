"""The nets that ship for games which have none of their own."""

import pickle

import pytest

from solitaire_agents import evaluate, merge_reports, verify_report
from solitaire_env import VALIDATION_DEALS, Game, SolitaireError, ValueNet, rule_set, solve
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


def test_rules_of_thumb_stay_so_in_another_process():
    game = Game(variant("klondike", draw=2), 1_000_001)
    by_thumb, copied, by_default = (
        solve(game, 20_000, net=net)
        for net in (RulesOfThumb(game.rules), pickle.loads(pickle.dumps(RulesOfThumb(game.rules))), None)
    )
    assert by_thumb == copied != by_default


def test_a_report_that_began_before_they_shipped_goes_on_by_rules_of_thumb(tmp_path, monkeypatch):
    def play(name, deals="0:6"):
        quick = {"split": "validation", "hint_positions": 100, "solver_positions": 3000, "workers": 1}
        return evaluate(variant("single-rail", draw=2), ["hint", "solver"], deals, out=tmp_path / name, **quick)

    with monkeypatch.context() as earlier:
        earlier.setattr(nets, "SHIPPED_FAMILY_NETS", tmp_path)
        earlier.setattr(nets, "_shipped_net", nets._shipped_net.__wrapped__)
        earlier.setattr("solitaire_agents._evaluation.games.remembered", lambda *given: (given[-1](), False))
        play("old")
    whole = cut_off(tmp_path / "old", 3)
    play("new")
    play("later", "6:8")

    for _ in range(2):
        assert "hint on variant plays as it did in an earlier release." in play("old")["notes"]
    assert games_of(tmp_path / "old") == whole != games_of(tmp_path / "new") and verify_report(tmp_path / "old") == 12
    with pytest.raises(SolitaireError, match="guide"):
        merge_reports([tmp_path / "old", tmp_path / "later"], tmp_path / "whole")
