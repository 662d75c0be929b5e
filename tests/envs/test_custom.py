"""CustomBandit-v0 in Python."""

import copy
import math
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete

from gym_bandits import compare, play
from gym_bandits.agents import UCB, EpsilonGreedy, Task
from gym_bandits.problems import Problem
from gym_bandits.problems.base import frozen
from tests import support
from tests.envs.test_contract import rollout, strictly_checked
from tests.problems.own import CASES, Hill, Needle, Tiring, Wearing, Weather, changed, make
from tests.support import BERNOULLI, assert_same_numbers

every_case = pytest.mark.parametrize("case", CASES)


def custom(problem, **arguments):
    return gym.make("CustomBandit-v0", problem=problem, **arguments)


def compared(env, **arguments):
    return compare(env, [EpsilonGreedy()], runs=3, horizon=20, progress=False, **arguments)


@every_case
def test_gymnasiums_checker(case):
    strictly_checked(make(case, render_mode="ansi" if case == "hill" else None).unwrapped)


@every_case
def test_it_renders_and_a_copy_goes_on_identically(case):
    env = make(case, render_mode="ansi")
    assert "No pull yet" in env.render()
    env.reset(seed=3)
    rollout(env, 5)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    steps = rollout(env, 10)
    for twin in twins:
        np.testing.assert_equal(rollout(twin, 10), steps)
        assert twin.render() == env.render()
    assert "Pull 15" in env.render()
    assert {(type(step[1]), type(step[4]["regret"])) for step in steps} == {(float, float)}


@pytest.mark.parametrize("case", ["tiring", "weather", "hill", "needle"])
def test_regret_is_that_of_the_pull_before_the_problem_moves_on(case):
    env = make(case)
    env.reset(seed=0)
    env.action_space.seed(0)
    problem = env.unwrapped.problem
    for _ in range(20):
        action = env.action_space.sample()
        wanted = problem.best() - problem.mean(action.item())
        assert env.step(action)[4]["regret"] == wanted


def test_the_task():
    def facts(env):
        task = Task.of(env)
        return task.n_arms, task.reward_range, task.noise

    assert facts(make("tiring")) == (5, (0, 1), 0.5)
    assert facts(custom(changed(Weather, noise=0.25))) == (3, (0, 4), 0.25)
    assert facts(make("hill")) == (None, (-math.inf, math.inf), 0.1 * math.sqrt(3))
    assert Task.of(make("hill")).lipschitz == 2


@pytest.mark.parametrize("rewards", ["gaussian", "bernoulli", "poisson", "exponential", "student"])
def test_a_copy_of_our_problem_gives_our_numbers(rewards):
    def reset(self, rng):
        self.appeal = (
            rng.standard_normal(10) if rewards in ("gaussian", "student") else rng.random(10)
        )

    mine = custom(changed(Problem, reset=reset, means=Tiring.means), rewards=rewards)
    ours = gym.make("KArmed-v0", rewards=rewards, resample=True)
    # Only a user's problem can react to the pulls, so only it has a `total_best`.
    assert_same_numbers(compared(mine), compared(ours, compiled=False), but="total_best")


@pytest.mark.parametrize("case", ["switching", "sphere"])
def test_our_problems_are_problems(case):
    ours = support.make(case)
    problem = ours.unwrapped._problem
    problem.observation_space = ours.observation_space
    assert_same_numbers(compared(custom(problem)), compared(ours, compiled=False), but="total_best")


def test_only_read_only_arrays_are_shared():
    given, table = Wearing(), frozen(np.arange(3.0))
    given.helper = Tiring()
    given.helper.tables, given.helper.owner = [{"table": table}], given
    env = custom(given)
    env.reset(seed=0)
    env.step(0)
    assert given.parts["appeal"].tolist() == [1, 0.9]
    given.rate = 0
    for each in env, copy.deepcopy(env), gym.make(env.spec):
        problem = each.unwrapped.problem
        assert problem.helper.tables[0]["table"] is table
        assert (problem.helper.owner, problem.rate) == (problem, 0.5)


