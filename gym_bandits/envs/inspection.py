"""What `play` and `compare` need to know about an env."""

import contextlib
import copy
import reprlib
import threading
from collections.abc import Iterator
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from gym_bandits.agents.support.validation import MAX_HORIZON, count
from gym_bandits.agents.task import Task, layers, time_limit
from gym_bandits.envs.base import BanditEnv, refuse_assignment, settings_of
from gym_bandits.introspection import replaced_methods
from gym_bandits.problems.base import Problem, nested
from gym_bandits.problems.checked import checked_in
from gym_bandits.simulation.trust import TRUST, is_ours

FROM_MAKE = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
GYMNASIUM = "gymnasium", "gymnasium.wrappers"
_BORROWED = threading.RLock()


def env_and_task(
    env: gym.Env[Any, Any] | str, horizon: int | None
) -> tuple[gym.Env[Any, Any], Task]:
    """The env that `play` or `compare` was given or named, and what its agents may know."""
    if horizon is not None:
        horizon = count("horizon", horizon, MAX_HORIZON)
    if issubclass(cls := env if isinstance(env, type) else type(env), Problem):
        raise TypeError(
            f"Expected one Gymnasium env, and {cls.__name__} is a Problem. "
            f'Pass gym.make("CustomBandit-v0", problem={cls.__name__}(...)).'
        )
    if isinstance(env, str):
        env = _made(env, horizon)
    task, limit = Task.of(env, horizon), time_limit(env)
    if not isinstance(env.unwrapped, BanditEnv):
        return env, task
    for layer in layers(env):  # `env.noise = 2` lands on a wrapper
        if type(layer) in FROM_MAKE:
            for name in sorted(vars(layer).keys() & settings_of(type(env.unwrapped))):
                refuse_assignment(name)
    own = env.unwrapped.terminates_after
    if limit is not None and task.horizon > limit:
        raise ValueError(
            f"horizon={task.horizon} is past this env's limit of {limit} steps. "
            f"Pass {'horizon' if own else 'max_episode_steps'}={task.horizon} to gym.make."
        )
    if own and task.horizon < own:
        raise ValueError(
            f"horizon={task.horizon} is shorter than this env's own, from which its observation "
            f"counts down. Pass horizon={task.horizon} to gym.make."
        )
    return env, task


def _made(name: str, horizon: int | None) -> gym.Env[Any, Any]:
    env = gym.make(name)
    if horizon is None or not isinstance(env.unwrapped, BanditEnv):
        return env
    if env.unwrapped.terminates_after:
        return gym.make(name, max_episode_steps=-1, horizon=horizon)
    return TimeLimit(env.unwrapped, horizon)


def is_plain(env: gym.Env[Any, Any]) -> bool:
    """Whether all that a step runs is our own code."""
    return is_stock(env) and is_ours(problem_of(env))


def users_problem(env: gym.Env[Any, Any]) -> Problem | None:
    """The problem of one of our envs, if a user's code is in it."""
    if not isinstance(env.unwrapped, BanditEnv) or is_ours(problem_of(env)):
        return None
    return nested(problem_of(env))[-1]


def problem_as_given(env: gym.Env[Any, Any]) -> Problem | None:
    """The `problem=` of one of our envs as a run will find it, with the user's later changes."""
    users = checked_in(problem_of(env)) if isinstance(env.unwrapped, BanditEnv) else None
    return users.as_given() if users else None


def is_stock(env: gym.Env[Any, Any]) -> bool:
    """Whether this is one of our envs, unpatched, with only the wrappers that `gym.make` adds."""
    *wrappers, inner = layers(env)
    if not isinstance(inner, BanditEnv) or _is_patched(env):
        return False
    methods = [
        method for wrapper in wrappers for method in (type(wrapper).step, type(wrapper).reset)
    ]
    stock = all(type(wrapper) in FROM_MAKE for wrapper in wrappers) and all(
        getattr(method, "__globals__", {}).get("__package__", "") in GYMNASIUM for method in methods
    )
    return stock and TRUST.covers(type(inner)) and TRUST.covers(type(problem_of(env)))


