"""Recorded rewards: a column for each arm, a row for each visitor, or rows of totals."""

import re
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data import misreadings
from gym_bandits.data.cells import (
    DATES,
    DURATIONS,
    NUMBER_LIKE,
    SYMBOL,
    compact_dates,
    describe_cell,
    exact_quantities,
    listed,
)
from gym_bandits.data.columns import ColumnErrors, is_named_as_id, usable_columns, wanted_columns
from gym_bandits.data.dataset import MAX_REWARD, Rewards, SuccessRates
from gym_bandits.data.encoding import encode_arms
from gym_bandits.data.reading import FORMS, Table, open_table, warn_of_dropped_rows
from gym_bandits.data.totals import TOTAL, check_no_total_arm, total_rows
from gym_bandits.introspection import warn

TIME = r"(?i)(.*[ _.-])?(date|datetime|timestamp)|time|day|week|month|year"
LAYOUTS = (
    "Name the columns of rewards, one for each arm, with reward_column=[...]. If each row is a "
    "visitor, pass arm_column= and reward_column=."
)
AS_TOTALS = "pass trials_column={name!r} to KArmed-v0, with arm_column= and reward_column="


def load_rewards(
    data: object,
    arm_column: Any,
    reward_column: Any,
    header: bool | None,
    trials_column: Any = None,
    missing: Any = None,
    minimize: bool | None = None,
) -> Rewards | SuccessRates:
    """Read a file or a DataFrame, as `KArmed-v0` is given them.

    >>> table = load_rewards(pd.DataFrame({"B": [0, 1], "A": ["yes", "yes"]}), None, None, None)
    >>> table.names, table.means.tolist()
    (('B', 'A'), [0.5, 1.0])
    """
    wanted, expected = wanted_columns("reward_column", reward_column), f"data must be {FORMS}"
    by_row = arm_column is not None or trials_column is not None
    if by_row:
        if len(wanted) > 1:
            raise ValueError(f"With arm_column, reward_column is one name, got {reward_column!r}.")
        wanted = [("arm_column", arm_column), *(wanted or [("reward_column", None)])]
        wanted += [] if trials_column is None else [("trials_column", trials_column)]
    table = open_table(data, wanted, header, expected)
    if trials_column is not None:
        return _of_totals(table, missing, minimize)
    if by_row:
        return read_visits(table, missing, minimize, AS_TOTALS)[-1]
    return _of_columns(table, reward_column is not None, missing, minimize)


def read_visits(
    table: Table, missing: Any, minimize: bool | None, remedy: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Rewards]:
    """Read a table that has a row for each visitor.

    Args:
        table: The table, whose first two wanted columns hold the arms and the rewards.
        missing: What a blank reward means: 0, "drop", or None to refuse it.
        minimize: Whether to negate the rewards, or None to refuse a column of costs.
        remedy: What to do if the rows are totals. `{name}` stands for the column of trials.

    Returns:
        The positions of the rows that are used, their arms, their rewards, and the rewards by arm.
    """
    rows, arms, names, values = _by_row(table, 1, read_amounts)
    reward = table.frame.iloc[rows, [table.places[1]]]
    rewards = _filled(reward, values, missing)[:, 0]
    paid = ~np.isnan(rewards)
    rows, arms, rewards = rows[paid], arms[paid], rewards[paid]
    counts = np.bincount(arms, None, len(names))
    _check_every_arm(counts, names, f"reward in {reward.columns[0]!r}")
    misreadings.check_not_totals(_unused(table, rows), reward.columns[0], rewards, remedy)
    rewards = _signed(rewards, list(reward.columns), minimize)
    each = np.split(rewards[np.argsort(arms)], counts.cumsum()[:-1])
    return rows, arms, rewards, Rewards.of(each, names)


