"""The commands for students and instructors."""

import contextlib
import functools
import inspect
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gym_bandits.cli import parsing
from gym_bandits.cli.options import Assignments, check_outputs, save_picture, without_a_window

if TYPE_CHECKING:
    from gym_bandits.exercises.sandbox import Sandbox

Seconds = Annotated[
    float,
    typer.Option(
        min=0.1,
        max=3600,
        help="CPU time for one call of a student's code. An exercise or run gets five times this.",
    ),
]
Memory = Annotated[
    int,
    typer.Option(min=256, max=2**20, help="Memory for one exercise or entry, in MB. Linux only."),
]
Only = Annotated[str | None, typer.Option(metavar="1-6,9", help="Only these exercises.")]
Extra = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Your own exercises: ex13_name.py and test_ex13_name.py."),
]
Points = Annotated[
    str | None,
    typer.Option(metavar="6=2,7=3", help="Points for exercises. Any other is worth 1."),
]
ClassDir = Annotated[
    Path, typer.Argument(help="A folder with one folder for each student, or Canvas's download.")
]
Unconfined = Annotated[
    bool,
    typer.Option("--unconfined", help="Run the students' code with all of your permissions."),
]
COLOURS = {"passed": "green", "failed": "red"}


def exercises(
    folder: Annotated[Path, typer.Argument(help="Where to write them. Made if need be.")],
    only: Only = None,
    extra: Extra = None,
    notebook: Annotated[
        bool, typer.Option("--notebook", help="Write one notebook, for Jupyter or Colab.")
    ] = False,
) -> None:
    """Write the exercises into a folder. Never overwrites a file."""
    from gym_bandits.exercises import catalogue, handout

    chosen = catalogue.select(only, extra)
    if notebook:
        name = handout.notebook_name(chosen)
        if handout.write_new(folder, name, handout.notebook_content(chosen)):
            typer.echo(f"Wrote {folder / name}. Open it in Jupyter, or upload it to Colab.")
        else:
            typer.echo(f"{folder / name} is already there, and is unchanged.")
    else:
        written = handout.hand_out(folder, chosen)
        typer.echo(f"Wrote {len(written)} of {len(chosen)} exercises to {folder}.")
        if len(written) < len(chosen):
            typer.echo("Files that were already there are unchanged.")
        else:
            typer.echo(f"Start with {folder / written[0].filename}.")
    handout.remember(folder, chosen)
    options = f" --extra {_quoted(extra)}" if extra else ""
    typer.echo(f"To see how you are doing: gym-bandits check {_quoted(folder)}{options}")


def check(
    path: Annotated[Path, typer.Argument(help="A folder of exercises, one file, or a notebook.")],
    seconds: Seconds = 2.0,
    memory: Memory = 1024,
    only: Only = None,
    extra: Extra = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit with 1 if any is not started.")
    ] = False,
) -> None:
    """Check exercises, and explain each mistake. Exits with 1 if any failed.

    Without --only, it checks the exercises that were written into the folder or the notebook, and
    any other that has a file there.

    An exercise is "not started" while its check reaches a NotImplementedError. A hint names the
    known mistake that gives your numbers, but another mistake can give the same ones. Checks also
    try 120 arms, so do not assume ten.

    Importing libraries does not count against --seconds, for up to a minute, and neither does other
    work on the machine. Code that sleeps or waits is stopped after 15 times --seconds. The cases
    with 120 arms have a time limit of their own.
    """
    from gym_bandits.exercises.catalogue import select
    from gym_bandits.exercises.finding import find, numbers_set
    from gym_bandits.exercises.running import run_checks
    from gym_bandits.exercises.verdict import FAILED, NOT_STARTED, PASSED

    chosen = select(only, extra)
    entries: list[Any] = find(path, chosen)
    numbers = numbers_set(path) if only is None else set()
    is_script = path.suffix.casefold() == ".py"
    unknown = set() if is_script else numbers - {each.number for each in chosen}
    if numbers:
        found = {e.exercise.number for e in entries if e.path or e.verdict.status == FAILED}
        chosen = [each for each in chosen if each.number in numbers | found]
        entries = [entry for entry in entries if entry.exercise in chosen]
    if unknown:
        message = f"Exercise {min(unknown)} is your instructor's own. Name its folder with --extra."
        if not entries:
            raise ValueError(message)
        typer.echo(f"Not checked: {message}", err=True)
    verdicts = run_checks(entries, seconds, memory)
    for entry, verdict in zip(entries, verdicts, strict=True):
        status = typer.style(verdict.status, fg=COLOURS.get(verdict.status))
        typer.echo(f"{entry.exercise.number:2}  {entry.exercise.title:33} {status}")
        for line in verdict.paragraph(6, _width()):
            typer.echo(line)
    statuses = [verdict.status for verdict in verdicts]
    counts = (f"{statuses.count(status)} {status}" for status in (PASSED, FAILED, NOT_STARTED))
    typer.echo(f"\n{', '.join(counts)}.")
    left = [entry for entry, status in zip(entries, statuses, strict=True) if status != PASSED]
    if left:
        typer.echo(f"Next: exercise {left[0].exercise.number}" + _in(left[0].path))
    elif is_script:
        typer.echo(f"Now answer its question: python {_quoted(path)}")
        for following in chosen[chosen.index(entries[-1].exercise) + 1 :][:1]:
            typer.echo(
                f"Next: exercise {following.number}, in {path.with_name(following.filename)}"
            )
    elif not unknown:
        typer.echo("All done. Run each experiment to answer its question.")
    if FAILED in statuses or (strict and (left or unknown)):
        raise typer.Exit(1)


