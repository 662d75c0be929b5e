"""Encode a table's columns as classes, arms or features, afresh or as another table's were."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gym_bandits.data import dataset
from gym_bandits.data.cells import (
    AS_CATEGORIES,
    DATES,
    DURATIONS,
    FEW,
    NUMBER,
    Cells,
    Quantities,
    declared_categories,
    exact_quantities,
    is_declared,
    is_missing,
    is_number,
    listed,
    lookalikes,
    read_quantities,
)
from gym_bandits.data.columns import ColumnErrors, is_named_as_id, matching_columns, name_words
from gym_bandits.data.dataset import MAX_CLASSES, MAX_TABLE_ARMS, Encoding, Levels, Scale
from gym_bandits.introspection import warn

ROWS_PER_CLASS = 5  # more than FEW whole numbers are classes if they average this many rows
RARE = 5  # a typo has at most so many rows, and a column has at most so many typos
NO_ARM = r"(user|visitor|customer|session|order) ?(id)?|(.* )?(date|time|datetime|timestamp)"


def encode_labels(column: pd.Series, decimal: str | None) -> tuple[np.ndarray, list[str]]:
    """Encode a column of class labels.

    Args:
        column: The labels.
        decimal: The file's decimal mark, if it is known.

    Returns:
        Each row's class, or -1 if it has none, and the classes' names in sorted order.
    """
    codes, names, whole = _classes(column, decimal)
    label, rows = f"The label {column.name!r}", int(np.count_nonzero(codes >= 0))
    if len(names) < 2:
        found = f"has only one class, {names[0]!r}" if names else "is missing in every row"
        raise ValueError(f"{label} {found}. Choose a column with two or more classes.")
    rows_per_class = {None: 2, True: ROWS_PER_CLASS, False: np.inf}[whole]
    all_differ = len(names) == rows and not is_declared(column)
    if all_differ or _too_many(column, len(names), rows, rows_per_class):
        raise ValueError(
            f"{label} has {len(names):,} different values in {rows:,} rows "
            f"({listed(names, 3)}), as an ID or a regression target does. Choose a column of "
            f"classes, or bin it with pandas.qcut. If these are classes, {AS_CATEGORIES}."
        )
    if len(names) > MAX_CLASSES:
        raise ValueError(
            f"{label} has {len(names):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Merge rare classes, or bin a regression target with pandas.qcut."
        )
    _check_spelling(column, codes, names, arms=True)
    return codes, names


def encode_arms(
    column: pd.Series, decimal: str | None, totals: bool = False
) -> tuple[np.ndarray, list[str]]:
    """Encode a column of arms as `encode_labels` does, but allow fewer rows for each value.

    Args:
        column: The arm of each row.
        decimal: The file's decimal mark, if it is known.
        totals: Whether each row is a total, so that one row for each arm is enough.
    """
    codes, names, whole = _classes(column, decimal)
    what, rows = f"Column {column.name!r}", int(np.count_nonzero(codes >= 0))
    if not 2 <= len(names) <= MAX_TABLE_ARMS:
        raise ValueError(
            f"{what} must name 2 to {MAX_TABLE_ARMS:,} arms, and names {len(names):,}: "
            f"{listed(names, 3) or 'it is empty'}. Choose the column of what each visitor got."
        )
    named_so = len(names) > MAX_CLASSES and re.fullmatch(NO_ARM, name_words(column.name))
    rows_per_arm = 0 if totals else np.inf if whole is False else 2
    if _too_many(column, len(names), rows, np.inf if named_so else rows_per_arm):
        raise ValueError(
            f"{what} has {len(names):,} different values in {rows:,} rows ({listed(names, 3)}), "
            "as an ID or a measurement does. Choose the column of what each visitor got, or bin "
            f"it with pandas.qcut. If these are arms, {AS_CATEGORIES}."
        )
    if len(names) == rows and not totals and not is_declared(column):
        raise ValueError(
            f"{what} has one row for each arm, so an arm's reward would never vary. If the rows "
            "are totals, give KArmed-v0 their numbers of trials as trials_column=. If each is one "
            f"pull, {AS_CATEGORIES}."
        )
    _check_spelling(column, codes, names, arms=True)
    return codes, names


def _too_many(column: pd.Series, classes: int, rows: int, rows_per_class: float) -> bool:
    return not is_declared(column) and classes > FEW and rows < rows_per_class * classes


def _check_spelling(column: pd.Series, codes: np.ndarray, names: list[str], arms: bool) -> None:
    """Refuse a rare value that is one slip from another. Many rare values are a long tail.

    A stray feature does little harm, so only among `arms` may the slip be in a letter.
    """
    counts = np.bincount(codes[codes >= 0])
    rare = np.flatnonzero((counts == 1) | ((counts <= RARE) & (counts * FEW <= counts.max())))
    if is_declared(column) or len(rare) > min(RARE, len(names) - 1):
        return
    slips = {
        i: j
        for i in rare
        for j in np.flatnonzero((counts[i] == 1) | (counts[i] * FEW <= counts))
        if i != j and _one_slip_apart(names[i], names[j], letters=arms)
    }
    # It is a long tail too if the rare values that resemble nothing outnumber the common ones.
    if slips and len(rare) - len(slips) <= len(names) - len(rare):
        i, j = next(iter(slips.items()))
        raise ValueError(
            f"Column {column.name!r} has both {names[i]!r} and {names[j]!r}, in {counts[i]:,} and "
            f"{counts[j]:,} rows. If one is a typo, correct it. If both are meant, {AS_CATEGORIES}."
        )
    if arms and len(rare) == 1 == counts.min() and np.median(counts) >= FEW * len(names) / 2:
        warn(f"Column {column.name!r} has only one row of {names[rare[0]]!r}, which gets an arm.")


def _one_slip_apart(one: str, other: str, letters: bool = True) -> bool:
    """Whether names differ in accents, punctuation or one keystroke, but not as a series does.

    >>> [_one_slip_apart(*p) for p in (("new", "nwe"), ("é", "e."), ("Ad B", "Ad C"), ("v1", "v2"))]
    [True, True, False, False]
    """
    plain = [re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", n)) for n in (one, other)]
    marks = [re.findall(r"[-+]?\d+|[+#]|[-−]$|(?<![A-Z])[A-Z]$|[ _-][a-z]$", n) for n in plain]
    a, b = (re.sub(r"[\W_]", "", name.casefold()) for name in plain)
    if marks[0] != marks[1] and (a != b or re.search(r"[\d+#]", one + other)):
        return False
    at = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(min(a, b)))
    x, y = a[at:], b[at:]
    slip = x[1:] in (y, y[1:]) or x == y[1:] or x == y[:2][::-1] + y[2:]
    return a == b != "" or (letters and slip and max(len(a), len(b)) >= 3)


def _classes(column: pd.Series, decimal: str | None) -> tuple[np.ndarray, list[str], bool | None]:
    """The codes, the names, and for numbers whether all are whole.

    Among words, NA is a class like any other. Among numbers it is a missing one. Where reading
    them as numbers would merge values such as 1.1 and 1.10, all are text.
    """
    if is_declared(column):
        return *declared_categories(column), None
    cells = Cells.of(column)
    texts = cells.texts[~is_missing(cells.texts)]
    exact = not texts.str.fullmatch("[+-]?[0-9]{16,}").any()  # as floats, long codes would merge
    numeric = len(texts) and any(texts.str.fullmatch(NUMBER[mark]).all() for mark in NUMBER)
    if not (numeric and exact):
        return *cells.categories(cells.texts != ""), None
    numbers, mark = cells.numbers(texts, "." if column.dtype.kind == "f" else decimal)
    if not numbers.is_unique and lookalikes(texts, mark or "."):
        return *cells.categories(~is_missing(cells.texts)), None
    codes, values = pd.factorize(cells.spread(numbers), sort=True)
    names = [str(value + 0.0).removesuffix(".0") for value in values.tolist()]
    return codes, names, bool((values % 1 == 0).all())


class Block(NamedTuple):
    """One column's features: standardised floats, or for each row the position of its 1, or -1."""

    rule: Scale | Levels
    values: np.ndarray


