import numpy as np
import pytest
from scipy import stats

from solitaire_agents._evaluation import bootstrap
from solitaire_agents._evaluation.methods import read_entry, score_entries, written_entry

GAMES = [f"game {number}" for number in range(10)]


@pytest.mark.parametrize("runs", [1, 3, 4, 5])
def test_the_figures_agree_with_scipy(runs):
    first, second = np.random.default_rng(runs).integers(0, 12, (2, 10, runs)) / 10  # with ties, and some above 1
    assert bootstrap.interquartile_mean(first) == pytest.approx(stats.trim_mean(first, 0.25, axis=None))
    wins = [stats.mannwhitneyu(ours, theirs).statistic / runs**2 for ours, theirs in zip(first, second, strict=True)]
    assert bootstrap.probability_of_improvement(first, second) == pytest.approx(np.mean(wins))
    assert bootstrap.performance_profile(first) == pytest.approx(
        stats.ecdf(first.ravel()).sf.evaluate(bootstrap.THRESHOLDS)
    )


def test_one_runs_interval_is_scipys_bootstrap_over_deals():
    wins = np.random.default_rng(0).random((1, 400)) < 0.3
    ours = bootstrap.interval_of(bootstrap.resampled_rates([wins], bootstrap.new_generator())[0][:, 0])
    theirs = stats.bootstrap(wins.astype(float), np.mean, method="percentile", random_state=0).confidence_interval
    assert ours == pytest.approx(theirs, abs=0.006)


def test_methods_meet_the_same_redrawn_deals():
    wins = np.random.default_rng(0).random((1, 400)) < 0.5
    same, again, opposite = bootstrap.resampled_rates([wins, wins, ~wins], bootstrap.new_generator())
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
        figures = score_entries([entry], dict.fromkeys(GAMES, 1000))[0][0]
        intervals = (figures["interval"], figures["mean_interval"])
        held.append([low <= true <= high for true, (low, high) in zip(truth, intervals, strict=True)])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("spread", [0.03, 0.4], ids=["seeds alike", "seeds apart"])
def test_intervals_hold_a_known_truth_with_five_seeds(spread, monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 400)
    held = coverage(150, 5, spread)
    print("coverage of the IQM and the mean:", held)
    assert held.min() >= 0.9


def test_an_entry_is_stored_at_a_bit_a_game():
    wins = np.random.default_rng(0).random((3, 1001)) < 0.5
    stored = written_entry({"made": "by a test", "wins": {"klondike": wins}})
    assert len(stored["wins"]["klondike"][0]) < 200 and read_entry(stored)["made"] == "by a test"
    assert np.array_equal(read_entry(stored)["wins"]["klondike"], wins)
