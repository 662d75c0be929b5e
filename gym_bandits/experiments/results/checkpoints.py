"""Read the finished runs of a checkpoint, with no env or agent at hand."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from gym_bandits.agents.support.validation import MAX_ARMS, MAX_HORIZON, count
from gym_bandits.experiments.results import files
from gym_bandits.experiments.results.grid import Grid, are_numbers, decoded
from gym_bandits.experiments.results.outcome import MAX_RECORDED, MAX_RUNS, Outcome
from gym_bandits.experiments.results.shards import Ledger
from gym_bandits.simulation.measurements import TOTALS
from gym_bandits.simulation.recording import Recording


def recorded_pulls(archive: files.Archive) -> np.ndarray:
    """Return the job's `at`."""
    return archive.array("at", (archive.header["at"],), "if")


def restore(ledger: Ledger, archive: files.Archive, agent: int) -> None:
    """Fill an empty ledger with the finished runs of the checkpoint's agent with this number."""
    ledger.restore(functools.partial(archive.array, prefix=f"{agent}."))
    if ledger.n_arms and ledger.pulls.sum() != ledger.finished * ledger.steps[-1]:
        raise ValueError("its pulls do not add up")


def finished_runs(archive: files.Archive, path: files.PathLike) -> tuple[dict[str, Outcome], str]:
    """Return each started agent's outcome over the runs that they share, and a note if unfinished.

    Curves are stored only as sums, so those of an agent cover all the runs that it has finished.
    """
    settings, at = archive.header["settings"], recorded_pulls(archive)
    runs = count("runs", settings["runs"], MAX_RUNS)
    horizon = count("horizon", settings["horizon"], MAX_HORIZON)
    n_arms = settings["n_arms"] and count("n_arms", settings["n_arms"], MAX_ARMS)
    started, shared = {}, np.ones(runs, bool)
    for i, name in enumerate(settings["agents"]):
        entry = archive.header["agents"][i]
        recording = Recording(shapes={n: tuple(s) for n, s in dict(entry["recorded"]).items()})
        if runs * len(at) * recording.width > MAX_RECORDED:
            raise ValueError("it claims to have recorded more than it can")
        restore(ledger := Ledger(runs, horizon, n_arms, (len(at), recording.width)), archive, i)
        if (shared & ledger.is_done()).any():
            started[name] = entry, recording, ledger
            shared &= ledger.is_done()
    if not started:
        raise files.Refused(f"The checkpoint {path} has no finished runs yet.")

    outcomes = {}
    for name, (entry, recording, ledger) in started.items():
        arrays: dict[str, Any] = ledger.measurements()
        arrays |= {key: arrays[key][shared[ledger.is_done()]] for key in TOTALS if key in arrays}
        arrays |= {"recorded": recording.named(ledger.recorded[shared])}
        arrays |= {"at": at if len(at) else None}
        outcomes[name] = Outcome(entry["agent"], entry["compiled"], **arrays, given=entry["given"])

    notes = []
    if not shared.all():
        notes.append(f"{shared.sum():,} of {runs:,} runs")
    if len(started) < len(settings["agents"]):
        notes.append(f"{len(started)} of {len(settings['agents'])} agents")
    if (most := max(ledger.finished for *_, ledger in started.values())) > shared.sum():
        notes.append(f"curves and pulls over each agent's own runs, up to {most:,}")
    return outcomes, f"unfinished: {', '.join(notes)}" if notes else ""


def points_in(folder: Path) -> tuple[Grid, list[Path], int]:
    """Return the grid in a sweep's checkpoint, each point's file, and the sweep's number of points.

    The grid has only the points that have a file.
    """
    found, size = [], 0
    for path in sorted(folder.glob("*.npz")):
        if files.kind_of(path) in ("results", "sweep"):  # a user may have saved these beside it
            continue
        with files.reading(path, "checkpoint") as archive:
            if point := archive.header["point"]:
                found.append((list(point["place"]), dict(decoded(point["settings"])), path))
                size = max(size, int(point["of"]))
    if not found:
        raise files.Refused(f"The folder {folder} holds no finished runs of a sweep.")
    if len({frozenset(settings) for _, settings, _ in found}) > 1:
        raise files.Refused(
            f"The folder {folder} holds sweeps over different settings. "
            "Results.load opens each of its files."
        )

    def order(item: tuple[list[int], dict[str, Any], Path]) -> Any:
        """The order of the grid, or else that of the values."""
        return item[0], [(0, v) if are_numbers([v]) else (1, str(v)) for v in item[1].values()]

    found.sort(key=order)
    return Grid.of_points([each[1] for each in found]), [each[2] for each in found], size
