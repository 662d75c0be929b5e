"""What a training function's env adds to a step loop of UCB."""

from typing import Any

import gymnasium as gym
from timing import in_turns, per_pull, report

from gym_bandits import compare
from gym_bandits.agents import UCB, Task

PULLS = 50_000


def loop(env: Any, seed: int) -> None:
    agent, rng = UCB(), env.np_random
    agent.reset(Task.of(env))
    obs, _ = env.reset(seed=seed)
    for _ in range(PULLS):
        action = agent.act(obs, rng)
        after, reward, *_ = env.step(action)
        agent.update(obs, action, reward)
        obs = after


def main() -> None:
    env = gym.make("KArmed-v0", max_episode_steps=PULLS)
    function, alone, agent = in_turns(
        lambda: compare(env, [loop], runs=1),
        lambda: loop(env, 0),
        lambda: compare(env, [UCB()], runs=1, compiled=False),
    )
    for what, other in ("the same loop alone", alone), ("UCB in compare's step loop", agent):
        detail = per_pull(PULLS, function, other)
        report(
            f"A training function in compare, over {what}", function / other, detail, at_most=1.2
        )


if __name__ == "__main__":
    main()
