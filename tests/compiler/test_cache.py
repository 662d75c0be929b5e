"""A kernel is known by the code that went into it, and the disk is only ever a help."""

import importlib
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numba
import numpy as np
import pytest

from gym_bandits import agents, compare
from gym_bandits.agents import UCB, GradientBandit, Greedy, Random, sampling
from gym_bandits.agents.support import choosing
from gym_bandits.compiler.core import cache, kernels
from gym_bandits.envs import KArmedEnv
from gym_bandits.problems.rewards import Gaussian
from tests.support import ROOT, assert_same_numbers, python


def both_ways(agent, env="KArmed-v0", compiled=None):
    fast, plain = (
        compare(env, {"it": agent}, runs=2, horizon=50, compiled=c) for c in (compiled, False)
    )
    assert_same_numbers(fast, plain)
    return fast["it"]


@pytest.mark.parametrize(
    ("owner", "name", "patch"),
    [
        (sampling, "sample", lambda probabilities, rng: 0),
        (Gaussian, "draw", lambda self, mean, rng: 0.0),
        (choosing, "argmax", None),
        (KArmedEnv, "step", lambda self, action: (0, 0.0, False, False, {})),
        (gym.wrappers.TimeLimit, "step", lambda self, action: (0, 0.0, False, False, {})),
    ],
)
def test_a_patch_is_honoured_and_then_forgotten(monkeypatch, owner, name, patch):
    agent = Greedy() if patch is None else GradientBandit()
    before = both_ways(agent)
    with monkeypatch.context() as patching:
        if patch is None:  # as IPython's autoreload does it, to a helper that has a stand-in
            patching.setattr(choosing.argmax, "__code__", (lambda values, rng: 0).__code__)
        else:
            patching.setattr(owner, name, patch)
        patched = both_ways(agent)
    assert (before.compiled, patched.compiled) == (True, False)
    assert (patched.total_reward != before.total_reward).all()
    assert (both_ways(agent).total_reward == before.total_reward).all()


def test_a_patch_under_a_stand_in_is_compiled_or_refused(monkeypatch):
    monkeypatch.setattr(choosing, "pick", lambda among, rng: 3)
    assert both_ways(Greedy()).pulls[3] == 50
    with pytest.raises(TypeError, match="cannot be compiled"):
        both_ways(Greedy(), compiled=True)


def test_a_step_that_is_patched_on_one_env_still_steps_the_run_that_it_is_in():
    env = gym.make("KArmed-v0", resample=True)
    plain, step, calls = both_ways(Random(), env), env.unwrapped.step, []

    def doubled(action):
        calls.append(action)
        obs, reward, *rest = step(action)
        return obs, 2 * reward, *rest

    env.unwrapped.step = doubled
    env.reset(seed=5)
    means, patched = env.unwrapped.means, both_ways(Random(), env)
    assert (patched.total_reward == 2 * plain.total_reward).all()
    assert (patched.total_regret == plain.total_regret).all()
    assert len(calls) == 200
    assert (env.unwrapped.means == means).all()


def test_a_module_that_is_edited_and_reloaded_is_compiled_anew(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = "from gym_bandits.agents import Agent\nclass Mine(Agent):\n def act(s, o, r): return {}"
    for arm in 1, 2:
        (tmp_path / "edited_agent.py").write_text(text.format(arm))
        importlib.invalidate_caches()
        module = importlib.reload(importlib.import_module("edited_agent"))
        (tmp_path / "edited_agent.py").write_text(text.format(9))  # which Python never saw
        assert both_ways(module.Mine(), compiled=True).pulls[arm] == 50


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, and a count of the compilations from now on."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    stored, store = [], cache.store
    monkeypatch.setattr(cache, "store", lambda *args: stored.append(store(*args)))

    def compilations():
        kernels._KERNELS, kept = {}, kernels._KERNELS
        try:
            assert both_ways(UCB()).compiled
        finally:
            kernels._KERNELS = kept
        return len(stored)

    return tmp_path, compilations


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data[:-99] + bytes(99)])
def test_a_damaged_file_is_rebuilt(folder, damage):
    path, compilations = folder
    assert (compilations(), compilations()) == (1, 1)
    (file,) = path.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert (compilations(), compilations()) == (2, 2)