def _by_row(
    table: Table, width: int, read: Callable[[pd.Series, str | None], np.ndarray]
) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """The rows that are data, their arms, the arms' names, and `width` columns of their numbers."""
    frame, places, decimal = table
    arm, errors, columns = frame.iloc[:, places[0]], ColumnErrors(), []
    for name, column in frame.iloc[:, places[1 : 1 + width]].items():
        if column.dtype.kind == "O" and arm.hasnans:  # a row without an arm may hold a note
            column = column.where(arm.notna() | column.astype(str).str.fullmatch(NUMBER_LIKE))
        with errors.of(name):
            columns.append(read(column, decimal))
    errors.check()
    values = np.column_stack(columns)
    rows = np.flatnonzero(~total_rows(frame, values, arm))
    arms, names = encode_arms(arm.iloc[rows], decimal, totals=width > 1)
    rows = rows[warn_of_dropped_rows(arms >= 0, f"arm in {arm.name!r}")]
    return rows, arms[arms >= 0], names, values[rows]


def _unused(table: Table, rows: np.ndarray) -> pd.DataFrame:
    return table.frame.iloc[rows, np.delete(np.arange(table.frame.shape[1]), table.places)]


def _filled(
    columns: pd.DataFrame, values: np.ndarray, missing: Any, harmless: Any = False
) -> np.ndarray:
    """Apply `missing` to the columns' numbers. Blanks that are to be dropped stay NaN."""
    if isinstance(missing, bool) or missing not in (None, 0, "drop"):
        raise ValueError(f"missing must be 0 or 'drop', got {missing!r}.")
    if missing is None and (blank := np.isnan(values) & ~np.asarray(harmless)).any():
        row, at = np.argwhere(blank)[0]
        raise ValueError(
            f"{describe_cell(columns.iloc[:, at], row)}, and {blank.sum():,} of "
            f"{blank.size:,} rewards are blank. If a blank means that nothing was earned, pass "
            "missing=0. If the reward is unknown, pass missing='drop' to leave it out."
        )
    return np.nan_to_num(values) if missing == 0 else values


def _signed(rewards: np.ndarray, names: list[str], minimize: bool | None) -> np.ndarray:
    if minimize is None:
        misreadings.check_not_costs(names, np.nanmax(rewards))
    elif not isinstance(minimize, bool | np.bool_):
        raise ValueError(f"minimize must be True or False, got {minimize!r}.")
    return 0 - rewards if minimize else rewards  # -rewards would turn 0 into -0


def _check_every_arm(counts: np.ndarray, names: list[str], what: str) -> None:
    if empty := [names[i] for i in np.flatnonzero(counts == 0)]:
        raise ValueError(f"There is no {what} for {listed(empty)}. Remove those from the table.")


def _of_totals(table: Table, missing: Any, minimize: bool | None) -> SuccessRates:
    """Sum each arm's successes and trials. A sale may come on a later day than its visit."""
    padded = table.frame.iloc[:, table.places[1]].dropna().astype(str).str.contains(r"[.,]000\s*$")
    rows, arms, names, values = _by_row(table, 2, partial(_counts, padded=padded.all()))
    columns = table.frame.iloc[rows, table.places[1:]]
    won, tried = columns.columns
    misreadings.check_successes(won, values[:, 0])
    idle = np.nansum(values, axis=1) == 0  # such a row adds nothing, whatever its blanks mean
    successes, trials = _filled(columns, values[:, :1], missing, idle[:, None])[:, 0], values[:, 1]
    if (wrong := (trials % 1 > 0) | (np.isnan(trials) & ~idle & (missing != "drop"))).any():
        raise ValueError(
            f"{describe_cell(columns[tried], wrong.argmax())}, and trials are a whole number. "
            "Correct it. To leave out rows with blanks, pass missing='drop'."
        )
    known = ~np.isnan(successes + trials)
    successes, trials = (np.bincount(arms, np.where(known, n, 0)) for n in (successes, trials))
    if not (shown := successes + trials > 0).all() and shown.sum() >= 2:  # as paused campaigns are
        warn(f"Left out {listed(list(compress(names, ~shown)))}, with no trial in {tried!r}.")
        successes, trials, names = successes[shown], trials[shown], list(compress(names, shown))
    _check_every_arm(trials, names, f"trial in {tried!r}")
    check_no_total_arm(table.frame.iloc[:, table.places[0]], names, np.c_[successes, trials])
    if (rates := successes / trials).max() > 1:
        arm = rates.argmax()
        raise ValueError(
            f"Arm {names[arm]!r} has {successes[arm]:,g} successes in {won!r}, which is more than "
            f"its {trials[arm]:,.0f} trials in {tried!r}. Are the columns swapped? If a trial can "
            "pay more than 1, give a row for each visitor."
        )
    return SuccessRates(_signed(rates, [won], minimize), trials, tuple(names))


