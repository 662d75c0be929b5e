"""Rules for operators, indexing and the NumPy functions that our own classes use."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import intrinsic

from gym_bandits.compiler.core.calls import RULES, Call, Operand, helper, narrows, rule
from gym_bandits.compiler.core.fusion import as_loop
from gym_bandits.compiler.core.internals import BaseContext, Signature
from gym_bandits.compiler.core.numba_types import INTEGRAL, NUMBER, Deque, NumbaType

UNCHECKED = "add sub mul truediv and_ or_ xor lt le gt ge eq ne".split()  # noqa: SIM905
CHECKED = "floordiv mod pow lshift rshift".split()  # noqa: SIM905
AUGMENTED = [f"i{name.rstrip('_')}" for name in UNCHECKED[:7] + CHECKED]


def as_array(operand: Operand) -> Operand:
    """A list, tuple or range of numbers as the array that NumPy would make of it."""
    if operand.isa(types.RangeType, Deque):
        operand = Call(list, operand)
    if operand.isa(types.List) and isinstance(operand.kind.dtype, NUMBER):
        return Call(
            _listed, operand, Call(np.empty, Call(len, operand), _scalar_class(operand.kind.dtype))
        )
    return operand


def _scalar_class(kind: NumbaType) -> type:
    return getattr(np, "bool_" if kind == types.boolean else kind.name)


@helper
def _listed(items: list[Any], out: np.ndarray) -> np.ndarray:
    for i in range(len(out)):
        out[i] = items[i]
    return out


@rule(*(f"operator.{name}" for name in UNCHECKED + CHECKED + AUGMENTED))
def _binary(name: str, a: Operand, b: Operand) -> Operand | None:
    short = name.removeprefix("operator.")
    function, in_place = getattr(operator, short), short in AUGMENTED
    short = short.removeprefix("i")
    if a.is_array() or (b.is_array() and not in_place):
        a, b = as_array(a), as_array(b)
    if a.isa(Deque) or b.isa(Deque) or (a.isa(types.List) and b.is_array()):
        return None
    if short == "pow" and a.is_array() and b.isa(types.Float):  # see loops.POWER_BY_NUMBER
        return None
    if short in CHECKED and all(
        each.isa(INTEGRAL) or each.is_array(of=INTEGRAL) for each in (a, b)
    ):
        known = b.kind.literal_value if b.isa(types.IntegerLiteral) else None
        if short == "pow" and a.isa(INTEGRAL) and known is not None and known < 0:
            a = Call(float, a)
        elif a.is_array() or b.is_array():
            if short in ("pow", "lshift", "rshift") and not (known and 0 < known < 64):
                return None
        elif not (known and 0 < known < 64):
            b = Call({"pow": _exponent, "floordiv": divisor, "mod": divisor}.get(short, _shift), b)
    if in_place and a.is_array():
        if narrows(Call(getattr(operator, f"__{short}__"), a, b).kind.dtype, a.kind.dtype):
            return None
        b = Call(_apart, a, Call(_fitting, a, b)) if b.is_array() else b
    return Call(function, a, b)


@helper
def divisor(n: int) -> int:
    if n == 0:
        raise ZeroDivisionError("division or modulo by zero")
    return n


@helper
def _exponent(n: int) -> int:
    if n < 0:
        raise ValueError("An integer has a negative power. Write 2.0 ** n for 2 ** n.")
    return n


@helper
def _shift(n: int) -> int:
    if n < 0:
        raise ValueError("negative shift count")
    if n > 63:
        raise OverflowError("An integer of 64 bits is shifted by more than 63.")
    return n


@helper
def _fitting(target: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Return `value`, or raise if it cannot be broadcast to the shape of `target`."""
    fits = value.ndim <= target.ndim
    for i in range(1, min(value.ndim, target.ndim) + 1):
        fits &= value.shape[-i] == 1 or value.shape[-i] == target.shape[-i]
    if not fits:
        raise ValueError("An array is changed in place by one of another shape.")
    return value


