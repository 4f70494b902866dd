import csv
import json
import shutil
from pathlib import Path

import pytest

import solitaire_env
from solitaire_agents import TrainConfig, evaluate, load_agent, merge_reports, train, verify_report
from solitaire_agents._commands.evaluate import main
from solitaire_agents._evaluation.views import as_text
from solitaire_env import Game, SolitaireError, load_rules, solve
from support.families import wins
from support.helpers import ROOT, output_of, start_python, wait_until
from support.positions import built
from support.reports import games_of, lines_of

AGENTS = ["random", "ppo", "hint", "solver"]
QUICK = {"split": "validation", "hint_positions": 100, "solver_positions": 3000}
USER = "support.user_agents"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    evaluate(["single-rail", "klondike"], AGENTS, 12, out=folder, mistakes=True, **QUICK)
    return folder


def figures(summary, agent, game="single-rail"):
    return summary["games"][game]["agents"][agent]


def test_a_report_holds_games_that_replay_and_figures_that_follow(report):
    games, summary = lines_of(report / "games.jsonl"), json.loads((report / "summary.json").read_text())
    assert verify_report(report) == len(games) == 96
    for game in games:
        start = Game(game["game"], game["deal"])
        assert game["format"] == 1 and wins(start.rules, start.position(), game["moves"]) == game["won"]

    def won(agent):
        return {g["deal"] for g in games if (g["game"], g["agent"], g["won"]) == ("single-rail", agent, True)}

    hint, pair = figures(summary, "hint"), summary["games"]["single-rail"]["pairs"][-1]
    assert (hint["won"], sum(hint["endings"].values()), hint["peeks"]) == (len(won("hint")), 12, False)
    assert hint["of_solver_wins"]["won"] == len(won("hint") & won("solver"))
    assert (pair["first"], pair["second_only"]) == ("hint", len(won("solver") - won("hint")))
    assert figures(summary, "solver")["peeks"] and figures(summary, "solver")["budget"] == "3,000 positions a deal"
    assert len(list(csv.DictReader((report / "table.csv").read_text().splitlines()))) == 8
    page = (report / "report.html").read_text()
    assert "data:image/jpeg" in page and "http" not in page.split("base64")[0]


def test_the_solver_never_recommends_the_move_that_was_played(tmp_path):
    evaluate("double-rail", "eager", deal_numbers=[1_000_002], mistakes=True, solver_positions=3000, out=tmp_path)
    (mistake,) = lines_of(tmp_path / "mistakes.jsonl")
    assert mistake["solver_move"] != mistake["played"] and verify_report(tmp_path) == 2


