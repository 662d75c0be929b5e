"""Sleeping-v0: arms that are not always available."""

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.k_armed import KArmed, simulated_arms
from gym_bandits.problems.base import Problem


class Sleeping(Problem):
    """Before each pull, every arm is available with its own probability.

    Args:
        arms: The ordinary bandit that has the means and draws the rewards.
        awake: Each arm's probability of being available.
    """

    def __init__(self, arms: KArmed, awake: np.ndarray) -> None:
        self.arms, self.awake = arms, awake
        self.chances = awake.copy()  # in this episode's order of the arms
        self.available = np.ones(len(awake), bool)

    def reset(self, rng: np.random.Generator) -> None:
        self.arms.reset(rng)
        self.chances[:] = self.awake[self.arms.instance.order]
        self.wake(rng)

    def means(self) -> np.ndarray:
        return self.arms.means()

    def action_mask(self) -> np.ndarray:
        return self.available

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.arms.reward(action, rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.wake(rng)

    def wake(self, rng: np.random.Generator) -> None:
        """Draw the available arms. If there is none, wake one at random."""
        n_arms = len(self.available)
        self.available[:] = rng.random(n_arms) < self.chances
        if not self.available.any():
            self.available[int(rng.random() * n_arms)] = True


class SleepingEnv(BanditEnv):
    """`Sleeping-v0`: only some arms are available at each pull.

    Regret is measured against the best available arm. `info["action_mask"]` and `action_masks()`
    say which arms the next pull may choose. Choosing an unavailable arm gives the reward and regret
    of the worst available one.

    >>> env = SleepingEnv(means=[0.25, 0.5, 1], awake=[1, 1, 0])
    >>> obs, info = env.reset(seed=0)
    >>> info["action_mask"].tolist()
    [1, 1, 0]
    >>> [env.step(arm)[4]["regret"] for arm in range(3)]
    [0.25, 0.0, 0.25]

    Args:
        n_arms: The number of arms, by default 10.
        means: One mean for each arm. By default they are drawn, as on `KArmed-v0`.
        awake: The probability that an arm is available, or a list with one for each arm. If no arm
            is available, one is woken uniformly at random.
        rewards: "gaussian", "bernoulli", "poisson", "exponential" or "student".
        noise: The scale of Gaussian or Student rewards, by default 1, or a list with one for each
            arm.
        instance_seed: The seed from which the instance, that is the means, is drawn. `reset(seed=)`
            does not affect it, so envs with different seeds play the same bandit. The default is
            as on `KArmed-v0`.
        resample: If True, every `reset` draws new means. Given `means` are shuffled instead,
            together with their `awake` and `noise`.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        means: ArrayLike | None = None,
        awake: ArrayLike = 0.5,
        rewards: str = "gaussian",
        noise: ArrayLike | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        resample = validation.flag("resample", resample)
        listed = validation.one_for_each("awake", awake, "arm")
        if listed is not None and n_arms is None and means is None:
            n_arms = len(listed)
        arms, facts = simulated_arms(n_arms, means, None, rewards, noise, instance_seed, resample)
        problem = Sleeping(arms, validation.shares("awake", awake, len(arms.means()), "arm"))
        super().__init__(problem, facts, resample=resample, render_mode=render_mode)
