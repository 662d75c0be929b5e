"""Rewards that come late, or in batches."""

import pickle
from math import e

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict

from gym_bandits import agents, compare, play
from gym_bandits.agents import Agent, Batched, Delayed, Exp3, GradientBandit, Task, TsallisINF
from tests.support import (
    ANY_HORIZON,
    NEED_ROWS,
    POINTS_ONLY,
    assert_same_numbers,
    make,
    new_agent,
    taught,
)

UNIT = {"reward_range": (0, 1)}


class Diary(Agent):
    def reset(self, task):
        self.delay, self.pulls, self.known = task.delay, [], []

    def act(self, obs, rng):
        self.known.append(len(self.pulls))
        return 0

    def update(self, obs, action, reward):
        self.pulls.append((obs, action, reward))


@pytest.mark.parametrize(
    ("wrap", "delay", "known"),
    [
        (lambda inner: Delayed(inner, 2), 2, [0, 0, 0, 1, 2, 3, 4, 5]),
        (lambda inner: Batched(inner, 3), 2, [0, 0, 0, 3, 3, 3, 6, 6]),
        (lambda inner: Delayed(Batched(inner, 3), 1), 3, [0, 0, 0, 0, 3, 3, 3, 6]),
    ],
)
def test_when_the_agent_learns(wrap, delay, known):
    diary = Diary()
    rewards = play("KArmed-v0", wrap(diary), horizon=8, seed=0).rewards
    assert (diary.delay, diary.known) == (delay, known)
    assert [reward for *_, reward in diary.pulls] == rewards[:6].tolist()


def test_an_observation_is_copied_as_it_is_while_it_waits():
    diary, x, box = Diary(), np.float32([1, 2]), Box(0, 9, (2,))
    for space, obs in [(box, x), (Dict(x=box), {"x": x})]:
        agent = taught(Delayed(diary, 1), [], observation_space=space)
        before = pickle.dumps(obs)
        agent.update(obs, 0, 0.0)
        x += 1
        agent.update(obs, 0, 0.0)
        assert pickle.dumps(diary.pulls[0][0]) == before


def test_a_reward_that_the_agent_refuses_holds_up_no_other():
    agent = taught(Batched(agents.BetaThompson(), 2), [(0, 7)], **UNIT)
    with pytest.raises(ValueError, match="got 7"):
        agent.update(0, 1, 1)
    agent.update(0, 1, 1)
    assert agent.agent.counts.tolist() == [0, 2]


@pytest.mark.parametrize("cls", ANY_HORIZON)
def test_no_delay_is_the_agent_itself(cls):
    env = make("tent" if cls in POINTS_ONLY else "linear" if cls in NEED_ROWS else "contexts")
    own, wrapped = (
        play(env, agent, horizon=60, seed=0).actions.tolist()
        for agent in (new_agent(cls), Delayed(Batched(new_agent(cls), 1), 0))
    )
    assert own == wrapped


@pytest.mark.parametrize("adapter", [Delayed, Batched])
@pytest.mark.parametrize("cls", [cls for cls in ANY_HORIZON if cls is not agents.Random])
def test_every_agent_still_learns(cls, adapter):
    env = gym.make("KArmed-v0", means=[0, 0, 1], rewards="bernoulli")
    if cls in NEED_ROWS:
        env = gym.make("Linear-v0", features=np.eye(3), theta=[0, 0, 1], noise=0)
    if cls in POINTS_ONLY:
        env = gym.make("Lipschitz-v0", shape=[(0, 0), (1, 1)])
    agent = adapter(new_agent(cls), 10)
    run = play(env, agent, horizon=300, seed=0)
    assert agent.recommend(run.observations[-1]) > (0.5 if cls in POINTS_ONLY else 1)


IN_TURN = "ExploreFirst SuccessiveElimination SequentialHalving DecayingEpsilonGreedy UCB UCB1 UCBV"


@pytest.mark.parametrize("name", f"{IN_TURN} MOSS KLUCB IMED SlidingWindowUCB".split())
def test_a_first_batch_is_spread_evenly(name):
    agent = Batched(getattr(agents, name)(), 30)
    assert set(np.bincount(play(make("bernoulli"), agent, horizon=30, seed=0).actions)) == {3}