def encode_features(
    frame: pd.DataFrame, decimal: str | None, errors: ColumnErrors
) -> tuple[np.ndarray, Encoding]:
    """The matrix, and how it was made. A column that never varies is left out."""
    blocks = []
    for name, column in frame.items():
        with errors.of(name):
            if block := _encode(column, decimal):
                blocks.append(block)
    errors.check()
    if not blocks:
        raise ValueError(
            "The table has no feature: no column of the context varies from row to row. "
            "Add one, or use KArmed-v0 or replay without a context."
        )
    features, rules = feature_matrix(blocks), tuple(block.rule for block in blocks)
    return features, Encoding(tuple(frame.columns), rules, *dataset.bounds(features))


def feature_matrix(blocks: list[Block]) -> np.ndarray:
    """The blocks side by side, and then a constant."""
    rows, width = len(blocks[0].values), 1 + sum(len(block.rule.features) for block in blocks)
    if width > dataset.MAX_COLUMNS + 1 or rows * width > dataset.MAX_ENCODED_CELLS:
        widest = max((block.rule.features for block in blocks), key=len)
        raise ValueError(
            f"One-hot encoding would give {rows:,} rows of {width:,} features, and the "
            f"limits are {dataset.MAX_COLUMNS:,} features and {dataset.MAX_ENCODED_CELLS:,} cells. "
            f"Remove the column that gives {listed(widest, 2)}, or merge its rare values."
        )
    features = np.zeros((rows, width), np.float32)
    start = 0
    for rule, values in blocks:
        if isinstance(rule, Scale):
            features[:, start] = values
        else:
            features[values >= 0, start + values[values >= 0]] = 1
        start += len(rule.features)
    features[:, -1] = 1
    return features


