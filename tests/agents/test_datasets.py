import json
import signal
import sys

import minari
import numpy as np
import pytest

from solitaire_agents import evaluate, export_dataset
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_env import Game, SolitaireError
from support.helpers import start_python
from support.positions import variant
from support.reports import games_of


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    agents = {"hint": "hint", "solver": "solver", "random": "random", "both": ["eager", "greedy"]}
    evaluate(["klondike", "freecell"], agents, 5, split="train", hint_positions=300, solver_positions=9000, out=folder)
    return folder


def replayed(dataset_id):
    """Check each episode in the environment that Minari recovers, and return the cards that each sent home."""
    dataset, homes = minari.load_dataset(dataset_id), []
    env = dataset.recover_environment()
    for episode, metadata in zip(dataset, dataset.storage.get_episode_metadata(range(len(dataset))), strict=True):
        observation, info = env.reset(options=metadata["options"])
        for step, action in enumerate(episode.actions):
            assert np.array_equal(observation, episode.observations[step]) and info["action_mask"][action]
            assert np.array_equal(info["action_mask"], episode.infos["action_mask"][step])
            observation, reward, terminated, _, info = env.step(action)
            assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
        assert np.array_equal(observation, episode.observations[-1]) and observation.dtype == episode.observations.dtype
        assert np.flatnonzero(episode.terminations | episode.truncations).tolist() == [len(episode) - 1]
        homes.append(info["home"])
    return homes


@pytest.mark.parametrize(
    ("game", "agent", "options"),
    [
        ("klondike", "hint", {"actions": "progress", "observation": "actions"}),
        ("klondike", "solver", {"actions": "progress", "reward": "win"}),
        ("klondike", "random", {}),
        ("klondike", "both", {"repeats": True, "observation": "cards"}),
        ("freecell", "solver", {"repeats": True}),
    ],
)
def test_minari_loads_it_and_it_replays(report, game, agent, options):
    made = export_dataset(report, "solitaire/test/games-v0", game=game, agent=agent, **options)
    homes = [each["home"] for each in games_of(report) if (each["game"], each["agent"].split("/")[0]) == (game, agent)]
    assert replayed(made.dataset_id) == homes and (made.episodes, made.left_out) == (len(homes), 0)
    facts = minari.load_dataset(made.dataset_id).storage.metadata["solitaire_env"]
    assert made.teacher_peeks == facts["teacher_peeks"] == (agent == "solver") and facts["format"] == 1


def test_games_that_the_actions_cannot_express_are_counted(report, datasets):
    lengths = [
        len(each["moves"]) for each in games_of(report) if (each["game"], each["agent"]) == ("klondike", "solver")
    ]
    made = export_dataset(
        report, "short-v0", game="klondike", agent="solver", repeats=True, step_limit=sorted(lengths)[2]
    )
    assert made.left_out == sum(length > sorted(lengths)[2] for length in lengths) == 5 - len(replayed("short-v0")) > 0
    with pytest.raises(SolitaireError, match="can express none of random's games"):
        export_dataset(report, "none-v0", game="klondike", agent="random", actions="progress")
    assert [path.name for path in datasets.iterdir()] == ["short-v0"]


def test_numpy_values_are_options_too_and_the_spec_has_the_step_limit(report):
    chosen = {"game": "klondike", "agent": "hint"}
    export_dataset(report, "numpy-v0", **chosen, step_limit=np.int64(900), repeats=np.True_)
    export_dataset(report, "plain-v0", **chosen, repeats=True)
    given, default = (minari.load_dataset(name) for name in ("numpy-v0", "plain-v0"))
    assert given.storage.metadata["solitaire_env"]["env_options"] == {"step_limit": 900, "repeats": True}
    assert given.recover_environment().spec.max_episode_steps == 900 and len(replayed("numpy-v0")) == 5
    assert default.env_spec.max_episode_steps == default.recover_environment().unwrapped.layout.step_limit


