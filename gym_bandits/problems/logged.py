"""Problems that serve the rows of a log.

In place of a reward, a pull returns the number of the row that answers the action, or one of the
two codes below. `simulation.matching.Matching` notes that row, and gives its reward to the agent.
"""

import numpy as np

from gym_bandits.problems.base import Problem, frozen

NO_MATCH = -1.0  # the log took another action in this row
NO_ROWS_LEFT = -2.0


class Logged(Problem):
    """Serves every row, in the log's order. A log has no true means, and so no regret."""

    has_optimal = False

    def __init__(self, actions: np.ndarray) -> None:
        self.actions, self.row = frozen(actions), 0

    def reset(self, rng: np.random.Generator) -> None:
        self.row = 0

    def regret(self, action: int) -> float:
        return 0.0

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return float(self.row) if action == self.actions[self.row] else NO_MATCH

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.row = (self.row + 1) % len(self.actions)


class LoggedWithContext(Logged):
    """Serves every row in order, and shows its features."""

    def __init__(self, actions: np.ndarray, features: np.ndarray) -> None:
        super().__init__(actions)
        self.features = frozen(features)

    def observe(self) -> np.ndarray:
        return self.features[self.row]


class Shuffled(Logged):
    """Deals rows at random and without replacement, from piles, by rejection sampling.

    A row is kept with probability (its pile's smallest propensity) / (its own propensity), which
    undoes the logger's preferences. Dudík, Erhan, Langford and Li, "Sample-efficient nonstationary
    policy evaluation for contextual bandits", 2012.

    Attributes:
        order: The rows, pile after pile. Pile i is `order[starts[i] : starts[i + 1]]`.
        unused: For each pile, the place in `order` at which its unused rows begin.
    """

    def __init__(self, actions: np.ndarray, propensities: np.ndarray, piles: np.ndarray) -> None:
        super().__init__(actions)
        self.order = np.argsort(piles, kind="stable").astype(np.int32)
        self.starts = frozen(np.append(0, np.bincount(piles).cumsum()))
        self.unused = self.starts[:-1].copy()
        smallest = np.minimum.reduceat(propensities[self.order], self.starts[:-1])
        self.keep_probabilities = frozen(smallest[piles] / propensities)

    def restart(self) -> None:
        for pile in range(len(self.unused)):
            self.unused[pile] = self.starts[pile]

    def deal(self, pile: int, rng: np.random.Generator) -> int:
        """The pile's next row that is kept, or -1. Each try is a step of Fisher and Yates."""
        end = self.starts[pile + 1]
        while self.unused[pile] < end:
            first = self.unused[pile]
            drawn = first + int(rng.random() * (end - first))
            row = self.order[drawn]
            self.order[drawn] = self.order[first]
            self.order[first] = row
            self.unused[pile] += 1
            if rng.random() < self.keep_probabilities[row]:
                return int(row)
        return -1


class ShuffledByArm(Shuffled):
    """Has a pile for each arm, and so answers every pull with a row of the chosen arm."""

    def __init__(self, actions: np.ndarray, propensities: np.ndarray) -> None:
        super().__init__(actions, propensities, piles=actions)

    def reset(self, rng: np.random.Generator) -> None:
        self.restart()

    def reward(self, action: int, rng: np.random.Generator) -> float:
        row = self.deal(action, rng)
        return float(row) if row >= 0 else NO_ROWS_LEFT


class ShuffledWithContext(Shuffled):
    """Has one pile, since the agent must see a row's features before it chooses an arm."""

    def __init__(self, actions: np.ndarray, propensities: np.ndarray, features: np.ndarray) -> None:
        super().__init__(actions, propensities, piles=np.zeros_like(actions))
        self.features = frozen(features)

    def reset(self, rng: np.random.Generator) -> None:
        self.restart()
        self.row = self.deal(0, rng)

    def observe(self) -> np.ndarray:
        return self.features[max(self.row, 0)]

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return NO_ROWS_LEFT if self.row < 0 else super().reward(action, rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.row = self.deal(0, rng)
