"""Where a table of means comes from, and how it changes from one episode to the next."""

from typing import Any

import numpy as np

from gym_bandits.problems.base import frozen
from gym_bandits.problems.rewards import Distribution


class Instance:
    """The source of a table of means, which has a column for each arm.

    Args:
        means: A given table, or the shape of one to draw.
        resample: Whether each episode draws a new table, or shuffles the arms of the given one.
        uniform: Whether drawn means are U(0, 1). If not, they are N(`offset`, 1).
        offset: The centre of drawn Gaussian means.

    Attributes:
        order: The given column that each arm stands for in this episode.
    """

    def __init__(
        self,
        means: np.ndarray | tuple[int, int],
        resample: bool,
        uniform: bool = False,
        offset: float = 0.0,
    ) -> None:
        self.is_drawn = isinstance(means, tuple)
        self.given = frozen(np.zeros(means) if isinstance(means, tuple) else means)
        self.resample, self.uniform, self.offset = resample, uniform and self.is_drawn, offset
        self.order = np.arange(self.given.shape[1])
        self.order.flags.writeable = resample and not self.is_drawn

    def first(self, rng: np.random.Generator, not_best: int = 0) -> np.ndarray:
        """Return the first table. If it will never change it is read-only, so copies share it.

        If the first `not_best` arms of a drawn table would be the best in every row, its arms are
        rotated by half their number. Otherwise an agent that never learns could have no regret.
        """
        table, n_arms = self.given.copy(), len(self.order)
        if self.is_drawn:
            self.draw(table, rng)
            head, rest = table[:, :not_best], table[:, not_best:]
            if 0 < not_best < n_arms and (head.min(axis=1) >= rest.max(axis=1)).all():
                table = np.roll(table, n_arms // 2, axis=1)
        return table if self.resample else frozen(table)

    def facts(self, table: np.ndarray, rewards: Distribution) -> dict[str, Any]:
        """Return what a `Task` says of every episode, given the first one's table."""
        if self.is_drawn and not self.uniform:
            return rewards.facts(self.offset)
        if self.is_drawn and self.resample:
            return rewards.facts(0.5, 12**-0.5)
        return rewards.facts_of(table)

    def draw(self, table: np.ndarray, rng: np.random.Generator) -> None:
        """Fill the table with the means of a new episode."""
        n_arms = len(self.order)
        if not self.is_drawn:
            shuffle(self.order, rng)
        for row in range(len(table)):
            if not self.is_drawn:
                table[row] = self.given[row][self.order]
            elif self.uniform:
                table[row] = rng.random(n_arms)
            else:
                table[row] = self.offset + rng.standard_normal(n_arms)


def shuffle(order: np.ndarray, rng: np.random.Generator) -> None:
    """Fill `order` with a uniformly drawn permutation (Fisher and Yates, inside out)."""
    for i in range(len(order)):
        j = int(rng.random() * (i + 1))
        order[i] = order[j]
        order[j] = i
