"""Many copies of one problem, stepped by one compiled call."""

import copy
import functools
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gym_bandits.agents.support.observations import store
from gym_bandits.compiler.availability import can_compile, describe, warn_of_failure
from gym_bandits.problems.base import Problem, nested
from gym_bandits.simulation.trust import TRUST, is_ours, leaves

NOW, BEFORE_RESET = 0, 1


class Slot:
    """One problem and its generator."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng


class NoRows:
    """Copies nothing. Compiled code must not mention a method that the problem lacks."""

    def copy(self, problem: Any, table: np.ndarray, row: int) -> None:
        pass


class MaskRows:
    def copy(self, problem: Any, table: np.ndarray, row: int) -> None:
        store(table, row, problem.action_mask())


class FeedbackRows:
    def copy(self, problem: Any, table: np.ndarray, row: int) -> None:
        store(table, row, problem.feedback())


class Slots:
    """The object that is compiled."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self.masks = MaskRows() if slots[0].problem.has_mask else NoRows()
        self.feedback = FeedbackRows() if slots[0].problem.has_feedback else NoRows()


def step_all(
    batch: Slots,
    pulls: np.ndarray,
    actions: np.ndarray,
    resets: np.ndarray,
    observations: np.ndarray,
    before_reset: np.ndarray,
    rewards: np.ndarray,
    regrets: np.ndarray,
    masks: np.ndarray,
    arm_rewards: np.ndarray,
) -> None:
    for i in range(len(pulls)):
        slot = batch.slots[i]
        if pulls[i]:
            rewards[i], regrets[i] = slot.problem.pull(actions[i], slot.rng)
        if resets[i]:
            store(before_reset, i, slot.problem.observe())
            batch.masks.copy(slot.problem, masks[BEFORE_RESET], i)
            batch.feedback.copy(slot.problem, arm_rewards[BEFORE_RESET], i)
            slot.problem.reset(slot.rng)
        store(observations, i, slot.problem.observe())
        batch.masks.copy(slot.problem, masks[NOW], i)
        batch.feedback.copy(slot.problem, arm_rewards[NOW], i)


