"""Put a student's agent through a case, as the step loop would."""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.agents import Task

from .borrowing import tracing
from .submission import (
    NONE_KNOWN,
    Mistake,
    Mistakes,
    Submission,
    call_text,
    diagnose,
    expect,
    numbers,
    show,
)

NOT_CALLED = "A function is used without being called. Add the parentheses, as in rng.random()."
PULLED = "the arms pulled {} times"
DRAWS, MANY_DRAWS = 1000, 4000
MANY_ARMS = 120  # the testbed has 10
RISK = 1e-9  # that a correct agent's share of one arm falls outside the tolerance


class ScoringAgent(Protocol):
    """What a check needs of the agent that it compares a student's with."""

    def reset(self, task: Task) -> None: ...
    def update(self, obs: int, action: int, reward: float, /) -> None: ...
    def scores(self, obs: int) -> np.ndarray: ...


class ReplayPassed(Exception):
    """The replay of a check got past the trial that had failed."""


class Trial:
    """A fresh agent of the student's class, with a record of its pulls for messages."""

    def __init__(
        self, work: Submission, name: str, task: Task, remark: str = "", **settings: object
    ) -> None:
        if work.trials == work.replay_until:
            raise ReplayPassed
        work.trials, work.obs_differed = work.trials + 1, False
        if (task.n_arms or 0) >= MANY_ARMS:
            work.round = 1  # restart the time limits, so that plain loops over the arms still pass
        self.work, self.title = work, call_text(name, settings)
        self.rng = np.random.default_rng(0)
        self.obs = 0
        self.agent = work.call(name, **settings)
        self.reset(task, remark)

    def reset(self, task: Task, remark: str = "") -> "Trial":
        self.task, self.n_arms = task, task.n_arms or 0
        self.contexts = int(getattr(task.observation_space, "n", 1))
        self.setting = f"{self.title}, {self.n_arms} arms"
        self.setting += f", {self.contexts} contexts{remark}" if self.contexts > 1 else remark
        self.events: list[str] = []
        self.work.case = f"{self.setting}, just after reset"
        self.agent.reset(task)
        return self

    def act(self) -> int:
        action = self.agent.act(self.obs, self.rng)
        with contextlib.suppress(TypeError):
            if 0 <= operator.index(action) < self.n_arms:
                return operator.index(action)
        if action is None:
            hint = "act must `return` an arm, in every branch."
        elif callable(action):
            hint = NOT_CALLED
        elif isinstance(action, int | np.integer):
            hint = "Arms are counted from 0, so the last is n_arms - 1."
        elif isinstance(action, float | np.floating):
            hint = "Return the arm's number as an int, not its value: argmax rather than max."
        else:
            hint = "Return one arm, not a collection of them."
        raise Mistake(f"an arm from 0 to {self.n_arms - 1}", show(action), hint)

    def update(self, arm: int, reward: float) -> None:
        obs = self.obs
        if self.contexts == 1 and arm != obs:
            self.work.obs_differed = True
            if self.work.replay_until is not None:
                obs = arm
        self.agent.update(obs, arm, float(reward))

    def teach(self, *pulls: tuple[int, float]) -> "Trial":
        """Tell the agent of these arms and rewards, whatever it would have chosen."""
        for arm, reward in pulls:
            # update may rely on something that act worked out, or may be written before act is.
            with contextlib.suppress(NotImplementedError):
                self.act()
            where = f" in context {self.obs}" if self.contexts > 1 else ""
            self.events.append(f"arm {arm} paid {reward:g}{where}")
            runs = [(event, len(list(run))) for event, run in itertools.groupby(self.events)]
            story = ", ".join(event if n == 1 else f"{event} ({n} times)" for event, n in runs)
            self.work.case = f"{self.setting}; {story}"
            self.update(arm, reward)
        return self

    def play(self, rewards: Sequence[Sequence[float]], pulls: int, story: str = "") -> list[int]:
        """The arms that the agent chooses. Each pays its rewards in order, and repeats the last."""
        story = story or "; ".join(
            f"arm {arm} always pays {row[0]:g}"
            if len(row) == 1
            else f"arm {arm} pays {', '.join(f'{r:g}' for r in row)}, ..."
            for arm, row in enumerate(rewards)
        )
        self.work.case = f"{self.setting}; {story}"
        arms: list[int] = []
        for _ in range(pulls):
            arm = self.act()
            reward = rewards[arm][min(arms.count(arm), len(rewards[arm]) - 1)]
            self.update(arm, reward)
            arms.append(arm)
        return arms

    def scores(self) -> np.ndarray:
        return numbers("a score for each arm", self.agent.scores(self.obs))

    def expect_scores(
        self, expected: ArrayLike, otherwise: str, mistakes: Mistakes = NONE_KNOWN
    ) -> "Trial":
        what = "scores {}" + (f" in context {self.obs}" if self.contexts > 1 else "")
        got = self.scores()
        if got.shape != (self.n_arms,):
            otherwise = "scores must give one number for each arm, and there are task.n_arms."
        expect(what, got, expected, otherwise, mistakes)
        return self

    def expect_shares(
        self,
        expected: ArrayLike,
        otherwise: str,
        mistakes: Mistakes = NONE_KNOWN,
        draws: int = DRAWS,
    ) -> None:
        """Ask for an arm many times over, and compare how often each comes."""
        got = np.bincount([self.act() for _ in range(draws)], minlength=self.n_arms) / draws
        if not plausible(got, expected, draws):
            where = f" in context {self.obs}" if self.contexts > 1 else ""
            margin = tolerance(np.array(expected), draws).max()
            raise Mistake(
                f"the arms chosen{where} in the shares {show(np.asarray(expected).round(3))}"
                + (f", give or take {margin:.2f}" if margin else ""),
                f"{show(got)} in {draws:,} calls of act",
                diagnose(got, mistakes, otherwise, functools.partial(plausible, draws=draws)),
            )

    def expect_all_over(self, hint: str, block: int = 1) -> None:
        """Of arms that should be equally likely, each `block` of neighbours must come up."""
        unseen = set(range(self.n_arms // block))
        # A right agent misses a given one of n blocks with probability below exp(-draws / n).
        draws = math.ceil(len(unseen) * math.log(len(unseen) / RISK))
        for _ in range(draws):
            unseen.discard(self.act() // block)
            if not unseen:
                return
        first = min(unseen) * block
        missed = f"never arm {first}" if block == 1 else f"none from {first} to {first + block - 1}"
        got = f"{missed}, in {draws:,} calls of act"
        raise Mistake(f"arms from all over 0 to {self.n_arms - 1}", got, hint)

    def expect_arm(self, arm: int, hint: str) -> None:
        for _ in range(5):
            expect("arm {}", self.act(), arm, hint)

    def expect_pulls(
        self,
        rewards: Sequence[Sequence[float]],
        expected: list[int],
        otherwise: str,
        mistakes: Mistakes = NONE_KNOWN,
    ) -> None:
        """Play the whole horizon, and compare how often each arm was pulled."""
        counts = np.bincount(self.play(rewards, self.task.horizon), minlength=self.n_arms)
        expect(PULLED, counts, expected, otherwise, mistakes)

    def expect_like(self, ours: ScoringAgent, rewards: Sequence[float], hint: str) -> None:
        """Compare the scores with those of one of our agents, over a longer history."""
        with tracing(None):
            ours.reset(self.task)
        script = np.random.default_rng(1)
        for _ in range(30):
            self.obs = int(script.integers(self.contexts))
            arm, reward = int(script.integers(self.n_arms)), float(script.choice(rewards))
            with tracing(None):
                ours.update(self.obs, arm, reward)
                expected = ours.scores(self.obs)
            self.teach((arm, reward)).expect_scores(expected, hint)

    def expect_forgetting(self, fresh: float, pull: tuple[int, float], after: float) -> None:
        """A second reset must wipe estimates and counts alike, and take the new number of arms."""
        hint = "reset must forget everything. Make all of the state there, not in __init__."
        self.teach(pull, pull)
        task = Task(self.n_arms + 1, observation_space=self.task.observation_space)
        self.reset(task, ", in its second run")
        expected = [fresh] * self.n_arms
        expect("scores {}", self.scores(), expected, hint)
        expected[pull[0]] = after
        self.teach(pull).expect_scores(expected, hint)


Start = Callable[..., Trial]
"""Makes a trial from a number of arms and, by keyword, the agent's settings."""


def starter(work: Submission, name: str, **defaults: Any) -> Start:
    return lambda n_arms, **settings: Trial(work, name, Task(n_arms), **(defaults | settings))


def indexes_by_obs(check: Callable[[Submission], object], work: Submission) -> bool:
    """Whether a failed check gets further when `update` is given the action as its `obs` too.

    Without contexts obs is always 0, so that shows that obs stands where the action belongs.
    """
    if not work.obs_differed:
        return False
    case, work.replay_until, work.trials = work.case, work.trials, 0
    try:
        check(work)
    except (Exception, SystemExit) as error:
        return isinstance(error, ReplayPassed)
    finally:
        work.case, work.replay_until = case, None
    return True


def tolerance(shares: np.ndarray, draws: int) -> np.ndarray:
    """By Bernstein's inequality, a share strays further than this with probability below RISK."""
    level = math.log(2 / RISK) / draws
    variance = shares * (1 - shares)
    bound = level / 3 + np.sqrt(level**2 / 9 + 2 * variance * level)
    return np.where(variance > 0, bound, 0)


def plausible(got: np.ndarray, shares: ArrayLike, draws: int) -> bool:
    return bool((np.abs(got - shares) <= tolerance(np.array(shares), draws)).all())
