"""`ChatModel` and `history`, against a mock server on loopback."""

import json
import re

import pytest

from solitaire_agents import ChatModel, GiveUp, evaluate, evaluate_puzzles, verify_report
from solitaire_agents._evaluation.views import as_text
from solitaire_env import Game, SolitaireError, puzzles
from support.chat_server import KEY, completion

HELLO = [{"role": "user", "content": "Hello"}]
FULL_CONTEXT = [  # in the manner of Gemini, Anthropic and Together
    "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
    "input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097. Given: 4200 `inputs` tokens",
]
SOME = {"split": "validation", "max_steps": 6}


def figures_of(summary):
    return summary["games"]["golf"]["agents"]["tiny"]


def test_a_report_counts_tokens_and_never_holds_the_key(server, tmp_path):
    server.script += [completion(f"You sent {KEY}.\nMove: 1"), (400, {"error": f"{KEY}: context length exceeded"})]
    model = ChatModel("tiny", history=2, temperature=0, extra_body={"top_k": 5})
    figures = figures_of(evaluate("golf", model, 2, **SOME, out=tmp_path, concurrency=1))
    assert [figures[key] for key in ("calls", "input_tokens", "output_tokens", "gave_up")] == [7, 700, 21, 1]
    assert server.keys == {f"Bearer {KEY}"} and verify_report(tmp_path) == 2
    assert server.requests[-1] | {"messages": 0} == {"model": "tiny", "messages": 0, "temperature": 0, "top_k": 5}
    assert [len(request["messages"]) for request in server.requests] == [1, 3, 1, 3, 3, 3, 3, 3]
    assert all("700" in (tmp_path / name).read_text() for name in ("table.md", "table.csv", "report.html"))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    with pytest.raises(SolitaireError, match="another evaluation"):
        evaluate("golf", {"tiny": ChatModel("large", history=2, temperature=0, top_k=5)}, 2, **SOME, out=tmp_path)
    games = tmp_path / "games.jsonl"
    games.write_text(games.read_text().replace('"input_tokens":600', '"input_tokens":6'))
    with pytest.raises(SolitaireError, match="input_tokens = 6, but replays to 600"):
        verify_report(tmp_path)


def test_tokens_are_left_out_unless_the_server_counted_every_reply(server):
    server.script += [completion(), completion(usage=None)]
    assert "input_tokens" not in figures_of(evaluate("golf", ChatModel("tiny"), 2, **SOME))


def test_puzzles_count_tokens_too(server, tmp_path):
    summary = evaluate_puzzles(ChatModel("tiny"), games="golf", levels=1, count=3, split="validation", out=tmp_path)
    assert summary["agents"]["tiny"]["totals"]["move"]["input_tokens"] == 300 and verify_report(tmp_path) == 18


def test_passing_failures_are_tried_again_and_a_lasting_one_can_be_resumed(server, tmp_path):
    server.script += [(429, {}), (503, {}), completion(), (500, {}), (500, {}), (500, {"error": "down"})]
    with pytest.raises(
        SolitaireError, match=r"deal 1000000: the server of tiny at 127\S+ refused with status 500.*down"
    ):
        evaluate("golf", ChatModel("tiny", retries=2), 1, **SOME, out=tmp_path)
    assert figures_of(evaluate("golf", ChatModel("tiny"), 1, **SOME, out=tmp_path))["input_tokens"] == 600
    assert len(server.requests) == 11


@pytest.mark.parametrize(
    ("response", "error", "message"),
    [
        ((401, {"error": {"message": f"Incorrect key: {KEY}"}}), SolitaireError, r"401.*Incorrect key: \(the key\)"),
        ((404, {"error": {"message": "No such model"}}), SolitaireError, "404.*No such model"),
        ((400, {"error": {"message": "Unknown field"}}), SolitaireError, "400.*Unknown field"),
        ((400, {"error": {"code": "context_length_exceeded"}}), GiveUp, "the context window is full"),
        ((400, {"message": "the request exceeds the available context size"}), GiveUp, "the context window is full"),
        ((200, "<html>"), SolitaireError, "other than a chat completion"),
        ((200, {"choices": []}), SolitaireError, "other than a chat completion"),
        *(((400, {"error": {"message": words}}), GiveUp, "the context window is full") for words in FULL_CONTEXT),
        ((200, {"error": {"code": 400, "message": FULL_CONTEXT[0]}}), GiveUp, "the context window is full"),
        ((200, {"error": {"code": 502, "message": "Gone"}}), SolitaireError, "502.*Gone"),
        (completion("Move: 1", "error"), SolitaireError, "failed.*error"),
        (completion([{"type": "image"}]), SolitaireError, "other than a chat completion"),
        ((None, None), SolitaireError, "did not answer in time"),
    ],
)
def test_a_failure_names_its_cause(server, response, error, message):
    server.script.append(response)
    with pytest.raises(error, match=message) as raised:
        ChatModel("tiny", retries=0, timeout=60 if response[0] else 0.2).reply(HELLO)
    assert KEY not in str(raised.value) and raised.value.__cause__ is None


