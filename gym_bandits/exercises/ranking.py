"""A tournament's ranking: its table, its text and its slide."""

import copy
import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from tqdm import tqdm

from gym_bandits.envs import inspection
from gym_bandits.experiments.results import plots, statistics

from .running import run_checks
from .sandbox import Sandbox
from .tournament import Tournament
from .verdict import PASSED, Verdict

LEVEL = 0.05
PAIRS = "≈ next: too close to call against the next in rank only. Several in a row are not one tie."
ON_SLIDE = 15  # students, besides our three agents


@dataclass
class Standing:
    """`p` is that of no difference from the next in rank, corrected for all neighbours."""

    name: str
    is_ours: bool
    verdict: Verdict
    rank: int | None = None
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None

    @property
    def is_close(self) -> bool:
        return self.p is not None and self.p >= LEVEL

    @property
    def label(self) -> str:
        name = unicodedata.normalize("NFC", self.name)
        return "".join(char if char.isprintable() else "?" for char in name)

    @property
    def score(self) -> str:
        assert self.mean is not None
        assert self.high is not None
        return statistics.plus_minus(self.mean, self.high - self.mean)


class Ranking:
    """By mean total regret, or by reward if there is no regret or the pulls changed the means."""

    def __init__(self, standings: Sequence[Standing], caption: str) -> None:
        self.caption = caption
        self.out = [each for each in standings if each.verdict.status != PASSED]
        played = [each for each in standings if each.verdict.status == PASSED]
        rewards, regrets, best = np.array([s.verdict.totals for s in played]).transpose(2, 0, 1)
        size = (abs(best) + abs(regrets)).max(axis=0)
        means_differ = (np.ptp(best, axis=0) > 1e-6 * size).any()  # beyond rounding
        if means_differ:
            self.caption += ", where the pulls change the means"
        by_reward = means_differ or np.isnan(regrets).all()
        self.measure, sign, scores = (
            ("reward", -1, rewards) if by_reward else ("regret", 1, regrets)
        )
        pairs = sorted(zip(scores, played, strict=True), key=lambda pair: sign * pair[0].mean())
        self.ranked = [standing for _, standing in pairs]
        means = [float(totals.mean()) for totals, _ in pairs]
        for totals, each in pairs:
            each.mean, each.low, each.high = statistics.interval(totals, 1 - LEVEL)
            each.rank = means.index(each.mean) + 1
        p = [statistics.p_value(a - b) for (a, _), (b, _) in itertools.pairwise(pairs)]
        for each, corrected in zip(self.ranked, statistics.holm(np.array(p)), strict=False):
            each.p = float(corrected)

    def rows(self) -> Iterator[list[Any]]:
        ends = (f"{self.measure}{end}" for end in ("", "_low", "_high"))
        yield ["rank", "entry", "by", *ends, "apart from next", "p_holm", "status", "feedback"]
        for each in self.ranked + self.out:
            apart = None if each.p is None else "no" if each.is_close else "yes"
            by = "gym-bandits" if each.is_ours else "student"
            status = "played" if each.rank else each.verdict.status
            numbers = each.mean, each.low, each.high
            yield [each.rank, each.name, by, *numbers, apart, each.p, status, each.verdict.line()]

    def lines(self, width: int) -> Iterator[str]:
        names = [each.label + " (ours)" * each.is_ours for each in self.ranked]
        name_width, scores = max(map(len, names)), max(len(each.score) for each in self.ranked)
        yield f"{self.caption}. Total {self.measure}, with 95% intervals:\n"
        for each, name in zip(self.ranked, names, strict=True):
            close = "  cannot be told apart from the next" * each.is_close
            yield f"{each.rank:3}  {name:{name_width}}  {each.score:>{scores}}{close}"
        for each in self.out:
            yield f"\n     {each.label}: {each.verdict.status}"
            yield from each.verdict.paragraph(7, width)

    def slide(self) -> Figure:
        """The leading students and our agents. A name is cut short, and never typeset."""
        students = [i for i, each in enumerate(self.ranked) if not each.is_ours]
        shown = [each for i, each in enumerate(self.ranked) if i not in students[ON_SLIDE:]]
        figure = Figure(figsize=(12, 6.75), layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.2))
        plots.embed_true_type(figure)
        ax = figure.subplots()
        beside: Any = ax.get_yaxis_transform()
        for y, each in enumerate(shown):
            colour, marker = (plots.COLOURS[1], "D") if each.is_ours else (plots.COLOURS[0], "o")
            ax.plot(np.array([each.low, each.high]), [y, y], color=colour, linewidth=2.5)
            ax.plot(np.array([each.mean]), [y], marker, color=colour, markersize=8)
            text = each.score + "  ≈ next" * each.is_close
            ax.text(1.02, y, text, transform=beside, va="center", size=14)
        names = [f"{each.rank}. {_cut(each.label)}" for each in shown]
        ax.set_yticks(range(len(shown)), names, size=14, **plots.AS_TYPED)
        for label, each in zip(ax.get_yticklabels(), shown, strict=True):
            label.set(color=plots.COLOURS[1] if each.is_ours else "black")
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.tick_params("x", labelsize=13)
        better = "Less" if self.measure == "regret" else "More"
        plots.name_axes(ax, f"Total {self.measure}, with its 95% interval. {better} is better.", "")
        ax.xaxis.label.set_fontsize(14)
        ends = np.array([[each.low, each.high] for each in shown], float)
        if 0 < 30 * ends.min() < ends.max():  # or one poor entry would squash all the others
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter("{x:,g}")
        note = f"{self.caption}. Diamonds are our agents."
        if len(students) > ON_SLIDE:
            note += f" The best {ON_SLIDE} of {len(students)} students are shown."
        figure.suptitle("Tournament", size=20, weight="bold")
        texts = (plots.caption(text, [figure], 12) for text in (note, PAIRS))
        figure.supxlabel("\n".join(texts), size=12, color="0.3", **plots.AS_TYPED)
        return figure


def hold(
    students: Sequence[Path],
    env: gym.Env[Any, Any],
    runs: int,
    horizon: int | None,
    seed: int,
    seconds: float,
    megabytes: int,
    sandbox: Sandbox | None,
) -> Ranking:
    """Our agents play first, and here, so that a fault of the env is not blamed on a student."""
    tournament = Tournament(*inspection.env_and_task(env, horizon), runs, seed)
    ours, standings = tournament.yardsticks(), []
    with tqdm(total=len(ours) + len(students), desc="Playing", unit="entry") as bar:
        for name, agent in ours.items():
            totals = [tournament.totals(copy.deepcopy(agent), run) for run in range(runs)]
            standings.append(Standing(name, True, Verdict(PASSED, totals=totals)))
            bar.update()
        entries = [tournament.entry(folder).confined(folder, sandbox) for folder in students]
        verdicts = run_checks(entries, seconds, megabytes, bar.update)
    standings += [Standing(s.name, False, v) for s, v in zip(students, verdicts, strict=True)]
    caption = f"{inspection.describe(env)}, {runs:,} runs of {tournament.task.horizon:,} pulls"
    if inspection.resamples(env) is False:
        caption += " on one instance"
    return Ranking(standings, caption)


def _cut(name: str) -> str:
    return name if len(name) <= 44 else f"{name[:43]}…"
