"""Warnings for a user's state or randomness that copying and seeding a run do not reach.

Each run works on copies of the agent and the env. A global or a class attribute is shared by all
copies, and a generator that the code makes for itself ignores the run's seed.
"""

import contextlib
import copy
import functools
import inspect
import random
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any, cast

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.task import layers
from gym_bandits.envs import inspection
from gym_bandits.experiments.execution.digest import BOOKKEEPING, Digest
from gym_bandits.introspection import is_library, references, warn
from gym_bandits.simulation import streams
from gym_bandits.simulation.run import InEnv
from gym_bandits.simulation.trust import TRUST, leaves

GENERATORS = np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random
# Only code that mentions one of these is tried for randomness of its own.
SEEDING_NAMES = {"default_rng", "Generator", "Random", "RandomState", "SystemRandom", "seed"}
TRIAL_PULLS = 3
WATCHED_RUNS = 3  # of each agent, since a digest of a large global takes time

Digests = dict[str, str]


class _ValueDigest(Digest):
    """Knows code by its name alone, and ignores how far a generator has drawn."""

    def parts(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            return value.__qualname__, getattr(value, "__code__", None)
        return type(value) if isinstance(value, GENERATORS) else super().parts(value)


def _digests(values: dict[str, object]) -> Digests:
    found = {}
    for name, value in values.items():
        with contextlib.suppress(Exception):  # what has no digest, such as a client, goes unwatched
            found[name] = _ValueDigest().of(value)
    return found


def _changed(before: Digests, after: Digests) -> list[str]:
    return [name for name in before if after.get(name) != before[name]]


def _code_in(*things: object) -> list[Any]:
    """The classes and functions that these objects hold, but for the package's own."""
    code = {v: None for _, v in leaves(things) if isinstance(v, type | FunctionType)}
    return [each for each in code if not TRUST.covers(each)]


def users_code(env: gym.Env[Any, Any], *agents: object) -> list[Any]:
    """The user's classes and functions in the env, its wrappers and the agents."""
    classes = [type(layer) for layer in layers(env) if not is_library(type(layer))]
    return _code_in(*classes, inspection.users_problem(env), *agents)


def _shared_values(code: list[Any]) -> dict[str, object]:
    """The class attributes, globals and default arguments that this code can read."""
    found: dict[str, object] = {}
    for root in code:
        for cls in getattr(root, "__mro__", ()):
            if not (TRUST.is_trusted(cls) or is_library(cls, root)):
                own = vars(cls).items()
                found |= {f"{cls.__name__}.{n}": v for n, v in own if n not in BOOKKEEPING}
        for function in TRUST.dependencies(root).functions:
            if TRUST.is_trusted(function) or function.__name__ in ("__init__", "__post_init__"):
                continue
            found[f"a default argument of {function.__qualname__}"] = function.__defaults__
            for names, values in references(function):
                if not (isinstance(values[0], ModuleType | type) and is_library(values[0], root)):
                    found[".".join(names)] = values[-1]
    return found


def shared_state(code: list[Any]) -> Digests:
    return _digests(_shared_values(code))


def warn_of_shared_settings(points: list[tuple[list[Any], Digests]]) -> None:
    """Warn if the shared state of a sweep's point has changed since its `setup` returned."""
    for code, state in points:
        if changed := _changed(state, shared_state(code)):
            warn(
                f"setup changes {', '.join(changed)}, a global or a class attribute. All points "
                "are set up before any runs, so every point sees the last value. Pass the setting "
                "to __init__ and keep it on self. If it is only a log or a counter, ignore this."
            )
            return


class LeakDetector:
    """Finds shared state that one run changes, and that `reset` does not put back for the next."""

    def __init__(self) -> None:
        self.changed: Digests = {}  # by the last run, with their values at its start
        self.leaked: tuple[str, ...] = ()
        self.runs = 0

    @contextlib.contextmanager
    def watching(self, world: InEnv, agent: object) -> Iterator[None]:
        """Watch one run, whose agent was reset and whose world has yet to start."""
        start: Digests = {}
        code = users_code(world.env, agent)
        world.on_start = lambda: start.update(shared_state(code))
        yield
        end = shared_state(code)
        self.leaked = tuple(name for name in _changed(self.changed, start) if name in start)
        self.changed = {name: start[name] for name in _changed(start, end)}
        self.runs += 1


def warn_of_leak(name: str, leaked: tuple[str, ...]) -> None:
    if leaked:
        warn(
            f"The runs of {name} are not independent: each starts with what the last one left in "
            f"{', '.join(leaked)}, a global or a class attribute. Assign such state to self in "
            "reset. If it is only a log, a counter or a cache, ignore this."
        )


def check_agents_seeding(name: str, agent: Agent, task: Task) -> None:
    """Warn if the agent keeps a generator or seeds a global one. It has been reset."""

    def start(states: np.ndarray) -> dict[str, object]:
        copy.deepcopy(agent).reset(task)
        return {}

    def generator_after_reset(path: str, run: int) -> str:
        with streams.globals_seeded(streams.states(0, run, 1)[0]):
            (twin := copy.deepcopy(agent)).reset(task)
        return Digest().of(dict(leaves(twin)).get(path))

    def follows_seed(path: str) -> bool:
        first, again, other = (generator_after_reset(path, run) for run in (0, 0, 1))
        return first == again != other

    kept = _kept_generator(agent)
    if kept and not follows_seed(kept):
        _warn_of_kept_generator(name, kept)
    elif _mentions_seeding(agent):
        _try_seeding(name, start)


def check_problems_seeding(env: gym.Env[Any, Any]) -> bool | None:
    """Warn if the user's problem has randomness that does not follow the run's seed.

    Returns:
        After a warning, whether runs differ in their instance, if that is known. Otherwise None.
    """
    problem = inspection.users_problem(env)
    if problem is None:
        return None

    def start(states: np.ndarray) -> dict[str, object]:
        with inspection.spare_env(env.unwrapped) as spare:
            world = InEnv(spare, states)
            world.start()
            state = copy.deepcopy(vars(inspection.users_problem(spare)))
            pulls: list[tuple[float, float]] = []
            while len(pulls) < TRIAL_PULLS and not world.ended:
                pulls.append(world.pull(0))
            return {f"self.{name}": value for name, value in state.items()} | {"a pull": pulls}

    name, given = type(problem).__name__, inspection.problem_as_given(env) or problem
    if kept := _kept_generator(given):
        _warn_of_kept_generator(name, kept)
    return _try_seeding(name, start) if not kept and _mentions_seeding(problem) else None


def _mentions_seeding(thing: object) -> bool:
    functions = (f for f in TRUST.dependencies(type(thing)).functions if not TRUST.is_trusted(f))
    return any(SEEDING_NAMES.intersection(f.__code__.co_names) for f in functions)


def _try_seeding(name: str, start: Callable[[np.ndarray], dict[str, object]]) -> bool | None:
    """Start run 0 twice and run 1 once, and compare the values that `start` returns."""
    values, generators = [], []
    for run in 0, 0, 1:
        states = streams.states(0, run, 1)[0]
        with streams.globals_seeded(states):
            found = start(states)
            held = (leaf for path, value in found.items() for leaf in leaves(value, path))
            own = [(path, value) for path, value in held if isinstance(value, GENERATORS)]
            shared = zip(("np.random", "random"), streams.global_states(), strict=True)
            generators.append({path: Digest().of(v) for path, v in [*shared, *own]})
            values.append(_digests(found))
    if unseeded := _changed(values[0], values[1]) + _changed(generators[0], generators[1]):
        warn(
            f"{name} draws from a generator that the seed does not reach: {unseeded[0]} differs "
            "between two runs with one seed. Results cannot be repeated, and agents do not meet "
            "the same luck. Draw from the rng that it is given."
        )
    elif fixed := [n for n in generators[0] if generators[0][n] == generators[2].get(n)]:
        warn(
            f"{name} seeds {fixed[0]} alike in every run, so its draws repeat from run to run. "
            "Draw from the rng that it is given."
        )
    else:
        return None
    return bool(set(_changed(values[0], values[2])) - {"a pull"})


def _kept_generator(thing: object) -> str | None:
    """The path of a generator that an object holds, or shares through a class or a global."""
    held = [*leaves(thing), *_shared_values(_code_in(thing)).items()]
    return next((path for path, value in held if isinstance(value, GENERATORS)), None)


def _warn_of_kept_generator(name: str, path: str) -> None:
    warn(
        f"{name} has a generator of its own, {path}, which the seed does not reach. Its runs may "
        "be all alike, or not repeatable. Draw from the rng that it is given."
    )


def warn_of_ignored_settings(env: gym.Env[Any, Any]) -> None:
    """Our envs read their arguments once, so a later `env.unwrapped.noise = 2` does nothing."""
    core = env.unwrapped
    if type(core).__module__.startswith("gym_bandits."):
        for name in _arguments(cast(type, type(core))) & vars(core).keys():
            warn(f"The env ignores the {name} that was assigned to it. Pass {name}= to gym.make.")


@functools.cache
def _arguments(cls: type) -> set[str]:
    attributes = {"render_mode", "action_space", "observation_space"}  # that every env has
    return set(inspect.signature(cls).parameters) - attributes
