import copy
import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from gym_bandits.envs import KArmedEnv
from gym_bandits.problems.rewards import Gaussian
from tests.support import ALL_ENVS, ENVS, IDS, python

QUICK = ["gaussian", "sphere", "tent", "drifting"]
SLOW = [*(case for case in ENVS if case not in QUICK), "noises", "switching in hindsight"]
CASES = [*QUICK, *(pytest.param(case, marks=pytest.mark.slow) for case in SLOW)]


def both(case, mode=AutoresetMode.NEXT_STEP, **more):
    name, arguments = ALL_ENVS[case]
    arguments = arguments | {"max_episode_steps": 4} | more
    native = gym.make_vec(name, 3, autoreset_mode=mode, **arguments)
    sync = gym.make_vec(name, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **arguments)
    return native, sync


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    elif isinstance(theirs, np.ndarray) and theirs.dtype != object:
        return np.testing.assert_array_equal(ours, theirs, strict=True)
    elif not isinstance(theirs, tuple | np.ndarray):
        assert ours == theirs
        return
    for pair in zip(ours, theirs, strict=True):
        assert_same(*pair)


def as_paid(step):
    """A step of a SyncVectorEnv, with the regret of the pull where SameStep puts a reset's 0."""
    info = step[4]
    for key in ("regret", "optimal") if "final_info" in info else ():
        info[key] = np.where(info["_final_info"], info["final_info"][key], info[key])
    return step


@pytest.mark.parametrize("name", IDS)
def test_every_id_is_native(name):
    assert gym.spec(name).vector_entry_point.startswith("gym_bandits.envs.vector")


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("case", CASES)
def test_it_equals_sync_vector_env(case, mode):
    native, sync = both(case, mode)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    assert (native.action_space, native.observation_space) == (
        sync.action_space,
        sync.observation_space,
    )
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    native.action_space.seed(0)
    for t in range(16):
        actions = native.action_space.sample()
        step = native.step(actions)
        assert_same(step, as_paid(sync.step(actions)))
        mask = np.array([False, t == 1, False])  # from here on, episodes end at different times
        if mode is AutoresetMode.DISABLED:
            mask |= step[3]
        if mask.any():
            options, seeds = {"reset_mask": mask}, [None, t, None]
            ours = native.reset(seed=seeds, options=options)
            assert_same(ours, sync.reset(seed=seeds, options=options))  # so the mask is still there
        if t == 9:
            native = copy.deepcopy(native)


def test_same_step_reports_the_pull_that_it_pays():
    options = {"means": [3, 1], "noise": 0, "max_episode_steps": 2}
    envs = gym.make_vec("KArmed-v0", 2, autoreset_mode="SameStep", **options)
    envs.reset(seed=0)
    for _ in range(4):
        _, rewards, _, _, info = envs.step([0, 1])
        assert (rewards.tolist(), info["regret"].tolist()) == ([3, 1], [0, 2])
        assert info["optimal"].tolist() == [True, False]
    assert info["final_info"]["cumulative_regret"].tolist() == [0, 4]


def test_a_step_returns_arrays_of_its_own():
    native, sync = both("gaussian", max_episode_steps=3)
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(8):
        *arrays, info = step = native.step([0, 1, 2])
        assert_same(step, sync.step([0, 1, 2]))
        for array in *arrays, *info.values():
            array[:] = array == 0


def test_vector_wrappers_see_the_same():
    def wrapped(envs):
        return wrappers.NormalizeObservation(wrappers.RecordEpisodeStatistics(envs))

    native, sync = map(wrapped, both("sphere"))
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(4):
        ours, theirs = native.step(np.arange(3)), sync.step(np.arange(3))
        assert_same(ours[:4], theirs[:4])
    assert_same(ours[4]["episode"]["r"], theirs[4]["episode"]["r"])
    listed = wrappers.DictInfoToList(both("gaussian")[0])
    assert listed.reset(seed=0)[1][2] == {"regret": 0, "cumulative_regret": 0, "optimal": False}


@pytest.mark.parametrize("name", ["drifting", "contexts", "sphere"])
def test_means_rendering_and_copies_follow_the_compiled_state(name):
    native, sync = both(name, render_mode="ansi")
    for envs in native, sync:
        envs.reset(seed=1)
        envs.step(np.arange(3))
    assert_same(native.get_attr("means"), sync.get_attr("means"))
    assert native.render() == sync.render()
    expected = sync.step(np.arange(3))
    for envs in pickle.loads(pickle.dumps(native)), copy.deepcopy(native), native:
        assert_same(envs.step(np.arange(3)), expected)


@pytest.mark.parametrize(
    ("actions", "message"),
    [([0, -1, 0], "env 1.*got -1"), ([0, 0, 10], "env 2"), ([0, 1.5, 0], "1.5"), ([0], "shape")],
)
def test_a_wrong_action_moves_no_env(actions, message):
    native, sync = both("gaussian")
    native.reset(seed=0)
    sync.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        native.step(actions)
    assert_same(native.step([1, 2, 3]), sync.step([1, 2, 3]))


