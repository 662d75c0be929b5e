"""Every public name has a docstring. Ruff checks the docstrings' style and their arguments."""

import importlib
import inspect

import pytest

MODULES = ["", ".agents", ".problems", ".envs", ".sb3", ".lessons", ".lessons.bounds", ".exercises"]


def members(cls):
    """The public methods and properties that this package wrote."""
    ours = (base for base in cls.__mro__ if base.__module__.startswith("gym_bandits."))
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    found = {f"{cls.__name__}.{name}": getattr(cls, name) for name in names}
    return {n: m for n, m in found.items() if isinstance(m, property) or inspect.isroutine(m)}


@pytest.mark.parametrize("name", [f"gym_bandits{suffix}" for suffix in MODULES])
def test_public_names_have_docstrings(name):
    if name.endswith(".sb3"):
        pytest.importorskip("stable_baselines3")
    module = importlib.import_module(name)
    public = {key: thing for key in module.__all__ if callable(thing := getattr(module, key))}
    assert public
    assert [key for key, thing in public.items() if not thing.__doc__] == []
    for cls in filter(inspect.isclass, public.values()):
        assert [key for key, member in members(cls).items() if not inspect.getdoc(member)] == []
