"""The render modes."""

from typing import Any

from solitaire_env._core.rules import Rules
from solitaire_env._envs.base_batch import BaseBatch
from solitaire_env._game.text import show_board

FRAMES_PER_SECOND = 8


class Renderer:
    """Loads pygame only when it first draws, since libraries ask for picture modes that they never use."""

    def __init__(self) -> None:
        self._window: Any = None
        self._rules: Rules | None = None  # that the window is laid out for

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, ()

    def render(self, batch: BaseBatch, index: int) -> Any:
        mode, peek = batch.options.render_mode, batch.options.peek
        if mode is None:
            return None
        if mode == "ansi":
            return show_board(batch.board(index), peek=peek)
        from solitaire_env._pictures import picture

        if mode == "rgb_array":
            return picture.pixels_of(batch.board(index), peek=peek)
        if self._window is None or self._rules != batch.rules_of(index):
            self.close()
            self._rules = batch.rules_of(index)
            self._window = picture.Viewer(self._rules, FRAMES_PER_SECOND)
        self._window.show(batch.board(index), peek=peek)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