def export_in_a_process(report, on_progress="None", first="pass"):
    script = f"""if True:
        import os, resource, sys
        from solitaire_agents import export_dataset
        {first}
        export_dataset(sys.argv[1], "ours/all/x-v0", game="klondike", agent="random", on_progress={on_progress})
    """
    process = start_python("-c", script, report)
    errors = process.communicate(timeout=600)[1]
    return process.returncode, errors


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")
def test_a_dataset_appears_whole_or_not_at_all(report, datasets):
    assert export_in_a_process(report, on_progress="lambda *_: os.kill(os.getpid(), 9)")[0] == -signal.SIGKILL
    assert minari.list_local_datasets() == {} and not (datasets / "ours/all/x-v0").exists()
    code, errors = export_in_a_process(report, first="resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2)")
    assert code == 1 and "cannot write the dataset ours/all/x-v0: File too large" in errors
    assert not [path for path in datasets.rglob("*") if path.is_file()]
    export_dataset(report, "ours/all/x-v0", game="klondike", agent="random")
    assert list(minari.list_local_datasets()) == ["ours/all/x-v0"] and len(replayed("ours/all/x-v0")) == 5
    assert minari.namespace.list_local_namespaces() == ["ours", "ours/all"] and not list(datasets.rglob(".*"))


def test_an_id_has_one_writer_at_a_time(report):
    chosen = {"game": "klondike", "agent": "hint", "repeats": True}

    def export_again(share, words):
        with pytest.raises(SolitaireError, match="is being written by another export"):
            export_dataset(report, "busy-v0", **chosen)

    export_dataset(report, "busy-v0", **chosen, on_progress=export_again)
    assert len(replayed("busy-v0")) == 5


def test_a_users_rules_and_positions_travel_with_the_dataset(tmp_path, capsys):
    rules = variant("single-rail", piles=("DU",) * 5)
    (tmp_path / "starts").write_text("".join(json.dumps({"start": Game(rules, n).position()}) + "\n" for n in range(3)))
    evaluate(rules, "eager", positions=tmp_path / "starts", out=tmp_path / "report")
    evaluate_command.main(
        ["--export", str(tmp_path / "report"), "--dataset.id", "mine-v0", "--dataset.actions", "progress"]
    )
    assert "has 3 games" in capsys.readouterr().out
    assert replayed("mine-v0") == [game["home"] for game in games_of(tmp_path / "report")]


def test_misuse_is_explained_and_loses_nothing(report, tmp_path):
    chosen = {"game": "klondike", "agent": "hint"}
    export_dataset(report, "taken-v0", **chosen, repeats=True)
    for dataset_id, options, cause in (
        ("taken-v0", chosen, "is already in"),
        ("../up-v0", chosen, "id looks like"),
        ("a/short-v0", chosen, "id looks like"),
        ("sol/data/x-v0", chosen, "named 'data'"),
        ("Data/x-v0", chosen, "named 'data'"),
        ("taken-v0/inner-v0", chosen, "inside the dataset"),
        ("new-v0", {"agent": "hint"}, "say which game to export: klondike, freecell"),
        ("new-v0", chosen | {"agent": "hnit"}, "Did you mean 'hint'"),
        ("new-v0", chosen | {"action": "progress"}, "Did you mean 'actions'"),
    ):
        with pytest.raises(SolitaireError, match=cause):
            export_dataset(report, dataset_id, **options)
    assert len(replayed("taken-v0")) == 5 and list(minari.list_local_datasets()) == ["taken-v0"]
    evaluate("klondike", "eager", 2, out=tmp_path / "test")
    with pytest.warns(UserWarning, match="of test deals"):
        export_dataset(tmp_path / "test", "test-v0", actions="progress")


def test_minaris_folder_may_be_a_relative_path(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "here")
    export_dataset(report, "sol/near-v0", game="klondike", agent="hint")
    assert len(replayed("sol/near-v0")) == 5 and (tmp_path / "here" / "sol" / "near-v0").is_dir()
