"""Checks of the environments' arguments."""

import reprlib
from collections.abc import Sized
from typing import Any

import numpy as np

from gym_bandits.agents.support.validation import MAX_ARMS, count, number
from gym_bandits.data.dataset import MAX_REWARD
from gym_bandits.problems.rewards import (
    Bernoulli,
    Distribution,
    Exponential,
    Gaussian,
    Poisson,
    Student,
)

MAX_CELLS = 5 * 10**7
MAX_MAGNITUDE = MAX_REWARD  # of any setting, since most end up in rewards
REWARDS: dict[str, Any] = {
    cls.__name__.lower(): cls for cls in (Gaussian, Bernoulli, Poisson, Exponential, Student)
}
BASIC_REWARDS = "gaussian", "bernoulli"

# Equal seeds must give unrelated streams to the instance, to reset, and to an agent's default_rng.
INSTANCE_SALT, RESET_SALT = 0xBA4D17, 0xE9150DE5


def real(
    name: str, value: object, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> float:
    return number(name, value, low, high)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def forbid(reason: str, **arguments: object) -> None:
    """Refuse any of the arguments that was given."""
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name}={reprlib.repr(value)} contradicts {reason}. Leave one out.")


def refuse_without_data(**arguments: object) -> None:
    """Refuse any argument that says how to read `data`, when there is none."""
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name}={value!r} needs data: the file or DataFrame to read.")


def distribution(
    rewards: str, noise: object, choices: tuple[str, ...] = tuple(REWARDS)
) -> Distribution:
    """The distribution that `rewards` names, which must be one of the env's `choices`."""
    if not isinstance(rewards, str) or rewards not in choices:
        raise ValueError(f"rewards must be one of {choices}, got {reprlib.repr(rewards)}.")
    if rewards in ("gaussian", "student"):
        return REWARDS[rewards](1.0 if noise is None else real("noise", noise, low=0))
    forbid(f"rewards={rewards!r}, whose noise follows from the means", noise=noise)
    return REWARDS[rewards]()


def in_hindsight(regret: str) -> bool:
    if regret not in ("dynamic", "best_fixed"):
        raise ValueError(f"regret must be 'dynamic' or 'best_fixed', got {reprlib.repr(regret)}.")
    return regret == "best_fixed"


def salted(seed: int, salt: int) -> np.random.Generator:
    """A generator whose stream is unrelated to that of the same seed with another salt."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(salt,)))


def instance_rng(instance_seed: int | None) -> np.random.Generator:
    seed = 0 if instance_seed is None else count("instance_seed", instance_seed, 2**64 - 1, low=0)
    return salted(seed, INSTANCE_SALT)


def number_array(name: str, values: object, ndim: int, expected: str) -> np.ndarray:
    """A private float copy of a list or table that is regular, finite and not empty."""
    problem = f"{name} must be {expected}, got {reprlib.repr(values)}"
    if isinstance(values, range | np.ndarray):
        check_cells(name, len(values) if isinstance(values, range) else values.size)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{problem}. It is ragged: give all rows the same length.") from error
    if array.dtype.kind not in "biuf" or array.ndim != ndim or array.size == 0:
        raise ValueError(f"{problem}.")
    check_cells(name, array.size)
    array = np.array(array, dtype=float, order="C")
    wrong = array[~(np.abs(array) <= MAX_MAGNITUDE)]
    if wrong.size:
        raise ValueError(f"{name} must be finite and within ±{MAX_MAGNITUDE:g}, got {wrong[0]}.")
    return array


def one_for_each(name: str, value: object, what: str) -> np.ndarray | None:
    """An argument that may be a number or a list: the list, or None if it is not one."""
    if isinstance(value, str) or not isinstance(value, Sized):
        return None
    return number_array(name, value, 1, f"a number, or a list with one for each {what}")


def shares(name: str, value: object, length: int, what: str) -> np.ndarray:
    """`length` numbers in [0, 1], from a list of them or from one that holds for all."""
    listed = one_for_each(name, value, what)
    if listed is None:
        return np.full(length, real(name, value, 0, 1))
    if len(listed) != length:
        raise ValueError(f"{name} needs {length} numbers, one for each {what}, got {len(listed)}.")
    for extreme in listed.min(), listed.max():
        real(name, float(extreme), 0, 1)
    return listed


def check_cells(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(f"{name} has {cells:,} entries, and the limit is {MAX_CELLS:,}.")


def check_means(name: str, means: np.ndarray, rewards: Distribution) -> None:
    """Refuse means that these rewards cannot have."""
    wrong = means[(means < rewards.low) | (means > rewards.high)]
    if wrong.size:
        rule = "lie in [0, 1]" if rewards.high == 1 else "be at least 0"
        raise ValueError(
            f"{type(rewards).__name__} {name} must {rule}, got {wrong[0]}. "
            "Use rewards='gaussian' for other means."
        )


def size(name: str, value: object, default: int) -> int:
    return default if value is None else count(name, value, MAX_ARMS)


def check_size(name: str, value: object, actual: int, source: str = "means") -> int:
    """Refuse an argument that differs from the size that `source` has."""
    if size(name, value, actual) != actual:
        forbid(f"{source}, which has {actual}", **{name: value})
    return actual


def means_table(
    means: object, n_arms: int | None, rewards: Distribution, rows: str | None
) -> np.ndarray:
    """`means` as a table. `rows` says what a row stands for, or is None for a plain list."""
    if rows is None:
        table = number_array("means", means, 1, "a list with one number for each arm")[None].copy()
    else:
        table = number_array("means", means, 2, f"a table of numbers, {rows} × arms")
    check_size("n_arms", n_arms, count("the number of arms", table.shape[1], MAX_ARMS))
    check_means("means", table, rewards)
    return table
