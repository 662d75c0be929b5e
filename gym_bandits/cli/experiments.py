"""The commands `run`, `show` and `replay`."""

import ast
import contextlib
import functools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import gym_bandits
from gym_bandits import Results, Sweep, compare, sweep
from gym_bandits.cli import parsing
from gym_bandits.cli.options import (
    Agents,
    Assignments,
    Compiled,
    Plot,
    check_outputs,
    save_picture,
    without_a_window,
)
from gym_bandits.envs.inspection import env_and_task
from gym_bandits.experiments.execution.job import named
from gym_bandits.experiments.results import files
from gym_bandits.experiments.results.grid import label

Log = Annotated[bool, Option("--log", help="Plot on log axes.")]
Paired = Annotated[
    bool, Option("--paired", help="Also test each agent against the first, run by run.")
]


def run(
    env: Annotated[str, Argument(help="An env's ID, such as KArmed-v0.")],
    agent: Agents,
    assignments: Assignments = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="NAME=[A, B]", help="Run at each value of an env's argument. Repeat it."),
    ] = None,
    runs: Annotated[int, Option(min=1, help="Runs of each agent.")] = 100,
    horizon: Annotated[
        int | None, Option(min=1, help="Pulls in a run, if not the env's own.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Another seed gives other luck.")] = 0,
    workers: Annotated[
        int | None, Option(min=1, help="How many, if not one for each core.")
    ] = None,
    processes: Annotated[
        bool, Option("--processes", help="Work in processes, which also spreads the step loop.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    compiled: Compiled = None,
    checkpoint: Annotated[
        Path | None, Option(help="Keep finished runs in this file, or a grid's in this folder.")
    ] = None,
    progress: Annotated[
        bool | None, Option(help="By default, a bar shows in a terminal.", show_default=False)
    ] = None,
    save: Annotated[Path | None, Option(help="Write the results to this .npz file.")] = None,
    plot: Plot = None,
    log: Log = False,
    paired: Paired = False,
) -> None:
    """Compare agents on an env, and print the summary."""
    check_outputs(plot, save, checkpoint, folder=checkpoint if grid else None)
    agents, fixed = [parsing.make_agent(text) for text in agent], assignments or []
    values = _grid(grid or [], fixed)

    def setup(**point: Any) -> tuple[Any, Any]:
        own = [f"{n}={value if n == 'problem' else repr(value)}" for n, value in point.items()]
        made = parsing.make_env(env, fixed + own, horizon)
        if not point:
            return made, agents
        fitted = named(agents, env_and_task(made, horizon)[1], functions=True).values()
        return made, {repr(each): each for each in fitted}  # defaults can differ between points

    work: Any = (
        functools.partial(sweep, setup, values) if values else functools.partial(compare, *setup())
    )
    with _executor(processes, scheduler, workers) as executor:
        results = work(
            runs=runs,
            horizon=horizon,
            seed=seed,
            workers=workers,
            executor=executor,
            compiled=compiled,
            checkpoint=checkpoint,
            progress=progress,
        )
    try:
        if save:
            results.save(save)
    finally:  # a full disk must not also cost the summary
        _present(results, plot, log, paired)


def show(
    file: Annotated[Path, Argument(help="Saved results, a saved sweep, or a checkpoint.")],
    plot: Plot = None,
    log: Log = False,
    paired: Paired = False,
) -> None:
    """Print the summary of saved results, of a saved sweep, or of a checkpoint's finished runs."""
    check_outputs(plot)
    kind = Sweep if files.kind_of(file) == "sweep" else Results
    _present(kind.load(file), plot, log, paired)


def _grid(texts: list[str], assignments: list[str]) -> dict[str, list[Any]]:
    """An item is a Python literal, or else a word, as in rewards=[gaussian, bernoulli]."""
    grid, fixed = {}, [assignment.partition("=")[0].strip() for assignment in assignments]
    for text in texts:
        name, _, listed = (part.strip() for part in text.partition("="))
        if name in grid or name in fixed:
            raise ValueError(f"--grid gives {name}, which another --grid or --set gives too.")
        try:
            items: Any = ast.parse(listed, mode="eval").body
            grid[name] = [_item(ast.get_source_segment(listed, item) or "") for item in items.elts]
        except (*parsing.NOT_LITERAL, AttributeError):
            raise ValueError(
                f'--grid takes a list, as in "n_arms=[5, 50]", with paths in quotes. Got {text!r}.'
            ) from None
    return grid


def _item(text: str) -> Any:
    if all(map(str.isidentifier, text.split("."))) and text != "None":
        return {"true": True, "false": False}.get(text.lower(), text)
    return ast.literal_eval(text)


def _present(results: Results | Sweep, plot: Path | None, log: bool, paired: bool) -> None:
    typer.echo(str(results))
    if paired and isinstance(results, Sweep):
        for point in results.points:
            place = ", ".join(f"{name}={label(value)}" for name, value in point.items())
            _print_paired(results.results(**point), f" at {place}")
    elif paired and isinstance(results, Results):
        _print_paired(results, "")
    if plot:
        without_a_window()
        save_picture(results.plot(logx=log, logy=log)[0].figure, plot)


def _print_paired(results: Results, place: str) -> None:
    if len(results) > 1:
        first = next(iter(results))
        for measure in ("reward", "regret") if results.means_differ else (None,):
            table = results.paired(first, measure=measure).rename_axis(index=None)
            text = table.to_string(float_format="{:.4g}".format)
            typer.echo(f"\nMinus {first}{place}, run by run:\n{text}")


@contextlib.contextmanager
def _executor(
    processes: bool, scheduler: str | None, workers: int | None
) -> Iterator[Executor | None]:
    if processes and scheduler:
        raise ValueError("--processes contradicts --scheduler. Leave one out.")
    if processes:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            yield pool
    elif scheduler:
        try:
            from distributed import Client
        except ModuleNotFoundError as error:
            raise ImportError(
                f'--scheduler needs {error.name}: pip install "dask[distributed]"'
            ) from error
        with Client(scheduler) as client:
            yield client.get_executor()
    else:
        yield None


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


Action = Annotated[str, _column("Holds the action that was taken.")]
Reward = Annotated[str, _column("Holds what it earned.")]
Propensity = Annotated[str | None, _column("Holds the probability with which it was chosen.")]
Context = Annotated[list[str] | None, _column("Is seen by the agents. Repeat it.")]


def replay(
    log: Annotated[str, Argument(help="A table's file, with a row for each decision.")],
    agent: Agents,
    action: Action,
    reward: Reward,
    propensity: Propensity = None,
    context: Context = None,
    header: Annotated[
        bool | None, Option(help="Without one, columns are counted from 0.", show_default=False)
    ] = None,
    missing: Annotated[
        Literal["0", "drop"] | None, Option(help="What a blank reward means.")
    ] = None,
    minimize: Annotated[
        bool | None, Option(help="Negate the rewards, as for a cost.", show_default=False)
    ] = None,
    runs: Annotated[int, Option(min=1, help="Passes of each agent through the log.")] = 20,
    seed: Annotated[int, Option(min=0, help="Of the agents' luck, and of the shuffles.")] = 0,
    compiled: Compiled = None,
    plot: Plot = None,
) -> None:
    """Estimate from a log what agents would have earned."""
    check_outputs(plot)
    estimates = gym_bandits.replay(
        log,
        [parsing.make_agent(text) for text in agent],
        action=action,
        reward=reward,
        propensity=propensity,
        context=context,
        header=header,
        missing=0 if missing == "0" else missing,
        minimize=minimize,
        runs=runs,
        seed=seed,
        compiled=compiled,
    )
    typer.echo(str(estimates))
    if plot:
        without_a_window()
        drawn = estimates.plot().get_figure(root=True)
        assert drawn is not None
        save_picture(drawn, plot)


COMMANDS: list[Any] = [run, show, replay]
