"""What `record=` and `at=` keep of each run. The readers and the recorder also run compiled."""

import copy
import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from gym_bandits.agents import Agent
from gym_bandits.agents.support.validation import count
from gym_bandits.introspection import assigned_attributes
from gym_bandits.problems.base import nested
from gym_bandits.simulation import streams
from gym_bandits.simulation.run import Run

MAX_TRIED = 300  # pulls, to see an attribute that `reset` does not set

Shape = tuple[int, ...]
Pull = tuple[Any, float, float]  # the action and the reward of a pull, and the regret so far


class Reader(Protocol):
    def read(self, run: Run, pull: Pull) -> Any:
        """One quantity after a pull: a number, an array, or None if it has no value."""


class Action:
    def read(self, run: Run, pull: Pull) -> Any:
        return run.world.received(pull[0])


class Reward:
    def read(self, run: Run, pull: Pull) -> float:
        return pull[1]


class CumulativeRegret:
    def read(self, run: Run, pull: Pull) -> float:
        return pull[2]


class SimpleRegret:
    def read(self, run: Run, pull: Pull) -> float:
        advice = recommended(run.agent, run.world.peek())
        return run.world.regret_of(run.actions.checked(advice))


def recommended(agent: Any, obs: Any) -> Any:
    """Ask a copy of the agent, so that asking changes nothing."""
    with streams.globals_kept():
        return copy.deepcopy(agent).recommend(copy.deepcopy(obs))


class TrueMeans:
    def read(self, run: Run, pull: Pull) -> np.ndarray:
        return run.world.means()


class ArmPulls:
    def read(self, run: Run, pull: Pull) -> np.ndarray:
        return run.recorder.pulls


class ArmRewards:
    def read(self, run: Run, pull: Pull) -> np.ndarray:
        return run.recorder.rewards


class AgentAttribute:
    def __init__(self, names: list[str]) -> None:
        self.getter: Any = EndOfPath()
        for name in reversed(names):
            self.getter = _getter_class(name)(self.getter)

    def read(self, run: Run, pull: Pull) -> Any:
        return self.getter.get(run.agent)


class ProblemAttribute(AgentAttribute):
    def read(self, run: Run, pull: Pull) -> Any:
        return self.getter.get(run.world.problem)


class EndOfPath:
    def get(self, value: Any) -> Any:
        return value


@functools.cache
def _getter_class(name: str) -> type:
    """Compiled code needs an attribute's name as a constant, so each name has its own class."""

    class Getter:
        def __init__(self, rest: Any) -> None:
            self.rest = rest

        def get(self, owner: Any) -> Any:
            return self.rest.get(getattr(owner, name, None))

    return Getter


READERS: dict[str, type[Reader]] = {
    "cumulative_regret": CumulativeRegret,
    "simple_regret": SimpleRegret,
    "true_means": TrueMeans,
    "pull.action": Action,
    "pull.reward": Reward,
    "arms.pulls": ArmPulls,
    "arms.rewards": ArmRewards,
}
BY_ARM = ("arms.pulls", "arms.rewards")


def _reader(name: str, run: Run) -> Reader:
    """An agent's own attribute `pull` or `problem` takes precedence over those prefixes."""
    first, *rest = names = name.split(".")
    if rest and hasattr(run.agent, first) and name not in BY_ARM:
        return AgentAttribute(names)
    if rest and first == "problem":
        return ProblemAttribute(["problem"] * (len(nested(run.world.problem)) - 1) + rest)
    return READERS[name]() if name in READERS else AgentAttribute(names)


class NumberColumn:
    """Writes one quantity at the start of a row, and passes the remainder to the next column.

    The columns form a chain, since compiled code cannot loop over objects of different classes.
    """

    def __init__(self, name: str, reader: Reader, shape: Shape, rest: Any) -> None:
        self.reader, self.size, self.rest = reader, math.prod(shape), rest
        self.error = f"{name} cannot be recorded, since it does not keep its shape {shape}."

    def write(self, run: Run, pull: Pull, row: np.ndarray) -> None:
        value = self.reader.read(run, pull)
        if value is None:
            row[: self.size] = math.nan
        else:
            self.store(value, row[: self.size])
        self.rest.write(run, pull, row[self.size :])

    def store(self, value: Any, row: np.ndarray) -> None:
        row[0] = value


class ArrayColumn(NumberColumn):
    def store(self, value: Any, row: np.ndarray) -> None:
        values = np.asarray(value).ravel()
        if len(values) != len(row):
            raise ValueError(self.error)
        row += values


class NoRecorder:
    """The recorder of a run that records nothing, and the end of a chain of columns."""

    def write(self, run: Run, pull: Pull, row: np.ndarray) -> None:
        pass

    def count(self, action: Any, reward: float) -> None:
        pass

    def is_due(self, t: int) -> bool:
        return False


class Recorder(NoRecorder):
    """Writes a row after each of the pulls in `at`."""

    def __init__(self, run: Run, at: tuple[int, ...], shapes: dict[str, Shape]) -> None:
        self.at, self.next_row = np.array([*at, 0]), 0
        self.at.flags.writeable = False
        self.columns: NumberColumn | NoRecorder = NoRecorder()
        for name, shape in reversed(shapes.items()):
            column = ArrayColumn if shape else NumberColumn
            self.columns = column(name, _reader(name, run), shape, self.columns)

    def is_due(self, t: int) -> bool:
        """Separate from `write`, which is too long to inline and would cost a call at each pull."""
        return t == self.at[self.next_row]

    def write(self, run: Run, pull: Pull, rows: np.ndarray) -> None:
        self.columns.write(run, pull, rows[self.next_row])
        self.next_row += 1


