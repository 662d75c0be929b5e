"""Masks, feedback, slates and cubes, through `play`, `compare`, `sweep` and the command line."""

import math
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from typer.testing import CliRunner

from gym_bandits import compare, play, sweep
from gym_bandits.agents import (
    UCB,
    Agent,
    BetaThompson,
    Greedy,
    Masked,
    PerContext,
    Random,
    Task,
    TopK,
)
from gym_bandits.cli import app
from gym_bandits.problems import Problem
from gym_bandits.simulation import streams
from tests.support import assert_same_numbers

TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
NEW = {
    "Sleeping-v0": {"resample": True},
    "Slate-v0": {"resample": True, "clicks": "cascade"},
    "Lipschitz-v0": {"resample": True, "dimensions": 2},
}


def make(name, steps=30):
    return gym.make(name, max_episode_steps=steps, **NEW[name])


# From an independent simulation: the horizon, its runs, and each agent's mean regret and its sd.
REFERENCE = [
    ("Slate-v0", {"means": TENTHS, "slots": 3}, 2000, 1000, (103.9, 16.2), (45.8, 20.8)),
    (
        "Slate-v0",
        {"means": [0.05] * 14 + [0.2] * 2, "slots": 2, "clicks": "cascade"},
        *(10_000, 300, (567.1, 27.9), (115.1, 12.8)),
    ),
    (
        "Sleeping-v0",
        {"means": TENTHS, "rewards": "bernoulli"},
        2000,
        1000,
        (36.1, 6.8),
        (30.7, 7.3),
    ),
]


@pytest.mark.parity
@pytest.mark.parametrize(("name", "options", "horizon", "runs", "ucb", "thompson"), REFERENCE)
def test_regrets_agree_with_an_independent_simulation(name, options, horizon, runs, ucb, thompson):
    env = gym.make(name, max_episode_steps=horizon, **options)
    results = compare(env, [UCB(c=1), BetaThompson()], runs=runs, compiled=True)
    for outcome, (mean, sd) in zip(results.values(), (ucb, thompson), strict=True):
        four_errors = 4 * sd * math.sqrt(2 / runs)
        assert outcome.total_regret.mean() == pytest.approx(mean, abs=four_errors)


@pytest.mark.parametrize(("name", "adapter"), [("Sleeping-v0", Masked), ("Slate-v0", TopK)])
def test_play_is_the_standard_loop(name, adapter):
    env, agent = make(name), UCB()
    run, twin = play(env, agent, seed=0), adapter(UCB())
    twin.reset(Task.of(env))
    obs, info = env.reset(
        options={"rng": streams.generator(streams.states(0, 0, 1)[0, streams.ENV])}
    )
    for action, regret in zip(run.actions, run.regrets, strict=True):
        assert "action_mask" not in info or info["action_mask"][action]
        _, reward, _, _, info = env.step(action)
        assert info["regret"] == regret
        if "revealed" in info:
            for arm in np.flatnonzero(info["revealed"]):
                twin.update(obs, arm, info["arm_rewards"][arm])
        else:
            twin.update(obs, action, reward)
    assert (agent.t, agent.values.tolist()) == (twin.agent.t, twin.agent.values.tolist())


class FirstAwake(Agent):
    def act(self, obs, rng, mask):
        return int(np.argmax(mask))


class Sleeps(Problem):
    def reset(self, rng):
        self.t = 0

    def means(self):
        return np.array([0.25, 1.0, 0.5])

    def action_mask(self):
        return np.array([self.t % 2 == 0, self.t % 4 == 0, True])

    def advance(self, action, reward, rng):
        self.t += 1


class Reveals(Problem):
    def reset(self, rng):
        self.paid = np.zeros(3)

    means = Sleeps.means

    def reward(self, action, rng):
        self.paid = self.means() + rng.standard_normal(3)
        return self.paid[action]

    def feedback(self):
        return self.paid


class SleepsAndReveals(Sleeps, Reveals):
    def reset(self, rng):
        self.t, self.paid = 0, np.zeros(3)


class Bowl(Problem):
    action_space = gym.spaces.Box(-2, 3, (2,))

    def reset(self, rng):
        self.centre = rng.random(2)

    def mean(self, x):
        return -((x[0] - self.centre[0]) ** 2) - (x[1] - self.centre[1]) ** 2

    def best(self):
        return 0.0


