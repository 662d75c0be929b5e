"""Default settings suit rewards in any units and at any offset."""

import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Discrete

from gym_bandits import agents, compare, play, replay
from gym_bandits.agents import UCB, GaussianThompson, Rescaled, Task
from gym_bandits.problems import Problem
from tests.support import (
    AGENT_CLASSES,
    NEED_BOUNDS,
    NEED_COINS,
    NEED_ROWS,
    POINTS_ONLY,
    assert_same_numbers,
    new_agent,
)


class Money(gym.RewardWrapper):
    """Powers of two, so that mapping back rounds nothing."""

    reward_range, noise, lipschitz = (128, 384), 128, 256

    def reward(self, reward):
        return 128 + 256 * reward


@pytest.mark.parametrize(
    ("name", "options", "agent"),
    [
        ("KArmed-v0", {"rewards": "bernoulli", "instance_seed": 3}, GaussianThompson()),
        ("Contextual-v0", {"rewards": "bernoulli", "n_features": 3}, agents.LinUCB()),
        ("Lipschitz-v0", {}, agents.Zooming()),
        ("Lipschitz-v0", {}, UCB()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_rescaled_agent_plays_money_as_it_plays_unit_rewards(name, options, agent):
    unit = play(gym.make(name, **options), agent, seed=0)
    money = play(Money(gym.make(name, **options)), Rescaled(agent), seed=0)
    np.testing.assert_array_equal(money.actions, unit.actions)


@pytest.mark.slow
def test_rescaled_compiles_with_the_same_numbers():
    table = np.random.default_rng(0).normal([200, 400, 300], 20, (50, 3))
    env = gym.make("KArmed-v0", data=pd.DataFrame(table, columns=[*"abc"]), max_episode_steps=100)
    both = [compare(env, [Rescaled(UCB())], runs=3, compiled=c) for c in (True, False)]
    assert_same_numbers(*both)


def test_rescaled_refuses_unbounded_rewards():
    with pytest.raises(ValueError, match="Rescaled needs bounded rewards"):
        play("KArmed-v0", Rescaled(UCB()))


MEANS, PULLS = np.array([0.0, 1.5, 0.5]), 120
ARM = np.random.default_rng(0).integers(3, size=900)
REWARDS = MEANS[ARM] + np.random.default_rng(1).uniform(-1, 1, 900)


class Uniform(Problem):
    """Declares only the range of its rewards. With `rows`, it shows a feature of each arm."""

    def __init__(self, unit, offset, rows=False):
        self.unit, self.offset = unit, offset
        self.reward_range = (offset - unit, offset + 2.5 * unit)
        self.seen = np.float32(MEANS[:, None]) if rows else 0
        self.observation_space = Box(0, 2, (3, 1)) if rows else Discrete(1)

    def reset(self, rng):
        pass

    def observe(self):
        return self.seen

    def means(self):
        return self.offset + self.unit * MEANS

    def reward(self, action, rng):
        return self.means()[action] + self.unit * rng.uniform(-1, 1)


class Tent(Problem):
    def __init__(self, unit, offset):
        self.unit, self.offset = unit, offset

    def reset(self, rng):
        pass

    def mean(self, x):
        return self.offset + self.unit * (1 - abs(x - 0.3))

    def best(self):
        return self.offset + self.unit


def table(unit, offset):
    return pd.DataFrame({"arm": np.array([*"abc"])[ARM], "y": offset + unit * REWARDS})


def on_given_means(agent, unit, offset):
    return gym.make("KArmed-v0", means=offset + unit * MEANS, noise=unit)


def on_a_table(agent, unit, offset):
    return gym.make("KArmed-v0", data=table(unit, offset), arm_column="arm", reward_column="y")


def on_a_problem(agent, unit, offset):
    if isinstance(agent, POINTS_ONLY):
        return gym.make("CustomBandit-v0", problem=Tent(unit, offset), noise=unit / 16)
    return gym.make("CustomBandit-v0", problem=Uniform(unit, offset, isinstance(agent, NEED_ROWS)))


def regret(source, cls, unit, offset):
    """The regret in the original units. An adapter holds a UCB, whose default has to change."""
    agent = new_agent(cls)
    if hasattr(agent, "agent"):
        agent.agent = UCB()
    if source == "log":
        report = replay(
            table(unit, offset), {"it": agent}, action="arm", reward="y", runs=2, compiled=False
        )
        return 1.5 - (report.summary()["reward"]["it"] - offset) / unit
    env = source(agent, unit, offset)
    return play(env, agent, horizon=PULLS, seed=0).regrets.mean() / unit


def plays(source, cls):
    refused = {
        on_given_means: (*NEED_BOUNDS, *NEED_ROWS, *POINTS_ONLY),
        on_a_table: (*NEED_ROWS, *POINTS_ONLY),
        "log": (*NEED_ROWS, *POINTS_ONLY, agents.Delayed, agents.Batched),
    }
    return cls not in (*NEED_COINS, *refused.get(source, ()))


SOURCES = on_given_means, on_a_table, on_a_problem, "log"
CASES = [(source, cls) for source in SOURCES for cls in AGENT_CLASSES if plays(source, cls)]


@pytest.mark.filterwarnings("ignore:.*(few|interval|match)")
@pytest.mark.parametrize(("source", "cls"), CASES)
def test_every_default_agent_does_the_same_in_other_units_and_at_an_offset(source, cls):
    expected = regret(source, cls, 1, 0)
    for unit in 128, 1 / 128:  # powers of 2 round nothing, so the choices are the same
        assert regret(source, cls, unit, 0) == pytest.approx(expected, rel=1e-6)
    if cls not in (agents.Greedy, agents.EpsilonGreedy):  # which start at 0
        for offset in 1024, -1024:
            assert regret(source, cls, 1, offset) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("cls", [agents.LinUCB, agents.LinearThompson, *NEED_ROWS])
def test_a_linear_agent_fits_rewards_around_a_center(cls):
    """The means are 500 + 100 x. Around a center of 550, only a constant feature can fit them."""
    shape, rng = (2, 1) if cls in NEED_ROWS else (1,), np.random.default_rng(0)
    agent = cls(ridge=1e-6)
    agent.reset(Task(2, observation_space=Box(0, 1, shape), scale=30, center=550))
    for x in rng.random(9):
        agent.update(np.full(shape, x), 0, 500 + 100 * x)
    assert agent.explain(np.full(shape, 0.25))["estimate"][0] == pytest.approx(525)


@pytest.mark.parametrize(
    ("space", "center", "width"),
    [
        (Box(0, 1, (2,)), 0, 2),
        (Box(0, 1, (2,)), 5, 3),
        (Box(np.float32([0, 1]), np.float32([1, 1])), 5, 2),
        (Discrete(2), 5, 2),
    ],
)
def test_a_constant_feature_is_added_only_where_it_is_needed(space, center, width):
    agent = agents.LinUCB()
    agent.reset(Task(3, observation_space=space, center=center))
    assert agent.weights.shape == (3, width)


def test_each_reset_works_out_a_default_afresh_but_keeps_a_users_value():
    agent, given = UCB(), UCB(c=2)
    assert (agent.c, repr(agent)) == (None, "UCB()")
    for scale, name in (1, "UCB(c=2.0)"), (61.728, "UCB(c=123.0)"):
        agent = pickle.loads(pickle.dumps(agent))
        for each in agent, given:
            each.reset(Task(2, scale=scale))
        assert (agent.c, repr(agent), given.c) == (2 * scale, name, 2)
    agent.c = 0.1234
    agent.reset(Task(2))
    assert repr(agent) == "UCB(c=0.1234)"


def test_results_are_named_by_the_values_used(tmp_path):
    env = gym.make("KArmed-v0", means=[500, 600], noise=100)
    players = [UCB(), UCB(c=2), agents.Delayed(GaussianThompson(), 1)]
    results = compare(env, players, runs=2, horizon=9, compiled=False)
    names = ["UCB(c=200.0)", "UCB(c=2.0)"]
    assert list(results) == [
        *names,
        "Delayed(agent=GaussianThompson(mean=550.0, std=100.0), pulls=1)",
    ]
    assert players[0].c is None
    results.save(tmp_path / "results.npz")
    for each in results, type(results).load(tmp_path / "results.npz"):
        assert each.paired(UCB()).index[0] == "UCB(c=2.0)"


def test_a_constant_step_starts_ucb_at_the_center():
    agent = UCB(step_size=0.5)
    agent.reset(Task(2, center=500))
    agent.update(0, 0, 510.0)
    assert agent.values.tolist() == [505, 500]


def test_priors_and_first_estimates_for_each_arm():
    task, gaussian = (
        Task(2, reward_range=(0, 1), noise=1),
        GaussianThompson([0, 4], np.array([1, 0.5])),
    )
    beta, greedy = agents.BetaThompson([3, 1], (7, 9)), agents.Optimistic(pd.Series([1, 2]))
    for agent in gaussian, beta, greedy:
        agent.reset(task)
    gaussian.update(0, 1, 9.0)
    assert gaussian.means.tolist() == [0, 5]  # the prior counts as four rewards
    assert (beta.scores(0).tolist(), greedy.values.tolist()) == ([0.3, 0.1], [1, 2])
    with pytest.raises(ValueError, match="alpha has 2 values, but the task has 3 arms"):
        beta.reset(Task(3, reward_range=(0, 1)))
    with pytest.raises(ValueError, match="Each std must be"):
        GaussianThompson(std=[1, 0])


def test_a_wrapper_may_declare_only_a_scale_and_a_center():
    facts, env = {"scale": 50, "center": 7}, gym.make("KArmed-v0", noise=2)
    describing = Task.of(type("Describing", (gym.Wrapper,), facts)(env))
    changing = Task.of(type("Changing", (gym.RewardWrapper,), facts)(env))
    assert (describing.scale, describing.center, describing.noise) == (50, 7, 2)
    assert (changing.scale, changing.center, changing.noise) == (50, 7, 50)


def test_per_context_plays_a_continuum_if_its_agent_does():
    task = Task(observation_space=Discrete(2), reward_range=(0, 1))
    agent = agents.PerContext(agents.Discretized(UCB(), 2))
    assert agents.adapters.adapt(agent, task) is agent
    agent.reset(task)
    for context, point in (0, 0.25), (1, 0.75):
        agent.update(context, point, 1.0)
    assert [agent.recommend(0), agent.recommend(1)] == [0.25, 0.75]


@pytest.mark.parity
@pytest.mark.parametrize("agent", [GaussianThompson(std=[1, 2, 3]), agents.LinUCB(), agents.OFUL()])
def test_centered_agents_compile_with_the_same_numbers(agent):
    env = gym.make("CustomBandit-v0", problem=Uniform(10, 500, rows=True))
    assert_same_numbers(
        *(compare(env, [agent], runs=2, horizon=99, compiled=c) for c in (True, False))
    )


@pytest.mark.parametrize("cls", AGENT_CLASSES)
def test_reset_with_an_env_points_to_task_of(cls):
    env = gym.make("Contextual-v0", rewards="bernoulli")
    for mistaken in env, env.unwrapped, 10:
        with pytest.raises(TypeError, match=r"Task\.of\(env\)"):
            new_agent(cls).reset(mistaken)
