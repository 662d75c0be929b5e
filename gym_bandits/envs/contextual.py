"""Contextual-v0: means that depend on an observed context."""

import reprlib
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import ArrayLike

from gym_bandits.data import sources
from gym_bandits.data.dataset import Dataset
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.instance import Instance, shuffle
from gym_bandits.problems.rewards import Bernoulli, Distribution


class Associative(Problem):
    """A uniformly drawn context picks the row of the table. Sutton and Barto, section 2.9."""

    def __init__(self, table: np.ndarray, instance: Instance, rewards: Distribution) -> None:
        self.table, self.instance, self.rewards = table, instance, rewards
        self.top, self.context = table.max(axis=1), 0

    def reset(self, rng: np.random.Generator) -> None:
        if self.instance.resample:
            self.instance.draw(self.table, rng)
            for context in range(len(self.table)):
                self.top[context] = self.table[context].max()
        self.advance(0, 0.0, rng)  # which draws the first context

    def observe(self) -> int:
        return self.context

    def means(self) -> np.ndarray:
        return self.table[self.context]

    def best(self) -> float:
        return float(self.top[self.context])

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.context = int(rng.random() * len(self.table))


class LinearInContext(Problem):
    """The context is a vector x, and the means are `x @ table`.

    x is uniform on the unit sphere, or for Bernoulli rewards on the simplex, which keeps the
    means in [0, 1].
    """

    def __init__(self, table: np.ndarray, instance: Instance, rewards: Distribution) -> None:
        self.table, self.instance, self.rewards = table, instance, rewards
        self.x, self.current = np.zeros(len(table), np.float32), np.zeros(table.shape[1])

    def reset(self, rng: np.random.Generator) -> None:
        if self.instance.resample:
            self.instance.draw(self.table, rng)
        self.advance(0, 0.0, rng)  # which draws the first context

    def observe(self) -> np.ndarray:
        return self.x

    def means(self) -> np.ndarray:
        return self.current

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(self.mean(action), rng)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        if self.rewards.high == 1:
            draws = rng.standard_exponential(len(self.x))
            self.x[:] = draws / draws.sum()
        else:
            draws = rng.standard_normal(len(self.x))
            self.x[:] = draws / np.sqrt((draws * draws).sum())
        # Unlike `@`, a sum has the same rounding in Python and compiled.
        self.current[:] = (self.x[:, None] * self.table).sum(axis=0)


class Classification(Problem):
    """The learner sees a random row, and earns 1 for the arm of that row's class."""

    def __init__(self, data: Dataset, resample: bool) -> None:
        self.features, self.labels, self.resample = data.features, data.labels, resample
        self.classes = np.arange(len(data.class_names))  # the class that each arm stands for
        self.row = 0

    def reset(self, rng: np.random.Generator) -> None:
        if self.resample:
            shuffle(self.classes, rng)
        self.advance(0, 0.0, rng)  # which draws the first row

    def observe(self) -> np.ndarray:
        return self.features[self.row]

    def means(self) -> np.ndarray:
        return (self.classes == self.labels[self.row]).astype(float)

    def mean(self, action: int) -> float:
        return 1.0 if self.classes[action] == self.labels[self.row] else 0.0

    def best(self) -> float:
        return 1.0

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.mean(action)

    def advance(self, action: int, reward: float, rng: np.random.Generator) -> None:
        self.row = int(rng.random() * len(self.labels))


