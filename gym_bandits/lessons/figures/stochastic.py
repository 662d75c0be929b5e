"""Explore-first, confidence bounds, and how regret grows. Slivkins, chapter 1."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gym_bandits import Trajectory, compare, play, sweep
from gym_bandits.agents import (
    MOSS,
    UCB1,
    DecayingEpsilonGreedy,
    ExploreFirst,
    SuccessiveElimination,
    Task,
)
from gym_bandits.lessons.bounds import confidence_radius
from gym_bandits.lessons.catalogue import lesson
from gym_bandits.lessons.colours import colour
from gym_bandits.lessons.slides import (
    DOTTED,
    GUIDE,
    SIZE,
    Slide,
    bernoulli,
    draw_lines,
    each,
    legend,
    legend_above,
    name_ends,
    plain_log,
    regrets,
    slide,
)

HORIZON = 2000  # of explore-first and the confidence bounds
EXPLORE_FIRST_GAPS = (0.05, 0.15, 0.4)
PULLS_PER_ARM = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


@lesson("explore-first", runs=1000)
def explore_first(runs: int, seed: int) -> Slide:
    """Explore-first's regret against N, its pulls of each arm."""

    def setup(gap: float, pulls_per_arm: int) -> tuple[Any, Any]:
        return bernoulli([0.5, 0.5 + gap], HORIZON), {"explore-first": ExploreFirst(pulls_per_arm)}

    table = regrets(
        sweep(
            setup, {"gap": EXPLORE_FIRST_GAPS, "pulls_per_arm": PULLS_PER_ARM}, runs=runs, seed=seed
        )
    )
    table["exploring"] = table["pulls_per_arm"] * table["gap"]
    table["wrong_choice"] = (table["regret"] - table["exploring"]).round(9)
    tuned = ExploreFirst()
    tuned.reset(Task(n_arms=2, horizon=HORIZON))
    formula = tuned.exploration_pulls // 2

    caption = (
        f"Two Bernoulli arms, ½ and ½ + Δ. {runs:,} runs of T = {HORIZON:,} steps. "
        "Bands are 95% intervals.\n"
        "The formula $N=(T/K)^{2/3}(\\ln{T})^{1/3}$ has to serve every gap."
    )
    figure, axes = slide(
        "The best time to stop exploring depends on the gap", caption, len(EXPLORE_FIRST_GAPS)
    )
    for ax, (gap, rows) in zip(axes, table.groupby("gap"), strict=True):
        look: Any = {"color": colour(tuned), "marker": "o", "label": "regret", "zorder": 3}
        draw_lines(ax, rows, "pulls_per_arm", "regret", **look)
        ax.plot(PULLS_PER_ARM, rows["exploring"], **GUIDE, label="from exploring: NΔ")
        ax.plot(PULLS_PER_ARM, rows["wrong_choice"], **DOTTED, label="from a wrong choice")
        ax.axvline(formula, color="0.75", zorder=1, label=f"the formula's N = {formula}")
        ax.set_title(f"Δ = {gap}", size=SIZE)
        ax.set(xlabel="Pulls of each arm, N", ylim=(0, None))
        plain_log(ax, "x")
    axes[0].set_ylabel("Regret")
    legend_above(figure)
    return figure, table


ELIMINATION_MEANS = (0.9, 0.55, 0.35, 0.1)
UCB_MEANS = (0.7, 0.6, 0.45, 0.2)
SETTING = f"Bernoulli arms, T = {HORIZON:,}, r = √(2 ln T / n) after n pulls."


def bands(run: Trajectory, means: Sequence[float]) -> pd.DataFrame:
    """The pulled arm's estimate and radius after each step."""
    table = pd.DataFrame(
        {"step": np.arange(1, HORIZON + 1), "arm": run.actions, "reward": run.rewards}
    )
    pulls = table.groupby("arm").cumcount() + 1
    return table.assign(
        mean=np.take(means, run.actions),
        estimate=table.groupby("arm")["reward"].cumsum() / pulls,
        radius=confidence_radius(pulls, HORIZON),
    ).drop(columns="reward")


