"""Adaptive discretisation of a continuum of arms."""

import math
from typing import Any

import numpy as np

from .base import Agent
from .support.choosing import UntriedArms, argmax, has_untried
from .support.validation import check_table_size, checked_point, checked_reward
from .task import Task, require_continuous
from .ucb import first_radius

MAX_FIRST_POINTS = 1000
SPARE = 1000  # how many times its horizon the agent has room to play


class Zooming(Agent):
    """Cover [0, 1] with balls that shrink when played, so that good regions get more points.

        A = argmax Q + 2r over the active points,  where r = 2σ √(2 ln T / (n + 1))

    An active point y covers every x within r / L of it. When a gap opens, its middle becomes
    active, and is played next. The agent plays in one dimension only.

    Kleinberg, Slivkins and Upfal, "Multi-armed bandits in metric spaces", 2008, as in Slivkins,
    section 4.3. They may activate any uncovered point, and give it Q = 0, which is optimistic only
    for rewards in [0, 1] with σ = ½.

    Attributes:
        points: The active points.
        values: Each point's estimate Q.
        counts: Each point's number of rewards n.

    >>> agent, rng = Zooming(), np.random.default_rng(0)
    >>> agent.reset(Task(horizon=100, reward_range=(0, 1)))
    >>> for _ in range(36):  # until r < ½
    ...     agent.update(0, agent.act(0, rng), 0.0)
    >>> agent.points.round(2).tolist()
    [0.5, 0.0]
    """

    continuous = True
    _accepts_feedback = False

    def reset(self, task: Task) -> None:
        """Forget everything, and cover [0, 1] with the first points.

        Args:
            task: A task whose action is one number.

        Raises:
            ValueError: If the action is of another kind, or L is so large or σ so small that the
                first cover would need over 1,000 points.
        """
        if require_continuous(self, task).dimensions > 1:
            raise ValueError(
                f"Zooming is one-dimensional, but this task's action is "
                f"{task.actions.description}. Use Discretized(UCB1())."
            )
        radius = first_radius(task)
        if radius == 0 or task.lipschitz > MAX_FIRST_POINTS * radius:
            raise ValueError(
                f"With noise {task.noise:g} and L = {task.lipschitz:g}, Zooming would need over "
                f"{MAX_FIRST_POINTS:,} points to cover [0, 1] at all. Use Discretized(UCB1())."
            )
        # Points whose radius is at least d are d / L apart. Each other took radius² / d² pulls.
        # The best d bounds the number of points by this.
        steep = task.lipschitz / radius
        capacity = 16 + int(2 * steep + 3 * (steep**2 * SPARE * task.horizon) ** (1 / 3))
        check_table_size(self, 5 * capacity)
        self._first_radius, self._lipschitz = radius, task.lipschitz
        self._points, self._values = np.zeros(capacity), np.zeros(capacity)
        self._reach, self._indices = np.zeros(capacity), np.zeros(capacity)  # r / L, and Q + 2r
        self._counts = np.zeros(capacity, dtype=np.int64)
        self._untried = UntriedArms(task.delay > 0)
        self.n_points = 0
        self._activate(0.5)
        self._cover(0.0, 1.0)

    @property
    def points(self) -> np.ndarray:
        """The active points, in the order in which they were activated."""
        return self._points[: self.n_points]

    @property
    def values(self) -> np.ndarray:
        """Each active point's estimate Q."""
        return self._values[: self.n_points]

    @property
    def counts(self) -> np.ndarray:
        """Each active point's number of rewards n."""
        return self._counts[: self.n_points]

    def radius(self, i: int) -> float:
        """Return the confidence radius r of an active point.

        Args:
            i: The point's position in `points`.
        """
        return self._first_radius / math.sqrt(self._counts[i] + 1)

    def act(self, obs: Any, rng: np.random.Generator) -> float:
        if has_untried(self.counts):
            return float(self._points[self._untried.choose(self.counts, rng)])
        return float(self._points[argmax(self._indices[: self.n_points], rng)])

    def update(self, obs: Any, action: float, reward: float) -> None:
        """Learn from one reward, shrink that point's ball, and cover any gap that opens.

        Args:
            obs: Ignored.
            action: The point that `act` returned.
            reward: Its reward.

        Raises:
            ValueError: If the point is not active, or the agent is so far past its horizon that it
                has no room for more points.
        """
        i, reward = self._find(checked_point(action)), checked_reward(reward)
        if self.n_points + 8 > len(self._points):
            raise ValueError("Zooming is far past its horizon. Reset it with a longer one.")
        point, reach = self._points[i], self._reach[i]
        self._counts[i] += 1
        self._values[i] += (reward - self._values[i]) / self._counts[i]
        self._resize(i)
        self._cover(max(0.0, point - reach), min(1.0, point + reach))  # only this ball shrank

    def _find(self, x: float) -> int:
        i = int(np.abs(self.points - x).argmin())
        if abs(self._points[i] - x) > 1e-7:  # more than rounding to float32 can move it
            raise ValueError("Zooming learns only about its active points: pass what act returned.")
        return i

    def _resize(self, i: int) -> None:
        radius = self.radius(i)
        self._reach[i] = radius / self._lipschitz if self._lipschitz > 0 else math.inf
        self._indices[i] = self._values[i] + 2 * radius

    def _cover(self, covered: float, end: float) -> None:
        """Walk right from ball to ball, and activate a point in each gap on the way."""
        while covered < end:
            points, reach = self.points, self._reach[: self.n_points]
            further = np.where(points - reach <= covered, points + reach, covered).max()
            if further > covered:
                covered = further
            else:
                next_ball = np.where(points - reach > covered, points - reach, 1.0).min()
                self._activate((covered + next_ball) / 2)

    def _activate(self, point: float) -> None:
        self._points[self.n_points] = point
        self._resize(self.n_points)
        self.n_points += 1

    def scores(self, obs: Any) -> np.ndarray:
        """Return Q + 2r for each of `points`, or ∞ for an untried one."""
        return np.where(self.counts > 0, self._indices[: self.n_points], math.inf)

    def recommend(self, obs: Any) -> float:
        """Return the most played point, since the average of a rarely played one is unreliable."""
        return float(self.points[self.counts.argmax()])

    def explain(self, obs: Any) -> dict[str, Any]:
        facts = {"estimate": self.values, "count": self.counts, "delayed": self._untried.delayed}
        return facts | {"index": self.scores(obs), "reach": self._reach[: self.n_points]}
