"""Why the update rules work: step sizes (Sutton and Barto, 2.5) and the gradient (2.8)."""

from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from gym_bandits import play
from gym_bandits.agents import GradientBandit, Greedy, Random, Task
from gym_bandits.experiments.results.statistics import student
from gym_bandits.lessons.catalogue import lesson
from gym_bandits.lessons.colours import colour
from gym_bandits.lessons.slides import (
    GUIDE,
    SIZE,
    Slide,
    draw_lines,
    each,
    legend_above,
    plain_log,
    slide,
)

MEAN, PULLS, CONSTANT, RECENT = 3.0, 1000, 0.1, 40
STEP_SIZES = {
    "0.1 breaks Σα² < ∞": Greedy(step_size=CONSTANT),
    "$1/n^{0.6}$ meets both": Greedy(step_size=1, decay=0.6),
    "$1/n$ meets both": Greedy(step_size=1, decay=1),
    "$0.5/n^2$ breaks Σα = ∞": Greedy(step_size=0.5, decay=2),
}
COLOURS = "#33BBEE", "#CC3311", "#222255", "#999933"  # which no agent has


def estimate_path(agent: Greedy, rewards: np.ndarray) -> list[float]:
    """One arm's estimate after each of its rewards."""
    agent.reset(Task(n_arms=1))
    history = []
    for reward in rewards.tolist():
        agent.update(0, 0, reward)
        history.append(agent.values[0])
    return history


@lesson("step-sizes", runs=100)
def step_sizes(runs: int, seed: int) -> Slide:
    """Estimates under step sizes that meet or break the convergence conditions."""
    env = gym.make("KArmed-v0", runs * PULLS, means=[MEAN])
    rewards = play(env, Random(), seed=seed).rewards.reshape(runs, PULLS)
    frames = []
    for name, agent in each(STEP_SIZES.items(), "step sizes"):
        paths = np.array([estimate_path(agent, row) for row in rewards])
        error = np.sqrt(((paths - MEAN) ** 2).mean(axis=0))
        pulls = np.arange(1, PULLS + 1)
        frames.append(
            pd.DataFrame({"agent": name, "n": pulls, "estimate": paths[0], "error": error})
        )
    table = pd.concat(frames, ignore_index=True)
    # What is left of a single reward of 1, after n − 1 rewards of 0, is its weight.
    weights = estimate_path(Greedy(step_size=CONSTANT), np.eye(RECENT)[0])
    table.loc[table["agent"].str.startswith(str(CONSTANT)) & (table["n"] <= RECENT), "weight"] = (
        weights
    )

    caption = f"Four step sizes α on one arm with mean {MEAN:g} and noise 1. "
    caption += f"The error is over {runs:,} runs."
    title = "Estimates converge if steps add up to ∞ and their squares do not"
    figure, (one, many, weight) = slide(title, caption, 3)
    for rows, shade in zip(frames, COLOURS, strict=True):
        draw_lines(one, rows, "n", "estimate", linewidth=1.6, color=shade)
        draw_lines(many, rows, "n", "error", linewidth=1.6, color=shade)
    one.axhline(MEAN, **GUIDE)
    one.set(xlabel="Pull n", ylabel="Estimate in one run")
    plain_log(one, "x")
    many.set(xlabel="Pull n", ylabel="Root mean squared error")
    plain_log(many, "xy")
    legend_above(figure)
    weight.bar(range(1, RECENT + 1), weights, color=COLOURS[0])
    weight.set(xlabel="n-th latest reward", ylabel=f"Its weight under α = {CONSTANT}")
    return figure, table


MEANS = np.array([3.0, 3.5, 4.0, 4.5, 5.0])
PREFERENCES = np.array([0.0, 0.5, 0.0, 0.5, 0.0])
# The proof needs a baseline that does not depend on this pull.
BASELINES = {
    "with a baseline": GradientBandit(0.1, baseline="previous"),
    "no baseline": GradientBandit(0.1, baseline=None),
}


class FixedPreferences(GradientBandit):
    """Notes each update, in units of α, and takes it back."""

    def reset(self, task: Task) -> None:
        super().reset(task)
        self.preferences[:] = PREFERENCES
        self.updates: list[np.ndarray] = []

    def update(self, obs: Any, action: int, reward: float) -> None:
        super().update(obs, action, reward)
        self.updates.append((self.preferences - PREFERENCES) / self.step_size)
        self.preferences[:] = PREFERENCES


@lesson("gradient", runs=20_000)
def gradient(runs: int, seed: int) -> Slide:
    """The gradient bandit's mean update against the true gradient."""
    env, frames = gym.make("KArmed-v0", runs, means=MEANS), []
    for name, agent in BASELINES.items():
        play(env, held := FixedPreferences(agent.step_size, agent.baseline), seed=seed)
        updates, policy = pd.DataFrame(held.updates), held.probabilities()
        columns = {
            "agent": name,
            "arm": range(len(MEANS)),
            "mean": MEANS,
            "probability": policy,
            "gradient": policy * (MEANS - policy @ MEANS),
            "update": updates.mean(),
            "update_se": updates.sem(),
            "update_sd": updates.std(),
        }
        frames.append(pd.DataFrame(columns))

    caption = (
        f"{runs:,} pulls with the preferences H held still, and noise 1. "
        "Updates are in units of α, with 95% intervals.\n"
        "The gradient of the expected reward is π(a) (μ(a) − Σ π μ). "
        "The baseline is the average of the earlier rewards."
    )
    title = "On average, the update is the true gradient"
    figure, (mean, spread) = slide(title, caption, 2, width_ratios=[3, 2])
    mean.bar("arm", "gradient", data=frames[0], color="0.82", label="true gradient")
    mean.axhline(0, color="black", linewidth=0.8)
    for rows, (name, agent), shift, mark in zip(
        frames, BASELINES.items(), (-0.2, 0.2), "os", strict=True
    ):
        x, reach = rows["arm"] + shift, student(runs) * rows["update_se"]
        look = {"color": colour(agent), "markersize": 9, "linewidth": 2, "capsize": 4}
        mean.errorbar(x, rows["update"], reach, fmt=mark, label=name, **look)
        spread.vlines(x, 0, rows["update_sd"], color=colour(agent), linewidth=2)
        spread.plot(x, rows["update_sd"], mark, color=colour(agent), markersize=9)
    mean.set_title("The same mean with or without a baseline", size=SIZE)
    spread.set_title("but far less noise with one", size=SIZE)
    for ax, label in (mean, "Mean update of H(a)"), (spread, "Standard deviation of one update"):
        ax.set(xlabel="Arm a, by its mean μ(a)", ylabel=label)
        ax.set_xticks(range(len(MEANS)), [f"{mu:g}" for mu in MEANS])
        ax.grid(False, axis="x")
    spread.set_ylim(0)
    legend_above(figure)
    return figure, pd.concat(frames, ignore_index=True)
