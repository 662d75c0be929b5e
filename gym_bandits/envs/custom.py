"""CustomBandit-v0: the rules are the user's own `Problem`."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete, Space

from gym_bandits.agents.support.actions import actions_in
from gym_bandits.agents.task import UNBOUNDED, Task
from gym_bandits.envs import measuring, user_problem, validation
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.rendering import CURVE_SAMPLES, View
from gym_bandits.introspection import read_attributes
from gym_bandits.problems import Problem, checked
from gym_bandits.problems.regret import Hindsight, Masked
from gym_bandits.problems.rewards import Exponential, Poisson
from gym_bandits.problems.snapshot import digest
from gym_bandits.simulation.isolation import trial
from gym_bandits.simulation.shared_state import code_in, variables_of

UNITS = {"scale", "center"}


class UserProblemEnv(BanditEnv):
    """An env that may hold a user's `problem`, and starts each run from it as it was given."""

    _as_made: dict[str, Any]  # the attributes with which the problem described itself
    _measured: tuple[bytes, dict[str, Any]] | None = None  # with a digest of what was measured

    @property
    def problem(self) -> Any:
        """The env's own copy of the problem that it was given.

        Each run of `play` or `compare` starts from the problem as it was before its first `reset`,
        plus your own changes to this copy: assignments such as `problem.rate = 0.9`, and edits in
        place of an attribute of up to 100 kB. `env.reset()` only calls the problem's `reset`.
        """
        if (users := checked.checked_in(self._problem)) is None:
            raise AttributeError("This env was made without problem=. Its arms are in means.")
        return users.hand_out()

    def begin_run(self, rng: np.random.Generator) -> None:
        super().begin_run(rng)
        if users := checked.checked_in(self._problem):
            users.rewind()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._assigned_facts()
        return self._using_problem(super().reset, seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self._using_problem(super().step, action=action)

    def task_facts(self) -> dict[str, Any]:
        """Return what the problem declares, and measure the rest on a private copy."""
        facts, users = (
            super().task_facts() | self._assigned_facts(),
            checked.checked_in(self._problem),
        )
        if not users or facts["reward_range"] == (0, 1) or facts.keys() >= {"noise", *UNITS}:
            return facts
        key = digest(users.as_given())
        if self._measured is None or self._measured[0] != key:
            self._measured = key, measuring.measured_facts(self._problem, self._actions, facts)
        return self._measured[1] | facts

    def _assigned_facts(self) -> dict[str, Any]:
        """The facts that the user has assigned to the problem since the env was made."""
        if (users := checked.checked_in(self._problem)) is None:
            return {}
        now: Any = vars(users.as_given())
        changed = {n for n, old in self._as_made.items() if not np.array_equal(now.get(n), old)}
        drawn = isinstance(users.rewards, checked.DrawnRewards)
        for name in sorted(changed & {"reward_range", *["noise"] * drawn}):
            raise ValueError(
                f"The problem's {name} was read when the env was made, so a later assignment has "
                "no effect. Make a new env from the changed problem."
            )
        return {name: now.get(name) for name in changed}

    def _using_problem(self, method: Any, **arguments: Any) -> Any:
        """Call a method, and tell its changes to the problem from those that the user makes."""
        if (users := checked.checked_in(self._problem)) is None:
            return method(**arguments)
        users.before_use()
        try:
            return method(**arguments)
        finally:
            users.after_use()

    def _kwargs_for_spec(self, given: dict[str, Any]) -> dict[str, Any]:
        """Whatever its owner does to the problem later, the spec must make this env."""
        return {n: user_problem.copied(v) if n == "problem" else v for n, v in given.items()}

    def _started_problem(self) -> Any:
        users = checked.checked_in(self._problem)
        if users is None or users.started:
            return self._problem
        twin = copy.deepcopy(self._problem)
        twin.reset(validation.instance_rng(0))
        return twin


class CustomBanditEnv(UserProblemEnv):
    """`CustomBandit-v0`: a Gymnasium env around a `Problem` of your own.

    The env works on a copy of the problem, which is `env.unwrapped.problem`. Copies share read-only
    arrays, so set `flags.writeable = False` on a large table. There is no `resample`: whatever the
    problem's `reset` draws is new in each episode.

    >>> class Hill(Problem):
    ...     def reset(self, rng):
    ...         pass
    ...
    ...     def mean(self, x):
    ...         return 4 * x * (1 - x)
    ...
    ...     def best(self):
    ...         return 1.0
    >>> env = CustomBanditEnv(problem=Hill(), noise=0)
    >>> obs, info = env.reset(seed=0)
    >>> env.step(0.25)
    (0, 0.75, False, False, {'regret': 0.25, 'cumulative_regret': 0.25, 'optimal': False})

    `gym.make` resets a spare copy of the problem, to count the arms and to find errors early.
    Observations are rounded to the dtype of their space. If the means depend on past actions,
    "best_fixed" regret sums the means that occurred in this run.

    Args:
        problem: An instance of your subclass of `Problem`. It is required.
        rewards: The distribution around the mean, as on `KArmed-v0`. By default "gaussian". Leave
            this and `noise` out if the problem has a `reward` method.
        noise: The scale of Gaussian or Student rewards, by default 1.
        regret: "dynamic" or "best_fixed", as on `Nonstationary-v0`. The second needs arms, and no
            mask or feedback.
        render_mode: "rgb_array" for a picture, "ansi" for text, or None.

    Raises:
        TypeError: If a method of the problem is missing, has the wrong parameters or is hidden by
            an attribute.
        ValueError: If an argument is invalid. Also, at any time, if a method of the problem returns
            an invalid value, such as a NaN mean, a reward outside `reward_range` or an observation
            outside its space. The message names the method.
    """

    def __init__(
        self,
        *,
        problem: Problem | None = None,
        rewards: str | None = None,
        noise: float | None = None,
        regret: str = "dynamic",
        render_mode: str | None = None,
    ) -> None:
        written, hindsight = user_problem.written_methods(problem), validation.in_hindsight(regret)
        sample, name = user_problem.copied(problem), type(problem).__name__
        with trial(sample):
            resample = user_problem.reset_draws(sample)
            user_problem.check_no_method_is_hidden(sample, written)
            n_arms = user_problem.count_arms(sample) if "means" in written else 0
        actions = user_problem.action_space(sample, n_arms)
        user_problem.check_usable(sample, written, actions)
        space = user_problem.observation_space(sample, "observe" in written)

        def wrapped(source: checked.Rewards) -> Problem:
            parts = user_problem.copied(problem), source, space if "observe" in written else None
            return _wrapped(written, n_arms, hindsight, *parts)

        source: checked.Rewards
        if "reward" in written:
            validation.forbid(f"{name}.reward(), which draws them", rewards=rewards, noise=noise)
            revealing = user_problem.arms_in(actions) if "feedback" in written else 0
            source, facts = _own_rewards(sample, revealing)
        else:
            source, facts = _drawn_rewards(name, {}, rewards=rewards, noise=noise)
        declared, used = _declared(problem, sample, written, wrapped(source), actions)
        if "reward" not in written:
            source, facts = _drawn_rewards(name, declared, rewards=rewards, noise=noise)
        facts |= {unit: declared[unit] for unit in UNITS & declared.keys()}
        if isinstance(actions, Box) and (slope := getattr(sample, "lipschitz", None)) is not None:
            facts["lipschitz"] = validation.real(f"{name}.lipschitz", slope, 0)
        watched = {"noise", "reward_range", *UNITS, *["lipschitz"] * isinstance(actions, Box)}
        self._as_made = {name: vars(problem).get(name) for name in sorted(watched - used)}
        super().__init__(
            wrapped(source),
            facts,
            observation_space=space,
            action_space=actions,
            resample=resample,
            render_mode=render_mode,
        )
        with trial(sample):
            self._started_problem().regret(self._example_action())  # to fail early

    def _example_action(self) -> Any:
        space: Any = self.action_space
        if not self._actions.shape:
            return 0 if self._n_arms else self._actions.for_problem(0.5)
        if isinstance(space, Box):
            return (space.low.astype(float) + space.high) / 2
        return np.zeros(space.shape, np.int64) + getattr(space, "start", 0)

    def _view(self) -> View:
        if self._n_arms:
            return super()._view()
        problem, space = self._started_problem(), self.action_space
        if isinstance(space, MultiDiscrete) and problem.has_feedback:
            arms = range(user_problem.arms_in(space))
            alone = [problem.mean(np.full(space.shape, arm)) for arm in arms]
            return View.of_arms(np.array(alone), self._log, " of a slate of that arm alone")
        if self._actions.shape:
            return View.of_slice(problem.mean, space, self._example_action(), self._log)
        xs = np.linspace(0, 1, CURVE_SAMPLES)
        ys = np.array([problem.mean(self._actions.for_problem(x)) for x in xs.tolist()])
        view = View.of_curve(xs, ys, self._log, " for the next pull")
        view.span = self._actions.low, self._actions.high
        return view


def _wrapped(written: set[str], n_arms: int, hindsight: bool, *parts: Any) -> Problem:
    """Wrap the user's problem in the checks that suit its methods. `parts` are for `Checked`."""
    name, shortcuts = type(parts[0]).__name__, len(written & {"mean", "best"})
    if hindsight:
        for method in sorted(written & {"action_mask", "feedback"}):
            validation.forbid(f"{name}.{method}(): it needs plain arms", regret="best_fixed")
        if not n_arms:
            reason = f"{name}, which has no means() and so no arms to compare"
            validation.forbid(reason, regret="best_fixed")
        return Hindsight(checked.CheckedMeans(n_arms, True, *parts), n_arms)
    if not n_arms:
        return checked.Checked(*parts)
    if "action_mask" in written:
        return Masked(checked.CheckedMask(n_arms, True, *parts), n_arms)
    return (checked.CheckedArms if shortcuts else checked.CheckedMeans)(
        n_arms, shortcuts < 2, *parts
    )


def _own_rewards(problem: Problem, revealing: int) -> tuple[checked.Rewards, dict[str, Any]]:
    """The problem's own rewards, with feedback on `revealing` arms unless that is 0."""
    name, noise = type(problem).__name__, getattr(problem, "noise", None)
    try:
        task = Task(reward_range=getattr(problem, "reward_range", UNBOUNDED), noise=noise)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} declares its rewards to agents, and {error}") from None
    facts: dict[str, Any] = {"reward_range": task.reward_range}
    if noise is not None or task.reward_range == (0, 1):
        facts["noise"] = task.noise
    if revealing:
        return checked.OwnFeedback(name, *task.reward_range, revealing), facts
    return checked.OwnRewards(name, *task.reward_range), facts


