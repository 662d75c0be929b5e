"""The exercises in a notebook: handed out, checked in place, and handed in."""

import json
import re
import sys
from pathlib import Path

import pytest

from gym_bandits import exercises
from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.checks.submission import Submission
from gym_bandits.exercises.finding import in_folder
from gym_bandits.exercises.judging import judge
from tests.exercises.solutions.kit import (
    DOUBLE,
    command,
    edited,
    notebook,
    own_exercise,
    refusal,
    rows,
    save,
    solution,
)
from tests.exercises.solutions.mistakes import BY_T, COUNT, MEAN

AVERAGES = EXERCISES[1]


def handed_out(folder, *options):
    command("exercises", folder, "--notebook", *options)
    (path,) = folder.glob("*.ipynb")
    return path


def solve(path, answers):
    """Put each answer in place of its stub, which is the cell before its check."""
    content = json.loads(path.read_bytes())
    for stub, cell in zip(content["cells"], content["cells"][1:], strict=False):
        for number, answer in answers.items():
            if f"exercises.check({number})" in "".join(cell["source"]):
                stub["source"] = answer
    path.write_text(json.dumps(content))
    return path


def printed(capsys, source, *arguments, **options):
    names = {"exercises": exercises, "given": (arguments, options)}
    exec(f"{source}\nexercises.check(*given[0], **given[1])", names)
    return capsys.readouterr().out


def test_a_fresh_notebook_is_valid_not_started_and_never_overwritten(tmp_path):
    path = handed_out(tmp_path)
    nbformat = pytest.importorskip("nbformat")
    nbformat.validate(nbformat.read(path, 4))
    assert "0 passed, 0 failed, 12 not started" in command("check", path).stdout
    before = solve(path, {2: "mine"}).read_bytes()
    assert "unchanged" in command("exercises", tmp_path, "--notebook").stdout
    assert path.read_bytes() == before


def test_a_notebook_is_marked_like_files(tmp_path):
    path = handed_out(tmp_path / "class" / "a")
    solve(path, {2: edited(2, MEAN, BY_T), 6: solution(6)})
    command("grade", tmp_path / "class", "--out", tmp_path / "marks.csv")
    row = rows(tmp_path / "marks.csv")["a"]
    assert (row["ex06_ucb"], row["failed"], row["not started"]) == ("passed", "1", "10")
    assert "divides by t" in row["feedback"]


def test_only_the_definitions_that_are_needed_run(tmp_path):
    path = notebook(
        tmp_path / "Untitled0.ipynb",
        "%pip install something\n!ls\nfiles = !ls\nnp.zeros?",
        "%%bash\nexit 1",
        "from google.colab import drive\ndrive.mount('/content')",
        "class MySampleAverage(:",
        "%matplotlib inline\nONE = 1\ndef one():\n    return ONE",
        edited(2, COUNT, "self.counts[action] += one()") + "\nraise SystemExit",
        "results = 1 / 0\nwhile True: pass",
    )
    assert in_folder(tmp_path)[1].path == path
    assert judge(AVERAGES, Submission(path)).status == "passed"


@pytest.mark.parametrize(
    ("edit", "words"), [("1 / 0", "cell 2, line 15: `1 / 0`"), ("if reward", "cell 2, line 15")]
)
def test_an_error_names_its_cell(tmp_path, edit, words):
    path = notebook(tmp_path / "work.ipynb", "x = 1", edited(2, COUNT, edit))
    verdict = judge(AVERAGES, Submission(path))
    assert (verdict.status, words in verdict.got) == ("failed", True), verdict


RIGHT, WRONG, CHECK = solution(2), edited(2, MEAN, BY_T), "exercises.check(2)"
HELPED, ONE = edited(2, COUNT, "self.counts[action] += max(one(), 0)"), "def one(): return 1"
IMPORTS, CLASS = RIGHT[: RIGHT.index("class ")], RIGHT[RIGHT.index("class ") :]
REUSED, SCRAP = "MySampleAverage = MySampleAverage()", "class MySampleAverage(Agent)\n  pass"


def marked(folder, cells):
    path = notebook(folder / "work.ipynb", *cells)
    return in_folder(folder, [AVERAGES])[0].verdict or judge(AVERAGES, Submission(path))


