"""The one drawing of the table, for arrays, image files and windows. Only a window needs a display."""

import io
from collections.abc import Iterable

import numpy as np

from solitaire_env._core.moves import Step
from solitaire_env._core.rules import Rules
from solitaire_env._pictures.card_art import FELT, Colour, card_picture, lettering, pygame
from solitaire_env._pictures.scene import Placed, Point, Scene, Spot, arrange, natural_size, spots_of
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import MissingExtraError, SolitaireError
from solitaire_env._seam.board import Board

SUGGESTED, MISTAKEN, SELECTED = (255, 208, 32), (255, 72, 64), (64, 200, 255)
PALE = (214, 234, 222)
_CARD_WIDTH = 64


def draw_scene(surface: pygame.Surface, scene: Scene, lifted: Iterable[Placed] = ()) -> None:
    """Draw everything but the cards that are being dragged."""
    surface.fill(FELT)
    for (x, y), text in scene.captions:
        caption = lettering(text, scene.card_size[0] * 27 // 100, PALE)
        surface.blit(caption, (min(x, surface.get_width() - caption.get_width() - 2), y - caption.get_height() * 1.15))
    lifted = set(lifted)
    draw_cards(surface, scene, (item for item in scene.items if item not in lifted))


def draw_cards(surface: pygame.Surface, scene: Scene, items: Iterable[Placed], shift: Point = (0, 0)) -> None:
    for item in items:
        corner = (item.corner[0] + shift[0], item.corner[1] + shift[1])
        surface.blit(card_picture(item.face, item.card, scene.card_size), corner)


def draw_move(surface: pygame.Surface, scene: Scene, spots: tuple[Spot, Spot], colour: Colour, margin: int = 2) -> None:
    """Outline a move's cards and their target, and join them with an arrow."""
    thickness = max(2, scene.card_size[0] // 16)
    boxes = []
    for spot in spots:
        first, *others = (pygame.Rect(item.corner, scene.card_size) for item in scene.carried_by(spot))
        boxes.append(first.unionall(others).inflate(margin * thickness, margin * thickness))
        pygame.draw.rect(surface, colour, boxes[-1], thickness, 3 * thickness)
    start, end = pygame.Vector2(boxes[0].center), pygame.Vector2(boxes[1].center)
    if start != end:
        along = (end - start).normalize() * thickness
        side = along.rotate(90)
        neck = end - 5 * along
        shaft = [
            start + side / 2,
            neck + side / 2,
            neck + 2.2 * side,
            end,
            neck - 2.2 * side,
            neck - side / 2,
            start - side / 2,
        ]
        pygame.draw.polygon(surface, colour, shaft)
        pygame.draw.aalines(surface, (60, 50, 20), True, shaft)


def _drawn(board: Board, peek: bool, card_width: int, suggested: Step | None, mistaken: Step | None) -> pygame.Surface:
    surface = pygame.Surface(natural_size(board.rules, card_width), depth=32)
    scene = arrange(board, surface.get_size(), peek=peek)
    draw_scene(surface, scene)
    for move, colour, margin in ((mistaken, MISTAKEN, 4), (suggested, SUGGESTED, 2)):
        if move is not None:
            draw_move(surface, scene, spots_of(board, move), colour, margin)
    return surface


def pixels_of(
    board: Board, peek: bool, card_width: int = _CARD_WIDTH, suggested: Step | None = None, mistaken: Step | None = None
) -> Array:
    """Height by width by RGB, as uint8."""
    surface = _drawn(board, peek, card_width, suggested, mistaken)
    pixels = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(pixels, np.uint8).reshape(surface.get_height(), surface.get_width(), 3)


def png_of(board: Board) -> bytes:
    """What a fair player sees."""
    file = io.BytesIO()
    pygame.image.save(_drawn(board, False, _CARD_WIDTH, None, None), file, "png")
    return file.getvalue()


def new_window(title: str, size: Point) -> "pygame.Window":
    """A resizable window of this size, or as near as the screen allows. Pictures alone need only plain pygame."""
    if not hasattr(pygame, "Window"):
        raise MissingExtraError(
            "a window needs pygame-ce 2.5.2 or later, which cannot be installed beside plain pygame: "
            "run pip uninstall pygame pygame-ce, then pip install pygame-ce"
        )
    try:
        pygame.display.init()
        screen = pygame.display.get_desktop_sizes()[0]
        return pygame.Window(
            title, (min(size[0], screen[0] * 19 // 20), min(size[1], screen[1] * 9 // 10)), resizable=True
        )
    except pygame.error as error:
        raise SolitaireError(f"cannot open a window: {error}") from None


class Viewer:
    """The window of the "human" render mode. Once a person closes it, it shows nothing and no longer slows play."""

    def __init__(self, rules: Rules, frames_per_second: int) -> None:
        self._window: pygame.Window | None = new_window(rules.title, natural_size(rules, 80))
        self._clock, self._frames_per_second = pygame.Clock(), frames_per_second

    def show(self, board: Board, *, peek: bool) -> None:
        if any(event.type == pygame.WINDOWCLOSE and event.window is self._window for event in pygame.event.get()):
            self.close()
        if self._window is not None:
            surface = self._window.get_surface()
            draw_scene(surface, arrange(board, surface.get_size(), peek=peek))
            self._window.flip()
            self._clock.tick(self._frames_per_second)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
