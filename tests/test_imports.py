"""Imports point one way, and the public API is the one that we promise."""

import ast
import graphlib

import solitaire_agents
import solitaire_env
from support.playing import ROOT

# A layer may import only those before it. A package's own top-level modules are the layer that bears its name.
LAYERS = [
    "solitaire_env",
    *(f"solitaire_env.{name}" for name in ("_engine", "_game", "_search", "_view", "_envs", "wrappers", "sb3")),
    "solitaire_agents",
    *(f"solitaire_agents.{name}" for name in ("_runs", "_agents", "_training", "_evaluation", "_window", "_commands")),
]
# A game's text and picture are the one way back, and are imported only when asked for.
LAZY = {("solitaire_env._game.game", f"solitaire_env._view.{name}") for name in ("text", "picture")}
SOURCES = {
    ".".join(path.relative_to(top).with_suffix("").parts): path.read_text(encoding="utf-8")
    for top, package in ((ROOT, "solitaire_env"), (ROOT / "agents", "solitaire_agents"))
    for path in (top / package).rglob("*.py")
    if path.name != "__init__.py"
}


def imports_of(module):
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            named = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in named)


def layer_of(module):
    return max(index for index, layer in enumerate(LAYERS) if f"{module}.".startswith(f"{layer}."))


def test_no_module_imports_a_later_layer_or_makes_a_cycle():
    graph = {module: {name for name in imports_of(module) if name in SOURCES} for module in SOURCES}
    backward = {(module, name) for module in graph for name in graph[module] if layer_of(name) > layer_of(module)}
    assert backward == LAZY
    graphlib.TopologicalSorter({m: {name for name in graph[m] if (m, name) not in LAZY} for m in graph}).prepare()


def test_only_the_sb3_module_of_the_game_package_needs_torch():
    heavy = ("torch", "stable_baselines3", "sb3_contrib", "solitaire_agents")
    users = {m for m in SOURCES if m.startswith("solitaire_env") and any(n.startswith(heavy) for n in imports_of(m))}
    assert users == {"solitaire_env.sb3"}


def test_kernels_call_only_the_engine_and_their_own_folder():
    """The kernel cache watches those sources alone."""
    compiled = {module for module, text in SOURCES.items() if "\n@kernel" in text or "@entry" in text}
    for module in compiled:
        for name in set(imports_of(module)) & compiled:
            assert name.rpartition(".")[0] in ("solitaire_env._engine", module.rpartition(".")[0]), (module, name)


def test_the_public_names():
    assert set(solitaire_env.__all__) == {
        *("GAMES", "TEST_DEALS", "TRAINING_DEALS", "VALIDATION_DEALS", "Rules", "load_rules", "SolitaireError"),
        *("Game", "solve", "Solution", "hint", "Advice", "ValueNet", "SolitaireEnv", "SolitaireVectorEnv"),
    }
    assert set(solitaire_agents.__all__) == {
        *("Agent", "load_agent", "train", "TrainConfig", "TrainProgress", "evaluate", "merge_reports", "verify_report")
    }
    assert {module for module in SOURCES if "._" not in module} == {"solitaire_env.sb3", "solitaire_env.wrappers"}
