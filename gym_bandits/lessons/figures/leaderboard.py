"""Every agent, at its defaults, on a small fixed suite."""

import copy
import inspect
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gym_bandits import sweep
from gym_bandits.agents import Agent, PerContext, Task
from gym_bandits.agents.adapters import adapt
from gym_bandits.agents.linear import RidgeAgent
from gym_bandits.experiments.agent_selection import Family, suitable_family
from gym_bandits.experiments.results.statistics import student
from gym_bandits.lessons.catalogue import lesson, shipped_agents
from gym_bandits.lessons.colours import colour
from gym_bandits.lessons.slides import SIZE, Slide, legend_above, regrets, slide

HORIZON = 5000
BERNOULLI = {"rewards": "bernoulli"}
# One arm always leads by ⅛, but all are high in one phase and low in the next, which is longer.
PHASES = [round(1.6**i) for i in range(1, 19)]
TIDES = [[0.875 * (i % 2) + 0.125 * (arm == 0) for arm in range(8)] for i in range(len(PHASES) + 1)]
SUITE: dict[str, tuple[str, dict[str, Any]]] = {
    "easy Bernoulli": ("KArmed-v0", {"means": [0.9, 0.6, 0.5, 0.4, 0.1], **BERNOULLI}),
    "hard Bernoulli": ("KArmed-v0", {"means": [0.55] + [0.5] * 9, **BERNOULLI}),
    "Gaussian": ("KArmed-v0", {}),
    "many arms": ("KArmed-v0", {"n_arms": 200, **BERNOULLI}),
    "drifting": ("Nonstationary-v0", {"drift": 0.03}),
    "switching": (
        "Nonstationary-v0",
        {"means": np.eye(5) * 0.5 + 0.3, "change_points": [1000, 2000, 3000, 4000], **BERNOULLI},
    ),
    "adversarial": (
        "Nonstationary-v0",
        {"means": TIDES, "change_points": PHASES, "regret": "best_fixed", **BERNOULLI},
    ),
    "tabular contexts": ("Contextual-v0", BERNOULLI),
    "linear contexts": ("Contextual-v0", {"n_features": 5}),
    "arms with features": ("Linear-v0", {}),
    "Lipschitz": ("Lipschitz-v0", {"shape": "rugged", "lipschitz": 5}),
}
MARKED = {
    "EpsilonGreedy": "s",
    "UCB": "^",
    "BetaThompson": "o",
    "GaussianThompson": "d",
    "Random": "X",
}


def entrant(cls: type[Agent], env: gym.Env[Any, Any]) -> Agent | None:
    """The agent as one would use it on this env, or None if it refuses the task."""
    agent, task = cls(), Task.of(env)
    if suitable_family(env, task) is Family.PER_CONTEXT and not isinstance(agent, RidgeAgent):
        agent = PerContext(agent)
    agent = adapt(agent, task)
    try:
        copy.deepcopy(agent).reset(task)
    except ValueError:
        return None
    return agent


def entrants(env: gym.Env[Any, Any]) -> tuple[gym.Env[Any, Any], dict[str, Agent]]:
    """A point of a sweep: the env, and every agent that accepts it."""
    # Python 3.10 gives a class the signature of an inherited `__new__`.
    classes: list[Any] = shipped_agents()
    classes = [cls for cls in classes if "agent" not in inspect.signature(cls.__init__).parameters]
    agents = {cls.__name__: entrant(cls, env) for cls in classes}
    return env, {name: agent for name, agent in agents.items() if agent is not None}


@lesson("leaderboard", runs=100)
def leaderboard(runs: int, seed: int) -> Slide:
    """Every suitable agent on eleven kinds of bandit."""

    def setup(task: str) -> tuple[Any, Any]:
        name, arguments = SUITE[task]
        return entrants(gym.make(name, HORIZON, resample=True, **arguments))

    study = sweep(setup, {"task": list(SUITE)}, runs=runs, seed=seed)
    played_as = [each.agent for task in SUITE for each in study.results(task=task).values()]
    table = regrets(study)
    table.insert(2, "played_as", played_as)
    return draw(table, runs), table


def with_intervals(table: pd.DataFrame) -> pd.Series:
    """Each row's regret ± its 95% interval, as text."""
    reach = student(table["runs"]) * table["regret_se"]
    spread = reach.map(" ± {:,.0f}".format).where(reach.notna(), "")
    return table["regret"].map("{:,.0f}".format) + spread


def draw(table: pd.DataFrame, runs: int) -> Figure:
    caption = (
        f"{table['agent'].nunique()} agents at their defaults, each on the tasks that it accepts. "
        f"{runs:,} runs of {HORIZON:,} steps, each on its own instance.\n"
        "± is a 95% interval. The figure's table has every agent's numbers."
    )
    figure, (ax, names) = slide("No agent wins everywhere", caption, 2, width_ratios=[5, 3])
    ax.set_xscale("symlog", linthresh=10)  # a few runs can have no regret, or less than none
    table = table.assign(row=table["task"].map(list(SUITE).index), text=with_intervals(table))
    # Each at a height of its own, so that agents that tie do not hide one another.
    for (name, marker), shift in zip(MARKED.items(), np.linspace(-0.22, 0.22, 5), strict=True):
        own = table[table["agent"] == name]
        look = {"color": colour(name), "markersize": 10, "markeredgewidth": 0, "zorder": 3}
        ax.plot(own["regret"], own["row"] + shift, marker, label=name, **look)
    others = table[~table["agent"].isin(MARKED)]
    look = {"color": "0.6", "markersize": 14, "markeredgewidth": 1.5}
    ax.plot(others["regret"], others["row"], "|", label="others", **look)
    for best in table.loc[table.groupby("row")["regret"].idxmin()].itertuples():
        names.text(0, best.row, best.agent, weight="bold", va="center", size=SIZE - 1)
        names.text(1, best.row, best.text, ha="right", va="center", size=SIZE - 1)
    names.set_title("Lowest regret", loc="left", size=SIZE - 1, color="0.3")
    names.sharey(ax)
    names.set_xlim(-0.03, 1.03)
    names.axis("off")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlabel="Mean regret", ylim=(len(SUITE) - 0.5, -0.5))
    ax.set_yticks(range(len(SUITE)), SUITE)
    ax.tick_params(left=False)
    for row in range(0, len(SUITE), 2):
        for panel in ax, names:
            panel.axhspan(row - 0.5, row + 0.5, color="0.92", zorder=0)
    ax.grid(False, axis="y")
    ax.spines["left"].set_visible(False)
    legend_above(figure)
    return figure