def grade(
    class_dir: ClassDir,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")] = Path("marks.csv"),
    seconds: Seconds = 2.0,
    memory: Memory = 1024,
    only: Only = None,
    extra: Extra = None,
    points: Points = None,
    unconfined: Unconfined = False,
) -> None:
    """Mark a class. The students' code runs in a sandbox, which needs Linux.

    The CSV file has a row for each student: the points (with --points), the number of exercises
    with each status, each exercise's status, and the feedback. If an earlier marks.csv differs, it
    is kept as marks.old-1.csv. The command exits with 0 whatever the marks are.

    Canvas's download may be the zip file or the folder that it unpacks to. Its files are named
    name_[LATE_]userid_fileid_original or [LATE_]anon_id_fileid_original, and the highest file ID
    is the newest upload. They are marked as copies under their original names, without the -1 that
    Canvas adds to a repeated upload, so a student's helper modules can be imported. If a student
    handed in an archive, unpack the download, and that archive into a folder of the same name.

    Up to eight exercises run at once, each in a temporary working folder, with the time limits that
    "check --help" describes. A random check rejects a correct solution less than once in a billion
    comparisons, which allows an error of up to 0.11 in an arm's share of 1,000 draws. The tests of
    --extra run in the student's sandbox. They may run the built-in agents, so for those exercises
    only inheriting from one is refused.
    """
    from gym_bandits.exercises import catalogue, marking

    chosen = catalogue.select(only, extra)
    worth = None if points is None else catalogue.points_of(points, chosen)
    with _students(class_dir, out, extra) as students:
        sandbox = None if unconfined else _sandbox([class_dir, out, *students], extra)
        warn = functools.partial(typer.echo, err=True)
        marks = marking.mark(students, chosen, seconds, memory, warn, sandbox)
    _write_csv(out, marking.table(students, chosen, marks, worth), "marks")
    statuses = [verdict.status for verdicts in marks for verdict in verdicts]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in marking.STATUSES)
    who = "1 student" if len(students) == 1 else f"{len(students)} students"
    typer.echo(f"Wrote {out} for {who}. Exercises: {counts}.")


def gradescope(
    out: Annotated[Path, typer.Option(help="The archive to write.")] = Path("autograder.zip"),
    only: Only = None,
    extra: Extra = None,
    points: Points = None,
    seconds: Seconds = 2.0,
    memory: Memory = 512,  # Gradescope's default container has 768 MB in all
) -> None:
    """Write an autograder for Gradescope, with its own copy of this package.

    The default --memory fits the default container of 768 MB. For a larger one, set it about 250 MB
    below the container's size. The exercises share 500 seconds, to stay within Gradescope's ten
    minutes. Each gets at least 30 seconds, or an equal share if that is less. The autograder uses
    the sandbox if the container allows it, and otherwise marks without it.

    The archive includes every file in the folder of --extra, and installs its requirements.txt.

    To try it, set AUTOGRADER_ROOT to a folder with the unpacked archive in source/ and a student's
    files in submission/. Then run setup.sh and run_autograder.
    """
    from gym_bandits.exercises import catalogue, marking, running
    from gym_bandits.exercises.gradescope import write_archive

    chosen = catalogue.select(only, extra)
    worth = catalogue.points_of(points, chosen)
    running.check_seconds(seconds)
    marking.check_destination(out, ".zip")
    write_archive(out, chosen, worth, seconds, memory)
    typer.echo(
        f"Wrote {out}: exercises {catalogue.number_ranges(chosen)}, out of {sum(worth):.12g}."
    )
    typer.echo("Give a programming assignment that many points, and upload it as the autograder.")


