"""One comparison: its checks, its agents' engines and ledgers, and the results that they give."""

import contextlib
import functools
import itertools
import pickle
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.adapters import adapt, describe
from gym_bandits.agents.support.validation import count
from gym_bandits.envs import inspection
from gym_bandits.experiments.execution import fingerprint
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.engine_selection import engines_for
from gym_bandits.experiments.execution.isolation import SEEDING, open_run, shared_by
from gym_bandits.experiments.results.comparison import Results
from gym_bandits.experiments.results.outcome import MAX_RECORDED, MAX_RUNS, Outcome
from gym_bandits.experiments.results.shards import Ledger
from gym_bandits.experiments.results.table_errors import arm_errors
from gym_bandits.simulation import streams
from gym_bandits.simulation.isolation import generators_in
from gym_bandits.simulation.measurements import MAX_POINTS
from gym_bandits.simulation.run import InEnv
from gym_bandits.simulation.training import Training, learner
from gym_bandits.simulation.trust import leaves

MAX_WORKERS = 4096
# For all that one call does. Each run keeps its two totals, and each point of a curve 18 numbers.
LIMITS = {
    "agents × runs": 5 * 10**7,
    "agents × runs × horizon": 10**14,
    "agents × the points of a curve": 5 * 10**7,
    "runs × len(at) × the numbers recorded": MAX_RECORDED,
}


@dataclass
class Options:
    """What `compare` and `sweep` share, checked."""

    runs: int
    seed: int
    workers: int | None
    executor: Executor | None
    compiled: bool | None
    progress: bool | None
    record: Any
    at: Any

    def __post_init__(self) -> None:
        self.runs, self.seed = count("runs", self.runs, MAX_RUNS), streams.checked_seed(self.seed)
        if self.workers is not None:
            self.workers = count("workers", self.workers, MAX_WORKERS)
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, got {self.executor!r}. "
                "For Dask, pass client.get_executor()."
            )
        for name, value in ("compiled", self.compiled), ("progress", self.progress):
            if value is not None and not isinstance(value, bool):
                raise ValueError(f"{name} must be True, False or None, got {value!r}.")
        self.record, self.at = _repeatable(self.record), _repeatable(self.at)
        self._sizes = dict.fromkeys(LIMITS, 0)

    def claim(self, *sizes: int) -> None:
        """Count more work against the `LIMITS`, in their order."""
        for (what, limit), size in zip(LIMITS.items(), sizes, strict=True):
            self._sizes[what] += size
            if self._sizes[what] > limit:
                raise ValueError(
                    f"{what} comes to {self._sizes[what]:,}, and the limit is {limit:,}."
                )


def _repeatable(given: Any) -> Any:
    """The same items in the same order, for each point and in each process."""
    if isinstance(given, Iterator):
        return list(itertools.islice(given, MAX_RUNS + 1))
    return sorted(given) if isinstance(given, set | frozenset) else given


class Job:
    """An engine and a ledger for each agent. `point` names the job's place in a sweep."""

    def __init__(
        self,
        env: gym.Env[Any, Any],
        task: Task,
        agents: dict[str, Agent],
        options: Options,
        point: str = "",
    ) -> None:
        self.point, self.seed, runs = point, options.seed, options.runs
        self.env, self.resample = inspection.describe(env), _resamples(env)
        self.arm_names = inspection.arm_names(env)
        self.arm_errors = arm_errors(getattr(env.unwrapped, "_dataset", None))
        for agent in agents.values():
            check_wrappers(agent, env)
        n, horizon = len(agents), task.horizon
        options.claim(n * runs, n * runs * horizon, n * min(horizon, MAX_POINTS), 0)

        def claim(numbers: int) -> None:
            options.claim(0, 0, 0, runs * numbers)

        engines = engines_for(
            env, task, agents, self.seed, options.compiled, options.record, options.at, claim
        )
        for engine in engines:
            engine.runs = runs
        self.shared = [engine.shared for engine in engines]
        rows = [(len(engine.recording.at), engine.recording.width) for engine in engines]
        self.parts = [
            (engine, Ledger(runs, horizon, task.n_arms or 0, shape))
            for engine, shape in zip(engines, rows, strict=True)
        ]
        self.shares_env = engines[0].env is env  # else its engines have a copy of a stock one
        self.could_compile = options.compiled is None and not self.shares_env

    def detach(self) -> None:
        """Go on with a copy of the env, so that the original may change before the work starts."""
        if self.shares_env:
            with inspection.spare_env(self.parts[0][0].env) as spare:
                for engine, _ in self.parts:
                    engine.env = spare

    @contextlib.contextmanager
    def inspecting(self) -> Iterator[None]:
        """A context in which to read the user's code with this job's settings, leaving no trace."""
        with contextlib.ExitStack() as stack:
            for shared in self.shared:
                stack.enter_context(shared.in_place())
                stack.enter_context(shared.kept())
            yield

    def results(self) -> Results:
        env = self.parts[0][0].env
        digest: Any = functools.partial(fingerprint.of_env_for_results, env)
        # It can wait until it is needed, unless it depends on what the user may yet change.
        waits = not self.shares_env and not hasattr(env.unwrapped, "problem")
        with self.inspecting():
            digest = digest if waits else digest()
        return Results(
            {engine.name: _outcome(engine, ledger) for engine, ledger in self.parts},
            env=self.env,
            seed=self.seed,
            resample=self.resample,
            arm_names=self.arm_names,
            arm_errors=self.arm_errors,
            digest=digest,
        )


