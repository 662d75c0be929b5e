"""Runs are independent, whatever state and randomness a user's code keeps outside its copies."""
# ruff: noqa: NPY002, RUF012

import functools
import multiprocessing
import random
import sys
import types
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits import compare, play, sweep
from gym_bandits.agents import Agent, PerContext
from gym_bandits.problems import Problem
from gym_bandits.simulation.isolation import trial

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GAP, PULLS, LOG, TRIED = 0.1, 0, [], np.zeros(3)
CONFIG, DICE = types.SimpleNamespace(tried=0, arm=0), random.Random(0)
THIRD_IS_BEST = {"means": [0, 0, 1], "noise": 0, "max_episode_steps": 10}


def env_of(problem, **more):
    return gym.make("CustomBandit-v0", problem=problem, max_episode_steps=10, **more)


def outcome(env, agent, runs=5, **more):
    return compare(env, {"a": agent}, runs=runs, **more)["a"]


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


class First(Agent):
    def act(self, obs, rng):
        return 0


class Still(Problem):
    def reset(self, rng):
        self.table = [0.0, 1.0]

    def means(self):
        return self.table


# Each of these tries the arms in turn and then keeps the third, unless it remembers another run.


class OnClass(Agent):
    history = []

    def act(self, obs, rng):
        self.history.append(obs)
        return min(len(self.history) - 1, 2)


class InArray(Agent):
    def act(self, obs, rng):
        arm = 2 if TRIED.all() else TRIED.argmin()
        TRIED[arm] = 1
        return arm


class InNumber(Agent):
    def act(self, obs, rng):
        global PULLS
        PULLS += 1
        return min(PULLS - 1, 2)


class InNamespace(Agent):
    def act(self, obs, rng):
        CONFIG.tried += 1
        return min(CONFIG.tried - 1, 2)


class InFrame(Agent):
    log = pd.DataFrame({"obs": [0]})

    def act(self, obs, rng):
        self.log.loc[len(self.log)] = obs
        return min(len(self.log) - 2, 2)


class InDefault(Agent):
    def act(self, obs, rng, seen=[]):  # noqa: B006
        seen.append(obs)
        return min(len(seen) - 1, 2)


class InNewAttribute(Agent):
    def act(self, obs, rng):
        type(self).pulls = getattr(self, "pulls", 0) + 1
        return min(self.pulls - 1, 2)


def in_closure():
    pulls = 0

    class InClosure(Agent):
        def act(self, obs, rng):
            nonlocal pulls
            pulls += 1
            return min(pulls - 1, 2)

    return InClosure()


@pytest.mark.parametrize(
    "make",
    [OnClass, InArray, InNumber, InNamespace, InFrame, InDefault, InNewAttribute, in_closure],
)
def test_state_outside_an_agent_reaches_no_other_run(make, pool):
    env, agent = gym.make("KArmed-v0", **THIRD_IS_BEST), make()
    assert [play(env, agent).regrets.sum() for _ in range(2)] == [2, 2]
    for executor in None, pool:
        results = compare(env, {"a": agent, "b": PerContext(agent)}, runs=5, executor=executor)
        assert [each.total_regret.tolist() for each in results.values()] == [[2] * 5] * 2


def test_a_global_network_is_restored():
    torch = pytest.importorskip("torch")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.pulls = torch.nn.Parameter(torch.zeros(1))

    net = Net()
    optimizer = torch.optim.SGD(net.parameters(), lr=1)

    class Trains(Agent):
        def act(self, obs, rng):
            optimizer.zero_grad()
            (-net.pulls).backward()
            optimizer.step()
            return min(int(net.pulls.item()) - 1, 2)

    env = gym.make("KArmed-v0", **THIRD_IS_BEST)
    assert outcome(env, Trains()).total_regret.tolist() == [2] * 5


def test_a_problem_that_wears_out_a_class_attribute():
    class Wears(Still):
        appeal = [1.0, 2.0]

        def means(self):
            return self.appeal

        def advance(self, action, reward, rng):
            self.appeal[action] *= 0.5

    assert set(outcome(env_of(Wears(), noise=0), First()).total_reward) == {2 - 0.5**9}


def test_a_leak_that_shows_only_in_a_late_run_is_named():
    class Tires(Agent):
        pulls, log = 0, []

        def act(self, obs, rng):
            Tires.pulls += 1
            self.log.append(obs)
            return 2 * (Tires.pulls < 95)

    with pytest.raises(RuntimeError, match=r"not independent: .* left in Tires\.pulls changes"):
        outcome(gym.make("KArmed-v0", **THIRD_IS_BEST), Tires(), runs=11)


