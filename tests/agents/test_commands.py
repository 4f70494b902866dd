import errno
import json
import os
import shlex
import signal
import subprocess
import sys
import types

import pytest
from PIL import Image

from solitaire_agents._commands import evaluate, play, solve, train
from solitaire_agents._commands.shell import command
from solitaire_agents._workers import open_workers
from solitaire_env import Game
from support.families import wins
from support.helpers import ROOT, output_of, start_python
from support.positions import built

COMMANDS = {"train": train.main, "evaluate": evaluate.main, "solve": solve.main, "play": play.main}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        name, *arguments = shlex.split(line)
        COMMANDS[name](arguments)
        return capsys.readouterr().out

    return run


def test_solve_prints_a_line_that_wins(run):
    heading, moves = run("solve --game 'Double Minerva' --deal 2000001").splitlines()
    game = Game("double-minerva", 2_000_001)
    assert "deal 2000001: won in" in heading and wins(game.rules, game.position(), moves.split())


def test_solve_reads_a_position_file_that_names_its_game(run, tmp_path):
    position = built("klondike", "#8S #8C #3H 7H").position()
    (tmp_path / "mine.json").write_text(json.dumps({"game": "klondike", **position}))
    result = json.loads(run("solve mine.json --json"))
    assert (result["verdict"], result["start"], result["moves"]) == ("lost", position, [])


def test_solve_counts_a_range_and_saves_its_winnable_deals(run, tmp_path):
    lines = run("solve --game single-rail --split train --deals 2:10 --save-winnable won.json").splitlines()
    won = [int(line.split()[2][:-1]) for line in lines if "won in" in line]
    assert json.loads((tmp_path / "won.json").read_text())["deals"] == won and f"won: {len(won)} of 8" in lines[-3]


def test_flags_override_a_config_and_the_run_is_evaluated_verified_and_replayed(run, tmp_path):
    (tmp_path / "mine.toml").write_text('game = "klondike"\nseed = 4\nvalidation_deals = 5\n[ppo]\ngames = 16\n')
    assert "runs" in run("train --config mine.toml --game single-rail --steps 600 --ppo.batch-size 64")
    folder = "runs/single-rail-ppo-4"
    config = json.loads((tmp_path / folder / "run.json").read_text())["config"]
    assert (config["ppo"]["games"], config["ppo"]["batch_size"]) == (16, 64)
    assert "1,504 steps" in run(f"train --out {folder} --resume --steps 1500")

    table = run(f"evaluate --game single-rail --agents greedy {folder} --deals 3 --split train --workers 1 --out a")
    assert all(words in table for words in ("95% interval", "Cards home", folder, "a/report.html"))
    assert "All 6 games replay" in run("evaluate --verify a --workers 1")
    assert "greedy's" in run("play --replay a --watch greedy --deal 2000001 --gif game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames > 40


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve --game klondyke --deal 1", "Did you mean 'klondike'"),
        ("solve --game klondike", "give one of --deal"),
        ("solve --game klondike --deal -1", "deal number"),
        ("solve --game klondike missing.json", "cannot read missing.json"),
        ("solve --game klondike --deals 9999 --save-winnable nowhere/won.json", "cannot write nowhere/won.json"),
        ("play --watch hint --gif .", "it is a folder"),
        ("evaluate --deal-numbers 5 --deals 3", "only one of"),
        ("train --config missing.toml", "cannot read missing.toml"),
        ("evaluate --agents nobody", "unknown agent 'nobody'"),
        ("evaluate --deals 5:2", "A below B"),
        ("evaluate --verify .", "not a finished report"),
        ("play --gif a.gif", "needs a game to save"),
        ("play --replay missing.jsonl", "cannot read missing.jsonl"),
    ],
)
def test_bad_input_ends_in_one_line_and_writes_nothing(run, capsys, tmp_path, line, cause):
    with pytest.raises(SystemExit) as stop:
        run(line)
    (message,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 1 and message.startswith("error: ") and cause in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("flags", "cause"), [("--minutes 0", "minutes must be"), ("--ppo.gmes 4", "--ppo.games")])
