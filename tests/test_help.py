"""`help()` is enough: every public name says what it is, and names all that it takes and holds."""

import dataclasses
import functools
import inspect
import re

import pytest

import solitaire_agents
import solitaire_env

MODULES = (solitaire_env, solitaire_env.sb3, solitaire_env.wrappers, solitaire_agents)
PUBLIC = {name: thing for module in MODULES for name in module.__all__ if callable(thing := getattr(module, name))}


@pytest.mark.parametrize("name", PUBLIC)
def test_it_is_documented_and_typed(name):
    thing = PUBLIC[name]
    functions = [thing] if inspect.isfunction(thing) else []
    if inspect.isclass(thing):
        members = {key: value for key, value in vars(thing).items() if not key.startswith("_")}
        properties = {key for key, value in members.items() if isinstance(value, property | functools.cached_property)}
        functions += [
            getattr(thing, key) for key in members.keys() - properties if inspect.isroutine(getattr(thing, key))
        ]
        assert all(members[key].__doc__ for key in properties)
        fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        fields += getattr(thing, "_fields", [])
        if not fields and inspect.isfunction(vars(thing).get("__init__")) and not getattr(thing, "_is_protocol", False):
            fields = list(inspect.signature(thing).parameters)
        said = "\n".join(base.__doc__ for base in thing.__mro__ if base is thing or dataclasses.is_dataclass(base))
        assert not [key for key in fields if key[0] != "_" and not re.search(rf"^ +{key}: ", said, re.M)]
    for function in functions:
        assert function.__doc__, function
        for parameter in inspect.signature(function).parameters.values():
            if parameter.name != "self":
                assert parameter.annotation is not parameter.empty
                assert "Args:" not in function.__doc__ or f"{parameter.name}: " in function.__doc__


@pytest.mark.parametrize("name", ["SolitaireEnv", "SolitaireVectorEnv", "Simulator", "make_vec_env"])
def test_options_are_explicit_and_alike_everywhere(name):
    parameters = inspect.signature(PUBLIC[name]).parameters
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())
    for option, default in solitaire_env.SolitaireEnv("klondike").env_options.items():
        is_by_game = name == "make_vec_env" and option in ("actions", "observation")  # Any-v0 has other defaults
        assert parameters[option].default == (None if is_by_game else default)
