"""A user's table once it is encoded, and the limits on its size."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

MAX_BYTES = 10**9
MAX_COLUMNS = 10_000  # before and after one-hot encoding
MAX_CELLS = 10**8
MAX_ENCODED_CELLS = 25 * 10**7  # a gigabyte of float32
MAX_CLASSES = 1_000
MAX_TABLE_ARMS = 100_000
MAX_REWARD = 1e100  # in a table or in any env, so that sums of squared rewards stay finite


class Scale(NamedTuple):
    """How a column of quantities was read and standardised."""

    name: str
    unit: str
    origin: float
    decimal: str | None
    peak: float
    mean: float  # of the values over `peak`, as `deviation` is
    deviation: float

    @property
    def features(self) -> list[str]:
        return [self.name]

    def scores(self, values: np.ndarray) -> np.ndarray:
        """A missing value becomes the mean."""
        with np.errstate(over="ignore"):  # a new row may lie far outside, and is then clipped
            scores = ((values / self.peak - self.mean) / self.deviation).astype(np.float32)
        scores[np.isnan(values)] = 0
        return scores


class Levels(NamedTuple):
    """A column's categories, and whether a missing value is one more."""

    name: str
    values: tuple[str, ...]
    missing: bool

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={value}" for value in self.values + ("(missing)",) * self.missing]


class Encoding(NamedTuple):
    """A table's columns, a rule for each that varies, and the box that its features lie in."""

    columns: tuple[str, ...]
    rules: tuple[Scale | Levels, ...]
    low: np.ndarray
    high: np.ndarray

    @property
    def features(self) -> tuple[str, ...]:
        return *(name for rule in self.rules for name in rule.features), "constant"


def bounds(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The constant's lower bound is 0, since Gymnasium warns about bounds that are equal."""
    return np.minimum(features.min(axis=0), 0), features.max(axis=0)


def reward_facts(
    reward_range: tuple[float, float], noise: float, center: float, spread: float
) -> dict[str, Any]:
    """Return what a `Task` says of rewards whose means have this average and standard deviation."""
    scale, center = (1.0, 0.0) if reward_range == (0, 1) else (max(noise, spread) or 1.0, center)
    units = {"scale": float(scale), "center": float(center)}
    return {"reward_range": reward_range, "noise": float(noise), **units}


class Shared:
    """An immutable table. Its arrays are read-only, and `deepcopy` returns the same object."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle through `__init__`, since copies share only arrays that are read-only."""
        return type(self), tuple(vars(self).values())


@dataclass(frozen=True, eq=False)
class Dataset(Shared):
    """Rows × features as float32, and each row's class as an index into `class_names`."""

    features: np.ndarray = field(repr=False)
    labels: np.ndarray = field(repr=False)
    feature_names: tuple[str, ...]
    class_names: tuple[str, ...]
    encoding: Encoding | None = field(repr=False)  # None if it is not known

    @property
    def box(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.encoding.low, self.encoding.high) if self.encoding else bounds(self.features)


@dataclass(frozen=True, eq=False)
class Rewards(Shared):
    """Arm a's rewards are `values[starts[a] : starts[a + 1]]`, from the highest down."""

    values: np.ndarray
    starts: np.ndarray
    means: np.ndarray
    noise: float | None  # an arm's largest deviation, or None for 0 and 1
    names: tuple[str, ...]

    @classmethod
    def of(cls, each: list[np.ndarray], names: list[str]) -> "Rewards":
        """Sorted, the order of the rows changes no number, and one draw is lucky on every arm."""
        each = [np.sort(own)[::-1] for own in each]
        values, means = np.concatenate(each), np.array([own.mean() for own in each])
        binary = ((values == 0) | (values == 1)).all()
        if not binary and values.min() == values.max():
            raise ValueError(f"Every reward is {values[0]:g}. Choose rewards that differ.")
        noise = None if binary else float(max(own.std() for own in each))
        return cls(values, np.cumsum([0, *map(len, each)]), means, noise, tuple(names))

    def __repr__(self) -> str:
        return f"<{len(self.values):,} rewards of {len(self.names):,} arms>"

    @property
    def range(self) -> tuple[float, float]:
        low, high = (0, 1) if self.noise is None else (self.values.min(), self.values.max())
        return float(low), float(high)

    def facts(self) -> dict[str, Any]:
        """Return what a `Task` says of these rewards."""
        noise = 0.5 if self.noise is None else self.noise
        return reward_facts(self.range, noise, self.means.mean(), self.means.std())


@dataclass(frozen=True, eq=False)
class SuccessRates(Shared):
    """Each arm's successes over its trials, and its number of trials."""

    means: np.ndarray
    trials: np.ndarray
    names: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<{self.trials.sum():,.0f} trials of {len(self.names):,} arms>"


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer."
        )
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"The table has at least {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Use a sample of the rows."
        )
