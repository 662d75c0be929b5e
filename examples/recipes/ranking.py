"""How should a list be ranked, if users read it from the top and leave at their first click?

By an optimistic estimate of each item's click rate, learned only from the items that were read.
Clicks are rare here, and UCB1's bonus is far too wide for that: KL-UCB has about a quarter of its
regret, and Thompson sampling less still. Longer lists have less regret, since they reveal more.

The model and CascadeUCB1 are from Kveton, Szepesvári, Wen and Ashkan, "Cascading bandits: learning
to rank in the cascade model", 2015. The model was checked against the paper's introduction, and
the bonus against `CascadingBanditUCB1` in src/cascading/agent_cascading.py of
github.com/iosband/ts_tutorial, which also adds a prior to the counts.
"""

import math

import gymnasium as gym
import numpy as np

from gym_bandits import Sweep, sweep
from gym_bandits.agents import KLUCB, Agent, BetaThompson, Task, TopK

N_ITEMS, GOOD, POOR = 16, 0.2, 0.05


class CascadeUCB1(Agent):
    """List the items with the highest Q + √(1.5 ln t / n), highest first.

    This is `TopK(UCB(√1.5))` written out, except that t counts lists where that counts the items
    that were read. `update` is called once for each of those, and never for an item below a click.
    """

    def reset(self, task: Task) -> None:
        sizes = task.action_space.nvec  # the number of items, for each slot; n_arms is None
        self.slots = len(sizes)
        self.clicks, self.counts = np.zeros(sizes[0]), np.zeros(sizes[0])
        self.t = 0

    def act(self, obs: int, rng: np.random.Generator) -> np.ndarray:
        self.t += 1
        n = np.maximum(self.counts, 1)
        upper = self.clicks / n + np.sqrt(1.5 * math.log(self.t) / n)
        upper = np.where(self.counts > 0, upper, np.inf)
        items = rng.permutation(len(upper))  # to break ties at random
        return items[np.argsort(-upper[items], kind="stable")[: self.slots]]

    def update(self, obs: int, action: int, reward: float) -> None:
        self.clicks[action] += reward
        self.counts[action] += 1


def setup(slots: int, horizon: int) -> tuple[gym.Env, dict[str, Agent]]:
    """There are just enough good items to fill the list. Each run shuffles the items."""
    means = [POOR] * (N_ITEMS - slots) + [GOOD] * slots
    rules = {"means": means, "slots": slots, "clicks": "cascade", "resample": True}
    env = gym.make("Slate-v0", **rules, max_episode_steps=horizon)
    return env, {"UCB1": CascadeUCB1(), "KL-UCB": TopK(KLUCB()), "Thompson": TopK(BetaThompson())}


def experiment(
    runs: int = 10,
    horizon: int = 10_000,
    slots: tuple[int, ...] = (2, 4, 8),
    compiled: bool = True,
) -> Sweep:
    return sweep(setup, {"slots": slots, "horizon": [horizon]}, runs=runs, compiled=compiled)


def report(study: Sweep) -> None:
    print(study)
    (ax,) = study.plot("slots", logy=True)
    ax.set_xlabel("Length of the list")
    ax.figure.savefig("ranking.png")


if __name__ == "__main__":
    report(experiment())
