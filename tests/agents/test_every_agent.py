"""What holds for every agent that the package exports."""

import pickle
from math import inf, nan

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from gym_bandits import agents, play
from gym_bandits.agents import Task
from tests.support import AGENT_CLASSES, IDS, NEED_ROWS, POINTS_ONLY, make, new_agent, suits, taught

every_agent = pytest.mark.parametrize("cls", AGENT_CLASSES)


class Shifted(gym.Env):
    observation_space, action_space = Discrete(2, start=-7), Discrete(3, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return -7, {}

    def step(self, action):
        assert action in self.action_space
        return int(self.np_random.integers(-7, -5)), float(action == 7), False, False, {}


def own_env(cls, **more):
    if cls is agents.BayesOptimal:
        more = {"n_arms": 2, "max_episode_steps": 80} | more
    case = "tent" if cls in POINTS_ONLY else "linear" if cls in NEED_ROWS else "contexts"
    return make(case, **more)


def loop(env, agent, obs, rng, steps):
    actions = []
    for _ in range(steps):
        actions.append(agent.act(obs, rng))
        after, reward, *_ = env.step(actions[-1])
        agent.update(obs, actions[-1], reward)
        obs = after
    return np.asarray(obs).tolist(), actions


def in_training(cls, steps=60):
    env, agent, rng = own_env(cls), new_agent(cls), np.random.default_rng(0)
    agent.reset(Task.of(env))
    return env, agent, loop(env, agent, env.reset(seed=0)[0], rng, steps)[0], rng


@every_agent
@pytest.mark.parametrize("name", [*IDS, "FrozenLake-v1", "CartPole-v1", "Pendulum-v1", "shifted"])
def test_it_drives_every_env_that_it_suits_and_refuses_the_rest(cls, name):
    env = Shifted() if name == "shifted" else gym.make(name)
    if not suits(cls, env):
        with pytest.raises(ValueError, match=rf"{cls.__name__}\b.* Use \w+"):
            play(env, new_agent(cls))
        return
    horizon = 10 if name == "MetaBandit-v0" else 250
    run = play(env, new_agent(cls), horizon=horizon, seed=0)
    assert len(run.observations) == len(run.actions) == len(run.rewards) == horizon
    assert (run.regrets is not None) == (name in IDS)
    is_point = isinstance(env.action_space, gym.spaces.Box)
    for action in run.actions:
        assert (np.float32([action]) if is_point else action) in env.action_space


@every_agent
def test_a_trained_agent_pickles_and_carries_on(cls):
    state = in_training(cls)
    assert loop(*pickle.loads(pickle.dumps(state)), 50) == loop(*state, 50)


@every_agent
def test_reset_forgets_everything(cls):
    used = in_training(cls)[1]
    fresh = play(own_env(cls), new_agent(cls), horizon=80, seed=1)
    assert (play(own_env(cls), used, horizon=80, seed=1).actions == fresh.actions).all()


@pytest.mark.parametrize("cls", [cls for cls in AGENT_CLASSES if cls is not agents.Random])
def test_scores_and_recommend_change_nothing(cls):
    env, agent, obs, _ = in_training(cls)
    before = pickle.dumps(agent)
    agent.scores(obs)[:] = 7
    env.step(agent.recommend(obs))
    assert pickle.dumps(agent) == before


@every_agent
def test_a_wrong_pull_is_refused_and_changes_nothing(cls):
    env, agent, obs, rng = state = in_training(cls)
    action = agent.act(obs, rng)
    twin = pickle.loads(pickle.dumps(state))
    for wrong in -1, 1.5, 10, nan, None:
        with pytest.raises(ValueError, match=f"got {wrong}"):
            agent.update(obs, wrong, 1.0)
    for wrong in nan, inf, None:
        with pytest.raises(ValueError, match=f"finite number, got {wrong}"):
            agent.update(obs, action, wrong)
    assert loop(env, agent, obs, rng, 50) == loop(*twin, 50)


@every_agent
def test_act_before_reset_names_the_way_out(cls):
    with pytest.raises(RuntimeError, match=r"call agent.reset\("):
        new_agent(cls).act(0, np.random.default_rng(0))


@every_agent
@pytest.mark.parametrize(("n_arms", "horizon"), [(1, 1), (1, 9), (10, 1), (10, 4)])
def test_the_smallest_tasks(cls, n_arms, horizon):
    env = own_env(cls) if cls in POINTS_ONLY else own_env(cls, n_arms=n_arms)
    assert len(play(env, new_agent(cls), horizon=horizon, seed=0).regrets) == horizon


@pytest.mark.parametrize("cls", [agents.EpsilonGreedy, agents.UCB, agents.SuccessiveElimination])
def test_a_million_arms(cls):
    run = play(gym.make("KArmed-v0", n_arms=10**6), cls(), horizon=20, seed=0)
    assert run.regrets.min() > 0


@every_agent
def test_repr_makes_the_same_agent(cls):
    text = repr(new_agent(cls))
    assert repr(eval(text, vars(agents))) == text
    assert ">>>" in cls.__doc__


def test_repr_shows_settings_however_they_are_stored():
    class Mine(agents.Agent):
        def __init__(self, rate, mode=None):
            self.other_name = rate

    assert repr(Mine(0.5)) == "Mine(rate=0.5)"
    assert repr(agents.EpsilonGreedy(0)) == "EpsilonGreedy(epsilon=0.0)"
    assert repr(agents.GradientBandit(1, None)) == "GradientBandit(step_size=1.0, baseline=None)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("EpsilonGreedy(1.5)", r"epsilon must be a finite number from 0 to 1, got 1.5"),
        ("EpsilonGreedy(nan)", "got nan"),
        ("EpsilonGreedy('0.1')", "got '0.1'"),
        ("Greedy(step_size=0)", "above 0"),
        ("Greedy(decay=0.5)", "needs a step_size"),
        ("Optimistic(inf)", "initial"),
        ("UCB(-1)", "at least 0"),
        ("GradientBandit(baseline=True)", "'running', 'previous' or None"),
        ("ExploreFirst(2.5)", "whole number"),
        ("Discretized(UCB(), 10**9)", "bins"),
        ("BetaThompson(0)", "alpha"),
        ("GaussianThompson(std=0)", "std"),
        ("BayesOptimal(beta=0)", "beta"),
        ("Gittins(0.999)", "discount must be a finite number from 0 to 0.99"),
        ("Exp3(2)", "gamma"),
        ("SlidingWindowUCB(0)", "window"),
        ("DiscountedUCB(1.1)", "discount"),
        ("LinUCB(ridge=0)", "ridge"),
        ("OFUL(norm=-1)", "norm"),
        ("OFUL(delta=0)", "delta"),
        ("SharedThompson(ridge=0)", "ridge"),
        ("OFUL().reset(Task(3, observation_space=Box(0, 1, (2, 3))))", "each of the 3 arms"),
        ("Delayed(UCB(), -1)", "pulls"),
        ("Batched(UCB(), 0)", "size"),
        ("Batched(GradientBandit(), 10**6).reset(Task(1000))", "limit"),
        ("Task(3, delay=0.5)", "delay"),
        ("Task(n_arms=10**12)", "n_arms"),
        ("Task(3, horizon=0)", "horizon"),
        ("Task(3, reward_range=(1, 0))", "low first"),
        ("Task(3, action_space=Discrete(4))", "contradicts"),
        ("Task(action_space=Box(0, inf, (2,)))", "finite bounds"),
        ("UCB().reset(Task())", r"Use Discretized\(UCB"),
        ("Zooming().reset(Task(noise=0))", "Use Discretized"),
        ("LinUCB().reset(Task(10**6, observation_space=Box(0, 1, (99,))))", "limit"),
        ("PerContext(UCB()).reset(Task(10**6, observation_space=Discrete(999)))", "limit"),
    ],
)
def test_a_wrong_setting_is_refused(call, message):
    names = vars(agents) | {"nan": nan, "inf": inf, "Box": Box, "Discrete": Discrete}
    with pytest.raises(ValueError, match=message):
        eval(call, names)