def test_an_instance_that_the_first_run_keeps_on_the_class_is_named():
    class Keeps(Still):
        drawn = {}

        def reset(self, rng):
            self.table = self.drawn.setdefault("means", rng.random(2))

    env = env_of(Keeps())
    Keeps.drawn.clear()
    with pytest.raises(RuntimeError, match=r"Keeps\.drawn"):
        outcome(env, First())


@functools.cache
def square(x):
    return x * x


class Logs(OnClass):
    """It has a log, a counter and a cache, beside the history that leaks."""

    resets, squares = 0, {}

    def reset(self, task):
        Logs.resets += 1
        LOG.append([Logs.resets])

    def update(self, obs, action, reward):
        LOG[-1].append(self.squares.setdefault(action, square(action)))


class InThisProcess(Executor):
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


@pytest.mark.parametrize("executor", [None, InThisProcess()])
def test_a_log_a_counter_and_a_cache_lose_and_gain_nothing(executor, monkeypatch, tmp_path):
    LOG.clear()
    monkeypatch.setattr(Logs, "resets", 0)
    env = gym.make("KArmed-v0", **THIRD_IS_BEST)
    options = {"executor": executor, "record": "pull.action", "checkpoint": tmp_path / "job.npz"}
    assert outcome(env, Logs(), **options).total_regret.tolist() == [2] * 5
    play(env, Logs())
    assert sorted(LOG) == [[run, 0, 1, *[4] * 8] for run in range(1, 7)]
    assert Logs.squares == {0: 0, 1: 1, 2: 4}


def test_a_problems_log_and_a_compiled_agents_have_an_entry_for_each_run():
    class Noted(Still):
        def reset(self, rng):
            self.table = np.random.default_rng(0).random(2)
            LOG.append("problem")

    class Notes(First):
        def reset(self, task):
            LOG.append("agent")

    env = env_of(Noted())
    LOG.clear()
    outcome(env, First(), runs=3)
    outcome("KArmed-v0", Notes(), runs=2, horizon=5, compiled=True)
    assert LOG == ["problem"] * 3 + ["agent"] * 2


def test_an_agent_that_never_repeats_may_keep_a_log_but_not_a_table():
    class Unseeded(Agent):
        log, table = [], np.zeros(10)

        def act(self, obs, rng):
            self.log.append(obs)
            return np.random.default_rng().integers(10)

    class Learns(Unseeded):
        def update(self, obs, action, reward):
            self.table[action] += reward

    outcome("KArmed-v0", Unseeded(), horizon=30)
    assert len(Unseeded.log) == 150
    with pytest.raises(RuntimeError, match=r"no telling whether .* Unseeded\.table"):
        outcome("KArmed-v0", Learns(), horizon=30)


def test_a_trial_leaves_no_trace():
    LOG.clear()
    with trial(agent := Logs()):
        agent.reset(None)
    assert LOG == []


# Sweeps


class ReadsGlobal(Still):
    def means(self):
        return [0, GAP]


class ReadsClass(Still):
    gap = 0.1

    def means(self):
        return [0, self.gap]


@pytest.mark.parametrize("gaps", [[1, 2, 3], [4]])
@pytest.mark.parametrize("by_value", [False, True])
@pytest.mark.parametrize("where", ["here", "threads", "processes"])
def test_each_point_of_a_sweep_has_its_own_settings(gaps, by_value, where, pool, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "GAP", 0.1)
    monkeypatch.setattr(ReadsClass, "gap", 0.1)

    class Local(Still):
        def means(self):
            return [0, GAP]

    def setup(cls, gap):
        global GAP
        GAP = ReadsClass.gap = gap
        return env_of([Local if by_value else ReadsGlobal, ReadsClass][cls]()), [First()]

    with ThreadPoolExecutor(3) as threads:
        executor = {"here": None, "threads": threads, "processes": pool}[where]
        study = sweep(setup, {"cls": [0, 1], "gap": gaps}, runs=40, executor=executor)
    assert study.summary()["regret"].tolist() == [10 * gap for gap in gaps] * 2
    assert gaps[-1] == GAP


