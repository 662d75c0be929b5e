"""The figures and exercises of Sutton and Barto's chapter 2, and associative search."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from gym_bandits import compare, play, sweep
from gym_bandits.agents import (
    UCB,
    Agent,
    EpsilonGreedy,
    ExploreFirst,
    GradientBandit,
    Optimistic,
    PerContext,
)
from gym_bandits.experiments.results.statistics import mean_and_error, student
from gym_bandits.lessons.catalogue import lesson
from gym_bandits.lessons.colours import colour
from gym_bandits.lessons.slides import GUIDE, SIZE, Slide, curves_slide, legend_above, slide


def ten_arms(**arguments: Any) -> gym.Env[Any, Any]:
    return gym.make("KArmed-v0", resample=True, **arguments)


@lesson("2.1", runs=2000)
def distributions(runs: int, seed: int) -> Slide:
    """One instance of the ten-armed testbed."""
    env: Any = gym.make("KArmed-v0", 10 * runs, instance_seed=seed)
    run, means = play(env, ExploreFirst(runs), seed=seed), env.unwrapped.means
    caption = f"Each arm's mean is drawn from N(0, 1), and its {runs:,} rewards from N(mean, 1)."
    figure, (ax,) = slide("The ten-armed testbed", caption)
    violins = ax.violinplot(run.rewards.reshape(runs, 10), range(10), widths=0.7, showextrema=False)
    for body in violins["bodies"]:
        body.set(facecolor="0.8", alpha=1)
    ax.hlines(means, np.arange(10) - 0.35, np.arange(10) + 0.35, color="black")
    for arm, mean in enumerate(means):
        ax.text(
            arm,
            mean + (0.3 if mean >= 0 else -0.35),
            f"{mean:.2f}".replace("-", "−"),
            ha="center",
            va="center",
            size=SIZE - 1,
        )
    ax.axhline(0, **GUIDE, zorder=0)
    ax.set_axisbelow(True)
    ax.set(xlabel="Arm", ylabel="Reward", xticks=range(10))
    return figure, pd.DataFrame(
        {"arm": run.actions, "mean": means[run.actions], "reward": run.rewards}
    )


@lesson("2.2", runs=2000)
def exploration(runs: int, seed: int) -> Slide:
    """Greedy against ε-greedy."""
    agents = {f"ε = {epsilon}": EpsilonGreedy(epsilon) for epsilon in (0.1, 0.01, 0)}
    results = compare(ten_arms(), agents, runs=runs, seed=seed)
    return curves_slide("A little exploration beats none", results, "reward", "optimal")


@lesson("2.3", runs=2000)
def optimism(runs: int, seed: int) -> Slide:
    """Optimistic initial values against ε-greedy."""
    agents = {
        "optimistic greedy: Q₁ = 5, α = 0.1": Optimistic(5, step_size=0.1),
        "ε-greedy: Q₁ = 0, ε = 0.1, α = 0.1": EpsilonGreedy(0.1, step_size=0.1),
    }
    results = compare(ten_arms(), agents, runs=runs, seed=seed)
    return curves_slide("Optimism explores early, and then stops", results, "optimal")


@lesson("2.4", runs=2000)
def upper_bounds(runs: int, seed: int) -> Slide:
    """UCB against ε-greedy."""
    agents = {"UCB, c = 2": UCB(2), "ε-greedy, ε = 0.1": EpsilonGreedy(0.1)}
    results = compare(ten_arms(), agents, runs=runs, seed=seed)
    return curves_slide("UCB explores where it is unsure", results, "reward")


@lesson("2.5", runs=2000)
def baselines(runs: int, seed: int) -> Slide:
    """The gradient bandit with and without a baseline."""
    agents = {
        f"α = {step}, {'with' if baseline else 'no'} baseline": GradientBandit(step, baseline)
        for baseline in ("running", None)
        for step in (0.1, 0.4)
    }
    results = compare(ten_arms(offset=4), agents, runs=runs, seed=seed)
    return curves_slide("With rewards near 4, a baseline matters", results, "optimal")


@lesson("ex2.5", runs=2000)
def drift(runs: int, seed: int) -> Slide:
    """Sample averages against a constant step size when the means drift."""
    agents = {
        "constant step size 0.1": EpsilonGreedy(0.1, step_size=0.1),
        "sample averages": EpsilonGreedy(0.1),
    }
    results = compare("Nonstationary-v0", agents, runs=runs, seed=seed)
    note = "Each run has its own drift from equal means. Step 1, where all arms tie, is left out."
    title = "Under drift, recent rewards should count more"
    return curves_slide(title, results, "reward", "optimal", note=note, first_step=2)


@lesson("associative", runs=2000)
def contexts(runs: int, seed: int) -> Slide:
    """One learner for each context against one that ignores it."""
    agents = {
        "ε-greedy for each context": PerContext(EpsilonGreedy(0.1)),
        "ε-greedy that ignores it": EpsilonGreedy(0.1),
    }
    results = compare(gym.make("Contextual-v0", resample=True), agents, runs=runs, seed=seed)
    return curves_slide("The best arm depends on the context", results, "reward", "optimal")


# How to make each agent from its setting, and the powers of two to try.
Families = dict[str, tuple[Callable[[float], Agent], Sequence[int]]]
STATIONARY: Families = {
    "ε-greedy: ε": (EpsilonGreedy, range(-7, -1)),
    "gradient bandit: α": (GradientBandit, range(-5, 3)),
    "UCB: c": (UCB, range(-4, 3)),
    "optimistic greedy with α = 0.1: Q₁": (Optimistic, range(-2, 3)),
}
# Under drift the best settings lie outside the book's ranges, which go on here in longer strides.
DRIFTING: Families = {
    name: (make, sorted([*powers, *further]))
    for (name, (make, powers)), further in zip(
        STATIONARY.items(),
        [(-12, -9), (-16, -14, -12, -9, -7), (4, 6, 8, 10), (6, 10)],
        strict=True,
    )
}
DRIFTING["ε-greedy with α = 0.1: ε"] = (
    lambda epsilon: EpsilonGreedy(epsilon, step_size=0.1),
    DRIFTING["ε-greedy: ε"][1],
)


@lesson("2.6", runs=2000)
def stationary(runs: int, seed: int) -> Slide:
    """Mean reward against each method's setting."""
    title = "Every method has a best setting"
    return parameter_study(title, ten_arms(), STATIONARY, 0, runs, seed)


