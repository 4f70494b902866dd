"""Deals and positions as other programs write them."""

import contextlib
import json
import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solitaire_agents import evaluate
from solitaire_agents._commands import solve as solve_command
from solitaire_env import (
    GAMES,
    Game,
    Simulator,
    SolitaireEnv,
    SolitaireError,
    load_rules,
    read_position,
    solve,
)
from support import reference
from support.positions import (
    BUILDING_GAMES,
    built,
    general_rules,
    piles_rules,
    random_position,
    random_rules,
    slots_rules,
    with_unknown,
)

KLONDIKE = Game("klondike", 5)


def digits_of(position):
    dealt = [pile[row] for row in range(7) for pile in position["tableau"][row:]] + position["stock"][::-1]
    return "".join(f"{'A23456789TJQK'.index(card[-2]) + 1:02}{'CDHS'.index(card[-1]) + 1}" for card in dealt)


def test_the_other_programs_own_files(peer_cases):
    files = peer_cases / "files"
    for name in ("klondike-5.board", "klondike-5.digits"):
        assert read_position(files / name, "klondike") == KLONDIKE.position()
    boards = dict.fromkeys(("freecell-midgame", "blank-pile", "ace-as-one", "singular-labels"), "freecell")
    for name, game in (boards | {"talon-arrows": "klondike"}).items():
        assert read_position(files / f"{name}.board", game) == read_position(files / f"{name}.position.json", game)
    for name in ("golf-columns", "golf-columns-midgame", "black-hole-columns", "pyramid-picture", "tripeaks-picture"):
        expected, game = read_position(files / f"{name}.position.json"), re.sub("-(columns|picture).*", "", name)
        assert read_position(files / f"{name}.{'deck' if 'picture' in name else 'board'}", game) == expected
    for game in ("golf", "black-hole"):
        expected = read_position(files / f"{game}-hole.position.json")
        assert read_position(files / f"{game}-hole.solvitaire.json", game) == expected
    unknown = read_position(files / "klondike-5.unknown.json", "klondike")
    assert unknown == with_unknown(KLONDIKE.position(), stock=False)


@pytest.mark.parametrize(
    "rules",
    [*GAMES, *map(random_rules, range(12)), *piles_rules(12), *slots_rules(12)[4:], *general_rules(24)],
    ids=lambda r: load_rules(r).name,
)
def test_board_text_keeps_any_position(rules):
    rules, rng = load_rules(rules), random.Random(0)
    for cards_out in (0, 9, 30, rules.cards):
        game = Game.from_position(rules, random_position(rules, rng, cards_out))
        assert Game.from_position(rules, game.board_text()).position() == game.position()


@pytest.mark.parametrize(("name", "width"), [("golf", 7), ("black-hole", 17)])
def test_columns_are_read_as_black_hole_solver_and_solvitaire_write_them(name, width):
    rules, rng = load_rules(name), random.Random(0)
    for position in (Game(name, 7).position(), *(random_position(rules, rng, count) for count in (6, 20))):
        columns = [[card.lstrip("#") for card in position["slots"][n::width] if card] for n in range(width)]
        top, stock = position["waste"][-1:], position["stock"]
        heading = f"Talon: {' '.join(stock[::-1])}\nFoundations: {''.join(top) or '-'}\n"
        boards = [heading + "".join(f"{colon}{' '.join(column)}\n" for column in columns) for colon in ("", ": ")]
        for written in (*boards, {"tableau piles": columns, "stock": stock, "hole": "".join(top) or []}):
            read = Game.from_position(name, written).position()
            assert (read["stock"], read["waste"]) == (stock, top)
            assert read["slots"] == [card and card.lstrip("#") for card in position["slots"]]


def pack_of(position):
    return [card.lstrip("#") for card in position["slots"] + position["waste"] + position["stock"][::-1]]


@pytest.mark.parametrize("name", ["pyramid", "tripeaks"])
def test_a_whole_pack_is_a_deal_in_any_case_and_spacing(name, tmp_path):
    positions = [Game(name, deal).position() for deal in (7, 8)]
    for gap in (" ", "\n", "", " \t "):
        assert Game.from_position(name, gap.join(pack_of(positions[0])).lower()).position() == positions[0]
    (tmp_path / "decks").write_text("".join(" ".join(pack_of(position)) + "\n" for position in positions))
    listed = [tmp_path / "decks", " ".join(pack_of(positions[0]))]
    assert evaluate(name, "eager", positions=listed)["positions"]["count"] == 3


