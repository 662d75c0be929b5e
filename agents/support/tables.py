"""The tables of `Gittins` and `BayesOptimal`, which all agents in a process share."""

import bisect
import hashlib
import math
import sys
import threading
from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T", bound="Table")

MAX_KEPT = 2**29  # bytes, beyond which the tables that were used longest ago are let go
_KEPT: dict[Any, Any] = {}
_BUILDING = threading.Lock()


class Table:
    """Read-only arrays, made from a few settings. A copy or a pickle holds only those."""

    _settings: tuple[Any, ...]

    @classmethod
    def of(cls: type[T], *settings: Any) -> T:
        with _BUILDING:
            table = _KEPT.pop((cls, settings), None)
            if table is None:
                table = cls(*settings)
                table._settings = settings
                for array in _arrays(table):
                    array.flags.writeable = False
                while _KEPT and _size(table, *_KEPT.values()) > MAX_KEPT:
                    del _KEPT[next(iter(_KEPT))]
            _KEPT[cls, settings] = table
            return table

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, self._settings

    def __deepcopy__(self: T, memo: dict[int, Any]) -> T:
        return self


def _arrays(table: Table) -> list[np.ndarray]:
    return [value for value in vars(table).values() if isinstance(value, np.ndarray)]


def _size(*tables: Table) -> int:
    return sum(array.nbytes for table in tables for array in _arrays(table))


