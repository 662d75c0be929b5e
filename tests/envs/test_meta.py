"""MetaBandit-v0, alone and as a vector env."""

import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiBinary, MultiDiscrete
from gymnasium.vector import AutoresetMode

from gym_bandits import compare, play, sweep
from gym_bandits.agents import UCB, BetaThompson, Gittins, Task
from gym_bandits.envs import HistoryObservation, MetaBanditEnv
from gym_bandits.envs.k_armed import KArmed
from gym_bandits.problems import Problem
from tests.envs.test_contract import strictly_checked
from tests.envs.test_custom_vector import in_a_dict, play_alike
from tests.envs.test_vector import as_paid, assert_same
from tests.problems.own import Hill, Needle, Tiring, Wearing, Weather, changed
from tests.support import assert_same_numbers


def meta(**arguments):
    return gym.make("MetaBandit-v0", **arguments)


class Seen(Tiring):
    """Shows one of two observations, by how the last pull went."""

    def __init__(self, observation_space, shown):
        self.observation_space, self.shown, self.rate = observation_space, np.array(shown), 0.9

    def reset(self, rng):
        self.appeal, self.row = rng.random(2), 0

    def observe(self):
        return self.shown[self.row]

    def advance(self, action, reward, rng):
        self.row = int(reward)


PROBLEMS = {
    "plain": Tiring(),
    "contexts": Weather(),
    "table": Seen(Box(-np.inf, np.inf, (2, 1), float), [[[0.5], [-1e300]], [[2], [3]]]),
    "several": Seen(MultiDiscrete([2, 3], start=[5, -1]), [[6, 0], [5, 1]]),
    "bits": Seen(MultiBinary(2), [[1, 0], [1, 1]]),
}


@pytest.mark.parametrize(
    ("arguments", "centre"),
    [({}, 0.5), ({"rewards": "gaussian", "noise": 9}, 0), ({"rewards": "poisson"}, 0)],
)
def test_the_observation_is_as_documented(arguments, centre):
    counts, last = (meta(horizon=12, memory=m, **arguments) for m in ("counts", "last"))
    for seed in range(3):
        assert counts.reset(seed=seed)[0].tolist() == [0] * 10 + [1]
        assert last.reset(seed=seed)[0].tolist() == [0] * 6 + [1]
        paid = [[] for _ in range(5)]
        for t, arm in enumerate([0, 3, 3, 1] * 3, 1):
            obs, reward, terminated, truncated, _ = counts.step(arm)
            paid[arm].append(reward)
            shares = [math.sqrt(len(each) / 12) for each in paid]
            values = [np.clip(np.mean(each) - centre, -5, 5) if each else 0 for each in paid]
            assert obs.tolist() == pytest.approx([*shares, *values, 1 - t / 12])
            newest = [*np.eye(5)[arm], np.clip(reward, -5, 5), 1 - t / 12]
            assert last.step(arm)[0].tolist() == pytest.approx(newest)
            assert (terminated, truncated, obs in counts.observation_space) == (t == 12, 0, 1)


def test_the_problems_own_observation_comes_first():
    largest = float(np.finfo(np.float32).max)
    wanted = {
        "plain": [],
        "contexts": [1, 0],
        "table": [0.5, -largest],
        "several": [0, 1, 0, 1, 0],
        "bits": [1, 0],
    }
    for name, problem in PROBLEMS.items():
        env = meta(problem=problem)
        assert env.reset(seed=0)[0].tolist() == wanted[name] + [0] * 2 * env.action_space.n + [1]
    env = meta(problem=Weather(), horizon=30, memory="last")
    env.reset(seed=0)
    for _ in range(30):
        obs, reward, *_ = env.step(2)
        assert obs[:-1].tolist() == [*np.eye(2)[env.unwrapped.problem.sky - 1], 0, 0, 1, reward]


