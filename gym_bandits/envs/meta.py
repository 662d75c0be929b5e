"""MetaBandit-v0: the observation also holds the episode so far, for a learner that keeps nothing.

Saved networks depend on every number's place and scale.
"""

import math
import reprlib
import sys
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Space, flatdim, flatten_space
from numpy.typing import ArrayLike

from gym_bandits.agents.support.observations import LARGEST_FLOAT32, Observations, observations_in
from gym_bandits.agents.support.validation import MAX_HORIZON, count
from gym_bandits.agents.task import episode_length
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.custom import CustomBanditEnv, UserProblemEnv
from gym_bandits.envs.k_armed import KArmedEnv
from gym_bandits.envs.rendering import Context
from gym_bandits.problems.base import Problem, Wrapper

CLIP = 5.0  # for rewards and their averages


class WithHistory(Wrapper):
    """Shows `problem`'s own observation, then a memory, then the share of the pulls that is left.

    It draws nothing itself. The memory has `amounts` numbers in ±CLIP, after one in [0, 1] for each
    arm. `own` is the kind of the problem's observation, and `seen` is the whole vector.
    """

    def __init__(
        self, problem: Problem, own: Observations, n_arms: int, amounts: int, horizon: int
    ) -> None:
        super().__init__(problem)
        self.own, self.horizon, self.left = own, horizon, horizon
        self.first_arm = 0 if own.n_contexts == 1 else own.n_features  # a constant is left out
        self.first_amount = self.first_arm + n_arms
        self.seen = np.zeros(self.first_amount + amounts + 1, np.float32)

    def observe(self) -> np.ndarray:
        return self.seen

    def reset(self, rng: np.random.Generator) -> None:
        self.problem.reset(rng)
        self.left = self.horizon
        self.seen.fill(0)
        self.show()

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.problem.advance(action, reward, rng)
        self.left -= 1
        self.note(action, reward)
        self.show()

    def show(self) -> None:
        if self.first_arm:
            self.own.write(self.problem.observe(), self.seen)
        self.seen[-1] = self.left / self.horizon

    def note(self, arm: int, reward: float) -> None:
        """Write a pull into the memory."""
        raise NotImplementedError


class Counts(WithHistory):
    """√(n / T) for each arm, and then each arm's average less `centre`, or 0 while untried."""

    def __init__(
        self, problem: Problem, own: Observations, n_arms: int, horizon: int, centre: float
    ) -> None:
        super().__init__(problem, own, n_arms, n_arms, horizon)
        self.counts, self.totals, self.centre = np.zeros(n_arms), np.zeros(n_arms), centre

    def reset(self, rng: np.random.Generator) -> None:
        super().reset(rng)
        self.counts.fill(0.0)
        self.totals.fill(0.0)

    def note(self, arm: int, reward: float) -> None:
        self.counts[arm] = n = self.counts[arm] + 1
        self.totals[arm] = total = self.totals[arm] + reward
        self.seen[self.first_arm + arm] = math.sqrt(n / self.horizon)
        self.seen[self.first_amount + arm] = clipped(total / n - self.centre)


class Last(WithHistory):
    """The last arm, one-hot, and its reward."""

    def __init__(self, problem: Problem, own: Observations, n_arms: int, horizon: int) -> None:
        super().__init__(problem, own, n_arms, 1, horizon)
        self.arm = 0

    def reset(self, rng: np.random.Generator) -> None:
        super().reset(rng)
        self.arm = 0

    def note(self, arm: int, reward: float) -> None:
        self.seen[self.first_arm + self.arm] = 0
        self.arm = arm
        self.seen[self.first_arm + arm] = 1
        self.seen[self.first_amount] = clipped(reward)


def clipped(amount: float) -> float:
    return CLIP if amount > CLIP else -CLIP if amount < -CLIP else amount


