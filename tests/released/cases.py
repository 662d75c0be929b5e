"""What the fixtures in `fixtures/5c7fba5.zip` were recorded on, and how each is measured.

The fixtures are never made again, so nothing here may change what it does.
"""

import gymnasium as gym
import numpy as np

from gym_bandits import agents, compare
from gym_bandits.envs import HistoryObservation

ROWS = np.random.default_rng(0).normal(size=(60, 3))
COINS = {"rewards": "bernoulli"}
ENVS = {
    "fixed": ("KArmed-v0", {}),
    "gaussian": ("KArmed-v0", {"resample": True, "offset": 4}),
    "quiet": ("KArmed-v0", {"n_arms": 4, "noise": 0.01, "instance_seed": 2}),
    "bernoulli": ("KArmed-v0", COINS),
    "many": ("KArmed-v0", {"n_arms": 70, **COINS}),
    "shuffled": ("KArmed-v0", {"means": [0.2, 0.5, 0.5, 0.8], "resample": True, **COINS}),
    "drifting": ("Nonstationary-v0", {}),
    "reflected": ("Nonstationary-v0", {"drift": 0.3, **COINS}),
    "switching": (
        "Nonstationary-v0",
        {"means": [[0.1, 0.9], [0.8, 0.3]], "change_points": [7], "resample": True, **COINS},
    ),
    "contexts": ("Contextual-v0", {"resample": True, **COINS}),
    "sphere": ("Contextual-v0", {"n_features": 3}),
    "simplex": ("Contextual-v0", {"n_features": 4, "n_arms": 3, **COINS}),
    "data": ("Contextual-v0", {"data": (ROWS, ROWS.argmax(axis=1)), "resample": True}),
    "tent": ("Lipschitz-v0", {"resample": True}),
    "bump": ("Lipschitz-v0", {"shape": "bump", "rewards": "gaussian", "noise": 0.1}),
    "sharp": ("Lipschitz-v0", {"rewards": "gaussian", "noise": 0.01, "resample": True}),
    "rugged": ("Lipschitz-v0", {"shape": "rugged", "lipschitz": 8, "resample": True}),
    "knots": ("Lipschitz-v0", {"shape": [(0, 0.1), (0.3, 0.9), (1, 0.2)]}),
}

# Each agent, with the env on which its pickle was trained.
AGENTS = {
    "BetaThompson()": "bernoulli",
    "BetaThompson(0.5, 2)": "shuffled",
    "DecayingEpsilonGreedy()": "bernoulli",
    "DiscountedUCB()": "reflected",
    "DiscountedUCB(0.9, c=0.5)": "drifting",
    "Discretized(UCB1())": "tent",
    "Discretized(GradientBandit(), bins=7)": "rugged",
    "EpsilonGreedy()": "gaussian",
    "EpsilonGreedy(0.3, 0.9, 0.6, 1)": "drifting",
    "Exp3()": "switching",
    "Exp3(0.3)": "bernoulli",
    "ExploreFirst()": "bernoulli",
    "ExploreFirst(3)": "fixed",
    "GaussianThompson()": "gaussian",
    "GaussianThompson(1, 3)": "fixed",
    "GradientBandit()": "gaussian",
    "GradientBandit(0.4, 'previous')": "bernoulli",
    "GradientBandit(baseline=None)": "fixed",
    "Greedy()": "fixed",
    "KLUCB()": "bernoulli",
    "LinUCB()": "sphere",
    "LinUCB(0.5, 2)": "contexts",
    "LinearThompson()": "data",
    "LinearThompson(0.5, 2)": "contexts",
    "MOSS()": "bernoulli",
    "Optimistic()": "fixed",
    "PerContext(MOSS())": "contexts",
    "PerContext(KLUCB())": "contexts",
    "Random()": "fixed",
    "Discretized(Random())": "tent",
    "SlidingWindowUCB()": "switching",
    "SlidingWindowUCB(20, c=0.5)": "bernoulli",
    "SuccessiveElimination()": "quiet",
    "UCB()": "gaussian",
    "UCB(0.5, step_size=0.1)": "drifting",
    "UCB1()": "bernoulli",
    "Zooming()": "rugged",
    "Bolder()": "bernoulli",
    "Counting(3)": "fixed",
}


class Bolder(agents.UCB):
    def index(self, arm):
        return super().index(arm) + (0.1 if self.counts[arm] < 5 else 0.0)


class Counting(agents.Agent):
    def __init__(self, patience):
        self.patience = patience

    def reset(self, task):
        self.totals, self.t = np.zeros(task.n_arms), 0

    def act(self, obs, rng):
        if self.t % self.patience:
            return agents.argmax(self.totals, rng)
        return int(rng.integers(len(self.totals)))

    def update(self, obs, action, reward):
        self.totals[action] += reward
        self.t += 1


class Global(agents.Agent):
    def act(self, obs, rng):
        return np.random.randint(10)  # noqa: NPY002


def make(case, **more):
    if case == "wrapped":
        return HistoryObservation(make("bernoulli", **more), length=2)
    if case == "foreign":
        return gym.make("FrozenLake-v1")
    name, arguments = ENVS[case]
    return gym.make(name, **arguments | more)


def agent_of(text):
    return eval(text, vars(agents) | globals())


def brief(*arrays):
    """Two sums of each array, of which the second minds the order."""
    flat = [np.ravel(np.asarray(array, float)) for array in arrays]
    return [float(x) for a in flat for x in (a.sum(), a @ np.sqrt(np.arange(1, len(a) + 1)))]


def of_results(results):
    """Every array of every outcome."""
    return {
        name: brief(*(getattr(outcome, key) for key in ARRAYS if getattr(outcome, key) is not None))
        for name, outcome in results.items()
    }


ARRAYS = (
    *("steps", "reward", "reward_se", "total_reward", "optimal", "optimal_se"),
    *("cumulative_regret", "cumulative_regret_se", "total_regret", "pulls"),
)

# Each checkpoint's env and agents.
JOBS = {case: (case, ["UCB()", "EpsilonGreedy()"]) for case in ENVS} | {
    "wrapped": ("wrapped", ["UCB()"]),
    "foreign": ("foreign", ["UCB()"]),
    "users": ("fixed", ["Bolder()", "Counting(3)"]),
    "linear": ("data", ["LinUCB()", "LinearThompson()"]),
    "nested": ("contexts", ["PerContext(KLUCB())", "BetaThompson()", "GradientBandit()"]),
    "zooming": ("sharp", ["Zooming()"]),
    "global": ("fixed", ["Global()"]),
}


def job(name, **options):
    case, texts = JOBS[name]
    options = {"runs": 9, "horizon": 15, "seed": 4, "compiled": False} | options
    return compare(make(case), [agent_of(text) for text in texts], **options)
