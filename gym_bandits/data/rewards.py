"""Recorded rewards: a column for each arm, a row for each visitor, or rows of totals."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.cells import (
    DATES,
    DURATIONS,
    NotANumber,
    compact_dates,
    describe_cell,
    exact_quantities,
    listed,
)
from gym_bandits.data.columns import (
    ColumnErrors,
    is_named_as_id,
    wanted_columns,
    warn_of_costs,
    warn_of_totals,
    warn_of_visitors,
    without_saved_index,
)
from gym_bandits.data.dataset import MAX_REWARD, Rates, Rewards
from gym_bandits.data.encoding import encode_arms
from gym_bandits.data.reading import FORMS, open_table, warn_of_dropped_rows
from gym_bandits.introspection import warn

TIME = r"(?i)(.*[ _.-])?(date|datetime|timestamp)|time|day|week|month|year"
LAYOUTS = (
    "Name the columns of rewards, one for each arm, with reward_column=[...]. If each row is a "
    "visitor, pass arm_column= and reward_column=."
)
BLANKS = "If a blank or a dash means no reward, fill it with 0."
TOTALS = (
    "Each row holds the number of successes (reward_column) out of its trials (trials_column). "
    "Totals of revenue hide how much visitors vary, so for revenue give a row for each visitor."
)


def load_rewards(
    data: object,
    arm_column: Any,
    reward_column: Any,
    header: bool | None,
    trials_column: Any = None,
) -> Rewards | Rates:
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
    frame, places, decimal = open_table(data, wanted, header, expected)
    if by_row:
        arm, reward, *trials = (frame.iloc[:, at] for at in places)
        if trials:
            return _of_totals(arm, reward, trials[0], decimal)
        table = read_visits(arm, reward, decimal, "reward_column")[-1]
    else:
        chosen = reward_column is not None
        table = _of_columns(frame.iloc[:, places] if chosen else frame, decimal, chosen)
    if places:
        remedy = "pass trials_column={name!r} to KArmed-v0, with arm_column= and reward_column="
        warn_of_totals(frame.columns.delete(places), table.noise is None, remedy)
    else:
        warn_of_visitors(list(table.names))
    return table


def read_visits(
    arm: pd.Series, reward: pd.Series, decimal: str | None, argument: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Rewards]:
    """Read a table that has a row for each visitor.

    Args:
        arm: The column of arms.
        reward: The column of rewards.
        decimal: The file's decimal mark, if it is known.
        argument: The name of the argument that chose `reward`, for messages.

    Returns:
        A mask of the rows that have both an arm and a reward, those rows' arms, their rewards, and
        the rewards grouped by arm.
    """
    errors, present = ColumnErrors(), arm.notna().to_numpy()
    with errors.of(arm.name):
        arms, names = encode_arms(arm, decimal)
        present = warn_of_dropped_rows(arms >= 0, f"arm in {arm.name!r}")
    rewards = np.full(len(arm), np.nan)
    with errors.of(reward.name):
        rewards[present] = _rewards(reward.iloc[present], decimal)
    errors.check()
    paid = ~np.isnan(rewards)
    if empty := [names[i] for i in np.flatnonzero(np.bincount(arms[paid], None, len(names)) == 0)]:
        raise ValueError(
            f"There is no reward for {listed(empty)} in {argument}={reward.name!r}. Remove those "
            "rows, or write 0 where nothing was earned."
        )
    warn_of_dropped_rows(paid[present], f"reward in {reward.name!r}", BLANKS)
    arms, rewards = arms[paid], rewards[paid]
    warn_of_costs([str(reward.name)], rewards.max())
    each = np.split(rewards[np.argsort(arms)], np.bincount(arms).cumsum()[:-1])
    return paid, arms, rewards, Rewards.of(each, names)


def _of_totals(arm: pd.Series, won: pd.Series, tried: pd.Series, decimal: str | None) -> Rates:
    """Sum each arm's successes and trials."""
    arms, names = encode_arms(arm, decimal, totals=True)
    present, errors = warn_of_dropped_rows(arms >= 0, f"arm in {arm.name!r}"), ColumnErrors()
    arms, won, tried = arms[present], won.iloc[present], tried.iloc[present]
    with errors.of(won.name):
        successes = _counts(won, decimal)
    with errors.of(tried.name):
        trials = _counts(tried, decimal)
    errors.check()
    if (above := successes > trials).any():
        row = int(above.argmax())
        raise ValueError(
            f"{describe_cell(won, row, won.iloc[row])}, which is more than its "
            f"{trials[row]:,.0f} trials "
            f"in {tried.name!r}. {TOTALS}"
        )
    whole = warn_of_dropped_rows(
        ~np.isnan(successes + trials), f"count in {won.name!r} or {tried.name!r}", BLANKS
    )
    successes, trials = (
        np.bincount(arms[whole], n[whole], len(names)) for n in (successes, trials)
    )
    if untried := [names[i] for i in np.flatnonzero(trials == 0)]:
        raise ValueError(
            f"There is no trial of {listed(untried)} in trials_column={tried.name!r}. "
            "Remove those rows."
        )
    warn_of_costs([str(won.name)], successes.max(), "negate it: count the trials without one")
    return Rates(successes / trials, trials, tuple(names))


