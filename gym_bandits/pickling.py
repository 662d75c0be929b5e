"""Put a version in our pickles, and send those of earlier releases to `migrations`."""

import functools
import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, SupportsIndex

VERSION = 4  # raise it when a release changes the attributes of anything that can be pickled
MARK = "gym-bandits pickle"


def migrations(module: str) -> Any:
    """Import one module of `migrations`. Call this only on meeting an earlier release's data."""
    return importlib.import_module(f"gym_bandits.migrations.{module}")


class Versioned:
    """The base of every class that users may pickle. It updates the state of an older pickle.

    The version is kept around the state, so a subclass may still write its own `__getstate__` and
    `__setstate__`.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls.__setstate__, "reads_version"):
            cls.__setstate__ = _reading_version(cls.__setstate__)  # type: ignore[method-assign]

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # A decorator may have replaced `__setstate__` since the class was made.
        is_read = hasattr(type(self).__setstate__, "reads_version")
        match reduced := super().__reduce_ex__(protocol):
            case (make, arguments, state, *rest) if is_read and state is not None:
                return make, arguments, (MARK, VERSION, state), *rest
        return reduced

    def __setstate__(self, state: Any) -> None:
        """Do what `pickle` would do without this method."""
        if inherited := getattr(super(), "__setstate__", None):
            return inherited(state)
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update(attributes or {})
        for name, value in slots.items():
            setattr(self, name, value)


def _reading_version(set_state: Callable[[Any, Any], None]) -> Any:
    def __setstate__(self: Any, state: Any) -> None:
        if type(self).__setstate__ is not __setstate__:  # a subclass has called super()
            return set_state(self, state)
        version = 0
        if type(state) is tuple and len(state) == 3 and str(state[0]) == MARK:
            _, version, state = state
        if version > VERSION:
            raise ValueError(
                f"This {type(self).__name__} is from a newer gym-bandits. Upgrade to unpickle it."
            )
        set_state(self, state)
        if version < VERSION:
            migrations("pickles").upgrade(self)

    vars(__setstate__)["reads_version"] = True
    return __setstate__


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
