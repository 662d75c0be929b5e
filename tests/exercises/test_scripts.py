"""A .py file is marked as a notebook is, by running only what the exercise needs."""

import json
import sys

import pytest

from gym_bandits.exercises import reader
from gym_bandits.exercises.catalogue import EXERCISES, select
from gym_bandits.exercises.checks.submission import Submission
from gym_bandits.exercises.finding import in_folder
from gym_bandits.exercises.judging import judge
from tests.exercises.solutions.kit import DOUBLE, edited, notebook, own_exercise, save, solution

AVERAGES, RIGHT = EXERCISES[1], solution(2)
CHECK, NEVER = "exercises.check(2)", "__import__('sys').exit('This must not run.')"
NO_SCORES, SCORES = edited(2, "def scores", "def shown"), "MySampleAverage.shown"


def adding(one):
    return edited(2, "+= 1", f"+= {one}")


def marked(folder, exercise=AVERAGES):
    (entry,) = in_folder(folder, [exercise])
    return entry.verdict or judge(exercise, Submission(entry.path))


RIGHT_ANSWERS = {
    "unused import": ["import absent\nfrom absent import plot", RIGHT],
    "import for a method that is not checked": [
        "import absent\nDATA = absent.load()",
        edited(2, "    def scores", "    def plot(self): absent.plot(DATA)\n    def scores"),
    ],
    "magics": ["get_ipython().system('ls')\npip install x\nx = !ls\n%matplotlib inline", RIGHT],
    "timed cell": [f"get_ipython().run_cell_magic('time', '', {RIGHT!r})"],
    "experiment": [RIGHT, f"agent = MySampleAverage()\nfor n in range(9):\n    {NEVER}"],
    "shadowed builtin": [adding("max(0, 1)"), f"max = MySampleAverage(), {NEVER}"],
    "plot": [RIGHT, f"np.save({NEVER})\nprint({NEVER})\nMySampleAverage().reset({NEVER})"],
    "main block": ["ONE = 1", adding("ONE"), f"if __name__ == '__main__':\n    ONE = {NEVER}"],
    "sweep of a constant": [
        "ONE = 1",
        adding("ONE"),
        f"def trial():\n    return MySampleAverage(), {NEVER}\nfor ONE in 2, 3:\n    trial()",
    ],
    "sweep of an attribute": [RIGHT, f"for q in 1, 2:\n    MySampleAverage.q = {NEVER}"],
    "table from a loop": [
        f"T = []\nfor i in range(2):\n    T.append(i)\nfor i in 1, 2:\n    {NEVER}",
        adding("T[1]"),
    ],
    "table from a call": ["T = {}\nT.update(one=1)", adding("T['one']")],
    "global from a call": ["def setup():\n    global ONE\n    ONE = 1\nsetup()", adding("ONE")],
    "choice": [
        "try:\n    import absent\n    ONE = 2\nexcept ImportError:\n    ONE = 1",
        adding("ONE"),
    ],
    "condition": ["if True:\n    def one(): return 1", adding("one()")],
    "annotated": [f"ZERO: int = 0\nLONG: int = {NEVER}", adding("ONE + ZERO"), "ONE: int = 1"],
    "dataclass": [
        "from dataclasses import dataclass\nfrom typing import ClassVar",
        "@dataclass\nclass Settings:\n    steps: ClassVar[list] = [1]",
        adding("Settings.steps[0]"),
    ],
    "added method": [NO_SCORES, "MySampleAverage.scores = lambda self, obs: self.values"],
    "added function": [
        NO_SCORES,
        "def f(self, obs): return self.values",
        "MySampleAverage.scores = f",
    ],
    "setattr": [NO_SCORES, f"setattr(MySampleAverage, 'scores', {SCORES})"],
    "decorator": [
        "def add_to(cls): return lambda f: setattr(cls, f.__name__, f)",
        NO_SCORES,
        "@add_to(MySampleAverage)\ndef scores(self, obs): return self.values",
    ],
    "added below the check": [NO_SCORES, CHECK, f"MySampleAverage.scores = {SCORES}"],
    "corrected method": [
        NO_SCORES + "\n    def scores(self, obs): pass",
        f"MySampleAverage.scores = {SCORES}",
    ],
}


@pytest.mark.parametrize("form", ["script", "exported", "notebook"])
@pytest.mark.parametrize("case", RIGHT_ANSWERS)
def test_a_right_answer_passes_in_every_form(tmp_path, case, form):
    cells = RIGHT_ANSWERS[case]
    if form == "notebook":
        notebook(tmp_path / "work.ipynb", *cells)
    else:
        save(tmp_path, 2, ("\n" if form == "script" else "\n# In[ ]:\n").join(cells))
    verdict = marked(tmp_path)
    assert verdict.status == "passed", verdict


def test_a_method_that_is_replaced_below_the_check_does_not_count(tmp_path):
    notebook(tmp_path / "a.ipynb", RIGHT, CHECK, "MySampleAverage.scores = lambda self, obs: 0")
    assert marked(tmp_path).status == "passed"


