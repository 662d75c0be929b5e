"""Mark a class, and write the marks for a spreadsheet."""

import contextlib
import csv
import io
import itertools
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from gym_bandits.experiments.results.files import check_writable, replacing

from .catalogue import Exercise
from .finding import (
    ARCHIVES,
    NO_UPLOADS,
    Uploads,
    files_in,
    in_folder,
    is_handed_in,
    is_work,
    number_of,
)
from .reader import MAX_FILE_BYTES
from .running import Entry, run_checks
from .sandbox import Sandbox
from .verdict import NOT_STARTED, PASSED, STATUSES, Verdict

CODE = (".py", ".ipynb", *ARCHIVES)
# Canvas names a file name_[LATE_]userid_fileid_original, or [LATE_]anon_id_fileid_original under
# anonymous grading. A text or a link that was handed in has no file ID.
UPLOAD = r"_(?:(?P<file>\d+)_(?P<original>.+)|(?:text|link)\.html)"
ANONYMOUS = re.compile(r"(?:LATE_)?(?P<name>anon)_(?:LATE_)?(?P<user>[a-z\d]+)" + UPLOAD, re.I)
CANVAS = re.compile(r"(?P<name>.+?)_(?:LATE_)?(?P<user>\d+)" + UPLOAD, re.I)


def students_of(
    download: Path, scratch: Path, own: Sequence[Path] = ()
) -> tuple[dict[Path, Uploads], list[Path]]:
    """Find each student's folder, in the order of their names.

    Args:
        download: A folder or a zip file, with a folder for each student or with Canvas's files.
        scratch: An empty folder, for what must be unpacked or sorted into folders.
        own: The instructor's files and folders, which may lie among the students'.

    Returns:
        The students' folders, each with its files' IDs if they come from Canvas, and the loose
        files that belong to nobody.
    """
    folder = download
    if download.is_file() and download.suffix.casefold() == ".zip":
        folder = _unpack(download, scratch / download.name)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Name one that has a folder for each student.")
    mine = [path.resolve() for path in own]
    paths = [path for path in folder.iterdir() if is_handed_in(path) and path.resolve() not in mine]
    users = _canvas_users(paths)
    others = sorted(set(paths).difference(*users.values()), key=_by_name)
    students = {path: NO_UPLOADS for path in others if path.is_dir()}
    students.update(_gather(files, scratch / "canvas") for files in users.values())
    loose = [path for path in others if not path.is_dir()]
    if not students:
        advice = "Unpack each submission into a folder named after its student."
        if any(map(is_work, loose)):
            advice += " For one student's files, use `gym-bandits check`."
        raise ValueError(f"{download} has no folder for a student. {advice}")
    first, *rest = students
    if not rest and _holds_a_class(first):
        raise ValueError(
            f"{download} has only one folder, {first.name}, which seems to hold several students' "
            "work. Name that folder instead. If it is one student's, remove the older copies."
        )
    return {path: students[path] for path in sorted(students, key=_by_name)}, loose


def _by_name(path: Path) -> tuple[str, str]:
    return unicodedata.normalize("NFD", path.name).casefold(), path.name


def _unpack(archive: Path, folder: Path) -> Path:
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # the last, if it is encrypted
        raise ValueError(f"Cannot unpack {archive}: {error}. Download it again.") from error
    return folder


def _canvas_users(paths: Sequence[Path]) -> dict[str, dict[Path, re.Match[str]]]:
    """For each Canvas user ID, the user's files and the parts of their names."""
    users: dict[str, dict[Path, re.Match[str]]] = {}
    for path in sorted(paths):
        if match := ANONYMOUS.fullmatch(path.name) or CANVAS.fullmatch(path.name):
            users.setdefault(match["user"], {})[path] = match
    # A stray file such as marks_2024_01_old.csv has such a name too, but is nobody's code.
    matched = (path for files in users.values() for path in files)
    if not any(path.is_file() and path.suffix.casefold() in CODE for path in matched):
        return {}
    return users


def _gather(files: dict[Path, re.Match[str]], parent: Path) -> tuple[Path, Uploads]:
    """Copy one Canvas user's files into a folder, under their original names so that imports work.

    Of two uploads with one name, the older goes into a subfolder, where it ranks lower.

    Returns:
        The folder, and the file ID of each copy.
    """
    newest_first = sorted(files, key=lambda path: -int(files[path]["file"] or 0))
    folder = parent / "{name}_{user}".format_map(files[newest_first[0]].groupdict())
    uploads: dict[Path, int] = {}
    for path in newest_first:
        original = Path(files[path]["original"] or path.name)
        # Canvas adds -1, -2, ... to a name that the user has uploaded before. But ex-2.py needs it.
        plain = re.sub(r"(?<=.)-\d+(?=\.\w+$)", "", original.name)
        copy = folder / (plain if number_of(Path(plain)) == number_of(original) else original)
        if copy.exists():
            copy = folder / f"upload {files[path]['file']}" / copy.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():  # an archive that the instructor has unpacked
            shutil.copytree(path, copy, symlinks=True, copy_function=_copy_start)
        else:
            _copy_start(path, copy)
        uploads |= dict.fromkeys([copy, *copy.rglob("*")], int(files[path]["file"] or 0))
    return folder, uploads


