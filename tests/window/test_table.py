"""What clicks and drags mean, with no window."""

import pytest

from solitaire_env._core.moves import CELL, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._pictures.scene import Spot
from solitaire_env._window.tabletop import Settings, Table
from support.positions import built, variant


def table_of(*args, autoplay=True, auto_complete=True, **cards):
    game = built(*args, **cards)
    return Table(game, Settings(autoplay, auto_complete))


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
    table = table_of("minerva", piles, waste="JD JH", reserve="7C", home={"H": [2]})
    assert table.click(spot) == (move is not None)
    assert table.moves == ([move] if move else [])


def test_a_click_prefers_building_to_an_empty_pile_further_left():
    table = table_of("single-rail", "| 5H | 6S")
    assert table.click(Spot(1)) and table.moves == ["t1>t2"]


def test_a_click_on_the_empty_stock_redeals_while_a_pass_is_left():
    table = table_of("minerva", "KS", waste="KH", stock="")
    assert [table.click(Spot(STOCK)) for _ in range(3)] == [True, True, False]
    assert table.moves == ["redeal", "draw"]


def test_with_autoplay_off_only_a_drag_moves_a_card_and_to_the_place_chosen():
    table = table_of("minerva", "3H | 4C | 4S | 5S", home={"H": [2]}, autoplay=False)
    assert not table.click(Spot(0)) and table.click(Spot(STOCK))
    assert not any(table.drop(Spot(0), target) for target in (Spot(3), Spot(WASTE), Spot(STOCK), Spot(RESERVE, 0)))
    assert not table.drop(Spot(0), Spot(FOUNDATION, 0, 0))
    assert table.drop(Spot(0), Spot(2)) and table.moves == ["draw", "t0>t2"]


def test_only_a_run_can_be_lifted():
    table = table_of("minerva", "#9D 2C 9H 8S")
    assert [table.can_lift(Spot(0, cards)) for cards in range(5)] == [False, True, True, False, False]
    assert not table_of("forty-thieves", "9H 8H").can_lift(Spot(0, 2))


def test_an_ace_starts_any_vacant_foundation_and_shifts_to_another():
    table = table_of("double-rail", "AH | 2H")
    assert table.drop(Spot(0), Spot(FOUNDATION, 0, 7))
    assert table.drop(Spot(FOUNDATION, 1, 7), Spot(FOUNDATION, 0, 0))
    assert table.click(Spot(1))
    assert (table.tops, table.moves) == (["2H"] + [""] * 7, ["t0>f", "t1>f"])
    assert not table.drop(Spot(FOUNDATION, 1, 0), Spot(FOUNDATION, 0, 1))
    assert table.undo() and table.undo() and table.tops == [""] * 7 + ["AH"]
    assert table.undo() and not table.undo() and table.game.home == 0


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
    table = table_of("minerva", piles, auto_complete=setting, **{"stock": "", **cards})
    while table.complete_a_move():
        pass
    assert (table.game.won, bool(table.moves)) == (completes, completes)


def test_undo_takes_back_auto_complete_with_the_move_that_set_it_off():
    table = table_of("minerva", "KS QH | KH", waste="QS", stock="")
    table.click(Spot(WASTE))
    while table.complete_a_move():
        pass
    assert table.game.won and table.undo() and table.moves == []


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
    table = table_of(variant(game, draw="row"), piles, **({"stock": ""} if game == "freecell" else {}))
    table.click(spot)
    assert table.moves == ([move] if move else [])


def test_cells_and_whole_runs_can_be_dragged_and_auto_complete_sends_them_home():
    table = table_of("freecell", "KS QH | KH", cells="QS", stock="")
    assert table.drop(Spot(0), Spot(CELL + 3, 0)) and table.drop(Spot(CELL), Spot(1))
    assert not table.drop(Spot(CELL + 3), Spot(CELL, 0)) and table.moves == ["t0>c3", "c0>t1"]
    while table.complete_a_move():
        pass
    assert table.game.won and all(top[0] == "K" for top in table.tops)

    table = table_of("spider-1suit", f"{RUN} | {RUN}", stock="")
    assert table.drop(Spot(0, 13), Spot(FOUNDATION, 0, 7)) and table.complete_a_move()
    assert table.game.won and table.tops == ["KS"] * 8
