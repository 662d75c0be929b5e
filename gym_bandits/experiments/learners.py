"""Find out whether an agent learns, by playing copies of it with the same random numbers.

`replay` goes by an agent's choices and not by its attributes. An `update` that only keeps a
history changes no choice, and neither does an `act` that fills a cache.
"""

import contextlib
import copy
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.agents import Agent, Random, Task
from gym_bandits.simulation import isolation, streams
from gym_bandits.simulation.trust import is_ours

if TYPE_CHECKING:
    from gym_bandits.data.logs import Log

SHORT = 200  # pulls, within which most learners show themselves
Payouts = Sequence[Sequence[float] | np.ndarray]  # for each arm, the rewards that it pays in turn


def learns(agent: Agent, task: Task, log: "Log") -> bool:
    """Whether calls of `update` change the agent's choices. If not, it is a fixed policy."""
    if getattr(agent.update, "__func__", None) in (Agent.update, Random.update):
        return False
    rows, arms = len(log.actions), range(len(log.by_arm.names))
    low, high = log.by_arm.range
    # The log's own rewards may happen to confirm what the agent would have chosen anyway.
    even_arms_win = [[low if arm % 2 else high] for arm in arms]
    odd_arms_win = [[high if arm % 2 else low] for arm in arms]
    try:
        for pulls in min(SHORT, rows), rows:  # an agent may explore for long before it exploits
            untaught = _choices(agent, task, log, pulls, None)
            for rewards in even_arms_win, odd_arms_win, _rewards_by_arm(log):
                if _choices(agent, task, log, pulls, rewards) != untaught:
                    return True
    except Exception:
        # Its act may need update to come in between. Any real error recurs when it is replayed.
        return True
    return False


def learns_in_act(agent: Agent, task: Task, log: "Log") -> bool:
    """Whether calls of `act` that no `update` follows change the agent's later choices."""
    if is_ours(agent):
        return False
    pulls, rewards = min(SHORT, task.horizon), _rewards_by_arm(log)

    def choices(acts_per_pull: int) -> list[int]:
        chosen = []
        with _fresh_copy(agent, task) as player:
            held = isolation.generators_in(player) | streams.global_generators()
            for t, states in enumerate(streams.states(0, 0, pulls)):
                # Each pull is seeded afresh, so that the extra calls shift no random numbers.
                rng = _seeded(held, states)
                for extra in range(1, acts_per_pull):
                    player.act(_observation(log, t * acts_per_pull + extra), rng)
                rng = _seeded(held, states)
                chosen.append(_pull(player, log, t, rewards, rng))
        return chosen

    return choices(1) != choices(len(log.actions) // pulls)  # as many calls as a replay can make


def _choices(
    agent: Agent, task: Task, log: "Log", pulls: int, rewards: Payouts | None
) -> list[int]:
    rng = np.random.default_rng(0)
    with _fresh_copy(agent, task) as player:
        return [_pull(player, log, t, rewards, rng) for t in range(pulls)]


def _pull(
    agent: Agent, log: "Log", t: int, rewards: Payouts | None, rng: np.random.Generator
) -> int:
    """The arm that the agent chooses in row t's context. Without `rewards` it gets no update."""
    obs = _observation(log, t)
    arm = agent.act(obs, rng)
    if rewards is not None:
        paid = rewards[int(arm)]
        agent.update(obs, arm, float(paid[t % len(paid)]))
    return int(arm)


def _observation(log: "Log", row: int) -> np.ndarray | int:
    return 0 if log.features is None else log.features[row].copy()


def _rewards_by_arm(log: "Log") -> Payouts:
    return np.split(log.rewards[np.argsort(log.actions, kind="stable")], log.by_arm.starts[1:-1])


def _seeded(held: dict[str, Any], states: np.ndarray) -> np.random.Generator:
    """Seed the generators in `held`, and return one for the agent's `rng`."""
    streams.seed_all(held, states, "pulls")
    return streams.generator(states[streams.AGENT])


@contextlib.contextmanager
def _fresh_copy(agent: Agent, task: Task) -> Iterator[Agent]:
    """A copy that has been seeded and reset. Its warnings wait for the replay itself."""
    player = copy.deepcopy(agent)
    with isolation.trial(player) as reseed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        player.reset(task)
        reseed()
        yield player
