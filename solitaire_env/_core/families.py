"""The register of the families of games. `_seam/` says what a family is, and `_families/` has the built-in ones."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from solitaire_env._jit.hooks import provide

_FAMILIES: dict[str, tuple[str, Callable[[Any], bool]]] = {}


def register_family(name: str, module: str, claims: Callable[[Any], bool]) -> None:
    """`claims` says whether some `Rules` have this family's keys. The latest family is asked first."""
    _FAMILIES[name] = (module, claims)


def family_for(rules: Any) -> str:
    return next(name for name, (_, claims) in reversed(_FAMILIES.items()) if claims(rules))


@functools.cache
def load_family(name: str) -> Any:
    """A family is imported, and its kernels compiled, only when one of its games is used."""
    family = importlib.import_module(_FAMILIES[name][0])
    provide(family.STATE, family)
    return family
