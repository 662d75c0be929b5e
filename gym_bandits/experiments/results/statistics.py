"""Tables of means, intervals and tests."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtr, stdtrit  # scipy.stats takes a second to import

from gym_bandits.experiments.results.outcome import Outcome

# All that a summary can have, whether or not its env does.
COLUMNS = (
    *(f"{total}{end}" for total in ("reward", "regret") for end in ("", "_low", "_high")),
    *("agent", "regret_q05", "regret_median", "regret_q95", "final_optimal"),
)


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return float(values.mean()), float(error)


def student(runs: Any, confidence: float = 0.95) -> Any:
    """How many standard errors an interval reaches to each side of a mean over `runs`."""
    if isinstance(confidence, str):
        raise ValueError(f"confidence must be a number. Did you mean measure={confidence!r}?")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, as 0.95 does, got {confidence}.")
    return stdtrit(runs - 1, (1 + confidence) / 2)


def interval(values: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """The mean, and the ends of its t interval."""
    mean, error = mean_and_error(values)
    half_width = float(student(len(values), confidence)) * error
    return mean, mean - half_width, mean + half_width


def summary(
    outcomes: Mapping[str, Outcome], confidence: float, measure: str | None
) -> pd.DataFrame:
    rows = _rows(list(outcomes.items()), confidence, measure)
    return pd.DataFrame(rows, pd.Index(list(outcomes), name="agent"))


def summary_by_point(
    points: list[dict[str, Any]],
    results: Sequence[Mapping[str, Outcome]],
    confidence: float,
    measure: str | None,
) -> pd.DataFrame:
    named = [pair for outcomes in results for pair in outcomes.items()]
    table = pd.DataFrame(_rows(named, confidence, measure))
    table.insert(0, "agent", [name for name, _ in named])
    for place, name in enumerate(points[0]):
        values = [point[name] for point, own in zip(points, results, strict=True) for _ in own]
        column = name
        while column in (*COLUMNS, *table) or (column != name and column in points[0]):
            column = f"setting_{column}"
        mixed = len({float if type(value) is int else type(value) for value in values}) > 1
        table.insert(place, column, pd.Series(values, dtype=object if mixed else None))
    return table


def _rows(
    named: list[tuple[str, Outcome]], confidence: float, measure: str | None
) -> list[dict[str, float]]:
    if measure is None:
        return [_row(outcome, confidence) for _, outcome in named]
    label = f"recorded_{measure}" if measure in ("agent", "missing") else measure
    columns, rows = (label, f"{label}_low", f"{label}_high"), []
    for values in _last_recorded(named, measure):
        row = dict(zip(columns, interval(values, confidence), strict=True))
        rows.append(row | {"missing": int(np.isnan(values).sum())})
    return rows


def _last_recorded(named: list[tuple[str, Outcome]], measure: str) -> list[np.ndarray]:
    """Each agent's value in every run at the last recorded pull, with NaN where there is none."""
    having = [outcome for _, outcome in named if measure in outcome.recorded]
    if not having and measure.removeprefix("total_") in ("reward", "regret"):
        totals = [getattr(each, f"total_{measure.removeprefix('total_')}") for _, each in named]
        if totals[0] is None:
            raise ValueError('This env reports no regret. Use measure="reward".')
        return totals
    if not having:
        recorded = sorted({name for _, outcome in named for name in outcome.recorded})
        raise ValueError(
            f"measure={measure!r} was not recorded, only {recorded}. Pass record={measure!r} to "
            "compare or sweep."
        )
    if any(outcome.recorded[measure].ndim != 2 for outcome in having):
        raise ValueError(f"measure must be one number in each run, and {measure} is an array.")
    check_same_pull(named, measure)
    return [
        o.recorded[measure][:, -1]
        if measure in o.recorded
        else np.full(len(o.total_reward), np.nan)
        for _, o in named
    ]


def check_same_pull(named: Iterable[tuple[str, Outcome]], measure: str) -> None:
    """Refuse to compare what joined results last recorded at different pulls.

    A sweep's points may differ in their horizon, and so may each be read at their own.
    """
    last, early = {}, False
    for name, outcome in named:
        if outcome.at is not None and measure in outcome.recorded:
            last[int(outcome.at[-1])] = name
            early |= bool(outcome.at[-1] != outcome.steps[-1])
    if early and len(last) > 1:
        pulls = " and ".join(f"pull {pull:,} for {name}" for pull, name in last.items())
        raise ValueError(f"{measure} was last recorded at {pulls}. Give all the same at=.")


