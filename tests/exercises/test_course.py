"""`--only`, `--points`, `--extra` and `--strict`."""

import pytest

from gym_bandits.exercises.catalogue import EXERCISES, points_of, select
from gym_bandits.exercises.checks.submission import Submission
from gym_bandits.exercises.handout import hand_out
from gym_bandits.exercises.judging import judge
from tests.exercises.solutions.kit import DOUBLE, command, own_exercise, refusal, rows, save


@pytest.fixture
def extra(tmp_path):
    return own_exercise(tmp_path / "extra")


@pytest.mark.parametrize("only", ["1-3,9", "9, 1 - 3", "01–03,2,9"])
def test_only_chooses_what_is_written_and_checked(tmp_path, only):
    assert "Wrote 4 of 4" in command("exercises", tmp_path, "--only", only).stdout
    assert sorted(path.name[:4] for path in tmp_path.glob("*.py")) == [
        "ex01",
        "ex02",
        "ex03",
        "ex09",
    ]
    assert "0 failed, 4 not started" in command("check", tmp_path, "--only", only).stdout


@pytest.mark.parametrize(
    ("only", "words"),
    [("", "cannot read"), ("3-1", "cannot read"), ("0", "1-12"), ("1-13", "need --extra")],
)
def test_a_bad_selection_writes_nothing(tmp_path, only, words):
    assert words in refusal("exercises", tmp_path / "work", "--only", only)
    assert not list(tmp_path.iterdir())


def test_strict_fails_until_all_that_is_set_has_passed(tmp_path):
    hand_out(tmp_path)
    assert command("check", tmp_path).exit_code == 0
    assert command("check", tmp_path, "--strict").exit_code == 1
    save(tmp_path, 2)
    assert command("check", tmp_path, "--strict", "--only", "2").exit_code == 0


def test_a_folder_remembers_which_exercises_were_set(tmp_path, extra):
    work = tmp_path / "work"
    command("exercises", work, "--only", "2")
    path = save(work, 2)
    assert "1 passed, 0 failed, 0 not started.\nAll done" in command("check", work).stdout
    assert "Next" not in command("check", path).stdout
    command("exercises", work, "--only", "5,13", "--extra", extra)
    path.unlink()
    save(work, 9, EXERCISES[8].source)
    assert " 4 not started" in command("check", work, "--extra", extra).stdout
    assert "13 is your instructor's own" in command("check", work).stderr
    assert " 7 not started" in command("check", work, "--only", "1-7").stdout


def test_a_notebook_is_checked_for_its_own_exercises(tmp_path):
    for only in "1-4", "5-6":
        command("exercises", tmp_path, "--notebook", "--only", only)
    assert " 2 not started" in command("check", tmp_path / "exercises_5-6.ipynb").stdout
    assert " 6 not started" in command("check", tmp_path).stdout


def test_points_are_read():
    assert points_of("1-2=0.5, 4 = 3,5=0", select("1-5")) == [0.5, 0.5, 1, 3, 0]


@pytest.mark.parametrize("points", ["6", "6=-1", "6=nan", "6=1,5", "6=1,5-6=2", "7=1"])
def test_bad_points_are_refused_before_marking(tmp_path, points):
    assert f"--points {points}" in refusal("grade", tmp_path, "--only", "1-6", "--points", points)


def test_a_class_is_marked_in_points_with_the_instructors_exercise(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "marks.csv"
    options = "--only", "2,13", "--extra", own_exercise(folder / "extra")
    for student in "abc":
        command("exercises", folder / student, *options)
    assert sorted(path.name[:4] for path in (folder / "c").glob("*.py")) == ["ex02", "ex13"]
    save(folder / "a", 2)
    save(folder / "a", 13, DOUBLE, "ex13_double.py")
    save(folder / "b", 13, DOUBLE.replace("2 *", "2 +"), "ex13_double.py")
    assert command("grade", folder, *options, "--points", "13=2.5", "--out", out).exit_code == 0
    marks = rows(out)
    assert [(name, row["points"], row["out of"]) for name, row in marks.items()] == [
        ("a", "3.5", "3.5"),
        ("b", "0", "3.5"),
        ("c", "0", "3.5"),
    ]
    assert [row["ex13_double"] for row in marks.values()] == ["passed", "failed", "not started"]
    assert marks["b"]["feedback"].endswith("Hint: Multiply by 2.")


def test_without_points_there_are_no_columns_for_them(tmp_path):
    hand_out(tmp_path / "class" / "a")
    command("grade", tmp_path / "class", "--out", tmp_path / "marks.csv")
    stems = [exercise.stem for exercise in EXERCISES]
    columns = ["student", "passed", "failed", "not started", *stems, "feedback"]
    assert list(rows(tmp_path / "marks.csv")["a"]) == columns


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("def double(x):\n    raise NotImplementedError  # soon", "not started", "line 2"),
        ("def double(x):\n    assert x < 0, 'mine'", "failed", "AssertionError (mine) at ex13"),
        ("def twice(x): pass", "failed", "Keep the names"),
    ],
)
def test_an_extra_exercise_explains_other_failures(tmp_path, extra, source, status, words):
    (exercise,) = select("13", extra)
    verdict = judge(exercise, Submission(save(tmp_path, 13, source, exercise.filename)))
    assert (verdict.status, words in verdict.line()) == (status, True), verdict


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("test_ex13_double.py", "def check(student): pass", "has no test"),
        ("test_ex13_double.py", "def test_a(student, tmp_path): pass", "test_a(student)"),
        ("test_ex13_double.py", "def test_a(s): pass\ndef test_a(s): pass", "two tests"),
        ("test_ex13_double.py", "def test_a(", "is not Python"),
        ("ex14_more.py", "", "lacks test_ex14_more.py"),
        ("test_ex14_more.py", "", "lacks ex14_more.py"),
        ("ex06_mine.py", "", "that of ex06_ucb.py"),
        ("ex13_double (1).py", "", "rename"),
    ],
)
def test_a_faulty_extra_folder_is_refused(tmp_path, extra, name, source, words):
    save(extra, 13, source, name)
    assert words in refusal("exercises", tmp_path / "work", "--extra", extra)


def test_a_fault_in_the_instructors_tests_fails_no_student(tmp_path, extra):
    save(extra, 13, "import no_such_module\ndef test_a(student): pass", "test_ex13_double.py")
    path = save(tmp_path / "work", 13, DOUBLE, "ex13_double.py")
    message = refusal("check", path, "--extra", extra)
    assert "no student's fault" in message
    assert "no_such_module" in message
