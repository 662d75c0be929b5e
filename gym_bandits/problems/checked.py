"""Wraps a user's problem, and checks what its methods return. It runs in Python or compiled.

The compiler compiles every method that the code mentions, even in a branch that is never taken. So
a method that a user may leave out is called from a subclass, rather than behind a flag.
"""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from gym_bandits.agents.support.observations import observations_in
from gym_bandits.agents.support.validation import as_number, as_numbers, refuse
from gym_bandits.data.dataset import MAX_REWARD
from gym_bandits.problems.base import Problem, Wrapper, nested
from gym_bandits.problems.rewards import Distribution
from gym_bandits.problems.snapshot import Snapshot

ROUNDING = 1e-6  # as of a mean that was worked out in float32
GOT = ", got {}."  # ends each rule, for `refuse` to fill in


class Rewards:
    """The source of a user's problem's rewards. `low` and `high` bound them and the means."""

    def __init__(self, low: float, high: float, source: str) -> None:
        self.low, self.high = max(low, -MAX_REWARD), min(high, MAX_REWARD)
        bounded = math.isfinite(low) or math.isfinite(high)
        self.bounds = f"in [{self.low:g}, {self.high:g}]" + f" for {source}" * bounded

    def reset(self) -> None:
        pass


class DrawnRewards(Rewards):
    """The env draws them around the mean."""

    def __init__(self, distribution: Distribution) -> None:
        name = type(distribution).__name__
        super().__init__(distribution.low, distribution.high, f"{name} rewards")
        self.distribution = distribution

    def pay(self, problem: Problem, action: Any, mean: float, rng: np.random.Generator) -> float:
        return self.distribution.draw(mean, rng)


class OwnRewards(Rewards):
    """The problem's own `reward` method draws them."""

    def __init__(self, name: str, low: float, high: float) -> None:
        super().__init__(low, high, "its reward_range")
        self.rule = f"{name}.reward() must return a finite number {self.bounds}{GOT}"

    def pay(self, problem: Problem, action: Any, mean: float, rng: np.random.Generator) -> float:
        return number_within(problem.reward(action, rng), self.low, self.high, self.rule)


class OwnFeedback(OwnRewards):
    """The problem's own rewards, with each arm's from `feedback()`.

    The declared range holds for one arm's reward, so a pull's total and its mean are unbounded.
    """

    def __init__(self, name: str, low: float, high: float, n_arms: int) -> None:
        super().__init__(name, -math.inf, math.inf)
        self.arm_low, self.arm_high = max(low, -MAX_REWARD), min(high, MAX_REWARD)
        self.of_arms = np.full(n_arms, np.nan)
        self.feedback_rule = (
            f"{name}.feedback() must return {n_arms} numbers, one for each arm: its reward in "
            f"[{self.arm_low:g}, {self.arm_high:g}], or NaN if none was revealed{GOT}"
        )

    def pay(self, problem: Any, action: Any, mean: float, rng: np.random.Generator) -> float:
        reward = super().pay(problem, action, mean, rng)
        answer = problem.feedback()
        copy_numbers(answer, self.of_arms, self.feedback_rule)
        if ((self.of_arms < self.arm_low) | (self.of_arms > self.arm_high)).any():
            refuse(self.feedback_rule, answer)
        return reward

    def reset(self) -> None:
        self.of_arms[:] = np.nan


