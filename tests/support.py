"""Cases and helpers that several test files share."""

import inspect
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import gymnasium as gym
import numpy as np

from gym_bandits import agents

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
IDS = [
    name
    for name, spec in gym.registry.items()
    if str(spec.vector_entry_point).startswith("gym_bandits") and name != "CustomBandit-v0"
]  # those that need no argument

_ROWS = np.random.default_rng(0).normal(size=(60, 3))
BERNOULLI = {"rewards": "bernoulli"}

# One case for each problem class and kind of reward, and for each way to resample.
ENVS = {
    "gaussian": ("KArmed-v0", {"resample": True, "offset": 4}),
    "bernoulli": ("KArmed-v0", BERNOULLI),
    "shuffled": ("KArmed-v0", {"means": [0.2, 0.5, 0.5, 0.8], "resample": True, **BERNOULLI}),
    "drifting": ("Nonstationary-v0", {}),
    "reflected": ("Nonstationary-v0", {"drift": 0.3, **BERNOULLI}),
    "switching": (
        "Nonstationary-v0",
        {"means": [[0.1, 0.9], [0.8, 0.3]], "change_points": [7], "resample": True, **BERNOULLI},
    ),
    "contexts": ("Contextual-v0", {"resample": True, **BERNOULLI}),
    "sphere": ("Contextual-v0", {"n_features": 3, "resample": True}),
    "simplex": ("Contextual-v0", {"n_features": 4, "n_arms": 3, **BERNOULLI}),
    "data": ("Contextual-v0", {"data": (_ROWS, _ROWS.argmax(axis=1)), "resample": True}),
    "tent": ("Lipschitz-v0", {"resample": True}),
    "bump": ("Lipschitz-v0", {"shape": "bump", "rewards": "gaussian", "noise": 0.1}),
    "rugged": ("Lipschitz-v0", {"shape": "rugged", "lipschitz": 8, "resample": True}),
    "knots": ("Lipschitz-v0", {"shape": [(0, 0.1), (0.3, 0.9), (1, 0.2)]}),
    "linear": ("Linear-v0", {"n_arms": 4, "n_features": 3, "resample": True}),
}

# Cases that differ from one above only in what the agent cannot see.
MORE_ENVS = {
    "poisson": ("KArmed-v0", {"rewards": "poisson", "means": [0, 0.3, 40, 1e4], "resample": True}),
    "exponential": ("KArmed-v0", {"rewards": "exponential", "resample": True}),
    "student": ("KArmed-v0", {"rewards": "student", "noise": [1, 2, 0.5]}),
    "noises": ("KArmed-v0", {"means": [0, 1, 2], "noise": [0, 3, 1], "resample": True}),
    "features": ("Linear-v0", {"features": _ROWS[:6], "resample": True}),
}
HINDSIGHT = {
    f"{case} in hindsight": (ENVS[case][0], ENVS[case][1] | {"regret": "best_fixed"})
    for case in ("drifting", "switching")
}
ALL_ENVS = ENVS | MORE_ENVS | HINDSIGHT


def make(case, **more):
    name, arguments = ALL_ENVS[case]
    return gym.make(name, **arguments | more)


RANKING_ADAPTERS = (agents.Masked, agents.TopK)  # which need a mask or a slate: see test_ranking.py
AGENT_CLASSES = [
    cls
    for cls in map(vars(agents).get, agents.__all__)
    if hasattr(cls, "act") and cls not in (agents.Agent, agents.IndexAgent, *RANKING_ADAPTERS)
]
NEED_COINS = (agents.BayesOptimal, agents.Gittins)
NEED_BOUNDS = (
    *(agents.BetaThompson, agents.Exp3, agents.TsallisINF, agents.UCBV, agents.Rescaled),
    *NEED_COINS,
)
NEED_ROWS = (agents.OFUL, agents.SharedThompson)
POINTS_ONLY = (agents.Discretized, agents.Zooming)
NO_PRIORITIES = (
    *(agents.ExploreFirst, agents.SuccessiveElimination, agents.SequentialHalving),
    *(agents.GradientBandit, agents.Exp3, agents.TsallisINF, agents.BayesOptimal),
    *(agents.Delayed, agents.Batched, *POINTS_ONLY),
)
ANY_HORIZON = [cls for cls in AGENT_CLASSES if cls is not agents.BayesOptimal]


def new_agent(cls):
    if cls in (agents.Batched, agents.Delayed):
        return cls(agents.EpsilonGreedy(), 3)
    if cls is agents.Gittins:
        return cls(0.9)
    nested = "agent" in inspect.signature(cls.__init__).parameters
    return cls(agents.EpsilonGreedy()) if nested else cls()


def suits(cls, env):
    """Stated here on its own, so that an agent that wrongly refuses fails a test."""
    if cls is agents.BayesOptimal and agents.Task.of(env).horizon > 20:
        return False
    if env.spec and env.spec.id in ("Sleeping-v0", "Slate-v0") and cls in NO_PRIORITIES:
        return False
    if cls in NEED_BOUNDS and env.spec and env.spec.id == "Slate-v0":
        return True  # each arm's click is 0 or 1
    if cls in NEED_BOUNDS:
        return getattr(env.unwrapped, "reward_range", None) == (0, 1)
    if cls in NEED_ROWS:
        return len(env.observation_space.shape) == 2
    if cls in POINTS_ONLY:
        return isinstance(env.action_space, gym.spaces.Box)
    return cls is not agents.PerContext or isinstance(env.observation_space, gym.spaces.Discrete)


def taught(agent, pulls, n_arms=2, **task):
    agent.reset(agents.Task(n_arms=n_arms, **task))
    for arm, reward in pulls:
        agent.update(0, arm, reward)
    return agent


def assert_same_numbers(first, second, but=None):
    """Bit for bit, for every agent in two Results."""
    assert list(first) == list(second)
    for name in first:
        for key, value in vars(first[name]).items():
            if key == "recorded":
                np.testing.assert_equal(value, second[name].recorded)
            elif key not in ("compiled", but):
                np.testing.assert_array_equal(value, vars(second[name])[key], f"{name}: {key}")


def python(code, *arguments, cwd=None, **environment):
    """Run code in a new process, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
