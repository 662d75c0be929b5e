"""All the code that a class or function can run, as it is loaded now. No file is read."""

import enum
import functools
import hashlib
import operator
from collections.abc import Callable, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gym_bandits.introspection import is_library, is_library_code, module_of, references

SIMPLE = type(None), int, float, complex, str, bytes, range, np.generic, np.dtype, enum.Enum
_CODE = operator.attrgetter("__code__", "__defaults__")


class CodeDependencies:
    """The methods, helper functions and globals that a class or function can reach.

    A library's code is identified by its name alone.

    Attributes:
        digest: Changes whenever any of that code, or a global that it reads, changes.
        functions: The functions that were found, apart from libraries'.
        values: The globals that can change in place, each with its name.
        trusted: Whether all of that code is trusted.
    """

    def __init__(self, root: object, trust: "Trust") -> None:
        self.functions: list[FunctionType] = []
        self.values: list[tuple[str, Any]] = []
        self.modules: set[str] = set()
        self.names: set[str] = set()  # of the attributes and globals that the code mentions
        self.replaced = False  # whether a method is some other callable object, such as a mock
        self._root, self._overloads, self._hash = root, trust.overloads, hashlib.sha256()
        self._seen: dict[int, Any] = {}
        self._namespaces: dict[int, Any] = {}
        self._members: dict[Any, Any] = {}  # of libraries, whose whole spaces are large
        self._add("", root)
        self.digest = self._hash.hexdigest()[:32]
        self.trusted = not self.replaced and all(map(trust.is_trusted, [root, *self.functions]))
        lists = [value for _, value in self.values if type(value) is list]
        # Copies of a user's namespaces would keep all their replaced globals alive.
        self._watched = [*self._namespaces.values(), *lists] if self.trusted else []
        self._before = [each.copy() for each in self._watched], self._parts()
        self._holds_no_array = not any(isinstance(value, np.ndarray) for _, value in self.values)

    def is_current(self) -> bool:
        """Whether trusted code is still as it was. This is much quicker than a new search."""
        try:
            return self._holds_no_array and (self._watched, self._parts()) == self._before
        except ValueError:  # an array took another value's place
            return False

    def draws(self) -> bool:
        """Whether the code may use `np.random` or `random`, as SciPy's `rvs` does."""
        named = any(f"{name}.".startswith(("random.", "numpy.random.")) for name in self.modules)
        return named or "rvs" in self.names

    def _parts(self) -> list[Any]:
        members = [space.get(name) for space, name in self._members.values()]
        return [*map(_CODE, self.functions), *members]

    def _add_to_digest(self, *words: Any) -> None:
        self._hash.update(repr(words).encode())

    def _add(self, name: str, value: Any) -> None:
        if isinstance(value, SIMPLE):
            self._add_to_digest(value, getattr(value, "value", None))
        elif isinstance(value, tuple):
            self._add_to_digest(len(value), getattr(value, "_fields", None))
            for item in value:
                self._add(name, item)
        elif id(value) in self._seen:
            self._add_to_digest("again", list(self._seen).index(id(value)))
        else:
            self._seen[id(value)] = value
            self._add_new(name, value)

    def _add_new(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType):
            self._add_to_digest(value.__name__)
            self.modules.add(value.__name__)
        elif isinstance(value, type) and not is_library(value, self._root):
            self._add_class(value)
        elif isinstance(value, FunctionType) and not is_library_code(value, self._root):
            self._add_function(value)
        elif callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            if not module_of(value).startswith(str(__package__)):  # the cache knows the compiler
                self._add(name, value.__wrapped__)
        elif callable(value) and isinstance(getattr(value, "__name__", None), str):
            owner = getattr(value, "__self__", None)
            self.modules.add(module_of(value if owner is None else type(owner)))
            self._add_to_digest(module_of(value), value.__name__, getattr(owner, "__name__", None))
            if isinstance(value, MethodType):
                self._add_to_digest(getattr(owner, "name", None))
                self._add(name, value.__func__)
        else:
            self.values.append((name, value))
            self.replaced |= callable(value) and type(value) is not operator.attrgetter
            self._add_data(name, value)

    def _add_data(self, name: str, value: Any) -> None:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._add_to_digest(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, list):
            self._add(name, tuple(value))
        else:  # compiled code can read nothing of it, unless it is a library's
            self._add_to_digest(type(value).__qualname__, getattr(value, "name", None))

    def _add_class(self, cls: type) -> None:
        self._add_to_digest(cls.__qualname__)
        self._namespaces[id(cls)] = vars(cls)
        for name, member in sorted(vars(cls).items()):
            inner = member.fget if isinstance(member, property) else member
            inner = getattr(inner, "__func__", inner)
            if callable(inner) and not name.startswith("__annotate"):
                self._add_to_digest(name, type(member).__name__)
                self._add(name, inner)
        self._add("", cls.__bases__)

    def _add_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        self._namespaces[id(function.__globals__)] = function.__globals__
        digest, names = _summary(function.__code__)
        self.names |= names
        self._add_to_digest(digest)
        keywords = tuple((function.__kwdefaults__ or {}).items())
        overload = self._overloads.get(function.__code__)
        self._add(function.__name__, (function.__defaults__, keywords, overload))
        for path, values in references(function):
            for owner in values[:-1]:
                if not is_library(owner, self._root):
                    self._namespaces[id(owner)] = vars(owner)
                self.modules.add(module_of(owner))
            # A library's own state, such as os.environ, is no part of the code.
            if len(values) == 1 or not is_library(values[-2], self._root):
                self._add(".".join(path), values[-1])
            elif callable(values[-1]) or isinstance(values[-1], (*SIMPLE, tuple, np.ndarray)):
                self._members[id(values[-2]), path[-1]] = vars(values[-2]), path[-1]
                self._add(".".join(path), values[-1])


@functools.lru_cache(4096)
def _summary(code: CodeType) -> tuple[str, frozenset[str]]:
    """A digest of the code that ignores its line numbers, and the names that it uses."""
    names, parts = set(code.co_names), list[Any]()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner = _summary(constant)
            names |= inner
        parts.append(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
    parts += code.co_code, code.co_names, code.co_varnames, code.co_freevars, code.co_flags
    parts += code.co_argcount, code.co_kwonlyargcount, getattr(code, "co_exceptiontable", None)
    return hashlib.sha256(repr(parts).encode()).hexdigest(), frozenset(names)


class Trust:
    """Tells the compiler which code needs no checks, and which functions to compile differently.

    Args:
        is_trusted: Whether one class or function is trusted, whatever it calls.
        overloads: For the code of a function, another function to compile in its place.
    """

    def __init__(
        self, is_trusted: Callable[[Any], bool], overloads: Mapping[CodeType, FunctionType]
    ) -> None:
        self.is_trusted, self.overloads = is_trusted, overloads
        self._covered: dict[Any, CodeDependencies] = {}

    def dependencies(self, root: object) -> CodeDependencies:
        """The dependencies of a class or function. They are cached if all are trusted."""
        known = self._covered.get(root)
        if known is not None and known.is_current():
            return known
        self._covered.pop(root, None)
        found = CodeDependencies(root, self)
        if found.trusted:
            self._covered[root] = found
        return found

    def covers(self, root: object) -> bool:
        """Whether a class or function, and all the code that it can reach, is trusted."""
        return self.is_trusted(root) and self.dependencies(root).trusted
