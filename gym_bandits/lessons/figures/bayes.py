"""Bayesian bandits: the exact optimum, and Thompson sampling's posteriors.

See Lattimore and Szepesvári, Bandit Algorithms, chapter 35, and Slivkins, chapter 3.
"""

from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from scipy.special import betaincinv, betaln, xlog1py, xlogy

from gym_bandits import Sweep, compare, sweep
from gym_bandits.agents import BayesOptimal, BetaThompson, Task
from gym_bandits.lessons.catalogue import lesson
from gym_bandits.lessons.colours import colour
from gym_bandits.lessons.figures.leaderboard import entrants
from gym_bandits.lessons.slides import (
    GUIDE,
    SIZE,
    Slide,
    draw_lines,
    legend,
    legend_above,
    regrets,
    slide,
)

HORIZONS = [2, 5, 10, 20, 35, 50, 75, 100]
NAMED = ["Random", "UCB", "EpsilonGreedy", "KLUCB", "BetaThompson", "Gittins"]
STAYS, EXPLORES, SWITCHES = "stays", "explores", "switches"
CHOICES = {
    STAYS: ("stays with the first arm", "0.75"),
    EXPLORES: ("explores the second, which looks no better", "#B2182B"),
    SWITCHES: ("takes the second, which looks better", "#92C5DE"),
}


def two_arms(horizon: int) -> tuple[Any, Any]:
    return entrants(gym.make("KArmed-v0", horizon, n_arms=2, rewards="bernoulli", resample=True))


def given_away(study: Sweep) -> pd.DataFrame:
    """Each agent's regret less the optimum's on the same luck: the reward that it loses."""
    names = {"regret": "given_away", "regret_se": "given_away_se"}
    return regrets(study, less="BayesOptimal").rename(columns=names)


def choices(horizon: int) -> pd.DataFrame:
    """What the optimum does next, for each record of a first arm that has had all pulls so far."""
    agent, rows = BayesOptimal(), []
    agent.reset(Task(2, horizon, reward_range=(0, 1)))
    for pulls in range(1, horizon):
        for successes in range(pulls + 1):
            agent.successes[0], agent.failures[0] = successes, pulls - successes
            (first, second), mean = agent.scores(0), (1 + successes) / (2 + pulls)
            choice = STAYS if first >= second else EXPLORES if mean >= 0.5 else SWITCHES
            rows.append({"pulls": pulls, "posterior_mean": mean, "choice": choice})
    return pd.DataFrame(rows).assign(agent="BayesOptimal", horizon=horizon)


@lesson("bayes", runs=20_000)
def bayes(runs: int, seed: int) -> Slide:
    """What each agent gives away against the exact optimum, and where that explores."""
    losses = given_away(sweep(two_arms, {"horizon": HORIZONS}, runs=runs, seed=seed))
    policy = choices(HORIZONS[-1])
    caption = (
        f"Two Bernoulli arms with means from U(0, 1). Left: {losses['agent'].nunique()} agents at "
        f"their defaults, {runs:,} runs, 95% bands.\nRight: the optimal policy for {HORIZONS[-1]} "
        "pulls, while the second arm is untried and so has a posterior mean of ½."
    )
    figure, (left, right) = slide("Exploring pays only while pulls are left", caption, 2)
    named = losses.set_index("agent").loc[NAMED].reset_index()
    draw_lines(left, named, "horizon", "given_away")
    others = losses[~losses["agent"].isin(NAMED)].pivot(index="horizon", columns="agent")
    left.plot(others["given_away"], color="0.8", linewidth=0.8, zorder=1)[0].set_label("others")
    left.set(xlabel="Horizon", ylabel="Total reward below the optimum's")
    legend(left, "lower left", bbox_to_anchor=(-0.1, 1), ncols=3, columnspacing=1, handlelength=1)
    for choice, (label, shade) in CHOICES.items():
        own = policy[policy["choice"] == choice]
        right.scatter(own["pulls"], own["posterior_mean"], 7, shade, linewidths=0, label=label)
    right.set(xlabel="Pulls so far, all of the first arm", ylabel="Its posterior mean")
    right.grid(False)
    legend(right, "lower left", bbox_to_anchor=(-0.1, 1), markerscale=4, handletextpad=0)
    return figure, pd.concat([losses, policy], ignore_index=True)


