"""What is measured, and how runs are pooled. The same code runs in Python and compiled."""

from typing import Any, NamedTuple

import numpy as np

from gym_bandits.simulation.run import Run

MAX_POINTS = 10_000
CURVES = ("reward", "optimal", "cumulative_regret")
TOTALS = ("total_reward", "total_regret", "total_best")
REWARD, OPTIMAL, REGRET = range(len(CURVES))
# A signal is an array that a task shares with whoever waits for it. Its entries are a request to
# stop, the task's pulls so far, its current run, that run's next pull (from 1, or 0 before the run
# has started), and the number of pulls after which a run pauses (0 for never).
STOP, PULLS, RUN, NEXT, SLICE = range(5)


class Report(NamedTuple):
    """The measurements of consecutive runs from `first`, pooled in pieces of `group` runs."""

    first: int
    group: int
    moments: np.ndarray  # pieces × (mean, squares) × curves × points
    totals: np.ndarray  # runs × totals
    pulls: np.ndarray
    steps: np.ndarray
    curves: np.ndarray  # of the run in progress
    recorded: np.ndarray  # runs × chosen pulls × numbers
    pace: int = 1  # how many runs like these fit into a task's time
    compile_errors: tuple[str, ...] = ()  # why the runs were made in the step loop after all

    @classmethod
    def blank(
        cls,
        first: int,
        runs: int,
        group: int,
        horizon: int,
        n_arms: int,
        rows: tuple[int, int] = (0, 0),
    ) -> "Report":
        """`rows` is the shape of what one run records."""
        steps = curve_steps(horizon)
        curves, totals = np.zeros((len(CURVES), len(steps))), np.zeros((runs, len(TOTALS)))
        moments = np.zeros((-(-runs // group), 2, *curves.shape))
        pulls, recorded = np.zeros(n_arms or 1, np.int64), np.zeros((runs, *rows))
        return cls(first, group, moments, totals, pulls, steps, curves, recorded)

    def cut(self, runs: int, pace: int) -> "Report":
        """The report of a task that stopped after this many runs."""
        kept = {"moments": -(-runs // self.group), "totals": runs, "recorded": runs}
        arrays: Any = {  # copies let go of the rest
            name: getattr(self, name)[:length].copy()
            for name, length in kept.items()
            if length < len(getattr(self, name))
        }
        return self._replace(**arrays, steps=np.zeros(0), curves=np.zeros(0), pace=pace)


def curve_steps(horizon: int) -> np.ndarray:
    """The pull at which each point of a curve ends."""
    width = -(-horizon // MAX_POINTS)
    return np.minimum(np.arange(width, horizon + width, width, dtype=np.int64), horizon)


def new_signal() -> np.ndarray:
    return np.zeros(16, np.int64)  # long enough that two threads' words share no cache line


def record(run: Run, report: Report, i: int, signal: np.ndarray) -> bool:
    """Make a run's pulls, and add it to the report as its i-th. Return whether it is over.

    After `signal[SLICE]` pulls it returns False, and the next call goes on from there.
    A point holds the reward and the optimal pulls since the point before, and the regret so far.
    """
    steps, curves, pulls = report.steps, report.curves, report.pulls
    signal[RUN], t = i, max(int(signal[NEXT]) - 1, 0)
    if not signal[NEXT]:
        run.world.start()
    horizon, point = int(steps[-1]), t // int(steps[0])
    until = min(horizon, t + int(signal[SLICE])) if signal[SLICE] else horizon
    total_reward, total_regret, rewards, optimal = 0.0, 0.0, 0.0, 0
    if t:
        total_reward, total_regret = float(report.totals[i, 0]), float(report.totals[i, 1])
        rewards, optimal = float(curves[REWARD, point]), int(curves[OPTIMAL, point])
    while t < until and not signal[STOP]:
        action, reward, regret = run.pull()
        t += 1
        rewards += reward
        optimal += regret == 0
        total_regret += regret
        if t == steps[point]:
            curves[REWARD, point] = rewards
            curves[OPTIMAL, point] = optimal
            curves[REGRET, point] = total_regret
            point, total_reward, rewards, optimal = point + 1, total_reward + rewards, 0.0, 0
        run.recorder.count(action, reward)
        if run.recorder.is_due(t):
            run.recorder.write(run, (action, reward, total_regret), report.recorded[i])
        signal[PULLS] += 1
        run.actions.count(action, pulls)
    report.totals[i, 0], report.totals[i, 1] = total_reward, total_regret
    if t < horizon and not signal[STOP]:
        signal[NEXT], curves[REWARD, point], curves[OPTIMAL, point] = t + 1, rewards, optimal
        return False
    finish(run, report, i)
    signal[NEXT] = 0
    return True


def finish(run: Run, report: Report, i: int) -> None:
    """Pool the curves of a run whose pulls are all made."""
    curves = report.curves
    if not run.world.has_optimal:
        curves[OPTIMAL, :] = np.nan
    report.totals[i, 2] = run.world.total_best(report.totals[i, 1])
    add_run(report.moments[i // report.group], curves, i % report.group)


def add_run(moments: np.ndarray, curves: np.ndarray, n: int) -> None:
    moments[:] = pooled(moments[0], moments[1], curves, 0.0, n, 1)


def pooled(
    mean: Any, squares: Any, other_mean: Any, other_squares: Any, n: int, other_n: int
) -> tuple[Any, Any]:
    """Two samples' mean and sum of squared deviations, as one. Chan, Golub and LeVeque, 1979.

    Unlike a plain sum of squares, this stays exact when the mean dwarfs the spread.
    """
    share = other_n / (n + other_n)
    gap = other_mean - mean
    return mean + gap * share, squares + other_squares + gap * gap * (n * share)


def measurements(moments: np.ndarray, totals: np.ndarray, steps: np.ndarray) -> dict[str, Any]:
    """Each curve with its standard error, and each total, by name."""
    runs, (mean, squares) = totals.shape[1], moments
    error = np.sqrt(squares / (runs * (runs - 1))) if runs > 1 else np.full_like(squares, np.nan)
    widths = np.ones_like(mean)
    widths[[REWARD, OPTIMAL]] = np.diff(steps, prepend=0)
    names = [*CURVES, *(f"{curve}_se" for curve in CURVES), *TOTALS]
    found = dict(zip(names, [*(mean / widths), *(error / widths), *totals], strict=True))
    if np.isnan(found["total_best"]).any():
        del found["total_best"]
    if np.isnan(mean[REGRET]).any():  # the env reports none
        return {name: array for name, array in found.items() if "reward" in name}
    lacking = ("optimal", "optimal_se") if np.isnan(mean[OPTIMAL]).any() else ()
    return {name: array for name, array in found.items() if name not in lacking}
