"""A report that began before a game's fair hint changed goes on with the hint that it began with."""

import pytest

from solitaire_agents import evaluate, merge_reports, verify_report
from solitaire_env import SolitaireError
from solitaire_env._search import lookahead, net
from solitaire_env._search.reranker import records
from support.reports import cut_off, games_of


@pytest.mark.parametrize("game", ["spider-2suits", "triple-minerva"])
def test_it_resumes_as_it_began_and_is_not_mixed_with_todays(game, tmp_path, monkeypatch):
    def play(name, deals="0:3"):
        return evaluate(game, "hint", deals, split="validation", hint_positions=1500, workers=1, out=tmp_path / name)

    with monkeypatch.context() as earlier:
        earlier.setattr(records, "SHIPPED_RERANKERS", tmp_path)
        earlier.delitem(lookahead.SURE_OUTCOMES, "triple-minerva")
        earlier.setattr(net, "_shipped_net", net._shipped_net.__wrapped__)
        play("old")
    whole = cut_off(tmp_path / "old", 1)
    play("new")
    play("later", "3:4")

    assert f"hint on {game} plays as it did in an earlier release." in play("old")["notes"]
    assert games_of(tmp_path / "old") == whole != games_of(tmp_path / "new") and verify_report(tmp_path / "old") == 3
    with pytest.raises(SolitaireError, match="guide"):
        merge_reports([tmp_path / "old", tmp_path / "later"], tmp_path / "whole")
