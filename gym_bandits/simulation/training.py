"""Training functions: learners that own their loop, and the env that they are given."""

import contextlib
import copy
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Task
from gym_bandits.agents.support.validation import check_agent

Train = Callable[..., Any]
ONE_ENV = "A run has one env. Train on that alone, as in SyncVectorEnv([lambda: env])."


class OutOfPulls(BaseException):
    """Ends a training function, even one that catches every `Exception`."""


class TrainingEnv(gym.Env[Any, Any]):
    """The env of a training function. It allows `horizon` pulls, and cannot be restarted or copied.

    It is no `Wrapper`, so that `unwrapped` does not lead around it.

    Args:
        env: The env to pull from.
        horizon: The number of pulls.
        start: What `env.reset` has just returned.

    Attributes:
        pulls: The number of pulls so far.
        actions: The action of each pull.
        rewards: The reward of each pull.
        regrets: The `info["regret"]` of each pull, or NaN.
    """

    def __init__(self, env: gym.Env[Any, Any], horizon: int, start: tuple[Any, Any]) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.horizon, self.pulls, self.metadata = horizon, 0, {"render_modes": []}
        self.actions: list[Any] = []
        self.rewards: list[Any] = []
        self.regrets: list[float] = []
        self._step: Callable[[Any], Any] = env.step
        self._reset: Callable[[], Any] = env.reset
        self._obs, self._info = start
        self._ended, self._process, self._last_reset = False, os.getpid(), -1
        # After `_due` pulls, `_check` returns the next such number, or raises OutOfPulls.
        self._due, self._check = 0, lambda: horizon
        with contextlib.suppress(AttributeError):  # sb3-contrib looks for this method
            self.action_masks = env.get_wrapper_attr("action_masks")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start the next episode if the last has ended, or else return the present observation."""
        if os.getpid() != self._process:
            self.__reduce_ex__(0)
        if self._last_reset == self.pulls:
            self._refuse_sharing()
        if self._ended and self.pulls < self.horizon:
            (self._obs, self._info), self._ended = self._reset(), False
        self._last_reset = self.pulls
        return copy.deepcopy(self._obs), dict(self._info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Make a pull. The last is `truncated`, and a step after it ends the training function."""
        if self.pulls >= self._due:
            if self.pulls >= self.horizon:
                raise OutOfPulls
            self._due = min(self._check(), self.horizon)
        if self._ended:
            raise gym.error.ResetNeeded("The episode has ended. Call env.reset() to go on.")
        obs, reward, terminated, truncated, info = self._step(action)
        self.pulls += 1
        self.actions.append(action if type(action) is int else np.array(action))
        self.rewards.append(reward)
        self.regrets.append(info.get("regret", np.nan))
        self._obs, self._info, self._ended = obs, info, terminated or truncated
        if self.pulls == self.horizon and not terminated:
            truncated = True
        return obs, reward, terminated, truncated, info

    def train(self, function: Train, seed: int, **settings: Any) -> None:
        """Call `function(self, seed, **settings)`, until it returns or has made every pull."""
        try:
            with contextlib.suppress(OutOfPulls):
                function(self, seed, **settings)
        except SystemExit as error:  # it would end the whole job, perhaps with the code of success
            raise RuntimeError(
                f"The function called sys.exit({error.code!r}). It should return instead, and "
                "should not parse the command line."
            ) from error

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError(f"This env cannot be copied, pickled or used in another process. {ONE_ENV}")

    def _refuse_sharing(self) -> None:
        """A vector env resets its slots in turn. Each would act on what another has used up."""
        if self.observation_space == gym.spaces.Discrete(1) and "action_mask" not in self._info:
            return
        frame: Any = sys._getframe()
        while frame := frame.f_back:
            slots = getattr(frame.f_locals.get("self"), "__dict__", {}).get("envs")
            cores = [getattr(s, "unwrapped", s) for s in slots] if isinstance(slots, list) else []
            if sum(core is self for core in cores) > 1:
                raise ValueError(
                    f"Several slots of a vector env would see stale observations. {ONE_ENV}"
                )


class Training:
    """A training function in an agent's place.

    Its methods are those of a random agent. They serve the checks that come before a job starts.
    """

    def __init__(self, function: Train) -> None:
        self.function = function

    @property
    def name(self) -> str:
        function = getattr(self.function, "func", self.function)  # inside a `functools.partial`
        return getattr(function, "__name__", type(function).__name__)

    def __repr__(self) -> str:
        settings = getattr(self.function, "keywords", {}).items()
        shown = ", ".join(f"{name}={value!r}" for name, value in settings)
        return f"{self.name}({shown})" if shown else self.name

    def reset(self, task: Task) -> None:
        self._task = task

    def act(self, obs: Any, rng: np.random.Generator, mask: Any = None) -> Any:
        return self._task.actions.draw(rng) if mask is None else int(np.argmax(mask))

    def update(self, obs: Any, action: Any, reward: float) -> None:
        pass


def checked_function(function: Any, **settings: Any) -> Train:
    """Return a training function, or raise a TypeError that shows how to write one."""
    extra = "".join(f", {name}" for name in settings)
    if hasattr(function, "learn") and hasattr(function, "predict"):
        name = (function if isinstance(function, type) else type(function)).__name__
        passed = "".join(f", {name}={name}" for name in settings)
        raise TypeError(
            f"Each run trains a new {name}, so pass a function that makes and trains one:\n\n"
            f"    def train(env, seed{extra}):\n"
            f'        {name}("MlpPolicy", env, seed=seed{passed}).learn(env.horizon)\n\n'
            "To evaluate a model that is already trained, use gym_bandits.sb3.as_agent(model)."
        )
    call = f"A training function is called as train(env, seed{extra})"
    if hasattr(function, "act") or not callable(function):
        raise TypeError(f"{call}, and runs the step loop itself. Got {function!r}.")
    signature = inspect.signature(function)
    try:
        signature.bind("env", "seed", **settings)
    except TypeError:
        raise TypeError(
            f"{call}, but {Training(function).name} takes ({', '.join(signature.parameters)}). "
            "It needs those parameters, and a default for any other."
        ) from None
    return function


def learner(given: Any) -> Any:
    """Return an agent as it is, and a training function as a `Training`. Refuse anything else."""
    is_function = callable(given) and not isinstance(given, type)
    is_model = hasattr(given, "learn") and hasattr(given, "predict")
    if not hasattr(given, "act") and (is_function or is_model):
        return Training(checked_function(given))
    check_agent(given)
    return given
