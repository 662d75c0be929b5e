"""What `replay` returns, and the statistics behind it."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_bandits.experiments.results.printing import Tabled
from gym_bandits.introspection import warn
from gym_bandits.pickling import Versioned

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

LOGGED = "logged"
ENOUGH = 100  # effective rows, with which a rate of ½ is known to within 0.1
NOTE = "Rewards are for one pull, with 95% confidence intervals."


class AgentEstimate(NamedTuple):
    """One agent's estimate.

    Attributes:
        reward: The reward for one pull, as a mean over the runs.
        variance: Of that mean. It is 0 if the matched rewards are all alike.
        matched: The rows that a run matched, on average.
        effective: Their effective sample size, (Σ w)² / Σ w².
        freedom: The variance's degrees of freedom, if they are not `effective` − 1.
    """

    reward: float
    variance: float
    matched: float
    effective: float
    freedom: float | None = None


class Runs:
    """The weighted mean reward of each run on a log, and the sampling error of those means.

    By the delta method, a row adds an error of w (R − mean) / Σ w to its run's mean. A run that
    matched no row has no mean.

    Args:
        rewards: The reward R of each row of the log.
        weights: The weight w of each row.
        matches: For each run, the numbers of the rows that it matched.
    """

    def __init__(
        self, rewards: np.ndarray, weights: np.ndarray, matches: Iterable[np.ndarray]
    ) -> None:
        moments = []
        sizes: list[tuple[int, float]] = []
        self.errors = np.zeros(len(rewards))  # of each row, summed over the runs
        self.rewards, self.shares = rewards, np.zeros(len(rewards))  # which are summed likewise
        for rows in matches:
            if not len(rows):
                sizes.append((0, 0.0))
                continue
            shares, earned = weights[rows] / weights[rows].sum(), rewards[rows]
            mean = earned[0] + shares @ (earned - earned[0])  # which is exact if all are alike
            errors = shares * (earned - mean)
            self.errors[rows] += errors
            self.shares[rows] += shares
            moments.append((mean, errors @ errors))
            sizes.append((len(rows), 1 / (shares @ shares)))
        self.means = np.array([mean for mean, _ in moments])
        self.mean, self.variance = map(float, np.mean(moments or [(math.nan, math.nan)], axis=0))
        self.matched, self.effective = np.mean(sizes, axis=0)

    def of_one_run(self) -> AgentEstimate:
        """The estimate with a single run's variance, which holds however the runs overlap."""
        return AgentEstimate(self.mean, self.variance, self.matched, self.effective)

    def pooled(self) -> AgentEstimate:
        """The estimate for a fixed policy, whose errors are averaged row by row."""
        if not len(self.means):
            return self.of_one_run()
        # A heavy row draws the mean to itself and so hides its own error. Hence the second term,
        # which lets every row vary as the matched rows do.
        usual = np.var(self.rewards[self.shares > 0]) * (self.shares @ self.shares)
        variance = float(max(self.errors @ self.errors, usual)) / len(self.means) ** 2
        return self.of_one_run()._replace(variance=variance)

    def deployed(self) -> AgentEstimate:
        """The estimate for a learner on shuffled rows.

        The runs share the log's rows, so more runs do not remove one run's sampling variance.
        They do average out the agent's own luck, which adds the variance between runs over their
        number. The degrees of freedom of the sum are Welch and Satterthwaite's.
        """
        runs = len(self.means)
        luck = self.means.var(ddof=1) / runs if runs > 1 else 0
        if not luck:
            return self.of_one_run()
        variance = self.variance + luck
        share = luck / variance
        freedom = 1 / (share**2 / (runs - 1) + (1 - share) ** 2 / max(self.effective - 1, 1))
        return self.of_one_run()._replace(variance=variance, freedom=freedom)


def has_open_range(rewards: np.ndarray) -> bool:
    """False if there are only two rewards, or both extremes recur, as on a scale of ratings."""
    lowest, highest = np.sum(rewards == rewards.min()), np.sum(rewards == rewards.max())
    return bool(lowest + highest < len(rewards) and min(lowest, highest) < 5)


def interval(
    found: AgentEstimate, low: float, high: float, open_range: bool, confidence: float
) -> tuple[float, float]:
    """Wilson's interval, which with an `open_range` also allows for one more extreme reward.

    A sample of skewed rewards, such as revenue, usually has too few from the long tail.
    """
    step = (low + high - 2 * found.reward) / (found.effective + 1) if open_range else 0
    moved = found._replace(reward=found.reward + step, variance=found.variance + step**2)
    ends = [end for each in (found, moved) for end in _wilson(each, low, high, confidence)]
    return min(ends), max(ends)


def _wilson(
    found: AgentEstimate, low: float, high: float, confidence: float
) -> tuple[float, float]:
    """Wilson's interval on the rewards' range, for as many coin flips as have this variance.

    With many rows it is the mean ± so many standard errors. With a few rare rewards or none, it
    still reaches as far up as they leave possible.
    """
    from gym_bandits.experiments.results.statistics import student

    sample = max(found.effective, 2) if found.freedom is None else found.freedom + 1
    reach = float(student(sample, confidence))
    if not found.matched:
        return math.nan, math.nan
    width, room = high - low, max((found.reward - low) * (high - found.reward), 0)
    pull = reach**2 * (found.variance / room if found.variance and room else 1 / found.effective)
    centre = (found.reward + pull * (low + high) / 2) / (1 + pull)
    half = math.sqrt(pull * room + (pull * width / 2) ** 2) / (1 + pull)
    return max(low, min(centre - half, found.reward)), min(high, max(centre + half, found.reward))