def test_so_it_is_for_each_context_and_on_a_continuum():
    run = play(make("contexts"), Batched(agents.PerContext(agents.UCB()), 99), horizon=99, seed=0)
    assert np.ptp(np.bincount(run.actions[run.observations == 0])) <= 1
    run = play(make("tent"), Batched(agents.Discretized(agents.UCB(), 4), 8), horizon=8, seed=0)
    assert sorted(run.actions * 8) == [1, 1, 3, 3, 5, 5, 7, 7]
    agent, rng = Delayed(agents.Zooming(), 999), np.random.default_rng(0)
    agent.reset(Task(noise=0.01))
    points = sorted(agent.agent.points)
    assert sorted(agent.act(0, rng) for _ in points) == points != points[:1]


@pytest.mark.parametrize(
    ("agent", "arms"),
    [
        (Delayed(agents.ExploreFirst(2), 2), "012012" + "1" * 12),
        (Batched(agents.ExploreFirst(1), 5), "01201" + "1" * 13),
        (Delayed(agents.SuccessiveElimination(), 2), "01201" + "1" * 13),
        (Delayed(agents.SequentialHalving(), 1), "012012012" + "0" + "12121212"),
    ],
)
def test_arms_are_taken_in_turn_and_none_is_dropped_unheard(agent, arms):
    run = play(gym.make("KArmed-v0", means=[-3, -1, -2], noise=0), agent, horizon=18, seed=0)
    assert "".join(map(str, run.actions)) == arms
    assert agent.recommend(0) == 1


class Dice:
    def __init__(self, *draws):
        self.random = iter(draws).__next__


def chose(agent, delay, *draws):
    taught(agent, [], delay=delay, **UNIT)
    for draw in draws:
        agent.act(0, Dice(draw))
    return agent


@pytest.mark.parametrize(
    ("agent", "reward", "name", "state"),
    [
        (Exp3(0.5), 1, "log_weights", [1, 0.5]),
        (TsallisINF(), 0, "losses", [4, 2]),
        (GradientBandit(1, None), 1, "preferences", [0.5, -0.5]),
    ],
)
@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 0), (0, 0, 1)])
def test_a_reward_is_weighed_as_its_arm_was_chosen(agent, reward, name, state, order):
    chose(agent, 2, 0.1, 0.9, 0.1)  # each with probability ½
    for arm in order:
        agent.update(0, arm, reward)
    assert getattr(agent, name) == pytest.approx(state)


def test_a_reward_goes_with_its_arms_oldest_choice_or_else_with_today():
    agent = chose(Exp3(0.5), 2, 0.1, 0.9)
    agent.update(0, 1, 1)
    p = 0.25 + 0.5 / (1 + e**0.5)
    agent.act(0, Dice(0.1))
    for total in 0.5, 0.5 + 0.25 / p:
        agent.update(0, 0, 1)
        assert agent.log_weights == pytest.approx([total, 0.5])
    today = agent.probabilities()[1]
    agent.update(0, 1, 1)
    assert agent.log_weights[1] == pytest.approx(0.5 + 0.25 / today)


class Keeper(Agent):
    """Keeps the last features that it learned from."""

    def reset(self, task):
        self.last, self.sums = np.zeros(3), np.zeros((task.n_arms, 3))

    def act(self, obs, rng):
        return agents.argmax(self.sums @ obs, rng)

    def update(self, obs, action, reward):
        self.sums[action] += reward * (obs + self.last)
        self.last = obs


class Cautious(GradientBandit):
    def update(self, obs, action, reward):
        super().update(obs, action, reward / 2)


@pytest.mark.parity
@pytest.mark.parametrize("agent", [Delayed(Keeper(), 2), Batched(Cautious(), 4)])
def test_a_users_agent_compiles_inside(agent):
    assert_same_numbers(
        *(compare(make("sphere"), [agent], runs=2, horizon=99, compiled=c) for c in (True, False))
    )
