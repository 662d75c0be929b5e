"""Check each file in a process of its own, several at a time.

A worker receives pickles on its standard input, and answers in lines of JSON. Once a student's code
has started there, nothing that the worker sends is trusted.
"""

import contextlib
import dataclasses
import json
import math
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import cloudpickle

from . import sandbox
from .judging import Examination, place
from .sandbox import Sandbox
from .verdict import FAILED, STATUSES, Verdict, printable

READY = b"The worker is ready.\n"
ENDLESS = "An endless loop? Make sure that something inside the loop can end it."
WHOLE_CHECK = 5  # times the limit for one call, in CPU time like that
WAITING = 15  # times the same limit, on the clock, for code that uses no CPU
IMPORTS = 60  # seconds
MAX_MESSAGE_BYTES = 10**7
MAX_TEXT = 2000  # characters in each part of a verdict

ENVIRONMENT = {
    "MPLBACKEND": "Agg",  # so that plt.show() does not wait
    "OMP_NUM_THREADS": "1",  # each thread's buffers would count against the memory limit
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


@dataclasses.dataclass(frozen=True)
class Entry:
    """An exercise with the file to run, or else with the verdict that needs no run.

    Attributes:
        exercise: What to check.
        path: The file.
        verdict: The verdict, if it is known already.
        note: Which file was chosen, if there was a choice.
        needs_review: Whether work was handed in that only a person can find or choose between.
        cells: The file's code, so that the worker need not read a notebook's outputs.
        sandbox: Where the code is confined, if it is.
        referee: In a tournament, what plays against the worker, from a process of its own.
    """

    exercise: Examination
    path: Path | None = None
    verdict: Verdict | None = None
    note: str = ""
    needs_review: bool = False
    cells: list[str] | None = None
    sandbox: Sandbox | None = None
    referee: Callable[["Worker"], Verdict] | None = None

    def confined(self, folder: Path, common: Sandbox | None) -> "Entry":
        """This entry in a sandbox, where it can also read its student's folder."""
        if common is None or self.path is None:
            return self
        if not self.path.resolve().is_relative_to(folder.resolve()):
            hint = f"{self.path.name} is a link out of the student's folder. Hand in the file."
            return Entry(self.exercise, verdict=Verdict(FAILED, hint=hint), needs_review=True)
        own = dataclasses.replace(common, readable=(folder.resolve(), *common.readable))
        return dataclasses.replace(self, sandbox=own)


def check_seconds(seconds: float) -> None:
    if not seconds > 0:  # NaN is within any range that an option can have
        raise ValueError(f"--seconds must be above 0, got {seconds}.")


def run_checks(
    entries: Sequence[Entry],
    seconds: float,
    megabytes: int,
    on_done: Callable[[], object] = lambda: None,
    timeout: float = math.inf,
) -> list[Verdict]:
    """A verdict for each entry, within `timeout` seconds each. No process outlives this call."""
    check_seconds(seconds)
    stopping = threading.Event()

    def examine(entry: Entry) -> Verdict:
        if entry.verdict is not None:
            return entry.verdict
        with contextlib.closing(Worker(entry, seconds, megabytes, timeout, stopping)) as worker:
            worker.start()
            verdict = worker.verdict(worker.receive())
        return dataclasses.replace(verdict, note=f"{verdict.note} {entry.note}".strip())

    # More than the cores, since code that sleeps holds its place for a long time.
    pool = ThreadPoolExecutor(min(max(4, os.cpu_count() or 1), 8))
    try:
        futures = [pool.submit(examine, entry) for entry in entries]
        for future in as_completed(futures):
            future.result()
            on_done()
        return [future.result() for future in futures]
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


class Worker:
    """The process of one entry. It is killed when it is late, or when `stopping` is set."""

    def __init__(
        self,
        entry: Entry,
        seconds: float,
        megabytes: int,
        timeout: float = math.inf,
        stopping: threading.Event | None = None,
    ) -> None:
        assert entry.path is not None
        self.path, self.seconds, self.megabytes = entry.path.absolute(), seconds, megabytes
        self.entry, self.is_referee = (
            dataclasses.replace(entry, path=self.path),
            bool(entry.referee),
        )
        # The worker watches its own limits. This one is for code that slips past them.
        longest = math.inf if self.is_referee else 5 * IMPORTS + 20 * WHOLE_CHECK * seconds
        self.timeout, self.is_late = min(timeout, longest), False
        self.restart_clock()
        self.scratch = tempfile.TemporaryDirectory(
            prefix="gym-bandits-", ignore_cleanup_errors=True
        )
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        is_confined = entry.sandbox and not self.is_referee
        inherited = sandbox.environment(Path(self.scratch.name)) if is_confined else os.environ
        self.process: Any = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            cwd=self.scratch.name,  # files that the student's code writes do not litter
            env={**inherited, **ENVIRONMENT, "TMPDIR": self.scratch.name},
            start_new_session=True,  # a group, so that what it starts can be ended with it
        )
        self.guard = threading.Thread(target=self._guard, args=[stopping or threading.Event()])
        self.guard.start()

    def restart_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    def _guard(self, stopping: threading.Event) -> None:
        while self.process.poll() is None and not self.is_late and not stopping.wait(0.02):
            self.is_late = time.monotonic() > self.deadline
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):  # all gone already
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()

    def start(self) -> None:
        """Send the job, and wait until the worker is about to run the student's code."""
        self.send((self.entry, self.seconds, self.megabytes, os.getpid()), cloudpickle.dumps)
        self._flush()
        if not any(line.endswith(READY) for line in self.process.stdout) and not self.is_late:
            raise OSError(
                f"The checker could not start, which is no student's fault:\n{self._log()}"
            )

    def send(self, message: object, dumps: Callable[[object], bytes] = pickle.dumps) -> None:
        with contextlib.suppress(OSError):  # it has ended, which `receive` will find
            self.process.stdin.write(dumps(message))

    def _flush(self) -> None:
        with contextlib.suppress(OSError):
            self.process.stdin.flush()

    def receive(self) -> Any:
        """The worker's next message, or None if it has ended or sent nonsense."""
        self._flush()
        try:
            return json.loads(
                self.process.stdout.readline(-1 if self.is_referee else MAX_MESSAGE_BYTES)
            )
        except (ValueError, RecursionError):
            return None

    def verdict(self, message: Any) -> Verdict:
        """The verdict in the worker's last message, or else the reason why there is none."""
        if self.is_referee:
            if message is None:
                raise OSError(
                    f"The env's process ended, which is no student's fault:\n{self._log()}"
                )
            return Verdict(**message)
        if isinstance(message, dict) and message.get("status") in STATUSES:
            parts = (message.get(name) for name in ("case", "expected", "got", "hint", "note"))
            texts: Any = (printable(p[:MAX_TEXT]) if isinstance(p, str) else "" for p in parts)
            return Verdict(message["status"], *texts)
        self.guard.join(1)  # for its exit code
        log = self._log()
        name = self.path.name.encode("ascii", "backslashreplace").decode()  # as faulthandler does
        line = re.search(rf'{re.escape(name)}(, cell \d{{1,9}}|)", line (\d{{1,9}})', log)
        where = f", at {place(f'{self.path}{line[1]}', int(line[2]))}" if line else ""
        spent = sys.platform != "win32" and self.process.returncode == -signal.SIGPROF
        if spent or "Timeout (" in log or self.is_late:
            limit = round(self.timeout) if self.is_late else self.seconds
            hint = f"{ENDLESS} Or does one line ask for a huge calculation?"
            return Verdict(FAILED, got=f"Still running after {limit:g} s{where}", hint=hint)
        fatal = re.search(r"(?:Fatal Python error|Windows fatal exception): (.{,80})", log)
        cause = printable(fatal[1].strip()) if fatal else f"exit code {self.process.returncode}"
        return Verdict(
            FAILED,
            got=f"Python stopped abruptly ({cause}){where}",
            hint="Your code ended or crashed the process, or the system ended it for its memory.",
        )

    def _log(self) -> str:
        self.log.seek(0)
        return self.log.read(MAX_MESSAGE_BYTES).decode("utf-8", "replace")

    def close(self) -> None:
        self.process.kill()
        self.guard.join()
        for file in self.process.stdin, self.process.stdout, self.log:
            with contextlib.suppress(OSError):
                file.close()
        with contextlib.suppress(RecursionError):  # from folders that are nested too deeply
            self.scratch.cleanup()
