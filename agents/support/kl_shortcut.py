"""KL-UCB's shortcut: rule out most arms by cheap bounds, without solving for their indices."""

import math
from typing import Any

import numpy as np

from .divergences import highest_plausible

CELLS = 4096
LOGS = np.log((np.arange(CELLS) + 0.5) / CELLS)  # of the middle of each cell of [0, 1]


def contenders(p: np.ndarray, levels: np.ndarray, leader: int, slack: float) -> np.ndarray:
    """Return the arms whose max {q : KL(p, q) ≤ level} may come within `slack` of the leader's.

    Any arm can serve as the leader. The higher its own index, the more arms are ruled out.
    """
    q = max(surely_plausible(p[leader], levels[leader]) - slack, 1e-300)
    return may_reach(p, levels, q, math.log(q), math.log(1 - q))


def may_reach(
    p: np.ndarray, levels: np.ndarray, q: float, log_q: float, log_rest: float
) -> np.ndarray:
    """Return the arms for which KL(p, q) may be within their level. Compiled, this is a loop."""
    return np.flatnonzero(kl_lower_bound(np.fmax(np.fmin(p, q), 0.0), log_q, log_rest) <= levels)


def kl_lower_bound(p: Any, log_q: float, log_rest: float) -> Any:
    """KL(p, q) ≥ p ln(r / q) + (1 − p) ln((1 − r) / (1 − q)) for any r. Take one near p."""
    cell = np.int64(p * CELLS) & (CELLS - 1)
    return p * (LOGS[cell] - log_q) + (1 - p) * (LOGS[CELLS - 1 - cell] - log_rest)


def surely_plausible(p: float, level: float) -> float:
    """A q a little below `highest_plausible`, in a fraction of its time."""
    if not 0 < p < 1:
        return highest_plausible(p, level)
    # KL(p, p + d) is close to d² / 2m(1 − m), where m = p + ⅔ d. Solve that for d.
    a, b = 1 + level * (8 / 9), level * (1 - 2 * p) * (2 / 3)
    q = min(p + (b + math.sqrt(b * b + 2 * a * level * p * (1 - p))) / a, p + 0.99 * (1 - p))
    if not p < q < 1:
        return p
    kl = p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))
    return p + (q - p) * level / kl if kl > level else q  # KL is convex, so below its chord