@pytest.mark.parametrize(
    "cells",
    [
        ["from absent import *", RIGHT],
        ["import numpy as np, absent as sns\nfrom gym_bandits.agents import Agent, absent", CLASS],
        [RIGHT, CHECK, WRONG],
        [WRONG, CHECK, RIGHT, CHECK],
        [AVERAGES.source, CHECK, RIGHT],
        [ONE, HELPED, CHECK, "def one(): return 2", "max = 3"],
        [HELPED, ONE, "one = 2"],
        ["from math import *", edited(2, COUNT, f"floor(1); {COUNT}"), "floor = 2"],
        [
            "from math import *",
            "from numpy import e as pi",
            "ONE = 1 / (pi < 3)",
            edited(2, "+= 1", "+= ONE"),
        ],
        [RIGHT, REUSED],
        [RIGHT, SCRAP, CHECK],
        [CLASS, IMPORTS],
        [CLASS, IMPORTS, CHECK],
    ],
)
def test_the_rest_of_a_notebook_does_not_spoil_a_right_answer(tmp_path, cells):
    assert marked(tmp_path, cells).status == "passed"


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["from absent import *", HELPED], "`import *` in cell 1 failed: No module named 'absent'"),
        (["from absent import one", HELPED], "cell 1, line 1: `from absent import one`"),
        ([ONE, HELPED, "one = 2", CHECK], "one is defined in cells 1 and 3; cell 3 counts."),
        ([WRONG, CHECK, RIGHT], "MySampleAverage is defined in cells 1 and 3; cell 1 counts."),
        ([RIGHT, REUSED, CHECK], "Got: a value of type MySampleAverage"),
        ([AVERAGES.source, CHECK, SCRAP], "SyntaxError"),
        ([edited(2, f"  {COUNT}", f"  {COUNT}\n      x = 1")], "work.ipynb, cell 1, line 16"),
        (["ONE = 1\nx = = 1", edited(2, "+= 1", "+= ONE")], "Cell 1 was left out, since Python 3."),
        (["\n# Mine\n%%time\n!ls\n" + edited(2, COUNT, "1 / 0")], "cell 1, line 19: `1 / 0`"),
    ],
)
def test_a_failure_names_the_cell_behind_it(tmp_path, cells, words):
    verdict = marked(tmp_path, cells)
    assert (verdict.status, words in verdict.line()) == ("failed", True), verdict


SHELL = [
    "! echo a",
    "import sys\n!{sys.executable} -V",
    "!echo a \\\n    b",
    "!./absent.sh",
    "!echo it's",
    "!!echo a",
    "a, b = !echo a; echo b",
    "here = %pwd",
    "if True:\n    !echo a",
    "try:\n    import absent\nexcept ImportError:\n    !echo a",
    "len?",
    "text = '''\n!kept\n%kept'''\n!echo a",
    "rest = (7\n%2)\n!echo a",
    "%%time",
    "\n%%capture output\n!echo a",
    "%%capture\n%%time",
    "%%prun -q",
]
OFF = ["%%script false --no-raise-error", "%%writefile old.py", "%%timeit -n1 -r1", "%%markdown"]
IPYTHON_NOTEBOOKS = [
    *([f"{lines}\n{RIGHT}"] for lines in SHELL),
    *([RIGHT, f"{magic}\n{WRONG}"] for magic in OFF),
    *([f"{magic}\n{RIGHT}"] for magic in OFF),
    [RIGHT, f"%%time\n{WRONG}"],
    [RIGHT, f"%%capture\n%%script false\n{WRONG}"],
    ["%time ONE = 1", "TWO = %time ONE + 1", edited(2, "+= 1", "+= TWO - ONE")],
    ["".join(f"  {line}\n" for line in ["!echo a", *RIGHT.splitlines()])],
    [RIGHT, f"def broken(:\n{WRONG}"],
]


@pytest.mark.slow
@pytest.mark.parametrize("cells", IPYTHON_NOTEBOOKS, ids=lambda cells: cells[-1][:30])
def test_a_notebook_gets_the_mark_of_what_ipython_defines(tmp_path, monkeypatch, cells):
    import IPython
    from IPython.core.interactiveshell import InteractiveShell

    if "= !" in cells[0] and IPython.version_info < (8,) and sys.version_info >= (3, 12):
        pytest.skip("this IPython cannot read the line on this Python, so it is no reference")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance()
    try:
        for cell in cells:
            shell.run_cell(cell)
        live = judge(AVERAGES, Submission(None, shell.user_ns))
    finally:
        InteractiveShell.clear_instance()
    handed_in = marked(tmp_path / "work", [*cells, CHECK])
    assert (handed_in.status == "passed") == (live.status == "passed"), (handed_in, live)


@pytest.mark.parametrize(
    "cells",
    [
        *([f"{lines}\n{RIGHT}", CHECK] for lines in SHELL),
        *([RIGHT, f"{magic}\n{WRONG}", CHECK] for magic in OFF),
        [f"#@title Colab allows this\n%%capture\n{RIGHT}"],
        [RIGHT, f"# My first try\n%%script false\n{WRONG}", CHECK],
        [RIGHT, CHECK, WRONG, f"%%script false\n{CHECK}"],
        [RIGHT, CHECK, WRONG, f"'''\n{CHECK}\n'''"],
        [WRONG, CHECK, RIGHT, f"%time {CHECK}"],
    ],
    ids=lambda cells: cells[0][:20],
)
def test_ipythons_own_syntax_costs_no_mark(tmp_path, cells):
    assert marked(tmp_path, cells).status == "passed"


