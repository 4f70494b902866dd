"""`solve`: is this position winnable, and by which moves? It peeks."""

import dataclasses
import numbers
import time
from typing import Literal

import numpy as np

from solitaire_env._core.moves import MAX_MOVES
from solitaire_env._game.game import Game, board_of
from solitaire_env._jit.hashes import empty_table, rehash, table_size
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, brief, check_integer, kernel_interrupts
from solitaire_env._seam.board import Board
from solitaire_env._seam.required import state_dtype
from solitaire_env._seam.solver import drop_detours, prove_lost, reorder, search_start, suits_net
from solitaire_env._search import best_first
from solitaire_env._search.net import ValueNet, solver_record

Verdict = Literal["won", "lost", "unknown"]

SOLVER_POSITIONS = 1_000_000
SOLVER_MEGABYTES = 2_000
MAX_POSITIONS = 2**31 - 2
_QUICK_PROOF_POSITIONS = 20_000
_PROBE_POSITIONS = 10_000
_PROBE_BYTES = 5 * 10**6
_POSITIONS_BEFORE_PROBES = 20_000
_EXPANSIONS_PER_SLICE = 2_000  # a few milliseconds, after which Python sees the clock and Ctrl-C


@dataclasses.dataclass(frozen=True)
class Solution:
    """What `solve` found.

    Attributes:
        verdict: "won"; "lost", which is proved; or "unknown", where a budget ran out.
        moves: When won, the whole line; otherwise empty.
        positions: How many positions the search stored.
    """

    verdict: Verdict
    moves: list[str]
    positions: int


def solve(
    game: Game,
    positions: int = SOLVER_POSITIONS,
    seconds: float | None = None,
    *,
    megabytes: int = SOLVER_MEGABYTES,
    net: ValueNet | None = None,
) -> Solution:
    """Search for a win, peeking at every card.

    Args:
        game: Where to start. It is left as it was.
        positions: The most to store. With this budget alone, results repeat exactly.
        seconds: The most time to search for, or None for no limit.
        megabytes: The most memory for the search.
        net: The network that orders the search. By default the one shipped for these rules, or for their family.

    Returns:
        The verdict, and for a win its moves.

    Raises:
        SolitaireError: For a budget out of range, or a net of another game.
    """
    meter.refuse_help("the solver")
    board = board_of(game, "the solver")
    positions = check_integer("positions", positions, 1, MAX_POSITIONS)
    megabytes = check_integer("megabytes", megabytes, 8)
    if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
        raise SolitaireError(f"seconds must be a number above 0, or None, not {brief(seconds)}")
    seconds = None if seconds is None else float(seconds)
    verdict, line, stored = solve_board(board, solver_record(board.rules, net), positions, seconds, megabytes)
    return Solution(verdict, board.write_line(line), stored)


