"""Pooling reports in one fixed order, whatever order they arrive in."""

import copy
from collections.abc import Callable

import numpy as np

from gym_bandits.simulation.measurements import (
    CURVES,
    TOTALS,
    Report,
    curve_steps,
    measurements,
    pooled,
)

SHARD_PULLS = 2**18
MAX_SHARD = 2**14
TOLERANCE = 1e-9  # for the last bits, which differ between machines' mathematical libraries


def shard_size(horizon: int) -> int:
    """How many consecutive runs are pooled first.

    It fixes the order of rounding, so it may depend on nothing but the horizon.
    """
    return max(1, min(SHARD_PULLS // horizon, MAX_SHARD))


class Ledger:
    """One agent's finished runs.

    Runs are pooled into their shard in order, and shards into the total in order. So the rounding
    does not depend on how the work was cut up. A piece that comes early waits for its turn.
    """

    def __init__(self, runs: int, horizon: int, n_arms: int, rows: tuple[int, int]) -> None:
        """`rows` is the shape of what one run records."""
        self.runs, self.n_arms = runs, n_arms
        self.shard, self.steps = shard_size(horizon), curve_steps(horizon)
        self.next = 0  # the first run that is not pooled
        self.moments = np.zeros((2, len(CURVES), len(self.steps)))  # of all whole shards
        self.partial = np.zeros_like(self.moments)  # of the shard in progress
        self.waiting: dict[int, tuple[int, np.ndarray]] = {}  # by first run: size and moments
        self.totals = np.zeros((len(TOTALS), runs))
        self.recorded = np.zeros((runs, *rows))
        self.pulls = np.zeros(n_arms or 1, np.int64)
        self.consistent = True  # False if Ctrl-C struck inside `add`

    @property
    def finished(self) -> int:
        return self.next + sum(size for size, _ in self.waiting.values())

    def add(self, report: Report) -> None:
        self.consistent = False
        stop = report.first + len(report.totals)
        self.totals[:, report.first : stop] = report.totals.T
        self.recorded[report.first : stop] = report.recorded
        self.pulls += report.pulls
        for first, moments in zip(
            range(report.first, stop, report.group), report.moments, strict=True
        ):
            self.waiting[first] = min(report.group, stop - first), moments
        while self.next in self.waiting:
            size, moments = self.waiting.pop(self.next)
            before = self.next % self.shard
            self.partial = _pool(self.partial, moments, before, size)
            self.next += size
            if self.next % self.shard == 0 or self.next == self.runs:
                size += before
                self.moments = _pool(self.moments, self.partial, self.next - size, size)
        self.consistent = True

    def measurements(self) -> dict[str, np.ndarray]:
        """The curves, totals and pulls of the finished runs."""
        runs, moments = 0, self.moments
        for size, piece in self._pieces():
            runs, moments = runs + size, _pool(moments, piece, runs, size)
        pulls = {"pulls": self.pulls / runs} if self.n_arms else {}
        totals = self.totals if runs == self.runs else self.totals[:, self.is_done()]
        return measurements(moments, totals, self.steps) | pulls | {"steps": self.steps}

    def _pieces(self) -> list[tuple[int, np.ndarray]]:
        """The number of runs and the moments of each piece that is not pooled with another."""
        partial = self.next % self.shard if self.next < self.runs else 0
        pieces = (self.next - partial, self.moments), (partial, self.partial)
        return [(size, moments) for size, moments in (*pieces, *self.waiting.values()) if size]

    def is_done(self) -> np.ndarray:
        """Whether each run is finished."""
        finished = np.zeros(self.runs, bool)
        for first, stop in self.done():
            finished[first:stop] = True
        return finished

    def done(self) -> list[tuple[int, int]]:
        """The ranges of runs that are finished. The first may be empty."""
        pieces = sorted((first, first + size) for first, (size, _) in self.waiting.items())
        return [(0, self.next), *pieces]

    def sums(self) -> np.ndarray:
        """Each curve, summed over the finished runs."""
        return sum((size * m[0] for size, m in self._pieces()), np.zeros_like(self.moments[0]))

    def gaps(self) -> list[tuple[int, int]]:
        """The ranges of runs that are still to do."""
        firsts, stops = zip(*self.done(), strict=True)
        return [(a, b) for a, b in zip(stops, [*firsts[1:], self.runs], strict=True) if a < b]

    def arrays(self) -> dict[str, np.ndarray]:
        pieces, reach = sorted(self.waiting.items()), self.done()[-1][1]
        recorded = {"recorded": self.recorded[:reach]} if self.recorded.size else {}
        return recorded | {
            "next": np.array(self.next),
            "moments": np.array([self.moments, self.partial, *(m for _, (_, m) in pieces)]),
            "waiting": np.array([(first, size) for first, (size, _) in pieces], np.int64),
            "totals": self.totals[:, :reach],
            "pulls": self.pulls,
        }

    def restore(self, read: Callable[..., np.ndarray]) -> None:
        """`read(name, shape, kind)` gives each of `arrays`, if it has that shape and kind."""
        self.next = reach = int(read("next", (), "i"))
        pieces = read("waiting", (range(self.runs), 2), "i").tolist()
        for first, size in pieces:
            if first < max(reach, self.next + 1) or not 0 < size <= self.shard - first % self.shard:
                raise ValueError("its finished runs overlap")
            reach = first + size
        if not 0 <= self.next <= reach <= self.runs:
            raise ValueError(f"its finished runs are not among the job's {self.runs:,}")
        moments = read("moments", (2 + len(pieces), *self.moments.shape), "f")
        self.moments[:], self.partial[:], *waiting = moments
        self.waiting = {first: (size, m) for (first, size), m in zip(pieces, waiting, strict=True)}
        self.totals[:, :reach] = read("totals", (len(TOTALS), reach), "f")
        self.pulls[:] = read("pulls", self.pulls.shape, "i")
        if self.recorded.size:
            self.recorded[:reach] = read("recorded", self.recorded[:reach].shape, "f")


class Differs(Exception):
    """A run gave other numbers than before."""


class Replay(Ledger):
    """Repeats a ledger's first `count` finished runs, and compares their totals and recordings.

    If these are all of them, it also compares the curves, which mind the order of the pulls.
    """

    def __init__(self, ledger: Ledger, count: int) -> None:
        vars(self).update(vars(ledger), waiting={}, next=0)
        self.ranges, self.left, self.unexplained = [], ledger.finished, ledger.sums()
        self.slack = TOLERANCE * np.abs(self.unexplained).max(axis=1, keepdims=True)
        for first, stop in ledger.done():
            if size := min(stop - first, count):
                self.ranges.append((first, first + size))
                count -= size

    def gaps(self) -> list[tuple[int, int]]:
        return self.ranges

    def add(self, report: Report) -> None:
        self.report, runs = report, len(report.totals)
        stored = self.totals[:, report.first : report.first + runs].T
        best = stored[:, TOTALS.index("total_best")]  # filled in where the file has none
        np.copyto(best, report.totals[:, TOTALS.index("total_best")], where=np.isnan(best))
        same = np.isclose(report.totals, stored, rtol=TOLERANCE, atol=0, equal_nan=True)
        for i, which in np.argwhere(~same)[:1]:
            raise Differs(
                f"the {TOTALS[which]} of run {report.first + i} is "
                f"{report.totals[i, which]:.10g}, not {stored[i, which]:.10g}"
            )
        kept = self.recorded[report.first : report.first + runs]
        same = np.isclose(report.recorded, kept, rtol=TOLERANCE, atol=0, equal_nan=True)
        for i in np.flatnonzero(~same.all(axis=(1, 2)))[:1]:
            raise Differs(f"what run {report.first + i} records has changed")
        sizes = np.diff([*range(0, runs, report.group), runs])
        self.unexplained = self.unexplained - np.tensordot(sizes, report.moments[:, 0], 1)
        self.left -= runs
        if self.left == 0 and (np.abs(self.unexplained) > self.slack).any():
            raise Differs("the curves of its finished runs have changed")

    def again(self) -> "Replay":
        """A replay that expects what this one found when it differed."""
        twin, first, totals = copy.copy(self), self.report.first, self.report.totals
        twin.ranges, twin.totals = [(first, first + len(totals))], self.totals.copy()
        twin.totals[:, first : first + len(totals)], twin.left = totals.T, 0
        twin.recorded = self.recorded.copy()
        twin.recorded[first : first + len(totals)] = self.report.recorded
        return twin


def _pool(moments: np.ndarray, other: np.ndarray, n: int, other_n: int) -> np.ndarray:
    if n == 0:
        return other
    return np.array(pooled(moments[0], moments[1], other[0], other[1], n, other_n))
