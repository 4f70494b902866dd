"""What survives a restart: the settings, and the game in progress."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from solitaire_env._core.deals import check_deal
from solitaire_env._core.rules import load_rules
from solitaire_env._game.game import Game
from solitaire_env._plumbing.errors import AlreadyRead, SolitaireError, check_flag, check_format, check_keys
from solitaire_env._plumbing.files import read_json, write_json
from solitaire_env._window.tabletop import Settings, Tabletop

STORE_FORMAT = 1

Stored = TypeVar("Stored")


class Store:
    """Nothing here stops play. A file that can't be read is set aside, and `trouble` says so."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("SOLITAIRE_STATE_DIR") or platformdirs.user_state_dir("solitaire-env"))
        self.trouble = ""

    def settings(self) -> Settings:
        def parse(stored: dict[str, Any]) -> Settings:
            check_keys("the settings", stored, ["format", *vars(Settings())])
            return Settings(**{key: check_flag(key, value) for key, value in stored.items() if key != "format"})

        return self._read("settings.json", parse) or Settings()

    def tabletop(self, settings: Settings) -> Tabletop | None:
        def parse(stored: dict[str, Any]) -> Tabletop:
            rules = load_rules(dict(stored["rules"]))
            if "deal" in stored:
                start = Game(rules, check_deal(stored["deal"]))
            else:
                start = Game.from_position(rules, AlreadyRead(stored["start"]))
            tabletop = Tabletop(start, settings, stored["moves"])
            if sorted(stored["foundations"]) != sorted(tabletop.tops):
                raise SolitaireError("its foundations do not follow from its moves")
            tabletop.tops = stored["foundations"]
            return tabletop

        return self._read("game.json", parse)

    def save(self, tabletop: Tabletop) -> None:
        start = tabletop.start
        game = {
            "rules": tabletop.game.rules.to_dict(),
            **({"start": start.position(), "index": 0} if start.deal is None else {"deal": start.deal}),
            "moves": tabletop.moves,
            "foundations": tabletop.tops,
        }
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for name, stored in (("settings.json", dataclasses.asdict(tabletop.settings)), ("game.json", game)):
                write_json(self._folder / name, {"format": STORE_FORMAT, **stored})
        except OSError as error:
            self.trouble = f"This game is not being saved: {error}"

    def _read(self, name: str, parse: Callable[[dict[str, Any]], Stored]) -> Stored | None:
        path = self._folder / name
        if not os.path.exists(path):  # noqa: PTH110 (never raises)
            return None
        try:
            stored = read_json(path)
            check_keys(name, stored, None)
            check_format(name, stored, STORE_FORMAT)
            return parse(stored)
        except (KeyError, TypeError, ValueError) as error:
            self.trouble = f"Could not use {name}: {error}"
        try:
            path.replace(path.with_suffix(".damaged"))
            self.trouble += f". It is kept as {path.with_suffix('.damaged').name}."
        except OSError:
            pass
        return None
