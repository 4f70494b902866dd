"""Training one policy, or one value net, on many games."""

import json

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from solitaire_agents import TrainConfig, evaluate, load_agent, train
from solitaire_agents._commands import train as train_command
from solitaire_agents._evaluation.views import as_text
from solitaire_agents._runs.config import validation_games
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.trained_policies import SHIPPED_POLICIES
from solitaire_agents.sb3 import TokensPolicy
from solitaire_env import CATALOGUE, VALIDATION_DEALS, SolitaireError, ValueNet, generate_rules, load_rules, rule_set
from solitaire_env._core.weights import read_weights
from solitaire_env._search.net import FamilyNet, _with_rules
from solitaire_env._search.selfplay_kernels import add_gradient
from solitaire_env.sb3 import make_vec_env

TINY = {"steps": 128, "validation_deals": 2, "validations": 1, "ppo": {"games": 8, "rollout_steps": 8}}
MINE = 'decks = 1\npiles = ["U", "U", "U"]\nbuild = "any-suit"\nmoves = "runs"\nempty = "anything"\n'


def won(game, agent, deals=100):
    [results] = evaluate(game, {"it": agent}, deals, split="validation")["games"].values()
    return results["agents"]["it"]


def test_a_policy_learns_two_games_and_plays_a_third_that_it_never_met(tmp_path):
    config = {"games": ["golf", "tripeaks"], "validation_games": ["black-hole"], "validation_deals": 20}
    result = train({**config, "steps": 24_000, "validations": 1, "ppo": {"games": 64}, "out": tmp_path})
    assert result.best_played == 20
    rows = RunFolder(tmp_path).read_metrics()
    assert 0 < rows[-1]["validation/home"] <= 1 and all(row.get("train/home", 0) <= 1 for row in rows)
    third = {**load_rules("golf").to_dict(), "wrap": True, "name": "relaxed", "title": "Relaxed"}
    played = won(third, tmp_path)
    assert played["mean_home"] > won(third, "random-progress")["mean_home"] + 3
    assert played["made"] == "PPO from scratch on 2 games; 24,000 steps"
    assert won("klondike", tmp_path, 2)["illegal"] == 0


def test_validation_is_on_games_that_the_run_does_not_train_on():
    first, *others = rule_set("validation")
    assert TrainConfig(games=rule_set("train")).games == ("train",)
    assert validation_games(TrainConfig(games="train")) == rule_set("validation")
    assert validation_games(TrainConfig(games=["golf", first])) == tuple(others)
    assert {rules.family for rules in validation_games(TrainConfig(games="golf", agent="selfplay"))} == {"slots"}


def test_a_run_resumes_however_its_rules_were_written_out(tmp_path):
    (mine := tmp_path / "mine.toml").write_text(MINE)
    spelt_out = json.dumps(load_rules(mine).to_dict() | {"reserve": 0})  # as format 2 had it
    config = {"validation_games": ["golf"], "validation_deals": 1, "ppo": {"games": 8}, "out": tmp_path / "run"}
    train(config | {"games": [spelt_out], "steps": 16})
    assert train(config | {"games": [mine], "steps": 32, "resume": True}).steps == 32


def test_a_run_keeps_its_rules_and_resumes_only_on_those(tmp_path, capsys):
    (mine := tmp_path / "mine.toml").write_text(MINE)
    flags = ["--out", str(tmp_path / "run"), "--validation-deals", "1", "--ppo.games", "8", "--resume"]
    train_command.main([*flags, "--games", str(mine), "generated-3", "klondike", "--steps", "16"])
    assert "of the validation games" in capsys.readouterr().out
    stored = json.loads((tmp_path / "run" / "run.json").read_text())["config"]
    assert (json.loads(stored["games"][0])["piles"], stored["games"][1:]) == (["U"] * 3, ["generated-3", "klondike"])
    mine.write_text(MINE.replace("any-suit", "same-suit"))
    with pytest.raises(SolitaireError, match="cannot resume"):
        train({"games": [mine, generate_rules(3), "klondike"], "out": tmp_path / "run", "resume": True})
    mine.unlink()
    assert train({"out": tmp_path / "run", "resume": True, "steps": 32}).steps == 32


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"games": []}, "games must be a rule set"),
        ({"games": [7]}, "games must be a rule set"),
        ({"games": ["golf", "glof"]}, "Did you mean 'golf'"),
        ({"games": ["{"]}, "the rules in games"),
        ({"games": "golf", "game": "pyramid"}, "game or games, not both"),
        ({"games": "golf", "game": "double-minerva"}, "game or games, not both"),
        ({"games": "golf", "ppo": {"policy": "scorer"}}, "only the tokens policy"),
        ({"games": "golf", "ppo": {"imitation": 0.5}}, "ppo.imitation must be 0"),
        ({"games": "golf", "agent": "chooser"}, "a chooser learns one game"),
        ({"games": ["golf", "yukon"], "agent": "selfplay"}, "one family of games"),
        ({"games": "golf", "family": "talon"}, "none of the games is of the talon family"),
        ({"games": "validation"}, "no game is left to validate on"),
        ({"validation_games": "golf"}, "so give games too"),
        ({"game": "golf", "ppo": {"start_from": "generalist", "policy": "mlp"}}, "so set ppo.policy"),
        ({"games": "golf", "ppo": {"start_from": "generalist", "width": 8}}, "so set ppo.width"),
        ({"games": "golf", "ppo": {"start_from": "nowhere"}}, "ppo.start_from: there is no weights file"),
    ],
)
def test_bad_settings_are_refused_before_a_run_is_written(tmp_path, config, message):
    with pytest.raises(SolitaireError, match=message):
        train({"steps": 8, "out": tmp_path, **config})
    assert not RunFolder(tmp_path).holds_run()