def _row(outcome: Outcome, confidence: float) -> dict[str, Any]:
    row: dict[str, float] = {}
    for name, totals in ("reward", outcome.total_reward), ("regret", outcome.total_regret):
        if totals is not None:
            row[name], row[f"{name}_low"], row[f"{name}_high"] = interval(totals, confidence)
    if outcome.total_regret is not None:
        quantiles = np.quantile(outcome.total_regret, [0.05, 0.5, 0.95])
        row["regret_q05"], row["regret_median"], row["regret_q95"] = quantiles
    if outcome.optimal is not None and outcome.pulls is not None:
        row["final_optimal"] = outcome.optimal[-1]
    return row


def paired(results: Any, baseline: str, confidence: float, measure: str | None) -> pd.DataFrame:
    if measure is None:
        label = "total_reward" if results[baseline].total_regret is None else "total_regret"
        found = [getattr(outcome, label) for outcome in results.values()]
    else:
        label, found = measure, _last_recorded(list(results.items()), measure)
    values = dict(zip(results, found, strict=True))
    names, rows, missing = [name for name in results if name != baseline], [], []
    for name in names:
        differences = values[name] - values[baseline]
        test = *interval(differences, confidence), p_value(differences)
        if error := _table_error(results, results[name], results[baseline], label):
            test = _scheffe(differences, error, len(results.arm_errors), confidence)
        rows.append((label, *test))
        missing.append(int(np.isnan(differences).sum()))
    columns = ["measure", "difference", "low", "high", "p"]
    table = pd.DataFrame(rows, pd.Index(names, name="agent"), columns)
    table = table.assign(p_holm=holm(table["p"].to_numpy(float)))
    return table if measure is None else table.assign(missing=missing)


def _table_error(results: Any, one: Any, other: Outcome, measure: str) -> float:
    """The standard error that a table's uncertain means give to the difference of two agents.

    The difference is Σ d × mean over the arms, where d is the difference in pulls of that arm.
    """
    if measure in one.recorded:
        sums = {"cumulative_regret": one.at[-1], "simple_regret": 1, "pull.reward": 1}
        pulls = sums.get(measure, 0)  # anything else is not a sum of the arms' means
    else:
        pulls = results.horizon
    if not (results.arm_errors and pulls):
        return 0
    errors = np.array(results.arm_errors)
    if results.arm_names and pulls == results.horizon:
        return math.hypot(*(one.pulls - other.pulls) * errors)
    # The arms were shuffled, or these pulls were not counted by arm. So take the worst case: each
    # agent made all its pulls on one of the two most uncertain arms.
    return pulls * math.hypot(*np.sort(errors)[-2:])


def _scheffe(
    differences: np.ndarray, table_error: float, n_arms: int, confidence: float
) -> tuple[float, float, float, float]:
    """The mean, its interval and its p-value, from the noise of the runs and of the table.

    The agents chose d after seeing the table. Scheffé's interval holds for all d at once.
    """
    mean, error = mean_and_error(differences)

    def half_width(alpha: float) -> float:
        of_runs = stdtrit(len(differences) - 1, alpha / 2) * error
        return math.hypot(of_runs, math.sqrt(chdtri(n_arms - 1, alpha)) * table_error)

    # The p-value is the level at which the interval just reaches 0. Bisect for its logarithm.
    low, high = -100.0, 0.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if half_width(10**middle) >= abs(mean) else (low, middle)
    half = half_width(1 - confidence)
    return mean, mean - half, mean + half, math.nan if math.isnan(half) else 10**high


def p_value(differences: np.ndarray) -> float:
    """Two-sided, for a mean of 0. Runs that all differ alike leave no doubt either way."""
    mean, error = mean_and_error(differences)
    if error == 0:
        return float(mean == 0)
    return float(2 * stdtr(len(differences) - 1, -abs(mean / error)))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction: the i-th smallest of m is multiplied by m − i + 1."""
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def brief(table: pd.DataFrame) -> pd.DataFrame:
    """A summary as text, narrow enough for a terminal."""
    columns: dict[str, Any] = {}
    for name in ("reward", "regret"):
        if name in table:
            half_width = table[f"{name}_high"] - table[name]
            columns[f"total {name}"] = map(plus_minus, table[name], half_width)
    if "regret" in table:
        ends = zip(table["regret_q05"], table["regret_q95"], strict=True)
        columns["5% to 95% of runs"] = (f"{_number(low)} to {_number(high)}" for low, high in ends)
    if "final_optimal" in table:
        columns["final optimal"] = (
            "" if math.isnan(p) else f"{p:.1%}" for p in table["final_optimal"]
        )
    return pd.DataFrame({name: list(text) for name, text in columns.items()}, list(table.index))


def plus_minus(mean: float, half_width: float) -> str:
    if half_width < 1e-13 * abs(mean):  # the rounding error of equal totals
        half_width = 0
    return _number(mean) if math.isnan(half_width) else f"{_number(mean)} ± {_number(half_width)}"


def _number(value: float) -> str:
    return f"{value:,.1f}" if 1 <= abs(value) < 1e12 else f"{value:.2g}"
