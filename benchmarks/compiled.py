"""`compare` against hand-written code and peers."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pymab
from pymab.policies import EpsilonGreedyPolicy
from rivals import batched, draws_alone, fused
from timing import in_turns, per_pull, report
from users_classes import Loops, Testbed

from gym_bandits import compare
from gym_bandits.agents import UCB, Agent, EpsilonGreedy

RNG = np.random.Generator(np.random.SFC64(0))  # the generator that compare uses


def ours(agent: Agent, runs: int, horizon: int, n_arms: int = 10, **options: Any) -> Any:
    env = gym.make("KArmed-v0", n_arms=n_arms, resample=True, max_episode_steps=horizon)
    return partial(compare, env, [agent], runs=runs, progress=False, **options)


def check_alike(contestant: Any, rival: Any) -> None:
    """A race is fair only if both do the same job: regrets agree to five standard errors."""
    a, b = next(iter(contestant().values())).total_regret, rival()[1][:, 1]
    if abs(a.mean() - b.mean()) > 5 * math.sqrt(a.var() / len(a) + b.var() / len(b)):
        raise RuntimeError(f"The rival's regret is {b.mean():.1f}, and ours is {a.mean():.1f}.")


def fused_on_two_threads(runs: int, epsilon: float, c: float) -> None:
    """What a second thread can give on this machine, with nothing to schedule."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(fused, runs // 2, 1000, epsilon, c), RNG.spawn(2)))


def testbed(name: str, agent: Agent, epsilon: float, c: float, over_numpy: float) -> None:
    runs, pulls = 20_000, 20_000 * 1000
    kernel = partial(fused, runs, 1000, epsilon, c, RNG)
    shipped, loops = ours(agent, runs, 1000, workers=1), Loops(epsilon, c)
    users = ours(loops, runs, 1000, workers=1, compiled=True)
    check_alike(shipped, kernel)
    check_alike(users, kernel)
    both = ours(agent, runs, 1000, workers=2)
    control = partial(fused_on_two_threads, runs, epsilon, c)
    one, hand, user, two, split = in_turns(shipped, kernel, users, both, control, rounds=9)
    report(
        f"{name}: one thread over a fused kernel",
        one / hand,
        per_pull(pulls, one, hand),
        at_most=1.3,
    )
    report(f"{name}: a user's class over it", user / hand, per_pull(pulls, user, hand), at_most=3)
    report(
        f"{name}: two threads' gain over one", one / two, per_pull(pulls, two, one), at_least=1.7
    )
    report(f"{name}: the same for the fused kernel, as a control", hand / split)
    for runs, horizon, target in (2000, 1000, over_numpy), (20, 100_000, 30):
        contestant, rival = (
            ours(agent, runs, horizon),
            partial(batched, runs, horizon, epsilon, c, RNG),
        )
        check_alike(contestant, rival)
        fast, slow = in_turns(contestant, rival, rounds=25 if runs > 20 else 9)
        what = f"{name}: gain over NumPy, {runs:,} runs × {horizon:,} steps"
        report(what, slow / fast, per_pull(runs * horizon, fast, slow), at_least=target)


def own_problem(name: str, agent: Agent) -> None:
    env, runs = gym.make("CustomBandit-v0", problem=Testbed()), 20_000
    users = partial(compare, env, [agent], runs=runs, workers=1, compiled=True, progress=False)
    user, shipped = in_turns(users, ours(agent, runs, 1000, workers=1), rounds=5)
    detail = per_pull(runs * 1000, user, shipped)
    report(f"{name}: a user's problem over ours", user / shipped, detail, at_most=3)


def against_pymab() -> None:
    epsilons, runs = (0.0, 0.01, 0.1), 200
    env = gym.make("KArmed-v0")
    peer = pymab.Experiment(
        environment=pymab.BanditEnvironment(means=env.unwrapped.means),
        policies={str(e): EpsilonGreedyPolicy(n_arms=10, epsilon=e) for e in epsilons},
        config=pymab.ExperimentConfig(horizon=1000, n_replicates=runs, seed=0, backend="rust"),
    )
    mine = partial(compare, env, [EpsilonGreedy(e) for e in epsilons], runs=runs)
    fast, slow = in_turns(mine, peer.run, rounds=5)
    detail = per_pull(3 * runs * 1000, fast, slow)
    report("Three ε-greedy agents: gain over pymab's Rust", slow / fast, detail, at_least=50)


def scaling() -> None:
    (floor,) = in_turns(partial(draws_alone, 10**7, RNG))
    report("ε-greedy's random numbers alone", floor * 100, "a pull", unit=" ns")
    for name, agent in ("ε-greedy", EpsilonGreedy()), ("UCB", UCB()):
        sizes = (1000, 1000, 10), (10_000, 1000, 10), (1000, 10_000, 10), (1000, 1000, 100)
        base, *others = in_turns(*(ours(agent, *size, workers=1) for size in sizes), rounds=5)
        for what, seconds in zip(("runs", "horizon", "arms"), others, strict=True):
            report(f"{name}: time at ten times the {what}", seconds / base)


if __name__ == "__main__":
    testbed("ε-greedy", EpsilonGreedy(0.1), 0.1, 0.0, over_numpy=4)
    testbed("UCB", UCB(2), 0.0, 2.0, over_numpy=2)
    own_problem("ε-greedy", EpsilonGreedy(0.1))
    own_problem("UCB", UCB(2))
    against_pymab()
    scaling()
