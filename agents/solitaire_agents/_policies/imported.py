"""Agents and methods that users name as `module:name`, so that each worker can import them for itself."""

import dataclasses
import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from solitaire_env import SolitaireError

IMPORT_PATH = re.compile(r"[\w.]+:[\w.]+")


@dataclasses.dataclass(frozen=True)
class Imported:
    """A member of the lists and dicts that `module:name` holds."""

    path: str
    keys: tuple[Any, ...] = ()


def names_import(name: str) -> bool:
    return bool(IMPORT_PATH.fullmatch(name)) and not os.path.exists(name)  # noqa: PTH110 (never raises)


def import_named(imported: Imported) -> Any:
    path, keys = imported.path, imported.keys
    module, _, attributes = path.partition(":")
    if str(Path.cwd()) not in sys.path:  # an installed command doesn't look there, unlike `python evaluate.py`
        sys.path.append(str(Path.cwd()))
    try:
        thing: Any = importlib.import_module(module)
        for attribute in attributes.split("."):
            thing = getattr(thing, attribute)
        for key in keys:
            thing = thing[key]
    except Exception as error:
        raise SolitaireError(f"cannot load the agent {path}: {type(error).__name__}: {error}") from error
    return thing
