"""`analyse`: how often the hint wins after each move, from playouts on guesses at the unseen cards that all share.

The best move is picked by one set of guesses, and every figure comes from another. The move that does best on any one
set has had more than its share of luck there, so figures from the same set would flatter it.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from solitaire_env._core.moves import Step
from solitaire_env._core.places import CELL
from solitaire_env._core.rules import Rules
from solitaire_env._game.game import Game, board_of
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_integer, kernel_interrupts
from solitaire_env._plumbing.intervals import paired_counts, paired_interval, wilson_interval
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import legal_move
from solitaire_env._search.hint import Line, Settings, fair_line
from solitaire_env._search.net import ValueNet, record_for
from solitaire_env._search.solver import MAX_POSITIONS

QUICK_POSITIONS = 512  # the largest budget at which the hint does not look past a reveal
_ROUND = 10  # of guesses, after which moves may be dropped
_MOST_PLANS = 20_000


class Playouts:
    """The fair hint's games, move for move. Games that meet share the work from there on."""

    def __init__(self, rules: Rules, positions: int, net: ValueNet | None = None) -> None:
        self._settings = Settings(rules, False, positions, net, every_move=True)
        self._lines: dict[int, Line] = {}  # by what a fair player sees

    def finish(self, game: Game) -> tuple[list[str], Board]:
        """The moves that it plays from here, and where they end."""
        start = board_of(game, None)
        end = start.copy()
        return start.write_line(move for turn in self.turns(end) for move in turn), end

    def compare(self, game: Game, moves: Sequence[str], playouts: int, seed: int) -> Array:
        """Whether it wins after each of these moves, on each guess: bool (guesses, moves)."""
        board = board_of(game, None).resampled(0)
        legal = [legal_move(board, move)[0] for move in moves]
        seeds = _seeds(board, np.random.SeedSequence(seed), playouts)
        return np.array([self.wins(guess, legal) for guess in map(board.resampled, seeds)])

    def wins(self, guess: Board, moves: Iterable[int]) -> list[bool]:
        """Whether it wins after each of these moves."""
        known, wins = dict[int, bool](), []  # by position
        for board in map(guess.after, moves):
            passed = []
            for _ in self.turns(board):
                passed.append(board.key(peek=True))
                if passed[-1] in known:
                    break
            wins.append(known.get(passed[-1], board.won))
            known |= dict.fromkeys(passed, wins[-1])
        return wins

    def turns(self, board: Board) -> Iterator[list[int]]:
        """Play each, and then yield its moves. The last goes on to the end of the game."""
        line = None
        while line is None or not line.is_final:
            if len(self._lines) == _MOST_PLANS:
                self._lines.clear()
            if (line := self._lines.get(key := board.key(peek=False))) is None:
                with kernel_interrupts():
                    line = self._lines[key] = fair_line(board.resampled(0), self._settings)
            yield line.moves[: board.play_line(line.moves, stops_at_reveal=not line.is_final)]


@dataclasses.dataclass(frozen=True)
class Option:
    """A move, as `analyse` judges it. Its intervals are at 95%, and have no width where nothing is left to chance.

    Attributes:
        move: A legal move.
        win_rate: The share of the hint's games from there that it won.
        interval: Of that share.
        behind: The first option's win rate less this one's, on the same guesses. Since the first was picked on other
            guesses, a move that is about as good may come out below zero.
        behind_interval: Of that difference.
        playouts: How many games these figures are from. A move that was clearly behind has few.
    """

    move: str
    win_rate: float
    interval: tuple[float, float]
    behind: float
    behind_interval: tuple[float, float]
    playouts: int


