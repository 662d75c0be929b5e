"""A new env is a problem, an env class and one registration. All else follows from those."""

import copy
import inspect
import sys
from pathlib import Path
from types import ModuleType

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator

from gym_bandits import compare, envs
from gym_bandits.agents import Random
from gym_bandits.envs import vector
from gym_bandits.envs.inspection import is_plain
from tests.support import IDS, assert_same_numbers

ADDED = ["Taxed-v0", "Fading-v1"]


@pytest.fixture(scope="module", autouse=True)
def added():
    """Run added_envs.py as if it were a file in gym_bandits/envs."""
    module = sys.modules["gym_bandits.envs.added"] = ModuleType("gym_bandits.envs.added")
    source = Path(__file__).with_name("added_envs.py").read_text()
    exec(compile(source, Path(envs.__file__).with_name("added.py"), "exec"), vars(module))
    yield
    del sys.modules[module.__name__]
    for name in ADDED:
        del gym.registry[name]


@pytest.mark.parametrize("name", [*ADDED, *IDS])
def test_its_vector_env_equals_its_single_envs(name):
    """This also fails for an env that keeps a rule in `step`, which the vector env never calls."""
    native = gym.make_vec(name, 2, compiled=False, max_episode_steps=10)
    sync = gym.make_vec(name, 2, "sync", max_episode_steps=10)
    assert isinstance(native, vector.BanditVectorEnv)
    np.testing.assert_equal(native.reset(seed=0), sync.reset(seed=0))
    native.action_space.seed(0)
    for _ in range(14):
        actions = native.action_space.sample()
        np.testing.assert_equal(native.step(actions), sync.step(actions))


def test_it_may_keep_a_setting_which_is_then_fixed():
    env = gym.make("Fading-v1", rate=0.9).unwrapped
    with pytest.raises(AttributeError, match="no effect"):
        env.rate = 0.1
    assert env.rate == 0.9


def test_its_results_claim_no_shared_instance_unless_it_says_so():
    """Fading draws new means at each reset."""
    results = compare("Fading-v1", [Random()], runs=2, compiled=False)
    assert results.resample is None
    assert "shared" not in results.caption


def test_an_unregistered_name_has_no_vector_env():
    assert not hasattr(vector, "Unregistered")


@pytest.mark.parametrize("name", ADDED)
def test_two_settings_do_not_share_a_checkpoint(name, tmp_path):
    def run(rate):
        options = {"runs": 2, "seed": 0, "compiled": False, "checkpoint": tmp_path / "runs.npz"}
        return compare(gym.make(name, rate=rate), [Random()], **options)

    assert_same_numbers(run(0.5), run(0.5))
    with pytest.raises(ValueError, match="env"):
        run(0.9)


@pytest.mark.parametrize("name", ADDED)
def test_it_counts_as_our_own_code(name):
    env = gym.make(name)
    assert is_plain(env)
    env.reset(seed=0)
    env.step(0)
    assert is_plain(env)


@pytest.mark.slow
@pytest.mark.parametrize("name", ADDED)
def test_it_compiles_by_default(name):
    env = gym.make(name, max_episode_steps=1000)
    env.reset(seed=1)
    env.step(0)
    fast, plain = (compare(env, [Random()], runs=20, seed=0, compiled=c) for c in (None, False))
    assert all(fast[agent].compiled for agent in fast)
    assert_same_numbers(fast, plain)
    native, sync = gym.make_vec(name, 2), gym.make_vec(name, 2, "sync")
    np.testing.assert_equal(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(8):
        np.testing.assert_equal(native.step([0, 1]), sync.step([0, 1]))
    np.testing.assert_equal(native.get_attr("means"), sync.get_attr("means"))
    np.testing.assert_equal(copy.deepcopy(native).step([0, 1]), sync.step([0, 1]))


@pytest.mark.parametrize("name", [*IDS, "CustomBandit-v0"])
def test_its_docstring_explains_every_argument(name):
    cls = load_env_creator(gym.spec(name).entry_point)
    documented = inspect.getdoc(cls).partition("\nArgs:")[2]
    assert [p for p in inspect.signature(cls).parameters if f"\n    {p}: " not in documented] == []
