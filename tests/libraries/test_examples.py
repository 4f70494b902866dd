"""Each example against the real library. None may take an illegal action, but a language model may misspeak."""

import os
import re
import socket
from pathlib import Path

import pytest

from solitaire_agents import train
from solitaire_env import SolitaireEnv
from solitaire_env.wrappers import TextPlay
from support.helpers import ROOT, output_of, start_python, wait_until

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))  # so that it is downloaded once
EXPECTED = {
    "plain_gymnasium": r"sent \d+\.\d cards home",
    "maskable_ppo": r"mine won \d+ of 100, with 0 illegal actions\nTrained for 20480 steps",
    "rllib_ppo": r"Trained for 6000 steps",
    "torchrl_ppo": r"Trained for 25600 steps",
    "tianshou_dqn": r"Trained for 4000 steps",
    "behaviour_cloning": r"won [1-9]\d* of 200, with 0 illegal actions",
    "chat_model": r"made [1-9]\d* replies, \d+ of them bad",
    "trl_grpo": r"Trained for 2 steps, with mean rewards of \[[\d.]+, [\d.]+\]",
    "inspect_task": r"answered 4 puzzles, with a mean score of [01]\.\d+",
    "tree_search": r"RollOuts: \d+\.\d cards home, 0 illegal, [1-9][\d,]+ simulator steps",
    "masked_ppo": r"Trained for 98304 steps.\ngreedy won .*\npolicy won [1-9]\d+ of 100",
    "tokens_ppo": r"Trained for 32768 steps.\neager won .*\npolicy won [1-9]\d+ of 100",
    "q_learning": r"Trained for 98304 steps.\neager won .*\npolicy won [1-9]\d+ of 100",
    "jax_ppo": r"The difference is \+[\d.]+% \(95% interval \+",
    "fine_tune": r"tuned won ([1-9]\d+) of 1000 .*\nonnx won \1 of",
    "sweep": r"ppo.learning_rate.* won [1-9]\d+ of 2000",
    "value_learning": r"lookahead won \d+ of 50 .*\n(.*\n)+one step less lookahead",
}
SHORTER = {"masked_ppo": ["double-minerva", 100_000, 100], "value_learning": ["single-rail", 0.3, 50]}
SHORTER |= {"tokens_ppo": ["yukon", 30_000, 100], "q_learning": ["klondike", 100_000, 100]}
SHORTER |= {"chat_model": [SMALL_MODEL, 2, 3], "trl_grpo": [SMALL_MODEL, 2]}
SHORTER |= {"sweep": ["klondike", 2, 20_000]}
SERVER = ROOT / "examples" / "openenv_server.py"
ENTRY = ROOT / "examples" / "self_play.py"  # which is no script, and which `tests/agents/test_trials.py` runs


@pytest.mark.parametrize(
    "path", sorted({*(ROOT / "examples").glob("*.py")} - {SERVER, ENTRY}), ids=lambda path: path.stem
)
def test_the_example_runs(path, tmp_path):
    is_strict = re.search(r'illegal(=|": )"raise"[,})]', path.read_text()) or "0 illegal" in EXPECTED[path.stem]
    assert is_strict or path.stem in ("chat_model", "trl_grpo", "inspect_task", "sweep")
    variables = {"HOME": str(tmp_path), "HF_HOME": MODELS, "RAY_ADDRESS": "local"}
    output = output_of(start_python(path, *SHORTER.get(path.stem, []), cwd=tmp_path, **variables))
    assert re.search(EXPECTED[path.stem], output), output


def test_the_openenv_server_plays_as_text_play_does_and_nonsense_costs_most(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    from openenv.core import GenericEnvClient

    def is_listening():
        assert server.poll() is None, server.stderr.read()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server, here = start_python(SERVER, "golf", port, cwd=tmp_path), TextPlay(SolitaireEnv("golf", actions="progress"))
    try:
        wait_until(is_listening)
        url = f"http://127.0.0.1:{port}"
        with GenericEnvClient(base_url=url).sync() as env, GenericEnvClient(base_url=url).sync() as other:
            assert env.reset(seed=3).observation == {"prompt": here.reset(seed=3)[0], "won": False, "metadata": {}}
            other.reset(seed=4)
            results = [env.step({"reply": "Hello!"})]
            while not results[-1].done:
                results.append(env.step({"reply": "Move: 1"}))
                assert (results[-1].observation["prompt"], results[-1].reward) == here.step("Move: 1")[:2]
        assert len(results) > 16 and results[0].reward < min(result.reward for result in results[1:]) < 0
    finally:
        server.kill()
        server.communicate()


def test_the_notebook_runs_and_draws_the_pictures_that_it_shows(tmp_path):
    import nbclient
    import nbformat

    def pictures(notebook):
        outputs = (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
        return [kind for data in outputs for kind in data if kind.startswith("image/")]

    notebook = nbformat.read(ROOT / "examples" / "getting_started.ipynb", 4)
    shown = pictures(notebook)
    nbclient.execute(notebook, cwd=tmp_path)  # whose kernel listens on loopback
    assert pictures(notebook) == shown and len(shown) == 4


def test_a_config_from_hydra_trains(tmp_path):
    from omegaconf import OmegaConf

    config = {"games": ["golf", "tripeaks"], "validation_games": ["golf"], "deals": [2_000_000, 2_000_001]}
    config |= {"steps": 64, "validation_deals": 2, "out": "${folder}", "ppo": {"games": 8}}
    assert train(OmegaConf.create({"folder": str(tmp_path), "train": config}).train).steps == 64
