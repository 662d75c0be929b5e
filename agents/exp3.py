"""Exponential weights, for rewards that an adversary may have chosen."""

import math
from typing import Any

import numpy as np

from .sampling import SamplingAgent
from .support.choosing import softmax
from .support.validation import checked_arm, checked_share, positive
from .task import Task, bounds


class Exp3(SamplingAgent):
    """Sample from exponential weights w, mixed with a share γ of uniform exploration.

        p(a) = (1 − γ) w(a) / Σ w + γ / K,   w(A) ← w(A) exp(γ R / (K p(A)))

    γ = min(1, √(K ln K / ((e − 1) T))) by default. Rewards must be bounded, and are scaled from
    their range to [0, 1]. Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed
    bandit problem", 2002, figure 1 and corollary 3.2.

    Args:
        gamma: The share γ of uniform exploration.

    Attributes:
        log_weights: ln w for each arm. The logarithm is kept because w itself could overflow.
        weights: The normalised weights w / Σ w.

    >>> agent = Exp3(gamma=0.5)
    >>> agent.reset(Task(n_arms=2, reward_range=(0, 1)))
    >>> agent.update(0, 0, 1.0)
    >>> agent.log_weights.tolist()
    [0.5, 0.0]
    """

    def __init__(self, gamma: float | None = None) -> None:
        self.gamma = None if gamma is None else positive("gamma", gamma, 1)

    def reset(self, task: Task) -> None:
        self._low, self._high = bounds(self, task, instead="GradientBandit")
        super().reset(task)
        k = self.n_arms
        tuned = min(1.0, math.sqrt(k * math.log(k) / ((math.e - 1) * task.horizon)))
        self._gamma = self.gamma or tuned
        self.log_weights = np.zeros(k)
        self.weights = np.full(k, 1 / k)

    def probabilities(self) -> np.ndarray:
        return (1 - self._gamma) * self.weights + self._gamma / self.n_arms

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, gamma, k = checked_arm(action, self.n_arms), self._gamma, self.n_arms
        scaled_reward = checked_share(reward, self._low, self._high)
        estimated_reward = scaled_reward / self._chance_when_chosen(arm)
        if estimated_reward > 0:
            self.log_weights[arm] += gamma * estimated_reward / k
            self.weights[:] = softmax(self.log_weights)

    def scores(self, obs: Any) -> np.ndarray:
        """Return a copy of the normalised weights."""
        return self.weights.copy()

    def recommend(self, obs: Any) -> int:
        """Return the arm with the largest weight."""
        return int(self.log_weights.argmax())
