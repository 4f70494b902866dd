"""What users stored with the second release still opens, resumes and verifies."""

from pathlib import Path

import minari
import pytest

from release.stored_agents import Talker
from solitaire_agents import evaluate, load_agent, merge_reports, verify_report
from solitaire_env import Game, SolitaireError, ValueNet, hint
from support.reports import cut_off, games_of
from support.stored import QUICK, assert_resumes, stored_by

stored = stored_by("5af672a")


def test_a_chooser_run_plays_and_resumes():
    net, game = ValueNet.load("chooser-run/best.safetensors"), Game("single-rail", 1_000_002)
    assert "chooser.hidden" in net.layers
    assert load_agent("chooser-run", "single-rail").player.choose(game.copy()) == hint(game, net=net).move
    assert_resumes("chooser-run")


@pytest.mark.parametrize(
    ("report", "games"), [("method-report", 30), ("early", 20), ("text", 4), ("benchmark", 30_000)]
)
def test_a_report_verifies(report, games):
    assert verify_report(report) == games


def test_a_methods_runs_play_as_they_did():
    evaluate("freecell", ["method", "eager"], 6, out="again", **QUICK)
    assert games_of(Path("again")) == games_of(Path("method-report"))[:24]


def test_reports_merge():
    merge_reports(["late", "early"], "whole")
    assert verify_report("whole") == 32


def test_runs_that_shared_one_random_seed_are_refused_and_keep_their_games():
    whole = cut_off("early", 7)
    with pytest.raises(SolitaireError, match=r"random/1\.seed is 0"):
        evaluate("klondike", {"random": ["random-progress"] * 3, "eager": "eager"}, "0:5", out="early", **QUICK)
    assert games_of(Path("early")) == whole[:7]


def test_a_text_agents_report_resumes_without_asking_for_a_finished_game():
    whole, model = cut_off("text", 3), Talker()
    evaluate("klondike", {"model": model}, 4, out="text", max_steps=30, **QUICK)
    assert [game["moves"] for game in games_of(Path("text"))] == [game["moves"] for game in whole]
    assert model.calls <= whole[3]["calls"] and verify_report("text") == 4


def test_a_dataset_loads_and_replays(monkeypatch):
    pytest.importorskip("minari", minversion="0.5.4")  # which wrote the dataset, and an older Minari refuses it
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").resolve()))
    dataset = minari.load_dataset("solitaire/eager-v0")
    env, (metadata,) = dataset.recover_environment(), dataset.storage.get_episode_metadata([0])
    env.reset(options=metadata["options"])
    assert len(dataset) == 5 and [env.step(action)[1] for action in dataset[0].actions] == dataset[0].rewards.tolist()
