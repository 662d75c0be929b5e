"""Checks of exercises 6 to 8: UCB, the gradient bandit and associative search."""

from math import inf

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from gym_bandits.agents import UCB, GradientBandit, Greedy, PerContext, Task

from .common import (
    ANY_SIZE,
    BY_T,
    INTEGERS,
    LAST_ARM,
    LAST_ONLY,
    NEAR_TIE,
    NEGATIVE,
    NO_TIES,
    REWARDS,
    SUMMED,
    check_averages,
    check_exploring,
    check_exploring_many_arms,
    check_rng,
)
from .submission import NONE_KNOWN, Mistakes, Submission, any_of, close, expect, not_finite, show
from .trial import MANY_ARMS, MANY_DRAWS, Start, Trial, starter

# Exercise 6: upper confidence bounds

UCB_RULE = "A score is Q + c * sqrt(ln t / n), where t is 1 more than the pulls so far."
UNTRIED = "An untried arm scores math.inf, so that it comes first."


def check_ucb(work: Submission) -> None:
    start = starter(work, "MyUCB", c=3)
    _check_ucb_scores(start)
    arms = start(3).play([[100], [100], [100]], 3)
    expect("arms {}, in any order", sorted(arms), [0, 1, 2], "Play every untried arm first.")
    start(2).teach((0, 1), (0, 1), (1, 0.25)).expect_shares(
        [0, 1],
        "Always play the highest score. UCB explores through its bonus, not by chance.",
        {"act ignores the bonus, or takes the lowest score. Play the highest.": [1, 0]},
    )
    # Arm 1's bonus leads by 0.92, 1.03 and 1.11 at t = 3, 4 and 5. One call each: act may count t.
    for reward, best in (0.98, 1), (1.07, 0):
        trial = start(2).teach((0, reward), (0, reward), (1, 0))
        hint = f"Your scores are {show(trial.scores())}. Does act choose with another t?"
        expect("arm {}", trial.act(), best, hint)
    start(2).teach((0, -8), (1, -9)).expect_shares([1, 0], NEGATIVE)
    start(2).teach((0, 1), (1, 1.0001)).expect_shares([0, 1], NEAR_TIE)
    tie = (0, 0), (1, 1), (2, 1)
    check_rng(*(start(3).teach(*tie) for _ in range(3)))
    start(3).teach(*tie).expect_shares(
        [0, 0.5, 0.5],
        "Draw among the arms that tie for the highest score.",
        {NO_TIES: lambda got: got.max() == 1},
    )
    trial = start(MANY_ARMS)
    arms = trial.play([[0]] * LAST_ARM + [[1]], MANY_ARMS, "the last arm pays 1, and the others 0")
    expect("arms {}, in any order", sorted(arms), list(range(MANY_ARMS)), ANY_SIZE)
    expect("arm {} once all are tried", trial.act(), LAST_ARM, ANY_SIZE)


def _check_ucb_scores(start: Start) -> None:
    start(2).expect_scores(
        [inf, inf],
        UNTRIED,
        {f"0 / 0 is NaN, so treat n = 0 apart. {UNTRIED}": lambda got: np.isnan(got).any()},
    )
    start(2).teach((0, 1)).expect_scores(
        [3.498, inf],
        UCB_RULE,
        {
            "The bonus is 0, since your log is of 1. After one update, t is 2.": [1, inf],
            "Your t is one too high. After one update it is 2.": [4.144, inf],
            "The bonus is not multiplied by self.c.": any_of([1.833, inf], [2.665, inf]),
            "The square root is missing.": [3.079, inf],
            "c belongs outside the square root.": [2.442, inf],
            "Use the natural log, math.log.": [2.646, inf],
            "You have 1 in place of ln t. Here it is math.log(2), which is 0.693.": [4, inf],
            "c multiplies Q too. It multiplies only the bonus.": [5.498, inf],
            "Q moves by a constant step of 0.1. Here it is a sample average.": [2.598, inf],
            "You divide by n + 1, not by n.": [2.766, inf],
            "You take the log of the horizon, not of t.": [8.885, inf],
            "There is no 2 under this root: c plays that part.": [4.532, inf],
            "The estimate Q is missing from the score, or is never updated.": [2.498, inf],
            "You subtract the bonus. An upper bound adds it.": [-1.498, inf],
            "The arm still counts as untried. Does its count grow?": [inf, inf],
        },
    ).expect_scores([3.498, inf], "Calling scores changes them. It must store nothing.")
    zero = "An arm whose Q is 0 counts as untried. Only its count can tell."
    start(2).teach((0, 0)).expect_scores([2.498, inf], UCB_RULE, {zero: [inf, inf]})
    start(2).teach((0, 1), (0, 4)).expect_scores(
        [4.723, inf],
        UCB_RULE,
        {
            "n belongs under the square root.": [4.072, inf],
            "You take ln(t / n). Take the log of t alone, and then divide.": [4.410, inf],
            SUMMED: [7.223, inf],
            INTEGERS: [4.223, inf],
            LAST_ONLY: any_of([6.223, inf], [7.144, inf]),
        },
    )
    start(2).teach((0, 1), (1, 2)).expect_scores(
        [4.144, 5.144],
        UCB_RULE,
        {
            "An idle arm's score has gone stale. t grows for all arms, at every pull.": [
                3.498,
                5.144,
            ],
            "Your t counts this arm's pulls. It counts the pulls of all arms.": [3.498, 4.498],
            BY_T: any_of([4.144, 4.144], [3.644, 4.144]),
        },
    )
    start(4, c=0.7).expect_like(UCB(0.7), REWARDS, UCB_RULE)
    start(2).expect_forgetting(inf, (0, 1), 3.498)


