"""How `replay` tells learners from fixed policies, and what it estimates for them."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_bandits import replay
from gym_bandits.agents import (
    UCB,
    UCB1,
    Agent,
    ExploreFirst,
    GaussianThompson,
    Greedy,
    LinearThompson,
    LinUCB,
    Random,
)
from gym_bandits.cli import app
from gym_bandits.experiments.results.estimates import Runs, has_open_range, interval
from tests.data.simulated import COLUMNS, RATES, Always, ByDevice, ab_test, log_of

pytestmark = pytest.mark.filterwarnings("error")


def replayed(log, agent, **more):
    return replay(log, {"it": agent}, **COLUMNS | {"runs": 2, "compiled": False} | more)


def row(log, agent, **more):
    return replayed(log, agent, **more).summary().loc["it"]


class ExploresHalf(Agent):
    """Counts its pulls in `act`, and explores at random for half of its horizon."""

    def reset(self, task):
        self.t, self.until = 0, task.horizon // 2
        self.q, self.n = np.zeros(task.n_arms), np.zeros(task.n_arms)

    def act(self, obs, rng):
        self.t += 1
        return int(rng.integers(len(self.q))) if self.t <= self.until else int(self.q.argmax())

    def update(self, obs, action, reward):
        self.n[action] += 1
        self.q[action] += (reward - self.q[action]) / self.n[action]


class InTurn(Agent):
    def reset(self, task):
        self.t, self.n_arms = 0, task.n_arms

    def act(self, obs, rng):
        return self.t % self.n_arms

    def update(self, obs, action, reward):
        self.t += 1


def test_a_learner_acts_once_for_each_pull_and_gets_no_row_twice():
    runs = []

    class Spy(InTurn):
        def reset(self, task):
            super().reset(task)
            runs.append({"horizon": task.horizon, "acts": 0, "rewards": []})

        def act(self, obs, rng):
            runs[-1]["acts"] += 1
            return super().act(obs, rng)

        def update(self, obs, action, reward):
            runs[-1]["rewards"].append(reward)
            super().update(obs, action, reward)

    log = pd.DataFrame({"item": [0, 0, 0, 1] * 120, "click": np.arange(480.0)})
    report = replayed(log, Spy())
    assert report.pulls == 120
    assert report.caption.endswith("Learners were replayed for 120 pulls")
    for run in runs[-2:]:
        assert (run["horizon"], run["acts"], len(set(run["rewards"]))) == (120, 120, 120)
        assert log["item"][run["rewards"]].tolist() == [0, 1] * 60
    assert runs[-1]["rewards"] != runs[-2]["rewards"]
    earned = np.mean([run["rewards"] for run in runs[-2:]])
    assert report.summary()["reward"]["it"] == pytest.approx(earned)


def test_an_agent_that_counts_in_act():
    log = ab_test([0.1] * 7 + [0.9], [1 / 8] * 8, 8000)
    # Three standard errors of a mean of 1,000 rewards whose deviation is at most ½.
    assert row(log, ExploresHalf())["reward"] == pytest.approx((0.2 + 0.9) / 2, abs=0.05)


@pytest.mark.parametrize("context", [None, "device"])
def test_propensities_of_each_row_undo_the_loggers_preferences(context):
    """Item 1 earns 0.4, but 0.47 in the log, which showed it mostly on laptops."""

    class Settles(InTurn):
        def act(self, obs, rng):
            return 1 if self.t else 0

    report = replayed(log_of("by context", 30_000), Settles(), propensity="p", context=context)
    assert report.pulls == pytest.approx(3000, rel=0.06)  # three deviations of an arm's count
    assert report.summary()["reward"]["it"] == pytest.approx(RATES[:, 1].mean(), abs=0.03)


class Idle(ByDevice):
    def update(self, obs, action, reward):
        pass


class KeepsHistory(ByDevice):
    def reset(self, task):
        self.history = []

    def update(self, obs, action, reward):
        self.history.append((action, reward))


@pytest.mark.parametrize("policy", [Idle(), KeepsHistory()], ids=repr)
def test_an_update_that_changes_no_choice_leaves_a_policy_fixed(policy):
    log, options = log_of("skewed", 3000), {"propensity": "p", "context": "device"}
    report = replayed(log, policy, **options)
    assert report.pulls is None
    pd.testing.assert_frame_equal(report.summary(), replayed(log, ByDevice(), **options).summary())


def test_a_fixed_policy_may_draw_from_the_global_generator():
    class Coin(Idle):
        def act(self, obs, rng):
            return np.random.randint(2)  # noqa: NPY002

    assert replayed(log_of("uniform", 600), Coin()).pulls is None


def test_learners_that_are_slow_to_show_themselves():
    class Stays(Agent):
        """Leaves arm 0 only after 20 failures in a row, which this log does not have."""

        def reset(self, task):
            self.failures = 0

        def act(self, obs, rng):
            return int(self.failures >= 20)

        def update(self, obs, action, reward):
            self.failures = 0 if reward and not action else self.failures + 1

    class Alternates(ExploresHalf):
        waiting = False

        def act(self, obs, rng):
            assert not self.waiting
            self.waiting = True
            return super().act(obs, rng)

        def update(self, obs, action, reward):
            self.waiting = False
            super().update(obs, action, reward)

    log = ab_test([0.9, 0.6], [0.5, 0.5], 2000)  # and untaught, each settles on the best arm
    for agent in Stays(), ExploresHalf(), Alternates():
        assert replayed(log, agent).pulls == log["item"].value_counts().min()


def test_an_agents_numbers_do_not_depend_on_the_others():
    log, agents = log_of("skewed", 3000), {"learner": UCB1(), "fixed": Random(), "too": Greedy()}
    table = replay(log, agents, **COLUMNS, runs=2, compiled=False).summary()
    assert list(table.index) == [*agents, "logged"]
    for name, agent in agents.items():
        assert table.loc[name].tolist() == row(log, agent).tolist()


def test_the_variance_adds_the_luck_between_runs_to_that_of_one_run():
    rewards = np.array([0.0, 1, 1, 1, 0, 0, 0, 1])
    found = Runs(rewards, np.ones(8), [np.arange(4), np.arange(4, 8)]).deployed()
    sampling, luck = 0.75 * 0.25 / 4, 0.125 / 2
    freedom = (sampling + luck) ** 2 / (sampling**2 / 3 + luck**2 / 1)
    assert found[:5] == pytest.approx((0.5, sampling + luck, 4, 4, freedom))


def test_a_learner_makes_two_runs_so_that_its_interval_includes_its_luck():
    log = log_of("uniform", 600)
    assert row(log, Greedy(), runs=1).tolist() == row(log, Greedy(), runs=2).tolist()
    assert "pulls, twice" in replayed(log, Greedy(), runs=1).caption


def test_a_log_that_supports_few_pulls_gives_the_estimate_for_those(saved):
    log = log_of("uniform", 2000)
    log.loc[15, "p"] = 0.01
    with pytest.warns(UserWarning, match="This log") as caught:
        report = replayed(saved(log.to_csv(index=False)), InTurn(), propensity="p")
    assert caught[0].filename == __file__
    assert "only 18 pulls of a learner. Column 'p' has '0.01' in line 17" in str(caught[1].message)
    assert report.pulls == report.summary()["matched"]["it"] == 18


def test_a_learner_must_be_able_to_try_each_action():
    log = ab_test([0.3, 0.7], [0.5, 0.5], 1000).replace({"item": {0: "old", 1: "new"}})
    log = log.drop(columns="p").astype({"item": object})
    log.loc[500:501, "item"] = "third"
    with pytest.raises(ValueError, match=r"only 2 pulls.*'third' has only 2 rows"):
        replayed(log, ExploresHalf())
    assert row(log, Always(0))["matched"] > 400  # a fixed policy needs no such rows


def test_contexts_with_an_agent_that_counts_in_act():
    with pytest.raises(ValueError, match="calls of act change its later choices"):
        replayed(log_of("uniform", 2000), ExploresHalf(), context="device")


def test_a_fixed_schedule_gets_the_horizon_that_it_plays():
    class Switches(Agent):
        def reset(self, task):
            self.t, self.half = 0, task.horizon // 2

        def act(self, obs, rng):
            self.t += 1
            return int(self.t > self.half)

    log = pd.DataFrame({"item": [0, 1] * 200, "click": [0, 1] * 200})
    assert row(log, Switches())["reward"] == pytest.approx(0.5)


class DrawsWhenAsked(InTurn):
    """Keeps a cache and a tally in `act`, neither of which changes what it would choose."""

    asked, arm = 0, None

    def act(self, obs, rng):
        self.asked += 1
        if self.arm is None:
            self.arm = int(rng.integers(self.n_arms))
        return self.arm

    def update(self, obs, action, reward):
        self.arm = action if reward else None


class OwnDice(InTurn):
    def reset(self, task):
        super().reset(task)
        self.dice = np.random.default_rng()

    def act(self, obs, rng):
        return int(self.dice.integers(4)) if self.dice.random() < 0.5 else self.t % 4


class OwnThompson(LinearThompson):
    pass


@pytest.mark.parametrize(
    "agent", [DrawsWhenAsked(), OwnDice(), OwnThompson(), ExploreFirst()], ids=repr
)
def test_contexts_with_an_agent_whose_act_is_harmless(agent):
    assert replayed(log_of("uniform", 800), agent, context="device").pulls > 100


def test_with_contexts_a_learner_gets_the_reward_of_the_row_that_it_saw():
    log = log_of("uniform", 800)
    log["click"] = (log["device"] == "phone") == (log["item"] < 2)
    assert row(log, LinUCB(alpha=0.5), context="device")["reward"] > 0.9  # and 0.5 if mixed up


@pytest.mark.parametrize("sign", [1, -1])
def test_the_interval_holds_for_revenue_or_losses_from_thirty_buyers(sign):
    """Without the allowance for one more extreme reward, it held in 88% of these logs."""
    rng, truth, held = np.random.default_rng(0), sign * 0.03 * np.exp(1.5**2 / 2), 0
    for _ in range(300):
        paid = sign * (rng.random(2000) < 0.03) * rng.lognormal(0, 1.5, 2000)
        found = Runs(paid, np.ones(2000), [np.arange(1000)]).pooled()
        low, high = interval(found, paid.min(), paid.max(), has_open_range(paid), 0.95)
        held += low <= truth <= high
    assert held / 300 >= 0.92  # 95%, less 2.4 standard errors


@pytest.mark.parametrize(
    ("rewards", "expected"),
    [([0, 0, 9.99], False), ([1, 4, 5] * 5, False), ([0] * 9 + [3, 80], True)],
)
def test_one_price_or_a_scale_of_ratings_needs_no_such_allowance(rewards, expected):
    assert has_open_range(np.array(rewards)) == expected


def test_the_command_states_the_pulls(saved):
    log = log_of("skewed", 3000)
    flags = "--action item --reward click --agent UCB1 --runs 2 --no-compiled"
    result = CliRunner().invoke(
        app, ["replay", str(saved(log.to_csv(index=False))), *flags.split()]
    )
    assert f"replayed for {log['item'].value_counts().min()} pulls" in result.output


@pytest.mark.slow
def test_a_users_learner_compiles_with_the_same_numbers():
    log = log_of("by context", 1500)
    fast, slow = (row(log, ExploresHalf(), propensity="p", compiled=c) for c in (True, False))
    assert fast.tolist() == slow.tolist()


@pytest.mark.parametrize("agent", [UCB(), GaussianThompson()], ids=["UCB", "Thompson"])
def test_a_learner_at_its_defaults_does_the_same_in_any_unit(agent):
    log = ab_test([0.3, 0.7], [0.5, 0.5], 600)
    log["click"] += 5 + np.random.default_rng(1).normal(size=600) / 4
    cents, euros = (row(log.assign(click=log["click"] * x), agent) for x in (128, 1 / 128))
    assert cents["reward"] / 128 == pytest.approx(euros["reward"] * 128, rel=0.002)
    assert euros["reward"] * 128 > 5.55  # the even split earns 5.5, and the best arm 5.7
