import numpy as np
import pytest
from scipy import stats

from solitaire_agents._evaluation import statistics
from solitaire_agents._evaluation.scores import read_entry, score_entries, written_entry
from solitaire_agents._evaluation.summary import of_methods
from solitaire_env._plumbing.intervals import paired_interval, wilson_interval

GAMES = [f"game {number}" for number in range(10)]


@pytest.mark.parametrize("runs", [1, 3, 4, 5])
def test_the_figures_agree_with_scipy(runs):
    first, second = np.random.default_rng(runs).integers(0, 12, (2, 10, runs)) / 10  # with ties, and some above 1
    assert statistics.interquartile_mean(first) == pytest.approx(stats.trim_mean(first, 0.25, axis=None))
    wins = [stats.mannwhitneyu(ours, theirs).statistic / runs**2 for ours, theirs in zip(first, second, strict=True)]
    assert statistics.probability_of_improvement(first, second) == pytest.approx(np.mean(wins))
    assert statistics.performance_profile(first) == pytest.approx(
        stats.ecdf(first.ravel()).sf.evaluate(statistics.THRESHOLDS)
    )


def compared(first, second):
    """The figures of two methods, a and b, from their wins by run and deal."""
    wins = {f"{name}/{run}": won for name, runs in (("a", first), ("b", second)) for run, won in enumerate(runs)}
    return of_methods({name: {"method": name[0]} for name in wins}, wins)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("won", [0, 1, 30, 59, 60])
def test_runs_that_are_all_alike_are_no_surer_than_one(runs, won):
    wins = np.tile(np.arange(60) < won, (runs, 1))
    figures = compared(wins, wins)
    (low, high), (least, most) = figures["methods"]["a"]["interval"], wilson_interval(won, 60)
    assert 0 <= low <= least + 1e-12 and most - 1e-12 <= high <= 1
    assert figures["method_pairs"][0]["interval"] == pytest.approx(paired_interval(0, 0, 0, 60))


def test_a_method_that_always_wins_may_not_be_ahead_on_every_deal():
    (pair,) = compared(np.ones((3, 60), bool), np.zeros((3, 60), bool))["method_pairs"]
    assert pair["bootstrap_interval"] == [1, 1] and pair["interval"] == pytest.approx([1 - 2 * 0.0602, 1], abs=1e-3)


@pytest.mark.parametrize("shared", [0, 0.7, 1], ids=["runs independent", "runs correlated", "runs alike"])
@pytest.mark.parametrize("rate", [0.002, 0.02, 0.06, 0.5, 0.97, 0.998])
def test_a_methods_intervals_hold_the_truth_near_0_and_1(rate, shared, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 200)
    rng, rates, held = np.random.default_rng(0), np.array([rate, rate / 2]), []
    for _ in range(200):
        luck = np.sqrt(shared) * rng.normal(size=60) + np.sqrt(1 - shared) * rng.normal(size=(2, 3, 60))
        figures = compared(*(luck < stats.norm.ppf(rates)[:, None, None]))
        intervals = (figures["methods"]["a"]["interval"], figures["method_pairs"][0]["interval"])
        held.append([low <= true <= high for true, (low, high) in zip((rate, rate / 2), intervals, strict=True)])
    assert np.mean(held, axis=0).min() >= 0.92


@pytest.mark.parametrize("rate", [0.0005, 0.005, 0.995, 0.9995])
def test_the_benchmarks_intervals_hold_the_truth_near_0_and_1(rate, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 100)
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        entry = {"wins": dict(zip(GAMES, rng.random((len(GAMES), 1, 100)) < rate, strict=True))}
        figures = score_entries([entry], dict.fromkeys(GAMES, 100))[0].figures
        intervals = (figures["interval"], figures["mean_interval"], figures["games"][GAMES[0]]["interval"])
        held.append([low <= rate <= high for low, high in intervals])
    assert np.mean(held, axis=0).min() >= 0.92


def test_one_runs_interval_is_scipys_bootstrap_over_deals():
    wins = np.random.default_rng(0).random((1, 400)) < 0.3
    ours = compared(wins, wins)["methods"]["a"]["bootstrap_interval"]
    theirs = stats.bootstrap(wins.astype(float), np.mean, method="percentile", random_state=0).confidence_interval
    assert ours == pytest.approx(theirs, abs=0.006)


def test_methods_meet_the_same_redrawn_deals():
    wins = np.random.default_rng(0).random((1, 400)) < 0.5
    same, again, opposite = statistics.resampled_rates([wins, wins, ~wins], statistics.new_generator())
    assert same.std() > 0.02 and np.array_equal(same, again) and np.allclose(same + opposite, 1)


def coverage(trials, seeds, spread):
    """How often the intervals hold the truth. A run wins the deals that are easier than its skill, give or take."""
    rng, skills = np.random.default_rng(0), np.linspace(-1.5, 1.5, len(GAMES))[:, None]
    every_run = stats.norm.cdf((skills + spread * stats.norm.ppf((np.arange(2000) + 0.5) / 2000)) / np.hypot(1, 0.7))
    truth, held = (stats.trim_mean(every_run, 0.25, axis=None), every_run.mean()), []
    for _ in range(trials):
        runs = skills + spread * rng.normal(size=(len(GAMES), seeds))
        wins = runs[..., None] > rng.normal(size=(len(GAMES), 1, 1000)) + 0.7 * rng.normal(size=(*runs.shape, 1000))
        entry = {"wins": dict(zip(GAMES, wins, strict=True))}
        figures = score_entries([entry], dict.fromkeys(GAMES, 1000))[0].figures
        intervals = (figures["interval"], figures["mean_interval"])
        held.append([low <= true <= high for true, (low, high) in zip(truth, intervals, strict=True)])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("spread", [0.03, 0.4], ids=["seeds alike", "seeds apart"])
def test_intervals_hold_a_known_truth_with_five_seeds(spread, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 400)
    held = coverage(150, 5, spread)
    print("coverage of the IQM and the mean:", held)
    assert held.min() >= 0.9


def test_an_entry_is_stored_at_a_bit_a_game():
    wins = np.random.default_rng(0).random((3, 1001)) < 0.5
    stored = written_entry({"made": "by a test", "wins": {"klondike": wins}})
    assert len(stored["wins"]["klondike"][0]) < 200 and read_entry(stored)["made"] == "by a test"
    assert np.array_equal(read_entry(stored)["wins"]["klondike"], wins)
