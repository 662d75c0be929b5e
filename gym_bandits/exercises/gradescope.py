"""An autograder for Gradescope: writing its archive, and the marking that it runs there."""

import importlib.metadata
import json
import stat
import sys
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import gym_bandits
from gym_bandits import agents
from gym_bandits.experiments.results.files import replacing

from . import sandbox
from .catalogue import Exercise, number_ranges, select
from .finding import files_in, in_folder
from .reader import PYTHON
from .running import run_checks
from .verdict import FAILED, PASSED, Verdict

UNMARKED = Verdict(
    "not marked",
    note="The autograder was stopped before it finished this exercise. Submit again, and tell "
    "your instructor if it happens again.",
)
# Gradescope gives 0 for everything after ten minutes. The checks share BUDGET seconds, and each
# leaves RESERVED for every later one. RUN's timeout covers the reading of the files too.
BUDGET, RESERVED = 500, 30
HEAD = """\
#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
"""
SETUP = """\
if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-venv
fi
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "This needs Python 3.10 or later. Choose Ubuntu 22.04 or later as the base image." >&2
    exit 1
fi
python3 -m venv "$root/venv"
"$root/venv/bin/python" -m pip install -r "$root/source/requirements.txt"
"""
RUN = """\
export PYTHONPATH="$root/source/package" PYTHONUTF8=1
cd "$root/source"
timeout 560 "$root/venv/bin/python" -m gym_bandits.exercises.gradescope "$root" || [ $? = 124 ]
"""


def write_archive(
    out: Path, exercises: Sequence[Exercise], points: list[float], seconds: float, megabytes: int
) -> None:
    extra = next((exercise.stub.parent for exercise in exercises if exercise.stub), None)
    settings = {
        "only": number_ranges(exercises),
        "extra": extra is not None,
        "points": points,
        "seconds": seconds,
        "megabytes": megabytes,
    }
    copies = dict(_package())
    if extra:
        files = (path for path in files_in(extra) if path != out.resolve())
        copies |= {f"extra/{path.relative_to(extra).as_posix()}": path for path in files}
    needs = [
        line for line in importlib.metadata.requires("gym-bandits") or [] if "extra ==" not in line
    ]
    needs += ["-r extra/requirements.txt"] * ("extra/requirements.txt" in copies)
    texts = {
        "setup.sh": HEAD + SETUP,
        "run_autograder": HEAD + RUN,
        "requirements.txt": "".join(f"{line}\n" for line in needs),
        "settings.json": json.dumps(settings, indent=1),
    }
    contents = {name: text.encode() for name, text in texts.items()}
    contents |= {name: path.read_bytes() for name, path in copies.items()}
    with replacing(out) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in contents.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or an archive made on Windows would lose its modes
            mode = 0o755 if name in ("setup.sh", "run_autograder") else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _package() -> Iterator[tuple[str, Path]]:
    """This package's files. They go into the archive, since PyPI's gym-bandits is not ours."""
    for module in gym_bandits, agents:  # which in a checkout is beside the package, or a link
        folder = Path(module.__path__[0])
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts and path != folder / "agents":
                inner = path.relative_to(folder).as_posix()
                yield f"package/{module.__name__.replace('.', '/')}/{inner}", path


def main(root: Path) -> None:
    """Mark the submission in Gradescope's layout.

    The container is small, so the exercises run one at a time. The results are written after each,
    so that a container that is killed keeps the marks given so far.
    """
    deadline = time.monotonic() + BUDGET
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    extra = root / "source" / "extra" if settings["extra"] else None
    exercises = select(settings["only"], extra)
    verdicts = [UNMARKED] * len(exercises)
    out = root / "results" / "results.json"
    out.parent.mkdir(exist_ok=True)
    _write_results(out, exercises, settings["points"], verdicts)
    folder = root / "submission"
    common = None if sandbox.obstacle() else sandbox.Sandbox((extra.resolve(),) if extra else ())
    entries = [entry.confined(folder, common) for entry in in_folder(folder, exercises)]
    for index, entry in enumerate(entries):
        left = deadline - time.monotonic()
        later = sum(each.verdict is None for each in entries[index + 1 :])
        timeout = max(left - RESERVED * later, left / (later + 1))
        limits = settings["seconds"], settings["megabytes"]
        (verdicts[index],) = run_checks([entry], *limits, timeout=timeout)
        _write_results(out, exercises, settings["points"], verdicts)


def _write_results(
    out: Path, exercises: Sequence[Exercise], points: Sequence[float], verdicts: Sequence[Verdict]
) -> None:
    tests = [
        {
            "number": str(exercise.number),
            "name": exercise.title,
            "score": worth if verdict.status == PASSED else 0,
            "max_score": worth,
            "status": PASSED if verdict.status == PASSED else FAILED,
            "output": "\n".join([f"{verdict.status.capitalize()}.", *verdict.paragraph(0, 100)]),
            "output_format": "text",
            "visibility": "visible",
        }
        for exercise, worth, verdict in zip(exercises, points, verdicts, strict=True)
    ]
    results = {"output": f"Marked with {PYTHON}.", "tests": tests}
    with replacing(out, alone=True) as file:
        file.write(json.dumps(results, indent=1).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
