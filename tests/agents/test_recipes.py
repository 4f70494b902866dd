"""A run keeps its recipe when the defaults change, and may train on positions."""

import json

import pytest
import torch

from solitaire_agents import PpoConfig, TrainConfig, load_agent, train
from solitaire_agents._commands import train as train_command
from solitaire_agents._runs.config import load_config
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._stored.migrations import FIRST_RECIPE
from solitaire_agents._training.muon import MuonAndAdam
from solitaire_env import Game, SolitaireError
from support.helpers import ROOT
from support.positions import one_move_from_winning

TINY = {"games": 8, "rollout_steps": 4}


def tiny(out, **changes):
    return {"game": "klondike", "steps": 64, "out": out, "validation_deals": 1, "ppo": TINY, **changes}


@pytest.mark.parametrize("form", ["table", "config", "command"])
def test_a_run_of_format_1_resumes_with_the_recipe_that_it_began_with(form, tmp_path):
    first = load_config(tiny(tmp_path, ppo=TINY | FIRST_RECIPE | {"batch_size": 1024, "learning_rate": 0.002}))
    train(first)
    stored = json.loads((tmp_path / "run.json").read_text()) | {"format": 1}
    for key in FIRST_RECIPE:
        del stored["config"]["ppo"][key]
    (tmp_path / "run.json").write_text(json.dumps(stored))

    again = {"game": "klondike", "steps": 128, "out": str(tmp_path), "resume": True, "validation_deals": 1}
    with pytest.raises(SolitaireError, match=r"has ppo\.optimiser = adam, not muon"):
        train(TrainConfig(**again, ppo=PpoConfig(optimiser="muon")))
    if form == "command":
        train_command.main(["--out", str(tmp_path), "--resume", "--steps", "128"])
    else:
        train(again if form == "table" else TrainConfig(**again))
    assert RunFolder(tmp_path).read_description()[0].ppo == first.ppo != PpoConfig(**TINY)
    assert RunFolder(tmp_path).read_counters().steps == 128


def test_each_policy_has_its_own_defaults_however_it_is_chosen():
    by_flag = train_command._read_config(["--config", str(ROOT / "configs" / "quick.toml"), "--ppo.policy", "tokens"])
    assert by_flag.ppo == PpoConfig(policy="tokens") and by_flag.ppo.batch_size < PpoConfig().batch_size
    assert PpoConfig(policy="tokens", batch_size=1024).batch_size == 1024


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_muon_steps_along_the_gradient_with_its_singular_values_evened_out(shape):
    generator = torch.Generator().manual_seed(0)
    matrix, other, bias = (torch.nn.Parameter(torch.zeros(each)) for each in (shape, (6, 6), (3,)))
    for weights in (matrix, other, bias):
        weights.grad = torch.randn(weights.shape, generator=generator)
    left, _, right = torch.linalg.svd(matrix.grad, full_matrices=False)
    MuonAndAdam([matrix, other, bias], [matrix, other], lr=0.2).step()
    stretches = left.T @ -matrix.detach() @ right.T / max(1, shape[0] / shape[1]) ** 0.5
    assert torch.allclose(stretches, torch.eye(4), atol=0.4) and torch.allclose(bias.abs(), torch.tensor(0.2))


def test_it_trains_on_positions_in_any_form(tmp_path):
    game, file = Game.from_position("klondike", one_move_from_winning("klondike")), tmp_path / "positions.jsonl"
    file.write_text(2 * (json.dumps(game.position()) + "\n"))
    result = train(tiny(tmp_path / "run", deals=[game, game.position(), file]))
    assert result.win_rate > 0.5 and result.games > 4
    file.unlink()  # the run's record is whole without it
    assert train({"out": tmp_path / "run", "resume": True, "steps": 96}).steps == 96
    assert "deals and positions" in load_agent(tmp_path / "run", "klondike").made


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"deals": [Game("minerva", 2_000_000)]}, r"deals\[0\]"),
        ({"deals": ["missing.jsonl"]}, "missing.jsonl"),
        ({"deals": [2_000_000, "empty.jsonl"]}, "empty.jsonl holds no position"),
        ({"deals": [Game("klondike", 2_000_000)], "agent": "selfplay"}, "only ppo trains on positions"),
    ],
)
def test_wrong_positions_are_refused_before_anything_is_written(changes, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(SolitaireError, match=cause):
        train(tiny(tmp_path / "run", **changes))
    assert not (tmp_path / "run").exists()
