"""Runs a user's agent or problem compiled, after a trial run in Python."""

import copy
import linecache
import pickle
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numba import types

from gym_bandits.agents.delays import Pulls
from gym_bandits.compiler.core.fields import is_readable
from gym_bandits.compiler.core.layout import Hints, NativeObject
from gym_bandits.compiler.core.numba_types import with_default_types
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.core.rewriting import needs_source
from gym_bandits.compiler.refusals import Refusal
from gym_bandits.compiler.user_code.global_generators import thread_state
from gym_bandits.envs.inspection import problem_of, users_problem
from gym_bandits.experiments.execution.compiled_engine import CompiledEngine
from gym_bandits.experiments.execution.engine import Engine, go_on
from gym_bandits.simulation import streams
from gym_bandits.simulation.compiled_run import CompiledRun
from gym_bandits.simulation.measurements import RUN, new_signal, record
from gym_bandits.simulation.recording import Recording
from gym_bandits.simulation.run import Run
from gym_bandits.simulation.trial import ROUNDING, TRIAL_PULLS, merged, vet
from gym_bandits.simulation.trust import TRUST, is_ours, leaves

MAX_OBSERVED = 5000  # pulls in Python, to learn the types of the attributes
# Where eigenvalues are equal, a last bit of the matrix decides the eigenvectors, and so the draw.
ROUNDING_SENSITIVE = {"multivariate_normal"}


@dataclass
class GuardedEngine(CompiledEngine):
    """Compiles with bounds checks and Python's errors. Call `vet` before anything else."""

    hints: Hints = field(default_factory=dict)
    draws: bool = False  # whether a run may use `np.random` or `random`
    resets_anew: bool = False  # whether the agent's `reset` does, or changes a shared variable
    sources: dict[str, list[str]] = field(default_factory=dict)  # for workers that lack the files

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for file, lines in self.sources.items():
            linecache.cache[file] = sum(map(len, lines)), None, lines, file

    def new_program(self) -> Program:
        parts = leaves([self.agent, problem_of(self.env)])
        classes = {leaf for _, leaf in parts if isinstance(leaf, type)}
        names = {name for cls in classes for name in TRUST.dependencies(cls).names}
        return Program(TRUST, trusted=False, exact=bool(names & ROUNDING_SENSITIVE))

    def vet(self) -> None:
        """Compile, or raise a TypeError that says why that is impossible."""
        problem = users_problem(self.env)
        where = "" if problem is None else f" on {type(problem).__name__}"
        vet(_AgentTrial(self), self.name + where)

    def prepare(self, leader: Engine) -> None:
        """`vet` has compiled it already."""

    def compiled_run(self, states: np.ndarray) -> CompiledRun:
        return CompiledRun(self.new_run(states), self.program, self.hints)

    def drive(self, run: CompiledRun, *arguments: Any) -> CompiledRun:
        (report, start, stop, states, signal, pause), thread = arguments, thread_state()
        thread.reset_depth()
        if not self.draws:
            return super().drive(run, *arguments)
        problem_may_draw = not is_ours(problem_of(self.env))
        for i in range(start, stop):
            signal[RUN] = i
            # Compiled code cannot change a shared variable, but the agent's reset runs in Python.
            watched = self.resets_anew and self.runs  # which is 0 during the trial
            with self.watching(report, i, states[i], signal) if watched else nullcontext():
                with self.shared.seeding(states[i]) as seed:
                    if self.resets_anew:
                        seed("agent's reset")
                        run.release()
                        run = self.compiled_run(states[i])
                    if problem_may_draw:
                        seed("env's reset")
                        thread.take_over()
                        run.start(report, i, states, signal)
                    seed("pulls")
                    thread.take_over()
                run.fill(report, i, i + 1, states, signal, pause)
        return run


