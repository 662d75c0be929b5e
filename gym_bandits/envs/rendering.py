"""What an env renders, as text and as a picture."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

MAX_SHOWN = 30
BINS = 20
CURVE_SAMPLES = 201
FIRST_ENTRY = "action[0]"
MAX_NAME = 16  # characters
BLUE, GREEN, RED, GREY = "#0072B2", "#009E73", "#D55E00", "#999999"
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


class Context(NamedTuple):
    """The arms' means at one pull, and the context's `number`, or None for features."""

    means: np.ndarray
    number: int | None


class ArrayAction(NamedTuple):
    """An action with several entries, and the arms or the point of [0, 1] that show it."""

    array: np.ndarray
    places: tuple[int | float, ...]


def logged(action: Any, space: Any, feedback: bool) -> int | float | ArrayAction:
    """A slate is shown at each of its arms, and any other array by its first entry."""
    if isinstance(space, Box):
        low, high = float(space.low.flat[0]), float(space.high.flat[0])
        place = max(float(np.ravel(action)[0]) - low, 0.0) / (high - low or 1)
        return ArrayAction(action, (place,)) if isinstance(action, np.ndarray) else place
    if not isinstance(action, np.ndarray):
        return action
    entries = (action - getattr(space, "start", 0)).ravel().tolist()
    is_slate = feedback and hasattr(space, "nvec")
    return ArrayAction(action, tuple(dict.fromkeys(entries)) if is_slate else (entries[0],))


class PullLog:
    """The episode so far, in memory that does not grow with its length."""

    def __init__(self) -> None:
        self.total = 0
        self.context: Context | None = None  # of the last pull
        self._counts: dict[int | None, Counter[int]] = defaultdict(Counter)
        self.last: tuple[Any, float] | None = None
        self.regret = 0.0

    @property
    def counts(self) -> Counter[int]:
        """The pulls in the last pull's context, by arm or by bin of [0, 1]."""
        return self._counts[self.context.number if self.context else None]

    @property
    def last_places(self) -> tuple[Any, ...]:
        """The arms, or the point of [0, 1], that show the last pull."""
        if self.last is None:
            return ()
        return self.last[0].places if isinstance(self.last[0], ArrayAction) else self.last[:1]

    def add(self, action: Any, reward: float, regret: float, context: Context | None) -> None:
        self.total += 1
        self.context = context
        self.last = action, reward
        self.counts.update(map(column_of, self.last_places))
        self.regret += regret


@dataclass
class View:
    """One column for each arm that is shown, or for each bin of [0, 1] if there is a `curve`."""

    columns: np.ndarray
    means: np.ndarray
    log: PullLog
    note: str = ""
    curve: tuple[np.ndarray, np.ndarray] | None = None
    names: list[str] | None = None  # of all arms
    available: np.ndarray | None = None  # of all arms, for the next pull
    axis: str = "arm"  # what a column stands for
    span: tuple[float, float] = 0.0, 1.0  # what a curve's [0, 1] stands for

    @classmethod
    def of_arms(
        cls, means: np.ndarray, log: PullLog, note: str = "", names: list[str] | None = None
    ) -> "View":
        """If there are too many arms, show the last pulled, the best and the most pulled."""
        wanted = list(log.last_places)
        wanted += [int(means.argmax()), *(arm for arm, _ in log.counts.most_common(MAX_SHOWN))]
        wanted += range(min(len(means), MAX_SHOWN))
        arms = np.sort(list(dict.fromkeys(wanted))[:MAX_SHOWN])
        if len(arms) < len(means):
            note = f"{note} ({len(arms)} of {len(means):,} arms)"
        return cls(arms, means[arms], log, note, names=names)

    @classmethod
    def of_curve(cls, xs: np.ndarray, ys: np.ndarray, log: PullLog, note: str = "") -> "View":
        centres = (np.arange(BINS) + 0.5) / BINS
        return cls(np.arange(BINS), np.interp(centres, xs, ys), log, note, (xs, ys), axis="x")

    @classmethod
    def of_slice(
        cls, mean: Callable[[np.ndarray], float], space: Any, start: np.ndarray, log: PullLog
    ) -> "View":
        """The mean along an array's first entry. The rest are the last pull's, or `start`'s."""
        rest = (log.last[0].array if log.last else start).ravel()[1:]
        note = ", the rest as in the last pull" if log.last else ", the rest fixed"

        def means(firsts: np.ndarray) -> np.ndarray:
            return np.array([mean(np.append(x, rest).reshape(space.shape)) for x in firsts])

        if isinstance(space, Box):
            span = float(space.low.flat[0]), float(space.high.flat[0])
            ys = means(np.linspace(*span, CURVE_SAMPLES))
            view = cls.of_curve(np.linspace(0, 1, CURVE_SAMPLES), ys, log, note)
            view.span = span
        else:
            firsts = np.ravel(getattr(space, "start", 0))[0] + np.arange(
                np.ravel(getattr(space, "nvec", 2))[0]
            )
            view = cls.of_arms(means(firsts), log, note, list(map(str, firsts)))
        view.axis = FIRST_ENTRY
        return view

    def unscaled(self, x: Any) -> Any:
        return self.span[0] + x * (self.span[1] - self.span[0])

    @property
    def asleep(self) -> np.ndarray:
        """For each column, whether the next pull may not choose it."""
        if self.available is None:
            return np.zeros(len(self.columns), bool)
        return self.available[self.columns] == 0

    def label(self, column: int) -> str:
        """A long name loses its middle, since similar names tend to differ at an end."""
        if self.curve:
            return f"{self.unscaled(column / BINS):.2f}-{self.unscaled((column + 1) / BINS):.2f}"
        name, half = self.names[column] if self.names else str(column), MAX_NAME // 2 - 1
        return name if len(name) <= MAX_NAME else f"{name[:half]}..{name[-half:]}"

    @property
    def pulls(self) -> list[int]:
        return [self.log.counts[column] for column in self.columns]

    @property
    def pulls_label(self) -> str:
        number = self.log.context.number if self.log.context else None
        return "Pulls" if number is None else f"Pulls in context {number}"

    @property
    def title(self) -> str:
        if self.log.last is None:
            return "No pull yet"
        action, reward = self.log.last
        if isinstance(action, ArrayAction):
            entries = [f"{x:.3g}" if self.curve else str(x) for x in action.array.flat[:5]]
            chosen = f"[{', '.join(entries if action.array.size < 5 else [*entries[:3], '...'])}]"
        elif self.names:
            chosen = self.label(action)
        else:
            chosen = f"x = {self.unscaled(action):.3f}" if self.curve else f"arm {action}"
        return (
            f"Pull {self.log.total:,}: {chosen} paid {reward:.2f}. "
            f"Regret so far {self.log.regret:.2f}"
        )

    def text(self) -> str:
        width = max(9, *(len(self.label(column)) for column in self.columns))
        lines = [self.title, f"{self.axis:>{width}} {'mean':>8} {'pulls':>7}"]
        if self.note:
            lines.insert(
                1,
                f"Means{self.note}" + (", and pulls there" if self.pulls_label != "Pulls" else ""),
            )
        most = max(*self.pulls, 1)
        last = set(map(column_of, self.log.last_places))
        rows = zip(self.columns, self.means, self.pulls, self.asleep, strict=True)
        for column, mean, pulls, asleep in rows:
            label = self.label(column)
            bar = "#" * round(30 * pulls / most)
            mark = " <- last" * (column in last) + " (unavailable next)" * bool(asleep)
            lines.append(f"{label:>{width}} {mean:8.3f} {pulls:7} {bar}{mark}".rstrip())
        return "\n".join(lines) + "\n"


