"""Trials of a user's problem on private copies, with random actions and a fixed seed."""

import contextlib
import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_bandits.agents.support.actions import Actions
from gym_bandits.data.dataset import reward_facts
from gym_bandits.envs import validation
from gym_bandits.problems.base import nested
from gym_bandits.problems.checked import checked_in
from gym_bandits.simulation.isolation import trial

EPISODES, PULLS = 20, 100
MIN_PULLS = 100  # of each arm, for a σ of its own


def play_trials(
    problem: Any, actions: Actions, pull: Callable[..., object], cls: type | None = None
) -> None:
    """Call `pull(copy, action, rng)` in a few episodes. The user's object gets the class `cls`."""
    rng = validation.instance_rng(0)
    for episode in range(EPISODES):
        users: Any = checked_in(twin := copy.deepcopy(problem))
        users.rewind()
        # A problem may be written for fewer pulls. If it fails in a real run, that run says so.
        with trial(users.problem, episode) as reseed, contextlib.suppress(Exception):
            object.__setattr__(users.problem, "__class__", cls or type(users.problem))
            twin.reset(rng)
            reseed()
            for _ in range(PULLS):
                pull(twin, actions.for_problem(actions.draw(rng)), rng)


def names_used(problem: Any, actions: Actions) -> set[str]:
    """Return the attributes of a wrapped problem that its own methods read or call."""
    used, cls = set[str](), type(nested(problem)[-1])

    def read(self: Any, name: str) -> Any:
        used.add(name)
        return cls.__getattribute__(self, name)

    watching = type(cls.__name__, (cls,), {"__getattribute__": read, "__slots__": ()})

    play_trials(problem, actions, lambda twin, action, rng: twin.pull(action, rng), watching)
    return used


def measured_facts(problem: Any, actions: Actions, facts: dict[str, Any]) -> dict[str, Any]:
    """Return the `scale` and `center` of a wrapped problem, and `noise` unless `facts` has it."""
    moments, squares = [], []  # of the means, and of each reward less its mean
    arms: list[int] = []

    def pull(twin: Any, action: Any, rng: np.random.Generator) -> None:
        means = twin.means().copy() if actions.n_arms else np.array([twin.mean(action)])
        if len(arms) % 10 == 0 or not actions.n_arms:  # arms' moments are slow, and change little
            moments.append((means.mean(), means.var(), means.max()))
        reward, _ = twin.pull(action, rng)
        arms.append((twin.arm if twin.has_mask else action) if actions.n_arms else 0)
        squares.append((reward - means[arms[-1]]) ** 2)

    def pull_slate(twin: Any, action: Any, rng: np.random.Generator) -> None:
        twin.pull(action, rng)
        revealed.extend(twin.feedback()[~np.isnan(twin.feedback())])

    revealed: list[float] = []
    play_trials(problem, actions, pull_slate if problem.has_feedback and actions.shape else pull)
    if revealed:  # the task describes one arm's reward, whose mean the problem does not give
        moments, squares, arms = [(np.mean(revealed), 0, 0)], [np.var(revealed)], [0]
    if not squares:
        return facts
    centers, variances, tops = np.transpose(moments)
    counts = np.bincount(arms)
    by_arm = np.bincount(arms, squares)[counts >= MIN_PULLS] / counts[counts >= MIN_PULLS]
    noise = np.sqrt(by_arm.max(initial=np.mean(squares)))
    users: Any = checked_in(problem)
    if hasattr(users.rewards, "distribution"):
        noise = users.rewards.distribution.largest_sigma(tops.max())
    spread = np.sqrt(variances.mean() + centers.var())
    return reward_facts(facts["reward_range"], facts.get("noise", noise), centers.mean(), spread)