def analyse(
    game: Game, playouts: int = 200, seed: int = 0, *, positions: int = QUICK_POSITIONS, net: ValueNet | None = None
) -> list[Option]:
    """Judge every legal move by how often the fair hint goes on to win. It reads no unseen card, so those may be "??".

    Args:
        game: The game to analyse. No move is played.
        playouts: The games behind each good move's figures. Up to half as many again are played to pick the best.
        seed: For the guesses at the unseen cards.
        positions: The hint's budget in those games.
        net: The network that guides it. By default the one shipped for these rules, or for their family.

    Returns:
        The best move, and then the others from the least far behind.

    Raises:
        SolitaireError: For a number out of range, or a net of another game.
    """
    meter.refuse_help("the hint")
    board, playouts = board_of(game, None).resampled(0), check_integer("playouts", playouts, 1, 1_000_000)
    entropy = np.random.SeedSequence(check_integer("the seed", seed, 0))
    record_for(board.rules, net)  # which refuses a wrong net
    hint = Playouts(board.rules, check_integer("positions", positions, 1, MAX_POSITIONS), net)
    if not (legal := board.legal_moves()):
        return []
    is_certain = _is_certain(board)
    racing, judging = (_seeds(board, own, playouts) for own in entropy.spawn(2))
    stand_ins = _stand_ins(board, legal)
    best, dropped_after = _race(hint, board, [*dict.fromkeys(stand_ins)], racing[: -(-len(racing) // 2)])
    wins: dict[int, list[bool]] = {move: [] for move in stand_ins}
    for count, guess in enumerate(map(board.resampled, judging)):
        running = [move for move in wins if count < dropped_after.get(move, playouts)]
        for move, won in zip(running, hint.wins(guess, running), strict=True):
            wins[move].append(won)
    options = [
        _option(str(step), np.array(wins[move]), np.array(wins[best]), is_best=move == best, is_certain=is_certain)
        for step, move in zip(board.steps_of(legal), stand_ins, strict=True)
    ]
    order = sorted(range(len(legal)), key=lambda n: (stand_ins[n] != best, options[n].behind))
    return [options[n] for n in order]


def _is_certain(board: Board) -> bool:
    return int(np.count_nonzero(board.unseen)) <= 1


def _seeds(board: Board, entropy: np.random.SeedSequence, count: int) -> list[int]:
    """For so many guesses, or for the only one that there is."""
    return entropy.generate_state(1 if _is_certain(board) else count, np.uint64).view(np.int64).tolist()


def _stand_ins(board: Board, moves: Sequence[int]) -> list[int]:
    """For each move, the first that is the same but for which empty pile or free cell it fills."""
    stacks, firsts = board.stacks(peek=False), dict[object, int]()

    def essence(move: int, step: Step) -> object:
        has_room = CELL <= step.target < CELL + board.rules.cells or step.target < len(board.rules.piles)
        is_filling = has_room and not stacks[step.target]
        return (step._replace(target=0), board.after(move).settled_key()) if is_filling else move

    return [firsts.setdefault(essence(*each), each[0]) for each in zip(moves, board.steps_of(moves), strict=True)]


def _race(hint: Playouts, board: Board, moves: list[int], seeds: list[int]) -> tuple[int, dict[int, int]]:
    """The move that wins most, and after how many guesses each move that fell clearly behind was dropped."""
    # Among equals, the hint's own choice leads.
    own = next(hint.turns(board.copy()))[:1]
    running, dropped_after = sorted(moves, key=lambda move: [move] != own), dict[int, int]()
    wins = np.empty((0, len(running)), bool)
    while len(running) > 1 and len(wins) < len(seeds):
        guesses = map(board.resampled, seeds[len(wins) : len(wins) + _ROUND])
        wins = np.concatenate([wins, [hint.wins(guess, running) for guess in guesses]])
        leader = wins[:, wins.sum(axis=0).argmax()]
        is_kept = [paired_interval(*paired_counts(leader, column))[0] <= 0 for column in wins.T]
        dropped_after |= {move: len(wins) for move, kept in zip(running, is_kept, strict=True) if not kept}
        running, wins = [move for move in running if move not in dropped_after], wins[:, is_kept]
    return running[wins.sum(axis=0).argmax()], dropped_after


def _option(move: str, wins: Array, best_wins: Array, *, is_best: bool, is_certain: bool) -> Option:
    shared = best_wins[: len(wins)]
    rate, behind = float(wins.mean()), float(shared.mean() - wins.mean())
    interval = (rate, rate) if is_certain else wilson_interval(int(wins.sum()), len(wins))
    behind_interval = (behind, behind) if is_certain or is_best else paired_interval(*paired_counts(shared, wins))
    return Option(move, rate, interval, behind, behind_interval, len(wins))
