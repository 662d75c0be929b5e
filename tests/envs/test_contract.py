"""What holds for every env and option."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.envs import HistoryObservation
from tests.support import ENVS, IDS, MORE_ENVS, make

CASES = [*ENVS, *MORE_ENVS]
every_case = pytest.mark.parametrize("case", CASES)


def rollout(env, steps, action_seed=0):
    env.action_space.seed(action_seed)
    return [env.step(env.action_space.sample()) for _ in range(steps)]


def strictly_checked(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*is different from the unwrapped version")
        check_env(env, skip_render_check=env.render_mode is None)


def test_the_registry():
    limits = {name: gym.spec(name).max_episode_steps for name in IDS}
    released = {
        "KArmed-v0": 1000,
        "Nonstationary-v0": 10_000,
        "Contextual-v0": 1000,
        "Lipschitz-v0": 1000,
        "Linear-v0": 1000,
        "MetaBandit-v0": None,
    }
    assert limits.items() >= released.items()
    for name in IDS:
        assert gym.envs.registration.EnvSpec.from_json(gym.spec(name).to_json()).id == name


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_gymnasiums_checker_on_the_defaults(name, mode):
    strictly_checked(gym.make(name, render_mode=mode).unwrapped)


@every_case
def test_gymnasiums_checker_on_the_options(case):
    strictly_checked(make(case).unwrapped)
    strictly_checked(HistoryObservation(make(case), length=2))


@every_case
def test_info_is_a_fresh_dict_of_python_scalars(case):
    env = make(case)
    infos = [env.reset(seed=0)[1]]
    assert infos[0] == {"regret": 0.0, "cumulative_regret": 0.0, "optimal": False}
    for obs, reward, terminated, truncated, info in rollout(env, 30):
        assert obs in env.observation_space
        assert (type(reward), terminated, truncated) == (float, False, False)
        assert info["optimal"] == (info["regret"] == 0)
        assert info["cumulative_regret"] == infos[-1]["cumulative_regret"] + info["regret"]
        infos.append(info)
    assert {tuple(map(type, info.values())) for info in infos} == {(float, float, bool)}
    assert len(set(map(id, infos))) == len(infos)


@every_case
def test_regret_is_the_gap_between_the_means_in_force(case):
    env = make(case)
    env.reset(seed=1)
    env.action_space.seed(1)
    core = env.unwrapped
    for _ in range(30):
        action = env.action_space.sample()
        if hasattr(core, "mean"):
            best, mean = core.mean(core._problem.xs).max(), core.mean(action[0])
            assert core.mean(np.linspace(0, 1, 101)).max() <= best
        else:
            best, mean = core.means.max(), core.means[action]
        assert env.step(action)[4]["regret"] == best - mean


@every_case
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(case, clone):
    env = HistoryObservation(make(case, max_episode_steps=12, render_mode="ansi"))
    env.reset(seed=3)
    rollout(env, 5)
    twin = clone(env)
    np.testing.assert_equal(rollout(twin, 10), rollout(env, 10))
    assert twin.render() == env.render()
    np.testing.assert_equal(twin.reset(), env.reset())


@given(st.sampled_from(CASES), st.integers(0, 2**32))
def test_a_seed_fixes_the_run_and_regret_is_never_negative(case, seed):
    fresh, used = make(case), make(case)
    used.reset(seed=seed + 1)
    rollout(used, 9)
    np.testing.assert_equal(fresh.reset(seed=seed), used.reset(seed=seed))
    steps = rollout(fresh, 20, seed)
    np.testing.assert_equal(steps, rollout(used, 20, seed))
    assert min(step[4]["regret"] for step in steps) >= 0


@given(st.sampled_from(CASES), st.integers(0, 2**32))
def test_what_an_env_draws_does_not_depend_on_the_actions(case, seed):
    first, second = make(case), make(case)
    first.reset(seed=seed)
    second.reset(seed=seed)
    for one, other in zip(rollout(first, 20, 1), rollout(second, 20, 2), strict=True):
        np.testing.assert_equal(one[0], other[0])
    np.testing.assert_equal(rollout(first, 5)[-1][:2], rollout(second, 5)[-1][:2])
    assert first.np_random.bit_generator.state == second.np_random.bit_generator.state


@pytest.mark.parametrize("name", [name for name in IDS if name != "MetaBandit-v0"])  # it terminates
def test_episodes_end_by_truncation_and_can_go_on(name):
    env = gym.make(name, max_episode_steps=2)
    with pytest.raises(gym.error.ResetNeeded):
        env.unwrapped.step(env.action_space.sample())
    env.reset(seed=0)
    assert [step[3] for step in rollout(env, 3)] == [False, True, True]


def test_history_holds_the_observation_then_the_newest_pull_first():
    env = HistoryObservation(gym.make("Contextual-v0", means=[[3, 7]] * 2, noise=0), length=2)
    env.reset(seed=0)
    env.step(0)
    obs = env.step(1)[0]
    assert sorted(obs[:2]) == [0, 1]
    assert obs[2:].tolist() == [0, 1, 7, 1, 0, 3]
    with pytest.raises(ValueError, match="got -1"):
        env.step(-1)
    assert env.step(1)[0][2:].tolist() == [0, 1, 7, 0, 1, 7]
    assert not env.reset()[0][2:].any()
    line = HistoryObservation(gym.make("Lipschitz-v0", peak=0.5, rewards="gaussian", noise=0))
    line.reset()
    assert line.step(0.5)[0].tolist() == pytest.approx([0.5, 0.9])


@pytest.mark.parametrize("name", IDS)
def test_the_picture_changes_with_a_pull(name):
    env = gym.make(name, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    rollout(env, 1)
    assert (before.shape, before.dtype) == ((480, 640, 3), np.uint8)
    assert (env.render() != before).any()


def test_the_text_shows_means_pulls_and_the_last_pull():
    env = gym.make("KArmed-v0", means=[0.25, 0.75], noise=0, render_mode="ansi")
    env.reset()
    for arm in 1, 1, 0:
        env.step(arm)
    title, _, first, second = env.render().splitlines()
    assert title == "Pull 3: arm 0 paid 0.25. Regret so far 0.50"
    assert first.split() == ["0", "0.250", "1", "#" * 15, "<-", "last"]
    assert second.split() == ["1", "0.750", "2", "#" * 30]


def test_a_contextual_rendering_shows_the_last_pulls_context():
    env = gym.make("Contextual-v0", means=[[1, 0], [0, 5]], noise=0, render_mode="ansi")
    context, seen = env.reset(seed=0)[0], []
    for _ in range(12):
        seen.append(context)
        context = env.step(1)[0]
        _, note, _, _, last = env.render().splitlines()
        assert f"context {seen[-1]}" in note
        assert list(map(float, last.split()[:3])) == [1, 5 * seen[-1], seen.count(seen[-1])]
    assert set(seen) == {0, 1}


def test_a_million_arms_render_the_ones_that_matter():
    env = gym.make("KArmed-v0", n_arms=10**6, render_mode="ansi")
    env.reset(seed=0)
    env.step(999_999)
    arms = [line.split()[0] for line in env.render().splitlines()[3:]]
    assert len(arms) == 30
    assert {"999999", str(env.unwrapped.means.argmax())} <= set(arms)


@every_case
def test_the_text_prints_on_any_console(case):
    env = make(case, render_mode="ansi")
    env.reset(seed=0)
    rollout(env, 3)
    assert env.render().isascii()


def test_a_rendering_shows_a_users_names_as_typed():
    def rendered(classes, mode):
        env = gym.make("Contextual-v0", data=([[1], [2], [3], [5]], classes * 2), render_mode=mode)
        env.reset(seed=0)
        env.step(1)
        return env.render()

    text = rendered(["$_$", "猫"], "ansi")
    assert text.startswith("Pull 1: 猫 paid")
    assert " $_$ " in text
    plain, odd = (rendered([name, "b"], "rgb_array") for name in ("a", "$_$"))  # no valid mathtext
    assert plain.shape == odd.shape
    assert (plain != odd).any()
