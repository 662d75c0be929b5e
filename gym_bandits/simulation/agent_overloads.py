"""Compiled versions of the agents' helpers, mostly as loops. No algorithm is among them."""

import math
from typing import Any

import numpy as np

from gym_bandits.agents.support import choosing, divergences, indices, kl_shortcut, linear_algebra
from gym_bandits.simulation.overloads import overloads


@overloads(choosing.argmax)
def argmax(values: np.ndarray, rng: np.random.Generator) -> int:
    # The best arm seldom changes, so the processor guesses these branches and starts the next pull
    # early. A loop without branches would make it wait for the last reward.
    best, top, tied = 0, -math.inf, True  # so that `pick` raises if there are no values
    for i in range(len(values)):
        value = values[i]
        if not value < top:
            if value != value:
                raise ValueError("No arm is best when a score is NaN.")
            best, top, tied = i, value, value == top
    return choosing.pick(np.asarray(values) == top, rng) if tied else best


@overloads(choosing.sort_by)
def sort_by(arms: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    gap = len(arms)
    while gap > 1:  # Shell's sort, which compiles far sooner than numba's own
        gap = gap // 3 + 1 if gap > 2 else 1
        for i in range(gap, len(arms)):
            for j in range(i, gap - 1, -gap):
                a, b = arms[j - gap], arms[j]
                if (first[a], second[a], a) < (first[b], second[b], b):
                    break
                arms[j - gap], arms[j] = b, a


@overloads(linear_algebra.dot)
def dot(a: np.ndarray, b: np.ndarray) -> Any:
    if a.ndim == 1:
        total = 0.0
        for j in range(len(a)):
            total += a[j] * b[j]
        return total
    totals = np.empty(len(a))
    for i in range(len(a)):
        row_total = 0.0
        for j in range(a.shape[1]):
            row_total += a[i, j] * (b[j] if b.ndim == 1 else b[i, j])
        totals[i] = row_total
    return totals


@overloads(linear_algebra.matmul)
def matmul(x: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if matrix.ndim == 3:
        by_matrix = np.empty((len(matrix), matrix.shape[2]))
        for i in range(len(matrix)):
            _write_product(x, matrix[i], by_matrix[i])
        return by_matrix
    if x.ndim == 2:
        by_row = np.empty((len(x), matrix.shape[1]))
        for i in range(len(x)):
            _write_product(x[i], matrix, by_row[i])
        return by_row
    product = np.empty(matrix.shape[1])
    _write_product(x, matrix, product)
    return product


def _write_product(x: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(len(x)):
        scale = x[i]
        for j in range(len(out)):
            out[j] += scale * matrix[i, j]


@overloads(divergences.kl_upper_bound)
def kl_upper_bound(p: Any, level: Any) -> Any:
    bounds, levels = np.asarray(p).copy(), np.asarray(level)
    for i in range(bounds.size):
        bounds.flat[i] = divergences.highest_plausible(bounds.flat[i], levels.flat[i])
    return bounds * 1.0  # a number, if p is one


@overloads(kl_shortcut.may_reach)
def may_reach(
    p: np.ndarray, levels: np.ndarray, q: float, log_q: float, log_rest: float
) -> np.ndarray:
    arms, found = np.empty(len(p), np.int64), 0
    for arm in range(len(p)):
        below = p[arm] if p[arm] < q else q
        kl = kl_shortcut.kl_lower_bound(below if below > 0 else 0.0, log_q, log_rest)
        arms[found] = arm
        found += kl <= levels[arm]
    return arms[:found]


@overloads(indices.takes_slices)
def takes_slices(agent: Any) -> bool:
    return agent._vectorized


@overloads(indices.all_indices)
def all_indices(agent: Any, out: np.ndarray) -> np.ndarray:
    return agent._all_indices(out)
