"""Vet a user's class: learn its types in Python, compile it, and compare a short run both ways."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np

from gym_bandits.compiler.core.kernels import compile_with_widening
from gym_bandits.compiler.core.layout import Hints, NativeObject
from gym_bandits.compiler.core.numba_types import unify
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.refusals import Refusal
from gym_bandits.problems.base import Problem
from gym_bandits.simulation.batch import Batch, GuardedBatch, problem_name
from gym_bandits.simulation.trust import TRUST

TRIAL_PULLS = 300
ROUNDING: Any = {"rtol": 1e-4, "atol": 1e-6}  # the step loop may compute with float32 features


class Trial(Protocol):
    """A short run of a user's class, which `vet` makes first in Python and then compiled."""

    program: Program
    advice: str  # what to look for if the results differ

    def run_in_python(self) -> Iterable[Hints]:
        """Keep the results, and yield the types of the attributes at several moments."""

    def compile(self, hints: Hints) -> None:
        """Compile for attributes of these types, or raise a Refusal."""

    def run_compiled(self) -> list[str]:
        """Return the places at which the results differ from Python's."""


def vet(trial: Trial, name: str) -> None:
    """Leave a trial compiled, or raise a TypeError that says why `name` cannot be."""
    with trial.program.explaining(name):
        hints: Hints = {}
        for found in trial.run_in_python():
            hints = merged(hints, found)
        compile_with_widening(trial.compile, hints)
        try:
            differences = trial.run_compiled()
        except Exception as error:
            raise Refusal(f"compiled, it raises {error!r}, which it does not in Python") from error
        if differences:
            raise Refusal(
                f"it gives another answer than in Python, at {', '.join(differences)}: "
                f"look for {trial.advice}"
            )


def merged(hints: Hints, more: Hints) -> Hints:
    """Types that hold the values of both. Where there is no such type, the earlier one stays."""
    known = more | hints
    return known | {key: unify(known[key], kind) or known[key] for key, kind in more.items()}


def vet_problem(problem: Problem, actions: Any, episode_length: int) -> Hints:
    """Return the hints for a GuardedBatch of a user's problem, or raise a TypeError."""
    trial = _ProblemTrial(problem, actions, episode_length)
    vet(trial, problem_name(problem))
    return trial.batch.how


class _ProblemTrial:
    """Random actions on a batch of one problem, for two episodes or more."""

    advice = "state kept outside the problem"

    def __init__(self, problem: Problem, actions: Any, episode_length: int) -> None:
        self.problem, self.actions = problem, actions
        self.episode_length = min(episode_length, TRIAL_PULLS // 2)
        self.program = Program(TRUST, trusted=False)
        self.expected: list[np.ndarray] = []

    def run_in_python(self) -> Iterator[Hints]:
        batch = Batch(*self._arguments(), how=False)
        for t, results in enumerate(self._steps(batch)):
            self.expected.append(results)
            if t.bit_count() <= 1:  # at 0 and at powers of two
                yield NativeObject(batch.problem(0), self.program).types
        if any(cls.dependencies.draws() for cls in self.program.users_classes()):
            raise Refusal("its copies would share np.random or random: draw from rng")

    def compile(self, hints: Hints) -> None:
        self.batch = GuardedBatch(*self._arguments(), hints)

    def run_compiled(self) -> list[str]:
        same = np.isclose(list(self._steps(self.batch)), self.expected, **ROUNDING).all(axis=1)
        return [] if same.all() else [f"step {same.argmin()}"]

    def _arguments(self) -> tuple[list[Problem], list[np.random.Generator], type]:
        return [copy.deepcopy(self.problem)], [np.random.default_rng(0)], self.actions.dtype

    def _steps(self, batch: Batch) -> Iterator[np.ndarray]:
        """Each step's observation, reward and regret."""
        rng = np.random.default_rng(1)
        for t in range(TRIAL_PULLS):
            action = np.array([self.actions.for_problem(self.actions.draw(rng))])
            pulls, resets = np.array([t > 0]), np.array([t % self.episode_length == 0])
            observation, _, reward, regret = batch.run(pulls, action, resets)
            yield np.concatenate([observation.ravel(), reward, regret])