@pytest.mark.parametrize("memory", ["counts", "last"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_gymnasiums_checker_with_a_problem(name, memory):
    strictly_checked(meta(problem=PROBLEMS[name], memory=memory, render_mode="ansi").unwrapped)


def test_an_episode_ends_for_good_and_the_next_is_another_bandit():
    env = meta(horizon=1)
    env.reset(seed=0)
    first = env.unwrapped.means
    assert env.step(0)[2:4] == (True, False)
    with pytest.raises(gym.error.ResetNeeded, match="horizon of 1 "):
        env.step(0)
    env.reset()
    assert (env.unwrapped.means != first).all()


def test_the_horizon_is_the_envs_own():
    env = meta(horizon=7)
    assert env.spec.max_episode_steps is None
    assert Task.of(env) == Task(5, 7, env.observation_space, reward_range=(0, 1))
    assert Task.of(gym.wrappers.TransformReward(env, abs)).horizon == env.unwrapped.horizon == 7
    assert Task.of(meta(max_episode_steps=10)).horizon == 10
    for run in play, lambda env, agent, horizon: compare(env, [agent], horizon=horizon):
        with pytest.raises(ValueError, match=r"limit of 7 steps\. Pass horizon=8 to gym\.make"):
            run(env, UCB(), horizon=8)
        with pytest.raises(ValueError, match=r"counts down\. Pass horizon=3"):
            run(env, UCB(), horizon=3)
    for horizon in 4, 16:
        left = play("MetaBandit-v0", UCB(), horizon=horizon).observations[:, -1]
        assert left.tolist() == [1 - t / horizon for t in range(horizon)]


@pytest.mark.parametrize("limit", [3, 50])
def test_a_time_limit_that_differs_is_refused(limit):
    env = gym.wrappers.TimeLimit(meta(), limit)
    for call in (
        lambda: meta(max_episode_steps=limit),
        lambda: Task.of(env),
        lambda: Task.of(gym.wrappers.TimeLimit(meta(max_episode_steps=10), limit)),
        lambda: play(env, UCB(), horizon=3),
        lambda: compare(env, [UCB()]),
        lambda: sweep(lambda n: (meta(max_episode_steps=n), [UCB()]), {"n": [10, limit]}),
        lambda: gym.make_vec("MetaBandit-v0", 2, max_episode_steps=limit),
    ):
        with pytest.raises(ValueError, match=f"horizon of 10. Make it with horizon={limit} "):
            call()


@pytest.mark.parametrize("agent", [Gittins(), BetaThompson()], ids=repr)
def test_a_problem_is_told_to_declare_its_range(agent):
    class Coins(Problem):
        def reset(self, rng):
            pass

        def means(self):
            return [0, 1]

        def reward(self, action, rng):
            return action

    with pytest.raises(ValueError, match=r"declare reward_range = \("):
        play(meta(problem=Coins()), agent)
    Coins.reward_range = (0, 1)
    assert len(play(meta(problem=Coins()), agent).rewards) == 10


def test_an_unknown_argument_is_a_type_error():
    with pytest.raises(TypeError, match="resample"):
        meta(resample=True)


@pytest.mark.parametrize(
    ("arguments", "compiled"),
    [
        ({"rewards": "bernoulli"}, None),
        ({"rewards": "gaussian", "noise": 2}, False),
        ({"rewards": "student", "noise": [1, 2, 3, 4, 5]}, False),
    ],
)
def test_a_tabular_agent_has_the_numbers_of_k_armed(arguments, compiled):
    plain = gym.make("KArmed-v0", 10, n_arms=5, resample=True, **arguments)
    results = compare(meta(**arguments), [UCB()], runs=20, compiled=compiled)
    assert results[repr(UCB())].compiled == (compiled is None)
    assert results.resample
    assert_same_numbers(results, compare(plain, [UCB()], runs=20, compiled=False))


@pytest.mark.parametrize(
    ("problem", "compiled"),
    [(problem, None) for problem in (Weather(), Wearing(), Needle())]
    # Wearing keeps a dict, which does not compile.
    + [pytest.param(p, True, marks=pytest.mark.slow) for p in (Weather(), Tiring(), Needle())],
    ids=repr,
)
def test_and_those_of_custom_bandit_with_a_problem(problem, compiled):
    given = {"problem": problem} | ({} if type(problem) is Weather else {"rewards": "gaussian"})
    env = meta(**given)
    play(env, UCB())  # which must leave nothing behind
    custom = compare(gym.make("CustomBandit-v0", 10, **given), [UCB()], runs=5)
    assert_same_numbers(compare(env, [UCB()], runs=5, compiled=compiled), custom)


def test_what_is_recorded_at_the_end_is_of_the_episode_that_ended():
    plain = gym.make("KArmed-v0", 10, n_arms=5, rewards="bernoulli", resample=True)
    options = {"runs": 9, "record": ["simple_regret", "true_means"], "compiled": False}
    wanted = compare(plain, [BetaThompson()], **options)
    for env in meta(), HistoryObservation(plain):
        assert_same_numbers(compare(env, [BetaThompson()], **options), wanted)


def test_the_env_works_on_a_copy_and_a_rendering_shows_the_context():
    given = Tiring()
    env = meta(problem=given)
    given.rate = 0
    assert env.unwrapped.problem.rate == gym.make(env.spec).unwrapped.problem.rate == 0.99
    assert len(env.unwrapped.means) == 5
    assert not hasattr(meta().unwrapped, "problem")
    names = "MetaBandit-v0", "CustomBandit-v0"
    envs = [gym.make(name, problem=Weather(), render_mode="ansi") for name in names]
    for env in envs:
        env.reset(seed=0)
        env.step(1)
    assert envs[0].render() == envs[1].render()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"horizon": 0}, "horizon must be from 1"),
        ({"horizon": 2.5}, "whole number"),
        ({"memory": "lstm"}, "'counts' or 'last', got 'lstm'"),
        ({"noise": 1}, "contradicts rewards='bernoulli'"),
        ({"n_arms": 0}, "n_arms"),
        ({"problem": Tiring(), "n_arms": 4}, r"contradicts Tiring.means\(\), which has 5"),
        ({"problem": Weather(), "rewards": "bernoulli"}, r"contradicts Weather.reward"),
        ({"problem": changed(Tiring, means=lambda self: [2])}, "for Bernoulli rewards"),
        ({"problem": Hill()}, "no arms.*HistoryObservation"),
    ],
)
def test_a_wrong_argument_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        meta(**arguments)


