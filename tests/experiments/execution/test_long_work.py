"""Kills, interrupts and other processes. The waits here are deadlines, not speed tests."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import Results, compare
from gym_bandits.agents import UCB, EpsilonGreedy, Greedy, LinUCB
from gym_bandits.experiments.execution import engine as engines
from gym_bandits.experiments.execution import workers as venues
from tests.support import assert_same_numbers, make, python

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

JOB = """
import os, sys, time
from gym_bandits import compare
from gym_bandits.agents import *
from gym_bandits.experiments.execution import checkpoint

checkpoint.SAVE_EVERY = 0

def pause():
    time.sleep(float(os.environ.get("PAUSE", 0)))

class Mine(EpsilonGreedy):
    def reset(self, task):
        super().reset(task)
        print("reset", flush=True)
        pause()

results = compare("KArmed-v0", [UCB(), Mine()], runs=300, horizon=20, checkpoint=sys.argv[1])
results.save(sys.argv[2])
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(path, agent):
    if not path.exists():
        return 0
    with np.load(path) as arrays:
        return int(arrays[f"{agent}.next"])


@posix_only
def test_a_killed_job_resumes_to_the_same_numbers(tmp_path):
    path, out = tmp_path / "job.npz", tmp_path / "out.npz"
    command = [sys.executable, "-c", JOB, path, out]
    done = 0
    for _ in range(2):
        with subprocess.Popen(command, env=os.environ | {"PAUSE": "0.05"}) as job:
            until(lambda before=done: finished(path, 1) > before or job.poll() is not None)
            with pytest.raises(ValueError, match="in use by another job"):
                compare("KArmed-v0", [UCB()], compiled=False, checkpoint=path)
            job.kill()
        done = finished(path, 1)
    assert 0 < done < 300
    again = python(JOB, path, out).count("reset") - (300 - done) - 1  # one checks the pairing
    assert 1 <= again <= 1 + done / 10
    python(JOB, tmp_path / "other.npz", tmp_path / "whole.npz")
    assert_same_numbers(Results.load(out), Results.load(tmp_path / "whole.npz"))

    before = path.read_bytes()
    for edit in ('"PAUSE", 0', '"PAUSE", 0.0'), ("        pause()", "        self.t = 2"):
        refused = subprocess.run([*command[:2], JOB.replace(*edit), path, out], capture_output=True)
        assert b"another version of Mine" in refused.stderr
    assert path.read_bytes() == before
    assert not list(tmp_path.glob(".*"))


@posix_only
@pytest.mark.parametrize("options", ["workers=2", "workers=1", "compiled=False"])
def test_ctrl_c_stops_a_run_that_would_take_hours(options):
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
from gym_bandits import compare
from gym_bandits.agents import UCB
compare("KArmed-v0", [UCB()], runs=2, horizon=10**12, {options}, progress=True)
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as job:
        try:
            assert job.stderr.read(1)  # the bar is up
            job.send_signal(signal.SIGINT)
            assert b"\nKeyboardInterrupt\n" in job.communicate(timeout=60)[1]
            assert job.returncode == -signal.SIGINT
        finally:
            job.kill()


NO_THREADS = """
import _thread, sys
started = []
def refuse(*arguments, **options):
    started.append(arguments)
    raise RuntimeError("can't start new thread")
import threading
_thread.start_new_thread = threading.Thread.start = refuse

from gym_bandits import compare
from gym_bandits.agents import UCB
from gym_bandits.experiments.execution import schedule

class Waits(UCB):
    thread_safe = True

schedule.BAR_AFTER = 0
results = compare(
    "KArmed-v0", [UCB(), Waits()], runs=3, workers=1, progress=True, checkpoint=sys.argv[1]
)
print(started, [outcome.compiled for outcome in results.values()])
"""


def test_one_worker_starts_no_thread(tmp_path):
    assert python(NO_THREADS, tmp_path / "job.npz").strip() == "[] [True, False]"


