"""An agent on a log, where it learns only from the rows whose action it chose too."""

import dataclasses
from typing import Any

import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.problems.logged import NO_MATCH, NO_ROWS_LEFT

BITS = 32  # rows in a word, which is recorded as a float


class Matching(Agent):
    """Plays a problem of `problems.logged`, and gives its agent the rewards of matching rows.

    Args:
        agent: The agent that is replayed.
        rewards: The reward of each row of the log.
        horizon: The horizon of the agent's task. After this many matches it is asked no more.

    Attributes:
        matches: A bit for each row, which is set if the agent got that row's reward.
    """

    def __init__(self, agent: Any, rewards: np.ndarray, horizon: int) -> None:
        self.agent, self.rewards, self.horizon = agent, rewards, horizon

    def __repr__(self) -> str:
        return f"Matching({self.agent!r})"

    def reset(self, task: Task) -> None:
        self.agent.reset(dataclasses.replace(task, horizon=self.horizon))
        self.matches = np.zeros(words(len(self.rewards)), np.int64)
        self.pulls_left = self.horizon

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        if self.pulls_left == 0:
            return 0
        return self.agent.act(obs, rng)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        """`reward` is what the problem returned: the number of a row, or one of its codes."""
        if reward == NO_ROWS_LEFT:
            self.pulls_left = 0
        if reward != NO_MATCH and self.pulls_left > 0:
            row = int(reward)
            self.matches[row // BITS] += 1 << (row % BITS)
            self.pulls_left -= 1
            self.agent.update(obs, action, float(self.rewards[row]))


def words(rows: int) -> int:
    return -(-rows // BITS)


def matched_rows(matches: np.ndarray) -> np.ndarray:
    """The rows whose bits are set.

    >>> matched_rows(np.array([5.0, 2.0])).tolist()
    [0, 2, 33]
    """
    return np.flatnonzero(np.unpackbits(matches.astype("<u4").view(np.uint8), bitorder="little"))
