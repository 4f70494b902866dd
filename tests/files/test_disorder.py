"""The warning for a position that has more cards out of order than play could leave."""

import itertools
import json
import random
import warnings

import pytest

from solitaire_agents import evaluate, verify_report
from solitaire_agents._commands import solve as solve_command
from solitaire_env import Game, Simulator, SolitaireEnv, load_rules, read_position
from solitaire_env._window.session import Store
from solitaire_env._window.tabletop import Settings, Tabletop
from support.positions import BUILDING_GAMES, built, general_rules, random_piles_rules, random_rules

pytestmark = pytest.mark.filterwarnings("error:.*out of order")


def row_by_row(name, deal):
    position = Game(name, deal).position()
    rows = [[card.lstrip("#") for card in row if card] for row in itertools.zip_longest(*position["tableau"])]
    return position | {"tableau": rows + [[]] * (len(position["tableau"]) - len(rows))}


@pytest.mark.parametrize(
    "rules",
    [*BUILDING_GAMES, *map(random_rules, range(30)), *map(random_piles_rules, range(60)), *general_rules(30)],
    ids=lambda r: load_rules(r).name,
)
def test_no_position_that_play_reaches_gives_a_warning(rules):
    rng = random.Random(0)
    for deal in range(1_000_000, 1_000_002):
        game = Game(rules, deal)
        for _ in range(80):
            position = game.position()
            rng.shuffle(position["tableau"])
            assert Game.from_position(game.rules, position).position() == position
            if not (moves := game.legal_moves()):
                break
            game.play(rng.choice(moves))


@pytest.mark.parametrize("deal", range(1_000_000, 1_000_005))
def test_a_board_typed_row_by_row_or_of_another_game_gives_a_warning(deal):
    wrong = [(name, row_by_row(name, deal)) for name in ("klondike", "freecell", "spider")]
    yukon = Game("yukon", deal).board_text()
    for name, position in [*wrong, ("klondike", yukon), ("freecell", f"{yukon}\n")]:
        with pytest.warns(UserWarning, match=f"out of order than play could leave in {load_rules(name).title}"):
            Game.from_position(name, position)


def test_one_card_too_many_out_of_order_is_enough():
    built("klondike", "#2C 9H 8S")
    built("forty-thieves", "2C 9H 4S 7D")
    for name, pile in (("klondike", "#2C 9H 8D"), ("forty-thieves", "2C 9H 4S 7D QC")):
        with pytest.warns(UserWarning, match="out of order"):
            built(name, pile)


def test_whatever_takes_positions_warns_once_at_the_users_line(tmp_path):
    positions = [row_by_row("klondike", deal) for deal in range(20)]
    (tmp_path / "deal").write_text(json.dumps(positions[0]))
    for use in (
        lambda: read_position(tmp_path / "deal", "klondike"),
        lambda: SolitaireEnv("klondike", deals=positions),
        lambda: SolitaireEnv("klondike").reset(options={"position": positions[0]}),
        lambda: Simulator("klondike").start(positions),
    ):
        with warnings.catch_warnings(record=True, action="default") as caught:
            use()
        assert [each.filename for each in caught if "out of order" in str(each.message)] == [__file__]


def test_a_file_gives_one_warning_that_names_its_line(tmp_path, capsys):
    path, positions = (
        tmp_path / "deals",
        [Game("klondike", 0).position(), *(row_by_row("klondike", n) for n in range(4))],
    )
    path.write_text("".join(f"{json.dumps(position)}\n" for position in positions))
    with warnings.catch_warnings(record=True, action="always") as caught:
        evaluate(
            "klondike", ["eager", "solver"], positions=path, out=tmp_path / "report", workers=1, solver_positions=99
        )
        verify_report(tmp_path / "report")
        solve_command.main(["--game", "klondike", str(path), "--positions", "99", "--workers", "1"])
    (message,) = [str(each.message) for each in caught if "out of order" in str(each.message)]
    assert message.startswith(f"{path}, line 2: ") and capsys.readouterr().err.count("out of order") == 1


def test_the_window_takes_up_its_saved_game_without_a_warning():
    with pytest.warns(UserWarning, match="out of order"):
        game = Game.from_position("klondike", row_by_row("klondike", 0))
    Store().save(Tabletop(game, Settings()))
    assert Store().tabletop(Settings()).start.position() == game.position()
