"""A position for each rule."""

import pytest

from solitaire_env import GAMES, TEST_DEALS, TRAINING_DEALS, VALIDATION_DEALS, Game, SolitaireError, load_rules
from support.positions import built, variant


def card_moves(game):
    return {move for move in game.legal_moves() if ">" in move}


@pytest.mark.parametrize(
    ("name", "piles", "reserve", "stock", "play"),
    [
        ("double-minerva", ["DUDU"] * 9, 13, 55, ("alternate-colours", "runs", "king", 1, 2, True)),
        ("minerva", ["DUDU"] * 7, 11, 13, ("alternate-colours", "runs", "king", 1, 2, True)),
        ("triple-minerva", ["DUDU"] * 12, 15, 93, ("alternate-colours", "runs", "king", 1, 2, True)),
        ("double-rail", ["U"] * 5, 0, 99, ("any-suit", "runs", "anything", 1, 1, False)),
        ("single-rail", ["U"] * 4, 0, 48, ("any-suit", "runs", "anything", 1, 1, False)),
        ("forty-thieves", ["UUUU"] * 10, 0, 64, ("same-suit", "one-card", "anything", 1, 1, False)),
        ("klondike", ["D" * n + "U" for n in range(7)], 0, 24, ("alternate-colours", "runs", "king", 1, 0, True)),
        ("klondike-draw3", ["D" * n + "U" for n in range(7)], 0, 24, ("alternate-colours", "runs", "king", 3, 0, True)),
    ],
)
def test_each_game_is_dealt_and_played_as_its_row_says(name, piles, reserve, stock, play):
    position, rules = Game(name, 5).position(), load_rules(name)
    assert ["".join("D" if card[0] == "#" else "U" for card in pile) for pile in position["tableau"]] == piles
    assert (len(position["reserve"]), len(position["stock"]), position["waste"]) == (reserve, stock, [])
    assert not any(card.startswith("#") for card in position["reserve"])
    passes = 0 if rules.passes == "unlimited" else rules.passes
    assert (rules.build, rules.moves, rules.empty, rules.draw, passes, rules.takebacks) == play
    assert len(GAMES) == 18


def test_foundations_build_up_in_suit_one_for_each_deck():
    game = built("double-minerva", "AH | AH | 2H | 2S")
    assert {move for move in card_moves(game) if move.endswith("f")} == {"t0>f", "t1>f"}
    for move in ("t0>f", "t2>f", "t1>f"):
        game.play(move)
    assert game.position()["foundations"]["H"] == [2, 1]
    assert "t3>f" not in game.legal_moves()


def test_all_cards_home_is_a_win():
    game = built("klondike", "KS", stock="")
    assert not game.won
    game.play("t0>f")
    assert (game.won, game.stuck, game.legal_moves()) == (True, False, [])


@pytest.mark.parametrize(
    ("build", "takers"), [("alternate-colours", {1, 4}), ("any-suit", {1, 2, 3, 4}), ("same-suit", {3})]
)
def test_piles_build_down_by_the_games_rule(build, takers):
    game = built(variant("klondike", build=build), "5H | 6C | 6D | 6H | 6S | 7S | KC")
    assert {move for move in card_moves(game) if move.startswith("t0")} == {f"t0>t{pile}" for pile in takers}


def test_building_never_wraps():
    assert card_moves(built("single-rail", "KS | AH | 5C | 9D")) == {"t1>f"}


def test_an_empty_pile_stays_empty_and_takes_what_the_game_allows():
    game = built("minerva", "AS | 3C KH QS | 5D | 5H | 9C | 9S", reserve="7H")
    game.play("t0>f")
    assert game.position()["tableau"][0] == []
    assert card_moves(game) == {"t1>t0x2", "t1>t6x2"}
    assert card_moves(built("single-rail", "9C 8D | 3H | 5S")) == {"t0>t3", "t0>t3x2", "t1>t3", "t2>t3"}


def test_a_run_or_any_top_part_moves_but_only_one_card_goes_home():
    game = built("single-rail", "KC 4H 3S 2D | 5C | 4C | 3D", home={"D": [1], "S": [2]})
    assert {move for move in card_moves(game) if move.startswith("t0")} == {"t0>t1x3", "t0>t2x2", "t0>t3", "t0>f"}


