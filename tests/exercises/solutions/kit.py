"""What the tests of the teaching kit share."""

import csv
import json
from pathlib import Path

from typer.testing import CliRunner

from gym_bandits.cli import app
from gym_bandits.exercises import sandbox
from gym_bandits.exercises.catalogue import EXERCISES

STYLES = ["arrays", "lists"]
DOUBLE = "def double(x):\n    return 2 * x\n"


def solution(number, style="arrays"):
    return (Path(__file__).parent / style / EXERCISES[number - 1].filename).read_text("utf-8")


def edited(number, *edits):
    """A solution, with each of `edits[::2]` replaced by the text that follows it."""
    source = solution(number)
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def save(folder, number, source=None, name=None):
    path = folder / (name or EXERCISES[number - 1].filename)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(solution(number) if source is None else source, "utf-8")
    return path


def notebook(path, *cells):
    """Save these sources as the code cells of a notebook."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": [{"cell_type": "code", "source": s} for s in cells]}))
    return path


def rows(path, key="student"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def own_exercise(folder):
    """An instructor's folder for --extra, with an exercise that `DOUBLE` solves."""
    stub = '"""Exercise 13: doubling."""\n\n\ndef double(x):\n    raise NotImplementedError\n'
    tests = 'def test_two(student):\n    assert student.double(3) == 6, "Multiply by 2."\n'
    save(folder, 13, stub, "ex13_double.py")
    save(folder, 13, tests, "test_ex13_double.py")
    return folder


def command(*arguments, confine=False):
    """Run the command line in this process. Marking is confined where the system allows it."""
    if arguments[0] in ("grade", "tournament") and not confine and sandbox.obstacle():
        arguments = *arguments, "--unconfined"
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def refusal(*arguments):
    """The message with which the command line turns these arguments down."""
    result = command(*arguments)
    assert result.exit_code == 1
    assert "Error: " in result.stderr
    return result.stderr
