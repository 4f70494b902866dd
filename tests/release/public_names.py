"""Lists the public functions, classes, arguments and flags of whichever version of the packages is imported.

After a release, record them: PYTHONPATH=tests python tests/release/public_names.py
"""

import contextlib
import importlib
import inspect
import io
import json
import re
from pathlib import Path

RECORD = Path(__file__).with_name("public_names.json")
MODULES = ("solitaire_env", "solitaire_env.wrappers", "solitaire_env.sb3", "solitaire_agents", "solitaire_agents.sb3")
COMMANDS = ("train", "evaluate", "solve", "play", "compile")


def is_ours(value):
    return getattr(value, "__module__", "").startswith("solitaire_")


def arguments_of(function):
    """Those that can be given by position, in order, and after a star those that need their names."""
    parameters = inspect.signature(function).parameters.values()
    by_name = [each.name for each in parameters if each.kind == each.KEYWORD_ONLY]
    return " ".join([*(each.name for each in parameters if each.name not in by_name), "*", *by_name])


def flags_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        importlib.import_module(f"solitaire_agents._commands.{command}").main(["--help"])
    return " ".join(["*", *sorted(set(re.findall(r"--[a-z][a-z.-]*[a-z]", text.getvalue())))])


def public_names():
    names = {f"solitaire-{command}": flags_of(command) for command in COMMANDS}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            names[name] = arguments_of(value) if is_ours(value) and inspect.isroutine(value) else "*"
            for owner in filter(is_ours, value.__mro__ if inspect.isclass(value) else ()):
                for member in (*vars(owner), *vars(owner).get("__annotations__", ())):
                    if member == "__init__" or not member.startswith("_"):
                        found = getattr(value, member, None)
                        is_method = inspect.isroutine(found) and is_ours(found)
                        names[f"{name}.{member}"] = arguments_of(found) if is_method else "*"
    return dict(sorted(names.items()))


if __name__ == "__main__":
    RECORD.write_text(json.dumps(public_names(), indent=1) + "\n")
