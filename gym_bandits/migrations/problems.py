"""Turn the problems in an earlier release's pickle into today's.

Each is built again by today's constructor, and then given the old one's place in the episode. That
happens as it loads, because a vector env compiles its problems before its own state is set.
"""

import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from gym_bandits.agents.support.observations import Categories, Contexts, Features
from gym_bandits.data.dataset import Dataset, Rewards
from gym_bandits.envs import contextual, k_armed, linear, lipschitz, meta, nonstationary
from gym_bandits.envs.slate import Slate
from gym_bandits.envs.sleeping import Sleeping
from gym_bandits.introspection import assigned_attributes
from gym_bandits.problems import checked
from gym_bandits.problems.base import Problem, frozen
from gym_bandits.problems.instance import Instance
from gym_bandits.problems.regret import Hindsight, Masked
from gym_bandits.problems.rewards import Bernoulli, Distribution, Gaussian, Student
from gym_bandits.problems.snapshot import Snapshot


class Record(SimpleNamespace):
    """The attributes of an object whose class is gone."""


# Whether each converted problem drew a new instance at every reset, which its env now keeps.
RESAMPLES: "weakref.WeakKeyDictionary[Any, bool]" = weakref.WeakKeyDictionary()


def _keep(new: Any, old: Record, names: str = "", **values: Any) -> Any:
    """Give a new problem these attributes of the old one, and these other values."""
    vars(new).update({name: getattr(old, name) for name in names.split()} | values)
    return new


def _distribution(kind: Distribution, noise: float) -> Distribution:
    """Distributions had no attributes, and were told the noise at each draw."""
    return type(kind)(noise) if isinstance(kind, Gaussian | Student) else type(kind)()


def _rewards(old: Record) -> Distribution:
    return Bernoulli() if old.bernoulli else Gaussian(old.noise)


def _instance(old: Record, uniform: bool) -> Instance:
    """Also marks a fixed table as read-only again, so that copies share it."""
    instance = Instance(
        old.given if old.given.size else old.table.shape, old.resample, uniform, old.offset
    )
    if old.order.size:
        instance.order = old.order
    if not old.resample:
        frozen(old.table)
    return instance


def _arms(old: Record) -> Problem:
    instance = _instance(old, old.bernoulli)
    return k_armed.KArmed(old.table[0], instance, _rewards(old))


def _varied(old: Record) -> Problem:
    largest = float(old.given_noises.max())
    instance = _instance(old, old.rewards.low == 0)
    parts = old.table[0], instance, _distribution(old.rewards, largest)
    if (old.given_noises == largest).all():
        return k_armed.KArmed(*parts)
    return k_armed.UnequalNoise(old.given_noises / largest, *parts)


def _recorded(old: Record) -> Problem:
    table = Rewards(old.rewards, old.starts, old.given[0], old.noise, ())
    return _keep(k_armed.Recorded(table, _instance(old, False)), old, values=old.table[0])


def _drifting(old: Record) -> Problem:
    new = nonstationary.Drifting(_instance(old, False), old.drift, _rewards(old))
    return _keep(new, old, "current")


def _switching(old: Record) -> Problem:
    new = nonstationary.Switching(_instance(old, False), old.change_points, _rewards(old))
    return _keep(new, old, "table row pulls")


def _in_hindsight(convert: Callable[[Record], Problem]) -> Callable[[Record], Problem]:
    return lambda old: _keep(Hindsight(convert(old), len(old.leads)), old, "leads lead")


def _associative(old: Record) -> Problem:
    instance = _instance(old, old.bernoulli)
    return _keep(contextual.Associative(old.table, instance, _rewards(old)), old, context=old.row)


def _linear_in_context(old: Record) -> Problem:
    instance = _instance(old, old.bernoulli)
    new = contextual.LinearInContext(old.table, instance, _rewards(old))
    return _keep(new, old, "current", x=old.features)


def _classification(old: Record) -> Problem:
    data = Dataset(old.features, old.labels, (), ("",) * len(old.classes), None)
    return _keep(contextual.Classification(data, old.resample), old, "classes row")


def _linear(old: Record, fresh: bool) -> Problem:
    new = linear.Linear(old.theta, old.arm_features, fresh, _rewards(old), old.resample)
    return _keep(new, old, "current")


def _curve(cls: type[lipschitz.Curve], old: Record) -> Problem:
    return cls(old.xs, old.ys, old.lipschitz, _rewards(old), old.resample)


def _peak(old: Record) -> Problem:
    new = lipschitz.Peak(old.floor, old.height, old.lipschitz, _rewards(old), old.resample)
    return _keep(new, old, "xs ys")


def _pyramid(old: Record) -> Problem:
    shape = len(old.peak), old.floor, old.height, old.lipschitz
    return _keep(lipschitz.Pyramid(*shape, _rewards(old), old.resample), old, "peak")


def _sleeping(old: Record) -> Problem:
    return _keep(Sleeping(old.arms, old.awake), old, "chances available")


def _slate(old: Record) -> Problem:
    return _keep(Slate(old.arms, old.slots, old.cascade), old, "ranked ranks shown clicks top")


