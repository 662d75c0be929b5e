"""The kinds of observation. `task.observations` is one of them.

Each kind is a class rather than a flag, since a compiled method has one return type. To add one,
subclass `Observations` and return it from `observations_in`. Keep only numbers and arrays in its
attributes.
"""

import copy
import math
import reprlib
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from .validation import are_within, as_index, as_integers, as_numbers, checked_features, refuse

LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class Observations:
    """A kind of observation. This base class stands for a space that we know nothing about.

    Attributes:
        n_contexts: How many observations `index` tells apart, or 0 if it cannot number them.
        n_features: The length of the vector that `write` fills, or 0 if there is none.
        shape: The shape of one observation.
        dtype: The type in which agents store observations.
    """

    n_contexts = 0
    n_features = 0
    shape: tuple[int, ...] = ()
    dtype: ClassVar[type] = np.float64

    def index(self, obs: Any) -> int:
        """Number the observation from 0. Raise ValueError if it is not valid."""
        raise NotImplementedError

    def write(self, obs: Any, out: np.ndarray) -> None:
        """Write a valid observation at the start of a float32 vector, as `flatten` lays it out."""
        raise NotImplementedError

    def copy(self, obs: Any) -> Any:
        """Return the observation in a form that the next pull cannot change."""
        return copy.deepcopy(obs)

    def widened(self) -> "Observations":
        """Return this kind with a `copy` that turns float32 into float64, as compiled `@` needs."""
        return self

    def new_buffer(self) -> np.ndarray:
        """Make an array that holds one observation, for `put` and `get`."""
        raise NotImplementedError

    def put(self, value: Any, buffer: np.ndarray) -> bool:
        """Copy any value into the buffer. Return False if it is not a member of the space."""
        raise NotImplementedError

    def get(self, buffer: np.ndarray) -> Any:
        """Return the observation that is in the buffer."""
        raise NotImplementedError


class Contexts(Observations):
    """An integer of a `Discrete` space. A bandit without contexts has just one."""

    dtype = np.int64

    def __init__(self, start: int, n_contexts: int) -> None:
        self.start, self.n_contexts, self.n_features = start, n_contexts, n_contexts

    def index(self, obs: int) -> int:
        index = as_index(obs, self.start)
        if not 0 <= index < self.n_contexts:
            last = self.start + self.n_contexts - 1
            refuse(
                "The observation must be an integer from {} to {}, got {}.", self.start, last, obs
            )
        return index

    def features(self, obs: int, limit: float) -> np.ndarray:
        """Return the context, one-hot, for a linear model."""
        x = np.zeros(self.n_features)
        x[self.index(obs)] = 1.0
        return x

    def write(self, obs: int, out: np.ndarray) -> None:
        out[: self.n_features].fill(0)
        out[obs - self.start] = 1

    def copy(self, obs: int) -> int:
        return obs

    def new_buffer(self) -> np.ndarray:
        return np.array([self.start])

    def put(self, value: Any, buffer: np.ndarray) -> bool:
        index = as_index(value, self.start)
        if not 0 <= index < self.n_contexts:
            return False
        buffer[0] = self.start + index
        return True

    def get(self, buffer: np.ndarray) -> int:
        return int(buffer[0])


class Arrays(Observations):
    """An array whose items lie between those of `low` and `high`, which are kept flat."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.shape, self.n_features = low.shape, math.prod(low.shape)
        self.low, self.high = np.nan_to_num(low.ravel()), np.nan_to_num(high.ravel())
        self.low.flags.writeable = self.high.flags.writeable = False  # so that copies share them
        self.whole = low.dtype.kind != "f"

    def copy(self, obs: np.ndarray) -> np.ndarray:
        return obs.copy()

    def new_buffer(self) -> np.ndarray:
        return np.zeros(self.shape, self.low.dtype)

    def put(self, value: Any, buffer: np.ndarray) -> bool:
        return copy_within(value, buffer, self.low, self.high, self.whole)

    def get(self, buffer: np.ndarray) -> np.ndarray:
        return buffer


class Features(Arrays):
    """The numbers of a `Box` or a `MultiBinary` space."""

    def features(self, obs: np.ndarray, limit: float) -> np.ndarray:
        """Return them as a vector for a linear model. Raise ValueError if one exceeds ±`limit`."""
        return checked_features(obs, self.n_features, limit)

    def has_constant(self, width: int) -> bool:
        """Whether the space fixes some column of rows this wide at one value other than 0."""
        low, high = self.low.reshape(-1, width), self.high.reshape(-1, width)
        return bool(((low.min(axis=0) == high.max(axis=0)) & (low[0] != 0)).any())

    def write(self, obs: np.ndarray, out: np.ndarray) -> None:
        features = obs.ravel().astype(np.float64)
        out[: self.n_features] = np.minimum(np.maximum(features, -LARGEST_FLOAT32), LARGEST_FLOAT32)

    def widened(self) -> Observations:
        if self.low.dtype != np.float32:
            return self
        return WidenedFeatures(self.low.reshape(self.shape), self.high.reshape(self.shape))


class WidenedFeatures(Features):
    """Features that are handed to an agent as float64."""

    def copy(self, obs: np.ndarray) -> np.ndarray:
        return obs.astype(np.float64)


class Categories(Arrays):
    """The integers of a `MultiDiscrete` space. As a vector, each of them is one-hot."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        super().__init__(low, high)
        starts = self.low.astype(np.int64)
        sizes = self.high.astype(np.int64) - starts + 1
        self.shifts, self.n_features = sizes.cumsum() - sizes - starts, int(sizes.sum())

    def write(self, obs: np.ndarray, out: np.ndarray) -> None:
        out[: self.n_features].fill(0)
        for i, value in enumerate(obs.ravel()):
            out[self.shifts[i] + np.int64(value)] = 1


