"""What earlier releases pickled shows the same data, and plays on."""

import copy
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from gym_bandits import agents, compare, play
from gym_bandits.experiments.execution.fingerprint import of_env_for_results as digest
from tests.released import cases_fa0958e as cases
from tests.released.recorded import (
    RELEASES,
    SECOND,
    SHOWN,
    THIRD,
    WITH_TORCH,
    assert_holds,
    each_stored,
)
from tests.released.shown import shown
from tests.support import assert_same_numbers, python


def unpickled(release, name):
    if name.startswith(WITH_TORCH):
        pytest.importorskip("stable_baselines3")
    return release.unpickled(name)


def data_in(found):
    """What was shown, without a rendering's layout or the private `problem` of two old envs."""
    if isinstance(found, list):
        return list(map(data_in, found))
    if not isinstance(found, dict):
        return found
    found = {key: data_in(value) for key, value in found.items()}
    if found.get("class") in ("SleepingEnv", "SlateEnv", "Drowsy"):
        found.pop("problem", None)
    if "rendering" in found:
        found["rendering"] = sorted(re.findall(r"[\d.]+", found["rendering"]))
    return found


@each_stored("", ending=".pickle")
def test_a_pickle_shows_the_same_data_and_pickles_again(release, name):
    thing, recorded = unpickled(release, name), data_in(SHOWN[release.commit][f"{name}.pickle"])
    assert_holds(data_in(shown(thing)), recorded)
    assert_holds(data_in(shown(pickle.loads(pickle.dumps(thing)))), recorded)


def attributes(thing, depth=4):
    """The names of all the attributes that our objects have, also inside each other."""
    if isinstance(thing, list):
        return attributes(thing[0], depth) if thing else set()
    if not (depth and any(c.__module__.startswith("gym_bandits") for c in type(thing).__mro__)):
        return set()
    found = {n: attributes(v, depth - 1) for n, v in getattr(thing, "__dict__", {}).items()}
    return {*found, *(f"{name}.{inner}" for name, own in found.items() for inner in own)}


@each_stored("agent/", "waiting/", "played/", quick=[THIRD])
def test_an_agent_has_all_that_reset_gives_it_and_plays_on(release, name):
    agent, env, obs, *rest = release.unpickled(name)
    task, rng = agents.Task.of(env, 20), np.random.default_rng(0)
    if "on slates" in name:  # `play` had put it inside a TopK
        agent = agents.TopK(agent)
        agent.reset(task)
    (fresh := copy.deepcopy(agent)).reset(task)
    assert {
        each for each in attributes(fresh) - attributes(agent) if "_defaults" not in each
    } == set()
    for action, reward in rest[1] if name.startswith("waiting") else ():
        agent.update(obs, action, reward)
    before = shown(agent)
    for _ in range(6):
        masks = [env.unwrapped.action_masks()] if isinstance(agent, agents.Masked) else []
        action = agent.act(obs, rng, *masks)
        agent.explain(obs)
        after, reward, ended, _, info = env.step(task.env_action(action))
        if "revealed" in info:
            action = int(np.flatnonzero(info["revealed"])[0])
            reward = info["arm_rewards"][action]
        agent.update(obs, action, reward)
        obs = env.reset()[0] if ended else after
    learns_privately = any(each in repr(agent) for each in ("Random", "Halving", "Zooming"))
    assert learns_privately or "Batched" in name or "40)" in name or shown(agent) != before


@pytest.mark.parametrize("release", [SECOND, THIRD], ids=lambda release: release.commit)
def test_an_unused_agent_starts_a_run(release):
    for text, agent in release.unpickled("unused").items():
        env = cases.make((cases.AGENTS | cases.earlier.AGENTS)[text])
        horizon = getattr(env.unwrapped, "terminates_after", None) or 3
        assert len(play(env, agent, horizon=horizon, seed=0).rewards) == horizon


@each_stored("env/", "fresh/", quick=[THIRD])
def test_an_env_plays_on_and_serves_in_a_comparison(release, name):
    env = release.unpickled(name)
    if name.startswith("env"):
        before = env.unwrapped.episode_regret()[0] if hasattr(env.unwrapped, "means") else None
        env.step(env.action_space.sample())
        assert before is None or env.unwrapped.episode_regret()[0] == before + 1
    case = name.partition("/")[2]
    if case not in cases.ALL_ENVS:
        return
    # None of these was made with an instance_seed of None, so a new env needs seed 0.
    seeded = env.spec and not any(each in str(env) for each in ("Custom", "Meta", "Doubled"))
    seeded = seeded and "instance_seed" not in cases.ENVS.get(case, ("", {}))[1]
    twin = cases.make(case, **{"instance_seed": 0} if seeded else {})
    if case == "drowsy":
        twin = type(twin)(instance_seed=0)
    options = {"runs": 2, "horizon": None if "meta" in case else 8, "compiled": False}
    old, new = (compare(each, [agents.Random()], **options) for each in (env, twin))
    assert shown(dict(old)) == shown(dict(new))
    assert old.resample == new.resample
    assert name == "env/taxed" or old._env_digest() == new._env_digest()
    assert shown(agents.Task.of(env)) == shown(agents.Task.of(twin))
    assert not seeded or digest(gym.make(env.unwrapped.spec).unwrapped) == digest(twin.unwrapped)
    assert attributes(twin.unwrapped) - attributes(env.unwrapped) == set()


