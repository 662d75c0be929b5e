"""Bandit algorithms. Each is a plain class that runs in the step loop, and also compiles."""

from .action_values import IndexAgent
from .adapters import Discretized, PerContext, Rescaled
from .base import Agent
from .bayes import BayesOptimal, Gittins
from .delays import Batched, Delayed
from .elimination import ExploreFirst, SequentialHalving, SuccessiveElimination
from .exp3 import Exp3
from .forgetting import DiscountedUCB, SlidingWindowUCB
from .gradient import GradientBandit
from .greedy import DecayingEpsilonGreedy, EpsilonGreedy, Greedy, Optimistic
from .imed import IMED
from .kl_ucb import KLUCB
from .linear import LinearThompson, LinUCB
from .ranking import Masked, TopK
from .shared_linear import OFUL, SharedThompson
from .support.choosing import argmax
from .task import Task
from .thompson import BetaThompson, GaussianThompson
from .tsallis import TsallisINF
from .ucb import MOSS, UCB, UCB1, UCBV
from .uniform import Random
from .zooming import Zooming

__all__ = [
    "IMED",
    "KLUCB",
    "MOSS",
    "OFUL",
    "UCB",
    "UCB1",
    "UCBV",
    "Agent",
    "Batched",
    "BayesOptimal",
    "BetaThompson",
    "DecayingEpsilonGreedy",
    "Delayed",
    "DiscountedUCB",
    "Discretized",
    "EpsilonGreedy",
    "Exp3",
    "ExploreFirst",
    "GaussianThompson",
    "Gittins",
    "GradientBandit",
    "Greedy",
    "IndexAgent",
    "LinUCB",
    "LinearThompson",
    "Masked",
    "Optimistic",
    "PerContext",
    "Random",
    "Rescaled",
    "SequentialHalving",
    "SharedThompson",
    "SlidingWindowUCB",
    "SuccessiveElimination",
    "Task",
    "TopK",
    "TsallisINF",
    "Zooming",
    "argmax",
]
