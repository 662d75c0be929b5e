"""A tournament: finding each student's agent, and playing all on the same random numbers.

The env and the seed stay in a referee's process. The student's process gets only what an agent may
know: the task, its own random number generator, the observations and its rewards.
"""

import contextlib
import copy
import dataclasses
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits import agents, play
from gym_bandits.agents import Agent, Task
from gym_bandits.agents.adapters import adapt
from gym_bandits.agents.support.actions import Members
from gym_bandits.agents.support.wrapping import needs_mask, takes_mask
from gym_bandits.envs.inspection import spare_env
from gym_bandits.experiments.agent_selection import Family, suitable_family
from gym_bandits.experiments.execution.job import named
from gym_bandits.simulation import isolation, streams
from gym_bandits.simulation.run import has_mask

from .answer import Answer
from .checks.submission import Mistake, Submission
from .finding import archive_note, files_in, listed, unreadable
from .reader import Program, cells_of
from .running import Entry, Worker
from .verdict import FAILED, NOT_STARTED, Verdict, short

ONE_CLASS = "one class of agent that needs no arguments"


@dataclass(frozen=True)
class Player:
    """The student's side of a tournament, which makes the calls that `RemoteAgent` passes on."""

    task: Task
    is_masked: bool

    stem = "agent"

    @property
    def names(self) -> list[str]:
        return []

    def answer_in(self, program: Program) -> Answer:
        """The file's classes with what they need, and any class that it imports from its folder."""
        classes = [each for each in program.statements if each.text.startswith("ClassDef")]
        imports = [each for each in program.statements if each.imports]
        names = [name for each in classes or program.statements for name in each.binds]
        imported = [name for each in imports for name in each.binds if name[0].isupper()]
        return Answer(dataclasses.replace(program, checks={}), names, also_tested=imported)

    def check(self, work: Submission) -> None:
        make, task, actions = _agent_class(work), self.task, self.task.actions
        choice, this_run = None, contextlib.ExitStack()
        while call := work.receive():
            match call:
                case "reset", run, state:
                    work.round, work.case = run, f"{make.__name__}(), in run {run}"
                    rng = streams.generator(state)
                    task.action_space.seed(int(state[0]))
                    this_run.close()  # restores the variables that the last run changed
                    agent = adapt(make(), task, self.is_masked)
                    takes, needs = takes_mask(agent), needs_mask(agent)
                    seed_again = this_run.enter_context(isolation.trial(agent, int(state[1])))
                    agent.reset(task)
                    seed_again()
                case "act", obs, mask:
                    mask = np.ones(actions.n_arms, bool) if needs and mask is None else mask
                    given = {"mask": mask} if takes and mask is not None else {}
                    choice = agent.act(obs, rng, **given)
                    work.send([np.asarray(actions.checked(choice)).tolist()])
                case "update", obs, action, reward:
                    agent.update(obs, action if task.feedback else choice, reward)


class Stopped(Exception):
    """Raised with what the student's process sent in place of an action."""


class RemoteAgent(Agent):
    """Stands for the student's agent in the referee's process."""

    continuous = True  # so that it gets no adapter here, since `Player` adds any that is needed

    def __init__(self, worker: Worker, run: int, state: np.ndarray) -> None:
        self.worker, self.run, self.state = worker, run, state

    def __deepcopy__(self, memo: object) -> "RemoteAgent":
        return self  # every `reset` makes a new agent in the student's process

    def reset(self, task: Task) -> None:
        self.worker.restart_clock()
        self.worker.send(("reset", self.run, self.state))

    def act(self, obs: Any, rng: np.random.Generator, mask: np.ndarray | None = None) -> Any:
        self.worker.send(("act", obs, mask))
        match self.worker.receive():
            case [list(numbers)]:
                return np.array(numbers)
            case [number]:
                return number
            case other:
                raise Stopped(other)

    def update(self, obs: Any, action: Any, reward: float) -> None:
        self.worker.send(("update", obs, action, reward))


