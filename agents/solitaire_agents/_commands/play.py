"""`solitaire-play`."""

import dataclasses
from pathlib import Path

from solitaire_agents._commands.shell import command, read_flags
from solitaire_agents._evaluation.playing import play_player, play_policy
from solitaire_agents._evaluation.report_folder import GAMES, Record, ReportFolder, read_records
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.loading import load_agent
from solitaire_env import Rules, SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_integer
from solitaire_env._plumbing.files import blame, check_writable
from solitaire_env._view.session import Session, daily_deal, random_deal
from solitaire_env._view.store import Store
from solitaire_env._view.table import Settings, Table


@dataclasses.dataclass(frozen=True)
class Flags:
    """Play solitaire in a window, or watch an agent. With no flags, it goes on with your last game."""

    game: str | None = None
    """A game's name or rules file."""
    deal: int | None = None
    """A deal number. With --replay, the deal or position index to show."""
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
    if flags.daily and flags.deal is not None:
        raise SolitaireError("give --daily or --deal, not both")
    if flags.gif and not (flags.watch or flags.replay):
        raise SolitaireError("--gif needs a game to save: add --watch AGENT or --replay FILE")
    if flags.gif:
        check_writable(flags.gif)
    store = Store()
    settings = store.settings()
    if not (flags.watch or flags.replay):
        _show(Session(store, _table_to_play(flags, store, settings)))
        return

    rules, record = _find_game(flags, flags.replay) if flags.replay else _watch(flags, settings)
    start = Start.of_record(record)
    with blame(flags.replay):
        moves = Table(rules, start, settings, record["moves"]).moves
    if flags.gif:
        from solitaire_agents._commands.gif import save_gif

        save_gif(flags.gif, start.game(rules), moves, flags.card_width)
        print(f"Saved {record['agent']}'s {len(moves)} moves to {flags.gif}")
        return
    byline = f"{record['agent']}{' (peeks)' * bool(record.get('peeks') or record['agent'] == 'solver')}"
    session = Session(store, Table(rules, start, settings), moves, byline)
    session.running = not flags.replay
    _show(session)


def _show(session: Session) -> None:
    from solitaire_env._view.app import App

    app = App(session)
    if session.script is None:
        session.store.save(session.table)
    app.run()


def _chosen_deal(flags: Flags) -> int | None:
    return daily_deal() if flags.daily else flags.deal


def _table_to_play(flags: Flags, store: Store, settings: Settings) -> Table:
    """The saved game, unless it is won or the flags ask for another."""
    saved, deal = store.table(settings), _chosen_deal(flags)
    rules = load_rules(flags.game or (saved.game.rules if saved else "double-minerva"))
    if saved and not saved.game.won and saved.game.rules == rules and deal in (None, saved.game.deal):
        return saved
    return Table(rules, Start(random_deal(rules, settings) if deal is None else deal), settings)


def _watch(flags: Flags, settings: Settings) -> tuple[Rules, Record]:
    agent, deal = load_agent(flags.watch, flags.game or "double-minerva"), _chosen_deal(flags)
    start = Start(random_deal(agent.rules, settings) if deal is None else deal)
    record = play_player(agent, start, 0) if agent.policy is None else play_policy(agent, [start], 0)[0]
    return agent.rules, {**record, "peeks": agent.peeks}


def _find_game(flags: Flags, replay: str) -> tuple[Rules, Record]:
    path = Path(replay) / GAMES if Path(replay).is_dir() else Path(replay)
    # A report's settings hold its rules, so that games of a user's own rules replay without their file.
    reported = (
        ReportFolder(path.parent).read("settings.json")["games"] if path.with_name("settings.json").exists() else {}
    )
    rules = None if flags.game is None else load_rules(reported.get(flags.game, {}).get("rules") or flags.game)
    for record in read_records(path):
        game = reported.get(str(record["game"]), {})
        wanted = {"game": rules and rules.name, "agent": flags.watch, "number": _chosen_deal(flags)}
        found = {"game": record["game"], "agent": record["agent"], "number": Start.of_record(record).number}
        if all(wanted[key] in (None, found[key]) for key in wanted):
            peeks = game.get("agents", {}).get(str(record["agent"]), {}).get("peeks")
            return load_rules(game.get("rules") or rules or record["game"]), {**record, "peeks": peeks}
    raise SolitaireError(f"{path} has no game that matches --game, --deal and --watch")
