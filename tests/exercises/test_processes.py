"""Code that misbehaves gets a short message, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from gym_bandits.exercises import running
from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.running import Entry, run_checks
from gym_bandits.exercises.verdict import Verdict
from tests.exercises.solutions.kit import edited, save, solution

COUNT = "self.counts[action] += 1"
LINE = solution(2).splitlines().index(f"        {COUNT}") + 1
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def in_update(code):
    return edited(2, COUNT, code.replace("\n", "\n        "))


# A source, and words of its verdict.
BROKEN = {
    "syntax": (in_update("if reward"), f"line {LINE}: `if reward`"),
    "exception": (in_update("1 / 0"), f"by zero) at ex02_sample_averages.py, line {LINE}: `1 / 0`"),
    "exit": (in_update("import sys; sys.exit(0)"), "exits Python", f"line {LINE}"),
    "input": (in_update("input('Reward? ')"), "input()", f"line {LINE}"),
    "interrupt": (in_update("raise KeyboardInterrupt"), "KeyboardInterrupt", f"line {LINE}"),
    "recursion": (in_update("self.update(obs, action, reward)"), "calls itself", f"line {LINE}"),
    "long message": (in_update("raise ValueError('word ' * 10**6)"), "word ...", f"line {LINE}"),
    "loop": (in_update("while True: pass"), "endless loop", f"line {LINE}", "arm 0 paid 1.5"),
    "loop at import": (
        "class MySampleAverage:\n    while True: pass",
        "endless loop",
        "line 2",
        "a definition",
    ),
    "loop in C": (in_update("sum(range(10**15))"), "endless loop", f"line {LINE}"),
    "sleep": (in_update("import time; time.sleep(10**6)"), "sleeps", f"line {LINE}"),
    "slow": (in_update(f"sum(range(3 * 10**6)); {COUNT}"), "too slow"),
    "swallowing": (
        in_update("while True:\n    try: input()\n    except BaseException: pass"),
        "endless loop",
    ),
    "printing": (
        in_update("import sys\nwhile True: print('x' * 999); print('y', file=sys.stderr)"),
        "endless loop",
        f"line {LINE + 1}",
    ),
    "hard exit": (in_update("import os; os._exit(0)"), "stopped abruptly (exit code 0)"),
    "crash": (in_update("import os; os.abort()"), "stopped abruptly", f"line {LINE}"),
    "empty": ("", "a definition of MySampleAverage"),
    "pasted": ("x =\u00a01", "U+00A0", "line 1", "Type this line again"),
    "null bytes": ("x = 1\0", "null bytes" if sys.version_info < (3, 14) else "encoding UTF-8"),
}
if sys.platform == "linux":
    BROKEN["one big array"] = in_update("np.ones(10**9)"), "out of memory", f"line {LINE}"
    hog = "self.all = []\nwhile True: self.all.append(bytearray(10**7))"
    BROKEN["growing list"] = in_update(hog), "out of memory", f"line {LINE + 1}"


def first(code):
    """A right answer whose class needs a helper that runs `code`."""
    helper = f"def helper():\n{textwrap.indent(code, '    ')}\n"
    return f"{helper}{solution(2)}\nMySampleAverage.x = helper()"


def run(folder, sources, seconds=2.0):
    paths = [save(folder / f"équipe {i}", 2, source) for i, source in enumerate(sources)]
    return run_checks([Entry(EXERCISES[1], path) for path in paths], seconds, 400)


QUICK = "exception", "loop", "hard exit", "growing list"  # one of each way to end a check


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in BROKEN]
)
def test_broken_code_gets_a_short_message(tmp_path, name):
    source, *expected = BROKEN[name]
    is_stuck = expected[0] in ("endless loop", "sleeps", "too slow")
    (verdict,) = run(tmp_path, [source], 0.3 if is_stuck else 10)
    text = " ".join(part for _, part in verdict.details())
    assert verdict.status == "failed"
    assert all(words in text for words in expected), text
    assert len(text) < 500


@pytest.mark.slow
def test_broken_code_does_not_stop_the_next_check(tmp_path):
    names = "exit", "interrupt", "hard exit", "crash"  # enough to keep every worker busy
    sources = [*(BROKEN[name][0] for name in names), solution(2)]
    assert run(tmp_path, sources, seconds=10)[-1].status == "passed"


@pytest.mark.slow
def test_a_slow_sampler_is_told_what_is_fast(tmp_path):
    frozen = "np.array([stats.beta(*ab).rvs(random_state=rng) for ab in zip(self.a, self.b)])"
    source = "from scipy import stats\n" + edited(12, "rng.beta(self.a, self.b)", frozen)
    (verdict,) = run_checks([Entry(EXERCISES[11], save(tmp_path, 12, source))], 0.2, 1024)
    assert "rng.beta" in verdict.hint, verdict


@pytest.mark.slow
def test_numpy_in_a_loop_does_not_starve_the_watcher(tmp_path):
    """Only the watcher can name the case. The timer that stands in for it cannot."""
    loop = "rng = np.random.default_rng(0)\nwhile True: sum(range(3000)); rng.random(2)"
    (verdict,) = run(tmp_path, [in_update(loop)], seconds=0.3)
    assert "arm 0 paid 1.5" in verdict.case, verdict


def test_harmless_habits_pass_and_leave_no_litter(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "équipe 0", 2, "ONE = 1", "helper.py")
    save(tmp_path / "équipe 0", 2, "raise SystemExit", "statistics.py")
    habits = (
        "import statistics, threading, time\nfrom helper import ONE\nprint('ε')\nbreakpoint()\n"
        "open('notes.txt', 'w').close()\nthreading.Thread(target=time.sleep, args=[99]).start()\n"
    )
    (verdict,) = run(tmp_path, [first(habits)])
    assert verdict.status == "passed"
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".py"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_slow_library_is_not_the_students_fault(tmp_path, monkeypatch):
    save(tmp_path / "site", 2, "import time; time.sleep(1.5)", "heavy.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    assert run(tmp_path, [first("import heavy")], seconds=0.5)[0].status == "passed"


@LINUX
@pytest.mark.slow
def test_time_without_the_cpu_does_not_count(tmp_path):
    """The worker sleeps, and is then held up as on a busy machine, each beyond all CPU limits."""
    pauses = (
        "import os, time\ntime.sleep(1.7)\n"
        "os.system(f'kill -STOP {os.getpid()}; sleep 1.7; kill -CONT {os.getpid()}')\n"
    )
    assert run(tmp_path, [first(pauses)], seconds=0.3) == [Verdict("passed")]


def test_a_check_ends_at_its_timeout_whatever_its_other_limits(tmp_path):
    path = save(tmp_path, 2, first("import time; time.sleep(10**6)"))
    (verdict,) = run_checks([Entry(EXERCISES[1], path)], 3600, 400, timeout=1)
    assert verdict.got.startswith("Still running after 1 s")


def test_a_broken_installation_is_not_blamed_on_the_student(tmp_path, monkeypatch):
    save(tmp_path / "site", 2, "raise ImportError('no such library')", "numpy.py")
    monkeypatch.setitem(running.ENVIRONMENT, "PYTHONPATH", str(tmp_path / "site"))
    with pytest.raises(OSError, match=r"(?s)could not start.*no such library"):
        run(tmp_path, [solution(2)])


def spawner(record):
    """Code that starts a child of its own, and notes both process IDs."""
    return (
        "import os, pathlib, subprocess, sys, time\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(120)'])\n"
        f"pathlib.Path({str(record)!r}).write_text(f'{{os.getpid()}} {{child.pid}}')\n"
    )


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def all_ended(record):
    for pid in record.read_text().split():
        try:
            with open(f"/proc/{pid}/stat") as stat:
                if stat.read().rpartition(")")[2].split()[0] != "Z":
                    return False
        except (FileNotFoundError, ProcessLookupError):
            pass
    return True


@LINUX
def test_a_students_child_ends_with_the_check(tmp_path):
    record = tmp_path / "pids"
    assert run(tmp_path, [first(spawner(record))])[0].status == "passed"
    assert eventually(lambda: all_ended(record))


@LINUX
@pytest.mark.parametrize("name", [pytest.param("SIGINT", marks=pytest.mark.slow), "SIGKILL"])
def test_no_process_outlives_the_command(tmp_path, name):
    record = tmp_path / "pids"
    path = save(tmp_path, 2, first(spawner(record) + "time.sleep(120)"))
    script = (
        "import signal, sys, pathlib\nfrom gym_bandits.cli.teaching import check\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "check(pathlib.Path(sys.argv[1]), seconds=100)"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script, path], env=environment) as command:
        try:
            assert eventually(lambda: record.exists() and record.read_text())
            assert not all_ended(record)
        finally:
            command.send_signal(getattr(signal, name))
    assert eventually(lambda: all_ended(record))
