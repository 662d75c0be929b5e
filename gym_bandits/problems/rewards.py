"""Distributions of a reward around its mean. Each uses as many draws for any mean."""

import math
from typing import Any

import numpy as np

from gym_bandits.data.dataset import reward_facts

SUMMED_BELOW = 600.0  # Poisson means, for which exp(-mean) does not underflow


class Distribution:
    """A family of rewards.

    Attributes:
        low, high: The bounds of rewards, and so of means.
        sigma: The σ that agents are told, unless it depends on the mean.
    """

    low, high, sigma = -math.inf, math.inf, 1.0

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        raise NotImplementedError

    def largest_sigma(self, top: float) -> float:
        """Return the σ of the noisiest arm, if no mean is above `top`."""
        return self.sigma

    def facts(self, center: float = 0.0, spread: float = 1.0, top: float = 1.0) -> dict[str, Any]:
        """Return what a `Task` says, given the means' average, standard deviation and maximum."""
        return reward_facts((self.low, self.high), self.largest_sigma(top), center, spread)

    def facts_of(self, means: np.ndarray) -> dict[str, Any]:
        """Return what a `Task` says of rewards with these means."""
        return self.facts(means.mean(), means.std(), means.max())


class Gaussian(Distribution):
    def __init__(self, noise: float) -> None:
        self.sigma = noise

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        return mean + self.sigma * rng.standard_normal()


class Student(Distribution):
    """Student's t with 3 degrees of freedom, which has a variance and no third moment."""

    def __init__(self, noise: float) -> None:
        self.noise, self.sigma = noise, math.sqrt(3) * noise

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        squares = 0.0
        for _ in range(3):
            z = rng.standard_normal()
            squares += z * z
        return mean + self.noise * rng.standard_normal() / math.sqrt(squares / 3)


class Bernoulli(Distribution):
    low, high, sigma = 0.0, 1.0, 0.5

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        return 1.0 if rng.random() < mean else 0.0


class NegatedBernoulli(Distribution):
    """A loss of 1 or nothing, for a rate that is to be minimised."""

    low, high, sigma = -1.0, 0.0, 0.5

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        return -1.0 if rng.random() < -mean else 0.0


class Exponential(Distribution):
    low = 0.0

    def largest_sigma(self, top: float) -> float:
        return top

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        return mean * rng.standard_exponential()


class Poisson(Distribution):
    low = 0.0

    def largest_sigma(self, top: float) -> float:
        return math.sqrt(top)

    def draw(self, mean: float, rng: np.random.Generator) -> float:
        return poisson_quantile(mean, rng.standard_normal())


def poisson_quantile(mean: float, z: float) -> float:
    """The count whose rank among Poisson draws is that of z among standard normal ones.

    A small mean sums the probabilities. A large one takes the quantile's expansion in powers of
    1/√mean, which is off by one in fewer than one draw in a million.

    >>> poisson_quantile(3, 0), poisson_quantile(1e12, 2)
    (3.0, 1000002000000.0)
    """
    if mean < SUMMED_BELOW:
        level, count, share = 0.5 * math.erfc(-z / math.sqrt(2.0)), 0.0, math.exp(-mean)
        below = share
        while below < level and (count < mean or share > 1e-17):  # rounding may keep it below 1
            count += 1
            share *= mean / count
            below += share
        return count
    root, zz, fraction = math.sqrt(mean), z * z, mean % 1.0  # the whole part would cost digits
    x = fraction + root * z + (2 + zz) / 6 - z * (2 + zz) / (72 * root)
    x += (3 * zz * zz + 7 * zz - 16) / (810 * mean)
    return (mean - fraction) + (x - x % 1.0)
