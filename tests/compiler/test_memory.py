"""Compiling a user's class keeps none of the user's data alive."""

import gc
import weakref

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare

pytestmark = pytest.mark.parity

SCRIPT = """
import numpy as np
from gym_bandits.agents import Agent

class Mine(Agent):
    def reset(self, task):
        self.last, self.late = np.full(task.n_arms, len(table.rows) * 1.0), 0

    def act(self, obs, rng):
        return np.argmax(self.last)

    def update(self, obs, action, reward):
        self.last[action] = reward
        if reward > 1000:  # never in the trial, so the first compilation finds `late` too narrow
            self.late = reward
"""


class Table:
    rows = (1, 2)


def test_replaced_globals_and_callers_variables_are_freed():
    scope, seen = {"__name__": "script"}, {}
    exec(compile(SCRIPT, "script", "exec"), scope)

    def study(turn):
        local = np.zeros(3)
        scope["table"], scope["unused"] = Table(), np.zeros(3)
        env = gym.make("KArmed-v0")
        scope["results"] = compare(env, [scope["Mine"]()], runs=2, horizon=9, compiled=True)
        held = {name: scope[name] for name in ("table", "unused", "results")} | {"local": local}
        seen.update({(turn, name): weakref.ref(value) for name, value in held.items()})

    for turn in range(4):
        study(turn)
    gc.collect()
    alive = {key for key, reference in seen.items() if reference() is not None}
    assert alive == {(3, "table"), (3, "unused"), (3, "results")}
