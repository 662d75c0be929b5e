"""Finished runs on disk, so that a killed comparison can go on."""

import contextlib
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gym_bandits.experiments.execution import fingerprint
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.job import Job
from gym_bandits.experiments.execution.shards import Differs, Ledger, Replay
from gym_bandits.experiments.results import files
from gym_bandits.introspection import warn

FORMAT = 3  # one without a recording is still written as 2
SAVE_EVERY = 2.0  # seconds
QUICK_SAVE = 0.2  # seconds. A slower one comes that much more rarely
MAX_REPLAYED = 1_000  # runs of each agent
SPOT_CHECK = 20  # if the code seems to be the same, one run in this many is replayed

Parts = list[tuple[Engine, Ledger]]
NO_RECORDING: dict[str, Any] = {"record": [], "at": []}


class Checkpoints(contextlib.ExitStack):
    """The files of one call, which are saved now and then, and however it ends."""

    def __init__(self) -> None:
        super().__init__()
        self.all: list[Checkpoint] = []
        self.due = time.monotonic() + SAVE_EVERY

    def lock(self, path: files.PathLike, name: files.PathLike) -> None:
        """Keep other jobs out. A kill frees the lock, except on a file system without `flock`."""
        from filelock import FileLock, Timeout

        files.check_writable(path)
        lock = files.beside(path, "lock")
        try:
            self.push(FileLock(lock).acquire(blocking=False))
        except Timeout:
            raise files.Refused(
                f"The checkpoint {name} is in use by another job. Wait for it, or name another. "
                f"If that job was killed, as on another node of a cluster, delete {lock}."
            ) from None
        self.callback(_remove, lock)
        self.callback(self.save)

    def add(self, path: files.PathLike, job: Job) -> None:
        self.all.append(Checkpoint(Path(path), job))

    def save_if_due(self) -> None:
        if (started := time.monotonic()) > self.due:
            self.save()
            now = time.monotonic()
            self.due = now + SAVE_EVERY * max(1, (now - started) / QUICK_SAVE)

    def save(self) -> None:
        for checkpoint in self.all:
            checkpoint.save()


def _remove(lock: Path) -> None:
    with contextlib.suppress(OSError):  # on Windows, filelock removes it
        lock.unlink()


class Checkpoint:
    """Fills a job's ledgers from `path` if it exists, and writes them there."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.point, self.parts = path, job.point, job.parts
        self.ledgers = [ledger for _, ledger in job.parts]
        env, *agents = prints = [fingerprint.Fingerprint() for _ in range(len(job.parts) + 1)]
        self.settings = self._settings(
            env.of_env(job.parts[0][0].env),
            [each.of(engine.agent) for each, (engine, _) in zip(agents, job.parts, strict=True)],
        )
        self.code = fingerprint.of_code({name for each in prints for name in each.libraries})
        self.same_code, self.saved_runs = True, 0
        if path.exists():
            self._resume()
        elif not job.point:  # a sweep makes a point's file only once it has runs to keep
            self.saved_runs = -1
            self.save()

    def _settings(self, env: str, agents: list[str]) -> dict[str, Any]:
        """All that the numbers depend on, but for our code and libraries'."""
        (first, ledger), names = self.parts[0], [engine.name for engine, _ in self.parts]
        plain: dict[str, Any] = {
            "seed": first.seed,
            "runs": ledger.runs,
            "horizon": first.task.horizon,
        }
        versions = (f"version of {name}, or other settings for it" for name in names)
        recorded = [list(engine.recording.shapes) for engine, _ in self.parts]  # in their columns
        at = list(first.recording.at)
        short = at if len(at) <= 20 else f"{len(at):,} pulls ({fingerprint.fingerprint(at)[:12]})"
        plain |= {"agents": names, "record": recorded if at else [], "at": short, "env": env}
        return plain | dict(zip(versions, agents, strict=True))

    def _resume(self) -> None:
        with files.reading(self.path, "checkpoint", FORMAT) as archive:
            settings = self.settings
            stored = NO_RECORDING | archive.header["settings"]
            for what, value in settings.items():
                if (found := stored[what]) != value:
                    plain = what in ("seed", "runs", "horizon", "agents", *NO_RECORDING)
                    detail = f"{what}={found}, not {value}" if plain else f"another {what}"
                    detail += " or other data" if what == "env" else ""
                    raise self._refusal(f"was made with {detail}")
            for i, (engine, ledger) in enumerate(self.parts):
                read = functools.partial(archive.array, prefix=f"{i}.")
                ledger.restore(read)
                if ledger.n_arms and ledger.pulls.sum() != ledger.finished * engine.task.horizon:
                    raise ValueError("its pulls do not add up")
            self.same_code = archive.header.get("code") == self.code
        self.saved_runs = sum(ledger.finished for ledger in self.ledgers)

    def _refusal(self, reason: str) -> files.Refused:
        where, kind = (f"At {self.point}: ", "folder") if self.point else ("", "file")
        return files.Refused(
            f"{where}The checkpoint {self.path} {reason}. "
            f"Go back to that, or name another {kind}. This one is left as it is."
        )

    def replays(self) -> list[tuple[Engine, Replay]]:
        """The finished runs to make again before any is added to them."""
        if not any(ledger.gaps() for ledger in self.ledgers):
            return []
        every = SPOT_CHECK if self.same_code else 1
        return [
            (engine, Replay(ledger, min(-(-ledger.finished // every), MAX_REPLAYED)))
            for engine, ledger in self.parts
        ]

    def verify(self, run: Callable[[Parts], None]) -> None:
        """Refuse to go on if today's code gives other numbers for runs that are finished."""
        for engine, replay in self.replays():
            try:
                run([(engine, replay)])
            except Differs as difference:
                if not (self.same_code and _never_repeats(engine, replay, run)):
                    raise self._refusal(
                        f"is half finished, and {engine.name} now gives other numbers: "
                        f"{difference}. It was made by other code, or from draws that had no seed"
                    ) from None
                warn(
                    f"{engine.name} gives other numbers each time, so the runs in {self.path} "
                    "cannot be checked. Draw only from the rng that act is given."
                )

    def save(self) -> None:
        runs = sum(ledger.finished for ledger in self.ledgers)
        if runs > self.saved_runs and all(ledger.consistent for ledger in self.ledgers):
            header = {"settings": self.settings, "code": self.code, "point": self.point}
            version = FORMAT if self.settings["record"] else 2
            arrays = {
                f"{i}.{name}": array
                for i, ledger in enumerate(self.ledgers)
                for name, array in ledger.arrays().items()
            }
            try:
                files.write(self.path, "checkpoint", version, header, arrays, alone=True)
                self.saved_runs = runs
            except files.InUse as error:  # a reader must not end the job
                warn(f"{error} The job goes on.")


def _never_repeats(engine: Engine, replay: Replay, run: Callable[[Parts], None]) -> bool:
    """Whether a second replay differs from the first."""
    try:
        run([(engine, replay.again())])
    except Differs:
        return True
    return False