def draw_bands(axes: Any, table: pd.DataFrame, agent: Any) -> None:
    """Each arm in a panel of its own, since bands that overlap cannot be told apart."""
    for ax, (arm, rows) in zip(axes, table.groupby("arm"), strict=True):
        step, estimate, radius = rows["step"], rows["estimate"], rows["radius"]
        look, mean = {"color": colour(agent)}, rows["mean"].iloc[0]
        ax.plot(step, estimate, label="estimate", linewidth=1.5, **look)
        low, high = estimate - radius, estimate + radius
        ax.fill_between(step, low, high, alpha=0.22, linewidth=0, label="estimate ± r", **look)
        ax.axhline(mean, **DOTTED | {"color": "black"}, label="true mean")
        ax.set_title(f"Mean {mean}", size=SIZE)
        ax.set(xlabel="Step", xlim=(0, HORIZON), ylim=(-0.3, 1.4), yticks=[0, 0.5, 1])
        ax.set_xticks([0, HORIZON // 2], ["0", f"{HORIZON // 2:,}"])
        ax.tick_params(labelleft=arm == 0)
    axes[0].set_ylabel("Reward")


@lesson("confidence", runs=200)
def confidence(runs: int, seed: int) -> Slide:
    """Confidence bands in successive elimination, and how often the clean event holds."""
    env, agent, strays = bernoulli(ELIMINATION_MEANS, HORIZON), SuccessiveElimination(), []
    for run in each(range(runs), "runs"):
        own = bands(play(env, agent, seed=(seed * runs + run) % 2**128), ELIMINATION_MEANS)
        strays.append(((own["estimate"] - own["mean"]).abs() / own["radius"]).max())
    table = bands(play(env, agent, seed=seed * runs % 2**128), ELIMINATION_MEANS)
    shares = pd.DataFrame({"share_of_radius": np.linspace(0, 1.1, 111)})
    shares["clean"] = [np.mean(np.array(strays) <= share) for share in shares["share_of_radius"]]

    caption = (
        f"Successive elimination on {SETTING} The bands are of one run.\n"
        "A run is clean if every mean stays inside its band throughout."
    )
    title = "An arm goes when its band falls below another's"
    figure, (*arms, many) = slide(title, caption, 5, width_ratios=[1, 1, 1, 1, 1.2])
    draw_bands(arms, table, agent)
    lower = table.assign(lower=table["estimate"] - table["radius"])
    highest = lower.pivot(index="step", columns="arm", values="lower").ffill().max(axis=1)
    for arm, ax in enumerate(arms):
        ax.plot(highest, color="black", linewidth=1.5, label="highest lower bound")
        if not agent.active[arm]:
            last = table[table["arm"] == arm].iloc[-1]
            end = last["step"], last["estimate"] + last["radius"]
            ax.plot(
                *end, "X", color="black", markeredgecolor="white", markersize=15, label="dropped"
            )
    many.plot(shares["share_of_radius"], shares["clean"], color=colour(agent), linewidth=2.2)
    many.axvline(1, **GUIDE)
    many.set_title(f"{sum(s <= 1 for s in strays):,} of {runs:,} clean", size=SIZE)
    many.set(xlabel="Radius", ylabel="Clean runs")
    many.set_xticks([0, 0.5, 1], ["0", "r / 2", "r"])
    many.yaxis.set_major_formatter("{x:.0%}")
    legend_above(figure)
    panels = [table.assign(panel="bands"), shares.assign(panel="clean event")]
    return figure, pd.concat(panels, ignore_index=True).astype({"step": "Int64", "arm": "Int64"})


@lesson("ucb-bounds", runs=1000)
def upper_bounds(runs: int, seed: int) -> Slide:
    """UCB's bounds around the true means over time."""
    env, agent = bernoulli(UCB_MEANS, HORIZON), UCB1()
    (outcome,) = compare(env, [agent], runs=runs, seed=seed).values()
    assert outcome.pulls is not None  # since the actions are arms
    pulled = bands(play(env, agent, seed=seed), UCB_MEANS).set_index(["step", "arm"])
    # An arm's band stands still while the others are pulled.
    every = pulled.reindex(pd.MultiIndex.from_product(pulled.index.levels))
    table = every.groupby("arm").ffill().dropna().reset_index()
    table["upper"] = table["estimate"] + table["radius"]
    table["mean_pulls"] = outcome.pulls[table["arm"]]

    caption = f"One run of UCB1 on {SETTING}\nIn brackets are the average pulls over {runs:,} runs."
    title = "UCB pulls each arm just enough to keep the upper bounds level"
    figure, axes = slide(title, caption, len(UCB_MEANS))
    draw_bands(axes, table, agent)
    for ax, (arm, rows) in zip(axes, table.groupby("arm"), strict=True):
        ax.plot(rows["step"], rows["upper"], color="black", linewidth=2.2, label="upper bound")
        pulls = f"{agent.counts[arm]:,} pulls ({outcome.pulls[arm]:,.0f})"
        ax.set_title(f"{ax.get_title()}\n{pulls}", size=SIZE)
    legend_above(figure)
    return figure, table


NON_ADAPTIVE = {"explore-first": ExploreFirst(), "decaying ε": DecayingEpsilonGreedy()}
ADAPTIVE = {"successive elimination": SuccessiveElimination(), "UCB1": UCB1()}
GAPS = [0.5 * 2 ** (-j / 2) for j in range(17)]


def over_gaps(agents: dict[str, Any], horizon: int, runs: int, seed: int) -> pd.DataFrame:
    def setup(horizon: int, gap: float) -> tuple[Any, Any]:
        return bernoulli([0.5, 0.5 + gap], horizon), agents

    return regrets(sweep(setup, {"horizon": [horizon], "gap": GAPS}, runs=runs, seed=seed))


def one_better(n_arms: int, gap: float, horizon: int) -> Any:
    return bernoulli([0.5 + gap] + [0.5] * (n_arms - 1), horizon, resample=True)


def worst(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Each agent's highest regret at each `x`, and the slope of those on log axes."""
    table = table.loc[table.groupby(["agent", x], sort=False)["regret"].idxmax()]
    slopes = {
        name: np.polyfit(np.log(own[x]), np.log(own["regret"]), 1)[0]
        for name, own in table.groupby("agent")
    }
    return table.assign(slope=table["agent"].map(slopes)).reset_index(drop=True)


def draw_slopes(ax: Axes, table: pd.DataFrame, x: str, agents: dict[str, Any]) -> None:
    for (name, slope), rows in table.groupby(["agent", "slope"], sort=False):
        label = f"{name}: slope {slope:.2f}"
        draw_lines(ax, rows, x, "regret", agents, marker="o", label=label)
    plain_log(ax, "xy")
    name_ends(ax)


@lesson("worst-case", runs=None)
def worst_case(runs: int | None, seed: int) -> Slide:
    """Worst-case regret against the horizon: non-adaptive against adaptive exploration."""
    sweeps = [  # one for each horizon, since the long ones can afford fewer runs
        over_gaps(NON_ADAPTIVE | ADAPTIVE, horizon, runs or min(400, 10**7 // horizon), seed)
        for horizon in (10**3, 10**4, 10**5, 10**6)
    ]
    table = worst(pd.concat(sweeps, ignore_index=True), "horizon")

    caption = (
        f"Two Bernoulli arms, ½ and ½ + Δ. Each point is the worst of {len(GAPS)} gaps, from "
        f"{f'{runs:,} runs' if runs else '400 runs at T = 1,000 down to 10 at T = 10⁶'}.\n"
        "Logarithms lift the slopes a little above ⅔ and ½."
    )
    figure, (ax,) = slide("In the worst case, adaptive exploration grows more slowly", caption)
    draw_slopes(ax, table, "horizon", NON_ADAPTIVE | ADAPTIVE)
    ax.set(xlabel="Horizon T", ylabel="Worst-case regret")
    return figure, table


@lesson("gap", runs=100)
def against_the_gap(runs: int, seed: int) -> Slide:
    """A bad arm's pulls and the regret, against its gap."""
    horizon = 100_000
    table = over_gaps(ADAPTIVE, horizon, runs, seed).drop(columns="horizon")
    table = table.assign(
        pulls=table["regret"] / table["gap"], pulls_se=table["regret_se"] / table["gap"]
    )

    caption = (
        f"Two Bernoulli arms, ½ and ½ + Δ. {runs:,} runs of T = {horizon:,} steps.\n"
        "The dashed lines are rates: compare their slopes, not their heights."
    )
    figure, (pulls, regret) = slide("The costliest gap is small, but not the smallest", caption, 2)
    gaps = np.array(GAPS)
    for ax, y, power, rate, half in (
        (pulls, "pulls", 2, "Δ²", "T / 2"),
        (regret, "regret", 1, "Δ", "ΔT / 2"),
    ):
        rate_line = ax.plot(gaps, math.log(horizon) / gaps**power, **GUIDE)
        cap_line = ax.plot(gaps, horizon / 2 * gaps ** (2 - power), **DOTTED)
        names = [f"ln T / {rate}", f"{half}: no learning"]
        legend(ax, "lower left", handles=rate_line + cap_line, labels=names)
        draw_lines(ax, table, "gap", y, ADAPTIVE, marker="o")
        plain_log(ax, "xy")
        ax.set_xlabel("Gap Δ")
    legend_above(figure)
    pulls.set_ylabel("Pulls of the bad arm")
    regret.set_ylabel("Regret")
    return figure, table


@lesson("arms", runs=20)
def against_the_arms(runs: int, seed: int) -> Slide:
    """Regret against the number of arms, at one gap and at the worst."""
    horizon, arms, gaps = 20_000, np.array([8, 16, 32, 64, 128]), GAPS[:9]
    agents = {"UCB1": UCB1(), "MOSS": MOSS()}

    def setup(n_arms: int, gap: float) -> tuple[Any, Any]:
        return one_better(n_arms, gap, horizon), agents

    table = regrets(sweep(setup, {"n_arms": arms.tolist(), "gap": gaps}, runs=runs, seed=seed))
    fixed, hardest = worst(table[table["gap"] == gaps[0]], "n_arms"), worst(table, "n_arms")

    caption = (
        f"K Bernoulli arms at ½, of which one is higher by Δ. {runs:,} runs of T = {horizon:,} "
        "steps. Bands are 95% intervals.\n"
        "The grey lines are rates: compare their slopes, not their heights."
    )
    title = "Regret grows as K at a fixed gap, and nearer √K in the worst case"
    figure, (one, many) = slide(title, caption, 2, sharey=True)
    for ax, rows, name in (
        (one, fixed, "At Δ = ½"),
        (many, hardest, f"At the worst of {len(gaps)} gaps"),
    ):
        low = rows["regret"].min() / 2
        ax.plot(arms, low * arms / arms[0], **GUIDE, label="∝ K")
        ax.plot(arms, low * np.sqrt(arms / arms[0]), **DOTTED, label="∝ √K")
        draw_slopes(ax, rows, "n_arms", agents)
        ax.set_title(name, size=SIZE)
        ax.set(xlabel="Arms K", xticks=arms)
        ax.set_xticks([], minor=True)
    one.set_ylabel("Regret")
    panels = [fixed.assign(panel="one gap"), hardest.assign(panel="worst gap")]
    return figure, pd.concat(panels, ignore_index=True)
