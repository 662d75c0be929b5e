from math import inf, nan

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits.envs import HistoryObservation
from tests.support import BERNOULLI, IDS

TWO_ROWS = [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("KArmed", {"n_arms": 0}, "n_arms must be from 1 to 10,000,000, got 0"),
        ("KArmed", {"n_arms": 10**12}, "10,000,000"),
        ("KArmed", {"n_arms": 2.5}, "whole number, got 2.5"),
        ("KArmed", {"n_arms": True}, "whole number"),
        ("KArmed", {"means": [0, nan]}, "finite.*nan"),
        ("KArmed", {"means": [0, inf]}, "finite.*inf"),
        ("KArmed", {"means": []}, "one number for each arm"),
        ("KArmed", {"means": "0.1, 0.2"}, "one number for each arm"),
        ("KArmed", {"means": TWO_ROWS}, "one number for each arm"),
        ("KArmed", {"means": range(10**12)}, "limit"),
        ("KArmed", {"means": [0.5, 1.2], **BERNOULLI}, r"\[0, 1\], got 1.2. Use"),
        ("KArmed", {"means": [0, 1], "n_arms": 3}, "n_arms=3 contradicts means"),
        ("KArmed", {"means": [0, 1], "offset": 3}, "offset=3 contradicts means"),
        ("KArmed", {"offset": 3, **BERNOULLI}, "offset=3 contradicts"),
        ("KArmed", {"noise": 1, **BERNOULLI}, "noise=1 contradicts"),
        ("KArmed", {"noise": -1}, "noise must be.*got -1"),
        ("KArmed", {"offset": nan}, "offset must be a finite"),
        ("KArmed", {"rewards": "normal"}, "'gaussian', 'bernoulli', 'poisson'"),
        ("KArmed", {"rewards": "poisson", "means": [1, -2]}, "at least 0, got -2"),
        ("KArmed", {"rewards": "poisson", "noise": 1}, "noise=1 contradicts"),
        ("KArmed", {"rewards": "exponential", "offset": 1}, "offset=1 contradicts"),
        ("KArmed", {"noise": [1, -1]}, "noise must be.*got -1"),
        ("KArmed", {"noise": [1, nan]}, "noise must be finite"),
        ("KArmed", {"noise": [1, 2], "n_arms": 3}, "n_arms=3 contradicts noise"),
        ("KArmed", {"noise": [1, 2], "means": [0]}, "noise has 2 numbers, but means has 1"),
        ("KArmed", {"noise": [1, 2], **BERNOULLI}, "contradicts"),
        ("Nonstationary", {"regret": "static"}, "'dynamic' or 'best_fixed'"),
        ("Nonstationary", {"rewards": "poisson"}, "'gaussian', 'bernoulli'"),
        ("Linear", {"theta": [1, 2], "resample": True}, "resample=True contradicts theta"),
        ("Linear", {"theta": [1, 2], "n_features": 3}, "n_features=3 contradicts theta"),
        ("Linear", {"theta": [1], "features": TWO_ROWS}, "features has 2 columns"),
        ("Linear", {"features": TWO_ROWS, "n_arms": 3}, "n_arms=3 contradicts features"),
        ("Linear", {"features": [1, 2]}, "arms × features"),
        ("Linear", {"features": [[1e50]]}, "float32"),
        ("Linear", {"n_arms": 10**6, "n_features": 10**6}, "limit is 50,000,000"),
        ("KArmed", {"instance_seed": -1}, "instance_seed"),
        ("KArmed", {"resample": "no"}, "True or False"),
        ("Nonstationary", {"drift": inf}, "drift must be"),
        ("Nonstationary", {"means": TWO_ROWS}, "needs change_points"),
        ("Nonstationary", {"change_points": [3]}, "needs means"),
        ("Nonstationary", {"means": TWO_ROWS, "change_points": [3, 4]}, "one fewer"),
        ("Nonstationary", {"means": TWO_ROWS, "change_points": [0]}, "from 1"),
        ("Nonstationary", {"means": [*TWO_ROWS, [1, 1]], "change_points": [4, 3]}, "sorted"),
        ("Nonstationary", {"means": TWO_ROWS, "change_points": [3], "drift": 1}, "contradicts"),
        ("Contextual", {"means": [[0, 1], [1]]}, "ragged"),
        ("Contextual", {"means": TWO_ROWS, "n_contexts": 3}, "contradicts means"),
        ("Contextual", {"means": TWO_ROWS, "n_features": 3}, "contradicts means"),
        ("Contextual", {"n_contexts": 2, "n_features": 3}, "contradicts n_features"),
        ("Contextual", {"n_contexts": 10**6, "n_arms": 10**6}, "limit is 50,000,000"),
        ("Lipschitz", {"shape": "hill"}, "'tent', 'bump', 'rugged'"),
        ("Lipschitz", {"lipschitz": -1}, "lipschitz must be"),
        ("Lipschitz", {"peak": 1.5}, "from 0 to 1, got 1.5"),
        ("Lipschitz", {"peak": 0.5, "resample": True}, "contradicts peak"),
        ("Lipschitz", {"peak": 0.5, "shape": "rugged"}, "peak=0.5 contradicts"),
        ("Lipschitz", {"gap": 0.2}, "only 'bump'"),
        ("Lipschitz", {"gap": 0.7, "shape": "bump"}, "from 0 to 0.5"),
        ("Lipschitz", {"shape": TWO_ROWS, "resample": True}, "resample=True contradicts"),
        ("Lipschitz", {"shape": TWO_ROWS, "lipschitz": 3}, "lipschitz=3 contradicts"),
        ("Lipschitz", {"shape": TWO_ROWS[::-1]}, "increases from 0 to 1"),
        ("Lipschitz", {"shape": lambda x: 2 * x}, r"\[0, 1\]"),
        ("Lipschitz", {"shape": lambda x: nan}, "finite"),
    ],
)
def test_a_wrong_setting_fails_at_construction(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(f"{name}-v0", **arguments)


def test_a_wrong_history_length_fails():
    for length in 0, 1.5, 10**7:
        with pytest.raises(ValueError, match="length"):
            HistoryObservation(gym.make("KArmed-v0"), length)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize(
    "action", [-1, np.int64(-1), 1.5, 10, np.int64(10), nan, inf, None, "1", [0, 1]]
)
def test_a_wrong_action_changes_nothing(name, action):
    env, twin = gym.make(name), gym.make(name)
    env.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(ValueError, match=r"action must be .* got"):
        env.step(action)
    env.action_space.seed(0)
    for _ in range(3):
        valid = env.action_space.sample()
        np.testing.assert_equal(env.step(valid), twin.step(valid))


def test_actions_as_libraries_give_them():
    arms, line = gym.make("KArmed-v0", means=[0, 1]), gym.make("Lipschitz-v0", peak=0.5)
    arms.reset()
    line.reset()
    assert all(arms.step(a)[4]["optimal"] for a in (1, np.int64(1), np.int32(1), np.array(1)))
    assert all(line.step(x)[4]["optimal"] for x in (0.5, [0.5], np.array([0.5]), np.float32(0.5)))
