"""Recordings on their way through workers, checkpoints, files and plots."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import Results, compare, play
from gym_bandits.agents import UCB, Agent, Greedy, Random
from gym_bandits.experiments.execution import checkpoint, engine, engine_selection
from gym_bandits.experiments.results import shards
from gym_bandits.problems import Problem
from tests.support import FIXTURES, assert_same_numbers

AT = [1, 5, 20]


def job(**changes):
    options = {"env": gym.make("KArmed-v0", n_arms=3, resample=True), "compiled": False}
    options |= {"agents": {"ucb": UCB(), "random": Random()}, "runs": 9, "horizon": 20}
    return compare(**options | {"record": ["cumulative_regret", "values"], "at": AT} | changes)


@pytest.fixture(scope="module")
def results():
    return job()


def interrupted(monkeypatch, path, **changes):
    """Leave a checkpoint that holds the first three runs."""
    add = shards.Ledger.add

    def three(ledger, report):
        if ledger.next == 3:
            raise KeyboardInterrupt
        add(ledger, report)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(engine, "TASK_SECONDS", 0)
        patch.setattr(shards.Ledger, "add", three)
        job(checkpoint=path, **changes)


def test_each_run_has_its_row_and_no_other_number_changes(results):
    ucb, plain = results["ucb"], job(record=(), at=None)["ucb"]
    assert (ucb.at.tolist(), ucb.recorded["values"].shape) == (AT, (9, 3, 3))
    assert ucb.recorded["cumulative_regret"][:, -1].tolist() == plain.total_regret.tolist()
    assert list(results["random"].recorded) == ["cumulative_regret"]
    assert (plain.recorded, plain.at) == ({}, None)


def test_any_cut_of_the_work_records_the_same(results, monkeypatch):
    monkeypatch.setattr(engine, "TASK_SECONDS", 0)
    with ThreadPoolExecutor(3) as pool:
        assert_same_numbers(job(executor=pool), results)


def test_too_large_a_request_is_refused_before_anything_compiles(monkeypatch):
    monkeypatch.delattr(engine_selection, "_compiled")
    with pytest.raises(ValueError, match="comes to 150,000,000, and the limit is 100,000,000"):
        job(runs=10**7, compiled=True)  # of 3 pulls × (1 + 3 + 1) numbers


def test_a_checkpoint_keeps_the_recording(results, tmp_path, monkeypatch):
    interrupted(monkeypatch, path := tmp_path / "job.npz")
    for changes, message in [
        ({"at": [1, 6, 20]}, r"at=\[1, 5, 20\], not \[1, 6, 20\]"),
        ({"record": ["cumulative_regret", "counts"]}, "made with record="),
        ({"record": (), "at": None}, "made with record="),
    ]:
        with pytest.raises(ValueError, match=message):
            job(checkpoint=path, **changes)
    assert_same_numbers(job(checkpoint=path), results)


def test_columns_in_another_order_are_another_job(tmp_path):
    options = {"agents": [Random(), UCB()], "checkpoint": tmp_path / "job.npz", "runs": 1}
    job(**options)
    with pytest.raises(ValueError, match="made with record="):
        job(**options, record=["values", "cumulative_regret"])


def test_the_replay_looks_at_the_recording(tmp_path, monkeypatch):
    interrupted(monkeypatch, path := tmp_path / "job.npz")
    with np.load(path) as stored:
        arrays = dict(stored)
    arrays["0.recorded"][0, 1, 2] += 1
    np.savez(path, **arrays)
    with pytest.raises(checkpoint.files.Refused, match="what run 0 records has changed"):
        job(checkpoint=path)


def test_a_file_keeps_the_recording(results, tmp_path):
    joined = results | job(agents=[Greedy()], record="counts", at=7)
    joined.save(tmp_path / "r.npz")
    assert_same_numbers(Results.load(tmp_path / "r.npz"), joined)


def test_stored_files_still_open(results, tmp_path):
    """The fixtures are never made again. The checkpoint holds the first three runs."""
    resumed = job(checkpoint=shutil.copy(FIXTURES / "checkpoint-format-3.npz", tmp_path))
    stored = Results.load(FIXTURES / "results-format-2.npz")
    for found in resumed, stored:
        assert found["ucb"].at.tolist() == AT
        assert found["ucb"].recorded["values"] == pytest.approx(results["ucb"].recorded["values"])
    assert len(stored | job(agents=[Greedy()])) == 3


def test_a_plot_draws_each_entry_of_what_was_recorded(results):
    lines = results.plot("values").lines
    assert [line.get_xdata().tolist() for line in lines] == [AT] * 3
    means = results["ucb"].recorded["values"].mean(axis=0).T
    np.testing.assert_allclose([line.get_ydata() for line in lines], means)


def test_entries_that_end_together_share_a_label():
    env = gym.make("KArmed-v0", means=[0, 1, 0.001], noise=0)
    ax = compare(env, [UCB()], runs=2, horizon=5, compiled=False, record="values").plot("values")
    assert [(text.get_text(), text.xy[1]) for text in ax.texts] == [("0 2", 0), ("1", 1)]


def test_single_runs_include_the_worst(results):
    def ends(runs):
        return [line.get_ydata()[-1] for line in results.plot(runs=runs)[0].lines[1:4]]

    totals = results["ucb"].total_regret
    assert ends(3) == [totals.max(), np.median(totals), totals.min()]
    assert ends([8, 0, 2]) == totals[[8, 0, 2]].tolist()
    assert results.plot("total_regret").lines[0].get_xdata().max() == totals.max()
    with pytest.raises(ValueError, match="runs from 0 to 8"):
        results.plot(runs=[9])
    with pytest.raises(ValueError, match=r'record=\["cumulative_regret"\]'):
        job(record=(), at=None).plot(runs=3)


class StopsLate(Agent):
    def reset(self, task):
        self.t, self.tau = 0, None

    def act(self, obs, rng):
        self.t += 1
        if self.t == 400:
            self.tau = self.t
        return 0


class SetsLate(Agent):
    def reset(self, task):
        self.t = 0

    act = StopsLate.act


@pytest.mark.parametrize(
    ("cls", "compiled"), [(StopsLate, False), (SetsLate, False), (StopsLate, True)]
)
def test_an_attribute_without_an_early_value_is_recorded(cls, compiled):
    options = {"runs": 2, "record": "tau", "at": [399, 500], "compiled": compiled}
    recorded = compare("KArmed-v0", {"a": cls()}, **options)["a"].recorded
    np.testing.assert_array_equal(recorded["tau"], [[np.nan, 400]] * 2)


class Stock(Problem):
    def reset(self, rng):
        self.stock, self.sold_out = 5.0, None

    def means(self):
        return np.array([0.0, 1.0])

    def advance(self, action, reward, rng):
        self.stock -= 1
        if self.stock == -400:
            self.sold_out = 1.0


@pytest.mark.parametrize("compiled", [False, True])
def test_the_pull_and_a_users_problem_are_recorded(compiled):
    env = gym.make("CustomBandit-v0", problem=Stock())
    names = ["pull.action", "pull.reward", "problem.stock", "problem.sold_out"]
    options = {"runs": 2, "record": names, "at": [1, 7, 500], "compiled": compiled}
    recorded = compare(env, {"a": Random()}, **options)["a"].recorded
    run = play(env, Random(), seed=0, run=1)
    assert recorded["pull.action"][1].tolist() == run.actions[[0, 6, 499]].tolist()
    assert recorded["pull.reward"][1].tolist() == run.rewards[[0, 6, 499]].tolist()
    assert recorded["problem.stock"][1].tolist() == [4, -2, -495]
    np.testing.assert_array_equal(recorded["problem.sold_out"][1], [np.nan, np.nan, 1])


def test_a_users_problem_is_found_inside_a_meta_bandit():
    env = gym.make("MetaBandit-v0", problem=Stock(), horizon=3)
    recorded = compare(env, {"a": Random()}, runs=1, record="problem.stock")["a"].recorded
    assert recorded["problem.stock"].tolist() == [[2]]


def test_an_agents_own_attribute_named_problem_comes_first():
    agent = StopsLate()
    agent.problem = Stock()
    agent.problem.stock = 77
    env = gym.make("CustomBandit-v0", problem=Stock(), max_episode_steps=2)
    recorded = compare(env, {"a": agent}, runs=1, record="problem.stock")["a"].recorded
    assert recorded["problem.stock"].tolist() == [[77]]