def column_of(action: int | float) -> int:
    return action if isinstance(action, int) else min(int(action * BINS), BINS - 1)


def picture(view: View) -> np.ndarray:
    """The true means above the pull counts, as a 480 × 640 × 3 array."""
    # Imported here, since Matplotlib is slow to load and most envs never draw.
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    canvas = FigureCanvasAgg(figure)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    # Fixed margins keep the frames of a video still.
    longest = max(map(len, map(view.label, range(len(view.names or ())))), default=0)
    upright = longest * len(view.columns) > 60 if view.names else view.columns[-1] > 19
    below = max(0.14, 0.08 + 0.014 * longest * upright)
    is_slice = view.axis == FIRST_ENTRY
    two_rows = is_slice or view.available is not None  # of the legend
    above = 0.82 if two_rows else 0.85
    figure.subplots_adjust(left=0.13, right=0.97, top=above, bottom=below, hspace=0.1)
    figure.suptitle(view.title, fontsize=11, **AS_TYPED)
    if view.curve:
        xs, ys = view.unscaled(view.curve[0]), view.curve[1]
        top.plot(xs, ys, color=BLUE, label=f"true mean{view.note}")
        centres, width = view.unscaled((view.columns + 0.5) / BINS), np.ptp(view.span) / BINS
        bottom.bar(centres, view.pulls, width=0.9 * width, color=GREY)
        bottom.set(xlabel=view.axis, xlim=view.span)
    else:
        xs, ys = np.arange(len(view.columns)), view.means
        top.bar(xs, ys, color=BLUE, label=f"true mean{view.note}")
        if (asleep := view.asleep).any():
            top.bar(xs[asleep], ys[asleep], color="white", edgecolor=BLUE, label="unavailable next")
        bottom.bar(xs, view.pulls, color=GREY)
        labels = list(map(view.label, view.columns))
        bottom.set_xticks(xs, labels, rotation=90 if upright else 0, size=8, **AS_TYPED)
        bottom.set(xlabel="Arm" if view.axis == "arm" else view.axis)
        if not asleep.all():
            ys = np.where(asleep, -np.inf, ys)  # so that the best is an available arm
    best = "best along this entry" if is_slice else "best"
    top.plot(xs[ys.argmax()], ys.max(), "*", color=GREEN, markersize=14, label=best)
    if view.log.last:
        places = np.array(view.log.last_places[:MAX_SHOWN])
        x = view.unscaled(places) if view.curve else np.searchsorted(view.columns, places)
        label = "the last slate's total" if len(x) > 1 else "last reward"
        top.plot(x, np.full(len(x), view.log.last[1]), "o", color=RED, label=label)
    top.margins(y=0.1)
    top.set(ylabel="Reward")
    ncols = 2 if two_rows else 3
    top.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=ncols, frameon=False, fontsize=9)
    bottom.set(ylabel=view.pulls_label, ylim=(0, 1.05 * max(*view.pulls, 1)))
    bottom.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
