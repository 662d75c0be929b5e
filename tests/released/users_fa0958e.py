"""Agents, problems and envs as users wrote them for commit fa0958e.

Pickles in the fixtures name this module, so nothing here may be renamed or edited.
"""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, MultiBinary, MultiDiscrete

from gym_bandits import agents
from gym_bandits.envs import CustomBanditEnv, KArmedEnv, NonstationaryEnv, SleepingEnv
from gym_bandits.problems import Problem


class Bonus(agents.UCB):
    """It has a setting and a learned array of its own, and other arguments than its base."""

    def __init__(self, bonus):
        super().__init__(c=0.7)
        self.bonus = bonus

    def reset(self, task):
        super().reset(task)
        self.last = np.zeros(task.n_arms)

    def index(self, arm):
        return super().index(arm) + self.bonus * self.last[arm]

    def update(self, obs, action, reward):
        super().update(obs, action, reward)
        self.last[action] = reward


class Holder(agents.Agent):
    """It holds two of our agents, and refers to itself."""

    def __init__(self):
        self.members, self.me = [agents.UCB1(), agents.Exp3()], self

    def reset(self, task):
        self.t = 0
        for member in self.members:
            member.reset(task)

    def act(self, obs, rng):
        return self.members[self.t % 2].act(obs, rng)

    def update(self, obs, action, reward):
        self.members[self.t % 2].update(obs, action, reward)
        self.t += 1


class Careful(agents.LinUCB):
    def __init__(self):
        super().__init__(alpha=0.25)
        self.note = "careful"


class Stock(Problem):
    def reset(self, rng):
        self.left = np.array([20, 3, 10**6])

    def means(self):
        return [0.75, 0.5, 0.25]

    def action_mask(self):
        return self.left > 0

    def advance(self, action, reward, rng):
        self.left[action] -= 1


class Revealing(Problem):
    reward_range = (0, 1)

    def reset(self, rng):
        self.seen = np.full(3, np.nan)

    def means(self):
        return [0.5, 0.5, 0.5]

    def reward(self, action, rng):
        self.seen[:] = rng.random(3)
        self.seen[action - 1] = np.nan
        return self.seen[action]

    def feedback(self):
        return self.seen


class Dose(Problem):
    action_space = Box(np.float32([-2, 0]), np.float32([2, 0.7]))
    lipschitz = 4

    def reset(self, rng):
        self.ideal = rng.random()

    def mean(self, action):
        return -abs(action[0] - self.ideal) - abs(action[1] - 0.5)

    def best(self):
        return 0.0


class Switches(Dose):
    action_space = MultiBinary(3)

    def mean(self, action):
        return action.sum() - 3.0


class Dials(Switches):
    action_space = MultiDiscrete([2, 3], start=[-1, 1])


class Taxed(KArmedEnv):
    def __init__(self, tax=0.25):
        self.tax = tax
        super().__init__(means=[1, 2, 0.5], noise=0.5)
        self.collected = 0.0

    def step(self, action):
        obs, reward, *rest = super().step(action)
        self.collected += self.tax
        return obs, reward - self.tax, *rest


class Stormy(NonstationaryEnv):
    def __init__(self):
        super().__init__(n_arms=3, drift=0.5)


class Drowsy(SleepingEnv):
    pass


class Store(CustomBanditEnv):
    def __init__(self):
        super().__init__(problem=Stock(), rewards="bernoulli")


class Doubled(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward
