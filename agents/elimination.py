"""Agents that play arms in turn, and then give some up for good."""

import math
from typing import Any

import numpy as np

from .action_values import ActionValueAgent
from .base import Agent
from .support.choosing import argmax, has_untried, next_true, sort_by
from .support.indices import ArmOrArms
from .support.validation import MAX_HORIZON, checked_arm, checked_reward, count
from .task import Task, arms, log_horizon
from .ucb import first_radius


class ExploreFirst(ActionValueAgent):
    """Play each arm N times in turn, and then the one with the best average for good.

        N = ⌈(T / K)^⅔ (ln T)^⅓⌉ unless `pulls_per_arm` is given

    Slivkins, section 1.2. With delayed rewards, the agent commits only once N K rewards have
    arrived. Until then it plays the best arm so far, or continues in turn if some arm has had no
    reward.

    Args:
        pulls_per_arm: The number of exploring pulls N of each arm.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.
        exploration_pulls: N K, the length of the exploration.
        chosen: The arm that it plays for good, or −1 until it has chosen.

    >>> agent, rng = ExploreFirst(pulls_per_arm=2), np.random.default_rng(0)
    >>> agent.reset(Task(n_arms=2))
    >>> for _ in range(7):
    ...     arm = agent.act(0, rng)
    ...     agent.update(0, arm, reward=float(arm))
    >>> agent.counts.tolist()
    [2, 5]
    """

    _accepts_feedback = False

    def __init__(self, pulls_per_arm: int | None = None) -> None:
        self.pulls_per_arm = (
            None if pulls_per_arm is None else count("pulls_per_arm", pulls_per_arm, MAX_HORIZON)
        )

    def reset(self, task: Task) -> None:
        super().reset(task)
        tuned = math.ceil((task.horizon / self.n_arms) ** (2 / 3) * log_horizon(task) ** (1 / 3))
        self.exploration_pulls = min((self.pulls_per_arm or tuned) * self.n_arms, 2**62)
        self.chosen = -1  # until exploration is over
        self._choices = 0  # counted only under a delay, where they run ahead of the rewards

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if self.t <= self.exploration_pulls:
            turn = max(self.t - 1, self._choices)
            if self._delayed:
                self._choices = turn + 1
            if turn < self.exploration_pulls or has_untried(self.counts):
                return turn % self.n_arms
            return argmax(self.values, rng)  # until the outstanding rewards are in
        if self.chosen < 0:
            self.chosen = argmax(self.values, rng)
        return self.chosen

    def recommend(self, obs: Any) -> int:
        return self.chosen if self.chosen >= 0 else super().recommend(obs)

    def explain(self, obs: Any) -> dict[str, Any]:
        exploring = self._choices <= self.exploration_pulls or has_untried(self.counts)
        return super().explain(obs) | {"exploring": exploring and self.chosen < 0}


