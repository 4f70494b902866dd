"""A Gymnasium id for each named game, one for users' own rules, and one for many games at once."""

import gymnasium
from gymnasium.envs.registration import EnvSpec

from solitaire_env._core.catalogue import CATALOGUE

_SPELLINGS = {"freecell": "FreeCell", "tripeaks": "TriPeaks", "ii": "II"}  # not in title case


def id_of(game: str) -> str:
    return f"Solitaire/{''.join(_SPELLINGS.get(word, word.title()) for word in game.split('-'))}-v0"


def register_environments() -> None:
    """`gymnasium.register` would read the whole registry for each id, and so slow every import."""
    one = {"entry_point": "solitaire_env:SolitaireEnv", "vector_entry_point": "solitaire_env:SolitaireVectorEnv"}
    many = {"entry_point": f"{__package__}.any_env:AnyEnv", "vector_entry_point": f"{__package__}.any_env:AnyVectorEnv"}
    specs = [EnvSpec(id_of(game), **one, kwargs={"rules": game}) for game in CATALOGUE]  # type: ignore[arg-type]
    specs += [EnvSpec(id_of("custom"), **one), EnvSpec(id_of("any"), **many)]  # type: ignore[arg-type]
    gymnasium.registry.update({spec.id: spec for spec in specs})
