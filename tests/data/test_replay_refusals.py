"""`replay` refuses the logs that would bias its estimates, and accepts those that only look odd."""

import numpy as np
import pandas as pd
import pytest

from gym_bandits import replay
from gym_bandits.agents import UCB1, LinUCB
from gym_bandits.experiments.log_checks import independence, misfits
from tests.data.simulated import COLUMNS, RATES, Always, ByDevice, ab_test, log_of

pytestmark = pytest.mark.filterwarnings("error")


def row(log, agent, **more):
    return replay(log, [agent], **COLUMNS, runs=2, compiled=False, **more).summary().iloc[0]


def test_shares_that_are_not_fixed_need_propensities():
    shifting = pd.concat([log_of("uniform", 1000), log_of("skewed", 1000)])
    with pytest.raises(ValueError, match=r"shift through the log.*Propensities are needed"):
        row(shifting.drop(columns="p"), Always(0))
    assert row(shifting, Always(0), propensity="p")["matched"] > 900
    log = log_of("by context", 2000).drop(columns="p")
    with pytest.raises(ValueError, match=r"depend on the context's 'device=laptop'.*propensity="):
        row(log, Always(1), context="device")
    x = np.random.default_rng(0).normal(size=2000)
    with pytest.raises(ValueError, match="depend on the context's 'x'"):  # with no correlation
        row(log.assign(x=x, item=abs(x) > 1), Always(0), context="x")


@pytest.mark.parametrize("items", [[0, 1] * 500 + [1] * 1000, [0] * 700 + [1, 2] * 700])
def test_an_action_that_is_dropped_is_no_sorting(items):
    log = pd.DataFrame({"item": items, "click": np.arange(len(items)) % 3 == 0, "p": 1 / 2})
    with pytest.raises(ValueError, match="shift through the log"):
        row(log.drop(columns="p"), Always(0))


def test_shares_that_differ_at_weekends_are_found_in_a_long_log():
    week = [[0.5, 0.5]] * 5 + [[0.8, 0.2]] * 2
    log = pd.concat(ab_test([0.5] * 2, shares, 60, day) for day, shares in enumerate(week * 16))
    with pytest.raises(ValueError, match="shift through the log"):
        row(log.drop(columns="p"), Always(0))


DATES = pd.Series(pd.date_range("2024-02-01", periods=2000, freq="10min"))


@pytest.mark.parametrize("dates", [DATES, DATES.dt.strftime("%d/%m/%Y"), DATES.dt.day])
@pytest.mark.parametrize("shares", [[0.8, 0.2], [1, 0]], ids=["ramp", "before and after"])
def test_a_column_of_dates_shows_a_shift_that_the_order_hides(dates, shares):
    log = pd.concat([ab_test([0.5] * 2, each, 1000) for each in (shares, shares[::-1])])
    log = log.drop(columns="p").assign(Date=dates.to_numpy())
    for hidden in log.sort_values("item"), log.sample(frac=1, random_state=0):
        with pytest.raises(ValueError, match=r"shift through the log, by 'Date'.*rename it"):
            row(hidden, Always(0))


def test_times_that_follow_from_the_action_are_no_shift():
    log = ab_test([0.1, 0.5], [0.5, 0.5], 2000).drop(columns="p").assign(timestamp=DATES)
    later = {"date": DATES.where(log["click"] > 0), "time": log["item"], "end_date": log["item"]}
    found = row(log.assign(**later).sort_values("item"), Always(0))
    assert found["reward"] == pytest.approx(log.query("item == 0")["click"].mean())


def test_a_constant_propensity_must_have_fixed_shares():
    log = pd.concat([ab_test([0.5] * 2, shares, 1000) for shares in ([0.8, 0.2], [0.2, 0.8])])
    with pytest.raises(ValueError, match=r"shift through the log.*propensity ever changes"):
        row(log.assign(p=0.5), Always(0), propensity="p")