class SuccessiveElimination(ActionValueAgent):
    """Play the active arms in turn, and after each pass drop those that are surely not best.

        drop a if Q(a) + r(a) < max (Q − r),  where r = 2σ √(2 ln T / n)

    Slivkins, section 1.3.2, where σ = ½.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.
        active: Whether each arm is still played.

    >>> agent, rng = SuccessiveElimination(), np.random.default_rng(0)
    >>> agent.reset(Task(n_arms=2, horizon=100, reward_range=(0, 1)))
    >>> while agent.active.all():
    ...     arm = agent.act(0, rng)
    ...     agent.update(0, arm, reward=float(arm))
    >>> agent.active.tolist(), agent.counts.tolist()  # 2r < 1 once n > 8 ln 100
    ([False, True], [37, 37])
    """

    _accepts_feedback = False

    def reset(self, task: Task) -> None:
        super().reset(task)
        self.active = np.ones(self.n_arms, dtype=bool)
        self._passes = 0
        self._turn = 0  # the arm whose reward the pass awaits
        self._chosen = -1  # the last arm played, which runs ahead of that under a delay
        self._first_radius = first_radius(task)

    def radius(self, arm: ArmOrArms) -> Any:
        """Return the confidence radius r of an arm's estimate, or ∞ if the arm is untried.

        Args:
            arm: An arm, or an array or slice of arms.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.fmin(self._first_radius / np.sqrt(self.counts[arm]), math.inf)  # also 0 / 0

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if not self._delayed:
            return self._turn
        self._chosen = next_true(self.active, self._chosen + 1)
        return self._chosen

    def update(self, obs: Any, action: int, reward: float) -> None:
        super().update(obs, action, reward)
        # Move on to the next arm that this pass awaits. A late reward can complete several passes.
        while self.counts[self._turn] > self._passes or not self.active[self._turn]:
            last, self._turn = self._turn, next_true(self.active, self._turn + 1)
            if self._turn <= last:
                self._passes += 1
            if self._turn < last:  # or else this arm is the only one
                self._eliminate()

    def _eliminate(self) -> None:
        arms = np.flatnonzero(self.active)
        q, r = self.values[arms], np.empty(len(arms))
        for i in range(len(arms)):
            r[i] = self.radius(arms[i])
        self.active[arms] = q + r >= (q - r).max()

    def scores(self, obs: Any) -> np.ndarray:
        """Return the estimates, with −∞ for arms that were dropped."""
        return np.where(self.active, self.values, -math.inf)

    def recommend(self, obs: Any) -> int:
        return int(np.where(self.counts > 0, self.scores(obs), -math.inf).argmax())


class SequentialHalving(Agent):
    """Play the active arms in turn, and after each round drop the worse half.

        in each of R = ⌈log₂ K⌉ rounds, the S active arms get max(1, ⌊T / (S R)⌋) pulls each

    The best ⌈S / 2⌉ by that round's averages stay, with ties broken at random, and the last arm is
    played for good. It aims at a good `recommend`, not at low regret. Karnin, Koren and Somekh,
    "Almost optimal exploration in multi-armed bandits", 2013.

    Attributes:
        active: Whether each arm is still played.
        values: Each arm's average over all rounds.
        counts: Each arm's number of rewards.

    >>> agent, rng = SequentialHalving(), np.random.default_rng(0)
    >>> agent.reset(Task(n_arms=4, horizon=16))
    >>> for _ in range(16):
    ...     arm = agent.act(0, rng)
    ...     agent.update(0, arm, reward=float(arm))
    >>> agent.counts.tolist(), agent.recommend(0)
    ([2, 2, 6, 6], 3)
    """

    _accepts_feedback = False

    def reset(self, task: Task) -> None:
        self.n_arms = k = arms(self, task)
        self.active = np.ones(k, dtype=bool)
        self._sums, self._pulls = np.zeros(k), np.zeros(k, dtype=np.int64)  # in this round
        self._past_sums, self._past_pulls = np.zeros(k), np.zeros(k, dtype=np.int64)
        self._budget = task.horizon // max(1, (k - 1).bit_length())  # of a round
        self._lots, self._has_lots = np.zeros(k), False
        self._delayed, self._turn = task.delay > 0, 0
        self._start_round(k)

    @property
    def counts(self) -> np.ndarray:
        """Each arm's number of rewards over all rounds."""
        return self._past_pulls + self._pulls

    @property
    def values(self) -> np.ndarray:
        """The averages over all rounds."""
        return (self._past_sums + self._sums) / np.maximum(self.counts, 1)

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if not self._has_lots:  # they break ties in `update`, which cannot draw
            self._lots[:] = rng.standard_normal(self.n_arms)
            self._has_lots = True
        arm = next_true(self.active, self._turn)
        if self._delayed:
            self._turn = arm + 1
        return arm

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm = checked_arm(action, self.n_arms)
        self._sums[arm] += checked_reward(reward)
        self._pulls[arm] += 1
        if not self._delayed:
            self._turn = arm + 1
        if self._pulls[arm] == self._quota and self.active[arm]:
            self._unfinished -= 1
            if not self._unfinished:
                self._drop_worse_half()

    def _drop_worse_half(self) -> None:
        ranked = np.flatnonzero(self.active)
        sort_by(ranked, self._sums / np.maximum(self._pulls, 1), self._lots)
        dropped = len(ranked) // 2
        self.active[ranked[:dropped]] = False
        self._start_round(len(ranked) - dropped)

    def _start_round(self, survivors: int) -> None:
        self._quota = max(1, self._budget // survivors) if survivors > 1 else 0  # 0 never ends
        self._unfinished = survivors
        self._past_sums += self._sums
        self._past_pulls += self._pulls
        self._sums[:], self._pulls[:] = 0.0, 0

    def scores(self, obs: Any) -> np.ndarray:
        """Return the averages, with −∞ for arms that were dropped."""
        return np.where(self.active, self.values, -math.inf)

    def recommend(self, obs: Any) -> int:
        """Return the active arm with the highest average."""
        return int(np.where(self.counts > 0, self.scores(obs), -math.inf).argmax())

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"estimate": self.values, "count": self.counts, "delayed": self._delayed}
