"""Choose how each operation is compiled: as a fused loop, by a rule, or by calling Python.

In trusted code that applies to random draws and whole-array operations, and numba does the rest.
`user_code/passes.py` extends it to every operation.
"""

import inspect
import operator
import sys
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.core import (
    arrays,
    draws,  # noqa: F401 (it registers its rules)
    fusion,
)
from gym_bandits.compiler.core.arrays import unwrapped
from gym_bandits.compiler.core.callbacks import in_python
from gym_bandits.compiler.core.calls import (
    CONTEXT,
    RULES,
    Call,
    Operand,
    call_signature,
    narrows,
)
from gym_bandits.compiler.core.internals import BaseContext, Signature, errors, signature
from gym_bandits.compiler.core.numba_types import (
    Deque,
    Instance,
    NumbaType,
    Rng,
    non_optional,
)
from gym_bandits.compiler.refusals import TooNarrow

LIBRARIES = (
    "builtins", "operator", "math", "numpy", "numpy.linalg", "numpy.random", "random", "statistics",
    "bisect", "collections", "scipy.special", "scipy.linalg", "scipy.stats",
)  # fmt: skip
FAMILIES = {"numpy.random": "legacy", "random": "python"}
# What trusted code does by our loops and rules too, since numba's own is slow to compile or to run.
ON_ARRAYS = {
    *fusion.NAMES,
    *(f"numpy.{name}" for name in ("argmax", "argmin", "dot", "flatnonzero", "mean")),
    "operator.matmul",
}


class Library(types.Dummy):
    """A library's function or object that numba may not know, by its dotted name."""


class Method(types.Dummy):
    """The type of a method that a rule implements, bound to a value of type `this`."""

    def __init__(self, this: NumbaType, method: str) -> None:
        self.this, self.method = this, method
        super().__init__(f"{this}.{method}")

    def unify(self, context: BaseContext, other: NumbaType) -> NumbaType | None:
        alike = isinstance(other, Method) and other.method == self.method
        this = alike and context.unify_pairs(self.this, other.this)
        return Method(this, self.method) if this else None


def name_of(value: Any) -> str | None:
    """The dotted name of a function from one of the LIBRARIES, or None."""
    short: Any = getattr(value, "__name__", None) or getattr(value, "name", None)
    for module in LIBRARIES if callable(value) and isinstance(short, str) else ():
        if module in sys.modules and vars(sys.modules[module]).get(short) is value:
            return f"{module}.{short}"
    return None


def method_owner(kind: NumbaType) -> tuple[str, Any]:
    """The prefix of the rules for a type's methods, and a Python class with those methods."""
    if isinstance(kind, Rng):
        return kind.name, np.random.Generator
    if isinstance(kind, types.List):
        return ("deque", deque) if isinstance(kind, Deque) else ("list", list)
    return ("ndarray", np.ndarray) if isinstance(kind, types.Array) else ("", None)


def operation(callee: Any) -> str | None:
    """The name of what is called, unless it is the user's code or numba's own."""
    if callee == "getiter":
        return "operator.iterate"
    if isinstance(callee, Library):
        return callee.name
    if isinstance(callee, Method):
        return f"{method_owner(non_optional(callee.this))[0]}.{callee.method}"
    if isinstance(callee, types.NumberClass):
        return f"numpy.{callee.instance_type}"
    if isinstance(callee, types.Function):
        key = callee.typing_key
        known = name_of(key)
        if (
            known
            or not callable(key)
            or getattr(key, "__module__", "").startswith(("numba", "gym_b"))
        ):
            return known
        return f"unknown.{getattr(key, '__name__', key)}"
    return None if isinstance(callee, types.Type) else name_of(callee)


def as_function(name: str) -> str:
    """`ndarray.sum` is `numpy.sum`, and so on."""
    home, _, short = name.rpartition(".")
    return f"numpy.{short}" if home == "ndarray" and short in arrays.METHODS.split() else name


def implementation(
    name: str, args: list[Operand], named: dict[str, Operand], may_call_python: bool
) -> Operand:
    """Return the loop, rule or call of Python that carries out an operation.

    Raises:
        TypingError: If there is none for these operands.
    """
    found = fusion.as_loop(name, args, named) or _by_rule(name, args, named)
    if found is None and may_call_python:
        found = by_library(name, args, named)
    if found is None:
        shown = [str(types.unliteral(each.kind)) for each in args if not each.isa(Rng)]
        shown += [f"{key}={types.unliteral(each.kind)}" for key, each in named.items()]
        home, _, short = name.rpartition(".")
        home = {family: module for module, family in FAMILIES.items()}.get(home, home)
        raise errors.TypingError(f"there is no compiled {home}.{short}({', '.join(shown)})")
    return found


