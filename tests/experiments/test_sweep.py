"""Grids of comparisons."""

import io
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from gym_bandits import Results, Sweep, compare, sweep
from gym_bandits.agents import UCB, ExploreFirst, Greedy
from gym_bandits.experiments.execution import schedule
from gym_bandits.experiments.execution.engine import Engine
from tests.support import FIXTURES, assert_same_numbers

GRID = {"n_arms": [2, 5], "c": [0.5, 2, 1]}
SMALL = {"runs": 4, "horizon": 12, "compiled": False}


def setup(n_arms, c):
    return gym.make("KArmed-v0", n_arms=n_arms, resample=True), [UCB(c), Greedy()]


def anything(**_):
    return setup(2, 1)


@pytest.fixture(scope="module")
def study():
    return sweep(setup, GRID, **SMALL, seed=3, record="simple_regret", at=iter([1, 12]))


@pytest.fixture
def worked(monkeypatch):
    """The number of arms in each task that is run."""
    seen, work = [], Engine.work
    monkeypatch.setattr(Engine, "work", lambda e, *a: seen.append(e.task.n_arms) or work(e, *a))
    return seen


def test_each_point_is_its_comparison(study):
    table = study.summary().set_index(["n_arms", "c", "agent"]).sort_index()
    assert len(table) == 12
    for point in study.points:
        env, agents = setup(**point)
        named = {"UCB": agents[0], "Greedy": agents[1]}
        alone = compare(env, named, **SMALL, seed=3, record="simple_regret", at=[1, 12])
        assert_same_numbers(study.results(**point), alone)
        assert table.loc[tuple(point.values())].equals(alone.summary().sort_index())


def test_a_setup_may_change_and_return_the_same_objects():
    agent = ExploreFirst(1)
    env = gym.wrappers.TransformReward(gym.make("KArmed-v0", means=[0, 1], noise=0), abs)

    def changing(pulls):
        (name,) = (name for name, value in vars(agent).items() if value == pulls - 1)
        setattr(agent, name, pulls)
        env.func = lambda reward: reward * pulls
        return env, [agent]

    table = sweep(changing, {"pulls": [2, 3]}, **SMALL).summary()
    assert table[["regret", "reward"]].to_numpy().tolist() == [[2, 2 * 10], [3, 3 * 9]]


def test_workers_take_several_points_at_once_under_one_bar(monkeypatch):
    meeting, work, bars = threading.Barrier(3, timeout=30), Engine.work, []
    monkeypatch.setattr(Engine, "work", lambda *a: (meeting.wait(), work(*a))[1])
    monkeypatch.setattr(schedule.Progress, "close", lambda bar: bars.append(bar))
    with ThreadPoolExecutor(3) as pool:
        grid, options = {"c": [1, 2, 3]}, SMALL | {"runs": 1, "executor": pool}
        sweep(lambda c: ("KArmed-v0", [UCB(c)]), grid, **options)
    assert [(bar.done, bar.total) for bar in bars] == [(3 * 12, 3 * 12)]


def test_processes_give_the_same_numbers(study):
    with ProcessPoolExecutor(1) as pool:
        options = {"seed": 3, "record": "simple_regret", "at": [1, 12], "executor": pool}
        sent = sweep(lambda **point: setup(**point), GRID, **SMALL, **options)
    for point in study.points:
        assert_same_numbers(sent.results(**point), study.results(**point))


