"""Wrappers that measure regret against something other than the best of all arms."""

from typing import Any

import numpy as np

from gym_bandits.problems.base import Wrapper


class Masked(Wrapper):
    """Measures regret against the best of the arms that the problem's `action_mask` allows.

    An unavailable arm counts as the worst available one.

    Attributes:
        arm: The arm that the current pull counts as.
    """

    def __init__(self, problem: Any, n_arms: int) -> None:
        super().__init__(problem)
        self.has_mask, self.available, self.arm = True, np.ones(n_arms, bool), 0

    def reset(self, rng: np.random.Generator) -> None:
        self.problem.reset(rng)
        self.available[:], self.arm = self.problem.action_mask(), 0

    def action_mask(self) -> np.ndarray:
        return self.available

    def best(self) -> float:
        return float(np.where(self.available, self.means(), -np.inf).max())

    def regret(self, action: int) -> float:
        means, self.arm = self.means(), action
        if not self.available[action]:
            self.arm = int(np.where(self.available, means, np.inf).argmin())
        return float(np.where(self.available, means, -np.inf).max() - means[self.arm])

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.problem.reward(self.arm, rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.problem.advance(self.arm, reward, rng)
        self.available[:] = self.problem.action_mask()


class Hindsight(Wrapper):
    """Measures regret against the best single arm in hindsight. Slivkins, chapter 5.

    Total regret is max Σ μ(a) − Σ μ(A). A pull's regret is its change, and so may be negative.

    Attributes:
        leads: For each arm a, Σ μ(a) − Σ μ(A) so far.
        lead: The largest of them.
    """

    has_optimal = False

    def __init__(self, problem: Any, n_arms: int) -> None:
        super().__init__(problem)
        self.leads, self.lead = np.zeros(n_arms), 0.0

    def reset(self, rng: np.random.Generator) -> None:
        self.problem.reset(rng)
        self.leads[:] = self.lead = 0.0

    def regret(self, action: int) -> float:
        means, before = self.means(), self.lead
        self.leads += means - means[action]
        self.lead = float(self.leads.max())
        return self.lead - before
