"""One algorithm for both random and adversarial rewards."""

import math
from typing import Any

import numpy as np

from .sampling import SamplingAgent
from .support.validation import checked_arm, checked_share
from .task import Task, bounds


class TsallisINF(SamplingAgent):
    """Sample arms by the inverse square of their estimated total losses L.

        p(a) = 4 / (η (L(a) − x))²,  η = 2 / √t,  L(A) += (1 − R) / p(A)

    x is the number below min L at which the probabilities sum to 1. Rewards must be bounded, and
    are scaled from their range to [0, 1]. Zimmert and Seldin, "Tsallis-INF: an optimal algorithm
    for stochastic and adversarial bandits", 2021, with α = ½ and importance-weighted losses.

    Attributes:
        losses: L, one for each arm.

    >>> agent = TsallisINF()
    >>> agent.reset(Task(n_arms=2, reward_range=(0, 1)))
    >>> agent.update(0, 0, 0.0)
    >>> agent.losses.round(9).tolist(), agent.probabilities().round(3).tolist()  # x = −1.542
    ([2.0, 0.0], [0.159, 0.841])
    """

    def reset(self, task: Task) -> None:
        self._low, self._high = bounds(self, task, instead="GradientBandit")
        super().reset(task)
        self.losses, self.t = np.zeros(self.n_arms), 1
        self._gap = math.sqrt(self.n_arms)  # min L − x, from which the next search for x starts

    def probabilities(self) -> np.ndarray:
        return self._solve()[0]

    def update(self, obs: Any, action: int, reward: float) -> None:
        arm = checked_arm(action, self.n_arms)
        loss = 1 - checked_share(reward, self._low, self._high)
        self.losses[arm] += loss / self._chance_when_chosen(arm)
        self.t += 1
        self._gap = self._solve()[1]

    def _solve(self) -> tuple[np.ndarray, float]:
        """Return p and min L − x. Newton's method finds the x at which Σ p = 1."""
        scale, least = math.sqrt(self.t), self.losses.min()
        gap = max(self._gap, scale)  # below that, the best arm's p would exceed 1
        roots = scale / (self.losses - least + gap)  # √p
        for _ in range(100):
            total = float((roots * roots).sum())
            if not abs(total - 1) > 1e-12:
                break
            # The step is on 1 / √(Σ p), which is concave in the gap and nearly straight.
            step = scale * total * (math.sqrt(total) - 1) / float((roots * roots * roots).sum())
            gap = max(gap + step, scale)
            roots[:] = scale / (self.losses - least + gap)
        return roots * roots, gap

    def scores(self, obs: Any) -> np.ndarray:
        """Return each arm's probability of being played next."""
        return self.probabilities()

    def recommend(self, obs: Any) -> int:
        """Return the arm with the lowest estimated total loss."""
        return int(self.losses.argmin())
