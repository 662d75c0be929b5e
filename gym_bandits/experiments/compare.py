"""Many runs of several agents."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

import gymnasium as gym

from gym_bandits.agents import Agent
from gym_bandits.envs.inspection import env_and_task
from gym_bandits.experiments.execution.checkpoint import Checkpoints
from gym_bandits.experiments.execution.dispatch import dispatch
from gym_bandits.experiments.execution.job import Job, Options, named
from gym_bandits.experiments.results.comparison import Results
from gym_bandits.experiments.results.files import PathLike
from gym_bandits.simulation.run import has_mask
from gym_bandits.simulation.training import Train


def compare(
    env: gym.Env[Any, Any] | str,
    agents: Iterable[Agent | Train] | Mapping[str, Agent | Train],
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
) -> Results:
    """Run each agent `runs` times on `env`, and return mean curves and per-run totals.

    In run i every agent meets the same instance and the same noise. An agent's numbers depend only
    on the env, the agent, `seed` and `horizon`, and more runs leave the earlier ones unchanged.
    Neither the env nor the agents are modified.

    Each run seeds `np.random`, `random`, torch if it is imported, and every generator or space that
    your agent, problem or env holds, both before `reset` and after it. The global generators are
    restored afterwards. If runs change a global, a class attribute or a default argument, a few
    are repeated to see whether that changes later runs. If so, the variable is restored after each
    run, or an error names it. Threads take turns at runs of your code in Python, unless the agent's
    class sets `thread_safe = True`.

    A checkpoint identifies the built-in envs and agents by their settings, a data file by its
    contents, and other envs and wrappers by their attributes. It identifies your agent or problem
    by its attributes, its code, and the helpers and globals that it uses, so resume under the same
    minor version of Python.

    Before an unfinished job resumes, one finished run in 20 is repeated, and must agree to nine
    digits. All are repeated if this package's source, or the version of NumPy or of a library that
    your code uses, has changed. In both cases at most the first 1,000 runs of each agent are
    repeated. An agent with unseeded randomness cannot be checked: it resumes with a warning under
    the same code, and is refused under other code.

    Args:
        env: A Gymnasium env or its ID.
        agents: A list of agents, which are named by their `repr`, or a dict from names to agents.
            A learner that owns its loop is a function `train(env, seed)`, which is called once for
            each run and makes `env.horizon` pulls. It always runs in Python.
        runs: How many independent runs each agent makes.
        horizon: The number of pulls in a run. By default the length of an episode, or else 1,000.
        seed: The seed of all runs. `play(env, agent, seed=seed, run=i)` repeats run i.
        workers: The number of threads for compiled and `thread_safe` agents, by default one for
            each usable core. With 1, no thread is started. With an `executor`, the number of its
            workers, by default 64.
        executor: A `concurrent.futures.Executor` to run on, such as a process pool. Agents that run
            in Python need processes to use several cores.
        compiled: None compiles the built-in agents, True compiles yours too, and False runs
            everything in Python.
        checkpoint: A file that stores finished runs, so that the same call resumes after an
            interruption. It is refused if the env, the agents or their options have changed.
        progress: Whether to show a progress bar after the first second. By default it is shown in
            terminals and notebooks.
        record: The quantities to keep from each run, in `Outcome.recorded`: "cumulative_regret",
            "simple_regret", "true_means", "pull.action", "pull.reward", "arms.pulls",
            "arms.rewards", or an attribute that holds a number or an array of fixed shape. "values"
            is an attribute of the agent, "agent.values" one inside an adapter, and "problem.stock"
            one of your problem. None or an unset attribute is recorded as NaN.
        at: The numbers of pulls after which to record, in increasing order. By default the horizon.

    Returns:
        A `Results`, which maps each agent's name to its `Outcome`.

    Raises:
        ValueError: If an argument is invalid, or no agent has a quantity in `record`.
        RuntimeError: If an agent or a problem raises during a run. The message names the run.
            Also if one run has changed another through a shared variable.

    >>> from gym_bandits.agents import ExploreFirst
    >>> env = gym.make("KArmed-v0", means=[0, 1], noise=0)
    >>> results = compare(env, {"mine": ExploreFirst(2)}, runs=3, compiled=False)
    >>> results["mine"].total_regret.tolist()
    [2.0, 2.0, 2.0]
    """
    env, task = env_and_task(env, horizon)
    options = Options(runs, seed, workers, executor, compiled, progress, record, at)
    job = Job(env, task, named(agents, task, has_mask(env), functions=True), options)
    with Checkpoints() as saved:
        if checkpoint is not None:
            saved.lock(checkpoint, checkpoint)
            with job.inspecting():
                saved.add(checkpoint, job)
        dispatch([job], options, saved)
    return job.results()
