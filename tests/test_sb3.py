"""Stable-Baselines3 really trains here, to under a fifth of a random policy's regret."""

import warnings

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import Agent, Random
from gym_bandits.envs import HistoryObservation
from tests.problems import own
from tests.support import IDS, make, python

pytest.importorskip("stable_baselines3")

import torch
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gym_bandits.sb3 import BanditVecEnv, RegretCallback, as_agent

torch.set_num_threads(1)
TESTBED = {"instance_seed": 1}
QUICK_PPO = {"gamma": 0, "n_steps": 64, "batch_size": 256, "n_epochs": 4, "learning_rate": 3e-3}


class First(Agent):
    def act(self, obs, rng):
        return 0


def rescaled(env):
    return gym.wrappers.RescaleAction(env, np.float32(-1), np.float32(1))


def assert_learned(model, env):
    trained, chance = (
        play(env, agent, seed=0).regrets.sum() for agent in (as_agent(model), Random())
    )
    print(f"{type(model).__name__} on {env.unwrapped}: {trained / chance:.3f} of random's regret")
    assert trained < chance / 5
    assert play(env, First(), seed=0).regrets.sum() > chance / 5  # or no learning was needed


@pytest.mark.slow
def test_default_ppo_learns_the_testbed():
    env = gym.make("KArmed-v0", **TESTBED)
    assert_learned(PPO("MlpPolicy", env, seed=0).learn(20_000), env)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments"),
    [("KArmed-v0", TESTBED), ("Contextual-v0", {}), ("Contextual-v0", {"n_features": 3})],
)
def test_ppo_learns(name, arguments):
    model = PPO("MlpPolicy", make_vec_env(name, 4, env_kwargs=arguments), seed=0, **QUICK_PPO)
    assert_learned(model.learn(20_000), gym.make(name, **arguments))


def test_ppo_learns_a_table_of_data_on_the_native_vec_env():
    from sklearn.datasets import load_wine

    data = load_wine(return_X_y=True)  # Forina and others, from the UCI repository
    model = PPO("MlpPolicy", BanditVecEnv("Contextual-v0", 4, data=data), seed=0, **QUICK_PPO)
    assert_learned(model.learn(5000), gym.make("Contextual-v0", data=data))


@pytest.mark.slow
def test_a2c_learns():
    envs = make_vec_env("KArmed-v0", 4, env_kwargs=TESTBED)
    model = A2C("MlpPolicy", envs, gamma=0, n_steps=16, seed=0)
    assert_learned(model.learn(20_000), gym.make("KArmed-v0", **TESTBED))


def test_dqn_learns():
    env = gym.make("KArmed-v0", **TESTBED)
    options = {"gamma": 0, "learning_rate": 1e-3, "batch_size": 128, "exploration_fraction": 0.5}
    model = DQN("MlpPolicy", env, seed=0, **options).learn(5000)
    assert_learned(model, env)
    assert len(set(play(env, as_agent(model, deterministic=False), seed=0).actions)) > 5


@pytest.mark.slow
def test_sac_learns_under_rescale_action_and_plays_the_bare_env():
    env = gym.make("Lipschitz-v0")
    options = {"gamma": 0, "ent_coef": 0.01, "learning_rate": 3e-3, "batch_size": 64}
    model = SAC("MlpPolicy", rescaled(env), policy_kwargs={"net_arch": [32, 32]}, seed=0, **options)
    assert_learned(model.learn(1500), env)


def test_ppo_learns_to_explore_and_is_judged_on_the_same_luck():
    settings = {"gamma": 1, "gae_lambda": 0.5, "n_steps": 10, "batch_size": 640, "n_epochs": 3}
    model = PPO("MlpPolicy", BanditVecEnv("MetaBandit-v0", 128), 3e-3, seed=0, **settings)
    model.learn(50_000, callback := RegretCallback())
    assert {episode["l"] for episode in model.ep_info_buffer} == {10}
    # Without memory, a pull's expected regret is 5/6 − 1/2 on five arms from U(0, 1).
    assert 0 < callback.cumulative_regret < model.num_timesteps / 3
    agents = {"PPO": as_agent(model), "Random": Random()}
    results = compare("MetaBandit-v0", agents, runs=200, compiled=False, record="true_means")
    assert results.paired("Random", confidence=0.9999).loc["PPO", "high"] < 0
    np.testing.assert_equal(*(outcome.recorded for outcome in results.values()))


