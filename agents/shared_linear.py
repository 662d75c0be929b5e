"""Agents for arms that have features, and share one linear model."""

import math
from typing import Any

import numpy as np

from .base import Agent
from .linear import MAX_FEATURE, MIN_RIDGE
from .support.choosing import argmax
from .support.linear_algebra import dot, matmul
from .support.observations import Features
from .support.units import fill_defaults
from .support.validation import (
    as_numbers,
    check_table_size,
    checked_arm,
    checked_features,
    checked_reward,
    number,
    positive,
    refuse,
)
from .task import Task, arms, log_horizon


class SharedRidgeAgent(Agent):
    """One ridge regression for all arms: V = ridge · I + Σ x xᵀ, and θ = V⁻¹ Σ R x.

    x is the arm's row of the observation.

    Rewards are measured from the task's `center`. Unless that is 0, or the space fixes a feature at
    a constant, x gains a last feature of 1, and θ a last weight, so that the model still fits.

    Attributes:
        weights: θ.
        root: A matrix S with S Sᵀ = V⁻¹, which Potter's formula updates in O(d²).
        log_det: ln(det V / ridgeᵈ).
        counts: The number of rewards of each arm.
    """

    ridge: float

    def reset(self, task: Task) -> None:
        """Forget everything, and start one ridge regression that all arms share.

        Args:
            task: A task whose observation has a row of features for each arm, as in `Linear-v0`.

        Raises:
            ValueError: If the observation has any other shape.
        """
        k, space, observations = arms(self, task), task.observation_space, task.observations
        if not isinstance(observations, Features) or observations.shape[:-1] != (k,):
            raise ValueError(
                f"{type(self).__name__} needs a row of features for each of the {k} arms, as in "
                f"Linear-v0, got a {type(space).__name__} of shape {space.shape}. Use LinUCB or "
                "LinearThompson for one context that all arms share."
            )
        d = self.n_features = observations.shape[1]
        fill_defaults(self, task)
        self._center = task.center
        self._intercept = task.center != 0 and not observations.has_constant(d)
        d += self._intercept
        check_table_size(self, k * d * d)
        self.n_arms, self._limit = k, MAX_FEATURE * math.sqrt(self.ridge)
        self.weights, self.root, self.log_det = np.zeros(d), np.eye(d) / math.sqrt(self.ridge), 0.0
        self.counts = np.zeros(k, dtype=np.int64)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """A number for each arm. The agent plays the largest."""
        raise NotImplementedError

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        return argmax(self.prioritize(obs, rng), rng)

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward) - self._center
        x = self._features(obs)[arm]
        f = matmul(x, self.root)  # Sᵀ x
        u = dot(self.root, f)  # V⁻¹ x
        growth = 1 + float(dot(f, f))  # of det V
        self.weights += (reward - dot(self.weights, x)) / growth * u
        self.root -= np.outer(u, f) * (1 / (growth + math.sqrt(growth)))
        self.log_det += math.log(growth)
        self.counts[arm] += 1

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's predicted mean."""
        return self._means(obs)

    def recommend(self, obs: Any) -> int:
        """Return the arm with the highest predicted mean."""
        return int(self._means(obs).argmax())

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"estimate": self._means(obs), "count": self.counts}

    def _means(self, obs: Any) -> np.ndarray:
        return self._center + dot(self._features(obs), self.weights)

    def _features(self, obs: Any) -> np.ndarray:
        """The observation as floats, with a row x for each arm."""
        k, d, table = self.n_arms, self.n_features, as_numbers(obs)
        if table.shape != (k, d):
            message = (
                "The observation must have a row of {} features for each of {} arms, got the "
                "shape {}."
            )
            refuse(message, d, k, table.shape)
        x = checked_features(table, k * d, self._limit).reshape(k, d)
        if not self._intercept:
            return x
        longer = np.ones((k, d + 1))
        longer[:, :-1] = x
        return longer


