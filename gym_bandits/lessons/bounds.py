"""Regret bounds from Slivkins, Introduction to Multi-Armed Bandits, chapters 1, 2 and 4.

Rewards are in [0, 1], K is `n_arms` and T is `horizon`. A *rate* bounds the order of growth and
hides a constant factor, so it does not predict the regret of a simulation. Each function says
whether it is a rate or holds with its constants. Those of T also take arrays.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.agents import Task
from gym_bandits.agents.adapters import default_bins
from gym_bandits.agents.support.validation import number

__all__ = [
    "adaptive_rate",
    "best_bins",
    "confidence_radius",
    "discretization_rate",
    "gap_rate",
    "lai_robbins_constant",
    "lipschitz_rate",
    "minimax_lower_rate",
    "nonadaptive_instance_lower_rate",
    "nonadaptive_lower_rate",
    "nonadaptive_rate",
]


def _size(name: str, value: ArrayLike) -> Any:
    array = np.asarray(value, float)
    if not (np.isfinite(array) & (array >= 1)).all():
        raise ValueError(f"{name} must be finite and at least 1, got {value!r}.")
    return array


def _log(horizon: ArrayLike) -> Any:
    return np.log(np.maximum(_size("horizon", horizon), 2))


def _gaps(means: ArrayLike) -> tuple[np.ndarray, float]:
    """The positive gaps, and the best mean."""
    array = np.asarray(means, float)
    if array.ndim != 1 or not array.size or not ((array >= 0) & (array <= 1)).all():
        raise ValueError(f"means must be a list of numbers in [0, 1], got {means!r}.")
    return array.max() - array[array < array.max()], float(array.max())


def confidence_radius(pulls: ArrayLike, horizon: ArrayLike, noise: float = 0.5) -> Any:
    """Return the confidence radius r = 2σ √(2 ln T / n).

    This bound holds with its constants: the average of n rewards is further than r from the mean
    with probability at most 2 / T⁴.

    Args:
        pulls: The number of pulls n of the arm.
        horizon: The number of pulls T in a run.
        noise: The sub-Gaussian scale σ, which is ½ for rewards in [0, 1].

    >>> print(confidence_radius(pulls=2, horizon=100).round(3))
    2.146
    """
    return 2 * number("noise", noise, 0) * np.sqrt(2 * _log(horizon) / _size("pulls", pulls))


def nonadaptive_rate(n_arms: ArrayLike, horizon: ArrayLike) -> Any:
    """Return T^⅔ (K ln T)^⅓, which bounds the regret of explore-first and of decaying ε-greedy.

    Only a rate: the constant factor is unknown.

    Args:
        n_arms: The number of arms K.
        horizon: The number of pulls T in a run.
    """
    return nonadaptive_lower_rate(n_arms, horizon) * _log(horizon) ** (1 / 3)


def adaptive_rate(n_arms: ArrayLike, horizon: ArrayLike) -> Any:
    """Return √(K T ln T), which bounds the regret of successive elimination and of UCB1.

    Only a rate: the constant factor is unknown.

    Args:
        n_arms: The number of arms K.
        horizon: The number of pulls T in a run.
    """
    return minimax_lower_rate(n_arms, horizon) * np.sqrt(_log(horizon))


def gap_rate(means: ArrayLike, horizon: ArrayLike) -> Any:
    """Return ln T × Σ 1/Δ, which bounds the regret of elimination and of UCB1 on one instance.

    The sum is over the positive gaps Δ between the best mean and each other mean. Only a rate: the
    constant factor is unknown.

    Args:
        means: Each arm's mean reward, in [0, 1].
        horizon: The number of pulls T in a run.
    """
    return _log(horizon) * (1 / _gaps(means)[0]).sum()


def minimax_lower_rate(n_arms: ArrayLike, horizon: ArrayLike) -> Any:
    """Return √(K T), the regret that every algorithm has on some instance.

    Only a rate: the constant factor is unknown.

    Args:
        n_arms: The number of arms K.
        horizon: The number of pulls T in a run.
    """
    return np.sqrt(_size("n_arms", n_arms) * _size("horizon", horizon))


def nonadaptive_lower_rate(n_arms: ArrayLike, horizon: ArrayLike) -> Any:
    """Return K^⅓ T^⅔, the regret that non-adaptive exploration has on some instance.

    Only a rate: the constant factor is unknown.

    Args:
        n_arms: The number of arms K.
        horizon: The number of pulls T in a run.
    """
    return _size("n_arms", n_arms) ** (1 / 3) * _size("horizon", horizon) ** (2 / 3)


def nonadaptive_instance_lower_rate(horizon: ArrayLike, gamma: float = 2 / 3) -> Any:
    """Return T^(2(1 − γ)), a lower bound for non-adaptive exploration on every instance.

    A non-adaptive algorithm whose regret is O(T^γ) on all instances has this much regret on each
    one, once its arms are shuffled. Only a rate: the constant factor is unknown.

    Args:
        horizon: The number of pulls T in a run.
        gamma: The exponent γ of the algorithm's worst-case regret.

    Raises:
        ValueError: If `gamma` is not in [⅔, 1).
    """
    if not 2 / 3 <= gamma < 1:
        raise ValueError(f"gamma must be at least 2/3 and below 1, got {gamma}.")
    return _size("horizon", horizon) ** (2 * (1 - gamma))


def lai_robbins_constant(means: ArrayLike) -> float:
    """Return Σ Δ / KL(μ, μ*), the constant of Lai and Robbins' lower bound for Bernoulli arms.

    μ* is the best mean, and the sum is over the other means μ, with gaps Δ = μ* − μ. As T → ∞, an
    algorithm that is good on all instances has a regret of at least this constant times ln T. At
    any horizon that can be simulated, its regret may well be lower.

    Args:
        means: Each arm's mean reward, in [0, 1].

    >>> round(lai_robbins_constant([0.9, 0.8]), 3)
    2.252
    """
    from scipy.special import rel_entr

    gaps, best = _gaps(means)
    return float((gaps / (rel_entr(best - gaps, best) + rel_entr(1 - best + gaps, 1 - best))).sum())


def discretization_rate(bins: ArrayLike, horizon: ArrayLike, lipschitz: float = 1.0) -> Any:
    """Return T L / K + √(K T ln T), which bounds the cost of K bins and of learning the best.

    Only a rate: the constant factor is unknown.

    Args:
        bins: The number of bins K.
        horizon: The number of pulls T in a run.
        lipschitz: The Lipschitz constant L.
    """
    error = _size("horizon", horizon) * number("lipschitz", lipschitz, 0) / _size("bins", bins)
    return error + adaptive_rate(bins, horizon)


def best_bins(horizon: int, lipschitz: float = 1.0) -> int:
    """Return ⌈(L² T / ln T)^⅓⌉, at least 1, which is the default number of bins of `Discretized`.

    It balances the two terms of `discretization_rate`, so it is best only up to a constant factor.

    Args:
        horizon: The number of pulls T in a run.
        lipschitz: The Lipschitz constant L.

    >>> best_bins(100_000)
    21
    """
    return default_bins(Task(horizon=horizon, lipschitz=lipschitz))


def lipschitz_rate(horizon: ArrayLike, lipschitz: float = 1.0) -> Any:
    """Return (L ln T)^⅓ T^⅔, which bounds the regret on a Lipschitz bandit with `best_bins`.

    Only a rate: the constant factor is unknown.

    Args:
        horizon: The number of pulls T in a run.
        lipschitz: The Lipschitz constant L.
    """
    return number("lipschitz", lipschitz, 0) ** (1 / 3) * nonadaptive_rate(1, horizon)
