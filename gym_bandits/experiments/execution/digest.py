"""A digest of any Python value, which is the same from one process to the next."""

import hashlib
import inspect
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent
from gym_bandits.introspection import instructions, is_library, module_of, references

# What Python and pickle note on a class, which says nothing about what it does.
BOOKKEEPING = {
    "__annotate_func__",
    "__annotations__",
    "__annotations_cache__",
    "__dataclass_fields__",
    "__dataclass_params__",
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__static_attributes__",
    "__weakref__",
    "_abc_impl",
}


class Digest:
    """A hash of a value, its class's methods, and the helpers and globals that they use.

    This package's and libraries' code counts by name alone, and our agents by their settings.
    Docstrings and comments do not count.
    """

    def __init__(self) -> None:
        self.home: Any = None  # a user's class. Its package is no library, even if it is installed
        self.libraries = {"numpy"}  # those that the value uses
        self.hash = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that no id is reused

    def of(self, value: Any) -> str:
        self.add(value)
        return self.hash.hexdigest()[:32]

    def note(self, *words: Any) -> None:
        self.hash.update(repr(words).encode())

    def add(self, value: Any) -> None:
        if value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
            self.note(value)
        elif isinstance(value, np.dtype):  # whose copies are other objects
            self.note(str(value))
        elif isinstance(value, tuple):
            self.note("tuple", len(value))
            for item in value:
                self.add(item)
        elif isinstance(value, set | frozenset):  # whose order differs between processes
            self.note("set", sorted(type(self)().of(item) for item in value))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.note(value.dtype.str, value.shape)
            self.hash.update(value.ravel().view(np.uint8).data)
        elif id(value) in self.seen:
            self.note("again", self.seen[id(value)][0])
        else:
            self.seen[id(value)] = len(self.seen), value
            self.add(self.parts(value))

    def parts(self, value: Any) -> Any:
        """Return the simpler values that stand for this one."""
        if isinstance(value, list | dict):
            return "items", *(value.items() if isinstance(value, dict) else value)
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, type | FunctionType):
            return self.parts_of_code(value)
        if isinstance(value, CodeType):
            steps = (step for step in instructions(value) if step.opname != "NOP")
            return tuple((s.opname, s.argval) for s in steps if not isinstance(s.argval, CodeType))
        if isinstance(value, property | staticmethod | classmethod):
            return value.fget if isinstance(value, property) else value.__func__
        if isinstance(value, Agent) and module_of(type(value)).startswith("gym_bandits.agents."):
            settings, state = inspect.signature(type(value).__init__).parameters, vars(value)
            return type(value), {name: state[name] for name in settings if name in state}
        if type(value) is gym.spaces.Box:  # which also caches its bounds as text
            return type(value), value.low, value.high
        if isinstance(value, gym.Space):  # without the generator that the first sample() creates
            return type(value), {n: v for n, v in vars(value).items() if n != "_np_random"}
        if module_of(type(value)).startswith("torch") and hasattr(value, "detach"):
            return value.detach().cpu().numpy()  # a pickled tensor holds its address
        inner = getattr(value, "__dict__", {}).get("__wrapped__") if callable(value) else None
        if inner is not None:  # inside a decorator's object, such as `lru_cache` or `njit` makes
            return inner
        try:
            reduced = value.__reduce_ex__(4)
        except TypeError:  # a lock, an open file or the like, which holds no setting
            return type(value)
        if isinstance(reduced, str):
            return reduced
        return (*reduced[:3], *(tuple(items or ()) for items in reduced[3:5]))

    def parts_of_code(self, value: type | FunctionType) -> Any:
        if in_package(value):
            return value.__qualname__, self.patches(value) if isinstance(value, type) else []
        if isinstance(value, type) and hasattr(value, "act"):
            self.home = value
        if self.is_library(value):
            return value.__qualname__
        if isinstance(value, type):
            own = {name: item for name, item in vars(value).items() if name not in BOOKKEEPING}
            return value.__qualname__, value.__bases__, own
        used = tuple(
            names if isinstance(found[0], ModuleType) and self.is_library(found[0]) else found[-1]
            for names, found in references(value)
        )  # a library's own state, such as os.environ, is no part of the user's code
        return value.__code__, value.__defaults__, value.__kwdefaults__, used

    def patches(self, cls: type) -> list[FunctionType]:
        """Return the methods that a user has assigned to one of our classes."""
        members = [member for base in cls.__mro__ for member in vars(base).values()]
        functions = [each for each in members if isinstance(each, FunctionType)]
        return [each for each in functions if not (in_package(each) or self.is_library(each))]

    def is_library(self, thing: Any) -> bool:
        if found := is_library(thing, self.home):
            self.libraries.add(module_of(thing).partition(".")[0])
        return found


def in_package(thing: Any) -> bool:
    return module_of(thing).startswith("gym_bandits.")
