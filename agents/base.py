"""The interface of every agent, and the base of those that wrap another."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.pickling import Versioned

from .support.conveniences import call_that_makes, holds_only_settings
from .support.wrapping import check_inner
from .task import Task


class ResetNeeded(RuntimeError, AttributeError):
    """An agent's state was read before `reset` made it."""


class Agent(Versioned):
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

    def __repr__(self) -> str:
        return call_that_makes(self)

    if not TYPE_CHECKING:  # either method would blind a type checker

        def __new__(cls, *args: Any, **kwargs: Any) -> "Agent":
            if (args or kwargs) and cls.__init__ is object.__init__:
                raise TypeError(f"{cls.__name__}() takes no settings.")
            agent = super().__new__(cls)
            agent._arguments = args, kwargs  # for repr, whatever names __init__ stores them under
            return agent

        def __getattr__(self, name: str) -> Any:
            cls = type(self)
            may_be_state = not (name.startswith("__") or hasattr(cls, name))
            if may_be_state and cls.reset is not Agent.reset and holds_only_settings(self):
                raise ResetNeeded(
                    f"{cls.__name__} has no attribute {name!r}. If reset makes it, call "
                    "agent.reset(Task.of(env)) before act or update."
                )
            return object.__getattribute__(self, name)  # raises Python's or a property's error


class Adapter(Agent):
    """An agent around another, which passes on every call that a subclass does not override."""

    def __init__(self, agent: Any) -> None:
        check_inner(self, agent)
        self.agent = agent
        if not self.continuous:
            self.continuous = getattr(agent, "continuous", False)

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        return self.agent.act(obs, rng)

    def scores(self, obs: Any) -> np.ndarray:
        """Return the inner agent's scores."""
        return self.agent.scores(obs)

    def recommend(self, obs: Any) -> Any:
        """Return the action that the inner agent believes to be best."""
        return self.agent.recommend(obs)

    def explain(self, obs: Any) -> dict[str, Any]:
        return {"agent": self.agent}
