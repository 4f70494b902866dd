"""Files as people write them: the same result as the clean file, or a message that names the cause."""

import json
import os

import pytest

from solitaire_agents._evaluation.starts import given_starts
from solitaire_agents._runs.config import load_config
from solitaire_env import Game, SolitaireError, load_rules, read_position
from solitaire_env._plumbing.files import MAX_CHARACTERS, write_atomically
from support.helpers import ROOT
from support.positions import built

POSITION = Game("minerva", 0).position()
READERS = {
    "rules": ((ROOT / "solitaire_env" / "games" / "minerva.toml").read_text(), load_rules),
    "config": ((ROOT / "configs" / "quick.toml").read_text(), load_config),
    "position": (
        json.dumps(POSITION, indent=1),
        lambda path: read_position(path, "minerva"),
    ),
    "lines": (
        (json.dumps({"start": POSITION}) + "\n") * 2,
        lambda path: list(given_starts(path, load_rules("minerva"))),
    ),
}
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian, unmarked": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "stray spaces": lambda text: text.replace("\n", " \t\n\u00a0 ").encode(),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("kind", READERS)
def test_ordinary_variants_read_the_same(kind, saved_as, tmp_path):
    text, read = READERS[kind]
    (tmp_path / "clean").write_text(text)
    (tmp_path / "variant").write_bytes(SAVED_AS[saved_as](text))
    assert read(tmp_path / "variant") == read(tmp_path / "clean")


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name = 'caf\xe9'", "not text in UTF-8"),
        (b"[" * 100_000, "nested deeper than the limit of 20"),
        (b" " * (MAX_CHARACTERS + 1), "longer than the limit"),
        (b"{oops", "not valid"),
        (None, "cannot read"),
    ],
    ids=["latin-1", "deep", "long", "syntax", "missing"],
)
def test_an_unreadable_file_is_named_with_the_cause(kind, content, cause, tmp_path):
    if content is not None:
        (tmp_path / "mine").write_bytes(content)
    with pytest.raises(SolitaireError, match=cause) as refusal:
        READERS[kind][1](tmp_path / "mine")
    assert "mine" in str(refusal.value)


def test_cards_games_and_moves_may_be_typed_several_ways():
    position = built("klondike", "#2C TH | JS").position()
    for card in ("10h", "10♥", " th ", "T♥\ufe0f"):
        typed = {**position, "tableau": [["# 2c", card], *position["tableau"][1:]], "game": "KLONDIKE", "format": 1}
        assert Game.from_position("Klondike", typed).position() == position
    assert load_rules("Double Minerva") is load_rules("double_minerva") is load_rules("double-minerva")
    game = built("klondike", "JS", home={"H": [10]})
    for move in ("DRAW", "F10h>T0", " t0 > F "):
        game.play(move)
    assert game.home == 10


def test_only_in_solvitaires_format_is_a_lower_case_suit_face_down():
    piles = [["Ks", "10H"], ["JH"], ["QH"], [], [], [], []]
    home = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]
    home = [card for card in home if card not in ("KS", "TH", "JH", "QH", "KH")]
    game = Game.from_position("klondike", {"tableau piles": piles, "stock": ["KH"], "foundations": home})
    assert game.position() == built("klondike", "#KS TH | JH | QH", stock="KH").position()
    assert Game.from_position("klondike", {**game.position(), "tableau": piles}).position()["tableau"][0] == [
        "KS",
        "TH",
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"waste": ["AS"]}, r"too often: AS \(2 times\)"),
        ({"stock": POSITION["stock"][1:]}, f"missing: {POSITION['stock'][0]}"),
        ({"stok": []}, "Did you mean 'stock'"),
        ({"waste": ["1S"]}, "waste, card 0: '1S' is not a card"),
        ({"waste": ["#AS"]}, "only a card in a pile, a slot or a hidden reserve is marked face down"),
        ({"tableau": POSITION["tableau"][1:]}, "has 6 piles, but Minerva has 7"),
        ({"tableau": [pile[::-1] for pile in POSITION["tableau"]]}, "pile 0 has a face-down card on top"),
        ({"foundations": {"C": [0, 0]}}, "one height per deck"),
        ({"redeals_used": 2}, "redeals_used in Minerva must be a whole number from 0 to 1"),
        ({"game": "klondike"}, "is for the game 'klondike'"),
        ({"format": 2}, "upgrade"),
    ],
)
def test_a_wrong_position_is_refused_with_the_cause(change, cause):
    with pytest.raises(SolitaireError, match=cause):
        Game.from_position("minerva", {**POSITION, **change})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("reserve = 11", "reserve = 30", "need 58 cards, but decks = 1 gives only 52"),
        ("takebacks", "take_backs", "Did you mean 'takebacks'"),
        ("decks = 1", "decks = 5", "decks must be a whole number from 1 to 4"),
        ("decks = 1", "", "'decks' is missing"),
        ("alternate-", "alternating-", "Did you mean 'alternate-colours'"),
        ('"Minerva"', '"Mi\\u202enerva"', "title must be one line"),
        ('["DUDU"', '["DUD"', "pile 0, 'DUD', must end in U"),
        ("passes = 2", "passes = 0", "passes"),
        ("format = 1", "format = 9", "upgrade"),
    ],
)
def test_a_wrong_rules_file_is_refused_with_its_name_and_the_cause(old, new, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(READERS["rules"][0].replace(old, new))
    with pytest.raises(SolitaireError, match=f"mine.toml: .*{cause}"):
        load_rules(tmp_path / "mine.toml")


def test_a_rules_files_words_may_be_spelt_several_ways(tmp_path):
    title = "Patience \U0001f469\u200d\U0001f52c"
    text = READERS["rules"][0].replace('"runs"', '"Runs"').replace("alternate-colours", "Alternate colors")
    (tmp_path / "mine.toml").write_text(text.replace("Minerva", title), encoding="utf-8")
    rules = load_rules(tmp_path / "mine.toml")
    assert rules == load_rules("minerva") and rules.title == title
    assert load_rules(load_rules("klondike").to_dict() | {"passes": "Unlimited"}) == load_rules("klondike")


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "in use")] * 2

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr("os.replace", as_on_windows)
    write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"] and not refusals


def test_an_empty_config_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(SolitaireError, match="holds no settings"):
        load_config(tmp_path / "mine.toml")


def test_a_wrong_line_is_named_by_its_number(tmp_path):
    (tmp_path / "lines").write_text(READERS["lines"][0] + '\n{"start": {}, "start": {}}\n')
    with pytest.raises(SolitaireError, match=r"line 4 .* 'start' is given twice"):
        READERS["lines"][1](tmp_path / "lines")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"cannot write .*file: No space"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
