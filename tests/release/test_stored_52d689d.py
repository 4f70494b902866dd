"""What users stored with the third release still opens, resumes and verifies."""

import json
from pathlib import Path

import pytest

from release.stored_agents import SOME_PUZZLES, Puzzler, learn_briefly
from solitaire_agents import ChatModel, benchmark, evaluate, evaluate_puzzles, load_agent, verify_report
from solitaire_env import Puzzle, SolitaireError
from support.reports import games_of, lines_of
from support.stored import QUICK, assert_resumes, stored_by

stored = stored_by("52d689d")


@pytest.mark.parametrize("folder", ["tokens-run", "reranker-run"])
def test_a_run_plays_and_resumes(folder):
    assert not load_agent(folder, "single-rail").peeks
    assert_resumes(folder)


def test_its_runs_play_as_they_did():
    evaluate("single-rail", ["tokens-run", "reranker-run", "hint", "solver"], 6, out="again", **QUICK)
    assert games_of(Path("again")) == games_of(Path("runs-report"))


@pytest.mark.parametrize(("report", "count"), [("runs-report", 24), ("counted", 30_000), ("chat", 3), ("puzzles", 96)])
def test_a_report_verifies(report, count):
    assert verify_report(report) == count


def test_rows_of_puzzles_still_score():
    rows = lines_of(Path("puzzle-rows.jsonl"))
    assert len(rows) == 48
    for row in rows:
        puzzle = Puzzle.from_dict(row)
        assert all(puzzle.to_dict()[key] == row[key] for key in row.keys() - {"rules"})
        assert puzzle.score(f"Answer: {row['solution']}") == 1


def test_a_report_on_puzzles_that_were_replaced_is_refused_and_kept():
    with pytest.raises(SolitaireError, match="edition is 1, not 2"):
        evaluate_puzzles({"model": Puzzler()}, out="puzzles", **SOME_PUZZLES)
    assert verify_report("puzzles") == 96


def test_counted_runs_go_on_only_if_their_user_vouches_for_the_method():
    with pytest.raises(SolitaireError, match="nothing records the method that trained them"):
        benchmark({"mine": learn_briefly}, train=True, out="counted")
    before = json.loads(Path("counted/summary.json").read_text())["scores"]["mine"]["iqm"]
    with pytest.warns(UserWarning, match="may have been trained by another method"):
        assert (
            benchmark({"mine": learn_briefly}, train=True, out="counted", reuse="all")["scores"]["mine"]["iqm"]
            == before
        )


def test_a_chat_models_report_goes_on_without_the_values_of_unknown_fields(server):
    model = ChatModel("tiny", server.url, history=None, temperature=0, vendor={"tier": "quick"})
    with pytest.raises(SolitaireError, match="a server that was not recorded"):
        evaluate("golf", model, 3, out="chat", max_steps=6, **QUICK)
    evaluate("golf", model, 3, out="chat", max_steps=6, reuse="all", **QUICK)  # which has nothing left to ask
    assert verify_report("chat") == 3 and "quick" not in Path("chat/summary.json").read_text()
