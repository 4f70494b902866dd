"""The versions that runs and reports record."""

import contextlib
import importlib.metadata
import platform

import solitaire_env

_LIBRARIES = ("numpy", "numba", "gymnasium", "scipy", "torch", "stable-baselines3", "sb3-contrib")


def versions() -> dict[str, str]:
    found = {"solitaire-env": solitaire_env.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[library] = importlib.metadata.version(library)
    return found
