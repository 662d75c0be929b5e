"""The command `diagnose`."""

import traceback
from collections.abc import Callable
from typing import Annotated

import typer
from typer import Argument, Option

import gym_bandits
from gym_bandits.cli import parsing


def diagnose(
    function: Annotated[
        str, Argument(help="A function train(env, seed, gamma), as in mine.py:train.")
    ],
    pulls: Annotated[int, Option(min=1, help="Steps on each probe.")] = 5000,
    seed: Annotated[int, Option(min=0, help="Another seed gives other luck.")] = 0,
    continuous: Annotated[bool, Option(help="Give the learner a Box of actions.")] = False,
) -> None:
    """Find bugs in an RL learner. Exits with 0 only if every probe passes."""
    if ".py:" not in function:
        raise ValueError(f"Name a file and a function, as in mine.py:train, got {function!r}.")
    try:
        report = gym_bandits.diagnose(parsing.make_agent(function), pulls, seed, continuous)
    except RuntimeError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        raise
    typer.echo(report)
    raise typer.Exit(0 if report.passed else 1)


COMMANDS: list[Callable[..., None]] = [diagnose]
