"""One run: an agent, and a world that is a Gymnasium env or a bare problem."""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.support.actions import actions_in
from gym_bandits.agents.support.validation import checked_reward
from gym_bandits.agents.support.wrapping import needs_mask, takes_mask
from gym_bandits.agents.task import layers
from gym_bandits.simulation import streams


class Run:
    """Resets the agent, and makes pulls. `world.start()` comes before the first."""

    agent: Any  # whose `act` may take a mask
    recorder: Any  # which `compare` attaches

    def __init__(self, world: Any, agent: Agent, task: Task, states: np.ndarray) -> None:
        self.world, self.agent, self.actions = world, agent, world.actions
        self.rng = streams.generator(states[streams.AGENT])
        agent.reset(task)
        if forget := getattr(type(agent), "reset_recurrent_state", None):  # see `sb3.as_agent`
            world.on_new_episode = functools.partial(forget, agent)

    def pull(self) -> tuple[Any, float, float]:
        """The action, its reward, and its regret or NaN if the world reports none."""
        obs = self.world.observe()
        choice = self.choose(obs)
        action = self.actions.checked(choice)
        reward, regret = self.world.pull(action)
        self.teach(obs, choice, reward)
        return action, reward, regret

    def choose(self, obs: Any) -> Any:
        return self.agent.act(obs, self.rng)

    def teach(self, obs: Any, choice: Any, reward: float) -> None:
        self.agent.update(obs, choice, reward)


class MaskedRun(Run):
    """Tells the agent which arms are available, and holds it to them."""

    def choose(self, obs: Any) -> Any:
        choice = self.agent.act(obs, self.rng, mask=self.world.mask().copy())
        if not self.world.mask()[self.actions.checked(choice)]:
            raise ValueError("The agent chose an unavailable arm. Choose one where mask is True.")
        return choice


class FeedbackRun(Run):
    """Teaches the agent every reward that the pull revealed, in place of the pull's own."""

    def teach(self, obs: Any, choice: Any, reward: float) -> None:
        rewards = self.world.arm_rewards()
        for arm in np.flatnonzero(~np.isnan(rewards)):
            self.agent.update(obs, int(arm), float(rewards[arm]))


class MaskedFeedbackRun(MaskedRun, FeedbackRun):
    pass


class ForeignMaskRun(Run):
    """Passes on any mask that another package's env reports. Such envs accept every action."""

    def choose(self, obs: Any) -> Any:
        if "action_mask" in self.world.info or needs_mask(self.agent):
            return self.agent.act(obs, self.rng, mask=self.world.mask())
        return super().choose(obs)


def new_run(world: "World", agent: Agent, task: Task, states: np.ndarray) -> Run:
    """The kind of run that this world and this agent need. Compiled code needs a class for each."""
    cls = FeedbackRun if task.feedback else Run
    if world.problem is None and takes_mask(agent):
        cls = ForeignMaskRun
    elif world.has_mask or needs_mask(agent):
        cls = MaskedFeedbackRun if task.feedback else MaskedRun
    return cls(world, agent, task, states)


def has_mask(env: gym.Env[Any, Any]) -> bool:
    """Whether this is one of our envs, and some of its arms can be unavailable."""
    return getattr(getattr(env.unwrapped, "hidden_problem", None), "has_mask", False)


class World:
    """What an agent pulls from, with the true means, which only measurements may read."""

    problem: Any
    actions: Any
    has_mask: bool

    def observe(self) -> Any:
        raise NotImplementedError

    def peek(self) -> Any:
        """The observation that goes with `means`, even at the end of an episode."""
        return self.observe()

    def mask(self) -> np.ndarray:
        """Whether the next pull may choose each arm."""
        return self.problem.action_mask()

    def arm_rewards(self) -> np.ndarray:
        """Each arm's reward in the last pull, or NaN if it was not revealed."""
        return self.problem.feedback()

    def means(self) -> np.ndarray:
        return self.problem.means()

    def received(self, action: Any) -> Any:
        """The action of the pull just made, in the env's own units."""
        return self.actions.for_problem(action)

    def total_best(self, total_regret: float) -> float:
        """The sum that regret is measured from. It is NaN unless the problem is a user's."""
        return self.problem.total_mean + total_regret

    def regret_of(self, action: Any) -> float:
        return self.problem.best() - self.problem.mean(self.actions.for_problem(action))


