"""PPO on several processes: one policy, the same every time, with nothing left running and nothing off loopback."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch

from solitaire_agents import train
from solitaire_agents._commands import train as train_command
from solitaire_agents._runs.config import load_config
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training import ppo_team
from solitaire_agents._training.team import Team
from solitaire_env import SolitaireError
from solitaire_env._plumbing import meter
from support.helpers import ROOT, assert_same, output_of, start_python, wait_until

SMALL = {"games": 33, "rollout_steps": 8, "batch_size": 66}
FLAGS = ["--game", "single-rail", "--ppo.games", 33, "--ppo.rollout-steps", 8, "--ppo.batch-size", 66]
FLAGS += ["--validation-deals", 21, "--validations", 2]
reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def small(out, **changes):
    settings = {"ppo": SMALL, "workers": 2, "validation_deals": 21, "validations": 2}
    return {"game": "single-rail", "steps": 1320, "out": str(out), **settings, **changes}


def weights_in(folder):
    return RunFolder(folder).read_checkpoint()[0]


def followers_of(process):
    listed = " ".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children"))
    return [int(child) for child in listed.split() if b"ppo_team" in Path(f"/proc/{child}/cmdline").read_bytes()]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_members_get_the_gradient_of_the_whole_minibatch_and_each_others_messages():
    store, inputs, heard = torch.distributed.HashStore(), torch.arange(18.0).reshape(6, 3), {}
    layers = [torch.nn.Linear(3, 2) for _ in range(4)]
    for layer in layers:
        layer.load_state_dict(layers[0].state_dict())

    def member(rank):
        team = Team(store, rank, 3)
        team.average_gradients(list(layers[rank].parameters()))
        layers[rank](inputs[rank::3]).square().mean().backward()
        heard[rank] = team.exchange("x" * 1000 * rank)

    threads = [threading.Thread(target=member, args=(rank,)) for rank in range(3)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    layers[3](inputs).square().mean().backward()
    assert heard == {rank: ["", "x" * 1000, "x" * 2000] for rank in range(3)}
    for layer in layers[:3]:
        assert torch.equal(layer.weight.grad, layers[0].weight.grad)
        assert torch.allclose(layer.weight.grad, layers[3].weight.grad)


def test_a_script_with_no_main_guard_gets_the_same_weights_and_the_count_of_steps_is_exact(tmp_path):
    ppo = SMALL | {"policy": "tokens"}
    script = f"from solitaire_agents import train\nprint('ran', train({small(tmp_path / 'b', ppo=ppo)!r}).steps)"
    (tmp_path / "script.py").write_text(script)
    with meter.counting(1320, meter.SPLITS_ONLY):
        result = train(small(tmp_path / "a", ppo=ppo))
        assert meter.steps_so_far() == result.steps == 1320 and result.best_played == 21
    # With torch 2.8 each worker prints a line from Gloo, and buffering keeps those lines whole.
    printed = output_of(start_python(tmp_path / "script.py", PYTHONUNBUFFERED="")).splitlines(keepends=True)
    assert [line for line in printed if not line.startswith("[Gloo] ")] == ["ran 1320\n"]
    assert_same(weights_in(tmp_path / "a"), weights_in(tmp_path / "b"))


@reads_proc
def test_a_worker_that_dies_stops_the_run_which_then_resumes_with_other_workers(tmp_path):
    def kill_a_follower(progress):
        processes = [os.getpid(), *followers_of(os.getpid())]
        sockets = {os.path.realpath(link).rpartition("/")[2] for pid in processes for link in files_of(pid)}
        tables = (Path("/proc/net", name).read_text().splitlines()[1:] for name in ("tcp", "tcp6"))
        addresses.update(row[1][:-5] for rows in tables for row in map(str.split, rows) if is_new(row, sockets))
        if progress.done > 0.5:
            os.kill(processes[1], signal.SIGKILL)

    def files_of(process):
        return Path(f"/proc/{process}/fd").iterdir()

    def is_new(row, sockets):
        return f"socket:[{row[9]}]" in sockets - before

    addresses, before = set(), {os.path.realpath(link).rpartition("/")[2] for link in files_of(os.getpid())}
    config = small(tmp_path, workers=3, checkpoint_seconds=0, resume=True, ppo=SMALL | {"imitation": 0.3})
    with pytest.raises(SolitaireError, match="a worker process died"):
        train(config, kill_a_follower)
    assert addresses == {"0100007F"} and not followers_of(os.getpid())
    assert RunFolder(tmp_path).read_counters().steps == 792
    assert train(config | {"workers": 1}, lambda progress: False).steps == 1056
    assert train(config | {"workers": 2}).steps == 1320


@reads_proc
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_follower_outlives_the_command(name, tmp_path):
    run = tmp_path / "run"
    process = start_python(ROOT / "train.py", *FLAGS, "--workers", 2, "--out", run, "--steps", 10**9)
    try:
        wait_until(lambda: (run / "tensorboard").exists() or process.poll() is not None)
        (follower,) = followers_of(process.pid)
        os.kill(follower, signal.SIGTERM)  # as a scheduler would
        process.send_signal(signal.Signals[name])
        errors = process.communicate(timeout=300)[1]
    finally:
        process.kill()
    wait_until(lambda: not is_running(follower), 30)
    assert "Traceback" not in errors and "died" not in errors
    assert name == "SIGKILL" or RunFolder(run).read_checkpoint()


@pytest.mark.parametrize(
    ("cores", "ppo", "workers"),
    [(2, {}, 2), (64, {}, 8), (64, {"games": 1024}, 32), (8, {"threads": 4}, 2), (4, {"games": 8}, 1)],
)
def test_the_command_takes_the_cores_that_a_minibatch_can_use(cores, ppo, workers, monkeypatch):
    monkeypatch.setattr(ppo_team, "usable_cores", lambda: cores)
    assert ppo_team.with_every_core(load_config({"device": "cpu", "ppo": ppo})).workers == workers


def test_torchrun_and_workers_do_not_go_together(monkeypatch, capsys):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    with pytest.raises(SystemExit):
        train_command.main(["--workers", "2"])
    assert "leave out --agent and --workers" in capsys.readouterr().err


# Two machines, as network namespaces that are joined to each other and to nothing else.
TWO_MACHINES = """
unshare --net sleep 600 & other=$!
trap 'kill $other' EXIT
while [ "$(readlink /proc/$other/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
there="nsenter --net=/proc/$other/ns/net"
ip link add wire type veth peer name wire netns $other
join() { $1 ip link set lo up; $1 ip addr add $2/24 dev wire; $1 ip link set wire up; }
join "" 10.0.0.1; join "$there" 10.0.0.2
python=$1; shift
torchrun="$python -m torch.distributed.run --nnodes 2 --master-addr 10.0.0.1"
$there $torchrun --node-rank 1 "$@" & second=$!
$torchrun --node-rank 0 "$@"
wait $second
"""


@pytest.mark.slow
def test_two_machines_under_torchrun_get_the_weights_of_two_workers(tmp_path):
    alone = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*alone, "true"], check=False).returncode:
        pytest.skip("it needs network namespaces")
    command = [sys.executable, ROOT / "train.py", *FLAGS, "--steps", 1320, "--out", tmp_path / "far"]
    script = [*alone, "bash", "-ec", TWO_MACHINES, "bash", *map(str, command)]
    subprocess.run(script, env=os.environ | {"GLOO_SOCKET_IFNAME": "wire"}, check=True, timeout=500)
    train(small(tmp_path / "near"))
    assert_same(weights_in(tmp_path / "far"), weights_in(tmp_path / "near"))
