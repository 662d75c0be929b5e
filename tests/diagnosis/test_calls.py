"""How `diagnose` calls a function, and its command."""

import subprocess
import sys
import textwrap
from functools import partial

import pytest
from typer.testing import CliRunner

from gym_bandits import diagnose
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
    assert "made 0 pulls" in str(report)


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

    with pytest.raises(RuntimeError, match=r"two_states failed on the probe 'credit'") as caught:
        diagnose(two_states, 1000)
    assert caught.value.__cause__.__traceback__ is not None
    assert "too many states" in str(caught.value)


def test_a_function_without_gamma_is_refused():
    with pytest.raises(TypeError, match=r"train\(env, seed, gamma\)"):
        diagnose(lambda env, seed: None)


def test_progress_names_the_probe(capsys):
    diagnose(q_learning, 500, progress=True)
    assert "2/8 observation" in capsys.readouterr().err


def test_the_reports_snippet_shows_the_failure():
    import gymnasium

    import gym_bandits

    snippet = textwrap.dedent(str(diagnose(undiscounted)).split("your function:\n")[1])
    scope = {"gymnasium": gymnasium, "gym_bandits": gym_bandits, "train": undiscounted}
    exec("import functools\n" + snippet, scope)
    broken, right = scope["learner"], partial(q_learning, gamma=0.5)
    results = gym_bandits.compare(scope["env"], {"a": broken, "b": right}, runs=2, horizon=3000)
    assert results["a"].total_regret.min() > 3 * results["b"].total_regret.max()


@pytest.mark.parametrize(
    ("body", "code", "shown"),
    [
        ("q_learning(env, seed, gamma)", 0, "passed all 8 probes"),
        ("q_learning(env, seed, 0)", 1, "failed the probe 'credit'"),
        ("pass", 1, "Undecided"),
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
