"""`grade`, and the file that it writes."""

import codecs
import shutil

import pytest

from gym_bandits.exercises import marking
from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.finding import in_folder
from gym_bandits.exercises.handout import hand_out
from gym_bandits.experiments.results import files
from tests.exercises.solutions.kit import command, edited, notebook, refusal, rows, save, solution
from tests.exercises.solutions.mistakes import BY_T, COUNT, MEAN


@pytest.fixture
def course(tmp_path):
    hand_out(tmp_path / "class" / "student-1")
    return tmp_path / "class"


def test_a_class_is_marked(course, tmp_path):
    save(course / "student-1", 1, "import os; run = os.abort()")
    save(course / "student-1", 2, edited(2, MEAN, BY_T))
    save(course / "student-1", 6)
    save(course / "e\u0301quipe-2" / "homework", 1)  # the accent as macOS stores it
    save(course / "__MACOSX" / "student-1", 1)
    (course / "student-3").mkdir()
    (course / "student-4.zip").touch()
    out = tmp_path / "marks.csv"
    out.write_text("old")
    result = command("grade", course, "--out", out)
    assert result.exit_code == 0
    assert result.stdout.endswith("3 students. Exercises: 2 passed, 2 failed, 32 not started.\n")
    assert "student-4.zip" in result.stderr
    assert "36/36" in result.stderr
    assert out.read_bytes().startswith(codecs.BOM_UTF8)
    marks = rows(out)
    counts = [(name, r["passed"], r["failed"], r["not started"]) for name, r in marks.items()]
    assert counts == [
        ("équipe-2", "1", "0", "11"),
        ("student-1", "1", "2", "9"),
        ("student-3", "0", "0", "12"),
    ]
    first = marks["student-1"]
    assert (first["ex02_sample_averages"], first["ex06_ucb"]) == ("failed", "passed")
    crash, average = first["feedback"].splitlines()
    assert crash.startswith("ex01 | Got: Python stopped abruptly")
    assert average.endswith("Your average divides by t, not by this arm's count.")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "class",
        "marks.csv",
        "marks.old-1.csv",
    ]


def test_a_name_that_starts_with_a_dot_is_a_students_unless_a_tool_made_it(course, tmp_path):
    for name in ".net", ".ipynb_checkpoints", ".git", "in-venv/homework":
        hand_out(course / name)
    for name in ".nothing yet", ".venv", ".mypy_cache":
        (course / name).mkdir()
    for name in ".venv/pyvenv.cfg", "in-venv/pyvenv.cfg", ".late.zip", "._late.zip", ".DS_Store":
        (course / name).touch()
    result = command("grade", course, "--out", tmp_path / "marks.csv")
    assert list(rows(tmp_path / "marks.csv")) == [".net", ".nothing yet", "in-venv", "student-1"]
    assert (result.stderr.count("Not marked"), ".late.zip" in result.stderr) == (1, True)


def test_a_download_with_an_extra_level_is_refused(tmp_path):
    folder, out = tmp_path / "class", ("--out", tmp_path / "marks.csv")
    hand_out(folder / "inner" / "a", EXERCISES[:1])
    hand_out(folder / "inner" / "b", EXERCISES[1:2])  # as in one student's two weeks
    assert command("grade", folder, *out).exit_code == 0
    hand_out(folder / "inner" / "c", EXERCISES[:1])
    assert "inner, which seems to hold several students" in refusal("grade", folder, *out)


def test_marking_again_keeps_every_edited_file(course, tmp_path):
    out = tmp_path / "marks.csv"
    for edit in b"", b"", b"student-2,17", b"student-3,18":
        if edit:
            out.write_bytes(out.read_bytes() + edit)
        result = command("grade", course, "--out", out)
        assert ("is kept as" in result.stdout) == bool(edit)
    kept = [path.read_bytes() for path in sorted(tmp_path.glob("marks.old-*.csv"))]
    assert kept == [out.read_bytes() + b"student-2,17", out.read_bytes() + b"student-3,18"]


