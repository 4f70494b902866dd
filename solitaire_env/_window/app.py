"""The window: it turns mouse and keyboard events into calls on a `Session`, and draws the table and its buttons."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from solitaire_env._core.catalogue import CATALOGUE, GAMES, games_like, titles_of
from solitaire_env._core.deals import daily_deal
from solitaire_env._core.rules import load_rules
from solitaire_env._pictures import picture
from solitaire_env._pictures.card_art import lettering, pygame
from solitaire_env._pictures.picture import PALE, SUGGESTED
from solitaire_env._pictures.scene import Point, Spot, arrange, natural_size, spots_of
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.people import legal_move
from solitaire_env._window.session import Session

BAR = (16, 56, 42)
_BUTTON, _LIT = (44, 96, 74), (226, 240, 230)
_ROW, _TEXT, _MARGIN = 34, 22, 6


class Button(NamedTuple):
    label: str
    act: Callable[[], object]
    key: int | None = None
    lit: bool = False


def draw_buttons(surface: pygame.Surface, buttons: Sequence[Button]) -> list[pygame.Rect]:
    """Draw buttons along the top, in as many rows as they need, and return where each is."""
    boxes = []
    x, y = _MARGIN, _MARGIN
    for button in buttons:
        width = lettering(button.label, _TEXT, PALE).get_width() + 3 * _MARGIN
        if x + width > surface.get_width() and x > _MARGIN:
            x, y = _MARGIN, y + _ROW
        boxes.append(pygame.Rect(x, y, width, _ROW - _MARGIN))
        x += width + _MARGIN
    surface.fill(BAR, (0, 0, surface.get_width(), y + _ROW))
    for button, box in zip(buttons, boxes, strict=True):
        pygame.draw.rect(surface, _LIT if button.lit else _BUTTON, box, 0, 5)
        label = lettering(button.label, _TEXT, BAR if button.lit else PALE)
        surface.blit(label, label.get_rect(center=box.center))
    return boxes


def draw_status(surface: pygame.Surface, status: str, message: str) -> int:
    """Draw the status line, with a message beside it or in its place, and return its height."""
    width, height = surface.get_size()
    surface.fill(BAR, (0, height - _ROW, width, _ROW))
    left, right = lettering(status, _TEXT, PALE), _fitted(message, _TEXT, width - 2 * _MARGIN)
    if not message or left.get_width() + right.get_width() + 6 * _MARGIN < width:
        surface.blit(left, left.get_rect(midleft=(_MARGIN, height - _ROW // 2)))
    surface.blit(right, right.get_rect(midright=(width - _MARGIN, height - _ROW // 2)))
    return _ROW


def draw_notice(surface: pygame.Surface, notice: str) -> None:
    text = _fitted(notice, 40, surface.get_width() - 60)
    box = text.get_rect(midbottom=(surface.get_width() // 2, surface.get_height() - 40))
    pygame.draw.rect(surface, BAR, box.inflate(40, 30), 0, 12)
    pygame.draw.rect(surface, SUGGESTED, box.inflate(40, 30), 2, 12)
    surface.blit(text, box)


def _fitted(text: str, size: int, width: int) -> pygame.Surface:
    full_width = lettering(text, size, SUGGESTED).get_width()
    return lettering(text, min(size, size * width // max(full_width, 1)), SUGGESTED)


_DRAG_PIXELS = 6  # a press that moves less is a click
_REPLAY_SECONDS, _AUTO_COMPLETE_SECONDS = 0.25, 0.04
_SMALLEST = (560, 420)
_SWITCHES = {
    "Autoplay": "autoplay",
    "Auto complete": "auto_complete",
    "Winnable": "winnable",
    "Hint peeks": "hint_peeks",
}


@dataclasses.dataclass
class _Press:
    spot: Spot
    origin: Point
    shift: Point = (0, 0)
    dragging: bool = False


class App:
    def __init__(self, session: Session) -> None:
        self.session = session
        width, height = natural_size(session.rules, 90)
        self.window = picture.new_window("Solitaire", (max(width, 1000), height + 74))
        if pygame.display.get_driver() == "offscreen":  # what SDL falls back to, where nobody could see or close it
            self.window.destroy()
            raise SolitaireError("cannot open a window: there is no display. --gif works without one.")
        self.window.minimum_size = _SMALLEST
        self._open = True
        self._press: _Press | None = None
        self._typed_game: str | None = None
        self._typed_deal: str | None = None
        self._last_step = 0.0
        self.draw()

    def run(self) -> None:
        clock = pygame.Clock()
        pygame.key.set_repeat(300, 40)
        try:
            while self._open:
                self.advance()
                clock.tick(60)
        finally:
            self.window.destroy()

    def advance(self) -> None:
        """One frame: handle the events that wait, and redraw if anything changed."""
        changed = False
        for event in pygame.event.get():
            self._handle(event)
            changed |= event.type != pygame.MOUSEMOTION or self._press is not None
            if event.type in (pygame.MOUSEBUTTONUP, pygame.MOUSEBUTTONDOWN, pygame.KEYDOWN):
                self.draw()  # the next event must meet the table as it now is
        pause = _REPLAY_SECONDS if self.session.running else _AUTO_COMPLETE_SECONDS
        step = self._press is None and time.monotonic() - self._last_step >= pause
        if step:
            self._last_step = time.monotonic()
        if self.session.tick(step=step) or changed:
            self.draw()

    def buttons(self) -> list[Button]:
        session = self.session
        if self._typed_game is not None:
            names = games_like(self._typed_game)[: len(GAMES)] if self._typed_game else GAMES
            games = [Button(titles_of(name)[0], functools.partial(self._deal_game, name)) for name in names]
            return [*games, Button("Cancel", lambda: None)]
        if session.script is not None:
            played, last = len(session.tabletop.moves), len(session.script)
            return [
                Button("Start", lambda: session.seek(0), pygame.K_HOME),
                Button("Back", lambda: session.seek(played - 1), pygame.K_LEFT),
                Button(
                    "Play", lambda: setattr(session, "running", not session.running), pygame.K_SPACE, session.running
                ),
                Button("Forward", lambda: session.seek(played + 1), pygame.K_RIGHT),
                Button("End", lambda: session.seek(last), pygame.K_END),
                Button("Take over", session.take_over, pygame.K_t),
            ]
        return [
            Button("Game...", lambda: setattr(self, "_typed_game", ""), pygame.K_g),
            Button("Deal...", lambda: setattr(self, "_typed_deal", ""), pygame.K_d),
            Button("New", lambda: session.deal(session.rules), pygame.K_n),
            Button("Daily", lambda: session.deal(session.rules, daily_deal())),
            Button("Restart", session.restart, pygame.K_r),
            Button("Undo", session.undo, pygame.K_u),
            Button("Hint", session.ask_for_hint, pygame.K_h),
            *(
                Button(f"{label}: {'on' if on else 'off'}", functools.partial(session.toggle, name), lit=on)
                for label, name in _SWITCHES.items()
                for on in [getattr(session.settings, name)]
            ),
        ]

    def _deal_game(self, name: str) -> None:
        self.session.deal(load_rules(name))

    def _handle(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._open = False
        elif event.type == pygame.KEYDOWN and self._typed_deal is not None:
            self._type(event, self._typed_deal)
        elif event.type == pygame.KEYDOWN and self._typed_game is not None:
            self._search(event, self._typed_game)
        elif event.type == pygame.KEYDOWN:
            self._push(next((button for button in self.buttons() if button.key == event.key), None))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._mouse_down(event.pos)
        elif event.type == pygame.MOUSEMOTION and self._press:
            self._mouse_moved(self._press, event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT and self._press:
            self._mouse_moved(self._press, event.pos)
            self._mouse_up(self._press)

    def _push(self, button: Button | None) -> None:
        if button is not None:
            self._typed_game = self._typed_deal = self._press = None
            button.act()

    def _type(self, event: pygame.event.Event, typed: str) -> None:
        if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_ESCAPE):
            self._typed_deal = None
            if typed and event.key != pygame.K_ESCAPE:
                self.session.deal(self.session.rules, int(typed))
        elif event.key == pygame.K_BACKSPACE:
            self._typed_deal = typed[:-1]
        elif event.unicode.isdecimal() and len(typed) < 19:
            self._typed_deal = typed + event.unicode

    def _search(self, event: pygame.event.Event, typed: str) -> None:
        """Enter takes the first game that is found."""
        if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_ESCAPE):
            self._push(self.buttons()[0 if typed and event.key != pygame.K_ESCAPE else -1])
        elif event.key == pygame.K_BACKSPACE:
            self._typed_game = typed[:-1]
        elif event.unicode.isprintable() and len(typed) < 40:
            self._typed_game = typed + event.unicode

    def _prompt(self) -> str | None:
        if self._typed_game is not None:
            return f"Type to search {len(CATALOGUE)} games: {self._typed_game}_"
        return None if self._typed_deal is None else f"Type a deal number, then Enter: {self._typed_deal}_"

    def _mouse_down(self, point: Point) -> None:
        self._push(next((button for button, box in self.button_boxes if box.collidepoint(point)), None))
        spot = self.scene.spot_at((point[0], point[1] - self.table_top))
        if spot is not None and self.session.script is None:
            self._press = _Press(spot, point)

    def _mouse_moved(self, press: _Press, point: Point) -> None:
        press.shift = (point[0] - press.origin[0], point[1] - press.origin[1])
        press.dragging |= math.hypot(*press.shift) >= _DRAG_PIXELS and self.session.tabletop.can_lift(press.spot)

    def _mouse_up(self, press: _Press) -> None:
        self._press, tabletop = None, self.session.tabletop
        if press.dragging:
            x, y = self.scene.carried_by(press.spot)[0].corner
            targets = self.scene.spots_under((x + press.shift[0], y + press.shift[1]))
            moved = any(tabletop.drop(press.spot, target) for target in targets)
        else:
            moved = tabletop.click(press.spot)
        if moved:
            self.session.changed()

    def draw(self) -> None:
        session, surface = self.session, self.window.get_surface()
        buttons = self.buttons()
        boxes = draw_buttons(surface, buttons)
        self.button_boxes = list(zip(buttons, boxes, strict=True))
        self.table_top = boxes[-1].bottom + boxes[0].top
        prompt = self._prompt()
        bottom = surface.get_height() - draw_status(surface, session.status(), prompt or session.message)
        if bottom <= self.table_top:
            return
        area = surface.subsurface((0, self.table_top, surface.get_width(), bottom - self.table_top))

        tabletop = session.tabletop
        self.scene = arrange(tabletop.game._board, area.get_size(), tops=tabletop.tops)
        press = self._press
        lifted = self.scene.carried_by(press.spot) if press and press.dragging else []
        picture.draw_scene(area, self.scene, lifted)
        upcoming = (session.script or [])[len(tabletop.moves) :]
        if move := session.advice.move if session.advice else next(iter(upcoming), None):
            spots = spots_of(tabletop.game._board, legal_move(tabletop.game._board, move)[1], tabletop.tops)
            picture.draw_move(area, self.scene, spots, picture.SUGGESTED)
        if tabletop.selected:
            picture.draw_move(area, self.scene, (tabletop.selected, tabletop.selected), picture.SELECTED)
        if press:
            picture.draw_cards(area, self.scene, lifted, press.shift)
        if notice := prompt or session.notice():
            draw_notice(area, notice)
        self.window.flip()
