"""What `sweep` returns."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.experiments.results import checkpoints, files
from gym_bandits.experiments.results.comparison import AxesGiven, Results
from gym_bandits.experiments.results.grid import Grid, decoded, encoded, label
from gym_bandits.experiments.results.printing import INSTANCES, Tabled, bracketed, counted
from gym_bandits.pickling import Versioned

if TYPE_CHECKING:
    import pandas as pd


class Sweep(Versioned, Tabled):
    """What `sweep` returns: the `Results` at each point of a grid of settings.

    `study | others` is short for `study.join(others)`.
    """

    def __init__(self, grid: Grid, results: Sequence[Results], note: str = "") -> None:
        self._grid, self._results, self._note = grid, list(results), note

    def __getstate__(self) -> dict[str, Any]:
        plain = Grid(self._grid.plain, self._grid.points)  # a setting may be a lambda
        return vars(self) | {"_grid": plain}

    def __or__(self, other: "Sweep") -> "Sweep":
        return self.join(other) if isinstance(other, Sweep) else NotImplemented

    def join(self, other: "Sweep", *, same_env: bool = False) -> "Sweep":
        """Return the agents of both sweeps, joined at each point as by `Results.join`.

        Args:
            other: A sweep over the same grid.
            same_env: Your word that both ran on the same envs, where that cannot be checked.
        """
        ours, theirs = ([*map(each._grid.key, each._grid.points)] for each in (self, other))
        if set(ours) != set(theirs):
            raise ValueError(f"Cannot join sweeps over two grids: {self.grid} and {other.grid}.")
        more = dict(zip(theirs, other._results, strict=True))
        pairs = zip(ours, self._results, strict=True)
        joined = [own.join(more[key], same_env=same_env) for key, own in pairs]
        return Sweep(self._grid, joined, self._note or other._note)

    @property
    def grid(self) -> dict[str, list[Any]]:
        """The values of each setting.

        Tables and files keep numbers, strings, None, lists, tuples and dicts as they are. An array
        of up to 1,000 entries becomes a list, and any other value, such as a class, becomes its
        name.
        """
        return {name: list(values) for name, values in self._grid.values.items()}

    @property
    def points(self) -> list[dict[str, Any]]:
        """Each point's settings, in the order of the summary."""
        return list(map(self._grid.settings, self._grid.points))

    @property
    def caption(self) -> str:
        """What was run, as far as all points agree."""
        first, every = self._results[0], self._results
        fewest, most = min(each.runs for each in every), max(each.runs for each in every)
        runs = f"{fewest:,} to " * (fewest < most) + counted(most, "run")
        text = f"{counted(len(every), 'point')} with {runs}"
        if all(each.horizon == first.horizon for each in every):
            text += f" of {counted(first.horizon, 'step')}"
        if all(each.resample == first.resample for each in every):
            text += f", {INSTANCES[first.resample]}" + " for each point" * (first.resample is False)
        return text + bracketed(self._note)

    def results(self, /, **settings: Any) -> Results:
        """Return the results at one point of the grid.

        Args:
            **settings: The value of each setting. One that has a single value may be left out.
        """
        return self._results[self._grid.find(settings)]

    def summary(self, confidence: float = 0.95, *, measure: str | None = None) -> "pd.DataFrame":
        """Summarise the runs in a table with a row for each point and agent.

        Args:
            confidence: The level of the intervals.
            measure: "reward", "regret", or the name of a recorded number, which is read at the last
                pull of `at`. If some runs have no value, the mean is NaN, and the column `missing`
                counts those runs.

        Returns:
            A DataFrame with the settings, `agent`, and the columns of `Results.summary`. A setting
            that is named like one of those gets the prefix `setting_`.
        """
        from gym_bandits.experiments.results.statistics import summary_by_point

        points = list(map(self._grid.shown, self._grid.points))
        return self._captioned(summary_by_point(points, self._results, confidence, measure))

    def plot(
        self,
        setting: str | None = None,
        measure: str | None = None,
        *,
        logx: bool = False,
        logy: bool = False,
        ax: AxesGiven = None,
    ) -> np.ndarray:
        """Draw a mean with 95% intervals against a setting.

        There is a panel for each combination of the other settings.

        Args:
            setting: What the x-axis shows. By default it is the setting with the most values.
            measure: "regret", "reward", or a recorded number at the last pull of `at`, which must
                be the same pull for all agents. A point at which some run has no value is left out
                with a warning.
            logx: Whether the x-axis is logarithmic.
            logy: Whether the y-axis is logarithmic.
            ax: Your own axes to draw into, one for each panel. The plot then has no caption, and
                keeps its legend inside.

        Returns:
            An array of the axes.
        """
        from gym_bandits.experiments.results.sweep_plots import plot

        return plot(self._grid, self._results, self.caption, setting, measure, logx, logy, ax)

    def _table(self) -> "pd.DataFrame":
        import pandas as pd

        from gym_bandits.experiments.results.statistics import brief

        rows = [
            (*map(label, self._grid.shown(point).values()), name)
            for point, results in zip(self._grid.points, self._results, strict=True)
            for name in results
        ]
        table = self.summary()
        names = table.columns[: len(rows[0])]
        return brief(table).set_axis(pd.MultiIndex.from_tuples(rows, names=names))

    def _notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self._results for note in each._notes()))

    def save(self, path: files.PathLike) -> None:
        """Write one .npz file that later releases can open.

        Args:
            path: Where to write. No suffix is added, and an existing file is replaced atomically.
        """
        stored = [results._stored(f"{i}.") for i, results in enumerate(self._results)]
        grid = {name: encoded(values) for name, values in self._grid.plain.items()}
        header: dict[str, Any] = {"grid": grid, "points": [header for header, _ in stored]}
        header |= {"places": self._grid.points, "note": self._note}
        arrays = {name: array for _, own in stored for name, array in own.items()}
        files.write(path, "sweep", header, arrays)

    @classmethod
    def load(cls, path: files.PathLike) -> "Sweep":
        """Return the sweep in a file from `save`, or the finished runs in a checkpoint's folder.

        An unfinished checkpoint gives the points that have finished runs, each as `Results.load`
        would, and the caption says so.

        Args:
            path: The file or folder.

        Raises:
            ValueError: If a file is damaged or from a newer release, or no run is finished.
        """
        if Path(path).is_dir():
            grid, paths, size = checkpoints.points_in(Path(path))
            results = list(map(Results.load, paths))
            size = max(size, len(Grid(grid.plain).points))
            notes = [f"{len(paths):,} of {size:,} points"] * (len(paths) < size)
            if partial := sum(bool(each.note) for each in results):
                notes.append(f"{counted(partial, 'point')} with runs left to do")
            return cls(grid, results, f"unfinished: {', '.join(notes)}" if notes else "")
        with files.reading(path, "sweep") as archive:
            header = archive.header
            grid = Grid({n: decoded(v) for n, v in dict(header["grid"]).items()}, header["places"])
            if len(header["points"]) != len(grid.points):
                raise ValueError("its points are not those of its grid")
            results = [Results._read(archive, h, f"{i}.") for i, h in enumerate(header["points"])]
            return cls(grid, results, str(header["note"]))
