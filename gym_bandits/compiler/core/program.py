"""Compile the methods of classes, and the functions that they call."""

import contextlib
import functools
import inspect
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gym_bandits.compiler.code_dependencies import CodeDependencies, Trust
from gym_bandits.compiler.core.fields import CLASSES
from gym_bandits.compiler.core.numba_types import is_number
from gym_bandits.compiler.core.pipeline import Pipeline, jit
from gym_bandits.compiler.core.rewriting import rewritten, without_handlers
from gym_bandits.compiler.refusals import Refusal, explain
from gym_bandits.introspection import (
    Reference,
    assignments,
    instructions,
    is_library_code,
    references,
)

_COPIES: dict[str, Any] = {}  # by a digest of all that they were made from


class ClassInfo:
    """What the compiler knows of one class."""

    def __init__(self, cls: type, dependencies: CodeDependencies, trust: Trust) -> None:
        if inspect.getattr_static(cls, "__getattribute__") is not object.__getattribute__:
            raise Refusal(f"{cls.__name__} defines __getattribute__")
        self.dependencies, self._is_trusted = dependencies, trust.is_trusted
        self.ours = trust.is_trusted(cls)
        # These methods run in Python. A problem's `reset` is compiled, but not an agent's.
        self._setting_up = "__init__", "__post_init__", "reset" * hasattr(cls, "act")
        self.name = f"{cls.__module__}.{cls.__qualname__}"
        members = {name: item for base in cls.__mro__[::-1] for name, item in vars(base).items()}
        self.constants = {
            name: item
            for name, item in members.items()
            if not name.startswith("__") and not hasattr(item, "__get__")
        }

    def classes(self, values: dict[str, Any]) -> dict[str, tuple[type, ...]]:
        """The Python classes that each number can have, for `isinstance` and `is`.

        They are known only for attributes to which compiled code assigns nothing but constants.
        """
        found = {}
        for name, value in values.items() if not self.ours and self._tests_classes else ():
            classes = {type(value), *self.assigned.get(name, ())}
            exact = object not in classes and name not in self._assigned_by_us
            if (value is None or is_number(value)) and exact:
                found[name] = tuple(sorted(classes, key=repr))
        return found

    @functools.cached_property
    def _tests_classes(self) -> bool:
        """Whether the user's own code has `isinstance`, `is True` or `is False`."""
        users = (each for each in self.dependencies.functions if not self._is_trusted(each))
        steps = [step for function in users for step in instructions(function.__code__)]
        pairs = itertools.pairwise(steps)
        of_truth = any(b.opname == "IS_OP" and isinstance(a.argval, bool) for a, b in pairs)
        return of_truth or any(step.argval == "isinstance" for step in steps)

    @functools.cached_property
    def assigned(self) -> dict[str, set[type]]:
        return self._assignments(lambda function: not self._is_trusted(function))

    @functools.cached_property
    def _assigned_by_us(self) -> dict[str, set[type]]:
        return self._assignments(self._is_trusted)

    def _assignments(self, whose: Callable[[FunctionType], bool]) -> dict[str, set[type]]:
        """The attributes that compiled code may assign, with the classes of the values."""
        found: dict[str, set[type]] = {}
        for function in filter(whose, self.dependencies.functions):
            if function.__name__ not in self._setting_up:
                for assignment in assignments(function.__code__):
                    found.setdefault(assignment.name, set()).add(assignment.kind)
        return found


_our_class = functools.lru_cache(256)(ClassInfo)  # a user's would keep their data alive


