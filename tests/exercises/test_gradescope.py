"""The autograder's archive, and both of its scripts in a mock of Gradescope's layout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from gym_bandits.exercises import gradescope
from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.verdict import Verdict
from tests.exercises.solutions.kit import (
    DOUBLE,
    command,
    edited,
    notebook,
    own_exercise,
    refusal,
    save,
)
from tests.exercises.solutions.mistakes import BY_T, MEAN

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs bash")


@pytest.fixture
def root(tmp_path):
    """As /autograder is once the archive is unpacked and a student has handed in."""
    out, root = tmp_path / "autograder.zip", tmp_path / "auto grader"
    options = "--only", "1-2,6,13", "--extra", own_exercise(tmp_path / "own")
    result = command("gradescope", *options, "--points", "6=2,13=0.5", "--out", out)
    assert "exercises 1-2,6,13, out of 4.5" in result.stdout
    with zipfile.ZipFile(out) as archive:
        for member in archive.infolist():
            os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
    save(root / "submission", 2, edited(2, MEAN, BY_T))
    save(root / "submission", 6)
    notebook(root / "submission" / "mine.ipynb", DOUBLE)
    return root


def script(root, name):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"AUTOGRADER_ROOT": str(root), "PATH": path, "PYTHONPATH": ""}
    subprocess.run([root / "source" / name], env=environment, cwd="/", check=True)


def assert_marked(root):
    script(root, "run_autograder")
    tests = json.loads((root / "results" / "results.json").read_bytes())["tests"]
    assert [(each["number"], each["score"], each["max_score"]) for each in tests] == [
        ("1", 0, 1),
        ("2", 0, 1),
        ("6", 2, 2),
        ("13", 0.5, 0.5),
    ]
    assert tests[0]["output"].startswith("Not started")
    assert "divides by t" in tests[1]["output"]
    assert [each["name"] for each in tests[2:]] == [EXERCISES[5].title, "Doubling"]


def test_the_archive_marks_with_its_own_copy(root):
    python = root / "venv" / "bin" / "python"  # in place of setup.sh, which the slow test runs
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    hints = root / "source" / "package" / "gym_bandits" / "exercises" / "checks" / "common.py"
    hints.write_text(hints.read_text("utf-8").replace("Your average", "The copy's"), "utf-8")
    assert_marked(root)
    assert "The copy's" in (root / "results" / "results.json").read_text()
    assert "bandits" not in (root / "source" / "requirements.txt").read_text()


def test_marks_are_saved_one_at_a_time_within_the_containers_memory(root, monkeypatch):
    saved = []

    def run_checks(entries, seconds, megabytes, timeout):
        assert len(entries) * megabytes <= 768 - 200  # the rest is for the marking process
        tests = json.loads((root / "results" / "results.json").read_bytes())["tests"]
        saved.append([each["output"].partition(".")[0] for each in tests])
        return [Verdict("passed")]

    monkeypatch.setattr(gradescope, "run_checks", run_checks)
    gradescope.main(root)
    assert saved == [["Passed"] * done + ["Not marked"] * (4 - done) for done in range(4)]


@pytest.mark.parametrize("obstacle", [None, "that needs Linux"])
def test_every_exercise_gets_time_within_the_ten_minutes(root, monkeypatch, obstacle):
    clock, given = [0.0], []

    def run_checks(entries, seconds, megabytes, timeout):
        if entries[0].verdict is None:
            assert (entries[0].sandbox is None) == bool(obstacle)
            given.append(timeout)
            clock[0] += timeout
        return [Verdict("failed")]

    monkeypatch.setattr(gradescope.sandbox, "obstacle", lambda: obstacle)
    monkeypatch.setattr(gradescope, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(gradescope, "run_checks", run_checks)
    gradescope.main(root)
    assert given == [440, 30, 30]


@pytest.mark.slow
def test_both_scripts_run_from_nothing(root):
    script(root, "setup.sh")
    assert_marked(root)


def test_a_bad_option_leaves_the_old_archive(tmp_path):
    (out := tmp_path / "autograder.zip").write_text("old")
    assert "--points" in refusal("gradescope", "--points", "13=1", "--out", out)
    assert "must end in .zip" in refusal("gradescope", "--out", tmp_path / "autograder.tar")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