@pytest.mark.skipif(shutil.which("fc-solve") is None, reason="it needs fc-solve")
def test_fc_solve_reads_our_board_text():
    game = Game("freecell", 1_000_000)
    for move in solve(game).moves[:30]:
        game.play(move)
    answer = subprocess.run(["fc-solve", "-l", "lg"], input=game.board_text(), capture_output=True, text=True)
    assert "This game is solveable" in answer.stdout, answer.stderr


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("Freecells:  4D      JS", ["4D", None, "JS", None]),
        ("Freecells: 4D JS", ["4D", "JS", None, None]),
        ("FC: - - js 4d", [None, None, "JS", "4D"]),
        ("Freecell: * 4D * JS", [None, "4D", None, "JS"]),
    ],
)
def test_free_cells_are_blanks_or_dashes(line, cells):
    lines = built("freecell", "KS | QS | 5D 6D 7D 8D 9D TD JD QD KD", stock="", cells="4D JS").board_text().splitlines()
    text = "\r\n".join(line if each.startswith("Freecells") else each for each in lines)
    assert Game.from_position("freecell", text).position()["cells"] == cells


@pytest.mark.parametrize("label", ["Foundation", "Founds", "Found", "Decks", "Deck"])
def test_an_ace_may_be_a_one_and_foundations_have_many_names(label):
    game = built("spider", "#AH AS", home={"C": [13, 0]})
    text = game.board_text().replace("Foundations", label).replace("AH", "1H").replace("AS", "1s").replace("T", "10")
    assert Game.from_position("spider", text.replace("10alon", "Talon")).position() == game.position()
    game = built(
        "freecell", "KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S | KH QH JH TH 9H 8H 7H 6H 5H 4H 3H 2H", stock="", cells="AS"
    )
    text = game.board_text().replace("Foundations", label).replace("H-A", "H-1").replace("AS", "1S")
    assert Game.from_position("freecell", text).position() == game.position()


def test_a_talon_with_arrows_has_the_waste_before_them():
    board = "Founds: H-K C-K D-K S-8\nTalon: TS 9S ==> JS QS <==\n: KS\n" + ":\n" * 6
    expected = built("klondike", "KS", waste="9S TS", stock="QS JS")
    assert Game.from_position("klondike", board).position() == expected.position()


def kings(lines):
    """A FreeCell board with only the Kings left, from lines that end in bars."""
    return "Founds: H-Q C-Q D-Q S-Q\n" + lines.replace("|", "\n")


@pytest.mark.parametrize(
    ("text", "piles"),
    [
        (kings("KS||KH|KC|||KD||"), "KS||KH|KC|||KD"),
        (kings("||KS|KH|KC| |:|KD|"), "||KS|KH|KC|||KD"),
        (kings("KS||KH|KC|||KD|||||"), "KS||KH|KC|||KD"),
        (kings("KS||KH|KC|||KD"), "KS||KH|KC|||KD"),
        ("\n\n" + kings("KS||KH|KC|KD||||"), "KS||KH|KC|KD"),
        (kings("KS||KH||KC||KD||"), "KS||KH||KC||KD"),
        (kings("|KS||KH||KC||KD||:||:||:||:||"), "KS|KH|KC|KD"),
        (kings("KS KH KC KD||||||||||"), "KS KH KC KD"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_blank_lines_are_empty_piles_only_where_piles_are_lacking(text, piles, newline, tmp_path):
    (tmp_path / "board").write_text(text, newline=newline)
    expected = built("freecell", piles, stock="").position()
    assert read_position(tmp_path / "board", "freecell") == expected
    assert Game.from_position("freecell", text.replace("\n", newline)).position() == expected


@pytest.mark.parametrize("rules", BUILDING_GAMES)
def test_any_board_is_read_with_blank_lines_for_its_empty_piles(rules):
    rules, rng = load_rules(rules), random.Random(1)
    for cards_out in (0, 3, 9, 30):
        game = Game.from_position(rules, random_position(rules, rng, cards_out))
        text = "".join(line.removeprefix(":").strip() + "\n" for line in game.board_text().splitlines())
        assert Game.from_position(rules, text).position() == game.position()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        KLONDIKE.board_text(),
        "\n\n" + KLONDIKE.board_text().replace(": <", "<").replace("T", "10").replace("10alon", "talon").lower(),
        digits_of(KLONDIKE.position()),
        "\n".join(digits_of(KLONDIKE.position())[start : start + 60] for start in (0, 60, 120)),
        json.dumps(KLONDIKE.position(), indent=2),
        json.dumps({"game": "klondike", "start": KLONDIKE.board_text(), "note": 1}),
        f"```json\n{json.dumps(KLONDIKE.position(), indent=2)}\n```",
        f"\n~~~\n{KLONDIKE.board_text()}~~~\n",
    ],
    ids=["board", "typed board", "digits", "wrapped digits", "JSON", "a line", "fenced JSON", "fenced board"],
)
def test_every_format_is_read_wherever_a_position_is(text, encoding, tmp_path, capsys):
    path, expected = tmp_path / "deal.txt", KLONDIKE.position()
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_position(path, "klondike") == Game.from_position("klondike", text).position() == expected
    for env in (SolitaireEnv("klondike", deals=[text]), SolitaireEnv("klondike")):
        env.reset(options=None if env._batch.listed_deals.size else {"position": text})
        assert env.game.position() == expected
    simulator = Simulator("klondike")
    assert simulator.game(simulator.start([text])[0]).position() == expected
    assert evaluate("klondike", "eager", positions=path)["positions"]["count"] == 1
    solve_command.main(["--game", "klondike", str(path), "--board"])
    assert capsys.readouterr().out == KLONDIKE.board_text()


@pytest.mark.parametrize("write", [digits_of, lambda position: json.dumps({"game": "klondike", "start": position})])
def test_solve_takes_a_file_of_several_positions(write, tmp_path, capsys):
    games, path = [Game("klondike", deal) for deal in (2_000_000, 2_000_001, 2_000_002)], tmp_path / "deals"
    path.write_text("".join(f"{write(game.position())}\n" for game in games))
    solve_command.main(["--game", "klondike", str(path), "--json", "--workers", "1"])
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(one["index"], one["moves"]) for one in results] == [(n, solve(game).moves) for n, game in enumerate(games)]
    with pytest.raises(SolitaireError, match="holds several positions"):
        read_position(path, "klondike")