def test_a_time_limit_is_no_horizon():
    with pytest.raises(ValueError, match="horizon=50"):
        BanditVecEnv("MetaBandit-v0", 2, max_episode_steps=50)


@pytest.mark.parametrize("memory", ["counts", "last"])
@pytest.mark.parametrize("problem", [None, own.Weather()], ids=["arms", "contexts"])
def test_sb3s_checker_on_each_memory(problem, memory):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make("MetaBandit-v0", problem=problem, memory=memory))


@pytest.mark.parametrize("name", IDS)
def test_sb3s_checker(name):
    env = gym.make(name, render_mode="rgb_array")
    env = rescaled(env) if name == "Lipschitz-v0" else env
    env = gym.wrappers.FlattenObservation(env) if name == "Linear-v0" else env
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=False)
        check_env(HistoryObservation(env))


@pytest.mark.parametrize("case", ["tiring", "hill"])
def test_a_users_problem(case):
    env = own.make(case, render_mode="rgb_array")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(rescaled(env) if case == "hill" else env, skip_render_check=False)
    envs = BanditVecEnv("CustomBandit-v0", 2, **own.CASES[case])
    envs.seed(0)
    envs.reset()
    env.reset(seed=1)
    action = env.action_space.sample()
    assert envs.step(np.array([action] * 2))[3][1]["regret"] == env.step(action)[4]["regret"]


@pytest.mark.parametrize("n_envs", [1, 3])
def test_the_callback_logs_regret_to_tensorboard(tmp_path, n_envs):
    # One arm is better by exactly 2, and rewards have no noise, so they tell the regret.
    envs = make_vec_env(
        "KArmed-v0", n_envs, env_kwargs={"means": [0, 2], "noise": 0, "max_episode_steps": 8}
    )
    model = PPO("MlpPolicy", envs, n_steps=16, batch_size=16, tensorboard_log=str(tmp_path), seed=0)
    callback = RegretCallback()
    model.learn(16 * n_envs, callback)
    regret = sum(16 - episode["r"] for episode in model.ep_info_buffer)
    board = EventAccumulator(str(tmp_path / "PPO_1")).Reload()
    logged = {
        tag: board.Scalars(f"regret/{tag}")[0].value for tag in ("per_step", "optimal", "episode")
    }
    each = regret / (16 * n_envs)
    assert logged == pytest.approx({"per_step": each, "optimal": 1 - each / 2, "episode": 8 * each})
    assert board.Scalars("regret/cumulative")[0].value == callback.cumulative_regret == regret > 0


@pytest.mark.parametrize("vec_env", ["dummy", "native", "normalized"])
@pytest.mark.parametrize("n_envs", [1, 3])
def test_the_callback_under_ars_counts_every_step_once(n_envs, vec_env):
    ars = pytest.importorskip("sb3_contrib").ARS
    arguments = {"means": [0, 2], "noise": 0, "max_episode_steps": 8}
    envs = make_vec_env("KArmed-v0", n_envs, env_kwargs=arguments)
    envs = BanditVecEnv("KArmed-v0", n_envs, **arguments) if vec_env == "native" else envs
    envs = VecNormalize(envs, norm_obs=False) if vec_env == "normalized" else envs
    model = ars("LinearPolicy", envs, n_delta=2, n_eval_episodes=n_envs, seed=0)
    model.learn(1, [callback := RegretCallback()])  # one round of four candidates
    assert callback.cumulative_regret == sum(16 - e["r"] for e in model.ep_info_buffer) > 0
    assert "step_wait" not in vars(envs.unwrapped)


def test_the_callback_says_when_training_happens_on_other_envs():
    class Elsewhere:
        """As AsyncEval, whose envs are in other processes."""

        remotes = (None,)

        def send_jobs(self, weights, size):
            self.get_results = lambda: [(i, ([0.0], [1])) for i in range(size)]

        def get_obs_rms(self):
            return []

    model = pytest.importorskip("sb3_contrib").ARS("LinearPolicy", make("bernoulli"), n_delta=2)
    with pytest.raises(ValueError, match="leave out async_eval"):
        model.learn(1, RegretCallback(), async_eval=Elsewhere())


