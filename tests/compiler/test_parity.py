"""Every agent and every problem gives the step loop's numbers compiled, at least once.

The pairs in `test_compiled_agents.py` cover most of them. This file finds what they leave out, so
that a new agent or a new env is tested without being listed.
"""

import importlib
import pkgutil
import re

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits import envs, problems, replay
from gym_bandits.agents import EpsilonGreedy, Random
from gym_bandits.envs.inspection import problem_of
from gym_bandits.problems.base import Problem, nested
from tests.simulation.test_compiled_agents import REPRESENTATIVE, assert_compiles_alike
from tests.support import AGENT_CLASSES, ALL_ENVS, ENVS, IDS, make, new_agent, suits

_RNG = np.random.default_rng(0)
LOG = pd.DataFrame(
    {"arm": _RNG.integers(3, size=900), "pay": _RNG.random(900), "x": _RNG.random(900)}
)
CANDIDATES = {
    **ALL_ENVS,
    **{name: (name, {}) for name in IDS},
    "cube": ("Lipschitz-v0", {"dimensions": 2}),
    "last pull": ("MetaBandit-v0", {"memory": "last"}),
    "table": ("KArmed-v0", {"data": LOG, "arm_column": "arm", "reward_column": "pay"}),
}
# `replay` makes the problems of one module, and test_compiled_problems.py tests the other's.
ELSEWHERE = {"logged", "checked"}
PACKAGES = envs.__name__, problems.__name__


def classes_in(name, arguments):
    """The classes of an env's problems and of their parts, such as the rewards' distribution."""
    found = nested(problem_of(gym.make(name, **arguments)))
    parts = [*found, *(part for problem in found for part in vars(problem).values())]
    bases = {base for part in parts for base in type(part).__mro__}
    return {cls for cls in bases if cls.__module__.startswith(PACKAGES)}


def further_envs():
    """The candidates that each add a class, and all the classes that are then covered."""
    covered, cases = set(), []
    for case, _ in REPRESENTATIVE:
        covered |= classes_in(*ALL_ENVS[case])
    for case, env in CANDIDATES.items():
        if new := classes_in(*env) - covered:
            covered |= new
            cases.append(case)
    return cases, covered


FURTHER_ENVS, COVERED = further_envs()
NAMED = {name for _, agent in REPRESENTATIVE for name in re.findall(r"\w+", agent)}
FURTHER_AGENTS = [cls for cls in AGENT_CLASSES if cls.__name__ not in NAMED]


def test_every_problem_is_covered():
    for package in envs, problems:
        for name in {module.name for module in pkgutil.iter_modules(package.__path__)} - ELSEWHERE:
            members = vars(importlib.import_module(f"{package.__name__}.{name}")).values()
            classes = {cls for cls in members if isinstance(cls, type) and issubclass(cls, Problem)}
            assert classes <= COVERED, "Add an env with this problem to CANDIDATES."


@pytest.mark.parity
@pytest.mark.parametrize("case", FURTHER_ENVS)
def test_the_other_problems(case):
    name, arguments = CANDIDATES[case]
    env = gym.make(name, **arguments)
    assert_compiles_alike(env, EpsilonGreedy(), env.unwrapped.terminates_after or 400)


@pytest.mark.parity
@pytest.mark.parametrize("cls", FURTHER_AGENTS or [EpsilonGreedy])
def test_the_other_agents(cls):
    env = next(make(case) for case in ENVS if suits(cls, make(case)))
    assert_compiles_alike(env, new_agent(cls))


@pytest.mark.parity
@pytest.mark.parametrize("context", [None, ["x"]], ids=str)
@pytest.mark.parametrize("agent", [Random(), EpsilonGreedy()], ids=str)
def test_the_problems_of_a_log(agent, context):
    """A learner sees shuffled rows, and any other agent sees them in order."""
    fast, plain = (
        replay(LOG, [agent], action="arm", reward="pay", context=context, runs=3, compiled=compiled)
        for compiled in (True, False)
    )
    assert (fast.pulls is not None) == isinstance(agent, EpsilonGreedy)
    pd.testing.assert_frame_equal(fast.summary(), plain.summary(), check_exact=True)