@pytest.mark.parametrize("compiled", [None, False])
def test_a_run_that_pauses_within_a_point_of_its_curve_keeps_its_numbers(compiled):
    options = {"runs": 2, "horizon": 10_003, "compiled": compiled}
    with ThreadPoolExecutor(1) as pool:
        unbroken = compare("KArmed-v0", [UCB()], executor=pool, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(venues, "SLICE_SECONDS", 0)  # so that every pull is a slice
        assert_same_numbers(compare("KArmed-v0", [UCB()], workers=1, **options), unbroken)


POOL = """
import multiprocessing, os, signal, sys
from concurrent.futures import ProcessPoolExecutor
from gym_bandits import compare
from gym_bandits.agents import UCB

class Loud(UCB):
    def update(self, obs, action, reward):
        if self.counts.sum() == 0:
            os.write(1, b"!")
        super().update(obs, action, reward)

def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        compare("KArmed-v0", [Loud()], runs=8, horizon=10**12, executor=pool)
"""


@posix_only
@pytest.mark.parametrize("send", ["killpg", "kill"])  # as a terminal does, and a notebook may
def test_one_ctrl_c_stops_a_process_pool(tmp_path, send):
    (script := tmp_path / "job.py").write_text(f'{POOL}\nif __name__ == "__main__": main()')
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, script], env=environment, **pipes) as job:
        try:
            assert job.stdout.read(1)  # a run is under way
            getattr(os, send)(job.pid, signal.SIGINT)
            assert job.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)
    assert os.listdir(tmp_path) == ["job.py"]


def test_a_missing_main_guard_is_named(tmp_path):
    (script := tmp_path / "job.py").write_text(f"{POOL}\nmain()")
    errors = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    assert re.search('BrokenProcessPool: .* under `if __name__ == "__main__":`', errors)


class Recording(Executor):
    """Works at once, and keeps each call as Dask would to make its key."""

    def __init__(self):
        self.calls = []

    def submit(self, function, *arguments):
        self.calls.append((function, *arguments))
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_no_two_tasks_are_equal(monkeypatch):
    monkeypatch.setattr(venues, "SMALL", 0)  # so that tasks are also sent again
    executor = Recording()
    for _ in range(2):
        compare("KArmed-v0", [UCB()], runs=3, horizon=5, compiled=False, executor=executor)
    assert len(set(executor.calls)) == len(executor.calls) > 1


def test_a_process_pool_takes_a_class_without_a_file_and_a_large_table():
    class Local(Greedy):
        def update(self, obs, action, reward):
            super().update(obs, action, -reward)

    rows = np.random.default_rng(0).normal(size=(20_000, 3))
    env = gym.make("Contextual-v0", data=(rows, rows.argmax(axis=1)))
    assert rows.nbytes / 2 > venues.SMALL
    options = {"agents": [Local(), LinUCB()], "runs": 4, "horizon": 50, "compiled": False}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_same_numbers(compare(env, executor=pool, **options), compare(env, **options))


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_numbers():
    distributed = pytest.importorskip("distributed")

    class Slow(EpsilonGreedy):
        def reset(self, task):
            super().reset(task)
            if client_pid != os.getpid():
                time.sleep(0.1)

    client_pid = os.getpid()
    options = {"agents": [UCB(), Slow()], "runs": 100, "horizon": 100}
    expected = compare(make("gaussian"), **options)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(**settings, dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            until(
                lambda: (
                    all(client.processing().values())
                    and sum(map(len, client.processing().values())) > 3
                )
            )
            killed.append(next(iter(pids.values())))
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        got = compare(make("gaussian"), executor=client.get_executor(), **options)
        assert killed
        assert killed[0] not in client.run(os.getpid).values()
        killer.join()
    assert_same_numbers(got, expected)


def test_runs_share_a_table_of_data():
    from gym_bandits.envs.inspection import env_and_task
    from gym_bandits.experiments.execution.compiled_engine import CompiledEngine

    rows = np.random.default_rng(0).normal(size=(20_000, 3))
    env, task = env_and_task(gym.make("Contextual-v0", data=(rows, rows.argmax(axis=1))), None)
    table = env.unwrapped._problem.features
    for wrapped in env, gym.Wrapper(env):
        engine = engines.Engine("", wrapped, LinUCB(), task, 0, True)
        with engine.begun(np.ones((2, 4), np.uint64)) as loop:
            assert loop.world.env.unwrapped._problem.features is table
    assert (
        CompiledEngine("", env, LinUCB(), task, 0, True).first_run().native.memory.nbytes
        < table.nbytes / 50
    )
