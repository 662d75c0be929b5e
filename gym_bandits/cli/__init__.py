"""The `gym-bandits` command. Each command imports what is slow only when it runs."""

import io
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer
from typer.core import TyperGroup

from gym_bandits import __version__
from gym_bandits.cli import diagnose, experiments, figures, page, parsing, teaching

USER_ERRORS = ValueError, TypeError, OSError, RuntimeError, ImportError, gym.error.Error
_FORMAT_IN_FULL = warnings.formatwarning


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Report a mistake in a line or two, with no traceback."""

        def with_flags(message: object) -> str:
            return parsing.with_flags(str(message), self.commands.get(ctx.invoked_subcommand))

        before, warnings.formatwarning = (
            warnings.formatwarning,
            partial(_format_warning, with_flags),
        )
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort, BrokenPipeError):
            raise
        except USER_ERRORS as error:
            typer.echo(f"Error: {with_flags(error)}{_users_line(error)}", err=True)
            raise typer.Exit(1) from None
        finally:
            warnings.formatwarning = before


def _users_line(error: BaseException) -> str:
    """Where in a file given to --agent the error arose, if it did."""
    frames = traceback.walk_tb((error.__cause__ or error).__traceback__)
    places = [
        f"\n  {Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in frames
        if frame.f_globals.get("__name__", "").startswith(parsing.MODULE_PREFIX)
    ]
    return places[-1] if places else ""


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would double the time that --help takes
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Teach, study and benchmark multi-armed bandits."""


app.command("list")(figures.list_all)
for _command in (c for m in (figures, page, experiments, diagnose, teaching) for c in m.COMMANDS):
    app.command()(_command)


def _format_warning(
    with_flags: Callable[[object], str],
    message: Warning | str,
    category: type[Warning],
    file: str,
    lineno: int,
    line: str | None = None,
) -> str:
    """Show our own warnings without a place, since no line of the user's caused them.

    `introspection.warn` names the first caller outside this package, which here is Typer.
    """
    folders = Path(__file__).parents[1], Path(typer.__file__).parent
    if category is UserWarning and any(map(Path(file).is_relative_to, folders)):
        return f"Warning: {with_flags(message)}\n"
    return _FORMAT_IN_FULL(message, category, file, lineno, line)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows may have no ε
    app(prog_name="gym-bandits")