@helper
def _extent(array: np.ndarray) -> tuple[Any, Any]:
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high + array.itemsize


@helper
def _apart(target: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Copy `value` if it overlaps `target`, since NumPy reads all of it before it writes."""
    (low, high), (start, stop) = _extent(target), _extent(value)
    alike = low == start and target.shape == value.shape and target.strides == value.strides
    return value.copy() if start < high and low < stop and not alike else value


@helper
def fits_int64(x: float) -> float:
    """Return a float that is about to become an integer, or raise if it cannot."""
    if not abs(x) < 2.0**63:
        if x != x:
            raise ValueError("cannot convert float NaN to integer")
        raise OverflowError("Infinity or a huge float cannot become an integer of 64 bits.")
    return x


@rule("operator.neg", "operator.pos", "operator.not_", "operator.invert", "operator.truth")
def _unary(name: str, a: Operand) -> Operand | None:
    signed = name in ("operator.neg", "operator.pos")
    refused = signed and a.is_array(of=types.Boolean)
    return None if refused else Call(getattr(operator, name.removeprefix("operator.")), a)


@intrinsic
def unwrapped(_: object, value: NumbaType) -> Any:
    """An optional value without its None. numba's cast raises a TypeError if it is None."""
    kind = value.type if isinstance(value, types.Optional) else value

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        context.nrt.incref(builder, kind, args[0])
        return args[0]

    return kind(kind), emit


def _is_basic(index: NumbaType) -> bool:
    parts = index if isinstance(index, types.BaseTuple) else [index]
    basic = types.Integer | types.SliceType | types.NoneType | types.EllipsisType
    return all(isinstance(part, basic) for part in parts)


def _checked_index(a: Operand, index: Operand) -> Operand | None:
    if a.isa(types.NumpyFlatType):
        return Call(_inside, index, Call(len, a)) if index.isa(types.Integer) else None
    if not a.isa(types.Array):
        return index if index.isa(INTEGRAL) or not a.isa(Deque) else None
    if _is_basic(index.kind):
        return index
    index = as_array(index)
    if index.is_array(1, of=types.Boolean):
        return Call(_masked, index, Call(len, a))
    return Call(_all_inside, index, Call(len, a)) if index.is_array(1, of=types.Integer) else None


@helper
def _inside(index: int, length: int) -> int:
    if not -length <= index < length:
        raise IndexError("index is out of bounds")
    return index + length if index < 0 else index


@helper
def _all_inside(indices: np.ndarray, length: int) -> np.ndarray:
    out = np.empty(len(indices), np.int64)
    for i in range(len(out)):
        out[i] = _inside(np.int64(indices[i]), length)
    return out


@helper
def _masked(mask: np.ndarray, length: int) -> np.ndarray:
    if len(mask) != length:
        raise IndexError("boolean index did not match indexed array")
    return positions(mask)


@helper
def positions(values: np.ndarray) -> np.ndarray:
    out, found = np.empty(len(values), np.int64), 0
    for i in range(len(values)):
        out[found] = i
        found += values[i] != 0
    return out[:found]


@rule("operator.getitem")
def _get(name: str, a: Operand, index: Operand) -> Operand | None:
    if a.isa(types.Tuple) and index.isa(types.Integer) and not index.isa(types.Literal):
        a = Call(np.array, a)
    parts = map(Operand, index.kind if index.isa(types.BaseTuple) else ())
    if a.is_array(2) and [part.is_array(1, of=types.Integer) for part in parts] == [True, True]:
        return Call(_gather_pairs, a, index)
    checked = _checked_index(a, index)
    if checked and checked.is_array() and a.is_array(1):
        return Call(_gather, a, checked)
    return checked and Call(operator.getitem, a, checked)


@helper
def _gather(array: np.ndarray, indices: np.ndarray) -> np.ndarray:
    out = np.empty(len(indices), array.dtype)
    for i in range(len(out)):
        out[i] = array[indices[i]]
    return out


@helper
def _gather_pairs(table: np.ndarray, index: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    rows, columns = index
    out = np.empty(len(columns) if len(rows) == 1 else len(rows), table.dtype)
    if len(columns) != len(out) and len(columns) != 1:
        raise IndexError("indexing arrays could not be broadcast together")
    for i in range(len(out)):
        row = _inside(np.int64(rows[i if len(rows) > 1 else 0]), table.shape[0])
        column = _inside(np.int64(columns[i if len(columns) > 1 else 0]), table.shape[1])
        out[i] = table[row, column]
    return out


@rule("operator.setitem")
def _set(name: str, a: Operand, index: Operand, value: Operand) -> Operand | None:
    if a.isa(types.List):
        return RULES["list.__setitem__"](name, a, index, value)
    checked = _checked_index(a, index)
    if checked is None or not a.isa(types.Array, types.NumpyFlatType):
        return checked and Call(operator.setitem, a, checked, value)
    value = as_array(value)
    if isinstance(a.kind.dtype, types.Integer):
        if value.is_array(of=types.Float):
            return None
        value = Call(fits_int64, value) if value.isa(types.Float) else value
    if checked.is_array() and a.is_array(1) and value.isa(NUMBER):
        return Call(_fill_at, a, checked, value)
    if not value.is_array():
        return Call(operator.setitem, a, checked, value)
    if checked.is_array():
        rows = a.is_array(1) and value.is_array(1)
        return Call(_scatter, a, checked, Call("copy", value)) if rows else None
    view = Call(operator.getitem, a, checked)  # numba's own takes ten seconds to compile
    if not view.is_array(1, 2) or not view.kind.mutable or not value.is_array(1, view.kind.ndim):
        return None
    value = Call(_apart, view, Call(_fitting, view, value))
    if view.is_array(1):
        return Call(_copy_row, view, value)
    return Call(_copy_rows, view, Call(np.atleast_2d, value))


@helper
def _copy_row(row: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(row)):
        row[i] = values[i if len(values) > 1 else 0]


@helper
def _copy_rows(rows: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(rows)):
        _copy_row(rows[i], values[i if len(values) > 1 else 0])


@helper
def _fill_at(array: np.ndarray, indices: np.ndarray, value: float) -> None:
    for index in indices:
        array[index] = value


@helper
def _scatter(array: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    _fitting(indices, values)
    for i in range(len(indices)):
        array[indices[i]] = values[i if len(values) > 1 else 0]


# numba's own versions do what NumPy's do, given this many arguments by position and no others.
SAME_IN_NUMBA = {
    1: "absolute all amax amin any arccos arcsin arctan ceil copy cos cosh "
    "count_nonzero cumprod cumsum exp exp2 expm1 fabs floor isfinite isinf isnan log log10 log1p "
    "log2 logical_not max min ndim nonzero prod ravel rint shape sign sin sinh sqrt square tan "
    "tanh trace transpose trunc",
    2: "add arctan2 divide equal fmax fmin greater greater_equal hypot less less_equal logical_and "
    "logical_or logical_xor maximum minimum multiply not_equal",
}
SMALL_INTEGERS = types.boolean, types.int8, types.uint8, types.int16, types.uint16
# Methods that are the function of the same name.
METHODS = "all any argmax argmin clip cumprod cumsum dot max mean min nonzero prod std sum var"


def by_numba(count: int, name: str, /, *args: Operand) -> Operand | None:
    """The rule for the functions in SAME_IN_NUMBA."""
    plain = [as_array(each) for each in args]
    if len(args) != count or not all(each.isa(NUMBER) or each.is_array() for each in plain):
        return None
    found = Call(getattr(np, name.removeprefix("numpy.")), *plain)
    result, *given = (getattr(each.kind, "dtype", each.kind) for each in (found, *plain))
    # Of small integers NumPy makes float16 or float32, where numba makes wider floats.
    small = any(types.unliteral(kind) in SMALL_INTEGERS for kind in given)
    is_float = [isinstance(kind, types.Float) for kind in (result, *given)]
    return None if small and is_float[0] and not any(is_float[1:]) else found


for _count, _names in SAME_IN_NUMBA.items():
    RULES.update({f"numpy.{n}": functools.partial(by_numba, _count) for n in _names.split()})


@rule("builtins.abs")
def _abs(name: str, x: Operand, /) -> Operand:
    return Call(abs, x)


@rule("ndarray.copy")
def _copy(name: str, array: Operand, /) -> Operand:
    return Call("copy", array)


@rule("numpy.flatnonzero")
def _flatnonzero(name: str, a: Operand) -> Operand | None:
    return Call(positions, a) if (a := as_array(a)).is_array(1) else None


@rule("numpy.where")
def _where(name: str, condition: Operand, /, *both: Operand) -> Operand:
    return Call(np.where, *map(as_array, (condition, *both)))


@rule("numpy.clip")
def _clip(name: str, a: Operand, a_min: Operand, a_max: Operand) -> Operand:
    a = as_array(a)
    a = a if a_min.kind == types.none else Call(np.maximum, a, a_min)
    return a if a_max.kind == types.none else Call(np.minimum, a, a_max)


@rule("numpy.argmax", "numpy.argmin")
def _best_place(name: str, a: Operand, /) -> Operand | None:
    if (a := as_array(a)).is_array(1, of=(*INTEGRAL, types.Float)):
        return Call(_first_best, a, name == "numpy.argmax")
    return by_numba(1, name, a)


@helper
def _first_best(values: np.ndarray, largest: bool) -> int:
    """The index of the first maximum or minimum, or of the first NaN, as in NumPy."""
    if len(values) == 0:
        raise ValueError("An empty array has no argmax or argmin.")
    place, best = 0, values[0]
    for i in range(len(values)):
        value = values[i]
        if not (value <= best if largest else value >= best):
            if value != value:
                return i
            place, best = i, value
    return place


@rule("numpy.sum")
def _sum(name: str, a: Operand) -> Operand | None:
    return Call(np.sum, a) if (a := as_array(a)).is_array() else None


@rule("numpy.mean")
def _mean(name: str, a: Operand) -> Operand | None:
    if (a := as_array(a)).is_array() and a.kind.dtype == types.float64:
        total = as_loop("numpy.sum", [a], {})
        if total:
            return Call(operator.truediv, total, Call(np.size, a))
    return Call(average, a) if a.is_array() else None


@helper
def average(array: np.ndarray) -> float:
    total = 0.0
    for value in array.flat:
        total += value
    return total / array.size


# Linear algebra, in loops: numba's own takes most of a minute to compile, and only floats.


@rule("numpy.dot", "numpy.matmul", "operator.matmul")
def _product(name: str, a: Operand, b: Operand) -> Operand | None:
    a, b = as_array(a), as_array(b)
    if not a.is_array(1, 2, of=types.Number) or not b.is_array(1, 2, of=types.Number):
        return None
    shape = a.kind.ndim, b.kind.ndim
    if shape == (1, 1):
        return Call(inner_product, a, b)
    if shape == (1, 2):
        return Call(_applied, Call(np.transpose, b), a)
    return Call(_applied if shape == (2, 1) else _composed, a, b)


@helper
def _zero(a: np.ndarray, b: np.ndarray, length: int, other: int) -> Any:
    if length != other:
        raise ValueError("The shapes in a matrix product do not match.")
    return a.dtype.type(0) * b.dtype.type(0)


@helper
def inner_product(a: np.ndarray, b: np.ndarray) -> Any:
    total = _zero(a, b, len(a), len(b))
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@helper
def _applied(matrix: np.ndarray, x: np.ndarray) -> np.ndarray:
    out = np.empty(len(matrix), type(_zero(matrix, x, matrix.shape[1], len(x))))
    for i in range(len(out)):
        out[i] = inner_product(matrix[i], x)
    return out


@helper
def _composed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.zeros((len(a), b.shape[1]), type(_zero(a, b, a.shape[1], len(b))))
    for i in range(len(a)):
        for k in range(len(b)):
            for j in range(b.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
    return out
