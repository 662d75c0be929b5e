"""The distributions of rewards, against SciPy's."""

import math

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from gym_bandits.agents import Task
from gym_bandits.problems.rewards import poisson_quantile


def paid(arm, pulls, **arguments):
    env = gym.make("KArmed-v0", **arguments).unwrapped
    env.reset(seed=0)
    return np.array([env.step(arm)[1] for _ in range(pulls)])


@pytest.mark.parametrize(
    ("arguments", "law"),
    [
        ({"rewards": "exponential"}, stats.expon(scale=3)),
        ({"rewards": "student", "noise": 2}, stats.t(3, 3, 2)),
        ({"rewards": "student", "noise": [9, 0.5]}, stats.t(3, 3, 0.5)),
        ({"noise": [9, 0.5]}, stats.norm(3, 0.5)),
    ],
)
def test_rewards_follow_their_law(arguments, law):
    # Kolmogorov and Smirnov's test, which a right law fails for one seed in a thousand.
    assert stats.kstest(paid(1, 10_000, means=[0, 3], **arguments), law.cdf).pvalue > 1e-3


@pytest.mark.parametrize("mean", [0.01, 1, 7.5, 599.9, 600, 1234.5, 1e5])
def test_poisson_draws_are_quantiles(mean):
    zs = np.linspace(-4.5, 4.5, 401)
    wanted = stats.poisson.ppf(stats.norm.cdf(zs), mean)
    np.testing.assert_array_equal([poisson_quantile(mean, z) for z in zs.tolist()], wanted)


def test_poisson_draws_at_the_extremes():
    assert [poisson_quantile(0, z) for z in (-40, 0, 40)] == [0, 0, 0]
    assert poisson_quantile(599, -40) == 0
    assert 750 < poisson_quantile(599, 40) < 850  # where the tail is below a float's last bit
    assert poisson_quantile(1e100, 1) == 1e100
    rewards = paid(0, 2000, means=[1e9], rewards="poisson")
    assert (rewards % 1 == 0).all()
    assert stats.kstest(rewards, stats.norm(1e9, 1e9**0.5).cdf).pvalue > 1e-3  # as above


@pytest.mark.parametrize(
    ("arguments", "low", "noise"),
    [
        ({"rewards": "poisson", "resample": True}, 0, 1),
        ({"rewards": "exponential", "resample": True}, 0, 1),
        ({"rewards": "student", "noise": 2}, -math.inf, 2 * math.sqrt(3)),
        ({"noise": [1, 3, 2]}, -math.inf, 3),
    ],
)
def test_the_task_and_the_drawn_means(arguments, low, noise):
    env = gym.make("KArmed-v0", **arguments)
    task = Task.of(env)
    assert (task.reward_range, task.noise) == ((low, math.inf), noise)
    like = gym.make("KArmed-v0", n_arms=task.n_arms, rewards="gaussian" if low else "bernoulli")
    np.testing.assert_array_equal(env.unwrapped.means, like.unwrapped.means)
    env.reset(seed=4)
    assert env.np_random.random() != np.random.default_rng(4).random()


def test_an_arms_noise_is_shuffled_with_its_mean():
    env, places = gym.make("KArmed-v0", means=[5, 6, 7], noise=[1, 0, 1], resample=True), set()
    for seed in range(20):
        env.reset(seed=seed)
        means = env.unwrapped.means
        assert [env.step(arm)[1] == means[arm] for arm in range(3)] == list(means == 6)
        places.add(means.tolist().index(6))
    assert places == {0, 1, 2}
