"""The curves of a comparison, and what all plots share: colours, labels, fonts and legends."""

import functools
import numbers
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

from gym_bandits.experiments.results.outcome import Outcome
from gym_bandits.experiments.results.statistics import student
from gym_bandits.introspection import warn
from gym_bandits.simulation.measurements import CURVES

# Okabe and Ito's palette, without the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", ":", "-.")
LABELS = {
    "reward": "Average reward",
    "optimal": "% optimal action",
    "cumulative_regret": "Cumulative regret",
    "simple_regret": "Simple regret",
    "true_means": "True means",
}
MAX_ENTRIES = 100  # of a recorded array, each of which is a line
MAX_NAMED = 12
LETTER = 0.6  # a generous width of a character, as a share of its font size


def style(i: int) -> dict[str, Any]:
    """The colour and dashes of the i-th line."""
    return {
        "color": COLOURS[i % len(COLOURS)],
        "linestyle": DASHES[i // len(COLOURS) % len(DASHES)],
    }


def draw_band(ax: Axes, x: Any, mean: Any, error: Any, runs: Any, **look: Any) -> Any:
    """A line inside its 95% band. Returns the line."""
    look = {"linewidth": 1.2, "marker": "o" if len(x) == 1 else "", **look}
    (line,) = ax.plot(x, mean, **look)
    reach = student(runs) * error
    ax.fill_between(x, mean - reach, mean + reach, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def size_in_points(panel: Axes) -> np.ndarray:
    """The width and the height."""
    return np.array(panel.bbox.size) / panel.figure.dpi * 72


def caption(text: str, parents: list[Any], size: float) -> str:
    """In lines that fit over a figure or some axes. Matplotlib's `wrap` would typeset `$_$`."""
    pixels = max(parent.bbox.x1 for parent in parents) - parents[0].bbox.x0
    points = pixels / parents[0].figure.dpi * 72
    return textwrap.fill(text, max(20, int(points / (LETTER * size))), break_on_hyphens=False)


def embed_true_type(figure: Any) -> None:
    """Make this figure, and no other, save its text without Type 3 fonts.

    Publishers reject them. Matplotlib has only a global setting for that, which it reads while it
    saves.
    """
    figure.savefig = functools.partial(_save, figure)


def _save(figure: Any, fname: Any, **options: Any) -> None:
    # PdfPages embeds the fonts of all its pages when it closes, and they must agree with these.
    is_pdf_pages = hasattr(fname, "savefig")  # importing the class would slow every plot's start
    fonts: Any = {} if is_pdf_pages else {"pdf.fonttype": 42, "ps.fonttype": 42}
    with matplotlib.rc_context(fonts):
        type(figure).savefig(figure, fname, **options)


def plot(
    results: Any, curves: str | Sequence[str] | None, runs: Any, logx: bool, logy: bool, ax: Any
) -> Any:
    first, chosen = next(iter(results.values())), _checked_runs(runs, results.runs)
    means = [curve for curve in CURVES if getattr(first, curve) is not None]
    recorded = [name for outcome in results.values() for name in outcome.recorded]
    tails = ["total_regret"] * (first.total_regret is not None)
    known = list(dict.fromkeys(means + tails + recorded))
    if curves is not None:
        wanted = [curves] if isinstance(curves, str) else list(curves)
    elif chosen:
        wanted = ["cumulative_regret"]
    else:
        wanted = [curve for curve in means if curve != "optimal" or first.pulls is not None]
    if not wanted or not set(wanted) <= set(known):
        raise ValueError(f"curves must be among {known}, got {curves!r}.")
    if chosen and not set(wanted) & set(recorded):
        raise ValueError(
            "Single runs are drawn from a recording: give compare "
            'record=["cumulative_regret"] and at=. Or plot "total_regret", which needs none.'
        )
    axes, lines = axes_for(ax, wanted, list(results), len(wanted)), {}
    for panel, curve in zip(axes, wanted, strict=True):
        for i, (name, outcome) in enumerate(results.items()):
            look = style(i) | {"label": name}
            if curve in means:
                scale = 100 if curve == "optimal" else 1
                mean, error = (getattr(outcome, curve + end) * scale for end in ("", "_se"))
                lines[name] = draw_band(panel, outcome.steps, mean, error, results.runs, **look)
            elif curve in tails:
                lines[name] = panel.ecdf(outcome.total_regret, complementary=True, **look)
            elif curve in outcome.recorded:
                lines[name] = _draw_recorded(panel, outcome, curve, look)
            if chosen and curve in outcome.recorded:
                _draw_runs(panel, outcome, curve, chosen, look["color"])
        if curve in tails:
            name_axes(panel, "Total regret", "Share of runs with at least this regret")
        else:
            name_axes(panel, "Step", LABELS.get(curve, curve))
        panel.set_xscale("log" if logx else "linear")
        if curve == "optimal":
            panel.set_ylim(-2, 102)
            if ax is not None:  # the legend may extend the axis, but there is no more than 100%
                panel.set_yticks(range(0, 101, 25))
        if curve in tails or (logy and curve not in ("reward", "optimal")):
            log_y(panel, np.concatenate([line.get_ydata() for line in panel.lines]))
        if curve in tails and ax is not None:  # nor is there a share above 1
            panel.set_yticks([y for y in panel.get_yticks() if panel.get_ylim()[0] <= y <= 1])
        _name_entries(panel, list(results.values()), curve, results.arm_names or [])
    finish(axes, ax is None, results.caption, {n: lines[n] for n in results if n in lines})
    return axes[0] if isinstance(curves, str) else axes


def _checked_runs(runs: Any, made: int) -> int | list[int]:
    if isinstance(runs, numbers.Integral) and not isinstance(runs, bool) and int(runs) >= 0:
        return min(int(runs), made)
    listed = np.asarray(runs)
    if listed.ndim != 1 or listed.dtype.kind not in "iu" or ((listed < 0) | (listed >= made)).any():
        raise ValueError(f"runs must be a count, or list runs from 0 to {made - 1}, got {runs!r}.")
    return list(listed)


def _entries(outcome: Outcome, name: str) -> np.ndarray:
    """What was recorded, as entries × runs × pulls."""
    table = outcome.recorded[name]
    if not 0 < table[0, 0].size <= MAX_ENTRIES:
        raise ValueError(
            f"{name} has {table[0, 0].size:,} entries, and a plot shows 1 to {MAX_ENTRIES}. "
            "Draw what you need from Outcome.recorded."
        )
    return np.moveaxis(table.reshape(*table.shape[:2], -1), 2, 0)


def _draw_recorded(panel: Axes, outcome: Outcome, name: str, look: dict[str, Any]) -> Any:
    """The mean of each entry. Many entries get thin lines, and no bands to blur them."""
    at: Any = outcome.at
    entries = _entries(outcome, name)
    few = len(entries) <= MAX_NAMED
    if np.isnan(outcome.recorded[name]).any(axis=0).all():
        warn(
            f"{look['label']} has no curve, since some of its runs have no {name} at every pull. "
            f"summary(measure={name!r}) counts those runs."
        )
    look = look | ({"marker": "o" if len(at) <= 30 else ""} if few else {"linewidth": 0.5})
    for table in entries:
        with np.errstate(invalid="ignore"):  # an index is infinite until its arm is tried
            mean, runs = table.mean(axis=0), len(table)
            error = table.std(axis=0, ddof=1) / np.sqrt(runs) if runs > 1 and few else np.nan
            line = draw_band(panel, at, mean, error, runs, markersize=3, **look)
    return line


def _name_entries(panel: Axes, outcomes: list[Outcome], name: str, arms: list[str]) -> None:
    """End an array's lines in their index or arm. Lines that end together share a label."""

    def label(index: tuple[int, ...], shape: tuple[int, ...]) -> str:
        return arms[index[0]] if shape == (len(arms),) else ",".join(map(str, index))

    ends = [
        (end, label(index, outcome.recorded[name].shape[2:]))
        for outcome in outcomes
        if name in outcome.recorded and 1 < outcome.recorded[name][0, 0].size <= MAX_NAMED
        for index, end in np.ndenumerate(outcome.recorded[name][:, -1].mean(axis=0))
        if np.isfinite(end) and (end > 0 or panel.get_yscale() != "log")
    ]
    scale = panel.yaxis.get_transform().transform
    room, groups = np.ptp(scale(np.array(panel.get_ylim()))) / 20, list[Any]()
    for end, text in sorted(ends):
        if not groups or np.ptp(scale(np.array([groups[-1][0], end]))) > room:
            groups.append((end, {}))
        groups[-1][1][text] = None
    place: Any = {"xycoords": ("axes fraction", "data"), "va": "center", "size": 8}
    for end, texts in groups:
        text = textwrap.fill(", ".join(sorted(texts)), 30) if arms else " ".join(sorted(texts))
        panel.annotate(text, (0.98, end), **place, **AS_TYPED)


def _draw_runs(panel: Axes, outcome: Outcome, name: str, runs: Any, colour: str) -> None:
    """Runs are counted down from the highest, since a few drawn at random would miss a tail."""
    at: Any = outcome.at
    look: Any = {"linewidth": 0.6, "alpha": 0.4, "marker": "." if len(at) == 1 else "", "zorder": 1}
    for table in _entries(outcome, name):
        chosen = runs
        if isinstance(runs, int):
            ranks = np.linspace(len(table) - 1, 0, runs).round().astype(int)
            chosen = np.argsort(table[:, -1], kind="stable")[ranks]
        panel.plot(at, table[chosen].T, color=colour, **look)


def log_y(panel: Axes, values: Any) -> None:
    """A log axis would hide what is below 0, as regret against the best fixed arm can be."""
    if (np.asarray(values) < 0).any():
        panel.set_yscale("symlog")
    else:
        panel.set_yscale("log", nonpositive="mask")


def name_axes(panel: Axes, x: str, y: str) -> None:
    """Label the axes, in lines that are no longer than the panel, and lighten the frame."""
    for axis, text, points in zip(
        (panel.xaxis, panel.yaxis), (x, y), size_in_points(panel), strict=True
    ):
        room = max(20, int(points / (0.5 * float(axis.label.get_fontsize()))))
        axis.set_label_text(textwrap.fill(text, room, break_long_words=False), **AS_TYPED)
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(alpha=0.25)


def axes_for(ax: Any, panels: list[str], names: list[str], columns: int) -> Any:
    """A flat array of the axes that were given, or of new ones with room for a legend."""
    if ax is not None:
        if np.size(ax) != len(panels):
            raise ValueError(f"ax must be {len(panels)} axes, one for each of {panels}.")
        return np.ravel(ax)
    import matplotlib.pyplot as plt  # only here, so that a notebook or plt.show() finds the figure

    rows, width = -(-len(panels) // columns), max(7.0, 4.0 * columns)
    size = width, 0.8 + 3 * rows + 0.22 * -(-len(names) // _columns(width, names))
    axes = plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)[1].ravel()
    for spare in axes[len(panels) :]:
        spare.remove()
    return axes[: len(panels)]


def finish(axes: Any, whole: bool, title: str, lines: dict[str, Any]) -> None:
    """Add the legend, and the title if we drew the `whole` figure."""
    figure, handles, names = axes[0].get_figure(root=True), list(lines.values()), list(lines)
    embed_true_type(figure)
    if whole:
        figure.suptitle(caption(title, [figure], 10), fontsize=10, **AS_TYPED)
        columns = _columns(figure.get_figwidth(), names)
        legend(figure, handles, names, loc="outside lower center", ncols=columns)
    else:
        legend_inside(axes[-1], handles, names)


def _columns(width: float, names: list[str]) -> int:
    inches = 0.8 + 0.08 * max(map(len, names))
    return max(1, min(len(names), int(width / inches)))


AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
COMPACT: dict[str, Any] = {
    "borderaxespad": 0.3,
    "borderpad": 0.2,
    "columnspacing": 0.8,
    "handlelength": 1.6,
    "handletextpad": 0.4,
    "labelspacing": 0.2,
}
SMALLEST = 5  # points
MAX_HEIGHT = 0.8  # the share of the axes that a legend may take from the curves


def legend(parent: Any, lines: list[Any], names: list[str], **place: Any) -> Legend:
    """A legend that shows names as typed: matplotlib would hide `_mine` and typeset `$5 $6`."""
    made = parent.legend(lines, ["name"] * len(names), frameon=False, **place)
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set(text=name, **AS_TYPED)
    return made


def legend_inside(panel: Axes, lines: list[Any], names: list[str]) -> None:
    """Put a legend where it hides no curve, or else extend the y-axis to make room at the top."""
    room, tried = _room(panel), []
    for texts, layout in _layouts(names, room * panel.bbox.width / panel.figure.dpi * 72):
        box = _box(panel, legend(panel, lines, texts, loc="upper left", **layout, **COMPACT))
        width, height = box.x1 / room, box.height / room
        tried.append((max(width, height, 1), height, texts, layout))
        if width <= 1 and height <= (0.45 if layout["fontsize"] > 6 else 0.6):
            break
    excess, height, texts, layout = min(tried, key=lambda each: each[:2])  # the lowest that fits
    made = legend(panel, lines, texts, loc="best", **layout, **COMPACT)
    made.set_in_layout(False)  # or a layout engine would shrink the axes for it
    hides = _hides_a_curve(panel, made.get_window_extent().expanded(room**-2, room**-2).padded(3))
    if excess * room > 1 or (hides and height > MAX_HEIGHT):
        warn(
            f"A legend of these {len(names)} names does not fit beside the curves in these axes. "
            "Give the agents shorter names, plot fewer, or use larger axes."
        )
    elif hides:
        made.set_loc("upper left")
        corner = (panel.transAxes - panel.transData).transform((0, 1 / (0.94 - height)))
        panel.update_datalim([corner], updatex=False)  # so that later autoscaling keeps it
        panel.set_ylim(top=corner[1], auto=None)


def _room(panel: Axes) -> float:
    """The share of the panel's width and height that will remain once the figure is laid out."""
    panel.autoscale_view()
    figure: Any = panel.get_figure(root=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        return 0.97
    # tight_layout may follow. It takes the labels, and margins of about 0.3 inches in all.
    labelled: Any = panel.get_tightbbox()
    spare = figure.bbox.size - labelled.size - 0.3 * figure.dpi
    return float(np.clip(min(1 + spare / panel.bbox.size), 0.5, 0.85))


def _layouts(names: list[str], width: float) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Names and options to try for a `width` in points, the largest type first."""
    usual = FontProperties(size=matplotlib.rcParams["legend.fontsize"]).get_size_in_points()
    for size in np.arange(max(min(usual, 8), SMALLEST), SMALLEST - 1, -1):
        for columns in range(1, min(len(names), 4) + 1):
            yield names, {"fontsize": size, "ncols": columns}
        for letter in 0.6, 1.0:  # the width of usual characters, and of the widest
            room = max(1, int((width / size - 3) / letter))
            if max(map(len, names)) > room:
                yield [textwrap.fill(name, room) for name in names], {"fontsize": size}


def _box(panel: Axes, made: Legend) -> Bbox:
    return made.get_window_extent().transformed(panel.transAxes.inverted())


def _hides_a_curve(panel: Axes, box: Bbox) -> bool:
    return any(
        line.get_transform().transform_path(line.get_path()).intersects_bbox(box, filled=False)
        for line in panel.lines
    )