class Program:
    """The classes of one job, as they were when it first saw them, and how to compile them.

    Args:
        trust: Tells our code from users'.
        trusted: Compile without bounds checks or reference counts, and with the core rules only.
        exact: Let NumPy itself compute the functions of arrays, so that they round as in Python.

    Attributes:
        shared: The ids of the arrays and lists that belong to a module or a class.
    """

    def __init__(self, trust: Trust, trusted: bool, exact: bool = False) -> None:
        self.trust, self.trusted, self.exact = trust, trusted, exact
        self.classes: dict[type, ClassInfo] = {}
        self.shared: set[int] = set()
        self._pipeline = Pipeline
        if not trusted:  # imported now, since a kernel from the cache also needs its symbols
            from gym_bandits.compiler.user_code.passes import UserPipeline

            self._pipeline = UserPipeline

    def known(self, cls: type) -> ClassInfo:
        if cls not in self.classes:
            dependencies = self.trust.dependencies(cls)
            make = _our_class if dependencies.trusted else ClassInfo
            found = make(cls, dependencies, self.trust)
            self._share(
                [*found.constants.values(), *(value for _, value in found.dependencies.values)]
            )
            self.classes[cls] = found
        CLASSES[self.tag(self.classes[cls])] = cls, functools.partial(self._member, cls)
        return self.classes[cls]

    def tag(self, cls: ClassInfo) -> str:
        """Identifies a class, the version of its code, and how it is compiled."""
        return f"{cls.name}#{cls.dependencies.digest}{self.trusted:d}{self.exact:d}"

    def users_classes(self) -> list[ClassInfo]:
        return [cls for cls in self.classes.values() if not cls.ours]

    @contextlib.contextmanager
    def explaining(self, name: str) -> Iterator[None]:
        """Turn a Refusal into a short TypeError that names the user's own line."""
        try:
            yield
        except Refusal as refusal:
            functions = (f for cls in self.classes.values() for f in cls.dependencies.functions)
            users = [function for function in functions if not self.trust.is_trusted(function)]
            raise explain(refusal, name, users) from None

    def _share(self, values: Any) -> None:
        for value in values:
            if isinstance(value, np.ndarray | list | deque):
                self.shared.add(id(value))
            if isinstance(value, list | tuple | dict):
                self._share(value.values() if isinstance(value, dict) else value)

    def _member(self, cls: type, name: str) -> tuple[Any, str] | None:
        found = inspect.getattr_static(cls, name, None)
        if isinstance(found, property):
            return self.jitted(found.fget, cls), "property"
        if isinstance(found, staticmethod):
            return self.jitted(found.__func__, cls), "static"
        if isinstance(found, FunctionType):
            return self.jitted(found, cls), "method"
        if found is not None:
            raise Refusal(f"{cls.__name__}.{name} is no plain method: remove its decorator")
        return None

    def jitted(self, function: Any, cls: type, entry: bool = False) -> Any:
        """A jitted copy of a function, whose globals are replaced by what numba can use."""
        if function.__code__ in self.trust.overloads and self.trust.covers(function):
            function = self.trust.overloads[function.__code__]
        dependencies = self.trust.dependencies(function)
        key = f"{function.__qualname__}_{dependencies.digest}{self.trusted:d}{self.exact:d}"
        if "super" in dependencies.names:  # whose meaning depends on the class
            key += "_" + self.trust.dependencies(cls).digest
        if key not in _COPIES:
            plain = rewritten(function, cls)
            cells = tuple(CellType(None) for _ in plain.__closure__ or ())
            scope = {"__name__": __name__}  # numba imports this when it loads the copy from disk
            code = without_handlers(plain.__code__)
            copy = FunctionType(code, scope, None, function.__defaults__, cells)
            # Machine code from other processes is linked in by name, so names must tell code apart.
            copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, key
            # The copy is stored before it is bound, since it may call itself.
            vars(copy).update(exact=self.exact, ours=self.trust.is_trusted(function))
            _COPIES[key] = jit(copy, self._pipeline, entry)
            try:
                self._bind(copy, plain, cls)
            except BaseException:
                _COPIES.clear()  # others may have been bound to the unfinished copy
                raise
        return _COPIES[key]

    def _bind(self, copy: FunctionType, function: FunctionType, cls: type) -> None:
        scope = ModuleType("scope")
        for reference in references(function):
            self._bind_reference(scope, reference, function, cls)
        copy.__globals__.update(
            {k: v for k, v in vars(scope).items() if k in function.__globals__ and k != "__name__"}
        )
        for name, cell in zip(function.__code__.co_freevars, copy.__closure__ or (), strict=True):
            cell.cell_contents = vars(scope).get(name)

    def _bind_reference(
        self, space: ModuleType, reference: Reference, user: FunctionType, cls: type
    ) -> None:
        """`helpers.f` and `Base.update` become members of placeholder modules."""
        for name, value in zip(*reference, strict=True):
            value = getattr(value, "py_func", value) if callable(value) else value
            code = isinstance(value, ModuleType | type | FunctionType)
            if not code or is_library_code(value, user):
                vars(space)[name] = _frozen(value)
                return
            if isinstance(value, FunctionType):
                vars(space)[name] = self.jitted(value, cls)
                return
            if isinstance(value, type) and issubclass(value, BaseException):
                vars(space)[name] = value
                return
            space = vars(space).setdefault(name, ModuleType(name))
            vars(space)["__wrapped__"] = value


def _frozen(value: Any) -> Any:
    """A copy of a global that later changes cannot affect."""
    if isinstance(value, list) and value and all(map(is_number, value)):
        return tuple(np.array(value).tolist())
    return value.copy() if isinstance(value, np.ndarray) else value
