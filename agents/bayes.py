"""Agents that plan ahead, for Bernoulli arms with Beta priors."""

from typing import Any

import numpy as np

from .action_values import ActionValueAgent
from .support.choosing import argmax
from .support.tables import Discounted, Finite, Values
from .support.validation import checked_reward, number, refuse
from .task import Task, arms


class BernoulliAgent(ActionValueAgent):
    """Counts each arm's `successes` and `failures`, and plays the best arm by `_rank`."""

    def __init__(self, alpha: float = 1.0, beta: float = 1.0) -> None:
        self.alpha = number("alpha", alpha, 1e-6, 1e15)
        self.beta = number("beta", beta, 1e-6, 1e15)

    def reset(self, task: Task) -> None:
        """Forget everything, and plan for a task.

        Planning builds a table, which can take seconds. All agents in a process then share it.

        Args:
            task: A task with Bernoulli rewards.

        Raises:
            ValueError: If `reward_range` is not (0, 1), or the horizon is too long to plan for.
        """
        n_arms, (low, high) = arms(self, task), task.reward_range
        if (low, high) != (0, 1):
            raise ValueError(
                f"{type(self).__name__} needs rewards of 0 and 1, as rewards='bernoulli' or "
                f"Task(reward_range=(0, 1)) gives, but these are in [{low:g}, {high:g}]. "
                "Use GaussianThompson instead. A Problem whose own reward() gives 0 or 1 must "
                "declare reward_range = (0, 1)."
            )
        self._table = self._table_for(n_arms, task.horizon)
        super().reset(task)
        self.successes = np.zeros(n_arms, np.int64)
        self.failures = np.zeros(n_arms, np.int64)
        self._horizon = task.horizon

    def _table_for(self, n_arms: int, horizon: int) -> Any:
        raise NotImplementedError

    def _rank(self, left: int) -> np.ndarray:
        """Each arm's score, with `left` pulls to go. Past the horizon, that is below 1."""
        raise NotImplementedError

    def _left(self) -> int:
        return self._horizon - int((self.successes + self.failures).sum())

    def _posterior_means(self) -> np.ndarray:
        hits = self.alpha + self.successes
        return hits / (hits + (self.beta + self.failures))

    def act(self, obs: Any, rng: np.random.Generator) -> int:
        return argmax(self._rank(self._left()), rng)

    def update(self, obs: Any, action: int, reward: float) -> None:
        if checked_reward(reward) not in (0.0, 1.0):
            message = (
                "This agent needs rewards of 0 and 1, got {}. Use BetaThompson for those between."
            )
            refuse(message, reward)
        success = int(checked_reward(reward))
        super().update(obs, action, reward)
        self.successes[int(action)] += success
        self.failures[int(action)] += 1 - success

    def scores(self, obs: Any) -> np.ndarray:
        """Return the number by which the agent ranks each arm, as its class describes."""
        return self._rank(self._left())

    def recommend(self, obs: Any) -> int:
        return int(self._posterior_means().argmax())


