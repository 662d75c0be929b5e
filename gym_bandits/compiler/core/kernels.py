"""Compile a function whose first argument is an object."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from gym_bandits.compiler.core import cache
from gym_bandits.compiler.core.internals import CompileResult, cpu_target, global_compiler_lock
from gym_bandits.compiler.core.layout import Hints, NativeObject
from gym_bandits.compiler.core.linking import prepare_thread
from gym_bandits.compiler.core.numba_types import kind_of, unify
from gym_bandits.compiler.refusals import TooNarrow

_KERNELS: dict[str, Any] = {}  # an entry point is valid only while its result lives


def kernel(function: Any, native: NativeObject, *examples: Any) -> Callable[..., Any]:
    """Compile `function` for the arguments `(native.address, *examples)`, or any of their types.

    The result releases the GIL. It checks no types, and its arrays must be in C order. Unless the
    code is trusted, each thread must call `thread_state()` first.
    """
    arguments = native.kind, *map(kind_of, examples)
    key = repr(
        (native.program.trust.dependencies(function).digest, [kind.name for kind in arguments])
    )
    if key not in _KERNELS:
        with global_compiler_lock:
            if key not in _KERNELS:
                _KERNELS[key] = _outcome(function, native, arguments, key)
    if isinstance(_KERNELS[key], TooNarrow):
        raise copy.copy(_KERNELS[key])  # its traceback would keep the caller's variables alive
    return functools.partial(_run, _KERNELS[key].entry_point)


def _run(entry_point: Callable[..., Any], *args: Any) -> Any:
    prepare_thread()
    return entry_point(*args)


def _outcome(function: Any, native: NativeObject, arguments: Any, key: str) -> Any:
    """The kernel, or the TooNarrow that prevents it. Either comes from the cache if it can."""
    found = cache.load(key)
    if isinstance(found, tuple):
        cpu_target.target_context.refresh()
        return CompileResult._rebuild(cpu_target.target_context, *found)
    if found:
        return found
    jitted = native.program.jitted(function, object, entry=True)
    try:
        jitted.compile(arguments)
    except TooNarrow as refusal:
        cache.store(key, refusal)
        return copy.copy(refusal)
    result = jitted.overloads[arguments]
    if not result.library.has_dynamic_globals:  # addresses in this process
        cache.store(key, result._reduce())
    return result


def compile_with_widening(attempt: Callable[[Hints], object], hints: Hints) -> Hints:
    """Call `attempt` with ever wider types until every assignment fits, and return those types."""
    met = set()
    while True:
        try:
            attempt(hints)
        except TooNarrow as refusal:
            field, kind = refusal.field, refusal.kind
            if (field, kind) in met:
                raise
            met.add((field, kind))
            hints = hints | {field: unify(hints.get(field, kind), kind) or kind}
        else:
            return hints