def test_a_sweep_with_a_setting_keeps_its_log_and_resumes_when_its_grid_grows(tmp_path):
    class Plays(Agent):
        def act(self, obs, rng):
            return CONFIG.arm

    class Noted(Plays):
        def reset(self, task):
            LOG.append(CONFIG.arm)

    def setup(arm):
        CONFIG.arm = arm
        return gym.make("KArmed-v0", **THIRD_IS_BEST), [cls()]

    LOG.clear()
    cls = Noted
    sweep(setup, {"arm": [2, 0]}, runs=2)
    assert LOG == [2, 2, 0, 0]
    cls = Plays
    sweep(setup, {"arm": [2, 0]}, runs=2, checkpoint=tmp_path)
    study = sweep(setup, {"arm": [2, 0, 1]}, runs=2, checkpoint=tmp_path)
    assert study.summary()["regret"].tolist() == [0, 10, 10]


@pytest.mark.parametrize("threads", [0, 2])
def test_logs_that_setup_also_writes_to_keep_every_entry(threads):
    log, by_arm, counts, seen, pulls, resets, arm = [], {}, {}, set(), np.zeros((2, 3)), 0, None

    class Noted(Agent):
        def reset(self, task):
            nonlocal resets
            resets += 1
            log.append(arm)
            by_arm[arm].append("run")
            counts["runs"] = counts.get("runs", 0) + 1
            seen.add(("run", arm))

        def act(self, obs, rng):
            pulls[1, arm] += 1
            return arm

    def setup(chosen):
        nonlocal arm, resets
        arm, resets, by_arm[chosen], counts[chosen], pulls[0, chosen] = chosen, 0, [], 1, 1
        log.append("setup")
        seen.add(chosen)
        return gym.make("KArmed-v0", **THIRD_IS_BEST), {"a": Noted(), "b": Noted()}

    with ThreadPoolExecutor(2) as pool:
        study = sweep(setup, {"chosen": [2, 0]}, runs=3, executor=pool if threads else None)
    assert study.summary()["regret"].tolist() == [0, 0, 10, 10]
    assert (log[:2], sorted(log[2:])) == (["setup"] * 2, [0] * 6 + [2] * 6)
    assert by_arm == {2: ["run"] * 6, 0: ["run"] * 6}
    assert (counts, resets) == ({2: 1, 0: 1, "runs": 12}, 12)
    assert seen == {0, 2, ("run", 0), ("run", 2)}
    assert pulls.tolist() == [[1, 0, 1], [60, 0, 60]]


def test_each_point_of_a_compiled_sweep_has_its_own_array(monkeypatch):
    monkeypatch.setitem(globals(), "TRIED", np.zeros(3))

    class Reads(Agent):
        def act(self, obs, rng):
            return int(TRIED[0])

    def setup(arm):
        TRIED[0] = arm
        return gym.make("KArmed-v0", **THIRD_IS_BEST), [Reads()]

    study = sweep(setup, {"arm": [2, 0]}, runs=4, compiled=True)
    assert study.summary()["regret"].tolist() == [0, 10]


# Generators


class FromInit(Agent):
    def __init__(self, make):
        self.parts = {"dice": [make()]}

    def act(self, obs, rng):
        return int(10 * self.parts["dice"][0].random())


class FromReset(FromInit):
    def reset(self, task):
        self.parts = {"dice": [np.random.RandomState(0)]}


class FromClass(Agent):
    dice = np.random.default_rng(0)

    def act(self, obs, rng):
        return self.dice.integers(10)


class FromModule(Agent):
    def act(self, obs, rng):
        return DICE.randrange(10)


class SeedsGlobally(Agent):
    def reset(self, task):
        random.seed(1)

    def act(self, obs, rng):
        return random.randrange(10)


class Samples(Agent):
    def reset(self, task):
        self.space = task.action_space

    def act(self, obs, rng):
        return self.space.sample()


class FromSciPy(Agent):
    def __init__(self):
        from scipy.stats import randint

        self.law = randint(0, 10)
        self.law.random_state = 0

    def act(self, obs, rng):
        return self.law.rvs()


def assert_runs_differ_and_repeat(env, agent, **options):
    first, again = (outcome(env, agent, 4, horizon=10, **more) for more in ({}, options))
    assert len(set(first.total_reward)) == 4
    assert first.total_reward.tolist() == again.total_reward.tolist()
    play(env, agent, horizon=10)
    alone = play(env, agent, horizon=10, seed=0, run=2)
    assert alone.rewards.sum() == pytest.approx(first.total_reward[2])