class Checked(Wrapper):
    """A user's problem whose `mean(action)` and `best()` are called at every pull.

    Its subclasses serve arms, and this class serves every other kind of action.

    Args:
        problem: The user's problem.
        rewards: Where the rewards come from.
        space: The space of the problem's `observe()`, or None if it has no such method.
    """

    total_mean = 0.0

    def __init__(self, problem: Problem, rewards: Any, space: Space[Any] | None) -> None:
        self.problem, self.rewards, self.started = problem, rewards, False
        self.has_feedback = isinstance(rewards, OwnFeedback)
        self.observes = space is not None
        self.observations = observations_in(Discrete(1) if space is None else space)
        self.next_observation = self.observations.new_buffer()
        self.total_mean = 0.0
        self.pulled_mean = 0.0  # from `regret`, so that a pull asks the user's problem only once
        # Holds the snapshot once there is one. It is a dict that changes in place, so that it
        # survives when a runner that has borrowed the env restores the env's attributes.
        self.saved: dict[str, Snapshot] = {}
        name = type(problem).__name__
        self.observe_rule = f"{name}.observe() must return a member of {space}{GOT}"
        self.mean_rule = f"{name}.mean() must return a finite number {rewards.bounds}{GOT}"
        self.best_rule = f"{name}.best() must return a finite number {rewards.bounds}{GOT}"
        self.gap_rule = f"{name}.best() must be at least every mean(), so best() - mean() >= 0{GOT}"

    def reset(self, rng: np.random.Generator) -> None:
        self.problem.reset(rng)
        self.rewards.reset()
        self.started, self.pulled_mean, self.total_mean = True, 0.0, 0.0
        self.read_observation()

    def observe(self) -> Any:
        return self.observations.get(self.next_observation)

    def mean(self, action: Any) -> float:
        answer = self.problem.mean(action)
        return number_within(answer, self.rewards.low, self.rewards.high, self.mean_rule)

    def best(self) -> float:
        answer = self.problem.best()
        return number_within(answer, self.rewards.low, self.rewards.high, self.best_rule)

    def regret(self, action: Any) -> float:
        self.pulled_mean, best = self.mean(action), self.best()
        if best - self.pulled_mean < -ROUNDING * max(1.0, abs(best)):
            refuse(self.gap_rule, best - self.pulled_mean)
        return max(best - self.pulled_mean, 0.0)

    def reward(self, action: Any, rng: np.random.Generator) -> float:
        self.total_mean += self.pulled_mean
        return self.rewards.pay(self.problem, action, self.pulled_mean, rng)

    def feedback(self) -> np.ndarray:
        return self.rewards.of_arms

    def advance(self, action: Any, reward: float, rng: np.random.Generator) -> None:
        self.problem.advance(action, reward, rng)
        self.read_observation()

    def read_observation(self) -> None:
        """Ask the problem for the next pull's observation, and check it."""
        if self.observes:
            answer = self.problem.observe()
            if not self.observations.put(answer, self.next_observation):
                refuse(self.observe_rule, answer)

    # The env calls the remaining methods, in Python, to keep the problem as it was given.

    def before_use(self) -> None:
        if self.saved:
            self.saved["snapshot"].note_edits(self.problem)
        else:
            self.saved["snapshot"] = Snapshot(self.problem)

    def after_use(self) -> None:
        self.saved["snapshot"].note_use(self.problem)

    def rewind(self) -> None:
        """Undo the effects of earlier episodes that survive `reset`."""
        if self.saved:
            self.saved.pop("snapshot").restore(self.problem)
        self.started, self.total_mean = False, 0.0

    def as_given(self) -> Problem:
        """The problem as the next run will find it, for reading only."""
        return self.saved["snapshot"].view(self.problem) if self.saved else self.problem

    def hand_out(self) -> Problem:
        """The user's problem, for the user to read or change."""
        if self.saved:
            self.saved["snapshot"].note_handed_out(self.problem)
        return self.problem


class CheckedArms(Checked):
    """Arms with a `mean` or a `best` of their own. With both, no pull need read all the means."""

    def __init__(self, n_arms: int, reads_means: bool, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.current, self.top, self.reads_means = np.zeros(n_arms), 0.0, reads_means
        name, bounds = type(self.problem).__name__, self.rewards.bounds
        self.means_rule = f"{name}.means() must always return {n_arms} finite numbers {bounds}{GOT}"

    def reset(self, rng: np.random.Generator) -> None:
        super().reset(rng)
        self.current[:] = self.top = 0.0

    def means(self) -> np.ndarray:
        answer = self.problem.means()
        copy_numbers(answer, self.current, self.means_rule)
        # In Python, argmax and argmin are much quicker than max and min. Both find a NaN.
        self.top, lowest = float(self.current[self.current.argmax()]), self.current.argmin()
        if not self.rewards.low <= self.current[lowest] <= self.top <= self.rewards.high:
            refuse(self.means_rule, answer)
        return self.current

    def regret(self, action: int) -> float:
        if self.reads_means:  # the inherited `mean` or `best` would not check them
            self.means()
        return super().regret(action)


class CheckedMeans(CheckedArms):
    """Arms whose `means()` is called once for each pull."""

    mean, best = Problem.mean, Problem.best

    def regret(self, action: int) -> float:
        mean = float(self.means()[action])
        return self.top - mean

    def reward(self, action: int, rng: np.random.Generator) -> float:
        """Any measure of regret has just read the means."""
        mean = float(self.current[action])
        self.total_mean += mean
        return self.rewards.pay(self.problem, action, mean, rng)


class CheckedMask(CheckedMeans):
    """Arms of which `action_mask()` makes only some available."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        name, n_arms = type(self.problem).__name__, len(self.current)
        self.available = np.ones(n_arms, bool)
        self.mask_rule = (
            f"{name}.action_mask() must return {n_arms} truth values, one for each arm{GOT}"
        )
        self.empty_rule = (
            f"{name}.action_mask() must leave at least one arm available. "
            f"If there may be nothing to choose, add an arm that stands for doing nothing{GOT}"
        )

    def action_mask(self) -> np.ndarray:
        answer = self.problem.action_mask()
        copy_numbers(answer, self.available, self.mask_rule)
        if (np.asarray(answer) != self.available).any():
            refuse(self.mask_rule, answer)
        if not self.available.any():
            refuse(self.empty_rule, answer)
        return self.available


def checked_in(problem: Problem) -> Checked | None:
    """Return the wrapper around the user's problem, or None if the rules are ours."""
    return next((each for each in nested(problem) if isinstance(each, Checked)), None)


def number_within(answer: Any, low: float, high: float, rule: str) -> float:
    number = as_number(answer)
    if not low <= number <= high:
        refuse(rule, answer)
    return number


def copy_numbers(answer: Any, out: np.ndarray, rule: str) -> None:
    """Copy a list or an array into `out`, which must have the same length."""
    numbers = as_numbers(answer)
    if numbers.shape != out.shape:
        refuse(rule, answer)
    out[:] = numbers