class ContextualEnv(BanditEnv):
    """`Contextual-v0`: the best arm depends on the observation (Sutton and Barto, section 2.9).

    By default a random context picks a row of a table of means. With `n_features` the observation
    is a vector x and the means are `x @ table`.

    >>> env = ContextualEnv(means=[[1, 0], [0, 1]])
    >>> context, info = env.reset(seed=0)
    >>> env.step(context)[4]["optimal"]
    True

    `data` makes a bandit of a classification table. The observation is a random row's features, and
    the arm of that row's class pays 1.

    >>> env = ContextualEnv(data=([[1.5, "red"], [2.5, "blue"], [4, "red"]], ["no", "yes", "no"]))
    >>> env.feature_names, env.arm_names
    (['x0', 'x1=blue', 'x1=red', 'constant'], ['no', 'yes'])

    Rows are drawn with replacement, and a step costs the same however many there are. Copies of the
    env share the encoded table. The manual's page "File formats" says how columns become features.

    The arms follow the sorted classes, or the order of a `category` column. Numeric classes are
    named by their value, so `1.10` alone is named "1.1". Rows without a label are dropped with a
    warning. "None" and "NA" are ordinary classes, except that "NA" is missing if all other labels
    are numbers. A label with more than 20 values is refused as a regression target or an ID if they
    include fractions, or average under five rows each (two for text). The dtype `category` lifts
    that rule.

    With `encode_like`, one class is enough, and an array without column names takes the other env's
    columns in order. An unseen category becomes all zeros, a value outside the other env's
    observation space is clipped, and an extra column is left out, each with a warning. A missing
    column, an unseen class or another unit is an error, and so is `resample=True` on either env.

    Args:
        n_arms: The number of arms, by default 10.
        n_contexts: The number of contexts, by default 5.
        means: The table, contexts × arms or features × arms. By default its entries are drawn: N(0,
            1), or U(0, 1) for Bernoulli rewards.
        n_features: Makes the observation a vector of this length, drawn uniformly from the unit
            sphere, or from the simplex for Bernoulli rewards.
        data: A DataFrame, the path of a CSV, TSV, .xlsx or .parquet file, or an (X, y) pair.
        label: The column of `data` that holds the classes. Leave it out for an (X, y) pair.
        header: Whether the file's first row names its columns. If False, columns are numbered from
            0.
        encode_like: Another env that was made with `data`. This env then uses the same features,
            scaling and arms, as a test set must.
        rewards: "gaussian" (the default) or "bernoulli".
        noise: The standard deviation of Gaussian rewards, by default 1.
        instance_seed: The seed from which the instance, that is the table, is drawn. `reset(seed=)`
            does not affect it, so envs with different seeds play the same bandit. By default it is
            the instance of seed 0, with the arms rotated if arm 0 would be the best in every
            context. With `data` it has no effect.
        resample: If True, every `reset` draws a new table. The arms of given `means` or of `data`
            are shuffled instead.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        n_contexts: int | None = None,
        means: ArrayLike | None = None,
        n_features: int | None = None,
        data: Any = None,
        label: str | int | None = None,
        header: bool | None = None,
        encode_like: gym.Env[Any, Any] | None = None,
        rewards: str | None = None,
        noise: float | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        resample = validation.flag("resample", resample)
        rng = validation.instance_rng(instance_seed)
        problem: Problem
        space: Space[Any]
        if data is not None:
            validation.forbid("data, whose rows are the contexts", n_contexts=n_contexts)
            validation.forbid("data, whose columns are the features", n_features=n_features)
            validation.forbid(
                "data, which pays 1 for a row's class and 0 for any other",
                means=means,
                noise=noise,
                rewards=None if rewards == "bernoulli" else rewards,
            )
            like = None if encode_like is None else _dataset_of(encode_like, resample)
            self._dataset = dataset = sources.classes_in(data, label, header, like)
            n_classes = len(dataset.class_names)
            if validation.size("n_arms", n_arms, n_classes) != n_classes:
                validation.forbid(f"data, which has {n_classes} classes", n_arms=n_arms)
            problem, space = Classification(dataset, resample), Box(*dataset.box)
            facts = Bernoulli().facts()
        else:
            validation.refuse_without_data(label=label, header=header, encode_like=encode_like)
            rewards = "gaussian" if rewards is None else rewards
            kind = validation.distribution(rewards, noise, validation.BASIC_REWARDS)
            if n_features is None:
                instance = _instance(means, "contexts", n_contexts, n_arms, kind, resample)
                problem = Associative(instance.first(rng, instance_seed is None), instance, kind)
                space = Discrete(len(problem.table))
            else:
                validation.forbid("n_features, which makes contexts vectors", n_contexts=n_contexts)
                instance = _instance(means, "features", n_features, n_arms, kind, resample)
                # On the sphere, no arm is the best for both x and −x.
                table = instance.first(rng, instance_seed is None and instance.uniform)
                problem = LinearInContext(table, instance, kind)
                space = Box(max(kind.low, -1), 1, problem.x.shape, np.float32)
            facts = instance.facts(problem.table, kind)
            if n_features is not None and means is not None:  # over the sphere, E[x xᵀ] = I / d
                facts = kind.facts(0.0, np.sqrt((problem.table**2).mean()))
        super().__init__(
            problem, facts, observation_space=space, resample=resample, render_mode=render_mode
        )

    @property
    def table(self) -> np.ndarray:
        """A read-only copy of the hidden table: contexts × arms, or features × arms."""
        if self._dataset is not None:
            raise AttributeError(
                "With data there is no table of means, since a row's class decides the reward. "
                "Read means for the next row."
            )
        return frozen(self._problem.table.copy())

    @property
    def feature_names(self) -> list[str]:
        """With `data`, what each entry of the observation stands for."""
        return list(self._dataset_for("feature_names").feature_names)

    @property
    def arm_names(self) -> list[str]:
        """With `data`, the class that each arm stands for in this episode."""
        names = self._dataset_for("arm_names").class_names
        return [names[i] for i in self._problem.classes]


def _dataset_of(env: Any, resample: bool) -> Dataset:
    """The table of the env that was given as `encode_like`."""
    dataset = getattr(getattr(env, "unwrapped", None), "_dataset", None)
    if not isinstance(dataset, Dataset):
        raise ValueError(
            "encode_like must be one Contextual-v0 env that was made with data, as gym.make "
            f"returns it, got {reprlib.repr(env)}."
        )
    if dataset.encoding is None:
        raise ValueError(
            "encode_like was pickled by an earlier release, which kept no scales. "
            "Make that env again from its data."
        )
    if resample or env.unwrapped._resample:
        raise ValueError(
            f"{'This env has' if resample else 'encode_like was made with'} resample=True, so its "
            "arms stand for other classes after every reset, and encode_like cannot match them. "
            "Make both envs without resample."
        )
    return dataset


def _instance(
    means: ArrayLike | None,
    rows: str,
    n_rows: int | None,
    n_arms: int | None,
    rewards: Distribution,
    resample: bool,
) -> Instance:
    """The source of the table. `rows` says what a row stands for."""
    if means is None:
        shape = validation.size(f"n_{rows}", n_rows, 5), validation.size("n_arms", n_arms, 10)
        validation.check_cells(f"A table of n_{rows} × n_arms", shape[0] * shape[1])
        return Instance(shape, resample, uniform=rewards.low == 0)
    table = validation.means_table(means, n_arms, rewards, rows)
    validation.check_size(f"n_{rows}", n_rows, len(table))
    return Instance(table, resample)
