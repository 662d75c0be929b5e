"""Whole-array NumPy gives the same bits compiled, trusted or not, and frees its temporaries."""

import threading
import warnings

import numpy as np
import pytest

from gym_bandits.compiler.core.kernels import kernel
from gym_bandits.compiler.core.layout import NativeObject
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.refusals import Refusal
from gym_bandits.simulation import streams
from gym_bandits.simulation.trust import TRUST
from tests.compiler.both_ways import STATES, Holder, subject
from tests.support import ROOT, python

# Each has a row x of t floats, and a table of 3 such rows.
SAME = {
    "expressions": """
n, big = np.arange(t) % 4, x > 0.3
named = x * 2
return (x + 1.5 * np.sqrt(2 / n), -x**2 / (n - 1), (n == 1) - x, ~big & (n < 3) | (n == 0),
    np.where(big, n, -np.inf), np.where(n, 1, 0), np.clip(x, 0, 0.5), abs(n - 2) * t, big + big,
    np.maximum(x / n, 0), np.fmin(n / n, x), named + x, np.outer(x, n) * 2, table * x - 1,
    table[:, :1] * x + table[:1], x[::-1] + x[:1], self.m.T + self.m, n // 2 + n**2)""",
    "sums": """
stack = table[:, None] * table
return (x.sum(), np.sum(x * x), (table * x).sum(-1), table.sum(axis=0), table.sum(), x[::-2].sum(),
    (stack * x).sum(-1), stack.sum(1), (x[:1] * x).sum(), (x > 0).sum(), (table > 0).sum(1),
    np.count_nonzero(x > 1), table.mean() if t else 0.0)""",
    "sums of columns": """
return (x[:, None].sum(axis=0), (x[:, None] * 3).sum(0), table[:, :, None].sum(1),
    x[:, None, None].sum(0), np.outer(x, self.a[:t % 3]).sum(0), table[:, :1].sum(0))""",
    "roots": """
odd, half = np.where(x > 0, -np.inf, x * 0), 0.5 + t % 2 * 1.5
changed = odd.copy()
changed **= 0.5
return odd**0.5, 1 / odd**0.5, odd**half, changed, np.abs(x) ** 0.5""",
    "extremes": """
odd = np.where(x > 1, np.nan, x)
return (x.max(), (x * 2).min(), odd.max(), odd.min(), table.max(), np.arange(t).min(),
    (x > 2).any(), x.all(), (x > 0).max(), odd.argmax(), odd.argmin(), np.argmax(x > 0),
    np.where(x > 0, x, -np.inf).max(), np.where(x > 1, np.nan, x).min())""",
    "stores": """
self.a += x.sum() * self.a
self.a[1:] -= self.a[:-1] * 2
self.a[::-1] = self.a + 1
self.m -= self.m[0]
self.m[1] += self.a[:3]
self.m[:, 2] = self.m[0]
self.m += np.outer(self.m[1], self.a[:3]) / 99
self.n[2:] = t
self.n *= self.n > 0
table[1:] = x
x += x[:1]
return self.a.copy(), self.m.copy(), self.n.copy(), table, x""",
    "masks": """
big, rows = x > 0.3, np.arange(t) % 3
x[big] += 1
x[x < -1] = 0.0
big &= x < 2
return x[big], np.flatnonzero(big), x[rows]""",
    "order of evaluation": """
early, before = self.a + 1, self.a.copy()
self.a[0] += 1
other = self.a * 2
self.a *= 1.5
kept = x * 2
kept += 1
return early * before, other - self.a, (self.a + 1) * self.bump() + self.a, kept""",
    "draws": """
return (rng.normal(x, 2.0), rng.beta(abs(x), 1 + x * x), rng.random(t), rng.normal(1, 2, size=t),
    x + x * rng.standard_normal(len(x)))""",
}
# Before 2.3, NumPy sums more than 8,192 items in several parts.
LONGEST = 9001 if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else 8192 // 3
LENGTHS = 0, 1, 2, 7, 8, 10, 17, 128, 129, 1000, LONGEST
DRAWN = "x, table = rng.standard_normal(t), rng.standard_normal((3, t))\n"


def step(holder, t):
    return holder.subject.step(t, holder.rng)


def new_holder(body):
    return Holder(subject=subject(DRAWN + body)(), rng=streams.generator(STATES[0]))


def compiled(body, trusted):
    native = NativeObject(new_holder(body), Program(TRUST, trusted))
    call = kernel(step, native, 0)
    return lambda t: call(native.address, t)


@pytest.mark.parametrize(
    "trusted",
    [pytest.param(True, marks=pytest.mark.parity), pytest.param(False, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize("case", SAME)
def test_every_bit_is_numpys(case, trusted):
    call, holder = compiled(SAME[case], trusted), new_holder(SAME[case])
    for t in LENGTHS[case == "extremes" :]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = step(holder, t)
        for i, (ours, numpys) in enumerate(zip(call(t), expected, strict=True)):
            np.testing.assert_array_equal(ours, numpys, f"item {i} at length {t}", strict=True)


def test_trusted_code_raises_on_shapes_that_do_not_fit():
    call = compiled("self.a += x[:7]\nreturn (x[1:] * x[:5]).max()", trusted=True)
    assert np.isfinite(call(6))
    for t, message in (5, "broadcast"), (7, "broadcast"), (1, "empty"):
        with pytest.raises(ValueError, match=message):
            call(t)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("self.a = self.a + 1", "changed in place"),
        ("x += 1\nself.a = x", "changed in place"),
        ("self.n += 0.5", "no compiled operator.iadd"),
        ("table.max(axis=0)", "no compiled numpy.max"),
    ],
)
def test_trusted_code_neither_rebinds_an_array_nor_calls_python(body, reason):
    with pytest.raises(Refusal, match=reason):
        compiled(body, trusted=True)


CHURN = """
total = 0.0
for i in range(2000):
    kept = [x * j for j in range(i % 50)]
    self.a[1:] += self.a[:-1] * 0
    total += (table * x).sum(-1)[i % 3] + x[x > 0].sum() + len(kept) + np.ones(i * 9).sum()
return total"""


def in_threads(work, count):
    threads = [threading.Thread(target=work, args=(i,)) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_threads_do_not_share_temporaries():
    calls, found = [compiled(CHURN, trusted=True) for _ in range(5)], {}
    alone = [calls[4](t) for t in LENGTHS[:-1]]
    in_threads(lambda i: found.update({i: [calls[i](t) for t in LENGTHS[:-1]]}), 4)
    assert found == dict.fromkeys(range(4), alone)


COUNTED = """
from numba.core.runtime import rtsys
from tests.compiler.test_whole_arrays import CHURN, compiled, in_threads

call = compiled(CHURN, trusted=True)
in_threads(lambda i: [call(t) for t in (10, 200)], 1)
stats = rtsys.get_allocation_stats()
print(stats.alloc > 0, stats.alloc - stats.free, stats.mi_alloc - stats.mi_free)
"""


def test_all_is_freed_when_a_thread_ends():
    assert python(COUNTED, cwd=ROOT, NUMBA_NRT_STATS="1").split() == ["True", "0", "0"]
