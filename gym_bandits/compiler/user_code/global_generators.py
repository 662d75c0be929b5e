"""`np.random` and `random` in compiled code, with the same bits as in Python.

Each thread has its own copy of both generators, which it stores beside its recursion depth.
"""

import contextlib
import ctypes
import math
import operator
import random
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import intrinsic

from gym_bandits.compiler.core import fields
from gym_bandits.compiler.core.calls import Call, Operand, helper, rule
from gym_bandits.compiler.core.draws import (
    INTEGER,
    INTEGERS,
    UNIFORM,
    add_draw_rule,
    in_c,
    integer_range,
    next_double,
    nonnegative,
    positive,
    span,
)
from gym_bandits.compiler.core.internals import BaseContext, Signature, StateDict
from gym_bandits.compiler.core.linking import thread_key, thread_value
from gym_bandits.compiler.core.numba_types import NumbaType, Rng

DEPTH, HAS_SPARE, SPARE, LEGACY, PYTHON = 0, 1, 2, 3, 7  # a thread's words
MAX_DEPTH = 1000  # as in Python

_SYMBOL = "gym_bandits_thread_key"
_KEY = thread_key(_SYMBOL)
_LOCAL = threading.local()


class PythonRandom(random.Random):
    """Python's `random` on bits that compiled code can draw too."""

    def __init__(self) -> None:
        self.bits, self.gauss_next = np.random.MT19937(0), None
        self.next_float = np.random.Generator(self.bits).random

    def random(self) -> float:
        return self.next_float()

    def getrandbits(self, k: int, /) -> int:
        return sum(
            int(self.bits.random_raw()) >> max(at + 32 - k, 0) << at for at in range(0, k, 32)
        )


class LegacyRandom(np.random.RandomState):
    """A thread's copy of `np.random`, which can give `callbacks.py` its complete state."""

    def lent_to_python(self) -> contextlib.AbstractContextManager[None]:
        return thread_state().spare_lent()


class ThreadState:
    """One thread's generators, and the `words` through which compiled code finds them."""

    def __init__(self) -> None:
        bits = np.random.MT19937(0)
        self.legacy, self.python = LegacyRandom(bits), PythonRandom()
        raw = bytes(LEGACY * fields.WORD) + fields.generator_bytes(bits, self.legacy)
        raw += fields.generator_bytes(self.python.bits, self.python)
        self.words = np.frombuffer(bytearray(raw), np.float64)
        ctypes.pythonapi.PyThread_tss_set(_KEY, ctypes.c_void_p(self.words.ctypes.data))

    def reset_depth(self) -> None:
        """Forget the recursion that an error may have interrupted."""
        self.words[DEPTH] = 0

    def take_over(self) -> None:
        """Copy the current states of `np.random` and `random`."""
        state: Any = np.random.get_state()  # noqa: NPY002
        self._hold(state)
        _, words, self.python.gauss_next = random.getstate()
        twister: Any = {"key": np.array(words[:-1], np.uint32), "pos": words[-1]}
        self.python.bits.state = {"bit_generator": "MT19937", "state": twister}

    @contextlib.contextmanager
    def spare_lent(self) -> Iterator[None]:
        """`np.random` draws Gaussians in pairs. Hand it the spare one that compiled code holds."""
        if self.words[HAS_SPARE]:
            state: Any = self.legacy.get_state()
            self.legacy.set_state(state[:3] + (1, self.words[SPARE]))  # noqa: RUF005
        yield
        self._hold(self.legacy.get_state())

    def _hold(self, state: StateDict) -> None:
        self.words[HAS_SPARE], self.words[SPARE] = state[3:]
        self.legacy.set_state(state[:3])


def thread_state() -> ThreadState:
    if not hasattr(_LOCAL, "own"):
        _LOCAL.own = ThreadState()
    return _LOCAL.own


@intrinsic
def own_words(_: object) -> Any:
    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        return builder.bitcast(thread_value(builder, _SYMBOL), llvm.DoubleType().as_pointer())

    return types.CPointer(types.float64)(), emit


@intrinsic(prefer_literal=True)
def own_generator(_: object, family: NumbaType) -> Any:
    kind, word = Rng(family.literal_value), LEGACY if family.literal_value == "legacy" else PYTHON

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        at = fields.shifted(builder, thread_value(builder, _SYMBOL), word * fields.WORD)
        return fields.load(context, builder, kind, at)

    return kind(family), emit


@helper
def descend(levels: int) -> None:
    """Track the depth of recursion, and raise where Python would."""
    words = own_words()
    words[DEPTH] += levels
    if words[DEPTH] > MAX_DEPTH:
        raise RecursionError("maximum recursion depth exceeded")


_interval = in_c("interval", INTEGER, INTEGER)


# np.random, whose streams NumPy has promised never to change.


@helper
def legacy_uniform01(rng: Rng, a: Any, b: Any) -> float:
    return next_double(rng, ())