def test_a_server_that_has_stopped_is_named_without_its_password(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(
        SolitaireError, match=rf"the server of tiny at 127.0.0.1:{server.server_port} cannot be reached"
    ):
        ChatModel("tiny", f"http://me:{KEY}@127.0.0.1:{server.server_port}/v1", retries=0).reply(HELLO)


def test_a_server_of_ones_own_needs_no_key(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.script.append(completion(None))
    assert ChatModel("tiny").reply(HELLO) == ""
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(SolitaireError, match="set the environment variable OPENAI_API_KEY"):
        ChatModel("tiny")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"api_key": KEY}, "Put the key in an environment variable"),
        ({"extra_headers": {"Authorization": KEY}}, "Put the key in an environment variable"),
        ({"key_variable": KEY}, "must be the name of an environment variable"),
        ({"key_variable": "NO_SUCH_KEY"}, "set the environment variable NO_SUCH_KEY"),
        ({"base_url": "127.0.0.1:8000"}, "must begin with http"),
        ({"history": 0}, "history must be a whole number of at least 1"),
        ({"stream": True}, "leave out stream"),
        ({"stop": {"\n"}}, "must be JSON data"),
    ],
)
def test_wrong_arguments_are_refused(server, options, message):
    with pytest.raises(SolitaireError, match=message) as raised:
        ChatModel("tiny", **options)
    assert KEY not in str(raised.value)


def test_the_recorded_answers_of_servers(server, peer_cases):
    for case in map(json.loads, (peer_cases / "server-replies.jsonl").read_text().splitlines()):
        server.script, server.requests = [(200, body) for body in case["bodies"]], []
        asked = {"games": case["game"], "kinds": case["kind"], "levels": case["level"], "split": case["split"]}
        (figures,) = evaluate_puzzles(ChatModel("tiny"), count=1, **asked)["agents"]["tiny"]["scores"]
        found = {"score": figures["score"], "requests": len(server.requests), "reported_as_cut_off": figures["cut_off"]}
        assert {key: found[key] for key in case["expected"]} == case["expected"], case["case"]


def test_a_reply_that_was_cut_off_is_bad_and_every_view_counts_it(server, tmp_path):
    server.script += [completion("Move: 1\nBut let me", "length"), completion(None, "length")]
    summary = evaluate("golf", ChatModel("tiny"), 1, **SOME, out=tmp_path / "games")
    assert [figures_of(summary)[key] for key in ("cut_off", "illegal")] == [2, 2]
    assert "Nothing was played: the reply was cut off" in server.requests[1]["messages"][0]["content"]
    (puzzle,) = puzzles("golf", 1, 1, "validation", "move")
    server.script.append(completion(f"Answer: {puzzle.solution[0]}\n", "length"))
    asked = {"games": "golf", "kinds": "move", "levels": 1, "count": 1, "split": "validation"}
    totals = evaluate_puzzles(ChatModel("tiny"), **asked, out=tmp_path / "puzzles")["agents"]["tiny"]["totals"]
    assert (totals["move"]["score"], totals["move"]["cut_off"]) == (0, 1) and "Cut off" in as_text(summary)
    for report in tmp_path.glob("[gp]*"):
        assert all("Cut off" in (report / name).read_text() for name in ("table.md", "table.tex", "report.html"))
        assert "cut_off" in (report / "table.csv").read_text() and verify_report(report)


