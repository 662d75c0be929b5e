"""Tables of a recorded number, and runs that overlap."""

import threading

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from gym_bandits import compare, sweep
from gym_bandits.agents import UCB, Agent, Delayed
from tests.support import assert_same_numbers


class Stops(Agent):
    def __init__(self, chance):
        self.chance = chance

    def reset(self, task):
        self.t, self.tau = 0, None

    def act(self, obs, rng):
        self.t += 1
        if self.tau is None and rng.random() < self.chance:
            self.tau = self.t
        return 0


OPTIONS = {"runs": 30, "horizon": 20, "compiled": False}


@pytest.fixture(scope="module")
def results():
    agents = {"slow": Stops(0.05), "quick": Stops(0.6), "ucb": UCB()}
    return compare("KArmed-v0", agents, record=["tau", "values"], at=[3, 20], **OPTIONS)


@pytest.mark.filterwarnings("error")
def test_a_mean_over_runs_without_a_value_is_nan_and_they_are_counted(results):
    table = results.summary(0.9, measure="tau")
    slow, quick = (results[name].recorded["tau"][:, -1] for name in ("slow", "quick"))
    ends = stats.ttest_1samp(quick, 0).confidence_interval(0.9)
    assert list(table) == ["tau", "tau_low", "tau_high", "missing"]
    assert table.loc["quick"].tolist() == pytest.approx([quick.mean(), *ends, 0])
    assert table.loc[["slow", "ucb"]].iloc[:, :3].isna().all(axis=None)
    assert table["missing"].tolist() == [np.isnan(slow).sum(), 0, 30]


def test_paired_has_no_answer_if_some_runs_have_no_value(results):
    row = results.paired("quick", measure="tau").loc["slow"]
    assert (row.measure, row.missing) == (
        "tau",
        np.isnan(results["slow"].recorded["tau"][:, -1]).sum(),
    )
    assert row[["difference", "low", "high", "p", "p_holm"]].isna().all()


@pytest.mark.parametrize(("name", "message"), [("tua", "not recorded"), ("values", "an array")])
def test_a_measure_must_be_a_recorded_number(results, name, message):
    with pytest.raises(ValueError, match=message):
        results.summary(measure=name)


@pytest.mark.parametrize("name", ["reward", "total_reward"])
def test_total_reward_is_a_measure_without_being_recorded(results, name):
    row = results.paired("quick", measure=name).loc["ucb"]
    test = stats.ttest_rel(results["ucb"].total_reward, results["quick"].total_reward)
    assert (row.low, row.high) == pytest.approx(test.confidence_interval())


def test_a_measure_in_the_place_of_the_confidence_is_explained(results):
    with pytest.raises(ValueError, match="Did you mean measure='tau'"):
        results.summary("tau")


def test_a_sweeps_plot_says_that_it_leaves_points_out():
    study = sweep(lambda p: ("KArmed-v0", [Stops(p)]), {"p": [0.05, 1]}, record="tau", **OPTIONS)
    with pytest.warns(UserWarning, match="leaves out the points .* some runs of Stops"):
        study.plot("p", "tau")


def test_a_sweeps_summary_takes_a_measure():
    study = sweep(lambda tau: ("KArmed-v0", [Stops(1)]), {"tau": [5]}, record="tau", **OPTIONS)
    row = study.summary(measure="tau").iloc[0]
    assert (row.setting_tau, row.agent, row.tau, row.missing) == (5, "Stops", 1, 0)


class Meets(Agent):
    """Its first pull waits for three other runs, and so fails unless four go on at once."""

    thread_safe, barrier = True, None

    def reset(self, task):
        self.met = self.barrier is None

    def act(self, obs, rng):
        if not self.met:
            self.barrier.wait()
            self.met = True
        return int(rng.integers(10))


@pytest.mark.parametrize("agent", [Meets(), Delayed(Meets(), 1)])
def test_thread_safe_runs_overlap_and_keep_their_numbers(agent, monkeypatch):
    env = gym.make("KArmed-v0", resample=True, max_episode_steps=5)
    with monkeypatch.context() as patch:
        patch.setattr(Meets, "barrier", threading.Barrier(4, timeout=60))
        together = compare(env, [agent], runs=8, workers=4)
    monkeypatch.setattr(Meets, "thread_safe", False)
    assert_same_numbers(together, compare(env, [agent], runs=8))


def test_a_curve_that_cannot_be_drawn_is_explained(results):
    with pytest.warns(UserWarning, match="slow has no curve"):
        results.plot("tau")
