"""Pyramid, TriPeaks, Golf and Black Hole, on positions worked out by hand."""

import pytest

from solitaire_env import Game, Rules, SolitaireEnv, SolitaireError, hint, load_rules, solve
from solitaire_env._core.places import REMOVED, SLOT, STOCK, WASTE
from solitaire_env._pictures.scene import Spot, arrange
from solitaire_env._window.tabletop import Settings, Tabletop
from solitaire_env.wrappers import TextPlay
from support.helpers import ROOT
from support.positions import SLOTS_GAMES, in_slots, variant

PEAK = ("  U", " U U", "U U U")
PAIRS = Rules(name="pairs", decks=1, layout=PEAK, remove="pairs", passes=2)
SEQUENCE = Rules(name="sequence", decks=1, layout=PEAK, remove="sequence")


def test_the_family_is_short():
    files = (ROOT / "solitaire_env" / "_families" / "slots").glob("*.py")
    assert sum(len(path.read_text().splitlines()) for path in files) < 900


@pytest.mark.parametrize(
    ("name", "slots", "face_down", "stock", "waste"),
    [("pyramid", 28, 0, 24, 0), ("tripeaks", 28, 18, 23, 1), ("golf", 35, 0, 16, 1), ("black-hole", 51, 0, 0, 1)],
)
def test_deals(name, slots, face_down, stock, waste):
    game = Game(name, 0)
    position = game.position()
    assert [len(position[key]) for key in ("slots", "stock", "waste", "removed")] == [slots, stock, waste, 0]
    assert sum(card[0] == "#" for card in position["slots"]) == face_down and game.rules.goal == slots
    assert name != "black-hole" or position["waste"] == ["AS"]


def test_a_queen_goes_on_a_king_and_an_ace_only_where_ranks_wrap():
    cards = {"slots": "2C 3C 4C QD AD KD", "waste": "KS"}
    assert in_slots(SEQUENCE, **cards).legal_moves() == ["s3>w"]
    assert in_slots(variant(SEQUENCE, wrap=True), **cards).legal_moves() == ["s3>w", "s4>w"]


def test_a_card_turns_up_once_both_cards_on_it_have_gone():
    game = in_slots(SEQUENCE, "#2C #3C #4C QD JD 5D", waste="KS")
    game.play("s3>w")
    assert game.position()["slots"][:3] == ["#2C", "#3C", "#4C"]
    game.play("s4>w")
    assert game.position()["slots"][:3] == ["#2C", "3C", "#4C"] and game.home == 2


def test_open_slots_and_both_tops_make_pairs_which_are_read_in_either_order():
    game = in_slots(PAIRS, "2C 3C 4C 6D 7D KD", stock="9S 7S", waste="6H")
    assert sorted(game.legal_moves()) == ["d+w", "draw", "s3+d", "s3+s4", "s4+w", "s5>f"]
    assert "1 unseen 7S" in str(game)
    game.play("W + D")
    assert game.position()["stock"] == ["9S"] and game.home == 0 and "unseen" not in str(game)


def test_a_game_of_pairs_may_ask_for_every_card():
    cards = {"slots": "KC - - - - -", "waste": "KD"}
    usual, strict = in_slots(PAIRS, **cards), in_slots(variant(PAIRS, clear="all"), **cards)
    for game in (usual, strict):
        game.play("s0>f")
    assert usual.won and usual.legal_moves() == [] and not strict.won and strict.home == 51
    strict.play("w>f")
    assert strict.won


@pytest.mark.parametrize(
    ("rules", "move", "why"),
    [
        (PAIRS, "s1+s3", "slot 1 is covered by slot 3 and slot 4"),
        (PAIRS, "s3+w", "6D and 6H do not add up to 13"),
        (PAIRS, "s3>f", "only a King is removed alone, not 6D"),
        (PAIRS, "s3>w", "cards are only removed"),
        (PAIRS, "s3+s3", "two different cards"),
        (PAIRS, "s5+w", "slot 5 is empty"),
        (PAIRS, "s6+w", "there is no slot 6; the slots are 0 to 5"),
        (PAIRS, "redeal", "the stock is not empty yet"),
        (PAIRS, "t0>f", "has no tableau"),
        (SEQUENCE, "s3>w", "6D and 6H are not neighbours in rank"),
        (SEQUENCE, "s3>f", "only from a slot to the waste"),
        (SEQUENCE, "s3+s4", "is not a move. Moves are written draw and s27>w"),
        (SEQUENCE, "redeal", "no pass is left"),
    ],
)
def test_a_refusal_says_why(rules, move, why):
    with pytest.raises(SolitaireError, match=why):
        in_slots(rules, "2C 7C 4C 6D 8D -", stock="9S", waste="6H").play(move)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"layout": ("UU",)}, "side by side"),
        ({"layout": ("D", "  U")}, "nothing covers slot 0"),
        ({"layout": ("U X",)}, "row 0 of the layout"),
        ({"layout": ("U " * 52,)}, "1 to 51 slots, not 52"),
        ({"layout": (" ",)}, "not 0"),
        ({"remove": None}, "'remove' is missing"),
        ({"build": "any-suit"}, "build cannot go with layout"),
        ({"passes": 2}, 'passes goes only with remove = "pairs"'),
        ({"remove": "pairs", "wrap": True}, 'wrap goes only with remove = "sequence"'),
        ({"first_card": "1X"}, "first_card"),
    ],
)
def test_wrong_rules_are_refused_with_the_cause(change, cause):
    with pytest.raises(SolitaireError, match=cause):
        variant(SEQUENCE, **change)


