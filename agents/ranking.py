"""Adapters that play by an agent's priorities: the best available arm, or the best few."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from .base import Adapter
from .support.actions import Slates
from .support.choosing import argmax_among, top_k
from .support.validation import checked_mask, checked_priorities
from .support.wrapping import check_priorities
from .task import Task, arms, checked_task


class RankingAdapter(Adapter):
    """Chooses by its agent's priorities, and never calls that agent's `act`."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        check_priorities(self, agent)

    def update(self, obs: Any, action: int, reward: float) -> None:
        self.agent.update(obs, action, reward)

    def explain(self, obs: Any) -> dict[str, Any]:
        return {}  # the agent's own explanation would be of a choice that it never made


class Masked(RankingAdapter):
    """Play the available arm with the highest priority, with ties broken uniformly at random.

    `Masked(UCB())` is the AUER algorithm of Kleinberg, Niculescu-Mizil and Sharma, "Regret bounds
    for sleeping experts and bandits", 2010, apart from its constant.

    Args:
        agent: An agent with `prioritize`.

    Raises:
        ValueError: If the agent has no `prioritize`, or overrides `act` but inherits `prioritize`.

    >>> from gym_bandits.agents import Greedy
    >>> agent = Masked(Greedy())
    >>> agent.reset(Task(n_arms=3))
    >>> agent.update(0, 0, 5.0)
    >>> agent.update(0, 2, 1.0)
    >>> agent.act(0, np.random.default_rng(0), mask=[0, 1, 1])
    2
    """

    def reset(self, task: Task) -> None:
        """Reset the inner agent.

        Args:
            task: A task whose action is one arm.

        Raises:
            ValueError: If the task has another kind of action.
        """
        if checked_task(task).n_arms is None:
            raise ValueError(
                f"Masked chooses one available arm, but this task's action is "
                f"{task.actions.description}. Leave Masked out."
            )
        self.agent.reset(task)
        self.n_arms = arms(self, task)

    def act(self, obs: Any, rng: np.random.Generator, mask: np.ndarray) -> int:  # type: ignore[override]
        """Return the available arm with the highest priority.

        Args:
            obs: The observation.
            rng: The random number generator.
            mask: Whether each arm is available, as booleans or as 0 and 1.

        Raises:
            ValueError: If the mask has the wrong length, or leaves no arm available.
        """
        available = checked_mask(mask, self.n_arms)
        priorities = checked_priorities(self.agent.prioritize(obs, rng), self.n_arms)
        return argmax_among(priorities, available, rng)


class TopK(RankingAdapter):
    """Fill a slate with the arms of highest priority, highest first, with ties broken at random.

    `update` takes one arm and that arm's reward, so call it for each arm that was revealed.
    `TopK(UCB(c))` with c = √1.5 is CombUCB1 or CascadeUCB1 (Kveton and others, 2015), except that
    its t counts revealed arms instead of slates. `TopK(BetaThompson())` is multiple-play Thompson
    sampling (Komiyama, Honda and Nakagawa, 2015).

    Choosing takes time in proportion to the number of arms times the number of slots.

    Args:
        agent: An agent with `prioritize`. Its task has the arms from which a slate is drawn.

    Raises:
        ValueError: If the agent has no `prioritize`, or overrides `act` but inherits `prioritize`.

    >>> from gymnasium.spaces import MultiDiscrete
    >>> from gym_bandits.agents import Greedy
    >>> agent = TopK(Greedy())
    >>> agent.reset(Task(action_space=MultiDiscrete([4, 4]), feedback=True))
    >>> agent.update(0, 1, 0.5)
    >>> agent.update(0, 3, 1.0)
    >>> agent.act(0, np.random.default_rng(0)).tolist()
    [3, 1]
    """

    def reset(self, task: Task) -> None:
        """Reset the inner agent for the arms from which a slate is chosen.

        Args:
            task: A task with feedback whose action space is `MultiDiscrete([K] * m)`.

        Raises:
            ValueError: If the task's action is not such a slate.
        """
        slates = checked_task(task).actions
        if not isinstance(slates, Slates):
            raise ValueError(
                f"TopK chooses a slate, which is MultiDiscrete([K] * m) with feedback, as in "
                f"Slate-v0. This task's action is {slates.description}. Leave TopK out, or give "
                "the problem a feedback() method."
            )
        k = slates.n_choices
        self.agent.reset(dataclasses.replace(task, n_arms=k, action_space=Discrete(k)))
        self.n_arms, self.slots = k, slates.slots

    def act(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        priorities = checked_priorities(self.agent.prioritize(obs, rng), self.n_arms)
        return top_k(priorities, self.slots, rng)
