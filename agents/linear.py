"""Agents that model each arm's mean as linear in the observation."""

import math
from typing import Any

import numpy as np

from .base import Agent
from .support.choosing import argmax
from .support.linear_algebra import dot, matmul
from .support.observations import Contexts, Features
from .support.units import fill_defaults
from .support.validation import check_table_size, checked_arm, checked_reward, number
from .task import Task, arms, checked_task

# Rounding leaves an error of about 10⁻¹⁶ |x|² / ridge in xᵀ A⁻¹ x, which must stay well below 1.
MIN_RIDGE = 1e-6
MAX_FEATURE = 1e7  # times √ridge


class RidgeAgent(Agent):
    """One ridge regression for each arm: A = ridge · I + Σ x xᵀ, and θ = A⁻¹ Σ R x.

    x is the observation: flattened, or one-hot if it is discrete. Features so large that rounding
    would outweigh the data are refused. For arms with features of their own, see `OFUL`.

    Rewards are measured from the task's `center`. Unless that is 0, or the space fixes a feature at
    a constant, x gains a last feature of 1, and θ a last weight, so that the model still fits.

    Attributes:
        weights: θ, with a row for each arm.
        inverses: A⁻¹ for each arm, which Sherman and Morrison's formula updates in O(d²).
        counts: The number of rewards of each arm.
    """

    ridge: float

    def reset(self, task: Task) -> None:
        """Forget everything, and start one ridge regression for each arm.

        Args:
            task: A task with arms. Its observation is flattened, or one-hot if it is discrete.

        Raises:
            ValueError: If the observation space is of another kind, such as a `Dict`.
        """
        observations = checked_task(task).observations
        if not isinstance(observations, Contexts | Features):
            raise ValueError(
                f"{type(self).__name__} needs Box or Discrete observations, got "
                f"{task.observation_space}. Wrap the env in FlattenObservation."
            )
        k, d = arms(self, task), observations.n_features
        fill_defaults(self, task)
        constant = isinstance(observations, Contexts) or observations.has_constant(d)
        self._center, self._intercept = task.center, task.center != 0 and not constant
        d += self._intercept
        check_table_size(self, k * d * d)
        self.n_arms, self._observations = k, observations
        self.weights = np.zeros((k, d))
        self.inverses = np.tile(np.eye(d) / self.ridge, (k, 1, 1))
        self.counts = np.zeros(k, dtype=np.int64)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """A number for each arm. The agent plays the largest."""
        raise NotImplementedError

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        return argmax(self.prioritize(obs, rng), rng)

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward) - self._center
        x = self._features(obs)
        u = matmul(x, self.inverses[arm])  # A⁻¹ x
        variance = max(dot(u, x), 0.0)
        _check_rounding(variance, self.inverses[arm], x)
        gain = 1 / (1 + variance)
        # The recursive form of θ = A⁻¹ b, where b = Σ R x.
        self.weights[arm] += gain * (reward - dot(self.weights[arm], x)) * u
        self.inverses[arm] -= np.outer(u, u) * gain
        self.counts[arm] += 1

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's predicted mean."""
        return self._means(obs)

    def recommend(self, obs: Any) -> int:
        """Return the arm with the highest predicted mean."""
        return int(self._means(obs).argmax())

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"estimate": self._means(obs), "count": self.counts}

    def _features(self, obs: Any) -> np.ndarray:
        x = self._observations.features(obs, MAX_FEATURE * math.sqrt(self.ridge))
        if not self._intercept:
            return x
        longer = np.ones(len(x) + 1)
        longer[:-1] = x
        return longer

    def _means(self, obs: Any) -> np.ndarray:
        return self._center + dot(self.weights, self._features(obs))

    def _predict(self, obs: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's mean θᵀx, and its uncertainty √(xᵀ A⁻¹ x)."""
        x = self._features(obs)
        variances = dot(matmul(x, self.inverses), x)
        return self._center + dot(self.weights, x), np.sqrt(np.maximum(variances, 0.0))


class LinUCB(RidgeAgent):
    """Play the arm whose predicted mean could plausibly be highest.

        arm = argmax θᵀx + α √(xᵀ A⁻¹ x)

    x is the observation, and each arm has its own ridge regression θ. Scale the features to about
    1. This is algorithm 1, with disjoint models, of Li, Chu, Langford and Schapire, "A
    contextual-bandit approach to personalized news article recommendation", 2010, whose ridge is 1.

    With K arms and d features, `act` costs O(K d²) and `update` O(d²). On `Linear-v0` the whole
    table is one context, which leaves K² d numbers to learn instead of d, so use `OFUL` there.

    Args:
        alpha: The weight α of the uncertainty. Larger values explore more. By default the task's
            `scale`.
        ridge: The strength of the L2 penalty on θ.

    Attributes:
        weights: θ, with a row for each arm. It predicts the reward minus the task's `center`.
            Where that is not 0, a last column can hold the weight of an added constant feature.
        inverses: A⁻¹ for each arm, where A = ridge · I + Σ x xᵀ.
        counts: The number of rewards of each arm.

    >>> from gymnasium.spaces import Box
    >>> agent = LinUCB(alpha=2)
    >>> agent.reset(Task(n_arms=3, observation_space=Box(-5, 5, (2,))))
    >>> agent.scores(np.array([3, 4])).tolist()
    [10.0, 10.0, 10.0]
    """

    def __init__(self, alpha: float | None = None, ridge: float = 1.0) -> None:
        self.alpha: Any = None if alpha is None else number("alpha", alpha, 0)
        self.ridge = number("ridge", ridge, MIN_RIDGE)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"alpha": task.scale}

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return each arm's upper confidence bound."""
        return self._upper_bounds(obs)

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's upper confidence bound."""
        return self._upper_bounds(obs)

    def _upper_bounds(self, obs: Any) -> np.ndarray:
        means, widths = self._predict(obs)
        return means + self.alpha * widths


