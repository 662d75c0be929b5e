"""KArmed-v0: arms with fixed means."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.data import sources
from gym_bandits.data.dataset import Rewards, SuccessRates
from gym_bandits.envs import validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.instance import Instance
from gym_bandits.problems.rewards import Bernoulli, Distribution, NegatedBernoulli


class KArmed(Problem):
    """Each arm has a fixed mean, and its rewards are drawn around that mean.

    Args:
        values: The true value of each arm, q*(a) in Sutton and Barto's section 2.3.
        instance: Draws the values of each episode, if they are resampled.
        rewards: The distribution around the mean, such as `Gaussian(noise)`.
    """

    def __init__(self, values: np.ndarray, instance: Instance, rewards: Distribution) -> None:
        self.values, self.instance, self.rewards = values, instance, rewards
        self.top = float(values.max())

    def reset(self, rng: np.random.Generator) -> None:
        if self.instance.resample:
            self.instance.draw(self.values[None, :], rng)
            self.top = float(self.values.max())

    def means(self) -> np.ndarray:
        return self.values

    def mean(self, action: int) -> float:
        return float(self.values[action])

    def best(self) -> float:
        return self.top

    def reward(self, action: int, rng: np.random.Generator) -> float:
        return self.rewards.draw(float(self.values[action]), rng)


class UnequalNoise(KArmed):
    """Each arm has a noise of its own, as a share of the largest. It is shuffled with the arm."""

    def __init__(self, shares: np.ndarray, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shares = frozen(shares)

    def reward(self, action: int, rng: np.random.Generator) -> float:
        share = float(self.shares[self.instance.order[action]])
        return self.mean(action) + share * self.rewards.draw(0.0, rng)


class Recorded(KArmed):
    """A pull draws one of arm a's recorded rewards, which are `rows[starts[a] : starts[a + 1]]`."""

    def __init__(self, table: Rewards, instance: Instance) -> None:
        self.values, self.instance = table.means.copy(), instance
        self.rows, self.starts, self.top = table.values, table.starts, float(table.means.max())

    def reward(self, action: int, rng: np.random.Generator) -> float:
        arm = self.instance.order[action]
        start, stop = self.starts[arm], self.starts[arm + 1]
        return float(self.rows[start + int(rng.random() * (stop - start))])