@pytest.mark.parametrize("vec_env", [DummyVecEnv, SubprocVecEnv])
def test_vec_envs_share_the_instance_and_evaluate(vec_env):
    envs = make_vec_env(
        "gym_bandits:KArmed-v0",
        2,
        0,
        vec_env_cls=vec_env,
        env_kwargs={"max_episode_steps": 20, "noise": 0},
    )
    try:
        first, second = envs.get_attr("means")
        model = PPO("MlpPolicy", envs, seed=0)
        mean, _ = evaluate_policy(model, envs, 2)
        assert (first == second).all()
        assert mean == pytest.approx(20 * first[model.predict(0, deterministic=True)[0]], abs=1e-4)
        assert envs.get_images()[0].shape == (480, 640, 3)
    finally:
        envs.close()


def test_monitor_keeps_an_episodes_regret():
    env = Monitor(
        gym.make("KArmed-v0", means=[0, 2], max_episode_steps=2),
        info_keywords=("cumulative_regret",),
    )
    env.reset()
    env.step(0)
    assert env.step(0)[4]["episode"]["cumulative_regret"] == 4


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Contextual-v0", {"n_features": 3, "max_episode_steps": 3}),
        ("MetaBandit-v0", {"horizon": 3}),
        ("MetaBandit-v0", {"horizon": 3, "max_episode_steps": 3}),
        ("MetaBandit-v0", {"horizon": 3, "problem": own.Weather(), "memory": "last"}),
    ],
)
def test_the_native_vec_env_equals_dummy_vec_env(name, arguments):
    native, dummy = BanditVecEnv(name, 2, **arguments), make_vec_env(name, 2, env_kwargs=arguments)
    native.seed(4)
    dummy.seed(4)
    for _ in range(2):  # the seed holds for the first reset only
        np.testing.assert_equal(native.reset(), dummy.reset())
        for _ in range(7):
            ours, theirs = native.step(np.arange(2)), dummy.step(np.arange(2))
            for mine, other in zip(ours[3], theirs[3], strict=True):
                other.get("episode", {}).pop("t", None)
                assert mine.pop("episode", {}) == pytest.approx(other.pop("episode", {}), abs=1e-6)
            np.testing.assert_equal(ours, theirs)
    np.testing.assert_equal(native.get_attr("means", 1), dummy.get_attr("means", 1))
    with pytest.raises(ValueError, match="make_vec_env"):
        BanditVecEnv("CartPole-v1", 2)


@pytest.mark.parametrize("shared", [False, True])
def test_set_options_holds_for_one_reset_as_in_dummy_vec_env(shared):
    arguments = {"n_features": 3, "max_episode_steps": 2}
    own = [{"rng": np.random.default_rng(1)}, {}, {"rng": np.random.default_rng(2)}]

    def seen(envs):
        envs.set_options(own[0] if shared else own)
        found = []
        for _ in range(2):
            envs.seed(4)
            found += [envs.reset(), *(envs.step(np.arange(3))[:3] for _ in range(5))]
        return found

    native = seen(BanditVecEnv("Contextual-v0", 3, **arguments))
    np.testing.assert_equal(native, seen(make_vec_env("Contextual-v0", 3, env_kwargs=arguments)))
    assert (native[0][0] != native[6][0]).all()


def test_a_sampling_model_is_seeded_by_compare_and_refuses_another_env(tmp_path):
    model = PPO("MlpPolicy", make("bernoulli"), seed=0)
    agents = {"ppo": as_agent(model, deterministic=False)}
    first, again = (compare(make("bernoulli"), agents, runs=2, horizon=30)["ppo"] for _ in range(2))
    assert (first.pulls == again.pulls).all()
    assert np.count_nonzero(first.pulls) > 5
    with pytest.raises(ValueError, match="was trained to map"):
        play("Contextual-v0", as_agent(model))


def test_a_missing_extra_names_the_missing_package():
    code = """
        import sys
        sys.modules["stable_baselines3"] = None
        try:
            import gym_bandits.sb3
        except ImportError as error:
            print(error)
    """
    assert "pip install stable-baselines3" in python(code)
