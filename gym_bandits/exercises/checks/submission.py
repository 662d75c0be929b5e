"""A student's loaded file, and comparing what it gives with what it should."""

import os
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Mistakes = Mapping[str, Any]
"""For each hint, the numbers that this mistake gives, or a function that recognises them."""

NONE_KNOWN: Mistakes = {}
CLOSE: dict[str, Any] = {"rtol": 6e-4, "atol": 1e-5}
SHOWN = 12  # entries of a list


class Mistake(Exception):
    """Raised with what was expected, what came, and the likely cause."""


class Submission:
    """A student's work, and the state of its check.

    Attributes:
        path: The file that was handed in, or None for a running notebook.
        names: The globals that the student's code has defined.
        case: What is being tried, for messages. It is empty while the file loads.
    """

    def __init__(self, path: Path | None, names: dict[str, Any] | None = None) -> None:
        self.path = path
        self.names = {} if names is None else names
        self.case = ""
        self.notes: list[str] = []  # shown unless it passes
        self.failed: dict[str, Exception] = {}  # why each of these names could not be defined
        self.hint_if_slow = ""  # advice for code that runs out of time
        self.cells: list[str] | None = None  # the file's code, if it has been read already
        self.round = 0  # the time limits start afresh when this changes
        self.trials = 0  # how many agents the check has made so far
        self.obs_differed = False  # whether the latest one got an action other than its obs
        self.replay_until: int | None = None  # the last trial of a replay: see `indexes_by_obs`
        # Called before an error is worded, since that takes memory too.
        self.lift_memory_limit: Callable[[], None] = lambda: None
        # In a tournament, these exchange messages with the process that holds the env.
        self.receive: Callable[[], Any]
        self.send: Callable[[object], None]

    def owns(self, frame: FrameType) -> bool:
        """Whether this is the student's code, which may be in another file of their folder."""
        if self.path is None:
            return frame.f_globals is self.names
        return os.path.dirname(frame.f_code.co_filename) == str(self.path.parent)

    def module(self) -> Any:
        """The student's names as attributes. Assigning to one changes it for their code too."""
        module: Any = type("student", (), {})()
        module.__dict__ = self.names
        return module

    def get(self, name: str) -> Any:
        if not callable(self.names.get(name)):
            self.case = ""
            if name in self.names:
                got = f"a value of type {type(self.names[name]).__name__}"
                hint = f"Something else was assigned to {name}. Give that a name of its own."
                raise Mistake(f"a definition of {name}", got, hint)
            raise Mistake(
                f"a definition of {name}",
                f"none in {self.path.name}" if self.path else "none",
                "Keep the names that the exercise came with, outside any other block.",
            )
        return self.names[name]

    def call(self, name: str, **arguments: object) -> Any:
        """Call one of the student's functions. By position, since they may rename arguments."""
        function = self.get(name)
        self.case = call_text(name, arguments)
        return function(*arguments.values())


def call_text(name: str, arguments: Mapping[str, object]) -> str:
    return f"{name}({', '.join(f'{key}={show(value)}' for key, value in arguments.items())})"


def show(value: object, digits: int = 4) -> str:
    """A value as a student would write it down."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        entries = [show(entry, digits) for entry in value[:SHOWN]]
        return f"[{', '.join(entries)}{', ...' if len(value) > SHOWN else ''}]"
    if isinstance(value, np.random.Generator):
        return "rng"
    if isinstance(value, float):
        return f"{value:.{digits if abs(value) < 1000 else digits + 2}g}"
    return reprlib.repr(value)


def contrast(expected: ArrayLike, got: ArrayLike) -> tuple[str, str]:
    """Two values that are not `close`, each shown so that the difference can be seen."""
    pair = np.asarray(expected, float), np.asarray(got, float)
    if pair[0].shape != pair[1].shape:
        sizes = [" x ".join(map(str, each.shape)) for each in pair]
        first, second = (
            show(each) + (f" ({size} in all)" if each.size > SHOWN else "")
            for each, size in zip(pair, sizes, strict=True)
        )
        return first, second
    at = tuple(np.argwhere(~np.isclose(pair[1], pair[0], **CLOSE))[0])
    digits = 4 if show(pair[0][at]) != show(pair[1][at]) else 6
    first, second = (show(each, digits) for each in pair)
    if max(at, default=0) < SHOWN:
        return first, second
    where = f"at index {', '.join(map(str, at))}"
    return (
        f"{first}, with {show(pair[0][at], digits)} {where}",
        f"{second}, with {show(pair[1][at], digits)} {where}",
    )


def numbers(what: str, value: object) -> np.ndarray:
    """A copy of a number, list or array as floats."""
    if value is None:
        raise Mistake(what, "None", "A function gives None if it ends without `return`.")
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise Mistake(what, show(value), "Return numbers: one, a list or an array.") from None


def close(got: np.ndarray, wanted: ArrayLike) -> bool:
    """Whether the values agree to four digits, the precision of the expected numbers."""
    return got.shape == np.shape(wanted) and np.allclose(got, wanted, **CLOSE)


def diagnose(
    got: np.ndarray,
    mistakes: Mistakes,
    otherwise: str,
    same: Callable[[np.ndarray, Any], bool] = close,
) -> str:
    """The hint of the first mistake that explains `got`."""
    for hint, sign in mistakes.items():
        if sign(got) if callable(sign) else same(got, sign):
            return hint
    return otherwise


def expect(
    what: str, value: object, expected: ArrayLike, otherwise: str, mistakes: Mistakes = NONE_KNOWN
) -> None:
    """Raise unless `value` is `expected`. `what` words either of them, such as "scores {}"."""
    got = numbers(what.format(show(expected)), value)
    if not close(got, expected):
        hint = diagnose(got, mistakes, otherwise)
        raise Mistake(*map(what.format, contrast(expected, got)), hint)


def any_of(*signs: ArrayLike) -> Callable[[np.ndarray], bool]:
    """For a mistake that gives other numbers in other styles of solution."""
    return lambda got: any(close(got, sign) for sign in signs)


def not_finite(got: np.ndarray) -> bool:
    return not np.isfinite(got).all()