def test_the_generalist_plays_any_rules_file_better_than_eager(tmp_path):
    (mine := tmp_path / "mine.toml").write_text(
        'decks = 1\ncells = 3\nbuild = "alternate-colours"\nmoves = "supermoves"\nempty = "anything"\n'
        f"piles = {['UUUUUU'] * 8 + ['UUUU']}\n"
    )
    played = won(mine, "generalist")
    assert played["won"] > won(mine, "eager")["won"] + 20
    assert played["made"].startswith("PPO from scratch on the training list; ")


def test_a_run_starts_from_the_generalist_scaled_down_and_from_any_other_weights_as_they_are(tmp_path):
    def begun_from(source, out):
        ppo = {**TINY["ppo"], "policy": "tokens", "start_from": str(source), "learning_rate": 0}
        train({**TINY, "game": "golf", "ppo": ppo, "out": out})
        assert load_agent(out, "golf").made.startswith("began with trained weights")
        return RunFolder(out).playing_weights().tensors

    first, second = begun_from("generalist", tmp_path / "a"), begun_from(tmp_path / "a", tmp_path / "b")
    for name, shipped in read_weights(SHIPPED_POLICIES / "generalist.safetensors").tensors.items():
        scale = 1 if "score" in name or "value_net" in name else 0.6
        assert np.allclose(first[name], scale * shipped.astype(float), atol=2e-3)
        assert np.array_equal(first[name], second[name])


def test_stock_maskable_ppo_learns_with_our_policy_and_then_plays_a_larger_game(tmp_path):
    venv = make_vec_env(["golf", "tripeaks"], 64, seed=0)
    model = MaskablePPO(TokensPolicy, venv, n_steps=32, batch_size=256, n_epochs=1, learning_rate=0.002, seed=0)
    before = won("black-hole", model)["mean_home"], won("golf", model)["mean_home"]
    model.learn(20_000).save(tmp_path / "model")
    after = won("golf", model)
    assert after["mean_home"] > max(before[1], won("golf", "random-progress")["mean_home"] + 2)
    with pytest.warns(UserWarning, match="assumed that actions='progress'"):
        assert won("golf", MaskablePPO.load(tmp_path / "model"))["home_counts"] == after["home_counts"]
    assert won("klondike", model, 2)["illegal"] == 0
    with pytest.raises(SolitaireError, match='observation="tokens"'):
        MaskablePPO(TokensPolicy, make_vec_env("golf"))


def test_another_policy_of_any_v0_plays_the_games_that_fit_its_tables():
    env = gymnasium.make("Solitaire/Any-v0", games=["golf", "black-hole"])
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=8).learn(8)
    assert won("golf", model, 4)["illegal"] == won("tripeaks", model, 4)["illegal"] == 0
    with pytest.raises(SolitaireError, match="pyramid is larger than all the games"):
        won("pyramid", model, 4)


@pytest.mark.parametrize("game", ["golf", "pyramid"])
def test_a_familys_net_for_a_game_values_positions_as_it_does_in_training(game):
    rules, rng = load_rules(game), np.random.default_rng(0)
    family = FamilyNet.untrained(rules, 0)
    family.layers["embedding"][:] = rng.normal(0, 0.1, family.layers["embedding"].shape)
    own = family.for_game(rules)
    played = own.play(VALIDATION_DEALS[:1])

    def error(record, one):
        return add_gradient(record, record.copy(), one._rows, one._ends, one._targets, np.arange(one.turns))

    assert error(family._record, _with_rules(played)) == pytest.approx(error(own._record, played), rel=1e-4)


def test_self_play_learns_one_net_for_a_family(tmp_path):
    config = {"games": ["golf", "tripeaks"], "agent": "selfplay", "validation_deals": 8, "validations": 1}
    train({**config, "steps": 60_000, "out": tmp_path, "workers": 1})
    rules = {**load_rules("golf").to_dict(), "wrap": True}
    nets = ValueNet.load(tmp_path / "best.safetensors", rules), ValueNet.untrained(rules)
    learnt, untrained = (net.play(VALIDATION_DEALS[:100]).homes.mean() for net in nets)
    assert learnt > untrained + 2
    assert load_agent(tmp_path, "pyramid").made.startswith("search, guided by a self-play net on 2 games")
    with pytest.raises(SolitaireError, match="is for the slots family"):
        load_agent(tmp_path, "klondike")
    with pytest.raises(SolitaireError, match="give the rules to use it for"):
        ValueNet.load(tmp_path / "best.safetensors")


def test_a_report_on_many_games_begins_with_one_table_of_them_all(tmp_path):
    summary = evaluate(CATALOGUE[:21], ["eager"], 4, split="validation", out=tmp_path)
    won = sum(game["agents"]["eager"]["won"] for game in summary["games"].values())
    assert as_text(summary).splitlines()[-1].split()[:2] == ["All", f"{won}/84"]
    assert f"{won}/84" in (tmp_path / "report.html").read_text() and not (tmp_path / "figures").exists()
