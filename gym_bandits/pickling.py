"""Put a version in our pickles, and send those of earlier releases to `migrations`."""

import functools
import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, SupportsIndex

VERSION = 4  # raise it when a release changes the attributes of anything that can be pickled
KEY = "_pickle_version"


def migrations(module: str) -> Any:
    """Import one module of `migrations`. Call this only on meeting an earlier release's data."""
    return importlib.import_module(f"gym_bandits.migrations.{module}")


class Versioned:
    """The base of every class that users may pickle. It updates the state of an older pickle."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # A subclass may write its own `__getstate__`, so the version is added here instead.
        reduced = super().__reduce_ex__(protocol)
        match reduced:
            case (make, arguments, dict(state), *rest):
                return make, arguments, state | {KEY: VERSION}, *rest
            case (make, arguments, (dict() | None as state, dict(slots)), *rest):
                return make, arguments, ((state or {}) | {KEY: VERSION}, slots), *rest
        return reduced

    def __setstate__(self, state: Any) -> None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update(attributes or {})
        for name, value in slots.items():
            setattr(self, name, value)
        version = vars(self).pop(KEY, 0)
        if version > VERSION:
            raise ValueError(
                f"This {type(self).__name__} is from a newer gym-bandits. Upgrade to unpickle it."
            )
        if version < VERSION:
            migrations("pickles").upgrade(self)


def _old_class(module: str, name: str) -> type:
    """Find a class that a pickle names, and that its module no longer has."""
    if name.lstrip("_")[:1].isupper() and (found := migrations("names").find(module, name)):
        return found
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _OldModules:
    """The last finder on `sys.meta_path`. It imports a module that is gone as an empty one."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.startswith("gym_bandits.") and name in migrations("names").MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).setdefault("__getattr__", functools.partial(_old_class, module.__name__))


def find_old_classes() -> None:
    """Let `pickle` find the classes that were moved or removed. Call it once, after the imports."""
    sys.meta_path.append(finder := _OldModules())
    for name, module in list(sys.modules.items()):
        if name.startswith("gym_bandits."):
            finder.exec_module(module)
