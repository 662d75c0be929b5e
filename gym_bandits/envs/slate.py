"""Slate-v0: several arms in one pull."""

import reprlib

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import ArrayLike

from gym_bandits.agents.support.validation import MAX_ARMS, count
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.k_armed import KArmed, simulated_arms
from gym_bandits.problems.base import Problem, frozen


class Slate(Problem):
    """A user is shown a slate of arms, and each attracts a click with its mean's probability.

    An arm that is repeated counts only in its first slot.

    Args:
        arms: The ordinary bandit that has the means.
        slots: The length of a slate.
        cascade: Whether the user stops at the first click.

    Attributes:
        ranked: The means in descending order.
        ranks: Each arm's place in `ranked`.
        clicks: For each arm, 1 or 0 if the user looked at it in the last pull, and otherwise NaN.
    """

    has_feedback = True

    def __init__(self, arms: KArmed, slots: int, cascade: bool) -> None:
        n_arms = len(arms.means())
        self.arms, self.slots, self.cascade = arms, slots, cascade
        self.ranked, self.ranks = np.zeros(n_arms), np.arange(n_arms)
        self.shown, self.clicks = np.zeros(n_arms, bool), np.full(n_arms, np.nan)
        self.top = 0.0

    @property
    def action_space(self) -> MultiDiscrete:
        return MultiDiscrete([len(self.clicks)] * self.slots)

    def reset(self, rng: np.random.Generator) -> None:
        self.arms.reset(rng)
        self.clicks[:] = np.nan
        order = np.argsort(-self.arms.means())
        for rank, arm in enumerate(order):
            self.ranked[rank], self.ranks[arm] = self.arms.mean(arm), rank
        self.top = self.mean(order[: self.slots])

    def mean(self, action: np.ndarray) -> float:
        """Σ μ, or in a cascade 1 − Π(1 − μ), over the slate's distinct arms."""
        self.shown[:] = False
        for arm in action:
            self.shown[self.ranks[arm]] = True
        # The highest mean comes first, so that every order of a slate is rounded alike.
        total = 0.0
        for mean in self.ranked[self.shown]:
            total += (1 - total) * mean if self.cascade else mean
        return float(total)

    def best(self) -> float:
        return self.top

    def reward(self, action: np.ndarray, rng: np.random.Generator) -> float:
        self.clicks[:] = np.nan
        total = 0.0
        for arm in action:
            click = self.arms.reward(arm, rng)  # for every slot, so that all slates draw alike
            has_left = self.cascade and total > 0
            if np.isnan(self.clicks[arm]) and not has_left:
                self.clicks[arm] = click
                total += click
        return total

    def feedback(self) -> np.ndarray:
        return self.clicks


class SlateEnv(BanditEnv):
    """`Slate-v0`: a pull shows a user several arms, and each mean is the probability of a click.

    The action has an arm for each slot, and the reward is the number of clicks. `info["revealed"]`
    says which arms the user looked at, and `info["arm_rewards"]` which were clicked. A repeated arm
    counts only in its first slot.

    >>> env = SlateEnv(means=[0, 1, 1, 0], slots=2)
    >>> obs, info = env.reset(seed=0)
    >>> obs, reward, terminated, truncated, info = env.step([1, 3])
    >>> reward, info["regret"], info["revealed"].tolist()
    (1.0, 1.0, [False, True, False, True])

    Args:
        n_arms: The number of arms, by default 10.
        means: Each arm's probability of a click. By default they are drawn from U(0, 1).
        slots: The number of arms in a slate.
        clicks: With "independent" the user looks at every slot. With "cascade" the user looks at
            them in order, and leaves after the first click.
        instance_seed: The seed from which the instance, that is the means, is drawn. `reset(seed=)`
            does not affect it, so envs with different seeds play the same bandit. By default it is
            the instance of seed 0, with the arms rotated if the first arms would be the best slate.
        resample: If True, every `reset` draws new means. Given `means` are shuffled instead.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        means: ArrayLike | None = None,
        slots: int = 3,
        clicks: str = "independent",
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(clicks, str) or clicks not in ("independent", "cascade"):
            raise ValueError(
                f"clicks must be 'independent' or 'cascade', got {reprlib.repr(clicks)}."
            )
        if means is not None:
            given = validation.number_array(
                "means", means, 1, "a list with one number for each arm"
            )
            means = validation.shares("means", given, len(given), "arm")
        resample = validation.flag("resample", resample)
        slots = count("slots", slots, MAX_ARMS)
        arms, facts = simulated_arms(
            n_arms, means, None, "bernoulli", None, instance_seed, resample, slots
        )
        n_arms = len(arms.means())
        if slots > n_arms:
            raise ValueError(
                f"A slate of {slots} slots is longer than the {n_arms} arms. "
                f"Pass slots={n_arms} or fewer, or more arms."
            )
        problem = Slate(arms, slots, clicks == "cascade")
        space = problem.action_space
        super().__init__(
            problem, facts, action_space=space, resample=resample, render_mode=render_mode
        )

    @property
    def means(self) -> np.ndarray:
        """A read-only copy of each arm's probability of a click. Agents must not read them."""
        return frozen(self._problem.arms.means().copy())