@pytest.mark.parametrize("propensity", [None, "p"])
@pytest.mark.parametrize("by", ["item", "click", "day item", "item click", "device item"])
def test_a_sorted_log_gives_the_same_estimate(by, propensity):
    log = log_of("skewed", 6000).assign(day=np.arange(6000) // 900)
    ordered, options = log.sort_values(by.split()), {"propensity": propensity, "context": "device"}
    assert row(ordered, ByDevice(), **options).tolist() == pytest.approx(
        row(log, ByDevice(), **options).tolist()
    )
    assert row(ordered, LinUCB(), **options)["matched"] > 200


@pytest.mark.parametrize("name", ["Propensity Score", "p", "action_prob"])
def test_an_unused_column_of_propensities(name):
    log = log_of("by context", 2000).rename(columns={"p": name})
    with pytest.raises(ValueError, match=f"Pass propensity='{name}'"):
        row(log, Always(1))


def test_an_unused_column_of_one_actions_probability():
    rng = np.random.default_rng(0)
    score = rng.uniform(0.1, 0.6, 3000)
    log = pd.DataFrame({"item": rng.random(3000) < score, "click": rng.random(3000) < score})
    with pytest.raises(ValueError, match="each row's own action"):
        row(log.assign(pscore=score), Always(1))


def test_other_probabilities_are_no_propensities():
    log, rng = log_of("uniform", 2000), np.random.default_rng(1)
    others = {
        "propensity": rng.random(2000),
        "click_prob": RATES[(log["device"] == "phone") * 1, log["item"]] / 5,
        "probability": "high",
    }
    assert row(log.assign(**others), Always(1)).equals(row(log, Always(1)))


def test_propensities_that_contradict_the_log():
    with pytest.raises(ValueError, match=r"action '0'.* 2\.\d+ times .* or rows were removed\."):
        row(log_of("skewed", 1000).assign(p=0.25), Always(0), propensity="p")
    with pytest.raises(ValueError, match=r" 0\.\d+ times .* seldom or never"):
        row(log_of("uniform", 1000).assign(p=0.5), Always(0), propensity="p")
    assert all(misfits(np.arange(10**6) % 3, np.full(10**6, 1 / 0.32)) == 1)  # merely rounded


def test_removing_whole_actions_from_an_ab_test_does_no_harm():
    log = log_of("uniform", 2000)
    assert row(log.query("item < 2"), Always(0), propensity="p")["reward"] == pytest.approx(
        log.query("item == 0")["click"].mean()
    )


def test_an_action_that_came_late_is_refused_only_to_those_who_may_choose_it():
    log = pd.concat([ab_test([0.5] * k, [1 / k] * k, 1500) for k in (2, 3)])
    assert row(log, Always(0), propensity="p")["matched"] > 1000
    for agent in Always(2), UCB1():
        with pytest.raises(ValueError, match="seldom or never"):
            row(log, agent, propensity="p")


def periods(*means, rows=3000):
    return pd.concat(ab_test(each, [0.5, 0.5], rows, seed) for seed, each in enumerate(means))


WEEK = [[0.7, 0.3]] * 5 + [[0.3, 0.7]] * 2


@pytest.mark.parametrize(
    "log", [periods([0.2, 0.1], [0.1, 0.2], rows=6000), periods(*WEEK * 4, rows=300)]
)
def test_a_best_action_that_changes_is_refused_only_to_learners(log):
    with pytest.raises(ValueError, match="best action changes"):
        row(log, UCB1())
    with pytest.raises(ValueError, match="best action changes through the log, by 'ts'"):
        row(log.assign(ts=range(len(log))).sample(frac=1, random_state=0), UCB1())
    assert row(log, Always(0))["reward"] == pytest.approx(log.query("item == 0")["click"].mean())


def test_a_best_action_that_changes_only_within_contexts():
    rates = np.array([[0.7, 0.3, 0.1, 0.1], [0.3, 0.7, 0.1, 0.1]])
    log = pd.concat([log_of("uniform", 4000, 0, rates), log_of("uniform", 4000, 1, rates[::-1])])
    with pytest.raises(ValueError, match="changes through the log for some values of 'device"):
        row(log, LinUCB(), context="device")


@pytest.mark.parametrize("means", [[0.1, 0.2], [0.1, 0.1]])
def test_rewards_that_all_rise_at_weekends_are_accepted(means):
    log = periods(*[means] * 5, *[np.multiply(means, 4)] * 2, rows=1000)
    assert row(log, UCB1())["matched"] > 3000


@pytest.mark.parametrize("shares", [np.ones(3), np.ones(80), 0.5 ** np.arange(12)], ids=len)
def test_fixed_shares_are_seldom_suspected(shares):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(1000):
        drawn = rng.choice(len(shares), 300, p=shares / shares.sum())
        alarms += independence(drawn, np.arange(300) // 30) < 0.001
    assert alarms <= 5  # a Poisson count with mean 1 passes that once in 1,700


@pytest.mark.parametrize(("arms", "evenness"), [(2, 0.3), (4, 1), (40, 1), (8, 100)])
def test_true_propensities_are_not_suspected(arms, evenness):
    rng = np.random.default_rng(0)
    for _ in range(300):
        chances = rng.dirichlet(np.full(arms, evenness), 200)
        drawn = (rng.random((200, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        actions = np.unique(drawn, return_inverse=True)[1]
        assert all(misfits(actions, 1 / chances[np.arange(200), drawn]) == 1)
