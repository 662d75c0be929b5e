"""Ways to choose an arm."""

import sys

import numpy as np

LOWEST = -sys.float_info.max  # a score of −∞ is raised to this, so that −∞ can rule an arm out


def pick(among: np.ndarray, rng: np.random.Generator) -> int:
    """Draw one of the indices at which `among` is true. Use `rng` only if there are several."""
    found = np.flatnonzero(among)
    if len(found) == 0:
        raise ValueError("No arm is best when there is none, or a score is NaN.")
    return int(found[any_arm(len(found), rng) if len(found) > 1 else 0])


def argmax(values: np.ndarray | list[float], rng: np.random.Generator) -> int:
    """Return the index of the largest value, with ties broken uniformly at random.

    `np.argmax` always takes the first of equal values, which biases an agent towards arm 0.

    Args:
        values: One number for each arm, in an array or a list.
        rng: The random number generator. It is used only if there is a tie.

    Raises:
        ValueError: If `values` is empty, is not one-dimensional or contains NaN.

    >>> argmax([0.0, 2.0, 1.0], np.random.default_rng(0))
    1
    """
    array = np.asarray(values)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"argmax needs one score for each of one or more arms, got {values!r}.")
    best = array.argmax()
    ties = array == array[best]
    return int(best) if np.count_nonzero(ties) == 1 else pick(ties, rng)


def argmax_among(values: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int:
    """As `argmax`, among the indices at which `allowed` is true."""
    return argmax(np.where(allowed, np.maximum(values, LOWEST), -np.inf), rng)


def top_k(values: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The indices of the k largest values, largest first, with ties broken uniformly at random."""
    chosen, remaining = np.empty(k, np.int64), np.maximum(values, LOWEST)
    for i in range(k):
        chosen[i] = best = argmax(remaining, rng)
        remaining[best] = -np.inf
    return chosen


def any_arm(n_arms: int, rng: np.random.Generator) -> int:
    # Several times quicker than rng.integers, and uniform to one part in 10⁸.
    return int(rng.random() * n_arms)


def sample(probabilities: np.ndarray, rng: np.random.Generator) -> int:
    """Draw an arm with the given probabilities."""
    sums, level = probabilities.cumsum(), rng.random()
    if level < sums[-1]:
        return int(np.count_nonzero(sums <= level))
    return argmax(probabilities, rng)  # rounding left the sum just short of 1


def softmax(preferences: np.ndarray) -> np.ndarray:
    """exp(H) / Σ exp(H). In compiled code, a last bit may differ."""
    weights = np.exp(preferences - preferences.max())  # subtracted so that exp cannot overflow
    return weights / weights.sum()


def next_true(flags: np.ndarray, start: int) -> int:
    """The first true flag from `start` on, or else the first of all."""
    if start < len(flags):
        later = start if flags[start] else start + int(flags[start:].argmax())
        if flags[later]:
            return later
    return int(flags.argmax())


class UntriedArms:
    """Chooses among the arms that have had no reward: at random, or in turn if rewards are delayed.

    Under a delay an arm looks untried until its reward arrives, so a random choice would repeat it.
    """

    def __init__(self, delayed: bool) -> None:
        self.delayed, self.last = delayed, -1

    def choose(self, counts: np.ndarray, rng: np.random.Generator) -> int:
        untried = counts == 0
        arm = pick(untried, rng) if self.last < 0 else next_true(untried, self.last + 1)
        if self.delayed:
            self.last = arm
        return arm


def has_untried(counts: np.ndarray) -> bool:
    return bool(np.count_nonzero(counts) < len(counts))


def sort_by(arms: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Put arms in rising order of `first[arm]`, then of `second[arm]`, then of their numbers."""
    arms[:] = arms[np.lexsort((arms, second[arms], first[arms]))]
