"""Nonstationary-v0: means that change over time."""

import reprlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.agents.support.validation import count
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.instance import Instance
from gym_bandits.problems.regret import Hindsight
from gym_bandits.problems.rewards import Distribution


class Drifting(Problem):
    """Means that each take a Gaussian step after every pull. Sutton and Barto, exercise 2.5."""

    def __init__(self, instance: Instance, drift: float, rewards: Distribution) -> None:
        self.instance, self.drift, self.rewards = instance, drift, rewards
        self.start, self.current = instance.given[0], instance.given[0].copy()

    def reset(self, rng: np.random.Generator) -> None:
        self.current[:] = self.start
        if self.instance.resample:
            self.instance.draw(self.current[None, :], rng)

    def means(self) -> np.ndarray:
        return self.current

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.current += self.drift * rng.standard_normal(len(self.current))
        if self.rewards.high == 1:  # a probability is folded into [0, 1], as between two mirrors
            for arm in np.flatnonzero((self.current < 0) | (self.current > 1)):
                folded = abs(self.current[arm]) % 2.0
                self.current[arm] = min(folded, 2.0 - folded)


class Switching(Problem):
    """Means that jump: row i + 1 of the table holds once `change_points[i]` pulls are made."""

    def __init__(self, instance: Instance, points: np.ndarray, rewards: Distribution) -> None:
        self.instance, self.change_points, self.rewards = instance, frozen(points), rewards
        self.table = instance.given.copy() if instance.resample else instance.given
        self.row = self.pulls = 0

    def reset(self, rng: np.random.Generator) -> None:
        self.row = self.pulls = 0
        if self.instance.resample:
            self.instance.draw(self.table, rng)

    def means(self) -> np.ndarray:
        return self.table[self.row]

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.pulls += 1
        if self.row < len(self.change_points) and self.pulls == self.change_points[self.row]:
            self.row += 1


class NonstationaryEnv(BanditEnv):
    """`Nonstationary-v0`: means that drift (Sutton and Barto, exercise 2.5) or jump at set times.

    >>> env = NonstationaryEnv(means=[[1, 0], [0, 1]], change_points=[2])
    >>> obs, info = env.reset(seed=0)
    >>> [env.step(0)[4]["regret"] for _ in range(3)]
    [0.0, 0.0, 1.0]

    Args:
        n_arms: The number of arms, by default 10.
        means: Where the means start: by default all at 0, or at 0.5 for Bernoulli rewards. With
            `change_points`, a table with a row for each period.
        drift: The standard deviation of the Gaussian step that each mean takes after every pull, by
            default 0.01. Bernoulli means are reflected into [0, 1].
        change_points: The numbers of pulls after which the next row of `means` takes over. The
            means do not drift in between.
        rewards: "gaussian" or "bernoulli".
        noise: The standard deviation of Gaussian rewards, by default 1.
        regret: "dynamic" compares each pull with the arm that is best at that pull. "best_fixed"
            compares the total with the best single arm in hindsight, so regret can be negative.
        instance_seed: Has no effect, since the starting means are never drawn.
        resample: If True, every `reset` shuffles the arms of `means`. The drift differs between
            episodes either way.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        means: ArrayLike | None = None,
        drift: float | None = None,
        change_points: Sequence[int] | None = None,
        rewards: str = "gaussian",
        noise: float | None = None,
        regret: str = "dynamic",
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        kind = validation.distribution(rewards, noise, validation.BASIC_REWARDS)
        resample = validation.flag("resample", resample)
        drift = None if drift is None else validation.real("drift", drift, low=0)
        validation.instance_rng(instance_seed)
        problem: Problem
        if change_points is None:
            table = _start(means, n_arms, kind)
            problem = Drifting(Instance(table, resample), 0.01 if drift is None else drift, kind)
        else:
            reason = "change_points, between which the means stand still"
            validation.forbid(reason, drift=drift or None)
            if means is None:
                raise ValueError("change_points needs means: a table with a row for each period.")
            table = validation.means_table(means, n_arms, kind, "periods")
            points = _change_points(change_points, len(table))
            problem = Switching(Instance(table, resample), points, kind)
        if validation.in_hindsight(regret):
            problem = Hindsight(problem, table.shape[1])
        super().__init__(problem, kind.facts_of(table), resample=resample, render_mode=render_mode)


def _start(means: ArrayLike | None, n_arms: int | None, rewards: Distribution) -> np.ndarray:
    if means is None:
        return np.full((1, validation.size("n_arms", n_arms, 10)), 0.5 * (rewards.high == 1))
    if isinstance(means, list | tuple | np.ndarray) and np.ndim(means[:1]) == 2:
        raise ValueError("A table of means needs change_points: the pulls after which rows change.")
    return validation.means_table(means, n_arms, rewards, None)


def _change_points(points: Sequence[int], n_rows: int) -> np.ndarray:
    got = f"got {reprlib.repr(points)}."
    if not isinstance(points, Sequence | np.ndarray) or len(points) != n_rows - 1:
        raise ValueError(
            f"change_points must be a list of {n_rows - 1}, one fewer than the rows of means, {got}"
        )
    array = np.array([count("each of change_points", n, 10**18) for n in points], int)
    if (np.diff(array) <= 0).any():
        raise ValueError(f"change_points must be sorted in increasing order, each once, {got}")
    return array
