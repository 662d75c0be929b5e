"""Right solutions pass, and each wrong one is told what is wrong with it."""

import re
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.stats import binom

from gym_bandits.agents import Task
from gym_bandits.exercises.catalogue import EXERCISES, TEMPLATES, select
from gym_bandits.exercises.checks import trial
from gym_bandits.exercises.checks.submission import Submission, contrast
from gym_bandits.exercises.judging import judge
from gym_bandits.exercises.tournament import Player
from gym_bandits.exercises.verdict import Verdict
from tests.exercises.solutions.kit import STYLES, edited, own_exercise, save, solution
from tests.exercises.solutions.mistakes import BY_T, MEAN, MISTAKES
from tests.exercises.solutions.subtler import SUBTLER

NUMBERS = range(1, 13)
SAMPLED = 3, 5, 6, 7, 8, 12  # their checks call `act` thousands of times
SLOW = pytest.mark.slow
MAIN = 'if __name__ == "__main__":'


@pytest.fixture
def verdict_on(tmp_path):
    return lambda n, source: judge(EXERCISES[n - 1], Submission(save(tmp_path, n, source)))


@pytest.mark.parametrize("style", ["arrays", pytest.param("lists", marks=SLOW)])
@pytest.mark.parametrize("number", NUMBERS)
def test_correct_solutions_pass(verdict_on, number, style):
    assert verdict_on(number, solution(number, style)) == Verdict("passed")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("number", "words", "edits"),
    [
        pytest.param(number, words, edits, id=f"{number}-{words}", marks=marks)
        for number in NUMBERS
        for mistakes, marks in [
            (MISTAKES[number][:4], []),
            (MISTAKES[number][4:] + SUBTLER[number], SLOW if number in SAMPLED else []),
        ]
        for words, *edits in mistakes
    ],
)
def test_a_mistake_gets_its_own_diagnosis(verdict_on, number, words, edits):
    verdict = verdict_on(number, edited(number, *edits))
    assert words in verdict.hint, verdict
    assert verdict.status == "failed"
    assert verdict.case
    assert verdict.got
    assert verdict.got != verdict.expected


@pytest.mark.parametrize("number", [3, *NUMBERS[4:]])  # in the others, `act` is given
def test_always_pulling_arm_0_passes_no_exercise(verdict_on, number):
    source, changed = re.subn(
        r"(    def act\(.*\n)", r"\1        return 0\n", solution(number, "arrays")
    )
    assert changed
    assert verdict_on(number, source).status == "failed"


def test_a_step_loop_that_always_pulls_arm_0_fails(verdict_on):
    source, changed = re.subn(r"env\.step\(\w+\)", "env.step(0)", solution(1))
    assert changed
    assert verdict_on(1, source).status == "failed"


@pytest.mark.parametrize("t", ["self.acted + 1", "self.acted - 1"])
def test_ucb_must_act_on_the_t_of_its_scores(verdict_on, t):
    source = solution(6, "lists").replace("bounds(self.acted)", f"bounds({t})")
    assert "another t" in verdict_on(6, source).hint


@pytest.mark.parametrize(
    ("line", "words"),
    [("t = 0; math.log(t)", "The first t"), ("raise ValueError", "valid case"), ("1 / 0", "pull")],
)
def test_our_exercises_hints_reach_no_other(tmp_path, verdict_on, line, words):
    source = f"import math\ndef double(*_):\n    {line}\nMySampleAverage = double"
    assert words in verdict_on(2, source).hint
    (own,) = select("13", own_exercise(tmp_path / "mine"))
    entry = f"import math\nclass Mine:\n    def __init__(self):\n        {line}\n    act = None"
    for other, text in (own, source), (Player(Task(2), is_masked=False), entry):
        work = Submission(save(tmp_path, 2, text, f"{other.stem}.py"))
        work.receive = lambda: ("reset", 0, np.ones(4, np.uint64))
        verdict = judge(other, work)
        assert (line in verdict.got, words in verdict.hint) == (True, False), verdict


@pytest.mark.parametrize("draw", ["rng.integers(min(K, 119))", "rng.integers(K) % 119"])
def test_exploring_must_reach_the_last_of_many_arms(verdict_on, draw):
    source = edited(3, "rng.integers(len(self.values))", draw.replace("K", "len(self.values)"))
    assert verdict_on(3, source).got.startswith("never arm 119")


