"""Telling whether a user's function is still the method that trained some runs, without calling it."""

import contextlib
import dis
import functools
import hashlib
import importlib.util
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_OURS = ("solitaire_env", "solitaire_agents")
_SCRIPTS = ("__main__", "__mp_main__")
_PLAIN = (str, bytes, int, float, complex, types.NoneType, types.EllipsisType)
_BOOKKEEPING = ("__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__doc__", "__module__", "_abc_impl")


def digest_of_method(learn: Any) -> str:
    """Of its code, and of all that it refers to: its defaults, closure, globals, helpers, classes and their values.

    A library's functions and classes count by their names alone.
    """
    digest, package = hashlib.sha256(), _module_of(learn).partition(".")[0]
    waiting: list[Any] = [learn]
    met: dict[int, tuple[int, Any]] = {}  # this keeps each object alive, so that no other takes its id
    while waiting:
        thing = waiting.pop()
        if type(thing) in (*_PLAIN, bool):
            digest.update(thing if isinstance(thing, bytes) else f"{thing!a};".encode())
        elif id(thing) in met:
            digest.update(f"#{met[id(thing)][0]};".encode())
        else:
            if not isinstance(thing, tuple | frozenset):  # whether equal ones are shared varies with the compiler
                met[id(thing)] = len(met), thing
            parts = list(_parts_of(thing, package))
            digest.update(f"{type(thing).__name__}({len(parts)});".encode())
            waiting += parts
    return digest.hexdigest()[:16]


def _parts_of(thing: Any, package: str) -> Iterator[Any]:
    if isinstance(thing, types.ModuleType):
        yield thing.__name__
    elif isinstance(thing, type | types.FunctionType):
        yield thing.__qualname__
        is_users = _is_users(thing.__module__, package)
        if isinstance(thing, types.FunctionType):
            yield from _parts_of_function(thing, package) if is_users else _closure_of(thing)
        elif is_users:
            yield from (thing.__bases__, {key: part for key, part in vars(thing).items() if key not in _BOOKKEEPING})
    elif isinstance(thing, types.CodeType):
        yield from (thing.co_code, thing.co_consts, thing.co_names)
    elif isinstance(thing, types.MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, staticmethod | classmethod | property | functools.cached_property):
        yield from (getattr(thing, name, None) for name in ("__func__", "fget", "func"))
    elif type(thing) in (dict, types.MappingProxyType):
        yield from (part for pair in thing.items() for part in pair)
    elif type(thing) in (list, tuple):
        yield from thing
    elif isinstance(thing, set | frozenset):
        yield from sorted(thing, key=repr)
    elif isinstance(thing, np.ndarray) and thing.dtype != object:
        yield from (thing.dtype.str, thing.shape, thing.tobytes())
    else:
        yield from _state_of(thing)


def _parts_of_function(function: types.FunctionType, package: str) -> Iterator[Any]:
    steps = [step for code in _codes_in(function.__code__) for step in dis.get_instructions(code)]
    names = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, used, vars(function))
    yield from _closure_of(function)
    attributes = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD"))
    for module in used.values():
        if isinstance(module, types.ModuleType) and _is_users(module.__name__, package):
            yield {name: vars(module)[name] for name in attributes if name in vars(module)}


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _codes_in(inner)


def _closure_of(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # the variable has no value yet
            yield cell.cell_contents


def _state_of(thing: Any) -> list[Any]:
    """What a pickle of it would hold. A lock, a file or the like has nothing that makes a method what it is."""
    try:
        if "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor):
            return [thing.detach().cpu().double().numpy()]
        reduced = thing.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced, getattr(thing, "__wrapped__", None)]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
    except Exception:
        return [type(thing)]


def _module_of(learn: Any) -> str:
    while isinstance(learn, functools.partial):
        learn = learn.func
    return str(getattr(learn, "__module__", ""))


def _is_users(module: str | None, package: str) -> bool:
    """A method's own package is its user's even if it is installed."""
    top, file = str(module).partition(".")[0], getattr(sys.modules.get(str(module)), "__file__", None)
    if top in _OURS or top in sys.stdlib_module_names:
        return False
    return top in (package, *_SCRIPTS) or not file or not file.startswith(_library_folders())


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def helper_modules(learn: Any) -> dict[str, str]:
    """A digest of each of the user's modules that is loaded, since a method may reach one in ways that no code shows.

    Its own module is left out, so that a script can be edited to ask for more seeds.
    """
    own = _module_of(learn)
    names = [name for name in list(sys.modules) if name not in (own, *_SCRIPTS) and _is_users(name, own.split(".")[0])]
    return {name: digest for name in names if (digest := _digest_of_module(name))}


def edited_modules(digests: Mapping[str, str]) -> list[str]:
    """One that cannot be found is no longer in use, or else will be missed as soon as the method runs."""
    return [name for name, digest in digests.items() if _digest_of_module(name) not in (digest, None)]


def _digest_of_module(name: str) -> str | None:
    try:
        spec = importlib.util.find_spec(name)
        is_source = spec is not None and str(spec.origin).endswith(".py")
        source = Path(str(spec and spec.origin)).read_bytes() if is_source else None
    except (ImportError, AttributeError, ValueError, OSError):
        return None
    return None if source is None else hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]
