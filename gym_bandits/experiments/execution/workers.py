"""Where tasks run: in the calling thread, in other threads, or in other processes."""

import _thread
import atexit
import contextlib
import os
import pickle
import tempfile
import threading
import time
import uuid
import weakref
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from multiprocessing import active_children
from pathlib import Path

import cloudpickle
import numpy as np

from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.simulation import streams
from gym_bandits.simulation.measurements import SLICE, STOP, Report, new_signal

# A run in the calling thread first pauses after this many pulls, and then about this often.
FIRST_SLICE, SLICE_SECONDS = 8, 0.1
SMALL = 100_000  # bytes of an engine that are cheaper to send every time than to ask for
MAX_SENDING = 50e6  # bytes of larger engines under way, after which tasks ask again later


class Workers:
    """Runs tasks in the calling thread, where breakpoints, prints and Ctrl-C work as usual."""

    capacity = 1  # tasks under way at once
    span = 1  # the most shards in a task

    def __init__(self, show_progress: Callable[[], None]) -> None:
        self.show_progress = show_progress

    def submit(
        self, engine: Engine, first: int, stop: int, signal: np.ndarray, again: bool
    ) -> "Future[Report | None]":
        """Start a task. Its result is None if it has to be submitted `again`."""
        signal[SLICE], last = FIRST_SLICE, time.perf_counter()

        def pause() -> None:
            """Compiled code returns here so that Python can handle Ctrl-C and draw the bar."""
            nonlocal last
            growth = min(8, SLICE_SECONDS / (time.perf_counter() - last + 1e-9))
            signal[SLICE] = max(1, int(signal[SLICE] * growth))
            self.show_progress()
            last = time.perf_counter()

        future: Future[Report | None] = Future()
        future.set_result(engine.work(first, stop, signal, pause))
        return future

    def stop(self, running: int) -> None:
        """End the tasks that cannot see their signal."""


class Threads(Workers):
    span = 8

    def __init__(self, executor: Executor, workers: int) -> None:
        self.executor = executor
        self.capacity = 3 * workers  # so that no thread waits for the next task

    def submit(
        self, engine: Engine, first: int, stop: int, signal: np.ndarray, again: bool
    ) -> "Future[Report | None]":
        return self.executor.submit(engine.work, first, stop, signal)


class Processes(Threads):
    """Any other executor. A large engine, as with a table of data, is sent when a worker asks."""

    span = 16

    def __init__(self, executor: Executor, workers: int) -> None:
        super().__init__(executor, workers)
        self.pickles: dict[int, tuple[str, bytes]] = {}
        self.sending: list[Future[Report | None]] = []
        self.halt = _unused_file()

    def stop(self, running: int) -> None:
        """A task that a pool has queued cannot be cancelled, so workers look out for a file."""
        atexit.register(self.halt.unlink, missing_ok=True)
        self.halt.touch()
        self.halt = _unused_file()
        # Ctrl-C kills a pool's idle workers, one of them perhaps with the queue's lock. The rest
        # would wait for it for ever, unless the pool sees the deaths, as it does while it has work.
        if isinstance(self.executor, ProcessPoolExecutor) and len(active_children()) > running:
            with contextlib.suppress(RuntimeError):  # it has seen them, or was shut down
                self.executor.submit(time.sleep, 0.3)

    def submit(
        self, engine: Engine, first: int, stop: int, signal: np.ndarray, again: bool
    ) -> "Future[Report | None]":
        if id(engine) not in self.pickles:
            try:
                with engine.shared.in_place():
                    data = cloudpickle.dumps(engine)  # which also takes classes from notebooks
            except (TypeError, pickle.PicklingError) as error:
                raise TypeError(
                    f"{engine.name} or its env cannot be sent to a worker: {error}"
                ) from error
            self.pickles[id(engine)] = uuid.uuid4().hex, data
            _ORIGINALS[os.getpid(), self.pickles[id(engine)][0]] = engine
        key, data = self.pickles[id(engine)]
        self.sending = [future for future in self.sending if not future.done()]
        task = first, stop, str(self.halt), uuid.uuid4().hex
        if len(data) > SMALL and not (again and len(self.sending) * len(data) < MAX_SENDING):
            return self.executor.submit(_work, key, None, *task)
        self.sending.append(self.executor.submit(_work, key, data, *task))
        return self.sending[-1]


def _unused_file() -> Path:
    return Path(tempfile.gettempdir(), f"gym-bandits-halt-{uuid.uuid4().hex}")


_ENGINES: dict[str, Engine] = {}  # a worker's latest
# For a worker in this very process, where loading a class would cut it off from its globals.
_ORIGINALS = weakref.WeakValueDictionary[tuple[int, str], Engine]()


def _work(
    key: str, data: bytes | None, first: int, stop: int, halt: str, task: str
) -> Report | None:
    """`halt` is the file that ends the job. `task` is unique, since Dask merges equal calls."""
    if os.path.exists(halt):
        return None
    engine = _ORIGINALS.get((os.getpid(), key)) or _ENGINES.get(key)
    if engine is None:
        if data is None:
            return None
        with streams.TURN:  # loading a class again changes it
            if len(_ENGINES) >= 4:
                del _ENGINES[next(iter(_ENGINES))]
            engine = _ENGINES[key] = pickle.loads(data)
    signal, over = new_signal(), threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()

    def watch() -> None:
        while not signal[STOP] and not over.wait(0.1):
            signal[STOP] = os.path.exists(halt)
        if signal[STOP] and in_main_thread:
            _thread.interrupt_main()  # the compiler does not look at the signal

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        report = engine.work(first, stop, signal)
    finally:
        over.set()
        watcher.join()
    return None if signal[STOP] else report  # whose last run was cut short
