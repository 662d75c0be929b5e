"""Runs one of our agents compiled, or in the step loop if the compiler fails.

The compiler is imported only when it is needed, so that even a failed import can fall back.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.agents.support.wrapping import needs_mask
from gym_bandits.compiler.availability import describe, warn_of_failure
from gym_bandits.envs.inspection import problem_of
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.simulation import streams
from gym_bandits.simulation.measurements import PULLS, STOP, Report
from gym_bandits.simulation.run import InProblem, InUnmaskedProblem, Run
from gym_bandits.simulation.trust import TRUST

if TYPE_CHECKING:
    from gym_bandits.compiler.core.program import Program
    from gym_bandits.simulation.compiled_run import CompiledRun

MAX_REPLAYED = 200_000  # pulls of the step loop that are worth waiting for, to explain an error


@dataclass
class CompiledEngine(Engine):
    """Runs our own agents, which need no checks of bounds or references."""

    required: bool = True  # whether a failure of the compiler is an error
    compile_errors: tuple[str, ...] = ()  # once there is one, runs are made in the step loop
    idle: list[CompiledRun] = field(default_factory=list)

    compiled = True

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "program"} | {"idle": []}

    @functools.cached_property
    def program(self) -> Program:
        return self.new_program()

    def new_program(self) -> Program:
        from gym_bandits.compiler.core.program import Program

        return Program(TRUST, trusted=True)

    def prepare(self, leader: Any) -> None:
        if leader is self:
            if not self.idle and (run := self.try_to_compile()):
                self.idle.append(run)
            self.note_compile_errors(self.compile_errors)
        elif leader.compiled:
            self.program = leader.program
        else:  # the leader has given the warning
            self.compiled, self.compile_errors = False, leader.compile_errors

    def note_compile_errors(self, errors: tuple[str, ...]) -> None:
        if errors and self.compiled:
            self.compiled, self.compile_errors = False, errors
            warn_of_failure(self.name, errors[0])

    def try_to_compile(self) -> CompiledRun | None:
        """Return None if the compiler fails, or has failed before, and is not `required`."""
        if self.compile_errors:
            return None
        try:
            with self.program.explaining(f"{self.name} on {type(self.env).__name__}"):
                return self.first_run()
        except Exception as error:
            if self.required:
                raise
            self.compile_errors = (describe(error),)
            return None

    def first_run(self) -> CompiledRun:
        with self.shared.kept(), self.shared.seeding(states := self.first_states) as seed:
            seed("agent's reset")
            return self.compiled_run(states)

    def compiled_run(self, states: np.ndarray) -> CompiledRun:
        from gym_bandits.simulation.compiled_run import CompiledRun

        return CompiledRun(self.new_run(states), self.program, hints={})

    def new_run(self, states: np.ndarray) -> Run:
        """A run on the env's problem, without Gymnasium."""
        problem = problem_of(self.env)
        world = InUnmaskedProblem if needs_mask(self.agent) and not problem.has_mask else InProblem
        return self.run_in(world(problem, self.task, states, self.program), states)

    def work(self, *arguments: Any) -> Report:
        return super().work(*arguments)._replace(compile_errors=self.compile_errors)

    def rest(self) -> None:
        self.idle.clear()

    def stride(self, done: int) -> int:
        return super().stride(done) if self.compile_errors else 1000 * done

    def fill(self, *arguments: Any) -> None:
        run: CompiledRun | None
        try:
            run = self.idle.pop()
        except IndexError:
            run = self.try_to_compile()
        if run is None:
            super().fill(*arguments)
            return
        try:
            self.drive(run, *arguments)
        finally:
            run.release()
            self.idle.append(run)

    def drive(self, run: CompiledRun, *arguments: Any) -> CompiledRun:
        """Make the runs that `fill` asks for, and return the compiled run that made the last."""
        run.fill(*arguments)
        return run

    def failure(self, error: Exception, run: int, signal: np.ndarray) -> RuntimeError:
        """Compiled code knows neither lines nor values, so let the step loop meet the error too."""
        pulls = int(signal[PULLS]) % self.task.horizon + 1
        if pulls <= MAX_REPLAYED:
            try:
                with self.shared.kept(), self.begun(streams.states(self.seed, run, 1)[0]) as loop:
                    loop.world.start()
                    for _ in range(pulls):
                        if not signal[STOP]:
                            loop.pull()
            except Exception as in_python:
                error = in_python
        return super().failure(error, run, signal)
