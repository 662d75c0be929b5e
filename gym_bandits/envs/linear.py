"""Linear-v0: arms with features, and one vector that all their means share."""

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.rewards import Distribution

MAX_FEATURE = 1e38  # within float32


class Linear(Problem):
    """The means are `features @ theta`. If `fresh`, every pull has new features."""

    def __init__(
        self,
        theta: np.ndarray,
        features: np.ndarray,
        fresh: bool,
        rewards: Distribution,
        resample: bool,
    ) -> None:
        self.theta, self.features, self.fresh = theta, features, fresh
        self.rewards, self.resample = rewards, resample
        self.current = np.zeros(len(features))

    def reset(self, rng: np.random.Generator) -> None:
        if self.resample:
            draw_unit_rows(self.theta[None, :], rng)
        self.next_arms(rng)

    def observe(self) -> np.ndarray:
        return self.features

    def means(self) -> np.ndarray:
        return self.current

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        if self.fresh:
            self.next_arms(rng)

    def next_arms(self, rng: np.random.Generator) -> None:
        if self.fresh:
            draw_unit_rows(self.features, rng)
        # Unlike `@`, a sum has the same rounding in Python and compiled.
        self.current[:] = (self.features * self.theta).sum(axis=1)


def draw_unit_rows(out: np.ndarray, rng: np.random.Generator) -> None:
    """Draw each row of `out` uniformly on the unit sphere."""
    draws = rng.standard_normal(out.shape)
    out[:] = draws / np.sqrt((draws * draws).sum(axis=1))[:, None]


class LinearEnv(BanditEnv):
    """`Linear-v0`: arms with features share one hidden θ, and arm a's mean is `obs[a] @ theta`.

    The observation is a table with a row of features for each arm. Rewards are Gaussian.

    >>> env = LinearEnv(theta=[1, 2], features=[[1, 0], [0.5, 0.5]], noise=0)
    >>> obs, info = env.reset(seed=0)
    >>> env.means.tolist(), env.step(0)[4]["regret"]
    ([1.0, 1.5], 0.5)

    Args:
        n_arms: The number of arms, by default 10.
        n_features: The length of θ and of each arm's features, by default 5.
        theta: The hidden θ. By default it is drawn on the unit sphere.
        features: A fixed table, arms × features. By default every pull has new rows, drawn on the
            unit sphere.
        noise: The standard deviation of rewards.
        instance_seed: The seed from which the instance, that is θ, is drawn. `reset(seed=)` does
            not affect it, so envs with different seeds play the same bandit. By default it is
            the θ of seed 0, negated if arm 0 of the given `features` would be the best.
        resample: If True, every `reset` draws a new θ. It cannot be combined with a given `theta`.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        n_features: int | None = None,
        theta: ArrayLike | None = None,
        features: ArrayLike | None = None,
        noise: float = 1.0,
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        kind = validation.distribution("gaussian", noise)
        resample = validation.flag("resample", resample)
        rng = validation.instance_rng(instance_seed)
        if features is not None:
            features = _table(features)
            n_arms = validation.check_size("n_arms", n_arms, len(features), "features")
            n_features = validation.check_size(
                "n_features", n_features, len(features.T), "features"
            )
        if theta is None:
            weights = np.zeros(validation.size("n_features", n_features, 5))
        else:
            validation.forbid("theta, which leaves nothing to draw", resample=resample or None)
            weights = validation.number_array("theta", theta, 1, "a list with one for each feature")
            if features is not None and len(weights) != n_features:
                raise ValueError(
                    f"theta has {len(weights)} numbers, but features has {n_features} columns."
                )
            validation.check_size("n_features", n_features, len(weights), "theta")
        shape = validation.size("n_arms", n_arms, 10), len(weights)
        validation.check_cells("A table of n_arms × n_features", shape[0] * shape[1])
        if theta is None:
            draw_unit_rows(weights[None, :], rng)
            if instance_seed is None and features is not None and shape[0] > 1:
                weights *= -1 if (features @ weights).argmax() == 0 else 1
        table = np.zeros(shape, np.float32) if features is None else features
        problem = Linear(weights, table, features is None, kind, resample)
        problem.next_arms(rng)
        bound = max(1.0, float(np.abs(table).max()))
        space, facts = Box(-bound, bound, shape, np.float32), kind.facts_of(problem.means())
        if features is None or resample:  # one factor is on the sphere, where E[x xᵀ] = I / d
            other = weights if features is None else features.astype(float)
            facts = kind.facts(0.0, np.sqrt((other**2).mean()))
        super().__init__(
            problem, facts, observation_space=space, resample=resample, render_mode=render_mode
        )

    @property
    def theta(self) -> np.ndarray:
        """A read-only copy of the hidden θ."""
        return frozen(self._problem.theta.copy())


def _table(features: ArrayLike) -> np.ndarray:
    table = validation.number_array("features", features, 2, "a table of numbers, arms × features")
    if (largest := np.abs(table).max()) > MAX_FEATURE:
        raise ValueError(f"features must be within ±{MAX_FEATURE:g}, as float32 is, got {largest}.")
    return frozen(table.astype(np.float32))
