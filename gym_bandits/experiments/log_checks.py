"""Statistical tests that refuse a log on which `replay`'s estimates would be biased."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, ndtri

from gym_bandits.data.logs import Log

FALSE_ALARMS = 1e-6  # the share of sound logs that each test may refuse
PERIODS = (1, 2, 4, 8, 16, 32, 64)  # the numbers of parts into which the log is cut
MAX_GROUPS = 64  # of contexts, within which the rewards are compared
FAR = 0.1  # from the number of rows. Propensities that were merely rounded stay within it
STAKES = 0.5 / 4.0 ** np.arange(8)
NEEDED = "Propensities are needed: pass propensity=, a column of each logged action's probability."


def check_propensities(log: Log) -> None:
    """Refuse a log whose propensities, given or assumed, contradict its actions."""
    for name, values in log.candidates.items():
        if _holds_propensities(log, values):
            raise ValueError(
                f"The column {name!r} fits the probabilities with which actions were chosen. "
                f"Pass propensity={name!r} if it holds the probability of each row's own action, "
                "or remove the column if it is something else."
            )
    if log.smallest_propensity is None:
        _check_fixed_shares(log, NEEDED)
        return
    ratios = misfits(log.actions, _weights(log, log.propensities))
    if ratios.max() > 1:
        raise _misfit_error(f"of action {log.by_arm.names[ratios.argmax()]!r}", ratios.max())
    if _by_action(log, log.propensities):
        _check_fixed_shares(log, "Yet no action's propensity ever changes. Give each row its own.")


def _holds_propensities(log: Log, values: np.ndarray) -> bool:
    """Whether an unused column is a varying probability of each row's action, or of one action."""
    values = np.where((values > 0) & (values <= 1), values, log.propensities)
    if _by_action(log, values):
        return False
    weights = _weights(log, values)
    fits = np.abs(np.bincount(log.actions, weights) / len(values) - 1) < FAR
    if fits.any() and independence(log.actions, _quartiles(values)) < FALSE_ALARMS:
        return True
    # True weights average K for K actions. Capping them lowers that, and lets a z-test apply.
    capped = np.minimum(weights / len(fits), 25)
    too_heavy = capped.mean() > 1 + FAR + 3 * capped.std() / np.sqrt(len(capped))
    return not too_heavy and bool((misfits(log.actions, weights) == 1).all())


def check_matches(log: Log, name: str, matched: np.ndarray) -> None:
    """Refuse a fixed policy that chooses an action where the logger never did."""
    chosen = np.bincount(matched, minlength=len(log.actions))
    if (
        log.smallest_propensity
        and (ratio := misfits(chosen, _weights(log, log.propensities))[1]) < 1
    ):
        raise _misfit_error(f"that {name} matches", ratio)


def _weights(log: Log, propensities: np.ndarray) -> np.ndarray:
    """1 / propensity. If each action has one, it is scaled as if the logger had no other action."""
    each = np.bincount(log.actions, propensities) / np.bincount(log.actions)
    total = min(each.sum(), 1) if _by_action(log, propensities) else 1
    return total / np.maximum(propensities, 1e-300)


def _by_action(log: Log, values: np.ndarray) -> bool:
    """Whether all the rows of an action have the same value."""
    each = np.zeros(len(log.by_arm.names))
    each[log.actions] = values
    return bool((each[log.actions] == values).all())


def _misfit_error(which: str, ratio: float) -> ValueError:
    rare = ", or the logger could seldom or never make that choice in some rows" * bool(ratio < 1)
    return ValueError(
        f"Over the rows {which}, 1 / propensity adds up to {ratio:.3g} times the log's rows, and "
        f"should about equal them. The propensities are wrong, or rows were removed{rare}. Give "
        "each row the probability of its own action, and keep only the periods and contexts in "
        "which every action could be chosen."
    )


