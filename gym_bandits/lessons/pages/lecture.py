"""Which problems and agents a page holds."""

import copy
import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym

from gym_bandits import agents as a
from gym_bandits.agents.task import is_bounded
from gym_bandits.envs import NonstationaryEnv
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.inspection import env_and_task, has_data
from gym_bandits.experiments.agent_selection import Family, suitable_family
from gym_bandits.experiments.execution.job import named
from gym_bandits.lessons.pages.explanations import summary
from gym_bandits.lessons.pages.game_recorder import GameRecorder
from gym_bandits.simulation import streams
from gym_bandits.simulation.run import has_mask

Agents = Iterable[a.Agent] | Mapping[str, a.Agent]

MAX_GAMES = 1_000
# A tab's title, the env's ID and arguments, and the text above the game.
PROBLEMS: list[tuple[str, str, dict[str, Any], str]] = [
    (
        "Testbed",
        "KArmed-v0",
        {"n_arms": 6},
        "Each of six arms pays its own hidden mean, plus noise. A pull spent learning about one "
        "arm is a pull not spent on the best so far.",
    ),
    (
        "Gaps",
        "KArmed-v0",
        {"means": [0.0, 0.25, 0.45, 0.65, 0.85, 1.0], "noise": 0.15},
        "The same six means are shuffled for each game, and there is little noise. The further an "
        "arm lies below the best, the sooner it can be ruled out for good.",
    ),
    (
        "Coins",
        "KArmed-v0",
        {"n_arms": 5, "rewards": "bernoulli"},
        "Each of five arms is a bent coin that pays 1 or 0, with a hidden chance. One toss says "
        "little, so when is it time to stop doubting?",
    ),
    (
        "Drift",
        "Nonstationary-v0",
        {"n_arms": 4, "drift": 0.15, "noise": 0.5},
        "Four arms start equal, and after every pull each mean takes a random step. What you "
        "learned about an arm goes stale while you look away.",
    ),
    (
        "Contexts",
        "Contextual-v0",
        {"n_arms": 4, "n_contexts": 3, "noise": 0.6},
        "Before each pull you are shown one of three contexts, and each has its own four means. "
        "The best arm in one may be the worst in another.",
    ),
    (
        "Curve",
        "Lipschitz-v0",
        {"shape": "rugged", "lipschitz": 5, "rewards": "gaussian", "noise": 0.1},
        "Every point from 0 to 1 is an arm, far too many to try. But the means lie on a hidden "
        "curve, so each pull also tells you about its neighbours.",
    ),
]


class Section(NamedTuple):
    """One tab of the page: a problem, and the agents that play it."""

    title: str
    about: str
    env: gym.Env[Any, Any]
    task: a.Task
    agents: dict[str, a.Agent]
    first_run: int = 0  # problems that shared runs would draw their means from the same numbers


def with_instance(env: gym.Env[Any, Any], seed: int) -> gym.Env[Any, Any]:
    """An env that was named by its ID, with hidden means that follow the page's seed."""
    seeded = "instance_seed" in inspect.signature(type(env.unwrapped)).parameters
    if not seeded or not env.spec or env.spec.kwargs.keys() & {"instance_seed", "data"}:
        return env
    return gym.make(env.spec, instance_seed=seed % 2**64)


def sections(env: gym.Env[Any, Any] | None, agents: Agents | None, horizon: int) -> list[Section]:
    """The given env, or else those of the lecture's problems that any of the agents can play."""
    if isinstance(env, list | tuple | Mapping) or hasattr(env, "act"):
        raise TypeError(
            f"page takes one env first, got {env!r}. Pass agents by name: page(agents=[UCB()])."
        )
    if env is not None:
        return [_section_for(*env_and_task(env, horizon), agents)]
    if not isinstance(agents, Mapping | str) and isinstance(agents, Iterable):
        agents = list(agents)  # each problem goes through them
    found = []
    refusals: dict[int, list[ValueError]] = {}
    for place, (title, name, arguments, about) in enumerate(PROBLEMS):
        made = gym.make(name, resample=True, max_episode_steps=horizon, **arguments)
        task = a.Task.of(made)
        ours = gap_agents() if title == "Gaps" else lecture_agents(made, task)
        players = named(ours if agents is None else agents, task)
        for i, (label, agent) in enumerate(list(players.items())):
            try:
                copy.deepcopy(agent).reset(task)
            except ValueError as refusal:
                del players[label]
                refusals.setdefault(i, []).append(refusal)
                if len(refusals[i]) == len(PROBLEMS):
                    raise refusals[i][0] from None
        if players:
            found.append(Section(title, about, made, task, players, place * MAX_GAMES))
    return found


def _section_for(env: gym.Env[Any, Any], task: a.Task, agents: Agents | None) -> Section:
    """The tab for a user's env. Its title omits the arguments, which may reveal the means."""
    inner = env.unwrapped
    if not isinstance(inner, BanditEnv):
        raise ValueError(
            f"The page shows true means, which {type(inner).__name__} does not tell. Use one of "
            "this package's envs, or write yours as a Problem for CustomBandit-v0."
        )
    if unsupported := _unsupported(env, task):
        raise ValueError(
            f"The page cannot show {unsupported}. It shows one arm or one point of [0, 1] for each "
            "pull, with one reward. Use compare, or gym-bandits run with --plot, for this env."
        )
    title = inner.spec.id if inner.spec else type(inner).__name__
    choice = task.actions.description
    about = f"At each pull, choose {choice}. It pays a reward around a hidden mean."
    if hasattr(inner, "problem"):
        title = type(inner.problem).__name__
        about = f"{summary(type(inner.problem))} {about}".strip()
    elif has_data(env):
        data = inner.spec and inner.spec.kwargs.get("data")
        title = os.path.basename(data) if isinstance(data, str | os.PathLike) else "Recorded data"
        about = f"At each pull, choose {choice}. What it pays is drawn from the data."
    players = named(lecture_agents(env, task) if agents is None else agents, task)
    return Section(title, about, env, task, players)


