"""Stable-Baselines3 with masks, slates and cubes, and under wrappers that repeat actions."""

import warnings

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import play
from gym_bandits.agents import Random, Task
from gym_bandits.envs import HistoryObservation
from tests.envs.test_actions import make

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env

from gym_bandits.sb3 import BanditVecEnv, RegretCallback, as_agent
from tests.test_sb3 import QUICK_PPO, rescaled

# The best arms are the last, so that a policy that always plays 0 cannot pass.
MEANS = [0.1, 0.2, 0.3, 0.4, 0.6, 0.9]


@pytest.mark.parametrize("case", ["cube", "Stock", "Neighbours", "Switches", "Team"])
def test_sb3s_checker(case):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(rescaled(make(case)) if case == "cube" else make(case))


@pytest.mark.parametrize("name", ["Sleeping-v0", "Slate-v0"])
def test_the_native_vec_env_has_the_infos_and_masks_of_a_dummy_one(name):
    native = BanditVecEnv(name, 2, max_episode_steps=3, compiled=False)
    dummy = make_vec_env(name, 2, env_kwargs={"max_episode_steps": 3})
    assert is_masking_supported(native) == is_masking_supported(dummy) == (name == "Sleeping-v0")
    for envs in native, dummy:
        envs.seed(0)
        envs.reset()
    native.action_space.seed(0)
    for _ in range(7):
        np.testing.assert_equal(list(native.reset_infos), list(dummy.reset_infos))
        if name == "Sleeping-v0":
            np.testing.assert_equal(get_action_masks(native), get_action_masks(dummy))
        actions = np.array([native.action_space.sample() for _ in range(2)])
        ours, theirs = (
            [info | {"episode": None} for info in envs.step(actions)[3]] for envs in (native, dummy)
        )
        np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize("deterministic", [True, False])
def test_a_maskable_model_keeps_to_the_mask(deterministic):
    model = MaskablePPO("MlpPolicy", gym.make("Sleeping-v0"), seed=0)
    agent, rng = as_agent(model, deterministic), np.random.default_rng(0)
    agent.reset(Task(n_arms=10))
    for mask in np.eye(10, dtype=np.int8):
        assert agent.act(0, rng, mask) == mask.argmax()
    assert agent.act(0, rng) in range(10)


@pytest.mark.parametrize("case", ["slate", "cube", "Dose", "Switches"])
def test_an_array_action_is_the_models_own(case):
    env = HistoryObservation(make(case))
    model, task = PPO("MlpPolicy", env, seed=0), Task.of(env)
    agent, obs = as_agent(model), env.reset(seed=0)[0]
    agent.reset(task)
    for _ in range(5):
        action = task.env_action(agent.act(obs, np.random.default_rng(0)))
        np.testing.assert_allclose(action, model.predict(obs, deterministic=True)[0], atol=1e-6)
        obs = env.step(action)[0]


@pytest.mark.parametrize(
    ("name", "other"), [("Slate-v0", {"slots": 2}), ("Lipschitz-v0", {"dimensions": 2})]
)
def test_a_model_for_other_arrays_is_refused(name, other):
    agent = as_agent(PPO("MlpPolicy", gym.make(name)))
    with pytest.raises(ValueError, match="was trained to map"):
        agent.reset(Task.of(gym.make(name, **other)))


def assert_beats_random(model, env):
    trained, chance = (
        play(env, each, seed=0).regrets.sum() for each in (as_agent(model), Random())
    )
    print(f"{type(model).__name__} on {env.unwrapped}: {trained / chance:.3f} of random's regret")
    assert trained < chance / 5


@pytest.mark.slow
@pytest.mark.parametrize("native", [False, True])
def test_maskable_ppo_learns_sleeping_arms(native):
    name, arguments = "Sleeping-v0", {"means": MEANS, "rewards": "bernoulli"}
    envs = (
        BanditVecEnv(name, 4, compiled=False, **arguments)
        if native
        else make_vec_env(name, 4, env_kwargs=arguments)
    )
    model = MaskablePPO("MlpPolicy", envs, seed=0, **QUICK_PPO).learn(5000)
    assert_beats_random(model, gym.make(name, **arguments))


@pytest.mark.slow
def test_ppo_learns_a_slate():
    arguments = {"means": MEANS, "slots": 2}
    model = PPO("MlpPolicy", make_vec_env("Slate-v0", 4, env_kwargs=arguments), seed=0, **QUICK_PPO)
    assert_beats_random(model.learn(8000), gym.make("Slate-v0", **arguments))


@pytest.mark.slow
def test_ppo_learns_a_cube():
    arguments = {"dimensions": 2, "peak": [0.2, 0.8]}  # far from the centre, where PPO starts
    envs = make_vec_env("Lipschitz-v0", 4, env_kwargs=arguments, wrapper_class=rescaled)
    narrow = {"log_std_init": -1}  # the default noise is clipped, which drives the mean to a corner
    model = PPO("MlpPolicy", envs, policy_kwargs=narrow, seed=0, **QUICK_PPO).learn(8000)
    assert_beats_random(model, gym.make("Lipschitz-v0", **arguments))


class Repeat(gym.Wrapper):
    def __init__(self, env, sums):
        super().__init__(env)
        self.sums = sums

    def step(self, action):
        steps = [self.env.step(action) for _ in range(4)]
        if self.sums:
            steps[-1][4]["regret"] = sum(step[4]["regret"] for step in steps)
        return steps[-1]


@pytest.mark.parametrize("sums", [False, True])
def test_the_callback_counts_the_pulls_that_a_wrapper_hides(sums):
    env = Repeat(gym.make("KArmed-v0", means=[0, 2], noise=0, max_episode_steps=16), sums)
    model = PPO("MlpPolicy", env, n_steps=6, batch_size=6, n_epochs=1, seed=0)
    model.learn(6, first := RegretCallback())  # which stops in mid-episode
    model.learn(6, second := RegretCallback(), reset_num_timesteps=False)
    expected = sum(4 * (8 - episode["r"]) for episode in model.ep_info_buffer)
    assert first.cumulative_regret + second.cumulative_regret == expected > 0
