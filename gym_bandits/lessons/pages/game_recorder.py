"""Play one game in the step loop, and record what happens at each pull."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents import Agent, Task
from gym_bandits.envs.inspection import copy_env, is_plain, problem_of, spare_env, users_problem
from gym_bandits.envs.lipschitz import Curve
from gym_bandits.experiments.execution.isolation import open_run, shared_by
from gym_bandits.lessons.pages import explanations
from gym_bandits.simulation import streams
from gym_bandits.simulation.run import InEnv, Run

GRID = [i / 100 for i in range(101)]  # the points of [0, 1] that a student can pull
MAX_POINTS, MAX_FEATURES = 300, 200

# A context, a table of features as text, or None for an observation that cannot be shown.
ShownObservation = int | list[list[str]] | None


class ScriptedAgent(Agent):
    """Take the given actions in order."""

    def __init__(self, actions: Sequence[float]) -> None:
        self.actions = iter(actions)

    def act(self, obs: object, rng: np.random.Generator) -> float:
        return next(self.actions)


class RecordedGame(InEnv):
    """An env for `Run` that keeps a record, with one entry in each list for each pull.

    Attributes:
        observations: What the player saw.
        true_means: The means of all arms, or of the points `xs`, if `record_means` was called.
        pulled_means: The mean of the action taken, in a game of given actions.
        pulls: The action, the reward and the regret.
        reasons: The sentence that explains an agent's choice.
        beliefs: What the agent believed, as arrays under the names of the chart's layers.
        before_reward: Called with the action once the agent has chosen, and before it learns.
    """

    def __init__(self, env: gym.Env[Any, Any], states: np.ndarray) -> None:
        super().__init__(env, states)
        self.observations: list[ShownObservation] = []
        self.true_means: list[list[float]] = []
        self.pulled_means: list[float] = []
        self.pulls: list[tuple[float, float, float]] = []
        self.reasons: list[str] = []
        self.beliefs: list[dict[str, np.ndarray]] = []
        self.before_reward: Callable[[float], None] = self.record_pulled_mean
        self.xs: list[float] | None = None
        self.ys: list[float] | None = None

    def start(self) -> None:
        super().start()
        self.arm_names = getattr(self.env.unwrapped, "arm_names", None)
        if isinstance(self.problem, Curve):  # its knots show a peak however narrow
            self.xs, self.ys = self.problem.xs.tolist(), self.problem.ys.tolist()
        elif not self.actions.n_arms:
            self.xs = GRID

    def record_means(self) -> None:
        if self.actions.n_arms:
            self.true_means.append(self.means().tolist())
        else:
            points = map(self.actions.for_problem, GRID)
            self.true_means.append(self.ys or [self.problem.mean(x) for x in points])

    def record_pulled_mean(self, action: float) -> None:
        self.pulled_means.append(self.problem.mean(self.actions.for_problem(action)))

    def pull(self, action: float) -> tuple[float, float]:
        self.observations.append(_shown(self.obs))
        self.before_reward(action)
        reward, regret = super().pull(action)
        self.pulls.append((action, reward, regret))
        return reward, regret

    def column(self, name: str) -> list[float]:
        i = ["action", "reward", "regret"].index(name)
        return [pull[i] for pull in self.pulls]


def _shown(obs: object) -> ShownObservation:
    if isinstance(obs, int | np.integer):
        return int(obs)
    if isinstance(obs, np.ndarray) and obs.size <= MAX_FEATURES and obs.dtype.kind in "biuf":
        rows = obs.reshape(len(obs) if obs.ndim == 2 else 1, -1).tolist()
        return [[f"{x:.3g}".replace("-", "−") for x in row] for row in rows]
    return None


class GameRecorder:
    """Plays games as `play` would, and leaves the env and the agents as they were.

    Each method takes `states`, the states of one run's random number generators.
    """

    def __init__(self, env: gym.Env[Any, Any], task: Task) -> None:
        self.env, self.task = env, task
        self.has_users_problem = users_problem(env) is not None
        # Our own problems keep nothing across a reset, so one copy serves all games.
        self.reusable_env = copy_env(env) if is_plain(env) else None

    @contextlib.contextmanager
    def _start(self, agent: Agent, states: np.ndarray) -> Iterator[Run]:
        shared = shared_by(self.env, None if type(agent) is ScriptedAgent else agent)
        with contextlib.ExitStack() as stack:
            env = self.reusable_env or stack.enter_context(spare_env(self.env))
            game = RecordedGame(env, states)
            stack.enter_context(shared.kept())
            run = stack.enter_context(open_run(game, agent, self.task, states, shared))
            run.world.start()
            yield run

    def play_actions(
        self, actions: Sequence[float], states: np.ndarray, *, all_means: bool = False
    ) -> RecordedGame:
        """Record the given actions and their means, and with `all_means` every arm's mean."""
        with self._start(ScriptedAgent(actions), states) as run:
            game: RecordedGame = run.world

            def record_all_means(action: float) -> None:
                game.record_means()
                game.record_pulled_mean(action)

            if all_means:
                game.before_reward = record_all_means
            for _ in actions:
                run.pull()
        return game

    def play_agent(self, agent: Agent, states: np.ndarray, decimals: int) -> RecordedGame:
        """Record a copy of the agent, with its beliefs and the reason for each choice."""
        with self._start(copy.deepcopy(agent), states) as run:
            game: RecordedGame = run.world
            read, n_arms = explanations.reader(run.agent), run.actions.n_arms
            plural = "arms" if n_arms else "points"
            replay_rng = streams.generator(states[streams.AGENT])

            def first_draw() -> float:
                replay_rng.bit_generator.state = rng_state
                return replay_rng.random()

            def name(action: float) -> str:
                if not n_arms:
                    return f"the point {action:.3f}"
                return f"arm {action}" + (f" ({game.arm_names[action]})" if game.arm_names else "")

            def explain(action: float) -> None:
                choice = explanations.Choice(
                    action, obs, first_draw, n_arms, name, plural, decimals
                )
                reason, layers = explanations.believed(read, run.agent, choice)
                if not n_arms:
                    _check_points(agent, max(map(len, layers.values()), default=0))
                game.record_means()
                game.reasons.append(reason)
                game.beliefs.append({key: np.array(row, float) for key, row in layers.items()})

            game.before_reward = explain
            for _ in range(self.task.horizon):
                obs, rng_state = game.observe(), run.rng.bit_generator.state
                run.pull()
        return game

    @property
    def has_builtin_curve(self) -> bool:
        return self.reusable_env is not None and isinstance(problem_of(self.env), Curve)

    def curve_payouts(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The reward and the regret of each point of `GRID` (columns) at each pull (rows).

        A built-in curve never moves, so this needs no game of its own for each of the points.
        """
        with self._start(ScriptedAgent([]), states) as run:
            curve, rng = run.world.problem, run.world.env.np_random
        means = [curve.mean(run.actions.for_problem(x)) for x in GRID]
        rng_state, rewards = rng.bit_generator.state, []
        for mean in means:
            rng.bit_generator.state = rng_state
            rewards.append([curve.rewards.draw(mean, rng) for _ in range(self.task.horizon)])
        return np.transpose(rewards), curve.best() - np.array([means])


def _check_points(agent: Agent, points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(
            f"{type(agent).__name__} has {points:,} points or bins, and the page can show "
            f"{MAX_POINTS}. Give it fewer bins, or a curve with a smaller L or more noise."
        )