@each_stored("envs/", "fresh-envs", "sb3-envs/", quick=[THIRD])
def test_a_vector_env_plays_on(release, name):
    envs = unpickled(release, name)
    if name.startswith("fresh"):
        envs.reset(seed=0)
    space = getattr(envs, "single_action_space", envs.action_space)
    space.seed(0)
    for _ in range(14):
        rewards = envs.step(np.array([space.sample() for _ in range(envs.num_envs)]))[1]
        assert np.isfinite(rewards).all()


@each_stored("spec", quick=[THIRD])
def test_a_spec_makes_its_env(release, name):
    if name.endswith(".json"):
        spec = EnvSpec.from_json(release.files[name].decode())
    else:
        spec = release.unpickled(name)
    assert (
        len(
            play(
                gym.make(spec), agents.Random(), seed=0, horizon=spec.kwargs.get("horizon", 10)
            ).rewards
        )
        > 0
    )
    if not spec.additional_wrappers and spec.entry_point.startswith("gym_bandits"):
        assert type(gym.make_vec(spec, 2, compiled=False)).__name__ == "BanditVectorEnv"


@pytest.mark.parametrize(
    "case", ["first-best", "first-best-contexts", "sleeping", "slate", "theta"]
)
def test_a_spec_keeps_its_instance_although_the_default_has_changed(case):
    spec, stored = THIRD.unpickled(f"spec/{case}"), THIRD.unpickled(f"env/{case}")
    env = gym.make(spec)
    assert digest(env.unwrapped) == digest(gym.make(env.spec).unwrapped) == digest(stored.unwrapped)
    envs = gym.make_vec(spec, 2, compiled=False)
    assert digest(envs.single_env(1)) == digest(stored.unwrapped)


def test_only_an_old_spec_gets_the_old_instance():
    old, new = gym.make(THIRD.unpickled("spec/first-best")), gym.make("KArmed-v0")
    assert old.unwrapped.means.argmax() == 0
    for spec in new.spec, gym.spec("KArmed-v0"):
        assert gym.make(pickle.loads(pickle.dumps(spec))).unwrapped.means.argmax() != 0


@each_stored("results", "sweep/", "replay/", ending=".pickle")
def test_results_print_and_save(release, name, tmp_path):
    results = release.unpickled(name)
    assert results.caption in repr(results)
    if not name.startswith("replay"):
        results.save(tmp_path / "again.npz")
        assert shown(type(results).load(tmp_path / "again.npz")) == shown(results)


@each_stored("sb3/", "network/")
def test_a_network_plays_on(release, name):
    agent = unpickled(release, name)
    case = "sphere" if name.startswith("sb3") else name.partition("/")[2]
    assert len(play(cases.make(case), agent, seed=0, horizon=10).actions) == 10


@pytest.mark.slow
def test_a_callback_adds_to_the_regret_that_it_had():
    sb3 = pytest.importorskip("stable_baselines3")
    env, callback = gym.make("KArmed-v0", means=[0, 1]), SECOND.unpickled("callback")
    always_worst = gym.wrappers.TransformAction(env, lambda arm: 0, env.action_space)
    sb3.DQN("MlpPolicy", always_worst, buffer_size=20, device="cpu").learn(12, callback)
    assert callback.cumulative_regret == pytest.approx(2.5 + 12)


@pytest.mark.parametrize("release", [SECOND, THIRD], ids=lambda release: release.commit)
def test_a_page_saves(release, tmp_path):
    (page := release.unpickled("page")).save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page.html
    assert page.seed is None


@pytest.mark.parametrize("name", ["env/data", "agent/20"])
def test_a_process_that_has_imported_nothing_opens_a_pickle(name, tmp_path):
    path = RELEASES[0].copied(f"{name}.pickle", tmp_path)
    python("import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))", path)


@pytest.mark.parity
def test_what_was_loaded_compiles():
    agent, env, *_ = THIRD.unpickled("agent/Bonus(0.3)")
    options = {"runs": 2, "horizon": 20}
    compiled, stepped = (compare(env, [agent], compiled=c, **options) for c in (True, False))
    assert_same_numbers(compiled, stepped)
