"""What every bandit problem has in common."""

import copy
import inspect
import reprlib
from collections import deque
from typing import Any, TypeVar

import numpy as np

P = TypeVar("P", bound="Problem")


class Problem:
    """The rules of a bandit of your own. Subclass it, and write `reset` and `means`.

    What `__init__` sets is the same in every run, and what `reset` draws is new in each. Each pull
    reads the means, draws the reward, and then calls `advance` and `observe`. For actions in [0,
    1], write `mean` and `best` instead of `means`.

    >>> import gymnasium as gym
    >>> class Tiring(Problem):
    ...     def reset(self, rng):
    ...         self.appeal = np.array([1.0, 0.75])
    ...
    ...     def means(self):
    ...         return self.appeal
    ...
    ...     def advance(self, action, reward, rng):
    ...         self.appeal[action] /= 2
    >>> env = gym.make("CustomBandit-v0", problem=Tiring(), rewards="bernoulli")
    >>> obs, info = env.reset(seed=0)
    >>> [env.step(0)[4]["regret"] for _ in range(3)]
    [0.0, 0.25, 0.5]

    A subclass may also define these members, which this class does not have:

    - `observation_space`: a `Discrete`, `Box`, `MultiDiscrete` or `MultiBinary`. `observe` needs
      it.
    - `action_space`: a bounded `Box`, a `MultiDiscrete` or a `MultiBinary`, with `mean` and `best`
      instead of `means`. Actions arrive as float64 or int64 arrays in the space's own units, or
      as a float if the `Box` has one entry.
    - `scale`, `center`: roughly how large the rewards are, as in `Task`. By default the env
      measures them, with random actions on a private copy.
    - `rewards`, `noise`: without a `reward` method, the same as the env's arguments. These four
      names count only if the problem's own methods do not use them.
    - `lipschitz`: for continuous actions, the steepest slope of the mean, by default the task's
      `scale`. Distance is measured in the unit cube, not in the units of the `Box`.
    - `action_mask(self)`: for each arm of `means`, whether the next pull may choose it. If `step`
      gets an unavailable arm, the other methods get the worst available one.
    - `feedback(self)`: each arm's reward in the pull just made, or NaN where none was revealed. It
      needs a `reward` method, and is called between that and `advance`. The actions must be arms,
      `MultiDiscrete([K] * m)` or `MultiBinary(K)`.
    """

    # What the package's runners ask of a problem. A user's gets them from its wrapper.
    has_mask = has_feedback = False
    has_optimal = True  # whether a regret of 0 means that the action was a best one
    total_mean = np.nan  # the sum of the pulled means, which is kept only around a user's problem

    def reset(self, rng: np.random.Generator) -> None:
        """Start an episode, and draw whatever differs between episodes.

        Args:
            rng: The random number generator. Draw only from it, so that runs can be repeated.
        """
        raise NotImplementedError

    def means(self) -> np.ndarray:
        """Return each arm's mean reward for the next pull, as an array or a list."""
        raise NotImplementedError

    def mean(self, action: Any) -> float:
        """Return the mean reward of an action for the next pull.

        By default it reads `means`. Write this and `best` if there are too many arms to list at
        every pull. With an `action_mask`, neither is used.

        Args:
            action: An arm, a float in [0, 1], or a member of `action_space`.
        """
        return float(self.means()[action])

    def best(self) -> float:
        """Return the highest mean for the next pull. A pull's regret is `best() - mean(action)`."""
        return float(np.asarray(self.means()).max())

    def observe(self) -> Any:
        """Return what the agent sees before the next pull: a member of `observation_space`."""
        return 0

    def reward(self, action: Any, rng: np.random.Generator) -> float:
        """Draw an action's reward. Without this method, the env draws it as `rewards=` says.

        Tell agents what to expect with the attributes `reward_range` (by default unbounded) and
        `noise` (by default ½ for the range [0, 1], and otherwise measured). With `feedback`, both
        describe one arm's reward.

        Args:
            action: The action that was chosen.
            rng: The random number generator.

        Returns:
            The reward, whose expected value should be `mean(action)`.
        """
        raise NotImplementedError

    def advance(self, action: Any, reward: float, rng: np.random.Generator) -> None:
        """Move on to the next pull, for example by changing the means or drawing a new context.

        Args:
            action: The action that was chosen.
            reward: The reward that it earned.
            rng: The random number generator.
        """

    def regret(self, action: Any) -> float:
        """Return the regret of the pull that is being made. The env never calls an override.

        Args:
            action: The action that was chosen.
        """
        return self.best() - self.mean(action)

    def pull(self, action: Any, rng: np.random.Generator) -> tuple[float, float]:
        """Make one pull, and return its reward and regret. The env never calls an override.

        Args:
            action: The action that was chosen.
            rng: The random number generator.
        """
        regret = self.regret(action)
        reward = self.reward(action, rng)
        self.advance(action, reward, rng)
        return reward, regret

    def __repr__(self) -> str:
        names = [n for n in inspect.signature(type(self).__init__).parameters if n in vars(self)]
        settings = (f"{name}={reprlib.repr(vars(self)[name])}" for name in names)
        return f"{type(self).__name__}({', '.join(settings)})"

    def __deepcopy__(self: P, memo: dict[int, Any]) -> P:
        """Share read-only arrays, which may hold a million rows of data, and nothing else."""
        return vars(copy)["_reconstruct"](self, sharing(self, memo), *self.__reduce_ex__(4))


def sharing(thing: object, memo: dict[int, Any]) -> dict[int, Any]:
    """Fill a `deepcopy` memo so that a copy of `thing` shares its read-only arrays."""
    waiting, seen = [thing], set()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        match each:
            case np.ndarray() if not (each.flags.writeable or each.dtype.hasobject):
                memo[id(each)] = each
            case list() | tuple() | deque():
                waiting += each
            case dict():
                waiting += each.values()
            case object(__dict__=dict(state)) if not inspect.ismodule(each):
                waiting += state.values()
    return memo


class Wrapper(Problem):
    """A problem around another. It passes on every call that a subclass does not override."""

    def __init__(self, problem: Any) -> None:
        self.problem = problem
        self.has_mask, self.has_feedback = problem.has_mask, problem.has_feedback

    @property
    def total_mean(self) -> float:  # type: ignore[override]
        return self.problem.total_mean

    def reset(self, rng: np.random.Generator) -> None:
        self.problem.reset(rng)

    def observe(self) -> Any:
        return self.problem.observe()

    def means(self) -> np.ndarray:
        return self.problem.means()

    def regret(self, action: Any) -> float:
        return self.problem.regret(action)

    def reward(self, action: Any, rng: np.random.Generator) -> float:
        return self.problem.reward(action, rng)

    def feedback(self) -> np.ndarray:
        return self.problem.feedback()

    def advance(self, action: Any, reward: float, rng: np.random.Generator) -> None:
        self.problem.advance(action, reward, rng)


def nested(problem: Problem) -> list[Problem]:
    """List a problem's wrappers from the outside in, and last the problem that has the rules."""
    return [problem, *nested(problem.problem)] if isinstance(problem, Wrapper) else [problem]


def frozen(array: np.ndarray) -> np.ndarray:
    """Mark an array as read-only, so that copies of a problem share it."""
    array.flags.writeable = False
    return array