# Exercise 7: the gradient bandit

GRADIENT_RULE = "Every H(a) moves by step_size * (R - baseline) * ((1 if a == A else 0) - pi(a))."
OVERFLOW = "exp overflows. Subtract the largest preference from all of them: pi stays the same."
ARGMAX = "You take the argmax. Draw the arm from pi: rng.choice has an argument p."


class PreferenceTrial(Trial):
    """Adding one number to every preference changes nothing, so it is no mistake."""

    def expect_scores(
        self, expected: ArrayLike, otherwise: str, mistakes: Mistakes = NONE_KNOWN
    ) -> Trial:
        got = self.scores()
        if got.shape == np.shape(expected) and close(got - got.mean(), expected):
            return self
        return super().expect_scores(expected, otherwise, mistakes)


def check_gradient(work: Submission) -> None:
    def start(n_arms: int, step_size: float = 0.25) -> Trial:
        return PreferenceTrial(work, "MyGradientBandit", Task(n_arms), step_size=step_size)

    _check_softmax(work)
    _check_gradient_update(start)
    check_rng(start(3), start(3), start(3))
    draw = "Draw each arm with its probability pi, the softmax of the preferences."
    start(3).expect_shares([1 / 3] * 3, draw, {ARGMAX: lambda got: got.max() == 1})
    start(2).teach((0, 4), (0, 12)).expect_shares(
        [0.731, 0.269],
        draw,
        {ARGMAX: [1, 0], "Your draw ignores pi. Pass it to rng.choice as p.": [0.5, 0.5]},
        MANY_DRAWS,
    )
    start(2).teach((1, 0), (1, 16000)).expect_shares([0, 1], OVERFLOW)
    # R - baseline is 480 and each pi(a) is 1 / 120, so every other arm moves by -1.
    trial = start(MANY_ARMS).teach((0, 0), (LAST_ARM, 8 * MANY_ARMS))
    trial.expect_scores([-1] * LAST_ARM + [LAST_ARM], ANY_SIZE).expect_arm(LAST_ARM, ANY_SIZE)
    start(MANY_ARMS).expect_all_over(ANY_SIZE, block=20)


def _check_softmax(work: Submission) -> None:
    rule = "pi is exp(H), divided by the sum of exp(H)."
    expect(
        "{}",
        work.call("softmax", preferences=np.array([1.0, 0.0])),
        [0.7311, 0.2689],
        rule,
        {
            "Probabilities add up to 1. Divide by the sum.": any_of([2.718, 1], [1, 0.3679]),
            "The exp is missing.": any_of([1, 0], [0, 1]),
            "The sign is wrong: a higher preference is likelier.": [0.2689, 0.7311],
        },
    )
    extreme = work.call("softmax", preferences=np.array([1000.0, -1000.0]))
    expect("{}", extreme, [1, 0], rule, {OVERFLOW: not_finite})
    expect(
        "{}",
        work.call("softmax", preferences=np.array([-1000.0, -1001.0, -1000.0])),
        [0.4223, 0.1554, 0.4223],
        rule,
        {
            "Every exp rounds to 0. Subtract the largest preference first.": not_finite,
            "Clipping loses the differences. Subtract the largest preference.": [1 / 3] * 3,
        },
    )


