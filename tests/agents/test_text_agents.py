import json
import re
import shutil
import threading

import numpy as np
import pytest

from solitaire_agents import GiveUp, evaluate, merge_reports, verify_report
from solitaire_env import SolitaireError
from support.helpers import ROOT, start_python, wait_until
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


class Scripted:
    """Gives the reply at each game's turn from a list, or raises it. After the list, it takes the first on offer."""

    def __init__(self, *script, **attributes):
        self.script, self.asked = script, []
        vars(self).update(attributes)

    def reply(self, messages):
        assert all(message["content"].strip() and message.keys() == {"role", "content"} for message in messages)
        self.asked.append(messages)
        first = re.search(r"^(\d+)\. |Legal moves: ([^,\s]+)", messages[-1]["content"], re.MULTILINE)
        answer = [*self.script[len(messages) // 2 :], f"Move: {first[1] or first[2]}"][0]
        if isinstance(answer, Exception):
            raise answer
        return answer


def play(agent, out, deals=1, **options):
    summary = evaluate("klondike", {"model": agent}, deals, out=out, max_steps=12, **SOME, **options)
    return summary["games"]["klondike"]["agents"]["model"]


def transcript_of(report):
    return json.loads((report / games_of(report)[0]["transcript"]).read_text())


def test_no_reply_is_a_bad_reply_and_is_never_sent_back_empty(tmp_path):
    figures = play(Scripted(None, "", "Move: draw", " \n", None, None), tmp_path)
    assert (figures["calls"], figures["illegal"], figures["stopped_by_bad_replies"]) == (6, 5, 1)
    assert games_of(tmp_path)[0]["moves"] == ["draw"] and verify_report(tmp_path) == 1
    with pytest.raises(SolitaireError, match=r"a reply must be text, .* not 7"):
        play(Scripted(7), None)


def test_giving_up_ends_only_that_game(tmp_path):
    script = ("Move: draw", GiveUp("the context window is full"))
    assert play(Scripted(*script), tmp_path, 3)["gave_up"] == 3 and verify_report(tmp_path) == 3
    ends = [(game["moves"], game["ending"], game["stopped_by"], game["calls"]) for game in games_of(tmp_path)]
    assert ends == [(["draw"], "out_of_actions", "giving_up", 1)] * 3
    assert transcript_of(tmp_path)["gave_up"] == "the context window is full"
    assert "Gave up" in (tmp_path / "report.html").read_text()


def test_a_game_that_a_full_context_window_stopped_can_be_given_up_on_the_rerun(tmp_path):
    with pytest.raises(SolitaireError, match=r"ValueError: too long.*raise solitaire_agents\.GiveUp"):
        play(Scripted("Move: draw", ValueError("too long")), tmp_path)
    assert play(again := Scripted("unasked", GiveUp()), tmp_path)["gave_up"] == 1 and len(again.asked) == 1


@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_a_failed_game_goes_on_from_its_last_reply(actions, tmp_path):
    good = "Move: draw" if actions == "moves" else "Move: 1"
    script, options = (good, "Hm.", good, good, None, "Hm."), {"env_options": {"actions": actions}}
    play(whole := Scripted(*script, **options), tmp_path / "whole")
    with pytest.raises(SolitaireError, match="busy"):
        play(Scripted(*script, ConnectionError("busy"), **options), tmp_path / "cut")
    (journal,) = (tmp_path / "cut").glob("transcripts/*/*.jsonl")
    with journal.open("a") as file:
        file.write('{"messages": [{"ro')  # as a kill in mid-line would leave it
    stubborn = shutil.copytree(tmp_path / "cut", tmp_path / "stubborn")
    reworded = shutil.copytree(tmp_path / "cut", tmp_path / "reworded")

    play(again := Scripted(*script, **options), tmp_path / "cut")
    assert again.asked == whole.asked[6:] and games_of(tmp_path / "cut") == games_of(tmp_path / "whole")
    assert not journal.exists() and verify_report(tmp_path / "cut") == 1
    assert "without asking it again" in (tmp_path / "cut" / "report.html").read_text()
    assert play(Scripted(*script, "Hm.", **options), stubborn)["calls"] == 7  # the third bad reply in a row

    # As if these replies had been read by another release: what they played then still stands.
    other = reworded / journal.relative_to(tmp_path / "cut")
    other.write_text(other.read_text().replace(f'"{good}"', '"Unreadable."').replace('"Hm."', f'"{good}"'))
    play(Scripted(*script, **options), reworded)
    assert games_of(reworded) == games_of(tmp_path / "whole") and verify_report(reworded) == 1


def test_a_game_whose_line_was_lost_comes_back_from_its_transcript(tmp_path):
    play(Scripted(), tmp_path)
    before = (tmp_path / "games.jsonl").read_text()
    (tmp_path / "games.jsonl").unlink()
    play(again := Scripted(), tmp_path)
    assert (tmp_path / "games.jsonl").read_text() == before and not again.asked
    play(again, tmp_path, reuse="none")
    assert len(again.asked) == 12


HANGING = """
import os, time

class Model:
    def reply(self, messages):
        with open("calls", "a") as file:
            print(len(messages) // 2, file=file)
        if len(messages) > 8 and not os.path.exists("go"):
            time.sleep(600)
        return "Move: draw"
"""


def test_a_killed_game_pays_for_no_reply_twice(tmp_path):
    (tmp_path / "mine.py").write_text(HANGING)
    flags = "--game klondike --agents mine:Model --split validation --deals 1 --max-steps 6 --workers 1 --out report"
    calls, command = tmp_path / "calls", [ROOT / "evaluate.py", *flags.split()]
    process = start_python(*command, cwd=tmp_path)
    try:
        wait_until(lambda: calls.exists() and "4" in calls.read_text())
    finally:
        process.kill()
        process.communicate()
    (tmp_path / "go").touch()
    start_python(*command, cwd=tmp_path).communicate()
    assert calls.read_text().split() == [*"0123445"] and verify_report(tmp_path / "report") == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: shutil.rmtree(path.parent), "its transcript, transcripts/.*, is missing"),
        (lambda path: path.write_text(""), r"1000000\.json.* (empty|JSON)"),
        (lambda path: shutil.copy(path.with_name("1000001.json"), path), "the transcript of another game"),
        (lambda path: path.write_text(path.read_text().replace('"draw"', '"w>f"')), "by its transcript.*moves"),
        (lambda path: path.write_text(json.dumps({**json.loads(path.read_text()), "messages": []})), "each reply"),
    ],
    ids=["gone", "emptied", "swapped", "other moves", "no messages"],
)
def test_verify_needs_each_games_transcript(change, cause, tmp_path):
    play(Scripted("Move: draw"), tmp_path, 2)
    change(tmp_path / games_of(tmp_path)[0]["transcript"])
    with pytest.raises(SolitaireError, match=cause):
        verify_report(tmp_path)


def test_a_transcript_may_be_of_any_length(tmp_path):
    with pytest.raises(SolitaireError, match="busy"):
        play(Scripted(f"<think>{'[' * 5_000_000}</think>Move: draw", OSError("busy")), tmp_path)
    assert play(Scripted(), tmp_path)["calls"] == 12 and verify_report(tmp_path) == 1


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
