import hashlib
import itertools
import json
import random
import re
import statistics
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solitaire_env import Game, Puzzle, SolitaireError, puzzles
from solitaire_env._puzzles.blind import best_blind_answer
from solitaire_env._puzzles.maker import shape_of, split_of
from support.exhaustive import winnable
from support.families import wins

GAMES = ("freecell", "bakers-game", "golf", "black-hole", "pyramid")
KINDS, LEVELS = ("line", "move"), range(1, 6)
PINNED = {"test": "e6fa5c7592d486fe", "validation": "c5d8c31c9ff2276c"}


def start(puzzle):
    return Game.from_position(puzzle.rules, puzzle.position)


def answer(moves):
    return "Answer: " + ", ".join(moves)


@pytest.mark.parametrize("split", PINNED)
def test_the_lists_and_their_prompts_never_change_and_share_no_shape(split):
    digest = hashlib.sha256()
    for game, kind, level in itertools.product(GAMES, KINDS, LEVELS):
        listed = puzzles(game, level, split=split, kind=kind)
        boards = [start(puzzle)._board for puzzle in listed]
        assert len(set(map(shape_of, boards))) == 100 and set(map(split_of, boards)) == {split}
        digest.update(json.dumps([(each.prompt, each.winning_moves) for each in listed]).encode())
    assert digest.hexdigest()[:16] == PINNED[split]


@pytest.mark.parametrize("game", GAMES)
def test_lines_win_by_the_reference_and_lengthen_from_level_to_level(game):
    lengths = []
    for level in LEVELS:
        listed = puzzles(game, level, split="validation")
        for puzzle in [*listed[:5], *puzzles(game, level, 1)]:
            assert wins(puzzle.rules, puzzle.position, puzzle.solution) and puzzle.score(answer(puzzle.solution)) == 1
        lengths.append(statistics.mean(len(puzzle.solution) for puzzle in listed))
    assert lengths == sorted(lengths) and 9 <= lengths[0] <= 13 and lengths[-1] >= 50


@pytest.mark.parametrize("game", GAMES)
def test_a_plain_search_agrees_on_every_move(game):
    decided = 0
    for puzzle in [*puzzles(game, 1, 8, "validation", "move"), *puzzles(game, 2, 2, kind="move")]:
        legal = start(puzzle).legal_moves()
        assert 0 < 3 * len(puzzle.winning_moves) <= len(legal) and ", ".join(legal) in puzzle.prompt
        for move in legal:
            (after := start(puzzle)).play(move)
            assert puzzle.score(f"Answer: {move}") == (move in puzzle.winning_moves)
            verdict = winnable(after)
            assert verdict in (None, move in puzzle.winning_moves)
            decided += verdict is not None
        assert puzzle.score(answer(puzzle.solution)) == 1 and puzzle.score(answer(legal)) == 0
        assert puzzle.score(f"Answer: {puzzle.solution[0]} or {legal[0]} or {legal[1]}") == 0
    assert decided > 25


@pytest.mark.parametrize("game", GAMES)
def test_training_puzzles_repeat_by_seed_and_have_no_listed_shape(game):
    made = puzzles(game, 2, 12, seed=1)
    assert made[:3] == puzzles(game, 2, 3, seed=1) != puzzles(game, 2, 3, seed=2)
    assert {split_of(start(puzzle)._board) for puzzle in made} == {"train"}


def test_a_shape_ignores_suits_the_order_of_piles_and_mirroring():
    def shape(puzzle, **changes):
        swapped = json.dumps(puzzle.position | changes).translate(str.maketrans("CS", "SC"))
        return shape_of(Game.from_position(puzzle.rules, json.loads(swapped))._board)

    (cells,), (pyramid,), (golf,) = (puzzles(game, 3, 1, "test") for game in ("freecell", "pyramid", "golf"))
    assert shape(cells, tableau=cells.position["tableau"][::-1]) == shape_of(start(cells)._board)
    for puzzle, widths in ((pyramid, range(1, 8)), (golf, [7] * 5)):
        cards = iter(puzzle.position["slots"])
        mirrored = [card for width in widths for card in [*itertools.islice(cards, width)][::-1]]
        assert shape(puzzle, slots=mirrored) == shape_of(start(puzzle)._board)


