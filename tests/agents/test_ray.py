"""A real Ray cluster of two nodes, on loopback."""

import json

import pytest

from solitaire_agents import TrainConfig, evaluate, train
from solitaire_agents._commands import solve
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.suite import configs_for, train_all
from solitaire_env._core.weights import read_weights
from support.playing import assert_same
from support.reports import games_of


@pytest.fixture
def cluster():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()


def test_a_cluster_gives_the_results_of_one_worker_even_when_a_node_dies(cluster, tmp_path, capsys):
    config = {"game": "single-rail", "agent": "selfplay", "steps": 8000, "validation_deals": 16, "workers": 1}
    runs = [train(config | {"out": tmp_path / str(bool(ray)), "ray": ray}).folder for ray in (None, cluster.address)]
    assert_same(*(read_weights(run / "best.safetensors").tensors for run in runs))

    solutions = []
    for flags in (["--workers", "1"], ["--ray", cluster.address]):
        solve.main(["--game", "single-rail", "--deals", "6", "--split", "validation", "--json", *flags])
        solutions.append([json.loads(line)["moves"] for line in capsys.readouterr().out.splitlines()])
    assert solutions[0] == solutions[1] and len(solutions[0]) == 6

    def kill_a_node(done, words):
        if done > 0.7 and cluster.worker_nodes:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    plan = {"game": "single-rail", "agents": ["random", runs[0]], "deals": 200, "split": "validation"}
    evaluate(**plan, hint_positions=100, out=tmp_path / "here")
    evaluate(**plan, hint_positions=100, out=tmp_path / "there", ray=cluster.address, on_progress=kill_a_node)
    assert not cluster.worker_nodes
    assert games_of(tmp_path / "there") == games_of(tmp_path / "here")


def test_a_cluster_trains_the_benchmarks_runs_as_one_worker_does(cluster, tmp_path):
    config = TrainConfig(steps=64, validation_deals=1, validations=1, ppo={"games": 8, "rollout_steps": 4})
    here, there = (configs_for(config, [0], tmp_path / name)[4:7] for name in ("here", "there"))
    assert [*train_all(here, 1, None), *train_all(there, 1, cluster.address)] == [*here, *there]
    for one, other in zip(here, there, strict=True):
        assert_same(*(RunFolder(run.out).playing_weights().tensors for run in (one, other)))
        assert RunFolder(other.out).read_description()[0] == other