def _cells(table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`table[rows, columns]`, which numba 0.61 does not compile."""
    return table.ravel()[rows.astype(np.int64) * table.shape[1] + columns]


def announce(work: str) -> None:
    """Say why nothing happens for a while, if someone sits at a terminal."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"{work}, which takes some seconds.", file=sys.stderr, flush=True)


# Gittins indices of a Bernoulli arm, as what they add to its posterior mean p.
#
# Against a sure reward λ, an arm's gain is what one pull of it earns beyond λ, and whatever later
# pulls are worth while it is still better to go on:
#
#     G = p − λ + γ p max(0, G after a success) + γ (1 − p) max(0, G after a failure)
#
# G falls with λ, and the index is its root. Backward induction gives G for many λ at once, and the
# root is interpolated between two of them, which are less than 0.001 apart.

MAX_GITTINS_HORIZON = 500
STEP = 2.0**-10
SURE = np.arange(-1, 1027, dtype=np.float32) * np.float32(STEP)  # just past [0, 1] at both ends
NEGLIGIBLE = 1e-4  # to drop this much of a gain lowers no index by more


def _roots(gains: np.ndarray, first: int) -> np.ndarray:
    """The λ at which each row of gains, from `SURE[first]` on, falls through 0."""
    rows, last = np.arange(len(gains)), (gains <= 0).argmax(axis=1) - 1
    above, below = gains[rows, last], gains[rows, last + 1]
    return SURE[first + last] + STEP * above / (above - below)


class Band(NamedTuple):
    """max(0, G) by pulls left and by λ, from `SURE[first]` on.

    Above these λ it is 0. Below them the arm is as good as never given up.
    """

    p: float
    first: int
    worth: np.ndarray


class Finite(Table):
    """A bonus for each record and each number of pulls that can be left with it."""

    def __init__(self, horizon: int, alpha: float, beta: float) -> None:
        if horizon > MAX_GITTINS_HORIZON:
            raise ValueError(
                f"Gittins counts at most {MAX_GITTINS_HORIZON} pulls that are left, but the "
                f"horizon is {horizon:,}. Use Gittins(discount=0.99), which plays any horizon."
            )
        if horizon > 200:
            announce(f"Gittins is working out its indices for {horizon} pulls")
        pulls = np.arange(horizon)
        self.horizon, self.starts = (
            horizon,
            np.append(0, ((pulls + 1) * (horizon - pulls)).cumsum()),
        )
        self.bonuses = np.zeros(self.starts[-1], np.float32)
        bands = [Band(0.0, 0, np.zeros((0, 0), np.float32))] * (horizon + 1)
        for n in reversed(range(horizon)):
            rows = self.bonuses[self.starts[n] : self.starts[n + 1]].reshape(n + 1, horizon - n)
            for s in range(n + 1):
                p = (alpha + s) / (alpha + beta + n)
                bands[s] = _step_back(p, bands[s + 1], bands[s], rows[s])

    def bonus(self, s: np.ndarray, f: np.ndarray, left: int) -> np.ndarray:
        """What each arm's index adds to its posterior mean, given its successes and failures."""
        if left <= 1:
            return np.zeros(len(s), np.float32)
        n = s + f
        return self.bonuses[self.starts[n] + s * (self.horizon - n) + (left - 1)]


def _step_back(p: float, won: Band, lost: Band, bonuses: np.ndarray) -> Band:
    """A record's band, from those of the two that can follow it. Also writes its bonuses."""
    first = int(p / STEP)  # that λ is below p
    stop = first + 4
    if len(bonuses) > 1:
        first = min(first, lost.first, won.first)
        stop = max(stop, *(band.first + band.worth.shape[1] + 1 for band in (won, lost)))
    sure, left = SURE[first:stop], np.arange(1, len(bonuses) + 1, dtype=np.float32)[:, None]
    gains = np.empty((len(bonuses), len(sure)), np.float32)
    gains[:] = p - sure
    for chance, band in ((p, won), (1 - p, lost)) if len(bonuses) > 1 else ():
        start = band.first - first
        gains[1:, :start] += left[:-1] * (chance * (band.p - sure[:start]))
        gains[1:, start : start + band.worth.shape[1]] += chance * band.worth
    bonuses[:] = np.maximum(_roots(gains, first) - p, 0)
    longest = np.maximum(gains[-1], 0)  # both edges are farthest out with the most pulls left
    start = int((longest - left[-1] * (p - sure) > NEGLIGIBLE).argmax())
    stop = max(start, int(np.count_nonzero(longest)))
    return Band(p, first + start, np.maximum(gains[:, start:stop], 0))


class Discounted(Table):
    """A bonus by pulls, up to `depth`, and by successes."""

    def __init__(self, discount: float, alpha: float, beta: float) -> None:
        if discount > 0.97:
            announce(f"Gittins is working out its indices for a discount of {discount}")
        self.depth, self.prior = round(50 / math.sqrt(1 - discount)), alpha + beta
        self.bonuses = np.zeros((self.depth + 1, self.depth + 1))
        end = self.depth + math.ceil(4 / (1 - discount))  # from where nothing more is learned
        worth = np.maximum(self._means(end, alpha) - SURE, 0) / (1 - discount)
        for n in reversed(range(end)):
            p = self._means(n, alpha)
            gains = discount * p * worth[1:]
            gains += discount * (1 - p) * worth[:-1]
            gains += p - SURE
            if n <= self.depth:
                self.bonuses[n, : n + 1] = np.maximum(_roots(gains, 0) - p[:, 0], 0)
            worth = np.maximum(gains, 0, out=gains)

    def _means(self, n: int, alpha: float) -> np.ndarray:
        return ((alpha + np.arange(n + 1)[:, None]) / (self.prior + n)).astype(np.float32)

    def bonus(self, s: np.ndarray, f: np.ndarray, left: int) -> np.ndarray:
        n = s + f
        pulls = np.minimum(n, self.depth)
        nearest = (2 * s * pulls + n) // np.maximum(2 * n, 1)  # s itself, within the table
        return _cells(self.bonuses, pulls, nearest) * ((self.prior + pulls) / (self.prior + n))


# The total reward that the best policy can still expect, in every state of a Bernoulli bandit.
#
# Arms are interchangeable, so a state is the multiset of their records of successes and failures.
# Each record has a code that looks random, and 0 stands for an untried arm. A state's key is the
# sum of its codes, so it needs no sorting, and a pull changes one term.

MAX_OPTIMAL_HORIZON = 200
MAX_WORK = 2 * 10**7  # states × arms
SLOW = 3 * 10**6


def count_states(n_arms: int, horizon: int) -> np.ndarray:
    """How many states there are after 0, 1, … pulls, up to the last but one.

    >>> count_states(2, 3).tolist()  # two pulls leave 3 records of one arm, or 3 pairs
    [1.0, 2.0, 6.0]
    """
    ways = np.zeros((n_arms + 1, horizon))  # by tried arms, and by pulls
    ways[0, 0] = 1
    for n in range(1, horizon):
        before = ways.copy()
        for j in range(1, min(n_arms, (horizon - 1) // n) + 1):  # arms that have had n pulls
            ways[j:, j * n :] += math.comb(n + j, j) * before[:-j, : -j * n]
    return ways.sum(axis=0)


def _fits(n_arms: int, horizon: int) -> bool:
    n_arms = min(n_arms, horizon)
    return (
        horizon <= MAX_OPTIMAL_HORIZON and count_states(n_arms, horizon).sum() * n_arms <= MAX_WORK
    )


class Values(Table):
    """`keys` and `values` have the states after t pulls from `starts[t]` on, in order of key."""

    def __init__(self, n_arms: int, horizon: int, alpha: float, beta: float) -> None:
        if not _fits(n_arms, horizon):
            most = bisect.bisect(
                range(1, MAX_OPTIMAL_HORIZON + 1), 0, key=lambda t: not _fits(n_arms, t)
            )
            raise ValueError(
                f"BayesOptimal can plan at most {most} pulls of this many arms, but the horizon "
                f"is {horizon:,}. Use Gittins(), which comes close to it, or beyond "
                f"{MAX_GITTINS_HORIZON} pulls Gittins(discount=0.99)."
            )
        self.horizon, self.starts = horizon, np.zeros(horizon + 1, np.int64)
        self.starts[1:] = count_states(n_arms, horizon).cumsum()
        if self.starts[-1] * n_arms > SLOW:
            announce(f"BayesOptimal is solving {self.starts[-1]:,} states")
        words = np.frombuffer(hashlib.shake_128().digest(8 * horizon**2), "<u8")
        self.codes = (words >> 6).astype(np.int64).reshape(horizon, horizon)  # 32 of them add up
        self.codes[0, 0] = 0
        self.keys, self.values = np.zeros(self.starts[-1], np.int64), np.zeros(self.starts[-1])
        self._solve(self._list_states(n_arms), alpha, beta)

    def _layer(self, t: int) -> slice:
        return slice(self.starts[t], self.starts[t + 1])

    def _list_states(self, n_arms: int) -> list[np.ndarray]:
        """Fill in the keys. Returns each layer as (successes, failures) × arms × states."""
        layers = [np.zeros((2, n_arms, 1), np.uint8)]
        for t in range(1, self.horizon):
            s, f = layers[-1]
            others = self.keys[self._layer(t - 1)] - self.codes[s, f]
            after = others + np.array([self.codes[s + 1, f], self.codes[s, f + 1]])
            # The layer's size was counted, so this would fail if two states shared a key.
            self.keys[self._layer(t)], first = np.unique(after, return_index=True)
            outcome, arm, state = np.unravel_index(first, after.shape)
            layers.append(layers[-1][:, :, state])
            layers[-1][outcome, arm, np.arange(len(first))] += 1
        return layers

    def _solve(self, layers: list[np.ndarray], alpha: float, beta: float) -> None:
        for t in reversed(range(self.horizon)):
            keys, best = self.keys[self._layer(t)], self.values[self._layer(t)]
            left = self.horizon - t
            for s, f in zip(*layers.pop(), strict=True):
                p = (alpha + s) / (alpha + s + (beta + f))
                won, lost = self.ahead(keys, left, s, f) if left > 1 else (0, 0)
                np.maximum(best, p * (1 + won) + (1 - p) * lost, out=best)

    def key(self, successes: np.ndarray, failures: np.ndarray) -> int:
        return int(_cells(self.codes, successes, failures).sum())

    def ahead(self, key: Any, left: int, s: Any, f: Any) -> tuple[Any, Any]:
        """The values after a success and after a failure of an arm whose record is (s, f)."""
        t, others = self.horizon - left + 1, key - _cells(self.codes, s, f)
        start = self.starts[t]
        keys = self.keys[start : self.starts[t + 1]]
        won = start + np.searchsorted(keys, others + _cells(self.codes, s + 1, f))
        lost = start + np.searchsorted(keys, others + _cells(self.codes, s, f + 1))
        return self.values[won], self.values[lost]
