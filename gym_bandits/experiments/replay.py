"""What agents would have earned, from a log of what was done."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.delays import LateAgent
from gym_bandits.agents.support.validation import count
from gym_bandits.envs.base import BanditEnv
from gym_bandits.experiments.compare import compare
from gym_bandits.experiments.execution.job import named
from gym_bandits.experiments.learners import learns, learns_in_act
from gym_bandits.experiments.results.estimates import (
    LOGGED,
    AgentEstimate,
    Estimates,
    Runs,
    has_open_range,
)
from gym_bandits.experiments.results.outcome import MAX_RECORDED, MAX_RUNS, Outcome
from gym_bandits.experiments.results.printing import counted
from gym_bandits.problems.logged import (
    Logged,
    LoggedWithContext,
    ShuffledByArm,
    ShuffledWithContext,
)
from gym_bandits.simulation.matching import BITS, Matching, matched_rows, words
from gym_bandits.simulation.trust import leaves

if TYPE_CHECKING:
    from gym_bandits.data.logs import Log

FEW_PULLS = 100  # with fewer, a warning says what limits them


def replay(
    log: Any,
    agents: Iterable[Agent] | Mapping[str, Agent],
    *,
    action: str | int,
    reward: str | int,
    propensity: str | int | None = None,
    context: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    missing: Literal[0, "drop"] | None = None,
    minimize: bool | None = None,
    runs: int = 20,
    seed: int = 0,
    compiled: bool | None = None,
) -> Estimates:
    """Estimate each agent's mean reward per pull from a log of actions and rewards.

    For a fixed policy the estimate is Σ wR / Σ w, with w = 1 / propensity, over the rows in which
    it chooses the logged action.

    For an agent that learns, the estimate is the mean reward that it would have earned if deployed
    for as many pulls as the log supports: about the number of rows times the smallest propensity.
    Each run shuffles the rows. The agents are not modified.

    An agent is a fixed policy if `update` changes none of its choices. To find out, `replay` first
    plays copies of it in Python, with and without updates, on the log's rewards and on made-up
    ones. An `update` that prints or writes to a file sees those calls too. A fixed policy's task
    has a pull for each row, and a learner's has the supported pulls. The task's reward range, σ,
    scale and centre are those that `KArmed-v0` gives for the same data.

    Without a context, a learner acts once for each pull, and gets an unused reward of that action.
    With a context, it acts on every row, and the row is a pull only if it chooses the logged
    action. So count pulls in `update`, not in `act`. Where propensities differ, rejection sampling
    keeps a row with probability (smallest propensity) / (its propensity), and kept rows weigh the
    same. A run that uses up its rows ends early, as the column `matched` shows.

    Statistical tests refuse a log that would bias the estimates: if the actions' shares change and
    their propensities do not, if the propensities do not fit the actions, or, for a learner, if the
    best action changes through the log. Time is taken from the rows' order, and from a column named
    like `date` or `timestamp`. The tests can miss a small bias.

    A context arrives as a vector, which `PerContext` refuses. Use `LinUCB` or `LinearThompson`,
    which on one column of categories learn a mean for each category and arm, or replay each
    segment's rows separately.

    Args:
        log: The path of a CSV, TSV, .xlsx or .parquet file, or a DataFrame.
        agents: A list of agents, which are named by their `repr`, or a dict from names to agents.
        action: The column of actions. Its sorted values are the arms.
        reward: The column of rewards.
        propensity: The column of the probability with which each row's action was chosen. By
            default that is the action's share of the log.
        context: The columns that agents see, encoded as `Contextual-v0` encodes features.
        header: Whether the file's first row names its columns. If False, columns are numbered from
            0.
        missing: What a blank reward means: 0, or "drop" to leave it out. By default it is an error.
        minimize: If True, the rewards are negated, so that the lowest is the best. For a column
            that is named like a cost, you must pass True or False.
        runs: How many times each agent goes through the log. A learner does so at least twice,
            because its interval needs the variance between runs.
        seed: The seed of the agents' random choices and of the shuffles.
        compiled: None compiles the built-in agents, True compiles yours too, and False runs
            everything in Python.

    Returns:
        An `Estimates` with each agent's estimate and confidence interval, beside the log's own mean
        reward.

    Raises:
        ValueError: If the log cannot be read, is too large or fails a test, or if an agent is named
            "logged" or wrapped in `Delayed` or `Batched`. Also if a learner counts in `act` on a
            log with a context, or the log supports fewer pulls than there are actions.

    >>> import pandas as pd
    >>> from gym_bandits.agents import Optimistic
    >>> log = pd.DataFrame({"ad": ["a", "b"] * 500, "click": [0, 1] * 500})
    >>> report = replay(log, {"mine": Optimistic()}, action="ad", reward="click", compiled=False)
    >>> report.summary()["reward"].round(1).to_dict()
    {'mine': 1.0, 'logged': 0.5}
    """
    from gym_bandits.data.logs import load_log  # imports pandas
    from gym_bandits.experiments.log_checks import check_propensities

    runs = count("runs", runs, MAX_RUNS)
    loaded = load_log(log, action, reward, propensity, context, header, missing, minimize)
    rows, arms = len(loaded.actions), loaded.by_arm.names
    pulls = loaded.supported_pulls()
    task = Task.of(_env(loaded, shuffled=False), max(pulls, len(arms)))
    agents = _checked(agents, task)
    if len(agents) * runs * words(rows) > MAX_RECORDED:
        raise ValueError(
            f"agents × runs × rows comes to {len(agents) * runs * rows:,}, and the limit is "
            f"{MAX_RECORDED * BITS:,}. Make fewer runs."
        )
    options = {"runs": runs, "seed": seed, "compiled": compiled, "record": "matches"}
    check_propensities(loaded)
    learners = {name: agent for name, agent in agents.items() if learns(agent, task, loaded)}
    fixed = {name: agent for name, agent in agents.items() if name not in learners}
    _check_learners(loaded, learners, task)

    found = _in_order(loaded, fixed, options) | _as_deployed(loaded, learners, pulls, options)
    found = {name: found[name] for name in agents}
    found[LOGGED] = Runs(loaded.rewards, np.ones(rows), [np.arange(rows)]).pooled()

    caption = _caption(log, loaded, runs)
    if learners:
        caption += f". Learners were replayed for {pulls:,} pulls" + ", twice" * (runs == 1)
    estimates = Estimates(
        found,
        caption,
        loaded.by_arm.range,
        arms,
        loaded.encoding.features if loaded.encoding else (),
        open_range=has_open_range(loaded.rewards),
        pulls=pulls if learners else None,
        warnings=[_few_pulls(loaded)] if learners and pulls < FEW_PULLS else [],
    )
    estimates.warn_of_doubts()
    return estimates


def _checked(agents: Any, task: Task) -> dict[str, Any]:
    by_name = named(agents, task)
    if LOGGED in by_name:
        raise ValueError(f"The name {LOGGED!r} is for the log's own row. Give the agent another.")
    for name, agent in by_name.items():
        if any(isinstance(leaf, type) and issubclass(leaf, LateAgent) for _, leaf in leaves(agent)):
            raise ValueError(
                f"{name} cannot be replayed. Delayed and Batched count pulls, and most of a log's "
                "rows are no pull of the agent's. Pass the agent that is inside."
            )
    return by_name


def _check_learners(log: "Log", learners: dict[str, Any], task: Task) -> None:
    from gym_bandits.experiments.log_checks import check_for_learner

    if not learners:
        return
    first = next(iter(learners))
    if log.supported_pulls() < len(log.by_arm.names):
        raise ValueError(f"{first} could not even try each action once. {_few_pulls(log)}")
    check_for_learner(log, first)
    for name, agent in learners.items():
        if log.features is not None and learns_in_act(agent, task, log):
            raise ValueError(
                f"{name} cannot be replayed with a context. It would also be asked to act on rows "
                "that turn out not to match, and those calls of act change its later choices. "
                "Count pulls and change other state in update instead."
            )


def _in_order(
    log: "Log", agents: dict[str, Any], options: dict[str, Any]
) -> dict[str, AgentEstimate]:
    """Show fixed policies every row in order, and weigh their matches by 1 / propensity."""
    from gym_bandits.experiments.log_checks import check_matches

    if not agents:
        return {}
    rows = len(log.actions)
    matching = {name: Matching(agent, log.rewards, rows) for name, agent in agents.items()}
    results = compare(_env(log, shuffled=False), matching, horizon=rows, **options)
    for name in agents:
        check_matches(log, name, next(_matches(results[name])))
    # Only the weights' ratios count, and at this scale their squares do not overflow.
    weights = np.sqrt(log.propensities.min()) / log.propensities
    return {n: Runs(log.rewards, weights, _matches(results[n])).pooled() for n in agents}


def _as_deployed(
    log: "Log", agents: dict[str, Any], pulls: int, options: dict[str, Any]
) -> dict[str, AgentEstimate]:
    """Let the agents make `pulls` pulls on shuffled rows, all of which weigh the same."""
    if not agents:
        return {}
    rows = len(log.actions)
    steps = pulls if log.features is None else rows  # with contexts, most steps are no match
    matching = {name: Matching(agent, log.rewards, pulls) for name, agent in agents.items()}
    options = options | {"runs": max(options["runs"], 2)}
    results = compare(_env(log, shuffled=True), matching, horizon=steps, **options)
    return {n: Runs(log.rewards, np.ones(rows), _matches(results[n])).deployed() for n in agents}


def _matches(outcome: Outcome) -> Iterator[np.ndarray]:
    return map(matched_rows, outcome.recorded["matches"][:, 0])


def _env(log: "Log", shuffled: bool) -> BanditEnv:
    actions, arms = log.actions.astype(np.int32), Discrete(len(log.by_arm.names))
    facts = log.by_arm.facts()
    problem: Logged
    if log.features is None or log.encoding is None:
        problem = ShuffledByArm(actions, log.propensities) if shuffled else Logged(actions)
        return BanditEnv(problem, facts, action_space=arms)
    if shuffled:
        problem = ShuffledWithContext(actions, log.propensities, log.features)
    else:
        problem = LoggedWithContext(actions, log.features)
    space = Box(log.encoding.low, log.encoding.high)
    return BanditEnv(problem, facts, observation_space=space, action_space=arms)


def _caption(source: Any, log: "Log", runs: int) -> str:
    from gym_bandits.data.cells import listed

    file = f"{Path(source).name}: " if isinstance(source, str | os.PathLike) else ""
    size = f"{len(log.actions):,} rows of {len(log.by_arm.names):,} actions"
    seen = listed([rule.name for rule in log.encoding.rules], 5) if log.encoding else ""
    assumed = ". Fixed shares were assumed" if log.smallest_propensity is None else ""
    return (
        f"{file}{counted(runs, 'run')} through {size}. Agents saw {seen or 'no context'}{assumed}"
    )


def _few_pulls(log: "Log") -> str:
    counts, pulls = np.bincount(log.actions), log.supported_pulls()
    rarest = log.by_arm.names[counts.argmin()]
    cause = f"The action {rarest!r} has only {counted(int(counts.min()), 'row')}"
    if pulls < counts.min():
        cause = f"{log.smallest_propensity}, which is the smallest propensity"
    return (
        f"This log supports only {counted(pulls, 'pull')} of a learner. {cause}. Log more rows, "
        "remove any that are there by mistake, or replay only fixed policies."
    )
