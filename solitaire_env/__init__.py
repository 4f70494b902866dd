"""Solitaire for reinforcement learning. Importing this registers the `Solitaire/...` Gymnasium environments.

The public API is the names in `__all__`, and the modules `sb3` and `wrappers`.
"""

import importlib
from types import ModuleType

from solitaire_env import _families  # noqa: F401 (which registers them)
from solitaire_env._core.catalogue import CATALOGUE, GAMES
from solitaire_env._core.deals import TEST_DEALS, TRAINING_DEALS, VALIDATION_DEALS, daily_deal, microsoft_deal
from solitaire_env._core.layout import Action, Field, Layout
from solitaire_env._core.rule_sets import rule_set
from solitaire_env._core.rules import Rules, RulesSource, generate_rules, load_rules
from solitaire_env._envs.env import SolitaireEnv
from solitaire_env._envs.registry import register_environments as _register_environments
from solitaire_env._envs.simulator import PackedObservations, Simulator, Successors
from solitaire_env._envs.vector_env import SolitaireVectorEnv
from solitaire_env._game.game import Game, read_position
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._puzzles.lists import puzzles
from solitaire_env._puzzles.puzzle import Puzzle
from solitaire_env._search.analysis import Option, analyse
from solitaire_env._search.hint import HINT_POSITIONS, Advice, hint
from solitaire_env._search.net import ValueNet
from solitaire_env._search.net_trainer import Experience
from solitaire_env._search.solver import SOLVER_POSITIONS, Solution, solve
from solitaire_env._window.window import open_window

__version__ = "0.2.0"
__all__ = [
    "CATALOGUE",
    "GAMES",
    "HINT_POSITIONS",
    "SOLVER_POSITIONS",
    "TEST_DEALS",
    "TRAINING_DEALS",
    "VALIDATION_DEALS",
    "Action",
    "Advice",
    "Experience",
    "Field",
    "Game",
    "Layout",
    "Option",
    "PackedObservations",
    "Puzzle",
    "Rules",
    "RulesSource",
    "Simulator",
    "SolitaireEnv",
    "SolitaireError",
    "SolitaireVectorEnv",
    "Solution",
    "Successors",
    "ValueNet",
    "analyse",
    "daily_deal",
    "generate_rules",
    "hint",
    "load_rules",
    "microsoft_deal",
    "open_window",
    "puzzles",
    "read_position",
    "rule_set",
    "solve",
]

_register_environments()


def __getattr__(name: str) -> ModuleType:
    # `sb3` imports torch, so it is loaded only when asked for.
    if name in ("sb3", "wrappers"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
