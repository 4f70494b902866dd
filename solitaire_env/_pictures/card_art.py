"""The cards themselves, drawn from shapes. Each is drawn large and scaled down, which smooths its edges."""

import functools
import math
import os

from solitaire_env._plumbing.errors import needs_extra

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
with needs_extra("render"):
    import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float]

FELT = (24, 104, 72)
_PAPER, _PEEKED_PAPER, _EDGE = (253, 252, 247), (198, 210, 230), (96, 104, 104)
_RED, _BLACK, _GOLD, _BLUE = (200, 24, 40), (24, 28, 36), (222, 172, 56), (40, 72, 140)
_LARGE = (300, 414)
_CORNER = 24

# Pips for each rank, as a column (-1, 0, 1) and a share of the way down.
_SIDES = {rows: [(side, row / (rows - 1)) for side in (-1, 1) for row in range(rows)] for rows in (2, 3, 4)}
_PIPS: dict[str, list[tuple[int, float]]] = {
    "2": [(0, 0), (0, 1)],
    "3": [(0, 0), (0, 0.5), (0, 1)],
    "4": _SIDES[2],
    "5": [*_SIDES[2], (0, 0.5)],
    "6": _SIDES[3],
    "7": [*_SIDES[3], (0, 0.25)],
    "8": [*_SIDES[3], (0, 0.25), (0, 0.75)],
    "9": [*_SIDES[4], (0, 0.5)],
    "T": [*_SIDES[4], (0, 1 / 6), (0, 5 / 6)],
}
# The upper edge of each court card's headgear, from the left to the middle.
_CROWNS = {
    "K": [(-1, -0.9), (-0.5, -0.3), (0, -1.2)],
    "Q": [(-1, -0.55), (-0.7, -0.25), (-0.5, -0.85), (-0.25, -0.3), (0, -1)],
    "J": [(-1.05, -0.1), (-1, -0.45), (-0.65, -0.72), (-0.12, -0.82), (-0.1, -1.05)],
}


@functools.lru_cache(maxsize=512)
def lettering(text: str, height: int, colour: Colour) -> pygame.Surface:
    pygame.font.init()
    # Small type is spaced unevenly, so it too is drawn large.
    large = pygame.font.Font(None, 3 * max(height, 6)).render(text or " ", True, colour)
    return pygame.transform.smoothscale_by(large, 1 / 3)


@functools.lru_cache(maxsize=512)
def card_picture(face: str, card: str, size: tuple[int, int]) -> pygame.Surface:
    return pygame.transform.smoothscale(_large_card(face, card), size)


@functools.cache
def _large_card(face: str, card: str) -> pygame.Surface:
    surface = pygame.Surface(_LARGE, pygame.SRCALPHA)
    outline = surface.get_rect()
    surface.fill((*FELT, 0))  # so that scaling blends the corners with felt, not with black
    if face == "vacant":
        faint = (72, 146, 114)
        pygame.draw.rect(surface, faint, outline, 8, _CORNER)
        letter = lettering(card, 200, faint)
        surface.blit(letter, letter.get_rect(center=outline.center))
        return surface
    pygame.draw.rect(surface, _EDGE, outline, 0, _CORNER)
    pygame.draw.rect(surface, _PEEKED_PAPER if face == "peeked" else _PAPER, outline.inflate(-8, -8), 0, _CORNER - 4)
    if face == "down":
        _draw_back(surface, outline.inflate(-28, -28))
    else:
        _draw_face(surface, *card)
    return surface


def _draw_back(surface: pygame.Surface, panel: pygame.Rect) -> None:
    pygame.draw.rect(surface, _BLUE, panel, 0, _CORNER // 2)
    surface.set_clip(panel.inflate(-24, -24))
    for x in range(-_LARGE[1], _LARGE[0] + _LARGE[1], 40):
        for lean in (-1, 1):
            pygame.draw.line(surface, (92, 126, 192), (x, 0), (x + lean * _LARGE[1], _LARGE[1]), 6)
    surface.set_clip(None)


def _draw_face(surface: pygame.Surface, rank: str, suit: str) -> None:
    # Rank and suit show along the top edge and down the left one, whichever way the card is fanned.
    colour = _RED if suit in "DH" else _BLACK
    index = lettering("10" if rank == "T" else rank, 118, colour)
    index = pygame.transform.smoothscale(index, (min(index.get_width(), 72), index.get_height()))
    surface.blit(index, index.get_rect(center=(47, 51)))
    _draw_suit(surface, suit, (250, 47), 33, colour)
    _draw_suit(surface, suit, (47, 122), 27, colour)
    if rank == "A":
        _draw_suit(surface, suit, (162, 250), 84, colour)
    elif rank in _PIPS:
        for column, down in _PIPS[rank]:
            _draw_suit(surface, suit, (176 + 58 * column, 138 + 222 * down), 28, colour)
    else:
        panel = pygame.Rect(90, 100, 186, 290)
        pygame.draw.rect(surface, (250, 238, 204), panel, 0, 14)
        pygame.draw.rect(surface, _GOLD, panel, 5, 14)
        left = [(-0.8, 0.3), *_CROWNS[rank]]
        crown = [(panel.centerx + 62 * x, 196 + 62 * y) for x, y in (*left, *((-x, y) for x, y in reversed(left)))]
        pygame.draw.polygon(surface, _BLUE if rank == "J" else _GOLD, crown)
        pygame.draw.rect(surface, _GOLD if rank == "J" else colour, (panel.centerx - 52, 204, 104, 18), 0, 6)
        _draw_suit(surface, suit, (panel.centerx, 302), 58, colour)


def _draw_suit(surface: pygame.Surface, suit: str, centre: Point, radius: float, colour: Colour) -> None:
    def fill(points: list[Point]) -> None:
        pygame.draw.polygon(surface, colour, [(centre[0] + x * radius, centre[1] + y * radius) for x, y in points])

    angles = [step * math.tau / 60 for step in range(60)]
    # The classic heart curve, scaled to a unit box.
    heart = [
        (
            math.sin(a) ** 3,
            (math.cos(4 * a) + 2 * math.cos(3 * a) + 5 * math.cos(2 * a) - 13 * math.cos(a) - 2.5) / 14.5,
        )
        for a in angles
    ]
    if suit == "D":
        fill([(0, -1.05), (0.8, 0), (0, 1.05), (-0.8, 0)])
    elif suit == "H":
        fill(heart)
    else:
        fill([(0, 0), (0.12, 0.7), (0.38, 1), (-0.38, 1), (-0.12, 0.7)])
    if suit == "S":
        fill([(0.92 * x, -0.85 * y - 0.2) for x, y in heart])
    elif suit == "C":
        for x, y, size in ((0, -0.55, 0.45), (-0.53, 0.2, 0.45), (0.53, 0.2, 0.45), (0, 0, 0.25)):
            fill([(x + size * math.cos(a), y + size * math.sin(a)) for a in angles])