def _encode(column: pd.Series, decimal: str | None) -> Block | None:
    if is_declared(column):
        return _one_hot(column.name, *declared_categories(column))
    if read := read_quantities(column, decimal):
        _check_not_codes(column, read.decimal)
        return _standardised(column, read.with_compact_dates())
    cells = Cells.of(column)
    codes, levels = cells.categories(~is_missing(cells.texts))
    rows = np.count_nonzero(codes >= 0)
    if 5 < len(levels) == rows or (len(levels) > 20 and rows < 2 * len(levels)):
        raise ValueError(
            f"Column {column.name!r} looks like an ID or free text: it has {len(levels):,} "
            f"different values in {rows:,} rows ({listed(levels, 3)}). Remove it. "
            f"To give each value a feature anyway, {AS_CATEGORIES}."
        )
    if levels:
        _check_spelling(column, codes, levels, arms=False)
    return _one_hot(column.name, codes, levels)


def _check_not_codes(column: pd.Series, decimal: str | None) -> None:
    """A few recurring values, among them both 1.1 and 1.10, are likely no measurements."""
    if column.dtype.kind != "O" or len(counts := column.value_counts()) > FEW:
        return
    if merged := lookalikes(map(str, counts.index[counts > 1]), decimal or "."):
        raise ValueError(
            f"Column {column.name!r} has both {merged[0]!r} and {merged[1]!r}, which are equal as "
            f"numbers. If they are, write them alike. If it holds versions, {AS_CATEGORIES}."
        )


def _standardised(column: pd.Series, read: Quantities) -> Block | None:
    """Mean 0 and variance 1 over the known values."""
    known = read.values[~np.isnan(read.values)]
    if known.size == 0 or known.min() == known.max():
        return None
    if is_named_as_id(column.name, known) and column.is_unique and (known % 1 == 0).all():
        raise ValueError(
            f"Column {column.name!r} looks like an ID, which gives the class away in a table that "
            "is sorted by class. Remove it. If it is a measurement, rename it."
        )
    peak = np.abs(known).max()
    known /= peak  # so that squares neither overflow nor vanish
    scale = Scale(column.name, *read[1:], peak, known.mean(), known.std())
    return Block(scale, scale.scores(read.values))


