"""A comparison at each point of a grid of settings."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import gymnasium as gym

from gym_bandits.envs import inspection
from gym_bandits.experiments.execution.checkpoint import Checkpoints
from gym_bandits.experiments.execution.dispatch import dispatch
from gym_bandits.experiments.execution.job import Job, Options, named, naming
from gym_bandits.experiments.results.files import PathLike
from gym_bandits.experiments.results.grid import Grid
from gym_bandits.experiments.results.sweeps import Sweep
from gym_bandits.simulation.isolation import SharedState
from gym_bandits.simulation.run import has_mask
from gym_bandits.simulation.shared_state import code_in


def sweep(
    setup: Callable[..., tuple[Any, Any]],
    grid: Mapping[str, Iterable[Any]],
    *,
    runs: int = 100,
    horizon: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    compiled: bool | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
    record: str | Iterable[str] = (),
    at: int | Iterable[int] | None = None,
) -> Sweep:
    """Run `compare` for every combination of settings, each with the same seed.

    Each combination is a *point* of the grid. All points are set up and checked, in this process,
    before any of them runs. They may differ in their agents and in their env's time limit. Each
    runs with the globals and class attributes that its own call of `setup` assigned.

    Args:
        setup: A function that takes a point's settings by name and returns `(env, agents)`. Agents
            in a list are named by class, so that names match across points. Two agents of one class
            need a dict.
        grid: A dict from each setting's name to its values.
        runs: How many independent runs each agent makes at each point.
        horizon: The number of pulls in a run. By default the length of an episode at each point.
        seed: The seed that every point gets.
        workers: The number of threads, or of the workers of `executor`, as for `compare`.
        executor: A `concurrent.futures.Executor` to run on, such as a process pool.
        compiled: None compiles the built-in agents, True compiles yours too, and False runs
            everything in Python.
        checkpoint: A folder that stores finished runs. If the grid has grown, only its new points
            run. A point whose env, agents or options have changed is refused.
        progress: Whether to show a progress bar. By default it is shown in terminals and notebooks.
        record: The quantities to keep from each run, as for `compare`.
        at: The numbers of pulls after which to record, in increasing order. By default the horizon.

    Returns:
        A `Sweep`, which holds the `Results` of every point.

    Raises:
        TypeError: If `setup` is not a function that returns an env and its agents.

    >>> from gym_bandits.agents import ExploreFirst
    >>> def setup(gap, pulls):
    ...     return gym.make("KArmed-v0", means=[0, gap], noise=0), [ExploreFirst(pulls)]
    >>> study = sweep(setup, {"gap": [1, 10], "pulls": [2, 3]}, runs=2, compiled=False)
    >>> study.summary()["regret"].tolist()
    [2.0, 3.0, 20.0, 30.0]
    """
    if not callable(setup):
        raise TypeError(f"setup must be a function that returns (env, agents), got {setup!r}.")
    checked, jobs, before = Grid(grid), [], SharedState(code_in(setup))
    options = Options(runs, seed, workers, executor, compiled, progress, record, at)
    for point in checked.points:
        with naming(text := checked.text(point)):
            env, agents = _pair(setup(**checked.settings(point)))
            env, task = inspection.env_and_task(env, horizon)
            # Copies, since setup may change these very objects for the next point.
            agents = named(agents, task, has_mask(env), by_class=True, functions=True)
            agents = copy.deepcopy(agents)
            jobs.append(Job(env, task, agents, options, text))
            jobs[-1].detach()
    shared = [each for job in jobs for each in job.shared]
    first_values = (item for each in (before, *shared) for item in each.first.items())
    assigned = {name for name, saved in first_values if saved.differs()}
    for each in shared:
        each.keep_as_settings(assigned)
    with Checkpoints() as saved:
        if checkpoint is not None:
            saved.lock(_folder(checkpoint) / "sweep", checkpoint)
            for point, job in zip(checked.points, jobs, strict=True):
                name = hashlib.sha256(checked.key(point).encode()).hexdigest()[:20]
                with job.inspecting():
                    saved.add(Path(checkpoint, f"{name}.npz"), job, checked.stored(point))
        dispatch(jobs, options, saved)
    return Sweep(checked, [job.results() for job in jobs])


def _pair(made: Any) -> tuple[Any, Any]:
    if isinstance(made, tuple | list) and len(made) == 2 and isinstance(made[0], gym.Env | str):
        return made[0], made[1]
    raise TypeError(f"setup must return an env and its agents, as (env, [UCB()]), got {made!r}.")


def _folder(path: PathLike) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(
            f"A sweep's checkpoint is a folder, and {path} cannot be one: {error.strerror}."
        ) from error
    return Path(path)