def observations_in(space: Space[Any]) -> Observations:
    """Return the kind of observation that this space holds."""
    if isinstance(space, Discrete):
        return Contexts(int(space.start), int(space.n))
    if isinstance(space, Box):
        return Features(space.low, space.high)
    if isinstance(space, MultiBinary):
        return Features(np.zeros(space.shape, space.dtype), np.ones(space.shape, space.dtype))
    if isinstance(space, MultiDiscrete):
        return Categories(space.start, space.start + space.nvec - 1)
    return Observations()


class ArrayContexts(Observations):
    """Arrays of integers, numbered with the last item changing fastest."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.low, self.high = low.astype(np.int64), high.astype(np.int64)
        sizes = high.astype(float).ravel() - low.ravel() + 1
        self.n_contexts = int(min(math.prod(sizes.tolist()), 2**62))

    def index(self, obs: np.ndarray) -> int:
        given = as_integers(obs)
        if not are_within(given, self.low, self.high):
            refuse(
                "The observation must be integers from {} to {}, got {}.", self.low, self.high, obs
            )
        items = given.ravel().astype(np.int64)
        low, high, index = self.low.ravel(), self.high.ravel(), 0
        for i in range(len(items)):
            index = index * (high[i] - low[i] + 1) + items[i] - low[i]
        return int(index)


class CompositeContexts(Observations):
    """The members of a `Tuple` or `Dict`, numbered with the last part changing fastest."""

    def __init__(self, spaces: dict[Any, Space[Any]]) -> None:
        self.parts = {key: contexts_in(space) for key, space in spaces.items()}
        self.n_contexts = math.prod(part.n_contexts for part in self.parts.values())

    def index(self, obs: Any) -> int:
        index = 0
        for key, part in self.parts.items():
            try:
                item = obs[key]
            except (LookupError, TypeError):
                raise ValueError(
                    f"The observation must have the parts {list(self.parts)}, "
                    f"got {reprlib.repr(obs)}."
                ) from None
            index = index * part.n_contexts + part.index(item)
        return index


def contexts_in(space: Space[Any]) -> Observations:
    """Return a kind whose `index` numbers the members of a space, if they are finitely many."""
    if isinstance(space, Tuple):
        return CompositeContexts(dict(enumerate(space.spaces)))
    if isinstance(space, Dict):
        return CompositeContexts(dict(space.spaces))
    kind = observations_in(space)
    if isinstance(kind, Arrays) and kind.whole:
        return ArrayContexts(kind.low.reshape(kind.shape), kind.high.reshape(kind.shape))
    return kind


# The compiler swaps the functions below for typed versions with the same results.


def store(table: np.ndarray, place: int, obs: Any) -> None:
    """Copy an observation into a table that holds one in each row."""
    table[place] = obs


def copy_within(
    value: Any, out: np.ndarray, low: np.ndarray, high: np.ndarray, whole: bool
) -> bool:
    """Copy an array into `out`. Return False if its shape or bounds are wrong.

    Its items are rounded to the type of `out`, unless they must be `whole` numbers.
    """
    array = as_numbers(value)
    if array.shape != out.shape:
        return False
    with np.errstate(all="ignore"):
        out[...] = array
    within = (low <= out.ravel()) & (out.ravel() <= high)
    return bool(within.all() and (not whole or (out == array).all()))
