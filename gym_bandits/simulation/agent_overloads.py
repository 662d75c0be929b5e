"""Compiled versions of the agents' helpers, as loops. No algorithm is among them."""

import math
from typing import Any

import numpy as np

from gym_bandits.agents.support import (
    actions,
    choosing,
    divergences,
    indices,
    linear_algebra,
    tables,
    turns,
)
from gym_bandits.simulation.overloads import overloads


@overloads(choosing.pick)
def pick(values: np.ndarray, wanted: float, rng: np.random.Generator) -> int:
    ties = 0
    for i in range(len(values)):
        ties += values[i] == wanted
    skip = int(rng.random() * ties) if ties > 1 else 0
    for i in range(len(values)):
        skip -= values[i] == wanted
        if skip < 0:
            return i
    raise ValueError("No arm is best when there is none, or a score is NaN.")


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
    return pick(values, top, rng) if tied else best


@overloads(choosing.first_past)
def first_past(shares: np.ndarray, level: float) -> int:
    running = 0.0
    for i in range(len(shares)):
        running += shares[i]
        if running > level:
            return i
    return -1


@overloads(choosing.next_true)
def next_true(flags: np.ndarray, start: int) -> int:
    for i in range(start, start + len(flags)):
        wrapped = i if i < len(flags) else i - len(flags)
        if flags[wrapped]:
            return wrapped
    raise ValueError("No flag is true.")


@overloads(turns.next_untried)
def next_untried(counts: np.ndarray, start: int) -> int:
    for i in range(start, start + len(counts)):
        wrapped = i if i < len(counts) else i - len(counts)
        if counts[wrapped] == 0:
            return wrapped
    raise ValueError("No count is 0.")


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


@overloads(choosing.has_changed)
def has_changed(values: np.ndarray, last: np.ndarray) -> bool:
    changed = False
    for i in range(len(last)):
        changed |= values[i] != last[i]
        last[i] = values[i]
    return changed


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


@overloads(actions.onto_box)
def onto_box(point: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    mapped = np.empty(low.shape)
    for i in range(len(point)):
        start, end = np.float64(low.flat[i]), np.float64(high.flat[i])
        mapped.flat[i] = low.dtype.type(min(start + point[i] * (end - start), end))
    return mapped


@overloads(tables.place_in)
def place_in(rising: np.ndarray, x: int) -> int:
    low, size = 0, len(rising)
    while size > 1:
        half = size // 2
        low += half if rising[low + half] <= x else 0
        size -= half
    return low


@overloads(tables.values_ahead)
def values_ahead(table: Any, s: np.ndarray, f: np.ndarray, left: int) -> Any:
    key, won, lost = table.key(s, f), s * 0.0, s * 0.0
    for i in range(len(s)):
        won[i], lost[i] = table.ahead(key, left, s[i], f[i])
    return won, lost


@overloads(tables.gittins_bonuses)
def gittins_bonuses(table: Any, s: np.ndarray, f: np.ndarray, left: int) -> np.ndarray:
    bonuses = s * 0.0
    for i in range(len(s)):
        bonuses[i] = table.bonus(s[i], f[i], left)
    return bonuses


overloads(divergences.kl_upper_bound)(divergences.highest_plausible)


@overloads(divergences.refresh)
def refresh(cache: Any, x: np.ndarray) -> None:
    inputs = cache.inputs
    for i in range(len(x)):
        if x[i] != inputs[i]:
            inputs[i], cache.outputs[i] = x[i], cache.function(float(x[i]))


@overloads(indices.takes_arrays)
def takes_arrays(agent: Any, method: str) -> bool:
    """Only `index` is asked about, and `reset` has noted the answer."""
    return agent._caller.takes_arrays


@overloads(indices.all_indices)
def all_indices(agent: Any) -> np.ndarray:
    return agent._caller.indices(agent)


@overloads(indices.indices_or_infinity)
def indices_or_infinity(agent: Any) -> np.ndarray:
    return agent._caller.indices_or_infinity(agent)


@overloads(indices.indices_of)
def indices_of(agent: Any, arms: np.ndarray) -> np.ndarray:
    found = arms * 0.0
    for i in range(len(arms)):
        found[i] = agent.index(arms[i])
    return found


@overloads(indices.radii)
def radii(agent: Any, arms: np.ndarray) -> np.ndarray:
    found = arms * 0.0
    for i in range(len(arms)):
        found[i] = agent.radius(arms[i])
    return found


@overloads(indices.note_margins)
def note_margins(agent: Any, q: float) -> None:
    low, scale = agent._low, 1 / (agent._high - agent._low)
    log_t, log_q, log_rest = math.log(agent.t), math.log(q), math.log(1 - q)
    values, counts, margins = agent.values, agent.counts, agent._indices
    for arm in range(len(margins)):
        p = (values[arm] - low) * scale
        p = p if p < q else q
        kl = indices.kl_lower_bound(p if p > 0 else 0.0, log_q, log_rest)
        margins[arm] = log_t - counts[arm] * kl
