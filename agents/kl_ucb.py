"""Upper confidence bounds from the Kullback–Leibler divergence."""

import math
from typing import Any

import numpy as np

from .action_values import IndexAgent
from .support.choosing import argmax
from .support.divergences import kl_upper_bound
from .support.indices import ArmOrArms, takes_slices, vectorized
from .support.kl_shortcut import contenders
from .support.validation import checked_share
from .task import Task, is_bounded


class KLUCB(IndexAgent):
    """Play the arm with the highest mean that its rewards do not yet rule out.

        A = argmax max {q : KL(Q, q) ≤ ln t / n}

    For bounded rewards KL is Bernoulli's, after scaling to [0, 1]. Otherwise it is the Gaussian's,
    (q − Q)² / 2σ². Garivier and Cappé, "The KL-UCB algorithm for bounded stochastic bandits and
    beyond", 2011, with c = 0, which they advise in practice.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = KLUCB()
    >>> agent.reset(Task(n_arms=2, reward_range=(0, 1)))
    >>> agent.update(0, 0, 0.0)
    >>> agent.scores(0).round(9).tolist()  # −ln(1 − q) = ln 2
    [0.5, inf]
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._bounded = is_bounded(task)
        self._low, self._high = task.reward_range
        self._noise = task.noise
        self._last_leader = 0

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        level = math.log(self.t) / self.counts[arm]
        if not self._bounded:
            return self.values[arm] + self._noise * np.sqrt(2 * level)
        width = self._high - self._low
        p = (self.values[arm] - self._low) / width
        return self._low + width * kl_upper_bound(p, level)

    def _largest_index(self, rng: np.random.Generator) -> int:
        """A shortcut to the same choice. Usually only the last leader's index can be largest."""
        if not (self._bounded and takes_slices(self)):
            return super()._largest_index(rng)
        low, high = self._low, self._high
        p, levels = (self.values - low) / (high - low), math.log(self.t) / self.counts
        slack = 1e-7 + 1e-15 * (abs(low) + abs(high)) / (high - low)  # more than any rounding
        arms = contenders(p, levels, self._last_leader, slack)
        best = 0
        if len(arms) > 1:
            best = argmax(low + (high - low) * kl_upper_bound(p[arms], levels[arms]), rng)
        self._last_leader = int(arms[best])
        return self._last_leader

    def update(self, obs: Any, action: int, reward: float) -> None:
        if self._bounded:
            checked_share(reward, self._low, self._high)  # only to check its range
        super().update(obs, action, reward)
