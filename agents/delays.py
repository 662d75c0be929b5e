"""Agents that hold rewards back from another agent."""

import copy
import dataclasses
from typing import Any

import numpy as np

from .base import Adapter
from .support.validation import MAX_CELLS, check_table_size, checked_reward, count
from .task import Task, check_feedback, checked_task


class LateAgent(Adapter):
    """Queue pulls for `agent`. Once more than `delay` wait, it learns from the oldest `batch`."""

    _accepts_feedback = False

    def _start(self, task: Task, delay: int, batch: int) -> None:
        check_feedback(self, checked_task(task))
        pulls = Pulls(self, task, delay + 1)
        self.agent.reset(dataclasses.replace(task, delay=task.delay + delay))
        self._size, self._batch = delay + 1, batch
        self._pulls, self._actions = pulls, task.actions
        self._told = self._taught = 0

    def update(self, obs: Any, action: Any, reward: float) -> None:
        pulls, told, size = self._pulls, self._told, self._size
        put(pulls, told % size, obs, self._actions.checked(action), checked_reward(reward))
        self._told = told = told + 1
        if told - self._taught == size:
            for i in range(told - size, told - size + self._batch):
                self._taught = i + 1  # first, so that a rejected pull does not block the queue
                seen, chosen, earned = get(pulls, i % size)
                self.agent.update(seen, chosen, earned)

    def explain(self, obs: Any) -> dict[str, Any]:
        return super().explain(obs) | {"waiting": self._told - self._taught}


class Delayed(LateAgent):
    """Let an agent learn each reward a fixed number of pulls late.

    `pulls` is added to the `delay` of the inner agent's task. Rewards that are still waiting at the
    horizon are never learned. Joulani, György and Szepesvári, "Online learning under delayed
    feedback", 2013, with a constant delay.

    `Delayed(PerContext(agent), 50)` counts all pulls, whereas `PerContext(Delayed(agent, 50))`
    counts those of each context. Waiting observations are copied.

    Args:
        agent: The agent that chooses and learns.
        pulls: How many further pulls are made before the agent learns a reward. 0 means no delay.

    >>> from gym_bandits.agents import Greedy
    >>> agent = Delayed(Greedy(), pulls=2)
    >>> agent.reset(Task(n_arms=3))
    >>> for arm in range(3):
    ...     agent.update(0, arm, 5.0)
    >>> agent.scores(0).tolist()
    [5.0, 0.0, 0.0]
    """

    def __init__(self, agent: Any, pulls: int) -> None:
        self.pulls = count("pulls", pulls, MAX_CELLS, low=0)
        super().__init__(agent)

    def reset(self, task: Task) -> None:
        self._start(task, delay=self.pulls, batch=1)


class Batched(LateAgent):
    """Let an agent learn its rewards in batches, in the order of the pulls.

    `size` − 1 is added to the `delay` of the inner agent's task. An unfinished last batch is never
    learned. Perchet, Rigollet, Chassang and Snowberg, "Batched bandit problems", 2016, with batches
    of one size.

    Args:
        agent: The agent that chooses and learns.
        size: The number of pulls in a batch. 1 means no delay.

    >>> from gym_bandits.agents import Greedy
    >>> agent = Batched(Greedy(), size=2)
    >>> agent.reset(Task(n_arms=3))
    >>> for arm in range(3):
    ...     agent.update(0, arm, 5.0)
    >>> agent.scores(0).tolist()
    [5.0, 5.0, 0.0]
    """

    def __init__(self, agent: Any, size: int) -> None:
        self.size = count("size", size, MAX_CELLS)
        super().__init__(agent)

    def reset(self, task: Task) -> None:
        self._start(task, delay=self.size - 1, batch=self.size)


class Pulls:
    """A buffer of `size` pulls, which `put` writes and `get` reads.

    Python keeps copies in `copies`, whatever an observation is. Compiled code swaps `put` and
    `get` for versions that use the typed arrays.
    """

    def __init__(self, agent: object, task: Task, size: int) -> None:
        observations = task.observations
        shape = size, *observations.shape
        check_table_size(agent, int(np.prod(shape, dtype=float)))
        self.copies = np.empty(size, object)
        self.observations: np.ndarray = np.zeros(shape, observations.dtype)
        self.actions: np.ndarray = np.zeros((size, *task.actions.shape), task.actions.dtype)
        self.rewards = np.zeros(size)


def put(pulls: Pulls, place: int, obs: Any, action: Any, reward: float) -> None:
    kind = type(obs)
    obs = obs if kind is int else obs.copy() if kind is np.ndarray else copy.deepcopy(obs)
    pulls.copies[place] = obs, action, reward


def get(pulls: Pulls, place: int) -> tuple[Any, Any, float]:
    return pulls.copies[place]