class Estimates(Versioned, Tabled):
    """What `replay` returns: each agent's estimated reward per pull, beside the log's own mean.

    Attributes:
        caption: The log, its size, the runs, what agents saw, and whether shares were assumed.
        arm_names: The logged action that each arm stands for.
        feature_names: What each entry of an observation stands for. Empty without a context.
        pulls: The number of pulls for which learning agents were replayed, which is their task's
            horizon. None if no agent learns.
    """

    caption = ""

    def __init__(
        self,
        found: dict[str, AgentEstimate],
        caption: str,
        reward_range: tuple[float, float],
        arm_names: Sequence[str],
        feature_names: Sequence[str],
        open_range: bool = False,
        pulls: int | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.pulls, self._warnings, self._open_range = pulls, warnings, open_range
        self._found, self._range, self.caption = found, reward_range, caption
        self.arm_names, self.feature_names = list(arm_names), list(feature_names)

    def summary(self, confidence: float = 0.95) -> "pd.DataFrame":
        """Tabulate the estimates, with a row for each agent and a row `logged` for the log itself.

        The interval is Wilson's on the rewards' range, with Student's t. A fixed policy's variance
        comes from the delta method. A learner's is the sampling variance of one run, plus the
        variance between runs divided by their number. Unless the rewards have a clear range, the
        interval also allows for one more reward at the end of their longer tail.

        Args:
            confidence: The level of the intervals.

        Returns:
            A table of means over the runs. `reward` is for one pull, between `reward_low` and
            `reward_high`, and NaN if no row matched. `matched` counts the rows whose reward a run
            got, and `effective` is their effective sample size (Σ w)² / Σ w², where w is a row's
            weight.
        """
        import pandas as pd

        options = *self._range, self._open_range, confidence
        rows = [
            (each.reward, *interval(each, *options), each.matched, each.effective)
            for each in self._found.values()
        ]
        columns = ["reward", "reward_low", "reward_high", "matched", "effective"]
        agents = pd.Index(list(self._found), name="agent")
        return self._captioned(pd.DataFrame(rows, agents, columns))

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each estimate with its 95% interval, and a dotted line at the log's own reward.

        Args:
            ax: Axes to draw into, such as a paper's column. They get no caption, and small labels.

        Returns:
            The axes.
        """
        import matplotlib.pyplot as plt

        from gym_bandits.experiments.results import plots

        table, own_figure = self.summary(), ax is None
        if ax is None:
            _, ax = plt.subplots(figsize=(7, 1.4 + 0.45 * len(table)), layout="constrained")
        for i, (name, (reward, low, high, *_)) in enumerate(table.iterrows()):
            colour = "#555555" if name == LOGGED else plots.style(i)["color"]
            ax.plot([low, high], [i, i], color=colour, linewidth=2)
            ax.plot(reward, i, "o", color=colour)
            if math.isnan(reward):
                ax.text(0.02, i, "no row matched", va="center", transform=ax.get_yaxis_transform())
        ax.axvline(table["reward"][LOGGED], color="#555555", linestyle=":", linewidth=1)
        names = [textwrap.fill(name, 32 if own_figure else 26) for name in table.index]
        spacing = 1.2 if own_figure else 0.9
        ax.set_yticks(range(len(table)), names, linespacing=spacing, **plots.AS_TYPED)
        ax.set_ylim(len(table) - 0.5, -0.5)
        if own_figure:
            plots.name_axes(ax, "Reward for one pull, with its 95% interval", "")
            title = textwrap.fill(self.caption, 60)
            ax.set_title(title, fontsize=10, loc="left", **plots.AS_TYPED)
        else:
            plots.name_axes(ax, "Reward per pull", "")
            ax.tick_params(labelsize=7)
            ax.locator_params("x", nbins=3)  # the names may leave half of the width
        plots.embed_true_type(ax.get_figure(root=True))
        return ax

    def warn_of_doubts(self) -> None:
        """Issue a warning for each reason to doubt an estimate, as `replay` does."""
        for doubt in self._doubts():
            warn(doubt)

    def _doubts(self) -> Iterator[str]:
        agents = {name: each for name, each in self._found.items() if name != LOGGED}
        if none := [name for name, each in agents.items() if not each.matched]:
            yield f"No row matched for {', '.join(none)}, so there is no estimate."
        few = (f"{n} ({e.effective:.3g})" for n, e in agents.items() if 0 < e.effective < ENOUGH)
        if sizes := ", ".join(few):
            yield (
                f"This log cannot tell the agents apart: the matched rows' effective size is under "
                f"{ENOUGH} for {sizes}. Log more rows, or choose actions more evenly."
            )
        yield from self._warnings

    def _table(self) -> "pd.DataFrame":
        import pandas as pd

        rows, table = {}, self.summary()
        widths = table["reward_high"] - table["reward_low"]
        # Enough decimals to show two digits of the narrowest interval's width.
        places = max((max(0, 1 - math.floor(math.log10(w))) for w in widths if w > 0), default=2)
        for name, (reward, low, high, matched, effective) in table.iterrows():
            mean, low, high = (f"{value:,.{places}f}" for value in (reward, low, high))
            shown = (mean, f"{low} to {high}") if matched else ("none", "")
            rows[name] = *shown, f"{matched:,.0f}", f"{effective:,.0f}"
        return pd.DataFrame(rows, ["reward", "95% interval", "matched", "effective"]).T

    def _notes(self) -> list[str]:
        return [NOTE, *self._doubts()]
