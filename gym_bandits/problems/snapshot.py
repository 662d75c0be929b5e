"""Put a user's problem back as it was before its first reset, which is where every run starts."""

import contextlib
import copy
import hashlib
import pickle
from typing import Any

import numpy as np

from gym_bandits.problems.base import Problem, sharing

MAX_WATCHED = 100_000  # bytes of an attribute whose edits in place are noticed


class Snapshot:
    """A problem's attributes before its first reset, with the user's later changes.

    The env calls `note_edits` before it runs the problem's methods, and `note_use` after. What
    changes between one call of the env and the next is the user's doing, and is kept.
    """

    def __init__(self, problem: Problem) -> None:
        self.attributes = _copied(vars(problem), problem)
        self.after_use = dict(vars(problem))
        self.watched: list[str] | None = None
        self.handed_out: dict[str, bytes] = {}

    def note_use(self, problem: Problem) -> None:
        self.after_use = dict(vars(problem))

    def note_handed_out(self, problem: Problem) -> None:
        """The user is getting the problem, and may edit an array or a list of it in place."""
        if self.watched is None:
            self.watched = [n for n, v in self.attributes.items() if len(_bytes(v)) <= MAX_WATCHED]
        if not self.handed_out:
            self.handed_out = {name: _bytes(vars(problem).get(name)) for name in self.watched}

    def note_edits(self, problem: Problem) -> None:
        edited, unset = {}, object()
        for name, value in vars(problem).items():
            before = self.after_use.get(name, unset)
            if value is not before and not _same_number(value, before):
                edited[name] = value
            elif name in self.handed_out and self.handed_out[name] != _bytes(value):
                unedited = pickle.loads(self.handed_out[name] or pickle.dumps(None))
                edited[name] = _with_edits(self.attributes[name], unedited, value)
        if edited:
            self.attributes |= _copied(edited, problem)
            self.note_use(problem)
        self.handed_out = {}

    def view(self, problem: Problem) -> Problem:
        """A problem that shares these attributes, for reading only."""
        watching = bool(self.handed_out)
        self.note_edits(problem)
        if watching:
            self.note_handed_out(problem)
        twin = object.__new__(type(problem))
        vars(twin).update(self.attributes)
        return twin

    def restore(self, problem: Problem) -> None:
        """Give the problem these attributes. The snapshot cannot be used again."""
        self.note_edits(problem)
        vars(problem).clear()
        vars(problem).update(self.attributes)


def digest(problem: Problem) -> bytes:
    """Return bytes that change when one of the problem's attributes does."""
    return hashlib.sha256(b"".join(map(_bytes, vars(problem).values()))).digest()


def _copied(attributes: dict[str, Any], problem: Problem) -> dict[str, Any]:
    return copy.deepcopy(attributes, sharing(problem, {id(problem): problem}))


def _with_edits(original: Any, before: Any, after: Any) -> Any:
    """Apply only the items that the user changed, since the pulls may have changed the others."""
    if _bytes(before) == _bytes(after):
        return original
    match original, before, after:
        case np.ndarray(), np.ndarray(), np.ndarray() if (
            original.shape == before.shape == after.shape
        ):
            return np.where(before == after, original, after)
        case list(), list(), list() if len(original) == len(before) == len(after):
            return list(map(_with_edits, original, before, after))
        case dict(), dict(), dict() if original.keys() == before.keys() == after.keys():
            return after | {k: _with_edits(original[k], before[k], after[k]) for k in after}
    return after


def _same_number(first: object, second: object) -> bool:
    """Pickling an env makes two objects of one number."""
    return type(first) in (int, float, complex) and repr(first) == repr(second)


def _bytes(value: object) -> bytes:
    with contextlib.suppress(Exception):  # a lambda, for example, which has no contents to edit
        return pickle.dumps(value)
    return b""