def test_a_run_is_face_up_and_in_order():
    game = built("klondike", "#9H 8S | TC | 9D 3C 2H | TS | KC | KD | KH")
    assert card_moves(game) == set()


def test_forty_thieves_moves_one_card_at_a_time():
    game = built("forty-thieves", "9H 8H | TH")
    with pytest.raises(SolitaireError, match="only one card moves"):
        game.play("t0>t1x2")
    assert "t0>t2" in game.legal_moves()


def test_a_face_down_card_turns_up_with_the_move_that_uncovers_it():
    game = built("klondike", "#2C #9D AS")
    game.play("t0>f")
    assert game.position()["tableau"][0] == ["#2C", "9D"]
    game.undo()
    assert game.position()["tableau"][0] == ["#2C", "#9D", "AS"]


def test_only_the_top_of_the_reserve_and_waste_plays_and_nothing_enters_the_reserve():
    game = built("minerva", "3S | 3C", reserve="AC 2H", waste="AD 2D", home={"H": [1]})
    assert card_moves(game) == {"r>f", "r>t0", "r>t1", "w>t0", "w>t1"}


def test_a_draw_of_three_turns_cards_one_by_one_and_fewer_at_the_end():
    game = built("klondike-draw3", "KS", stock="KC KD KH QS")
    game.play("draw")
    assert game.position()["waste"] == ["QS", "KH", "KD"]
    assert "QS KH KD" in str(game)
    game.play("draw")
    assert game.position()["waste"] == ["QS", "KH", "KD", "KC"]


def test_a_redeal_keeps_the_order_draws_nothing_and_uses_up_a_pass():
    game = built("minerva", "KS", stock="KC KD")
    for move in ("draw", "draw"):
        assert "redeal" not in game.legal_moves()
        game.play(move)
    game.play("redeal")
    assert [game.position()[key] for key in ("stock", "waste", "redeals_used")] == [["KC", "KD"], [], 1]
    for move in ("draw", "draw"):
        game.play(move)
    assert "redeal" not in game.legal_moves()
    assert "redeal" not in built("klondike", "KS", stock="").legal_moves()
    assert "redeal" in built("klondike", "KS", waste="KD", stock="", redeals=500).legal_moves()


def test_a_take_back_moves_a_foundations_top_card_where_the_game_allows():
    game = built("double-minerva", "6S | 5C | 3C", home={"H": [5, 2]})
    assert card_moves(game) == {"f5H>t0", "f2H>t2"}
    game.play("f5H>t0")
    assert (game.position()["foundations"]["H"], game.position()["tableau"][0]) == ([4, 2], ["6S", "5H"])
    assert not [move for move in built("single-rail", "6S", home={"H": [5]}).legal_moves() if move[0] == "f"]


def test_stuck_counts_only_cards_that_draws_bring_to_the_top_and_no_whole_pile_shift():
    rules = variant("klondike-draw3", takebacks=False, piles=("U", "U"))
    buried_every_pass = built(rules, "KS", stock="QS 9S JS TS")
    assert {"t0>t1", "draw"} == set(buried_every_pass.legal_moves())
    assert buried_every_pass.stuck is False  # the 9S comes up third
    assert built(rules, "KS", stock="QS JS 9S TS").stuck
    assert built("single-rail", "KS | KH | KD | KC", waste="TS JS", stock="QS").stuck is False


def test_print_shows_what_a_fair_player_knows():
    first_pass = built("minerva", "#QS KS", reserve="QD KD", waste="QH KH", stock="KC QC")
    text = str(first_pass)
    assert "QD KD" in text and "QH KH" in text and "## KS" in text and "2 unseen" in text
    assert "unseen:      QC QS KC" in text
    assert "KC QC" in str(built("minerva", "#QS KS", stock="KC QC", redeals=1))


def test_the_three_ranges_of_deals():
    assert (range(10**6), range(10**6, 2 * 10**6)) == (TEST_DEALS, VALIDATION_DEALS)
    assert (TRAINING_DEALS[0], TRAINING_DEALS[-1]) == (2 * 10**6, 2**63 - 1)
    assert Game("klondike").deal in TRAINING_DEALS
