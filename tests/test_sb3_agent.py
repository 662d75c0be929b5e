"""`as_agent` plays what the model's own `predict` would, or refuses."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import Batched, Delayed, Task
from gym_bandits.envs import HistoryObservation
from gym_bandits.experiments.execution.digest import Digest
from tests.support import assert_same_numbers, make

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common import vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from gym_bandits.sb3 import as_agent

torch.set_num_threads(1)
ON = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "learning_rate": 0.01}
OFF = {"learning_starts": 24, "batch_size": 8, "buffer_size": 100, "learning_rate": 0.003}


def arms():
    return make("simplex")


def points():
    return HistoryObservation(make("bump"), 2)


MODELS = {
    "PPO": (PPO, arms, ON),
    "PPO on points": (PPO, points, ON),
    "PPO with gSDE": (PPO, points, ON | {"use_sde": True}),
    "A2C": (A2C, arms, {}),
    "DQN": (DQN, arms, OFF | {"exploration_final_eps": 0.3}),
    "SAC": (SAC, points, OFF),
    "SAC with gSDE": (SAC, points, OFF | {"use_sde": True, "sde_sample_freq": 4}),
    "TD3": (TD3, points, OFF),
    "RecurrentPPO": (RecurrentPPO, arms, ON),
}


def trained(name, wrap=VecNormalize, **network):
    cls, env, settings = MODELS[name]
    network["net_arch"] = [16]
    if cls is RecurrentPPO:
        network["lstm_hidden_size"] = 16
    policy = "MlpLstmPolicy" if cls is RecurrentPPO else "MlpPolicy"
    model = cls(policy, wrap(DummyVecEnv([env])), policy_kwargs=network, seed=0, **settings)
    return model.learn(32), env


def actions(env, agent, seed=0):
    return play(env(), agent, horizon=40, seed=seed).actions.tolist()


def predicted(model, observations):
    state, found = None, []
    for t, obs in enumerate(observations):
        action, state = model.predict(obs, state, np.array([t == 0]), deterministic=True)
        found.append(action.item())
    return found


@pytest.mark.parametrize("name", MODELS)
def test_it_plays_the_model_as_it_was_with_its_statistics_and_memory(name):
    model, env = trained(name)
    agent = as_agent(model)
    run = play(env(), agent, horizon=40, seed=0)
    wanted = predicted(model, model.env.normalize_obs(run.observations))
    assert run.actions.tolist() == wanted != predicted(model, run.observations)
    model.learn(48)
    assert actions(env, as_agent(model)) != wanted
    assert actions(env, agent) == actions(env, pickle.loads(pickle.dumps(agent))) == wanted


def test_each_run_and_each_copy_has_a_memory_of_its_own():
    model, env = trained("RecurrentPPO")
    agent, seen = as_agent(model), play(env(), as_agent(model), horizon=40, seed=0).observations
    wanted = predicted(model, model.env.normalize_obs(seen))
    assert wanted != [predicted(model, [obs])[0] for obs in model.env.normalize_obs(seen)]
    agent.reset(Task.of(env()))
    first = [agent.act(obs, None) for obs in seen[:20]]
    for each in copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)), agent:
        assert first + [each.act(obs, None) for obs in seen[20:]] == wanted


def test_the_memory_ends_with_each_episode():
    class Short(gym.Wrapper):
        def step(self, action):
            obs, reward, _, _, info = self.env.step(action)
            return obs, reward, True, False, info

    model, env = trained("RecurrentPPO")
    run = play(Short(env()), as_agent(model), horizon=40, seed=0)
    seen = model.env.normalize_obs(run.observations)
    assert run.actions.tolist() == [predicted(model, [obs])[0] for obs in seen]
    assert run.actions.tolist() != predicted(model, seen)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "TD3"])  # TD3 never samples
def test_sampling_follows_the_runs_seed_on_any_thread(name):
    model, env = trained(name)
    agents = {"sampled": as_agent(model, deterministic=False), "best": as_agent(model)}
    before, options = torch.get_rng_state(), {"runs": 4, "horizon": 10}
    alone = compare(env(), agents, **options)
    with ThreadPoolExecutor(4) as pool:
        assert_same_numbers(compare(env(), agents, executor=pool, workers=4, **options), alone)
    assert torch.equal(torch.get_rng_state(), before)

    def sampled(seed):
        agent, rng, obs = agents["sampled"], np.random.default_rng(seed), env().reset(seed=0)[0]
        agent.reset(Task.of(env()))
        return [agent.act(obs, rng) for _ in range(20)]

    assert sampled(0) == sampled(0) != sampled(1)


@pytest.mark.parametrize(("name", "lasts"), [("PPO with gSDE", 12), ("SAC with gSDE", 4)])
def test_gsde_keeps_its_noise_as_long_as_in_training(name, lasts):
    model, env = trained(name)
    agent, rng = as_agent(model, deterministic=False), np.random.default_rng(0)
    obs = model.env.obs_rms.mean + 0.1 * np.sqrt(model.env.obs_rms.var)
    agent.reset(Task.of(env()))
    chosen = np.reshape([agent.act(obs, rng) for _ in range(12)], (-1, lasts))
    assert (chosen == chosen[:, :1]).all()
    assert len(set(chosen[:, 0])) == 12 // lasts


def test_a_networks_own_draws_neither_use_nor_disturb_the_global_generator():
    class Noisy(FlattenExtractor):
        def forward(self, obs):
            meanwhile = threading.Thread(target=lambda: elsewhere.append(torch.rand(1).item()))
            meanwhile.start()
            meanwhile.join()
            return torch.nn.functional.dropout(obs, training=True) + torch.randn(obs.shape)

    elsewhere = []
    model, env = trained("PPO on points", features_extractor_class=Noisy)
    agent, generator = as_agent(model, deterministic=False), torch.Generator()
    generator.set_state(torch.get_rng_state())
    elsewhere.clear()
    world = env()  # stepped by hand, since `play` seeds the global generator
    agent.reset(Task.of(world))
    obs, _ = world.reset(seed=0)
    first, again = ([agent.act(obs, np.random.default_rng(t)) for t in range(40)] for _ in range(2))
    assert first == again
    assert elsewhere == [torch.rand(1, generator=generator).item() for _ in range(80)]


@pytest.mark.parametrize(("cls", "policy"), [(PPO, "MlpPolicy"), (RecurrentPPO, "MlpLstmPolicy")])
def test_a_stock_network_is_asked_about_each_state_once(cls, policy, monkeypatch):
    class Mine(FlattenExtractor):
        pass

    env, asked = gym.make("MetaBandit-v0", horizon=4, memory="last"), []
    stock, mine = (
        cls(policy, env, policy_kwargs={"features_extractor_class": extractor}, seed=0, **ON)
        for extractor in (FlattenExtractor, Mine)
    )
    predict = type(stock.policy).predict
    monkeypatch.setattr(type(stock.policy), "predict", lambda *a: asked.append(a) or predict(*a))
    plain = compare(env, [as_agent(mine)], runs=20)
    assert len(asked) == 80
    assert_same_numbers(compare(env, [as_agent(stock)], runs=20), plain)
    assert 4 <= len(asked) - 80 <= 1 + 2 + 4 + 8  # the histories of up to three rewards


@pytest.mark.parametrize("name", ["PPO", "DQN"])
def test_a_loaded_model_needs_its_statistics(name, tmp_path):
    model, env = trained(name)
    model.save(tmp_path / "model")
    model.env.save(tmp_path / "statistics")
    loaded = type(model).load(tmp_path / "model")
    with pytest.raises(ValueError, match=r"trained under VecNormalize.*vec_normalize="):
        as_agent(loaded)
    with pytest.raises(ValueError, match="statistics are blank"):
        as_agent(type(model).load(tmp_path / "model", VecNormalize(DummyVecEnv([env]))))
    with pytest.raises(ValueError, match="statistics are blank"):
        as_agent(loaded, vec_normalize=VecNormalize(DummyVecEnv([env])))
    wanted = actions(env, as_agent(model))
    attached = VecNormalize.load(tmp_path / "statistics", DummyVecEnv([env]))
    for statistics in attached, pickle.loads((tmp_path / "statistics").read_bytes()):
        assert actions(env, as_agent(loaded, vec_normalize=statistics)) == wanted
    assert actions(env, as_agent(type(model).load(tmp_path / "model", attached))) == wanted
    run = play(env(), as_agent(loaded, vec_normalize=False), horizon=40)
    assert run.actions.tolist() == predicted(model, run.observations)
    with pytest.raises(TypeError, match=r"VecNormalize\.load"):
        as_agent(loaded, vec_normalize=tmp_path / "statistics")
    with pytest.raises(ValueError, match="vec_normalize is for"):
        as_agent(loaded, vec_normalize=VecNormalize(DummyVecEnv([lambda: make("sphere")])))


@pytest.mark.parametrize("name", ["PPO", "DQN"])
def test_wrappers_that_leave_observations_alone_are_taken(name, tmp_path):
    model, env = trained(name, lambda envs: vec_env.VecCheckNan(vec_env.VecMonitor(envs)))
    model.save(tmp_path / "model")
    scaled, _ = trained(name, lambda envs: VecNormalize(envs, norm_obs=False))
    for each in model, type(model).load(tmp_path / "model"), scaled:
        run = play(env(), as_agent(each), horizon=40, seed=0)
        assert run.actions.tolist() == predicted(each, run.observations)


class Squashed(VecNormalize):
    def normalize_obs(self, obs):
        return np.tanh(obs)


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (lambda envs: vec_env.VecFrameStack(envs, 2), "VecFrameStack"),
        (lambda envs: VecNormalize(vec_env.VecFrameStack(envs, 2)), "VecFrameStack"),
        (lambda envs: vec_env.VecMonitor(Squashed(envs)), "Squashed"),
    ],
)
def test_other_wrappers_are_refused_by_name(wrap, name):
    with pytest.raises(ValueError, match=f"cannot reproduce {name}"):
        as_agent(PPO("MlpPolicy", wrap(DummyVecEnv([arms]))))


def test_masks_of_slates_and_a_models_own_predict_are_refused():
    class Contrary(PPO):
        def predict(self, *arguments, **options):
            return 0, None

    with pytest.raises(ValueError, match="mask is over single arms"):
        as_agent(MaskablePPO("MlpPolicy", gym.make("Slate-v0")))
    with pytest.raises(ValueError, match="Contrary has a predict of its own"):
        as_agent(Contrary("MlpPolicy", arms()))


def test_a_missing_gymnasium_wrapper_is_noticed():
    normalised = PPO("MlpPolicy", gym.wrappers.NormalizeObservation(arms()))
    with pytest.raises(ValueError, match="under NormalizeObservation, which this env lacks"):
        compare(arms(), [as_agent(normalised)])
    actions(lambda: gym.wrappers.NormalizeObservation(arms()), as_agent(normalised))
    normalised.env = None  # as after loading
    with pytest.raises(ValueError, match="as NormalizeObservation gives"):
        actions(arms, as_agent(normalised))
    stacked = as_agent(PPO("MlpPolicy", gym.wrappers.FrameStackObservation(arms(), 2)))
    with pytest.raises(ValueError, match="wrap the env as in training"):
        actions(arms, stacked)


def test_another_memory_and_a_delay_are_noticed():
    env = gym.make("MetaBandit-v0", memory="last")
    agent = as_agent(PPO("MlpPolicy", VecNormalize(DummyVecEnv([lambda: env]))))
    with pytest.raises(ValueError, match=r"same arguments.*memory="):
        compare("MetaBandit-v0", [agent])
    for late in Delayed(agent, 5), Batched(agent, 5):
        with pytest.raises(ValueError, match="delay can have no effect on PPO"):
            compare(env, [late], runs=1)


def test_a_checkpoint_knows_the_agent_after_play_but_not_with_other_statistics(tmp_path):
    model, env = trained("PPO with gSDE")
    agent, options = as_agent(model, False), {"runs": 2, "horizon": 3, "checkpoint": tmp_path / "c"}
    first = compare(env(), [agent], **options)
    actions(env, agent)
    assert_same_numbers(compare(env(), [agent], **options), first)
    assert Digest().of(agent.policy) == Digest().of(model.policy)
    model.env.obs_rms.mean += 1
    with pytest.raises(ValueError, match="another version of PPO"):
        compare(env(), [as_agent(model, False)], **options)
