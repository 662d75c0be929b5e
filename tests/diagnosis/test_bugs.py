"""`diagnose` fails learners with planted bugs, and never blames a correct one."""

from functools import partial

import gymnasium as gym
import pytest

from gym_bandits import diagnose
from tests.diagnosis.learners import DQN_BUGS, PPO_BUGS, dqn, ppo, q_learning, reinforce, softmax_q

BUGS = [(dqn, *item) for item in DQN_BUGS.items()] + [(ppo, *item) for item in PPO_BUGS.items()]


@pytest.mark.slow
def test_every_bug_fails_and_four_in_five_fail_the_intended_probe():
    failed = [diagnose(partial(learner, bug=bug)).failed for learner, bug, _ in BUGS]
    assert [bug for (_, bug, _), probe in zip(BUGS, failed, strict=True) if probe is None] == []
    named = [intended == probe for (*_, intended), probe in zip(BUGS, failed, strict=True)]
    assert sum(named) >= 0.8 * len(BUGS)


@pytest.mark.parametrize("learner", [dqn, ppo, q_learning])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 10))]
)
def test_a_correct_learner_passes(learner, seed):
    report = diagnose(learner, seed=seed)
    assert report.passed, report
    assert report.failed is None
    assert report.summary()["result"].tolist() == ["passed"] * 8


def test_the_first_clear_failure_ends_the_search():
    report = diagnose(partial(dqn, bug="frozen target"))
    assert (report.passed, report.failed) == (False, "credit")
    assert report.summary()["result"].to_dict() == {
        "reward": "passed",
        "observation": "passed",
        "credit": "failed",
    }
    for part in "The task", "What it chose", "target_net.load_state_dict", 'kind="credit"':
        assert part in str(report)


@pytest.mark.parametrize(
    ("learner", "pulls"),
    [
        pytest.param(partial(ppo, rate=5e-6), 5000, id="low rate", marks=pytest.mark.slow),
        pytest.param(partial(ppo, n_steps=4000, rate=1e-4), 5000, id="long rollouts"),
        pytest.param(
            partial(dqn, target_interval=10_000), 5000, id="rare updates", marks=pytest.mark.slow
        ),
        pytest.param(partial(q_learning, step_size=0.01), 1000, id="small steps"),
        pytest.param(ppo, 100, id="few pulls"),
    ],
)
def test_a_slow_learner_is_told_to_raise_pulls(learner, pulls):
    report = diagnose(learner, pulls)
    assert (report.passed, report.failed) == (False, None), report
    assert "raise pulls" in str(report)
    assert "Likely bugs" not in str(report)


@pytest.mark.parametrize(
    "learner", [partial(q_learning, epsilon=0.6), partial(softmax_q, temperature=3)]
)
def test_a_learner_that_explores_a_lot_is_told_so(learner):
    report = diagnose(learner)
    assert (report.passed, report.failed) == (False, None), report
    assert "explore less" in str(report)
    assert "raise pulls" not in str(report)


@pytest.mark.parametrize(("sizes", "passed"), [({6}, True), ({6, 3}, False)])
def test_a_longer_training_settles_one_near_miss_but_not_two(sizes, passed):
    """Only `discount` has six observations, and only `termination` has three."""

    def unsteady(env, seed, gamma):
        dips = env.horizon == 5000 and env.observation_space.shape[0] in sizes
        q_learning(env, seed, gamma, epsilon=0.6 if dips else 0.1)

    report = diagnose(unsteady)
    assert (report.passed, report.failed) == (passed, None)
    assert (report.summary().loc["discount", "pulls"] == 20_000) == passed


def test_exploring_a_lot_does_not_hide_a_bug():
    assert diagnose(lambda env, seed, gamma: softmax_q(env, seed, 1, 2)).failed == "discount"


@pytest.mark.slow
def test_the_report_lets_a_very_slow_learner_clear_itself():
    learner = partial(q_learning, step_size=0.001)
    assert "pulls=100000" in str(diagnose(learner))
    assert diagnose(learner, pulls=100_000).failed is None


def clipped(env, seed, gamma):
    wrapped = gym.wrappers.ClipReward(env, 0, 0.5)
    wrapped.horizon = env.horizon
    q_learning(wrapped, seed, gamma)


@pytest.mark.parametrize(
    ("learner", "probe", "cause"),
    [(reinforce, "truncation", "Monte Carlo"), (clipped, "credit", "Rewards are clipped")],
)
def test_the_report_names_a_design_that_cannot_pass(learner, probe, cause):
    report = diagnose(learner)
    assert report.failed == probe
    assert cause in str(report)


def test_a_box_is_judged_by_its_sign():
    assert diagnose(q_learning, continuous=True).passed
