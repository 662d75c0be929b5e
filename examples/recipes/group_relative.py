"""Can dividing by a group's standard deviation make a policy gradient prefer the worse arm?

Yes. One arm pays a sure 0.5, and the other pays 10 one time in ten, which is twice as much on
average. GRPO ends on the sure arm. With the same baseline and no division, it ends on the better.

REINFORCE, leave-one-out and GRPO are all the gradient bandit of Sutton and Barto's section 2.8,
updated once for each group of pulls. They differ only in the advantage that they give a reward.
The first three rules below follow the gradient of the mean reward, up to a constant factor, so
their curves nearly coincide. GRPO's division gives every group the same weight, so a rare gain of
9.5 counts for no more than a common loss of 0.5.

Each group gets one gradient step, so GRPO's clipping has no effect, and its KL penalty is left out.
The advantages are those on the page "REINFORCE Leave-One-Out (RLOO)" of swift.readthedocs.io.
"""

import gymnasium as gym
import numpy as np

from gym_bandits import Results, compare
from gym_bandits.agents import Agent, Task
from gym_bandits.problems import Problem


class Lottery(Problem):
    """Arm 0 always pays 0.5. Arm 1 pays a prize one time in ten, and otherwise nothing."""

    reward_range = (0, 10)

    def reset(self, rng: np.random.Generator) -> None:
        self.expected = np.array([0.5, 1.0])

    def means(self) -> np.ndarray:
        return self.expected

    def reward(self, action: int, rng: np.random.Generator) -> float:
        prize = 10.0 if rng.random() < 0.1 else 0.0
        return prize if action == 1 else 0.5


class Reinforce(Agent):
    """Sample a group of pulls from a softmax policy, and then take one gradient step."""

    def __init__(self, group: int = 8, step_size: float = 0.1) -> None:
        self.group, self.step_size = group, step_size

    def reset(self, task: Task) -> None:
        self.preferences, self.t = np.zeros(task.n_arms), 0
        self.actions, self.rewards = np.zeros(self.group, np.int64), np.zeros(self.group)

    def probabilities(self) -> np.ndarray:
        weights = np.exp(self.preferences - self.preferences.max())
        return weights / weights.sum()

    def advantages(self, rewards: np.ndarray) -> np.ndarray:
        return rewards

    def act(self, obs: int, rng: np.random.Generator) -> int:
        return (self.probabilities().cumsum()[:-1] < rng.random()).sum()

    def update(self, obs: int, action: int, reward: float) -> None:
        self.actions[self.t % self.group], self.rewards[self.t % self.group] = action, reward
        self.t += 1
        if self.t % self.group == 0:
            policy, arms = self.probabilities(), np.arange(len(self.preferences))
            steps = self.step_size * self.advantages(self.rewards) / self.group
            for i in range(self.group):
                self.preferences += steps[i] * ((arms == self.actions[i]) - policy)


class LeaveOneOut(Reinforce):
    """The baseline is the mean of the group's other rewards."""

    def advantages(self, rewards: np.ndarray) -> np.ndarray:
        return rewards - (rewards.sum() - rewards) / (self.group - 1)


class GroupMean(Reinforce):
    """The baseline is the mean of the whole group."""

    def advantages(self, rewards: np.ndarray) -> np.ndarray:
        return rewards - rewards.mean()


class GRPO(Reinforce):
    """The group's mean is subtracted, and the result is divided by its standard deviation."""

    def advantages(self, rewards: np.ndarray) -> np.ndarray:
        return (rewards - rewards.mean()) / (rewards.std() + 1e-8)


def experiment(runs: int = 200, horizon: int = 20_000, compiled: bool = True) -> Results:
    agents = {
        "REINFORCE": Reinforce(),
        "leave-one-out": LeaveOneOut(),
        "GRPO without the division": GroupMean(),
        "GRPO": GRPO(),
    }
    env = gym.make("CustomBandit-v0", problem=Lottery(), max_episode_steps=horizon)
    return compare(env, agents, runs=runs, compiled=compiled)


def report(results: Results) -> None:
    table = results.summary()[["regret", "regret_low", "regret_high", "final_optimal"]]
    print(results.caption, table.round(3), sep="\n")
    results.plot("optimal").figure.savefig("group_relative.png")


if __name__ == "__main__":
    report(experiment())