@pytest.mark.parametrize(
    "foundations",
    [
        {"foundations": ["QC", "13D", "12H", "10S"]},
        {
            "foundation": [
                [f"{rank}{suit}" for rank in range(1, top + 1)]
                for suit, top in zip("CDHS", (12, 13, 12, 10), strict=True)
            ]
        },
    ],
    ids=["top cards", "lonelybot's lists"],
)
def test_solvitaires_ways_to_write_ranks_foundations_and_nothing(foundations):
    deal = {
        "tableau piles": [["13c", "11S"], "", [], ["12S"], [], [], []],
        "stock": ["13H"],
        "waste": ["Ks"],
        "reserve": "",
    }
    expected = built("klondike", "#KC JS | | | QS", stock="KH", waste="KS")
    assert Game.from_position("klondike", deal | foundations).position() == expected.position()


def test_with_two_decks_the_other_cards_tell_top_cards_from_every_card():
    for heights in ([2, 0], [2, 1]):
        position = built("forty-thieves", "KS", home={"H": heights}).position()
        deal = {
            "tableau piles": [["Ks"], *position["tableau"][1:]],
            "stock": position["stock"],
            "foundations": ["AH", "2H"],
        }
        assert Game.from_position("forty-thieves", deal).position() == position  # and its King is not face down


@pytest.mark.parametrize("cells", [["", "QS"], ["", ["QS"], "", ""], [[], ["12S"]]])
def test_solvitaires_cells(cells):
    deal = {"tableau piles": [["KS"], *[[]] * 7], "cells": cells, "foundations": ["KC", "KD", "KH", "JS"]}
    assert Game.from_position("freecell", deal).position()["cells"] == [None, "QS", None, None]


def test_solvitaire_prints_face_down_cards_without_their_names_and_the_reserve_as_a_pile():
    position = with_unknown(Game("minerva", 5).position(), stock=False)
    piles = [["##" if card == "??" else card for card in pile] for pile in position["tableau"]]
    deal = {"tableau piles": piles, "reserve": [position["reserve"]], "stock": position["stock"], "waste": ""}
    assert Game.from_position("minerva", deal | {"foundations": [""] * 4}).position() == position
    with pytest.raises(SolitaireError, match="the reserve is spread over 11 piles"):
        Game.from_position("minerva", deal | {"reserve": [[card] for card in position["reserve"]]})


