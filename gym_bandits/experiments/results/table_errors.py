"""How uncertain the means of a table of recorded rewards are."""

import numpy as np

from gym_bandits.data.dataset import Rewards, SuccessRates

PRIOR_ROWS = 3  # widens the errors of a small table about as much as Student's t would


def arm_errors(table: object) -> list[float] | None:
    """The standard error of each arm's mean, or None if `table` is not a table of rewards.

    An arm's variance is at least the pooled variance of all arms. Otherwise an arm with few rows
    and no sale yet would seem to be known exactly.
    """
    if isinstance(table, SuccessRates):
        counts, variances = table.trials, np.abs(table.means) * (1 - np.abs(table.means))
    elif isinstance(table, Rewards):
        counts = np.diff(table.starts)
        variances = np.array([own.var() for own in np.split(table.values, table.starts[1:-1])])
    else:
        return None
    deviations = table.means - np.average(table.means, weights=counts)
    overall = np.average(variances + deviations**2, weights=counts)
    pooled = (counts @ variances + PRIOR_ROWS * overall) / max(counts.sum() - len(counts), 1)
    return np.sqrt(np.maximum(variances, pooled) / counts).tolist()