def not_none(operand: Operand) -> Operand:
    """The operand with a check, at run time, that it is not None."""
    return Call(unwrapped, operand) if operand.isa(types.Optional) else operand


def _by_rule(name: str, args: list[Operand], named: dict[str, Operand]) -> Operand | None:
    if name not in RULES:
        return None
    try:
        inspect.signature(RULES[name]).bind(name, *args, **named)
    except TypeError:  # the rule does not cover these arguments
        return None
    try:
        found = RULES[name](name, *args, **named)
    except errors.TypingError:  # nor these types
        return None
    if isinstance(found, Call) and not (
        name == "operator.setitem" and not args[0].isa(types.DictType)
    ):
        given = [each.kind for each in found.args[isinstance(found.function, str) :]]
        if any(map(narrows, given, found.signature.args)):
            return None
    return found


def by_library(name: str, args: list[Operand], named: dict[str, Operand]) -> Operand | None:
    """A call back into Python, if the operation is one that allows it."""
    home, _, short = name.rpartition(".")
    if home in ("rng", "legacy", "python", "ndarray"):
        return in_python(f".{short}", *args, **named)
    if home in ("list", "deque", "unknown", ""):
        return None
    if home == "operator" and not any(each.isa(types.Array) for each in args):
        return None
    return in_python(name, *args, **named)


class NumbaTyping:
    """numba's own typing context, for a function whose operations have all been replaced."""

    def __getattr__(self, name: str) -> Any:
        return getattr(CONTEXT, name)

    def resolve_value_type(self, value: object) -> NumbaType:
        if isinstance(value, np.random.Generator | np.random.RandomState):
            raise ValueError("it is a generator of its own: draw from the rng that act receives")
        return CONTEXT.resolve_value_type(value)

    def resolve_function_type(
        self, callee: Any, args: Sequence[NumbaType], named: dict[str, NumbaType]
    ) -> Signature | None:
        return call_signature(callee, args, named)


class RuleTyping(NumbaTyping):
    """Gives each draw and whole-array operation the type of its implementation."""

    def replaces(self, name: str, kinds: Sequence[NumbaType]) -> bool:
        """Whether we implement this operation, rather than numba."""
        if not all(kind.is_precise() for kind in kinds):
            return False
        has_array = [isinstance(kind, types.Array) for kind in kinds]
        if name in ("operator.getitem", "operator.setitem"):
            fills = name == "operator.setitem" and isinstance(kinds[1], types.SliceType)
            return has_array[0] and (any(has_array[1:]) or fills)
        return name.startswith("rng.") or (as_function(name) in ON_ARRAYS and any(has_array))

    def implement(self, name: str, args: list[Operand], named: dict[str, Operand]) -> Operand:
        """Only a draw may call Python. Anything else would make trusted code silently slow."""
        named = {key: not_none(value) for key, value in named.items()}
        is_draw = name.startswith("rng.")
        return implementation(as_function(name), list(map(not_none, args)), named, is_draw)

    def resolve_getattr(self, kind: NumbaType, name: str) -> NumbaType:
        owner, cls = method_owner(non_optional(kind))
        if callable(getattr(cls, name, None)) and self.replaces(
            f"{owner}.{name}", [non_optional(kind)]
        ):
            return Method(kind, name)
        return CONTEXT.resolve_getattr(kind, name)

    def resolve_function_type(
        self, callee: Any, args: Sequence[NumbaType], named: dict[str, NumbaType]
    ) -> Signature | None:
        name = operation(callee)
        kinds = (callee.this, *args) if isinstance(callee, Method) else args
        if name is None or not self.replaces(name, kinds):
            return call_signature(callee, args, named)
        keywords = {key: Operand(kind) for key, kind in named.items()}
        return signature(self.implement(name, list(map(Operand, kinds)), keywords).kind, *args)

    def resolve_setitem(self, *kinds: NumbaType) -> Signature | None:
        if self.replaces("operator.setitem", kinds):
            return self.resolve_function_type(operator.setitem, kinds, {})
        return CONTEXT.resolve_setitem(*kinds)


def too_narrow(kind: Instance, name: str, value: NumbaType) -> TooNarrow:
    """The refusal for assigning a value to an attribute whose field cannot hold it."""
    value = types.unliteral(value)
    if name in kind.fields:
        refusal = TooNarrow(
            f"self.{name} changes from {kind.fields[name]} to {value}: keep one type"
        )
    else:
        refusal = TooNarrow(f"self.{name} {kind.left_out.get(name, f'cannot hold a {value}')}")
    refusal.field, refusal.kind = (kind.owner, name), value
    return refusal
