"""Settings that the user left out. They are marked, so that they can give way to those of a run that is resumed."""

from typing import Any


class Unstated:
    """A default value, which is otherwise just the number or text that it stands for."""


class _UnstatedInt(Unstated, int): ...


class _UnstatedFloat(Unstated, float): ...


class _UnstatedText(Unstated, str): ...


def unstated(value: float | str) -> Any:
    return {int: _UnstatedInt, float: _UnstatedFloat, str: _UnstatedText}[type(value)](value)
