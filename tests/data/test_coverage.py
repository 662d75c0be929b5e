"""How often `replay`'s 95% intervals hold the truth.

Of 200 intervals that each cover with a chance of 95%, 90–99% do so in 99.8% of cases. The
intervals for learners and for revenue err on the wide side, so they have only the lower bound.
The manual's figures come from `COVERAGE_LOGS=2000`.
"""

import os

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, replay
from gym_bandits.agents import UCB1, BetaThompson, Greedy, LinUCB
from gym_bandits.experiments.results.estimates import Runs, has_open_range, interval
from gym_bandits.problems import Problem
from tests.data.simulated import COLUMNS, LOGGERS, RATES, ByDevice, ab_test, log_of

pytestmark = pytest.mark.slow

LOGS, ROWS = int(os.environ.get("COVERAGE_LOGS", 200)), 2000


def coverage(logs, choose, truth):
    """For a fixed policy. It uses `replay`'s estimator alone, which is far quicker.

    `choose(log, rng)` gives the policy's action in each row, for each of its runs.
    """
    rng, held = np.random.default_rng(0), 0
    for log in logs:
        low, high = estimated(log, choose(log, rng))
        held += low <= truth <= high
    print(f"fixed: {held / LOGS:.1%}")
    return held / LOGS


def estimated(log, choices):
    rewards = log["click"].to_numpy(float)
    matches = (np.flatnonzero(run == log["item"].to_numpy()) for run in choices)
    found = Runs(rewards, 1 / log["p"].to_numpy(), matches).pooled()
    return interval(found, 0, rewards.max(), has_open_range(rewards), 0.95)


def by_device(log, rng):
    return [(log["device"] == "laptop").to_numpy(int)]


def at_random(log, rng):
    return rng.integers(4, size=(20, len(log)))


def test_that_estimator_is_replays():
    log = log_of("by context", ROWS)
    report = replay(log, [ByDevice()], **COLUMNS, propensity="p", context="device", runs=1)
    assert report.summary().iloc[0, 1:3].tolist() == pytest.approx(
        estimated(log, by_device(log, None))
    )


def logs_of(logger, **more):
    return (log_of(logger, ROWS, seed, **more) for seed in range(LOGS))


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_fixed_policy(logger):
    assert 0.9 <= coverage(logs_of(logger), by_device, RATES.max(axis=1).mean()) <= 0.99


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_fixed_policy_that_draws(logger):
    assert 0.9 <= coverage(logs_of(logger), at_random, RATES.mean()) <= 0.99


def test_rare_and_uneven_rewards():
    """The policy matches about ten purchases, of sizes that are exponential with mean 50."""
    sizes = np.random.default_rng(0).exponential(50, (LOGS, ROWS))
    logs = logs_of("uniform", rates=np.full((2, 4), 0.02))
    paid = (log.assign(click=log["click"] * own) for log, own in zip(logs, sizes, strict=True))
    assert coverage(paid, by_device, 1) >= 0.9


class Devices(Problem):
    """The world that `log_of` logs, with the features that `replay` makes of its devices."""

    observation_space = gym.spaces.Box(0, 1, (3,))

    def reset(self, rng):
        self.phone = int(rng.integers(2))

    def observe(self):
        return np.array([1 - self.phone, self.phone, 1], np.float32)

    def means(self):
        return RATES[self.phone]

    def advance(self, action, reward, rng):
        self.reset(rng)


def deployed_coverage(logs, agents, env, runs, **more):
    """The truth is the mean reward of `runs` runs on `env`, for the pulls that a report states.

    None of the agents plans for its horizon, so their truths are read off one long run.
    """
    reports = [replay(log, agents, **COLUMNS, seed=i, **more) for i, log in enumerate(logs)]
    longest = max(report.pulls for report in reports)
    played = compare(env, agents, runs=runs, horizon=longest, compiled=True)
    held = dict.fromkeys(agents, 0)
    for report in reports:
        table = report.summary()
        for name in agents:
            truth = played[name].reward[: report.pulls].mean()
            held[name] += table["reward_low"][name] <= truth <= table["reward_high"][name]
    print({name: f"{count / LOGS:.1%}" for name, count in held.items()})
    return min(held.values()) / LOGS


SPLITS = {"even": (0.5, 600), "90/10": (0.9, 3000), "few pulls": (0.95, 600)}


@pytest.mark.filterwarnings("ignore:This log")
@pytest.mark.parametrize("split", [*SPLITS, "by context"])
def test_learners_without_contexts(split):
    if split in SPLITS:
        (share, rows), means, propensity = SPLITS[split], [0.3, 0.7], None
        logs = (ab_test(means, [share, 1 - share], rows, seed) for seed in range(LOGS))
    else:  # the agents do not see the device, on which both rewards and propensities depend
        logs, means, propensity = logs_of(split), RATES.mean(axis=0), "p"
    agents = [Greedy(), UCB1(), BetaThompson()]
    env = gym.make("KArmed-v0", means=means, rewards="bernoulli")
    by_name = {type(agent).__name__: agent for agent in agents}
    assert deployed_coverage(logs, by_name, env, 4000, propensity=propensity) >= 0.9


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_learner_with_contexts(logger):
    env = gym.make("CustomBandit-v0", problem=Devices(), rewards="bernoulli")
    logs = (log_of(logger, 3000, seed) for seed in range(LOGS))
    options = {"propensity": "p", "context": "device"}
    assert deployed_coverage(logs, {"LinUCB": LinUCB()}, env, 1000, **options) >= 0.9
