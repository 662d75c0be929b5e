"""`Masked` and `TopK`, and the agents that they and tasks with feedback refuse."""

import collections
import copy
import itertools
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete

from gym_bandits import agents as a
from gym_bandits.agents.adapters import adapt, takes_mask
from tests.support import AGENT_CLASSES, new_agent, taught

UNIT = {"reward_range": (0, 1), "horizon": 10}


def slates(n_arms, slots, **more):
    return a.Task(action_space=MultiDiscrete([n_arms] * slots), feedback=True, **UNIT | more)


class Fixed(a.Agent):
    def __init__(self, priorities):
        self.priorities = priorities

    def prioritize(self, obs, rng):
        return self.priorities


class OwnRule(a.UCB):
    def act(self, obs, rng):
        return 0


class OwnMask(a.Agent):
    def act(self, obs, rng, mask):
        return int(np.argmax(mask))


def assert_uniform(outcomes, possible):
    """Each share is within four standard errors of an equal one."""
    counts, n, p = collections.Counter(outcomes), len(outcomes), 1 / len(possible)
    assert set(counts) == set(possible)
    assert max(abs(c / n - p) for c in counts.values()) < 4 * np.sqrt(p * (1 - p) / n)


@pytest.mark.parametrize("tie", [1.0, np.inf, -np.inf])
def test_masked_breaks_ties_uniformly_among_available_arms(tie):
    agent, rng = taught(a.Masked(Fixed([tie] * 5)), [], 5), np.random.default_rng(0)
    assert_uniform([agent.act(0, rng, [1, 0, 1, 1, 0]) for _ in range(600)], [0, 2, 3])


@pytest.mark.parametrize("tie", [1.0, -np.inf])
def test_top_k_puts_the_highest_first_and_breaks_ties_uniformly(tie):
    priorities = np.array([tie, 2, tie, np.inf, tie])
    agent, rng = a.TopK(Fixed(priorities.copy())), np.random.default_rng(0)
    agent.reset(slates(5, 4))
    possible = [(3, 1, *rest) for rest in itertools.permutations([0, 2, 4], 2)]
    assert_uniform([tuple(agent.act(0, rng)) for _ in range(900)], possible)
    np.testing.assert_array_equal(agent.agent.priorities, priorities)


@pytest.mark.parametrize("cls", [a.UCB, a.KLUCB, a.IMED, a.BetaThompson, a.Gittins, a.Greedy])
def test_with_every_arm_available_masked_plays_as_its_agent(cls):
    bare, masked = taught(cls(), [], 4, **UNIT), taught(a.Masked(cls()), [], 4, **UNIT)
    rng = np.random.default_rng(0)
    for _ in range(10):
        arm = masked.act(0, copy.deepcopy(rng), np.ones(4, np.int8))
        assert bare.act(0, rng) == arm
        for agent in (bare, masked):
            agent.update(0, arm, arm % 2)


def test_the_priorities_come_through_contexts_and_other_units():
    agent = a.TopK(a.PerContext(a.Rescaled(a.Greedy())))
    agent.reset(slates(3, 2, observation_space=Discrete(2), reward_range=(0, 100)))
    for context, arm, reward in [(0, 2, 50), (0, 0, 25), (1, 0, 10), (1, 1, 75)]:
        agent.update(context, arm, reward)
    agent, rng = pickle.loads(pickle.dumps(agent)), np.random.default_rng(0)
    assert [agent.act(context, rng).tolist() for context in (0, 1)] == [[2, 0], [1, 0]]
    assert agent.scores(0).tolist() == [0.25, 0, 0.5]


@pytest.mark.parametrize("outer", [a.PerContext, a.Rescaled])
def test_top_k_also_works_inside_another_adapter(outer):
    agent, task = outer(a.TopK(a.Greedy())), slates(3, 2)
    assert adapt(agent, task) is agent
    agent.reset(task)
    agent.update(0, 2, 1.0)
    agent.update(0, 1, 0.5)
    assert agent.act(0, np.random.default_rng(0)).tolist() == [2, 1]


@pytest.mark.parametrize("adapter", [a.Masked, a.TopK])
@pytest.mark.parametrize(
    "around", [lambda x: x, a.PerContext, lambda x: a.Rescaled(a.PerContext(x))]
)
@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (a.Exp3(), r"Exp3 does not have.*UCB\(\)"),
        (a.Delayed(a.UCB(), 2), "Delayed does not have"),
        (a.Batched(a.UCB(), 2), "Batched does not have"),
        (OwnRule(), "OwnRule overrides act and inherits prioritize"),
    ],
)
def test_an_agent_that_priorities_do_not_describe_is_refused(adapter, around, agent, message):
    with pytest.raises(ValueError, match=message):
        adapter(around(agent))


