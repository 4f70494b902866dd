"""`solitaire-play` in a real window under Xvfb, driven by a real mouse and keyboard."""

import json
import shutil
import subprocess

import pytest

from solitaire_env._core.moves import STOCK, WASTE
from solitaire_env._view.picture import SUGGESTED
from solitaire_env._view.scene import Spot
from solitaire_env._view.session import Session
from solitaire_env._view.store import Store
from solitaire_env._view.table import Settings, Table
from support.playing import output_of, start_python, wait_until
from support.positions import built


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def test_a_game_by_mouse_and_keyboard(display):
    # A process of its own, since SDL keeps to the first video driver that it is given.
    output = output_of(start_python(__file__, DISPLAY=display, SDL_VIDEODRIVER="x11"))
    assert json.loads(output)[:2] == ["draw", "w>t1"]


def play_in_a_window():
    from solitaire_env._view.app import App, pygame

    game = built("klondike", "KS QH | KH", stock="JH QS")
    session = Session(Store(), Table(game, Settings()))
    app = App(session)

    def do(*commands, until):
        subprocess.run(["xdotool", *map(str, commands)], check=True)
        wait_until(lambda: app.advance() or until(), seconds=120)

    def over(spot):
        x, y = app.scene.carried_by(spot)[0].corner
        return "mousemove", app.window.position[0] + x + 20, app.window.position[1] + app.table_top + y + 12

    def highlighted():
        return pygame.mask.from_threshold(
            app.window.get_surface().subsurface(20, 60, 900, 400), SUGGESTED, (1, 1, 1)
        ).count()

    def moves_are(*moves):
        return lambda: session.table.moves == list(moves)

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
    do("windowsize", app.window.handle, 700, 500, until=lambda: app.scene.card_size < card_size)
    do(*over(Spot(STOCK)), "click", 1, until=moves_are("draw", "w>t1", "draw"))
    do(*over(Spot(WASTE)), "click", 1, until=lambda: session.notice().startswith("Won"))
    print(json.dumps(Store().table(Settings()).moves))


if __name__ == "__main__":
    play_in_a_window()
