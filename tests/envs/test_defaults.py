"""The default instance, the units that agents are told, and settings that cannot be assigned."""

import math

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import UCB, Random, Task
from gym_bandits.envs import KArmedEnv
from gym_bandits.problems import Problem
from tests.problems.own import changed
from tests.support import IDS


def hidden(name, **arguments):
    env = gym.make(name, **arguments).unwrapped
    return env.table if name == "Contextual-v0" else env.means[None]


@pytest.mark.parametrize("n_arms", [2, 3, 10, 11, 50])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("KArmed-v0", {}),
        ("KArmed-v0", {"rewards": "bernoulli"}),
        ("Sleeping-v0", {}),
        ("Slate-v0", {"slots": 1}),
        ("Contextual-v0", {"n_contexts": 1}),
        ("Contextual-v0", {}),
    ],
)
def test_the_default_instance_is_rotated_only_if_arm_0_is_best(name, arguments, n_arms):
    default = hidden(name, n_arms=n_arms, **arguments)
    seed_0 = hidden(name, n_arms=n_arms, instance_seed=0, **arguments)
    flawed = not seed_0.argmax(axis=1).any()
    assert default.argmax(axis=1).any()
    assert default.tolist() == np.roll(seed_0, flawed * (n_arms // 2), axis=1).tolist()


@pytest.mark.parametrize("slots", [2, 3, 9])
def test_the_first_slate_is_not_the_best(slots):
    env = gym.make("Slate-v0", slots=slots)
    env.reset(seed=0)
    assert env.step(np.arange(slots))[4]["regret"] > 0


@pytest.mark.parametrize("features", [[[1], [-1]], [[-1], [1]]])
def test_arm_0_of_given_features_is_not_the_best(features):
    assert hidden("Linear-v0", features=features).argmax() == 1


def test_given_means_are_not_rotated():
    assert hidden("KArmed-v0", means=[1, 0]).tolist() == [[1, 0]]


def units(name, **arguments):
    task = Task.of(gym.make(name, **arguments))
    return task.noise, task.scale, task.center


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("KArmed-v0", {}, (1, 1, 0)),
        ("KArmed-v0", {"rewards": "bernoulli"}, (0.5, 1, 0)),
        ("KArmed-v0", {"offset": 4, "noise": 0.1}, (0.1, 1, 4)),
        ("KArmed-v0", {"means": [500, 700], "noise": [10, 30]}, (30, 100, 600)),
        ("KArmed-v0", {"means": [3, 3], "noise": 0}, (0, 1, 3)),
        ("KArmed-v0", {"means": [96, 100], "rewards": "poisson"}, (10, 10, 98)),
        ("KArmed-v0", {"means": [96, 100], "rewards": "exponential"}, (100, 100, 98)),
        ("KArmed-v0", {"data": pd.DataFrame({"a": [0, 2], "b": [10, 12]})}, (1, 5, 6)),
        ("Sleeping-v0", {"means": [500, 700]}, (1, 100, 600)),
        ("Nonstationary-v0", {}, (1, 1, 0)),
        ("Nonstationary-v0", {"means": [[0, 0], [8, 8]], "change_points": [5]}, (1, 4, 4)),
        ("Contextual-v0", {"means": [[0, 0], [8, 8]]}, (1, 4, 4)),
        ("Contextual-v0", {"means": [[7, -7], [1, 1]], "n_features": 2}, (1, 5, 0)),
        ("Linear-v0", {}, (1, 1, 0)),
        ("Linear-v0", {"theta": [7, 1]}, (1, 5, 0)),
        ("Linear-v0", {"theta": [7, 1], "features": np.eye(2)}, (1, 3, 4)),
        ("Lipschitz-v0", {"shape": [(0, 0), (1, 12)], "rewards": "gaussian"}, (1, 12**0.5, 6)),
        ("MetaBandit-v0", {"rewards": "gaussian", "noise": 3}, (3, 3, 0)),
    ],
)
def test_the_units_of_our_envs(name, arguments, expected):
    assert units(name, **arguments) == pytest.approx(
        expected, rel=0.002
    )  # 1,001 points stand for a curve


