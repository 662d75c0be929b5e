"""Regret while learning: PPO, A2C and DQN beside a good tabular agent, on the four core envs.

The networks' settings were not tuned, so this shows how to compare learners, and not which RL
algorithm is best. The tabular agent is Thompson sampling, or discounted UCB where the means drift.
The script needs the sb3 extra, and a few minutes.
"""

from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch
from stable_baselines3 import A2C, DQN, PPO

from gym_bandits import compare
from gym_bandits.agents import BetaThompson, DiscountedUCB, GaussianThompson, PerContext, Random

BINS = 10  # DQN needs finitely many actions
TABULAR = {
    "KArmed-v0": GaussianThompson(),
    "Nonstationary-v0": DiscountedUCB(),
    "Contextual-v0": PerContext(GaussianThompson()),
    "Lipschitz-v0": BetaThompson(),
}


def centred(env: Any) -> Any:
    """A Gaussian policy starts centred on 0, so give it actions from −1 to 1."""
    if isinstance(env.action_space, gym.spaces.Discrete):
        return env
    return gym.wrappers.RescaleAction(env, np.float32(-1), np.float32(1))


def binned(env: Any) -> Any:
    if isinstance(env.action_space, gym.spaces.Discrete):
        return env
    centres = (np.arange(BINS, dtype=np.float32)[:, None] + 0.5) / BINS
    return gym.wrappers.TransformAction(env, lambda arm: centres[arm], gym.spaces.Discrete(BINS))


def ppo(env: Any, seed: int, gamma: float = 0) -> None:
    settings = {"n_steps": 250, "batch_size": 50, "learning_rate": 3e-3}
    PPO("MlpPolicy", centred(env), gamma=gamma, seed=seed, **settings).learn(env.horizon)


def a2c(env: Any, seed: int, gamma: float = 0) -> None:
    A2C("MlpPolicy", centred(env), gamma=gamma, seed=seed).learn(env.horizon)


def dqn(env: Any, seed: int, gamma: float = 0) -> None:
    DQN("MlpPolicy", binned(env), gamma=gamma, seed=seed).learn(env.horizon)


def main(runs: int = 8, horizon: int = 2000) -> None:
    torch.set_num_threads(1)  # a small network is quicker on one
    figure, axes = plt.subplots(2, 2, figsize=(9, 6.5), layout="constrained")
    for ax, (name, agent) in zip(axes.flat, TABULAR.items(), strict=True):
        env = gym.make(name, max_episode_steps=horizon)
        learners = {"PPO": ppo, "A2C": a2c, "DQN": dqn, "tabular": agent, "random": Random()}
        results = compare(env, learners, runs=runs, compiled=False)
        print(results, end="\n\n")
        results.plot("cumulative_regret", ax=ax)
        ax.set_title(name)
    figure.suptitle(f"Regret while learning, with untuned settings: {runs} seeds, 95% intervals")
    figure.savefig("rl_baselines.png")


if __name__ == "__main__":
    main()
