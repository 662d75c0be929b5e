import itertools
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import UCB, Agent, EpsilonGreedy, ExploreFirst, Greedy, Random
from gym_bandits.envs.inspection import env_and_task
from gym_bandits.experiments.execution import engine as engines
from gym_bandits.experiments.execution import schedule
from gym_bandits.experiments.results import shards
from gym_bandits.simulation import streams
from tests.support import assert_same_numbers, make

PAIR = {"greedy": EpsilonGreedy(), "ucb": UCB()}


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "MAX_SHARD", 7)


def test_curves_and_errors_equal_numpys(small_shards):
    env, task = env_and_task(make("gaussian", offset=1e9), 30)  # a sum of squares would cancel
    loops = []
    for states in streams.states(3, 0, 24):
        with engines.Engine("", env, UCB(), task, 3, True).begun(states) as loop:
            loop.world.start()
            loops.append(loop)
    arms, rewards, regrets = np.array([[loop.pull() for _ in range(30)] for loop in loops]).T
    got = compare(env, PAIR, runs=24, horizon=30, seed=3)["ucb"]
    curves = {"reward": rewards, "optimal": regrets == 0, "cumulative_regret": regrets.cumsum(0)}
    for name, values in curves.items():
        np.testing.assert_allclose(getattr(got, name), values.mean(axis=1), 1e-14, 1e-15)
        error = values.std(axis=1, ddof=1) / np.sqrt(24)
        np.testing.assert_allclose(getattr(got, f"{name}_se"), error, 1e-6)
    np.testing.assert_allclose(got.total_reward, rewards.sum(axis=0))
    np.testing.assert_allclose(got.total_regret, regrets.sum(axis=0))
    np.testing.assert_allclose(got.pulls, np.bincount(arms.astype(int).ravel()) / 24)
    assert got.steps.tolist() == list(range(1, 31))


def test_long_curves_are_binned():
    got = compare("KArmed-v0", PAIR, runs=1, horizon=25_001)["ucb"]
    run = play("KArmed-v0", UCB(), horizon=25_001, seed=0)
    assert got.steps[[0, -2, -1]].tolist() == [3, 24_999, 25_001]
    assert got.reward[[0, -1]] == pytest.approx([run.rewards[:3].mean(), run.rewards[-2:].mean()])
    assert (got.cumulative_regret == run.regrets.cumsum()[got.steps - 1]).all()


@pytest.mark.parametrize("seconds", [0, 0.002, 1])
def test_numbers_do_not_depend_on_how_the_work_is_cut_up(small_shards, monkeypatch, seconds):
    def run(**options):
        return compare(make("gaussian"), PAIR, runs=40, horizon=50, **options)

    expected = run(workers=1)
    monkeypatch.setattr(engines, "TASK_SECONDS", seconds)
    with ThreadPoolExecutor(3) as pool:
        for options in {"workers": 5}, {"compiled": False}, {"compiled": False, "executor": pool}:
            assert_same_numbers(run(**options), expected)


