"""The globals, class attributes, closures and default arguments that a user's code can reach.

Each run works on copies of the agent and the env, but all copies share these variables.
"""

import contextlib
import dis
import functools
import operator
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gym_bandits.introspection import instructions, is_library, is_library_code, module_of
from gym_bandits.problems import Problem

UNSET = object()
SCALARS = {type(None), bool, int, float, str, bytes, np.float64, np.int64}
# The libraries whose objects are saved and restored. Others, such as a client, are left alone.
SAVED_LIBRARIES = {"argparse", "gymnasium", "sklearn", "stable_baselines3", "torch", "types"}
_COPIES = weakref.WeakValueDictionary[int, Any]()  # so that many snapshots share one of an array


def package_of(thing: Any) -> str:
    return module_of(thing).partition(".")[0]


def held(
    root: Any, enters: Callable[[Any], bool], skip: Iterable[Any] = ()
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield `root` and all that it holds, except scalars, each with the keys that lead to it.

    The search covers containers, and the attributes of the objects that `enters` accepts.
    """
    seen, queue = set(map(id, skip)), deque[Any]([((), root)])
    while queue:
        path, value = queue.popleft()
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, gym.Space | gym.Env):
                value.np_random  # noqa: B018 (reading it creates the generator)
            yield path, value
            items = _items(value, enters)
            queue += [((*path, key), item) for key, item in items if type(item) not in SCALARS]


def _items(value: Any, enters: Callable[[Any], bool]) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list | tuple | deque):
        return enumerate(value)
    names: Iterable[str] = ()
    if isinstance(value, MethodType | staticmethod | classmethod | property | functools.partial):
        names = "__self__", "__func__", "fget", "func", "args", "keywords"
    elif callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
        names = ["__wrapped__"]
    elif not isinstance(value, type | FunctionType | ModuleType | EnvSpec) and enters(value):
        names = "__dict__", *getattr(value, "__slots__", ())
    return [(name, getattr(value, name, None)) for name in names]


def is_saved(value: Any) -> bool:
    """Whether an object is an env, a problem, an agent, a user's, or of `SAVED_LIBRARIES`."""
    if isinstance(value, gym.Env | Problem) or hasattr(type(value), "act"):
        return True
    return package_of(type(value)) in SAVED_LIBRARIES or not is_library(type(value))


class Variable(NamedTuple):
    """An item of a module's namespace, or an attribute of a class, a function or a closure cell."""

    owner: Any
    key: str

    def get(self) -> Any:
        if isinstance(self.owner, dict | type):
            space = self.owner if isinstance(self.owner, dict) else vars(self.owner)
            return space.get(self.key, UNSET)
        try:
            return getattr(self.owner, self.key)
        except ValueError:  # an empty cell
            return UNSET

    def set(self, value: Any) -> None:
        is_item = isinstance(self.owner, dict)
        if value is self.get():
            return
        if value is UNSET:
            (operator.delitem if is_item else delattr)(self.owner, self.key)
        else:
            (operator.setitem if is_item else setattr)(self.owner, self.key, value)


def code_in(*things: Any) -> list[Any]:
    """The functions that these objects hold, and the classes of the objects."""
    values = [value for _, value in held(things, is_saved)]
    functions = [value for value in values if isinstance(value, type | FunctionType)]
    return list(dict.fromkeys([*functions, *(c for v in values for c in type(v).__mro__)]))


def variables_of(code: list[Any], skip: Iterable[Any] = ()) -> tuple[dict[str, Variable], set[str]]:
    """The variables that classes and functions can reach, by name, and all names in their code.

    A library's code is not searched, unless it defines one of the envs or agents.
    """
    homes = [c for c in code if hasattr(c, "act") or hasattr(c, "step") or hasattr(c, "means")]
    homes = [None, *(c for c in homes if package_of(c) not in (*SAVED_LIBRARIES, "numpy"))]
    found: dict[str, Variable] = {}
    todo, seen, names, owners = list(code), set(), set[str](), list[Any]()

    def add(name: str, owner: Any, key: str) -> None:
        while name in found and found[name].owner is not owner:
            name += "'"
        if name not in found:
            found[name] = Variable(owner, key)
            for _, value in held(found[name].get(), is_saved, skip):
                is_code = isinstance(value, type | FunctionType | ModuleType)
                todo.append(value if is_code else type(value))

    def search(thing: Any) -> None:
        todo.extend(getattr(thing, "__bases__", ()))
        if package_of(thing) == "gym_bandits":  # a user may have replaced a method of ours
            todo.extend(f for f in vars(thing).values() if isinstance(f, FunctionType))
        elif isinstance(thing, FunctionType):
            for name, owner, key in _named_by(thing):
                add(name, owner, key)
            steps = instructions(thing.__code__)
            names.update(step.argval for step in steps if step.opcode in dis.hasname)
        else:
            owners.append(thing)

    while todo:
        while todo:
            if (thing := todo.pop()) not in seen:
                seen.add(thing)
                if not all(is_library_code(thing, home) for home in homes):
                    search(thing)
        # Any name in the code may be an attribute of a module, or one that a class gets later.
        for owner in owners:
            is_class = isinstance(owner, type)
            for key in sorted(names | (vars(owner).keys() if is_class else set())):
                is_method = isinstance(vars(owner).get(key), FunctionType)
                if is_method or not key.startswith(("__", "_abc_")):
                    add(f"{owner.__name__}.{key}", owner if is_class else vars(owner), key)
    return found, names


def _named_by(function: FunctionType) -> Iterator[tuple[str, Any, str]]:
    for step in instructions(function.__code__):
        if step.opname.endswith("_GLOBAL"):
            yield step.argval, function.__globals__, step.argval
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        yield name, cell, "cell_contents"
    name = function.__qualname__.rpartition(">.")[2]
    yield f"a default argument of {name}", function, "__defaults__"
    yield f"a keyword's default of {name}", function, "__kwdefaults__"
    yield f"an attribute of {name}", function, "__dict__"


class Saved:
    """A variable's value, with a shallow copy of each container and array in it."""

    def __init__(self, variable: Variable, skip: Iterable[Any] = ()) -> None:
        self.variable, self.value = variable, variable.get()
        copies = ((part, _copied(part)) for _, part in held(self.value, is_saved, skip))
        self.parts = [(part, copy) for part, copy in copies if copy is not None]

    def differs(self) -> bool:
        return self.variable.get() is not self.value or not all(_same(*p) for p in self.parts)

    def restore(self) -> None:
        self.variable.set(self.value)
        for part, copy in self.parts:
            if _same(part, copy):
                continue
            if isinstance(part, np.ndarray):
                part[...] = copy
            elif _is_tensor(part):
                part.data = copy.clone()
            elif _is_table(part):
                part.__setstate__(copy.copy().__getstate__())
            else:
                part.clear()
                part.extend(copy) if isinstance(part, list | deque) else part.update(copy)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_table(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(value, (getattr(pandas, "DataFrame", ()), getattr(pandas, "Series", ())))


def _copied(part: Any) -> Any:
    """None for what cannot change in place, or cannot be restored."""
    if isinstance(part, dict | list | deque | set):
        return dict(part) if isinstance(part, dict) else list(part)
    is_array = type(part) is np.ndarray and part.flags.writeable
    if not (is_array or _is_table(part) or _is_tensor(part)):
        return None
    copy = _COPIES.get(id(part))
    if copy is None or not _same(part, copy):
        copy = _COPIES[id(part)] = part.detach().clone() if _is_tensor(part) else part.copy()
    return copy


def _same(part: Any, copy: Any) -> bool:
    if isinstance(copy, np.ndarray):
        layout = isinstance(part, np.ndarray) and (part.dtype, part.shape) == (
            copy.dtype,
            copy.shape,
        )
        return layout and part.tobytes() == copy.tobytes()
    if _is_table(copy):
        return copy.equals(part)
    if _is_tensor(copy):
        return _is_tensor(part) and copy.dtype == part.dtype and copy.equal(part)
    if len(part) != len(copy) or not all(map(operator.is_, part, copy)):
        return False
    return not isinstance(part, dict) or all(map(operator.is_, part.values(), copy.values()))


def restore(snapshot: Iterable[Saved]) -> None:
    for saved in snapshot:
        saved.restore()


@contextlib.contextmanager
def kept(variables: Iterable[Variable], skip: Iterable[Any] = ()) -> Iterator[None]:
    """Afterwards, put these variables back as they are now."""
    snapshot = [Saved(variable, skip) for variable in variables]
    try:
        yield
    finally:
        restore(snapshot)


@contextlib.contextmanager
def swapped_in(snapshot: list[Saved]) -> Iterator[None]:
    """Give variables these values for a while. Their own return, with the changes made meanwhile.

    So a log that a sweep's `setup` writes to also keeps the entries of every point's runs.
    """
    outside = [Saved(saved.variable) for saved in snapshot]
    restore(snapshot)
    starts = [(each.variable.get(), [_copied(part) for part, _ in each.parts]) for each in outside]
    try:
        yield
    finally:
        for saved, (value, copies) in zip(outside, starts, strict=True):
            saved.value = _merged_value(saved.value, value, saved.variable.get())
            pairs = zip(saved.parts, copies, strict=True)
            saved.parts = [(part, _merged_copy(own, start, part)) for (part, own), start in pairs]
        restore(outside)


def _merged_value(own: Any, start: Any, end: Any) -> Any:
    """`own`, with the change from `start` to `end`. Counts add up."""
    if end is start:
        return own
    start = 0 if start is UNSET else start
    return own + end - start if type(own) is type(start) is type(end) is int else end


def _merged_copy(own: Any, start: Any, part: Any) -> Any:
    """The copy `own` of a part, with what has changed in the part since its copy `start`."""
    if _same(part, start):
        return own
    if isinstance(part, dict):
        ends = ((k, end) for k, end in part.items() if end is not start.get(k, UNSET))
        return own | {k: _merged_value(own.get(k), start.get(k, UNSET), end) for k, end in ends}
    if isinstance(part, set):
        return [*own, *part.difference(start)]
    if isinstance(part, np.ndarray):
        end = part
        if part.dtype.kind in "iuf":
            with np.errstate(invalid="ignore"):
                end = part + np.nan_to_num(own - start, posinf=0, neginf=0)
        return np.where((part == start) | (part != part), own, end)  # NaN differs from itself
    if isinstance(part, list | deque) and _same(list(part)[: len(start)], start):
        return own + list(part)[len(start) :]
    return _copied(part)
