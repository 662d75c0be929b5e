"""Refuse an answer that inherits from the package's own agents, or calls them."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from gym_bandits import agents, compare, play

from ..reader import in_stub
from .submission import Mistake, Submission

Check = Callable[[Submission], None]

METHODS = "reset", "act", "update", "scores"
HINT = "This is the package's finished code. The exercise is to write it yourself."


def guarded(check: Check, stub: str, names: list[str], watch_calls: bool) -> Check:
    """Wrap `check` to refuse our agents as base classes and, with `watch_calls`, calls of them.

    An agent that the stub imports is allowed, except for the methods that the student must write.
    """
    exported = [getattr(agents, name) for name in agents.__all__]
    ours = {base for each in exported if hasattr(each, "act") for base in each.__mro__}
    ours -= set(agents.Agent.__mro__)
    imported = {word for each in in_stub(stub) for word in each.imports}
    allowed = {base for each in ours if each.__name__ in imported for base in each.__mro__}
    finished: list[Any] = [play, compare] + [
        vars(each)[method]
        for each in ours
        for method in METHODS
        if method in vars(each) and (each not in allowed or f"def {method}(" in stub)
    ]
    labels = {id(inspect.unwrap(each).__code__): each.__qualname__ for each in finished}

    def guarded_check(work: Submission) -> None:
        for name in names:
            for base in getattr(work.names.get(name), "__mro__", ()):
                if base in ours - allowed:
                    how = "is" if base is work.names[name] else "inherits from"
                    raise Mistake(f"your own {name}", f"{name} {how} our {base.__name__}", HINT)
        called: list[tuple[str, str]] = []

        def note(frame: FrameType, event: str, argument: object) -> None:
            if id(frame.f_code) in labels and not called:
                called.append((work.case, labels[id(frame.f_code)]))

        try:
            with tracing(note) if watch_calls else contextlib.nullcontext():
                check(work)
        except Exception:
            if not called:
                raise
        if called:  # reported in place of any other failure
            work.case, label = called[0]
            raise Mistake("your own code", f"a call of our {label}", HINT)

    return guarded_check


@contextlib.contextmanager
def tracing(function: Callable[[FrameType, str, object], None] | None) -> Iterator[None]:
    """Trace each call with `function`. None pauses tracing, so that a check can run our agents."""
    before = sys.gettrace()
    sys.settrace(function)
    try:
        yield
    finally:
        sys.settrace(before)
