"""Compiled code gives Python's numbers, raises where Python does, or is refused with its line."""

# ruff: noqa: E501

import pytest

from gym_bandits.compiler.refusals import Refusal
from tests.compiler.both_ways import STEPS, assert_alike, both_ways

WORKS = {
    "identity": """
return (self.left is self.right) + 2 * (self.left is not self.other) + 4 * (self.flag is False)""",
    "classes": """
return (isinstance(self.a, np.ndarray) + 2 * isinstance(self.rate, float)
    + 4 * isinstance(self.left, (Part, int)) + 8 * isinstance(self.floats, tuple))""",
    "a branch for another class": """
if not isinstance(t, np.ndarray):
    return t
return t[0]""",
    "late attributes": """
before = hasattr(self, "late") + 2 * getattr(self, "late", -1) + 4 * hasattr(self, "never")
if t > 2:
    self.late = t * 0.5
return before""",
    "None and later more": """
if t == 2:
    self.maybe = self.a * t
return 1 if self.maybe is None else self.maybe[1] + np.argmax(self.maybe) + (self.maybe * 2)[0]""",
    "None compared": """
same = self.maybe == t - 1
self.maybe = t if t % 3 else None
return same + 2 * (self.maybe != 4) + 4 * (self.maybe in self.ints)""",
    "overlap": """
self.a[1:] += self.a[:-1]
self.a[:-1] = self.a[1:]
self.a[::-1] *= self.a / 9
return digest(self.a)""",
    "a store that looks unused": """
np.asarray(self.a)[0] = sum([v for v in self.floats]) + t
return self.a[0] + np.array([t * v for v in self.floats])[1] + np.array([[t, v] for v in self.floats])[1, 1]""",
    "constants": """
return (PRIOR.b + np.finfo(float).eps * 1e16 + (t > float("-inf")) + np.isscalar(t) + np.pi + np.iinfo(np.int32).max)""",
    "local containers": """
table, seen = {0: 0.5}, {1, t}
table[t] = t / 4
return table[t] + len(table) + (2 in seen) + sum([half for half in halves(t, unit=0.5)])""",
    "text": """
mode = "soft" if t % 2 else "hard"
if not mode.startswith(("s", "h")):
    raise ValueError(f"no {mode} at {t}")
assert t >= 0, "never"
return (mode == "soft") + len(mode + "!")""",
    "filtered comprehensions": """
i, kept = 9, [x / 2 for x in self.a if x > t - 4]
pairs = [math.sqrt(i + j) for i in range(t) if i % 2 for j in range(i) if j != 1]
nested = [len([j for j in range(i) if j % 2]) if i > 2 else -1 for i in range(t) if i != 4]
def above(low):
    return [x for x in self.floats if x > low]
return (i + digest(kept) / 3 + digest(pairs) + digest(nested) + len(above(t / 3)) + sum(list(odd_halves(t)))
    + len({i: 0.5 for i in range(t) if i > 2}) + np.percentile(self.a, 30))""",
    "narrow types": """
small, low = self.n.astype(np.int16) ** 2, np.full((2, 2), -np.inf)
return digest([np.isnan(low.T**0.5).sum(),
    np.isnan(low.astype(np.float32) ** 0.5).sum(), np.isnan(pow(low, 0.5)).sum(), low[0, 0] ** 0.5 > 0,
    (-math.inf) ** 0.5 > 0, float(np.exp(small)[2]), float(np.hypot(small, 3)[3]), np.hypot(small, 0.5)[3]])""",
    "shapes": """
grid = self.a[:3, None] * self.a[np.newaxis, 3:]
small = np.zeros(3, dtype=np.int32)
small[t % 3] += 2
return (grid.sum(axis=0)[1] + grid.mean(axis=1)[0] + np.clip(self.a, a_min=0, a_max=t)[5] + small.dot(self.n[:3])
    + np.linspace(0, 1, 5)[t % 5] + np.linalg.cholesky(self.m @ self.m.T)[1, 0] + np.nanargmax(self.a)
    + np.fromiter((v * t for v in self.a), float)[0] + np.round(t / 3, 2) + np.diag(self.m).sum())""",
    "operands without a loop": """
return np.outer(self.floats, self.n)[1, t % 6] + self.m.T.sum(axis=0)[1] + self.n.astype(np.int32).sum(0)""",
    "order of evaluation": "return ((self.a + 1) * self.bump())[0]",
    "sort ties": """
order = sorted(range(40), key=lambda i: self.ties[i], reverse=t > 3)
self.floats.sort(reverse=True)
return digest(np.argsort(self.ties)) + digest(order) + digest(self.floats)""",
    "recursion": "return factorial(t)",
    "powers": "return 2 ** -t + (t + 1) ** -1 + 3**t + (t << 2) + 7 % (t - 9) + -7 // (t + 1)",
    "NaN in max": """
x = math.nan if t % 2 else 1.0
return digest([max(x, 2) == 2, max(2, x) == 2, min([x, 0.0]) == 0, min(0.0, x, 3) == 0])""",
    "lists": """
self.ints[t % 4] += 0.5
self.log.append(t / 2)
self.rows[t % 3].append(t)
self.blocks[t % 2] += t
if t == 4:
    self.log, self.rows[0], self.floats = [], [], [0] * 3
self.floats[1] += 0.25
return digest(self.ints) + digest(self.log) + digest(self.rows[0]) + self.blocks[1][0] + sum(self.floats)""",
    "local lists": """
sums, more = [0] * 3, [0 for _ in range(3)]
sums[1], more[2] = t / 4, 0.5
more += [0.25]
return digest(sums) + digest(more) + (0.5 in [0, 1]) + (t in [0.5, t]) + TABLE[t % 3] + self.pair[t % 2]""",
    "lists of tuples": """
self.seen.append((t, self.a * t))
if t > 4:
    del self.seen[0]
if t == 6:
    self.seen.clear()
return sum(self.n[arm % 6] * x[0] for arm, x in self.seen)""",
    "lists of lists": """
self.rows.append(self.rows.pop(t % 2) + [t])
self.rows.append([0.5 * t])
self.rows.remove([0.5 * t])
self.floats[1:2] = self.floats
del self.floats[:-5]
return digest([digest(row) for row in self.rows]) + digest(self.floats)""",
    "deque": """
self.window.append(t)
if t == 4:
    self.window.appendleft(self.window.popleft() / 8)
if t == 5:
    self.window = deque(maxlen=2)
    self.window.append(0.5)
return digest(self.window) + np.mean(self.window) + self.window[-1] * self.window.maxlen""",
    "generators": """
first = next((i for i in range(9) if self.a[i] > t - 6), -1)
seen = any(self.a[i] >= 0 for i in range(9)) + 2 * all(rng.random() < 0.7 for _ in range(9))
return first + 9 * seen + sum(x * y for x in self.a for y in self.n if y) + max(-x for x in self.floats)""",
    "keys": """
best = max(range(6), key=lambda i: self.n[i] % (t + 2)) + 6 * min(range(4), key=self.floats.__getitem__)
return best + 36 * self.floats.index(max(self.floats)) + max(1, -3, key=abs)""",
    "errstate": """
with np.errstate(divide="ignore", invalid="ignore"):
    ratio = self.a / self.n
return np.argmax(ratio) + digest((self.a * 1.7).astype(int))""",
    "libraries": """
return (special.gammaln(t + 1) + special.expit(self.a)[1] + stats.norm.ppf(0.1 + t / 10)
    + math.comb(t, 2) + np.percentile(self.a, 30) + bisect.bisect(self.a, t) + np.max(self.m, axis=0)[1]
    + statistics.mean(self.floats) + math.log(t + 1, 2))""",
    "linear algebra": """
x, self.m[0, 0] = self.n[:3], t
return (digest(np.linalg.solve(self.m, x)) + x @ np.linalg.inv(self.m) @ x
    + (self.m @ self.m.T)[0, 1] + np.linalg.norm(self.a))""",
    "fancy indices": """
self.a[self.n > 2] += t
self.a[[0, -1]] = 5
return digest(self.a[self.n % 6]) + self.m[self.n[:3] > 0].sum() + self.m[[0, 1], [1, 2]][1] + ~(self.a[0] > t)""",
    "Generator": """
p = np.full(4, 0.25, np.float32)
return digest([rng.normal(1, 2), rng.uniform(-1, t), rng.integers(9), rng.beta(0.002, 0.002),
    rng.choice(4, p=p), rng.choice(self.floats), rng.exponential(), rng.poisson(t), rng.laplace(),
    rng.standard_exponential(), *rng.standard_exponential(2)])""",
    "Generator on arrays": """
rng.shuffle(self.floats)
return (digest(rng.binomial(abs(self.n) * 30, 0.4)) + digest(rng.gamma(self.a + 3, 2.0))
    + digest(rng.gumbel(size=3)) + digest(rng.standard_normal(2)) + rng.normal(size=(2, 3))[1, 1]
    + digest(rng.multivariate_normal(self.a[:3], self.m @ self.m.T)) + digest(self.floats)
    + digest(rng.choice(6, 3, replace=False)) + digest(rng.integers(0, 2**40, 2)) / 2**40)""",
    "np.random": """
return (digest([np.random.random(), np.random.rand(), np.random.uniform(2, 3), np.random.randn(),
    np.random.gamma(2.0), np.random.normal(1, 2), np.random.beta(t / 2 + 0.1, 0.7), np.random.beta(1, t + 1),
    np.random.randint(7), np.random.choice(self.a), np.random.choice(2, p=[0.3, 0.7]), stats.beta.rvs(2, 3)])
    + digest(np.random.beta(self.a + 3, 2)) + digest(np.random.randn(3)))""",
    "random": """
random.shuffle(self.floats)
return digest([random.random(), random.uniform(2, 3), random.randint(1, 8), random.randrange(t + 1),
    random.choice(self.floats), random.gauss(0, 1), random.betavariate(2, 3), random.sample(self.floats, 2)[1],
    random.choices(range(4), weights=[1, 2, 3, 4])[0], random.randrange(2**40) / 2**40])""",
}