def test_a_wrong_flag_is_named(run, capsys, flags, cause):
    with pytest.raises(SystemExit, match=r"^[12]$"):  # which one depends on tyro's version
        run(f"train {flags}")
    assert cause in capsys.readouterr().err


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    rules = (ROOT / "solitaire_env" / "games" / "minerva.toml").read_text().replace("Minerva", "Zoë")
    (tmp_path / "mine.toml").write_text(rules, encoding="utf-8")
    flags = ["--game", tmp_path / "mine.toml", "--agents", "random", "--split", "train", "--deals", 1, "--workers", 1]
    assert output_of(start_python(ROOT / "evaluate.py", *flags, PYTHONIOENCODING="ascii")).startswith(r"Zo\xeb")


def test_a_missing_extra_says_how_to_add_it(run, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SystemExit):
        run("solve --game klondike --deals 2 --ray")
    assert "pip install '.[ray]'" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="only there may a name be any bytes")
def test_names_that_are_not_utf_8(run, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    rules = (ROOT / "solitaire_env" / "games" / "single-rail.toml").read_text().splitlines()
    (tmp_path / f"{name}.toml").write_text("\n".join(line for line in rules if not line.startswith(("name", "title"))))
    run(f"train --game {name}.toml --agent selfplay --steps 50 --validation-deals 2 --out {name}")
    table = run(f"evaluate --game {name}.toml --agents {name} --deals 2 --split train --workers 1 --out {name}-report")
    assert r"caf\udce9" in table and "All 2 games" in run(f"evaluate --verify {name}-report --workers 1")
    assert "Saved" in run(f"play --replay {name}-report --gif {name}.gif --card-width 16")


@pytest.mark.skipif(not os.path.exists("/dev/stdin"), reason="needs /dev/stdin")  # noqa: PTH110
@pytest.mark.parametrize(("platform", "code"), [("linux", errno.EPIPE), ("win32", errno.EINVAL)])
def test_a_closed_pipe_ends_a_command_quietly(platform, code, monkeypatch, capfd):
    def write(arguments):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(sys, "platform", platform)
        patched.setattr(os, "dup2", lambda source, target: os.close(source))
        command(write)([])
    assert not capfd.readouterr().err


def test_positions_may_come_from_a_pipe():
    lines = "".join(json.dumps({"start": Game("klondike", deal).position()}) + "\n" for deal in range(3))
    flags = ["--game", "klondike", "--agents", "greedy", "random", "--positions", "/dev/stdin", "--workers", "1"]
    done = subprocess.run([sys.executable, ROOT / "evaluate.py", *flags], input=lines, text=True, capture_output=True)
    assert "3 given positions" in done.stdout and done.stdout.count("/3 ") == 2, done.stderr


def test_ctrl_c_ends_workers_whose_searches_would_go_on_and_on(tmp_path):
    easy_then_endless = ["--game", "forty-thieves", "--split", "validation", "--deals", "2:5", "--positions", 2**31 - 2]
    script = "from solitaire_agents._commands.solve import main; main()"
    process = start_python("-c", script, *easy_then_endless, "--megabytes", 8000, "--workers", 2)
    try:
        assert "won in" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=20)[1]
    finally:
        process.kill()
    assert errors.endswith("stopped\n") and "Traceback" not in errors


def test_a_cluster_of_another_version_is_named(run, capsys, monkeypatch):
    def mismatch(*args, **kwargs):
        raise RuntimeError("Version mismatch: The cluster was started with Ray 2.0")

    monkeypatch.setattr("ray.init", mismatch)
    with pytest.raises(SystemExit):
        run("solve --game klondike --deals 2 --ray 127.0.0.1:1")
    assert "error: cannot use Ray at 127.0.0.1:1: Version mismatch" in capsys.readouterr().err


def test_a_resumed_run_keeps_its_budget_even_in_the_default_folder(run):
    flags = "train --game single-rail --agent selfplay --validation-deals 2"
    assert "for 300 steps" in run(f"{flags} --steps 300") and "for 300 steps" in run(f"{flags} --resume")


def test_a_warning_is_one_line(capsys):
    evaluate.main(["--agents", "random", "--split", "train", "--deals", "2000000:2000001", "--workers", "1"])
    (warning,) = [line for line in capsys.readouterr().err.splitlines() if "compiling" not in line]
    assert warning.startswith("warning: ") and "plays deals 4,000,000 to" in warning


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    monkeypatch.setattr("solitaire_agents._workers.sys", types.SimpleNamespace(platform="win32"))
    with open_workers(128) as workers:
        assert workers.count == 61