class Prices(Problem):
    def __init__(self, unit=1):
        self.unit = unit

    def reset(self, rng):
        pass

    def means(self):
        return self.unit * np.array([500.0, 700.0])


def noisy(self, action, rng):
    return self.means()[action] + self.unit * [1, 300][action] * rng.standard_normal()


def test_a_users_units_are_measured():
    assert units("CustomBandit-v0", problem=Prices()) == (1, 100, 600)
    assert units("MetaBandit-v0", problem=Prices(), rewards="gaussian") == (1, 100, 600)
    assert units("CustomBandit-v0", problem=Prices(), rewards="poisson")[0] == math.sqrt(700)
    # The σ of 1,000 draws has a relative error of 2.2%, and the tolerance is four times that.
    own = changed(Prices, reward=noisy, reward_range=(-1e6, 1e6))
    assert units("CustomBandit-v0", problem=own) == pytest.approx((300, 300, 600), rel=0.09)


def test_measured_units_scale_exactly_and_follow_an_edit():
    env = gym.make("CustomBandit-v0", problem=changed(Prices, reward=noisy))
    before = Task.of(env)
    env.unwrapped.problem.unit = 128
    after = Task.of(env)
    assert (after.noise, after.center) == (128 * before.noise, 128 * before.center)


def test_declared_units_count_unless_the_rules_use_the_names():
    assert units("CustomBandit-v0", problem=changed(Prices, scale=7, center=3)) == (1, 7, 3)
    own = changed(Prices, center=10, means=lambda self: [self.center, self.center + 4])
    assert units("CustomBandit-v0", problem=own) == (1, 2, 12)


def centred(problem):
    return [problem.center, problem.center + 4]


def test_the_rules_may_use_the_names_through_a_function():
    own = changed(Prices, center=10, scale=7, means=lambda self: centred(self))
    assert units("CustomBandit-v0", problem=own) == (1, 7, 12)


@pytest.mark.parametrize("rewards", [{}, {"reward": noisy}])
def test_a_problem_whose_class_declares_its_units_is_not_pulled(rewards, capsys):
    def advance(self, action, reward, rng):
        print("a costly pull")

    costly = changed(Prices, noise=5, scale=7, center=3, advance=advance, **rewards)
    assert units("CustomBandit-v0", problem=costly) == (5, 7, 3)
    assert capsys.readouterr().out == ""


LOG = []


def test_measuring_leaves_no_trace_and_allows_a_short_problem():
    class Short(Prices):
        def reset(self, rng):
            self.rows = [0, 1, 2]

        def advance(self, action, reward, rng):
            LOG.append(self.rows.pop())

    env = gym.make("CustomBandit-v0", problem=Short(), max_episode_steps=3)
    assert Task.of(env).center == 600
    assert LOG == []


@pytest.mark.parametrize("name", IDS)
def test_a_setting_cannot_be_assigned(name):
    env = gym.make(name)
    for setting in "noise", "means":
        with pytest.raises(AttributeError, match=rf"env's {setting} .* gym\.make"):
            setattr(env.unwrapped, setting, 2)
    env.noise = 2
    with pytest.raises(AttributeError, match="env's noise"):
        compare(env, [UCB()])


def test_hidden_values_are_read_only():
    for name, values in ("KArmed", "means"), ("Contextual", "table"), ("Linear", "theta"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(gym.make(f"{name}-v0").unwrapped, values)[0] = 5


def test_a_subclass_may_keep_its_own_attribute():
    class Mine(KArmedEnv):
        def __init__(self, noise):
            self.noise = noise
            super().__init__(noise=noise)

    assert Mine(2).noise == Task.of(Mine(2)).noise == 2


def test_a_noise_assigned_to_the_problem_is_refused():
    env = gym.make("CustomBandit-v0", problem=Prices())
    env.unwrapped.problem.noise = 2
    for use in env.reset, lambda: play(env, Random()):
        with pytest.raises(ValueError, match="noise was read when the env was made"):
            use()
