"""Keep runs of a user's code independent: seed all its generators, and watch what runs share."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from gym_bandits.introspection import module_of
from gym_bandits.simulation import streams
from gym_bandits.simulation.shared_state import (
    UNSET,
    Saved,
    code_in,
    held,
    is_saved,
    kept,
    restore,
    swapped_in,
    variables_of,
)

Seed = Callable[..., None]


class Leak(RuntimeError):
    """What one run left in a shared variable has changed another run, or may have."""


def generators_in(
    root: Any, skip: Iterable[Any] = (), enters: Callable[[Any], bool] | None = None
) -> dict[str, Any]:
    """The random number generators that an object or one of its spaces holds, by their paths."""
    found = held(root, enters or _may_hold_generator, skip)
    return {
        repr([key if isinstance(key, str | int) else n for key in path]): value
        for n, (path, value) in enumerate(pair for pair in found if streams.is_generator(pair[1]))
    }


def _may_hold_generator(value: Any) -> bool:
    return not module_of(type(value)).startswith(("logging", "threading", "gym_bandits.sb3"))


class SharedState:
    """The variables that some classes and functions share between runs, and their first values.

    A log, a counter or a cache is left to grow. To tell those from state that leaks into the next
    run, `watching` repeats a few runs with the variables' other values.

    Args:
        code: The classes and functions, as `code_in` finds them.
        skip: Objects that a run is meant to change, though a variable may hold them.
    """

    def __init__(self, code: list[Any], skip: Iterable[Any] = ()) -> None:
        self.code, self.skip = code, tuple(skip)
        self.variables, self.names = variables_of(code, self.skip)
        self.first = self.snapshot(self.variables)
        values = {name: saved.value for name, saved in self.first.items()}
        self.generators = generators_in(values, self.skip, is_saved)
        self.settings: dict[str, Saved] = {}  # the variables that `in_place` assigns
        self.exempt: set[str] = set()  # those that `watching` does not look at
        self.leaks: list[str] = []  # those that are restored after each run
        self.runs, self.repeatable = 0, True

    def __getstate__(self) -> dict[str, Any]:
        """A worker that imports the code would lack a sweep's settings, so they are sent along."""
        values = {name: saved.value for name, saved in self.settings.items()}
        settings = {name: value for name, value in values.items() if value is not UNSET}
        code = [each for each in self.code if module_of(each) != "builtins"]  # some do not pickle
        return {"code": code, "settings": settings, "exempt": self.exempt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        variables, _ = variables_of(state["code"])
        settings = [name for name in state["settings"] if name in variables]
        for name in settings:
            variables[name].set(state["settings"][name])
        SharedState.__init__(self, state["code"])
        self.exempt = state["exempt"]
        # Each time cloudpickle loads a class, it gives it new methods with globals of their own.
        methods = [n for n, saved in self.first.items() if isinstance(saved.value, FunctionType)]
        self.keep_as_settings(settings + methods)

    def snapshot(self, names: Iterable[str]) -> dict[str, Saved]:
        return {name: Saved(self.variables[name], self.skip) for name in names}

    def changed(self) -> list[str]:
        return [n for n, saved in self.first.items() if n not in self.exempt and saved.differs()]

    def kept(self) -> contextlib.AbstractContextManager[None]:
        """A context for trials, after which every variable is as it was before."""
        return kept(self.variables.values(), self.skip)

    def keep_as_settings(self, names: Iterable[str]) -> None:
        self.settings = {name: self.first[name] for name in names if name in self.first}

    @contextlib.contextmanager
    def in_place(self) -> Iterator[None]:
        """Give the `settings` their values for this code, while other threads wait."""
        if not self.settings:
            yield
            return
        with streams.TURN, swapped_in(list(self.settings.values())):
            try:
                yield
            finally:
                self.settings = self.snapshot(self.settings)

    @contextlib.contextmanager
    def seeding(self, states: np.ndarray, alone: bool = True) -> Iterator[Seed]:
        """Provide `seed(phase, holders, skip)`, which seeds all generators for a phase of a run.

        Those are the global and shared ones, which are restored afterwards, and those in the
        dict `holders` but not in `skip`. A run that is not `alone` seeds only what it holds.
        """
        alone = alone and bool(self.code)  # our own code draws only from the run's generators

        def seed(phase: str, holders: Any = None, skip: Iterable[Any] = ()) -> None:
            found = generators_in(holders, skip) if self.code else {}
            if alone:
                assigned = {name: variable.get() for name, variable in self.variables.items()}
                found |= self.generators | streams.global_generators()
                found |= {n: g for n, g in assigned.items() if type(g) in streams.GENERATORS}
            found = {n: g for n, g in found.items() if not any(g is each for each in skip)}
            streams.seed_all(found, states, phase)

        with streams.globals_kept(*self.generators.values()) if alone else contextlib.nullcontext():
            yield seed

    @contextlib.contextmanager
    def watching(
        self, name: str, outcome: Callable[[], bytes], repeat: Callable[[], bytes], last: bool
    ) -> Iterator[None]:
        """Keep what one run leaves in the variables from changing a later run.

        Runs 1, 2, 4, 8 and so on are checked, and the `last`, if a variable has changed.

        Args:
            name: The agent's name.
            outcome: Returns the numbers of the run, once it is over.
            repeat: Makes the same run again on copies, and returns its numbers.
            last: Whether no further run is to come.

        Raises:
            Leak: If a variable has already changed a run.
        """
        with streams.TURN if self.variables else contextlib.nullcontext():
            self.runs += 1
            due = last or self.runs.bit_count() == 1
            inherited = self.snapshot(self.changed()) if due else {}
            try:
                yield
            finally:
                restore(self.first[leak] for leak in self.leaks)
            if not due or not (suspects := inherited or self.snapshot(self.changed())):
                return
            # The run itself has shown one side, so one more usually settles the matter.
            if self.repeatable and outcome() == self._try(repeat, {} if inherited else suspects):
                return
            leaks = self._culprits(repeat, suspects)
            if self.repeatable or inherited:
                self.leaks += leaks
                restore(self.first[leak] for leak in leaks)
            if leaks and inherited:
                raise Leak(_leak_message(name, leaks, self.repeatable))

    @contextlib.contextmanager
    def unchanged(self, name: str) -> Iterator[None]:
        """In place of `watching` for runs that overlap, which cannot be checked one at a time."""
        yield
        if changed := self.changed():
            raise Leak(
                f"The runs of {name} overlap, and all change the problem's {', '.join(changed)}. "
                "Keep such state on self, or remove thread_safe from the agent."
            )

    def _try(self, repeat: Callable[[], bytes], values: dict[str, Saved]) -> bytes:
        """Repeat a run with these values, and with the first values of all other variables."""
        with self.kept():
            restore(values.values())
            restore(saved for name, saved in self.first.items() if name not in values)
            try:
                return repeat()
            except Exception as error:  # failing is one more way to differ
                return type(error).__name__.encode()

    def _culprits(self, repeat: Callable[[], bytes], suspects: dict[str, Saved]) -> list[str]:
        """The variables that change a run. If no run repeats, all but lists and counters."""
        expected = self._try(repeat, {}) if self.repeatable else b""
        self.repeatable = self.repeatable and expected == self._try(repeat, {})
        if not self.repeatable:
            return [n for n, s in suspects.items() if not isinstance(s.value, list | deque | int)]
        harmless: dict[str, Saved] = {}
        for name, saved in suspects.items():
            if self._try(repeat, harmless | {name: saved}) == expected:
                harmless[name] = saved
        return [name for name in suspects if name not in harmless]


def _leak_message(name: str, leaks: list[str], repeatable: bool) -> str:
    left = f"what earlier runs left in {', '.join(leaks)}"
    if repeatable:
        return (
            f"The runs of {name} are not independent: {left} changes later ones. Assign such "
            "state to self in reset, and not to a global, a class attribute or a default argument."
        )
    return (
        f"{name} gives other numbers each time, so there is no telling whether {left} changes "
        "later ones. Keep such state on self, or draw only from the rng that you are given. If "
        "an agent's runs cannot affect each other, set thread_safe = True on its class."
    )


@contextlib.contextmanager
def trial(thing: Any, seed: int = 0) -> Iterator[Callable[[], None]]:
    """Try out a private copy of an agent or a problem, and leave no trace in shared variables.

    Its generators and the global ones are seeded. Call the function that this provides after
    `reset`, to seed them afresh.
    """
    shared = SharedState(code_in(thing))
    with shared.seeding(streams.states(seed, 0, 1)[0]) as seed_all, shared.kept():
        seed_all("reset", thing)
        yield lambda: seed_all("pulls", thing)