class OFUL(SharedRidgeAgent):
    """Play the arm that is best under the most favourable θ that is still plausible.

        A = argmax θᵀx + β √(xᵀ V⁻¹ x),  β = σ √(2 ln(1/δ) + ln(det V / ridgeᵈ)) + √ridge · norm

    x is the arm's row of the observation, as in `Linear-v0`, and all arms share one θ.
    Abbasi-Yadkori, Pál and Szepesvári, "Improved algorithms for linear stochastic bandits", 2011,
    theorem 2.

    With K arms and d features, `act` costs O(K d²) and `update` O(d²).

    Args:
        ridge: The strength of the L2 penalty on θ.
        norm: A bound on the length of the true θ. By default the task's `scale`.
        delta: The probability δ that the bounds may fail. 1 / T by default.

    Attributes:
        weights: The estimate θ. It predicts the reward minus the task's `center`. Where that is not
            0, a last item can be the weight of an added constant feature.
        root: A matrix S with S Sᵀ = V⁻¹, where V = ridge · I + Σ x xᵀ.
        log_det: ln(det V / ridgeᵈ).
        counts: The number of rewards of each arm.

    >>> from gymnasium.spaces import Box
    >>> agent = OFUL(delta=math.exp(-2))
    >>> agent.reset(Task(n_arms=2, observation_space=Box(-5, 5, (2, 2))))
    >>> agent.scores([[3, 4], [0, 1]]).tolist()  # β = √4 + 1
    [15.0, 3.0]
    """

    def __init__(
        self, ridge: float = 1.0, norm: float | None = None, delta: float | None = None
    ) -> None:
        self.ridge = number("ridge", ridge, MIN_RIDGE)
        self.norm: Any = None if norm is None else number("norm", norm, 0)
        self.delta = None if delta is None else positive("delta", delta, 1)

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"norm": task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._noise = task.noise
        self._level = log_horizon(task) if self.delta is None else -math.log(self.delta)

    def radius(self) -> float:
        """Return the confidence radius β for the pull being chosen."""
        from_noise = self._noise * math.sqrt(2 * self._level + self.log_det)
        return from_noise + math.sqrt(self.ridge) * self.norm

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return each arm's upper confidence bound."""
        return self._upper_bounds(obs)

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's upper confidence bound."""
        return self._upper_bounds(obs)

    def _upper_bounds(self, obs: Any) -> np.ndarray:
        x = self._features(obs)
        f = matmul(x, self.root)  # so that xᵀ V⁻¹ x = fᵀ f
        return self._center + dot(x, self.weights) + self.radius() * np.sqrt(dot(f, f))


class SharedThompson(SharedRidgeAgent):
    """Draw one θ from the posterior, and play the arm that is best under it.

        A = argmax xᵀθ̃,  where θ̃ is drawn from N(θ, scale² V⁻¹)

    x is the arm's row of the observation, as in `Linear-v0`, and all arms share one θ. Agrawal and
    Goyal, "Thompson sampling for contextual bandits with linear payoffs", 2013, algorithm 1, with
    `scale` as their v.

    With K arms and d features, `act` costs O(K d + d²) and `update` O(d²).

    Args:
        scale: Multiplies the spread of the draws. Larger values explore more. By default the task's
            `scale`.
        ridge: The strength of the L2 penalty on θ.

    Attributes:
        weights: The estimate θ. It predicts the reward minus the task's `center`. Where that is not
            0, a last item can be the weight of an added constant feature.
        root: A matrix S with S Sᵀ = V⁻¹, where V = ridge · I + Σ x xᵀ.
        log_det: ln(det V / ridgeᵈ).
        counts: The number of rewards of each arm.

    >>> from gymnasium.spaces import Box
    >>> agent = SharedThompson()
    >>> agent.reset(Task(n_arms=2, observation_space=Box(-5, 5, (2, 2))))
    >>> agent.update([[1, 0], [0, 1]], 0, 3.0)
    >>> agent.scores([[0, 5], [2, 5]]).tolist()
    [0.0, 3.0]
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
        """Return each arm's mean under one draw of θ from the posterior."""
        theta = self.weights + self.scale * dot(self.root, rng.standard_normal(len(self.weights)))
        self._draws[:] = self._center + dot(self._features(obs), theta)
        return self._draws.copy()

    def explain(self, obs: Any) -> dict[str, Any]:
        spread = self.scale * np.linalg.norm(self._features(obs) @ self.root, axis=1)
        return super().explain(obs) | {"draw": self._draws, "spread": spread}
