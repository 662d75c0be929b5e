"""Evaluate an agent's `index` for all arms: in one call if it allows that, or else one by one."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

ArmOrArms = int | slice | np.ndarray
"""One arm, or many."""


def vectorized(index: F) -> F:
    """Declare that an `index` method also takes a slice of arms. Overrides do not inherit it."""
    vars(index)["vectorized"] = index  # not True, which `functools.wraps` would pass on
    return index


def is_vectorized(index: Any) -> bool:
    function = getattr(index, "__func__", index)
    return getattr(function, "vectorized", None) is function


def takes_slices(agent: Any) -> bool:
    """Whether `index` is vectorized, and the user has not put lists in place of its arrays."""
    return is_vectorized(agent.index) and type(agent.counts) is type(agent.values) is np.ndarray


def all_indices(agent: Any, out: np.ndarray) -> np.ndarray:
    """Return each arm's index. If they are asked for one by one, they are written to `out`."""
    return all_at_once(agent, out) if takes_slices(agent) else one_by_one(agent, out)


def all_at_once(agent: Any, out: np.ndarray) -> np.ndarray:
    return agent.index(slice(None))


def one_by_one(agent: Any, out: np.ndarray) -> np.ndarray:
    for arm in range(len(out)):
        out[arm] = agent.index(arm) if agent.counts[arm] else math.inf
    return out