@pytest.mark.parametrize(
    ("above", "status"),
    [("", "not started"), (AVERAGES.source, "not started"), (WRONG, "failed")],
    ids=["alone", "stub", "wrong"],
)
def test_a_cell_that_is_only_written_to_a_file_is_no_answer(tmp_path, above, status):
    verdict = marked(tmp_path, [above, f"%%writefile mine.py\n{RIGHT}", CHECK])
    assert verdict.status == status
    assert "Cell 2 does not count, since code under %%writefile" in verdict.note


@pytest.mark.parametrize(
    "call",
    [
        f"print({CHECK})",
        f"result = {CHECK}",
        f"if True:\n    {CHECK}",
        "for i in (2, 6):\n    exercises.check(i)",
        "[ex.check(number=n) for n in range(1, 7)]",
        "for i in mine: exercises.check(i)",
    ],
)
def test_a_check_in_any_form_makes_a_correction_count(tmp_path, call):
    assert marked(tmp_path, [WRONG, CHECK, RIGHT, call]).status == "passed"


@pytest.mark.parametrize(
    "call",
    [
        "for i in range(3, 7): exercises.check(i)",
        f"def later():\n    {CHECK}",
        "check(agent)",
        "exercises.check('2')",
    ],
)
def test_a_correction_without_its_check_is_told_why_it_does_not_count(tmp_path, call):
    verdict = marked(tmp_path, [WRONG, CHECK, RIGHT, call])
    assert verdict.status == "failed"
    assert "since the last exercises.check(2) is in cell 2" in verdict.note


def test_the_manuals_snippets_can_be_pasted_into_a_notebook(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "how-to" / "course.md").read_text("utf-8")
    snippets = re.findall(r"```python\n(.*?)```", manual, re.S)
    path = notebook(tmp_path / "work.ipynb", solution(6), *snippets, "exercises.check(6)")
    assert judge(EXERCISES[5], Submission(path)).status == "passed"


def test_a_stub_with_only_its_text_edited_loses_to_a_started_copy(tmp_path):
    save(tmp_path, 2, AVERAGES.source.replace("Task:", "My answer.\nTask:") + "# To do\n")
    path = notebook(tmp_path / "work.ipynb", RIGHT)
    assert in_folder(tmp_path)[1].path == path


def test_two_notebooks_that_disagree_are_named(tmp_path):
    notebook(tmp_path / "a.ipynb", solution(2))
    notebook(tmp_path / "b.ipynb", "# The same.\n" + solution(2))
    assert in_folder(tmp_path)[1].verdict is None
    notebook(tmp_path / "b.ipynb", solution(2, "lists"))
    assert "a.ipynb, b.ipynb. Keep one" in in_folder(tmp_path)[1].verdict.hint


@pytest.mark.parametrize("content", ["", '{"cells": [', "[]", '{"cells": [1]}', "<html>"])
def test_a_damaged_notebook_is_named(tmp_path, content):
    (path := tmp_path / "work.ipynb").write_text(content)
    assert "work.ipynb is damaged" in refusal("check", path)
    assert "work.ipynb is damaged" in in_folder(tmp_path)[0].verdict.note


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (edited(2, COUNT, f"print('noise'); {COUNT}"), "incrementally: passed\n"),
        (edited(2, MEAN, BY_T), "divides by t"),
        (edited(2, COUNT, "raise NotImplementedError"), "`update` still raises"),
        ("", "First run the cell that defines MySampleAverage"),
        ("from gym_bandits.agents import Greedy as MySampleAverage", "write it yourself"),
    ],
    ids=["right", "wrong", "stub", "missing", "borrowed"],
)
def test_check_judges_the_callers_names(capsys, source, words):
    text = printed(capsys, source, 2)
    assert words in text
    assert "noise" not in text


def test_check_takes_an_instructors_exercise_and_refuses_other_numbers(tmp_path, capsys):
    assert printed(capsys, DOUBLE, 13, extra=own_exercise(tmp_path)) == "13  Doubling: passed\n"
    with pytest.raises(ValueError, match="no exercise 13, only 1-12"):
        exercises.check(13)


def test_the_stop_button_stops_a_check(capsys):
    with pytest.raises(KeyboardInterrupt):
        printed(capsys, edited(2, COUNT, "raise KeyboardInterrupt"), 2)


@pytest.mark.slow
def test_the_notebook_runs_in_jupyter_and_is_then_marked(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # the kernel has its own
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    path = handed_out(tmp_path, "--only", "1-3")
    first = EXERCISES[0].source.partition("def run")[0] + solution(1)
    content = nbformat.read(solve(path, {1: first, 2: edited(2, COUNT, "1 / 0")}), 4)
    nbclient.NotebookClient(content).execute(cwd=tmp_path)
    nbformat.write(content, path)
    outputs = [each for cell in content.cells for each in cell.get("outputs", [])]
    text = "".join(each.get("text", "") for each in outputs)
    for words in "regret: passed", "your cell, line 15: `1 / 0`", "ties: not started":
        assert words in " ".join(text.split())
    assert any("image/png" in each.get("data", {}) for each in outputs)
    assert "1 passed, 1 failed, 1 not started" in command("check", path, "--only", "1-3").stdout
