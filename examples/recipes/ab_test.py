"""What does a bandit cost an A/B test?

Certainty. On two pages that convert 10% and 12% of 7,000 visitors, Thompson sampling in daily
batches gains about 50 sales over an even split. But it underestimates the worse page, and an
ordinary test then finds a difference between identical pages in 9% of experiments instead of 5%.
If sales rise at weekends, that becomes a third, because the pages no longer share the good days
equally. A calibrated test is back at 5%, but finds the real difference half as often as after an
even split.

Change the four settings below to get the answer for your own site. The ordinary test is Pearson's
χ² test on the final counts. To calibrate it, simulate the experiment with identical pages, and take
the statistic that only 5% of those runs exceed. That threshold holds only for the traffic, the base
rate and the weekend effect that were simulated.
"""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import chi2

from gym_bandits import Results, compare
from gym_bandits.agents import Batched, BetaThompson, Random

RATES = (0.10, 0.12)  # the share of visitors who buy on a weekday, for two pages or more
VISITORS = 500  # each day
DAYS = 14  # from a Monday
WEEKEND = 1.5  # every page's rate on Saturdays and Sundays, as a multiple of its weekday rate


def simulate(daily_rates: np.ndarray, visitors: int, runs: int, seed: int) -> Results:
    """Run the experiment many times. `daily_rates` has a row for each day."""
    horizon = len(daily_rates) * visitors
    env = gym.make(
        "Nonstationary-v0",
        means=daily_rates,
        change_points=list(range(visitors, horizon, visitors)),
        rewards="bernoulli",
        max_episode_steps=horizon,
    )
    agents = {"even split": Random(), "Thompson": Batched(BetaThompson(), visitors)}
    return compare(env, agents, runs=runs, seed=seed, record=["arms.pulls", "arms.rewards"])


def counts(results: Results, agent: str) -> tuple[np.ndarray, np.ndarray]:
    """The final visitors and sales, with a row for each run and a column for each page."""
    recorded = results[agent].recorded
    return recorded["arms.pulls"][:, -1], recorded["arms.rewards"][:, -1]


def statistic(visitors: np.ndarray, sales: np.ndarray) -> np.ndarray:
    """Pearson's χ² in each run. For two pages, it is the square of the usual z."""
    rate = sales.sum(axis=1, keepdims=True) / visitors.sum(axis=1, keepdims=True)
    variance = visitors * rate * (1 - rate)
    return np.sum((sales - visitors * rate) ** 2 / np.where(variance > 0, variance, 1), axis=1)


def experiment(
    rates: tuple[float, ...] = RATES,
    visitors: int = VISITORS,
    days: int = DAYS,
    weekend: float = WEEKEND,
    runs: int = 2000,
) -> pd.DataFrame:
    if max(rates) * max(weekend, 1) > 1:
        raise ValueError("No rate can exceed 1, even at weekends. Lower RATES or WEEKEND.")
    rows, textbook = {}, chi2.ppf(0.95, len(rates) - 1)
    for week, factor in ("steady", 1), ("weekends", weekend):
        by_day = np.where(np.arange(days) % 7 >= 5, factor, 1)
        different, same = np.outer(by_day, rates), np.outer(by_day, [rates[0]] * len(rates))
        real = simulate(different, visitors, runs, seed=0)
        # The threshold is chosen on one set of runs, and checked on another.
        tuning, null = (simulate(same, visitors, runs, seed) for seed in (1, 2))
        truth = different.mean(axis=0)
        for agent in real:
            seen, sales = counts(real, agent)
            estimates = sales / np.maximum(seen, 1)
            leaders = estimates == estimates.max(axis=1, keepdims=True)  # a tie is settled by lot
            wrong = leaders[:, truth < truth.max()].sum(axis=1) / leaders.sum(axis=1)
            gains = real["even split"].total_regret - real[agent].total_regret
            threshold = np.quantile(statistic(*counts(tuning, agent)), 0.95)
            if_same, if_different = statistic(*counts(null, agent)), statistic(seen, sales)
            bias = estimates.mean(axis=0) / truth - 1
            rows[week, agent] = {
                "sales gained": gains.mean(),
                "wrong winner, %": 100 * wrong.mean(),
                **{f"bias of page {page}, %": 100 * each for page, each in enumerate(bias)},
                "false positives, %": 100 * np.mean(if_same > textbook),
                "power, %": 100 * np.mean(if_different > textbook),
                "calibrated threshold": threshold,
                "calibrated false positives, %": 100 * np.mean(if_same > threshold),
                "calibrated power, %": 100 * np.mean(if_different > threshold),
            }
    return pd.DataFrame(rows).rename_axis(columns=["week", "agent"])


def report(table: pd.DataFrame) -> None:
    print(table.round(1).to_string())
    figure, axes = plt.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
    panels = {
        "sales gained": "Sales gained over the even split",
        "false positives, %": "Ordinary test: false positives, %",
        "calibrated power, %": "Calibrated test: power, %",
    }
    for ax, (row, label) in zip(axes, panels.items(), strict=True):
        bars = table.loc[row].unstack()[["even split", "Thompson"]]
        bars.plot.bar(ax=ax, rot=0, color=["#0072B2", "#E69F00"], legend=False)
        ax.set(xlabel="Rates through the week", ylabel=label)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    axes[1].axhline(5, color="black", linestyle=":")
    figure.savefig("ab_test.png")


if __name__ == "__main__":
    report(experiment())
