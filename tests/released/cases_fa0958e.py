"""What the fixtures in `fixtures/fa0958e.zip` were recorded on.

The fixtures are never made again, so nothing here may change what it describes.
"""

import gymnasium as gym
import pandas as pd

from gym_bandits import agents, compare, sweep
from tests.released import cases_ff397a4 as earlier
from tests.released import users_fa0958e as users
from tests.released.cases import COINS
from tests.released.cases_ff397a4 import OPTIONS, RECORD

TOTALS = pd.DataFrame({"page": [*"abc"], "clicks": [30, 45, 12], "views": [200, 210, 90]})
ENVS = earlier.ENVS | {
    "first-best": ("KArmed-v0", {"n_arms": 3}),
    "first-best-contexts": ("Contextual-v0", {"n_arms": 2, "n_contexts": 1}),
    "prices": ("KArmed-v0", {"means": [500, 550, 600], "noise": 100}),
    "totals": (
        "KArmed-v0",
        {"data": TOTALS, "arm_column": "page", "reward_column": "clicks", "trials_column": "views"},
    ),
    "theta": ("Linear-v0", {"theta": [1, 0, -0.5], "n_arms": 5}),
    "sleeping": ("Sleeping-v0", {}),
    "sleeping-coins": ("Sleeping-v0", {"n_arms": 4, "awake": 0.7, "resample": True, **COINS}),
    "slate": ("Slate-v0", {}),
    "cascade": ("Slate-v0", {"n_arms": 5, "slots": 2, "clicks": "cascade", "resample": True}),
    "square": ("Lipschitz-v0", {"dimensions": 2}),
    "cube": ("Lipschitz-v0", {"dimensions": 3, "shape": "bump", "resample": True}),
    "stock": ("CustomBandit-v0", {"problem": users.Stock(), **COINS}),
    "revealing": ("CustomBandit-v0", {"problem": users.Revealing()}),
    "dose": ("CustomBandit-v0", {"problem": users.Dose(), "noise": 0.1}),
    "switches": ("CustomBandit-v0", {"problem": users.Switches()}),
    "dials": ("CustomBandit-v0", {"problem": users.Dials()}),
}
SUBCLASSES = {"taxed": users.Taxed, "stormy": users.Stormy, "drowsy": users.Drowsy}
SUBCLASSES |= {"store": users.Store, "doubled": lambda: users.Doubled(make("three"))}
ALL_ENVS = [*ENVS, *earlier.HISTORIES, "encoded", *SUBCLASSES]

# Each agent, with the env on which it is pickled.
NEWER = {
    "Masked(UCB())": "sleeping",
    "Masked(BetaThompson())": "sleeping-coins",
    "Masked(EpsilonGreedy())": "stock",
    "Masked(GaussianThompson())": "sleeping",
    "Masked(PerContext(UCB1()))": "sleeping-coins",
    "Masked(KLUCB())": "sleeping-coins",
    "TopK(UCB1())": "slate",
    "TopK(BetaThompson())": "cascade",
    "TopK(KLUCB())": "cascade",
    "TopK(EpsilonGreedy())": "slate",
    "Rescaled(UCB1())": "weather",
    "Rescaled(Exp3())": "weather",
    "Discretized(UCB1(), bins=3)": "square",
    "Discretized(UCB())": "dose",
    "Discretized(BetaThompson())": "cube",
    "Random()  # on slates": "slate",
    "Random()  # on dials": "dials",
    "Masked(Random())": "sleeping",
    "Random()  # in a cube": "cube",
    "UCB()  # on prices": "prices",
    "GaussianThompson()  # on prices": "prices",
    "UCB1()  # with feedback": "revealing",
    "Bonus(0.3)": "fixed",
    "Holder()": "three",
    "Careful()": "sphere",
}
LATE = {f"Delayed({text}, 3)": earlier.PLAIN[text] for text in ("Exp3()", "TsallisINF()", "UCB()")}
AGENTS = earlier.PLAIN | earlier.NESTED | LATE | NEWER


def make(case, **more):
    if case in SUBCLASSES:
        return SUBCLASSES[case]()
    if case not in ENVS:
        return earlier.make(case, **more)
    name, arguments = ENVS[case]
    return gym.make(name, **arguments | more)


def agent_of(text):
    return eval(text, vars(agents) | vars(earlier.cases) | vars(earlier.users) | vars(users))


# Each comparison's env, agents and options.
JOBS = {
    **{
        case: (case, ["UCB()", "EpsilonGreedy()"], {})
        for case in ("fixed", "gaussian", "first-best", "prices", "totals", "drifting-hindsight")
    },
    "sleeping": ("sleeping", ["UCB()", "Random()"], {}),
    "slate": ("slate", ["BetaThompson()", "Random()"], {}),
    "square": ("square", ["Random()", "UCB1()"], {}),
    "stock": ("stock", ["Bonus(0.3)", "Random()"], {}),
    "doubled": ("doubled", ["Greedy()"], {}),
    "foreign": ("foreign", ["Random()"], {}),
    "record": ("shuffled", ["UCB()", "BetaThompson()"], RECORD),
    "record-visits": ("visits", ["UCBV()", "IMED()"], RECORD),
    "record-slate": ("cascade", ["UCB1()"], {"record": ["pull.action", "pull.reward"]}),
}


def job(name, **more):
    case, texts, options = JOBS[name]
    return compare(make(case), list(map(agent_of, texts)), **OPTIONS | options | more)


def slates(slots, c):
    return make("slate", slots=slots), [agents.UCB(c), agents.Random()]


SWEEPS = earlier.SWEEPS | {"slates": (slates, {"slots": [2, 3], "c": [0.5]}, {})}


def swept(name, **more):
    setup, grid, options = SWEEPS[name]
    return sweep(setup, grid, **OPTIONS | options | more)
