"""Drawing what surrounds the table: buttons, the status line and notices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from solitaire_env._pictures.card_art import lettering, pygame
from solitaire_env._pictures.picture import PALE, SUGGESTED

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