def test_a_failure_shows_the_smallest_case(verdict_on):
    assert verdict_on(2, edited(2, MEAN, BY_T)) == Verdict(
        "failed",
        case="MySampleAverage(), 2 arms; arm 0 paid 1, arm 1 paid 4",
        expected="scores [1, 4]",
        got="scores [1, 2]",
        hint="Your average divides by t, not by this arm's count.",
    )


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.topic)
def test_a_template_is_not_started(verdict_on, exercise):
    verdict = verdict_on(exercise.number, exercise.template().decode("ascii"))
    assert verdict.status == "not started"
    assert "still raises NotImplementedError, on line" in verdict.note


def test_update_is_judged_before_act_is_written(verdict_on):
    stub = "if rng.random()", "raise NotImplementedError\n        if rng.random()"
    assert "`act` still raises" in verdict_on(3, edited(3, *stub)).note
    assert "divides by t" in verdict_on(3, edited(3, *stub, MEAN, BY_T)).hint


@pytest.mark.parametrize("draws", [trial.DRAWS, trial.MANY_DRAWS])
@pytest.mark.parametrize("share", [0.004, 0.0455, 0.1, 1 / 6, 0.269, 1 / 3, 0.5, 0.7, 91 / 102])
def test_the_tolerance_keeps_its_promise(share, draws):
    counts = np.arange(draws + 1)
    rejected = np.abs(counts / draws - share) > trial.tolerance(np.array(share), draws)
    assert 0 < binom.pmf(counts[rejected], draws, share).sum() < trial.RISK


@pytest.mark.parametrize(
    ("expected", "got", "ends"),
    [
        ([1] * 40, [1] * 39 + [2], ("with 1 at index 39", "with 2 at index 39")),
        ([1] * 40, [1] * 41, ("(40 in all)", "(41 in all)")),
        (np.eye(20)[:, :2], np.eye(20)[:, [0, 1]] + np.eye(20)[:, [19]], ("19, 0", "19, 0")),
        ([0.0, 1.0], [0.0, 1.001], ("[0, 1]", "[0, 1.001]")),
    ],
)
def test_shortened_values_show_where_they_differ(expected, got, ends):
    first, second = contrast(expected, got)
    assert first != second
    assert (first.endswith(ends[0]), second.endswith(ends[1])) == (True, True), (first, second)


def test_a_late_difference_reaches_the_verdict(verdict_on):
    late = "return self.chosen", "return self.chosen ^ (self.counts.sum() == 30)"
    verdict = verdict_on(9, edited(9, *late))
    assert "with 0 at index 28" in verdict.expected
    assert "with 1 at index 28" in verdict.got


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.topic)
def test_a_stub_imports_the_modules_that_it_mentions(exercise):
    names = runpy.run_path(str(TEMPLATES / exercise.filename))
    mentioned = set(re.findall(r"\b(math|np|dataclasses|gym|gymnasium)\.\w", names["__doc__"]))
    assert mentioned <= set(names)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("number", NUMBERS)
def test_correct_solutions_pass_whatever_the_seed(verdict_on, monkeypatch, number, style):
    make = np.random.default_rng
    for salt in range(1, 11):

        def salted(seed, salt=salt):
            return make([salt, seed] if isinstance(seed, int) else seed)

        monkeypatch.setattr(np.random, "default_rng", salted)
        assert verdict_on(number, solution(number, style)) == Verdict("passed")


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("number", NUMBERS)
def test_the_experiment_runs_once_solved(tmp_path, monkeypatch, capsys, number, style):
    top, experiment = (TEMPLATES / EXERCISES[number - 1].filename).read_text().split(MAIN)
    shown = []
    plt.switch_backend("Agg")
    monkeypatch.setattr(plt, "show", lambda: shown.append(len(plt.gca().lines)))
    path = save(tmp_path, number, top + solution(number, style) + MAIN + experiment)
    runpy.run_path(str(path), run_name="__main__")
    plt.close("all")
    printed = capsys.readouterr().out
    assert "regret" in printed
    assert "nan" not in printed.lower()
    assert number == 2 or shown[0] >= 2
