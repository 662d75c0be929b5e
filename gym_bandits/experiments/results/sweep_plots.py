"""A sweep's means against one of its settings."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gym_bandits.experiments.results import plots
from gym_bandits.experiments.results.grid import Grid, are_numbers, labels
from gym_bandits.experiments.results.outcome import Outcome
from gym_bandits.experiments.results.plots import AS_TYPED, COLOURS
from gym_bandits.experiments.results.statistics import check_same_pull, interval
from gym_bandits.introspection import warn

MAX_PANELS = 100
TOTALS = {"regret": "Total regret", "reward": "Total reward"}


def plot(
    grid: Grid,
    results: list[Any],
    caption: str,
    setting: str | None,
    measure: str | None,
    logx: bool,
    logy: bool,
    ax: Any,
) -> Any:
    if setting is None:
        setting = max(grid.plain, key=lambda name: len(grid.plain[name]))
    grid.check(setting)
    measures = [{name: _measures(outcome) for name, outcome in each.items()} for each in results]
    known = list(dict.fromkeys(m for point in measures for own in point.values() for m in own))
    if measure is None:
        measure = "regret" if "regret" in known else "reward"
    if measure not in known:
        raise ValueError(f"measure must be one of {known}, got {measure!r}.")
    if measure not in TOTALS:
        check_same_pull((pair for each in results for pair in each.items()), measure)

    values, axis = grid.plain[setting], list(grid.plain).index(setting)
    places = values if (numeric := are_numbers(values)) else range(len(values))
    texts = {name: labels(own) for name, own in grid.plain.items()}
    titles: dict[Any, str] = {}
    rows: dict[Any, dict[str, list[Any]]] = {}  # by panel and agent
    for point, found in zip(grid.points, measures, strict=True):
        panel, shown = point[:axis] + point[axis + 1 :], zip(texts, point, strict=True)
        titles[panel] = ", ".join(f"{n} = {texts[n][i]}" for n, i in shown if n != setting)
        for name, own in found.items():
            if measure in own:
                row = places[point[axis]], *interval(own[measure], 0.95)
                rows.setdefault(panel, {}).setdefault(name, []).append(row)
    if len(titles) > MAX_PANELS:
        raise ValueError(
            f"That would be {len(titles):,} panels, and the limit is {MAX_PANELS}. "
            "Draw what you need from summary()."
        )
    names = list(dict.fromkeys(name for own in rows.values() for name in own))
    means = ((name, row[1]) for own in rows.values() for name in own for row in own[name])
    if lacking := {name: None for name, mean in means if math.isnan(mean)}:
        warn(
            f"The plot leaves out the points at which {measure} has no value in some runs of "
            f"{', '.join(lacking)}. summary(measure={measure!r}) counts those runs."
        )
    columns = len(titles) if len(titles) <= 3 else math.ceil(math.sqrt(len(titles)))
    axes, lines = plots.axes_for(ax, list(titles.values()), names, columns), {}
    for panel, (key, title) in zip(axes, titles.items(), strict=True):
        for name, series in rows.get(key, {}).items():
            x, mean, low, _ = np.array(sorted(series), float).T
            look = plots.style(names.index(name)) | {"marker": "o", "markersize": 4, "capsize": 3}
            if not numeric:  # nothing lies between two of these, so agents stand side by side
                x += 0.5 * ((names.index(name) + 0.5) / len(names) - 0.5)
                look |= {"linestyle": "", "marker": "os^D"[names.index(name) // len(COLOURS) % 4]}
            lines[name] = panel.errorbar(x, mean, mean - low, linewidth=1.2, label=name, **look)
        if numeric:
            _scale(panel, values, logx)
        else:
            _name_values(panel, texts[setting])
            panel.set_xlim(-0.5, len(values) - 0.5)
        if logy:
            plots.log_y(panel, [row[1] for own in rows.get(key, {}).values() for row in own])
        if ax is None or len(titles) > 1:  # the title of a lone panel is a caption
            panel.set_title(plots.caption(title, [panel], 10), fontsize=10, **AS_TYPED)
        plots.name_axes(panel, setting, TOTALS.get(measure, plots.LABELS.get(measure, measure)))
    plots.finish(axes, ax is None, caption, {n: lines[n] for n in names})
    return axes


def _measures(outcome: Outcome) -> dict[str, np.ndarray]:
    """Each run's value of all that is one number."""
    last = {name: table[:, -1] for name, table in outcome.recorded.items() if table.ndim == 2}
    regret = {} if outcome.total_regret is None else {"regret": outcome.total_regret}
    return last | regret | {"reward": outcome.total_reward}


def _name_values(panel: Axes, texts: list[str]) -> None:
    """Ticks for values that are not numbers, slanted if their words do not fit side by side."""
    size = panel.xaxis.get_major_ticks(1)[0].label1.get_fontproperties().get_size_in_points()
    letters = min(16, int(plots.size_in_points(panel)[0] / len(texts) / (plots.LETTER * size)))
    look: dict[str, Any] = {}
    if max(len(word) for text in texts for word in text.split(" ")) > letters and letters < 16:
        letters, look = (
            16,
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor", "size": "small"},
        )
    panel.set_xticks(
        range(len(texts)), [textwrap.fill(t, letters) for t in texts], **look, **AS_TYPED
    )


def _scale(panel: Axes, values: list[Any], logx: bool) -> None:
    if logx and min(values) > 0:
        panel.set_xscale("log")
    elif logx:  # so that a setting of 0 stays in sight
        panel.set_xscale(
            "symlog", linthresh=min((abs(v) for v in values if v), default=1), linscale=0.3
        )
    ticks = np.array(sorted(values), float)
    gaps = np.diff(panel.xaxis.get_transform().transform(ticks))
    texts = [f"{tick:.6g}" if tick % 1 else f"{tick:,.0f}" for tick in ticks]
    size = panel.xaxis.get_major_ticks(1)[0].label1.get_fontsize()
    widths = np.array([len(text) for text in texts]) * plots.LETTER * size
    needed = (widths[:-1] + widths[1:]) / 2 / (0.8 * plots.size_in_points(panel)[0])
    if (gaps > gaps.sum() * np.maximum(needed, 1 / 9)).all():  # there is room to name every value
        panel.set_xticks(ticks, texts)
        panel.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
