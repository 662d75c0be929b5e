"""`paired` on tables, whose means are uncertain, and on problems whose means the pulls change."""

import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from gym_bandits import Results, Sweep, compare, sweep
from gym_bandits.agents import UCB, BetaThompson, Random
from gym_bandits.cli import app
from gym_bandits.problems import Problem
from tests.data.simulated import Always

COLUMNS = {"arm_column": "page", "reward_column": "sales"}
SMALL = {"runs": 3, "horizon": 100, "compiled": False}
FIXED = {"a": Always(0), "b": Always(1)}


def totals(sales, visits, **more):
    table = pd.DataFrame({"page": range(len(sales)), "sales": sales, "visits": visits})
    return gym.make("KArmed-v0", data=table, **COLUMNS, trials_column="visits", **more)


def test_two_fixed_arms_get_the_usual_test_of_two_rates():
    row = compare(totals([1000, 1080], 10_000), FIXED, **SMALL).paired("b").loc["a"]
    error = np.sqrt((0.1 * 0.9 + 0.108 * 0.892) / 10_000)
    assert row.difference == pytest.approx(0.8)
    # The arm with the smaller variance takes the pooled one, which adds under 1%.
    assert row.high - row.difference == pytest.approx(100 * 1.96 * error, rel=0.01)
    assert row.p == pytest.approx(2 * stats.norm.sf(0.008 / error), rel=0.05)


@pytest.mark.parametrize("measure", [None, "reward", "cumulative_regret"])
def test_the_interval_reaches_0_at_the_p_value(measure):
    agents = {"even": Random(), "best": Always(2)}
    results = compare(totals([50, 55, 90], 500), agents, record="cumulative_regret", **SMALL)
    p = results.paired("best", measure=measure)["p"].item()
    row = results.paired("best", 1 - p, measure=measure).iloc[0]
    assert min(abs(row.low), abs(row.high)) == pytest.approx(0, abs=1e-6)


def test_rows_of_visitors_have_the_errors_of_their_totals():
    sales = np.repeat([1, 0, 1, 0], [10, 90, 40, 160])
    visitors = pd.DataFrame({"page": np.repeat([0, 1], [100, 200]), "sales": sales})
    envs = gym.make("KArmed-v0", data=visitors, **COLUMNS), totals([10, 40], [100, 200])
    one, other = (compare(env, FIXED, **SMALL).arm_errors for env in envs)
    assert one == pytest.approx(other)


def test_a_small_arm_without_a_sale_is_not_known_exactly():
    assert compare(totals([0, 100], [100, 10_000]), FIXED, **SMALL).paired("b")["p"].item() > 0.2


@pytest.mark.parametrize(
    ("resample", "measure"), [(True, None), (False, "cumulative_regret"), (False, "simple_regret")]
)
def test_pulls_that_were_not_counted_by_arm_have_the_error_too(resample, measure):
    """The table's rates of 0.3 and 0.6 differ by only 1.3 standard errors."""
    env, agents = totals([3, 6], 10, resample=resample), {"a": Fixed(0), "b": BetaThompson()}
    options = {"record": measure, "at": 90} if measure else {}
    row = compare(env, agents, **SMALL | {"runs": 30}, **options).paired("b", measure=measure)
    assert row["low"].item() < 0 < row["difference"].item()


class Fixed(Always):
    def recommend(self, obs):
        return self.arm


def test_the_error_survives_saving_pickling_and_joining(tmp_path):
    env = totals([50, 60], 500)
    whole = compare(env, FIXED, checkpoint=tmp_path / "job.npz", **SMALL)
    one, other = (compare(env, {name: agent}, **SMALL) for name, agent in FIXED.items())
    one.save(tmp_path / "one.npz")
    sweep(lambda x: (env, FIXED), {"x": [0]}, **SMALL).save(tmp_path / "sweep.npz")
    assert whole.paired("b")["p"].item() > 0.2
    assert "sampling error" in str(whole)
    for results in (
        Results.load(tmp_path / "one.npz") | other,
        Results.load(tmp_path / "job.npz"),
        pickle.loads(pickle.dumps(whole)),
        Sweep.load(tmp_path / "sweep.npz").results(),
        compare(env, FIXED, checkpoint=tmp_path / "job.npz", **SMALL),
    ):
        pd.testing.assert_frame_equal(results.paired("b"), whole.paired("b"))


