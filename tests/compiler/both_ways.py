"""Run a few lines as a method, in Python and compiled, with no trial run in between."""

import itertools
import linecache
import textwrap
import warnings

import numpy as np

from gym_bandits.compiler.core.kernels import compile_with_widening, kernel
from gym_bandits.compiler.core.layout import NativeObject
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.refusals import Refusal
from gym_bandits.compiler.user_code.global_generators import thread_state
from gym_bandits.simulation import streams
from gym_bandits.simulation.trust import TRUST

FRAME = """
import bisect, enum, math, random, statistics, sys
from collections import deque, namedtuple
import numpy as np
from scipy import special, stats

TABLE = [0.5, 1.5, 2.5]
PRIOR = namedtuple("Prior", "a b")(1, 2.5)
Mode = enum.Enum("Mode", "ONE TWO")
MODE = Mode.ONE

def halves(n, unit=0.5):
    for i in range(n):
        yield i * unit

def odd_halves(n):
    for i in [i for i in range(n) if i % 2]:
        yield i / 2

def inverse(x):
    return 1 / x

def forever(x):
    return 0 if x < 0 else forever(x + 1) + 1

def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

def digest(values):
    total, weight = 0.0, 1.0
    for value in values:
        total, weight = total + weight * value, weight + 0.37
    return total + 1000 * weight

class Part:
    def __init__(self):
        self.x = 1.0

class Subject:
    def __init__(self):
        self.a, self.n = np.arange(6.0) - 2, np.array([3, 0, -2, 7, 3, 1])
        self.none, self.ties = np.zeros(0), np.arange(40) % 2 * 1.0
        self.m = np.array([[0.0, 2, 1], [3, 1, 0], [1, 1, 4]])
        self.left = self.right = Part()
        self.other, self.rate, self.flag, self.maybe = Part(), 0.5, False, None
        self.floats, self.ints, self.log = [0.5, -1.0, 2.0, 2.0], [0] * 4, []
        self.rows, self.blocks = [[1.0], [], [2.0, 3.0]], [np.zeros(2), np.ones(2)]
        self.seen = [(0, np.ones(2))]
        self.window, self.pair = deque([1.0], maxlen=3), (1, 2.5)

    def bump(self):
        self.a[0] += 1
        return 1.0

    def step(self, t, rng):
{body}
"""
STEPS = 8
STATES = streams.states(0, 0, 1)[0]
_NUMBERS = itertools.count()


class Holder:
    __module__ = "gym_bandits.simulation.holder"  # only our classes may hold a generator

    def __init__(self, **attributes):
        vars(self).update(attributes)


def step(holder, t):
    return np.float64(holder.subject.step(t, holder.rng))


def subject(body):
    file = f"<subject {next(_NUMBERS)}>"
    text, scope = FRAME.format(body=textwrap.indent(body, " " * 8)), {"__name__": "subjects"}
    linecache.cache[file] = len(text), None, text.splitlines(True), file
    exec(compile(text, file, "exec", dont_inherit=True), scope)
    return scope["Subject"]


def _results(call):
    """What each step gives, up to the first error."""
    found = []
    for t in range(STEPS):
        try:
            found.append(float(call(t)))
        except Exception as error:
            return found, error
    return found, None


def _holder(body):
    return Holder(subject=subject(body)(), rng=streams.generator(STATES[0]))


def in_python(body):
    holder = _holder(body)
    with streams.globals_kept(), warnings.catch_warnings():
        streams.seed_all(streams.global_generators(), STATES, "pulls")
        warnings.simplefilter("ignore")
        thread_state().take_over()
        thread_state().reset_depth()
        return _results(lambda t: step(holder, t))


def both_ways(body):
    """The results and the error in Python, and the same of compiled code or else its Refusal."""
    expected, twin, program = in_python(body), _holder(body), Program(TRUST, False)
    made = []

    def attempt(hints):
        native = NativeObject(twin, program, hints)
        made.extend([native, kernel(step, native, 0)])

    try:
        compile_with_widening(attempt, {})
    except Refusal as refusal:
        return expected, refusal
    return expected, _results(lambda t: made[1](made[0].address, t))


def assert_alike(expected, found):
    assert not isinstance(found, Refusal), f"{found.reason}, line {found.line}"
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-9, atol=1e-12, err_msg=repr(found[1]))
    assert (found[1] is None) == (expected[1] is None), (found[1], expected[1])