class KArmedEnv(BanditEnv):
    """`KArmed-v0`: arms with fixed, hidden means, as in Sutton and Barto's testbed (section 2.3).

    >>> env = KArmedEnv(means=[0.25, 0.75], noise=0)
    >>> obs, info = env.reset(seed=0)
    >>> env.step(0)
    (0, 0.25, False, False, {'regret': 0.5, 'cumulative_regret': 0.5, 'optimal': False})

    With `data`, a pull draws one of the arm's recorded rewards.

    >>> import pandas as pd
    >>> visits = pd.DataFrame({"page": ["old", "new", "old", "new"], "paid": [0, 8, 2, 0]})
    >>> env = KArmedEnv(data=visits, arm_column="page", reward_column="paid")
    >>> env.arm_names, env.means.tolist()
    (['new', 'old'], [4.0, 1.0])

    With `trials_column` as well, each row holds totals: `reward_column` successes out of that many
    trials. An arm's rows are summed, and a pull pays 1 with probability successes / trials.

    >>> days = pd.DataFrame({"page": ["old", "new"], "sales": [90, 20], "visitors": [1800, 200]})
    >>> columns = {"arm_column": "page", "reward_column": "sales", "trials_column": "visitors"}
    >>> KArmedEnv(data=days, **columns).means.tolist()
    [0.1, 0.05]

    With `data`, the means are the recorded averages, and the task's `reward_range` is that of the
    data. Its σ is ½ for rewards of 0 and 1, and otherwise the largest standard deviation of an arm.
    The values of `arm_column` are sorted as the classes of `Contextual-v0` are. Rows of totals are
    skipped, and a table that is probably misread is refused, as "File formats" describes.

    Args:
        n_arms: The number of arms, by default 10.
        means: One mean for each arm. By default they are drawn: N(offset, 1) for "gaussian" and
            "student" rewards, and U(0, 1) for the others.
        offset: The centre of drawn Gaussian or Student means, by default 0.
        rewards: The distribution around the mean: "gaussian", "bernoulli", "poisson", "exponential"
            or "student", which is Student's t with 3 degrees of freedom.
        noise: The scale of Gaussian or Student rewards, by default 1, or a list with one for each
            arm. With a list, the task's σ goes by the largest.
        data: Recorded rewards, as a DataFrame or the path of a CSV, TSV, .xlsx or .parquet file.
            Each column is an arm, unless there is an `arm_column`.
        arm_column: The column that says which arm a row got.
        reward_column: The column of rewards. Without `arm_column`, the list of columns to use.
        trials_column: The column of trials, if each row holds totals.
        header: Whether the file's first row names its columns. If False, columns are numbered from
            0.
        missing: What a blank reward means: 0, or "drop" to leave it out. By default it is an error.
        minimize: If True, the rewards are negated, so that the lowest is the best. For a column
            that is named like a cost, you must pass True or False.
        instance_seed: The seed from which the instance, that is the means, is drawn. `reset(seed=)`
            does not affect it, so envs with different seeds play the same bandit. By default it is
            the instance of seed 0, with the arms rotated if arm 0 would be the best.
        resample: If True, every `reset` draws new means, so that each run of `compare` has its own.
            Given `means` and the arms of `data` are shuffled instead, together with a list of
            `noise`.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        ValueError: If an argument is invalid, or two contradict each other.
    """

    def __init__(
        self,
        *,
        n_arms: int | None = None,
        means: ArrayLike | None = None,
        offset: float | None = None,
        rewards: str = "gaussian",
        noise: ArrayLike | None = None,
        data: Any = None,
        arm_column: str | int | None = None,
        reward_column: str | int | Sequence[str | int] | None = None,
        trials_column: str | int | None = None,
        header: bool | None = None,
        missing: Literal[0, "drop"] | None = None,
        minimize: bool | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        render_mode: str | None = None,
    ) -> None:
        resample = validation.flag("resample", resample)
        reading = {
            "arm_column": arm_column,
            "reward_column": reward_column,
            "header": header,
            "trials_column": trials_column,
            "missing": missing,
            "minimize": minimize,
        }
        if data is None:
            validation.refuse_without_data(**reading)
            problem, facts = simulated_arms(
                n_arms, means, offset, rewards, noise, instance_seed, resample
            )
        else:
            reason = "data, which holds the rewards"
            validation.forbid(reason, means=means, offset=offset, noise=noise)
            self._dataset = table = sources.rewards_in(data, **reading)
            validation.check_size("n_arms", n_arms, len(table.names), "data")
            binary = isinstance(table, SuccessRates) or table.noise is None
            if rewards != "gaussian" and not (rewards == "bernoulli" and binary):
                validation.forbid(reason, rewards=rewards)
            problem, facts = _recorded_arms(table, resample)
        super().__init__(problem, facts, resample=resample, render_mode=render_mode)

    @property
    def arm_names(self) -> list[str]:
        """With `data`, the name of each arm in this episode."""
        names = self._dataset_for("arm_names").names
        return [names[i] for i in self._problem.instance.order]


def _recorded_arms(table: Rewards | SuccessRates, resample: bool) -> tuple[KArmed, dict[str, Any]]:
    instance = Instance(table.means[None], resample)
    if isinstance(table, SuccessRates):
        kind = NegatedBernoulli() if table.means.min() < 0 else Bernoulli()
        return KArmed(table.means.copy(), instance, kind), kind.facts_of(table.means)
    return Recorded(table, instance), table.facts()


def simulated_arms(
    n_arms: int | None,
    means: ArrayLike | None,
    offset: float | None,
    rewards: str,
    noise: ArrayLike | None,
    instance_seed: int | None,
    resample: bool,
    slots: int = 1,
) -> tuple[KArmed, dict[str, Any]]:
    """Check the arguments of arms without `data`, and return the problem and its task's facts."""
    noises = validation.one_for_each("noise", noise, "arm")
    kind = validation.distribution(rewards, noise if noises is None else float(noises.max()))
    if kind.low == 0:
        validation.forbid(f"rewards={rewards!r}, whose means are U(0, 1)", offset=offset)
    table: np.ndarray | tuple[int, int]
    if means is None:
        if noises is not None:
            n_arms = validation.check_size("n_arms", n_arms, len(noises), "noise")
        table = 1, validation.size("n_arms", n_arms, 10)
    else:
        validation.forbid("means, since it shifts drawn means only", offset=offset)
        table = validation.means_table(means, n_arms, kind, None)
        if noises is not None and len(noises) != table.size:
            raise ValueError(f"noise has {len(noises)} numbers, but means has {table.size}.")
    offset = 0.0 if offset is None else validation.real("offset", offset)
    instance = Instance(table, resample, uniform=kind.low == 0, offset=offset)
    not_best = slots if instance_seed is None else 0
    values = instance.first(validation.instance_rng(instance_seed), not_best)[0]
    facts = instance.facts(values, kind)
    if noises is None:
        return KArmed(values, instance, kind), facts
    validation.real("noise", noises.min(), low=0)
    return UnequalNoise(noises / (noises.max() or 1), values, instance, kind), facts
