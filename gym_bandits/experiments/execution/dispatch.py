"""Send each agent's runs to the right workers, under one progress bar."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from gym_bandits.compiler.availability import may_compile
from gym_bandits.experiments.execution.checkpoint import Checkpoints, Parts
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.job import Job, Options, naming
from gym_bandits.experiments.execution.schedule import Progress, run_all
from gym_bandits.experiments.execution.workers import Processes, Threads, Workers

CLUSTER_WORKERS = 64  # how many an executor is taken to have, unless `workers` says
GUARD = (
    "Workers that are spawned, as on Windows and macOS, import your script again: make the pool "
    'and call compare under `if __name__ == "__main__":`. Or did one run out of memory?'
)


def dispatch(jobs: list[Job], options: Options, saved: Checkpoints) -> None:
    """Fill every job's ledgers. Workers go on to the next job while others finish this one."""
    parts = [part for job in jobs for part in job.parts]
    replays = [part for checkpoint in saved.all for part in checkpoint.replays()]
    job_of = {id(engine): job for job in jobs for engine, _ in job.parts}

    def error_context(engine: Engine) -> contextlib.AbstractContextManager[None]:
        return naming(job_of[id(engine)].point)

    def could_be_faster(engine: Engine) -> bool:
        """Our own agents are in the step loop only if compiling is impossible."""
        is_network = type(engine.agent).__module__.endswith((".sb3", ".training"))
        return job_of[id(engine)].could_compile and not (engine.ours or is_network)

    executor, workers = options.executor, options.workers
    local = executor is None or isinstance(executor, ThreadPoolExecutor)
    # Compile here, where Ctrl-C can interrupt it. Similar engines in a sweep share the kernel.
    leaders: dict[Any, Engine] = {}
    for engine in [engine for engine, ledger in [*replays, *parts] if local and ledger.gaps()]:
        kind = engine.name, type(engine), type(engine.agent), type(engine.env)
        with error_context(engine):
            engine.prepare(leaders.setdefault(kind, engine))
    done = sum(ledger.finished * engine.task.horizon for engine, ledger in parts)
    left = sum((b - a) * e.task.horizon for e, each in replays + parts for a, b in each.gaps())
    with contextlib.ExitStack() as stack:
        progress = Progress(done + left, done, options.progress)
        stack.callback(progress.close)
        fast = slow = Workers(progress.show)
        if executor is not None:
            fast = slow = (Threads if local else Processes)(executor, workers or CLUSTER_WORKERS)
        elif (workers := workers or usable_cores()) > 1:
            fast = Threads(stack.enter_context(ThreadPoolExecutor(workers)), workers)

        def run(parts: Parts) -> None:
            compiled = [part for part in parts if part[0].compiled]
            run_all(compiled, fast, progress, saved.save_if_due, error_context)
            others = [part for part in parts if not part[0].compiled]
            overlapping = [part for part in others if part[0].overlaps]
            run_all(overlapping, fast, progress, saved.save_if_due, error_context)
            stepped = [part for part in others if not part[0].overlaps]
            names = {engine.name: None for engine, _ in stepped if could_be_faster(engine)}
            if names and may_compile():
                progress.hint_if_slow(
                    f"{', '.join(names)}: in the step loop. compiled=True is usually far faster."
                )
            run_all(stepped, slow, progress, saved.save_if_due, error_context)

        try:
            for checkpoint in saved.all:
                checkpoint.verify(run)
            run(parts)
        except BrokenProcessPool as error:
            raise BrokenProcessPool(f"{error} {GUARD}") from error


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