def test_a_slow_first_task_does_not_shrink_all_the_others(monkeypatch):
    """As when a worker has to compile. The clock jumps a minute, and then hardly moves."""
    clock, firsts, work = itertools.chain([0], itertools.count(60, 1e-6)), [], engines.Engine.work

    def counted(engine, first, *rest):
        firsts.append(first)
        return work(engine, first, *rest)

    monkeypatch.setattr(engines, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.setattr(engines.Engine, "work", counted)
    compare(make("gaussian"), [UCB()], runs=50, horizon=5, compiled=False)
    assert firsts == [0, 1, 2]


def test_more_runs_or_other_agents_change_nothing():
    few = compare(make("gaussian"), {"ucb": UCB()}, runs=300)["ucb"]
    assert (
        compare(make("gaussian"), PAIR, runs=600)["ucb"].total_reward[:300] == few.total_reward
    ).all()
    assert len(set(few.total_reward)) == 300
    other = compare(make("gaussian"), PAIR, runs=300, seed=1)["ucb"]
    assert not set(other.total_reward) & set(few.total_reward)


def test_every_agent_meets_the_same_luck():
    # Reward plus regret is the best mean plus the noise, whatever was pulled.
    first, second = compare(make("gaussian"), PAIR, runs=20).values()
    np.testing.assert_allclose(
        first.total_reward + first.total_regret, second.total_reward + second.total_regret
    )


@pytest.mark.parametrize("compiled", [None, False])
def test_the_env_and_agents_are_left_alone_and_their_past_does_not_matter(compiled):
    env, agent = make("drifting"), EpsilonGreedy()
    fresh = compare(env, [agent], runs=2, horizon=40, compiled=compiled)
    play(env, agent, horizon=9)
    before = pickle.dumps((env, agent))
    assert_same_numbers(compare(env, [agent], runs=2, horizon=40, compiled=compiled), fresh)
    assert pickle.dumps((env, agent)) == before


def test_a_wrapper_that_changes_nothing_changes_no_number():
    wrapped = compare(gym.Wrapper(make("gaussian")), PAIR, runs=3, horizon=40)
    assert_same_numbers(wrapped, compare(make("gaussian"), PAIR, runs=3, horizon=40))
    assert wrapped.env == "Wrapper(KArmed-v0(resample=True, offset=4))"


def test_another_packages_env_is_seeded_for_each_run():
    first, again = (compare("Pendulum-v1", [Random()], runs=3, horizon=20) for _ in range(2))
    assert_same_numbers(first, again)
    assert len(set(first["Random()"].total_reward)) == 3
    assert first["Random()"].total_regret is None


def test_names():
    results = compare("Lipschitz-v0", [UCB(), Random()], runs=1, horizon=3, compiled=False)
    assert list(results) == ["Discretized(agent=UCB(c=2.0))", "Random()"]
    with pytest.raises(KeyError, match="The names are"):
        results["UCB"]


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        ([UCB(2), UCB(2.0)], {}, "Two agents are named"),
        ([], {}, "empty"),
        (UCB(), {}, "list or a dict"),
        ([UCB], {}, "Pass an agent"),
        ({1: UCB()}, {}, "string"),
        ([UCB()], {"runs": 0}, "runs must be"),
        ([UCB()], {"runs": 10**9}, "10,000,000"),
        ([UCB()], {"runs": 10**6, "horizon": 10**10}, "limit"),
        ([UCB()], {"horizon": 10**15}, "horizon"),
        ([UCB()], {"seed": -1}, "seed"),
        ([UCB()], {"workers": 0}, "workers"),
        ([UCB()], {"executor": 4}, "get_executor"),
        ([UCB()], {"compiled": "yes"}, "True, False or None"),
    ],
)
def test_wrong_arguments(agents, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare("KArmed-v0", agents, **options)


def test_an_agent_that_raises_is_named_with_its_run():
    class Fussy(Greedy):
        def update(self, obs, action, reward):
            if reward == fatal:
                raise KeyError("no")

    fatal = compare("KArmed-v0", [ExploreFirst()], runs=9, horizon=1, compiled=False)
    fatal = fatal["ExploreFirst()"].total_reward[6]
    Fussy.act = lambda self, obs, rng: 0
    with pytest.raises(RuntimeError, match="mine failed in run 6: KeyError") as caught:
        compare("KArmed-v0", {"mine": Fussy()}, runs=9, horizon=1)
    assert isinstance(caught.value.__cause__, KeyError)


class Sleepy(Agent):
    def act(self, obs, rng):
        time.sleep(0.01)
        return 0


@pytest.mark.parametrize("shown", [True, False])
def test_long_work_shows_a_bar_and_mentions_compiling_once(monkeypatch, capsys, caplog, shown):
    monkeypatch.setattr(schedule, "BAR_AFTER", 0)
    monkeypatch.setattr(schedule, "HINT_AFTER", 0)
    compare("KArmed-v0", [Sleepy()], runs=1, horizon=100, progress=shown)
    printed = capsys.readouterr()
    assert ("pulls/s" in printed.err, printed.out) == (shown, "")
    assert caplog.text.count("compiled=True") == 1