def _resamples(env: gym.Env[Any, Any]) -> bool | None:
    """Whether each run draws its own instance, also if a problem has generators of its own."""
    problem = inspection.users_problem(env)
    if problem is None:
        return inspection.resamples(env)
    shared, starts = shared_by(env, None), set()
    if not (SEEDING & shared.names or shared.generators or generators_in(problem)):
        return inspection.resamples(env)
    for states in streams.states(0, 0, 12):
        with shared.kept(), inspection.spare_env(env.unwrapped) as spare:
            with open_run(InEnv(spare, states), Agent(), Task.of(spare), states, shared) as run:
                run.world.start()
            found = (leaf for _, leaf in leaves(inspection.users_problem(spare)))
            numbers = [x for x in found if isinstance(x, int | float | np.ndarray | np.generic)]
            starts.add(pickle.dumps(numbers))
    return len(starts) > 1


def check_wrappers(agent: Any, env: gym.Env[Any, Any]) -> None:
    """Let a trained model refuse an env that lacks its wrappers, which a `Task` does not show."""
    if check := getattr(type(agent), "check_wrappers", None):
        check(agent, env)


def _outcome(engine: Engine, ledger: Ledger) -> Outcome:
    recording, arrays = engine.recording, ledger.measurements()
    at = np.array(recording.at, np.int64) if recording.at else None
    recorded = recording.named(ledger.recorded)
    used, given = describe(engine.agent, engine.task), repr(engine.agent)
    return Outcome(used, engine.compiled, **arrays, recorded=recorded, at=at, given=given)


def named(
    agents: object,
    task: Task,
    masked: bool = False,
    by_class: bool = False,
    functions: bool = False,
) -> dict[str, Agent]:
    """Each agent as it will play this task, by name. With `functions`, training functions too."""
    if not isinstance(agents, Iterable) or isinstance(agents, str):
        raise TypeError(f"agents must be a list or a dict of agents, got {agents!r}. Put it in [].")
    found = {}
    for label, agent in (
        agents.items() if isinstance(agents, Mapping) else ((None, a) for a in agents)
    ):
        agent = learner(agent)
        if (is_function := isinstance(agent, Training)) and not functions:
            raise TypeError(f"Only compare, sweep and play take a function, and {agent!r} is one.")
        fitted = agent if is_function else adapt(agent, task, masked)
        if label is None:
            own_repr = type(fitted).__repr__ is not object.__repr__
            kind = agent.name if is_function else type(agent).__name__
            label = describe(fitted, task) if own_repr and not by_class else kind
        if not isinstance(label, str):
            raise TypeError(f"An agent's name must be a string, got {label!r}.")
        if label in found:
            raise ValueError(f"Two agents are named {label}. Pass a dict to name them apart.")
        found[label] = fitted
    if not found:
        raise ValueError("agents is empty. Pass at least one, as in [UCB()].")
    return found


@contextlib.contextmanager
def naming(point: str) -> Iterator[None]:
    """Let an error say at which point of a sweep it arose. It keeps its class if it can."""
    try:
        yield
    except Exception as error:
        if not point or isinstance(error, BrokenExecutor):  # which fails every task under way
            raise
        if type(error).__str__ is BaseException.__str__ and error.args == (str(error),):
            error.args = (f"At {point}: {error}",)
            raise
        raise RuntimeError(f"At {point}: {type(error).__name__}: {error}") from error