class Batch:
    """Steps several problems. Each draws from its generator in `rngs`, as a single env would.

    The step runs in Python if the problem is a user's or is patched, if numba is missing or
    switched off, and, with a warning, if the compiler fails.

    Args:
        action_type: The dtype of one action, which has a shape if an action is an array.
        how: Whether to compile.
        required: Raise the compiler's error if it fails, instead of warning.

    Attributes:
        masks, arm_rewards: What the last `run` left, at `NOW` and at `BEFORE_RESET`: a row for
            each problem, which is empty if it has no mask or no feedback.
    """

    def __init__(
        self,
        problems: list[Problem],
        rngs: list[np.random.Generator],
        action_type: DTypeLike,
        how: Any = True,
        required: bool = False,
    ) -> None:
        self._action_type, first = np.dtype(action_type), np.asarray(problems[0].observe())
        self._observations = (len(problems), *first.shape), first.dtype
        self.how, self._required = how, required
        problem: Any = problems[0]
        n = len(problems)
        n_masked = len(problem.action_mask()) if problem.has_mask else 0
        self.masks = np.zeros((2, n, n_masked), np.int8)
        self.arm_rewards = np.zeros((2, n, len(problem.feedback()) if problem.has_feedback else 0))
        self._build(problems, rngs)

    def _build(self, problems: list[Problem], rngs: list[np.random.Generator]) -> None:
        slots = Slots(list(map(Slot, problems, rngs)))
        nothing = np.zeros(len(problems), bool)
        self._native, self._call = self._compile(slots, self._arguments(nothing, None, nothing))
        self._problems, self.rngs = problems, rngs
        # `run` compares these at every step, to notice a method that was patched meanwhile.
        classes = (leaf for _, leaf in leaves(problems[0]) if isinstance(leaf, type))
        bases = (base for cls in classes for base in cls.__mro__[:-1])
        self._classes = list(map(vars, dict.fromkeys(bases)))
        self._as_built = [members.copy() for members in self._classes]

    def _compile(self, slots: Slots, examples: tuple[np.ndarray, ...]) -> tuple[Any, Any]:
        """Return the compiled object, or None, and the function that makes a step."""
        problem = slots.slots[0].problem
        if self.how and is_ours(problem) and can_compile(required=False):
            try:
                from gym_bandits.compiler.core.kernels import kernel
                from gym_bandits.compiler.core.layout import NativeObject
                from gym_bandits.compiler.core.program import Program

                native = NativeObject(slots, Program(TRUST, trusted=True))
                step = kernel(step_all, native, *examples)
                return native, functools.partial(step, native.address)
            except Exception as error:
                if self._required:
                    raise
                warn_of_failure("The vector env", describe(error))
                self.how = False
        return None, functools.partial(step_all, slots)

    def __reduce__(self) -> tuple[Any, ...]:
        problems = [self.problem(i) for i in range(len(self.rngs))]
        return type(self), (problems, self.rngs, self._action_type, self.how)

    def problem(self, i: int) -> Problem:
        """A copy of the i-th problem as it stands now."""
        if not self._native:
            return copy.deepcopy(self._problems[i])
        from gym_bandits.compiler.core.reading import read_whole

        return read_whole(self._native, self._problems[i])

    def draw_from(self, rngs: list[np.random.Generator]) -> None:
        """Continue with these generators. This takes as long as making the batch."""
        self._build([self.problem(i) for i in range(len(rngs))], rngs)

    def run(
        self, pulls: np.ndarray, actions: np.ndarray | None, resets: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Pull in some problems, on checked actions, and then reset some.

        `pulls` and `resets` are contiguous masks of the problems.
        Returns the observations, those that came before a reset, the rewards and the regrets.
        """
        if self._classes != self._as_built:
            self.draw_from(self.rngs)
        arguments = self._arguments(pulls, actions, resets)
        self._call(*arguments)
        return arguments[3:7]

    def _arguments(
        self, pulls: np.ndarray, actions: np.ndarray | None, resets: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        if actions is None:
            actions = np.zeros(len(pulls), self._action_type)
        observations = np.empty(*self._observations), np.empty(*self._observations)
        return (
            *(pulls, actions.astype(self._action_type.base, order="C"), resets, *observations),
            *(np.zeros(len(pulls)), np.zeros(len(pulls)), self.masks, self.arm_rewards),
        )


class GuardedBatch(Batch):
    """A batch of a user's problem, compiled with bounds checks and Python's errors.

    Its `how` holds the types of the problem's attributes, from `trial.vet_problem`.
    """

    def _compile(self, slots: Slots, examples: tuple[np.ndarray, ...]) -> tuple[Any, Any]:
        from gym_bandits.compiler.core.kernels import compile_with_widening, kernel
        from gym_bandits.compiler.core.layout import Hints, NativeObject
        from gym_bandits.compiler.core.program import Program
        from gym_bandits.compiler.core.reading import release_all
        from gym_bandits.compiler.user_code.global_generators import thread_state

        program, attempts = Program(TRUST, trusted=False), []

        def attempt(hints: Hints) -> None:
            attempts.append(NativeObject(slots, program, hints))
            kernel(step_all, attempts[-1], *examples)

        with program.explaining(problem_name(slots.slots[0].problem)):
            self.how = compile_with_widening(attempt, self.how)
        native = attempts.pop()
        step, block = kernel(step_all, native, *examples), (native.memory, native.owned)
        free = kernel(release_all, native, *block)
        weakref.finalize(native, free, native.address, *block).atexit = False

        def call(*arguments: np.ndarray) -> None:
            thread_state().reset_depth()
            step(native.address, *arguments)

        return native, call


def problem_name(problem: Problem) -> str:
    """The name of the user's class inside our wrappers."""
    return type(nested(problem)[-1]).__name__
