"""Find each exercise's file in a folder, as students really hand them in."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from . import reader
from .catalogue import EXERCISES, Exercise, number_ranges
from .check_calls import ANY_EXERCISE
from .handout import set_in
from .judging import Examination
from .reader import MAX_CODE_BYTES, Program, defined_in, is_notebook
from .running import Entry
from .verdict import FAILED, NOT_STARTED, Verdict

Code = list[str]  # normalized, so that copies can be compared
Uploads = Mapping[Path, int]  # Canvas's ID of each file, which is higher for a later upload
NO_UPLOADS: Uploads = {}

MAX_DEPTH = 3
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")
TOOLS = re.compile(  # the hidden folders that programs make beside the students' own
    r"\.(git|github|hg|svn|idea|vs|vscode|ipynb_checkpoints|\w*cache|Trash(es|-\d+)?|fseventsd"
    r"|Spotlight-V100|TemporaryItems)"
)


def find(path: Path, exercises: Sequence[Exercise] = EXERCISES) -> list[Entry]:
    """What `check` looks at: one exercise's file, or all the exercises of a folder or notebook."""
    if not path.exists():
        raise ValueError(f"{path} does not exist. Name a folder of exercises, or one of its files.")
    folder = path if path.is_dir() else path.parent
    if any(e.stub and e.stub.parent == folder.resolve() for e in exercises) and not is_notebook(
        path
    ):
        raise ValueError(
            f"{folder} holds the stubs of --extra. Work on copies, which `gym-bandits exercises` "
            "writes into another folder."
        )
    if path.is_dir():
        files = list(files_in(path))
        if not any(is_work(file) or _held(file, exercises) for file in files):
            raise ValueError(
                f"{path} holds no exercise, such as {exercises[0].filename}. "
                + (archive_note(path, files) or "`gym-bandits exercises` writes them.")
            )
        return in_folder(path, exercises)
    if is_notebook(path):
        program = reader.read(path)
        return [_entry(exercise, folder, [path], lambda _: program) for exercise in exercises]
    number = number_of(path)
    if number is None and (held := _held(path, exercises)):
        return [_entry(exercise, folder, [path], _read) for exercise in held]
    exercise = next((each for each in exercises if each.number == number), None)
    if exercise is None and number and path.suffix.casefold() == ".py":
        raise ValueError(
            f"{path} is exercise {number}, which is not among those that are set, "
            f"{number_ranges(exercises)}. See --only and --extra."
        )
    if exercise is None or path.suffix.casefold() != ".py":
        raise ValueError(
            f"Cannot tell which exercise {path} is. Keep the name that it came with, "
            f"such as {(exercise or exercises[0]).filename}."
        )
    return [_entry(exercise, folder, [path], _read)]


def in_folder(
    folder: Path, exercises: Sequence[Exercise] = EXERCISES, uploads: Uploads = NO_UPLOADS
) -> list[Entry]:
    """An entry for every exercise, whatever the folder holds."""
    try:
        files = list(files_in(folder))
    except OSError as error:
        return [unreadable(exercise, error) for exercise in exercises]
    read = functools.cache(_read)
    return [_entry(exercise, folder, files, read, uploads) for exercise in exercises]


def numbers_set(path: Path) -> set[int]:
    """The exercises that were handed out into a folder, or that a notebook has checks for."""
    if path.is_dir():
        return set_in(path)
    return (
        set(reader.read(path).checks) - {ANY_EXERCISE} if is_notebook(path) else set_in(path.parent)
    )


def _read(path: Path) -> Program | Exception:
    try:
        return reader.read(path)
    except (OSError, ValueError) as error:
        return error.with_traceback(None)


def _held(path: Path, exercises: Sequence[Exercise]) -> list[Exercise]:
    """The exercises of which a .py file defines every function and class. A helper has fewer."""
    if path.suffix.casefold() != ".py":
        return []
    with path.open("rb") as file:
        start = file.read(MAX_CODE_BYTES).decode("utf-8-sig", "replace")
    defined = defined_in(start.replace("\r", "\n"))
    return [each for each in exercises if set() < defined_in(each.source) <= defined]


def number_of(path: Path) -> int | None:
    """The exercise that a name such as "EX06_UCB (1).py" or "name_ex6.py" stands for."""
    match = re.search(r"(?<![a-z])ex(?:ercise)?[ _-]?(\d+)", path.name.casefold())
    return int(match[1]) if match else None


def is_work(path: Path) -> bool:
    return number_of(path) is not None or is_notebook(path)


def is_handed_in(path: Path) -> bool:
    """Whether something in a class's folder may be a student's, whose name may start with a dot."""
    if os.path.exists(path / "pyvenv.cfg"):  # a student may have made it of the very folder
        return any(map(is_work, files_in(path)))
    if path.name.startswith(".") and path.is_dir():
        return not TOOLS.fullmatch(path.name)
    if path.suffix.casefold() in (".py", ".ipynb", *ARCHIVES):
        return not path.name.startswith("._")  # macOS's notes on a file
    return not _is_clutter(path)


def _is_clutter(path: Path) -> bool:
    """Whether an operating system, an editor or Python made this, rather than a student."""
    made = path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__")
    return made or os.path.exists(path / "pyvenv.cfg")


