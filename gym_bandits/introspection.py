"""What a function reads and assigns, and whose code it is. All reading of bytecode is here."""

import dis
import functools
import inspect
import itertools
import os
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_NOT_USERS = ("gym_bandits", "gymnasium", "contextlib")
_DEPENDENCIES = ("gymnasium", "numba", "numpy", "pandas", "scipy")


class Reference(NamedTuple):
    """A global or enclosed name and the attributes read from it, as in `np.random.rand`."""

    names: list[str]
    values: list[Any]


def codes(code: CodeType) -> list[CodeType]:
    """A code object and all those inside it."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in inner for each in codes(constant))]


@functools.lru_cache(4096)
def instructions(code: CodeType) -> list[dis.Instruction]:
    found = (step for each in codes(code) for step in dis.get_instructions(each))
    return [step for step in found if step.opname != "EXTENDED_ARG"]


class Assignment(NamedTuple):
    """A statement `owner.name = value`. `kind` is a constant value's class, or else `object`."""

    name: str
    line: int
    kind: type


@functools.lru_cache(4096)
def assignments(code: CodeType) -> list[Assignment]:
    """The assignments to attributes in some code, and in the functions inside it."""
    found = []
    for each in codes(code):
        starts, line = dict(dis.findlinestarts(each)), each.co_firstlineno
        steps: list[dis.Instruction] = []
        for step in dis.get_instructions(each):
            line = starts.get(step.offset) or line
            if step.opname == "STORE_ATTR":
                value = steps[-2:][0]  # the last step loads the owner
                constant = value.opname in ("LOAD_CONST", "LOAD_SMALL_INT")
                kind = type(value.argval) if constant else object
                found.append(Assignment(step.argval, line, kind))
            if step.opname != "EXTENDED_ARG":
                steps.append(step)
    return found


def assigned_attributes(cls: type, *methods: str) -> set[str]:
    """The attributes that these methods assign, in any base or through other methods."""
    names, found = list(methods), set()
    for name in names:
        for base in cls.__mro__:
            if inspect.isfunction(function := vars(base).get(name)):
                code = inspect.unwrap(function).__code__
                found |= {each.name for each in assignments(code)}
                names += [called for called in code.co_names if called not in names]
    return found


def read_attributes(cls: type, *methods: str) -> set[str]:
    """These methods, and each `self.name` that they read, in any base or through other methods."""
    names = list(methods)
    for name in names:
        for base in cls.__mro__:
            member = vars(base).get(name)
            if inspect.isfunction(function := getattr(member, "fget", member)):
                for owner, step in itertools.pairwise(instructions(function.__code__)):
                    # From Python 3.13, one instruction can load two variables.
                    loaded = owner.argval[-1:] if type(owner.argval) is tuple else (owner.argval,)
                    reads = step.opname in ("LOAD_ATTR", "LOAD_METHOD") and loaded == ("self",)
                    if reads and step.argval not in names:
                        names.append(step.argval)
    return set(names)


def replaced_methods(thing: object) -> dict[str, object]:
    """What was assigned over a method of this very object, as in `env.step = ...`."""
    return {n: item for n, item in vars(thing).items() if callable(getattr(type(thing), n, None))}


def enclosed(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {}
    for name, cell in cells:
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet, so the function cannot have read it
            continue
    return found


def references(function: FunctionType) -> Iterator[Reference]:
    """Attributes are followed through modules and classes, not through other objects."""
    scopes = {"LOAD_GLOBAL": function.__globals__, "LOAD_DEREF": enclosed(function)}
    chain = None
    for step in instructions(function.__code__):
        if chain and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            owner = chain.values[-1]
            if isinstance(owner, ModuleType | type) and hasattr(owner, step.argval):
                chain.names.append(step.argval)
                chain.values.append(getattr(owner, step.argval))
                continue
        if chain:
            yield chain
        scope, chain = scopes.get(step.opname), None
        if scope is not None and step.argval in scope:
            chain = Reference([step.argval], [scope[step.argval]])


def module_of(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    if not isinstance(name, str | None):  # a descriptor, on the type of Cython's functions
        return "builtins"
    return name or "__main__"


def is_plain_object(value: Any) -> bool:
    """Whether an object is one of ours or of a user's, who may have installed its class."""
    own = not all(map(is_library, type(value).__mro__))
    return hasattr(value, "__dict__") and (hasattr(value, "act") or (own and not callable(value)))


def is_library_code(thing: Any, beside: Any) -> bool:
    """As `is_library`, but a function goes by where it was written, whatever `wraps` says."""
    if isinstance(thing, FunctionType):
        thing = ModuleType(thing.__globals__.get("__name__") or "__main__")
    return is_library(thing, beside)


def is_library(thing: Any, beside: Any = None) -> bool:
    """Whether a module, class or function is one of our dependencies, or other installed code.

    Code in the same package as `beside` is not: a user may have installed their own agents.
    """
    package = _package_of(thing)
    if package in ("gym_bandits", "__main__", _package_of(beside)):
        return False
    if package in _DEPENDENCIES or package in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None)
    return file is not None and _is_installed(file)


def _package_of(thing: Any) -> str:
    return module_of(thing).partition(".")[0]


@functools.cache
def _is_installed(file: str) -> bool:
    named = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders = *named, site.getusersitepackages(), *(p for p in sys.path if p.endswith("-packages"))
    # Either may be reached through a link, and a file may be a link to a store of packages.
    return any(
        resolve(file).startswith(resolve(folder) + os.sep)
        for resolve in (os.path.abspath, os.path.realpath)
        for folder in folders
    )


def warn(message: str) -> None:
    """Issue a warning that points at the user's own line, however deep in the package it arose."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_USERS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
