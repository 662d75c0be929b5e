"""The vector env against Gymnasium's `SyncVectorEnv`."""

from collections.abc import Callable

import gymnasium as gym
import numpy as np
from timing import in_turns, per_pull, report

import gym_bandits  # noqa: F401 (it registers the envs)


def stepping(n: int, steps: int, mode: str) -> Callable[[], None]:
    envs, actions = gym.make_vec("KArmed-v0", n, mode), np.arange(n) % 10
    envs.reset(seed=0)

    def run() -> None:
        for _ in range(steps):
            envs.step(actions)

    return run


if __name__ == "__main__":
    for n, steps, target in (8, 1001, 4), (1024, 20, 50):  # 1,001 steps include a reset
        fast, slow = in_turns(*(stepping(n, steps, m) for m in ("vector_entry_point", "sync")))
        detail = per_pull(steps * n, fast, slow)
        report(f"{n:,} envs: gain over SyncVectorEnv", slow / fast, detail, at_least=target)
