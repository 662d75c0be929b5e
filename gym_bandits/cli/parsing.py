"""Envs, problems and agents from text. It is parsed as names and literals, and never evaluated."""

import ast
import difflib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from gym_bandits.lessons.catalogue import shipped_agents
from gym_bandits.problems import Problem

MODULE_PREFIX = "gym_bandits_agents_in_"
KINDS = {
    "agent": ("an agent", 'Write it as in "UCB(c=2)".'),
    "problem": ("a problem", 'Write it as in "mine.py:Tiring(rate=0.9)".'),
}
# Arguments that name a file or a column, with what else than a quote starts a literal for them.
AS_TEXT = {"data": "", "label": "", "arm_column": "", "trials_column": "", "reward_column": "["}
ADVICE = r"\b(?:[Pp]ass|and|with) (\w+)=(True|False|(?!\w))"
NOT_LITERAL = ValueError, SyntaxError, TypeError, MemoryError, RecursionError


def check_name(name: str, known: Iterable[str], what: str) -> None:
    spellings = {each.lower(): each for each in known}
    if name not in spellings.values():
        nearest = difflib.get_close_matches(name.lower(), spellings, 1, 0)
        hint = f"Did you mean {spellings[nearest[0]]!r}?" if nearest else "It takes none."
        raise ValueError(f"{name!r} is not {what}. {hint}")


def with_flags(message: str, command: Any) -> str:
    """Where a message advises an argument of Python's, add how this command spells it."""
    options, flags = {option.name: option for option in getattr(command, "params", ())}, []
    sets = any("--set" in option.opts for option in options.values())
    for name, value in re.findall(ADVICE, message):
        if option := options.get(name):
            flag = (value == "False" and option.secondary_opts) or option.opts
            flags.append(flag[0] + (" once for each" if option.multiple else ""))
        elif sets and name in (*AS_TEXT, "header", "missing", "minimize"):
            flags.append(f"--set {name}={value or '...'}")
    return message + (f"\nOn the command line: {', '.join(dict.fromkeys(flags))}" if flags else "")


def our_envs() -> dict[str, Any]:
    entries = {name: str(spec.entry_point) for name, spec in gym.registry.items()}
    return {n: load_env_creator(e) for n, e in entries.items() if e.startswith("gym_bandits.")}


def make_env(name: str, assignments: list[str], horizon: int | None) -> gym.Env[Any, Any]:
    check_name(name, gym.registry, "an env")
    arguments = dict(map(_setting, assignments))
    if len(arguments) < len(assignments):
        raise ValueError(f"--set gives one name twice: {', '.join(assignments)}.")
    if name in (ours := our_envs()):
        known = [*inspect.signature(ours[name]).parameters, "max_episode_steps"]
        for key in arguments:
            check_name(key, known, f"an argument of {name}")
        if horizon is not None:
            arguments.setdefault("horizon" if "horizon" in known else "max_episode_steps", horizon)
    return gym.make(name, **arguments)


def _setting(assignment: str) -> tuple[str, Any]:
    """A value is a Python literal, or else plain text, as in rewards=bernoulli."""
    name, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise ValueError(f"--set takes NAME=VALUE, got {assignment!r}.")
    if name == "problem":
        return name, make_problem(text)
    if name in AS_TEXT and not text.startswith(("'", '"', *AS_TEXT[name])):
        return name, text  # a column may well be called 2024 or None
    try:
        if name == "reward_column" and text.startswith("["):
            return name, _column_names(text)
        return name, ast.literal_eval(text)
    except NOT_LITERAL:
        if text[:1] in "[({'\"":
            raise ValueError(f"--set {assignment}: {text!r} is no Python literal.") from None
        return name, {"true": True, "false": False}.get(text.lower(), text)


def _column_names(text: str) -> list[object]:
    """The items of a list. One such as 1.10 stays as it was typed, since it is not 1.1."""
    names = list(ast.literal_eval(text))
    items = ast.parse(text, mode="eval").body.elts  # type: ignore[attr-defined]
    typed = (ast.get_source_segment(text, item) for item in items)
    return [t if type(n) is float else n for n, t in zip(names, typed, strict=True)]


