"""The process that checks one file. It watches its own limits, so that it can name the line."""

import contextlib
import dataclasses
import faulthandler
import json
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from .checks.submission import Submission
from .judging import WHILE_LOADING, judge, own_frames, place
from .running import ENDLESS, IMPORTS, READY, WAITING, WHOLE_CHECK, Entry, Worker
from .sandbox import lower_limit
from .verdict import FAILED, Verdict

TICK = 0.05
RESERVE = 64 * 2**20  # bytes for wording an error, after a student's code has used all the rest


class Parent:
    """The pipes to and from the process that started this one. Whatever is printed is dropped."""

    def __init__(self) -> None:
        self.incoming, self.outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for stream in 0, 1:
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        self.is_awaited = False
        self.lock = threading.RLock()

    def receive(self) -> Any:
        self.is_awaited = True
        self.incoming.peek(1)
        self.is_awaited = False
        return pickle.load(self.incoming)

    def write(self, line: bytes) -> None:
        with self.lock:
            self.outgoing.write(line)
            self.outgoing.flush()

    def send(self, message: object) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def finish(self, verdict: Verdict) -> NoReturn:
        with self.lock:
            self.send(dataclasses.asdict(verdict))
            os._exit(0)  # without waiting for any thread that the student started


def main() -> None:
    """Receive an entry, and answer with its verdict."""
    sys.dont_write_bytecode = True
    parent = Parent()
    entry, seconds, megabytes, parent_id = parent.receive()
    if entry.referee:
        _referee(entry, seconds, megabytes, parent)
    work = Submission(entry.path)
    work.cells, work.receive, work.send = entry.cells, parent.receive, parent.send
    if sys.platform == "linux":  # macOS ignores this limit, and Windows has none like it
        import resource

        # If the whole container runs out of memory, the kernel should kill this process first.
        with contextlib.suppress(OSError):  # some containers do not allow it
            Path("/proc/self/oom_score_adj").write_text("1000")
        work.lift_memory_limit = [bytes(RESERVE)].clear
        lower_limit(resource.RLIMIT_DATA, megabytes * 2**20 + RESERVE)
    if entry.sandbox:
        entry.sandbox.enter()
    log = os.dup(2)  # which keeps our own errors and a crash's stack
    faulthandler.enable(log)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, log, chain=True)
    _ = entry.exercise.check  # loaded while an error can only be ours or the instructor's
    # A thread demands the GIL only after this long without seeing it released. NumPy releases
    # and retakes it so often that, at the default 5 ms, the watcher can starve for a second.
    sys.setswitchinterval(1e-6)
    arguments = work, parent, seconds, log, parent_id
    threading.Thread(target=_watch, args=arguments, daemon=True).start()
    parent.write(READY)
    os.dup2(1, 2)
    sys.path.append(str(entry.path.parent))  # last, so that a stray random.py shadows nothing
    random.seed(0)  # even code that ignores rng gets the same verdict every time
    np.random.seed(0)  # noqa: NPY002
    parent.finish(judge(entry.exercise, work))


def _referee(entry: Entry, seconds: float, megabytes: int, parent: Parent) -> NoReturn:
    """Hold a tournament's env here, and start another worker for the student's code."""
    assert entry.referee is not None

    def exit_with_parent() -> None:
        os.read(parent.incoming.fileno(), 1)  # which returns when the pipe closes
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    parent.write(READY)
    player = Worker(dataclasses.replace(entry, referee=None), seconds, megabytes)
    with contextlib.closing(player):
        player.start()
        verdict = entry.referee(player)
    parent.finish(verdict)


def _watch(work: Submission, parent: Parent, seconds: float, log: int, parent_id: int) -> None:
    """End the check when one call of the student's code, or all of them, use too much CPU time.

    Code that sleeps uses none, so the ticks in which nothing ran are counted too.
    """
    main_thread = threading.main_thread().ident or 0
    call, round_, so_far = None, work.round, _cpu_time()
    in_call = in_all = in_imports = waited = 0.0
    while True:
        if sys.platform != "win32" and os.getppid() != parent_id:
            os.killpg(0, signal.SIGKILL)  # the command was killed, so nobody else will tidy up
        stack = list(traceback.walk_stack(sys._current_frames()[main_thread]))
        own = own_frames(stack, work)  # innermost first
        so_far += (used := _cpu_time() - so_far)
        idle = TICK if used < TICK / 100 else 0.0
        if work.round != round_:
            round_, in_all, waited = work.round, 0.0, 0.0
        # Importing a library such as SciPy can take seconds, which are not the student's.
        library = stack[: stack.index(own[0])] if own else stack
        importing = any(frame.f_code.co_name == "_find_and_load" for frame, _ in library)
        _die_after(IMPORTS if importing else seconds + 5 * TICK, log)
        if importing and in_imports < IMPORTS:
            in_imports += used + idle
        elif not parent.is_awaited:
            in_all, waited = in_all + used, waited + idle
            if own:
                in_call = in_call + used if own[-1][0] is call else 0.0
                call = own[-1][0]
        got, case = "", work.case
        if in_call > seconds:
            got, hint = f"Still running after {seconds:g} s", ENDLESS
        elif in_all > WHOLE_CHECK * seconds:
            got, case = f"Unfinished after {WHOLE_CHECK * seconds:g} s", ""  # no one case's fault
            hint = "Your code is too slow for the limit that --seconds sets."
            hint = f"{hint} {work.hint_if_slow}".strip()
        elif waited > WAITING * seconds:
            got = f"Still waiting after {WAITING * seconds:g} s"
            hint = "Your code sleeps, or waits for something. Remove that call."
        if got:
            if own:
                got += f", at {place(own[0][0].f_code.co_filename, own[0][1])}"
            hint += "" if work.case else f" {WHILE_LOADING}"
            parent.finish(Verdict(FAILED, case, got=got, hint=hint, note=" ".join(work.notes)))
        time.sleep(TICK)


def _cpu_time() -> float:
    """The CPU time of all threads except the calling one."""
    return time.process_time() - time.thread_time()


def _die_after(seconds: float, log: int) -> None:
    """Restart a timer that kills the process, in case C code blocks the watching thread."""
    if sys.platform == "win32":  # which has no timer of CPU time
        faulthandler.dump_traceback_later(WAITING * seconds, exit=True, file=log)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


if __name__ == "__main__":
    main()