def _unsupported(env: gym.Env[Any, Any], task: a.Task) -> str | None:
    if task.actions.shape:
        return f"an action that is {task.actions.description}"
    if has_mask(env):
        return "unavailable arms"
    return "feedback on several arms" if task.feedback else None


def lecture_agents(env: gym.Env[Any, Any], task: a.Task) -> dict[str, Any]:
    """Those that a lecture would try on this kind of problem. Watch opens on the first two."""
    family = suitable_family(env, task)
    thompson = a.BetaThompson() if is_bounded(task) else a.GaussianThompson()
    if family is Family.CONTINUOUS:
        zooming = {"Zooming": a.Zooming()} if task.noise > 0 else {}
        grids = {f"UCB1 on {n} bins": a.Discretized(a.UCB1(), n) for n in (10, 3, 30)}
        grids["Thompson sampling on 10 bins"] = a.Discretized(thompson, 10)
        grids["ε-greedy on 10 bins"] = a.Discretized(a.EpsilonGreedy(0.1), 10)
        return zooming | grids
    # Settings are multiples of the agents' own defaults, which follow the size of the rewards.
    ucb, optimist, gradient = a.UCB(), a.Optimistic(), a.GradientBandit()
    for agent in ucb, optimist, gradient:
        agent.reset(task)
    c, step = ucb.c, gradient.step_size
    if family is Family.PER_CONTEXT:
        return {
            f"UCB for each context, c = {c / 4:.3g}": a.PerContext(a.UCB(c / 4)),
            f"UCB, blind to contexts, c = {c / 4:.3g}": a.UCB(c / 4),
            "ε-greedy for each context": a.PerContext(a.EpsilonGreedy(0.1)),
            "ε-greedy, blind to contexts": a.EpsilonGreedy(0.1),
            "Thompson sampling for each context": a.PerContext(thompson),
        }
    if family in (Family.LINEAR, Family.SHARED_LINEAR) and not _remembers(env, task):
        shared = family is Family.SHARED_LINEAR
        return {
            "OFUL" if shared else "LinUCB": a.OFUL() if shared else a.LinUCB(),
            f"UCB, blind to features, c = {c:.3g}": a.UCB(),
            "Linear Thompson sampling": a.SharedThompson() if shared else a.LinearThompson(),
        }
    if isinstance(env.unwrapped, NonstationaryEnv):
        return {
            "ε-greedy, sample averages": a.EpsilonGreedy(0.1),
            "ε-greedy, step size 0.5": a.EpsilonGreedy(0.1, step_size=0.5),
            "ε-greedy, step size 0.1": a.EpsilonGreedy(0.1, step_size=0.1),
            f"UCB, c = {c / 2:.3g}": a.UCB(c / 2),
            f"UCB, window of 25, c = {c / 2:.3g}": a.SlidingWindowUCB(25, c / 2),
            f"UCB, discount 0.93, c = {c / 4:.3g}": a.DiscountedUCB(0.93, c / 4),
        }
    if is_bounded(task):
        return {
            "Thompson sampling": thompson,
            "KL-UCB": a.KLUCB(),
            "UCB1": a.UCB1(),
            "Greedy": a.Greedy(),
            "ε-greedy, ε = 0.1": a.EpsilonGreedy(0.1),
            "Exp3": a.Exp3(),
        }
    return {
        f"UCB, c = {c:.3g}": a.UCB(),
        "ε-greedy, ε = 0.1": a.EpsilonGreedy(0.1),
        "ε-greedy, ε = 0.3": a.EpsilonGreedy(0.3),
        "Greedy": a.Greedy(),
        f"Optimistic, starts at {optimist.initial:.4g}": a.Optimistic(step_size=0.3),
        f"UCB, c = {c / 4:.3g}": a.UCB(c / 4),
        f"Gradient, step size {step:.3g}": a.GradientBandit(),
        f"Gradient, step size {4 * step:.3g}": a.GradientBandit(4 * step),
        "Thompson sampling": thompson,
    }


def _remembers(env: gym.Env[Any, Any], task: a.Task) -> bool:
    """Whether the observation depends on the arm pulled, as one of a user's problem may."""
    (states,) = streams.states(0, 0, 1)
    arms = 0, task.actions.highest
    recorder = GameRecorder(env, task)
    first, last = (recorder.play_actions([arm, 0], states).observations for arm in arms)
    return first != last


def gap_agents() -> dict[str, Any]:
    """Those whose bounds or budgets need wide gaps to show their work within a short game."""
    return {
        "Successive elimination": a.SuccessiveElimination(),
        "UCB1": a.UCB1(),
        "Explore-first, 1 pull each": a.ExploreFirst(1),
        "Explore-first, 8 pulls each": a.ExploreFirst(8),
        "ε-greedy, decaying ε": a.DecayingEpsilonGreedy(),
        "Sequential halving": a.SequentialHalving(),
    }
