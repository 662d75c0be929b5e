"""Two envs as a contributor would add them. test_new_env.py loads this as part of the package."""

import numpy as np

from gym_bandits.envs import register
from gym_bandits.envs.base import BanditEnv
from gym_bandits.problems import Problem
from gym_bandits.problems.rewards import Gaussian


class Taxed(Problem):
    """Has a mask, which needs nothing of its env."""

    def __init__(self, rate):
        self.rate, self.values, self.open = rate, np.array([0.2, 0.8]), np.ones(2, bool)

    def reset(self, rng):
        self.open[0] = rng.random() < 0.5

    def means(self):
        return self.values

    def action_mask(self):
        return self.open

    def reward(self, action, rng):
        return self.mean(action) + rng.standard_normal() - self.rate


class TaxedEnv(BanditEnv):
    def __init__(self, *, rate=0.5, render_mode=None):
        super().__init__(Taxed(rate), Gaussian(1.0).facts(), render_mode=render_mode)


class Fading(Problem):
    """Uses the public interface alone. Like all our compiled code, it changes arrays in place."""

    def __init__(self, rate):
        self.rate = rate
        self.appeal = np.zeros(2)

    def reset(self, rng):
        self.appeal[:] = rng.random(2)

    def means(self):
        return self.appeal

    def reward(self, action, rng):
        return self.mean(action) + rng.standard_normal()

    def advance(self, action, reward, rng):
        self.appeal[action] *= self.rate


class FadingEnv(BanditEnv):
    def __init__(self, *, rate=0.5, render_mode=None):
        self.rate = rate
        super().__init__(Fading(rate), {"noise": 1.0}, render_mode=render_mode)


if __name__.startswith("gym_bandits."):  # not when pytest imports this file to look for doctests
    register("Taxed-v0", TaxedEnv, max_episode_steps=5)
    register("Fading-v1", FadingEnv, max_episode_steps=5)
