"""The kinds of action. `task.actions` is one of them, and knows all that depends on the kind.

Each kind is a class rather than a flag, since a compiled method has one return type. To add one,
subclass `Actions` and return it from `actions_in`. Keep only numbers and arrays in its attributes.
If tabular agents need an adapter to play it, add that to `adapters.adapt`.
"""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space

from .choosing import any_arm, top_k
from .validation import (
    MAX_ARMS,
    are_within,
    as_integers,
    checked_arm,
    checked_coordinates,
    checked_point,
    count,
    refuse,
)


class Actions:
    """A kind of action, in the form in which an agent returns it.

    Attributes:
        n_arms: The number of arms, or 0 unless an action is one arm.
        shape: The shape of one action.
        dtype: The type of an array of actions.
        kinds: The `dtype.kind` letters of the arrays that can hold actions.
        plural: What to call the items of such an array in a message.
        highest: The largest valid item. The smallest is 0.
        description: The choice that a player has, in words.
    """

    n_arms: int
    shape: tuple[int, ...] = ()
    dtype: ClassVar[type]
    kinds: ClassVar[str]
    plural: ClassVar[str]

    @property
    def highest(self) -> int:
        raise NotImplementedError

    @property
    def description(self) -> str:
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> Any:
        """Draw an action uniformly at random."""
        raise NotImplementedError

    def checked(self, action: Any) -> Any:
        """Return the action in its standard type. Raise ValueError if it is not valid."""
        raise NotImplementedError

    def for_env(self, action: Any) -> Any:
        """Map a checked action onto the env's action space."""
        raise NotImplementedError

    def for_problem(self, action: Any) -> Any:
        """Return what one of our envs would pass on to its problem, given `for_env(action)`."""
        return action

    def count(self, action: Any, pulls: np.ndarray) -> None:
        """Add a pull to the arm's count, if the action is one arm."""


class Arms(Actions):
    """One of `n_arms`, counted from 0. The env counts them from `start`."""

    dtype, kinds, plural = np.int64, "iu", "integers"

    def __init__(self, n_arms: int, start: int = 0) -> None:
        self.n_arms, self.start = n_arms, start

    @property
    def highest(self) -> int:
        return self.n_arms - 1

    @property
    def description(self) -> str:
        return f"one of {self.n_arms} arms"

    def draw(self, rng: np.random.Generator) -> int:
        return any_arm(self.n_arms, rng)

    def checked(self, action: Any) -> int:
        return checked_arm(action, self.n_arms)

    def for_env(self, action: int) -> int:
        return self.start + action

    def count(self, action: int, pulls: np.ndarray) -> None:
        pulls[action] += 1


class Points(Actions):
    """A point of [0, 1], which stands for a point of the env's interval."""

    dtype, kinds, plural = np.float64, "fiu", "numbers"
    n_arms, highest, description = 0, 1, "a point from 0 to 1"
    dimensions = 1

    def __init__(self, space: Box) -> None:
        self.low, self.high = space.low.item(), space.high.item()
        self.env_shape, self.env_dtype = space.shape, space.low.dtype.name
        self.is_float32 = self.env_dtype == "float32"

    def draw(self, rng: np.random.Generator) -> float:
        return rng.random()

    def checked(self, action: Any) -> float:
        return checked_point(action)

    def for_env(self, action: float) -> np.ndarray:
        point = min(self.low + action * (self.high - self.low), self.high)
        return np.full(self.env_shape, point, self.env_dtype)

    def for_problem(self, action: float) -> float:
        point = min(self.low + action * (self.high - self.low), self.high)
        return float(np.float64(np.float32(point))) if self.is_float32 else point

    def centre(self, cell: int, bins: int) -> float:
        """Return the middle of one of `bins` equal cells."""
        return (cell + 0.5) / bins

    def cell(self, action: float, bins: int) -> int:
        """Return the cell in which a checked action lies."""
        return min(int(action * bins), bins - 1)