def test_a_mistake_is_the_move_after_which_the_solver_cannot_win(report):
    mistakes = lines_of(report / "mistakes.jsonl")
    assert {mistake["after"] for mistake in mistakes} >= {"lost"}
    for mistake in mistakes:
        game = Game.from_position(mistake["game"], mistake["position"])
        assert mistake["moves"][0] == mistake["solver_move"] != mistake["played"]
        assert wins(game.rules, mistake["position"], mistake["moves"])
        if mistake["played"]:
            game.play(mistake["played"])
            assert solve(game, 3000).verdict == mistake["after"]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("games.jsonl", '"won":false', '"won":true', "records won = True"),
        ("games.jsonl", '"draw"', '"redeal"', "cannot play redeal"),
        ("games.jsonl", '"deal":1000001', '"deal":1000099', "not part of this evaluation"),
        ("games.jsonl", '"verdict":"won"', '"verdict":"lost"', "does not go with its moves"),
        ("mistakes.jsonl", '"home":', '"home":1', "the mistake in .* records home"),
        ("settings.json", '"validation"', '"test"', "labelled test, but are validation"),
        ("settings.json", '"peeks": true', '"peeks": false', "solver peeks, but is labelled fair"),
        ("games.jsonl", '"home"', '"hone"', "damaged"),
        ("games.jsonl", '"illegal":', '"simulator_steps":-5,"illegal":', "damaged at simulator_steps"),
        ("games.jsonl", '"illegal":', '"simulator_steps":0,"illegal":', "is a planner's"),
        ("games.jsonl", '"illegal":', '"calls":3,"illegal":', "is a text agent's"),
        ("games.jsonl", '"illegal":', '"verdict":"lost","illegal":', "has the solver's verdict"),
        ("settings.json", '"step_limit": ', '"step_limit": 5, "was": ', "more moves than its limit of 5 steps"),
        ("settings.json", '"budget"', '"of_solver_wins": 1, "budget"', "unknown key 'of_solver_wins'"),
        ("settings.json", '"notes"', '"scores": {}, "notes"', "unknown key 'scores'"),
        ("summary.json", '"played": 12', '"played": 13', "does not follow from the games"),
    ],
)
def test_verify_finds_what_was_changed(report, tmp_path, name, old, new, cause):
    path = shutil.copytree(report, tmp_path / "copy") / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(SolitaireError, match=cause):
        verify_report(path.parent)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("games.jsonl", lambda lines: lines[:5] + lines[6:], "game 1000005 of single-rail is missing"),
        ("games.jsonl", lambda lines: lines[:-3], "solver's game 1000009 of klondike is missing"),
        ("games.jsonl", lambda lines: lines + lines[7:9], "deal 1000007 is in games.jsonl twice"),
        ("mistakes.jsonl", lambda lines: lines[:2] + lines[3:], "one line for each lost game"),
    ],
    ids=["lost", "cut off", "doubled", "a mistake lost"],
)
def test_wrong_lines_are_neither_verified_nor_merged_but_resume(report, tmp_path, name, change, cause):
    copy = shutil.copytree(report, tmp_path / "copy")
    (copy / name).write_text("".join(change((copy / name).read_text().splitlines(keepends=True))))
    with pytest.raises(SolitaireError, match=cause):
        verify_report(copy)
    with pytest.raises(SolitaireError, match=cause):
        merge_reports([copy, report], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
    evaluate(["single-rail", "klondike"], AGENTS, 12, out=copy, mistakes=True, **QUICK)
    assert games_of(copy) == games_of(report) and verify_report(copy) == 96
    assert lines_of(copy / "mistakes.jsonl") == lines_of(report / "mistakes.jsonl")


def test_the_command_that_verifies_shows_the_figures_that_follow_from_the_games(report, tmp_path, capsys):
    copy = shutil.copytree(report, tmp_path / "copy")
    (copy / "table.md").write_text("Every game was won.")
    main(["--verify", str(copy), "--workers", "1"])
    said = capsys.readouterr().out
    assert "All 96 games replay" in said and as_text(json.loads((report / "summary.json").read_text())) in said


def test_an_honest_report_verifies_in_any_order_and_with_any_name(tmp_path):
    agents = {"a\rb": "greedy", 'c\r\n"d': "random"}
    for games, step in ((["single-rail", "klondike"], 1), (["klondike", "single-rail"], -1)):
        summary = evaluate(games, dict([*agents.items()][::step]), 3, out=tmp_path, **QUICK)
        assert verify_report(tmp_path) == 12 and "\r" not in as_text(summary)
    with (tmp_path / "table.csv").open(newline="") as file:
        assert {row["agent"] for row in csv.DictReader(file)} == set(agents)


def test_only_proved_losses_are_called_mistakes(tmp_path):
    evaluate("single-rail", ["random", "ppo"], 20, out=(report := tmp_path), mistakes=True, **QUICK)
    found = json.loads((report / "summary.json").read_text())["games"]["single-rail"]["mistakes"].values()
    assert {mistake["after"] for each in found for mistake in each["worst"]} == {"lost"}
    assert {game["after"] for each in found for game in each["unproved"]} - {None} == {"unknown"}
    page = (report / "report.html").read_text()
    assert "with no proved mistake" in page and "verdict is unknown" not in page


def test_every_table_says_how_each_agent_was_made(report):
    tables = [(report / name).read_text() for name in ("table.csv", "table.md", "report.html")]
    for table in (*tables, as_text(json.loads((report / "summary.json").read_text()))):
        assert "PPO from scratch" in table and "no training" in table
    assert load_agent("ppo", "double-rail").made.startswith("PPO from scratch")


def test_a_table_that_cannot_be_written_never_stops_an_evaluation(tmp_path):
    def block_the_table(done, words):
        (tmp_path / "table.csv").mkdir(exist_ok=True)

    with pytest.warns(UserWarning, match=r"table\.csv"):
        evaluate("single-rail", "greedy", 2, out=tmp_path, on_progress=block_the_table, **QUICK)
    assert (tmp_path / "report.html").exists() and (tmp_path / "summary.json").exists()


def test_deals_count_from_a_splits_start_and_deal_numbers_do_not(tmp_path):
    with pytest.warns(UserWarning, match="plays deals 4,000,000 to 4,000,009.*deal_numbers"):
        summary = evaluate("single-rail", "greedy", range(2_000_000, 2_000_010), split="train")
    assert "train deals 4,000,000 to 4,000,009" in as_text(summary)
    numbers = [2_000_000, 1_000_005, 1_000_006]
    summary = evaluate("single-rail", ["greedy", "random"], deal_numbers=numbers, out=tmp_path)
    assert [game["deal"] for game in games_of(tmp_path)] == numbers * 2
    assert "mixed deals 2,000,000; 1,000,005 to 1,000,006" in as_text(summary) and verify_report(tmp_path) == 6
    for wrong, cause in (([5, 6, 5], "each deal once"), ([], "at least one"), (7, "must list"), ([-1], "deal number")):
        with pytest.raises(SolitaireError, match=cause):
            evaluate("single-rail", "greedy", deal_numbers=wrong)
    with pytest.raises(SolitaireError, match="not all train deals"):
        evaluate("single-rail", "greedy", deal_numbers=[5], split="train")


def test_a_path_is_a_path_and_a_name_that_is_both_gets_a_notice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train({"game": "single-rail", "agent": "selfplay", "steps": 1, "validation_deals": 1, "out": "ppo"})
    with pytest.warns(UserWarning, match=r"'ppo' means the built-in agent here.*\./ppo"):
        summary = evaluate("single-rail", ["ppo", Path("ppo")], 1, **QUICK)
    assert "PPO" in figures(summary, "ppo")["made"] and "self-play" in figures(summary, "./ppo")["made"]
    with pytest.raises(SolitaireError, match="no weights file greedy"):
        load_agent(Path("greedy"), "single-rail")

    shutil.copy(ROOT / "solitaire_env" / "games" / "minerva.toml", "klondike")
    assert load_rules(TrainConfig(game=Path("klondike")).game) == load_rules("minerva")
    with pytest.warns(UserWarning, match="'klondike' means the built-in game"):
        assert load_rules("klondike").reserve == 0


def test_other_rules_under_a_built_in_games_name_are_marked(tmp_path):
    with pytest.warns(UserWarning, match="not those of the built-in game klondike"):
        summary = evaluate(load_rules("klondike").to_dict() | {"draw": 2}, "greedy", 1, out=tmp_path, **QUICK)
    assert "Note: The rules of Klondike here" in as_text(summary)
    with pytest.warns(UserWarning, match="not those of the built-in game klondike"):
        verify_report(tmp_path)


def test_two_workers_and_merged_ranges_give_the_same_games(report, tmp_path):
    for name, deals in (("late", "5:12"), ("early", "0:5")):
        evaluate(["single-rail", "klondike"], AGENTS, deals, out=tmp_path / name, mistakes=True, workers=2, **QUICK)
    merge_reports([tmp_path / "late", tmp_path / "early"], tmp_path / "merged")
    assert games_of(tmp_path / "merged") == games_of(report)
    assert lines_of(tmp_path / "merged" / "mistakes.jsonl") == lines_of(report / "mistakes.jsonl")
    assert verify_report(tmp_path / "merged") == 96
    with pytest.raises(SolitaireError, match="overlap"):
        merge_reports([tmp_path / "late", report], tmp_path / "other")


def test_the_same_command_resumes_after_a_kill_and_no_other_does(tmp_path):
    flags = ["--game", "single-rail", "--agents", "random", "hint", "--split", "validation", "--deals", 600]
    command = [ROOT / "evaluate.py", *flags, "--hint-positions", 100, "--workers", 2, "--out", tmp_path / "cut"]
    games = tmp_path / "cut" / "games.jsonl"
    process = start_python(*command)
    try:
        wait_until(games.exists)
        with pytest.raises(SolitaireError, match="is in use"):
            evaluate("single-rail", ["random", "hint"], 600, out=tmp_path / "cut", **QUICK)
    finally:
        process.kill()
        process.communicate()
    games.write_bytes(games.read_bytes()[:100_001])  # as if killed in mid-line too
    assert "hint" in output_of(start_python(*command))
    evaluate("single-rail", ["random", "hint"], 600, out=tmp_path / "whole", **QUICK)
    assert games_of(tmp_path / "cut") == games_of(tmp_path / "whole")
    with pytest.raises(SolitaireError, match=r"another evaluation \(seed is 0, not 1\)"):
        evaluate("single-rail", ["random", "hint"], 600, out=tmp_path / "cut", seed=1, **QUICK)


def test_the_solver_is_asked_once_for_a_deal_and_budget(report, monkeypatch):
    monkeypatch.delattr("solitaire_agents._policies.baselines.hint")
    before = figures(json.loads((report / "summary.json").read_text()), "solver")
    assert figures(evaluate("single-rail", "solver", 12, **QUICK), "solver") == before


def test_users_policies_and_players():
    names = [f"{USER}:{name}" for name in ("last_action", "Counting", "Drawing", "ignores_masks")]
    summary = evaluate("single-rail", names, 5, **QUICK)
    last, counting, drawing, ignoring = (figures(summary, name) for name in names)
    assert last["env_options"]["actions"] == "progress" and last["mean_home"] > 0
    assert last["illegal"] == counting["illegal"] == drawing["illegal"] == 0 and drawing["mean_moves"] == 48
    assert ignoring["illegal"] == 5 * ignoring["env_options"]["step_limit"]
    assert ignoring["endings"]["out_of_steps"] == 5


def test_a_player_is_handed_a_resampled_copy():
    stocks = []

    class Spy:
        def choose(self, game):
            stocks.append(game.position()["stock"])
            game.play("draw")  # which must not reach the real game

    summary = evaluate("single-rail", Spy(), 1, **QUICK)
    assert stocks != [Game("single-rail", 1_000_000).position()["stock"]] and len(stocks) == 1
    assert figures(summary, "Spy")["mean_moves"] == 0


def test_an_exception_names_the_agent_and_deal_and_keeps_the_finished_games(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIL_ON", Game("single-rail", 1_000_002).position()["tableau"][0][0])
    with pytest.raises(SolitaireError, match="Drawing failed on single-rail deal 1000002: RuntimeError: lost my cards"):
        evaluate("single-rail", [f"{USER}:Drawing"], 5, out=tmp_path, **QUICK)
    assert len(games_of(tmp_path)) == 2
    with pytest.raises(SolitaireError, match="deal 1000000: TypeError: a policy returns a whole number"):
        evaluate("single-rail", lambda observations, masks: masks, 5, **QUICK)


def test_positions_are_played_instead_of_deals(tmp_path):
    starts = [built("single-rail", "KS", stock="").position(), Game("single-rail", 3).position()]
    (tmp_path / "starts.jsonl").write_text("".join(json.dumps({"start": start}) + "\n" for start in starts))
    evaluate("single-rail", ["greedy", "solver"], positions=tmp_path / "starts.jsonl", out=tmp_path / "out", **QUICK)
    games = games_of(tmp_path / "out")
    assert [(game["index"], game["start"]) for game in games] == list(enumerate(starts)) * 2
    assert games[0]["moves"] == ["t0>f"] and "deal" not in games[0] and verify_report(tmp_path / "out") == 4


def test_positions_may_be_given_as_they_are(tmp_path):
    def starts(positions):
        evaluate("freecell", "greedy", positions=positions, out=tmp_path / "out", reuse="none")
        return [game["start"] for game in games_of(tmp_path / "out")]

    game, file = Game("freecell", 3), tmp_path / "one.board"
    game.play(game.legal_moves()[0])
    file.write_text(game.board_text())
    position = game.position()
    forms = [position, {"start": position}, game, game.board_text(), json.dumps(position), file, str(file)]
    assert all(starts(form) == [position] for form in forms)
    assert starts(forms) == starts(tuple(forms)) == starts(iter(forms)) == [position] * 7
    assert verify_report(tmp_path / "out") == 7
    for wrong, cause in (
        ([], "the list holds no positions"),
        ([position, 7], r"positions\[1\] is not a position.*deal_numbers"),
        (7, "positions is not a position"),
        ([position, {1: 2}], r"positions\[1\]: the key 'start' is missing"),
        (Game("bakers-game", 3), "is a game of bakers-game"),
        ("nowhere.jsonl", "cannot read nowhere.jsonl"),
    ):
        with pytest.raises(SolitaireError, match=cause):
            starts(wrong)


def test_runs_of_one_recipe_get_a_spread(tmp_path):
    config = {"game": "single-rail", "agent": "selfplay", "steps": 1, "workers": 1, "validation_deals": 1}
    runs = [train(config | {"seed": seed, "out": tmp_path / str(seed)}).folder for seed in range(2)]
    summary = evaluate("single-rail", [*runs, "hint"], 8, **QUICK)
    (spread,) = summary["games"]["single-rail"]["seeds"]
    assert spread["agents"] == list(map(str, runs))
    assert spread["mean"] == sum(figures(summary, str(run))["win_rate"] for run in runs) / 2


def test_users_text_stays_text(tmp_path):
    name = "=<script>|*x*"
    rules = solitaire_env.load_rules("single-rail").to_dict() | {"name": name, "title": name}
    evaluate(rules, {name: "random"}, 2, out=tmp_path, mistakes=True, **QUICK)
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert r"=\<script\>\|\*x\*" in (tmp_path / "table.md").read_text()
    assert f",'{name},'{name}," in (tmp_path / "table.csv").read_text()
