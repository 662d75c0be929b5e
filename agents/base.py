"""The interface of every agent."""

from typing import Any

import numpy as np

from gym_bandits.pickling import Versioned

from .support.conveniences import Conveniences, ResetNeeded
from .task import Task

__all__ = ["Agent", "ResetNeeded"]


class Agent(Conveniences, Versioned):
    """The base class of bandit algorithms. Subclass it, and write `reset`, `act` and `update`.

    The constructor takes settings only, and `reset` creates the state. The step loop calls `reset`
    once, then `act` and `update` for every pull (Slivkins, section 1.1).

    In the agents' rules, K is the number of arms, T the horizon, t the number of the pull being
    chosen (from 1), A the chosen arm, R its reward, n an arm's number of rewards, Q its estimate
    and σ the task's `noise`. The built-in agents raise `ValueError` for an invalid setting, task,
    arm or reward.

    >>> class Always(Agent):
    ...     def __init__(self, arm):
    ...         self.arm = arm
    ...     def act(self, obs, rng):
    ...         return self.arm
    >>> Always(2)
    Always(arm=2)
    """

    continuous = False
    """Whether the agent can choose points of [0, 1] or of the unit cube. If not, it is tabular."""

    _accepts_feedback = True  # False for a rule that assumes one reward for each pull

    def reset(self, task: Task) -> None:
        """Forget everything, and create the state for a task.

        Args:
            task: What the agent may know about the bandit, usually `Task.of(env)`.
        """

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        """Choose an action.

        Args:
            obs: The observation, which is always 0 on a bandit without contexts.
            rng: The random number generator. Draw only from it, so that runs can be repeated.

        Returns:
            An arm, counted from 0, or a point of [0, 1] or of the unit cube. For any other action
            space, a member of that space.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act(self, obs, rng).")

    def update(self, obs: Any, action: Any, reward: float) -> None:
        """Learn from one reward.

        Args:
            obs: The observation for which the action was chosen.
            action: What `act` returned, or on a task with feedback, an arm that the pull revealed.
            reward: The reward of that action.
        """

    def explain(self, obs: Any) -> dict[str, Any]:
        """Return the quantities behind the latest choice, by name.

        Call it between `act` and `update`. It changes nothing and draws no random numbers.

        The built-in agents use these keys:

        - "estimate" and "count": each arm's estimated mean and number of rewards.
        - "delayed": whether rewards can be outstanding. The linear agents leave it out.
        - "index": each arm's index. Your own `IndexAgent` has it once every arm has been tried.
        - "draw" and "spread": a Thompson sampler's latest draws, and a Gaussian posterior's
          standard deviations.
        - "chance": each arm's probability in `GradientBandit`, `Exp3` and `TsallisINF`.
        - "exploring": whether `ExploreFirst` still plays the arms in turn.
        - "reach": how far each ball of `Zooming` extends.
        - "agent": an adapter's inner agent, which you can ask in turn. `Masked` and `TopK` leave it
          out.
        - "waiting": how many rewards `Delayed` or `Batched` is holding back.
        - "reward_range": the range that `Rescaled` maps onto [0, 1].

        Args:
            obs: The observation that `act` was given.

        Returns:
            A dict with the keys that apply to this agent. Its arrays may be the agent's own, so do
            not change them.
        """
        return {}
