"""Gymnasium's interface around a problem."""

import dataclasses
import inspect
import os
import reprlib
from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete, Space

from gym_bandits.agents.support.actions import actions_in
from gym_bandits.agents.support.observations import LARGEST_FLOAT32
from gym_bandits.agents.support.validation import as_number, checked_arm, refuse
from gym_bandits.agents.task import UNBOUNDED
from gym_bandits.envs import validation, wrapped_rewards
from gym_bandits.envs.rendering import Context, PullLog, View, logged, picture
from gym_bandits.pickling import Versioned, migrations
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.regret import Masked

RENDER_MODES = ["rgb_array", "ansi"]
READING_ARGUMENTS = (
    *("arm_column", "reward_column", "trials_column", "label"),
    *("header", "missing", "minimize", "encode_like"),
)
GIVEN = -1  # Gymnasium's np_random_seed for a generator that came without its seed


class BanditEnv(Versioned, gym.Env[Any, Any]):
    """A Gymnasium env around a problem. It checks actions, reports regret and renders.

    An env's rules and settings belong in its problem, since compiled runs, the vector env and
    checkpoints use the problem alone.

    Args:
        problem: The rules, which the env runs without checks. It makes its arrays in `__init__`,
            and then changes them in place.
        facts: The arguments of `Task` that describe the rewards, as `Gaussian(1).facts()` gives.
        observation_space: By default `Discrete(1)`.
        action_space: By default an arm for each of the problem's means.
        resample: Whether each episode has another instance. By default results claim neither.
        render_mode: "rgb_array", "ansi" or None.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}  # noqa: RUF012

    terminates_after: int | None = None  # the number of pulls, if an episode terminates
    _dataset: Any = None  # the table as it was read, if the env was made with `data`
    _spec: EnvSpec | None = None
    _np_random: Any  # what `np_random` returns; `step` skips that property for speed

    def __init__(
        self,
        problem: Problem,
        facts: dict[str, Any],
        *,
        observation_space: Space[Any] | None = None,
        action_space: Space[Any] | None = None,
        resample: bool | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise ValueError(f"render_mode must be one of {RENDER_MODES}, got {render_mode!r}.")
        self.metadata = dict(self.metadata)  # Gymnasium 1.1 and 1.2 write into it
        self.render_mode = render_mode
        self.observation_space = Discrete(1) if observation_space is None else observation_space
        self.action_space = Discrete(len(problem.means())) if action_space is None else action_space
        self._actions: Any = actions_in(self.action_space, problem.has_feedback)
        self._n_arms = self._actions.n_arms
        self._problem: Any = problem
        if hasattr(problem, "action_mask") and not problem.has_mask:
            self._problem = Masked(problem, self._n_arms)
        self._facts, self._resample = facts, resample
        self._has_features = not isinstance(self.observation_space, Discrete)
        self._has_arm_info = self._problem.has_mask or problem.has_feedback
        self._started = False
        self._run_rng: np.random.Generator | None = None
        self._pulls, self._cumulative_regret, self._last_regret = 0, 0.0, 0.0
        self._log = PullLog()

    def __init_subclass__(cls, **options: Any) -> None:
        """Refuse assignments to an env's arguments, which it reads only when it is made."""
        super().__init_subclass__(**options)
        if cls.__module__.startswith("gym_bandits."):
            for name in settings_of(cls):
                if isinstance(shown := inspect.getattr_static(cls, name, None), property):
                    setattr(cls, name, shown.setter(lambda *_, name=name: refuse_assignment(name)))
                else:
                    setattr(cls, name, Setting(name))

    def begin_run(self, rng: np.random.Generator) -> None:
        """Make the next `reset` start a run of `play` or `compare`, whatever a wrapper passes on.

        Args:
            rng: The generator that the run draws from.
        """
        self._run_rng = rng

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: Seeds the noise, drift and contexts. It seeds the instance only on an env that
                draws a new one at each reset.
            options: `{"rng": generator}` makes the env draw from that generator from now on.

        Returns:
            The first observation, and an `info` with the same keys as that of `step`.
        """
        self._choose_generator(seed, options or {})
        self._problem.reset(self.np_random)
        self._started = True
        self._pulls, self._cumulative_regret = 0, 0.0
        self._log = PullLog()
        obs = self._problem.observe()
        info = {"regret": 0.0, "cumulative_regret": 0.0, "optimal": False, **self._arm_info()}
        return obs.copy() if self._has_features else obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Make one pull.

        Args:
            action: A member of `action_space`.

        Returns:
            `(obs, reward, terminated, truncated, info)`. `info["regret"]` is the best mean minus
            this action's mean, `info["cumulative_regret"]` is its sum over the episode, and
            `info["optimal"]` says whether it was 0. With a mask, `info["action_mask"]` marks the
            arms that the next pull may choose. With feedback, `info["revealed"]` marks the arms
            whose rewards are in `info["arm_rewards"]`.

        Raises:
            ValueError: If the action is invalid. The env is left as it was.
            gymnasium.error.ResetNeeded: If `reset` has not been called.
        """
        if type(action) is not int or not 0 <= action < self._n_arms:
            action = self._checked(action)
        if not self._started:
            raise gym.error.ResetNeeded("Call env.reset() before env.step().")
        context = self._context() if self.render_mode else None

        reward, regret = self._problem.pull(action, self._np_random)

        self._pulls += 1
        self._last_regret = regret
        self._cumulative_regret += regret
        if self.render_mode:
            self._log.add(self._logged(action), reward, regret, context)
        info = {
            "regret": regret,
            "cumulative_regret": self._cumulative_regret,
            "optimal": regret == 0.0,
        }
        if self._has_arm_info:
            info |= self._arm_info()
        obs = self._problem.observe()  # which may be an array that the problem will reuse
        return obs.copy() if self._has_features else obs, reward, False, False, info

    def render(self) -> Any:
        """Show the means, the pulls of each arm and the last pull.

        Of more than 30 arms it shows the best, the last and the most pulled.

        Returns:
            An image array if `render_mode` is "rgb_array", a string if it is "ansi", or else None.
        """
        if self.render_mode is None:
            gym.logger.warn("Pass render_mode='rgb_array' or 'ansi' to gym.make to render.")
            return None
        return self._view().text() if self.render_mode == "ansi" else picture(self._view())

    @property
    def means(self) -> np.ndarray:
        """A read-only copy of the arms' means for the next pull. Agents must not read them.

        For other means, make another env with `means=`, or edit your own `problem`.
        """
        if not self._n_arms:
            raise AttributeError("Only arms have a list of means. Ask for mean(action) instead.")
        return frozen(self._started_problem().means().copy())

    @property
    def action_masks(self) -> Callable[[], np.ndarray]:
        """`action_masks()` says which arms the next pull may choose, as booleans.

        An env without a mask lacks this method, which is how sb3-contrib tells them apart.
        """
        if not self._problem.has_mask:
            raise AttributeError("This env's problem has no method action_mask().")
        return lambda: self._started_problem().action_mask().copy()

    @property
    def reward_range(self) -> tuple[float, float]:
        """The lowest and the highest possible reward."""
        return self._facts.get("reward_range", UNBOUNDED)

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's record of the ID and arguments with which the env was made."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        spec = up_to_date(spec, self)
        self._spec = spec and dataclasses.replace(spec, kwargs=self._kwargs_for_spec(spec.kwargs))

    @property
    def hidden_problem(self) -> Problem:
        """The problem that the env pulls from. It is for this package's runners, not for agents."""
        return self._problem

    def episode_regret(self) -> tuple[int, float, float]:
        """Return this episode's number of pulls, their total regret and the last pull's regret."""
        return self._pulls, self._cumulative_regret, self._last_regret

    def task_facts(self) -> dict[str, Any]:
        """Return what `Task.of` tells an agent, besides the spaces and the horizon."""
        return self._facts | ({"feedback": True} if self._problem.has_feedback else {})

    def facts_behind(self, wrapper: gym.Env[Any, Any], inner: dict[str, Any]) -> dict[str, Any]:
        """Return what `Task.of` must change because of a wrapper that declares nothing.

        Args:
            wrapper: One of this env's wrappers.
            inner: The arguments of `Task` that describe the rewards that enter it.
        """
        return wrapped_rewards.measured_facts(wrapper, inner)

    def _choose_generator(self, seed: int | None, options: dict[str, Any]) -> None:
        """Set `np_random` for a new episode."""
        assigned_by_user = self._np_random is not None and self._np_random_seed in (None, GIVEN)
        if seed is None and not self._started and not assigned_by_user:
            seed = self.np_random_seed  # a random one, with which reset can repeat this episode
        super().reset(seed=seed)
        given, self._run_rng = options.get("rng", self._run_rng), None
        if given is not None:
            self.np_random = given
        elif seed is not None:
            self._np_random = self._generator(seed)

    def _generator(self, seed: int) -> np.random.Generator:
        """The generator that `reset(seed=seed)` draws from."""
        return validation.salted(seed, validation.RESET_SALT)

    def _kwargs_for_spec(self, given: dict[str, Any]) -> dict[str, Any]:
        """Arguments that make this env again, and that can be copied and pickled.

        Every wrapper and every copy of the env deep-copies the spec, and would copy a frame, arrays
        or another env with it. The table as it was read makes the same env, and is shared.
        """
        file = isinstance(given.get("data"), str | os.PathLike)
        if self._dataset is None or (file and given.get("encode_like") is None):
            return given
        kept = {name: value for name, value in given.items() if name not in READING_ARGUMENTS}
        return kept | {"data": self._dataset}

    def _dataset_for(self, attribute: str) -> Any:
        if self._dataset is None:
            raise AttributeError(f"Only an env that was made with data has {attribute}.")
        return self._dataset

    def _started_problem(self) -> Any:
        """The problem, or a reset copy if it has no means before its first reset."""
        return self._problem

    def _checked(self, action: Any) -> Any:
        """Return the action in the form that the problem takes, or raise ValueError."""
        if self._n_arms:
            return checked_arm(action, self._n_arms)
        if self._actions.shape:
            return checked_member(action, self.action_space)
        x, low, high = as_number(action), self._actions.low, self._actions.high
        # Rounding is allowed for, so that 0.7 is within a float32 bound of 0.7.
        if not (low <= x <= high or (abs(x) < LARGEST_FLOAT32 and np.float32(x) in (low, high))):
            refuse("The action must be one number in [{:g}, {:g}], got {}.", low, high, action)
        return x

    def _arm_info(self) -> dict[str, np.ndarray]:
        problem = self._problem
        return arm_info(
            problem.action_mask() if problem.has_mask else None,
            problem.feedback() if problem.has_feedback else None,
        )

    def _logged(self, action: Any) -> Any:
        """A checked action in the form that `render` needs."""
        return logged(action, self.action_space, self._problem.has_feedback)

    def _context(self) -> Context | None:
        """The next pull's context and means, for rendering, if the env has arms and contexts."""
        if not self._n_arms or self.observation_space == Discrete(1):
            return None
        number = None if self._has_features else self._started_problem().observe()
        return Context(self.means, number)

    def _view(self) -> View:
        """What `render` shows. With contexts, that is the means that the last reward came from."""
        means, note = self.means, ""
        if context := self._log.context or self._context():
            means, number = context
            note = " for this pull's features" if number is None else f" for context {number}"
        view = View.of_arms(means, self._log, note, getattr(self, "arm_names", None))
        view.available = self.action_masks() if self._problem.has_mask else None
        return view


