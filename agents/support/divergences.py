"""Bernoulli's Kullback–Leibler divergence, and its inverse.

These use `math.log`, since `np.log` may round differently. Unequal records often have equal
divergences, so a last bit would decide ties.
"""

import math
from typing import Any

import numpy as np


def log_or_zero(x: float) -> float:
    """ln x, or 0 where there is none, so that 0 ln 0 is 0."""
    return math.log(x) if x > 0 else 0.0


def highest_plausible(p: float, level: float) -> float:
    """The q above p at which Bernoulli's KL(p, q) reaches a positive level."""
    if p >= 1:
        return 1.0
    if p <= 0:
        return 1 - math.exp(-level)
    entropy = -p * math.log(p) - (1 - p) * math.log(1 - p)
    # Both are upper bounds on the root: Pinsker's inequality, and KL without its term −p ln q.
    q = min(p + math.sqrt(level / 2), 1 - math.exp(-(level + entropy) / (1 - p)))
    # KL is convex in q, so Newton's steps come down to the root without passing it.
    while p < q < 1:
        excess = -entropy - p * math.log(q) - (1 - p) * math.log(1 - q) - level
        step = excess * q * (1 - q) / (q - p)
        q -= step
        if step < 1e-10:
            break
    return q


def kl_upper_bound(p: Any, level: Any) -> Any:
    """max {q : KL(p, q) ≤ level}, for numbers or for arrays."""
    if type(p) is not np.ndarray:
        return highest_plausible(float(p), float(level))
    # Many arms have the same record when rewards are 0 or 1, and they share one solution.
    records, places = np.unique(p + 1j * level, return_inverse=True)
    return np.array([highest_plausible(z.real, z.imag) for z in records.tolist()])[places]


class Logarithms:
    """Takes ln x of an array, and keeps the answers, since a pull changes only one item."""

    def __init__(self, size: int) -> None:
        self.inputs, self.outputs = np.zeros(size), np.zeros(size)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (len(self.inputs),)  # a copy or a pickle starts empty

    def function(self, x: float) -> float:
        return log_or_zero(x)

    def of(self, x: np.ndarray) -> np.ndarray:
        for i in np.flatnonzero(x != self.inputs):
            self.inputs[i], self.outputs[i] = x[i], self.function(float(x[i]))
        return self.outputs


class BernoulliKL(Logarithms):
    """Takes KL(p, q) for an array of p, and keeps the terms that depend on p alone."""

    def function(self, x: float) -> float:
        return x * log_or_zero(x) + (1 - x) * log_or_zero(1 - x)

    def between(self, p: np.ndarray, q: float) -> np.ndarray:
        if q >= 1:
            return np.where(p < q, math.inf, 0.0)
        own, log_q, log_rest = self.of(p), log_or_zero(q), log_or_zero(1 - q)
        return own - (p * log_q + (1 - p) * log_rest)
