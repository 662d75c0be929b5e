"""What a user assigns to a problem, or declares on it, is never ignored in silence."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import Agent, Random, Task
from gym_bandits.problems import Problem
from tests.problems.own import Tiring, changed
from tests.support import assert_same_numbers

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class First(Agent):
    def act(self, obs, rng):
        return 0


class Fading(Problem):
    """The pulls change both of its settings."""

    def __init__(self, gap=0.5):
        self.gap, self.bases = gap, np.zeros(2)

    def reset(self, rng):
        pass

    def means(self):
        return self.bases + np.array([0, self.gap])

    def advance(self, action, reward, rng):
        self.gap /= 2
        self.bases += 0.0625


def regret(env):
    return compare(env, {"a": First()}, runs=1)["a"].total_regret.item()


@pytest.fixture(params=["CustomBandit-v0", "MetaBandit-v0"])
def used(request):
    length = {"horizon" if request.param == "MetaBandit-v0" else "max_episode_steps": 2}
    env = gym.make(request.param, problem=Fading(), rewards="gaussian", **length)
    play(env, First(), seed=0)
    return env


def test_use_alone_changes_nothing(used):
    assert used.unwrapped.problem.gap == 0.125
    assert regret(used) == regret(pickle.loads(pickle.dumps(used))) == 0.75


def test_an_assignment_holds_through_later_use(used):
    problem = used.unwrapped.problem
    used.reset()
    problem.gap = 2.0
    used.step(0)
    assert regret(used) == regret(pickle.loads(pickle.dumps(used))) == 3
    assert "Fading(gap=2.0)" in compare(used, [First()], runs=1).caption


def test_an_edit_in_place_holds(used):
    used.unwrapped.problem.bases[:] = 0, 1
    assert regret(used) == play(used, First()).regrets.sum() == regret(used) == 2.75


def test_an_edit_of_one_item_keeps_nothing_else_that_the_pulls_changed(used):
    used.unwrapped.problem.bases[0] = -1
    assert regret(used) == 2.75


class Hill(Problem):
    def reset(self, rng):
        pass

    def mean(self, x):
        return x

    def best(self):
        return 1.0

    def reward(self, x, rng):
        return x


def test_the_task_follows_an_assignment():
    env = gym.make("CustomBandit-v0", problem=Hill())
    env.unwrapped.problem.lipschitz, env.unwrapped.problem.noise = 3, 0.25
    assert (Task.of(env).lipschitz, Task.of(env).noise) == (3, 0.25)


class Price(Problem):
    action_space = gym.spaces.Box(10, 50.3, (1,))

    def reset(self, rng):
        pass

    def mean(self, price):
        return -abs(price - 30)

    def best(self):
        return 0.0


def test_a_box_with_one_entry_is_in_its_own_units():
    env = gym.make("CustomBandit-v0", problem=Price(), noise=0, render_mode="ansi")
    env.reset(seed=0)
    assert [env.step(x)[1] for x in (10, [45.0], 50.3)] == pytest.approx([-20, -15, -20.3])
    assert "x = 50.300" in env.render()
    with pytest.raises(ValueError, match=r"in \[10, 50.3\], got 0.5"):
        env.step(0.5)
    assert play(env, changed(First, continuous=True), horizon=2).rewards.tolist() == [-20, -20]
    envs = gym.make_vec("CustomBandit-v0", 2, problem=Price(), noise=0)
    envs.reset(seed=0)
    assert envs.step([[20], [30]])[1].tolist() == [-10, 0]
    with pytest.raises(ValueError, match="In env 1"):
        envs.step([[20], [0.5]])


@pytest.mark.parity
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_such_a_box_compiles(dtype):
    problem = changed(Price, action_space=gym.spaces.Box(10, 50, (1,), dtype))
    env, sizes = gym.make("CustomBandit-v0", problem=problem), {"runs": 2, "horizon": 20}
    assert_same_numbers(*(compare(env, [Random()], compiled=c, **sizes) for c in (True, False)))


def drawn(problem, **arguments):
    env = gym.make("CustomBandit-v0", problem=problem, **arguments)
    return play(env, First(), horizon=20, seed=0).rewards.tolist()


def test_the_problem_may_say_how_the_env_draws_rewards():
    assert drawn(changed(Tiring, noise=0.1)) == drawn(Tiring(), noise=0.1) != drawn(Tiring())
    assert drawn(changed(Tiring, rewards="bernoulli")) == drawn(Tiring(), rewards="bernoulli")
    with pytest.raises(ValueError, match=r"noise=2 contradicts Mine\.noise"):
        drawn(changed(Tiring, noise=0.1), noise=2)
    with pytest.raises(ValueError, match=r"reward_range .* gaussian rewards exceed"):
        drawn(changed(Tiring, reward_range=(0, 1)))


def test_a_noise_that_the_rules_use_is_theirs():
    def advance(self, action, reward, rng):
        self.appeal[action] *= self.noise

    problem = changed(Tiring, noise=0.99, advance=advance)
    assert drawn(problem, noise=2) == drawn(Tiring(), noise=2)


class Restocks(Problem):
    """Only its 500th pull uses the helper `sample` and the attribute `noise`."""

    noise = 50.0

    def reset(self, rng):
        self.pulls, self.table = 0, np.zeros(2)

    def means(self):
        return self.table

    def sample(self, arm, rng):
        return self.noise * rng.normal()

    def advance(self, action, reward, rng):
        self.pulls += 1
        if self.pulls == 500:
            self.table[1] = self.sample(1, rng)


def test_what_a_problem_uses_only_rarely_is_still_its_own():
    env = gym.make("CustomBandit-v0", problem=Restocks())
    assert Task.of(env).noise == 1
    assert play(env, First(), seed=0).rewards.std() == pytest.approx(1, abs=0.1)  # 4.5 errors


def test_another_objects_method_does_not_excuse_a_misnamed_one():
    members = {"reset": lambda self, rng: {}.update(), "update": lambda self, action, reward: None}
    problem = type("Mine", (Problem,), {"means": lambda self: [0, 1], **members})()
    with pytest.raises(TypeError, match="Did you mean advance"):
        gym.make("CustomBandit-v0", problem=problem)
