"""What should a seller charge, when there is stock for only one buyer in five?

More than the price that earns the most from each buyer. That price, 0.5, sells out early, and so
does a standard bandit algorithm. CappedUCB judges a price by what it would earn over the whole
season, and gets 98% of the best fixed price's revenue. This is a bandit with a knapsack.

Per-pull regret misleads here, so compare rewards. It is zero once the shelf is empty, and the
best fixed price has the most of it.

CappedUCB is from Babaioff, Dughmi, Kleinberg and Slivkins, "Dynamic pricing with limited supply".
The model was checked against the paper's abstract, and the index against an implementation,
Mechanism1.py in github.com/hungvong/MAB-CS591.
"""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import binom

from gym_bandits import Results, compare
from gym_bandits.agents import UCB, Agent, Task, argmax
from gym_bandits.problems import Problem

PRICES = np.arange(1, 10) / 10
DEMAND = 1 - PRICES  # the chance that a buyer accepts each price


class Shop(Problem):
    """Each buyer takes one item or none, as long as the stock lasts."""

    reward_range = (0, 1)

    def __init__(self, supply: int) -> None:
        self.supply = supply

    def reset(self, rng: np.random.Generator) -> None:
        self.stock, self.revenue = self.supply, 0.0

    def means(self) -> np.ndarray:
        return PRICES * DEMAND * (self.stock > 0)

    def reward(self, action: int, rng: np.random.Generator) -> float:
        buys = rng.random() < DEMAND[action]
        return PRICES[action] if buys and self.stock > 0 else 0.0

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        if reward > 0:
            self.stock -= 1
            self.revenue += reward


class CappedUCB(Agent):
    """Post the price p with the highest p · min(supply, T · upper bound on its rate of sales).

    The paper's guarantee needs `alpha` of the order of ln T. A smaller one explores less.
    """

    def __init__(self, supply: int, alpha: float = 2.0) -> None:
        self.supply, self.alpha = supply, alpha

    def reset(self, task: Task) -> None:
        self.horizon = task.horizon
        self.rates, self.counts = np.ones(len(PRICES)), np.zeros(len(PRICES))

    def act(self, obs: int, rng: np.random.Generator) -> int:
        doubt = self.alpha / (self.counts + 1)
        upper = self.rates + doubt + np.sqrt(doubt * self.rates)
        return argmax(PRICES * np.minimum(self.supply, self.horizon * upper), rng)

    def update(self, obs: int, action: int, reward: float) -> None:
        self.counts[action] += 1
        self.rates[action] += (float(reward > 0) - self.rates[action]) / self.counts[action]


class FixedPrice(Agent):
    def __init__(self, arm: int) -> None:
        self.arm = arm

    def act(self, obs: int, rng: np.random.Generator) -> int:
        return self.arm


def fixed_revenues(supply: int, horizon: int) -> np.ndarray:
    """Each price's expected revenue, if the n-th item sells whenever n or more buyers want one."""
    return PRICES * binom.sf(np.arange(supply)[:, None], horizon, DEMAND).sum(axis=0)


def experiment(runs: int = 100, horizon: int = 5000, compiled: bool = True) -> Results:
    supply = horizon // 5
    best = int(fixed_revenues(supply, horizon).argmax())
    env = gym.make("CustomBandit-v0", problem=Shop(supply), max_episode_steps=horizon)
    agents = {"best fixed price": FixedPrice(best), "CappedUCB": CappedUCB(supply), "UCB": UCB(0.5)}
    record = ["problem.revenue", "problem.stock"]
    at = np.linspace(0, horizon, 51, dtype=int)[1:]
    return compare(env, agents, runs=runs, compiled=compiled, record=record, at=at)


def report(results: Results) -> None:
    table = results.summary()[["reward", "reward_low", "reward_high", "regret"]]
    table["share_of_best"] = table["reward"] / table["reward"]["best fixed price"]
    table["usual_price"] = PRICES[results.pulls().to_numpy().argmax(axis=1)]
    print(results.caption, table.round(2).to_string(), sep="\n")

    figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    results.plot(["problem.revenue", "problem.stock"], ax=axes)
    axes[0].set(xlabel="Buyer", ylabel="Revenue so far")
    axes[1].set(xlabel="Buyer", ylabel="Items in stock")
    figure.savefig("pricing.png")


if __name__ == "__main__":
    report(experiment())
