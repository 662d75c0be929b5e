"""The indexed minimum empirical divergence."""

import math
from typing import Any

import numpy as np

from .action_values import IndexAgent
from .support.divergences import BernoulliKL, Logarithms
from .support.indices import ArmOrArms, vectorized
from .support.validation import checked_share
from .task import Task, is_bounded

MIN_NOISE = 1e-100  # any less counts as none, so that a gap in units of σ can be squared


class IMED(IndexAgent):
    """Play the arm with the least evidence against its being the best.

        A = argmin n KL(Q, max Q) + ln n

    The name stands for indexed minimum empirical divergence. KL is the same divergence as in
    `KLUCB`, and with σ = 0 the agent is greedy. `index` and `scores` negate the expression, so that
    the largest is played. Honda and Takemura, "Non-asymptotic analysis of a new bandit algorithm
    for semi-bounded rewards", 2015, whose divergence looks at all of an arm's rewards and not just
    their average.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = IMED()
    >>> agent.reset(Task(n_arms=2))
    >>> for arm, reward in [(0, 3.0), (0, 3.0), (1, 1.0)]:
    ...     agent.update(0, arm, reward)
    >>> agent.scores(0).round(3).tolist()  # ln 2, and (3 − 1)² / 2
    [-0.693, -2.0]
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._bounded, self._noise = is_bounded(task), task.noise
        self._low, self._high = task.reward_range
        self._log, self._kl = Logarithms(self.n_arms), BernoulliKL(self.n_arms)

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        kl, log_n = self._divergences(), self._log.of(self.counts)
        return -(self.counts[arm] * kl[arm] + log_n[arm])

    def _divergences(self) -> np.ndarray:
        """KL(Q, max Q) for each arm."""
        q = (self.values - self._low) / (self._high - self._low) if self._bounded else self.values
        best = float(np.where(self.counts > 0, q, -math.inf).max())
        if self._noise < MIN_NOISE:
            return np.where(q < best, math.inf, 0.0)
        if self._bounded:
            return self._kl.between(q, best)
        return ((best - q) / self._noise) ** 2 / 2

    def update(self, obs: Any, action: int, reward: float) -> None:
        if self._bounded:
            checked_share(reward, self._low, self._high)
        super().update(obs, action, reward)