@kernel_interrupts()
def solve_board(
    board: Board,
    net: Array,
    positions: int,
    seconds: float | None = None,
    megabytes: int = SOLVER_MEGABYTES,
    *,
    every_move: bool = True,
) -> tuple[Verdict, list[int], int]:
    """The verdict, the winning line as engine moves, and the positions stored.

    Unless `every_move`, it keeps to the moves that an environment offers, and "lost" means only that those cannot win.
    """
    lost, spent = prove_lost(board, min(positions // 4, _QUICK_PROOF_POSITIONS))
    if lost:
        return "lost", [], spent + 1
    tree = _Tree(board, net, positions - spent, every_move)
    status = tree.search(0)  # any compiling happens here, off the clock
    deadline = time.monotonic() + (np.inf if seconds is None else seconds)
    # Where most moves can be undone, one early mistake can leave millions of good-looking positions that all lose. So
    # a long search takes turns with probes: short searches from the start, each in another order.
    probes = 0
    most_probes = 0 if suits_net(board.rules) else positions // 4 // _PROBE_POSITIONS
    while status == best_first.SEARCHING and time.monotonic() < deadline and tree.make_room(megabytes * 10**6):
        is_probe_due = probes < most_probes and tree.stored >= _POSITIONS_BEFORE_PROBES + probes * _PROBE_POSITIONS
        if is_probe_due and tree.can_spare_probe(megabytes * 10**6):
            probes += 1
            probe = _Tree(board, net, _PROBE_POSITIONS, every_move, probes)
            if probe.finds_win():
                return "won", spell_tidily(board, probe.winning_moves()), spent + tree.stored + probe.stored
            spent += probe.stored
            tree.cut_budget(probe.stored)
            del probe  # its memory is the tree's again
        status = tree.search(_EXPANSIONS_PER_SLICE)
    if status == best_first.FOUND_WIN:
        return "won", spell_tidily(board, tree.winning_moves()), spent + tree.stored
    return "lost" if status == best_first.EXHAUSTED else "unknown", [], spent + tree.stored


def spell_tidily(board: Board, progress_moves: Array) -> list[int]:
    """The single moves that these progress moves stand for, tidied so that they remain a line of progress moves."""
    return drop_detours(board, board.copy().play_progress(reorder(board, progress_moves)))


class _Tree:
    """The search's memory, which starts small so that easy deals are quick."""

    def __init__(self, board: Board, net: Array, positions: int, every_move: bool, probe: int = 0) -> None:
        self._start = search_start(board)
        self._net = net
        self._search = best_first.new_search(board.rules, positions, every_move, probe)
        self._budget, self._stored = positions, self._search["nodes"]
        self._nodes = np.empty(min(positions, 2 * MAX_MOVES), best_first.NODE)
        self._table = empty_table(len(self._nodes))
        self._snapshots = np.empty(1024, state_dtype(board.rules))
        self._snapshots[0] = self._start.state[0]

    @property
    def stored(self) -> int:
        return int(self._stored[0])

    def search(self, expansions: int) -> int:
        arrays = (self._search, self._start.packed, self._net, self._nodes, self._snapshots, self._table)
        return best_first.run_search(*arrays, expansions)

    def finds_win(self) -> bool:
        """Search to the end of a probe's budget."""
        status = best_first.SEARCHING
        while status == best_first.SEARCHING and self.make_room(_PROBE_BYTES):
            status = self.search(_EXPANSIONS_PER_SLICE)
        return status == best_first.FOUND_WIN

    def can_spare_probe(self, byte_limit: int) -> bool:
        """Probes try only progress moves, so they are no use once this search has tried all of those."""
        has_budget = self.stored + _PROBE_POSITIONS <= self._budget
        return has_budget and not self._search["complete"][0] and self.make_room(byte_limit - _PROBE_BYTES)

    def cut_budget(self, positions: int) -> None:
        self._budget -= positions
        self._search["budget"] = self._budget

    def make_room(self, byte_limit: int) -> bool:
        """Grow whatever is nearly full, unless that would pass the limit."""
        nodes, snapshots = len(self._nodes), len(self._snapshots)
        if self.stored + MAX_MOVES > nodes:
            nodes = min(self._budget, nodes * 3 // 2)
        if self._search["snapshots"][0] == snapshots:
            snapshots = snapshots * 5 // 4
        slots = table_size(nodes)
        table_bytes = self._table.nbytes + (slots * 8 if slots > len(self._table) else 0)  # both live while it grows
        tree_bytes = nodes * self._nodes.itemsize + snapshots * self._snapshots.itemsize
        if self._search.nbytes + tree_bytes + table_bytes > byte_limit:
            return False
        self._nodes.resize(nodes, refcheck=False)
        self._snapshots.resize(snapshots, refcheck=False)
        if slots > len(self._table):
            larger = empty_table(nodes)
            rehash(self._table, larger)
            self._table = larger
        return True

    def winning_moves(self) -> Array:
        """The progress moves from the start to the last node, forced ones included."""
        tree = (self._start.state, self._start.packed, self._nodes, self.stored - 1)
        line = np.empty(MAX_MOVES, np.int64)
        while (count := best_first.list_line(*tree, line)) > len(line):
            line = np.empty(count, np.int64)
        return line[:count]
