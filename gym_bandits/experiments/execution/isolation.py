"""Begin a run in the step loop, with all the generators of a user's code seeded."""

import contextlib
import copy
import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Task
from gym_bandits.agents.task import layers
from gym_bandits.envs.inspection import is_plain, is_stock, users_problem
from gym_bandits.simulation.isolation import SharedState
from gym_bandits.simulation.run import InEnv, Run, new_run
from gym_bandits.simulation.shared_state import code_in, variables_of
from gym_bandits.simulation.trust import TRUST, is_ours

SEEDING = {"seed", "manual_seed", "default_rng", "Generator", "RandomState", "Random"}


def is_thread_safe(agent: object) -> bool:
    """Whether the agent promises so, or is one of our adapters around one that does."""
    if TRUST.covers(type(agent)):
        return "agent" in vars(agent) and is_thread_safe(vars(agent)["agent"])
    return getattr(agent, "thread_safe", False) is True


def shared_by(env: gym.Env[Any, Any], agent: Any, in_use: bool = False) -> SharedState:
    """The variables that this agent's runs share. With `in_use`, no run is made on copies."""
    if is_ours(agent) and is_plain(env):
        return SharedState([])
    code, skip = code_in(_parts_of(env)), (agent, *layers(env), users_problem(env))
    shared = SharedState(code + code_in(agent), skip if in_use else ())
    if is_thread_safe(agent):
        shared.exempt = shared.variables.keys() - variables_of(code)[0].keys()
    return shared


def _parts_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """What may hold a user's code. A stock env shares its spaces with its copies."""
    return {"problem": users_problem(env), "env": None if is_stock(env) else env}


@contextlib.contextmanager
def open_run(
    world: InEnv,
    agent: Any,
    task: Task,
    states: np.ndarray,
    shared: SharedState,
    alone: bool = True,
) -> Iterator[Run]:
    """Reset the agent, and provide a run whose world has yet to start.

    Generators are seeded before the agent's reset, before the env's, and again after both. So code
    that seeds itself in `reset` keeps the instance that it drew there, and gets fresh noise.
    Threads take turns at runs that are `alone`, which also have the global generators.
    """
    if not shared.code:
        yield new_run(world, agent, task, states)
        return
    spaces = copy.deepcopy({n: getattr(task, n) for n in ("action_space", "observation_space")})
    parts, episodes = _parts_of(world.env), itertools.count(1)
    with shared.seeding(states, alone) as seed:
        seed("agent's reset", {"task": spaces, "agent": agent})
        run = new_run(world, agent, dataclasses.replace(task, **spaces), states)
        skip = run.rng, world.given_rng

        def reset(**arguments: Any) -> Any:
            if "seed" in arguments:
                seed("env's reset", parts, skip)
            before, outcome = world.rng, world.env.reset(**arguments)
            if "seed" in arguments:
                seed("pulls", parts | {"task": spaces, "agent": agent}, skip)
            elif world.rng is not before or SEEDING & shared.names:  # it may have seeded itself
                seed(f"episode {next(episodes)}", parts, skip)
            return outcome

        world.reset = reset
        yield run