@helper
def legacy_uniform(rng: Rng, low: float, high: float) -> float:
    if not math.isfinite(high - low):
        raise OverflowError("The range of a uniform draw is not finite.")
    return python_uniform(rng, low, high)


@helper
def legacy_integers(rng: Rng, low: int, high: int) -> int:
    return low + _interval(rng, (span(low, high),))


@helper
def legacy_gaussian(rng: Rng, a: Any, b: Any) -> float:
    """Marsaglia's polar method, which makes two at a time."""
    words = own_words()
    words[HAS_SPARE] = 1 - words[HAS_SPARE]
    if not words[HAS_SPARE]:
        return words[SPARE]
    while True:
        x, y = 2 * next_double(rng, ()) - 1, 2 * next_double(rng, ()) - 1
        square = x * x + y * y
        if 0 < square < 1:
            stretch = math.sqrt(-2 * math.log(square) / square)
            words[SPARE] = stretch * x
            return stretch * y


@helper
def legacy_normal(rng: Rng, loc: float, scale: float) -> float:
    return loc + nonnegative(scale) * legacy_gaussian(rng, 0, 0)


@helper
def _legacy_gamma(rng: Rng, shape: float) -> float:
    """Marsaglia and Tsang's method above a shape of 1, and rejection from a Weibull below."""
    if shape == 1:
        return -math.log(1 - next_double(rng, ()))
    while shape < 1:
        u, exponential_draw = next_double(rng, ()), -math.log(1 - next_double(rng, ()))
        extra = 0.0 if u <= 1 - shape else -math.log((1 - u) / shape)
        x = (u if u <= 1 - shape else 1 - shape + shape * extra) ** (1 / shape)
        if x <= exponential_draw + extra:
            return x
    d = shape - 1 / 3
    while True:
        x = legacy_gaussian(rng, 0, 0)
        v = 1 + 1 / math.sqrt(9 * d) * x
        if not v <= 0:
            v, u = v * v * v, next_double(rng, ())
            quick = u < 1 - 0.0331 * (x * x) * (x * x)
            if quick or math.log(u) < 0.5 * x * x + d * (1 - v + math.log(v)):
                return d * v


@helper
def legacy_beta(rng: Rng, a: float, b: float) -> float:
    """Jöhnk's method for small a and b, and otherwise the share of two gamma draws."""
    first, second = positive(a), positive(b)
    while first <= 1 and second <= 1:
        u, v = next_double(rng, ()), next_double(rng, ())
        x, y = u ** (1 / first), v ** (1 / second)
        if 0 < x + y <= 1:
            return x / (x + y)
        if x + y == 0:
            x, y = math.log(u) / first, math.log(v) / second
            x, y = x - max(x, y), y - max(x, y)
            return math.exp(x - math.log(math.exp(x) + math.exp(y)))
    x = _legacy_gamma(rng, first)
    return x / (x + _legacy_gamma(rng, second))


# Python's random.


@helper
def python_uniform(rng: Rng, low: float, high: float) -> float:
    return low + (high - low) * next_double(rng, ())


@helper
def python_integers(rng: Rng, low: int, high: int) -> int:
    n, width = span(low, high) + 1, 0
    while n >> width:
        width += 1
    while True:
        drawn = 0
        for at in range(0, width, 32):
            drawn |= _interval(rng, (2**32 - 1,)) >> max(at + 32 - width, 0) << at
        if drawn < n:
            return low + drawn


UNIFORM["legacy"] = legacy_uniform01
INTEGERS.update(legacy=legacy_integers, python=python_integers)
GLOBAL_DRAWS: list[Any] = [
    (legacy_uniform01, lambda size=None: (0, 0, size), "legacy.random", "legacy.random_sample"),
    (legacy_uniform01, lambda n=None, /: (0, 0, n), "legacy.rand"),
    (legacy_gaussian, lambda size=None: (0, 0, size), "legacy.standard_normal"),
    (legacy_gaussian, lambda n=None, /: (0, 0, n), "legacy.randn"),
    (legacy_normal, lambda loc=0.0, scale=1.0, size=None: (loc, scale, size), "legacy.normal"),
    (legacy_uniform, lambda low=0.0, high=1.0, size=None: (low, high, size), "legacy.uniform"),
    (legacy_integers, integer_range, "legacy.randint"),
    (legacy_beta, lambda a, b, size=None: (a, b, size), "legacy.beta"),
    (legacy_uniform01, lambda: (), "python.random"),
    (python_uniform, lambda a, b: (a, b), "python.uniform"),
    (python_integers, lambda start, stop=None: integer_range(start, stop), "python.randrange"),
    (python_integers, lambda a, b: (a, Call(operator.add, b, 1)), "python.randint"),
]
for _draw in GLOBAL_DRAWS:
    add_draw_rule(*_draw)


@rule("python.choice")
def _pick(name: str, rng: Operand, seq: Operand) -> Any:
    seq = Call(list, seq) if seq.isa(types.RangeType) else seq
    return Call(operator.getitem, seq, Call(python_integers, rng, 0, Call(len, seq)))
