"""One run of a training function, with the same measurements as an agent's."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_bandits.agents import Task
from gym_bandits.simulation.measurements import (
    OPTIMAL,
    PULLS,
    REGRET,
    REWARD,
    SLICE,
    STOP,
    Report,
    finish,
)
from gym_bandits.simulation.run import InEnv, Run
from gym_bandits.simulation.training import OutOfPulls, TrainingEnv

CHECK_EVERY = 64  # pulls, in a thread or a process that may be told to stop
FACTS = "noise", "lipschitz", "feedback", "scale", "center"


class RunEnv(TrainingEnv):
    """A run's env, of which `Task.of` gives the run's task.

    Args:
        run: A run whose world has yet to start, and whose agent is a `Training`.
        on_pull: Called with each pull's observation, reward and regret.
    """

    def __init__(self, run: Run, on_pull: Callable[[Any, float, float], None] | None) -> None:
        world: InEnv = run.world
        task: Task = run.agent._task
        world.start()
        super().__init__(world.env, task.horizon, (world.obs, world.info))
        self.action_space, self.observation_space = task.action_space, task.observation_space
        self.reward_range, self.terminates_after = task.reward_range, task.horizon
        self.task_facts = {name: getattr(task, name) for name in FACTS}.copy
        self.np_random, self._run = run.rng, run

        def step(action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
            obs = copy.deepcopy(world.obs) if on_pull else None  # the env may reuse its array
            reward, regret = world.send(action)
            if on_pull:
                on_pull(obs, reward, regret)
            info = world.info if np.isnan(regret) else world.info | {"regret": regret}
            return world.obs, reward, *world.endings, info

        self._reset = lambda: (world.observe(), world.info)
        is_bare = world.env is world.core and type(world.env).__module__.startswith("gym_bandits.")
        if on_pull or not is_bare:
            self._step = step  # our own bare envs need none of its checks

    def train_to_the_end(self) -> None:
        seed = int(self._run.rng.bit_generator.state["state"]["state"][0]) >> 33
        self.train(self._run.agent.function, seed)
        if self.pulls < self.horizon:
            raise RuntimeError(
                f"The function returned after {self.pulls:,} of {self.horizon:,} pulls on the env "
                "that it was given. Train for env.horizon steps, or simply loop until the env "
                "stops the function."
            )


def record(run: Run, report: Report, i: int, signal: np.ndarray, pause: Callable[[], None]) -> None:
    """Let the function make a run's pulls, and add the run to the report as its i-th."""
    start, total_regret, pulls_before = getattr(run.actions, "start", 0), 0.0, int(signal[PULLS])

    def write(obs: Any, reward: float, regret: float) -> None:
        nonlocal total_regret
        total_regret += regret
        action = int(np.squeeze(run.world.sent)) - start if run.actions.n_arms else None
        run.recorder.count(action, reward)
        if run.recorder.is_due(env.pulls + 1):
            run.recorder.write(run, (action, reward, total_regret), report.recorded[i])

    def check() -> int:
        signal[PULLS] = pulls_before + env.pulls
        if signal[STOP]:
            env.horizon = env.pulls
            raise OutOfPulls
        pause()
        return env.pulls + int(signal[SLICE] or CHECK_EVERY)

    env = RunEnv(run, write if report.recorded.size else None)
    env._check = check
    env.train_to_the_end()
    if signal[STOP]:
        return
    signal[PULLS] = pulls_before + env.pulls
    rewards, regrets = np.array(env.rewards, float), np.array(env.regrets, float)
    firsts = np.append(0, report.steps[:-1])  # the first pull of each point of a curve
    curves = report.curves
    curves[REWARD] = np.add.reduceat(rewards, firsts)
    curves[OPTIMAL] = np.add.reduceat(regrets == 0, firsts, dtype=int)
    curves[REGRET] = regrets.cumsum()[report.steps - 1]
    report.totals[i, :2] = curves[REWARD].cumsum()[-1], curves[REGRET, -1]
    if run.actions.n_arms:
        np.add.at(report.pulls, np.ravel(env.actions).astype(int) - start, 1)
    finish(run, report, i)