def make_agent(text: str) -> Any:
    """From `UCB`, `PerContext(UCB(c=1))`, or such a call after `FILE.py:` for a user's classes.

    `FILE.py:train` and `FILE.py:train(gamma=0.5)` give a training function.
    """
    classes: dict[str, Any] = {cls.__name__: cls for cls in shipped_agents()}
    file, separator, call = text.partition(".py:")
    if separator:
        found = _names_in(Path(f"{file}.py")).items()
        classes |= {n: c for n, c in found if isinstance(c, type) and hasattr(c, "act")}
        classes |= {n: f for n, f in found if inspect.isfunction(f) or isinstance(f, partial)}
    elif text.endswith(".py"):
        raise ValueError(f"Name the class too, as in --agent {text}:Mine.")
    return _parsed(call if separator else text, classes, "agent")


def make_problem(text: str) -> Problem:
    """From `mine.py:Tiring` or `mine.py:Tiring(rate=0.9)`."""
    file, separator, call = text.partition(".py:")
    if not separator:
        raise ValueError(f"Name a file and a class, as in problem=mine.py:Tiring, got {text!r}.")
    found = _names_in(Path(f"{file}.py")).items()
    classes = {
        n: c
        for n, c in found
        if isinstance(c, type) and issubclass(c, Problem) and c is not Problem
    }
    if not classes:
        raise ValueError(f"{file}.py has no subclass of gym_bandits.problems.Problem.")
    return _parsed(call, classes, "problem")


def _parsed(text: str, classes: dict[str, Any], kind: str) -> Any:
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except NOT_LITERAL:
        raise ValueError(f"Cannot read the {kind} {text!r}. {KINDS[kind][1]}") from None
    return _made(tree.body, classes, kind)


def _made(node: ast.expr, classes: dict[str, Any], kind: str) -> Any:
    what, example = KINDS[kind]
    match node:
        case ast.Name():
            return _made(ast.Call(node, [], []), classes, kind)
        case ast.Call(ast.Name(name), arguments, keywords):
            check_name(name, classes, what)
            is_class = isinstance(made := classes[name], type)
            signature = inspect.signature(made.__init__ if is_class else made)
            settings = list(signature.parameters.values())[1 if is_class else 2 :]
            named = {str(keyword.arg): keyword.value for keyword in keywords}
            if len(named) < len(keywords):
                raise ValueError(f"{ast.unparse(node)} gives one setting twice.")
            if not any(setting.kind is setting.VAR_KEYWORD for setting in settings):
                for key in named:
                    check_name(key, [setting.name for setting in settings], f"a setting of {name}")
            values = [_value(argument, classes, kind) for argument in arguments]
            given = {key: _value(value, classes, kind) for key, value in named.items()}
            if values and not is_class:
                raise ValueError(f"Name the settings of a function, as in {name}(gamma=0.5).")
            return made(*values, **given) if is_class else partial(made, **given)
    raise ValueError(f"{ast.unparse(node)} is not {what}. {example}")


def _value(node: ast.expr, classes: dict[str, Any], kind: str) -> Any:
    if isinstance(node, ast.Call) or (isinstance(node, ast.Name) and node.id[0].isupper()):
        return _made(node, classes, kind)
    try:
        return ast.literal_eval(node)
    except NOT_LITERAL:
        raise ValueError(
            f"{ast.unparse(node)} is neither a literal nor {KINDS[kind][0]}, and settings are "
            "never evaluated. Write a number out, and put quotes around a word."
        ) from None


def _names_in(path: Path) -> dict[str, Any]:
    """Import a user's file, as Python would run it: it can import its neighbours."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    spec: Any = importlib.util.spec_from_file_location(
        MODULE_PREFIX + path.stem.replace(".", "_"), path
    )
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ImportError(f"{path} failed to load: {type(error).__name__}: {error}") from error
    cloudpickle.register_pickle_by_value(module)  # workers do not have the file
    return vars(module)
