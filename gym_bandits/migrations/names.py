"""The classes that earlier releases' pickles name, and that their modules no longer have."""

import importlib
from typing import Any

from gym_bandits.data.dataset import Dataset, SuccessRates
from gym_bandits.experiments.results.estimates import AgentEstimate
from gym_bandits.migrations import problems
from gym_bandits.migrations.problems import Record

# Classes that have only moved. Each key is a whole module or "module:name", below `gym_bandits`.
MOVED = {
    "agents.halving": "agents.elimination",
    "agents.index_tables": "agents.support.tables",
    "agents.optimal_values": "agents.support.tables",
    "agents.spaces": "agents.support.actions",
    "agents.support.sampling": "agents.sampling",
    "agents.uniform:_Arms": "agents.support.actions:Arms",
    "agents.uniform:_Points": "agents.support.actions:Points",
    "agents.waiting:Choices": "agents.sampling",
    "agents.waiting:Pulls": "agents.delays",
    "envs.view": "envs.rendering",
    "experiments.outcome": "experiments.results.outcome",
    "experiments.results.study": "experiments.results.sweeps",
    "simulation.actions": "agents.support.actions",
    "simulation.guarded_batch": "simulation.batch",
    "vector": "envs.vector",
}

# Helpers that are gone. Each loads as a `Record` of its attributes, which its owner then reads.
RECORDS = {
    "agents.linear": "_OneHot _Plain",
    "agents.spaces": "OneHot Plain",
    "agents.support.indices": "AllArmsAtOnce OneArmAtATime OneKLIndexAtATime",
    "agents.tsallis": "Solver",
    "problems.custom": "Blind Contexts Drawn Features Own OwnWithFeedback",
    "problems.remembering": "Constant Flat OneHot OneHots",
}

# The modules that held problems. Each problem turns itself into today's as it loads.
PROBLEM_MODULES = """
associative classification contextual curve custom drifting hindsight history linear lipschitz
nonstationary peak recorded remembering rugged shared_linear slate sleeping switching table varied
"""


def _batch(slots: Any, rngs: Any, continuous: bool) -> Any:
    from gym_bandits.simulation.batch import Batch

    return Batch(slots, rngs, float if continuous else int)


def _rates(means: Any, trials: int, names: tuple[str, ...]) -> SuccessRates:
    """Only the total number of trials was kept, so each arm is taken to have had an equal share."""
    return SuccessRates(means, means * 0 + trials / len(names), names)


class _Estimate:
    def __new__(cls, *fields: Any) -> Any:
        return AgentEstimate(*fields[:5])


class _Seed:
    def __new__(cls, seed: int) -> Any:
        return seed


# Classes that were pickled as a call, whose arguments have changed.
CALLS = {
    "data.dataset:Rates": _rates,
    "envs.dataset:Dataset": lambda *fields: Dataset(*fields, encoding=None),  # type: ignore[misc]
    "experiments.batch:Batch": _batch,
    "experiments.results.estimates:Estimate": _Estimate,
    "simulation.streams:Unsalted": _Seed,
}

_PROBLEM_MODULES = {f"problems.{name}" for name in PROBLEM_MODULES.split()}
MODULES = {
    f"gym_bandits.{key.partition(':')[0]}" for key in (*MOVED, *RECORDS, *CALLS, *_PROBLEM_MODULES)
}


def find(module: str, name: str) -> Any:
    """Return what stands for an old class today, or None if no release had it."""
    module = module.removeprefix("gym_bandits.")
    if name in RECORDS.get(module, "").split():
        return Record
    if module in _PROBLEM_MODULES:
        return problems.OLD_CLASSES.get(name)
    if place := MOVED.get(f"{module}:{name}") or MOVED.get(module):
        new_module, _, new_name = place.partition(":")
        return getattr(importlib.import_module(f"gym_bandits.{new_module}"), new_name or name, None)
    return CALLS.get(f"{module}:{name}")
