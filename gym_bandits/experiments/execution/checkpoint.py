"""Finished runs on disk, so that a killed comparison can go on."""

import contextlib
import math
import reprlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gym_bandits._version import __version__
from gym_bandits.agents.adapters import describe
from gym_bandits.experiments.execution import fingerprint
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.job import Job
from gym_bandits.experiments.results import checkpoints, files
from gym_bandits.experiments.results.shards import Differs, Ledger, Replay
from gym_bandits.introspection import warn
from gym_bandits.pickling import migrations

SAVE_EVERY = 2.0  # seconds
QUICK_SAVE = 0.2  # seconds. A slower one comes that much more rarely
MAX_REPLAYED = 1_000  # runs of each agent
SPOT_CHECK = 20  # if the code seems to be the same, one run in this many is replayed

Parts = list[tuple[Engine, Ledger]]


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

    def add(self, path: files.PathLike, job: Job, point: dict[str, Any] | None = None) -> None:
        self.all.append(Checkpoint(Path(path), job, point))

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

    def __init__(self, path: Path, job: Job, point: dict[str, Any] | None) -> None:
        self.path, self.point, self.parts = path, job.point, job.parts
        engines, self.ledgers = zip(*job.parts, strict=True)
        self.at = np.array(engines[0].recording.at, np.int64)
        env, *agents = prints = [fingerprint.Fingerprint() for _ in range(len(engines) + 1)]
        facts = "env", "seed", "resample", "arm_names", "arm_errors"
        self.header: dict[str, Any] = {name: getattr(job, name) for name in facts} | {
            "settings": {
                "seed": job.seed,
                "runs": self.ledgers[0].runs,
                "horizon": engines[0].task.horizon,
                "agents": [engine.name for engine in engines],
                "record": [list(engine.recording.shapes) for engine in engines],
                "n_arms": self.ledgers[0].n_arms,
            },
            "at": len(self.at),
            "digest": env.of_env(engines[0].env),
            "agents": [
                {
                    "agent": describe(engine.agent, engine.task),
                    "given": repr(engine.agent),
                    "compiled": engine.compiled,
                    "recorded": engine.recording.shapes,
                    "digest": each.of(engine.agent),
                }
                for each, engine in zip(agents, engines, strict=True)
            ],
            "code": fingerprint.of_code({name for each in prints for name in each.libraries}),
            "point": point,
        }
        self.same_release, self.same_code, self.saved_runs, self.advice = True, True, 0, ""
        if path.exists():
            self._resume()
        elif not job.point:  # a sweep makes a point's file only once it has runs to keep
            self.saved_runs = -1
            self.save()

    def _resume(self) -> None:
        with files.reading(self.path, "checkpoint") as archive:
            # Digests differ between releases. There, only repeating the runs can check the job.
            self.same_release = archive.header["package"] == __version__
            self.same_code = self.same_release and archive.header["code"] == self.header["code"]
            if not self.same_release:
                old, new = (archive.header["package"], ""), (__version__, self.header["env"])
                self.advice = migrations("captions").seed_advice(old, new)
            for difference in self._differences(archive):
                raise self._refusal(f"was made with {difference}")
            for i, ledger in enumerate(self.ledgers):
                checkpoints.restore(ledger, archive, i)
        self.saved_runs = sum(ledger.finished for ledger in self.ledgers)

    def _differences(self, archive: files.Archive) -> Iterator[str]:
        """Describe what the file's job had that this one has not."""
        stored = archive.header
        if self.same_release and stored["digest"] != self.header["digest"]:
            yield "another env or other data"
        settings, names = dict(stored["settings"]), self.header["settings"]["agents"]
        if not self.same_release:  # which may have shown an agent's defaults in its name
            settings["agents"] = [
                entry["given"] if name not in names and entry["given"] in names else name
                for name, entry in zip(settings["agents"], stored["agents"], strict=True)
            ]
        for name, value in self.header["settings"].items():
            if (found := settings[name]) != value:
                yield f"{name}={found}, not {value}"
        at = checkpoints.recorded_pulls(archive)
        if at.shape != self.at.shape or not ((at == self.at) | np.isnan(at)).all():
            yield f"at={reprlib.repr(at.tolist())}, not {reprlib.repr(self.at.tolist())}"
        for (engine, _), found, own in zip(
            self.parts, stored["agents"], self.header["agents"], strict=True
        ):
            if self.same_release and found["digest"] != own["digest"]:
                yield f"another version of {engine.name}, or other settings for it"
            if sum(map(math.prod, dict(found["recorded"]).values())) != engine.recording.width:
                yield f"other shapes of what {engine.name} records"

    def _refusal(self, reason: str) -> files.Refused:
        where, kind = (f"At {self.point}: ", "folder") if self.point else ("", "file")
        load, path = ("Sweep", self.path.parent) if self.point else ("Results", self.path)
        return files.Refused(
            f"{where}The checkpoint {self.path} {reason}. Go back to that, or name another {kind}."
            f"{self.advice} The checkpoint is left as it is, and {load}.load({str(path)!r}) gives "
            "its finished runs."
        )

    def replays(self) -> list[tuple[Engine, Replay]]:
        """The finished runs to repeat before any is added, or before another release's are used."""
        if self.same_release and not any(ledger.gaps() for ledger in self.ledgers):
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
                        f"cannot be resumed, because {engine.name} now gives other numbers: "
                        f"{difference}. It was made by other code or settings, or from draws "
                        "that had no seed"
                    ) from None
                warn(
                    f"{engine.name} gives other numbers each time, so the runs in {self.path} "
                    "cannot be checked. Draw only from the rng that act is given."
                )

    def save(self) -> None:
        runs = sum(ledger.finished for ledger in self.ledgers)
        if runs > self.saved_runs and all(ledger.consistent for ledger in self.ledgers):
            arrays = {"at": self.at} | {
                f"{i}.{name}": array
                for i, ledger in enumerate(self.ledgers)
                for name, array in ledger.arrays().items()
            }
            try:
                files.write(self.path, "checkpoint", self.header, arrays, alone=True)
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
