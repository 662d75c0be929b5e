"""Slips that many students make, and answers that work only on small problems."""

import sys

import pytest

from gym_bandits.exercises.catalogue import EXERCISES
from gym_bandits.exercises.checks.submission import Submission
from gym_bandits.exercises.judging import judge
from tests.exercises.solutions.kit import edited, save, solution
from tests.exercises.solutions.mistakes import COUNT, DRAW, EXPLORE, REGRET, SAMPLE, TIES

SLOW = pytest.mark.slow
VERSION = "Python {}.{}".format(*sys.version_info)


def failure(folder, number, *edits):
    path = save(folder, number, edited(number, *edits))
    verdict = judge(EXERCISES[number - 1], Submission(path))
    assert verdict.status == "failed"
    return verdict


@pytest.mark.parametrize("means", ["env.means", "env.env.means", "[0] * env.n_arms"])
def test_a_missing_unwrapped_is_named(tmp_path, means):
    verdict = failure(tmp_path, 1, "env.unwrapped.means", means)
    assert verdict.got.startswith("AttributeError (the env has no attribute")
    assert "env.unwrapped.means" in verdict.hint


@pytest.mark.parametrize(
    ("number", "old", "new"),
    [
        (3, "rng.random()", "rng.random"),
        (3, "rng.random() < self.epsilon", "1 - rng.random > 1 - self.epsilon"),
        (3, TIES, "self.values.argmax"),
        (1, "means.max()", "means.max"),
    ],
)
def test_a_function_that_is_not_called_is_named(tmp_path, number, old, new):
    assert "without being called" in failure(tmp_path, number, old, new).hint


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("number", "old", "new"),
    [
        *((number, "[action]", "[obs]") for number in (2, 3, 4, 5, 6, 7, 9, 10, 12)),
        (1, "means[arm]", "means[obs]"),
        (2, COUNT, "self.counts[obs] += 1"),
        (2, "- self.values[action]", "- self.values[obs]"),
        (8, "pair = obs, action", "pair = obs, obs"),
        (11, "int(action", "int(obs"),
    ],
)
def test_obs_in_place_of_action_is_named(tmp_path, number, old, new):
    hint = failure(tmp_path, number, old, new).hint
    assert "`obs`" in hint


def test_no_code_is_replayed_without_the_memory_limit(tmp_path):
    slip = "self.counts[obs] += 1; log.append('run'); 1 / int(self.counts[action])"
    work = Submission(save(tmp_path, 2, "log = []\n" + edited(2, COUNT, slip)))
    work.lift_memory_limit = lambda: work.names["log"].append("lifted")
    assert "`obs`" in judge(EXERCISES[1], work).hint
    assert work.names["log"][-1] == "lifted"


def test_a_harmless_use_of_obs_is_not_blamed(tmp_path):
    by_t = "/ self.counts[action]", "/ (self.counts.sum() + obs)"
    assert "divides by t" in failure(tmp_path, 2, *by_t).hint


@pytest.mark.parametrize(
    ("number", "old", "new"),
    [
        (1, REGRET, "means[-10:].max() - means[arm]"),
        (1, "while True", "for _ in range(1000)"),
        (2, COUNT, f"action %= 10; {COUNT}"),
        (3, EXPLORE, "rng.integers(min(10, len(self.values)))"),
        (4, "self.values[action] +=", "self.values[action % 10] +="),
        pytest.param(
            5, TIES, "rng.choice(np.flatnonzero(self.values == self.values.max())[:10])", marks=SLOW
        ),
        pytest.param(6, "task.n_arms", "min(task.n_arms, 10)", marks=SLOW),
        (9, "self.values.argmax()", "self.values[:10].argmax()"),
        (10, "np.arange(task.n_arms)", "np.arange(task.n_arms)[:10]"),
        (11, "int(action * self.k)", "min(int(action * self.k), 99)"),
        pytest.param(12, SAMPLE, "rng.beta(self.a, self.b)[:10].argmax()", marks=SLOW),
        pytest.param(3, EXPLORE, "rng.integers(min(100, len(self.values)))", marks=SLOW),
        pytest.param(7, DRAW, f"{DRAW} % 10", marks=SLOW),
        pytest.param(8, "rng.integers(len(row))", "rng.integers(len(row[:10]))", marks=SLOW),
        pytest.param(8, "pair = obs, action", "pair = obs % 10, action", marks=SLOW),
    ],
)
def test_an_answer_for_small_problems_only_fails(tmp_path, number, old, new):
    assert "120" in failure(tmp_path, number, old, new).case


@pytest.mark.parametrize(
    "line", ["x = = 1", "from typing import from_the_future", "import math; math.from_the_future"]
)
def test_what_a_newer_python_may_accept_names_the_version(tmp_path, line):
    assert VERSION in failure(tmp_path, 2, COUNT, line).hint


def test_nested_quotes_in_an_f_string_pass_or_are_explained(tmp_path):
    path = save(tmp_path, 2, solution(2) + 'text = f"{ {"a": 1}["a"] }"\n')
    verdict = judge(EXERCISES[1], Submission(path))
    if sys.version_info >= (3, 12):
        assert verdict.status == "passed"
    else:
        assert VERSION in verdict.hint
        assert "Before 3.12" in verdict.hint


def test_an_ordinary_syntax_error_is_first_called_a_slip(tmp_path):
    assert failure(tmp_path, 2, COUNT, "self.t = 1 +").hint.startswith("Look for a slip")
