import copy
import pickle

import pytest

from solitaire_env import GAMES, Game, SolitaireError, load_rules
from support.families import REFERENCES
from support.positions import built


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("t0>t1", "8S does not build on 9C"),
        ("t0>t1x3", "does not end in 3 face-up cards"),
        ("t0>t2", "takes only a King"),
        ("t0>f", "no foundation is ready for 8S"),
        ("t0>fx2", "go home one at a time"),
        ("w>t0x2", "only from pile to pile"),
        ("t0>t0", "the same"),
        ("t2>t0", "pile 2 is empty"),
        ("t0>t99", "no pile 99"),
        ("t0>t1x0", "at least one card"),
        ("w>f", "waste is empty"),
        ("r>f", "Klondike has no reserve"),
        ("f5H>t0", "5H is not on top of a foundation"),
        ("redeal", "stock is not empty"),
        ("shuffle", "is not a move"),
        (7, "is not a move"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(move, cause):
    game = built("klondike", "#2C 9H 8S | 9C")
    before = game.position()
    with pytest.raises(ValueError, match=cause):
        game.play(move)
    assert game.position() == before
    with pytest.raises(SolitaireError, match="no move to undo"):
        game.undo()


@pytest.mark.parametrize("deal", [-1, 2**63, 1.5, "7", True])
def test_a_wrong_deal_number_is_refused(deal):
    with pytest.raises(SolitaireError, match="deal number must be a whole number"):
        Game("klondike", deal)


def test_a_wrong_game_name_gets_a_suggestion():
    with pytest.raises(SolitaireError, match="Did you mean 'double-rail'"):
        Game("dubble-rail")


@pytest.mark.parametrize("duplicate", [Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_a_copy_plays_and_undoes_on_its_own(duplicate):
    game = Game("double-minerva", 3)
    game.play("draw")
    other = duplicate(game)
    other.undo()
    assert other.position() == Game("double-minerva", 3).position()
    assert (len(game.position()["waste"]), other.deal) == (1, 3)


@pytest.mark.parametrize("name", [name for name in GAMES if load_rules(name).stock])
def test_resampling_moves_only_unseen_cards_and_owes_nothing_to_where_they_were(name):
    game = Game(name, 3)
    game.play("draw")
    other = game.resample(1)
    assert (str(other), other.deal) == (str(game), None)
    assert other.position()["stock"] != game.position()["stock"]
    every_card = REFERENCES[game.rules.family].every_card
    assert every_card(other.position()) == every_card(game.position())
    assert other.resample(2).position() == game.resample(2).position()


def test_resampling_keeps_a_stock_that_was_seen():
    game = built("minerva", "#2C #3C #4C #5C #6C #7C KS", redeals=1)
    assert game.resample(0).position()["stock"] == game.position()["stock"]
    assert game.resample(0).position()["tableau"] != game.position()["tableau"]


def test_describe_gives_the_rules_and_notation():
    words = Game("double-minerva", 0).describe()
    assert all(phrase in words for phrase in ("alternate colours", "2 passes", "13 cards", "t3>t5x4"))