def test_fenced_json_may_name_its_game_and_have_several_lines(tmp_path):
    path, line = tmp_path / "deal.md", json.dumps({"game": "klondike", **KLONDIKE.position()})
    path.write_text(f"```json\n{line}\n```\n")
    assert read_position(path) == KLONDIKE.position()
    path.write_text(f"```json\n{line}\n{line}\n```\n")
    with pytest.raises(SolitaireError, match="holds several positions"):
        read_position(path)


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        ("klondike", digits_of(KLONDIKE.position())[:-3], "has 156 digits, and this has 153"),
        ("klondike", "141" + digits_of(KLONDIKE.position())[3:], "card 0, 141, must be a rank"),
        ("yukon", digits_of(KLONDIKE.position()), "does not fit Yukon"),
        ("pyramid", " ".join(pack_of(Game("pyramid", 7).position())[1:]), "has 52 cards, and this has 51"),
        ("pyramid", "Talon: AS\n: 2S", "Pyramid has no columns"),
        ("pyramid", "AS\n2S 3X\n4S 5S 6S", "'3X' is not a card"),
        ("golf", "AS\n" * 7, "lacks the card to play on"),
        ("golf", "Foundations: KS\nAS\n2S", "has 2 columns, but Golf has 7"),
        ("golf", "Foundations: KS\nAS 2S 3S 4S 5S 6S" + "\n:" * 6, "column 0 has 6 cards"),
        ("golf", '{"tableau piles": []}', "'hole' is missing"),
        ("klondike", "deal.txt", r"use read_position\(path, game\)"),
        ("klondike", "Tallon: AS\n: 2S", "line 1: 'Tallon: AS' is no line of board text"),
        ("klondike", "Talon: AS\nStock: 2S", "line 2: Stock: is given twice"),
        ("klondike", "Waste: AS\nTalon: 2S ==> <==", "line 2: Waste: is given twice"),
        ("klondike", "Talon: 2S ==> 3S", "the waste, then ==>, the stock and <=="),
        ("freecell", kings("KS|KH|KC|KD||"), "has 4 piles, but FreeCell has 8"),
        ("freecell", kings("|KS||KH|KC|||KD||"), "unclear which piles are empty"),
        ("freecell", kings("KS||KH||KC||KD"), "unclear which piles are empty"),
        ("freecell", kings("KS|||KH|||KC|||KD|"), "unclear which piles are empty"),
        ("freecell", kings("KS||KH||KC||KD||||||||||"), "unclear which piles are empty"),
        ("klondike", 'Here it is:\n```json\n{"tableau": []}\n```', "one closed block with nothing around it"),
        ("klondike", '```json\n{"tableau": []}', "one closed block with nothing around it"),
        ("klondike", '```json\n{"tableau": [}\n```', "is not valid JSON"),
        ("klondike", 'position = {"tableau": []}', "has 'position =' before its JSON"),
        ("klondike", "Foundations: H-14\n: AS", "'H-14' is not a foundation"),
        ("klondike", KLONDIKE.board_text().replace("8C", "??"), "pile 0 has a face-down card on top"),
        ("klondike", KLONDIKE.board_text().replace("Talon:", "Talon: ??"), r"has \?\? for 1 cards, but lacks 0"),
        ("klondike", "Waste: ??\n" + KLONDIKE.board_text(), r"only the stock and face-down cards can be \?\?"),
        ("klondike", "Redeals: 1\n" + KLONDIKE.board_text().replace("3C", "??"), "the whole stock has been seen"),
    ],
)
def test_a_wrong_position_is_explained(game, text, cause):
    with pytest.raises(SolitaireError, match=cause):
        Game.from_position(game, text)


def edits(text):
    pieces = st.text('0123456789AKTSHh<>?#:- \n{}"', max_size=4)
    return st.builds(
        lambda at, cut, new: text[:at] + new + text[at + cut :], st.integers(0, len(text)), st.integers(0, 5), pieces
    )


@given(
    edits(KLONDIKE.board_text())
    | edits(digits_of(KLONDIKE.position()))
    | edits(Game("freecell", 0).board_text())
    | st.text()
)
def test_any_text_gives_a_whole_pack_or_our_error(text):
    for game in ("klondike", "freecell"):
        with contextlib.suppress(SolitaireError):
            assert len(reference.every_card(Game.from_position(game, text).resample(0).position())) == 52


def test_text_has_the_limits_that_files_have(tmp_path):
    for text, cause in ((": AS\n" * 1_000_000, "longer than the limit"), ('{"a":' * 50, "nested deeper")):
        (tmp_path / "deal").write_text(text)
        for read in (
            lambda: read_position(tmp_path / "deal", "klondike"),
            lambda t=text: Game.from_position("klondike", t),
        ):
            with pytest.raises(SolitaireError, match=cause):
                read()
