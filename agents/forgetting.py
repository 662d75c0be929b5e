"""UCB for means that change."""

import math
from typing import Any

import numpy as np

from .action_values import IndexAgent
from .support.indices import ArmOrArms, vectorized
from .support.units import fill_defaults
from .support.validation import checked_arm, checked_reward, count, number, positive
from .task import Task, log_horizon

MAX_WINDOW = 2 * 10**7


class SlidingWindowUCB(IndexAgent):
    """UCB that remembers only the last `window` pulls.

        A = argmax Q + c √(ln min(t, window) / n)

    Garivier and Moulines, "On upper-confidence bound policies for non-stationary bandit problems",
    2008, with their B √ξ as c.

    Args:
        window: How many of the latest pulls count. By default ⌈2 √(T ln T)⌉.
        c: The weight of the exploration bonus, in the units of the rewards. By default the task's
            `scale`.

    Attributes:
        values: Each arm's average Q within the window.
        counts: Each arm's pulls n within the window.

    >>> agent = SlidingWindowUCB(window=2)
    >>> agent.reset(Task(n_arms=2))
    >>> for arm, reward in [(0, 9.0), (0, 1.0), (1, 2.0)]:
    ...     agent.update(0, arm, reward)
    >>> agent.values.tolist(), agent.counts.tolist()
    ([1.0, 2.0], [1, 1])
    """

    def __init__(self, window: int | None = None, c: float | None = None) -> None:
        self.window = None if window is None else count("window", window, MAX_WINDOW)
        self.c: Any = None if c is None else number("c", c, 0)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"c": task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        fill_defaults(self, task)
        window = self.window or math.ceil(2 * math.sqrt(task.horizon * log_horizon(task)))
        self._arms = np.zeros(window, dtype=np.int32)  # a ring of the pulls in the window
        self._rewards = np.zeros(window)
        self._sums = np.zeros(self.n_arms)

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        log_t = math.log(min(self.t, len(self._arms)))
        return self.values[arm] + self.c * np.sqrt(log_t / self.counts[arm])

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward)
        window = len(self._arms)
        slot = (self.t - 1) % window
        if self.t > window:
            self._count(self._arms[slot], -1, self._rewards[slot])
        self._count(arm, 1, reward)
        self._arms[slot], self._rewards[slot] = arm, reward
        self.t += 1

    def _count(self, arm: int, sign: int, reward: float) -> None:
        self.counts[arm] += sign
        # An empty sum is set to 0, so that rounding errors do not pile up.
        self._sums[arm] = self._sums[arm] + sign * reward if self.counts[arm] else 0.0
        self.values[arm] = self._sums[arm] / max(self.counts[arm], 1)


class DiscountedUCB(IndexAgent):
    """UCB that discounts the past: at each pull, all earlier pulls of all arms lose weight.

        n ← discount · n for all arms, then n(A) += 1;   A = argmax Q + c √(ln Σ n / n)

    Q is the average under the same weights. Garivier and Moulines, 2008, after Kocsis and
    Szepesvári, with their 2B √ξ as c.

    Args:
        discount: The factor by which weights shrink at each pull. By default 1 − 1 / (4 √T).
        c: The weight of the exploration bonus, in the units of the rewards. By default the task's
            `scale`.

    Attributes:
        values: Each arm's weighted average Q.
        counts: Each arm's total weight n.

    >>> agent = DiscountedUCB(discount=0.5)
    >>> agent.reset(Task(n_arms=2))
    >>> for arm in [0, 1, 1]:
    ...     agent.update(0, arm, 1.0)
    >>> agent.counts.tolist()
    [0.25, 1.5]
    """

    def __init__(self, discount: float | None = None, c: float | None = None) -> None:
        self.discount = None if discount is None else positive("discount", discount, 1)
        self.c: Any = None if c is None else number("c", c, 0)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"c": task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        fill_defaults(self, task)
        self.counts = np.zeros(self.n_arms)
        self._discount = self.discount or 1 - 1 / (4 * math.sqrt(task.horizon))
        self._bonus = 0.0  # c √(ln Σ n)

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        return self.values[arm] + self._bonus / np.sqrt(self.counts[arm])

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward)
        self.counts *= self._discount
        self._bonus = self.c * math.sqrt(math.log(self.counts.sum() + 1))
        self.counts[arm] += 1
        self.values[arm] += (reward - self.values[arm]) / self.counts[arm]
        self.t += 1
