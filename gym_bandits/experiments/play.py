"""One run, kept in full."""

import copy
import itertools
import math
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.adapters import adapt
from gym_bandits.agents.support.validation import count
from gym_bandits.envs.inspection import env_and_task, spare_env
from gym_bandits.experiments.execution.isolation import open_run, shared_by
from gym_bandits.experiments.execution.job import check_wrappers
from gym_bandits.pickling import Versioned
from gym_bandits.simulation import streams
from gym_bandits.simulation.isolation import SharedState
from gym_bandits.simulation.run import InEnv
from gym_bandits.simulation.training import Train, Training, learner
from gym_bandits.simulation.training_run import RunEnv

MAX_KEPT = 5 * 10**8  # numbers in a trajectory


@dataclass(frozen=True, eq=False)
class Trajectory(Versioned):
    """The record of one run that `play` returns: arrays with one entry for each pull.

    Attributes:
        observations: What the agent saw before it chose each action.
        actions: The arm, number or array that the env received.
        rewards: The reward of each pull.
        regrets: The regret of each pull, or None if the env reports none. Under a wrapper that
            makes several pulls in a step, it is their sum.
    """

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    regrets: np.ndarray | None


def play(
    env: gym.Env[Any, Any] | str,
    agent: Agent | Train,
    *,
    horizon: int | None = None,
    seed: int | None = None,
    run: int = 0,
) -> Trajectory:
    """Reset the agent and the env, and run the standard step loop for `horizon` pulls.

    If an episode ends earlier, the env is reset and the agent keeps learning. Generators are seeded
    as in `compare`, and a global or a class attribute that would change the next run is restored.

    Args:
        env: A Gymnasium env or its ID.
        agent: The agent. It keeps what it has learned, so you can inspect it afterwards.
            Or a training function, as for `compare`.
        horizon: The number of pulls. By default the length of an episode, or else 1,000. For more
            than a built-in env's limit, pass its ID or make it with a larger `max_episode_steps`.
        seed: The seed of the env's and the agent's random numbers. None draws a fresh one.
        run: Which run of `compare` to repeat, counted from 0. Give the same `seed` and `horizon`.

    Returns:
        A `Trajectory` with the observation, action, reward and regret of every pull.

    Raises:
        ValueError: If the agent cannot play the env, `run` is given without `seed`, or the horizon
            is past the env's limit or too long to keep in memory.

    >>> from gym_bandits.agents import ExploreFirst
    >>> env = gym.make("KArmed-v0", means=[0, 1], noise=0)
    >>> play(env, ExploreFirst(1), horizon=4, seed=0).regrets.tolist()
    [1.0, 0.0, 0.0, 0.0]
    """
    env, task = env_and_task(env, horizon)
    if count("run", run, 2**63, low=0) and seed is None:
        raise ValueError(f"run={run} needs the seed that compare had, which is 0 by default.")
    states = streams.states(streams.checked_seed(seed), int(run), 1)[0]
    agent = learner(agent)
    check_wrappers(agent, env)
    shared = shared_by(env, agent, in_use=True)

    def repeat() -> bytes:
        with spare_env(env) as spare:
            return _numbers(_played(spare, copy.deepcopy(agent), task, states, shared))

    with shared.watching(type(agent).__name__, lambda: _numbers(played), repeat, True):
        played = _played(env, agent, task, states, shared)
    return played


def _played(
    env: gym.Env[Any, Any], agent: Any, task: Task, states: np.ndarray, shared: SharedState
) -> Trajectory:
    space, horizon = task.observation_space, task.horizon
    numeric = isinstance(space, Box | Discrete)
    shape = (space.shape or ()) if numeric else ()
    kept = horizon * (2 + math.prod(task.actions.shape) + math.prod(shape))
    if kept > MAX_KEPT:
        raise ValueError(
            f"horizon={horizon:,} would keep {kept:,} numbers, and the limit is {MAX_KEPT:,}. "
            "Use compare, whose memory does not grow with the horizon."
        )
    observations = np.empty((horizon, *shape), space.dtype if numeric else object)
    world = InEnv(env, states)
    actions = np.empty((horizon, *(task.action_space.shape or ())), world.actions.dtype)
    rewards, regrets = np.empty(horizon), np.empty(horizon)
    pulls = itertools.count()

    def keep(obs: Any, reward: float, regret: float) -> None:
        t = next(pulls)
        observations[t], actions[t], rewards[t], regrets[t] = obs, world.sent, reward, regret

    player = agent if isinstance(agent, Training) else adapt(agent, task, world.has_mask)
    with open_run(world, player, task, states, shared) as loop:
        if isinstance(agent, Training):
            RunEnv(loop, keep).train_to_the_end()
        else:
            world.start()
            for t in range(horizon):
                observations[t] = world.observe() if numeric else copy.deepcopy(world.observe())
                _, rewards[t], regrets[t] = loop.pull()
                actions[t] = world.sent
    actions = actions if world.actions.shape else actions.reshape(horizon)
    return Trajectory(observations, actions, rewards, None if np.isnan(regrets).all() else regrets)


def _numbers(played: Trajectory) -> bytes:
    return played.actions.tobytes() + played.rewards.tobytes()