class BayesOptimal(BernoulliAgent):
    """Play the policy with the highest expected total over T pulls, found by backward induction.

        V(x) = max over arms of p (1 + V(x after a success)) + (1 − p) V(x after a failure)

    Rewards must be 0 or 1. The state x is every arm's successes and failures, and p is the arm's
    posterior mean under a Beta(alpha, beta) prior. `scores` gives the expected remaining reward if
    each arm is pulled next. Past the horizon the agent is greedy. It can plan 146 pulls of 2 arms,
    52 of 3, 28 of 5 and 20 of any number. Lattimore and Szepesvári, Bandit Algorithms, chapter 35.

    The agent chooses from `successes` and `failures`, not from `values` and `counts`. Any that you
    assign for a warm start count as pulls already made, so add them to the task's horizon.
    `PerContext(BayesOptimal())` is not optimal, since it plans each context for the whole horizon.

    All agents in a process share the planning tables, which are not pickled. The process keeps the
    most recently used ones, up to 512 MiB.

    Args:
        alpha: The first parameter of the Beta prior, which acts as a count of earlier successes.
        beta: The second parameter, which acts as a count of earlier failures.

    Attributes:
        successes: Each arm's number of rewards of 1.
        failures: Each arm's number of rewards of 0.
        expected_reward: V at the start. No learner can expect more on means drawn from the prior.

    >>> agent = BayesOptimal()
    >>> agent.reset(Task(n_arms=2, horizon=2, reward_range=(0, 1)))
    >>> round(agent.expected_reward, 4)  # ½, and then ⅔ after a success or the other arm's ½
    1.0833
    """

    def reset(self, task: Task) -> None:
        super().reset(task)
        self.expected_reward = self._table.values.item(0)

    _accepts_feedback = False

    def _table_for(self, n_arms: int, horizon: int) -> Any:
        return Values.of(min(n_arms, horizon), horizon, self.alpha, self.beta)

    def _rank(self, left: int) -> np.ndarray:
        p = self._posterior_means()
        if left <= 1:
            return p
        s, f = self.successes, self.failures
        won, lost = self._table.ahead(self._table.key(s, f), left, s, f)
        return p * (1 + won) + (1 - p) * lost


class Gittins(BernoulliAgent):
    """Play the arm with the largest Gittins index, under a Beta(alpha, beta) prior.

    Imagine a choice between a fixed reward at every pull, and trying the arm with the option to
    switch to that fixed reward for good. The arm's index is the fixed reward at which the two are
    worth the same. Rewards must be 0 or 1, and `scores` gives the indices to within 0.001. Gittins,
    "Bandit processes and dynamic allocation indices", 1979.

    The first argument is the discount, so name a prior, as in `Gittins(alpha=2, beta=5)`. Warm
    starts and the shared tables work as in `BayesOptimal`.

    Args:
        discount: None plans for the remaining pulls of a horizon of at most 500, which is close to
            `BayesOptimal`, and is greedy past the horizon. A discount factor up to 0.99 works for
            any horizon, and is optimal for the discounted total. 0 is greedy on the posterior mean.
        alpha: The first parameter of the Beta prior, which acts as a count of earlier successes.
        beta: The second parameter, which acts as a count of earlier failures.

    Attributes:
        successes: Each arm's number of rewards of 1.
        failures: Each arm's number of rewards of 0.

    >>> agent = Gittins()
    >>> agent.reset(Task(n_arms=2, horizon=2, reward_range=(0, 1)))
    >>> agent.scores(0).round(3).tolist()  # 2λ = ½ + ½ · ⅔ + ½ λ
    [0.556, 0.556]

    With a `discount`, indices are tabulated up to 50 / √(1 − discount) pulls of an arm. Beyond
    that, the index is the posterior mean plus a bonus. The bonus is the table's last one for the
    same share of successes, shrunk in proportion to 1 / (alpha + beta + n).
    """

    def __init__(
        self, discount: float | None = None, alpha: float = 1.0, beta: float = 1.0
    ) -> None:
        self.discount = None if discount is None else number("discount", discount, 0, 0.99)
        super().__init__(alpha, beta)

    @property
    def _accepts_feedback(self) -> bool:  # type: ignore[override]
        return self.discount is not None  # or else it counts the pulls that are left

    def _table_for(self, n_arms: int, horizon: int) -> Any:
        if self.discount is None:
            return Finite.of(horizon, self.alpha, self.beta)
        return Discounted.of(self.discount, self.alpha, self.beta)

    def _rank(self, left: int) -> np.ndarray:
        return self._posterior_means() + self._table.bonus(self.successes, self.failures, left)

    def prioritize(self, obs: Any, rng: np.random.Generator) -> np.ndarray:
        """Return the Gittins indices."""
        return self._rank(self._left())
