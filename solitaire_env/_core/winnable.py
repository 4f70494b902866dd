"""The shipped lists of training deals that the solver has won."""

import functools
from pathlib import Path

from solitaire_env._core.rules import Rules
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._plumbing.files import read_json

_FOLDER = Path(__file__).parent.parent / "data" / "winnable"


@functools.cache
def winnable_deals(rules: Rules) -> tuple[int, ...]:
    name = rules.built_in
    if name is None:
        raise SolitaireError(
            f"no winnable deals ship for {rules.name}. Find some with `solitaire-solve --game FILE --split train "
            "--deals 1000 --save-winnable winnable.json`, and pass that file's list as `deals`."
        )
    return tuple(read_json(_FOLDER / f"{name}.json")["deals"])
