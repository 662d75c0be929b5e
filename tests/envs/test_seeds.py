"""One number as every seed must be as good as a different number for each."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from numpy.random import default_rng

from gym_bandits import compare
from gym_bandits.agents import UCB
from gym_bandits.envs import KArmedEnv
from tests.support import IDS, make

SEEDS = 300


def assert_by_chance(hits, chance):
    """Within four standard errors of a binomial share."""
    error = np.sqrt(chance * (1 - chance) / len(hits))
    assert np.mean(hits) == pytest.approx(chance, abs=4 * error)


def is_salted(env):
    env.reset(seed=3)
    return env.np_random.bit_generator.seed_seq.state != default_rng(3).bit_generator.seed_seq.state


@pytest.mark.parametrize("name", IDS)
def test_every_env_salts_its_seed(name):
    assert is_salted(gym.make(name))


def test_a_run_has_its_own_generator_whatever_a_wrapper_passes_on():
    class Reseeds(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            return self.env.reset(seed=0)

    plain, wrapped = (
        compare(env, {"a": UCB()}, runs=3, horizon=10, compiled=False)["a"].total_reward.tolist()
        for env in (gym.make("KArmed-v0"), Reseeds(gym.make("KArmed-v0")))
    )
    assert plain == wrapped
    assert len(set(wrapped)) == 3


def test_a_guess_from_the_same_seed_does_not_foresee_the_context():
    env = gym.make("Contextual-v0", means=np.eye(3))
    contexts = np.array([env.reset(seed=seed)[0] for seed in range(SEEDS)])
    assert_by_chance(contexts == [int(3 * default_rng(s).random()) for s in range(SEEDS)], 1 / 3)
    assert (gym.make_vec(env.spec, SEEDS).reset(seed=0)[0] == contexts).all()


def test_a_sampled_action_does_not_foresee_the_reward():
    env, hits = gym.make("Lipschitz-v0", shape=[(0, 0.5), (1, 0.5)]), []
    for seed in range(SEEDS):
        env.reset(seed=seed)
        env.action_space.seed(seed)
        action = env.action_space.sample()
        hits.append((action[0] < 0.5) == env.step(action)[1])
    assert_by_chance(hits, 1 / 2)


@pytest.mark.parametrize("rewards", ["gaussian", "bernoulli"])
def test_the_instance_the_episode_and_the_agent_draw_different_numbers(rewards):
    env = KArmedEnv(rewards=rewards, resample=True, instance_seed=4)
    first, rng = env.means, default_rng(4)
    env.reset(seed=4)
    guess = rng.standard_normal(10) if rewards == "gaussian" else rng.random(10)
    assert len({*first, *env.means, *guess}) == 30


@pytest.mark.parametrize("asked_first", [False, True])
def test_np_random_seed_repeats_an_unseeded_episode(asked_first):
    env = make("sphere")
    other = copy.deepcopy(env)
    seed = asked_first and env.np_random_seed
    first = env.reset()[0]
    assert (first != other.reset()[0]).all()
    assert (first != env.reset()[0]).all()
    assert (first == env.reset(seed=seed or env.np_random_seed)[0]).all()


@pytest.mark.parametrize("name", ["np_random", "_np_random"])
def test_a_generator_that_was_set_is_kept(name):
    env, rng = make("bernoulli").unwrapped, default_rng(0)
    setattr(env, name, rng)
    env.reset()
    assert env.np_random is rng


def test_a_step_draws_one_number_from_the_generator_that_a_user_holds():
    env = KArmedEnv(means=[0])
    env.reset(seed=0)
    held, twin = env.np_random, copy.deepcopy(env.np_random)
    for options in None, {"rng": held}:
        env.reset(options=options)
        for _ in range(5):
            assert (env.step(0)[1], held.random()) == (twin.standard_normal(), twin.random())