def _check_gradient_update(start: Start) -> None:
    start(2).teach((0, 4)).expect_scores(
        [0, 0],
        "The first reward is its own average, so R - baseline is 0 and nothing moves.",
        {
            "Your baseline is still 0. Bring this reward into it before you use it.": [0.5, -0.5],
            "You divide by a count that is still 0. Count the pull first.": not_finite,
        },
    )
    start(2).teach((0, 4), (0, 8)).expect_scores(
        [0.25, -0.25],
        f"{GRADIENT_RULE} The baseline here is 6.",
        {
            "Nothing moved. Is your baseline the last reward rather than the average?": [0, 0],
            "Only the pulled arm moved. The others move the other way.": [0.25, 0],
            "The other arms move the wrong way: their factor is -pi(a).": [0.25, 0.25],
            "The sign is wrong: a reward above the baseline raises H(A).": [-0.25, 0.25],
            "Your baseline leaves out this reward. Here it includes it.": [0.5, -0.5],
            "The step is not multiplied by self.step_size.": any_of([1, -1], [0.1, -0.1]),
            "pi changes inside your loop. Work it out once, before any H moves.": [0.25, -0.2189],
            "You work out pi after H(A) has moved. Use the pi from before.": [0.1888, -0.1888],
        },
    )
    start(2).teach((0, 4), (1, 8)).expect_scores(
        [-0.25, 0.25],
        GRADIENT_RULE,
        {"You keep a baseline for each arm. There is one, over all rewards.": [0, 0]},
    )
    start(2).teach((0, 4), (0, 8), (0, 12)).expect_scores(
        [0.6275, -0.6275],
        f"{GRADIENT_RULE} The baseline here is 8.",
        {
            "The term - pi(a) is missing.": [1.5, 0],
            "Every arm moves by the pulled arm's pi. Each has its own, pi(a).": [0.6275, -0.8725],
        },
    )
    start(4, 0.3).expect_like(GradientBandit(0.3), REWARDS, GRADIENT_RULE)
    start(2).expect_forgetting(0, (0, 4), 0)
    trial = start(2).teach((0, 9)).reset(Task(2), ", in its second run").teach((0, 4), (0, 8))
    trial.expect_scores([0.25, -0.25], "reset must forget the baseline and its count too.")


# Exercise 8: associative search

CONTEXT_RULE = "A reward changes only the estimate of this arm in this context."


def check_associative(work: Submission) -> None:
    def start(n_arms: int, contexts: int = 2, obs: int = 1, epsilon: float = 0.0) -> Trial:
        task = Task(n_arms, observation_space=Discrete(contexts))
        return _in_context(Trial(work, "MyAssociative", task, epsilon=epsilon), obs)

    start(3).expect_scores(
        [0, 0, 0],
        "Estimates start at 0.",
        {
            "Contexts and arms are swapped. A row of the table is a context.": [0, 0],
            "You keep one estimate for each arm. Keep a row of them for each context.": 0,
        },
    )
    trial = start(2, obs=0).teach((1, 4))
    by_obs = "Arm 0 moved. `obs` picks the row, and `action` picks the arm in it."
    swapped = "Nothing changed here. Is it values[obs][action], in that order?"
    trial.expect_scores([0, 4], CONTEXT_RULE, {swapped: [0, 0], by_obs: [4, 0]})
    shared = (
        "The contexts share their estimates. Index by obs, and beware that [[0] * k] * n "
        "repeats one list."
    )
    _in_context(trial, 1).expect_scores([0, 0], CONTEXT_RULE, {shared: [0, 4]})
    trial.teach((1, 6)).expect_scores(
        [0, 6],
        CONTEXT_RULE,
        {
            "The contexts share their counts. n is the pulls of this arm in this context.": [0, 3],
            "update ignores obs, and always writes to context 0.": [0, 0],
        },
    )
    check_averages(start)
    for n_arms, contexts in [(5, 2), (2, 5)]:
        start(n_arms, contexts).expect_like(PerContext(Greedy()), REWARDS, CONTEXT_RULE)
    for obs, shares in [(0, [1, 0]), (1, [0, 1])]:
        trial = _in_context(start(2, obs=0).teach((0, 1)), 1).teach((1, 5))
        _in_context(trial, obs).expect_shares(
            shares,
            "With epsilon = 0, play the highest estimate of this context.",
            {"act does not use this context's row of estimates.": shares[::-1]},
        )
    check_exploring(start)
    check_exploring_many_arms(start)
    trial = start(2, contexts=MANY_ARMS, obs=MANY_ARMS - 1).teach((1, 4))
    trial.expect_scores([0, 4], ANY_SIZE).expect_arm(1, ANY_SIZE)
    for obs in range(MANY_ARMS - 1):
        _in_context(trial, obs).expect_scores([0, 0], ANY_SIZE)


def _in_context(trial: Trial, obs: int) -> Trial:
    trial.obs = obs
    return trial
