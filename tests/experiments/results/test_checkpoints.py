"""Checkpoints opened with `Results.load` and `Sweep.load`."""

import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_bandits import Results, Sweep, compare, sweep
from gym_bandits.agents import UCB, Greedy, Random
from gym_bandits.cli import app
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.results import shards
from tests.support import assert_same_numbers

SMALL = {"runs": 7, "horizon": 25, "compiled": False}
TABLE = pd.DataFrame({"old": [0, 1, 0, 0], "new": [1, 1, 0, 1]})


def job(agents=None, **changes):
    agents = agents or {"a": UCB(), "b": Greedy(), "c": Random()}
    options = SMALL | {"record": ["values", "pull.reward"], "at": range(2, 26)} | changes
    return compare(gym.make("KArmed-v0", data=TABLE), agents, **options)


def interrupted(call, runs, **options):
    """Stop a call after this many runs in all."""
    work, left = Engine.work, iter(range(runs))

    def one_by_one(engine, first, stop, *rest):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return work(engine, first, first + 1, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "work", one_by_one)
        with pytest.raises(KeyboardInterrupt):
            call(**options)


def test_a_finished_checkpoint_gives_what_compare_returned(tmp_path):
    results, loaded = job(checkpoint=tmp_path / "job.npz"), Results.load(tmp_path / "job.npz")
    assert_same_numbers(loaded, results)
    assert repr(loaded) == repr(results)
    assert (loaded.arm_names, loaded.arm_errors) == (["old", "new"], results.arm_errors)
    assert len(loaded | job([UCB(1)])) == 4


@pytest.mark.parametrize("shard", [1, 3, 100])
def test_an_unfinished_one_gives_the_results_of_fewer_runs(tmp_path, monkeypatch, shard):
    monkeypatch.setattr(shards, "MAX_SHARD", shard)
    interrupted(job, 5, checkpoint=tmp_path / "job.npz")
    loaded = Results.load(tmp_path / "job.npz")
    assert_same_numbers(loaded, job({"a": UCB()}, runs=5))
    assert loaded.caption.endswith("(unfinished: 5 of 7 runs, 1 of 3 agents)")


def test_curves_over_more_runs_than_the_totals_are_noted(tmp_path):
    interrupted(job, 7 + 3, checkpoint=tmp_path / "job.npz")
    loaded, whole = Results.load(tmp_path / "job.npz"), job()
    assert "3 of 7 runs, 2 of 3 agents, curves and pulls over each agent's own" in loaded.caption
    assert loaded["a"].total_regret.tolist() == whole["a"].total_regret[:3].tolist()
    np.testing.assert_array_equal(loaded["a"].reward_se, whole["a"].reward_se)
    loaded.save(tmp_path / "saved.npz")
    assert Results.load(tmp_path / "saved.npz").caption == loaded.caption


def test_a_checkpoint_without_runs_says_so(tmp_path):
    with pytest.raises(ValueError, match="no finished runs"):
        Sweep.load(tmp_path)
    interrupted(job, 0, checkpoint=tmp_path / "job.npz")
    with pytest.raises(ValueError, match="no finished runs yet"):
        Results.load(tmp_path / "job.npz")


def study(**options):
    def setup(means, c):
        return gym.make("KArmed-v0", means=means), [UCB(c)]

    return sweep(setup, {"means": [(0, 2), (0, 1)], "c": [3, 0.5]}, **SMALL | options)


def test_a_sweeps_folder_gives_what_sweep_returned(tmp_path):
    whole = study(checkpoint=tmp_path)
    whole.save(tmp_path / "beside.npz")
    assert Sweep.load(tmp_path).grid == whole.grid
    assert repr(Sweep.load(tmp_path)) == repr(whole)
    with pytest.raises(IsADirectoryError, match=r"Sweep\.load"):
        Results.load(tmp_path)
    with pytest.raises(ValueError, match=r"Sweep\.load\(.*finished runs"):
        study(checkpoint=tmp_path, seed=1)


def test_an_unfinished_sweep_gives_its_started_points(tmp_path):
    interrupted(study, 7 + 7 + 2, checkpoint=tmp_path / "study")
    loaded = Sweep.load(tmp_path / "study")
    loaded.save(tmp_path / "saved.npz")
    for each in loaded, Sweep.load(tmp_path / "saved.npz"), pickle.loads(pickle.dumps(loaded)):
        assert each.caption.startswith("3 points with 2 to 7 runs")
        assert each.caption.endswith("(unfinished: 3 of 4 points, 1 point with runs left to do)")
        assert_same_numbers(
            each.results(means=(0, 1), c=3), study(runs=2).results(means=(0, 1), c=3)
        )
        with pytest.raises(ValueError, match="no finished runs at"):
            each.results(means=(0, 1), c=0.5)
    assert len(loaded.plot("c")) == 2


def test_show_prints_either_kind_of_checkpoint(tmp_path):
    for path, call in (tmp_path / "job.npz", job), (tmp_path / "study", study):
        printed = str(call(checkpoint=path))
        assert CliRunner().invoke(app, ["show", str(path)]).output == f"{printed}\n"