def _parts(env: gym.Env[Any, Any]) -> list[Any]:
    """The env's layers, and those of its problem that are ours."""
    if not isinstance(env.unwrapped, BanditEnv):
        return layers(env)
    *wrappers, rules = nested(problem_of(env))
    return [*layers(env), *wrappers, *([] if checked_in(problem_of(env)) else [rules])]


def _is_patched(env: gym.Env[Any, Any]) -> bool:
    """Whether a method was replaced on the env, a wrapper or the problem, not on their classes."""
    return any(callable(v) for part in _parts(env) for v in replaced_methods(part).values())


@contextlib.contextmanager
def spare_env(env: gym.Env[Any, Any]) -> Iterator[gym.Env[Any, Any]]:
    """Provide an env that one run may use up, which is normally a copy.

    A method that was replaced on the env would still call the original from a copy. So a patched
    env is used itself, and its attributes are restored afterwards.
    """
    if not _is_patched(env):
        yield copy_env(env)
        return
    with _BORROWED:
        saved = [(part, vars(part).copy()) for part in _parts(env)]
        try:
            for part, state in saved:
                arrays = (
                    n for n, a in state.items() if isinstance(a, np.ndarray) and a.flags.writeable
                )
                vars(part).update({name: state[name].copy() for name in arrays})
            yield env
        finally:
            for part, state in saved:
                part.__dict__ = state


def problem_of(env: gym.Env[Any, Any]) -> Problem:
    """The problem inside one of our envs."""
    return cast(BanditEnv, env.unwrapped).hidden_problem


def copy_env(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """Copy an env, sharing its tables of data. A stock env is copied without its wrappers."""
    if is_stock(env):
        core: Any = copy.copy(env.unwrapped)
        core._problem = copy.deepcopy(core._problem)
        if users := checked_in(core._problem):
            users.rewind()
        core.spec = core.render_mode = None
        return core
    specs = [env.unwrapped.spec, *(vars(layer).get("_cached_spec") for layer in layers(env))]
    try:
        return copy.deepcopy(env, {id(spec): spec for spec in specs})
    except TypeError as error:
        raise TypeError(
            f"compare runs on copies of the env, but {env} cannot be copied ({error}). "
            "Pass one that has not been rendered, or use play."
        ) from error


def resamples(env: gym.Env[Any, Any]) -> bool | None:
    """Whether each run draws its own instance, or None for another package's env."""
    return env.unwrapped._resample if isinstance(env.unwrapped, BanditEnv) else None


def has_data(env: gym.Env[Any, Any]) -> bool:
    """Whether this is one of our envs that was made with `data`."""
    return isinstance(env.unwrapped, BanditEnv) and env.unwrapped._dataset is not None


def arm_names(env: gym.Env[Any, Any]) -> list[str] | None:
    """The names that one of our envs has from its data, if they hold for every run's actions."""
    mapped = any(isinstance(layer, gym.ActionWrapper) for layer in layers(env))
    fixed = resamples(env) is False and env.action_space == env.unwrapped.action_space
    return getattr(env.unwrapped, "arm_names", None) if fixed and not mapped else None


def describe(env: gym.Env[Any, Any]) -> str:
    """The env's ID and arguments, inside the names of any wrappers that were added."""
    *wrappers, inner = layers(env)
    text = type(inner).__name__
    if inner.spec is not None:
        given = {k: v for k, v in inner.spec.kwargs.items() if k != "render_mode"}
        if "problem" in given and (problem := problem_as_given(env)) is not None:
            given["problem"] = problem
        arguments = ", ".join(f"{name}={_brief(value)}" for name, value in given.items())
        text = f"{inner.spec.id}({arguments})" if given else inner.spec.id
    for wrapper in reversed(wrappers):
        if type(wrapper) not in FROM_MAKE:
            text = f"{type(wrapper).__name__}({text})"
    return text


def _is_table(value: Any) -> bool:
    return isinstance(getattr(value, "shape", None), tuple) and hasattr(value, "ndim")


def _brief(value: Any) -> str:
    if isinstance(value, tuple) and any(map(_is_table, value)):
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, np.ndarray | np.generic) and value.size <= 100:
        value = value.tolist()
    if _is_table(value):
        return f"<{type(value).__name__} {' × '.join(map(str, value.shape))}>"
    short = reprlib.Repr()
    short.maxlist = short.maxtuple = 100
    short.maxstring = short.maxother = 500
    return short.repr(value)
