"""`ChatModel` and `history`, against a mock server on loopback."""

import json

import pytest

from solitaire_agents import ChatModel, GiveUp, evaluate, evaluate_puzzles, verify_report
from solitaire_env import Game, SolitaireError
from support.chat_server import completion, serving

KEY = "sk-0123456789-secret"
HELLO = [{"role": "user", "content": "Hello"}]
SOME = {"split": "validation", "max_steps": 6}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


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
        (completion([{"text": "Move: 1"}]), SolitaireError, "other than a chat completion"),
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
