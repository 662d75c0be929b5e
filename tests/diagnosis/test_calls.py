"""How `diagnose` calls a function, and its command."""

import subprocess
import sys
import textwrap
from functools import partial

import pytest
from typer.testing import CliRunner

from gym_bandits import compare, diagnose
from gym_bandits.agents import UCB
from gym_bandits.cli import app
from tests.diagnosis.learners import q_learning
from tests.support import ROOT

CALLS = []


def undiscounted(env, seed, gamma):
    q_learning(env, seed, gamma=1)


def test_one_seed_gives_one_report():
    first, again, other = (diagnose(q_learning, 500, seed).scores for seed in (1, 1, 2))
    assert first == again != other


def test_a_function_that_returns_early_is_judged_on_its_pulls():
    def half(env, seed, gamma):
        env.horizon, whole = env.horizon // 2, env.horizon
        q_learning(env, seed, gamma)
        env.horizon = whole

    report = diagnose(half)
    assert report.passed
    assert set(report.summary()["pulls"]) == {2500}


def test_a_function_that_never_pulls_is_undecided():
    report = diagnose(lambda env, seed, gamma: None)
    assert (report.passed, report.failed) == (False, None)
    assert "on the env that the function is given" in str(report)
    assert "0 of 5,000 pulls" in str(report)
    assert "nan" not in str(report)


def test_a_function_that_ignores_the_horizon_is_not_blamed():
    def brief(env, seed, gamma):
        env.horizon, whole = 1000, env.horizon
        q_learning(env, seed, gamma, step_size=0.01)
        env.horizon = whole

    report = diagnose(brief)
    assert (report.passed, report.failed) == (False, None)
    assert "train for env.horizon" in str(report)
    assert "1,000 of 20,000 pulls" in str(report)


def test_a_log_keeps_one_entry_for_each_training():
    def logging(env, seed, gamma):
        CALLS.append(gamma)
        q_learning(env, seed, gamma)

    assert diagnose(logging).passed
    assert CALLS == [0.5] * 9  # `reward` is trained twice


def test_an_exception_keeps_its_traceback_and_names_the_probe():
    def two_states(env, seed, gamma):
        assert env.observation_space.shape == (2,), "too many states"
        q_learning(env, seed, gamma)

    with pytest.raises(RuntimeError, match="probe 'credit', two_states raised") as caught:
        diagnose(two_states, 1000)
    assert caught.value.__cause__.__traceback__ is not None
    assert "too many states" in str(caught.value)


def test_an_error_before_the_first_pull_describes_the_spaces():
    with pytest.raises(RuntimeError, match=r"(?s)no attribute 'n'.*one-hot.*continuous=True"):
        diagnose(lambda env, seed, gamma: env.observation_space.n)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda env, seed: None, r"takes \(env, seed\)"),
        (UCB(), "loop itself"),
        (UCB, "loop itself"),
    ],
)
def test_what_cannot_be_called_with_gamma_is_refused(given, message):
    with pytest.raises(TypeError, match=rf"train\(env, seed, gamma\).*{message}"):
        diagnose(given)


def test_progress_names_the_probe(capsys):
    diagnose(q_learning, 500, progress=True)
    assert "2/8 observation" in capsys.readouterr().err


def always_right(env, seed, gamma):
    while True:
        env.reset()
        env.step(1)


@pytest.mark.parametrize("train", [undiscounted, always_right])
def test_the_reports_snippet_shows_the_failure(train):
    scope = {"train": train}
    exec(textwrap.dedent(str(diagnose(train)).split("your function:\n")[1]), scope)
    broken, right = scope["learner"], partial(q_learning, gamma=0.5)
    results = compare(scope["env"], {"a": broken, "b": right}, runs=2, horizon=5000)
    # As in the report, only the last quarter counts, since a wrong value takes a while to win.
    late = [each.cumulative_regret[-1] - each.cumulative_regret[3750] for each in results.values()]
    assert late[0] > 3 * late[1]


@pytest.mark.parametrize(
    ("body", "code", "shown"),
    [
        ("q_learning(env, seed, gamma)", 0, "passed all 8 probes"),
        ("q_learning(env, seed, 0)", 1, "failed the probe 'credit'"),
        ("pass", 1, "Undecided"),
        ("raise SystemExit(0)", 1, "called sys.exit(0)"),
        ("1 / 0", 1, "line 3, in train"),
    ],
)
def test_the_command_exits_with_0_only_if_all_pass(tmp_path, body, code, shown):
    (file := tmp_path / "mine.py").write_text(
        f"from tests.diagnosis.learners import q_learning\ndef train(env, seed, gamma):\n    {body}"
    )
    result = CliRunner().invoke(app, ["diagnose", f"{file}:train"])
    assert result.exit_code == code
    assert shown in result.output


def test_neither_diagnose_nor_compare_imports_torch():
    script = """
        import sys
        import gymnasium, gym_bandits
        from tests.diagnosis.learners import q_learning
        gym_bandits.diagnose(q_learning, 500)
        gym_bandits.compare(gymnasium.make("Probe-v0"), [q_learning], runs=2, horizon=50)
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=ROOT, check=True)