RAISES = {
    "unbound local": "if t < 3:\n    arm = 1\nreturn arm",
    "unbound after a loop": "for i in range(3 - t):\n    best = self.a * i\nreturn best[0]",
    "unset attribute": "if t > 5:\n    self.late = 1\nreturn self.late if t > 2 else 0",
    "None in arithmetic": "self.maybe = t if t < 3 else None\nreturn self.maybe + 1",
    "an unused item": "unused = self.floats[t]\nreturn sum(v for v in self.a)",
    "after a filter": "return max([x for x in self.a if x > t])",
    "inside a filter": "return len([i for i in range(t) if self.floats[i] > 0])",
    "after any": "seen = any(x > t for x in self.a)\nreturn self.floats.pop() + seen",
    "after a filter in a generator": "return sum(list(odd_halves(t))) + self.floats.pop()",
    "modulo zero": "return 7 % (3 - t)",
    "divmod by zero": "return divmod(7, 3 - t)[0]",
    "negative shift": "return 1 << (3 - t)",
    "negative power of an array": "return (self.n ** (3 - t))[0]",
    "int of NaN": "return int(math.nan if t > 2 else 1.5)",
    "floor of infinity": "return math.floor(math.inf if t > 2 else 1.5) + round(2.5)",
    "NaN into integers": "self.n[0] = math.nan if t > 2 else 1.5\nreturn self.n[0]",
    "flat past the end": "return self.m.flat[t * 3]",
    "fancy past the end": "return self.a[self.n[:3] * t][0]",
    "a mask too short": "return len(self.a[self.n[min(t // 3, 1):] > 0])",
    "in place on another shape": "self.a[:6 - t // 3 * 5] += self.n\nreturn self.a[0]",
    "a product of other shapes": "return self.a[t // 3:] @ self.n",
    "singular": "return np.linalg.inv(self.m * (3 - t))[0, 0]",
    "max of nothing": "return max(x for x in self.a if x > t)",
    "the truth of an array": "return 1 if self.a[5 - t // 3:] else 0",
    "pop from nothing": "return self.floats.pop()",
    "endless recursion": "return forever(t - 3)",
    "negative shape": "return rng.gamma(2.5 - t)",
    "negative scale": "return np.random.normal(0, self.a[3:] - t)[0]",
    "choice of nothing": "return rng.choice(self.a[t * 2:])",
    "random choice of nothing": "return random.choice(self.floats[t:])",
    "no integers": "return rng.integers(3 - t)",
    "bad probabilities": "return rng.choice(2, p=np.array([0.5, 0.5 + t // 3]))",
    "the library's own error": "return rng.standard_t(3 - t)",
}

