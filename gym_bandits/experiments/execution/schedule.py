"""Hand out runs until every ledger is full, and show the progress."""

import heapq
import logging
import sys
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.workers import Workers
from gym_bandits.experiments.results.shards import Ledger
from gym_bandits.simulation.measurements import PULLS, STOP, Report, new_signal

MAX_WAITING = 64e6  # bytes of reports that may wait for a slower task
BAR_AFTER = 1.0  # seconds
HINT_AFTER = 5.0


def someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Counts the pulls of all tasks, including those of the runs in progress."""

    def __init__(self, total: int, done: int, shown: bool | None) -> None:
        self.total, self.done, self.started = total, done, time.monotonic()
        self.shown = someone_is_watching() if shown is None else shown
        self.signals: dict[int, np.ndarray] = {}
        self.hint: tuple[float, str] | None = None
        self.bar: Any = None

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def watch(self, signal: np.ndarray) -> None:
        self.signals[id(signal)] = signal

    def settle(self, signal: np.ndarray, pulls: int) -> None:
        del self.signals[id(signal)]
        self.done += pulls

    def hint_if_slow(self, message: str) -> None:
        self.hint = time.monotonic() + HINT_AFTER, message

    def _count(self) -> int:
        return self.done + sum(int(signal[PULLS]) for signal in list(self.signals.values()))

    def show(self) -> None:
        if self.hint and time.monotonic() > self.hint[0]:
            if self.bar is not None:
                self.bar.clear()
            logging.getLogger("gym_bandits").warning(self.hint[1])
            self.hint = None
        if self.bar is None and self.shown and time.monotonic() > self.started + BAR_AFTER:
            self.bar = self._new_bar()
        if self.bar is not None and (step := self._count() - self.bar.n) > 0:
            self.bar.update(step)

    def _new_bar(self) -> Any:
        from tqdm import tqdm  # the text bar, since a notebook may lack widgets

        class Bar(tqdm):
            monitor_interval = 0  # or tqdm starts a thread

        style = {"unit": " pulls", "unit_scale": True, "leave": False, "miniters": 1}
        return Bar(total=self.total, initial=self._count(), **style)


class Range(NamedTuple):
    """Runs of one agent that are still to do."""

    agent: int
    first: int
    stop: int
    again: bool = False


def run_all(
    jobs: list[tuple[Engine, Ledger]],
    workers: Workers,
    progress: Progress,
    tick: Callable[[], None],
    error_context: Callable[[Engine], AbstractContextManager[None]],
) -> None:
    """Fill the ledgers. `tick` is called often, and only while they are consistent."""
    todo = [Range(agent, *gap) for agent, (_, ledger) in enumerate(jobs) for gap in ledger.gaps()]
    # Only the latest pace counts, since a worker's first task also has to load or compile.
    paces = [ledger.runs for _, ledger in jobs]
    running: dict[Future[Report | None], tuple[Range, np.ndarray]] = {}
    backlog = dict[int, int]()  # the bytes of reports that wait, for the agents that have any
    try:
        while todo or running:
            capacity = workers.capacity if sum(backlog.values()) <= MAX_WAITING else 1
            while todo and len(running) < capacity:
                engine, ledger = jobs[todo[0].agent]
                # Runs that wait for a network overlap best one to a task.
                pace = 1 if engine.overlaps and not engine.compiled else paces[todo[0].agent]
                task, signal = _take(todo, ledger.shard, pace, workers), new_signal()
                progress.watch(signal)
                with error_context(engine):
                    future = workers.submit(engine, task.first, task.stop, signal, task.again)
                running[future] = task, signal
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                task, signal = running.pop(future)
                engine, ledger = jobs[task.agent]
                with error_context(engine):
                    report = future.result()
                done = 0 if report is None else len(report.totals)
                progress.settle(signal, done * engine.task.horizon)
                if report is None:
                    heapq.heappush(todo, task._replace(again=True))
                    continue
                engine.note_compile_errors(report.compile_errors)
                ledger.add(report)
                backlog[task.agent] = len(ledger.waiting) * ledger.moments.nbytes
                if not ledger.waiting:
                    del backlog[task.agent]
                paces[task.agent] = report.pace
                if task.first + done < task.stop:
                    heapq.heappush(todo, Range(task.agent, task.first + done, task.stop))
                elif ledger.next == ledger.runs:
                    engine.rest()
            progress.show()
            tick()
    except BaseException:
        for future, (_, signal) in running.items():
            signal[STOP] = 1
            future.cancel()
        workers.stop(len(running))
        raise


def _take(todo: list[Range], shard: int, pace: int, workers: Workers) -> Range:
    """Cut a task off the earliest range. One that starts inside a shard stays inside it.

    Tasks shrink towards the end of the range, so that all workers finish together.
    """
    whole = heapq.heappop(todo)
    shards = min(
        workers.span, pace // shard, (whole.stop - whole.first) // shard // workers.capacity
    )
    stop = min(whole.stop, whole.first + (shards * shard or min(shard, pace)))
    if whole.first % shard:
        stop = min(stop, (whole.first // shard + 1) * shard)
    if stop < whole.stop:
        heapq.heappush(todo, whole._replace(first=stop))
    return whole._replace(stop=stop)
