"""The plain data that a stored object shows through its public interface.

`shown.json` in `fixtures/fa0958e.zip` holds what this gave with that commit, for the pickles and
files of all three releases.
"""

import contextlib
import dataclasses
import hashlib
import inspect

import gymnasium as gym
import numpy as np

from gym_bandits import Estimates, Outcome, Results, Sweep, Trajectory, agents
from tests.released.cases import ARRAYS, brief


def shown(thing, parents=()):
    if any(thing is parent for parent in parents):
        return "circular"
    parents = *parents, thing
    if thing is None or isinstance(thing, str | bool | int):
        return thing
    if isinstance(thing, float | np.generic):
        return float(thing)
    if isinstance(thing, np.ndarray):
        numbers = np.nan_to_num(thing.astype(float), nan=-7, posinf=77, neginf=-77)
        return [*thing.shape, *brief(numbers)]
    if isinstance(thing, list | tuple):
        return [shown(item, parents) for item in thing]
    if isinstance(thing, dict):
        return {str(key): shown(item, parents) for key, item in thing.items()}
    if isinstance(thing, np.random.Generator):
        return hashlib.sha256(repr(thing.bit_generator.state).encode()).hexdigest()[:12]
    if isinstance(thing, gym.Space):
        return str(thing)
    for kinds, view in VIEWS.items():
        if isinstance(thing, kinds):
            return shown(view(thing), parents)
    return type(thing).__name__


def _public(thing):
    return {name: value for name, value in vars(thing).items() if not name.startswith("_")}


def _present(thing, *names):
    return {name: getattr(thing, name) for name in names if hasattr(thing, name)}


def _agent(agent):
    found = _present(agent, *inspect.signature(agent.__init__).parameters) | _public(agent)
    with contextlib.suppress(AttributeError):  # only some have it, and only after reset
        found["probabilities()"] = agent.probabilities()
    return found | {"class": type(agent).__name__}


def _env(env):
    found = _present(env, "action_space", "observation_space", "_elapsed_steps")
    if isinstance(env, gym.Wrapper):
        return found | {"class": type(env).__name__, "env": env.env}
    found |= _public(env) | {"class": type(env).__name__, "generator": env._np_random}
    found.pop("spec", None)
    found.pop("metadata", None)
    found |= _present(env, "reward_range", "arm_names", "feature_names", "lipschitz", "horizon")
    if env._np_random is not None and hasattr(env, "episode_regret"):  # one of ours, after reset
        found |= _present(env, "means", "table", "theta") | {"episode": env.episode_regret()}
        if hasattr(env, "mean"):
            size = env.action_space.shape[0]
            points = np.linspace(0, 1, 21 * size).reshape(size, 21).T
            found["mean"] = np.array([env.mean(x if size > 1 else x[0]) for x in points])
        if hasattr(env, "action_masks"):
            found["mask"] = env.action_masks()
        if env.render_mode == "ansi":
            found["rendering"] = env.render()
    if hasattr(env, "problem"):
        found["problem"] = _public(env.problem)
    return found


def _vector_env(envs):
    found = _present(envs, "num_envs", "single_action_space", "single_observation_space")
    if hasattr(envs, "single_env"):
        return found | {"envs": [envs.single_env(i) for i in range(envs.num_envs)]}
    return found | _present(envs, "envs")


def _results(results):
    facts = _present(results, "env", "seed", "resample", "arm_names", "caption", "version")
    return facts | {"outcomes": dict(results)}


def _sweep(study):
    points = [study.results(**point) for point in study.points]
    return {"caption": study.caption, "grid": repr(study.grid), "points": points}


VIEWS = {
    agents.Agent: _agent,
    gym.Env: _env,
    gym.vector.VectorEnv: _vector_env,
    Results: _results,
    Sweep: _sweep,
    Outcome: lambda outcome: _present(outcome, "agent", "compiled", "recorded", "at", *ARRAYS),
    Estimates: lambda report: {"table": report.summary().to_dict("index")},
    (Trajectory, agents.Task): lambda data: _present(
        data, *(field.name for field in dataclasses.fields(data))
    ),
}