@dataclass(frozen=True)
class Tournament:
    """Run i is run i of `compare` with this seed, whoever plays it."""

    env: gym.Env[Any, Any]
    task: Task
    runs: int
    seed: int

    def totals(self, agent: Agent, run: int) -> list[float]:
        """The run's reward, its regret, and the sum of its best means. The last two may be NaN."""
        with spare_env(self.env) as env:
            made = play(env, agent, horizon=self.task.horizon, seed=self.seed, run=run)
            problem = getattr(env.unwrapped, "hidden_problem", None)
            regret = np.nan if made.regrets is None else float(made.regrets.sum())
            best = regret + getattr(problem, "total_mean", np.nan)
        return [float(made.rewards.sum()), regret, float(best)]

    def referee(self, worker: Worker) -> Verdict:
        """Play every run against the student's process."""
        totals = []
        try:
            for run in range(self.runs):
                state = streams.states(self.seed, run, 1)[0, streams.AGENT]
                totals.append(self.totals(RemoteAgent(worker, run, state), run))
        except Stopped as stop:
            return dataclasses.replace(worker.verdict(stop.args[0]), status=FAILED)
        except Exception as error:  # the env refused an action
            got = f"{type(error).__name__} ({short(str(error), 300)})"
            return Verdict(FAILED, f"run {len(totals)}", got=got)
        worker.send(None)  # no more runs
        return dataclasses.replace(worker.verdict(worker.receive()), totals=totals)

    def yardsticks(self) -> dict[str, Agent]:
        """Three of our agents that suit the task: ε-greedy, an optimist and a sampler."""
        if isinstance(self.task.actions, Members):  # which none of our learners can play
            return named([agents.Random()], self.task)
        family = suitable_family(self.env, self.task)
        chosen: list[Agent] = [agents.EpsilonGreedy()]
        if family is Family.LINEAR and len(self.task.observations.shape) == 1:
            chosen += [agents.LinUCB(), agents.LinearThompson()]
        elif family is Family.SHARED_LINEAR:
            chosen += [agents.OFUL(), agents.SharedThompson()]
        elif self.task.reward_range == (0, 1):
            chosen += [agents.UCB1(), agents.BetaThompson()]
        else:
            chosen += [agents.UCB1(), agents.GaussianThompson()]
        if family is Family.PER_CONTEXT:
            chosen = [agents.PerContext(agent) for agent in chosen]
        return named(chosen, self.task, has_mask(self.env))

    def entry(self, folder: Path) -> Entry:
        """A student's `agent.py`, also as a download or a course site may have renamed it."""
        task = copy.deepcopy(self.task)
        for space in task.action_space, task.observation_space:
            space.seed(0)  # in case a run has seeded the env's spaces from the secret seed
        player = Player(task, has_mask(self.env))
        try:
            files = list(files_in(folder))
        except OSError as error:
            return unreadable(player, error)
        ranks = {
            path: (path.name.casefold() != "agent.py", len(path.parts))
            for path in files
            if re.search(r"(?<![a-z])agent(?![a-z]).*\.py$", path.name.casefold())
        }
        if not ranks:
            found = f"Found only {listed(folder, files)}." if files else ""
            note = f"agent.py is missing. {archive_note(folder, files) or found}".strip()
            return Entry(player, verdict=Verdict(NOT_STARTED, note=note))
        best = [path for path in ranks if ranks[path] == min(ranks.values())]
        if len(best) > 1:
            hint = f"Several files could be the entry: {listed(folder, best)}. Keep one."
            return Entry(player, verdict=Verdict(FAILED, hint=hint))
        others = [path for path in ranks if path not in best]
        note = f"Played {listed(folder, best)}, not {listed(folder, others)}." if others else ""
        try:
            cells = cells_of(best[0])
        except (OSError, ValueError) as error:
            return Entry(player, verdict=Verdict(FAILED, hint=str(error)))
        return Entry(player, best[0], note=note, cells=cells, referee=self.referee)


def _agent_class(work: Submission) -> Callable[[], Agent]:
    """The student's own class, leaving out its bases and any helper that needs arguments."""
    classes = [each for each in work.names.values() if isinstance(each, type)]
    own = [c for c in classes if hasattr(c, "act") and not c.__module__.startswith("gym_bandits.")]
    own = list(dict.fromkeys([c for c in own if c.__module__ == Player.stem] or own))
    leaves = [c for c in own if not any(c in other.__mro__[1:] for other in own)]
    ready = [c for c in leaves if _needs_nothing(c)]
    if len(ready) == 1:
        return ready[0]
    if ready:
        got, hint = ", ".join(c.__name__ for c in ready), "Keep only the one that is to play."
    elif leaves:
        got, hint = f"{leaves[0].__name__} needs some", "Give each argument of __init__ a default."
    else:
        got, hint = "none of your own", "Write a subclass of Agent, with reset, act and update."
    raise Mistake(ONE_CLASS, got, hint)


def _needs_nothing(cls: Any) -> bool:
    try:
        inspect.signature(cls.__init__).bind(None)
    except TypeError:
        return False
    return True