def test_every_run_starts_from_what_init_set():
    used, fresh = custom(Wearing(), noise=0), custom(Wearing(), noise=0)
    used.reset(seed=0)
    rollout(used, 5)
    problem = used.unwrapped.problem
    assert_same_numbers(compared(used), compared(fresh))
    assert problem.pulls == 5
    for _ in range(2):
        assert play(used, EpsilonGreedy(), horizon=1, seed=0).rewards[0] in (1, 0.9)
    assert used.unwrapped.problem is problem


def test_a_patched_env_starts_every_run_afresh_too():
    env = custom(Wearing(), noise=0)
    env.step = lambda action, step=env.step: step(action)
    assert_same_numbers(compared(env), compared(custom(Wearing(), noise=0)))


def test_a_setting_that_is_assigned_later_holds():
    env = custom(Tiring())
    env.reset(seed=0)
    env.unwrapped.problem.rate = 0.5
    assert_same_numbers(compared(env), compared(custom(Tiring(0.5))))


def test_a_checkpoint_knows_the_problem(tmp_path):
    path, env = tmp_path / "work.npz", custom(Tiring())
    first = compared(env, checkpoint=path)
    assert first.env == "CustomBandit-v0(problem=Tiring(rate=0.99))"
    env.reset(seed=0)
    rollout(env, 3)
    assert_same_numbers(compared(env, checkpoint=path), first)
    edited = type("Tiring", (Problem,), {**vars(Tiring), "advance": lambda *_: None})
    for other in (
        custom(Tiring(0.98)),
        custom(edited()),
        custom(Tiring(), noise=2),
        custom(Tiring(), rewards="exponential"),
        custom(Tiring(), regret="best_fixed"),
    ):
        with pytest.raises(ValueError, match="env"):
            compared(other, checkpoint=path)


@pytest.mark.slow
def test_a_pool_of_processes_runs_a_class_that_it_cannot_import():
    env = custom(changed(Weather))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same_numbers(compared(env, executor=pool), compared(env))


@pytest.mark.parametrize(
    ("space", "good", "bad"),
    [
        (Discrete(3), np.int32(2), [3, -1, 1.0, None]),
        (Box(0, 0.1, (2,)), [0, 0.1], [[0, 0.2], [0], 0.1, [0, math.nan], [[0], 0], "ab"]),
        (Box(-np.inf, np.inf, (1, 2)), [[1, 2]], [[1, 2], [[1, 1e300]]]),
        (MultiDiscrete([2, 3]), (1, 2), [[2, 2], [1, 1.5]]),
        (MultiBinary(2), [True, False], [[1, 257]]),
    ],
)
def test_observations(space, good, bad):
    env = custom(changed(Tiring, observation_space=space, seen=good, observe=lambda p: p.seen))
    env = env.unwrapped
    first = env.reset(seed=0)[0]
    assert first in space
    np.testing.assert_allclose(first, good)
    for env.problem.seen in bad:
        with pytest.raises(ValueError, match=r"Mine.observe\(\) must return a member of .*, got"):
            env.step(0)
    np.testing.assert_allclose(first, good)


@pytest.mark.parametrize(
    ("base", "arguments", "method", "answer", "message"),
    [
        (Tiring, {}, "means", [0, 1, math.nan, 0, 0], r"5 finite numbers.*got \[0, 1, nan"),
        (Tiring, {}, "means", [0, 1, -math.inf, 0, 0], "finite"),
        (Tiring, {}, "means", [0.5], r"always return 5 .*got \[0.5\]"),
        (Tiring, {}, "means", None, "got None"),
        (Tiring, BERNOULLI, "means", [0, 1, 1.5, 0, 0], r"in \[0, 1\] for Bernoulli rewards"),
        (Tiring, {"rewards": "poisson"}, "means", [0, 1, -1, 0, 0], "for Poisson rewards"),
        (Tiring, {"regret": "best_fixed"}, "means", [0.5], "always return 5"),
        (Weather, {}, "reward", 5, r"in \[0, 4\].*, got 5"),
        (Weather, {}, "reward", None, "got None"),
        (Hill, {}, "mean", math.nan, "got nan"),
        (Hill, BERNOULLI, "best", 2, r"in \[0, 1\]"),
        (Hill, {}, "best", -1, "at least every mean"),
        (type(changed(Needle, best=Problem.best)), {}, "means", [1], "always return 1000"),
        (Needle, {}, "mean", "1", "got '1'"),
    ],
)
def test_a_wrong_answer_names_its_method(base, arguments, method, answer, message):
    env = custom(changed(base), **arguments)
    env.reset(seed=0)
    setattr(type(env.unwrapped.problem), method, lambda *_: answer)
    with pytest.raises(ValueError, match=rf"Mine.{method}\(\) must .*{message}"):
        env.step(0)