class MetaBanditEnv(UserProblemEnv):
    """`MetaBandit-v0`: each episode is a new bandit, so that a network can learn to explore.

    An episode terminates after `horizon` pulls. The observation is one vector: the problem's own
    observation if it has one, then the `memory`, then the share of the episode that is left. There
    is no `resample`, since every `reset` draws a new instance.

    >>> env = MetaBanditEnv(horizon=4, n_arms=2, memory="last")
    >>> obs, info = env.reset(seed=0)
    >>> obs, reward, terminated, truncated, info = env.step(1)
    >>> obs.tolist() == [0, 1, reward, 0.75]
    True
    >>> [env.step(0)[2] for _ in range(3)]
    [False, False, True]

    Rewards far from 0 reach the clipping limit and hide which arm is better, so scale them in your
    problem. "counts" pools each arm's pulls over all contexts, and gives an untried arm the value
    0. If the context decides which arm is best, use "last" with a recurrent policy. For one seed, a
    tabular agent gets the same numbers as on `KArmed-v0` with `resample=True` and the same
    settings.

    If `play` or `compare` is given the ID, its `horizon` sets the env's. With an env object, any
    other horizon is an error. So is a `max_episode_steps` that differs from `horizon`.

    Args:
        horizon: The number of pulls T in an episode. Set this instead of `max_episode_steps`.
        n_arms: The number of arms, by default 5.
        rewards: The distribution around the mean, as on `KArmed-v0`. By default "bernoulli".
        noise: The scale of Gaussian or Student rewards, by default 1.
        memory: How the observation sums up the episode so far. "counts" gives √(n / T) for each arm
            with n pulls, then each arm's average reward, minus ½ for Bernoulli rewards. "last"
            gives the last arm, one-hot, and its reward, for recurrent policies. Averages and
            rewards are clipped to ±5.
        problem: Your own `Problem`, with arms and no mask or feedback. By default the bandits are
            those of `KArmed-v0`.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        horizon: int = 10,
        n_arms: int | None = None,
        rewards: str | None = None,
        noise: ArrayLike | None = None,
        memory: str = "counts",
        problem: Problem | None = None,
        render_mode: str | None = None,
    ) -> None:
        horizon = count("horizon", horizon, MAX_HORIZON)
        # gym.make adds its time limit afterwards and never tells the env, so look at its argument.
        if (caller := sys._getframe(1)).f_code is gym.make.__code__:
            limit = caller.f_locals["max_episode_steps"]
            episode_length(horizon, [] if limit in (None, -1) else [limit])
        if not isinstance(memory, str) or memory not in ("counts", "last"):
            raise ValueError(f"memory must be 'counts' or 'last', got {reprlib.repr(memory)}.")
        if rewards is None and getattr(type(problem), "reward", Problem.reward) is Problem.reward:
            rewards = "bernoulli"
        inner = _inner_env(problem, n_arms, rewards, noise)
        space = inner.observation_space
        validation.check_cells("The problem's observation, as a vector,", flatdim(space))
        parts = inner._problem, observations_in(space), inner._n_arms, horizon
        with_history = (
            Counts(*parts, centre=0.5 if rewards == "bernoulli" else 0.0)
            if memory == "counts"
            else Last(*parts)
        )
        super().__init__(
            with_history,
            inner._facts,
            observation_space=_observation_space(with_history, space),
            action_space=inner.action_space,
            resample=inner._resample,
            render_mode=render_mode,
        )
        self._as_made = getattr(inner, "_as_made", {})

    @property
    def horizon(self) -> int:
        """The pulls in an episode."""
        return self._problem.horizon

    @property
    def terminates_after(self) -> int:  # type: ignore[override]
        """The same as `horizon`."""
        return self.horizon

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Make one pull.

        Args:
            action: A member of `action_space`.

        Returns:
            `(obs, reward, terminated, truncated, info)`. `terminated` is True after `horizon`
            pulls, and `info` is as on `KArmed-v0`.

        Raises:
            ValueError: If the action is invalid. The env is left as it was.
            gymnasium.error.ResetNeeded: If `reset` has not been called, or the episode has ended.
        """
        if not self._problem.left:
            raise gym.error.ResetNeeded(
                f"The episode ended after its horizon of {self.horizon:,} pulls. Call env.reset()."
            )
        obs, reward, _, truncated, info = super().step(action)
        return obs, reward, not self._problem.left, truncated, info

    def _context(self) -> Context | None:
        if not self._problem.first_arm:
            return None
        problem = self._started_problem().problem
        number = problem.observe() if self._problem.own.n_contexts else None
        return Context(problem.means().copy(), number)


def _inner_env(
    problem: Problem | None, n_arms: int | None, rewards: str | None, noise: Any
) -> BanditEnv:
    """The env that has the same episodes, without a memory or an end."""
    if problem is None:
        n_arms = 5 if n_arms is None and not np.iterable(noise) else n_arms
        return KArmedEnv(n_arms=n_arms, rewards=cast(str, rewards), noise=noise, resample=True)
    env = CustomBanditEnv(problem=problem, rewards=rewards, noise=noise)
    name = type(problem).__name__
    if env.hidden_problem.has_mask or env.hidden_problem.has_feedback:
        raise ValueError(
            f"MetaBandit-v0 remembers one arm and one reward for each pull, so it cannot use "
            f"{name}.{'action_mask' if env.hidden_problem.has_mask else 'feedback'}(). "
            "Put HistoryObservation around CustomBandit-v0 instead."
        )
    if not env._n_arms:
        raise ValueError(
            f"MetaBandit-v0 remembers pulls by arm, but {name} has no means() and so no arms. "
            "For other actions, put HistoryObservation around CustomBandit-v0."
        )
    validation.check_size("n_arms", n_arms, env._n_arms, f"{name}.means()")
    return env


def _observation_space(problem: WithHistory, own_space: Space[Any]) -> Box:
    """The space of the whole observation: the problem's own, the memory and the time left."""
    low, high = np.zeros_like(problem.seen), np.ones_like(problem.seen)
    low[problem.first_amount : -1], high[problem.first_amount : -1] = -CLIP, CLIP
    if size := problem.first_arm:
        own: Any = flatten_space(own_space)
        bounds = np.array([own.low, own.high], float)
        low[:size], high[:size] = np.clip(bounds, -LARGEST_FLOAT32, LARGEST_FLOAT32)
    return Box(low, high)