def test_an_exported_notebook_keeps_its_checks_and_the_files_line_numbers(tmp_path):
    source = "\n# In[7]:\n".join(["x = = 1", adding("1 / 0"), CHECK, RIGHT])
    save(tmp_path, 2, source)
    line = source[: source.index("1 / 0")].count("\n") + 1
    assert f"averages.py, line {line}: `self.counts" in marked(tmp_path).got


@pytest.mark.parametrize(
    "helper", ["import absent\nONE = absent.one", "ONE = 1\nONE = __import__('absent').one"]
)
def test_a_helper_that_fails_is_blamed_once_the_check_needs_it(tmp_path, helper):
    save(tmp_path, 2, f"{helper}\n{adding('ONE')}")
    verdict = marked(tmp_path)
    assert verdict.status == "failed"
    assert verdict.got.startswith("ModuleNotFoundError (No module named 'absent') at ex02")


@pytest.mark.parametrize(
    ("line", "one"),
    [
        ("from ex06_ucb import ONE, MyUCB", "ONE * MyUCB(1).c"),
        ("from ex06_ucb import *", "ONE * MyUCB(1).c"),
        ("import ex06_ucb as six", "six.ONE * six.MyUCB(1).c"),
    ],
)
def test_an_imported_exercise_runs_without_its_experiments(tmp_path, monkeypatch, line, one):
    monkeypatch.setitem(sys.modules, "ex06_ucb", None)  # so that it is forgotten afterwards
    save(tmp_path, 6, f"import absent\nONE = 1\n{solution(6)}\ncounts = MyUCB(), {NEVER}")
    save(tmp_path, 2, f"{line}\n{adding(one)}")
    verdict = marked(tmp_path)
    assert verdict.status == "passed", verdict


def test_a_tournaments_entry_does_not_displace_the_answer_that_it_grew_from(tmp_path):
    save(tmp_path, 2, adding(2), "agent.py")
    notebook(tmp_path / "work.ipynb", RIGHT)
    assert marked(tmp_path).status == "passed"


def test_work_that_is_not_code_is_named_for_the_instructor(tmp_path):
    (tmp_path / "homework.pdf").touch()
    (entry,) = in_folder(tmp_path, [AVERAGES])
    assert entry.needs_review
    assert entry.verdict.note.startswith("Found homework.pdf, but only .py files")


def test_a_helper_is_found_through_a_changed_path(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # so that sys.path is restored
    save(tmp_path / "lib", 2, "ONE = 1", "helper_in_lib.py")
    lines = "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/lib')\n"
    save(tmp_path, 2, f"{lines}from helper_in_lib import ONE\n{adding('ONE')}")
    assert marked(tmp_path).status == "passed"


def test_an_instructors_test_can_use_a_name_that_the_stub_lacks(tmp_path):
    test = "def test_a(student):\n    assert student.half(student.double(3)) == 3"
    save(own_exercise(tmp_path / "own"), 13, test, "test_ex13_double.py")
    save(tmp_path / "work", 13, f"{DOUBLE}def half(x): return x / 2", "ex13_double.py")
    assert marked(tmp_path / "work", *select("13", tmp_path / "own")).status == "passed"


@pytest.mark.parametrize(
    ("first", "encoding", "status"),
    [
        ("", "utf-8", "passed"),
        ("", "utf-8-sig", "passed"),
        ("# -*- coding: cp1252 -*-\n", "cp1252", "passed"),
        ("", "cp1252", "failed"),
        ("", "utf-16", "failed"),
        ("# coding: hex\n", "utf-8", "failed"),
    ],
)
def test_pythons_rules_for_encodings_apply(tmp_path, first, encoding, status):
    source = f"{first}# équipe 2\n" + adding("len('é')")
    (tmp_path / AVERAGES.filename).write_text(source, encoding, newline="\r\n")
    verdict = marked(tmp_path)
    assert verdict.status == status
    assert ("encoding UTF-8" in verdict.hint) == (status == "failed")


@pytest.mark.parametrize("name", ["ex02.py", "hw.ipynb"])
def test_a_huge_file_is_named_and_costs_no_other_exercise(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(reader.MAX_FILE_BYTES + 1)
    save(tmp_path, 6)
    huge, other = in_folder(tmp_path, select("2,6"))
    assert (f"{name} is too large" in huge.verdict.note, huge.needs_review) == (True, True)
    assert other.verdict is None


def test_a_worker_is_given_a_notebooks_code_without_its_outputs(tmp_path):
    cell = {"cell_type": "code", "source": RIGHT, "outputs": [{"text": "step\n" * 10**6}]}
    (tmp_path / "hw.ipynb").write_text(json.dumps({"cells": [cell]}))
    assert in_folder(tmp_path, [AVERAGES])[0].cells == [RIGHT]
