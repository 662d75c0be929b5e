"""The command `page`."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gym_bandits.cli import parsing
from gym_bandits.cli.options import Assignments
from gym_bandits.experiments.execution.dispatch import usable_cores
from gym_bandits.experiments.results import files
from gym_bandits.lessons.pages.document import build_page
from gym_bandits.lessons.pages.lecture import PROBLEMS, with_instance
from gym_bandits.simulation.streams import checked_seed

MIN_PARALLEL_PULLS = 500  # for each agent; fewer do not repay the start of the processes


def page(
    env: Annotated[
        str | None, Argument(help="An env's ID, if not the lecture's six problems.")
    ] = None,
    assignments: Assignments = None,
    agent: Annotated[
        list[str] | None,
        Option(help='Such as "UCB(c=2)" or mine.py:Mine, if not the lecture\'s. Repeat it.'),
    ] = None,
    horizon: Annotated[int, Option(min=1, help="Pulls in a game.")] = 100,
    games: Annotated[int, Option(min=1, help="Games of each problem.")] = 20,
    seed: Annotated[int | None, Option(min=0, help="By default a fresh one, printed.")] = None,
    out: Annotated[Path, Option(help="The .html file to write.")] = Path("bandits.html"),
) -> None:
    """Write a web page on which to play bandits and watch agents.

    The hidden means follow the page's seed, unless you set instance_seed.
    """
    if env and env.lower().endswith((".html", ".htm")):
        raise ValueError(f"{env} is no env's ID. To name the file, write: page --out {env}")
    if out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must end in .html, got {out}.")
    if assignments and env is None:
        raise ValueError(f"--set needs an env, as in: page KArmed-v0 --set {assignments[0]}")
    files.check_writable(out)
    used = checked_seed(seed)
    made = with_instance(parsing.make_env(env, assignments or [], horizon), used) if env else None
    agents = [parsing.make_agent(text) for text in agent] if agent else None
    # Only the lecture's own envs and agents are sure to survive pickling for another process.
    parallel = made is None and agents is None and games * horizon >= MIN_PARALLEL_PULLS
    with _map_in_processes() if parallel else contextlib.nullcontext(map) as map_tabs:
        build_page(made, agents, horizon, games, used, map_tabs).save(out)
    typer.echo(f"{out}\nTo make this page again, add --seed {used}" if seed is None else out)


@contextlib.contextmanager
def _map_in_processes() -> Iterator[Callable[..., Iterable[dict[str, str]]]]:
    """A `map` with up to one process for each tab. On Ctrl-C, this process ends the others."""
    processes = min(usable_cores(), len(PROBLEMS))
    if processes == 1:
        yield map
        return
    with multiprocessing.Pool(processes, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        yield pool.imap


COMMANDS: list[Callable[..., None]] = [page]