def test_a_class_in_place_of_an_agent_is_refused():
    with pytest.raises(TypeError, match=r"Pass an agent: UCB\(\)"):
        agents.PerContext(agents.UCB)


def test_a_task_holds_what_a_learner_may_know():
    assert Task(n_arms=3) == Task(3, 1000, Discrete(1), Discrete(3), (-inf, inf), 1, 1)
    task = Task.of(gym.make("Lipschitz-v0", lipschitz=3, max_episode_steps=50))
    assert task == Task(None, 50, reward_range=(0, 1), noise=0.5, lipschitz=3)
    scaled = gym.wrappers.TransformReward(make("bernoulli"), lambda reward: 9 * reward)
    assert Task.of(scaled).reward_range == (-inf, inf)


def declaring(base=gym.RewardWrapper, **facts):
    return type("Declaring", (base,), facts)


class Forwarding(gym.RewardWrapper):
    def __getattr__(self, name):
        return getattr(self.env.unwrapped, name)


TENFOLD = declaring(reward_range=(0, 10), noise=2)


@pytest.mark.parametrize(
    ("wrappers", "reward_range", "noise", "lipschitz"),
    [
        ([TENFOLD], (0, 10), 2, 10),
        ([declaring(reward_range=(0, 10), lipschitz=30)], (0, 10), 5, 30),
        ([TENFOLD, gym.wrappers.RecordEpisodeStatistics], (0, 10), 2, 10),
        ([TENFOLD, declaring(reward_range=(-3, 3))], (-3, 3), 3, 6),
        ([declaring(), TENFOLD], (0, 10), 2, 10),
        ([TENFOLD, declaring()], (-inf, inf), 1, 1),
        ([TENFOLD, gym.wrappers.NormalizeReward], (-inf, inf), 1, 1),
        ([declaring(noise=0.1)], (-inf, inf), 1, 1),
        ([Forwarding], (-inf, inf), 1, 1),
        ([declaring(gym.Wrapper, reward_range=(0, 10))], (0, 10), 5, 10),
        ([declaring(gym.Wrapper, reward_range=(0, 1))], (0, 1), 0.5, 3),
    ],
)
def test_the_outermost_reward_wrapper_speaks_for_the_rewards(
    wrappers, reward_range, noise, lipschitz
):
    env = gym.make("Lipschitz-v0", lipschitz=3)
    for wrapper in wrappers:
        env = wrapper(env)
    assert Task.of(env) == Task(reward_range=reward_range, noise=noise, lipschitz=lipschitz)


@every_agent
def test_a_misspelt_attribute_is_not_blamed_on_reset(cls):
    with pytest.raises(AttributeError, match=r"has no attribute 'valeus'$"):
        in_training(cls, steps=0)[1].valeus  # noqa: B018


def test_reset_is_advised_only_while_it_would_help():
    class Mine(agents.Agent):
        def __init__(self, rate=0.1):
            self.rate = rate

        def reset(self, task):
            self.prepare(task)

        def prepare(self, task):
            self.totals = np.zeros(task.n_arms)
            if task.n_arms > 5:
                self.spare = 0

    with pytest.raises(RuntimeError, match=r"call agent.reset\("):
        Mine().totals  # noqa: B018
    with pytest.raises(AttributeError, match=r"has no attribute 'spare'$"):
        taught(Mine(), []).spare  # noqa: B018