class LinearThompson(RidgeAgent):
    """Draw each arm's mean from its posterior, and play the highest.

        arm = argmax of draws from N(θᵀx, scale² xᵀ A⁻¹ x)

    x is the observation, and each arm has its own ridge regression θ. Scale the features to about
    1. Agrawal and Goyal, "Thompson sampling for contextual bandits with linear payoffs", 2013, with
    one model for each arm. They draw a vector from N(θ, scale² A⁻¹). Drawing its product with x
    directly gives the same distribution, and costs d² instead of d³.

    Args:
        scale: Multiplies the spread of the draws. Larger values explore more. By default the task's
            `scale`.
        ridge: The strength of the L2 penalty on θ.

    Attributes:
        weights: θ, with a row for each arm. It predicts the reward minus the task's `center`.
            Where that is not 0, a last column can hold the weight of an added constant feature.
        inverses: A⁻¹ for each arm, where A = ridge · I + Σ x xᵀ.
        counts: The number of rewards of each arm.

    >>> from gymnasium.spaces import Box
    >>> agent = LinearThompson()
    >>> agent.reset(Task(n_arms=2, observation_space=Box(-5, 5, (2,))))
    >>> agent.update(np.array([1, 0]), 0, 3.0)
    >>> agent.scores(np.array([2, 5])).tolist()
    [3.0, 0.0]
    """

    def __init__(self, scale: float | None = None, ridge: float = 1.0) -> None:
        self.scale: Any = None if scale is None else number("scale", scale, 0)
        self.ridge = number("ridge", ridge, MIN_RIDGE)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"scale": task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._draws = np.zeros(self.n_arms)  # the latest, to explain a choice

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return one draw from the posterior of each arm's mean."""
        means, widths = self._predict(obs)
        self._draws[:] = means + self.scale * widths * rng.standard_normal(self.n_arms)
        return self._draws.copy()

    def explain(self, obs: Any) -> dict[str, Any]:
        spread = self.scale * self._predict(obs)[1]
        return super().explain(obs) | {"draw": self._draws, "spread": spread}


def _check_rounding(variance: float, inverse: np.ndarray, x: np.ndarray) -> None:
    """Raise ValueError if the terms of xᵀ A⁻¹ x have cancelled, leaving only rounding errors."""
    diagonal = inverse.ravel()[:: len(x) + 1]
    if variance < 1e-14 * dot(diagonal * x, x):
        raise ValueError(
            "Rounding outweighs the data, since some large features move together. "
            "Scale the features to about 1, or raise ridge."
        )
