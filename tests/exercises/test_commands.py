"""`exercises` and `check`, and folders as students really keep them."""

import os
import subprocess
import sys

import pytest

from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.finding import find, in_folder
from gym_bandits.exercises.handout import hand_out
from tests.exercises.solutions.kit import command, edited, refusal, save, solution
from tests.exercises.solutions.mistakes import BY_T, MEAN

UCB = EXERCISES[5]


def test_exercises_writes_twelve_files_and_never_overwrites(tmp_path):
    folder = tmp_path / "week 1" / "work"
    assert "Wrote 12 of 12" in command("exercises", folder).stdout
    assert sorted(path.name for path in folder.glob("*.py")) == [e.filename for e in EXERCISES]
    mine = save(folder, 2, "mine")
    (folder / UCB.filename).unlink()
    assert "Wrote 1 of 12" in command("exercises", folder).stdout
    assert mine.read_text() == "mine"
    assert (folder / UCB.filename).read_bytes() == UCB.template()
    assert "is a file" in refusal("exercises", mine)


def test_check_reports_each_exercise_and_points_to_the_next(tmp_path):
    hand_out(tmp_path)
    fresh = command("check", tmp_path)
    assert fresh.exit_code == 0
    assert "0 passed, 0 failed, 12 not started.\nNext: exercise 1" in fresh.stdout
    save(tmp_path, 1)
    wrong = save(tmp_path, 2, edited(2, MEAN, BY_T))
    result = command("check", tmp_path)
    assert result.exit_code == 1
    assert "Expected: scores [1, 4]\n      Got:      scores [1, 2]\n" in result.stdout
    assert f"1 passed, 1 failed, 10 not started.\nNext: exercise 2, in {wrong}" in result.stdout


def test_check_takes_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = command("check", save(tmp_path, 6))
    assert result.exit_code == 0
    assert "1 passed, 0 failed" in result.stdout
    assert f"Next: exercise 7, in {tmp_path / 'ex07_gradient.py'}" in result.stdout


def test_check_names_what_is_wrong_with_its_argument(tmp_path):
    assert "does not exist" in refusal("check", tmp_path / "typo")
    no_limit = command("check", save(tmp_path / ".elsewhere", 6), "--seconds", "nan")
    assert no_limit.exit_code != 0
    assert "--seconds" in no_limit.stderr
    unrelated = save(tmp_path, 6, "x = 1\n", name="mine.py")
    assert "Cannot tell which exercise" in refusal("check", unrelated)
    assert "holds no exercise" in refusal("check", tmp_path)
    (tmp_path / "work.zip").touch()
    assert "unpack work.zip" in refusal("check", tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "homework/ex06_ucb.py",
        "EX06_UCB.PY",
        "ex06_ucb (1).py",
        "équipe-2_1234_ex06_ucb-2.py",
        "Exercise 6.py",
    ],
)
def test_a_file_is_found_among_clutter(tmp_path, name):
    path = save(tmp_path, 6, name=name)
    for clutter in ["__MACOSX/ex06_ucb.py", "._ex06_ucb.py", "env/ex06_ucb.py", "env/pyvenv.cfg"]:
        save(tmp_path, 6, "clutter", clutter)
    for stray in ["ex06_ucb.py~", "ex06.png", "index6.py", "ex60.py", "plot_ex06_results.py"]:
        save(tmp_path, 6, "stray", stray)
    entry = in_folder(tmp_path)[5]
    assert (entry.path, entry.verdict) == (path, None)


def test_the_choice_between_copies_is_never_silent(tmp_path):
    hand_out(tmp_path)
    save(tmp_path, 6, "first", "a/ex06_ucb.py")
    assert in_folder(tmp_path)[5].note == "Checked a/ex06_ucb.py, the edited copy."
    save(tmp_path, 6, "second", "b/ex06_ucb.py")
    assert "a/ex06_ucb.py, b/ex06_ucb.py. Keep one" in in_folder(tmp_path)[5].verdict.hint
    save(tmp_path, 6)
    assert in_folder(tmp_path)[5].note == "Checked ex06_ucb.py, not a/ex06_ucb.py, b/ex06_ucb.py."


@pytest.mark.parametrize("name", ["ex06_ucb.ipynb", "ex06_ucb.py.txt", "work.zip"])
def test_a_file_that_cannot_be_checked_is_named(tmp_path, name):
    save(tmp_path, 6, name=name)
    verdict = in_folder(tmp_path)[5].verdict
    assert verdict.status == "not started"
    assert f" {name}" in verdict.note


@pytest.mark.slow
def test_output_that_cannot_hold_a_students_letters_still_gets_the_message(tmp_path):
    path = save(tmp_path, 3, "MyEpsilonGreedy = ε")
    command = [sys.executable, "-m", "gym_bandits", "check", path]
    result = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert rb"name '\u03b5' is not defined" in result.stdout


def test_a_file_of_any_name_is_found_by_its_definitions(tmp_path):
    path = save(tmp_path, 2, solution(2) + solution(6), "hw1.py")
    save(tmp_path, 7, "def softmax(h): pass", "helper.py")
    for entries in find(tmp_path), find(path):
        assert {e.exercise.number: e.path for e in entries if e.path} == {2: path, 6: path}
    assert "helper.py, hw1.py" in in_folder(tmp_path)[6].verdict.note
    named = save(tmp_path, 2)
    assert in_folder(tmp_path)[1].path == named


@pytest.mark.parametrize("style", ["arrays", "lists"])
def test_every_solution_is_recognised_without_its_name(tmp_path, style):
    for exercise in EXERCISES:
        path = save(tmp_path, exercise.number, solution(exercise.number, style), "mine.py")
        assert [entry.exercise for entry in find(path)] == [exercise]
