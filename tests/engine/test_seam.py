"""The seam is small, a family's names are the seam's, and the toy family gets the rest from the defaults."""

import ast
import importlib

import pytest

from solitaire_agents import evaluate, verify_report
from solitaire_env import Game, Rules, SolitaireEnv, SolitaireError, ValueNet, load_rules
from solitaire_env._pictures.scene import Spot, arrange, natural_size
from solitaire_env._window.tabletop import Settings, Tabletop
from support import aces_up
from support.aces_up import ACES_UP
from support.helpers import ROOT

DECLARED = {
    (node.name, path.stem)
    for path in (ROOT / "solitaire_env" / "_seam").glob("*.py")
    for node in ast.parse(path.read_text()).body
    if any(ast.unparse(each).startswith(("required", "optional")) for each in getattr(node, "decorator_list", ()))
}
REQUIRED = {"STATE", "check_rules", "goal", *(name for name, file in DECLARED if file == "required")}
OPTIONAL = {name for name, file in DECLARED if file != "required"}


def test_the_toy_family_is_short_and_has_only_the_required_names():
    assert len(REQUIRED | {"claims"}) == 14 and vars(aces_up).keys() >= REQUIRED and not OPTIONAL & vars(aces_up).keys()
    assert len((ROOT / "tests" / "support" / "aces_up.py").read_text().splitlines()) < 250


@pytest.mark.parametrize(
    "path", [*(ROOT / "solitaire_env" / "_families").glob("*/__init__.py")], ids=lambda path: path.parent.name
)
def test_a_family_exports_no_name_that_the_seam_would_ignore(path):
    imports = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ImportFrom)]
    names = {alias.asname or alias.name for node in imports for alias in node.names}
    assert REQUIRED <= names <= REQUIRED | OPTIONAL
    assert importlib.import_module(f"solitaire_env._families.{path.parent.name}").STATE


def test_rules_name_their_family_and_the_family_checks_their_keys():
    assert [load_rules(game).family for game in ("klondike", "yukon", ACES_UP[0])] == ["talon", "piles", "aces-up"]
    assert load_rules(ACES_UP[1].to_dict()) == ACES_UP[1] and (ACES_UP[1].goal, ACES_UP[1].stock) == (48, 40)
    with pytest.raises(SolitaireError, match="Aces Up has one deck"):
        Rules(decks=2, piles=("U",) * 4, draw="row")
    with pytest.raises(SolitaireError, match="'build' is missing"):
        Rules(decks=1, piles=("U",) * 4)


def late_game():
    tableau = [["#AD", "5S"], ["AS"], [], ["AC", "2H"]]
    return Game.from_position(ACES_UP[0], {"tableau": tableau, "stock": ["AH"]})


def test_the_toy_family_has_text():
    game = late_game()
    assert str(game).startswith("Aces Up: 46 of 48 cards home\nremoved:     2C 2D 2S 3C")
    assert str(game).endswith(
        "1 unseen\nt0:          ## 5S\nt1:          AS\nt2:          empty\nt3:          AC 2H\nunseen:      AD AH"
    )
    assert "only the Aces are left" in game.describe() and "t0 for pile 0" in game.describe()
    for move, why in (
        ("t3>f", "the legal moves are draw, t0>t2, t0>f"),
        ("w>f", "has no waste"),
        ("up", "source>target"),
    ):
        with pytest.raises(SolitaireError, match=why):
            game.play(move)


def test_the_toy_family_is_played_by_clicks_and_drags():
    tabletop = Tabletop(late_game(), Settings())
    scene = arrange(tabletop.game._board, natural_size(ACES_UP[0], 64))
    five, stock = (
        next(item for item in scene.items if (item.card, item.face) == pair) for pair in (("5S", "up"), ("", "down"))
    )
    assert tabletop.click(scene.spot_at(five.corner)) and not tabletop.drop(Spot(3), Spot(1))
    assert (
        tabletop.drop(Spot(0), Spot(2, 0)) and tabletop.click(scene.spot_at(stock.corner)) and tabletop.click(Spot(3))
    )
    assert tabletop.moves == ["t0>f", "t0>t2", "draw", "t3>f"] and tabletop.game.won


def test_the_toy_family_is_evaluated_and_says_what_it_lacks(tmp_path):
    summary = evaluate(
        ACES_UP[0], ["random", "hint", "solver"], 30, split="validation", hint_positions=300, out=tmp_path
    )
    homes = [agent["mean_home"] for agent in summary["games"]["aces-up"]["agents"].values()]
    assert homes == sorted(set(homes)) and verify_report(tmp_path) == 90
    for lacking in (lambda: SolitaireEnv(ACES_UP[0], observation="actions"), lambda: ValueNet.untrained(ACES_UP[0])):
        with pytest.raises(SolitaireError, match="Aces Up has no"):
            lacking()
