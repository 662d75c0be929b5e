"""Stochastic gradient ascent on the expected reward."""

from typing import Any

import numpy as np

from .sampling import SamplingAgent
from .support.choosing import softmax
from .support.units import fill_defaults
from .support.validation import checked_arm, checked_reward, positive
from .task import Task


class GradientBandit(SamplingAgent):
    """Sample from the softmax π of preferences H, and favour arms that beat a baseline R̄.

        H(a) += α (R − R̄) (1[a = A] − π(a))

    Sutton and Barto, section 2.8.

    Args:
        step_size: The learning rate α. By default 0.1 divided by the task's `scale`.
        baseline: "running" makes R̄ the average reward including this one, as in the book's
            figures. "previous" leaves this reward out, and starts at the first reward. None makes
            R̄ zero.

    Raises:
        ValueError: If `step_size` is not positive, or `baseline` is none of these.

    Attributes:
        preferences: H, one for each arm.
        average_reward: The average of all rewards so far.

    >>> agent = GradientBandit(step_size=0.1, baseline=None)
    >>> agent.reset(Task(n_arms=2))
    >>> agent.update(0, 0, 4.0)
    >>> agent.preferences.tolist()
    [0.2, -0.2]
    """

    _needs_whole_policy = True

    def __init__(self, step_size: float | None = None, baseline: str | None = "running") -> None:
        if baseline not in ("running", "previous", None):
            raise ValueError(f"baseline must be 'running', 'previous' or None, got {baseline!r}.")
        self.step_size: Any = None if step_size is None else positive("step_size", step_size)
        self.baseline = baseline

    def _defaults_for(self, task: Task) -> dict[str, float]:
        return {"step_size": 0.1 / task.scale}

    def reset(self, task: Task) -> None:
        super().reset(task)
        fill_defaults(self, task)
        self.preferences = np.zeros(self.n_arms)
        self.average_reward, self.t = 0.0, 1
        self._all_arms = np.arange(self.n_arms)
        # Comparing strings at every pull would be slow in compiled code.
        self._running, self._previous = self.baseline == "running", self.baseline == "previous"

    def probabilities(self) -> np.ndarray:
        return softmax(self.preferences)

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm, reward = checked_arm(action, self.n_arms), checked_reward(reward)
        pi = self._policy_when_chosen(arm)  # the present π, unless rewards are delayed
        previous_average = self.average_reward if self.t > 1 else reward
        self.average_reward += (reward - self.average_reward) / self.t
        baseline = 0.0
        if self._running:
            baseline = self.average_reward
        elif self._previous:
            baseline = previous_average
        self.preferences += self.step_size * (reward - baseline) * ((self._all_arms == arm) - pi)
        self.t += 1

    def scores(self, obs: Any) -> np.ndarray:
        """Return a copy of the preferences."""
        return self.preferences.copy()

    def recommend(self, obs: Any) -> int:
        """Return the arm with the highest preference."""
        return int(self.preferences.argmax())
