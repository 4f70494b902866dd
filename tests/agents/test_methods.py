"""Several runs under one name, their learning curves, and a report's LaTeX and figures."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from solitaire_agents import evaluate, load_agent, merge_reports, train, verify_report
from solitaire_agents._evaluation.views import as_text
from solitaire_agents._runs.config import load_config
from solitaire_agents._training import selfplay
from solitaire_agents._training.ppo import PpoLearner
from solitaire_agents._training.team import Team
from solitaire_env import GAMES, SolitaireError, load_rules
from support.reports import games_of
from support.user_methods import RUNS, FixedOrder

SOME = {"deals": 40, "split": "validation"}
TINY = {"game": "klondike", "steps": 2048, "validation_deals": 8, "ppo": {"games": 32, "rollout_steps": 16}}


def test_a_list_is_the_runs_of_one_method(tmp_path):
    game = evaluate("klondike", {"mine": RUNS, "eager": "eager"}, **SOME, out=tmp_path)["games"]["klondike"]
    alone = evaluate("klondike", dict(enumerate(RUNS)), **SOME)["games"]["klondike"]["agents"]
    rates, method = [agent["win_rate"] for agent in alone.values()], game["methods"]["mine"]
    assert [game["agents"][run]["win_rate"] for run in method["agents"]] == rates and len(set(rates)) > 1
    assert method["interval"][0] < method["win_rate"] == pytest.approx(np.mean(rates)) and method["played"] == 120
    (pair,) = game["method_pairs"]
    assert pair["difference"] == pytest.approx(method["win_rate"] - game["agents"]["eager"]["win_rate"])
    assert game["pairs"] == [] and verify_report(tmp_path) == 160


@pytest.mark.parametrize("agent", ["random-progress", "ppo", "support.user_agents:Dice"])
def test_each_run_has_its_own_random_seed(agent, tmp_path):
    def lines(name, agents, **options):
        evaluate("klondike", agents, 4, split="validation", sample=True, max_steps=60, out=tmp_path / name, **options)
        moves = [json.dumps(game["moves"]) for game in games_of(tmp_path / name)]
        return [tuple(moves[first : first + 4]) for first in range(0, len(moves), 4)]

    runs = lines("a", {"mine": [agent] * 3})
    assert len({*runs, *lines("b", {"mine": [agent] * 3}, seed=1)}) == 6
    assert lines("alone", agent) == runs[:1] and lines("a", {"mine": [agent] * 3}) == runs


def test_runs_may_be_given_by_game_and_imported_by_workers():
    given = {"Klondike": RUNS[:2], load_rules("yukon"): RUNS[2], "spider": "unused"}
    games = evaluate(["klondike", "yukon"], {"mine": given}, **SOME)["games"]
    assert [[*game["agents"]] for game in games.values()] == [["mine/0", "mine/1"], ["mine"]]
    imported = evaluate("klondike", {"mine": "support.user_methods:BY_GAME"}, **SOME, workers=2)["games"]["klondike"]
    assert imported["agents"]["mine/1"]["home_counts"] == games["klondike"]["agents"]["mine/1"]["home_counts"]


@pytest.mark.parametrize(
    ("agents", "cause"),
    [
        ({"mine": []}, "mine has no runs for klondike"),
        ({"mine": {"yukon": RUNS}}, "mine has nothing for klondike"),
        ({"mine": {"klondyke": RUNS}}, "'klondyke' is none. Did you mean 'klondike'"),
        ({"mine": {"klondike": RUNS, "Klondike": RUNS}}, "twice for one game"),
        ({"mine": RUNS, "mine/0": "eager"}, "'mine/0' is given 2 times"),
        ([RUNS], "several runs need a name"),
    ],
)
def test_a_wrong_grouping_is_explained(agents, cause):
    with pytest.raises(SolitaireError, match=cause):
        evaluate("klondike", agents, 1)


def test_a_folder_of_runs_is_a_method_with_a_learning_curve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (2, 10):
        train(TINY | {"seed": seed, "out": f"runs/{seed}"})
    for deals in ("0:4", "4:8"):
        game = evaluate("klondike", "runs", deals, split="validation", out=deals[0])["games"]["klondike"]
    assert game["methods"]["runs"]["agents"] == ["runs/2", "runs/10"]
    assert game["curves"]["runs"]["validation"][-1][0] == 2048
    assert merge_reports(["0", "4"], "whole")["games"]["klondike"]["curves"] == game["curves"]
    assert verify_report("whole") == 16 and 'alt="curves"' in (tmp_path / "whole" / "report.html").read_text()
    train(TINY | {"steps": 512, "out": "runs/short"})
    assert "differ in more than their seeds" in evaluate("klondike", "runs", 1)["notes"][0]
    (tmp_path / "runs" / "2" / "metrics.jsonl").write_text("{")
    with pytest.warns(UserWarning, match="without its record and its learning curve"):
        assert load_agent("runs/2", "klondike").policy


def with_metrics(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    policy = FixedOrder(0)
    policy.metrics = path
    return policy


def test_a_users_metrics_are_averaged_across_seeds_where_all_have_them(tmp_path):
    def run(name, *points):
        return with_metrics(
            tmp_path / f"{name}.jsonl", *({"steps": s, "train/win_rate": r, "x": "y"} for s, r in points)
        )

    runs = [run("a", (100, 0.1), (200, 0.2), (400, 0.6)), run("b", (100, 0.3), (300, 0.5))]
    curve = evaluate("klondike", {"mine": runs}, 2)["games"]["klondike"]["curves"]["mine"]
    assert np.allclose(curve["train"], [[100, 0.2, 0.1, 0.3], [200, 0.3, 0.2, 0.4], [300, 0.45, 0.4, 0.5]])
    with pytest.raises(SolitaireError, match=r"line 1 is damaged at train/win_rate: .* less than or equal to 1"):
        evaluate("klondike", [run("percent", (100, 45))], 2)


def test_names_stay_text_in_latex_and_in_figures(tmp_path):
    name = r"_a&b $x^2$ \input{c} 100% <i>"
    policy = with_metrics(tmp_path / "m.jsonl", {"steps": 5, "validation/win_rate": 0.5})
    evaluate("klondike", {name: [policy, policy], "[1]": "eager"}, 3, out=tmp_path / "out")
    latex = (tmp_path / "out" / "table.tex").read_text()
    escaped = r"\_a\&b \$x\textasciicircum{}2\$ \textbackslash{}input\{c\} 100\% \textless{}i\textgreater{}"
    assert f"\n{escaped} & 2 & " in latex and "\n{[}1{]} & fair & " in latex
    for figure in ("win-rates", "curves"):
        assert ElementTree.parse(tmp_path / "out" / "figures" / f"{figure}.svg").getroot().tag.endswith("svg")
        assert (tmp_path / "out" / "figures" / f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_with_many_agents_the_terminal_compares_each_only_with_the_next_best():
    agents = {"random": "random", "random-progress": "random-progress", "eager": "eager", "ppo": "ppo", "a": RUNS[0]}
    summary = evaluate("klondike", agents, **SOME)
    assert len(summary["games"]["klondike"]["pairs"]) == 10
    assert len(re.findall(r"[+-]\d+\.\d% to", as_text(summary))) == 4 and "Out of steps" not in as_text(summary)


def test_the_honest_baselines_are_harder_to_beat():
    games = evaluate(GAMES, ["random-progress", "eager"], 60, split="validation")["games"]
    won = {name: {game: games[game]["agents"][name]["won"] for game in GAMES} for name in ("random-progress", "eager")}
    assert won["random-progress"]["klondike"] > 10 and won["eager"]["double-minerva"] > 40
    assert sum(won["eager"].values()) > 1.5 * sum(won["random-progress"].values())
    assert not any(agent["illegal"] for game in games.values() for agent in game["agents"].values())


def test_a_built_in_name_wins_over_a_run_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(TINY | {"out": "eager"})
    with pytest.warns(UserWarning, match="means the built-in agent"):
        assert not load_agent("eager", "klondike").training
    assert load_agent("./eager", "klondike").training


def test_training_keeps_to_a_list_of_deals(tmp_path, monkeypatch):
    deals, met = [2_000_000, 2_000_007], []
    learner = PpoLearner(load_rules("klondike"), load_config(TINY | {"deals": deals}), Team())
    learner.learn(0, 0)
    assert {learner._games.envs.game(index).deal for index in range(32)} == set(deals)

    play = selfplay._gather
    monkeypatch.setattr(selfplay, "_gather", lambda shared, task: met.extend(task[1]) or play(shared, task))
    config = TINY | {"agent": "selfplay", "workers": 1, "deals": deals, "out": tmp_path}
    train(config)
    assert set(met) == set(deals)
    assert load_agent(tmp_path, "klondike").made.endswith("on 2 deals")
    with pytest.raises(SolitaireError, match=r"cannot resume .* it has deals = 2 "):
        train(config | {"resume": True, "deals": deals[:1]})
    for wrong, cause in (([5], "being a training deal"), ([], "from 1 to 100,000"), ("train", "from 1 to 100,000")):
        with pytest.raises(SolitaireError, match=cause):
            train(TINY | {"deals": wrong})