def up_to_date(spec: EnvSpec | None, env: Any) -> EnvSpec | None:
    """Pass on the spec that made an env. An earlier release's names another entry point."""
    if spec and spec.entry_point != gym.registry.get(spec.id, spec).entry_point:
        return migrations("pickles").remake(env, spec)
    return spec


def settings_of(cls: type[BanditEnv]) -> set[str]:
    """The names of an env's settings, and of what follows from them, such as its means."""
    parameters = inspect.signature(cls.__init__).parameters
    fixed = {*parameters, "means", "noise", "reward_range", "scale", "center"}
    return fixed - {"self", "render_mode", "observation_space", "action_space"}


def refuse_assignment(name: str) -> NoReturn:
    raise AttributeError(
        f"Assigning to the env's {name} would have no effect, since its settings are fixed when it "
        "is made. Pass the setting to gym.make. To change a bandit while it runs, write a Problem."
    )


class Setting:
    """An attribute that our envs refuse to set once they are made. A user's subclass may set it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, env: BanditEnv | None, cls: type) -> Any:
        if env is not None and self.name not in vars(env):
            raise AttributeError(f"{cls.__name__!r} object has no attribute {self.name!r}")
        return self if env is None else vars(env)[self.name]

    def __set__(self, env: BanditEnv, value: Any) -> None:
        if type(env).__module__.startswith("gym_bandits.") and "_problem" in vars(env):
            refuse_assignment(self.name)
        vars(env)[self.name] = value


def checked_member(action: Any, space: Any) -> np.ndarray:
    """Copy a member of a space of arrays, as float64 or int64. Raise ValueError if it is none."""
    whole = space.dtype.kind != "f"
    try:
        array = np.asarray(action)
    except ValueError:  # it is ragged
        array = np.asarray(None)
    if array.shape == space.shape and array.dtype.kind in ("biu" if whole else "fiu"):
        with np.errstate(over="ignore"):
            rounded = array.astype(space.dtype)  # so that 0.7 is within a float32 bound of 0.7
        if space.contains(rounded) and not (whole and (rounded != array).any()):
            return array.astype(np.int64) if whole else array.astype(float)
    raise ValueError(
        f"The action must be an array of shape {space.shape}, of "
        f"{'integers' if whole else 'numbers'} within {space}, got {reprlib.repr(action)}."
    )


def arm_info(mask: np.ndarray | None, arm_rewards: np.ndarray | None) -> dict[str, np.ndarray]:
    """What `info` gains from a mask and from feedback. Gymnasium's checker allows it no NaN."""
    info = {} if mask is None else {"action_mask": mask.astype(np.int8)}
    if arm_rewards is not None:
        info["revealed"] = revealed = ~np.isnan(arm_rewards)
        info["arm_rewards"] = np.where(revealed, arm_rewards, 0.0)
    return info
