"""What a user's `Problem` defines and declares. No part of it is ignored in silence."""

import copy
import difflib
import inspect
import pickle
import reprlib
from collections.abc import Sized
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space

from gym_bandits.agents.support.observations import Arrays, Contexts, observations_in
from gym_bandits.agents.support.validation import MAX_ARMS, count, refuse
from gym_bandits.envs import validation
from gym_bandits.problems import Problem
from gym_bandits.simulation import streams

METHODS = {
    "reset": ["rng"],
    "means": [],
    "mean": ["action"],
    "best": [],
    "observe": [],
    "reward": ["action", "rng"],
    "advance": ["action", "reward", "rng"],
    "action_mask": [],
    "feedback": [],
}
OPTIONAL = {"action_mask", "feedback"}  # which `Problem` lacks
MISNAMED = {
    "advance": ["update", "step"],
    "reward": ["pull", "sample"],
    "observe": ["context"],
    "action_mask": ["action_masks", "mask"],
    "feedback": [],
}
ACTION_NAMES = {"action", "arm", "a", "i", "k", "x", "choice"}


def written_methods(problem: Any) -> set[str]:
    """Return the names of the methods that the user wrote. Raise if one is missing or wrong."""
    if isinstance(problem, type):
        raise TypeError(f"Got the class {problem.__name__}. Pass problem={problem.__name__}().")
    if not isinstance(problem, Problem):
        raise TypeError(
            "The env needs problem=, an instance of your subclass of "
            f"gym_bandits.problems.Problem, got {reprlib.repr(problem)}."
        )
    cls, name = type(problem), type(problem).__name__
    written = {n for n in METHODS.keys() - OPTIONAL if getattr(cls, n) is not getattr(Problem, n)}
    continuum = "mean" in written and "means" not in written
    for method in "reset", "best" if continuum else "means":
        if method not in written:
            raise TypeError(
                f"{name} has no method {method}. A problem has reset(rng), and means() for arms, "
                "or mean(action) and best() for a continuum or an action_space."
            )
    for method in sorted(written):
        try:
            if not callable(getattr(cls, method)):
                raise TypeError("it is no method")
            if method not in vars(problem):
                inspect.signature(getattr(problem, method)).bind(*METHODS[method])
        except TypeError as error:
            raise TypeError(f"{name}.{method} must begin {heading(method)}, but {error}.") from None
    return written | {n for n in OPTIONAL if _parameters(cls, n) == []}


def _parameters(cls: type, name: str) -> list[str] | None:
    """A method's parameters after `self`, or None if the user's class has no such method."""
    method = getattr(cls, name, None)
    if not inspect.isfunction(method) or method is getattr(Problem, name, None):
        return None
    return [*inspect.signature(method).parameters][1:]


def heading(method: str) -> str:
    return f"`def {method}({', '.join(['self', *METHODS[method]])})`"


def misnamed_methods(problem: Problem, written: set[str]) -> dict[str, str]:
    """Map each method whose name and parameters resemble those of a missing one to that name."""
    found = {}
    own = [name for name in dir(type(problem)) if name not in written and name[0] != "_"]
    for meant in MISNAMED.keys() - written:
        for name in {*MISNAMED[meant], *difflib.get_close_matches(meant, own, 3, 0.8)}:
            if (parameters := _parameters(type(problem), name)) is None:
                continue
            names, wanted = {*parameters}, METHODS[meant]
            if meant == "reward":  # a helper such as sample(rng) or sample(n, rng) takes no action
                alike = bool(names & ACTION_NAMES) and names <= {*ACTION_NAMES, "rng"}
            else:
                alike = len(names) == len(wanted) or names <= {*ACTION_NAMES, *wanted}
            if alike or name == meant:
                found[name] = meant
    return found


