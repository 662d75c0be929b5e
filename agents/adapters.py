"""Adapters that take an agent to contexts, to a continuum of arms, or to other units."""

import copy
import dataclasses
import math
from collections import deque
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from .base import Adapter, Agent
from .ranking import Masked, TopK
from .support.actions import Cubes, Members, Points, Slates
from .support.observations import contexts_in
from .support.units import fill_defaults
from .support.validation import check_table_size, checked_arm, checked_share, count
from .support.wrapping import check_inner, source_of_priorities, takes_mask
from .task import Task, arms, bounds, checked_task, is_bounded, log_horizon, require_continuous

MAX_CONTEXTS = 10**6
MAX_BINS = 10**6  # float32 actions cannot tell much narrower bins apart


class PerContext(Agent):
    """Keep a separate copy of an agent for each observation.

    The observation space must be finite: `Discrete`, `MultiDiscrete`, `MultiBinary`, a `Box` of
    integers, or a `Tuple` or `Dict` of these. Each copy is told the whole horizon, and
    may choose arms or points. Sutton and Barto, section 2.9; Slivkins, section 8.1.

    Args:
        agent: The agent to copy.

    Attributes:
        agents: The copies, in the order of the contexts.

    >>> from gym_bandits.agents import Greedy
    >>> agent = PerContext(Greedy())
    >>> agent.reset(Task(n_arms=2, observation_space=Discrete(2)))
    >>> agent.update(1, 0, 5.0)
    >>> agent.scores(0).tolist(), agent.scores(1).tolist()
    ([0.0, 0.0], [5.0, 0.0])
    """

    _forwards_priorities = True

    def __init__(self, agent: Any) -> None:
        check_inner(self, agent)
        self.agent, self.continuous = agent, getattr(agent, "continuous", False)

    def reset(self, task: Task) -> None:
        """Make a fresh copy of the agent for each context.

        Args:
            task: The task. Each copy gets the same one, without the observation.

        Raises:
            ValueError: If the observation space is not finite, or has more than 10⁶ members.
        """
        space = checked_task(task).observation_space
        contexts = contexts_in(space)
        n_contexts = contexts.n_contexts
        if not n_contexts:
            raise ValueError(
                f"PerContext needs Discrete observations or another finite space, got a "
                f"{type(space).__name__} of shape {space.shape}. Use LinUCB or LinearThompson for "
                "vectors of features."
            )
        if n_contexts > MAX_CONTEXTS:
            raise ValueError(
                f"PerContext's number of contexts must be from 1 to {MAX_CONTEXTS:,}, but this "
                f"{type(space).__name__} has more. Use LinUCB, or an env with fewer observations."
            )
        if task.n_arms or not (self.continuous or isinstance(task.actions, Slates | Members)):
            check_table_size(self, n_contexts * arms(self, task))
        own_task = dataclasses.replace(task, observation_space=Discrete(1))
        agents: list[Any] = []
        met: dict[int, Any] = {}
        for i in range(n_contexts):
            agents.append(copy.deepcopy(self.agent))
            agents[i].reset(own_task)
            size = _largest_table(agents[i], met) if i < 2 else 0
            if i == 1:  # the first copy's size includes what all of them share
                check_table_size(self, n_contexts * size)
        self.agents, self._contexts = agents, contexts

    def _learner(self, obs: Any) -> Any:
        return self.agents[self._contexts.index(obs)]

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        return self._learner(obs).act(0, rng)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return the priorities of this context's agent."""
        return self._learner(obs).prioritize(0, rng)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        self._learner(obs).update(0, action, reward)

    def scores(self, obs: Any) -> np.ndarray:
        """Return the scores of this context's agent."""
        return self._learner(obs).scores(0)

    def recommend(self, obs: Any) -> Any:
        """Return the action that this context's agent believes to be best."""
        return self._learner(obs).recommend(0)

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"agent": self._learner(obs)}


def _largest_table(thing: Any, met: dict[int, Any]) -> int:
    """Count the numbers in the largest attribute, at any depth. Skip the objects in `met`."""
    if isinstance(thing, int | float | np.generic):
        return 1
    if id(thing) in met or isinstance(thing, ModuleType | type):
        return 0
    met[id(thing)] = thing
    if isinstance(thing, np.ndarray):
        return thing.size
    if isinstance(thing, list | tuple | deque | dict):
        items = thing.values() if isinstance(thing, dict) else thing
        return sum(_largest_table(item, met) for item in items)
    sizes = [_largest_table(value, met) for value in getattr(thing, "__dict__", {}).values()]
    return max(sizes, default=0)


