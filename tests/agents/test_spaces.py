"""Agents on cubes, on arrays of integers, and on any finite space of observations."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from gym_bandits import agents as a
from gym_bandits import play
from gym_bandits.agents.adapters import adapt


def cube(d, **more):
    return a.Task(action_space=Box(0, 1, (d,)), **more)


SPACES = [
    Discrete(3, start=-1),
    Box(-2, 2, (1,)),
    Box(np.float32([[-1, 0.1], [5, 7]]), np.float32([[1, 0.3], [5, 9]])),
    Box(-0.1, 0.7, (3,), np.float64),
    MultiDiscrete([2, 3], start=[-1, 4], dtype=np.int8),
    MultiDiscrete([4, 4]),
    MultiBinary([2, 2]),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
@pytest.mark.parametrize("feedback", [False, True])
def test_random_plays_every_space(space, feedback):
    task, agent = a.Task(action_space=space, feedback=feedback), a.Random()
    rng, seen = np.random.default_rng(0), set()
    agent.reset(task)
    for _ in range(200):
        action = agent.act(0, rng)
        agent.update(0, 0 if feedback else action, 1.0)
        assert space.contains(task.env_action(action))
        seen.add(np.asarray(action).tobytes())
    sizes = {0: 3, 4: 6, 5: 12 if feedback else 16, 6: 16}  # a slate repeats no arm
    assert len(seen) == sizes.get(SPACES.index(space), 200)


def test_the_corners_of_the_cube_are_those_of_the_box():
    space = SPACES[2]
    task = a.Task(action_space=space)
    np.testing.assert_array_equal(task.env_action([0] * 4), space.low, strict=True)
    np.testing.assert_array_equal(task.env_action([1] * 4), space.high, strict=True)
    assert task.env_action([0.25, 0, 1, 0.5])[:, 0].tolist() == [-0.5, 5]


@pytest.mark.parametrize("action", [0.5, [0.5], [0.5, 1.1], [0.5, np.nan], [0, [1]], "ab", None])
def test_a_bad_point_of_the_cube(action):
    with pytest.raises(ValueError, match=r"array of 2 numbers in \[0, 1\]"):
        cube(2).env_action(action)


@pytest.mark.parametrize("action", [1, [1], [1, 4], [-1, 0], [0.0, 1.0]])
def test_a_bad_slate(action):
    with pytest.raises(ValueError, match=r"integers from 0 to 3, in an array of shape \(2,\)"):
        a.Task(action_space=MultiDiscrete([4, 4]), feedback=True).env_action(action)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (MultiDiscrete([2] * 3), "longer than the 2 arms"),
        (Box(0, np.inf, (2,)), "finite bounds"),
        (Tuple([Discrete(2)]), "must be Discrete"),
    ],
)
def test_spaces_that_no_agent_plays(space, message):
    with pytest.raises(ValueError, match=message):
        a.Task(action_space=space, feedback=True)


@pytest.mark.parametrize("agent", [a.UCB(), a.PerContext(a.Exp3()), a.Zooming()], ids=repr)
def test_our_learners_refuse_other_spaces_by_name(agent):
    task = a.Task(action_space=MultiBinary(3), reward_range=(0, 1))
    with pytest.raises(ValueError, match=r"(UCB|Exp3|Zooming) chooses.*3 integers. Use Random"):
        adapt(agent, task).reset(task)


def test_zooming_is_one_dimensional():
    with pytest.raises(ValueError, match=r"one-dimensional.*Discretized"):
        a.Zooming().reset(cube(2))


class Revealing(gym.Env):
    action_space, observation_space = Discrete(3), Discrete(1)

    def task_facts(self):
        return {"feedback": True}


def test_a_wrapper_that_feedback_would_bypass_is_refused():
    assert a.Task.of(gym.wrappers.TimeLimit(Revealing(), 5)).feedback
    with pytest.raises(ValueError, match="bypass TransformReward's change to the rewards"):
        a.Task.of(gym.wrappers.TransformReward(Revealing(), lambda r: -r))
    with pytest.raises(ValueError, match="bypass TransformAction's change to the actions"):
        a.Task.of(gym.wrappers.TransformAction(Revealing(), lambda x: 2 - x, None))


def test_a_grid_plays_the_centre_of_each_cell_and_credits_that_cell():
    agent, rng = a.Discretized(a.UCB(c=0), bins=3), np.random.default_rng(0)
    agent.reset(cube(2))
    played = set()
    for _ in range(9):
        x, y = point = agent.act(0, rng)
        agent.update(0, point, 10 * x + y)
        played.add((x, y))
    centres = list(itertools.product([1 / 6, 1 / 2, 5 / 6], repeat=2))
    assert played == set(centres)
    assert agent.scores(0).tolist() == [10 * x + y for x, y in centres]
    agent.update(0, [0, 1], 100.0)
    assert agent.recommend(0).tolist() == [1 / 6, 5 / 6]


@pytest.mark.parametrize(("d", "bins"), [(1, 17), (2, 9), (3, 6), (8, 3)])
def test_the_default_grid(d, bins):
    agent = a.Discretized(a.Greedy())
    agent.reset(cube(d, horizon=10_000, lipschitz=2))  # L² T / ln T = 4,343
    assert (agent.n_bins, agent.agent.n_arms) == (bins, bins**d)


@pytest.mark.parametrize(("d", "bins", "most"), [(2, 1001, 1000), (3, 101, 100), (20, None, 1)])
def test_a_grid_past_its_limit(d, bins, most):
    with pytest.raises(ValueError, match=f"limit of 1,000,000 cells. Pass bins={most} "):
        a.Discretized(a.Greedy(), bins).reset(cube(d))


PAIRS = list(itertools.product([1, 2], [0, 1, 2]))


@pytest.mark.parametrize(
    ("space", "members"),
    [
        (Tuple([Discrete(2, start=1), Discrete(3)]), PAIRS),
        (MultiDiscrete([2, 3], start=[1, 0]), [np.array(pair) for pair in PAIRS]),
        (Box(np.array([1, 0]), np.array([2, 2]), dtype=np.uint8), np.uint8(PAIRS)),
        (
            Dict(x=Discrete(2), y=MultiBinary(1)),
            [{"x": x, "y": np.int8([y])} for x in (0, 1) for y in (0, 1)],
        ),
    ],
)
def test_each_member_of_a_finite_space_has_its_own_learner(space, members):
    agent = a.PerContext(a.Greedy())
    agent.reset(a.Task(n_arms=1, observation_space=space))
    for i, member in enumerate(members):
        agent.update(member, 0, i + 1)
    assert [each.values[0] for each in agent.agents] == list(range(1, len(members) + 1))
    for stranger in (7, (3, 0)):
        with pytest.raises(ValueError, match="The observation must"):
            agent.scores(stranger)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (Tuple([Discrete(2), Box(0, 1, (1,))]), "finite space"),
        (Box(0, 255, (84, 84), np.uint8), "1,000,000"),
    ],
)
def test_too_many_contexts(space, message):
    with pytest.raises(ValueError, match=message):
        a.PerContext(a.Greedy()).reset(a.Task(n_arms=2, observation_space=space))


def test_blackjack_has_a_learner_for_each_hand():
    agent = a.PerContext(a.EpsilonGreedy())
    hands = play(gym.make("Blackjack-v1"), agent, horizon=100, seed=0).observations
    assert sum(each.counts.any() for each in agent.agents) == len(set(hands))
