"""`open_window`: the table where people play and watch."""

from collections.abc import Sequence

from solitaire_env._core.rules import RulesSource, load_rules
from solitaire_env._game.game import Game, board_of
from solitaire_env._plumbing.errors import SolitaireError, check_flag


def open_window(
    game: Game | RulesSource | None = None,
    deal: int | None = None,
    *,
    replay: Sequence[str] | None = None,
    caption: str = "replay",
    running: bool = False,
) -> None:
    """Let a person play, or watch a line of moves, until they close the window. It needs the `render` extra.

    Args:
        game: A `Game` to start from, which is left as it is. Or a game's name or rules, or None for the one last
            played: the saved game then goes on, unless it is won or is another.
        deal: With a name or rules, the deal to play; by default a random one.
        replay: Moves to step through from the start, which the person can take over from.
        caption: Whose moves those are, for the status line.
        running: Whether the replay starts by itself.

    Raises:
        SolitaireError: For an illegal move in `replay`, or where there is no display.
        ImportError: Without pygame-ce.
    """
    from solitaire_env._window.app import App
    from solitaire_env._window.session import Session, Store, random_deal
    from solitaire_env._window.tabletop import Tabletop

    store = Store()
    settings = store.settings()
    if isinstance(game, Game):
        if deal is not None:
            raise SolitaireError("give a Game or a deal number, not both")
        board_of(game, "the window")
        tabletop = Tabletop(game, settings)
    else:
        saved = store.tabletop(settings) if replay is None else None
        rules = load_rules(game or (saved.game.rules if saved else "double-minerva"))
        if saved and not saved.game.won and saved.game.rules == rules and deal in (None, saved.game.deal):
            tabletop = saved
        else:
            tabletop = Tabletop(Game(rules, random_deal(rules, settings) if deal is None else deal), settings)
    script = None if replay is None else Tabletop(tabletop.start, settings, replay).moves
    session = Session(store, tabletop, script, caption)
    session.running = script is not None and check_flag("running", running)
    app = App(session)
    if script is None:
        store.save(tabletop)
    app.run()