class CountingRecorder(Recorder):
    """Also keeps each arm's number of pulls and sum of rewards."""

    def __init__(self, run: Run, at: tuple[int, ...], shapes: dict[str, Shape]) -> None:
        super().__init__(run, at, shapes)
        self.pulls, self.rewards = np.zeros(run.actions.n_arms), np.zeros(run.actions.n_arms)

    def count(self, action: int, reward: float) -> None:
        self.pulls[action] += 1
        self.rewards[action] += reward


@dataclass(frozen=True)
class Recording:
    """What one agent records: a row of `width` numbers for each run and each pull in `at`."""

    at: tuple[int, ...] = ()
    shapes: dict[str, Shape] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def named(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """Split a table of runs × pulls × `width` into an array for each quantity."""
        ends = itertools.accumulate(map(math.prod, self.shapes.values()))
        return {
            name: table[:, :, end - math.prod(shape) : end].reshape(*table.shape[:2], *shape)
            for (name, shape), end in zip(self.shapes.items(), ends, strict=True)
        }

    def attach_to(self, run: Run) -> Run:
        kind = CountingRecorder if self.shapes.keys() & BY_ARM else Recorder
        run.recorder = kind(run, self.at, self.shapes) if self.shapes else NoRecorder()
        return run


def checked_request(record: object, at: object, horizon: int) -> tuple[list[str], tuple[int, ...]]:
    """The names without repeats, and the pulls."""
    names: list[Any]
    names = [record] if isinstance(record, str) or not isinstance(record, Iterable) else [*record]
    names = [] if record is None else names
    for name in names:
        if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
            raise ValueError(
                f'record takes names, as in ["simple_regret", "values"], got {name!r}.'
            )
    if at is None:
        return list(dict.fromkeys(names)), (horizon,) if names else ()
    if not names:
        raise ValueError('at needs something to record, as in record=["cumulative_regret"].')
    given = itertools.islice(at, 10**7 + 1) if isinstance(at, Iterable) else [at]
    whole = (int(t) if isinstance(t, float) and t.is_integer() else t for t in given)
    pulls = tuple(count("Each pull in at", t, horizon) for t in whole)
    if not 0 < len(pulls) <= 10**7 or any(a >= b for a, b in itertools.pairwise(pulls)):
        raise ValueError("at must list 1 to 10,000,000 pulls in rising order, without repeats.")
    return list(dict.fromkeys(names)), pulls


def shapes_in(run: Run, names: list[str], horizon: int) -> dict[str, Shape | None]:
    """The shape of each quantity that this run has, or None for one that has no value yet."""
    if not run.world.is_transparent:
        names = [name for name in names if name not in ("simple_regret", "true_means")]
    lacks = dict.fromkeys(("true_means", *BY_ARM), not run.actions.n_arms)
    lacks["simple_regret"] = not _recommends(run.agent)
    readers = {name: _reader(name, run) for name in names if not lacks.get(name)}
    found: dict[str, Shape] = {"simple_regret": ()} | dict.fromkeys(BY_ARM, (run.actions.n_arms,))
    run.world.start()
    for _ in range(min(horizon, MAX_TRIED)):
        if readers.keys() <= found.keys():
            break
        pull = run.pull()
        for name in readers.keys() - found.keys():
            value = readers[name].read(run, pull)
            if value is not None and not (name == "cumulative_regret" and math.isnan(value)):
                found[name] = _shape(name, value)
    return {
        name: found.get(name)
        for name, reader in readers.items()
        if name in found or _may_be_set(run, name, reader)
    }


def _may_be_set(run: Run, path: str, reader: Reader) -> bool:
    """Whether a user's object has this attribute, or a method assigns it, as in a later run."""
    *owners, name = path.split(".")
    if not isinstance(reader, AgentAttribute):
        return False
    owner: object = run.agent
    if isinstance(reader, ProblemAttribute):
        owner, owners = nested(run.world.problem)[-1], owners[1:]
    for step in owners:
        owner = getattr(owner, step, None)
    if owner is None or _is_built_in(owner):  # where None is a setting that is switched off
        return False
    methods = "act", "update", "reward", "advance"
    return hasattr(owner, name) or name in assigned_attributes(type(owner), *methods)


def _is_built_in(thing: object) -> bool:
    return type(thing).__module__.startswith("gym_bandits.")


def _recommends(agent: Agent) -> bool:
    """An adapter of ours has the method, but asks the agent inside it."""
    inner = getattr(agent, "agent", None) if _is_built_in(agent) else None
    return callable(getattr(agent, "recommend", None)) and (inner is None or _recommends(inner))


def _shape(name: str, value: object) -> tuple[int, ...]:
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.empty(0, object)
    if array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} cannot be recorded, since it is a {type(value).__name__}, and not a number "
            "or an array of numbers of one shape."
        )
    return array.shape