def test_act_assigned_to_an_instance_is_an_override_too():
    agent = a.UCB()
    agent.act = lambda obs, rng: 0
    with pytest.raises(ValueError, match="overrides act"):
        a.Masked(agent)


def test_a_subclass_that_overrides_both_methods_is_accepted():
    class Both(OwnRule):
        def prioritize(self, obs, rng):
            return -np.arange(self.n_arms)

    assert taught(a.Masked(Both()), [], 3).act(0, np.random.default_rng(0), [0, 1, 1]) == 1


@pytest.mark.parametrize("inner", [a.Masked(a.UCB()), OwnMask()])
def test_an_adapter_that_would_drop_the_mask_is_refused(inner):
    for outer in (a.PerContext, a.Rescaled):
        with pytest.raises(ValueError, match="Put Masked on the outside"):
            outer(inner)
    with pytest.raises(ValueError, match="Leave Delayed out"):
        a.Delayed(inner, 1)


@pytest.mark.parametrize(
    ("priorities", "mask", "message"),
    [
        ([1, 2, 3], [0, 0, 0], "no arm available"),
        ([1, 2, 3], [1, 1], "each of 3 arms"),
        ([1, 2, 3], None, "truth value for each"),
        ([1, 2, 3], [1, [1], 1], "each of 3 arms"),
        ([1], [1, 1, 1], "prioritize must return"),
        ([1, np.nan, 3], [1, 1, 1], "NaN"),
    ],
)
def test_bad_masks_and_priorities(priorities, mask, message):
    with pytest.raises(ValueError, match=message):
        taught(a.Masked(Fixed(priorities)), [], 3).act(0, np.random.default_rng(0), mask)


@pytest.mark.parametrize(
    ("agent", "task", "message"),
    [
        (a.Masked(a.Random()), slates(3, 2), "slate of 2 of 3 arms. Leave Masked out"),
        (a.TopK(a.UCB()), a.Task(n_arms=3), "one of 3 arms. Leave TopK out"),
        (a.TopK(a.UCB()), a.Task(action_space=MultiDiscrete([3, 3])), "feedback"),
        (a.UCB(), slates(3, 2), r"TopK\(UCB\(\)\)"),
    ],
)
def test_the_wrong_kind_of_action_is_refused(agent, task, message):
    with pytest.raises(ValueError, match=message):
        agent.reset(task)


def test_adapt_wraps_only_the_agents_that_need_it():
    arms, own = a.Task(n_arms=3), OwnMask()
    assert repr(adapt(a.UCB1(), arms, masked=True)) == "Masked(agent=UCB1())"
    assert repr(adapt(a.Random(), slates(3, 2))) == "TopK(agent=Random())"
    assert (takes_mask(own), takes_mask(a.UCB())) == (True, False)
    assert adapt(own, arms, masked=True) is own
    for agent in (a.Agent(), a.TopK(a.UCB())):
        assert adapt(agent, slates(3, 2)) is agent


ONE_REWARD = {a.Exp3, a.TsallisINF, a.GradientBandit, a.Delayed, a.Batched, a.BayesOptimal}
ONE_REWARD |= {a.ExploreFirst, a.SuccessiveElimination, a.SequentialHalving}
ONE_REWARD |= {a.Discretized, a.Zooming}


@pytest.mark.parametrize("cls", [c for c in AGENT_CLASSES if c not in (a.OFUL, a.SharedThompson)])
@pytest.mark.parametrize("task", [a.Task(n_arms=3, feedback=True, **UNIT), slates(3, 2)])
def test_an_agent_accepts_feedback_unless_it_assumes_one_reward_for_each_pull(cls, task):
    agent = adapt(new_agent(cls), task)
    if cls in ONE_REWARD:
        with pytest.raises(ValueError, match=rf"{cls.__name__}\(.*one reward for each pull"):
            agent.reset(task)
        return
    agent.reset(task)
    for arm in range(3):
        agent.update(0, arm, 1.0)
    assert task.action_space.contains(task.env_action(agent.act(0, np.random.default_rng(0))))


def test_gittins_refuses_feedback_if_it_plans_for_the_horizon():
    with pytest.raises(ValueError, match="one reward for each pull"):
        a.TopK(a.PerContext(a.Gittins())).reset(slates(3, 2))