def tournament(
    class_dir: ClassDir,
    env: Annotated[str, typer.Argument(help="An env's ID, such as KArmed-v0.")],
    assignments: Assignments = None,
    runs: Annotated[int, typer.Option(min=2, max=10**6, help="Runs of each agent.")] = 100,
    horizon: Annotated[
        int | None, typer.Option(min=1, help="Pulls in a run, if not the env's own.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="To repeat a tournament. By default a fresh one.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")] = Path("ranking.csv"),
    plot: Annotated[
        Path | None, typer.Option(help="The slide, if not a .png beside the CSV file.")
    ] = None,
    seconds: Seconds = 2.0,
    memory: Memory = 1024,
    unconfined: Unconfined = False,
) -> None:
    """Rank the students' agent.py files, beside three of our agents. Their sandbox needs Linux.

    Each run draws a new instance, unless you pass --set resample=False. The seed is printed at the
    end. Every entry plays the runs of compare with that seed, and gets the same adapters.

    The built-in entries are epsilon-greedy, a UCB agent and a Thompson sampler, or Random alone if
    none of those can play. Of a student's files, agent.py is preferred to other names, and the
    newest Canvas upload of that name counts.

    The CSV file ranks by mean total regret, with 95% intervals. It ranks by reward if the env
    reports no regret, or if the pulls change the means. "apart from next" and p_holm come from
    paired t-tests of neighbours at 5%, with Holm's correction. So entries can differ although their
    intervals overlap, and several close pairs in a row are not one tie.

    The slide shows the best 15 students and the built-in agents. Neither file shows the seed. If
    the slide's font lacks the letters of a name, set font.family in a matplotlibrc file.
    """
    from gym_bandits.exercises import ranking, running

    running.check_seconds(seconds)
    plot = plot or out.with_suffix(".png")
    seed = secrets.randbits(63) if seed is None else seed
    with _students(class_dir, out, plot) as students:
        check_outputs(plot)
        sandbox = None if unconfined else _sandbox([class_dir, out, *students])
        made = _resampling_env(env, assignments or [], horizon)
        found = ranking.hold(list(students), made, runs, horizon, seed, seconds, memory, sandbox)
    for line in found.lines(_width()):
        typer.echo(line)
    typer.echo(f"\nTo repeat this tournament, pass --seed {seed}")
    _write_csv(out, found.rows(), "results")
    without_a_window()
    save_picture(found.slide(), plot)
    typer.echo(f"Wrote {out} and {plot}.")


def _resampling_env(name: str, assignments: list[str], horizon: int | None) -> Any:
    """The env with a new instance in each run, so that no fixed arm can win."""
    env = parsing.make_env(name, assignments, horizon)
    is_decided = any(each.partition("=")[0].strip() == "resample" for each in assignments)
    if is_decided or "resample" not in inspect.signature(type(env.unwrapped)).parameters:
        return env
    try:
        return parsing.make_env(name, [*assignments, "resample=True"], horizon)
    except ValueError as error:
        raise ValueError(
            "This env cannot draw a new instance for each run, so an entry could win without "
            f"learning. To play one instance anyway, add --set resample=False. ({error})"
        ) from error


def _sandbox(private: list[Path], extra: Path | None = None) -> "Sandbox":
    """The sandbox that all students share, which keeps them from the `private` paths."""
    from gym_bandits.exercises.sandbox import Sandbox, obstacle

    if reason := obstacle():
        raise ValueError(
            f"The students' code cannot be confined here: {reason}. It could read or delete your "
            "files. If you trust it, or this is a disposable machine, pass --unconfined."
        )
    readable = (extra.resolve(),) if extra else ()
    sandbox = Sandbox(readable, tuple(path.resolve() for path in private))
    if extra and sandbox.is_private(extra):
        raise ValueError(
            f"The students' code can read --extra {extra}, which holds their work or the marks. "
            "Move your exercises into a folder of their own."
        )
    return sandbox


def _write_csv(out: Path, rows: Iterable[Sequence[object]], what: str) -> None:
    from gym_bandits.exercises.marking import write_csv

    if kept := write_csv(out, rows, what):
        typer.echo(f"The earlier {out} differs, and is kept as {kept}.")


@contextlib.contextmanager
def _students(
    class_dir: Path, out: Path, other: Path | None
) -> Iterator[dict[Path, Mapping[Path, int]]]:
    """The students' folders. `out` and `other` are the instructor's, and may lie among them."""
    from gym_bandits.exercises import marking

    with tempfile.TemporaryDirectory(prefix="gym-bandits-", ignore_cleanup_errors=True) as scratch:
        own = [out, other] if other else [out]
        students, loose = marking.students_of(class_dir, Path(scratch), own)
        marking.check_destination(out)
        for file in loose:
            typer.echo(
                f"Not marked, since it is in no student's folder: {class_dir / file.name}", err=True
            )
        yield students


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), 100)


def _in(path: Path | None) -> str:
    return f", in {path}" if path else ""


def _quoted(path: Path) -> str:
    """The path, quoted for the user's shell."""
    return subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(str(path))


COMMANDS: list[Callable[..., None]] = [exercises, check, grade, gradescope, tournament]