def test_limits_and_order():
    with pytest.raises(ValueError, match="num_envs"):
        gym.make_vec("KArmed-v0", 10**9)
    with pytest.raises(ValueError, match="limit"):
        gym.make_vec("KArmed-v0", 1000, n_arms=10**6, resample=True)
    envs = gym.make_vec("KArmed-v0", 2, max_episode_steps=1, autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match="disabled"):
        envs.step([0, 0])
    endless = gym.make_vec("KArmed-v0", 2, max_episode_steps=-1, disable_env_checker=True)
    endless.reset()
    assert not any(endless.step([0, 0])[3].any() for _ in range(1001))


@pytest.mark.parametrize("name", ["KArmed-v0", "Nonstationary-v0"])
@pytest.mark.parametrize("given", [{}, {"max_episode_steps": None}, {"max_episode_steps": -1}])
def test_the_limit_and_the_specs_are_those_of_gym_make(name, given):
    spec = dataclasses.replace(gym.spec(name), max_episode_steps=3)
    native, sync = (gym.make_vec(spec, 2, mode, n_arms=4, **given) for mode in (None, "sync"))
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(5):
        assert_same(native.step([0, 1]), sync.step([0, 1]))
    ours, theirs = (envs.get_attr("spec")[1] for envs in (native, sync))
    assert (ours.id, ours.kwargs) == (theirs.id, theirs.kwargs)
    assert ours.max_episode_steps == theirs.max_episode_steps


def test_seeds_and_generators_are_reported_for_each_env():
    native, sync = both("sphere")
    drawn = native.np_random_seed
    assert_same(native.reset(), sync.reset(seed=list(drawn)))
    for seed in 7, None, [None, 3, None]:
        assert_same(native.reset(seed=seed), sync.reset(seed=seed))
        assert native.np_random_seed == native.get_attr("np_random_seed") == sync.np_random_seed
        assert native.np_random[0].random() == sync.np_random[0].random()
        assert native.get_attr("np_random")[2].random() == sync.np_random[2].random()
    assert pickle.loads(pickle.dumps(native)).np_random_seed == (7, 3, 9)
    for wrong in -1, 1.5:
        with pytest.raises(gym.error.Error, match="Seed must be"):
            native.reset(seed=[0, wrong, 0])
    assert_same(native.reset(), sync.reset())


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.SFC64])
def test_a_generator_in_the_options_is_shared_until_the_next_seed(mode, bits):
    def seen(envs):
        rng, mask = np.random.Generator(bits(1)), np.array([True, False, True])
        found = [envs.reset(seed=0), envs.step([0, 1, 2])]
        found += [envs.reset(options={"rng": rng, "reset_mask": mask}), envs.np_random_seed]
        found += [as_paid(envs.step([0, 1, 2])) for _ in range(6)]
        return (*found, envs.reset(seed=2), envs.step([0, 1, 2]), rng.random())

    assert_same(*map(seen, both("sphere", mode)))


def test_only_generators_can_be_set():
    envs = both("gaussian")[0]
    with pytest.raises(AttributeError, match=r"cannot set render_mode.*sync"):
        envs.set_attr("render_mode", "ansi")
    with pytest.raises(TypeError, match="Generator, got 5"):
        envs.np_random = 5
    with pytest.raises(ValueError, match="3 generators, got 1"):
        envs.set_attr("np_random", [np.random.default_rng(0)])


@pytest.mark.parametrize("method", ["step", "reset"])
def test_a_patched_env_is_refused(method, monkeypatch):
    envs = both("gaussian")[0]
    envs.reset()
    monkeypatch.setattr(KArmedEnv, method, lambda *_, **__: None)
    for call in envs.reset, lambda: envs.step([0, 0, 0]), lambda: gym.make_vec("KArmed-v0"):
        with pytest.raises(TypeError, match=r"KArmedEnv's reset or step was replaced.*sync"):
            call()


def test_a_patched_problem_is_honoured_while_it_lasts(monkeypatch):
    native, sync = both("gaussian")
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    with monkeypatch.context() as patch:
        patch.setattr(Gaussian, "draw", lambda self, mean, rng: float(len({"no", "numba"})))
        later = both("gaussian")[0]
        later.reset()
        for envs in native, sync, later:
            assert envs.step([0, 1, 2])[1].tolist() == [2, 2, 2]
    assert_same(native.step([0, 1, 2]), sync.step([0, 1, 2]))


def test_without_numba_it_gives_the_same_numbers():
    code = """
        import gymnasium as gym, gym_bandits
        for name, more in [("Contextual-v0", {"n_features": 3}), ("Lipschitz-v0", {})]:
            for mode in None, "sync":
                envs = gym.make_vec(name, 2, mode, resample=True, max_episode_steps=2, **more)
                envs.reset(seed=0)
                envs.action_space.seed(0)
                steps = [envs.step(envs.action_space.sample()) for _ in range(5)]
                print([(s[0].tolist(), s[1].tolist(), s[4]["regret"].tolist()) for s in steps])
    """
    lines = python(code, NUMBA_DISABLE_JIT="1").splitlines()
    assert lines[0] == lines[1] != lines[2] == lines[3]
