"""Checks of an agent's settings, and of what it is told at each pull."""

import math
import numbers
import operator
import reprlib
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

MAX_ARMS = 10**7
MAX_CELLS = 10**8
MAX_HORIZON = 10**12


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite setting in [low, high]."""
    if isinstance(value, np.generic):
        value = value.item()
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if real and low <= value <= high and abs(value) <= sys.float_info.max:
        return float(value)
    limits = f" from {low:g} to {high:g}" if high < math.inf else f", at least {low:g}"
    limits = limits if low > -math.inf else ""
    raise ValueError(f"{name} must be a finite number{limits}, got {reprlib.repr(value)}.")


def positive(name: str, value: Any, high: float = math.inf) -> float:
    """A finite setting in (0, high]."""
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, got {value!r}.")
    return number(name, value, 0, high)


def for_each_arm(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Any:
    """A setting that is one `number` for all arms, or else a list with one for each."""
    if isinstance(value, str) or not (isinstance(value, Sequence) or np.ndim(value)):
        return number(name, value, low, high)
    return [number(f"Each {name}", item, low, high) for item in value]


def spread_over(n_arms: int, name: str, value: Any) -> np.ndarray:
    """Return a setting from `for_each_arm` as a new array with a value for each arm."""
    if np.ndim(value) and len(value) != n_arms:
        raise ValueError(
            f"{name} has {len(value)} values, but the task has {n_arms} arms. Give one for each "
            "arm, or one number for all."
        )
    return np.full(n_arms, value, float)


def count(name: str, value: Any, high: int, low: int = 1) -> int:
    """A whole setting from low to high."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number, got {reprlib.repr(value)}.")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, got {value}.")
    return int(value)


def check_table_size(agent: object, cells: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(
            f"{agent!r} would keep {cells:,} numbers on this task, and the limit is "
            f"{MAX_CELLS:,}. Use fewer arms, contexts or features, or a smaller agent."
        )


def check_agent(agent: Any) -> None:
    if isinstance(agent, type):
        raise TypeError(f"Got the class {agent.__name__}. Pass an agent: {agent.__name__}().")
    for method in ("reset", "act", "update"):
        if not callable(getattr(agent, method, None)):
            raise TypeError(
                f"An agent has the methods reset, act and update, but {reprlib.repr(agent)} has no "
                f"{method}. Subclass Agent, or use gym_bandits.sb3.as_agent for a trained model."
            )


# The checks below run at every pull, in Python and compiled. Only `refuse` and the conversions from
# a value of any type have a second, typed version, in `simulation/check_overloads.py`.


def refuse(message: str, *values: Any) -> NoReturn:
    """Raise a ValueError, with the values in the message's `{}` fields. Long ones are shortened.

    Unlike an f-string, this compiles. Compiled code shows "…" in place of each value.
    """
    short = reprlib.Repr()
    short.maxlist = short.maxtuple = 20
    plain = (x.tolist() if isinstance(x, np.ndarray | np.generic) else x for x in values)
    raise ValueError(message.format(*(x if type(x) is float else short.repr(x) for x in plain)))


def as_index(value: Any, start: int) -> int:
    """Return value − start, or −1 if the value is not an integer."""
    try:
        return operator.index(value) - start
    except TypeError:
        return -1


def as_number(value: Any) -> float:
    """Return a number, or an array of one number, as a float. Anything else gives NaN."""
    if isinstance(value, float):
        return float(value)
    try:
        if isinstance(value, (np.ndarray, np.generic, list, tuple)):
            value = np.asarray(value).item()
        return math.nan if isinstance(value, (str, bytes)) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def as_numbers(value: Any) -> np.ndarray:
    """Return numbers or truth values as an array. Anything else gives an empty array."""
    try:
        array = np.asarray(value)
    except ValueError:  # it is ragged
        return np.empty(0)
    return array if array.dtype.kind in "biuf" else np.empty(0)


def as_integers(value: Any) -> np.ndarray:
    """Return integers or truth values as an array. Anything else gives an empty array."""
    array = as_numbers(value)
    return np.empty(0, np.int64) if array.dtype.kind == "f" else array


def checked_arm(action: Any, n_arms: int) -> int:
    arm = as_index(action, 0)
    if not 0 <= arm < n_arms:
        refuse("The action must be an arm: an integer from 0 to {}, got {}.", n_arms - 1, action)
    return arm


def checked_point(action: Any) -> float:
    point = as_number(action)
    if not 0 <= point <= 1:
        refuse("The action must be one number in [0, 1], got {}.", action)
    return point


def checked_coordinates(action: Any, dimensions: int) -> np.ndarray:
    """Return a point of the unit cube, as a new vector of floats."""
    point = as_numbers(action).ravel().astype(np.float64)
    if len(point) != dimensions or not ((point >= 0) & (point <= 1)).all():
        message = (
            "The action must be an array of {} numbers in [0, 1], got {}. That point is then "
            "mapped onto the env's box."
        )
        refuse(message, dimensions, action)
    return point


def are_within(integers: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
    """Whether an array has the shape of its bounds, and each item lies between its own two."""
    return integers.shape == low.shape and bool(((low <= integers) & (integers <= high)).all())


def checked_mask(mask: Any, n_arms: int) -> np.ndarray:
    """Return whether each arm is available, as booleans."""
    array = as_numbers(mask)
    if array.shape != (n_arms,):
        message = "The mask must have a truth value for each of {} arms, got {}."
        refuse(message, n_arms, mask)
    if not np.count_nonzero(array):
        raise ValueError("The mask leaves no arm available. At least one must be.")
    return array != 0


def checked_priorities(priorities: Any, n_arms: int) -> np.ndarray:
    array = as_numbers(priorities)
    if array.shape != (n_arms,):
        refuse("prioritize must return a number for each of {} arms, got {}.", n_arms, priorities)
    return array * 1.0


def checked_reward(reward: Any) -> float:
    value = as_number(reward)
    if not math.isfinite(value):
        refuse("A reward must be a finite number, got {}.", reward)
    return value


def checked_share(reward: Any, low: float, high: float) -> float:
    """Return a reward in [low, high], scaled to [0, 1]."""
    value = checked_reward(reward)
    if not low <= value <= high:
        message = (
            "This agent needs rewards in [{:g}, {:g}], got {}. Use GaussianThompson or UCB for "
            "unbounded rewards."
        )
        refuse(message, float(low), float(high), reward)
    return (value - low) / (high - low)


def checked_features(obs: Any, n_features: int, limit: float) -> np.ndarray:
    """Return an observation as a new vector of floats, none of them beyond ±`limit`."""
    given = as_numbers(obs)
    features = given.ravel().astype(np.float64)
    size = np.abs(features).max() if len(features) == n_features else math.nan
    if not math.isfinite(size):
        refuse("The observation must be {} finite numbers, got {}.", n_features, obs)
    if size > limit:
        message = (
            "Feature {} has size {:.3g}, and beyond {:.3g} rounding outweighs the data at this "
            "ridge. Scale the features to about 1, as by subtracting each one's mean and dividing "
            "by its standard deviation."
        )
        refuse(message, np.abs(features).argmax() % np.atleast_1d(given).shape[-1], size, limit)
    return features
