"""The bases of agents that estimate each arm's mean."""

import math
from typing import Any

import numpy as np

from .base import Agent
from .support.choosing import UntriedArms, argmax, has_untried
from .support.indices import all_at_once, all_indices, is_vectorized, one_by_one, takes_slices
from .support.validation import checked_arm, checked_reward
from .task import Task, arms


class ActionValueAgent(Agent):
    """Estimate each arm's mean by the average of its rewards (Sutton and Barto, section 2.4).

        Q += (R − Q) / n

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.
        t: The number of the pull being chosen, from 1.
    """

    def reset(self, task: Task) -> None:
        self.n_arms = arms(self, task)
        self.values = np.zeros(self.n_arms)
        self.counts: np.ndarray = np.zeros(self.n_arms, dtype=np.int64)
        self.t = 1
        self._delayed = task.delay > 0

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward)
        self.t += 1
        values, counts = self.values, self.counts
        counts[arm] = n = counts[arm] + 1
        step, value = self._step_size(int(n)), float(values[arm])
        if step == 1.0 and abs(value) > 1e6 * abs(reward):
            value = 0.0  # or a huge first estimate would round the reward away
        values[arm] = value + step * (reward - value)

    def _step_size(self, n: int) -> float:
        return 1 / n

    def scores(self, obs: Any) -> np.ndarray:
        """Return a copy of the estimates, one for each arm."""
        return self.values.copy()

    def recommend(self, obs: Any) -> int:
        """Return the arm that the agent believes to be best, without exploring."""
        best = self.values.argmax()
        if self.counts[best] == 0:
            best = np.where(self.counts > 0, self.values, -math.inf).argmax()
        return int(best)

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"estimate": self.values, "count": self.counts, "delayed": self._delayed}


class IndexAgent(ActionValueAgent):
    """Play untried arms first, then the arm with the largest `index(arm)`.

    To write an algorithm like UCB, subclass this and compute `index` from `values`, `counts` and
    `t`. Slivkins, section 1.3.3.

    Attributes:
        values: Each arm's estimate Q.
        counts: Each arm's number of rewards n.
        t: The number of the pull being chosen, from 1.

    >>> class Hopeful(IndexAgent):
    ...     def index(self, arm):
    ...         return self.values[arm] + 1 / self.counts[arm]
    >>> agent = Hopeful()
    >>> agent.reset(Task(n_arms=2))
    >>> agent.update(0, 0, 3.0)
    >>> agent.scores(0).tolist()
    [4.0, inf]
    """

    def __init_subclass__(cls, **options: Any) -> None:
        # Compiled code cannot look at a method, so it reads these two instead of its flag.
        super().__init_subclass__(**options)
        cls._vectorized = is_vectorized(cls.index)  # type: ignore[attr-defined]
        cls._all_indices = all_at_once if is_vectorized(cls.index) else one_by_one  # type: ignore[attr-defined]

    def reset(self, task: Task) -> None:
        super().reset(task)
        self._untried = UntriedArms(self._delayed)
        self._indices = np.zeros(self.n_arms)  # so that `explain` need not run a user's code again

    def index(self, arm: Any) -> Any:
        """Return an arm's index. The agent plays the arm whose index is largest.

        Args:
            arm: An arm that has been tried. Your own `index` always gets one arm at a time. The
                built-in ones are NumPy expressions, which also get a slice of all arms.
        """
        raise NotImplementedError("An IndexAgent must define index(self, arm).")

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        if has_untried(self.counts):
            return self._untried.choose(self.counts, rng)
        return self._largest_index(rng)

    def _largest_index(self, rng: np.random.Generator) -> int:
        return argmax(all_indices(self, self._indices), rng)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return each arm's index, or ∞ for an untried arm."""
        return self._indices_or_infinity()

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's index, or ∞ for an untried arm."""
        return self._indices_or_infinity()

    def _indices_or_infinity(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.counts, all_indices(self, np.empty(self.n_arms)), math.inf)

    def explain(self, obs: Any) -> dict[str, Any]:
        facts = super().explain(obs)
        if takes_slices(self):
            return facts | {"index": self._indices_or_infinity()}
        return facts if has_untried(self.counts) else facts | {"index": self._indices}


def follows_index_rule(agent: object) -> bool:
    """Whether an agent chooses as `IndexAgent` does, whatever its `index` is."""
    methods = "act", "_largest_index"
    found = [getattr(getattr(agent, name, None), "__func__", None) for name in methods]
    return found == [getattr(IndexAgent, name) for name in methods]
