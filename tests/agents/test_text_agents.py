import json
import re
import threading

import numpy as np
import pytest

from solitaire_agents import evaluate, merge_reports, verify_report
from solitaire_env import SolitaireError
from support.reports import games_of

SOME = {"split": "validation"}


class LastChoice:
    def __init__(self, fails_on=None):
        self.env_options, self.openings, self.fails_on = {"actions": "progress"}, [], fails_on

    def reply(self, messages):
        assert [message["role"] for message in messages] == ["user", *["assistant", "user"] * (len(messages) // 2)]
        if len(messages) == 1:
            self.openings.append(messages[0]["content"])
            if len(self.openings) == self.fails_on:
                raise ConnectionError("the model is busy")
        numbers = re.findall(r"^(\d+)\. ", messages[-1]["content"], re.MULTILINE)
        return f"I like the last one.\nMove: {numbers[-1]}"


def last_action(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


last_action.env_options = {"actions": "progress"}


def test_a_text_agent_plays_as_the_same_policy_does_and_its_words_are_kept(tmp_path):
    agents = evaluate("single-rail", {"a/b": LastChoice(), "policy": last_action}, 6, **SOME, out=tmp_path)["games"][
        "single-rail"
    ]["agents"]
    games = games_of(tmp_path)
    assert [game["moves"] for game in games[:6]] == [game["moves"] for game in games[6:]]
    transcripts = [json.loads((tmp_path / game["transcript"]).read_text()) for game in games[:6]]
    assert [len(each["messages"]) // 2 for each in transcripts] == [game["calls"] for game in games[:6]]
    assert agents["a/b"]["calls"] == sum(game["calls"] for game in games[:6]) > 200 and not agents["a/b"]["peeks"]
    assert verify_report(tmp_path) == 12 and "Calls" in (tmp_path / "table.md").read_text()


def test_several_games_are_played_at_once():
    class Waiting:
        together = threading.Barrier(4, timeout=60)

        def reply(self, messages):
            self.together.wait()
            return "I have no idea."

    agent = evaluate("klondike", {"a": Waiting()}, 8, **SOME, concurrency=4)["games"]["klondike"]["agents"]["a"]
    assert (agent["calls"], agent["illegal"], agent["stopped_by_bad_replies"]) == (24, 24, 8)


def test_it_resumes_without_repeating_a_finished_game(tmp_path):
    first, second, plan = LastChoice(fails_on=4), LastChoice(), {"out": tmp_path / "a", "max_steps": 20, **SOME}
    with pytest.raises(SolitaireError, match=r"failed on single-rail deal \d+: ConnectionError: the model is busy"):
        evaluate("single-rail", {"model": first}, 8, concurrency=2, **plan)
    finished = len(games_of(tmp_path / "a"))
    assert finished == len(first.openings) - 1 >= 3
    summary = evaluate("single-rail", {"model": second}, 8, **plan)
    assert len(second.openings) == 8 - finished and len({*first.openings} & {*second.openings}) == 1
    assert "reused without asking it again" in summary["notes"][-1]
    evaluate("single-rail", {"model": second}, "8:9", **plan | {"out": tmp_path / "b"})
    merge_reports([tmp_path / "a", tmp_path / "b"], tmp_path / "both")
    assert all((tmp_path / "both" / game["transcript"]).exists() for game in games_of(tmp_path / "both"))


class Stubborn:
    def choose(self, game):
        return "t0>t0"


def masked_action(observations, masks):
    return np.argmin(masks, axis=1)


def test_players_and_policies_can_have_the_same_caps(tmp_path):
    agents = ["random", "solver", Stubborn(), masked_action]
    summary = evaluate("klondike", agents, 3, **SOME, max_steps=9, max_bad_replies=4, out=tmp_path)
    games = games_of(tmp_path)
    assert [(len(game["moves"]), game["ending"]) for game in games[:6]] == [(9, "out_of_steps")] * 6
    assert [(game["illegal"], game["stopped_by"]) for game in games[6:]] == [(4, "bad_replies")] * 6
    assert summary["notes"] == ["Each game was cut short after 9 steps."] and verify_report(tmp_path) == 12
    for name in ("max_steps", "max_bad_replies", "concurrency"):
        with pytest.raises(SolitaireError, match=name):
            evaluate("klondike", "random", 1, **{name: 0})