def action_space(problem: Problem, n_arms: int) -> Space[Any]:
    """A copy of the space that the problem declares, or else its arms or [0, 1]."""
    name, declared = type(problem).__name__, getattr(problem, "action_space", None)
    if not isinstance(declared, Space) or (n_arms and declared == Discrete(n_arms)):
        return Discrete(n_arms) if n_arms else Box(0, 1, (1,), np.float32)
    if n_arms:
        why = (
            f"a problem with means() has arms, here Discrete({n_arms}). "
            "Remove action_space, or write mean(action) and best() instead of means()"
        )
    elif not isinstance(declared, Box | MultiDiscrete | MultiBinary):
        why = "it must be a Box, a MultiDiscrete or a MultiBinary. For arms, write means()"
    elif isinstance(declared, Box) and not (
        declared.is_bounded() and declared.low.dtype.kind == "f"
    ):
        why = (
            "a Box of actions needs finite bounds and a float dtype. "
            "For integers, use a MultiDiscrete"
        )
    else:
        return copy.deepcopy(declared)
    raise ValueError(f"{name}.action_space is {declared}, but {why}.")


def arms_in(actions: Space[Any]) -> int:
    """The number of arms that feedback can report on, or 0 if these actions have none."""
    if isinstance(actions, Discrete):
        return int(actions.n)
    if isinstance(actions, MultiBinary) and len(actions.shape) == 1:
        return actions.shape[0]
    if isinstance(actions, MultiDiscrete) and len(actions.shape) == 1:
        alike = np.ptp(actions.nvec) == 0 and not actions.start.any()
        return int(actions.nvec[0]) if alike else 0
    return 0


def check_usable(problem: Problem, written: set[str], actions: Space[Any]) -> None:
    """Raise if `action_mask` or `feedback` lacks what it needs."""
    needs = {}
    if not isinstance(actions, Discrete):
        needs["action_mask"] = "a mask needs means(), and an action that is one arm, not a slate"
    if not arms_in(actions):
        needs["feedback"] = "feedback needs means(), MultiDiscrete([K] * m) or MultiBinary(K)"
    elif "reward" not in written:
        needs["feedback"] = "feedback needs a method reward(action, rng) that draws the rewards"
    for method in sorted(written & {*needs}):
        raise TypeError(
            f"The env cannot use {type(problem).__name__}.{method}(): {needs[method]}. "
            "Change the problem, or remove or rename the method."
        )


def check_no_method_is_hidden(problem: Problem, written: set[str]) -> None:
    """Raise if an instance attribute has the name of a method that the env calls."""
    called = written | {"advance"} | ({"mean", "best"} if written & {"mean", "best"} else set())
    for method in sorted(called):
        if not callable(getattr(problem, method)):
            raise TypeError(
                f"The attribute self.{method} hides the method {method}() of "
                f"{type(problem).__name__}. Give the attribute another name."
            )


def copied(problem: Any) -> Any:
    try:
        return copy.deepcopy(problem)
    except TypeError as error:
        raise TypeError(
            f"The env works on a copy of the problem, but {type(problem).__name__} cannot be "
            f"copied ({error}). Let __init__ read what it needs, and keep no open file or lock."
        ) from error


def reset_draws(problem: Problem) -> bool:
    """Reset the problem, and say whether that drew anything."""
    rng = validation.instance_rng(0)
    before = pickle.dumps((rng, streams.global_states()))
    problem.reset(rng)
    return before != pickle.dumps((rng, streams.global_states()))


def count_arms(problem: Problem) -> int:
    means: Any = problem.means()
    name = f"{type(problem).__name__}.means()"
    if not isinstance(means, Sized) or getattr(means, "ndim", 1) != 1:
        refuse(f"{name} must return one number for each arm, got {{}}.", means)
    return count(f"The length of {name}", len(means), MAX_ARMS)


def observation_space(problem: Problem, observes: bool) -> Space[Any]:
    """A copy of the space that the problem declares, or `Discrete(1)` if it observes nothing."""
    name, space = type(problem).__name__, getattr(problem, "observation_space", None)
    if not observes:
        if space is not None and space != Discrete(1):
            raise TypeError(f"{name} has an observation_space, but no method observe.")
        return Discrete(1)
    if not isinstance(space, Space) or not isinstance(observations_in(space), Contexts | Arrays):
        raise TypeError(
            f"{name}.observe() needs an attribute observation_space that is a Discrete, Box, "
            f"MultiDiscrete or MultiBinary of gymnasium.spaces, got {reprlib.repr(space)}."
        )
    return copy.deepcopy(space)