def files_in(folder: Path, depth: int = 0) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _is_clutter(path):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and depth < MAX_DEPTH:
            yield from files_in(path, depth + 1)


def _entry(
    exercise: Exercise,
    folder: Path,
    files: list[Path],
    read: Callable[[Path], Program | Exception],
    uploads: Uploads = NO_UPLOADS,
) -> Entry:
    """Find one exercise: by the number in a file's name, or else by the names that it defines."""
    tests = f"test_{exercise.filename}" if exercise.stub else None
    others = [file for file in files if not is_notebook(file) and file.name != tests]
    named = [file for file in others if number_of(file) == exercise.number]
    scripts = [file for file in others if file.suffix.casefold() == ".py"]
    unnumbered = [file for file in scripts if number_of(file) is None]
    try:
        holders = [path for path in named + unnumbered if _held(path, [exercise])]
    except OSError as error:
        return unreadable(exercise, error)
    work: dict[Path, Code | None] = {}  # None for a stub that is not started
    programs, errors, skipped = {}, [], []
    for path in files:
        if not (is_notebook(path) or path in holders or (path in named and path in scripts)):
            continue
        if isinstance(program := read(path), Exception):
            errors.append(program)
            continue
        programs[path], answer = program, exercise.answer_in(program)
        skipped += answer.skipped
        if answer.is_defined:
            work[path] = answer.normalized() if answer.is_started else None
            holders += [path] if is_notebook(path) else []
        elif not is_notebook(path):  # its check will say what is missing
            is_stub = program.cells == [exercise.source]
            work[path] = None if is_stub else [each.text for each in program.statements] or [""]
    damage = " ".join(f"Not checked: {error}" for error in errors[:4])
    if edited := {path: code for path, code in work.items() if code is not None}:
        if "\nclass " not in exercise.source and not edited.keys().isdisjoint(named):
            # Any script may have a function called `run`, so it must not displace the answer.
            holders = [path for path in holders if path not in unnumbered]
        ids = {path: uploads.get(path, 0) for path in holders}
        entry = _choose(exercise, folder, edited, list(work), ids)
        cells = programs[entry.path].cells if entry.path else None
        return dataclasses.replace(entry, cells=cells, note=f"{entry.note} {damage}".strip())
    if any(isinstance(error, UnicodeError) for error in errors):
        return Entry(exercise, verdict=Verdict(FAILED, hint=damage), needs_review=True)
    if work:
        verdict = Verdict(NOT_STARTED, note=" ".join([damage, *skipped]).strip())
        return Entry(exercise, next(iter(work)), verdict, needs_review=bool(damage))
    unopened = damage or archive_note(folder, files)
    if not unopened and (not_code := named if scripts or programs else files):
        unopened = f"Found {listed(folder, not_code)}, but only .py files and notebooks are marked."
    missing = "" if unopened else "Its file is missing."
    if (searched := sorted({*programs, *unnumbered})) and exercise.names:
        names = " and ".join(exercise.names)
        missing = f"No file defines {names}. Searched {listed(folder, searched)}."
    verdict = Verdict(NOT_STARTED, note=" ".join([unopened, missing, *skipped]).strip())
    return Entry(exercise, verdict=verdict, needs_review=bool(unopened))


def _choose(
    exercise: Exercise, folder: Path, code: dict[Path, Code], every: list[Path], uploads: Uploads
) -> Entry:
    """Of the edited files take the newest upload, then the best named, then the least nested.

    A tournament's agent.py comes last, since it is often an exercise's class with changes.
    """

    def rank(path: Path) -> tuple[int, ...]:
        name, stem = path.name.casefold(), exercise.stem.casefold()
        likeness = name != f"{stem}.py", stem not in name, not name.startswith("ex")
        return name == "agent.py", -uploads.get(path, 0), *likeness, len(path.parts)

    best = min(code, key=rank)
    others = [path for path in code if code[path] != code[best]]
    if rivals := [path for path in others if rank(path) == rank(best)]:
        hint = f"Several files could be this exercise: {listed(folder, [best, *rivals])}. Keep one."
        return Entry(exercise, verdict=Verdict(FAILED, hint=hint), needs_review=True)
    if others:
        is_newest = any(uploads.get(best, 0) > uploads.get(path, 0) > 0 for path in others)
        why = ", the newest upload" if is_newest else ""
        note = f"Checked {listed(folder, [best])}{why}, not {listed(folder, others)}."
        return Entry(exercise, best, note=note)
    if best != min(every, key=rank):
        return Entry(exercise, best, note=f"Checked {listed(folder, [best])}, the edited copy.")
    return Entry(exercise, best)


def unreadable(exercise: Examination, error: OSError) -> Entry:
    hint = f"Cannot read {error.filename}: {error.strerror}."
    return Entry(exercise, verdict=Verdict(FAILED, hint=hint), needs_review=True)


def archive_note(folder: Path, files: list[Path]) -> str:
    archives = [file for file in files if file.suffix.casefold() in ARCHIVES]
    return f"Archives are not opened: unpack {listed(folder, archives)}." if archives else ""


def listed(folder: Path, paths: list[Path]) -> str:
    """The first few paths, relative to `folder`, for a message."""
    shown = ", ".join(path.relative_to(folder).as_posix() for path in paths[:4])
    return shown + (f" and {len(paths) - 4} more" if len(paths) > 4 else "")
