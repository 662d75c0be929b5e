"""Stable-Baselines3's algorithms as training functions."""

import functools
import multiprocessing
import runpy
from concurrent.futures import ProcessPoolExecutor

import pytest

from gym_bandits import compare
from tests.experiments.test_training import assert_paired_and_exact
from tests.support import ROOT, assert_same_numbers

sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")

ON_POLICY = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
OFF_POLICY = {"learning_starts": 8, "batch_size": 4, "buffer_size": 50}
CASES = {
    "PPO": (sb3.PPO, "Contextual-v0", ON_POLICY),
    "PPO with a long rollout": (sb3.PPO, "KArmed-v0", {}),
    "A2C": (sb3.A2C, "KArmed-v0", {}),
    "DQN": (sb3.DQN, "Contextual-v0", OFF_POLICY),
    "SAC": (sb3.SAC, "Lipschitz-v0", OFF_POLICY),
    "MaskablePPO": (contrib.MaskablePPO, "Sleeping-v0", ON_POLICY),
}


def train(env, seed, cls, settings):
    cls("MlpPolicy", env, seed=seed, policy_kwargs={"net_arch": [4]}, **settings).learn(env.horizon)


def job(case):
    cls, env, settings = CASES[case]
    return env, functools.partial(train, cls=cls, settings=settings)


@pytest.mark.parametrize("case", CASES)
def test_each_run_is_paired_has_exactly_the_horizon_and_repeats(case):
    assert_paired_and_exact(*job(case), horizon=13)


@pytest.mark.slow
def test_a_process_pool_gives_the_same_numbers():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for env, function in map(job, CASES):
            run = functools.partial(compare, env, {"a": function}, runs=2, horizon=13)
            assert_same_numbers(run(), run(executor=pool))


def test_a_class_or_a_model_gets_the_function_to_write():
    for given in sb3.PPO, sb3.PPO("MlpPolicy", "KArmed-v0"):
        with pytest.raises(TypeError, match=r'(?s)def train\(env, seed\):.*PPO\("MlpPolicy", env'):
            compare("KArmed-v0", {"PPO": given})


@pytest.mark.slow
def test_the_example_of_baselines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "rl_baselines.py"))["main"](runs=2, horizon=12)
    assert capsys.readouterr().out.count("DQN") == 4
    assert (tmp_path / "rl_baselines.png").exists()