REFUSED = {
    "isinstance of a number": "x = 1 if t else 0.5\nreturn isinstance(x, int)",
    "isinstance of an item": "return isinstance(self.n[0], int)",
    "is on arrays": "return self.a is self.a[:]",
    "is on truths": "return (t > 2) is True",
    "inverted truth": "return ~(t > 2)",
    "a fraction in place": "self.n += 0.5\nreturn 0",
    "a fraction as a range": "return len(range(t / 2))",
    "the order of a set": "for x in {8, 1, t}:\n    return x\nreturn 0",
    "a caught division": "try:\n    return 1 / t\nexcept Exception:\n    return 0.0",
    "a helper's caught division": "try:\n    return inverse(t)\nexcept Exception:\n    return 0.0",
    "a caught index": "try:\n    return (self.a * 2)[t]\nexcept:\n    return 0.0",
    "a caught overflow": "try:\n    return t**30\nexcept Exception:\n    return 0.0",
    "finally": "try:\n    return self.a[t]\nfinally:\n    self.rate = 1.0",
    "float16 from int8": "return np.sqrt(self.n.astype(np.int8))[0]",
    "float16 from a mask": "return np.exp(self.a > 0)[0]",
    "errors switched on": "with np.errstate(all='raise'):\n    return 1",
    "a new dict": "self.table = {'a': self.a}\nreturn 0",
    "a range for None": "self.maybe = range(t)\nreturn 0",
    "a fraction in a dict": "table = {0: 1}\ntable[1] = 0.5\nreturn table[1]",
    "a changed global": "TABLE[0] = 1.0\nreturn 0",
    "a library that changes a list": "bisect.insort(self.floats, 1.0)\nreturn 0",
    "a library's setting": "np.set_printoptions()\nreturn 0",
}

pytestmark = pytest.mark.parity


def cases(table):
    return [pytest.param(body, id=name) for name, body in table.items()]


@pytest.mark.parametrize("body", cases(WORKS))
def test_it_gives_pythons_numbers(body):
    expected, found = both_ways(body)
    assert expected[1] is None
    assert_alike(expected, found)


@pytest.mark.parametrize("body", cases(RAISES))
def test_it_raises_at_the_step_at_which_python_does(body):
    expected, found = both_ways(body)
    assert 0 < len(expected[0]) < STEPS
    assert_alike(expected, found)


@pytest.mark.parametrize("body", cases(REFUSED))
def test_it_is_refused_with_its_line(body):
    _, found = both_ways(body)
    assert isinstance(found, Refusal)
    assert found.file.startswith("<subject")
    assert found.line > 40