def hide_means(self, rng):
    self.means = rng.random(3)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (None, "needs problem="),
        (Tiring, r"Pass problem=Tiring\(\)"),
        (changed(Problem, means=Tiring.means), "Mine has no method reset"),
        (changed(Problem, reset=Tiring.reset), "Mine has no method means"),
        (changed(Hill, best=Problem.best), "Mine has no method best"),
        (changed(Weather, observe=Problem.observe), "no method observe"),
        (changed(Weather, observation_space=None), "needs an attribute observation_space"),
        (changed(Weather, observation_space=Dict(a=Discrete(2))), "Discrete, Box"),
        (changed(Tiring, reset=lambda self: None), r"def reset\(self, rng\)"),
        (changed(Tiring, means=[1, 2]), r"def means\(self\)"),
        (changed(Tiring, reset=hide_means), "self.means hides the method"),
        (Tiring(threading.Lock()), "Tiring cannot be copied"),
    ],
)
def test_an_unfinished_problem_fails_when_the_env_is_made(problem, message):
    with pytest.raises(TypeError, match=message):
        custom(problem)


@pytest.mark.parametrize(
    ("problem", "arguments", "message"),
    [
        (Weather(), BERNOULLI, r"contradicts Weather.reward\(\)"),
        (Weather(), {"noise": 1}, r"contradicts Weather.reward\(\)"),
        (Hill(), {"regret": "best_fixed"}, "no arms"),
        (Tiring(), {"regret": "fixed"}, "'dynamic' or 'best_fixed'"),
        (Tiring(), {"noise": 1, **BERNOULLI}, "noise=1 contradicts"),
        (changed(Tiring, means=lambda self: 0.5), {}, "one number for each arm, got 0.5"),
        (changed(Tiring, means=lambda self: []), {}, r"length of Mine.means\(\)"),
        (changed(Tiring, means=lambda self: [0, 2]), BERNOULLI, r"means\(\) must"),
        (changed(Weather, reward_range=(1, 0)), {}, "Mine declares .* reward_range"),
        (changed(Hill, lipschitz=-1), {}, "Mine.lipschitz"),
    ],
)
def test_a_wrong_setting_fails_when_the_env_is_made(problem, arguments, message):
    with pytest.raises(ValueError, match=message):
        custom(problem, **arguments)


class Still(Problem):
    def reset(self, rng):
        pass

    def means(self):
        return [0.0, 1.0]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"update": lambda self, action, reward, rng: None}, "update. Did you mean advance"),
        ({"rewards": lambda self, action, rng: 0.0}, "rewards. Did you mean reward"),
        ({"step": lambda self, arm: None}, "step. Did you mean advance"),
        ({"pull": lambda self, arm: 0.0}, "pull. Did you mean reward"),
        ({"feedbak": lambda self: [0, 1]}, "feedbak. Did you mean feedback"),
    ],
)
def test_a_part_that_nothing_would_use_is_refused(members, message):
    with pytest.raises(TypeError, match=message):
        custom(changed(Still, **members))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "members",
    [
        {"sample": lambda self, n, rng: rng.random(n)},
        {"sample": lambda self, rng: rng.random()},
        {"update": lambda self, price: None},
        {"update": lambda self, rng: None, "reset": lambda self, rng: self.update(rng)},
    ],
)
def test_an_unrelated_helper_is_no_cause_for_a_message(members):
    assert custom(changed(Still, **members)).unwrapped.means.tolist() == [0, 1]


@pytest.mark.parametrize("shape", [2.0, "exp"])
def test_a_problem_with_a_shape_is_no_table(shape):
    problem = type("Mine", (Still,), {"shape": shape})()
    results = compare(gym.make("CustomBandit-v0", problem=problem), [UCB()], runs=1, horizon=2)
    assert results.env == "CustomBandit-v0(problem=Mine())"
