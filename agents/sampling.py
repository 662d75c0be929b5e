"""The base of agents that draw their arm from a probability distribution."""

from typing import Any

import numpy as np

from .base import Agent
from .support.choosing import sample
from .support.validation import check_table_size
from .task import Task, arms


class SamplingAgent(Agent):
    """Draw the arm from `probabilities()`. Under a delay, remember them until its reward comes."""

    _accepts_feedback = False
    _needs_whole_policy = False  # or only the chosen arm's probability

    def reset(self, task: Task) -> None:
        self.n_arms = arms(self, task)
        self._delayed = task.delay > 0
        self._choices = Choices(self, task, self.n_arms if self._needs_whole_policy else 1)

    def probabilities(self) -> np.ndarray:
        """Return each arm's probability of being played next."""
        raise NotImplementedError

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        policy = self.probabilities()
        arm = sample(policy, rng)
        if self._delayed:
            self._choices.add(arm, policy if self._needs_whole_policy else policy[arm : arm + 1])
        return arm

    def _policy_when_chosen(self, arm: int) -> np.ndarray:
        """The probabilities from which the arm was drawn. Ask once for each reward."""
        row = self._choices.take(arm)
        return self.probabilities() if row < 0 else self._choices.table[row]

    def _chance_when_chosen(self, arm: int) -> float:
        """The probability with which the arm was drawn. Ask once for each reward."""
        row = self._choices.take(arm)
        return float(self.probabilities()[arm] if row < 0 else self._choices.table[row, 0])

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"chance": self.probabilities()}


class Choices:
    """Actions whose rewards are delayed, each with the probabilities under which it was chosen.

    A reward goes with its arm's oldest choice. The oldest of all is forgotten once more are
    outstanding than the task's `delay` allows.
    """

    def __init__(self, agent: object, task: Task, width: int) -> None:
        self.size = task.delay + 1 if task.delay else 0
        check_table_size(agent, self.size * width)
        self.arms, self.rows = np.zeros(self.size, dtype=np.int64), np.arange(self.size)
        self.table = np.zeros((self.size, width))
        self.first = self.end = 0

    def add(self, arm: int, probabilities: np.ndarray) -> None:
        row = self.rows[self.end % self.size]
        self.arms[row] = arm
        self.table[row] = probabilities
        self.end += 1
        self.first = max(self.first, self.end - self.size)

    def take(self, arm: int) -> int:
        """Remove the arm's oldest choice, and return its row of `table`, or −1 if it has none."""
        rows, size = self.rows, self.size
        for i in range(self.first, self.end):
            row = rows[i % size]
            if self.arms[row] == arm:
                for j in range(i, self.first, -1):  # older choices close up behind it
                    rows[j % size] = rows[(j - 1) % size]
                rows[self.first % size] = row
                self.first += 1
                return row
        return -1
