"""Typed versions of the helpers that in Python take a value of any type."""

import re
from typing import Any

import numpy as np

from gym_bandits.agents import delays
from gym_bandits.agents.support import observations, validation
from gym_bandits.simulation.overloads import overloads


class InvalidValueError(ValueError):
    """What `refuse` raises in compiled code, which cannot format values."""

    def __init__(self, message: str) -> None:
        super().__init__(re.sub(r"\{.*?\}", "…", message))


@overloads(validation.refuse)
def refuse(message: str, *values: Any) -> None:
    raise InvalidValueError(message)


@overloads(validation.as_index)
def as_index(value: int, start: int) -> int:
    return int(np.int64(value | 0)) - start  # `|` does not compile for a float


@overloads(validation.as_number)
def as_number(value: float) -> float:
    return np.float64(value + 0.0)


@overloads(validation.as_numbers)
def as_numbers(value: Any) -> np.ndarray:
    return np.asarray(value)


@overloads(validation.as_integers)
def as_integers(value: Any) -> np.ndarray:
    return np.asarray(value) | 0


@overloads(observations.copy_within)
def copy_within(
    value: np.ndarray, out: np.ndarray, low: np.ndarray, high: np.ndarray, whole: bool
) -> bool:
    features = np.asarray(value)
    if features.shape != out.shape:
        return False
    given, kept, within = features.ravel(), out.ravel(), True
    for i in range(len(kept)):
        kept[i] = given[i]
        within &= low[i] <= kept[i] <= high[i] and (not whole or kept[i] == given[i])
    return within


@overloads(delays.put)
def put(pulls: delays.Pulls, place: int, obs: Any, action: Any, reward: float) -> None:
    store(pulls.observations, place, obs)
    pulls.actions[place], pulls.rewards[place] = action, reward


@overloads(delays.get)
def get(pulls: delays.Pulls, place: int) -> tuple[Any, Any, float]:
    return _copied(pulls.observations, place), pulls.actions[place], pulls.rewards[place]


@overloads(observations.store)
def store(table: np.ndarray, place: int, obs: Any) -> None:
    if table.ndim == 1:
        table[place] = obs
    else:
        row, values = table[place].ravel(), obs.ravel()
        for i in range(len(row)):
            row[i] = values[i]


def _copied(table: np.ndarray, place: int) -> Any:
    if table.ndim == 1:
        return table[place]
    return table[place].copy()  # a user's agent may keep it
