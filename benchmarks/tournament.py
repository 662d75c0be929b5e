"""What it costs to keep a tournament's env outside the entry's process."""

import tempfile
from pathlib import Path

import gymnasium as gym
from timing import in_turns, per_pull, report

from gym_bandits.agents import UCB, Task
from gym_bandits.exercises.running import run_checks
from gym_bandits.exercises.tournament import Tournament

RUNS = 100


def main() -> None:
    env = gym.make("KArmed-v0", resample=True)
    tournament = Tournament(env, Task.of(env), RUNS, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "agent.py").write_text("import gym_bandits.agents as a\nclass A(a.UCB): pass")
        entry = tournament.entry(Path(folder))
        apart, together = in_turns(
            lambda: run_checks([entry], 2, 1024)[0].totals[0],
            lambda: [tournament.totals(UCB(), run) for run in range(RUNS)],
            rounds=2,
        )
    detail = per_pull(RUNS * tournament.task.horizon, apart, together)
    report("A tournament's entry against the same agent in one process", apart / together, detail)


if __name__ == "__main__":
    main()