class Switches(Problem):
    action_space = gym.spaces.MultiBinary(3)

    def reset(self, rng):
        pass

    def mean(self, action):
        return float(action.sum())

    def best(self):
        return 3.0


def own(problem):
    return gym.make("CustomBandit-v0", problem=problem, max_episode_steps=40)


def test_a_users_agent_gets_the_mask_and_is_held_to_it():
    class Ignores(Agent):
        def act(self, obs, rng, mask):
            mask[:] = 1
            return 0

    assert play(own(Sleeps()), FirstAwake(), horizon=4).regrets.tolist() == [0.75, 0, 0.25, 0]
    with pytest.raises(ValueError, match="unavailable arm"):
        play(own(Sleeps()), Ignores())


def test_greedy_with_every_arm_revealed_follows_the_leader():
    for problem in Reveals(), SleepsAndReveals():
        play(own(problem), agent := Greedy(), seed=0)
        assert agent.counts.tolist() == [40] * 3


def test_no_masked_action_is_taken_on_taxi():
    class Counts(gym.Wrapper):
        masked = 0

        def step(self, action):
            self.masked += not self.unwrapped.action_mask(self.unwrapped.s)[action]
            return self.env.step(action)

    taxi = max(name for name in gym.registry if name.startswith("Taxi"))
    with_mask, without = Counts(gym.make(taxi)), Counts(gym.make(taxi))
    play(with_mask, Masked(PerContext(UCB())), horizon=450, seed=0)
    play(without, PerContext(UCB()), horizon=450, seed=0)
    assert with_mask.masked == 0 < without.masked


@pytest.mark.parametrize("name", ["KArmed-v0", "FrozenLake-v1"])
def test_where_there_is_no_mask_every_arm_is_available(name):
    assert set(play(name, Masked(Random()), horizon=200, seed=0).actions) >= {0, 1, 2, 3}


def test_any_space_is_played_and_only_some_compile():
    run = play(own(Switches()), Random(), seed=0)
    assert run.regrets.tolist() == (3 - run.actions.sum(axis=1)).tolist()
    with pytest.raises(TypeError, match=r"MultiBinary\(3\) cannot be compiled"):
        compare(own(Switches()), [Random()], compiled=True)


@pytest.mark.parametrize("name", ["Sleeping-v0", "Slate-v0"])
def test_simple_regret_is_refused(name):
    with pytest.raises(ValueError, match="simple_regret cannot be recorded"):
        compare(name, [UCB()], record="simple_regret")


@pytest.mark.parametrize("name", NEW)
def test_checkpoints_sweeps_pools_and_recordings(name, tmp_path):
    options = {"runs": 3, "compiled": False, "record": "pull.action", "at": [1, 30]}
    results = compare(make(name), {"a": UCB()}, checkpoint=tmp_path / "job.npz", **options)
    run = play(make(name), UCB(), seed=0, run=2)
    assert results["a"].recorded["pull.action"][2].tolist() == run.actions[[0, 29]].tolist()
    again = compare(make(name), {"a": UCB()}, checkpoint=tmp_path / "job.npz", **options)
    assert_same_numbers(results, again)
    with ProcessPoolExecutor(1) as pool:
        study = sweep(
            lambda c: (make(name), {"a": UCB(c)}), {"c": [None]}, executor=pool, **options
        )
    assert_same_numbers(results, study.results(c=None))


@pytest.mark.parity
@pytest.mark.parametrize("name", NEW)
def test_the_command_line(name):
    sets = [word for key, value in NEW[name].items() for word in ("--set", f"{key}={value}")]
    result = CliRunner().invoke(app, ["run", name, *sets, "--agent", "UCB", "--runs", "2"])
    assert (result.exit_code, "total regret" in result.output) == (0, True), result.output


COMPILED = [
    *((lambda name=name: make(name, 200), agent) for name in NEW for agent in (UCB(), Random())),
    (lambda: make("Sleeping-v0"), FirstAwake()),
    (lambda: gym.make("KArmed-v0"), Masked(UCB())),
    *((lambda cls=cls: own(cls()), UCB()) for cls in (Sleeps, SleepsAndReveals, Bowl)),
]


@pytest.mark.parity
@pytest.mark.parametrize(("env", "agent"), COMPILED)
def test_compiled_runs_give_the_step_loops_numbers(env, agent):
    both = [compare(env(), [agent], runs=3, compiled=compiled) for compiled in (True, False)]
    assert [each.compiled for results in both for each in results.values()] == [True, False]
    assert_same_numbers(*both)
