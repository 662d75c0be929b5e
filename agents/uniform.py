"""The agent that learns nothing."""

from typing import Any

import numpy as np

from .base import Agent
from .support.validation import checked_reward
from .task import Task, checked_task


class Random(Agent):
    """Choose uniformly over the action space: the baseline that any learner must beat.

    It is ε-greedy with ε = 1. Sutton and Barto, section 2.2.

    >>> agent, rng = Random(), np.random.default_rng(0)
    >>> agent.reset(Task(n_arms=3))
    >>> sorted({agent.act(0, rng) for _ in range(100)})
    [0, 1, 2]
    """

    continuous = True

    def reset(self, task: Task) -> None:
        self._actions = checked_task(task).actions
        self._feedback = task.feedback

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        return self._actions.draw(rng)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return a uniform random number for each arm.

        Raises:
            ValueError: If the task's action is not an arm.
        """
        if not self._actions.n_arms:
            raise ValueError("Priorities rank arms, but this task's action is not an arm.")
        return rng.random(self._actions.n_arms)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        if not self._feedback:  # with feedback it is told of arms, whatever its actions are
            self._actions.checked(action)
        checked_reward(reward)
