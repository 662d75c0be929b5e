"""A wrapper that gives a policy without memory something to remember."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from gym_bandits.agents.support.observations import LARGEST_FLOAT32
from gym_bandits.agents.support.validation import count
from gym_bandits.envs import validation
from gym_bandits.pickling import Versioned


class HistoryObservation(
    Versioned, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs
):
    """Add the last `length` actions and rewards to the observation.

    The result is one float32 vector: the env's own observation (one-hot if it is discrete, and
    left out if it never changes), then a slot for each past pull, newest first. A slot holds the
    action (one-hot if it is an arm) and its reward, and is zero until that pull has been made.

    >>> env = HistoryObservation(gym.make("KArmed-v0", means=[3, 7], noise=0), length=2)
    >>> obs, info = env.reset(seed=0)
    >>> env.step(1)[0].tolist()
    [0.0, 1.0, 7.0, 0.0, 0.0, 0.0]

    Args:
        env: The env to wrap.
        length: The number of past pulls to show.
    """

    def __init__(self, env: gym.Env[Any, Any], length: int = 1) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, length=length)
        gym.Wrapper.__init__(self, env)
        length = count("length", length, validation.MAX_CELLS)
        self._slot = spaces.flatdim(env.action_space) + 1
        validation.check_cells(f"A history of length {length}", length * self._slot)
        own: Any = spaces.flatten_space(env.observation_space)
        action: Any = spaces.flatten_space(env.action_space)
        self._start = 0 if env.observation_space == spaces.Discrete(1) else own.shape[0]
        low = np.tile(np.append(np.minimum(action.low, 0), -LARGEST_FLOAT32), length)
        high = np.tile(np.append(np.maximum(action.high, 0), LARGEST_FLOAT32), length)
        self.observation_space = spaces.Box(
            np.concatenate([own.low[: self._start], low], dtype=np.float32),
            np.concatenate([own.high[: self._start], high], dtype=np.float32),
        )
        self._history = np.zeros(length * self._slot, np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Reset the env, and clear the history.

        Args:
            seed: Passed on to the env.
            options: Passed on to the env.

        Returns:
            The observation with an empty history, and the env's `info`.
        """
        obs, info = self.env.reset(seed=seed, options=options)
        self._history[:] = 0
        return self._with_history(obs), info

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        """Return the result of the env's `step`, with the history added to the observation.

        Args:
            action: Passed on to the env.
        """
        obs, reward, terminated, truncated, info = self.env.step(action)
        self._history[self._slot :] = self._history[: -self._slot]
        self._history[: self._slot - 1] = self._flat(action)
        self._history[self._slot - 1] = min(max(float(reward), -LARGEST_FLOAT32), LARGEST_FLOAT32)
        return self._with_history(obs), reward, terminated, truncated, info

    def _flat(self, action: Any) -> np.ndarray:
        space = self.action_space
        is_slate = isinstance(space, spaces.MultiDiscrete)  # whose `flatten` takes no list
        return np.asarray(spaces.flatten(space, np.asarray(action) if is_slate else action))

    def _with_history(self, obs: Any) -> np.ndarray:
        own = np.asarray(spaces.flatten(self.env.observation_space, obs))
        return np.concatenate([own[: self._start], self._history], dtype=np.float32)
