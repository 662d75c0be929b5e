import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_bandits import Results, Sweep, compare
from gym_bandits.agents import UCB, Greedy, LinUCB, PerContext
from gym_bandits.cli import app, experiments
from gym_bandits.lessons import catalogue
from tests.problems import own
from tests.support import AGENT_CLASSES, IDS, assert_same_numbers, python

MINE = """
from gym_bandits.agents import Agent

class Mine(Agent):
    def __init__(self, arm=1):
        self.arm = arm

    def act(self, obs, rng):
        return 3 // self.arm
"""
SMALL = "--runs", "3", "--horizon", "20", "--no-compiled"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_users_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


def succeeds(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def fails(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert isinstance(result.exception, SystemExit)  # and so no traceback
    assert result.exit_code != 0
    return result.stderr


def test_list_shows_everything():
    listed = {line.split()[0] for line in succeeds("list").splitlines()}
    assert listed >= {*IDS, *(cls.__name__ for cls in AGENT_CLASSES), *catalogue.lessons()}


@pytest.mark.parametrize(
    ("format", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_figure_writes_a_picture_and_its_table(format, magic):
    succeeds("figure", "2.2", "--out", "a/b", "--runs", "4", "--seed", "3", "--format", format)
    assert Path(f"a/b/2.2.{format.lower()}").read_bytes().startswith(magic)
    pd.testing.assert_frame_equal(
        pd.read_csv("a/b/2.2.csv"), catalogue.figure("2.2", runs=4, seed=3)[1]
    )


def test_all_draws_every_figure(monkeypatch):
    few = {name: catalogue.lessons()[name] for name in ("2.1", "step-sizes")}
    monkeypatch.setattr(catalogue, "lessons", lambda: few)
    assert succeeds("figure", "all", "--runs", "2").split() == [
        "2.1.png",
        "2.1.csv",
        "step-sizes.png",
        "step-sizes.csv",
    ]


def test_run_equals_compare_and_show_reopens_it():
    agents = "--agent", "UCB(c=1)", "--agent", "PerContext(Greedy(initial=-2))"
    settings = (
        "--set",
        "means=[[0, 1], [1, 0.5]]",
        "--set",
        "rewards=bernoulli",
        "--set",
        "resample=true",
    )
    outputs = (
        "--save",
        "r.npz",
        "--plot",
        "r.svg",
        "--checkpoint",
        "c.npz",
        "--seed",
        "4",
        "--paired",
    )
    printed = succeeds("run", "Contextual-v0", *agents, *settings, *SMALL, *outputs)
    env = gym.make("Contextual-v0", means=[[0, 1], [1, 0.5]], rewards="bernoulli", resample=True)
    expected = compare(
        env, [UCB(1), PerContext(Greedy(initial=-2))], runs=3, horizon=20, seed=4, compiled=False
    )
    assert_same_numbers(Results.load("r.npz"), expected)
    assert "p_holm" in printed
    assert succeeds("show", "r.npz", "--paired", "--plot", "again.png", "--log") == printed
    assert {"r.svg", "again.png", "c.npz"} <= set(os.listdir())


@pytest.mark.parametrize(("call", "rate"), [("Tiring", 0.99), ("Tiring(rate=0.5)", 0.5)])
def test_a_users_problem(call, rate):
    Path("rules.py").write_text(Path(own.__file__).read_text())
    arguments = "run", "CustomBandit-v0", "--agent", "UCB", *SMALL, "--save", "r.npz", "--set"
    succeeds(*arguments, f"problem=rules.py:{call}")
    env = gym.make("CustomBandit-v0", problem=own.Tiring(rate))
    assert_same_numbers(Results.load("r.npz"), compare(env, [UCB()], runs=3, horizon=20))
    succeeds(*arguments[:-1], "--grid", f"problem=['rules.py:{call}']")
    expected = compare(env, {"UCB()": UCB()}, runs=3, horizon=20)  # one name for all points
    assert_same_numbers(Sweep.load("r.npz").results(), expected)
    assert "Did you mean 'Tiring'?" in fails(*arguments, "problem=rules.py:tiring")
    assert "Did you mean 'rate'?" in fails(*arguments, "problem=rules.py:Tiring(rat=1)")
    assert "Name a file and a class" in fails(*arguments, "problem=rules.py")
    assert "mine.py has no subclass" in fails(*arguments, "problem=mine.py:Mine")
    assert "needs problem=" in fails(*arguments, "noise=1")


def test_the_horizon_is_meta_bandits_own():
    succeeds("run", "MetaBandit-v0", "--agent", "Gittins()", *SMALL, "--save", "r.npz")
    assert Results.load("r.npz").horizon == 20


def test_a_users_class_runs_here_and_in_other_processes():
    arguments = (
        "run",
        "KArmed-v0",
        "--agent",
        "mine.py:Mine",
        "--agent",
        "mine.py:PerContext(Mine(arm=3))",
        *SMALL,
    )
    printed = succeeds(*arguments, "--save", "r.npz")
    assert [outcome.pulls.argmax() for outcome in Results.load("r.npz").values()] == [3, 1]
    assert succeeds(*arguments, "--processes", "--workers", "2") == printed


def test_a_dask_scheduler():
    distributed = pytest.importorskip("distributed")
    arguments = "run", "KArmed-v0", "--agent", "mine.py:Mine", *SMALL
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert succeeds(*arguments, "--scheduler", cluster.scheduler_address) == succeeds(
            *arguments
        )


def test_a_file_of_data():
    rows = [f"{i % 7},{i % 3}5;{'ab'[i % 7 > 2]}" for i in range(30)]
    Path("my data.csv").write_text("\n".join(["size;2024", *rows]))
    settings = "--set", "data=my data.csv", "--set", "label=2024"
    succeeds("run", "Contextual-v0", "--agent", "LinUCB", *settings, *SMALL, "--save", "r.npz")
    env = gym.make("Contextual-v0", data="my data.csv", label="2024")
    assert_same_numbers(
        Results.load("r.npz"), compare(env, [LinUCB()], runs=3, horizon=20, compiled=False)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("figure 2,2", "Did you mean '2.2'"),
        ("run KArmd-v0 --agent UCB", "Did you mean 'KArmed-v0'"),
        ("run KArmed-v0 --agent ucb", "Did you mean 'UCB'"),
        ("run KArmed-v0 --agent EpsilonGreedy(eps=1)", "Did you mean 'epsilon'"),
        ("run KArmed-v0 --agent UCB(c=-1)", "at least 0"),
        ("run KArmed-v0 --agent UCB(", "Cannot read"),
        ("run KArmed-v0 --agent UCB(c=2**0.5)", "never evaluated"),
        ("run KArmed-v0 --agent UCB(c=open('made','w'))", "'open' is not an agent"),
        ("run KArmed-v0 --agent UCB(c=[open('made','w')])", "never evaluated"),
        ("run KArmed-v0 --agent BetaThompson", "Use GaussianThompson"),
        ("run KArmed-v0 --agent mine.py", "mine.py:Mine"),
        ("run KArmed-v0 --agent mine.py:Mien", "Did you mean 'Mine'"),
        ("run KArmed-v0 --agent yours.py:Mine", "no file yours.py"),
        ("run KArmed-v0 --agent mine.py:Mine(0)", "by zero\n  mine.py, line 9"),
        ("run KArmed-v0 --agent UCB --set arms=3", "Did you mean 'n_arms'"),
        ("run KArmed-v0 --agent UCB --set n_arms", "NAME=VALUE"),
        ("run KArmed-v0 --agent UCB --set means=[1,", "no Python literal"),
        ("run KArmed-v0 --agent UCB --set n_arms=open('made','w')", "whole number"),
        ("show mine.py", "damaged"),
        ("show missing.npz", "missing.npz"),
        ("rn", "run"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    assert message in fails(*arguments.split())
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run KArmed-v0 --agent UCB --save no/r.npz", "no folder"),
        ("run KArmed-v0 --agent UCB --save .", "is a folder"),
        ("run KArmed-v0 --agent UCB --plot r.txt", ".png"),
        ("run KArmed-v0 --agent UCB --save r.npz --checkpoint r.npz", "of their own"),
        ("figure 2.2 --out mine.py/figures", "Cannot write"),
    ],
)
def test_a_bad_output_is_reported_before_the_work(monkeypatch, arguments, message):
    for module, name in (experiments, "compare"), (catalogue, "figure"):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("the work started"))
    assert message in fails(*arguments.split())


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [("list", b"EpsilonGreedy"), ("show r.npz --paired", rb"Minus \u03b5"), ("exercises ε", b"b5")],
)
def test_python_m_works_even_where_the_output_has_no_greek(arguments, printed):
    compare("KArmed-v0", {"ε": UCB(), "α": UCB()}, runs=2, horizon=2, compiled=False).save("r.npz")
    command = [sys.executable, "-m", "gym_bandits", *arguments.split()]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (done.returncode, printed in done.stdout) == (0, True)


def test_help_loads_nothing_slow():
    loaded = python("""
        import sys
        from gym_bandits.cli import app
        app(["--help"], standalone_mode=False)
        print(*sys.modules)
    """).split()
    assert "Commands:" in loaded
    assert not {"numba", "scipy", "pandas", "matplotlib", "rich"} & set(loaded)


def test_a_grid_is_run_saved_shown_and_resumed():
    saved, picture = "study.npz", "study.svg"
    arguments = ["run", "KArmed-v0", "--agent", "UCB(c=1)", "--agent", "UCB(c=2)", *SMALL]
    arguments += ["--checkpoint", "study", "--paired"]
    arguments += ["--grid", "n_arms=[2, 5]", "--grid", "rewards=[gaussian, 'bernoulli']"]
    printed = succeeds(*arguments, "--save", saved)
    assert "Minus UCB(c=1.0) at n_arms=5, rewards=bernoulli" in printed
    assert succeeds("show", saved, "--paired", "--plot", picture, "--log") == printed
    assert (succeeds(*arguments), Path(picture).exists()) == (printed, True)
    env = gym.make("KArmed-v0", n_arms=5, rewards="bernoulli")
    alone = compare(env, [UCB(1), UCB(2)], runs=3, horizon=20, compiled=False)
    assert_same_numbers(Sweep.load(saved).results(n_arms=5, rewards="bernoulli"), alone)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("n_arms=5", "--grid takes a list"),
        ("n_arms=[2**3]", "--grid takes a list"),
        ("noise=[1, 2]", "--set gives too"),
        ("arms=[2]", "Did you mean 'n_arms'"),
        ("n_arms=[2, 0]", "At n_arms=0: "),
    ],
)
def test_a_bad_grid_is_explained(grid, message):
    arguments = ["run", "KArmed-v0", "--agent", "UCB", "--set", "noise=1", "--grid", grid]
    result = CliRunner().invoke(app, arguments)
    assert (result.exit_code, message in result.output) == (1, True)
