"""What clicks and drags mean, with no window."""

import pytest

from solitaire_env._core.places import CELL, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._pictures.scene import Spot
from solitaire_env._window.tabletop import Settings, Tabletop
from support.positions import built, variant


def table_of(*args, autoplay=True, auto_complete=True, **cards):
    game = built(*args, **cards)
    return Tabletop(game, Settings(autoplay, auto_complete))


@pytest.mark.parametrize(
    ("piles", "spot", "move"),
    [
        ("3H | 4C", Spot(0), "t0>f"),
        ("| 5H | 6S | 6C", Spot(1), "t1>t2"),
        ("4S | 9C KH | | 2C", Spot(1), "t1>t2"),
        ("TS | #2C 9H 8S 7D", Spot(1, 3), "t1>t0x3"),
        ("9D | #2C 9H 8S 7D", Spot(1, 2), "t1>t0x2"),
        ("8D | QS", Spot(WASTE), "w>t1"),
        ("8D | QS", Spot(RESERVE), "r>t0"),
        ("8D | 3S", Spot(FOUNDATION, 1, 2), "f2H>t1"),
        ("8D", Spot(STOCK), "draw"),
        ("8D | 3S", Spot(0), None),
        ("TS | #9H 8S", Spot(1, 2), None),
        ("QS", Spot(WASTE, 2), None),
        ("QS", Spot(3, 0), None),
    ],
)
def test_a_click(piles, spot, move):
    tabletop = table_of("minerva", piles, waste="JD JH", reserve="7C", home={"H": [2]})
    assert tabletop.click(spot) == (move is not None)
    assert tabletop.moves == ([move] if move else [])


def test_a_click_prefers_building_to_an_empty_pile_further_left():
    tabletop = table_of("single-rail", "| 5H | 6S")
    assert tabletop.click(Spot(1)) and tabletop.moves == ["t1>t2"]


def test_a_click_on_the_empty_stock_redeals_while_a_pass_is_left():
    tabletop = table_of("minerva", "KS", waste="KH", stock="")
    assert [tabletop.click(Spot(STOCK)) for _ in range(3)] == [True, True, False]
    assert tabletop.moves == ["redeal", "draw"]


def test_with_autoplay_off_only_a_drag_moves_a_card_and_to_the_place_chosen():
    tabletop = table_of("minerva", "3H | 4C | 4S | 5S", home={"H": [2]}, autoplay=False)
    assert not tabletop.click(Spot(0)) and tabletop.click(Spot(STOCK))
    assert not any(tabletop.drop(Spot(0), target) for target in (Spot(3), Spot(WASTE), Spot(STOCK), Spot(RESERVE, 0)))
    assert not tabletop.drop(Spot(0), Spot(FOUNDATION, 0, 0))
    assert tabletop.drop(Spot(0), Spot(2)) and tabletop.moves == ["draw", "t0>t2"]


def test_only_a_run_can_be_lifted():
    tabletop = table_of("minerva", "#9D 2C 9H 8S")
    assert [tabletop.can_lift(Spot(0, cards)) for cards in range(5)] == [False, True, True, False, False]
    assert not table_of("forty-thieves", "9H 8H").can_lift(Spot(0, 2))


def test_an_ace_starts_any_vacant_foundation_and_shifts_to_another():
    tabletop = table_of("double-rail", "AH | 2H")
    assert tabletop.drop(Spot(0), Spot(FOUNDATION, 0, 7))
    assert tabletop.drop(Spot(FOUNDATION, 1, 7), Spot(FOUNDATION, 0, 0))
    assert tabletop.click(Spot(1))
    assert (tabletop.tops, tabletop.moves) == (["2H"] + [""] * 7, ["t0>f", "t1>f"])
    assert not tabletop.drop(Spot(FOUNDATION, 1, 0), Spot(FOUNDATION, 0, 1))
    assert tabletop.undo() and tabletop.undo() and tabletop.tops == [""] * 7 + ["AH"]
    assert tabletop.undo() and not tabletop.undo() and tabletop.game.home == 0


@pytest.mark.parametrize(
    ("piles", "cards", "setting", "completes"),
    [
        ("KS QH | KH QS", {}, True, True),
        ("KS QH | KH QS", {}, False, False),
        ("#KS QH | KH QS", {}, True, False),
        ("QH KS | KH QS", {}, True, False),
        ("KS QH | KH QS", {"waste": "KD"}, True, False),
        ("KS QH | KH QS", {"reserve": "KD"}, True, False),
        ("KS QH | KH QS", {"stock": "KD"}, True, False),
    ],
)
def test_auto_complete_waits_until_every_card_is_in_order(piles, cards, setting, completes):
    tabletop = table_of("minerva", piles, auto_complete=setting, **{"stock": "", **cards})
    while tabletop.complete_a_move():
        pass
    assert (tabletop.game.won, bool(tabletop.moves)) == (completes, completes)


def test_undo_takes_back_auto_complete_with_the_move_that_set_it_off():
    tabletop = table_of("minerva", "KS QH | KH", waste="QS", stock="")
    tabletop.click(Spot(WASTE))
    while tabletop.complete_a_move():
        pass
    assert tabletop.game.won and tabletop.undo() and tabletop.moves == []


RUN = " ".join(rank + "S" for rank in "KQJT98765432A")


@pytest.mark.parametrize(
    ("game", "piles", "spot", "move"),
    [
        ("spider", "5H | 6S | 6H", Spot(0), "t0>t2"),
        ("spider", "9C 5H | 6S", Spot(0), "t0>t1"),
        ("spider", "9C 5H | 8S", Spot(0), "t0>t2"),
        ("spider", f"2H {RUN}", Spot(0, 13), "t0>fx13"),
        ("spider", f"2H {RUN} | 2S", Spot(0), "t0>fx13"),
        ("spider", "6S 5H | 7S", Spot(0, 2), None),
        ("yukon", "#2C 9H 3S KD | TS", Spot(0, 3), "t0>t1x3"),
        ("freecell", "JS | QS | KS | KH | JH QH | KC | KD | QD", Spot(4), "t4>t2"),
        ("freecell", "JS | QS | KS | KH | QH JH | KC | KD | QD", Spot(4), "t4>f"),
        ("freecell", "TS | JS | QS | KS | JD KH | KC | QD | KD", Spot(3), "t3>c0"),
    ],
)
def test_a_click_on_ordered_piles(game, piles, spot, move):
    tabletop = table_of(variant(game, draw="row"), piles, **({"stock": ""} if game == "freecell" else {}))
    tabletop.click(spot)
    assert tabletop.moves == ([move] if move else [])


def test_cells_and_whole_runs_can_be_dragged_and_auto_complete_sends_them_home():
    tabletop = table_of("freecell", "KS QH | KH", cells="QS", stock="")
    assert tabletop.drop(Spot(0), Spot(CELL + 3, 0)) and tabletop.drop(Spot(CELL), Spot(1))
    assert not tabletop.drop(Spot(CELL + 3), Spot(CELL, 0)) and tabletop.moves == ["t0>c3", "c0>t1"]
    while tabletop.complete_a_move():
        pass
    assert tabletop.game.won and all(top[0] == "K" for top in tabletop.tops)

    tabletop = table_of("spider-1suit", f"{RUN} | {RUN}", stock="")
    assert tabletop.drop(Spot(0, 13), Spot(FOUNDATION, 0, 7)) and tabletop.complete_a_move()
    assert tabletop.game.won and tabletop.tops == ["KS"] * 8
