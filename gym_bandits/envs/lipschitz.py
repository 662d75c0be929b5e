"""Lipschitz-v0: a continuum of arms. Slivkins, chapter 4."""

import contextlib
import copy
import itertools
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from gym_bandits.agents.support.validation import count
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.rendering import View
from gym_bandits.problems.base import Problem
from gym_bandits.problems.rewards import Distribution

SEGMENTS = 10  # of a rugged curve
SHAPES = ("tent", "bump", "rugged")
SAMPLES = 1001
MAX_DIMENSIONS = 8
MAX_LIPSCHITZ = 1e6  # a narrower peak would fall between neighbouring float32 actions


class Curve(Problem):
    """The mean is linear between knots (xs, ys), so its maximum is at a knot and is exact."""

    def __init__(
        self, xs: np.ndarray, ys: np.ndarray, slope: float, rewards: Distribution, resample: bool
    ) -> None:
        self.xs, self.ys, self.top = xs, ys, float(ys.max())
        self.lipschitz, self.rewards, self.resample = slope, rewards, resample

    def reset(self, rng: np.random.Generator) -> None:
        if self.resample:
            self.draw(rng)

    def draw(self, rng: np.random.Generator) -> None:
        """Draw a new curve. Given knots are the only one."""

    def mean(self, x: float) -> float:
        left, right = 0, len(self.xs) - 1
        while right - left > 1:
            middle = (left + right) // 2
            if self.xs[middle] <= x:
                left = middle
            else:
                right = middle
        if x >= self.xs[right]:
            return float(self.ys[right])
        share = (x - self.xs[left]) / (self.xs[right] - self.xs[left])
        # Rounding must not lift a point above the maximum, or regret would be negative.
        return min(self.top, float(self.ys[left] + share * (self.ys[right] - self.ys[left])))

    def best(self) -> float:
        return self.top

    def reward(self, action: Any, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)


class Peak(Curve):
    """One peak on a flat floor: mean(x) = floor + max(0, height − L|x − peak|)."""

    def __init__(self, floor: float, height: float, *arguments: Any) -> None:
        super().__init__(np.zeros(5), np.zeros(5), *arguments)
        self.floor, self.height, self.top = floor, height, floor + height

    def draw(self, rng: np.random.Generator) -> None:
        self.place(0.1 + 0.8 * rng.random())

    def place(self, peak: float) -> None:
        half_width = self.height / self.lipschitz if self.lipschitz > 0 else 1.0
        left, right = max(0.0, peak - half_width), min(1.0, peak + half_width)
        for i, x in enumerate((0.0, left, peak, right, 1.0)):
            self.xs[i] = x
            self.ys[i] = self.floor + max(0.0, self.height - self.lipschitz * abs(x - peak))


class Rugged(Curve):
    """Five hills: the segments rise and fall in turn, within [0, 1] and no steeper than L."""

    def draw(self, rng: np.random.Generator) -> None:
        self.ys[0] = 0.2 + 0.6 * rng.random()
        for i in range(1, SEGMENTS + 1):
            self.xs[i] = (i + 0.8 * (rng.random() - 0.5)) / SEGMENTS if i < SEGMENTS else 1.0
            steepest = self.lipschitz * (self.xs[i] - self.xs[i - 1])
            share, y = 0.3 + 0.7 * rng.random(), self.ys[i - 1]
            if i % 2 == 1:
                self.ys[i] = y + share * min(steepest, 1.0 - y)
            else:
                self.ys[i] = y - share * min(steepest, y)
        self.top = float(self.ys.max())


class Pyramid(Problem):
    """One peak in a cube: mean(x) = floor + max(0, height − L maxᵢ |xᵢ − peakᵢ|)."""

    def __init__(
        self,
        dimensions: int,
        floor: float,
        height: float,
        slope: float,
        rewards: Distribution,
        resample: bool,
    ) -> None:
        self.peak, self.floor, self.height = np.zeros(dimensions), floor, height
        self.lipschitz, self.rewards, self.resample = slope, rewards, resample

    def reset(self, rng: np.random.Generator) -> None:
        if self.resample:
            self.draw(rng)

    def draw(self, rng: np.random.Generator) -> None:
        self.peak[:] = 0.1 + 0.8 * rng.random(len(self.peak))

    def mean(self, x: np.ndarray) -> float:
        distance = float(np.abs(x - self.peak).max())
        return self.floor + max(0.0, self.height - self.lipschitz * distance)

    def best(self) -> float:
        return self.floor + self.height

    def reward(self, action: np.ndarray, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)


