"""Posterior sampling."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .action_values import ActionValueAgent
from .support.choosing import argmax
from .support.units import fill_defaults
from .support.validation import checked_share, for_each_arm, number, spread_over
from .task import Task, bounds


class ThompsonAgent(ActionValueAgent):
    """Play the arm with the highest draw from its posterior, which `prioritize` makes."""

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._draws = np.zeros(self.n_arms)  # the latest, for `explain`

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        self._draws[:] = self.prioritize(obs, rng)
        return argmax(self._draws, rng)


class BetaThompson(ThompsonAgent):
    """Draw a mean for each arm from its Beta posterior, and play the highest.

        alphas[A] += R,  betas[A] += 1 − R

    Thompson, 1933; algorithm 1 of Agrawal and Goyal, "Analysis of Thompson sampling for the
    multi-armed bandit problem", 2012. Rewards must be bounded, and are scaled from their range to
    [0, 1]. A reward between 0 and 1 counts as that fraction of a success, where Agrawal and Goyal
    toss a coin.

    Args:
        alpha: The first parameter of the Beta prior, which acts as a count of earlier successes.
            One number for all arms, or one for each arm.
        beta: The second parameter, which acts as a count of earlier failures. Also one number,
            or one for each arm.

    Attributes:
        alphas: The first parameter of each arm's posterior.
        betas: The second parameter of each arm's posterior.

    >>> agent = BetaThompson()
    >>> agent.reset(Task(n_arms=2, reward_range=(0, 1)))
    >>> agent.update(0, 0, 1.0)
    >>> agent.update(0, 0, 1.0)
    >>> agent.scores(0).tolist()
    [0.75, 0.5]
    """

    def __init__(self, alpha: ArrayLike = 1.0, beta: ArrayLike = 1.0) -> None:
        self.alpha = for_each_arm("alpha", alpha, 1e-6, 1e15)
        self.beta = for_each_arm("beta", beta, 1e-6, 1e15)

    def reset(self, task: Task) -> None:
        self._low, self._high = bounds(self, task, instead="GaussianThompson")
        super().reset(task)
        self.alphas = spread_over(self.n_arms, "alpha", self.alpha)
        self.betas = spread_over(self.n_arms, "beta", self.beta)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return one draw from each arm's posterior, on the scale from 0 to 1."""
        return rng.beta(self.alphas, self.betas)

    def update(self, obs: Any, action: int, reward: float) -> None:
        success = checked_share(reward, self._low, self._high)
        super().update(obs, action, reward)
        self.alphas[int(action)] += success
        self.betas[int(action)] += 1 - success

    def scores(self, obs: Any) -> np.ndarray:
        """Return the posterior means, in the units of the rewards."""
        return self._low + (self._high - self._low) * self.alphas / (self.alphas + self.betas)

    def recommend(self, obs: Any) -> int:
        return int(self.scores(obs).argmax())

    def explain(self, obs: Any) -> dict[str, Any]:
        draws = self._low + (self._high - self._low) * self._draws
        return super().explain(obs) | {"draw": draws}


class GaussianThompson(ThompsonAgent):
    """Draw a mean for each arm from its Gaussian posterior, and play the highest.

        means[a] = (k · mean + n Q) / (k + n),  stds[a] = σ / √(k + n),  where k = σ² / std²

    With the prior N(0, 1) and σ = 1 this is algorithm 2 of Agrawal and Goyal, "Further optimal
    regret bounds for Thompson sampling", 2013. Here σ comes from the task.

    Args:
        mean: The mean of the prior, for all arms or for each. By default the task's `center`.
        std: Its standard deviation, for all arms or for each. By default the task's `scale`.

    Attributes:
        means: The mean of each arm's posterior.
        stds: The standard deviation of each arm's posterior.

    >>> agent = GaussianThompson()
    >>> agent.reset(Task(n_arms=2))
    >>> agent.update(0, 0, 3.0)
    >>> agent.means.tolist(), agent.stds.round(3).tolist()
    ([1.5, 0.0], [0.707, 1.0])
    """

    def __init__(self, mean: ArrayLike | None = None, std: ArrayLike | None = None) -> None:
        self.mean = None if mean is None else for_each_arm("mean", mean)
        self.std = None if std is None else for_each_arm("std", std, 1e-50)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"mean": task.center, "std": task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        fill_defaults(self, task)
        self.means = spread_over(self.n_arms, "mean", self.mean)
        self.stds = spread_over(self.n_arms, "std", self.std)
        number("noise / std", task.noise / float(self.stds.min()), 0, 1e150)
        self._noise, self._prior_means = task.noise, self.means.copy()
        self._prior_pulls = (task.noise / self.stds) ** 2

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return one draw from each arm's posterior."""
        return self.means + self.stds * rng.standard_normal(self.n_arms)

    def update(self, obs: Any, action: int, reward: float) -> None:
        super().update(obs, action, reward)
        arm = int(action)
        k, n = float(self._prior_pulls[arm]), int(self.counts[arm])
        self.means[arm] = k / (k + n) * self._prior_means[arm] + n / (k + n) * self.values[arm]
        self.stds[arm] = self._noise / math.sqrt(k + n)

    def scores(self, obs: Any) -> np.ndarray:
        """Return a copy of the posterior means."""
        return self.means.copy()

    def recommend(self, obs: Any) -> int:
        return int(self.means.argmax())

    def explain(self, obs: Any) -> dict[str, Any]:
        return super().explain(obs) | {"draw": self._draws, "spread": self.stds}
