"""Many runs in one compiled call."""

from collections.abc import Callable

import numpy as np

from gym_bandits.compiler.core.fields import release
from gym_bandits.compiler.core.internals import sfc64_words
from gym_bandits.compiler.core.kernels import kernel
from gym_bandits.compiler.core.layout import Hints, NativeObject
from gym_bandits.compiler.core.program import Program
from gym_bandits.simulation import streams
from gym_bandits.simulation.measurements import NEXT, RUN, SLICE, STOP, Report, new_signal, record
from gym_bandits.simulation.run import Run
from gym_bandits.simulation.streams import AGENT, ENV, WORDS
from gym_bandits.simulation.trust import is_ours

NO_RUNS = Report.blank(0, 1, 1, 1, 1), 0, 0, streams.states(0, 0, 1), new_signal()


class CompiledRun:
    """A compiled copy of a run that has not started. One thread at a time restarts and runs it."""

    def __init__(self, run: Run, program: Program, hints: Hints) -> None:
        parts = () if program.trusted else (run.agent, run.actions, run.world.problem)
        self.run, self.native = (
            run,
            NativeObject(run, program, hints, trusted=filter(is_ours, parts)),
        )
        self.block = self.native.memory, self.native.memory.copy(), self.native.owned
        self.live = tuple(map(sfc64_words, (run.world.rng, run.rng)))
        self.kernel = kernel(simulate, self.native, self.block, self.live, *NO_RUNS)

    def fill(
        self,
        report: Report,
        start: int,
        stop: int,
        states: np.ndarray,
        signal: np.ndarray,
        pause: Callable[[], None],
    ) -> None:
        """Make runs as `Engine.fill` does."""
        own = self.native.address, self.block, self.live
        while not self.kernel(*own, report, start, stop, states, signal):
            start = int(signal[RUN])
            pause()

    def start(self, report: Report, i: int, states: np.ndarray, signal: np.ndarray) -> None:
        """Reset the problem for a run, and pause before its first pull."""
        size, signal[SLICE] = signal[SLICE], -1
        self.kernel(self.native.address, self.block, self.live, report, i, i + 1, states, signal)
        signal[SLICE] = size

    def release(self) -> None:
        """Free the arrays that the last run allocated."""
        if len(self.native.owned):
            self.kernel(self.native.address, self.block, self.live, *NO_RUNS)


def simulate(
    run: Run,
    block: tuple[np.ndarray, np.ndarray, np.ndarray],
    live_states: tuple[np.ndarray, np.ndarray],
    report: Report,
    start: int,
    stop: int,
    states: np.ndarray,
    signal: np.ndarray,
) -> bool:
    """Make the runs from `start` to `stop`, and return False if one of them has paused.

    If there are none, only free the last run's arrays.
    """
    memory, fresh, owned = block
    for i in range(start, max(stop, start + 1)):
        if not signal[NEXT]:
            for word in owned:
                release(memory[word])
            for word in range(len(memory)):
                memory[word] = fresh[word]
            if i == stop or signal[STOP]:
                return True
            for stream in (ENV, AGENT):
                for word in range(WORDS):
                    live_states[stream][word] = states[i, stream, word]
                live_states[stream][WORDS] = 0
        if not record(run, report, i, signal):
            return False
    return True