ARMS, STEPS, LEVEL = 3, (0, 10, 50, 500), 0.9


@lesson("posteriors", runs=2000)
def posteriors(runs: int, seed: int) -> Slide:
    """A Bayesian prior turning into posteriors."""
    agent, record = BetaThompson(), ["alphas", "betas", "true_means"]
    env = gym.make("KArmed-v0", STEPS[-1], n_arms=ARMS, rewards="bernoulli", resample=True)
    (outcome,) = compare(env, [agent], runs=runs, seed=seed, record=record, at=STEPS[1:]).values()
    alphas = np.insert(outcome.recorded["alphas"], 0, agent.alpha, axis=1)
    betas = np.insert(outcome.recorded["betas"], 0, agent.beta, axis=1)
    means = outcome.recorded["true_means"][:, :1]
    low, high = (betaincinv(alphas, betas, (1 + side * LEVEL) / 2) for side in (-1, 1))
    covered = ((low <= means) & (means <= high)).mean(axis=(0, 2))
    first = {"mean": means, "alpha": alphas, "beta": betas, "low": low, "high": high}
    table = pd.DataFrame(
        {"step": np.repeat(STEPS, ARMS), "arm": np.tile(range(ARMS), len(STEPS))}
        | {name: np.resize(values[0], ARMS * len(STEPS)) for name, values in first.items()}
        | {"covered": np.repeat(covered, ARMS)}
    )

    caption = (
        "One run of Thompson sampling on Bernoulli arms whose means are drawn from the prior. "
        f"Each curve has its own scale.\nOver {runs:,} such runs, the shaded part of the last "
        f"column held the true mean in {covered[-1]:.1%} of the cases."
    )
    title = "The more an arm is pulled, the sharper its posterior"
    figure, axes = slide(title, caption, len(STEPS), ARMS, sharex=True)
    x, look = np.linspace(0, 1, 1001), {"color": colour(agent)}
    for ax, row in zip(axes, table.sort_values(["arm", "step"]).itertuples(), strict=True):
        wins, losses = row.alpha - agent.alpha, row.beta - agent.beta
        log_density = xlogy(row.alpha - 1, x) + xlog1py(row.beta - 1, -x)
        density = np.exp(log_density - betaln(row.alpha, row.beta))
        middle, top = (row.low <= x) & (x <= row.high), max(density.max(), 2)
        ax.plot(x, density, linewidth=2.2, label="belief about the mean", **look)
        ax.fill_between(
            x, density, where=middle, alpha=0.25, label=f"its middle {LEVEL:.0%}", **look
        )
        ax.vlines(row.mean, 0, 1.05 * top, **GUIDE | {"color": "black"}, label="true mean")
        if row.step:
            won = f"won {wins:.0f} of {wins + losses:.0f}"
            ax.text(0.5, 1.12 * top, won, size=SIZE - 1, ha="center")
        else:
            ax.set_ylabel(f"Arm {row.arm}")
        if row.arm == 0:
            ax.set_title(
                f"After {row.step} steps" if row.step else "Prior", size=SIZE, weight="bold"
            )
        ax.set(xlim=(0, 1), ylim=(0, 1.35 * top), yticks=[])
        ax.set_xticks([0, 0.5, 1], ["0", "½", "1"])
        ax.spines["left"].set_visible(False)
        ax.grid(False)
    for ax in axes[-len(STEPS) :]:
        ax.set_xlabel("Mean reward")
    legend_above(figure)
    return figure, table
