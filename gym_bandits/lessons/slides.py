"""What the figures share: a look that reads from the back of a room, and tables of results."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tqdm import tqdm

from gym_bandits import Results, Sweep
from gym_bandits.experiments.execution.schedule import someone_is_watching
from gym_bandits.experiments.results.plots import LABELS, draw_band, embed_true_type
from gym_bandits.experiments.results.statistics import mean_and_error
from gym_bandits.lessons.colours import colour

T = TypeVar("T")
Slide = tuple[Figure, pd.DataFrame]

WIDTH, HEIGHT = 12, 6.75  # inches, which is 16:9
SIZE = 15
GUIDE: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 1.5}
DOTTED: dict[str, Any] = GUIDE | {"linestyle": ":", "linewidth": 2}


def slide(
    title: str, caption: str, columns: int = 1, rows: int = 1, **grid: Any
) -> tuple[Figure, Any]:
    """A figure with a title above and a caption below, and a flat array of its axes."""
    with plt.rc_context({"font.size": SIZE, "axes.spines.top": False, "axes.spines.right": False}):
        figure, axes = plt.subplots(
            rows, columns, figsize=(WIDTH, HEIGHT), layout="constrained", squeeze=False, **grid
        )
    layout: Any = figure.get_layout_engine()
    layout.set(w_pad=0.1, h_pad=0.08)
    embed_true_type(figure)
    figure.suptitle(title, size=SIZE + 5, weight="bold")
    figure.supxlabel(caption, size=SIZE - 3, color="0.3", wrap=True)
    for ax in axes.flat:
        ax.tick_params(which="both", labelsize=SIZE - 1)
        ax.grid(alpha=0.25)
    return figure, axes.ravel()


def legend(ax: Axes, place: Any, **options: Any) -> None:
    ax.legend(loc=place, frameon=False, fontsize=SIZE - 1, **options)


def legend_above(figure: Figure, rows: int = 1) -> None:
    """One legend for all panels, under the title, where it can hide nothing."""
    entries = {
        name: handle
        for ax in figure.axes
        for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.95),
        ncols=math.ceil(len(entries) / rows),
        frameon=False,
        fontsize=SIZE - 1,
        columnspacing=1.4,
        handletextpad=0.5,
    )
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, 0, 1, 0.99 - 0.045 * rows))


def name_ends(ax: Axes) -> None:
    """Write each line's label beside its end, so that no reader has to match colours."""
    ax.autoscale_view()
    to_share = ax.transScale + ax.transLimits
    lines: list[Any] = ax.get_legend_handles_labels()[0]
    ends = {line: to_share.transform(line.get_xydata()[-1])[1] for line in lines}
    lines.sort(key=ends.__getitem__)
    phrases = [re.split("(?<=[,:]) ", line.get_label()) for line in lines]
    names = ["\n".join(textwrap.fill(phrase, 18) for phrase in own) for own in phrases]
    room = np.array([0.05 * name.count("\n") + 0.07 for name in names])
    stacked = room.cumsum() - room / 2
    # Labels that would meet move apart, half upwards and half downwards.
    slack = np.array([ends[line] for line in lines]) - stacked
    slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    for line, name, y in zip(lines, names, stacked + slack.clip(0, 1 - room.sum()), strict=True):
        look: Any = {"color": line.get_color(), "size": SIZE - 1, "weight": "bold", "va": "center"}
        ax.annotate(name, (1, y), (4, 0), "axes fraction", "offset points", **look)


def plain_log(ax: Axes, axes: str) -> None:
    """Make "x", "y" or "xy" logarithmic, with 1,000 for 10³, whose exponent is hard to read."""
    for name in axes:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
        axis.set_minor_formatter("")


def draw_lines(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    agents: Mapping[str, Any] | None = None,
    **look: Any,
) -> None:
    """A line for each agent, with a 95% band if the table has the columns `y`_se and `runs`.

    The colour is the agent's own. `agents` has the agent behind each name that is not a class's.
    """
    for name, rows in table.groupby("agent", sort=False):
        error, runs = rows.get(f"{y}_se", math.nan), rows.get("runs", 1)
        line = {"label": name, "linewidth": 2.2} | look
        line["color"] = look.get("color") or colour((agents or {}).get(name, name))
        draw_band(ax, rows[x], rows[y], error, runs, **line)


def curves_slide(
    title: str, results: Results, *curves: str, note: str = "", first_step: int = 1
) -> Slide:
    table = results.curves().assign(runs=results.runs)
    table = table[table["step"] >= first_step].reset_index(drop=True)
    caption = f"{results.caption}. Bands are 95% intervals.\n{note}".rstrip()
    figure, axes = slide(title, caption, len(curves))
    agents = {name: outcome.agent for name, outcome in results.items()}
    for ax, curve in zip(axes, curves, strict=True):
        draw_lines(ax, table, "step", curve, agents, linewidth=1.4)
        ax.set(xlabel="Step", ylabel=LABELS[curve])
        ax.margins(x=0.02)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params("x", nbins=5 if len(curves) == 1 else 3, steps=[1, 2, 5, 10])
        if curve == "optimal":
            ax.set_ylim(0, 1)
            ax.yaxis.set_major_formatter("{x:.0%}")
    name_ends(axes[-1])
    return figure, table[["agent", "step", *(c + end for c in curves for end in ("", "_se"))]]


def regrets(study: Sweep, less: str | None = None) -> pd.DataFrame:
    """Tabulate the mean total regret and its standard error, for each point and agent.

    Args:
        study: The sweep.
        less: A baseline agent, whose regret is subtracted from the others' run by run. It gets no
            row.
    """
    rows = []
    for point in study.points:
        totals: Any = {name: each.total_regret for name, each in study.results(**point).items()}
        baseline = totals.pop(less) if less else 0
        for name, total in totals.items():
            mean, error = mean_and_error(total - baseline)
            runs = len(total)
            rows.append({"agent": name, **point, "runs": runs, "regret": mean, "regret_se": error})
    return pd.DataFrame(rows)


def bernoulli(means: Sequence[float], horizon: int, resample: bool = False) -> gym.Env[Any, Any]:
    return gym.make("KArmed-v0", horizon, means=means, rewards="bernoulli", resample=resample)


def each(items: Iterable[T], what: str) -> Iterable[T]:
    """Show progress through work that is no comparison, and so has no bar of its own."""
    return tqdm(
        list(items), unit=f" {what}", delay=1, leave=False, disable=not someone_is_watching()
    )
