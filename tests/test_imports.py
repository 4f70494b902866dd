"""Imports point one way, and the public API is the one that we promise."""

import ast
import graphlib
import re

import solitaire_agents
import solitaire_env
from support.helpers import ROOT

# A layer may import only those before it. Each package's own top-level modules come where the package's name is.
ENV_LAYERS = (
    *("_plumbing", "_jit", "_core", "_seam", "_families", "_pictures", "_game", "_search", "_window"),
    *("_replies", "_puzzles", "_envs", "_for_agents", "wrappers", "sb3"),
)
LAYERS = [
    *(f"solitaire_env.{name}" for name in ENV_LAYERS),
    "solitaire_agents",
    *(f"solitaire_agents.{name}" for name in ("_stored", "_runs", "_tokens", "_policies", "_training")),
    "solitaire_agents._evaluation",
    "solitaire_agents.sb3",
    "solitaire_agents._commands",
]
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
    return LAYERS.index(max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len))


def test_no_module_imports_a_later_layer_or_makes_a_cycle():
    graph = {module: {name for name in imports_of(module) if name in SOURCES} for module in SOURCES}
    backward = {(module, name) for module in graph for name in graph[module] if layer_of(name) > layer_of(module)}
    assert not backward
    graphlib.TopologicalSorter(graph).prepare()


def test_only_the_sb3_module_of_the_game_package_needs_torch():
    heavy = ("torch", "stable_baselines3", "sb3_contrib", "solitaire_agents")
    users = {m for m in SOURCES if m.startswith("solitaire_env") and any(n.startswith(heavy) for n in imports_of(m))}
    assert users == {"solitaire_env.sb3"}


def test_a_family_is_reached_only_through_the_seam():
    for module in SOURCES:
        for name in imports_of(module):
            if name.startswith("solitaire_env._families"):
                is_shared = name.split(".")[2:3] not in (["talon"], ["piles"], ["slots"], ["general"])
                alike = 2 if is_shared else 3
                assert name.split(".")[:alike] == module.split(".")[:alike], (module, name)


def test_outside_the_families_only_a_states_common_fields_are_read():
    for module, text in SOURCES.items():
        if "._families." not in module:
            fields = re.findall(r'state(?:"\])?\["(\w+)"\]', text)
            if re.search("@(kernel|entry)", text) and "._jit." not in module:
                fields += re.findall(r"(?<!\.)\bstate\.(\w+)", text)
            assert set(fields) <= {"home", "redeals", "turning", "unseen", "base"}, module


def test_the_agents_share_only_plumbing_with_the_game_package():
    ours = "\n".join(text for module, text in SOURCES.items() if module.startswith("solitaire_agents"))
    theirs = "\n".join(text for module, text in SOURCES.items() if module.startswith("solitaire_env"))
    private = {name for m in SOURCES if m.startswith("solitaire_agents") for name in imports_of(m)}
    private = {name for name in private if name.startswith("solitaire_env._") and "._plumbing." not in name}
    assert private == {"solitaire_env._for_agents"}

    def private_attributes(text, owner):
        return set(re.findall(rf"{owner}\.(_[a-z]\w*)", re.sub(r"from \S+ import", "", text)))

    reached = private_attributes(ours, r"(?<!self)") - private_attributes(ours, "self")
    assert not reached & (private_attributes(theirs, "self") | set(re.findall(r"def (_[a-z]\w*)", theirs)))


def test_the_examples_use_only_public_names():
    for path in (ROOT / "examples").glob("*.py"):
        assert not re.search(r"solitaire_\w+\._|import _", path.read_text(encoding="utf-8")), path


def test_the_public_names():
    assert set(solitaire_env.__all__) == {
        *("GAMES", "TEST_DEALS", "TRAINING_DEALS", "VALIDATION_DEALS", "Rules", "load_rules", "SolitaireError"),
        *("Game", "solve", "Solution", "hint", "Advice", "ValueNet", "SolitaireEnv", "SolitaireVectorEnv"),
        *("Simulator", "Successors", "PackedObservations", "Layout", "Field", "Action", "RulesSource", "Experience"),
        *("HINT_POSITIONS", "SOLVER_POSITIONS", "daily_deal", "microsoft_deal", "open_window", "read_position"),
        *("generate_rules", "rule_set", "Puzzle", "puzzles", "CATALOGUE", "analyse", "Option"),
    }
    assert set(solitaire_agents.__all__) == {
        *("Agent", "load_agent", "train", "TrainConfig", "TrainProgress", "evaluate", "merge_reports", "verify_report"),
        *("Policy", "Planner", "Player", "Lookahead", "PpoConfig", "SelfplayConfig", "ChooserConfig"),
        *("BENCHMARK", "BenchmarkTask", "benchmark", "TextAgent", "export_dataset", "ExportedDataset", "GiveUp"),
        *("ChatModel", "evaluate_puzzles", "RerankerConfig", "torch_policy"),
    }
    modules = {"solitaire_env.sb3", "solitaire_env.wrappers", "solitaire_agents.sb3"}
    assert {module for module in SOURCES if "._" not in module} == modules
