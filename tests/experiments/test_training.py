"""Functions that own their training loop, in an agent's place."""

import copy
import functools
import itertools
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from typer.testing import CliRunner

from gym_bandits import compare, play, sweep
from gym_bandits.agents import UCB, Agent, Masked, Random, Task
from gym_bandits.cli import app
from gym_bandits.experiments.execution.job import named
from gym_bandits.problems import Problem
from tests.support import assert_same_numbers, python

SMALL = {"runs": 3, "horizon": 20, "compiled": False}


def loop(env, seed, agent=None):
    """The standard step loop, which goes on until the env stops it."""
    agent, task = agent or UCB(), Task.of(env)
    agent.reset(task)
    obs, _ = env.reset(seed=seed)
    while True:
        masks = [env.unwrapped.action_masks()] if isinstance(agent, Masked) else []
        action = agent.act(obs, env.np_random, *masks)
        after, reward, terminated, truncated, _ = env.step(task.env_action(action))
        agent.update(obs, action, reward)
        obs = env.reset()[0] if terminated or truncated else after


def script(env, seed):
    """In the style of a single-file script."""
    envs = gym.vector.SyncVectorEnv([lambda: gym.wrappers.RecordEpisodeStatistics(env)])
    envs.action_space.seed(seed)
    envs.reset(seed=seed)
    for _ in itertools.count():
        envs.step(envs.action_space.sample())


def samples(env, seed):
    for _ in range(env.horizon):
        env.step(env.action_space.sample())


class Twice(gym.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Tiring(Problem):
    def reset(self, rng):
        self.appeal = rng.random(3)

    def means(self):
        return self.appeal

    def advance(self, action, reward, rng):
        self.appeal[action] *= 0.9


ARMS = ["pull.action", "pull.reward", "cumulative_regret", "arms.pulls", "arms.rewards"]
CASES = {
    "arms": (lambda: gym.make("KArmed-v0", resample=True), UCB(), [*ARMS, "true_means"]),
    "contexts": (lambda: gym.make("Contextual-v0"), UCB(), ARMS),
    "masks": (lambda: gym.make("Sleeping-v0"), Masked(UCB()), ARMS),
    "points": (lambda: gym.make("Lipschitz-v0"), Random(), ARMS[:3]),
    "slates": (lambda: gym.make("Slate-v0"), Random(), ARMS[:3]),
    "repeats": (lambda: Twice(gym.make("KArmed-v0")), UCB(), ARMS),
    "own": (lambda: gym.make("CustomBandit-v0", problem=Tiring()), UCB(), ["problem.appeal"]),
    "episodes": (lambda: gym.make("FrozenLake-v1"), Random(), ARMS[:2]),
}


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_function_that_chooses_as_an_agent_does_gets_its_numbers(case, records):
    make, agent, names = CASES[case]
    train = functools.partial(loop, agent=agent)
    options = SMALL | ({"record": names, "at": [1, 7, 20]} if records else {})
    by_agent, by_function = (compare(make(), {"a": each}, **options) for each in (agent, train))
    vars(by_function["a"]).update(agent=by_agent["a"].agent, given=by_agent["a"].given)
    assert_same_numbers(by_agent, by_function)
    expected, played = (play(make(), each, horizon=20, seed=0, run=1) for each in (agent, train))
    np.testing.assert_equal(vars(played), vars(expected))


class Repeating(Agent):
    def __init__(self, actions):
        self.actions, self.continuous = actions, isinstance(actions[0], float)

    def reset(self, task):
        self.t = 0

    def act(self, obs, rng, mask=None):
        return self.actions[self.t]

    def update(self, obs, action, reward):
        self.t += 1


def assert_paired_and_exact(env, train, horizon):
    """`play` repeats a run of `compare`, and an agent with its actions gets its rewards."""
    outcome = compare(env, {"a": train}, runs=2, horizon=horizon)["a"]
    again = play(env, train, horizon=horizon, seed=0, run=1)
    assert again.rewards.cumsum()[-1] == outcome.total_reward[1]
    assert outcome.total_regret[0] != outcome.total_regret[1]
    assert outcome.pulls is None or outcome.pulls.sum() == horizon
    by_agent = play(env, Repeating(again.actions.tolist()), horizon=horizon, seed=0, run=1)
    np.testing.assert_equal(vars(by_agent), vars(again))


@pytest.mark.parametrize("train", [script, samples])
def test_a_script_and_a_for_loop_are_paired_and_get_exactly_the_horizon(train):
    assert_paired_and_exact("Contextual-v0", train, 20)


def test_a_curve_with_several_pulls_to_a_point():
    def first(env, seed):
        while True:
            env.step(0)

    env = gym.make("KArmed-v0", means=[1, 3], noise=0, max_episode_steps=10_001)
    outcome = compare(env, [first], runs=1)["first"]
    assert (outcome.total_reward, outcome.total_regret) == (10_001, 20_002)
    assert set(outcome.reward) == {1}
    assert outcome.cumulative_regret.tolist() == (2 * outcome.steps).tolist()


def test_runs_differ_repeat_resume_and_cross_processes(tmp_path):
    options = SMALL | {"env": "Contextual-v0", "agents": [loop, script, samples]}
    first = compare(**options, checkpoint=tmp_path / "job.npz")
    assert list(first) == ["loop", "script", "samples"]
    assert all(len(set(outcome.total_regret)) == 3 for outcome in first.values())
    assert_same_numbers(first, compare(**options, checkpoint=tmp_path / "job.npz"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_numbers(first, compare(**options, executor=pool))
    others = {"loop": loop, "script": samples, "samples": samples}
    with pytest.raises(ValueError, match="another version of script"):
        compare(**options | {"agents": others}, checkpoint=tmp_path / "job.npz")


def test_a_sweep_names_a_function_without_its_settings():
    def constant(env, seed, arm):
        while True:
            env.step(arm)

    def setup(arm):
        return gym.make("KArmed-v0", means=[0, 1]), [functools.partial(constant, arm=arm)]

    table = sweep(setup, {"arm": [0, 1]}, **SMALL).summary()
    assert (table["agent"].tolist(), table["regret"].tolist()) == (["constant"] * 2, [20, 0])


def test_a_function_can_neither_restart_the_bandit_nor_catch_its_end():
    seeds, steps = [], []

    def restarts(env, seed):
        seeds.append(seed)
        while True:
            try:
                obs, _ = env.unwrapped.reset(seed=0)
                assert not steps or len(steps) % 20 == 0 or obs == steps[-1][0]
                steps.append(env.step(0))
            except AssertionError:
                raise
            except Exception:
                continue

    results = compare("Contextual-v0", [restarts], **SMALL)
    assert [step[3] for step in steps] == ([False] * 19 + [True]) * 3
    assert len({step[1] for step in steps}) == 60
    assert len(set(seeds)) == results.runs


def shares(env, seed):
    envs = gym.vector.SyncVectorEnv([lambda: env] * 4)
    envs.reset(seed=seed)
    while True:
        envs.step(np.zeros(4, int))


def fails(env, seed):
    raise KeyError("mine")


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda env, seed: env.step(0), "after 1 of 20 pulls.*loop until the env stops"),
        (lambda env, seed: copy.deepcopy(gym.Wrapper(env)), "cannot be copied.*one env"),
        (lambda env, seed: pickle.dumps(env), "cannot be copied.*one env"),
        (shares, "stale observations.*one env"),
        (lambda env, seed: sys.exit(), r"called sys.exit\(None\)"),
        (fails, "KeyError: 'mine'"),
    ],
)
def test_a_mistake_in_a_function_names_the_run(train, message):
    with pytest.raises(RuntimeError, match=f"a failed in run 0: .*{message}") as caught:
        compare("Contextual-v0", {"a": train}, **SMALL)
    assert caught.value.__cause__.__traceback__