class _AgentTrial:
    """The start of an engine's first run."""

    advice = "a sum of NumPy booleans, a tie that rounding decides, or state kept outside the agent"

    def __init__(self, engine: GuardedEngine) -> None:
        self.engine, self.program = engine, engine.program
        self.pulls = min(engine.task.horizon, TRIAL_PULLS)
        # Whatever is recorded, the trial looks at it early.
        shapes, middle = engine.recording.shapes, (self.pulls + 1) // 2
        self.recording = Recording(tuple(sorted({1, middle, self.pulls})) if shapes else (), shapes)

    def run_in_python(self) -> Iterator[Hints]:
        engine = self.engine
        if not hasattr(engine.agent, "__dict__"):
            raise Refusal("its class has __slots__")
        first = self._numbers_after_reset()
        try:
            with engine.shared.kept():
                with engine.begun(engine.first_states) as run:
                    hints = _observed_types(run, self.program, engine.task.horizon)
                second = self._numbers_after_reset()
        except Refusal:
            raise
        except Exception as error:
            raise Engine.failure(engine, error, 0, new_signal()) from error
        for path, value in second.items():
            if value != first.get(path):
                raise Refusal(
                    f"reset gives {path} another value each time, and no seed reaches it: draw "
                    "from np.random or in act, and copy any array or list that is global"
                )
        yield hints
        short = self._short_engine()
        self.expected = short.blank(0, 1, 1, self.pulls)
        with engine.shared.kept(), short.begun(engine.first_states) as run:
            record(run, self.expected, 0, new_signal())
        self.expected_agent = run.agent

    def compile(self, hints: Hints) -> None:
        engine = self.engine
        engine.hints = hints
        engine.idle = [engine.first_run()]
        users = [cls.dependencies for cls in self.program.users_classes()]
        engine.draws = engine.resets_anew or any(code.draws() for code in users)
        codes = [function.__code__ for code in users for function in code.functions]
        files = {code.co_filename for code in codes if needs_source(code)}
        engine.sources = {file: linecache.getlines(file) for file in files}

    def run_compiled(self) -> list[str]:
        short, expected = self._short_engine(), self.expected
        report, states = short.blank(0, 1, 1, self.pulls), streams.states(short.seed, 0, 1)
        compiled = short.first_run() if self.recording.at else self.engine.idle[0]
        compiled = short.drive(compiled, report, 0, 1, states, new_signal(), go_on)
        names = list(_differences(compiled.native, compiled.run.agent, self.expected_agent, "self"))
        compiled.release()
        if not np.allclose(report.recorded, expected.recorded, equal_nan=True, **ROUNDING):
            names.append("what is recorded")
        same = np.isclose(report.curves, expected.curves, equal_nan=True, **ROUNDING).all(axis=0)
        return names[:3] if same.all() else [*names[:3], f"pull {same.argmin() + 1}"]

    def _short_engine(self) -> GuardedEngine:
        short = copy.copy(self.engine)
        short.recording, short.program = self.recording, self.program
        return short

    def _numbers_after_reset(self) -> dict[str, bytes]:
        """Also notes in the engine whether `reset` draws globally or changes a variable."""
        engine, number = self.engine, int | float | np.ndarray | np.generic
        with engine.shared.kept(), engine.shared.seeding(states := engine.first_states) as seed:
            seed("agent's reset")
            before = pickle.dumps(streams.global_states())
            variables = engine.shared.snapshot(engine.shared.variables).values()
            parts = leaves(engine.new_run(states).agent)
            draws = before != pickle.dumps(streams.global_states())
            engine.resets_anew = draws or any(saved.differs() for saved in variables)
        return {path: pickle.dumps(leaf) for path, leaf in parts if isinstance(leaf, number)}


def _observed_types(run: Run, program: Program, horizon: int) -> Hints:
    """The types that the attributes take during a run in Python.

    The run is longer while an attribute that a pull might assign is still None, empty or missing.
    """
    hints: Hints = {}
    run.world.start()
    for t in range(1, min(horizon, MAX_OBSERVED) + 1):
        run.pull()
        if t in (1, 17, 256, 1024, horizon, MAX_OBSERVED):
            found = NativeObject(run.agent, program, lent=run.rng).types
            if np.ndim(run.world.obs) and not program.exact:
                found = {key: _compiled_kind(kind) for key, kind in found.items()}
            if not is_ours(run.world.problem):
                found |= NativeObject(run.world.problem, program, lent=run.world.rng).types
            hints = merged(hints, found)
            if t >= 256 and not _has_unknown_types(hints, program):
                break
    return hints


def _has_unknown_types(hints: Hints, program: Program) -> bool:
    assigned = {name for cls in program.classes.values() for name in cls.assigned}
    clear = {name for (_, name), kind in hints.items() if with_default_types(kind) == kind}
    empty = any("undefined" in kind.name for kind in hints.values())
    return empty or bool(assigned - clear)


def _compiled_kind(kind: types.Type) -> types.Type:
    """Compiled code sees features as float64, and so what it derives from them."""
    if isinstance(kind, types.List | types.Array):
        return kind.copy(dtype=_compiled_kind(kind.dtype))
    if isinstance(kind, types.BaseAnonymousTuple):
        return types.BaseTuple.from_types(list(map(_compiled_kind, kind)))
    return types.float64 if kind == types.float32 else kind


def _differences(
    native: NativeObject, original: object, in_python: Any, path: str
) -> Iterator[str]:
    """The paths of the attributes whose compiled values differ from those in Python."""
    if isinstance(original, list) and isinstance(in_python, list):
        for i, (item, other) in enumerate(zip(original, in_python, strict=False)):
            yield from _differences(native, item, other, f"{path}[{i}]")
    elif isinstance(original, Pulls):
        return  # Python and compiled code keep delayed pulls in different attributes
    elif id(original) in native.objects:
        compiled = vars(native.read(original))
        for name, kind in native.objects[id(original)][0].fields.items():
            value, wanted = compiled.get(name), vars(in_python).get(name)
            if name.startswith("_") and isinstance(wanted, np.ndarray):
                continue  # scratch space, which only compiled code may write to
            if not is_readable(kind):
                yield from _differences(native, value, wanted, f"{path}.{name}")
            elif wanted is not None and (
                value is None
                or np.shape(value) != np.shape(wanted)
                or not np.allclose(value, np.asarray(wanted, complex), equal_nan=True, **ROUNDING)
            ):
                yield f"{path}.{name}"