def test_a_grown_grid_runs_only_its_new_points(tmp_path, worked):
    folder = tmp_path / "deep" / "study"
    sweep(setup, {"n_arms": [2, 5], "c": [1]}, **SMALL, checkpoint=folder)
    worked.clear()
    grid = {"c": np.array([1.0]), "n_arms": np.array([7, 5, 2])}
    grown = sweep(setup, grid, **SMALL, checkpoint=folder)
    assert set(worked) == {7}
    assert grown.summary().equals(sweep(setup, grid, **SMALL).summary())
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(ValueError, match=r"At c=1.0, n_arms=7: .* runs=4, not 5"):
        sweep(setup, grid, **SMALL | {"runs": 5}, checkpoint=folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    with pytest.raises(OSError, match="checkpoint is a folder"):
        sweep(setup, grid, **SMALL, checkpoint=next(iter(before)))


class Fails(Greedy):
    def update(self, obs, action, reward):
        raise ZeroDivisionError("mine")


def test_a_failure_names_its_point_and_keeps_the_others(tmp_path, worked):
    def faulty(n_arms, c):
        return setup(n_arms, c) if n_arms == 2 else (setup(n_arms, c)[0], [Fails()])

    with pytest.raises(RuntimeError, match=r"At n_arms=5, c=0.5: Fails failed in run 0: .*mine"):
        sweep(faulty, GRID, **SMALL, checkpoint=tmp_path)
    worked.clear()
    sweep(setup, GRID, **SMALL, checkpoint=tmp_path)
    assert set(worked) == {5}


@pytest.mark.parametrize(
    ("function", "grid", "error", "message"),
    [
        (setup, {"n_arms": [2, -1], "c": [1]}, ValueError, "At n_arms=-1, c=1: n_arms"),
        (setup, {"n_arms": [2]}, TypeError, "At n_arms=2: .*missing.*'c'"),
        (lambda c: {}[c], {"c": ["$x"]}, RuntimeError, r"At c='\$x': KeyError"),
        (lambda c: [UCB()], {"c": [1]}, TypeError, "At c=1: setup must return an env and its"),
        (lambda c: ("KArmed-v0", [UCB(c), UCB()]), {"c": [1]}, ValueError, "Pass a dict"),
        (anything, {}, ValueError, "grid is empty"),
        (anything, [1], TypeError, "grid must be a dict"),
        (anything, {"c": []}, ValueError, "c has no values"),
        (anything, {"c": "abc"}, TypeError, "must be a list"),
        (anything, {"c": [1, 1.0]}, ValueError, "twice"),
        (anything, {"c": range(10**12)}, ValueError, "limit of 100,000"),
        ("KArmed-v0", GRID, TypeError, "setup must be a function"),
    ],
)
def test_bad_input_stops_it_before_any_work(function, grid, error, message, worked):
    with pytest.raises(error, match=message):
        sweep(function, grid, **SMALL)
    assert worked == []


def test_the_limits_hold_for_the_whole_grid():
    with pytest.raises(ValueError, match=r"agents × runs comes to 60,000,000"):
        sweep(setup, GRID, **SMALL | {"runs": 10**7})


def test_finding_a_point(study):
    assert study.results(c=np.float64(2), n_arms=5.0) is study.results(n_arms=5, c=2 + 1e-15)
    for settings, message in [
        ({"c": 1}, "Say which n_arms"),
        ({"c": 3, "n_arms": 2}, r"c must be one of \[0.5, 2, 1\]"),
        ({"arms": 2}, "'arms' is no setting"),
    ]:
        with pytest.raises(ValueError, match=message):
            study.results(**settings)


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (["$_$", "_a", "<b>/ε"], None),
        ([None, 0.1, np.inf], None),
        ([[0.1, 0.9], (1, 2), {1: "a"}, True], None),
        ([UCB, UCB(1), lambda: 1, lambda: 2], ["UCB", "UCB(c=1.0)", "<lambda>", "<lambda> #4"]),
    ],
)
def test_settings_of_any_kind(values, shown, tmp_path):
    grid = {"regret": values, "setting_regret": [0], "agent": ["$^$"], "self": [1]}
    study = sweep(anything, grid, **SMALL, checkpoint=tmp_path / "study")
    table = study.summary()
    settings = ["setting_setting_regret", "setting_regret", "setting_agent", "self"]
    assert list(table)[:5] == [*settings, "agent"]
    assert table[settings[0]].tolist()[::2] == (shown or values)
    study.save(tmp_path / "study.npz")
    for twin in Sweep.load(tmp_path / "study.npz"), pickle.loads(pickle.dumps(study)):
        pd.testing.assert_frame_equal(twin.summary(), table)
        assert_same_numbers(twin.results(regret=values[1]), study.results(regret=values[1], self=1))
    assert "<b>" not in study._repr_html_()
    assert "$^$" in str(study)
    (ax,) = study.plot()
    ax.figure.savefig(io.BytesIO(), dpi=20)  # which would fail on text that it typeset
    assert len(ax.get_xticklabels()) == len(values)