def share_with_a_saving(rates, tables):
    """Of tables with 1,000 visitors for each arm, where Thompson sampling plays 2,000 pulls."""
    rng, found = np.random.default_rng(0), 0
    for seed in range(tables):
        env = totals(rng.binomial(1000, rates), 1000, max_episode_steps=2000)
        results = compare(env, {"split": Random(), "bandit": BetaThompson()}, runs=20, seed=seed)
        found += results.paired("bandit")["low"].item() > 0
    print(f"{len(rates)} arms, best rate {max(rates)}: a saving in {found / tables:.1%}")
    return found / tables


@pytest.mark.slow
@pytest.mark.parametrize("n_arms", [2, 3, 4, 6, 10])
def test_a_saving_is_seldom_found_between_identical_arms_and_mostly_where_there_is_one(n_arms):
    assert share_with_a_saving([0.1] * n_arms, 400) <= 0.05
    assert share_with_a_saving([0.1] * (n_arms - 1) + [0.16], 100) >= 0.75


class Wanders(Problem):
    """The means drift by chance, and each pull of arm 0 also multiplies them by `wear`."""

    def __init__(self, wear):
        self.wear = wear

    def reset(self, rng):
        self.appeal = np.array([1.0, 0.9])

    def means(self):
        return self.appeal

    def advance(self, action, reward, rng):
        self.appeal += 0.01 * rng.standard_normal(2)
        self.appeal *= self.wear if action == 0 else 1.0


class WandersMasked(Wanders):
    def action_mask(self):
        return [True, True]


class DoubledRegret(gym.Wrapper):
    def step(self, action):
        *step, info = self.env.step(action)
        return *step, info | {"regret": 2 * info["regret"]}


ENVS = {
    "plain": lambda wear: gym.make("CustomBandit-v0", problem=Wanders(wear)),
    "mask": lambda wear: gym.make("CustomBandit-v0", problem=WandersMasked(wear)),
    "hindsight": lambda wear: gym.make(
        "CustomBandit-v0", problem=Wanders(wear), regret="best_fixed"
    ),
    "meta": lambda wear: gym.make(
        "MetaBandit-v0", problem=Wanders(wear), rewards="gaussian", horizon=100
    ),
    "wrapped": lambda wear: DoubledRegret(ENVS["plain"](wear)),
}


@pytest.mark.parametrize("kind", ENVS)
def test_paired_needs_a_measure_exactly_where_pulls_change_the_means(kind):
    agents = {"a": Random(), "b": UCB()}
    assert compare(ENVS[kind](1), agents, **SMALL).paired("a")["measure"].item() == "total_regret"
    results = compare(ENVS[kind](0.999), agents, **SMALL)
    with pytest.raises(ValueError, match=r'measure="reward".*measure="regret"'):
        results.paired("a")
    gap = results["b"].total_regret - results["a"].total_regret
    assert results.paired("a", measure="regret")["difference"].item() == pytest.approx(gap.mean())


def test_a_best_mean_of_0_raises_no_alarm():
    class Losses(Problem):
        def reset(self, rng):
            pass

        def means(self):
            return [0, -0.1, -0.7]

    env = gym.make("CustomBandit-v0", problem=Losses(), regret="best_fixed")
    assert not compare(env, [Random(), UCB()], **SMALL).means_differ


def test_joined_files_still_know_and_the_command_prints_both_measures(tmp_path):
    for name, agent in FIXED.items():
        compare(ENVS["plain"](0.99), {name: agent}, **SMALL).save(tmp_path / name)
    (Results.load(tmp_path / "a") | Results.load(tmp_path / "b")).save(tmp_path / "both")
    printed = CliRunner().invoke(app, ["show", str(tmp_path / "both"), "--paired"]).output
    assert "less regret need not be more reward" in printed
    assert "b  reward" in printed
    assert "b  regret" in printed


@pytest.mark.parity
def test_compiled_runs_have_the_same_sum_of_best_means():
    env, agents = ENVS["meta"](0.99), {"a": Random()}
    fast, slow = (compare(env, agents, **SMALL | {"compiled": c})["a"] for c in (True, False))
    assert fast.total_best == pytest.approx(slow.total_best)