@lesson("ex2.11", runs=120)
def drifting(runs: int, seed: int) -> Slide:
    """The same when the means drift, over 200,000 steps."""
    env = gym.make("Nonstationary-v0", max_episode_steps=200_000)
    return parameter_study(
        "Under drift, the method that forgets wins", env, DRIFTING, 100_000, runs, seed
    )


def parameter_study(
    title: str, env: gym.Env[Any, Any], families: Families, skip: int, runs: int, seed: int
) -> Slide:
    """Score each agent by its mean reward and regret for a step, after the first `skip` steps."""

    def setup(power: int) -> tuple[Any, Any]:
        return env, {
            name: make(2.0**power) for name, (make, own) in families.items() if power in own
        }

    powers = sorted({power for _, own in families.values() for power in own})
    early: Any = {"record": "cumulative_regret", "at": skip} if skip else {}
    swept = sweep(setup, {"power": powers}, runs=runs, seed=seed, **early)
    horizon, rows = swept.results(power=0).horizon, []
    for name, (_, own) in families.items():
        for power in own:
            found: Any = swept.results(power=power)[name]
            skipped = found.recorded["cumulative_regret"][:, 0] if skip else 0
            regret = mean_and_error((found.total_regret - skipped) / (horizon - skip))
            rows.append((name, 2.0**power, found.reward[found.steps > skip].mean(), runs, *regret))
    table = pd.DataFrame(
        rows, columns=["agent", "setting", "reward", "runs", "regret", "regret_se"]
    )

    caption = (
        f"{runs:,} runs, each with its own ten arms. Reward is averaged over steps {skip + 1:,} to "
        f"{horizon:,}.\nBars show 95% uncertainty, leaving out the luck that all agents share."
    )
    figure, (ax,) = slide(title, caption)
    for (name, (make, _)), marker in zip(families.items(), "os^Dv", strict=False):
        line = table[table["agent"] == name]
        reach = student(runs) * line["regret_se"]
        look = {"color": colour(make(0.1)), "marker": marker}
        ax.plot(line["setting"], line["reward"], linewidth=2.2, markersize=7, label=name, **look)
        ax.errorbar(line["setting"], line["reward"], reach, linestyle="", capsize=3, **look)
    ax.set(xscale="log", xlabel="Setting", ylabel="Average reward")
    ticks = [2.0**power for power in range(powers[0], powers[-1] + 1, 4 if skip else 1)]
    ax.set_xticks(ticks, [str(Fraction(tick)) for tick in ticks])
    ax.minorticks_off()
    legend_above(figure, 2 if skip else 1)
    return figure, table