def misfits(actions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each action's sum of weights over the number of rows, or 1 where chance can explain it.

    Let X be a row's weight if it has the action, and else 0. True propensities give X a mean of 1
    whatever came before, so the product of 1 + stake (X − 1) has a mean of 1 too, and by Markov's
    inequality it passes c at most once in c logs. A z-test would be misled by rare, heavy weights.
    A negative stake also takes it that no weight could have been above the heaviest in the log.
    """
    rows, counts = len(actions), np.bincount(actions, minlength=2)
    ratios, wealth = np.bincount(actions, weights, 2) / rows, np.zeros(len(counts))
    for stake in *STAKES, *-STAKES[1 / weights.max() > STAKES]:
        won = np.bincount(actions, np.log1p(stake * (weights - 1)), 2)
        wealth = np.maximum(wealth, won + (rows - counts) * np.log1p(-stake))
    limit = np.log(2 * len(STAKES) * len(counts) / FALSE_ALARMS)
    return np.where((wealth > limit) & (np.abs(ratios - 1) > FAR), ratios, 1)


def _check_fixed_shares(log: Log, remedy: str) -> None:
    tests = 1 if log.features is None else log.features.shape[1]
    for periods, by, otherwise in _orders(log):
        p = min(independence(log.actions, periods // n) for n in PERIODS)
        if p < FALSE_ALARMS / len(PERIODS):
            raise ValueError(f"The actions' shares shift through the log{by}. {remedy} {otherwise}")
    for name, groups in _contexts(log):
        if independence(log.actions, groups) < FALSE_ALARMS / tests:
            raise ValueError(f"The actions' shares depend on the context's {name!r}. {remedy}")


def _orders(log: Log) -> Iterator[tuple[np.ndarray, str, str]]:
    """Each row's period by each sign of time, with that sign and a remedy in case it misleads."""
    for name, ranks in log.times.items():
        remedy = f"If {name!r} is not the time of the decision, rename it."
        yield ranks * PERIODS[-1] // len(ranks), f", by {name!r}", remedy
    yield _periods(log), "", "If the rows are not in order of time, sort them so, or shuffle them."


def _periods(log: Log) -> np.ndarray:
    """The part of the log that each row lies in, as far as the rows' order can be that of time.

    A log that is sorted by reward is one part. If the actions take turns in blocks, as after
    sorting by action or by day and action, a round of turns is never split.
    """
    actions, places, steps = log.actions, np.arange(len(log.actions)), np.diff(log.rewards)
    if (steps >= 0).all() or (steps <= 0).all():
        return 0 * places
    new_block = np.diff(actions, prepend=-1) != 0
    starts = np.maximum.accumulate(places * (new_block & (actions == actions[0])))
    blocks = (starts * len(log.by_arm.names) + actions)[new_block]
    in_turns = len(np.unique(blocks)) == len(blocks)
    return (starts if in_turns else places) * PERIODS[-1] // len(places)


def _contexts(log: Log) -> Iterator[tuple[str, np.ndarray]]:
    if log.features is not None and log.encoding is not None:
        yield from zip(log.encoding.features[:-1], map(_quartiles, log.features.T), strict=False)


def _quartiles(values: np.ndarray) -> np.ndarray:
    edges = np.quantile(values, [0.25, 0.5, 0.75])
    # Both sides, so that a value that most rows share is a group of its own.
    return np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")


def independence(actions: np.ndarray, groups: np.ndarray) -> float:
    """The p-value of a χ² test that the actions have the same shares in all groups.

    It takes the smaller of Pearson's statistic and the likelihood ratio's. Where actions are rare,
    the first has too long a tail, and the second too high a mean.
    """
    n_arms = actions.max() + 1
    counts = np.bincount(groups * n_arms + actions, minlength=(groups.max() + 1) * n_arms)
    counts = counts.reshape(-1, n_arms)[np.bincount(groups) > 0][:, np.bincount(actions) > 0]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(actions)
    pearson = np.sum((counts - expected) ** 2 / expected)
    ratio = 2 * np.sum(counts * np.log(np.maximum(counts, 1) / expected))
    statistic, freedom = min(pearson, ratio), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    # Real loggers repeat a choice now and then, which inflates the statistic a little.
    return float(chdtrc(freedom, statistic)) if statistic > 2 * freedom > 0 else 1.0


def check_for_learner(log: Log, name: str) -> None:
    """Refuse a learner if an action was not always on offer, or if the best action changes."""
    ratios = misfits(log.actions, _weights(log, log.propensities))
    if ratios.min() < 1:
        raise _misfit_error(f"of action {log.by_arm.names[ratios.argmin()]!r}", ratios.min())
    for periods, by, otherwise in _orders(log):
        if (where := _where_best_changes(log, periods)) is not None:
            raise ValueError(
                f"The best action changes through the log{where}{by}, and the learner {name} is "
                "replayed on shuffled rows, which would hide that drift. Replay each period "
                f"separately, or only fixed policies. {otherwise}"
            )


def _where_best_changes(log: Log, periods: np.ndarray) -> str | None:
    """Words for the rows in which the best action changes: empty for all, and None for none."""
    mix = np.zeros(len(log.actions), int)
    # Where the visitors change through the log, compare only those of one kind.
    for _, groups in _contexts(log):
        if independence(groups, periods // 8) < 0.001:
            mix = np.unique(mix * 7 + groups, return_inverse=True)[1]
    if mix.max() >= MAX_GROUPS:
        return None
    alpha = FALSE_ALARMS / (1 if log.features is None else log.features.shape[1])
    by_feature = ((f" for some values of {n!r}", groups) for n, groups in _contexts(log))
    splits = itertools.chain([("", 0 * mix)], by_feature)
    return next((w for w, by in splits if _best_changes(log, periods, mix * 7 + by, alpha)), None)


def _best_changes(log: Log, periods: np.ndarray, groups: np.ndarray, alpha: float) -> bool:
    """Whether, in some group of rows, every action is clearly beaten in one period or another.

    Rewards that rise and fall together leave the best action unbeaten.
    """
    groups = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]  # numbered without gaps
    shape = groups.max() + 1, PERIODS[-1], len(log.by_arm.names)
    cells = np.ravel_multi_index((groups, periods, log.actions), shape)
    w, r = log.propensities.min() / log.propensities, log.rewards - log.rewards.mean()
    terms = w, w * r, w * r * r, w * w, w * w * r, w * w * r * r
    sums = np.array([np.bincount(cells, term, np.prod(shape)) for term in terms])
    limit = -ndtri(alpha / (shape[0] * sum(PERIODS) * shape[2]))
    beaten = np.zeros((shape[0], shape[2]), bool)
    for parts in PERIODS:
        w, wr, wrr, ww, wwr, wwrr = sums.reshape(6, shape[0], parts, -1, shape[2]).sum(axis=3)
        with np.errstate(divide="ignore", invalid="ignore"):  # an empty cell beats no other
            mean, square = (x.sum(2, keepdims=True) / w.sum(2, keepdims=True) for x in (wr, wrr))
            # Deviations from the period's mean, and at least the usual ones, so that a few rows
            # with equal rewards do not seem certain.
            own = wwrr - 2 * mean * wwr + mean**2 * ww
            floor = np.maximum(square - mean**2, 1e-9 * square) * ww
            means, errors = wr / w, np.sqrt(np.maximum(own, floor)) / w
            leader = np.nan_to_num(means - 3 * errors, nan=-np.inf).argmax(2)[..., None]
            top, top_error = (np.take_along_axis(x, leader, 2) for x in (means, errors))
            beaten |= (top - means > limit * np.hypot(top_error, errors)).any(axis=1)
    return bool(beaten.all(axis=1).any())