class InEnv(World):
    """Any env, through the standard `reset` and `step`. `sent` is the last action that it got."""

    def __init__(self, env: gym.Env[Any, Any], states: np.ndarray) -> None:
        self.env, self.state = env, states[streams.ENV]
        self.reset: Callable[..., Any] = env.reset  # which `open_run` wraps, to seed around it
        self.given_rng = streams.generator(self.state)  # for one of our envs
        self.core: Any = env.unwrapped
        self.problem: Any = getattr(self.core, "hidden_problem", None)
        self.actions = actions_in(env.action_space, getattr(self.problem, "has_feedback", False))
        self.has_mask, self.ended = has_mask(env), False
        self.has_optimal = getattr(self.problem, "has_optimal", True)

    @property
    def rng(self) -> np.random.Generator:
        return self.env.np_random

    @property
    def is_transparent(self) -> bool:
        """Whether the true means are known, and are those of the agent's actions."""
        moved = any(isinstance(layer, gym.ActionWrapper) for layer in layers(self.env))
        same = self.env.action_space == self.env.unwrapped.action_space
        return self.problem is not None and same and not moved

    def start(self) -> None:
        if self.problem is not None:
            self.core.begin_run(self.given_rng)
        seed = int(self.state[0]) >> 33  # some envs take only 31 bits
        self.obs, self.info = self.reset(seed=seed)

    def observe(self) -> Any:
        """The observation for the next pull, in a new episode if the last one is over."""
        if self.ended:
            self.obs, self.info = self.reset()
            self.ended = False
            self.on_new_episode()
        return self.obs

    def peek(self) -> Any:
        return self.obs

    def received(self, action: Any) -> Any:
        return self.sent if self.actions.shape else np.squeeze(self.sent)

    def mask(self) -> np.ndarray:
        if self.has_mask or "action_mask" in self.info:
            return self._reported("action_mask") != 0
        return np.ones(self.actions.n_arms, bool)

    def arm_rewards(self) -> np.ndarray:
        return np.where(self._reported("revealed"), self._reported("arm_rewards"), np.nan)

    def _reported(self, key: str) -> np.ndarray:
        if key not in self.info:
            raise ValueError(f"A wrapper has dropped info[{key!r}]. Let it pass on the env's info.")
        return np.asarray(self.info[key])

    def total_best(self, total_regret: float) -> float:
        """It takes the env's own regret, since a wrapper may report another."""
        return np.nan if self.problem is None else super().total_best(self.core.episode_regret()[1])

    def on_new_episode(self) -> None:
        """Agents learn on across episodes."""

    def pull(self, action: Any) -> tuple[float, float]:
        return self.send(self.actions.for_env(action))

    def send(self, action: Any) -> tuple[float, float]:
        """Make a pull with an action in the env's own units."""
        self.sent = action
        ours = self.problem is not None
        pulls_before, total_before, _ = self.core.episode_regret() if ours else (0, 0.0, 0.0)
        self.obs, reward, terminated, truncated, info = self.env.step(self.sent)
        self.info, self.endings = info, (terminated, truncated)
        self.ended, regret = terminated or truncated, info.get("regret", np.nan)
        if ours:
            pulls, total, last = self.core.episode_regret()
            # A wrapper may make several pulls in a step, or none, and pass on the last one's info.
            if pulls_before <= pulls != pulls_before + 1:
                unchanged = regret == last or "regret" not in info
                regret = total - total_before if unchanged else regret
        return checked_reward(reward), regret


class InProblem(World):
    """One of our envs without Gymnasium, which gives the same numbers and compiles."""

    def __init__(self, problem: Any, task: Task, states: np.ndarray, program: Any) -> None:
        self.problem, self.rng = problem, streams.generator(states[streams.ENV])
        self.actions, self.has_mask = task.actions, problem.has_mask
        self.has_optimal = getattr(problem, "has_optimal", True)
        as_they_are = program.trusted or program.exact
        self.observations = task.observations if as_they_are else task.observations.widened()

    def start(self) -> None:
        self.problem.reset(self.rng)

    def observe(self) -> Any:
        return self.observations.copy(self.problem.observe())

    def pull(self, action: Any) -> tuple[float, float]:
        return self.problem.pull(self.actions.for_problem(action), self.rng)


class InUnmaskedProblem(InProblem):
    """For an agent that needs a mask, on a problem whose arms are always available."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.everything = np.ones(self.actions.n_arms, bool)

    def mask(self) -> np.ndarray:
        return self.everything
