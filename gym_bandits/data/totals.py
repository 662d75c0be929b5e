"""Find the rows of totals and subtotals that spreadsheets and dashboards add to a table."""

from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.cells import AS_CATEGORIES, Cells, describe_cell, is_declared
from gym_bandits.introspection import warn

# "Total Care" may be an arm, so any other label with the word counts only if its row is a sum.
TOTAL = r"(?i)\s*(grand |sub-?|account |overall )?totals?\s*([:(-].*|(for|of) .*)?"
ROUNDING = 0.005  # the relative error of a sum of rounded fractions
MANY = 10  # so many rows do not add up to another by chance


def total_rows(frame: pd.DataFrame, values: np.ndarray, arm: pd.Series | None) -> np.ndarray:
    """A mask of the rows that are totals. A row that may or may not be one is an error.

    Args:
        frame: The table. Its index and its first column may label a total, as `arm` may.
        values: The numbers that will be used, as rows × columns.
        arm: Each row's arm, or None if each column is an arm.
    """
    says, named, blank = np.zeros((3, len(frame)), bool)
    for labels in frame.index.to_series(), frame.iloc[:, 0], arm:
        if labels is not None and labels.dtype.kind == "O":
            found = labels.astype(str).str.contains("total", case=False, na=False).to_numpy()
            says |= found
            texts = labels[found].astype(str)
            # A label that recurs is an arm's name, unless its rows prove to be subtotals.
            rare = texts.map(texts.value_counts()) <= 2
            named[found] |= (texts.str.fullmatch(TOTAL) & rare).to_numpy(bool)
    if arm is not None:
        cells = Cells.of(arm)
        blank = (cells.texts == "").to_numpy()[cells.codes]
    totals = _labelled_sums(values, says | blank, named | blank)
    if (totals & says).any():  # that sum leaves the other named rows out, so they are no data
        totals |= named
    rows = np.flatnonzero(~totals)
    if len(sums := rows[_sum_of_the_rest(values[rows])]):
        totals[sums] = (says | blank)[sums].all() or _is_total(frame, sums, rows, values, arm)
    if (doubtful := named & ~blank & ~totals).any() and not is_declared(arm):
        raise ValueError(
            f"{_row(frame, arm, doubtful.argmax())}, a row that is labelled as a total but is not "
            "the sum of the others. Remove that row. If it is data, change its label"
            + ("." if arm is None else f", or {AS_CATEGORIES}.")
        )
    return totals


def check_no_total_arm(arm: pd.Series, names: list[str], sums: np.ndarray) -> None:
    """Refuse an arm whose successes and trials are those of all the others, as "All" has."""
    if (found := _sum_of_the_rest(sums)).any() and sums[found].all() and not is_declared(arm):
        raise ValueError(
            f"In column {arm.name!r}, the rows of {names[found.argmax()]!r} are the sum of the "
            f"others. If they are totals, remove them. If that is an arm, {AS_CATEGORIES}."
        )


def _equal(rows: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Which rows hold the sum of the parts, in each cell that is not blank."""
    tolerance = np.where((parts % 1 > 0).any(axis=0), ROUNDING, 1e-12)
    return (np.isclose(rows, np.nansum(parts, axis=0), tolerance, 0) | np.isnan(rows)).all(axis=-1)


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.nansum(np.abs(values), axis=1)


def _labelled_sums(values: np.ndarray, marked: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """The marked rows that sum the unmarked ones, either alone or together as subtotals do."""
    if not marked.any() or len(parts := values[~marked]) < 2:
        return np.zeros_like(marked)
    large = _sizes(values) > _sizes(parts).max()
    grand = marked & (large | sure) & _equal(values, parts)
    others = marked & ~grand
    return marked if large[others].any() and _equal(np.nansum(values[others], 0), parts) else grand


def _sum_of_the_rest(values: np.ndarray) -> np.ndarray:
    """The largest row and at most one copy, if it is the sum of two or more other rows."""
    sizes = _sizes(values)
    top = sizes == sizes.max(initial=0)
    found = top.sum() <= 2 <= np.count_nonzero(sizes[~top]) and _equal(values[top], values[~top])
    return top & np.all(found)


def _is_total(
    frame: pd.DataFrame, sums: np.ndarray, rows: np.ndarray, values: np.ndarray, arm: Any
) -> bool:
    """Decide on `sums`, which add up the rest of `rows`, but are not labelled as totals."""
    cell, gaps = _row(frame, arm, sums[0]), frame.iloc[sums].isna().any(axis=None)
    one_number = np.count_nonzero(values[sums[0]]) == 1  # which may well be a sum by chance
    if arm is None:
        if not np.isin(sums, rows[[0, -1]]).all() or (one_number and len(rows) <= MANY):
            return False
        if gaps or len(rows) > MANY:
            return True
        remedy = "move it between two other rows"
    else:
        codes = Cells.of(arm).codes
        counts = np.bincount(codes[rows])
        own_label = counts[codes[sums]].max() <= len(sums)
        if is_declared(arm) or (one_number and not own_label):
            return False
        if (counts[codes[sums]] == 1).all() and np.median(counts[codes[rows]]) > 1:
            if not gaps:
                warn(f"{cell}, which is skipped as a total. If it is an arm, {AS_CATEGORIES}.")
            return True
        remedy = AS_CATEGORIES
    raise ValueError(
        f"{cell}, a row that is the sum of the others. If it is a total, remove it or label it "
        f"'Total'. If it is data, {remedy}."
    )


def _row(frame: pd.DataFrame, arm: pd.Series | None, row: int) -> str:
    labels = frame.iloc[:, 0] if arm is None else arm
    return describe_cell(labels, row, labels.iloc[row])