def _counts(column: pd.Series, decimal: str | None, padded: bool) -> np.ndarray:
    """A number of at least 0, or NaN, for each row.

    The mark in 1,820 or 1.000 groups thousands, unless the successes are `padded`, as in 50.000.
    """
    texts = column.astype(str)
    if decimal is None and column.dtype.kind == "O" and not padded:
        grouped = texts.str.extract(r"^\s*[1-9]\d{0,2}([.,])\d{3}\s*$")[0]
        decimal = next(("." if mark == "," else "," for mark in grouped.dropna()), None)
    counts = read_amounts(column, decimal)
    if (wrong := (counts < 0) | texts.str.contains(SYMBOL, na=False).to_numpy()).any():
        raise ValueError(
            f"{describe_cell(column, wrong.argmax())}, and a count is a number of at least 0, "
            f"without a unit. {misreadings.NO_REVENUE}"
        )
    return counts


def read_amounts(column: pd.Series, decimal: str | None) -> np.ndarray:
    """A number or NaN for each row. Yes is 1, and 5% is 0.05."""
    values, unit, *_ = exact_quantities(column, decimal)
    if unit in (DATES, DURATIONS):
        raise ValueError(f"Column {column.name!r} holds {unit}, and must hold numbers.")
    if (huge := np.abs(values) > MAX_REWARD).any():
        cell = describe_cell(column, huge.argmax())
        raise ValueError(f"{cell}, and the limit is ±{MAX_REWARD:g}.")
    return values / 100 if unit == "%" else values


def _of_columns(table: Table, chosen: bool, missing: Any, minimize: bool | None) -> Rewards:
    """Columns that were `chosen` are arms, whatever they look like."""
    frame = table.frame.iloc[:, table.places] if chosen else usable_columns(table.frame)
    names, errors, values = list(frame.columns), ColumnErrors(), np.full(frame.shape, np.nan)
    if len(names) < 2:
        raise ValueError(f"A bandit needs two arms or more, got {names}. {LAYOUTS}")
    for at, (name, column) in enumerate(frame.items()):
        with errors.of(name):
            values[:, at] = read_amounts(column, table.decimal)
            known = values[~np.isnan(values[:, at]), at]
            if not len(known) and not (chosen and missing == 0):
                raise ValueError(f"Column {name!r} has no reward.")
            if not chosen and (kind := _other_kind(name, known)):
                raise ValueError(f"Column {name!r} looks like {kind}, and not like an arm.")
    errors.check(LAYOUTS)
    rows = np.flatnonzero(~total_rows(table.frame, values, None))
    frame, blank = frame.iloc[rows], np.isnan(values[rows])
    gaps = frame.index.name == "line" and (np.diff(frame.index) > 1).any()
    if missing == 0 and gaps and blank.any() and table.frame.shape[1] == len(names):
        raise ValueError("The file has empty rows. Remove them, or write 0 if they are rewards.")
    padding = np.logical_and.accumulate(blank[::-1])[::-1]
    values = _filled(frame, values[rows], missing, padding)
    _check_every_arm(np.sum(~np.isnan(values), axis=0), names, "reward")
    if chosen:
        misreadings.check_not_totals(_unused(table, rows), "", np.fmax.reduce(values, 1), AS_TOTALS)
    else:
        misreadings.check_not_visitors(names, np.nanmax(values, axis=0))
    return Rewards.of([own[~np.isnan(own)] for own in _signed(values, names, minimize).T], names)


def _other_kind(name: str, values: np.ndarray) -> str | None:
    """Whole numbers count rows if they only rise, or if they fill a range without a repeat."""
    if re.fullmatch(TOTAL, name) or name == "All":  # as in a pivot table of pandas
        return "a total"
    if re.fullmatch(TIME, name) or compact_dates(values) is not None:
        return "a date"
    counts = len(values) > 5 and (values % 1 == 0).all()
    counts = counts and ((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
    return "an ID" if counts or is_named_as_id(name, values) else None
