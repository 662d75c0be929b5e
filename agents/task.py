"""What a learner may know about a bandit."""

import math
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_bandits.pickling import Versioned

from .support.actions import Actions, Cubes, Points, Slates, actions_in
from .support.observations import Observations, observations_in
from .support.validation import MAX_ARMS, MAX_HORIZON, count, number

UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True, init=False)
class Task(Versioned):
    """What an agent may know about a bandit: its spaces, horizon and noise, but never its means.

    With a `delay` or with `feedback`, an agent's t counts rewards instead of pulls. No setting is
    tuned to the delay, but these agents allow for it:

    - Index agents, `DecayingEpsilonGreedy` and `Zooming` take turns among the arms that have had no
      reward yet.
    - `SuccessiveElimination` and `SequentialHalving` continue in turn, and drop arms once a pass or
      a round has all its rewards. A surviving arm's late reward counts in the next round.
    - `Exp3`, `TsallisINF` and `GradientBandit` weight a reward by the probabilities under which its
      arm's oldest outstanding choice was made. They keep the last `delay` + 1 choices, and use the
      current probabilities for any other reward.

    Args:
        n_arms: The number of arms. It is None unless the action is one arm.
        horizon: The number of pulls T. Where a rule takes ln T, T counts as at least 2.
        observation_space: The space of observations, by default `Discrete(1)`.
        action_space: The env's action space. By default `Discrete(n_arms)`, or else [0, 1].
        reward_range: The lowest and the highest reward.
        noise: The scale σ of a reward. By default half the width of `reward_range`. If that is
            unbounded, it is `scale`, or 1 without one.
        lipschitz: The Lipschitz constant L, with distance measured in the unit interval or cube.
            By default `scale`.
        delay: How many rewards can be outstanding when `act` is called.
        feedback: Whether `update` is called once for each arm that a pull reveals. If so,
            `reward_range` and `noise` describe one arm's reward.
        scale: Roughly how far rewards lie apart. Agents' default settings are multiples of it. By
            default the width of `reward_range`, or if that is unbounded, the larger of σ and 1.
        center: Roughly where rewards lie. Default priors and optimistic starts are measured from
            it. By default the lower end of `reward_range`, or 0 if that is unbounded.

    Raises:
        ValueError: If a value is out of range, or `n_arms` contradicts `action_space`.

    >>> Task(n_arms=3, reward_range=(0, 1)).noise
    0.5
    >>> Task.of(gym.make("KArmed-v0", n_arms=4, noise=2)).noise
    2.0
    """

    n_arms: int | None
    horizon: int
    observation_space: gym.Space[Any]
    action_space: gym.Space[Any]
    reward_range: tuple[float, float]
    noise: float
    lipschitz: float
    delay: int
    feedback: bool
    scale: float
    center: float

    def __init__(
        self,
        n_arms: int | None = None,
        horizon: int = 1000,
        observation_space: gym.Space[Any] | None = None,
        action_space: gym.Space[Any] | None = None,
        reward_range: tuple[float, float] = UNBOUNDED,
        noise: float | None = None,
        lipschitz: float | None = None,
        delay: int = 0,
        feedback: bool = False,
        scale: float | None = None,
        center: float | None = None,
    ) -> None:
        if not isinstance(feedback, bool | np.bool_):
            raise ValueError(f"feedback must be True or False, got {feedback!r}.")
        if n_arms is not None:
            n_arms = count("n_arms", n_arms, MAX_ARMS)
        if action_space is None:
            action_space = Box(0, 1, (1,), np.float32) if n_arms is None else Discrete(n_arms)
        arms = actions_in(action_space, feedback).n_arms or None
        if n_arms not in (None, arms):
            raise ValueError(f"n_arms={n_arms} contradicts {action_space}. Leave one out.")
        if np.shape(reward_range) != (2,) or not reward_range[0] < reward_range[1]:
            raise ValueError(f"reward_range must be (low, high), low first, got {reward_range!r}.")
        low, high = map(float, reward_range)
        bounded = math.isfinite(high - low)
        if scale is not None:
            scale = number("scale", scale, 0) or 1.0
        if noise is None:
            noise = (high - low) / 2 if bounded else scale or 1.0
        noise = number("noise", noise, 0)
        scale = scale or (high - low if bounded else max(noise, 1.0))
        if center is None:
            center = low if bounded else 0.0
        vars(self).update(
            n_arms=arms,
            horizon=count("horizon", horizon, MAX_HORIZON),
            observation_space=Discrete(1) if observation_space is None else observation_space,
            action_space=action_space,
            reward_range=(low, high),
            noise=noise,
            lipschitz=scale if lipschitz is None else number("lipschitz", lipschitz, 0),
            delay=count("delay", delay, MAX_HORIZON, low=0),
            feedback=bool(feedback),
            scale=scale,
            center=number("center", center),
        )

    @property
    def actions(self) -> Actions:
        """The kind of action, which can draw one, check one, and map one onto the env's space."""
        return actions_in(self.action_space, self.feedback)

    def env_action(self, action: Any) -> Any:
        """Map an agent's action onto the env's action space.

        Args:
            action: What the agent's `act` returned.

        Returns:
            The action to pass to `env.step`.

        Raises:
            ValueError: If the action is not valid.

        >>> Task.of(gym.make("Pendulum-v1")).env_action(0.75).tolist()
        [1.0]
        """
        actions = self.actions
        return actions.for_env(actions.checked(action))

    @property
    def observations(self) -> Observations:
        """The kind of observation, which can number one or turn one into features."""
        return observations_in(self.observation_space)

    @classmethod
    def of(cls, env: gym.Env[Any, Any], horizon: int | None = None) -> "Task":
        """Read the task from an env.

        If a wrapper changes the rewards of one of this package's envs, their `noise`, `lipschitz`,
        `scale` and `center` are measured, by 2,000 random pulls on a private copy. On another env
        they get their defaults. Behind a `RewardWrapper`, `reward_range` is unbounded. Instead, a
        wrapper can declare any of these five as attributes, which must include `reward_range`, or
        both `scale` and `center`.

        Args:
            env: A Gymnasium env, with any wrappers.
            horizon: The number of pulls. By default the length of an episode, or else 1,000.

        Returns:
            The task, to pass to an agent's `reset`.

        Raises:
            TypeError: If `env` is not a single Gymnasium env.
            ValueError: If its action space is not supported, or a wrapper changes the rewards or
                actions of an env with feedback.
        """
        if not isinstance(env, gym.Env):
            raise TypeError(f"Expected one Gymnasium env, as gym.make returns, got {env!r}.")
        return cls(
            horizon=(time_limit(env) or 1000) if horizon is None else horizon,
            observation_space=env.observation_space,
            action_space=env.action_space,
            **_facts(env),
        )