def _counts(column: pd.Series, decimal: str | None) -> np.ndarray:
    """A whole number or NaN for each row."""
    if decimal is None and column.dtype.kind == "O":
        # A count has no fraction, so the mark in 1,820 or 1.820 separates thousands.
        grouped = column.astype(str).str.extract(r"^\s*[1-9]\d{0,2}([.,])(?!000)\d{3}\s*$")[0]
        decimal = next(("." if mark == "," else "," for mark in grouped.dropna()), None)
    counts = _rewards(column, decimal)
    if (wrong := (counts < 0) | (counts % 1 > 0)).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"{describe_cell(column, row, column.iloc[row])}, and a count is a whole "
            "number of at least "
            f"0. {TOTALS}"
        )
    return counts


def read_amounts(column: pd.Series, decimal: str | None) -> np.ndarray:
    """A number or NaN for each row. Yes is 1, and 5% is 0.05."""
    values, unit, *_ = exact_quantities(column, decimal)
    if unit in (DATES, DURATIONS):
        raise ValueError(f"Column {column.name!r} holds {unit}, and must hold numbers.")
    if (huge := np.abs(values) > MAX_REWARD).any():
        row = int(huge.argmax())
        raise ValueError(
            f"{describe_cell(column, row, values[row])}, and the limit is ±{MAX_REWARD:g}."
        )
    return values / 100 if unit == "%" else values


def _rewards(column: pd.Series, decimal: str | None) -> np.ndarray:
    try:
        return read_amounts(column, decimal)
    except NotANumber as error:
        raise ValueError(f"{error} {BLANKS}") from None


def _of_columns(frame: pd.DataFrame, decimal: str | None, chosen: bool) -> Rewards:
    """Columns that were `chosen` are arms, whatever they look like."""
    frame, errors, each = frame if chosen else without_saved_index(frame), ColumnErrors(), {}
    if frame.shape[1] < 2:
        raise ValueError(f"A bandit needs two arms or more, got {list(frame.columns)}. {LAYOUTS}")
    for name, column in frame.items():
        with errors.of(name):
            values = _rewards(column, decimal)
            each[name] = values = values[~np.isnan(values)]
            if not len(values):
                raise ValueError(f"Column {name!r} has no reward.")
            if not chosen and (kind := _other_kind(name, values)):
                raise ValueError(f"Column {name!r} looks like {kind}, and not like an arm.")
    errors.check(LAYOUTS)
    gaps = {name: len(frame) - len(values) for name, values in each.items()}
    if any(gaps.values()):
        warn(
            f"Dropped {sum(gaps.values()):,} of {frame.size:,} rewards, which are missing in "
            f"{listed([name for name in gaps if gaps[name]], 5)}. {BLANKS}"
        )
    table = Rewards.of(list(each.values()), list(each))
    warn_of_costs(list(each), table.values.max())
    return table


def _other_kind(name: str, values: np.ndarray) -> str | None:
    """Whole numbers count rows if they only rise, or if they fill a range without a repeat."""
    if re.fullmatch(TIME, name) or compact_dates(values) is not None:
        return "a date"
    counts = len(values) > 5 and (values % 1 == 0).all()
    counts = counts and ((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
    return "an ID" if counts or is_named_as_id(name, values) else None
