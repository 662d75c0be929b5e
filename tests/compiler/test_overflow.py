"""Compiled arithmetic raises where Python's does, and where an integer outgrows 64 bits."""

import math

import pytest

from gym_bandits.compiler.core.kernels import kernel
from gym_bandits.compiler.core.layout import NativeObject
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.user_code.python_functions import OVERFLOWING, WITH_POLES
from gym_bandits.simulation.trust import TRUST
from tests.compiler.both_ways import Holder, assert_alike, both_ways, subject

pytestmark = pytest.mark.parity

TOP, BOTTOM = 2**63 - 1, -(2**63)


def evaluate(holder, case, a, b):
    return holder.subject.step((case, a, b), 0)


def each_way(statements, example):
    """Functions of (case, a, b) that run one of the statements, in Python and compiled."""
    cases = (f"if case == {i}:\n    {each}\n" for i, each in enumerate(statements))
    holder = Holder(subject=subject(f"case, a, b = t\n{''.join(cases)}return a")())
    native = NativeObject(holder, Program(TRUST, False))
    compiled = kernel(evaluate, native, 0, example, example)
    return lambda *args: evaluate(holder, *args), lambda *args: compiled(native.address, *args)


def outcome(function, *args):
    try:
        result = function(*args)
    except (ArithmeticError, ValueError) as error:
        return type(error)
    return ValueError if isinstance(result, complex) else result


def test_an_integer_is_exact_or_raises():
    operators = "+", "-", "*", "//"
    statements = [*(f"a = a {each} b" for each in operators), *(f"a {o}= b" for o in operators)]
    statements += "a = -a", "a = abs(a)", "a = sum([a, b])", "a = sum((a,), b)", "a = a**4"
    statements += "a = divmod(a, b)[0]", "a **= b % 70", "a = pow(a, b % 70)", "a <<= b % 64"
    in_python, compiled = each_way(statements, 0)
    edges = 0, 1, -1, 2, -2, 3, 39, 40, 62, 63, 55_108, 55_109, 2**32, -(2**31), TOP, BOTTOM
    for case, statement in enumerate(statements):
        overflows = 0
        for a, b in ((a, b) for a in edges for b in edges):
            expected = outcome(in_python, case, a, b)
            if isinstance(expected, int) and not BOTTOM <= expected <= TOP:
                expected, overflows = OverflowError, overflows + 1
            assert outcome(compiled, case, a, b) == expected, (statement, a, b)
        assert overflows, statement


def test_math_and_powers_raise_as_in_python():
    names = [name for name in (*WITH_POLES, *OVERFLOWING) if name != "pow"]
    statements = [f"a = math.{name}(a)" for name in names]
    statements += "a = math.pow(a, b)", "a = math.log(a, b)", "a = a**b", "a **= 2", "a = a**-2"
    statements += "a = math.exp(np.float32(100))", "a = math.hypot(a, b)"
    in_python, compiled = each_way(statements, 0.0)
    edges = 0.0, 0.5, 1.0, -1.0, -2.5, 2.0, 800.0, -800.0, 1e308, math.inf, -math.inf, math.nan
    for case, statement in enumerate(statements):
        for a, b in ((a, b) for a in edges for b in edges):
            expected = outcome(in_python, case, a, b)
            if (statement, a, b) == ("a = math.pow(a, b)", 0, -math.inf):
                expected = math.inf  # as IEEE 754 says. Only Python 3.10 raises.
            if isinstance(expected, float):
                expected = pytest.approx(expected, rel=1e-12, nan_ok=True)
            assert outcome(compiled, case, a, b) == expected, (statement, a, b)


def test_a_huge_float_does_not_become_an_integer():
    names = "int", "round", "math.floor", "math.ceil", "math.trunc"
    _, compiled = each_way([f"a = float({name}(a))" for name in names], 0.0)
    for case in range(len(names)):
        found = [outcome(compiled, case, a, 0.0) for a in (9e18, 1e19, -math.inf, math.nan)]
        assert found == [9e18, OverflowError, OverflowError, ValueError]


def test_numpys_numbers_wrap_and_become_infinite_as_in_the_step_loop():
    expected, found = both_ways("""
self.n[0] = self.n[0] * 6364136223846793005 + 1442695040888963407
wrapped = self.n[0] % 1000 + (self.n * 2**62)[3] % 7 + np.int64(t) * 2**62 % 11
for n in self.n:
    wrapped += abs(n) * 3**39 % 13
return wrapped + min(self.a[5] ** (400 * t), 5.0) + min(np.exp(800.0), 1.0)""")
    assert expected[1] is None
    assert_alike(expected, found)
