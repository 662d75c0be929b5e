"""One agent's numbers in a comparison."""

from dataclasses import dataclass, field

import numpy as np

from gym_bandits.experiments.results.printing import printable
from gym_bandits.pickling import Versioned

MAX_RUNS = 10**7
MAX_RECORDED = 10**8  # numbers


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Versioned):
    """One agent's results in a comparison: its mean curves and each run's totals.

    The curves are means over the runs, with at most 10,000 points. With a longer horizon, `reward`
    and `optimal` are also averaged over the pulls since the previous point. The fields about regret
    are None if the env reports none. With one run, the standard errors are NaN.

    Attributes:
        agent: The agent's `repr`, with the defaults that it took from the task.
        compiled: Whether it ran compiled.
        steps: The number of pulls made at each point of the curves.
        reward: The mean reward of a pull, at each of `steps`.
        reward_se: The standard error of `reward`.
        total_reward: Each run's total reward.
        optimal: The share of runs whose pull had no regret, at each of `steps`. It is None if
            regret is against the best fixed arm.
        optimal_se: The standard error of `optimal`.
        cumulative_regret: The mean regret so far, at each of `steps`.
        cumulative_regret_se: The standard error of `cumulative_regret`.
        total_regret: Each run's total regret.
        total_best: Each run's sum of the best mean at every pull, from which its regret is
            measured. It is None except on a problem of your own.
        pulls: Each arm's mean number of pulls in a run, or None if the action is not one arm.
        recorded: For each name in `record` that this agent has, an array of floats with the shape
            `(runs, len(at), *shape)`, where `shape` is the quantity's own.
        at: The numbers of pulls after which they were recorded, or None if nothing was.
        given: The agent's `repr` as it was passed, or None if a file does not hold that.
    """

    agent: str
    compiled: bool
    steps: np.ndarray
    reward: np.ndarray
    reward_se: np.ndarray
    total_reward: np.ndarray
    optimal: np.ndarray | None = None
    optimal_se: np.ndarray | None = None
    cumulative_regret: np.ndarray | None = None
    cumulative_regret_se: np.ndarray | None = None
    total_regret: np.ndarray | None = None
    pulls: np.ndarray | None = None
    recorded: dict[str, np.ndarray] = field(default_factory=dict)
    at: np.ndarray | None = None
    total_best: np.ndarray | None = None
    given: str | None = None

    def __repr__(self) -> str:
        runs, horizon = len(self.total_reward), self.steps[-1]
        return f"<Outcome of {self.agent}: {runs:,} runs of {horizon:,} steps>"

    def __str__(self) -> str:
        return printable(repr(self))