class LipschitzEnv(BanditEnv):
    """`Lipschitz-v0`: each point of [0, 1] is an arm, and nearby points have similar means.

    The mean's slope is at most L (Slivkins, chapter 4).

    >>> env = LipschitzEnv(peak=0.5)
    >>> obs, info = env.reset(seed=0)
    >>> round(env.step([0.25])[4]["regret"], 6)
    0.25

    With more `dimensions` an arm is a point of the unit cube, and the distance between two points
    is their largest difference along an axis.

    >>> LipschitzEnv(dimensions=2, peak=[0.5, 0.75]).mean([0.25, 0.25])
    0.4

    A function given as `shape` is also checked at every multiple of 0.0001. A value that exceeds
    both neighbouring samples by 1% of the samples' range is an error. Give a shape with such a
    narrow peak as knots.

    Args:
        lipschitz: The Lipschitz constant L, by default 1.
        shape: The curve of the mean. "tent" is max(0, 0.9 − L d), where d is the distance from
            `peak`. "bump" is ½ + max(0, gap − L d), and "rugged" is five random hills. It can also
            be a list of (x, mean) knots from x = 0 to x = 1, joined by straight lines, or a
            function, which is sampled at 1,001 knots. L is then the steepest slope.
        peak: Where the tent or the bump is highest. By default it is drawn from U(0.1, 0.9). With
            more dimensions, a list with a number for each axis, or one number for all.
        gap: The height of the bump, by default 0.1.
        dimensions: The length of an action, up to 8. Above 1 the shape is "tent" or "bump".
        rewards: "gaussian" or "bernoulli".
        noise: The standard deviation of Gaussian rewards, by default 1.
        instance_seed: The seed from which the instance, that is the peak or the hills, is drawn.
            `reset(seed=)` does not affect it, so envs with different seeds play the same bandit.
        resample: If True, every `reset` draws a new peak or new hills. It cannot be combined with a
            given `peak`, knots or function.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        lipschitz: float | None = None,
        shape: str | ArrayLike | Callable[[float], float] = "tent",
        peak: ArrayLike | None = None,
        gap: float | None = None,
        dimensions: int = 1,
        rewards: str = "bernoulli",
        noise: float | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        kind = validation.distribution(rewards, noise, validation.BASIC_REWARDS)
        resample = validation.flag("resample", resample)
        rng = validation.instance_rng(instance_seed)
        dimensions = count("dimensions", dimensions, MAX_DIMENSIONS)
        if dimensions > 1 and not (isinstance(shape, str) and shape in ("tent", "bump")):
            raise ValueError(
                f"With dimensions={dimensions} the shape must be 'tent' or 'bump', got "
                f"{reprlib.repr(shape)}. Write any other as a Problem with an action_space."
            )
        if isinstance(shape, str):
            problem = _named(shape, lipschitz, gap, kind, resample, dimensions)
        else:
            reason = "a shape given as knots or a function, which fixes the curve"
            validation.forbid(reason, lipschitz=lipschitz, gap=gap, resample=resample or None)
            problem = _through_knots(shape, kind)
        if peak is None:
            problem.draw(rng)
        elif isinstance(problem, Peak | Pyramid):
            validation.forbid("peak, which leaves nothing to draw", resample=resample or None)
            point = validation.shares("peak", peak, dimensions, "axis")
            if isinstance(problem, Peak):
                problem.place(point.item())
            else:
                problem.peak[:] = point
        else:
            validation.forbid("any shape but 'tent' and 'bump'", peak=peak)
        space = Box(0, 1, (dimensions,), np.float32)
        facts = kind.facts() if kind.high == 1 else kind.facts_of(_sample_of_means(problem, space))
        facts["lipschitz"] = problem.lipschitz
        super().__init__(
            problem, facts, action_space=space, resample=resample, render_mode=render_mode
        )

    @property
    def lipschitz(self) -> float:
        """The Lipschitz constant L, which bounds the slope of the mean."""
        return self._problem.lipschitz

    def mean(self, x: ArrayLike) -> Any:
        """Return the hidden mean at a point, or at each of an array of points.

        Args:
            x: A point or an array of points. With several dimensions, the last axis holds a point's
                coordinates.
        """
        if isinstance(self._problem, Pyramid):
            if np.ndim(x) > 1:
                return np.array([self.mean(row) for row in np.asarray(x)])
            return self._problem.mean(np.asarray(self._checked(x)))
        means = [self._problem.mean(self._checked(point)) for point in np.ravel(x)]
        return np.reshape(means, np.shape(x)) if np.ndim(x) else means[0]

    def _kwargs_for_spec(self, given: dict[str, Any]) -> dict[str, Any]:
        """A lambda would stop the env from pickling. Its knots make the same env."""
        if not callable(given.get("shape")):
            return given
        return given | {"shape": np.column_stack([self._problem.xs, self._problem.ys]).tolist()}

    def _checked(self, action: Any) -> float | np.ndarray:
        try:
            return super()._checked(action)
        except ValueError as error:
            remedy = "For another range, wrap the env in RescaleAction or ClipAction."
            raise ValueError(f"{error} {remedy}") from None

    def _view(self) -> View:
        if isinstance(problem := self._problem, Pyramid):
            return View.of_slice(problem.mean, self.action_space, problem.peak, self._log)
        return View.of_curve(self._problem.xs, self._problem.ys, self._log)


def _named(
    shape: str,
    lipschitz: float | None,
    gap: float | None,
    rewards: Distribution,
    resample: bool,
    dimensions: int,
) -> Curve | Pyramid:
    if shape not in SHAPES:
        raise ValueError(f"shape must be one of {SHAPES}, knots or a function, got {shape!r}.")
    slope = 1.0 if lipschitz is None else validation.real("lipschitz", lipschitz, 0, MAX_LIPSCHITZ)
    if shape == "bump":
        highest = 0.5 if rewards.high == 1 else validation.MAX_MAGNITUDE
        floor, height = 0.5, 0.1 if gap is None else validation.real("gap", gap, 0, highest)
    else:
        validation.forbid(f"shape={shape!r}, since only 'bump' has a gap", gap=gap)
        floor, height = 0.0, 0.9
    if shape == "rugged":
        return Rugged(np.zeros(SEGMENTS + 1), np.zeros(SEGMENTS + 1), slope, rewards, resample)
    if dimensions > 1:
        return Pyramid(dimensions, floor, height, slope, rewards, resample)
    return Peak(floor, height, slope, rewards, resample)


def _sample_of_means(problem: Curve | Pyramid, space: Box) -> np.ndarray:
    """The means at evenly spread points, on new instances if the problem resamples."""
    twin, rng, means = copy.deepcopy(problem), validation.instance_rng(0), []
    grid = np.linspace(0, 1, SAMPLES)
    for x in np.column_stack([rng.permutation(grid) for _ in space.low]):
        twin.reset(rng)
        means.append(twin.mean(x if len(x) > 1 else x.item()))
    return np.array(means)


def _through_knots(shape: Any, rewards: Distribution) -> Curve:
    function = shape if callable(shape) else None
    if function is not None:
        shape = [(x, function(x)) for x in np.linspace(0, 1, SAMPLES).tolist()]
    expected = "a list of (x, mean) knots whose x increases from 0 to 1"
    knots = validation.number_array("shape", shape, 2, expected)
    xs, ys = knots[:, 0].copy(), knots[:, -1].copy()
    if knots.shape[1] != 2 or xs[0] != 0 or xs[-1] != 1 or (np.diff(xs) <= 0).any():
        raise ValueError(f"shape must be {expected}, got {reprlib.repr(shape)}.")
    validation.check_means("means of shape", ys, rewards)
    if function is not None:
        _refuse_a_lost_peak(function, xs, ys)
    return Curve(xs, ys, float(np.abs(np.diff(ys) / np.diff(xs)).max()), rewards, resample=False)


def _refuse_a_lost_peak(function: Callable[[float], float], xs: np.ndarray, ys: np.ndarray) -> None:
    """Look at nine points between each pair of samples."""
    bounds = np.maximum(ys[:-1], ys[1:]) + 0.01 * np.ptp(ys) + 1e-12 * np.abs(ys).max()
    above = []
    for i, tenth in itertools.product(range(SAMPLES - 1), range(1, 10)):
        x = (10 * i + tenth) / (10 * (SAMPLES - 1))
        with contextlib.suppress(ArithmeticError, LookupError, ValueError):  # may be undefined here
            if (mean := function(x)) > bounds[i]:
                above.append((mean, x))
    if above:
        mean, x = max(above)
        raise ValueError(
            f"shape has a peak near x = {x:g} that its {SAMPLES:,} samples lose: it is "
            f"{mean:.4g} there, and the env's mean is {np.interp(x, xs, ys):.4g}. "
            "Pass shape as a list of (x, mean) knots that includes the peak."
        )
