"""Measure how a wrapper changes the units of the rewards, on a private copy with a fixed seed."""

import contextlib
import copy
import math
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents.support.actions import actions_in
from gym_bandits.agents.task import REWARD_WRAPPERS, UNBOUNDED, Task, layers
from gym_bandits.envs import validation
from gym_bandits.envs.measuring import EPISODES, PULLS
from gym_bandits.introspection import is_library, module_of, replaced_methods
from gym_bandits.simulation.isolation import trial


def measured_facts(wrapper: Any, facts: dict[str, Any]) -> dict[str, Any]:
    """Return the units of the rewards that leave a wrapper, or nothing if it keeps them.

    They follow from a line that is fitted to its rewards, so a change of units is found exactly.
    """
    pairs: list[tuple[float, float]] = []
    # A method that was replaced on an env would call the original env from a copy.
    if _may_change_rewards(wrapper) and not any(map(replaced_methods, layers(wrapper))):
        with contextlib.suppress(Exception):  # if it fails in a real run, that run says so
            _collect(pairs, _private_copy(wrapper))
    if len(pairs) < 2 * PULLS or not np.isfinite(pairs).all():
        return {}
    paid, passed = np.transpose(pairs[PULLS:])  # NormalizeReward starts with a few huge rewards
    inner = Task(**facts)
    low, high = inner.reward_range
    within = low <= passed.min() and passed.max() <= high
    keeps_range = within and not isinstance(wrapper, REWARD_WRAPPERS)
    if keeps_range and (low, high) == (0, 1):
        return {}
    ratio, slope = 1.0, 0.0
    if np.ptp(paid):
        ratio, slope = passed.std() / paid.std(), np.cov(paid, passed)[0, 1] / paid.var(ddof=1)
    noise = math.hypot(slope * inner.noise, np.std(passed - slope * paid))
    return {
        "reward_range": (low, high) if keeps_range else UNBOUNDED,
        "noise": noise,
        "lipschitz": ratio * inner.lipschitz,
        "scale": max(ratio * inner.scale, noise),
        "center": passed.mean() + ratio * (inner.center - paid.mean()),
    }


def _may_change_rewards(wrapper: Any) -> bool:
    step = type(wrapper).step
    is_users = not (is_library(step) or module_of(step).startswith("gym_bandits."))
    return is_users or isinstance(wrapper, REWARD_WRAPPERS)


def _private_copy(wrapper: Any) -> Any:
    """A copy without time limits, or libraries' wrappers that only watch and may write files."""
    *wrappers, core = layers(wrapper)
    spare = copy.deepcopy(core, {id(core.spec): None})
    spare.render_mode = None
    for layer in reversed(wrappers):
        converts = isinstance(layer, gym.ActionWrapper | gym.ObservationWrapper)
        if converts or _may_change_rewards(layer) or not is_library(type(layer)):
            spare = copy.deepcopy(layer, {id(each): spare for each in layers(layer.env)})
    return spare


def _collect(pairs: list[tuple[float, float]], wrapper: Any) -> None:
    """Add the reward that enters the wrapper and the one that leaves it, for random actions."""
    rng, actions = validation.instance_rng(0), actions_in(wrapper.action_space)
    inner_step, paid, changed = wrapper.env.step, 0.0, isinstance(wrapper, REWARD_WRAPPERS)

    def step(action: Any) -> Any:
        nonlocal paid
        outcome = inner_step(action)
        paid = float(outcome[1])
        return outcome

    with trial(wrapper) as reseed:
        wrapper.env.step = step
        for _ in range(EPISODES):
            wrapper.unwrapped.begin_run(rng)
            wrapper.reset()
            reseed()
            for _ in range(PULLS):
                action = actions.for_env(actions.draw(rng))
                _, reward, terminated, truncated, _ = wrapper.step(action)
                pairs.append((paid, np.asarray(reward, float).item()))
                if paid and pairs[-1][1] == paid and not changed:
                    return  # it only watches, and may keep a log in a file
                changed = changed or pairs[-1][1] != paid
                if terminated or truncated:
                    wrapper.reset()
