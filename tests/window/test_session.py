import datetime
import threading

import pytest

from solitaire_env import TRAINING_DEALS, Game, daily_deal, load_rules, solve
from solitaire_env._search.winnable import winnable_deals
from solitaire_env._window import session as session_module
from solitaire_env._window.session import Session, Store
from solitaire_env._window.tabletop import Settings, Tabletop
from support.helpers import wait_until
from support.positions import built, variant

RULES = load_rules("double-minerva")


def session_of(game, script=None):
    return Session(Store(), Tabletop(game, Settings()), script)


def test_the_daily_deal_follows_the_utc_date():
    late_in_hawaii = datetime.datetime.fromisoformat("2030-01-31T23:00-10:00")
    assert daily_deal(late_in_hawaii) == 20300201 and daily_deal() in TRAINING_DEALS


def test_the_winnable_switch_deals_only_games_that_the_solver_has_won():
    session = session_of(Game(RULES, 0))
    session.toggle("winnable")
    for rules in (load_rules("minerva"), load_rules("canfield")) * 3:
        session.deal(rules)
        assert session.rules == rules and solve(session.tabletop.game).verdict == "won"
    session.deal(load_rules("british-canister"))
    assert "won none of 200 deals" in session.message and session.rules == rules


@pytest.mark.parametrize(
    ("peek", "words"), [(True, "a proven win. It peeked"), (False, "not a proven win. It did not")]
)
def test_a_hint_says_whether_it_wins_and_whether_it_peeked(peek, words):
    session = session_of(Game(RULES, winnable_deals(RULES)[0]))
    session.settings.hint_peeks = peek
    session.ask_for_hint()
    wait_until(lambda: session.tick(step=False))
    assert f"{session.advice.move}, {words}" in session.message


def test_play_goes_on_during_a_hint_and_a_stale_hint_is_dropped(monkeypatch):
    finish = threading.Event()
    monkeypatch.setattr(session_module, "hint", lambda game, peek: finish.wait())
    session = session_of(Game(RULES, 0))
    session.ask_for_hint()
    assert not session.tick(step=False)
    session.tabletop.play("draw")
    session.changed()
    finish.set()
    assert not session.tick(step=False) and session.advice is None and session.tabletop.game.position()["waste"]


def test_notices_for_a_win_and_for_being_stuck():
    session = session_of(built("klondike", "KS", stock=""))
    assert session.notice() == ""
    session.tick(step=True)
    assert session.notice().startswith("Won")
    assert session_of(built(variant("single-rail", piles=("U",)), "QS KS", stock="")).notice().startswith("Stuck")


def test_a_replay_steps_both_ways_and_can_be_taken_over():
    game = Game(RULES, winnable_deals(RULES)[0])
    line = solve(game).moves
    session = session_of(game, line)
    session.seek(10**6)
    assert session.tabletop.game.won and Store().tabletop(Settings()) is None
    session.seek(20)
    session.take_over()
    assert session.script is None and Store().tabletop(Settings()).moves == line[:20]


def test_the_settings_and_the_game_survive_a_restart():
    session = session_of(built("double-rail", "AH"))
    session.tabletop.play("t0>f", foundation=7)
    session.toggle("autoplay")
    settings = Store().settings()
    tabletop = Store().tabletop(settings)
    assert settings == Settings(autoplay=False) and (tabletop.tops[7], tabletop.moves) == ("AH", ["t0>f"])
    session.restart()
    assert Store().tabletop(settings).moves == []


@pytest.mark.parametrize("damage", ["", "[1", "[]", '{"autoplay": 3, "rules": 3}', '{"format": 99}'])
def test_damaged_files_are_set_aside_and_play_goes_on(state_folder, damage):
    state_folder.mkdir()
    for name in ("settings", "game"):
        (state_folder / f"{name}.json").write_text(damage)
    store = Store()
    assert (store.settings(), store.tabletop(Settings())) == (Settings(), None)
    assert "kept as game.damaged" in store.trouble and (state_folder / "settings.damaged").read_text() == damage