def test_a_limit_that_leaves_no_room_for_the_first_prompt_stops_the_run(server, tmp_path):
    too_large = (400, {"message": "This model's maximum context length is 4096 tokens, and you requested 8300."})
    server.script += [too_large]
    with pytest.raises(SolitaireError, match=r"first prompt with max_tokens=8000.*you requested 8300"):
        evaluate("golf", ChatModel("tiny", max_tokens=8000), 2, **SOME, out=tmp_path, concurrency=1)
    server.script += [completion(), too_large]
    assert figures_of(evaluate("golf", ChatModel("tiny", max_tokens=8000), 1, **SOME))["gave_up"] == 1


def test_a_lone_surrogate_can_be_sent_back(server):
    server.script.append(completion("\ud83d\nMove: 1"))
    assert figures_of(evaluate("golf", ChatModel("tiny", history=2), 1, **SOME))["illegal"] == 0


def test_by_default_it_sends_the_rules_and_the_latest_prompt(server):
    evaluate("golf", ChatModel("tiny"), 1, **SOME)
    rules = Game("golf").describe()
    assert [[one["content"].startswith(rules) for one in sent["messages"]] for sent in server.requests] == [[True]] * 6


def test_a_report_has_only_the_names_of_unknown_fields(server, tmp_path):
    secrets = {"token": "hunter2", "vendor": {"login": ["open-sesame"]}, "reasoning": {"pass": "swordfish"}}
    model = ChatModel("tiny", temperature=0.5, thinking={"type": "enabled"}, prompt_cache_key="cache-7", **secrets)
    quoting = (400, {"message": "The context length is too short", "request": secrets})
    server.script += [completion(), quoting]
    text = figures_of(evaluate("golf", model, 1, **SOME, out=tmp_path / "games"))["text"]
    assert text["request"] == {"model": "tiny", "temperature": 0.5, "thinking": {"type": "enabled"}}
    assert text["other_fields"] == ["prompt_cache_key", "reasoning", "token", "vendor"]
    assert server.requests[0].items() >= secrets.items()
    server.script.append(quoting)
    evaluate_puzzles(model, games="golf", levels=1, count=1, split="validation", out=tmp_path / "puzzles")
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"context length is too short" in written and not re.search(b"hunter2|sesame|swordfish|cache-7", written)


@pytest.mark.parametrize("kind", ["games", "puzzles"])
def test_replies_are_kept_only_for_the_same_server_and_settings(server, kind, tmp_path):
    def run(model, **options):
        if kind == "games":
            return evaluate("golf", model, 1, **SOME, out=tmp_path, **options)
        return evaluate_puzzles(model, games="golf", levels=1, count=1, split="validation", out=tmp_path, **options)

    run(ChatModel("tiny", adapter="a"))
    asked, elsewhere = len(server.requests), ChatModel("tiny", f"{server.url}/other", adapter="a")
    run(ChatModel("tiny", f"{server.url}/", adapter="a", retries=1))
    for other, cause in ((elsewhere, "another server"), (ChatModel("tiny", adapter="b"), "other values")):
        with pytest.raises(SolitaireError, match=cause):
            run(other)
    assert "Some replies of tiny were given with another server." in run(elsewhere, reuse="all")["notes"]
    assert len(server.requests) == asked


class Listener:
    def __init__(self, history):
        self.history, self.heard, self.env_options = history, [], {"actions": "progress"}

    def reply(self, messages):
        self.heard.append(messages)
        return "Move: 1"


def test_any_text_agent_can_have_a_history(tmp_path):
    agents = {"whole": Listener(["its own list"]), "two": Listener(2), "one": Listener(1)}
    summary = evaluate("golf", agents, 1, **SOME, out=tmp_path)
    whole, rules = agents["whole"].heard[-1], Game("golf").describe()
    assert len(whole) == 11 and agents["two"].heard[:2] == agents["whole"].heard[:2]
    assert agents["two"].heard[-1] == [whole[-3] | {"content": f"{rules}\n\n{whole[-3]['content']}"}, *whole[-2:]]
    assert agents["one"].heard[-1] == [whole[-1] | {"content": f"{rules}\n\n{whole[-1]['content']}"}]
    assert [agent["text"].get("history") for agent in summary["games"]["golf"]["agents"].values()] == [None, 2, 1]
    assert all(json.loads(path.read_text())["messages"][:11] == whole for path in tmp_path.glob("transcripts/*/*"))
    with pytest.raises(SolitaireError, match="the history of Listener must be"):
        evaluate("golf", Listener(0), 1, **SOME)
