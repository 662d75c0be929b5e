"""What `sweep` returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.experiments.results import files
from gym_bandits.experiments.results.comparison import FORMAT, AxesGiven, Results
from gym_bandits.experiments.results.grid import Grid, decoded, encoded, label
from gym_bandits.experiments.results.printing import INSTANCES, Tabled, counted
from gym_bandits.introspection import warn

if TYPE_CHECKING:
    import pandas as pd


class Sweep(Tabled):
    """What `sweep` returns: the `Results` at each point of a grid of settings.

    `study | others` joins the agents of two sweeps over the same grid.
    """

    def __init__(self, grid: Grid, results: Sequence[Results]) -> None:
        self._grid, self._results = grid, list(results)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_grid": Grid(self._grid.plain)}  # a setting may be a lambda

    def __or__(self, other: "Sweep") -> "Sweep":
        if not isinstance(other, Sweep):
            return NotImplemented
        ours, theirs = ([*map(each._grid.key, each._grid.points)] for each in (self, other))
        if set(ours) != set(theirs):
            raise ValueError(f"Cannot join sweeps over two grids: {self.grid} and {other.grid}.")
        more = dict(zip(theirs, other._results, strict=True))
        joins = [own._join(more[key]) for key, own in zip(ours, self._results, strict=True)]
        for doubt in next((doubts for _, doubts in joins if doubts), []):  # not one for each point
            warn(doubt)
        return Sweep(self._grid, [joined for joined, _ in joins])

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
        text = f"{counted(len(every), 'point')} with {counted(first.runs, 'run')}"
        if all(each.horizon == first.horizon for each in every):
            text += f" of {counted(first.horizon, 'step')}"
        if all(each.resample == first.resample for each in every):
            text += f", {INSTANCES[first.resample]}" + " for each point" * (first.resample is False)
        return text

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
        header = {"grid": grid, "points": [header for header, _ in stored]}
        arrays = {name: array for _, own in stored for name, array in own.items()}
        files.write(path, "sweep", FORMAT, header, arrays)

    @classmethod
    def load(cls, path: files.PathLike) -> "Sweep":
        """Return the sweep that `save` wrote to a file.

        Args:
            path: The file.

        Raises:
            ValueError: If the file is damaged, or from a newer release.
        """
        with files.reading(path, "sweep", FORMAT) as archive:
            grid = Grid({name: decoded(v) for name, v in dict(archive.header["grid"]).items()})
            if len(headers := archive.header["points"]) != len(grid.points):
                raise ValueError("its points are not those of its grid")
            return cls(grid, [Results._read(archive, h, f"{i}.") for i, h in enumerate(headers)])
