"""`load_agent`: from a name, a run's folder, a weights file, `module:name` or a live object."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

from solitaire_agents._policies.agent import Agent, Planner, Player, TextAgent
from solitaire_agents._policies.baselines import EagerPolicy, GreedyPolicy, HintPlayer, LinearPolicy, RandomPolicy
from solitaire_agents._policies.imported import IMPORT_PATH, Imported, import_named
from solitaire_agents._policies.ppo_policy import PpoPolicy
from solitaire_agents._policies.provenance import with_labels_of_run, with_labels_of_weights
from solitaire_agents._policies.sb3_model import Sb3Policy, is_sb3_model
from solitaire_agents._runs.curves import curve_of, read_metrics
from solitaire_agents._runs.run_folder import RunFolder, are_for
from solitaire_agents._runs.trained_policies import GENERALIST, shipped_path
from solitaire_env import (
    SOLVER_POSITIONS,
    Rules,
    RulesSource,
    Simulator,
    SolitaireError,
    ValueNet,
    load_rules,
)
from solitaire_env._for_agents import (
    MAX_POSITIONS,
    Weights,
    default_positions,
    describe_guide,
    read_weights,
    value_layers,
)
from solitaire_env._plumbing.errors import brief, check_flag, check_integer, check_keys, did_you_mean, warn
from solitaire_env._plumbing.files import PathLike, blame

USUAL_AGENTS = ("random", "greedy", "ppo", "hint", "solver")
BUILT_IN_AGENTS = (*USUAL_AGENTS, "random-progress", "eager", "linear", GENERALIST)
UNTRAINED_AGENTS: dict[str, Callable[[Rules], Any]] = {
    "random": lambda rules: RandomPolicy(),
    "random-progress": lambda rules: RandomPolicy(actions="progress"),
    "eager": EagerPolicy,
    "greedy": GreedyPolicy,
    "linear": LinearPolicy,
}


def load_agent(
    source: Any,
    game: RulesSource,
    *,
    sample: bool = False,
    hint_positions: int | None = None,
    solver_positions: int = SOLVER_POSITIONS,
) -> Agent:
    """Load an agent for a game.

    Args:
        source: "random", "random-progress", "eager", "greedy", "linear", "ppo", "generalist", "hint" or "solver"; a
            run's folder or weights file; "module:name"; or a `Policy`, `Planner`, `Player`, `TextAgent` or
            Stable-Baselines3 model itself. A `Path` is never taken for a name.
        game: A game's name, the path of its rules file, or its `Rules`.
        sample: Whether trained policies draw their actions, rather than take the best.
        hint_positions: The fair hint's budget for each turn, and a self-play run's. By default the game's own.
        solver_positions: The solver's budget for each deal.

    Returns:
        The agent, with its labels.

    Raises:
        SolitaireError: If the source is unknown, cannot be read or imported, or is for another game.
    """
    rules = load_rules(game)
    sample = check_flag("sample", sample)
    hint_positions = default_positions(rules) if hint_positions is None else hint_positions
    hint_positions = check_integer("hint_positions", hint_positions, 1, MAX_POSITIONS)
    solver_positions = check_integer("solver_positions", solver_positions, 1, MAX_POSITIONS)
    if isinstance(source, Agent):
        _check_rules(source.name, source.rules, rules)
        return source
    if isinstance(source, Imported):
        budgets = {"hint_positions": hint_positions, "solver_positions": solver_positions}
        return load_agent(import_named(source), rules, sample=sample, **budgets)
    if not isinstance(source, str | os.PathLike):
        return _from_object(getattr(source, "__name__", type(source).__name__), source, rules, sample)
    name, is_text = os.fspath(source), isinstance(source, str)
    on_disk = os.path.exists(name)  # noqa: PTH110 (never raises)
    if is_text and name in BUILT_IN_AGENTS:
        if on_disk:
            warn(f"{name!r} means the built-in agent here. For the run or file of that name, write ./{name}")
        return _built_in(name, rules, sample, solver_positions if name == "solver" else hint_positions)
    if is_text and IMPORT_PATH.fullmatch(name):
        if not on_disk:
            return _from_object(name, import_named(Imported(name)), rules, sample)
        warn(f"{name!r} means the run or file of that name here, and nothing is imported")
    if is_text and not on_disk:
        advice = f"{did_you_mean(name, BUILT_IN_AGENTS)} Or give a run's folder, or module:name."
        raise SolitaireError(f"unknown agent {brief(name)}. {advice}")
    run = RunFolder(name) if os.path.isdir(name) else None  # noqa: PTH112
    weights = run.playing_weights() if run else read_weights(name)
    if weights.agent == "selfplay":
        agent = _from_value_weights(name, weights, rules, hint_positions)
    else:
        agent = _from_policy_weights(name, weights, rules, sample)
    return with_labels_of_run(agent, weights, run) if run and run.exists() else with_labels_of_weights(agent, weights)


def _built_in(name: str, rules: Rules, sample: bool, positions: int) -> Agent:
    if name in UNTRAINED_AGENTS:
        return _from_object(name, UNTRAINED_AGENTS[name](rules), rules, sample)
    if name in ("hint", "solver"):
        return _hint_agent(name, rules, HintPlayer(name == "solver", positions))
    return shipped_policy(name, rules, sample=sample)


def shipped_policy(name: str, rules: Rules, *, sample: bool = False) -> Agent:
    weights = read_weights(shipped_path(name, rules))
    weights.details["shipped"] = True
    return with_labels_of_weights(_from_policy_weights(name, weights, rules, sample), weights)


def _check_rules(name: str, trained_on: Rules, rules: Rules) -> None:
    if trained_on != rules:
        raise SolitaireError(f"{name} is for {trained_on.name}, whose rules differ from those of {rules.name}")


def _hint_agent(name: str, rules: Rules, player: HintPlayer) -> Agent:
    budget = f"{player.positions:,} positions a {'deal' if player.peek else 'turn'}"
    made = f"search, guided by {describe_guide(rules, player.net, peek=player.peek)}"
    return Agent(name=name, rules=rules, player=player, peeks=player.peek, budget=budget, made=made, _trusted=True)


def _check_game(name: str, weights: Weights, rules: Rules) -> None:
    if not weights.details.get("games"):
        _check_rules(name, weights.rules, rules)
    elif not are_for(weights, rules):
        raise SolitaireError(f"{name} is for the {weights.rules.family} family, and {rules.name} is not of that")


def _from_value_weights(name: str, weights: Weights, rules: Rules, positions: int) -> Agent:
    _check_game(name, weights, rules)
    with blame(name):
        net = ValueNet(rules, value_layers(weights, rules))
        return _hint_agent(name, rules, HintPlayer(False, positions, net))


def _from_policy_weights(name: str, weights: Weights, rules: Rules, sample: bool) -> Agent:
    _check_game(name, weights, rules)
    any_game = bool(weights.details.get("games"))
    with blame(name):
        # The policy checks its weights on a position of this game, so that no other family is compiled.
        policy = PpoPolicy(dataclasses.replace(weights, rules=rules), sample=sample, any_game=any_game)
        return _from_object(name, policy, rules, sample)


def is_agent(thing: Any) -> bool:
    return callable(thing) or isinstance(thing, Player | Planner | TextAgent)


def _from_object(name: str, thing: Any, rules: Rules, sample: bool) -> Agent:
    if isinstance(thing, type):
        try:
            thing = thing()
        except Exception as error:
            raise SolitaireError(f"{name} is a class, and making one without arguments raised {error!r}") from error
    metrics = getattr(thing, "metrics", None)
    curve = curve_of(read_metrics(metrics)) if isinstance(metrics, str | os.PathLike) and _is_curve(metrics) else {}
    if hasattr(thing, "_playing_weights"):  # a `TorchPolicy`, which this module must not import
        agent = _from_policy_weights(name, thing._playing_weights(), rules, sample)
        return dataclasses.replace(agent, made="from torch_policy, and perhaps trained further", _curve=curve)
    if is_sb3_model(thing) and not isinstance(thing, Player | Planner):
        thing = Sb3Policy(thing, rules, sample=sample)
    described: dict[str, Any] = {"name": name, "rules": rules, "made": str(getattr(thing, "made", "not stated"))}
    described["_curve"] = curve
    if isinstance(thing, Player):
        return Agent(**described, player=thing, budget=str(getattr(thing, "budget", "not stated")))
    plans = isinstance(thing, Planner)
    if not is_agent(thing):
        raise SolitaireError(
            f"{name} is neither a policy(observations, masks), a planner with plan(states, simulator), "
            "a player with choose(game), nor a text agent with reply(messages)"
        )
    options = getattr(thing, "env_options", {})
    check_keys(f"the env_options of {name}", options, Simulator(rules).env_options)
    checked = Simulator(rules, **options).env_options
    options = {key: checked[key] for key in options}
    if plans:
        budget = str(getattr(thing, "budget", "not stated"))
        return Agent(**described, planner=thing, env_options=options, budget=budget)
    if isinstance(thing, TextAgent) and callable(thing.reply):
        return Agent(**described, text=thing, env_options=options, budget=str(getattr(thing, "budget", "not stated")))
    sampled = sample and isinstance(thing, PpoPolicy | Sb3Policy)
    budget = str(getattr(thing, "budget", "no search, sampled" if sampled else "no search"))
    assumed = tuple(thing.assumed) if isinstance(thing, Sb3Policy) else ()
    for assumption in assumed:
        warn(f"{name}: {assumption}")
    return Agent(**described, policy=thing, env_options=options, budget=budget, assumed=assumed)


def _is_curve(metrics: PathLike) -> bool:
    """An agent may well have `metrics` for purposes of its own."""
    return os.fspath(metrics).endswith(".jsonl")
