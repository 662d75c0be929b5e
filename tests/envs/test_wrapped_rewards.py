"""Agents are told the units of the rewards that come out of a wrapper."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeReward, RecordEpisodeStatistics, TransformReward

from gym_bandits import play
from gym_bandits.agents import UCB, GaussianThompson, Optimistic, Random, Task

LOG = []


class InStep(gym.Wrapper):
    def __init__(self, env, function):
        super().__init__(env)
        self.function = function

    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        LOG.append(reward)
        return obs, self.function(reward), *rest


def units(env):
    task = Task.of(env)
    return task.noise, task.scale, task.center, task.lipschitz


@pytest.mark.parametrize("wrap", [TransformReward, InStep])
@pytest.mark.parametrize("name", ["KArmed-v0", "Lipschitz-v0", "MetaBandit-v0", "Sleeping-v0"])
def test_a_change_of_units_is_found_exactly(name, wrap):
    noise, scale, center, lipschitz = units(env := gym.make(name))
    cents = RecordEpisodeStatistics(wrap(env, lambda reward: 100 * reward - 500))
    expected = 100 * noise, 100 * scale, 100 * center - 500, 100 * lipschitz
    assert units(cents) == units(cents) == pytest.approx(expected)
    assert Task.of(cents).reward_range == (-np.inf, np.inf)


@pytest.mark.parametrize("cls", [UCB, GaussianThompson, Optimistic])
def test_default_agents_choose_the_same_arms_in_cents(cls):
    env = gym.make("KArmed-v0", resample=True, max_episode_steps=200)
    cents = TransformReward(env, lambda reward: 100 * reward + 500)
    assert play(cents, cls(), seed=0).actions.tolist() == play(env, cls(), seed=0).actions.tolist()


def test_noise_that_a_wrapper_adds_counts():
    dice = np.random.default_rng()
    env = TransformReward(gym.make("KArmed-v0", noise=3), lambda reward: dice.normal(reward, 4))
    assert Task.of(env).noise == pytest.approx(5, rel=0.06)  # four errors of 1,900 draws


def test_normalised_rewards_get_their_own_scale():
    env = NormalizeReward(gym.make("KArmed-v0", means=[500, 600], noise=50), gamma=0)
    assert Task.of(env).noise == pytest.approx(50 / np.hypot(50, 50), rel=0.1)


def test_rewards_that_stay_in_the_unit_interval_keep_their_task():
    env = gym.make("KArmed-v0", rewards="bernoulli")
    assert Task.of(InStep(env, lambda reward: 1 - reward)) == Task.of(env)


def test_measuring_leaves_the_env_and_its_log_alone():
    plain, env = (InStep(gym.make("KArmed-v0"), lambda reward: 2 * reward) for _ in range(2))
    plain.reset(seed=0), env.reset(seed=0)
    LOG.clear()
    Task.of(env)
    assert LOG == []
    assert env.step(0) == plain.step(0)
    LOG.clear()
    play(env, Random(), horizon=5)
    assert len(LOG) == 5


def test_a_wrapper_that_only_watches_is_tried_once(capsys):
    env = gym.make("KArmed-v0")
    assert Task.of(InStep(env, lambda reward: print("pull") or reward)) == Task.of(env)
    assert capsys.readouterr().out == "pull\n"