@pytest.mark.parametrize("game", GAMES)
def test_random_play_seldom_solves_the_first_level(game):
    rng, won = random.Random(0), 0
    for puzzle in puzzles(game, 1, 60, "validation"):
        played = start(puzzle)
        for _ in range(200):
            if legal := played.legal_moves():
                played.play(rng.choice(legal))
        won += played.won
    assert won < 18


@pytest.mark.parametrize("game", GAMES)
def test_a_prompt_shows_every_card_in_play_where_it_lies(game):
    for puzzle in [*puzzles(game, 5, 2, "test"), *puzzles(game, 3, 2, "test", "move")]:
        position, table = puzzle.position, puzzle.prompt.split("\n\n")[1]
        lines = [*map(" ".join, position.get("tableau", [])), " ".join(position["stock"][::-1])]
        lines += [f"s{slot}:{card}" for slot, card in enumerate(position.get("slots", [])) if card]
        lines += [f"c{cell}: {card or 'empty'}" for cell, card in enumerate(position.get("cells", []))]
        assert all(line in table for line in [*lines, *position["waste"][-1:]]) and not re.search("#|unseen", table)
        assert len(puzzle.prompt) < 1400 and puzzle.prompt.isascii()


SPELLINGS = {
    "spaces": lambda moves: "Answer: " + " ".join(moves),
    "bare": ", ".join,
    "numbered": lambda moves: "**Answer:**\n" + "\n".join(f"{n}. `{move}`" for n, move in enumerate(moves, 1)),
    "numbered in a row": lambda moves: "Answer: " + " ".join(f"{n}) {move}" for n, move in enumerate(moves, 1)),
    "bullets with remarks": lambda moves: "Answer:\n" + "\n".join(f"- {move} (frees one, I hope)" for move in moves),
    "wrapped": lambda moves: f"{answer(moves[:4])},\n{', '.join(moves[4:])}.\n\nThat wins.",
    "prose": lambda moves: f"Answer: {', then '.join(moves[:-1])}, and {moves[-1]}",
    "arrows": lambda moves: answer(moves).upper().replace(">", " → "),
    "json": lambda moves: f"```json\n{json.dumps({'why': 'draw, draw', 'answer': moves})}\n```",
    "boxed": lambda moves: rf"So $\boxed{{{'; '.join(moves)}}}$.",
    "thinking": lambda moves: f"<think>{answer(moves[::-1])}</think><answer>{', '.join(moves)}</answer> draw",
    "corrected": lambda moves: f"{answer(moves[::-1])}\nWait, that is illegal.\nFinal {answer(moves)}",
    "counted draws": lambda moves: re.sub("(?:draw, ){2,}", lambda run: f"draw x{len(run[0]) // 6}, ", answer(moves)),
    **{
        f"bullets of {sign}": lambda moves, sign=sign: "Answer:" + "".join(f"\n{sign} {move}" for move in moves)
        for sign in "\u2022+*\u2192"
    },
    **{
        f"linked by {sign}": lambda moves, sign=sign: f"Answer: {sign.join(moves)}"
        for sign in (" \u2192 ", " -> ", "=>", " > ", " \u2022 ", " ->\n")
    },
    **{
        f"labelled {label}": lambda moves, label=label: (
            "Answer:" + "".join(f"\n{label.format(n)} {move}" for n, move in enumerate(moves, 1))
        )
        for label in ("Move {}:", "**Move {}**:", "Step {} -", "Move:", "{}. Move:")
    },
    "after working": lambda moves: "".join(f"Move: {move}\n" for move in moves[::-1]) + answer(moves),
    "after a thought process": lambda moves: f"Here is my thought process:\nI looked.\n\n{answer(moves)}",
    "in the middle of a line": lambda moves: f"I checked each step and it all works {answer(moves)}",
    "as messages": lambda moves: [{"role": "user", "content": "?"}, {"role": "assistant", "content": answer(moves)}],
    "as parts": lambda moves: [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": answer(moves)}],
    "too long": lambda moves: answer([*moves, "draw", "t9>f"]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_winning_line_is_read_however_it_is_written(spelling):
    for game in ("golf", "pyramid", "bakers-game"):
        for puzzle in puzzles(game, 3, 4, "validation"):
            assert puzzle.score(reply := SPELLINGS[spelling](puzzle.solution)) == 1, reply


def test_the_recorded_replies(peer_cases):
    for case in map(json.loads, (peer_cases / "puzzle-replies.jsonl").read_text().splitlines()):
        assert Puzzle.from_dict(case["puzzle"]).score(case["reply"]) == case["expected"], case["case"]


def test_a_single_move_is_read_in_the_same_ways_and_never_guessed():
    (puzzle,) = puzzles("golf", 3, 1, "validation", "move")
    right, wrong = puzzle.solution[0], next(m for m in start(puzzle).legal_moves() if m not in puzzle.winning_moves)
    for reply in (
        "Answer:\n\u2022 {0}",
        "Answer: Move 1: {0}",
        "Move: {1}\nMove: {0}\nAnswer: {0}",
        "So it is Answer: {0}",
    ):
        assert puzzle.score(reply.format(right, wrong)) == 1, reply
    for reply in (
        "Answer:\nMove: {1}\nMove: {0}",
        "Answer: {1} \u2192 {0}",
        "A possible answer: {0}",
        "Answer: 2. {0}",
    ):
        assert puzzle.score(reply.format(right, wrong)) == 0, reply


def test_arrows_that_could_be_moves_do_not_link_them():
    puzzle = next(each for each in puzzles("freecell", 2, 9, "validation") if each.solution[0].endswith("c0"))
    assert puzzle.score("Answer: " + " > ".join(move.replace(">", " > ") for move in puzzle.solution)) == 0


@pytest.mark.parametrize("reply", [7, ["Answer: draw"], [{"role": "user", "content": "Answer: draw"}]])
def test_what_is_no_reply_is_refused_and_not_scored(reply):
    with pytest.raises(SolitaireError, match="a reply must be text"):
        puzzles("golf", 1, 1, "validation")[0].score(reply)


def best_blind_score(listed):
    """Apart from the product's own search: each constant, each place in the list, and each kind of move."""
    solved = Counter()
    for puzzle in listed:
        legal = re.search("The legal moves are (.*)[.]", puzzle.prompt)[1].split(", ")
        kinds = [re.sub("[0-9]", "", move) for move in legal]
        for place, (move, kind) in enumerate(zip(legal, kinds, strict=True)):
            if move in puzzle.winning_moves:
                solved.update([move, place, place - len(legal), (kind, kinds[:place].count(kind))])
    return max(solved.values())


@pytest.mark.parametrize("game", GAMES)
def test_no_answer_that_ignores_the_cards_scores_well(game):
    for level, split in itertools.product(LEVELS, PINNED):
        listed = puzzles(game, level, split=split, kind="move")
        assert best_blind_score(listed) <= 45 and best_blind_answer(listed)[1] <= 45, (level, split)


@pytest.mark.parametrize(("game", "level"), [("golf", 3), ("black-hole", 2)])
def test_nor_does_one_in_training(game, level):
    made = puzzles(game, level, 40, kind="move")
    assert best_blind_score(made) <= 18 and best_blind_answer(made)[1] <= 18


def test_a_count_may_be_left_out_unless_the_move_is_to_an_empty_pile():
    dropped = {"onto a card": [], "to an empty pile": []}
    for puzzle in puzzles("freecell", 3, 12, "validation"):
        game, line = start(puzzle), puzzle.solution
        for turn, move in enumerate(line):
            if counted := re.fullmatch(r"(t\d>t(\d))x\d+", move):
                kind = "onto a card" if game.position()["tableau"][int(counted[2])] else "to an empty pile"
                dropped[kind].append(puzzle.score(answer([*line[:turn], counted[1], *line[turn + 1 :]])))
            game.play(move)
    assert set(dropped["onto a card"]) == {1} and min(dropped["to an empty pile"]) < 1


def test_any_other_line_that_wins_scores_1_and_the_rest_score_by_their_cards():
    (puzzle,) = puzzles("black-hole", 2, 1, "validation")
    line = puzzle.solution
    assert [puzzle.score(answer(line[:cards])) for cards in (0, 9, 17)] == [0, 0.25, 0.5 * 17 / 18]
    for stop in (line[0], "banana", "s99>w", "draw", "s1>", f"{line[9]} twice"):  # nothing after it counts
        assert puzzle.score(answer([*line[:9], stop, *line[9:]])) == 0.25
    unclear = (f"<think>{answer(line)}", f"I cannot play {', '.join(line)}", f"{answer(line)}\nWait, that is illegal.")
    for reply in (*unclear, f"{answer(line[::-1])}\nor\n{answer(line)}", puzzle.prompt, "", None):
        assert puzzle.score(reply) == 0, reply

    (puzzle,) = puzzles("freecell", 5, 1, "validation")
    other = [re.sub("c([01])", lambda cell: f"c{1 - int(cell[1])}", move) for move in puzzle.solution]
    assert other != puzzle.solution and puzzle.score(answer(other)) == 1


PIECES = ["\n", "Answer:", "<answer>", "t0>c0", "c0>t1", "t1>f", "draw", "x0", "x99", "s3+d", "f5H>t0", "7.", *"(),"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=20), st.sampled_from(["", " "]))
def test_any_text_gets_a_score(pieces, space):
    for game, kind in (("freecell", "line"), ("pyramid", "line"), ("freecell", "move")):
        assert 0 <= puzzles(game, 1, 1, "validation", kind)[0].score(space.join(pieces)) <= 1


@pytest.mark.parametrize("piece", ["(", "draw x99 ", "1. ", "Answer: t0>f\n", "9" * 50, "t0>f, ", "(a) "])
def test_a_huge_reply_gets_a_score(piece):
    assert puzzles("freecell", 1, 1, "validation")[0].score("Answer: " + piece * (40_000 // len(piece))) < 0.5


@pytest.mark.parametrize(("game", "kind"), [*itertools.product(GAMES, KINDS)])
def test_a_row_is_flat_and_reads_back(game, kind):
    (puzzle,) = puzzles(game, 4, 1, "test", kind)
    row = json.loads(json.dumps(puzzle.to_dict()))
    assert {type(value) for value in row.values()} == {str, int} and row["prompt"] == puzzle.prompt
    assert Puzzle.from_dict(row) == Puzzle.from_dict(row | {"prompt": [{"role": "user"}], "id": 3}) == puzzle
    puzzle.solution.clear()  # which is this caller's own
    assert puzzles(game, 4, 1, "test", kind)[0].solution


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 2"),
        ({"game": "klondike"}, "game cannot be 'klondike'"),
        ({"level": 2}, "not those of freecell at level 2"),
        ({"position": "[]"}, "its position must be a table"),
        ({"position": '{"tableau": [[], []]}'}, "missing"),
        ({"position": None}, "position must be text"),
        ({"solution": "t0>c0"}, "does not solve it"),
        ({"kind": "move"}, "does not solve it"),
    ],
)
def test_a_wrong_row_is_refused(change, message):
    with pytest.raises(SolitaireError, match=message):
        Puzzle.from_dict(puzzles("freecell", 1, 1, "test")[0].to_dict() | change)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "spider"}, "Choose from: freecell"),
        ({"level": 0}, "level must be a whole number from 1 to 5"),
        ({"kind": "lines"}, "Did you mean 'line'"),
        ({"split": "test", "count": 101}, "count of test puzzles must be a whole number from 0 to 100"),
        ({"split": "test", "seed": 1}, "leave out the seed"),
    ],
)
def test_wrong_arguments_are_refused(options, message):
    with pytest.raises(SolitaireError, match=message):
        puzzles(**{"game": "golf"} | options)