def _users(old: Record, cls: Callable[..., Problem], *arguments: Any) -> Problem:
    """The wrapper around a user's problem. Sleeping and Slate had one too, and now need none."""
    if isinstance(old.problem, Sleeping | Slate):
        return old.problem
    if hasattr(old, "sight"):
        _convert_second_release(old)
    name, rewards = type(old.problem).__name__, old.rewards
    source: checked.Rewards
    if hasattr(rewards, "kind"):
        source = checked.DrawnRewards(_distribution(rewards.kind, rewards.noise))
    elif hasattr(rewards, "of_arms"):
        source = checked.OwnFeedback(name, rewards.arm_low, rewards.arm_high, len(rewards.of_arms))
        _keep(source, rewards, "of_arms")
    else:
        source = checked.OwnRewards(name, rewards.low, rewards.high)
    space: Space[Any] | None = Discrete(1) if old.observes else None
    new = cls(*arguments, old.problem, source, space)
    rule = f"{old.observe_rule}{checked.GOT}"
    return _keep(new, old, "observations next_observation started saved", observe_rule=rule)


def _convert_second_release(old: Record) -> None:
    """Give the wrapper that ff397a4 pickled the attributes that it had in fa0958e."""
    sight, kind = vars(old.sight), None
    if "low" in sight:
        seen = sight["seen"]
        kind = Features(sight["low"].reshape(seen.shape), sight["high"].reshape(seen.shape))
    else:
        seen = np.array([sight["seen"]])
    saved = {}
    if "given" in old.origin:  # it took only attributes that no method assigns for the user's
        cls = type(old.problem)
        assigned = assigned_attributes(cls, *set(dir(cls)) - {"__init__", "__post_init__"})
        used = {name: value for name, value in vars(old.problem).items() if name in assigned}
        saved["snapshot"] = snapshot = Snapshot(Problem())
        snapshot.attributes, snapshot.after_use = old.origin["given"][1], old.origin["bound"] | used
    vars(old).update(
        observations=kind or Contexts(sight.get("start", 0), sight.get("n_contexts", 1)),
        next_observation=seen,
        observes="rule" in sight,
        observe_rule=sight.get("rule", ""),
        saved=saved,
    )


def _users_means(old: Record) -> Problem:
    return _users(old, checked.CheckedMeans, len(old.current), True)


def _users_arms(old: Record, reads_means: bool) -> Problem:
    return _users(old, checked.CheckedArms, len(old.current), reads_means)


def _masked(old: Record) -> Problem:
    new = Masked(_users(old, checked.CheckedMask, len(old.current), True), len(old.current))
    return _keep(new, old, available=old.available.astype(bool))


def _history_parts(old: Record) -> tuple[Any, Any, int, int]:
    own = old.own
    if isinstance(own, Record):  # from ff397a4. The wrapper around a user's problem knows the same
        own = getattr(old.problem, "observations", Contexts(0, 1))
        if hasattr(old.own, "shifts"):
            own = Categories(*np.array([own.low, own.high], np.int64).reshape(2, *own.shape))
            old.problem.observations = own
    return old.problem, own, old.first_amount - old.first_arm, old.horizon


def _counts(old: Record) -> Problem:
    return _keep(meta.Counts(*_history_parts(old), old.centre), old, "left seen counts totals")


CONVERSIONS: dict[str, Callable[[Record], Problem]] = {
    "TableProblem": _arms,
    "Varied": _varied,
    "Recorded": _recorded,
    "Drifting": _drifting,
    "DriftingInHindsight": _in_hindsight(_drifting),
    "Switching": _switching,
    "SwitchingInHindsight": _in_hindsight(_switching),
    "Associative": _associative,
    "Linear": _linear_in_context,
    "Classification": _classification,
    "SharedLinear": lambda old: _linear(old, fresh=False),
    "FreshArms": lambda old: _linear(old, fresh=True),
    "Curve": lambda old: _curve(lipschitz.Curve, old),
    "Rugged": lambda old: _curve(lipschitz.Rugged, old),
    "Peak": _peak,
    "Pyramid": _pyramid,
    "Sleeping": _sleeping,
    "Slate": _slate,
    "Custom": lambda old: _users(old, checked.Checked),
    "ArmsInHindsight": _in_hindsight(_users_means),
    "ArmsWithMask": _masked,
    "Counts": _counts,
    "Last": lambda old: _keep(meta.Last(*_history_parts(old)), old, "left seen arm"),
    **dict.fromkeys(["ArmsFromMeans", "Arms"], _users_means),
    **dict.fromkeys(["ArmsWithMeanOrBest", "OneShortcut"], lambda old: _users_arms(old, True)),
    **dict.fromkeys(["ArmsWithMeanAndBest", "Shortcuts"], lambda old: _users_arms(old, False)),
}


class OldProblem:
    """It becomes today's problem in place, since the pickle may already refer to it elsewhere."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        new = CONVERSIONS[type(self).__name__](Record(**state))
        self.__class__, self.__dict__ = type(new), vars(new)  # type: ignore[assignment]
        RESAMPLES[self] = state.get("resample", False)


OLD_CLASSES = {name: type(name, (OldProblem,), {}) for name in CONVERSIONS}
