import dataclasses
import io
import json
import sys

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

from gym_bandits import Outcome, Results, __version__, compare
from gym_bandits.agents import UCB, EpsilonGreedy, Greedy, Optimistic, Random
from gym_bandits.experiments.results.statistics import holm
from tests.support import FIXTURES, assert_same_numbers, make

NAMES = ["$5 arm or $6", "_mine", "<b>é</b>"]


@pytest.fixture(scope="module")
def results():
    agents = dict(zip(NAMES, [EpsilonGreedy(), UCB(), Greedy()], strict=True))
    return compare(
        gym.make("KArmed-v0", resample=True), agents, runs=12, horizon=40, seed=5, compiled=False
    )


def test_the_summary_against_scipy(results):
    row, outcome = results.summary(0.9).loc["_mine"], results["_mine"]
    for name, totals in ("reward", outcome.total_reward), ("regret", outcome.total_regret):
        low, high = stats.ttest_1samp(totals, 0).confidence_interval(0.9)
        assert row[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(
            [totals.mean(), low, high]
        )
    assert row["regret_median"] == np.median(outcome.total_regret)
    assert row["final_optimal"] == outcome.optimal[-1]


def test_paired_differences_against_scipy(results):
    table = results.paired("_mine")
    assert list(table.index) == [NAMES[0], NAMES[2]]
    for name, row in table.iterrows():
        test = stats.ttest_rel(results[name].total_regret, results["_mine"].total_regret)
        expected = [test.pvalue, *test.confidence_interval()]
        assert row[["p", "low", "high"]].tolist() == pytest.approx(expected)
    assert table["p_holm"].min() == pytest.approx(min(1, 2 * table["p"].min()))
    with pytest.raises(ValueError, match="one of"):
        results.paired("nobody")


def test_holm_on_paper():
    assert holm(np.array([0.04, 0.01, 0.03, 0.7])) == pytest.approx([0.09, 0.04, 0.09, 0.7])


@pytest.mark.filterwarnings("error")
def test_twins_and_single_runs():
    twins = {"a": UCB(), "b": UCB()}
    assert compare("KArmed-v0", twins, runs=3, horizon=5, compiled=False).paired("a")["p"]["b"] == 1
    once = compare("KArmed-v0", twins, runs=1, horizon=1, compiled=False)
    assert once.paired("a")["p_holm"].isna().all()
    assert "nan" not in repr(once).lower()
    assert len(once.plot()) == 3


def test_tables(results):
    assert all(name in repr(results) for name in NAMES)
    assert "12 runs of 40 steps, each on its own instance" in repr(results)
    assert "&lt;b&gt;é" in results._repr_html_()
    assert results._repr_html_().startswith('<div class="tex2jax_ignore mathjax_ignore">')
    curves = results.curves()
    assert curves.shape == (120, 8)
    assert (curves.query("agent == '_mine'")["reward"] == results["_mine"].reward).all()


def test_the_plot_shows_names_as_typed(results):
    axes = results.plot(logx=True, logy=True)
    assert [(ax.get_xscale(), ax.get_yscale()) for ax in axes] == [("log", "linear")] * 2 + [
        ("log", "log")
    ]
    assert (axes[2].lines[1].get_ydata() == results["_mine"].cumulative_regret).all()
    assert len(axes[0].collections) == 3
    own = plt.subplots()[1]
    assert results.plot("reward", ax=own) is own
    for legend in axes[0].figure.legends[0], own.get_legend():
        assert [(t.get_text(), t.get_parse_math()) for t in legend.texts] == [
            (n, False) for n in NAMES
        ]
    with pytest.raises(ValueError, match="curves must be among"):
        results.plot("regrets")


def test_a_band_is_students_interval(results):
    outcome, band = results["_mine"], results.plot("cumulative_regret").collections[1]
    points = band.get_paths()[0].vertices
    ends = points[points[:, 0] == 40, 1]
    wanted = stats.ttest_1samp(outcome.total_regret, 0).confidence_interval()
    assert (ends.min(), ends.max()) == pytest.approx(tuple(wanted))


@pytest.mark.parametrize("env", ["$_$", r"a $\nonsense$ \$", "many $words$ " * 6])
def test_a_caption_is_drawn_as_typed_and_fits(results, env):
    named = Results(results, env=env.strip(), seed=0, resample=True)
    figure = named.plot("reward").figure
    figure.draw_without_rendering()
    (text,) = figure.findobj(lambda a: isinstance(a, Text) and "12" in a.get_text().split())
    assert (text.get_text().split(), text.get_parse_math()) == (named.caption.split(), False)
    assert text.get_window_extent().x1 <= figure.bbox.x1


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", r"\u03b5-é"), ("utf-8", "ε-é")])
def test_printing_suits_the_console(results, monkeypatch, encoding, name):
    outcome = dataclasses.replace(results["_mine"], agent="ε-é")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    print(Results({"ε-é": outcome}, env="ε-é", seed=0, resample=True), outcome, flush=True)
    assert sys.stdout.buffer.getvalue().decode(encoding).count(name) == 3
    assert isinstance(outcome, Outcome)


@pytest.mark.parametrize(
    ("env", "panels", "caption"),
    [(make("knots"), 2, "one shared instance"), ("CartPole-v1", 1, "seeded afresh")],
)
def test_what_has_no_meaning_is_left_out(tmp_path, env, panels, caption):
    results = compare(env, [Random(), UCB()], runs=2, horizon=9, compiled=False)
    assert len(results.plot()) == panels
    assert caption in repr(results)
    assert "final_optimal" not in results.summary()
    assert len(results.paired(Random())) == 1
    results.save(tmp_path / "r")
    assert_same_numbers(Results.load(tmp_path / "r"), results)


def test_saving_and_loading(results, tmp_path):
    results.save(tmp_path / "r.npz")
    loaded = Results.load(tmp_path / "r.npz")
    assert_same_numbers(loaded, results)
    assert (loaded.env, loaded.seed, loaded.version) == ("KArmed-v0(resample=True)", 5, __version__)
    assert loaded["_mine"].agent == "UCB(c=2.0)"


def test_format_1_still_opens(results):
    """The fixture is never made again: it stands for the files that users have."""
    loaded = Results.load(FIXTURES / "results-format-1.npz")
    assert (list(loaded), loaded.version, loaded.resample) == (NAMES, "0.1.0", True)
    for name in NAMES:
        for key, value in vars(results[name]).items():
            assert key == "given" or vars(loaded[name])[key] == pytest.approx(value)


def test_damage_is_refused_or_harmless(results, tmp_path):
    path = tmp_path / "r.npz"
    results.save(path)
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for content in b"", b"agent,regret\n", whole[:-1], whole[: len(whole) // 2]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is damaged"):
            Results.load(path)
    for at in rng.integers(len(whole), size=300):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            loaded = Results.load(path)
        except ValueError as error:
            refused += "is damaged" in str(error)
        else:
            assert_same_numbers(loaded, results)
    assert refused > 150


def test_a_newer_or_foreign_file_is_refused(results, tmp_path):
    path = tmp_path / "r.npz"
    results.save(path)
    arrays = dict(np.load(path))
    header = json.dumps(json.loads(arrays["header"].item()) | {"format": 99, "package": "9.0"})
    for changes, message in [
        ({"header": header}, "newer gym-bandits 9.0. Upgrade"),
        ({"0.reward": np.zeros(3)}, "damaged"),
        ({"0.reward": np.array([print])}, "damaged"),
        ({"header": "[]"}, "damaged"),
    ]:
        np.savez(path, **arrays | changes)
        with pytest.raises(ValueError, match=message):
            Results.load(path)


def test_regret_against_the_best_fixed_arm_has_no_optimal_and_may_be_negative(tmp_path):
    swap = {"means": [[0, 1], [1, 0]], "change_points": [10], "noise": 0, "regret": "best_fixed"}
    env, agents = gym.make("Nonstationary-v0", **swap), [Optimistic(2, step_size=1)]
    compare(env, agents, runs=2, horizon=20, compiled=False).save(tmp_path / "r.npz")
    results = Results.load(tmp_path / "r.npz")
    assert results.summary()["regret"].item() < 0
    assert "optimal" not in f"{results} {list(results.summary())} {list(results.curves())}"
    _, regret = results.plot(logy=True)
    assert regret.get_ylim()[0] < results.summary()["regret"].item()