def test_slots_may_share_an_env_that_has_nothing_to_observe():
    assert compare("KArmed-v0", [shares], **SMALL)["shares"].pulls[0] == 20


def test_an_episode_that_has_ended_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded):
        play("CartPole-v1", samples, seed=0)


def test_what_is_no_training_function_is_refused_at_once():
    with pytest.raises(TypeError, match=r"called as train\(env, seed\)"):
        compare("KArmed-v0", [lambda: UCB()])
    with pytest.raises(TypeError, match="Only compare, sweep and play"):
        named([samples], Task(2))


def test_a_table_that_a_function_keeps_outside_itself_is_restored():
    tried = set()

    def train(env, seed):
        while True:
            tried.add(arm := min(len(tried), 2))
            env.step(arm)

    env = gym.make("KArmed-v0", means=[0, 0, 1])
    assert compare(env, [train], **SMALL)["train"].total_regret.tolist() == [2, 2, 2]


MINE = "def train(env, seed, arm=0):\n    while True:\n        env.step(arm)\n"


def test_the_command_line_takes_a_function_and_its_settings(tmp_path):
    (file := tmp_path / "mine.py").write_text(MINE)
    agents = ["--agent", f"{file}:train", "--agent", f"{file}:train(arm=1)"]
    for more in [], ["--grid", "noise=[0, 1]"]:
        command = ["run", "KArmed-v0", *agents, "--runs", "2", "--set", "means=[0, 7]", *more]
        result = CliRunner().invoke(app, command)
        assert result.exit_code == 0, result.output
        assert "train(arm=1)" in result.output
        assert "7,000" in result.output


def test_torch_is_not_imported():
    run = "import sys, gym_bandits\ngym_bandits.compare('KArmed-v0', [train], runs=1)\n"
    assert python(MINE + run + "print('torch' in sys.modules)").strip() == "False"
