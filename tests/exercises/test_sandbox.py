"""Marked code reaches nothing but its own folder. The tests make all that it tries to reach."""

import contextlib
import os
import socket
import subprocess
import textwrap

import pytest

from gym_bandits.exercises import sandbox
from tests.exercises.solutions.kit import (
    DOUBLE,
    command,
    own_exercise,
    refusal,
    rows,
    save,
    solution,
)

CONFINED = pytest.mark.skipif(bool(sandbox.obstacle()), reason="this system has no sandbox")


def grade(folder, *options):
    out = folder / "marks.csv"
    result = command("grade", folder / "class", "--only", "2", "--out", out, *options)
    assert result.exit_code == 0, result.output
    return rows(out)


def answer_after(code):
    """A right answer that first runs `code`."""
    first = f"def first():\n{textwrap.indent(code, '    ')}\n"
    return f"import os, socket, sys\n{first}{solution(2)}\nMySampleAverage.ready = first()\n"


def allowed(folder, attempts, *options):
    """Those of the statements that marked code can run without a PermissionError."""
    code = f"""\
done = []
for index, attempt in enumerate({attempts!r}):
    try:
        exec(attempt, {{"os": os, "socket": socket, "sys": sys}})
        done.append(index)
    except PermissionError:
        pass
raise ValueError(f"<{{' '.join(map(str, done))}}>")"""
    save(folder / "class" / "b", 2, answer_after(code))
    feedback = grade(folder, *options)["b"]["feedback"]
    assert "ValueError (<" in feedback, feedback
    return [attempts[int(i)] for i in feedback.split("(<")[1].split(">")[0].split()]


@CONFINED
def test_only_the_students_own_files_are_in_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)  # as in PYTHONPATH=$PWD
    other, notes = str(save(tmp_path / "class" / "a", 2)), str(save(tmp_path, 2, "mine", "notes"))
    own = str(save(tmp_path / "class" / "b", 2, "1", "data.txt"))
    (link := tmp_path / "class" / "b" / "link.txt").symlink_to(other)
    extra = own_exercise(tmp_path / "extra")
    harmless = [
        f"open({own!r}).read()",
        f"open({str(extra / 'test_ex13_double.py')!r}).read()",
        "os.mkdir('d'); open('d/f', 'w').write('1'); os.rename('d/f', 'g'); os.remove('g')",
        "import tempfile; tempfile.TemporaryFile().write(b'1')",
        "import sqlite3, scipy.special",
        "import threading; threading.Thread(target=int).start()",
    ]
    forbidden = [
        f"open({other!r})",
        f"open({str(link)!r})",
        f"os.listdir({str(tmp_path / 'class')!r})",
        f"open({own!r}, 'a')",
        f"open({notes!r})",
        f"open({notes!r}, 'w')",
        f"open({notes + '.new'!r}, 'w')",
        f"os.truncate({notes!r}, 0)",
        f"os.open({own!r}, os.O_RDONLY | os.O_TRUNC)",
        f"os.remove({notes!r})",
        f"os.rename({notes!r}, 'taken')",
        f"os.link({notes!r}, 'taken')",
        f"os.chmod({other!r}, 0)",
        f"os.utime({other!r}, (0, 0))",
    ]
    assert allowed(tmp_path, harmless + forbidden, "--extra", extra) == harmless
    assert rows(tmp_path / "marks.csv")["a"]["passed"] == "1"


@CONFINED
@pytest.mark.parametrize("options", [[], ["--unconfined"]])
def test_sockets_and_other_processes_are_out_of_reach_unless_unconfined(tmp_path, options):
    with contextlib.ExitStack() as stack:
        attempts = []
        for family, address in [
            (socket.AF_INET, ("127.0.0.1", 0)),
            (socket.AF_UNIX, str(tmp_path / "{}")),
            (socket.AF_UNIX, f"\0{tmp_path}{{}}"),
        ]:
            for kind in map(int, (socket.SOCK_STREAM, socket.SOCK_DGRAM)):
                server = stack.enter_context(socket.socket(family, kind))
                server.bind(address.format(kind) if isinstance(address, str) else address)
                if kind == socket.SOCK_STREAM:
                    server.listen()
                client = f"s = socket.socket({int(family)}, {kind})"
                attempts.append(f"{client}; s.connect({server.getsockname()!r}); s.send(b'1')")
        other = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        attempts += [
            f"os.kill({other.pid}, 0)",
            f"import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
            f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
            f"open('/proc/{other.pid}/cmdline').read()",
            "import subprocess; subprocess.run([sys.executable, '-V'])",
            "os.fork() or os._exit(0)",
        ]
        assert allowed(tmp_path, attempts, *options) == (attempts if options else [])


@CONFINED
def test_the_markers_variables_and_a_linked_answer_are_not_passed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "1")
    answer = save(
        tmp_path / "class" / "a", 2, answer_after("assert 'COURSE_TOKEN' not in os.environ")
    )
    for link in f"b/{answer.name}", f"c_1_2_work/{answer.name}":
        (tmp_path / "class" / link).parent.mkdir()
        (tmp_path / "class" / link).symlink_to(answer)
    save(tmp_path / "class", 2, "", "c_1_3_work.zip")
    marks = grade(tmp_path)
    assert marks["a"]["passed"] == "1"
    assert ["is a link out of" in marks[name]["feedback"] for name in ("b", "c_1")] == [True, True]


@pytest.mark.parametrize(
    "line",
    [
        "b'[' * 10**5",
        """b'{"status": "failed", "case": 1, "got": "\\\\u001b[2J\\\\u0000", "more": 2}'""",
        pytest.param("""b'{"status": []}'""", marks=pytest.mark.slow),
        pytest.param("b'1' * 10**8", marks=pytest.mark.slow),
    ],
)
def test_a_garbled_verdict_costs_only_its_sender(tmp_path, line):
    find = "(p,) = (o for o in __import__('gc').get_objects() if type(o).__name__ == 'Parent')"
    save(tmp_path / "class" / "a", 2, answer_after(f"{find}\np.write({line} + b'\\n')"))
    save(tmp_path / "class" / "b", 2)
    marks = grade(tmp_path)
    assert (marks["a"]["failed"], marks["b"]["passed"]) == ("1", "1")
    assert marks["a"]["feedback"].isprintable()


def test_without_a_sandbox_only_unconfined_marking_and_check_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "obstacle", lambda: "that needs Linux")
    monkeypatch.setattr(sandbox, "environment", None)
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "class" / "a", 2)
    for arguments in ["grade", "class"], ["tournament", "class", "KArmed-v0"]:
        message = command(*arguments, confine=True).stderr
        assert ("needs Linux" in message, "--unconfined" in message) == (True, True)
    assert not list(tmp_path.glob("*.csv"))
    assert grade(tmp_path, "--unconfined")["a"]["passed"] == "1"
    assert "1 passed" in command("check", path).stdout


@CONFINED
def test_the_readable_tests_must_not_lie_around_the_class(tmp_path):
    save(tmp_path / "class" / "a", 13, DOUBLE, "ex13_double.py")
    options = "--extra", own_exercise(tmp_path), "--out", tmp_path / "marks.csv"
    assert "a folder of their own" in refusal("grade", tmp_path / "class", *options)