def test_a_large_array_goes_by_a_name():
    tables = [np.zeros((50, 30)), np.ones((50, 30))]
    study = sweep(anything, {"data": tables}, **SMALL)
    assert [name[:14] for name in study.summary()["data"].unique()] == ["<array 50 × 30"] * 2
    assert study.results(data=tables[1].copy()) is not study.results(data=tables[0])


def test_the_plot_shows_the_summary(study):
    axes, table = study.plot("c", logx=True), study.summary()
    assert [ax.get_title() for ax in axes] == ["n_arms = 2", "n_arms = 5"]
    rows = table.query("n_arms == 5 and agent == 'UCB'").sort_values("c")
    line, _, (bars,) = axes[1].containers[0]
    np.testing.assert_allclose(line.get_xydata(), rows[["c", "regret"]])
    ends = np.array(bars.get_segments())[:, :, 1]
    np.testing.assert_allclose(ends, rows[["regret_low", "regret_high"]])
    assert axes[1].get_xscale() == "log"

    mine = plt.subplots(1, 3)[1]
    assert list(study.plot("n_arms", "simple_regret", ax=mine)) == list(mine)
    last = study.results(n_arms=2, c=0.5)["UCB"].recorded["simple_regret"][:, -1]
    assert mine[0].containers[0][0].get_ydata()[0] == last.mean()
    with pytest.raises(ValueError, match="measure must be one of"):
        study.plot("c", "values")


def test_settings_that_are_no_numbers_are_not_joined_by_lines():
    grid = {"means": [[1 / 3, 0.5], [0.33334, 0.5]], "gap": [0.1 + 0.2]}
    (ax,) = sweep(anything, grid, **SMALL).plot()
    assert [t.get_text() for t in ax.get_xticklabels()] == ["[0.33333, 0.5]", "[0.33334, 0.5]"]
    assert ax.get_title() == "gap = 0.3"
    lines = [bars[0] for bars in ax.containers]
    assert [line.get_xdata().tolist() for line in lines] == [[-0.125, 0.875], [0.125, 1.125]]
    assert {line.get_linestyle() for line in lines} == {"None"}


def test_sweeps_over_one_grid_join():
    def of(agents, grid):
        return sweep(lambda n_arms: (setup(n_arms, 1)[0], agents), {"n_arms": grid}, **SMALL)

    joined = of([UCB()], [2, 5]) | of([Greedy()], [5, 2])
    pd.testing.assert_frame_equal(joined.summary(), of([UCB(), Greedy()], [2, 5]).summary())
    with pytest.raises(ValueError, match="two grids"):
        joined | of([ExploreFirst()], [2])


def test_a_stored_sweep_still_opens():
    """The fixture is never made again."""
    stored = Sweep.load(FIXTURES / "sweep-format-2.npz")
    assert stored.grid == {"means": [[0, 1], (0, 10)], "note": [None]}
    assert stored.summary()["regret"].tolist() == [2, 20]  # two pulls of the worse arm


def test_a_saved_sweep_is_whole_and_no_results(study, tmp_path):
    study.save(path := tmp_path / "study")
    for point in study.points:
        assert_same_numbers(Sweep.load(path).results(**point), study.results(**point))
    with pytest.raises(ValueError, match="holds gym-bandits sweep, not results"):
        Results.load(path)