def _copy_start(source: str | Path, copy: str | Path) -> None:
    """Copy a file, or enough of it to show that it is too large."""
    with open(source, "rb") as file:
        Path(copy).write_bytes(file.read(MAX_FILE_BYTES + 1))


def _holds_a_class(folder: Path) -> bool:
    """Whether it holds Canvas's files, or no code but subfolders that answer the same exercises."""
    with contextlib.suppress(OSError):  # marking reports an unreadable folder
        paths = list(filter(is_handed_in, folder.iterdir()))
        if any(path.is_file() and path.suffix.casefold() in CODE for path in paths):
            return len(_canvas_users(paths)) > 1
        code = (
            [f for f in files_in(p) if f.suffix.casefold() in CODE] for p in paths if p.is_dir()
        )
        kinds = [kind for files in code for kind in {number_of(f) or f.name for f in files}]
        return len(set(kinds)) < len(kinds)
    return False


def mark(
    students: Mapping[Path, Uploads],
    exercises: Sequence[Exercise],
    seconds: float,
    megabytes: int,
    warn: Callable[[str], None],
    sandbox: Sandbox | None,
) -> list[list[Verdict]]:
    """Each student's verdicts. `warn` is told of the rows that need the instructor's decision."""
    found = {
        folder: [entry.confined(folder, sandbox) for entry in in_folder(folder, exercises, ids)]
        for folder, ids in students.items()
    }
    entries = [entry for own in found.values() for entry in own]
    with tqdm(total=len(entries), desc="Marking", unit="exercise") as bar:
        verdicts = run_checks(entries, seconds, megabytes, bar.update)
    for folder, own in found.items():
        for line in _to_review(exercises, own):
            warn(f"Needs your decision: {folder.name}, {line}")
    size = len(exercises)
    return [verdicts[start : start + size] for start in range(0, len(verdicts), size)]


def _to_review(exercises: Sequence[Exercise], entries: Sequence[Entry]) -> list[str]:
    """The lines of a student's feedback that are about work which could not be marked."""
    silent = Verdict(NOT_STARTED)
    verdicts = [each.verdict if each.needs_review and each.verdict else silent for each in entries]
    return _feedback(exercises, verdicts).splitlines()


def check_destination(out: Path, suffix: str = ".csv") -> None:
    """Check that `out` can be written, before the slow marking starts. Changes nothing."""
    if out.suffix.casefold() != suffix:
        kind = suffix[1:].upper()
        raise ValueError(f"This writes a {kind} file, so --out must end in {suffix}, got {out}.")
    check_writable(out)
    if out.exists():
        out.open("ab").close()  # it may be read-only, or open in a spreadsheet on Windows


def table(
    students: Iterable[Path],
    exercises: Sequence[Exercise],
    marks: Sequence[Sequence[Verdict]],
    points: Sequence[float] | None,
) -> list[list[str]]:
    """A header, and a row for each student. It has columns for points only if there are any."""
    totals = ["points", "out of"] if points else []
    rows = [["student", *totals, *STATUSES, *(each.stem for each in exercises), "feedback"]]
    for student, verdicts in zip(students, marks, strict=True):
        statuses = [verdict.status for verdict in verdicts]
        counts = [str(statuses.count(status)) for status in STATUSES]
        if points:
            earned = (p for p, status in zip(points, statuses, strict=True) if status == PASSED)
            totals = [f"{sum(earned):.12g}", f"{sum(points):.12g}"]
        rows.append([student.name, *totals, *counts, *statuses, _feedback(exercises, verdicts)])
    return rows


def write_csv(out: Path, rows: Iterable[Sequence[object]], what: str) -> Path | None:
    """Replace `out` in one step, so that it is never half written.

    Returns:
        A copy of the earlier file, if that differs. It may hold the instructor's edits.
    """
    text = io.StringIO()
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(cells)
    # Without the byte-order mark, Excel garbles accents.
    content, kept = text.getvalue().encode("utf-8-sig", "replace"), None
    with replacing(out, what=what) as file:
        file.write(content)
        if out.exists() and out.read_bytes() != content:
            names = (out.with_suffix(f".old-{n}{out.suffix}") for n in itertools.count(1))
            kept = next(name for name in names if not name.exists())
            shutil.copy2(out, kept)
    return kept


def _feedback(exercises: Sequence[Exercise], verdicts: Sequence[Verdict]) -> str:
    """A line for each message, led by the numbers of the exercises that it is about."""
    numbers: dict[str, list[str]] = {}
    for exercise, verdict in zip(exercises, verdicts, strict=True):
        if text := verdict.line():
            numbers.setdefault(text, []).append(f"ex{exercise.number:02}")
    return "\n".join(f"{', '.join(which)} | {text}" for text, which in numbers.items())


def _as_text(cell: str) -> str:
    """Join the accents that macOS splits off, and keep a spreadsheet from seeing a formula."""
    cell = unicodedata.normalize("NFC", cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
