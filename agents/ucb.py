"""Upper confidence bounds."""

import math
from typing import Any

import numpy as np

from .action_values import IndexAgent
from .support.indices import ArmOrArms, vectorized
from .support.units import fill_defaults
from .support.validation import checked_arm, checked_share, number, positive
from .task import Task, bounds, log_horizon


class UCB(IndexAgent):
    """Play the arm whose value could plausibly be highest.

        A = argmax Q + c √(ln t / n)

    Untried arms come first. Q is the sample average, or follows a constant `step_size`. Sutton and
    Barto, section 2.7.

    Args:
        c: The weight of the exploration bonus, in the units of the rewards. By default twice the
            task's `scale`, which is the book's 2 on its testbed.
        step_size: The step size α, in (0, 1], or None for the sample average. With one, the
            estimates start at the task's `center`.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = UCB(c=2)
    >>> agent.reset(Task(n_arms=2))
    >>> agent.update(0, 0, 1.0)
    >>> agent.scores(0).round(3).tolist()  # 1 + 2 √(ln 2 / 1)
    [2.665, inf]
    """

    def __init__(self, c: float | None = None, step_size: float | None = None) -> None:
        self.c: Any = None if c is None else number("c", c, 0)
        self.step_size = None if step_size is None else positive("step_size", step_size, 1)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"c": 2 * task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        fill_defaults(self, task)
        if self.step_size is not None:  # or else the first reward replaces the start
            self.values[:] = task.center

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        return self.values[arm] + self.c * np.sqrt(math.log(self.t) / self.counts[arm])

    def _step_size(self, n: int) -> float:
        return 1 / n if self.step_size is None else self.step_size


class UCB1(IndexAgent):
    """Play each arm once, and then the arm with the highest upper confidence bound.

        A = argmax Q + 2σ √(2 ln T / n)

    Slivkins, section 1.3.3, where σ = ½. Auer, Cesa-Bianchi and Fischer's original has ln t in
    place of ln T: that is UCB(c=√2).

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = UCB1()
    >>> agent.reset(Task(n_arms=2, horizon=100, reward_range=(0, 1)))
    >>> agent.update(0, 0, 1.0)
    >>> agent.scores(0).round(3).tolist()  # 1 + √(2 ln 100)
    [4.035, inf]
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._first_radius = first_radius(task)

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        return self.values[arm] + self._first_radius / np.sqrt(self.counts[arm])


class MOSS(IndexAgent):
    """UCB whose exploration bonus ends once an arm has had its even share T / K of the pulls.

        A = argmax Q + 2σ √(max(0, ln(T / (K n))) / n)

    Audibert and Bubeck, "Minimax policies for adversarial and stochastic bandits", 2009, where σ =
    ½. For σ = 1 it is algorithm 7 of Lattimore and Szepesvári's Bandit Algorithms.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = MOSS()
    >>> agent.reset(Task(n_arms=2, horizon=100, reward_range=(0, 1)))
    >>> agent.update(0, 0, 1.0)
    >>> agent.scores(0).round(3).tolist()  # 1 + √(ln 50)
    [2.978, inf]
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._fair_share = max(task.horizon, 2) / self.n_arms
        self._scale = 2 * task.noise

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        n = self.counts[arm]
        log_plus = np.log(np.maximum(self._fair_share / n, 1.0))
        return self.values[arm] + self._scale * np.sqrt(log_plus / n)


class UCBV(IndexAgent):
    """UCB with a smaller exploration bonus for arms whose rewards vary little.

        A = argmax Q + √(2 V ln t / n) + 3 b ln t / n

    V is the variance of an arm's n rewards, and b the width of the task's `reward_range`, which
    must be bounded. Audibert, Munos and Szepesvári, "Exploration–exploitation tradeoff using
    variance estimates in multi-armed bandits", 2009, with ζ = c = 1.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.
        variances: Each arm's V.

    >>> agent = UCBV()
    >>> agent.reset(Task(n_arms=2, reward_range=(0, 1)))
    >>> agent.update(0, 0, 1.0)
    >>> agent.update(0, 0, 0.0)
    >>> agent.scores(0).round(3).tolist()  # ½ + √(ln 3 / 4) + 3 ln 3 / 2
    [2.672, inf]
    """

    def reset(self, task: Task) -> None:
        self._low, self._high = bounds(self, task, instead="UCB1")
        super().reset(task)
        self.variances = np.zeros(self.n_arms)

    @vectorized
    def index(self, arm: ArmOrArms) -> Any:
        level, b = 2 * math.log(self.t) / self.counts[arm], self._high - self._low
        return self.values[arm] + np.sqrt(self.variances[arm] * level) + 1.5 * b * level

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm = checked_arm(action, self.n_arms)
        checked_share(reward, self._low, self._high)
        surprise = float(reward) - float(self.values[arm])
        super().update(obs, arm, reward)
        n, variance = float(self.counts[arm]), float(self.variances[arm])
        self.variances[arm] = (n - 1) / n * (variance + surprise * surprise / n)


def first_radius(task: Task) -> float:
    """The confidence radius 2σ √(2 ln T / n) at n = 1."""
    return 2 * task.noise * math.sqrt(2 * log_horizon(task))
