"""A sitting at the table: choosing games, hints, replays and the status line, and what of it survives a restart."""

import dataclasses
import os
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from solitaire_env._core.deals import TRAINING_DEALS, check_deal
from solitaire_env._core.rules import Rules, load_rules
from solitaire_env._game.game import Game
from solitaire_env._plumbing.errors import AlreadyRead, SolitaireError, check_flag, check_format, check_keys
from solitaire_env._plumbing.files import read_json, write_json
from solitaire_env._search.hint import Advice, hint
from solitaire_env._search.winnable import first_won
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


_SHORT_DEALS = range(TRAINING_DEALS.start, 10**9)  # numbers that a person can pass on
_DEALS_TRIED = 200  # for one that can be won, while the player waits


def random_deal(rules: Rules, settings: Settings) -> int:
    deals = random.sample(_SHORT_DEALS, _DEALS_TRIED)
    return first_won(rules, deals, 1)[0] if settings.winnable else deals[0]


class Session:
    """While `script` holds a recorded game, the table steps through it; otherwise a person plays."""

    def __init__(self, store: Store, tabletop: Tabletop, script: Sequence[str] | None = None, byline: str = "") -> None:
        self.store, self.tabletop, self.script, self._byline = store, tabletop, script, byline
        self.running = False  # the replay steps by itself
        self.advice: Advice | None = None
        self.message, store.trouble = store.trouble, ""
        self._pending_hint: Future[Advice | None] | None = None

    @property
    def settings(self) -> Settings:
        return self.tabletop.settings

    @property
    def rules(self) -> Rules:
        return self.tabletop.game.rules

    def changed(self) -> None:
        """Call after anything changes the table or the settings."""
        self.advice = self._pending_hint = None
        if self.script is None:
            self.store.save(self.tabletop)
        self.message, self.store.trouble = self.store.trouble, ""

    def deal(self, rules: Rules, number: int | None = None) -> None:
        try:
            number = random_deal(rules, self.settings) if number is None else check_deal(number)
        except SolitaireError as error:
            self.message = str(error)
            return
        self.tabletop, self.script = Tabletop(Game(rules, number), self.settings), None
        self.changed()

    def restart(self) -> None:
        self.tabletop = Tabletop(self.tabletop.start, self.settings)
        self.changed()

    def undo(self) -> None:
        if self.tabletop.undo():
            self.changed()

    def toggle(self, setting: str) -> None:
        setattr(self.settings, setting, not getattr(self.settings, setting))
        self.changed()

    def seek(self, count: int) -> None:
        """Show the replay after this many moves."""
        assert self.script is not None
        count = max(0, min(count, len(self.script)))
        while len(self.tabletop.moves) > count:
            self.tabletop.undo()
        for move in self.script[len(self.tabletop.moves) : count]:
            self.tabletop.play(move)
        self.running &= count < len(self.script)
        self.changed()

    def take_over(self) -> None:
        self.script, self.running = None, False
        self.changed()

    def ask_for_hint(self) -> None:
        """Start a search, in a thread so that the window stays alive. `tick` collects it."""
        if self._pending_hint is not None:
            return
        pending = self._pending_hint = Future()
        game, peek = self.tabletop.game.copy(), self.settings.hint_peeks
        self.message = "Looking for a hint..."

        def search() -> None:
            try:
                pending.set_result(hint(game, peek))
            except Exception as error:
                pending.set_exception(error)

        threading.Thread(target=search, daemon=True).start()

    def tick(self, *, step: bool) -> bool:
        """Collect a finished hint or, if it is time to `step`, make a move that is due. Returns whether it did."""
        if self._pending_hint is not None and self._pending_hint.done():
            self.advice = self._pending_hint.result()
            self._pending_hint = None
            self.message = self._describe_hint()
        elif step and self.running:
            self.seek(len(self.tabletop.moves) + 1)
        elif step and self.script is None and self.tabletop.complete_a_move():
            self.changed()
        else:
            return False
        return True

    def _describe_hint(self) -> str:
        how = "peeked at hidden cards" if self.settings.hint_peeks else "did not peek"
        if self.advice is None:
            return f"The hint finds no way to make progress. It {how}."
        return f"Hint: {self.advice.move}, {'a proven win' if self.advice.wins else 'not a proven win'}. It {how}."

    def status(self) -> str:
        start, played = self.tabletop.start, len(self.tabletop.moves)
        where = "a given position" if start.deal is None else f"deal {start.deal}"
        moves = f"{played} moves" if self.script is None else f"{self._byline}: move {played} of {len(self.script)}"
        return f"{self.rules.title}, {where}, {moves}"

    def notice(self) -> str:
        game = self.tabletop.game
        if game.won:
            return f"Won in {len(self.tabletop.moves)} moves!"
        return "Stuck: no card can move. Undo, restart or deal again." if game.stuck else ""