REWARD_WRAPPERS = (gym.RewardWrapper, gym.wrappers.NormalizeReward)


def _facts(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """What is known of the rewards that come out of this env or wrapper."""
    if not isinstance(env, gym.Wrapper):
        facts: dict[str, Any] = getattr(env, "task_facts", dict)()
        return facts | {"reward_range": getattr(env, "reward_range", UNBOUNDED)}
    own = {  # not by hasattr(env), since some wrappers pass on their env's attributes
        name: value
        for name in ("reward_range", "noise", "lipschitz", "scale", "center")
        if (name in vars(env) or hasattr(type(env), name))
        and (value := getattr(env, name)) is not None
        and not callable(value)
    }
    if "reward_range" not in own and not {"scale", "center"} <= own.keys():
        own = {}  # `noise` or `scale` alone may be what the wrapper adds or multiplies by
    inner = _facts(env.env)
    if own.keys() == {"scale", "center"} and type(env).step is gym.Wrapper.step:
        return inner | own  # it only describes the rewards
    repeats = all(np.array_equal(value, inner.get(name, ())) for name, value in own.items())
    changes_rewards = isinstance(env, REWARD_WRAPPERS) or not repeats
    changes_actions = isinstance(env, gym.ActionWrapper) or env.action_space != env.env.action_space
    if inner.get("feedback") and (changes_rewards or changes_actions):
        raise ValueError(
            f"Agents learn from this env's feedback, which would bypass {type(env).__name__}'s "
            f"change to the {'rewards' if changes_rewards else 'actions'}. Remove the wrapper, "
            "and make the change in the problem itself."
        )
    facts = own if changes_rewards else inner
    if own or inner.get("feedback") or not hasattr(env.unwrapped, "facts_behind"):
        return facts
    return facts | env.unwrapped.facts_behind(env, inner)


def layers(env: gym.Env[Any, Any]) -> list[gym.Env[Any, Any]]:
    """The env's wrappers from the outside in, and then the env itself."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def time_limit(env: gym.Env[Any, Any]) -> int | None:
    """The pulls in an episode, without reading `env.spec`, which would copy a table of data."""
    limits = [x._max_episode_steps for x in layers(env) if isinstance(x, gym.wrappers.TimeLimit)]
    return episode_length(getattr(env.unwrapped, "terminates_after", None), limits)


def episode_length(own: int | None, limits: list[int]) -> int | None:
    """An env that has a horizon of its own shows it to learners, so a limit may only repeat it."""
    for limit in limits:
        if own not in (None, limit):
            raise ValueError(
                f"max_episode_steps={limit} contradicts this env's own horizon of {own}. "
                f"Make it with horizon={limit} and no time limit."
            )
    return own or min(limits, default=None)


def checked_task(task: Task) -> Task:
    """The argument of an agent's `reset`, where beginners often pass the env."""
    if isinstance(task, gym.Env) or not hasattr(task, "n_arms"):
        raise TypeError(
            f"reset takes a Task, got {task!r}. Call agent.reset(Task.of(env)), with Task from "
            "gym_bandits.agents."
        )
    return task


def log_horizon(task: Task) -> float:
    """ln T, with T at least 2 so that a radius is never 0."""
    return math.log(max(task.horizon, 2))


def check_feedback(agent: object, task: Task) -> None:
    """Refuse a task with feedback, if the agent's class has `_accepts_feedback = False`."""
    if getattr(task, "feedback", False) and not getattr(agent, "_accepts_feedback", True):
        raise ValueError(
            f"{agent!r} expects one reward for each pull, but this task has feedback, which can "
            "reveal several arms or none. Use an agent such as UCB() or GaussianThompson() instead."
        )


def arms(agent: object, task: Task) -> int:
    """The number of arms, for an agent that chooses one of them."""
    check_feedback(agent, checked_task(task))
    if task.n_arms is not None:
        return task.n_arms
    actions = task.actions
    what = actions.description
    if isinstance(actions, Points | Cubes):
        what, remedy = "continuous", f"Use Discretized({agent!r}), or give the Task n_arms."
    elif isinstance(actions, Slates):
        remedy = "Use TopK around an agent that has prioritize, as in TopK(UCB())."
    else:
        remedy = "Use Random(), or write an agent that returns a member of the action space."
    raise ValueError(
        f"{type(agent).__name__} chooses among arms, but this task's action is {what}. {remedy}"
    )


def require_continuous(agent: object, task: Task) -> Points | Cubes:
    """The task's kind of action, for an agent that chooses points."""
    check_feedback(agent, checked_task(task))
    actions, name = task.actions, type(agent).__name__
    if isinstance(actions, Points | Cubes):
        return actions
    if task.n_arms is not None:
        raise ValueError(
            f"{name} chooses points of [0, 1], but this task has {task.n_arms} arms. Use a "
            "tabular agent on its own, such as UCB1()."
        )
    raise ValueError(
        f"{name} chooses points of [0, 1], but this task's action is {actions.description}. "
        "Use Random(), or write an agent that returns a member of the action space."
    )


def is_bounded(task: Task) -> bool:
    low, high = checked_task(task).reward_range
    return math.isfinite(high - low)


def bounds(agent: object, task: Task, instead: str) -> tuple[float, float]:
    """The range of the rewards, for an agent that needs it to be finite."""
    if not is_bounded(task):
        raise ValueError(
            f"{type(agent).__name__} needs bounded rewards, as rewards='bernoulli' or "
            f"Task(reward_range=(0, 1)) gives, but these are unbounded. Use {instead} instead. "
            "A Problem with its own reward() can declare reward_range = (low, high)."
        )
    return task.reward_range