def test_canvas_files_are_sorted_by_user_id(tmp_path):
    folder, scratch = tmp_path / "submissions", tmp_path / "scratch"
    names = {
        "same_11_901_ex02_sample_averages.py": "same_11/ex02_sample_averages.py",
        "same_12_902_ex02_sample_averages.py": "same_12/upload 902/ex02_sample_averages.py",
        "same_LATE_12_1003_ex02_sample_averages-1.py": "same_12/ex02_sample_averages.py",
        "ex3_team_late_13_904_2026_01_work.ipynb": "ex3_team_13/2026_01_work.ipynb",
        "équipe-2_14_905_ex-2.py": "équipe-2_14/ex-2.py",
        "équipe-2_14_906_unpacked/ex03.py": "équipe-2_14/unpacked/ex03.py",
        "anon_x7Yz2_907_ex02.py": "anon_x7Yz2/ex02.py",
        "LATE_anon_x7Yz2_908_hw_1_2_b.py": "anon_x7Yz2/hw_1_2_b.py",
        "LATE_anon_12345_909_ex02.py": "anon_12345/ex02.py",
        "typed_15_text.html": "typed_15/typed_15_text.html",
    }
    for name in [*names, "notes.txt"]:
        save(folder, 2, name, name)
    students, loose = marking.students_of(folder, scratch)
    assert loose == [folder / "notes.txt"]
    assert len(students) == 7
    copies = [path for each in students for path in each.rglob("*.*")]
    parent = next(iter(students)).parent
    assert {p.read_text("utf-8"): p.relative_to(parent).as_posix() for p in copies} == names


def test_canvas_zip_file_is_marked_as_it_comes(tmp_path):
    folder, out = tmp_path / "submissions", tmp_path / "marks.csv"
    helped = "from helper import ONE\n" + edited(2, COUNT, "self.counts[action] += ONE")
    save(folder, 2, edited(2, MEAN, BY_T), "one_11_901_ex02_sample_averages.py")
    save(folder, 2, helped, "one_LATE_11_902_ex02_sample_averages-1.py")
    save(folder, 2, "ONE = 1", "one_LATE_11_903_helper-1.py")
    save(folder, 2, "", "two_12_904_essay.pdf")
    command("grade", shutil.make_archive(folder, "zip", folder), "--only", "2", "--out", out)
    marks = {name: row["ex02_sample_averages"] for name, row in rows(out).items()}
    assert marks == {"one_11": "passed", "two_12": "not started"}
    assert "several students" in refusal("grade", tmp_path, "--only", "1", "--out", out)
    assert "Cannot unpack" in refusal("grade", save(tmp_path, 2, "cut short", "broken.zip"))


def test_other_names_with_numbers_are_not_taken_for_canvas(course, tmp_path):
    save(course, 2, "", "marks_2026_01_old.csv")
    (course / "team_1_2_red").mkdir()
    students, loose = marking.students_of(course, tmp_path)
    assert (list(students), len(loose)) == ([course / "student-1", course / "team_1_2_red"], 1)


def test_a_name_is_never_a_formula(course, tmp_path):
    names = ["=1+1", "+1", "-1", "@SUM(1,2)", " =1"]
    for name in names:
        (course / name).mkdir()
    command("grade", course, "--out", tmp_path / "marks.csv")
    assert set(rows(tmp_path / "marks.csv")) == {"student-1", *(f"'{name}" for name in names)}


def test_an_unreadable_folder_does_not_stop_the_rest(course, tmp_path, monkeypatch):
    (course / "student-0").mkdir()
    iterdir = type(course).iterdir

    def refusing(path):
        if path.name == "student-0":
            raise PermissionError(13, "Permission denied", str(path))
        return iterdir(path)

    monkeypatch.setattr(type(course), "iterdir", refusing)
    command("grade", course, "--out", tmp_path / "marks.csv")
    marks = rows(tmp_path / "marks.csv")
    assert "Permission denied" in marks["student-0"]["feedback"]
    assert marks["student-1"]["not started"] == "12"


