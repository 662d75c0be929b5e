"""Write the exercises for students: as files, or as one notebook for Jupyter or Colab."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .catalogue import EXERCISES, Exercise, number_ranges

INTRODUCTION = """\
# Bandit exercises

Fill in an exercise's first cell and run it. The next cell checks it, and explains any mistake. Once
it passes, run the experiment and answer the question. Hand in this notebook as an `.ipynb` file.

If the import below fails, as it will in a new Colab session, install the package with
`%pip install git+URL`, where your instructor gives you the URL. The `gym-bandits` on PyPI is
another project."""
MAIN = re.compile(r"""^if __name__ == ["']__main__["']:.*\n((?:[ \t].*\n|\n)*)""", re.M)
# Jupyter's "Run All" goes on past a cell with this tag, so a skipped exercise stops no other.
MAY_FAIL = {"tags": ["raises-exception"]}
RECORD = ".gym-bandits-exercises"  # the numbers of those that were handed out into its folder


def set_in(folder: Path) -> set[int]:
    """The exercises that were handed out into this folder, if it remembers any."""
    record = folder / RECORD
    return set(map(int, re.findall(rb"\d+", record.read_bytes()))) if record.is_file() else set()


def remember(folder: Path, exercises: Sequence[Exercise]) -> None:
    """Add these to the exercises that `check` expects in the folder."""
    numbers = set_in(folder) | {exercise.number for exercise in exercises}
    (folder / RECORD).write_text(" ".join(map(str, sorted(numbers))) + "\n", "ascii")


def hand_out(folder: Path, exercises: Sequence[Exercise] = EXERCISES) -> list[Exercise]:
    """Write the exercises that `folder` lacks, and return them."""
    return [each for each in exercises if write_new(folder, each.filename, each.template())]


def write_new(folder: Path, name: str, content: bytes) -> bool:
    """Write a file unless it exists, in any letter case, and say whether it was written."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder for the exercises.")
    folder.mkdir(parents=True, exist_ok=True)
    if name.casefold() in {path.name.casefold() for path in folder.iterdir()}:
        return False
    with (folder / name).open("xb") as file:
        file.write(content)
    return True


def notebook_name(exercises: Sequence[Exercise]) -> str:
    """A file name for this selection, so that several weeks' notebooks can share a folder."""
    whole = tuple(exercises) == EXERCISES
    return (
        "exercises.ipynb"
        if whole
        else f"exercises_{number_ranges(exercises).replace(',', '_')}.ipynb"
    )


def notebook_content(exercises: Sequence[Exercise]) -> bytes:
    """A notebook with each exercise's text, stubs, check and experiment."""
    _check_names(exercises)
    cells = [_cell("markdown", INTRODUCTION), _cell("code", "from gym_bandits import exercises")]
    for exercise in exercises:
        cells += _cells(exercise)
    notebook = {
        "cells": [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, indent=1) + "\n").encode()


def _check_names(exercises: Sequence[Exercise]) -> None:
    """A notebook has one namespace, and its exercises are found by the names in it."""
    owners: dict[str, Exercise] = {}
    for exercise in exercises:
        if not exercise.names:
            raise ValueError(f"{exercise.filename} must define the names that its tests use.")
        for name in exercise.names:
            if owners.setdefault(name, exercise) != exercise:
                raise ValueError(
                    f"{owners[name].filename} and {exercise.filename} both define {name}, so one "
                    "notebook cannot hold them. Rename it in one."
                )


def _cells(exercise: Exercise) -> Iterator[dict[str, Any]]:
    tree, lines = ast.parse(exercise.source), exercise.source.split("\n")
    text = ast.get_docstring(tree)
    code = "\n".join(lines[0 if text is None else tree.body[0].end_lineno :]) + "\n"
    idea, _, question = (text or "").partition("\n")[2].partition("\nQuestion: ")
    heading = f"## Exercise {exercise.number}: {exercise.title}"
    idea = idea.replace("\nTask: ", "\n**Task:** ").strip("\n")
    yield _cell("markdown", f"{heading}\n\n{idea}")
    yield _cell("code", MAIN.sub("", code).replace("  # noqa: F401", ""))
    extra = f", extra={exercise.stub.parent.name!r}" if exercise.stub else ""
    remark = "# This needs your instructor's folder, beside the notebook.\n" if extra else ""
    yield _cell(
        "code", f"{remark}exercises.check({exercise.number}{extra})", MAY_FAIL if extra else {}
    )
    if question:
        yield _cell("markdown", f"**Question:** {question.replace('this file', 'the next cell')}")
    for experiment in MAIN.findall(code):
        yield _cell("code", textwrap.dedent(experiment), MAY_FAIL)
    if question:
        yield _cell("markdown", "*Your answer:*")


def _cell(kind: str, source: str, metadata: dict[str, Any] | None = None) -> dict[str, Any]:
    lines = source.strip("\n").splitlines(keepends=True)
    cell = {"cell_type": kind, "metadata": metadata or {}, "source": lines}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})
