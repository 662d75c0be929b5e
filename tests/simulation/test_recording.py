"""What a run records equals what its agent and its env hold after that many pulls."""

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import agents, compare, play
from gym_bandits.agents import UCB, Agent, Greedy, Task
from gym_bandits.agents.adapters import adapt
from gym_bandits.experiments.execution.engine_selection import engines_for
from gym_bandits.simulation.measurements import new_signal
from tests.support import ANY_HORIZON, make, new_agent, suits

AT = [1, 7, 60]


def recorded(env, agent, names, compiled, at=AT, runs=2):
    agent = adapt(agent, Task.of(env))
    (engine,) = engines_for(env, Task.of(env, 60), {"it": agent}, 0, compiled, names, at)
    assert engine.compiled == (compiled is not False)
    engine.prepare(engine)
    reports = [engine.work(i, i + 1, new_signal()) for i in range(runs)]
    table = np.concatenate([report.recorded for report in reports])
    return engine.recording.named(table) | {"totals": [report.totals[0] for report in reports]}


@pytest.mark.parametrize("compiled", [None, False])
def test_it_is_what_play_leaves_after_that_many_pulls(compiled):
    env, names = make("drifting"), ["values", "t", "true_means", "simple_regret"]
    found = recorded(env, UCB(), [*names, "cumulative_regret"], compiled)
    for point, pulls in enumerate(AT):
        run = play(env, agent := UCB(), horizon=pulls, seed=0, run=1)
        means = env.unwrapped.means
        wanted = agent.values, pulls + 1, means, means.max() - means[agent.recommend(0)]
        for name, value in zip(names, wanted, strict=True):
            np.testing.assert_array_equal(found[name][1, point], value)
        assert found["cumulative_regret"][1, point] == run.regrets.cumsum()[-1]
    plain = compare(env, {"it": UCB()}, runs=2, horizon=60, compiled=False)["it"]
    assert [regret for _, regret, _ in found["totals"]] == plain.total_regret.tolist()


def home(cls):
    wanted = {"LinUCB": "sphere", "LinearThompson": "sphere", "PerContext": "contexts"}
    cases = [wanted.get(cls.__name__, "bernoulli"), "tent", "linear"]
    return next(make(case) for case in cases if suits(cls, make(case)))


@pytest.mark.slow
@pytest.mark.parametrize("cls", ANY_HORIZON)
def test_all_of_every_agents_state_is_the_same_compiled(cls):
    env, agent = home(cls), new_agent(cls)
    play(env, agent, horizon=60)
    state = [name for name, value in vars(agent).items() if isinstance(value, np.ndarray)]
    names = [name for name in state if name[0] != "_"] + ["cumulative_regret"]
    names += ["simple_regret"] * hasattr(agent, "recommend")
    fast, plain = (recorded(env, new_agent(cls), names, compiled) for compiled in (None, False))
    for name in plain:
        np.testing.assert_allclose(fast[name], plain[name], rtol=1e-12, err_msg=name)


class Fickle(Agent):
    """Its state comes late, in lists, and its advice changes it."""

    def reset(self, task):
        self.sums, self.last, self.log, self.t = [0] * task.n_arms, None, [], 0

    @property
    def total(self):
        return sum(self.sums)

    def act(self, obs, rng):
        return self.t % 3

    def update(self, obs, action, reward):
        self.t += 1
        self.sums[action] += reward
        self.log.append(reward)
        if self.t > 3:
            self.last, self.late = action, np.full((2, 2), reward)

    def recommend(self, obs):
        self.t += 1
        return 0


@pytest.mark.parametrize("compiled", [pytest.param(True, marks=pytest.mark.slow), False])
def test_a_users_state(compiled):
    env = make("gaussian")
    found = recorded(env, Fickle(), ["sums", "last", "late", "total"], compiled)
    rewards = play(env, Fickle(), horizon=60, seed=0).rewards
    np.testing.assert_array_equal(found["last"][0], [np.nan, 0, 2])
    np.testing.assert_array_equal(found["late"][0, :, 1, 1], [np.nan, *rewards[[6, 59]]])
    np.testing.assert_allclose(found["total"][0], rewards.cumsum()[[0, 6, 59]])
    np.testing.assert_allclose(found["sums"].sum(axis=2), found["total"])
    with pytest.raises((RuntimeError, ValueError), match="log cannot be recorded"):
        recorded(env, Fickle(), ["log"], compiled)


def test_advice_that_changes_the_agent_changes_no_number():
    asked, left = (
        recorded(make("gaussian"), Fickle(), [name], False) for name in ("simple_regret", "t")
    )
    np.testing.assert_array_equal(asked["totals"], left["totals"])


@pytest.mark.slow
def test_such_advice_is_not_compiled():
    with pytest.raises(TypeError, match="another answer"):
        recorded(make("gaussian"), Fickle(), ["simple_regret"], True)


def test_a_path_reaches_inside_an_adapter():
    found = recorded(make("tent"), Greedy(), ["agent.counts", "simple_regret"], False)
    assert found["agent.counts"].sum(axis=2).tolist() == [AT, AT]
    assert (found["simple_regret"] >= 0).all()


@pytest.mark.parametrize(
    ("env", "record", "at", "message"),
    [
        (make("gaussian"), ["valeus"], None, "No agent has 'valeus'"),
        (make("gaussian"), "scores", None, "scores cannot be recorded, since it is a method"),
        (make("gaussian"), [3], None, "record takes names"),
        (make("gaussian"), None, [5], "at needs something"),
        (make("gaussian"), "t", [5, 5], "rising order"),
        (make("gaussian"), "t", [61], "from 1 to 60, got 61"),
        (make("gaussian"), "t", [1.5], "whole number"),
        (make("tent"), "values", None, "agent.values"),
        (make("tent"), "true_means", None, "with arms"),
        (gym.make("FrozenLake-v1"), "cumulative_regret", None, "reports info"),
        (gym.make("FrozenLake-v1"), "simple_regret", None, "one of our envs"),
    ],
)
def test_a_bad_request_names_its_cause(env, record, at, message):
    with pytest.raises(ValueError, match=message):
        recorded(env, agents.UCB(), record, False, at)


def test_a_replay_needs_its_seed():
    with pytest.raises(ValueError, match="run=3 needs the seed"):
        play("KArmed-v0", UCB(), run=3)


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.parity)])
def test_each_arms_pulls_and_rewards_so_far(compiled):
    env, agent = gym.make("Sleeping-v0", n_arms=3), UCB()
    options = {"record": ["arms.rewards", "arms.pulls"], "at": [7, 30], "compiled": compiled}
    found = compare(env, {"a": agent}, runs=2, horizon=30, **options)["a"].recorded
    run = play(env, agent, horizon=30, seed=0, run=1)
    for i, t in enumerate([7, 30]):
        actions, rewards = run.actions[:t], run.rewards[:t]
        assert found["arms.pulls"][1, i].tolist() == np.bincount(actions, None, 3).tolist()
        assert found["arms.rewards"][1, i] == pytest.approx(np.bincount(actions, rewards, 3))


def test_an_agents_own_attribute_arms_does_not_hide_the_pulls():
    agent = UCB()
    agent.arms = [0, 1]
    found = compare(
        "KArmed-v0", {"a": agent}, runs=1, horizon=9, record="arms.pulls", compiled=False
    )
    assert found["a"].recorded["arms.pulls"].sum() == 9


def test_pulls_by_arm_need_arms():
    with pytest.raises(ValueError, match="action is one arm"):
        compare("Slate-v0", [UCB()], runs=1, record="arms.pulls", compiled=False)
