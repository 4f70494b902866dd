"""`solitaire-play` in a real window under Xvfb, driven by a real mouse and keyboard."""

import json
import shutil
import subprocess
import sys

import pytest

from solitaire_env import Game, solve
from solitaire_env._core.places import CELL, SLOT, STOCK, WASTE
from solitaire_env._pictures.picture import SUGGESTED
from solitaire_env._pictures.scene import Spot, spots_of
from solitaire_env._seam.people import legal_move
from solitaire_env._window.session import Session, Store
from solitaire_env._window.tabletop import Settings, Tabletop
from support.helpers import output_of, start_python, wait_until
from support.positions import built, in_slots


@pytest.fixture
def display():
    """The environment for a process that opens a window."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            # Without the last, SDL drops a click within 10 ms of the window's gaining focus, and xdotool is that quick.
            number = server.stdout.readline().strip()
            yield {"DISPLAY": f":{number}", "SDL_VIDEODRIVER": "x11", "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1"}
        finally:
            server.terminate()


def test_a_game_by_mouse_and_keyboard(display):
    # A process of its own, since SDL keeps to the first video driver that it is given.
    output = output_of(start_python(__file__, **display))
    assert json.loads(output)[:2] == ["draw", "w>t1"]


def test_the_other_families_by_mouse(display):
    output = output_of(start_python(__file__, "others", **display))
    assert output.splitlines() == ["FreeCell", "Spider", "Yukon", "Pyramid", "TriPeaks", "Golf", "Black Hole"]


def test_canfield_is_found_by_its_name_and_won_by_mouse_and_so_is_scorpion(display):
    assert output_of(start_python(__file__, "named", **display)).splitlines() == ["Canfield", "Scorpion"]


def open_game(game, settings):
    """The window, its session, and ways to drive it."""
    from solitaire_env._window.app import App

    session = Session(Store(), Tabletop(game, settings))
    app = App(session)

    def do(*commands, until):
        subprocess.run(["xdotool", *map(str, commands)], check=True)
        wait_until(lambda: app.advance() or until(), seconds=60)

    def over(spot):
        x, y = app.scene.carried_by(spot)[0].corner
        return "mousemove", app.window.position[0] + x + 20, app.window.position[1] + app.table_top + y + 8

    def moves_are(*moves):
        return lambda: session.tabletop.moves == list(moves)

    return app, session, do, over, moves_are


def play_others():
    from solitaire_env._window.app import pygame

    run = " ".join(f"{rank}S" for rank in "KQJT98765432A")
    others = " | ".join(["9C", "9D", "9H", "KC", "KD", "KH", "QD"])
    freecell = built("freecell", "KS QH | JS QS | KC | KH | KD | QC | QD | JH JD TC JC", stock="")
    in_freecell = [(Spot(0), None, "t0>t2"), (Spot(7), Spot(2), "t7>t2")]
    in_freecell += [(Spot(5), Spot(CELL), "t5>c0"), (Spot(CELL), Spot(3), "c0>t3")]
    spider = built("spider", f"2C {run} | 5H 8H 7H | 8D | {others}")
    in_spider = [(Spot(1, 2), None, "t1>t5x2"), (Spot(0, 13), None, "t0>fx13"), (Spot(STOCK), None, "draw")]
    yukon = built("yukon", "#KS QH JD KH | KC | KD QS JS JH | QC JC QD", stock="")
    scripts = [(freecell, in_freecell), (spider, in_spider), (yukon, [(Spot(0, 3), Spot(1), "t0>t1x3")])]
    pyramid = in_slots("pyramid", "KC 3C 4C", stock="2S 9S", waste="TS")
    in_pyramid = [
        (Spot(SLOT + 1), Spot(WASTE), "s1+w"),
        (Spot(STOCK), Spot(SLOT + 2), "s2+d"),
        (Spot(SLOT), None, "s0>f"),
    ]
    in_sequence = [(Spot(SLOT + 1), None, "s1>w"), (Spot(SLOT), Spot(WASTE), "s0>w")]
    scripts += [(pyramid, in_pyramid)]
    scripts += [(in_slots(name, "4C 3C 9C", waste="2S"), in_sequence) for name in ("tripeaks", "golf", "black-hole")]
    for game, steps in scripts:
        app, _, do, over, moves_are = open_game(game, Settings())
        do(*over(steps[0][0]), until=pygame.mouse.get_focused)
        for count, (source, target, _) in enumerate(steps, start=1):
            action = ("click", 1) if target is None else ("mousedown", 1, *over(target), "mouseup", 1)
            do(*over(source), *action, until=moves_are(*(move for *_, move in steps[:count])))
        print(game.rules.title)
        app.window.destroy()


def play_named():
    from solitaire_env._window.app import pygame

    _, session, do, over, moves_are = open_game(Game("klondike", 0), Settings(auto_complete=False))
    do(*over(Spot(STOCK)), until=pygame.mouse.get_focused)
    for typed, name in (("canf", "canfield"), ("scorpion", "scorpion")):
        do("key", "g", *typed, "Return", until=lambda name=name: session.rules.name == name)
        lines = {deal: solve(Game(name, deal), 20_000).moves for deal in range(2_000_000, 2_000_020)}
        line = lines[deal := min(filter(lines.get, lines), key=lambda deal: len(lines[deal]))]
        do("key", "d", *str(deal), "Return", until=lambda deal=deal: session.tabletop.start.deal == deal)
        for count, move in enumerate(line, start=1):
            board = session.tabletop.game._board
            source, target = spots_of(board, legal_move(board, move)[1], session.tabletop.tops)
            action = ("click", 1) if source == target else ("mousedown", 1, *over(target), "mouseup", 1)
            do(*over(source), *action, until=moves_are(*line[:count]))
        assert session.notice().startswith("Won")
        print(session.rules.title)


def play_klondike():
    from solitaire_env._window.app import pygame

    app, session, do, over, moves_are = open_game(built("klondike", "KS QH | KH", stock="JH QS"), Settings())

    def highlighted():
        return pygame.mask.from_threshold(
            app.window.get_surface().subsurface(20, 60, 900, 400), SUGGESTED, (1, 1, 1)
        ).count()

    do(*over(Spot(STOCK)), until=lambda: pygame.mouse.get_focused())
    do("click", 1, until=moves_are("draw"))
    do(*over(Spot(WASTE)), "click", 1, until=moves_are("draw", "w>f"))
    do("key", "u", until=moves_are("draw"))
    do("mousedown", 1, *over(Spot(1)), "mouseup", 1, until=moves_are("draw", "w>t1"))
    assert not highlighted()
    box = next(box for button, box in app.button_boxes if button.label == "Hint")
    do("mousemove", *box.move(app.window.position).center, "click", 1, until=lambda: session.advice)
    assert session.advice.wins and highlighted()

    card_size = app.scene.card_size
    if hasattr(app.window, "handle"):  # the oldest pygame-ce that we allow has none
        do("windowsize", app.window.handle, 700, 500, until=lambda: app.scene.card_size < card_size)
    do(*over(Spot(STOCK)), "click", 1, until=moves_are("draw", "w>t1", "draw"))
    do(*over(Spot(WASTE)), "click", 1, until=lambda: session.notice().startswith("Won"))
    print(json.dumps(Store().tabletop(Settings()).moves))


if __name__ == "__main__":
    {"others": play_others, "named": play_named, "": play_klondike}["".join(sys.argv[1:])]()