def _declared(
    problem: Any, sample: Any, written: set[str], wrapped: Problem, actions: Space[Any]
) -> tuple[dict[str, Any], set[str]]:
    """Return the attributes that describe the problem to the env. Refuse a misnamed method.

    What the problem's own methods read or call is part of its rules, and is left alone. The second
    result names those attributes.
    """
    misnamed = user_problem.misnamed_methods(sample, written)
    found = {name: getattr(problem, name, None) for name in UNITS}  # before a reset can draw them
    if "reward" not in written:
        found |= {name: getattr(sample, name, None) for name in ("noise", "reward_range")}
        if isinstance(getattr(sample, "rewards", None), str):  # and not a list of rewards
            found["rewards"] = sample.rewards
    found = {name: value for name, value in found.items() if not (value is None or callable(value))}
    used = read_attributes(type(problem), *written)  # also in branches that a trial never takes
    _, named = variables_of(code_in(sample))  # pulls may be costly, so try only what code names
    if {*misnamed, *(found.keys() & named)} - used:
        used |= measuring.names_used(wrapped, actions_in(actions, wrapped.has_feedback))
    for method in sorted(misnamed.keys() - used):
        raise TypeError(
            f"Nothing calls {type(problem).__name__}.{method}. Did you mean {misnamed[method]}, "
            f"as in {user_problem.heading(misnamed[method])}? If not, give it another name."
        )
    return {name: found[name] for name in found.keys() - used}, used & found.keys()


def _drawn_rewards(
    name: str, declared: dict[str, Any], **given: Any
) -> tuple[checked.Rewards, dict[str, Any]]:
    """The rewards that the env's arguments and the problem's attributes agree on."""
    for setting in given.keys() & declared.keys():
        if given[setting] is not None and not np.array_equal(given[setting], declared[setting]):
            reason = f"{name}.{setting}, which is {declared[setting]!r}"
            validation.forbid(reason, **{setting: given[setting]})
        given[setting] = declared[setting]
    rewards = "gaussian" if given["rewards"] is None else given["rewards"]
    kind = validation.distribution(rewards, given["noise"])
    low, high = declared.get("reward_range", UNBOUNDED)
    if kind.low < low or high < kind.high:
        raise ValueError(
            f"{name}.reward_range is {(low, high)}, which {rewards} rewards exceed. Pass other "
            "rewards=, such as 'bernoulli', write a method reward(), or remove reward_range."
        )
    facts: dict[str, Any] = {"reward_range": (kind.low, kind.high)}
    if not isinstance(kind, Poisson | Exponential):  # whose σ is measured with the means
        facts["noise"] = kind.sigma
    return checked.DrawnRewards(kind), facts
