"""`Probe-v0`."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gym_bandits.envs.probe import PROBES

# The right action's value less the other's, worked out by hand for a discount of 0.5.
GAPS = {
    "reward": 1,
    "observation": 1,
    "credit": 1 - 0.5,
    "discount": 1 - 0.5,
    "termination": 1.25 - 1,
    "truncation": 1.5 - 1,
    "autoreset": 1 - 0.7,
    "final_observation": 1 - 0.5,
}


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("kind", sorted(PROBES.keys() - {"truncation", "final_observation"}))
def test_gymnasium_accepts_it(kind, continuous):
    """Its checker refuses a truncation in the first step, which is the point of the other two."""
    check_env(gym.make("Probe-v0", kind=kind, continuous=continuous).unwrapped)


@pytest.mark.parametrize("kind", PROBES)
def test_only_the_wrong_action_in_the_first_state_has_regret(kind):
    env, rng, seen = gym.make("Probe-v0", kind=kind), np.random.default_rng(0), set()
    obs, _ = env.reset(seed=0)
    for action in rng.integers(2, size=500):
        assert obs.sum() == obs.max() == 1
        right = 1 if kind == "reward" else obs.argmax()
        expected = GAPS[kind] if right < 2 and action != right else 0
        seen.add(obs.argmax())
        obs, _, terminated, truncated, info = env.step(action)
        assert info["regret"] == pytest.approx(expected)
        obs = env.reset()[0] if terminated or truncated else obs
    assert len(seen) == (1 if kind == "reward" else len(obs))


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="kind must be one of reward, "):
        gym.make("Probe-v0", kind="gamma")
    with pytest.raises(ValueError, match="only for kind='reward'"):
        gym.make("Probe-v0", kind="credit", right_action=0)
    env = gym.make("Probe-v0", continuous=True).unwrapped
    env.reset()
    with pytest.raises(ValueError, match="must be a member"):
        env.step(np.array([np.nan]))
    env.step(np.array([0.5]))
    with pytest.raises(gym.error.ResetNeeded):
        env.step(np.array([0.5]))