@pytest.mark.parametrize(
    "agent",
    [
        *(FromInit(make) for make in (np.random.default_rng, np.random.RandomState, random.Random)),
        *(FromReset(list), FromClass(), PerContext(FromModule()), SeedsGlobally()),
        *(Samples(), FromSciPy()),
    ],
    ids=lambda agent: type(agent).__name__,
)
def test_an_agents_own_generator_follows_the_seed(agent, pool):
    env, before = gym.make("KArmed-v0", noise=0), DICE.getstate()
    env.action_space.seed(1)
    assert_runs_differ_and_repeat(env, agent, executor=pool)
    assert DICE.getstate() == before


def test_torchs_generators_follow_the_seed():
    torch = pytest.importorskip("torch")

    class Draws(Agent):
        def reset(self, task):
            torch.manual_seed(0)
            self.own = torch.Generator().manual_seed(0)

        def act(self, obs, rng):
            return int(10 * torch.rand(1, generator=self.own if self.uses_own else None))

    for Draws.uses_own in False, True:
        assert_runs_differ_and_repeat(gym.make("KArmed-v0", noise=0), Draws())


class KeepsGenerator(Still):
    def __init__(self):
        self.dice = np.random.default_rng(0)

    def reset(self, rng):
        self.table = self.dice.random(2)

    def reward(self, action, rng):
        return self.table[action] + self.dice.normal()


class SeedsItself(KeepsGenerator):
    def reset(self, rng):
        self.dice = np.random.default_rng(0)
        super().reset(rng)


class DrawsGlobally(Still):
    def reset(self, rng):
        self.table = np.random.rand(2)

    def reward(self, action, rng):
        return self.table[action] + np.random.randn()


class SeedsNumPy(DrawsGlobally):
    def reset(self, rng):
        np.random.seed(0)
        super().reset(rng)


@pytest.mark.parametrize(
    ("cls", "instances"),
    [(KeepsGenerator, 4), (SeedsItself, 1), (DrawsGlobally, 4), (SeedsNumPy, 1)],
)
def test_a_problem_keeps_only_an_instance_that_it_seeds_in_reset(cls, instances):
    class DrawsFirst(First):
        def reset(self, task):
            np.random.rand(3)

    env = env_of(cls())
    assert_runs_differ_and_repeat(env, First())
    results = compare(env, {"a": First(), "b": DrawsFirst()}, runs=4)
    means = outcome(env, First(), 4, record="true_means").recorded["true_means"]
    assert (len(set(means[:, 0, 0])), results.resample) == (instances, instances > 1)
    assert results["a"].total_reward.tolist() == results["b"].total_reward.tolist()


def test_a_compiled_problem_that_draws_globally_keeps_its_numbers():
    assert_runs_differ_and_repeat(env_of(DrawsGlobally()), SeedsNumPyInReset(), compiled=True)


class SeedsNumPyInReset(Agent):
    def reset(self, task):
        np.random.seed(1)

    def act(self, obs, rng):
        return np.random.randint(2)


class Foreign(gym.Env):
    """Every pull is an episode. It draws its reward with `draw`, and `start` is its reset."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Box(0, 1)

    def __init__(self, start, draw):
        self.start, self.draw, self.dice = start, draw, random.Random()

    def reset(self, *, seed=None, options=None):
        self.start(self, seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), np.array([self.draw(self)]), True, False, {}


def nothing(env, seed):
    pass


@pytest.mark.parametrize(
    ("start", "draw"),
    [
        (nothing, lambda env: env.dice.random()),
        (nothing, lambda env: env.np_random.random()),
        (nothing, lambda env: np.random.random()),
        (nothing, lambda env: env.observation_space.sample()[0]),
        (lambda env, seed: np.random.seed(seed), lambda env: np.random.random()),
        (lambda env, seed: env.dice.seed(0), lambda env: env.dice.random()),
        (lambda env, seed: gym.Env.reset(env, seed=0), lambda env: env.np_random.random()),
    ],
)
def test_another_packages_env_gets_fresh_noise_in_every_run_and_episode(start, draw, pool):
    assert_runs_differ_and_repeat(Foreign(start, draw), First(), executor=pool)
    assert len(set(play(Foreign(start, draw), First(), horizon=10, seed=0).rewards)) == 10


def test_a_wrappers_generator_follows_the_seed_and_leaves_the_envs_own_alone():
    class Slips(gym.ActionWrapper):
        def action(self, action):
            return self.action_space.sample()

    assert_runs_differ_and_repeat(Slips(gym.make("KArmed-v0", noise=0)), First())
    bare, wrapped = (
        outcome(wrap(gym.make("KArmed-v0")), First()) for wrap in (gym.Wrapper, lambda env: env)
    )
    assert bare.total_reward.tolist() == wrapped.total_reward.tolist()
