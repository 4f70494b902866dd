"""All that `solitaire_agents` uses of this package, beyond its public names and `_plumbing/`."""

from solitaire_env._core import places, token_table
from solitaire_env._core.catalogue import game_called, suggest_games
from solitaire_env._core.counting import check_deals_played
from solitaire_env._core.deals import SPLITS
from solitaire_env._core.rule_sets import is_list, load_games, names_rule_set
from solitaire_env._core.rules import listed_name
from solitaire_env._core.weights import Tensors, Weights, read_weights, write_weights
from solitaire_env._game.game import count_unseen
from solitaire_env._jit.declare import compiles, entry, kernel, named, record_dtype
from solitaire_env._jit.intrinsics import count_bits, record_at, scratch, trailing_zeros
from solitaire_env._jit.lanes import as_float32, lane_numbers, lanes_at, write_lanes
from solitaire_env._puzzles.blind import best_blind_answer
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES
from solitaire_env._puzzles.lists import EDITION, LISTED, edition_of, listed_puzzles
from solitaire_env._puzzles.puzzle import judge
from solitaire_env._replies.markup import CutOff, text_in
from solitaire_env._search.analysis import QUICK_POSITIONS, Playouts
from solitaire_env._search.hint import default_positions, forget_plans
from solitaire_env._search.net import FamilyNet, describe_guide, value_layers
from solitaire_env._search.optimisers import MUON_RATE, orthogonalised, with_momentum
from solitaire_env._search.reranker.trainer import RerankerTrainer
from solitaire_env._search.solver import MAX_POSITIONS
