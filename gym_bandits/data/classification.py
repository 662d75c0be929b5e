"""Load a classification table for `Contextual-v0`: a file, a DataFrame or an (X, y) pair."""

import reprlib
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.cells import listed
from gym_bandits.data.columns import ColumnErrors, usable_columns, with_clean_names
from gym_bandits.data.dataset import Dataset, Encoding, check_shape
from gym_bandits.data.encoding import encode_features, encode_labels, features_like, labels_like
from gym_bandits.data.misreadings import check_not_log
from gym_bandits.data.reading import FORMS, check_in_memory, open_table, warn_of_dropped_rows


def load(
    data: object, label: Any, header: bool | None = None, like: Dataset | None = None
) -> Dataset:
    """Encode a file, a DataFrame or an (X, y) pair. The caller's objects stay as they are.

    >>> dataset = load(([[1, "red"], [3, "red"], [None, "blue"]], ["b", "a", "b"]), None)
    >>> dataset.feature_names, dataset.class_names
    (('x0', 'x1=blue', 'x1=red', 'constant'), ('a', 'b'))
    >>> dataset.features.tolist()
    [[-1.0, 0.0, 1.0, 1.0], [1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 0.0, 1.0]]
    """
    frame, y, decimal = _labelled(data, label, header, like)
    if not like:
        check_not_log(list(frame.columns), str(y.name))
    errors, labelled = ColumnErrors(), y.notna().to_numpy()
    with errors.of(y.name):
        if like:
            labels, classes = labels_like(y, like.class_names), list(like.class_names)
        else:
            labels, classes = encode_labels(y, decimal)
        labelled = warn_of_dropped_rows(labels >= 0, f"label in {y.name!r}")
    frame = usable_columns(frame if labelled.all() else frame.iloc[labelled])
    if like and (encoding := like.encoding):
        features = features_like(frame, decimal, encoding, errors)
    else:
        features, encoding = encode_features(frame, decimal, errors)
    labels = labels[labelled].astype(np.int64)
    return Dataset(features, labels, encoding.features, tuple(classes), encoding)


def _labelled(
    data: object, label: Any, header: bool | None, like: Dataset | None
) -> tuple[pd.DataFrame, pd.Series, str | None]:
    if isinstance(data, tuple | list) and len(data) == 2:
        if label is not None:
            raise ValueError(f"label={label!r} contradicts data=(X, y), whose labels are y.")
        frame, y = _pair(data[0], data[1], like.encoding if like else None)
        check_in_memory(frame, header)
        return with_clean_names(frame), y, None
    expected = f"data must be {FORMS} or an (X, y) pair"
    frame, (at,), decimal = open_table(data, [("label", label)], header, expected)
    return frame.iloc[:, np.arange(frame.shape[1]) != at], frame.iloc[:, at], decimal


def _pair(x: Any, y: Any, like: Encoding | None) -> tuple[pd.DataFrame, pd.Series]:
    features, labels = _frame("X", x), _frame("y", y)
    if len(features) != len(labels):
        raise ValueError(
            f"X has {len(features):,} rows and y has {len(labels):,}. Give each row one label."
        )
    if labels.shape[1] != 1:
        raise ValueError(
            f"y must be one column of labels, got shape {labels.shape}. "
            "If it is one-hot, pass y.argmax(axis=1)."
        )
    rows, others = features.index, labels.index
    indexed = all(isinstance(part, pd.DataFrame | pd.Series) for part in (x, y))
    if indexed and not rows.equals(others) and rows.isin(others).all():
        raise ValueError(
            "X and y have the same index in different orders. Pass y.loc[X.index] to pair them "
            "by index, or y.to_numpy() to pair them by position."
        )
    name = labels.columns[0]
    if indexed and name in features.columns and features[name].equals(labels[name]):
        raise ValueError(f"X still holds the label {name!r}. Pass X.drop(columns={name!r}).")
    if not isinstance(x, pd.DataFrame) and isinstance(features.columns, pd.RangeIndex):
        if like and features.shape[1] != len(like.columns):
            raise ValueError(
                f"X has {features.shape[1]:,} columns, and encode_like has {len(like.columns):,}: "
                f"{listed(like.columns)}. Give X these in order, or pass a DataFrame with names."
            )
        features = features.set_axis(like.columns, axis=1) if like else features.add_prefix("x")
    return features, labels.iloc[:, 0].rename(name or "y")


def _frame(name: str, values: Any) -> pd.DataFrame:
    if isinstance(values, list | tuple | range):
        check_shape(len(values), 1)
        widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 1 for row in values}
        if len(widths) > 1:
            raise ValueError(
                f"{name} is ragged: its rows have {min(widths)} to {max(widths)} values. "
                "Put None where a value is missing."
            )
        check_shape(len(values), max(widths, default=1))
        return pd.DataFrame(list(values) or np.empty(0))
    kinds = np.ndarray | pd.DataFrame | pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    if not isinstance(values, kinds):
        raise ValueError(
            f"In data=(X, y), {name} must be a list, a dense NumPy array, a DataFrame or a Series, "
            f"got the {type(values).__name__} {reprlib.repr(values)}."
        )
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have one row for each example, got shape {values.shape}. "
            f"Pass {name}.reshape(len({name}), -1)."
        )
    check_shape(len(values), values.shape[1] if values.ndim == 2 else 1)
    return pd.DataFrame(values, copy=False)