def test_old_marks_survive_an_interruption(course, tmp_path, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    out = tmp_path / "marks.csv"
    out.write_text("old")
    monkeypatch.setattr(marking, "run_checks", interrupted)
    assert command("grade", course, "--out", out).exit_code != 0
    assert out.read_text() == "old"


def test_new_marks_survive_a_file_that_was_locked_meanwhile(course, tmp_path, monkeypatch):
    def locked(*arguments):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(course), "replace", locked)
    monkeypatch.setattr(files, "PATIENCE", 0)
    message = refusal("grade", course, "--out", tmp_path / "marks.csv")
    (draft,) = tmp_path.glob("*.csv")
    assert f"The marks are in {draft.resolve()}" in message
    assert list(rows(draft)) == ["student-1"]


@pytest.mark.parametrize(
    ("out", "words"),
    [("missing/marks.csv", "no folder"), ("folder.csv", "is a folder"), ("marks.xlsx", "end in")],
)
def test_a_bad_output_is_reported_before_any_marking(course, tmp_path, monkeypatch, out, words):
    (tmp_path / "folder.csv").mkdir()
    monkeypatch.delattr(marking, "mark")
    assert words in refusal("grade", course, "--out", tmp_path / out)


def test_a_folder_without_students_is_refused(course, tmp_path):
    assert "not a folder" in refusal("grade", tmp_path / "typo")
    assert "gym-bandits check" in refusal("grade", course / "student-1")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ex02_sample_averages.py", "ex02_sample_averages (1).py"),
        ("ex02_sample_averages.py", "ex02_sample_averages_fixed.py"),
        ("ex02_sample_averages.py", "hw1.py"),
        ("ex02_sample_averages.py", "hw.ipynb"),
        ("ex02_sample_averages.py", "unpacked/ex02.py"),
        ("exercises_2_6.ipynb", "exercises_2_6 (1).ipynb"),
        ("hw.ipynb", "hw_final.ipynb"),
    ],
)
def test_the_newest_upload_that_holds_the_exercise_counts(tmp_path, old, new):
    folder = tmp_path / "submissions"
    for name, source in [
        (f"a_4_99_{old}", edited(2, MEAN, BY_T)),
        (f"a_LATE_4_204_{new}", solution(2)),
        ("a_LATE_4_205_plot_ex02.py", "print('no answer')"),
        ("a_LATE_4_206_other.ipynb", solution(6)),
    ]:
        notebook(folder / name, source) if name.endswith("nb") else save(folder, 2, source, name)
    ((student, uploads),) = marking.students_of(folder, tmp_path / "scratch")[0].items()
    entry = in_folder(student, uploads=uploads)[1]
    assert (entry.path, entry.verdict) == (student / new, None)
    assert f"Checked {new}, the newest upload, not " in entry.note


def test_grade_takes_the_newest_upload_and_names_the_rows_that_need_a_decision(course, tmp_path):
    save(course, 2, edited(2, MEAN, BY_T), "a_4_104_ex02_sample_averages.py")
    save(course, 2, solution(2), "a_LATE_4_204_ex02_sample_averages (1).py")
    save(course, 2, "", "zipped_5_105_work.zip")
    notebook(course / "two" / "a.ipynb", solution(2))
    notebook(course / "two" / "b.ipynb", solution(2, "lists"))
    result = command("grade", course, "--only", "2", "--out", tmp_path / "marks.csv")
    assert rows(tmp_path / "marks.csv")["a_4"]["passed"] == "1"
    two, zipped = (line for line in result.stderr.splitlines() if "your decision" in line)
    assert "two, ex02 | Hint: Several files" in two
    assert "zipped_5, ex02 | Note: Archives are not opened" in zipped


def test_a_newer_script_with_its_own_run_does_not_displace_exercise_1(tmp_path):
    answer, script = save(tmp_path, 1), save(tmp_path, 1, "def run(): pass", "plots.py")
    assert in_folder(tmp_path, uploads={answer: 1, script: 2})[0].path == answer