@pytest.mark.parametrize("name", SLOTS_GAMES)
def test_rules_survive_being_stored(name):
    assert load_rules(load_rules(name).to_dict()) == load_rules(name)


def test_removed_cards_may_be_left_out_unless_that_leaves_unknown_cards_in_doubt():
    position = {"slots": ["#KC", "2C", None, None, None, None], "stock": ["3C"]}
    assert len(Game.from_position(PAIRS, position).position()["removed"]) == 49
    with pytest.raises(SolitaireError, match="must list its removed cards"):
        Game.from_position(PAIRS, position | {"slots": ["??", *position["slots"][1:]]})
    with pytest.raises(SolitaireError, match="nothing covers slot 0"):
        Game.from_position(PAIRS, position | {"slots": ["#KC", *[None] * 5]})


@pytest.mark.parametrize("name", ["pyramid", "tripeaks", "golf"])
def test_the_fair_hint_advises_on_a_game_with_unknown_cards(name):
    game = Game(name, 4)
    position = game.position()
    shown = position["stock"][-1:] if name == "pyramid" else []
    hidden = {"slots": ["??" if card[0] == "#" else card for card in position["slots"]]}
    hidden["stock"] = ["??"] * (len(position["stock"]) - len(shown)) + shown
    elsewhere = Game.from_position(name, position | hidden)
    assert str(elsewhere) == str(game) and hint(elsewhere, positions=600) == hint(game, positions=600)


def test_the_text_of_a_position_lies_as_the_cards_do():
    assert str(in_slots(PAIRS, "#2C 7C 4C 6D 8D -")).splitlines()[-3:] == [
        "        s0:##",
        "    s1:7C   s2:4C",
        "s3:6D   s4:8D",
    ]


def test_a_win_may_have_to_wait_for_a_later_pass():
    cards = {"slots": "5C 6C - - - -", "stock": "7D 2D 8D"}
    assert solve(in_slots(PAIRS, **cards)).moves == ["draw", "draw", "s1+d", "redeal", "s0+d"]
    assert solve(in_slots(PAIRS, **cards, redeals=1)).verdict == "lost"


@pytest.mark.parametrize(("rules", "reward"), [(PAIRS, 2 / 6), (variant(PAIRS, clear="all"), 2 / 52)])
def test_rewards_are_scaled_by_the_cards_that_must_be_cleared(rules, reward):
    env = SolitaireEnv(rules, reward="cards")
    env.reset(options={"position": in_slots(rules, "2C 3C 4C 6D 7D KD").position()})
    assert env.step(*env.actions_of(["s4+s3"]))[1] == pytest.approx(reward)


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Move: s3+s4", "s3+s4"),
        ("I'll take s4 + s3.", "s3+s4"),
        ("<answer>w+d</answer>", "d+w"),
        ("S5>F", "s5>f"),
        ("Move: s3+s5", None),
        ("s3+s4 or s3+d", None),
        ("Not s3+s4.", None),
    ],
)
def test_a_reply_names_a_pair(reply, move):
    env, game = TextPlay(SolitaireEnv(PAIRS)), in_slots(PAIRS, "2C 3C 4C 6D 7D KD", stock="9S 7S", waste="6H")
    env.reset(options={"position": game.position()})
    env.step(reply)
    if move:
        game.play(move)
    assert env.unwrapped.game.position() == game.position()


def test_two_clicks_or_a_drag_make_a_pair_and_one_click_removes_a_king():
    tabletop = Tabletop(in_slots(PAIRS, "KC 3C 4C 6D 7D KD", stock="9S TS", waste="6H"), Settings())
    assert not tabletop.click(Spot(SLOT + 1)) and tabletop.selected is None
    assert not tabletop.click(Spot(SLOT + 3)) and not tabletop.click(Spot(WASTE)) and tabletop.selected == Spot(WASTE)
    assert not tabletop.click(Spot(SLOT + 3)) and tabletop.click(Spot(SLOT + 4)) and tabletop.click(Spot(SLOT + 5))
    assert tabletop.drop(Spot(STOCK), Spot(SLOT + 1)) and not tabletop.click(Spot(SLOT + 2))
    assert tabletop.click(Spot(STOCK)) and tabletop.drop(Spot(SLOT), Spot(REMOVED))
    assert tabletop.moves == ["s3+s4", "s5>f", "s1+d", "s2+d", "s0>f"] and tabletop.game.won


def test_black_hole_is_folded_so_that_its_cards_stay_large():
    widths = [arrange(Game(name, 0)._board, (1000, 700)).card_size[0] for name in ("black-hole", "spider")]
    assert widths[0] >= 0.75 * widths[1]
