"""One agent's share of a comparison, and the step loop's way of running it."""

import contextlib
import copy
import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.envs.inspection import spare_env
from gym_bandits.experiments.execution.isolation import open_run
from gym_bandits.experiments.results.shards import shard_size
from gym_bandits.simulation import streams, training_run
from gym_bandits.simulation.isolation import Leak, SharedState
from gym_bandits.simulation.measurements import PULLS, RUN, STOP, Report, record
from gym_bandits.simulation.recording import Recording
from gym_bandits.simulation.run import InEnv, Run, World, new_run
from gym_bandits.simulation.training import Training

TASK_SECONDS = 1.0
_first_states = functools.lru_cache(1)(lambda seed: streams.states(seed, 0, 1)[0])

Pause = Callable[[], None]


def go_on() -> None:
    """The pause of a task that has a thread or a process to itself."""


@dataclass
class Engine:
    """Runs one agent on one env. Several threads may use it at once, and it pickles."""

    name: str
    env: gym.Env[Any, Any]
    agent: Agent
    task: Task
    seed: int
    ours: bool  # whether the agent and the problem run only this package's code
    overlaps: bool = False  # whether a user's runs in the step loop may go on at the same time
    recording: Recording = field(default_factory=Recording)
    shared: SharedState = field(default_factory=lambda: SharedState([]))
    runs: int = 0  # of the whole job

    compiled = False

    @property
    def first_states(self) -> np.ndarray:
        """The generator states of run 0, for checks before the job starts."""
        return _first_states(self.seed).copy()

    def work(self, first: int, stop: int, signal: np.ndarray, pause: Pause = go_on) -> Report:
        """Run from `first` towards `stop` for about a second, and at least once.

        Runs from the start of a shard are pooled by shard. Others are reported one by one, so
        that they can be pooled later in the same order. `pause` is called between a run's slices.
        """
        shard, runs = shard_size(self.task.horizon), stop - first
        group = 1 if first % shard else shard
        report = self.blank(first, runs, group, self.task.horizon)
        states = streams.states(self.seed, first, runs)
        done, until, pace = 0, 1, 1
        with self.shared.in_place():
            started = time.perf_counter()
            while done < until and not signal[STOP]:
                try:
                    self.fill(report, done, until, states, signal, pause)
                except Leak:
                    raise
                except Exception as error:
                    raise self.failure(error, first + int(signal[RUN]), signal) from error
                done = until
                pace = max(1, int(done * TASK_SECONDS / (time.perf_counter() - started + 1e-9)))
                until = min(runs, pace, self.stride(done))
        return report.cut(done, pace)

    def blank(self, first: int, runs: int, group: int, horizon: int) -> Report:
        rows = len(self.recording.at), self.recording.width
        return Report.blank(first, runs, group, horizon, self.task.n_arms or 0, rows)

    def prepare(self, leader: "Engine") -> None:
        """Do now what the first task would have to, or share the work of a similar `leader`."""

    def note_compile_errors(self, errors: tuple[str, ...]) -> None:
        """Learn from a task's report that its worker could not compile."""

    def rest(self) -> None:
        """Free what was kept between tasks."""

    def stride(self, done: int) -> int:
        """The run by which to look at the clock again."""
        return done + 1

    def fill(
        self,
        report: Report,
        start: int,
        stop: int,
        states: np.ndarray,
        signal: np.ndarray,
        pause: Pause,
    ) -> None:
        """Add the runs from `start` to `stop`, counted within the report."""
        for i in range(start, stop):
            signal[RUN] = i
            with self.watching(report, i, states[i], signal):
                self.make_run(report, i, states[i], signal, pause)

    def make_run(
        self, report: Report, i: int, states: np.ndarray, signal: np.ndarray, pause: Pause
    ) -> None:
        with self.begun(states) as run:
            if isinstance(run.agent, Training):
                return training_run.record(run, report, i, signal, pause)
            while not record(run, report, i, signal):
                pause()

    @contextlib.contextmanager
    def begun(self, states: np.ndarray) -> Iterator[Run]:
        """A run on fresh copies of the env and the agent."""
        with spare_env(self.env) as env:
            world, agent = InEnv(env, states), copy.deepcopy(self.agent)
            with open_run(world, agent, self.task, states, self.shared, not self.overlaps) as run:
                yield self.recording.attach_to(run)

    def watching(
        self, report: Report, i: int, states: np.ndarray, signal: np.ndarray
    ) -> contextlib.AbstractContextManager[None]:
        """The context of a report's i-th run, which keeps it from changing later ones."""
        if self.overlaps:
            return self.shared.unchanged(self.name)

        def repeat() -> bytes:
            again, before = self.blank(0, 1, 1, self.task.horizon), signal.copy()
            try:
                self.make_run(again, 0, states, signal, go_on)
            finally:
                signal[PULLS:] = before[PULLS:]
            return again.curves.tobytes()

        last = report.first + i + 1 == self.runs
        return self.shared.watching(self.name, report.curves.tobytes, repeat, last)

    def run_in(self, world: World, states: np.ndarray) -> Run:
        return self.recording.attach_to(
            new_run(world, copy.deepcopy(self.agent), self.task, states)
        )

    def failure(self, error: Exception, run: int, signal: np.ndarray) -> RuntimeError:
        return RuntimeError(f"{self.name} failed in run {run}: {type(error).__name__}: {error}")
