"""`solitaire-play`."""

import dataclasses
import random
import threading
from pathlib import Path

from solitaire_agents._commands.shell import command, read_flags
from solitaire_agents._evaluation.conversations import Transcript, converse
from solitaire_agents._evaluation.games import SOLVER, Limits, play_games
from solitaire_agents._evaluation.log import GAMES, Record, read_records, read_settings
from solitaire_agents._evaluation.starts import Start, microsoft_start
from solitaire_agents._policies.loader import load_agent
from solitaire_agents._stored.schemas import Line
from solitaire_env import TRAINING_DEALS, Rules, SolitaireError, daily_deal, load_rules, open_window
from solitaire_env._plumbing.errors import check_integer
from solitaire_env._plumbing.files import as_text, blame, check_writable


@dataclasses.dataclass(frozen=True)
class Flags:
    """Play solitaire in a window, or watch an agent. With no flags, it goes on with your last game."""

    game: str | None = None
    """A game's name or rules file."""
    deal: int | None = None
    """A deal number. With --replay, the deal or position index to show."""
    microsoft: int | None = None
    """One of Microsoft's FreeCell deals by its number, for a --game with that layout."""
    daily: bool = False
    """Today's deal, the same for everyone on a UTC date."""
    watch: str | None = None
    """An agent to watch: a built-in one, a run's folder or module:name. With --replay, whose game to show."""
    replay: str | None = None
    """A games.jsonl, or its report's folder. Shows the first game that matches --game, --deal and --watch."""
    gif: str | None = None
    """Save the watched or replayed game to this file, with no window."""
    card_width: int = 56
    """In the GIF, in pixels."""


@command
def main(arguments: list[str]) -> None:
    flags = read_flags(Flags, arguments)
    check_integer("--card-width", flags.card_width, 16, 300)
    if flags.daily + (flags.deal is not None) + (flags.microsoft is not None) > 1:
        raise SolitaireError("give only one of --daily, --deal and --microsoft")
    if flags.microsoft is not None and (flags.game is None or flags.replay):
        raise SolitaireError("--microsoft needs --game, and no --replay")
    if flags.gif and not (flags.watch or flags.replay):
        raise SolitaireError("--gif needs a game to save: add --watch AGENT or --replay FILE")
    if flags.gif:
        check_writable(flags.gif)
    if not (flags.watch or flags.replay):
        if flags.game is not None and flags.microsoft is not None:
            rules = load_rules(flags.game)
            open_window(microsoft_start(rules, flags.microsoft).game(rules))
        else:
            open_window(flags.game, _chosen_deal(flags))
        return

    rules, record = _find_game(flags, flags.replay) if flags.replay else _watch(flags)
    with blame(flags.replay):
        start = Start.of_record(record).game(rules)
        moves = list(map(start.copy().play, record["moves"]))
    if flags.gif:
        from solitaire_agents._commands.gif import save_gif

        save_gif(flags.gif, start, moves, flags.card_width)
        print(f"Saved {record['agent']}'s {len(moves)} moves to {flags.gif}")
        return
    peeks = record.get("peeks") or record["agent"] == SOLVER
    caption = f"{record['agent']} (peeks)" if peeks else record["agent"]
    open_window(start, replay=moves, caption=as_text(caption), running=not flags.replay)


def _chosen_deal(flags: Flags) -> int | None:
    return daily_deal() if flags.daily else flags.deal


def _watch(flags: Flags) -> tuple[Rules, Record]:
    agent, deal = load_agent(flags.watch, flags.game or "double-minerva"), _chosen_deal(flags)
    start = Start(random.randrange(TRAINING_DEALS.start, 10**9) if deal is None else deal)  # short enough to pass on
    start = start if flags.microsoft is None else microsoft_start(agent.rules, flags.microsoft)
    if agent.text is not None:
        record = converse(agent, start, Limits(), Transcript(), threading.Event())
    else:
        record = play_games(agent, [start], 0, Limits())[0]
    return agent.rules, {**record, "peeks": agent.peeks}


def _find_game(flags: Flags, replay: str) -> tuple[Rules, Record]:
    path = Path(replay) / GAMES if Path(replay).is_dir() else Path(replay)
    # A report's settings hold its rules, so that games of a user's own rules replay without their file.
    reported = (read_settings(path.parent) or {}).get("games", {})
    if isinstance(reported, list):
        raise SolitaireError(f"{path.parent} is a report on puzzles, and this needs one on whole games")
    rules = None if flags.game is None else load_rules(reported.get(flags.game, {}).get("rules") or flags.game)
    for record in read_records(path, Line):
        game = reported.get(str(record["game"]), {})
        wanted = {"game": rules and rules.name, "agent": flags.watch, "number": _chosen_deal(flags)}
        found = {"game": record["game"], "agent": record["agent"], "number": Start.of_record(record).number}
        if all(wanted[key] in (None, found[key]) for key in wanted):
            peeks = game.get("agents", {}).get(str(record["agent"]), {}).get("peeks")
            return load_rules(game.get("rules") or rules or record["game"]), {**record, "peeks": peeks}
    raise SolitaireError(f"{path} has no game that matches --game, --deal and --watch")
