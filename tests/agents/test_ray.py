"""A real local Ray, and a real cluster of several nodes, all on loopback."""

import ipaddress
import json

import pytest

from solitaire_agents import TrainConfig, evaluate, train
from solitaire_agents._commands import solve
from solitaire_agents._ray import LOCAL_NODE, kept_to_loopback
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.suite import configs_for, train_all
from solitaire_env._core.weights import read_weights
from support.helpers import assert_same, output_of, start_python
from support.reports import games_of

NODE = {**LOCAL_NODE, "num_cpus": 1, "object_store_memory": 100 * 2**20}

# Every Python process of a test's Ray loads this. It stops any request that would leave the machine, and notes it.
GUARD = """
import pathlib, sys

def guard(event, args):
    if event in ("socket.connect", "socket.sendto"):
        host = args[1][0] if isinstance(args[1], tuple) else None
    else:
        host = args[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else None
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        with pathlib.Path(__file__).with_name("stopped").open("a") as file:
            print(event, host, sys.orig_argv, file=file)
        raise OSError("not loopback")

sys.addaudithook(guard)
"""
LIST_LISTENERS = """
import ray, psutil  # imported first, as a user's program might; Ray brings its own psutil
from solitaire_agents._workers import open_workers

with open_workers(1, "local") as workers:
    assert list(workers.map(lambda first, second: first + second, 1, [2])) == [3]
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        assert not any(word.endswith("dashboard.py") for word in process.cmdline())
        for connection in process.net_connections():
            print(connection.laddr.ip.removeprefix("::ffff:"))
"""


@pytest.fixture
def cluster():
    from ray.cluster_utils import Cluster

    with kept_to_loopback():
        cluster = Cluster(initialize_head=True, head_node_args=NODE)
        try:
            cluster.add_node(**NODE)
            yield cluster
        finally:
            cluster.shutdown()


def test_a_local_ray_stays_on_loopback(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    addresses = output_of(start_python("-c", LIST_LISTENERS, PYTHONPATH=str(tmp_path))).split()
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses), addresses
    assert not (tmp_path / "stopped").exists(), (tmp_path / "stopped").read_text()


@pytest.mark.slow
def test_a_cluster_gives_the_results_of_one_worker_even_when_a_node_dies(cluster, tmp_path, capsys):
    import ray

    config = {"game": "single-rail", "agent": "selfplay", "steps": 8000, "validation_deals": 16, "workers": 1}
    runs = [train(config | {"out": tmp_path / str(bool(at)), "ray": at}).folder for at in (None, cluster.address)]
    assert_same(*(read_weights(run / "best.safetensors").tensors for run in runs))

    solutions = []
    for flags in (["--workers", "1"], ["--ray", cluster.address]):
        solve.main(["--game", "single-rail", "--deals", "6", "--split", "validation", "--json", *flags])
        solutions.append([json.loads(line)["moves"] for line in capsys.readouterr().out.splitlines()])
    assert solutions[0] == solutions[1] and len(solutions[0]) == 6

    def kill_a_node(done, words):
        # Nodes that share an address look alike, so this process may have joined either. That one has to live.
        if done > 0.7 and len(cluster.worker_nodes) == 2:
            ours = ray.get_runtime_context().get_node_id()
            cluster.remove_node(next(node for node in cluster.worker_nodes if node.node_id != ours), False)

    cluster.add_node(**NODE)
    plan = {"game": "single-rail", "agents": ["random", runs[0]], "deals": 200, "split": "validation"}
    evaluate(**plan, hint_positions=100, out=tmp_path / "here")
    evaluate(**plan, hint_positions=100, out=tmp_path / "there", ray=cluster.address, on_progress=kill_a_node)
    assert len(cluster.worker_nodes) == 1
    assert games_of(tmp_path / "there") == games_of(tmp_path / "here")


def test_a_cluster_trains_the_benchmarks_runs_as_one_worker_does(cluster, tmp_path):
    config = TrainConfig(steps=64, validation_deals=1, validations=1, ppo={"games": 8, "rollout_steps": 4})
    here, there = (configs_for(config, [0], tmp_path / name)[4:7] for name in ("here", "there"))
    assert [*train_all(here, 1, None), *train_all(there, 1, cluster.address)] == [*here, *there]
    for one, other in zip(here, there, strict=True):
        assert_same(*(RunFolder(run.out).playing_weights().tensors for run in (one, other)))
        assert RunFolder(other.out).read_description()[0] == other
