"""What the fixtures in `fixtures/ff397a4.zip` were recorded on, and how each is measured.

The fixtures are never made again, so nothing here may change what it does.
"""

import gymnasium as gym
import numpy as np
import pandas as pd

from gym_bandits import agents, compare
from gym_bandits.envs import HistoryObservation
from tests.released import cases, users
from tests.released.cases import COINS, ROWS, brief

ROW = np.arange(400)
LOG = pd.DataFrame(
    {
        "page": np.array(["old", "new", "bold"])[ROW * ROW // 7 % 3],
        "click": (ROW * 0.618 % 1 < 0.4).astype(int),
        "paid": (ROW * 0.37 % 5).round(2),
        "age": ROW * 13 % 47,
        "town": np.array(["north", "south"])[ROW // 3 % 2],
        "chance": 0.2 + ROW % 3 / 10,
    }
)
CLASSES = {"data": LOG[["age", "town", "page"]][:40], "label": "page"}
BEST_FIXED = {"regret": "best_fixed"}

ENVS = cases.ENVS | {
    "two": ("KArmed-v0", {"n_arms": 2, "resample": True, **COINS}),
    "three": ("KArmed-v0", {"means": [0.1, 0.9, 0.5], **COINS}),
    "exact": ("KArmed-v0", {"means": [0, 1, 1, 0.5], "noise": 0}),
    "poisson": ("KArmed-v0", {"rewards": "poisson", "means": [0, 0.3, 40, 1e4], "resample": True}),
    "exponential": ("KArmed-v0", {"rewards": "exponential", "resample": True}),
    "student": ("KArmed-v0", {"rewards": "student", "noise": [1, 2, 0.5]}),
    "noises": ("KArmed-v0", {"means": [0, 1, 2], "noise": [0, 3, 1], "resample": True}),
    "visits": ("KArmed-v0", {"data": LOG[:40], "arm_column": "page", "reward_column": "click"}),
    "columns": ("KArmed-v0", {"data": pd.DataFrame(ROWS, columns=[*"abc"]), "resample": True}),
    "drifting-hindsight": ("Nonstationary-v0", {"n_arms": 3, "drift": 0.2, **BEST_FIXED}),
    "switching-hindsight": ("Nonstationary-v0", cases.ENVS["switching"][1] | BEST_FIXED),
    "table": ("Contextual-v0", {"means": [[1, 0, 0.5], [0, 1, 0.5]], "noise": 0.5}),
    "frame": ("Contextual-v0", CLASSES),
    "function": ("Lipschitz-v0", {"shape": users.wave}),
    "linear": ("Linear-v0", {"n_arms": 4, "n_features": 3, "resample": True}),
    "features": ("Linear-v0", {"features": ROWS[:6], "noise": 0.3}),
    "tiring": ("CustomBandit-v0", {"problem": users.Tiring(), **COINS}),
    "tiring-hindsight": (
        "CustomBandit-v0",
        {"problem": users.Tiring(0.9), "rewards": "poisson", **BEST_FIXED},
    ),
    "wearing": ("CustomBandit-v0", {"problem": users.Wearing(), "rewards": "exponential"}),
    "weather": ("CustomBandit-v0", {"problem": users.Weather()}),
    "shop": ("CustomBandit-v0", {"problem": users.Shop(), "noise": 0.2}),
    "needle": ("CustomBandit-v0", {"problem": users.Needle()}),
    "hill": ("CustomBandit-v0", {"problem": users.Hill(), "rewards": "student", "noise": 0.1}),
    "meta": ("MetaBandit-v0", {}),
    "meta-last": ("MetaBandit-v0", {"horizon": 50, "memory": "last", "rewards": "gaussian"}),
    "meta-weather": ("MetaBandit-v0", {"problem": users.Weather()}),
    "meta-shop": ("MetaBandit-v0", {"problem": users.Shop(), "memory": "last", "horizon": 250}),
    "meta-dice": ("MetaBandit-v0", {"problem": users.Dice(), "horizon": 7}),
}
HISTORIES = {"history-arms": "three", "history-contexts": "contexts", "history-points": "tent"}
ALL_ENVS = [*ENVS, *HISTORIES, "encoded"]

# Each agent, with the env on which it is pickled, checkpointed and played for longest.
PLAIN = {text: case for text, case in cases.AGENTS.items() if case != "fixed"} | {
    **{text: "gaussian" for text, case in cases.AGENTS.items() if case == "fixed"},
    "BayesOptimal()": "two",
    "BayesOptimal(0.5, 2)": "three",
    "Gittins()": "three",
    "Gittins(0.8, 2, 0.5)": "shuffled",
    "Greedy(0.2, 0.5, 1)": "student",
    "IMED()": "bernoulli",
    "OFUL()": "linear",
    "OFUL(2, 0.5, 0.1)": "features",
    "Optimistic(2, 0.3)": "exponential",
    "SequentialHalving()": "gaussian",
    "SharedThompson()": "linear",
    "SharedThompson(0.5, 2)": "features",
    "TsallisINF()": "switching",
    "UCBV()": "bernoulli",
    "Hopeful()": "gaussian",
    "Capped()": "shuffled",
    "Restless(1)": "gaussian",
    "Cooling()": "gaussian",
    "Fading()": "gaussian",
    "Doubting()": "bernoulli",
}
LATE = {
    late: case
    for text, case in PLAIN.items()
    for late in (f"Delayed({text}, 3)", f"Batched({text}, 5)")
}
NESTED = {
    "Delayed(UCB(), 0)": "gaussian",
    "Batched(Exp3(), 1)": "three",
    "Delayed(UCB1(), 40)": "many",
    "Delayed(Batched(Exp3(), 4), 2)": "three",
    "Batched(Delayed(GradientBandit(), 2), 4)": "gaussian",
    "Delayed(PerContext(TsallisINF()), 7)": "contexts",
    "PerContext(Batched(BetaThompson(), 3))": "contexts",
    "PerContext(Delayed(SequentialHalving(), 2))": "weather",
    "PerContext(Hopeful())": "weather",
    "Discretized(Delayed(SuccessiveElimination(), 4), 3)": "sharp",
    "Batched(Discretized(IMED()), 6)": "hill",
    "Delayed(LinUCB(), 2)": "meta-shop",
    "Delayed(Random(), 2)": "tent",
}
AGENTS = PLAIN | LATE | NESTED


def make(case, **more):
    if case == "foreign":
        return cases.make(case)
    if case in HISTORIES:
        return HistoryObservation(make(HISTORIES[case], **more), length=2)
    if case == "encoded":
        rows = LOG[["age", "town", "page"]][40:70]
        return make("frame", data=rows, encode_like=make("frame"), **more)
    name, arguments = ENVS[case]
    return gym.make(name, **arguments | more)


def agent_of(text):
    return eval(text, vars(agents) | vars(cases) | vars(users))


def arrays(results):
    """The arrays of each outcome, with those that were recorded."""
    return {
        name: {
            "arrays": numbers,
            "at": None if results[name].at is None else brief(results[name].at),
        }
        | {
            key: brief(np.nan_to_num(array, nan=-1))
            for key, array in results[name].recorded.items()
        }
        for name, numbers in cases.of_results(results).items()
    }


RECORD = {
    "record": ["cumulative_regret", "simple_regret", "true_means", "values", "counts"],
    "at": [1, 7, 15],
}
OURS = [text for text in PLAIN if type(agent_of(text)).__module__.startswith("gym_bandits")]

# Each comparison's env, agents and options. With `record`, a checkpoint has format 3, and else 2.
JOBS = {
    **{f"env-{c}": (c, ["UCB()"], {"horizon": None} if "meta" in c else {}) for c in ALL_ENVS},
    **{
        f"agents-{case}": (case, [text for text in OURS if PLAIN[text] == case], {})
        for case in dict.fromkeys(PLAIN[text] for text in OURS)
    },
    "foreign": ("foreign", ["PerContext(UCB())", "Random()"], {}),
    "late": ("three", ["Delayed(Exp3(), 3)", "Batched(Delayed(UCB1(), 1), 4)"], {}),
    "users": ("gaussian", ["Hopeful()", "Restless(1)", "Fading()", "Delayed(Bolder(), 2)"], {}),
    "record": ("shuffled", ["UCB()", "SequentialHalving()", "BetaThompson()"], RECORD),
    "record-late": ("drifting", ["Batched(UCB(), 4)", "Greedy()"], RECORD),
    "record-hindsight": ("switching-hindsight", ["Exp3()", "UCB1()"], RECORD),
    "record-visits": ("visits", ["UCBV()", "IMED()"], RECORD),
    "record-tiring": ("tiring", ["Hopeful()", "KLUCB()"], RECORD),
    "record-points": ("tent", ["Zooming()", "UCB()"], {"record": "simple_regret"}),
    "record-often": (
        "two",
        ["UCB()", "Random()"],
        {"record": "t", "at": range(1, 31), "horizon": 30},
    ),
}
OPTIONS = {"runs": 7, "horizon": 15, "seed": 4, "compiled": False}


def job(name, **more):
    case, texts, options = JOBS[name]
    return compare(make(case), list(map(agent_of, texts)), **OPTIONS | options | more)


def gaps(gap, c):
    return gym.make("KArmed-v0", means=[0, gap]), [agents.UCB(c), agents.Greedy()]


def anything(agent, means):
    return gym.make("KArmed-v0", means=means, **COINS), {"late": agents.Delayed(agent, 2)}


def rates(rate):
    return make("tiring", problem=users.Tiring(rate)), [users.Hopeful(), agents.UCB1()]


# Each sweep's setup, grid and options.
SWEEPS = {
    "gaps": (gaps, {"gap": [0.5, 2], "c": np.linspace(0.1, 0.3, 2)}, {}),
    "record": (gaps, {"gap": [1], "c": [1, 2]}, RECORD),
    "objects": (anything, {"agent": [agents.Exp3(), agents.UCB(1)], "means": [[0.2, 0.7]]}, {}),
    "users": (rates, {"rate": [0.9, 0.99]}, {"record": "values"}),
}
