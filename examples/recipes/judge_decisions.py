"""How far is an agent from the best possible learner, measured with as few runs as possible?

Judge each decision instead of its outcome. `BayesOptimal.scores` gives the expected remaining
reward of each arm, if the best policy takes over after it. A choice costs the highest score minus
its own. On means drawn from the judge's prior, a run's total cost has the same expectation as the
agent's gap to the optimum: the scores of successive pulls telescope. But it leaves out the luck of
the rewards. On five arms and 15 pulls, Thompson sampling needs about 20 times fewer runs than with
the paired difference in regret, and a greedy agent 5 times fewer.

That matters when each pull is a paid call to a language model, as in language_model.py. Wrap such
an agent in `Judged`, and the same precision takes as many times fewer calls as the table's
`fewer_runs` says. The judge can plan 28 pulls of five arms. Lattimore and Szepesvári's Bandit
Algorithms, chapter 35, describes the optimal policy.
"""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from gym_bandits import Results, compare
from gym_bandits.agents import UCB, Agent, BayesOptimal, BetaThompson, Greedy, Random, Task


class Judged(Agent):
    """Plays as `agent` does, and adds up in `cost` what its choices give away."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.judge = agent, BayesOptimal()

    def reset(self, task: Task) -> None:
        self.agent.reset(task)
        self.judge.reset(task)
        self.cost = 0.0

    def act(self, obs: int, rng: np.random.Generator) -> int:
        return self.agent.act(obs, rng)

    def update(self, obs: int, action: int, reward: float) -> None:
        scores = self.judge.scores(obs)
        self.cost += scores.max() - scores[action]
        self.judge.update(obs, action, reward)
        self.agent.update(obs, action, reward)


def experiment(runs: int = 1000, n_arms: int = 5, horizon: int = 15) -> Results:
    # Each run draws its means uniformly from [0, 1], which is the judge's prior.
    env = gym.make("KArmed-v0", n_arms=n_arms, rewards="bernoulli", resample=True)
    agents = {
        "optimum": BayesOptimal(),
        "greedy": Greedy(),
        "UCB": UCB(c=1),
        "Thompson": BetaThompson(),
        "random": Random(),
    }
    judged = {name: Judged(agent) for name, agent in agents.items()}
    return compare(env, judged, runs=runs, horizon=horizon, record="cost", compiled=False)


def gaps(results: Results) -> pd.DataFrame:
    """Each agent's gap to the optimum by both methods, with half the width of its 95% interval."""
    rows = {}
    for name in list(results)[1:]:
        judged = results[name].recorded["cost"][:, -1]
        paired = results[name].total_regret - results["optimum"].total_regret
        quantile = stats.t.ppf(0.975, len(judged) - 1)
        rows[name] = {
            "paired": paired.mean(),
            "paired_margin": quantile * stats.sem(paired),
            "judged": judged.mean(),
            "judged_margin": quantile * stats.sem(judged),
            "fewer_runs": paired.var() / judged.var(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("agent")


def report(results: Results) -> None:
    table = gaps(results)
    print(results.caption, table.round(3), sep="\n")
    _, ax = plt.subplots(layout="constrained")
    methods = {"paired": ("paired regret", "o", -0.1), "judged": ("judged decisions", "s", 0.1)}
    for column, (label, marker, shift) in methods.items():
        x, margin = np.arange(len(table)) + shift, table[f"{column}_margin"]
        ax.errorbar(x, table[column], margin, fmt=marker, markersize=3, capsize=4, label=label)
    ax.set_xticks(range(len(table)), table.index)
    ax.set(xlabel="Agent", ylabel="Gap to the optimum, with 95% interval", ylim=(0, None))
    ax.legend(loc="upper left")
    ax.figure.savefig("judge_decisions.png")


if __name__ == "__main__":
    report(experiment())
