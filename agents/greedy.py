"""Greedy agents, with and without random exploration."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .action_values import ActionValueAgent
from .support.choosing import UntriedArms, any_arm, argmax, has_untried
from .support.units import fill_defaults
from .support.validation import for_each_arm, number, positive, spread_over
from .task import Task, checked_task


class EpsilonGreedy(ActionValueAgent):
    """With probability ε play any arm, and otherwise the one with the highest estimate.

        Q += αₙ (R − Q)

    By default αₙ is 1/n, which makes Q the sample average. Sutton and Barto, sections 2.2 to 2.5.

    Args:
        epsilon: The probability ε of exploring.
        step_size: The step size α, in (0, 1], or None for the sample average.
        decay: The step size after n rewards is step_size / n^decay. It needs a `step_size`.
        initial: The first estimate of all arms, or one for each arm.

    Raises:
        ValueError: If a setting is out of range, or `decay` is given without `step_size`.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = EpsilonGreedy(epsilon=0.1)
    >>> agent.reset(Task(n_arms=2))
    >>> for arm, reward in [(0, 1.0), (1, 0.0), (0, 2.0)]:
    ...     agent.update(0, arm, reward)
    >>> agent.values.tolist()
    [1.5, 0.0]
    """

    def __init__(
        self,
        epsilon: float = 0.1,
        step_size: float | None = None,
        decay: float = 0.0,
        initial: ArrayLike = 0.0,
    ) -> None:
        self.epsilon = number("epsilon", epsilon, 0, 1)
        self.step_size = None if step_size is None else positive("step_size", step_size, 1)
        self.decay = number("decay", decay, 0, 10)
        self.initial = for_each_arm("initial", initial)
        if step_size is None and decay:
            raise ValueError(f"decay={decay} needs a step_size to decay, such as step_size=1.")

    def reset(self, task: Task) -> None:
        super().reset(task)
        self.values[:] = spread_over(self.n_arms, "initial", self.initial)

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if rng.random() < self.epsilon:
            return any_arm(self.n_arms, rng)
        return argmax(self.values, rng)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return uniform random numbers with probability ε, and otherwise the estimates."""
        return rng.random(self.n_arms) if rng.random() < self.epsilon else self.values.copy()

    def _step_size(self, n: int) -> float:
        if self.step_size is None:
            return 1 / n
        return self.step_size / n**self.decay if self.decay else self.step_size


class Greedy(EpsilonGreedy):
    """Always play the arm with the highest estimate: ε-greedy with ε = 0.

    Sutton and Barto, section 2.2.

    Args:
        step_size: The step size α, in (0, 1], or None for the sample average.
        decay: The step size after n rewards is step_size / n^decay. It needs a `step_size`.
        initial: The first estimate of all arms, or one for each arm.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = Greedy()
    >>> agent.reset(Task(n_arms=3))
    >>> agent.update(0, 2, 0.1)
    >>> agent.act(0, np.random.default_rng(0))
    2
    """

    def __init__(
        self, step_size: float | None = None, decay: float = 0.0, initial: ArrayLike = 0.0
    ) -> None:
        super().__init__(0.0, step_size, decay, initial)


class Optimistic(EpsilonGreedy):
    """Play greedily from high initial estimates, so that untried arms look best and get explored.

    Sutton and Barto, section 2.6.

    Args:
        initial: The first estimate of all arms, or one for each arm. By default the task's `center`
            plus 5 times its `scale`, which is the book's 5 on its testbed.
        step_size: The step size α, in (0, 1], or None for the sample average.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = Optimistic(initial=5, step_size=0.1)
    >>> agent.reset(Task(n_arms=2))
    >>> agent.update(0, 0, 1.0)
    >>> agent.values.tolist()
    [4.6, 5.0]
    """

    def __init__(self, initial: ArrayLike | None = None, step_size: float | None = 0.1) -> None:
        super().__init__(0.0, step_size)
        self.initial = None if initial is None else for_each_arm("initial", initial)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"initial": task.center + 5 * task.scale}

    def reset(self, task: Task) -> None:
        fill_defaults(self, checked_task(task))
        super().reset(task)


class DecayingEpsilonGreedy(ActionValueAgent):
    """Play each arm once, and then ε-greedy with an ε that decreases over time.

        εₜ = min(1, (K ln t / t)^⅓)

    Slivkins, section 1.2, which does not begin with one pull of each arm.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.

    >>> agent = DecayingEpsilonGreedy()
    >>> agent.reset(Task(n_arms=2))
    >>> for _ in range(999):
    ...     agent.update(0, 0, 1.0)
    >>> round(agent.exploration_rate(), 3)
    0.24
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._untried = UntriedArms(self._delayed)

    def exploration_rate(self) -> float:
        """Return εₜ for the pull being chosen."""
        return min(1.0, (self.n_arms * math.log(self.t) / self.t) ** (1 / 3))

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if self.t <= self.n_arms and has_untried(self.counts):
            return self._untried.choose(self.counts, rng)
        if rng.random() < self.exploration_rate():
            return any_arm(self.n_arms, rng)
        return argmax(self.values, rng)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return uniform random numbers with probability εₜ, and otherwise the estimates.

        During the first K pulls it returns the estimates, with ∞ for an untried arm.
        """
        if self.t <= self.n_arms and has_untried(self.counts):
            return np.where(self.counts > 0, self.values, math.inf)
        explore = rng.random() < self.exploration_rate()
        return rng.random(self.n_arms) if explore else self.values.copy()