class Discretized(Adapter):
    """Cut each axis of [0, 1]ᵈ into K bins, and let a tabular agent choose a cell's centre.

        K = ⌈(L² T / ln T)^(1 / (d + 2))⌉, at least 1, unless `bins` is given

    L is measured in units of the task's `scale`, which is 1 for rewards in [0, 1].

    There can be at most 10⁶ cells. They are numbered with the last axis changing fastest. Slivkins,
    sections 4.1 and 4.2, whose grid includes the ends of the interval instead.

    Args:
        agent: The tabular agent, for which each cell is an arm. `scores` are its scores.
        bins: The number of bins K along each axis.

    Attributes:
        n_bins: The number of bins K that is used on the current task.

    >>> from gym_bandits.agents import Greedy
    >>> agent = Discretized(Greedy(), bins=4)
    >>> agent.reset(Task())
    >>> agent.update(0, 0.3, 1.0)
    >>> agent.recommend(0)
    0.375
    """

    continuous = True
    _accepts_feedback = False

    def __init__(self, agent: Any, bins: int | None = None) -> None:
        super().__init__(agent)
        self.bins = None if bins is None else count("bins", bins, MAX_BINS)

    def reset(self, task: Task) -> None:
        """Lay out the grid, and reset the inner agent with one arm for each cell.

        Args:
            task: A task with continuous actions.

        Raises:
            ValueError: If the actions are not continuous, or the grid has more than 10⁶ cells.
        """
        points = require_continuous(self, task)
        n_bins, d = self.bins or default_bins(task, points.dimensions), points.dimensions
        n_cells = n_bins**d
        if n_cells > MAX_BINS:
            most = int((MAX_BINS + 0.5) ** (1 / d))
            raise ValueError(
                f"{'The' if self.bins else 'The default'} number of bins, {n_bins:,} along each "
                f"axis with d = {d}, makes more than the limit of {MAX_BINS:,} cells. "
                f"Pass bins={most} or fewer to Discretized."
            )
        self.agent.reset(dataclasses.replace(task, n_arms=n_cells, action_space=Discrete(n_cells)))
        self.n_bins, self._n_cells, self._points = n_bins, n_cells, points

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        cell = checked_arm(self.agent.act(obs, rng), self._n_cells)
        return self._points.centre(cell, self.n_bins)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        point: Any = self._points.checked(action)  # a number, or an array in a cube
        self.agent.update(obs, self._points.cell(point, self.n_bins), reward)

    def recommend(self, obs: Any) -> Any:
        return self._points.centre(self.agent.recommend(obs), self.n_bins)


def default_bins(task: Task, dimensions: int = 1) -> int:
    size = (task.lipschitz / task.scale) ** 2 * task.horizon / log_horizon(task)
    return max(1, math.ceil(size ** (1 / (dimensions + 2))))


class Rescaled(Adapter):
    """Map the rewards linearly onto [0, 1], for an agent whose settings assume that range.

        R′ = (R − low) / (high − low)

    low and high are the task's `reward_range`, which must be bounded. The inner agent's task has σ
    and L in the mapped units, and `scores` are in those units too.

    On a continuum, declare the problem's `lipschitz` in the original units of the rewards.

    Args:
        agent: The agent that learns from the mapped rewards.

    >>> from gym_bandits.agents import Greedy
    >>> agent = Rescaled(Greedy())
    >>> agent.reset(Task(n_arms=2, reward_range=(100, 500)))
    >>> agent.update(0, 1, 400.0)
    >>> agent.scores(0).tolist()
    [0.0, 0.75]
    """

    _forwards_priorities = True

    def reset(self, task: Task) -> None:
        low, high = bounds(self, task, instead="the agent without Rescaled")
        self.agent.reset(_in_unit_range(task))
        self._low, self._high = low, high

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return the inner agent's priorities, in the units of the mapped rewards."""
        return self.agent.prioritize(obs, rng)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        self.agent.update(obs, action, checked_share(reward, self._low, self._high))

    def explain(self, obs: Any) -> dict[str, Any]:
        return super().explain(obs) | {"reward_range": (self._low, self._high)}


def _in_unit_range(task: Task) -> Task:
    """The task as it is once its bounded rewards are mapped onto [0, 1]."""
    width = task.reward_range[1] - task.reward_range[0]
    mapped: Any = {"noise": task.noise / width, "lipschitz": task.lipschitz / width}
    return dataclasses.replace(task, reward_range=(0, 1), scale=1, center=0, **mapped)


def describe(agent: Any, task: Task) -> str:
    """Return the agent's repr with the defaults that it would use on the task, without a reset."""
    return repr(_with_defaults(agent, task))


def _with_defaults(agent: Any, task: Task) -> Any:
    if isinstance(agent, Adapter | PerContext):
        rescales = isinstance(agent, Rescaled) and is_bounded(task)
        agent = copy.copy(agent)
        agent.agent = _with_defaults(agent.agent, _in_unit_range(task) if rescales else task)
    elif hasattr(type(agent), "_defaults_for"):
        fill_defaults(agent := copy.copy(agent), task)
    return agent


def adapt(agent: Any, task: Task, masked: bool = False) -> Any:
    """Return the agent, inside an adapter if it chooses another kind of action than the task's.

    An agent that no adapter suits is returned as it is, and its `reset` may refuse the task.

    Args:
        agent: The agent as the user gave it.
        task: The task that it is to play.
        masked: Whether the agent must keep to a mask.
    """
    actions = task.actions
    if masked:
        return agent if takes_mask(agent) else Masked(agent)
    if isinstance(actions, Slates) and hasattr(source_of_priorities(agent), "prioritize"):
        return TopK(agent)
    if not isinstance(actions, Points | Cubes) or getattr(agent, "continuous", False):
        return agent
    if type(agent) is Rescaled:  # the grid goes inside, where L is in the new units
        return Rescaled(adapt(agent.agent, task))
    return Discretized(agent)
