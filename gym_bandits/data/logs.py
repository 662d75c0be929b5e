"""A log of actions and rewards, with or without contexts and propensities."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gym_bandits.data.cells import describe_cell
from gym_bandits.data.columns import PROPENSITY, ColumnErrors, named_like, wanted_columns
from gym_bandits.data.dataset import Encoding, Rewards
from gym_bandits.data.encoding import encode_features
from gym_bandits.data.reading import FORMS, open_table
from gym_bandits.data.rewards import read_amounts, read_visits

# Not `purchase_date` and the like, which may rightly depend on the action.
WHEN = r"((event|log|visit).?)?(date(.?time)?|time(.?stamp)?|day|week|ts)|created.?at"


class Log(NamedTuple):
    """Arrays with an entry for each row. `features` and `encoding` are None without a context.

    `smallest_propensity` says where that is, for messages. It is None if none were given.
    In that case, `candidates` has the unused columns of numbers that are named like propensities.
    `times` has the columns that are named like the time of a decision, as each row's rank from 0.
    """

    actions: np.ndarray
    rewards: np.ndarray
    propensities: np.ndarray
    by_arm: Rewards
    features: np.ndarray | None
    encoding: Encoding | None
    smallest_propensity: str | None
    candidates: dict[str, np.ndarray]
    times: dict[str, np.ndarray]

    def supported_pulls(self) -> int:
        """How many pulls the log can answer, whichever arms an agent chooses.

        Rejection sampling keeps a row with probability (smallest propensity) / (its propensity).
        This is how many rows it is expected to keep of the arm that has the fewest.
        """
        kept = np.bincount(self.actions, self.propensities.min() / self.propensities)
        return round(float(kept.min()))


def load_log(
    log: object,
    action: Any,
    reward: Any,
    propensity: Any,
    context: Any,
    header: bool | None,
    missing: Any = None,
    minimize: bool | None = None,
) -> Log:
    contexts = wanted_columns("context", context)
    wanted = [("action", action), ("reward", reward), *contexts]
    wanted += [] if propensity is None else [("propensity", propensity)]
    frame, places, decimal = table = open_table(log, wanted, header, f"The log must be {FORMS}")
    remedy = "give the log a row for each trial, with a reward of 1 or 0"
    whole, actions, rewards, by_arm = read_visits(table, missing, minimize, remedy)
    candidates = {}
    for at, name in enumerate(frame.columns if propensity is None else ()):
        if at not in places and named_like(f"p|{PROPENSITY}", [name]):
            with contextlib.suppress(ValueError):  # a column of text holds no propensities
                candidates[name] = np.nan_to_num(read_amounts(frame.iloc[whole, at], decimal))
    when = [i for i, name in enumerate(frame) if i not in places[:2] and named_like(WHEN, [name])]
    times = _times(frame.iloc[whole, when])
    frame, errors = frame.iloc[whole, places[2:]], ColumnErrors()
    propensities = (np.bincount(actions) / len(actions))[actions]
    smallest = None
    if propensity is not None:
        with errors.of(frame.columns[-1]):
            propensities = _propensities(frame.iloc[:, -1], decimal)
            smallest = describe_cell(frame.iloc[:, -1], propensities.argmin())
    features = encoding = None
    if contexts:
        features, encoding = encode_features(frame.iloc[:, : len(contexts)], decimal, errors)
    errors.check()
    return Log(
        actions, rewards, propensities, by_arm, features, encoding, smallest, candidates, times
    )


def _times(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """Dates need not be parsed, since the tests are valid for any order of the distinct times."""
    return {
        name: (c.astype(str) if c.dtype.kind == "O" else c).rank(method="min").to_numpy(int) - 1
        for name, c in frame.items()
        # A number named "time" is more often a duration.
        if not c.hasnans and (name.lower() != "time" or c.dtype.kind in "OM")
    }


def _propensities(column: pd.Series, decimal: str | None) -> np.ndarray:
    values = read_amounts(column, decimal)
    if (wrong := ~((values > 0) & (values <= 1))).any():
        raise ValueError(
            f"{describe_cell(column, wrong.argmax())}. A propensity is the probability, above 0 "
            "and at most 1, with which the row's action was chosen. That fails in "
            f"{wrong.sum():,} of {len(wrong):,} rows."
        )
    return values