def test_a_full_disk_is_done_without(folder, monkeypatch):
    def full(path, data):
        path.touch()
        raise OSError(28, "No space left on device")

    path, compilations = folder
    monkeypatch.setattr(type(path), "write_bytes", full)
    assert (compilations(), compilations(), list(path.rglob("kernel*"))) == (1, 2, [])


def test_it_works_with_no_writable_folder(folder, monkeypatch):
    path, compilations = folder
    (path / "a file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(path / "a file"))
    assert (compilations(), compilations()) == (1, 2)


def test_the_cache_is_in_the_users_folder_and_not_in_the_package(folder, monkeypatch):
    path, compilations = folder
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert (compilations(), compilations()) == (1, 1)
    assert [file.parent for file in path.rglob("*.nbc")] == [path / "gym-bandits"]
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    assert cache.folder() == Path.home() / ".cache" / "gym-bandits"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache.folder().is_relative_to(Path.home())


def test_without_the_jit_it_is_the_step_loop(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert not both_ways(UCB()).compiled
    assert not both_ways(UCB(), compiled=True).compiled


MINE = """
import numpy as np
from scipy.special import expit
from gym_bandits import compare
from gym_bandits.agents import Agent
from gym_bandits.compiler.core import cache

BONUS = {bonus}
class Mine(Agent):
    def reset(self, task):
        self.t, self.seen = 0, []
    def act(self, obs, rng):
        self.t += 0.5 if len(self.seen) > 600 else 1
        return int(expit(np.array([BONUS]))[0] * 9) + np.random.randint(2)
    def update(self, obs, action, reward):
        self.seen.append(reward)

stored, store = [], cache.store
cache.store = lambda *args: stored.append(store(*args))
pulls = compare("KArmed-v0", [Mine()], runs=2, compiled=True)["Mine()"].pulls
print(pulls.nonzero()[0][0], pulls.max(), len(stored))
"""


@pytest.mark.slow
def test_a_second_process_finds_a_users_class_until_it_changes(tmp_path):
    cold, warm, changed = (
        python(MINE.format(bonus=bonus), NUMBA_CACHE_DIR=str(tmp_path)).split()
        for bonus in (0.0, 0.0, -9.0)
    )
    assert (cold[0], cold[2]) == ("4", "2")  # one that was too narrow, and the kernel
    assert warm == [*cold[:2], "0"]
    assert (changed[0], changed[2]) == ("0", "2")


EDIT = """
import inspect, pathlib
from gym_bandits import compare
from gym_bandits.agents import UCB
path = pathlib.Path(inspect.getsourcefile(UCB))
path.write_text(path.read_text("utf-8").replace("+ self.c *", "- self.c *"), "utf-8")
for compiled in None, False:
    print(compare("KArmed-v0", {"": UCB()}, runs=2, compiled=compiled)[""].total_regret[0])
"""


@pytest.mark.slow
def test_an_edit_of_our_code_counts_from_the_next_import(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__", "agents")
    shutil.copytree(ROOT / "gym_bandits", tmp_path / "gym_bandits", ignore=unwanted)
    shutil.copytree(ROOT / "agents", tmp_path / "gym_bandits" / "agents", ignore=unwanted)
    first, second = (python(EDIT, cwd=tmp_path, PYTHONPATH=str(tmp_path)).split() for _ in range(2))
    assert first[0] == first[1] != second[0] == second[1]


def test_a_users_own_numba_code_is_left_alone():
    assert both_ways(agents.UCB()).compiled
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: np.argmax([x, 1.0]))(0.0)