def both(mode="NextStep", compiled=None, **arguments):
    arguments = {"horizon": 3, "render_mode": "ansi"} | arguments
    native = gym.make_vec("MetaBandit-v0", 3, autoreset_mode=mode, compiled=compiled, **arguments)
    options = {"vector_kwargs": {"autoreset_mode": AutoresetMode(mode)}}
    sync = gym.make_vec("MetaBandit-v0", 3, "sync", **options, **arguments)
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    sync.action_space.seed(0)
    return native, sync


@pytest.mark.parametrize("limit", [None, -1, 3])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_equals_sync_vector_env(mode, limit):
    native, sync = both(mode, max_episode_steps=limit)
    assert native._batch._native is not None
    for t in range(12):
        actions = sync.action_space.sample()
        assert_same(step := native.step(actions), as_paid(sync.step(actions)))
        mask = np.array([False, t == 0, False])  # from here on, episodes end at different times
        mask |= (step[2] | step[3]) & (mode is AutoresetMode.DISABLED)
        if mask.any():
            assert_same(*(envs.reset(options={"reset_mask": mask}) for envs in (native, sync)))


@pytest.mark.parametrize("compiled", [None, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [None, *PROBLEMS])
def test_copies_and_renderings_of_the_vector_env_follow_its_state(name, compiled):
    last = {"memory": "last", "rewards": "exponential"} if compiled and not name else {}
    native, sync = both(compiled=compiled, problem=PROBLEMS.get(name), **last)
    assert bool(native._batch._native) == bool(compiled or not name)
    play_alike(native, sync, 6)
    assert_same(native.get_attr("means"), sync.get_attr("means"))
    assert native.render() == sync.render()
    play_alike(pickle.loads(pickle.dumps(native)), sync)


@pytest.mark.slow
def test_a_problem_that_cannot_be_compiled_is_named():
    with pytest.raises(TypeError, match="Mine cannot be compiled"):
        both(compiled=True, problem=changed(Tiring, table={"means": [0, 1]}, means=in_a_dict))


def test_the_vector_env_honours_or_refuses_patches(monkeypatch):
    native, sync = both()
    monkeypatch.setattr(KArmed, "best", lambda self: 9.0)
    play_alike(native, sync, 2)
    monkeypatch.setattr(MetaBanditEnv, "step", lambda *_: None)
    with pytest.raises(TypeError, match="step was replaced"):
        native.step([0, 0, 0])