class Cubes(Actions):
    """A point of [0, 1]ᵈ with d > 1, which stands for a point of the env's box."""

    dtype, kinds, plural = np.float64, "fiu", "numbers"
    n_arms, highest = 0, 1

    def __init__(self, space: Box) -> None:
        self.low, self.high = space.low.copy(), space.high.copy()
        self.dimensions, self.shape = space.low.size, (space.low.size,)

    @property
    def description(self) -> str:
        return f"a point in {self.dimensions} dimensions"

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return rng.random(self.dimensions)

    def checked(self, action: Any) -> np.ndarray:
        return checked_coordinates(action, self.dimensions)

    def for_env(self, action: np.ndarray) -> np.ndarray:
        return self.for_problem(action).astype(self.low.dtype)

    def for_problem(self, action: np.ndarray) -> np.ndarray:
        low, high = self.low.astype(np.float64), self.high.astype(np.float64)
        point = np.minimum(low + action.reshape(low.shape) * (high - low), high)
        return point.astype(self.low.dtype).astype(np.float64)  # rounded as the env's box rounds

    def centre(self, cell: int, bins: int) -> np.ndarray:
        """Return the middle of a cell. Cells are numbered with the last axis changing fastest."""
        point = np.empty(self.dimensions)
        for axis in range(self.dimensions - 1, -1, -1):
            point[axis] = (cell % bins + 0.5) / bins
            cell //= bins
        return point

    def cell(self, action: np.ndarray, bins: int) -> int:
        """Return the cell in which a checked action lies."""
        cell = 0
        for axis in range(self.dimensions):
            cell = cell * bins + min(int(action[axis] * bins), bins - 1)
        return cell


class IntegerArrays(Actions):
    """An array of integers from a `MultiDiscrete` or `MultiBinary` space."""

    dtype, kinds, plural = np.int64, "biu", "integers"
    n_arms = 0

    def __init__(self, space: MultiDiscrete | MultiBinary) -> None:
        self.shape, self.env_dtype = space.shape, np.dtype(space.dtype).name
        self.low, self.high = np.zeros(space.shape, np.int64), np.ones(space.shape, np.int64)
        if isinstance(space, MultiDiscrete):
            self.low[...], self.high[...] = space.start, space.start + (space.nvec - 1)

    @property
    def highest(self) -> int:
        return int(self.high.max())

    def checked(self, action: Any) -> np.ndarray:
        items, low, high = as_integers(action), self.low, self.high
        if not are_within(items, low, high):
            message = "The action must be integers from {} to {}, in an array of shape {}, got {}."
            if low.min() == low.max() and high.min() == high.max():
                refuse(message, low.min(), high.min(), low.shape, action)
            refuse(message, low, high, low.shape, action)
        return items.astype(np.int64)

    def for_env(self, action: np.ndarray) -> np.ndarray:
        return action.astype(self.env_dtype)

    def for_problem(self, action: np.ndarray) -> np.ndarray:
        return action.copy()  # a user's problem may change or keep it


class Members(IntegerArrays):
    """Any such array that is not a slate. Only the step loop plays these."""

    @property
    def description(self) -> str:
        return f"an array of {self.low.size} integers"

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.low, self.high, endpoint=True)


class Slates(IntegerArrays):
    """One of `n_choices` arms for each of several `slots`, with a reward for each arm."""

    kinds = "iu"

    def __init__(self, space: MultiDiscrete) -> None:
        super().__init__(space)
        self.n_choices, self.slots = count("n_arms", space.nvec[0], MAX_ARMS), len(space.nvec)
        if self.slots > self.n_choices:
            raise ValueError(
                f"A slate of {self.slots} slots is longer than the {self.n_choices} arms. Use "
                "fewer slots or more arms, or MultiBinary to choose any subset of the arms."
            )

    @property
    def description(self) -> str:
        return f"a slate of {self.slots} of {self.n_choices} arms"

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return top_k(rng.random(self.n_choices), self.slots, rng)  # so that no arm is repeated


def actions_in(space: Space[Any], feedback: bool = False) -> Actions:
    """Return the kind of action that agents take in this space, or raise ValueError."""
    if isinstance(space, Discrete):
        return Arms(count("n_arms", space.n, MAX_ARMS), int(space.start))
    if isinstance(space, Box) and space.low.dtype.kind == "f" and space.is_bounded():
        if space.low.size:
            return Points(space) if space.low.size == 1 else Cubes(space)
    elif isinstance(space, MultiDiscrete | MultiBinary) and all(space.shape):
        if feedback and isinstance(space, MultiDiscrete) and _is_slate(space):
            return Slates(space)
        return Members(space)
    raise ValueError(
        f"Agents cannot choose from {space}. The action space must be Discrete, MultiDiscrete, "
        "MultiBinary, or a Box of floats with finite bounds."
    )


def _is_slate(space: MultiDiscrete) -> bool:
    sizes = space.nvec
    return sizes.ndim == 1 and bool((sizes == sizes[0]).all()) and not space.start.any()
