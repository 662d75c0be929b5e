"""Find the rows of totals and subtotals that spreadsheets and dashboards add to a table."""

from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.cells import AS_CATEGORIES, NO_NUMBER, Cells, describe_cell, is_declared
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
    says, named, blank = _labels(frame, values, arm)
    labels = frame.iloc[:, 0] if arm is None else arm
    data = np.flatnonzero(~says & ~blank)
    # A label such as "Total Care" is believed only at an end, and where chance is no explanation.
    sure = trusted = named | blank
    if len(data) and not is_declared(arm) and (values.shape[1] > 1 or len(data) >= MANY):
        places = np.arange(len(frame))
        trusted = sure | (says & ((places < data[0]) | (places > data[-1])))
    totals = _labelled_sums(values, says | blank, trusted, sure)
    # A sum that leaves the other named rows out shows that they are no data, as having no arm does.
    totals |= named & (blank | (totals & says).any())
    rows = np.flatnonzero(~totals)
    if len(sums := rows[_sum_of_the_rest(values[rows])]):
        cell, gaps = describe_cell(labels, sums[0]), frame.iloc[sums].isna().any(axis=None)
        totals[sums] = trusted[sums].all() or _is_total(cell, gaps, sums, rows, values, arm)
    if arm is not None:
        _check_not_merged(arm, blank[~totals], values[~totals])
    if (doubtful := named & ~totals).any() and not is_declared(arm):
        raise ValueError(
            f"{describe_cell(labels, doubtful.argmax())}, a row that is labelled as a total but is "
            "not the sum of the others. Remove it, and any rows of subtotals. If it is data, "
            + ("change its label." if arm is None else f"change its label, or {AS_CATEGORIES}.")
        )
    return totals


def _labels(frame: pd.DataFrame, values: np.ndarray, arm: pd.Series | None) -> np.ndarray:
    """Three masks: the rows that mention a total, are named as nothing else, and have no arm."""
    says, named, blank = masks = np.zeros((3, len(frame)), bool)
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
        texts = cells.texts.str.lower().to_numpy()[cells.codes]
        blank |= (texts == "") | (named & np.isin(texts, NO_NUMBER))
        if (average := np.isin(texts, ["average", "mean"])).sum() == 1:
            parts = values[~says & ~blank & ~average]
            named |= average & _equal(values * len(parts), parts, ROUNDING)
    says |= named
    return masks


def _check_not_merged(arm: pd.Series, blank: np.ndarray, values: np.ndarray) -> None:
    """A few visitors may have no arm, but a row of counts below an arm's may well be that arm's."""
    counts = values.shape[1] > 1 and _sizes(values[blank & (np.cumsum(~blank) > 0)]).any()
    if counts or 2 * blank.sum() >= len(blank):
        raise ValueError(
            f"Column {arm.name!r} is blank in {blank.sum():,} of {len(blank):,} rows. If a blank "
            "means the arm above it, as in merged cells, fill it in. Otherwise remove those rows."
        )


def check_no_total_arm(arm: pd.Series, names: list[str], sums: np.ndarray) -> None:
    """Refuse an arm whose successes and trials are those of all the others, as "All" has."""
    if (found := _sum_of_the_rest(sums)).any() and sums[found].all() and not is_declared(arm):
        raise ValueError(
            f"In column {arm.name!r}, the rows of {names[found.argmax()]!r} are the sum of the "
            f"others. If they are totals, remove them. If that is an arm, {AS_CATEGORIES}."
        )


def _equal(rows: np.ndarray, parts: np.ndarray, least: float = 1e-12) -> np.ndarray:
    """Which rows hold the sum of the parts, in each cell that is not blank."""
    tolerance = np.where((parts % 1 > 0).any(axis=0), ROUNDING, least)
    return (np.isclose(rows, np.nansum(parts, axis=0), tolerance, 0) | np.isnan(rows)).all(axis=-1)


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.nansum(np.abs(values), axis=1)


def _labelled_sums(
    values: np.ndarray, marked: np.ndarray, trusted: np.ndarray, sure: np.ndarray
) -> np.ndarray:
    """The marked rows that sum the unmarked ones: a `trusted` one alone, or subtotals together."""
    if not marked.any() or len(parts := values[~marked]) < 2:
        return np.zeros_like(marked)
    large = _sizes(values) > _sizes(parts).max()
    grand = trusted & (large | sure) & _equal(values, parts)
    others = marked & ~grand
    # The many visitors of an arm such as "Total Care" may spend as much as all the rest.
    few = values.shape[1] > 1 or 2 * others.sum() <= len(parts)
    subtotals = few and others.sum() > 1 and large[others].any()
    return marked if subtotals and _equal(np.nansum(values[others], 0), parts) else grand


def _sum_of_the_rest(values: np.ndarray) -> np.ndarray:
    """The largest row and at most one copy, if it is the sum of two or more other rows."""
    sizes = _sizes(values)
    top = sizes == sizes.max(initial=0)
    found = top.sum() <= 2 <= np.count_nonzero(sizes[~top]) and _equal(values[top], values[~top])
    return top & np.all(found)


def _is_total(
    cell: str, gaps: bool, sums: np.ndarray, rows: np.ndarray, values: np.ndarray, arm: Any
) -> bool:
    """Decide on `sums`, which add up the rest of `rows`, but are not labelled as totals.

    `cell` describes the first of them, and `gaps` is whether they have a blank cell.
    """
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
        once = (counts[codes[sums]] == 1).all() and np.median(counts[codes[rows]]) > 1
        if once and (gaps or not one_number or len(rows) > MANY):
            if not gaps:
                warn(f"{cell}, which is skipped as a total. If it is an arm, {AS_CATEGORIES}.")
            return True
        remedy = AS_CATEGORIES
    raise ValueError(
        f"{cell}, a row that is the sum of the others. If it is a total, remove it or label it "
        f"'Total'. If it is data, {remedy}."
    )