def _one_hot(name: str, codes: np.ndarray, levels: list[str]) -> Block | None:
    """A missing value, whose code is -1, is one more category."""
    rule = Levels(name, tuple(levels), bool((codes < 0).any()))
    return Block(rule, codes % len(rule.features)) if len(rule.features) > 1 else None


UNITS = {"": "plain numbers", DATES: DATES, DURATIONS: DURATIONS}


def labels_like(column: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Each row's class, or -1 if it has none."""
    cells = Cells.of(column)
    places = cells.places(classes)
    blank = is_missing(cells.texts) if is_number(pd.Series(classes)).all() else cells.texts == ""
    if (unseen := (places < 0) & ~blank).any():
        raise ValueError(
            f"{cells.quote(unseen)}, a class that encode_like has no arm for. Remove the rows of "
            f"{listed(cells.texts[unseen].tolist(), 5)}. Its classes are {listed(classes)}."
        )
    if (places < 0).all():
        raise ValueError(f"The label {column.name!r} is missing in every row.")
    return places[cells.codes]


def features_like(
    frame: pd.DataFrame, decimal: str | None, encoding: Encoding, errors: ColumnErrors
) -> np.ndarray:
    """Encode new rows with the columns, scales and categories of another table."""
    names, blocks = list(frame.columns), []
    for rule in encoding.rules:
        with errors.of(rule.name):
            column = frame.iloc[:, _position(names, rule.name)]
            values = (
                _scores(column, decimal, rule) if isinstance(rule, Scale) else _codes(column, rule)
            )
            blocks.append(Block(rule, values))
    errors.check()
    if extra := [name for name in names if not matching_columns(list(encoding.columns), name)]:
        warn(f"Left out {listed(extra)}, which encode_like does not have.")
    features = feature_matrix(blocks)
    outside = (features < encoding.low) | (features > encoding.high)
    if outside.any():
        clipped = [encoding.features[i] for i in np.flatnonzero(outside.any(axis=0))]
        warn(
            f"Clipped {listed(clipped)} in {outside.any(axis=1).sum():,} of {len(frame):,} rows "
            "to the range that encode_like has."
        )
    return features.clip(encoding.low, encoding.high, out=features)


def _position(names: list[str], name: str) -> int:
    if len(matches := matching_columns(names, name)) != 1:
        raise ValueError(
            f"Column {name!r} is missing, and encode_like needs it. The others are {listed(names)}."
        )
    return matches[0]


def _scores(column: pd.Series, decimal: str | None, scale: Scale) -> np.ndarray:
    read = exact_quantities(column, decimal or scale.decimal)
    read = read.with_compact_dates() if scale.unit == DATES else read
    if read.unit != scale.unit and not np.isnan(read.values).all():
        new, old = (UNITS.get(unit, f"values in {unit}") for unit in (read.unit, scale.unit))
        raise ValueError(
            f"Column {column.name!r} has {new}, and in encode_like it has {old}. Write both alike."
        )
    return scale.scores(read.values + (read.origin - scale.origin))


def _codes(column: pd.Series, levels: Levels) -> np.ndarray:
    cells = Cells.of(column)
    places, missing = cells.places(levels.values), is_missing(cells.texts).to_numpy()
    if levels.missing:
        places[(places < 0) & missing] = len(levels.values)
    codes = places[cells.codes]
    if (codes < 0).any():
        unseen = cells.texts.mask(missing, "(missing)")[np.unique(cells.codes[codes < 0])].unique()
        warn(
            f"Column {column.name!r} has {listed(unseen, 5)}, which encode_like has not seen. Its "
            f"features are all 0 in {np.count_nonzero(codes < 0):,} of {len(codes):,} rows."
        )
    return codes
