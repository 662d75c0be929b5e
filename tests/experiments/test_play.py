import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import UCB, Agent, EpsilonGreedy, ExploreFirst, Random
from tests.support import ENVS, make, python


@pytest.mark.parametrize("case", ENVS)
def test_play_is_run_0_of_compare(case):
    run = play(make(case), EpsilonGreedy(), horizon=50, seed=7)
    (first,) = compare(
        make(case), [EpsilonGreedy()], runs=1, horizon=50, seed=7, compiled=False
    ).values()
    assert (run.rewards == first.reward).all()
    assert (run.regrets.cumsum() == first.cumulative_regret).all()


def test_only_a_seed_repeats_a_run():
    first, again = (play("KArmed-v0", UCB(), seed=0) for _ in range(2))
    assert first.rewards.tolist() == again.rewards.tolist()
    assert (play("KArmed-v0", UCB()).rewards != play("KArmed-v0", UCB()).rewards).all()


def test_observations_are_the_ones_acted_on():
    env = gym.make("Contextual-v0", n_features=2, noise=0)
    run = play(env, Random(), horizon=20, seed=0)
    means = run.observations @ env.unwrapped.table
    np.testing.assert_allclose(means[np.arange(20), run.actions], run.rewards)


def test_the_horizon_and_the_envs_limit():
    assert len(play("KArmed-v0", UCB(), horizon=1500).rewards) == 1500
    with pytest.raises(ValueError, match="max_episode_steps=1500"):
        play(gym.make("KArmed-v0"), UCB(), horizon=1500)
    with pytest.raises(ValueError, match="Use compare"):
        play("KArmed-v0", UCB(), horizon=10**11)


def test_another_packages_env_is_reset_and_the_agent_keeps_learning():
    env, agent = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1")), UCB()
    play(env, agent, horizon=600, seed=0)
    assert env.episode_count > 2
    assert agent.counts.sum() == 600


def test_a_point_is_mapped_onto_the_action_box():
    class Quarter(Agent):
        continuous = True

        def act(self, obs, rng):
            return 0.25

    assert play("Pendulum-v1", Quarter(), horizon=2).actions.tolist() == [-1, -1]


def test_tuple_observations_are_kept():
    assert len(play("Blackjack-v1", Random(), horizon=5, seed=0).observations[4]) == 3


def test_playing_loads_only_gymnasium_and_numpy():
    code = """
        import sys, gymnasium as gym, gym_bandits
        from gym_bandits.agents import UCB
        for name in "KArmed", "Nonstationary", "Contextual", "Lipschitz":
            gym_bandits.play(gym.make(f"{name}-v0"), UCB(), horizon=9)
        print(*sys.modules)
    """
    heavy = {"numba", "scipy", "pandas", "matplotlib", "tqdm", "typer", "torch"}
    assert not heavy & set(python(code).split())


def test_a_wrapper_that_repeats_actions_is_charged_for_every_pull():
    class Repeats(gym.Wrapper):
        def step(self, action):
            return [self.env.step(action) for _ in range(4)][-1]

    class Averages(Repeats):
        def step(self, action):
            *rest, info = super().step(action)
            return *rest, info | {"regret": info["regret"] / 2}

    class Skips(gym.Wrapper):
        last = None

        def step(self, action):
            outcome, self.last = (self.last, None) if self.last else [self.env.step(action)] * 2
            return outcome

    bare = gym.make("KArmed-v0", means=[0, 1], noise=0)
    assert play(Skips(bare), ExploreFirst(1), horizon=2).regrets.tolist() == [1, 0]
    assert play(Repeats(bare), ExploreFirst(1), horizon=3).regrets.tolist() == [4, 0, 0]
    assert play(Averages(bare), ExploreFirst(1), horizon=3).regrets.tolist() == [0.5, 0, 0]
