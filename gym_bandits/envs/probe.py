"""`Probe-v0`: tiny tasks with states, in which one kind of bug in a learner reverses a choice."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_bandits.envs import validation

GAMMA = 0.5  # the discount for which the right actions are right


class Move(NamedTuple):
    reward: float
    to: str
    terminated: bool = False
    truncated: bool = False


class Probe(NamedTuple):
    """A task. Only state S has a choice, and each state in `then` has one move for both actions."""

    right: Move
    other: Move
    then: dict[str, Move]
    starts: str = "S"  # an episode starts in one of these states, drawn uniformly


def end(reward: float, to: str) -> Move:
    return Move(reward, to, terminated=True)


def cut(reward: float, to: str) -> Move:
    return Move(reward, to, truncated=True)


# In the order of `diagnose`. A bug can also fail probes that come after its own.
PROBES = {
    "reward": Probe(end(1, "S"), end(0, "S"), {}),
    "observation": Probe(end(1, "S"), end(0, "S"), {}),
    "credit": Probe(Move(0, "G"), Move(0.5, "B"), {"G": end(2, "S"), "B": end(0, "S")}),
    "discount": Probe(
        Move(1, "A"),
        Move(0, "C"),
        {"A": Move(0, "B"), "B": end(0, "S"), "C": Move(0, "D"), "D": end(2, "S")},
    ),
    "termination": Probe(Move(0.75, "M"), end(1, "S"), {"M": end(1, "S")}),
    "truncation": Probe(cut(0.75, "S"), end(1, "S"), {}),
    "autoreset": Probe(
        Move(0, "X"), end(0.7, "X"), {"X": end(2, "X"), "D": end(0, "X")}, starts="SD"
    ),
    "final_observation": Probe(
        cut(0, "H"), cut(0.5, "L"), {"H": end(2, "S"), "L": end(0, "S")}, starts="SSHL"
    ),
}


def action_values(probe: Probe) -> tuple[float, float]:
    """The optimal values of the right and the other action in S, by value iteration."""
    values = dict.fromkeys(["S", *probe.then], 0.0)

    def worth(move: Move) -> float:
        return move.reward + (0 if move.terminated else GAMMA * values[move.to])

    for _ in range(60):  # each pass halves the error
        values["S"] = max(worth(probe.right), worth(probe.other))
        values |= {state: worth(move) for state, move in probe.then.items()}
    return worth(probe.right), worth(probe.other)


class ProbeEnv(gym.Env[np.ndarray, Any]):
    """`Probe-v0`: one of the tiny tasks with which `diagnose` finds bugs in an RL learner.

    Only state S has a choice. It comes in two mirror images, one in which action 0 is right and one
    in which action 1 is, so a constant policy is right half the time. The observation is one-hot:
    the two images, and then the other states. `info["regret"]` is the action's loss in optimal
    value at a discount of 0.5.

    Args:
        kind: "reward", "observation", "credit", "discount", "termination", "truncation",
            "autoreset" or "final_observation".
        continuous: Whether the action is a `Box(-1, 1, (1,))`. A positive value is action 1.
        right_action: For "reward" only, the action that pays, by default 1. That probe's
            observation never changes.

    Raises:
        ValueError: If an argument is invalid.

    >>> env = gym.make("Probe-v0", kind="reward")
    >>> obs, info = env.reset(seed=0)
    >>> env.step(0)[1:]
    (0.0, True, False, {'regret': 1.0})
    """

    def __init__(
        self, kind: str = "reward", continuous: bool = False, right_action: int | None = None
    ) -> None:
        if kind not in PROBES:
            raise ValueError(f"kind must be one of {', '.join(PROBES)}, got {kind!r}.")
        if right_action not in ((None, 0, 1) if kind == "reward" else (None,)):
            raise ValueError("right_action can be 0 or 1, and only for kind='reward'.")
        self.kind, self.probe, self.continuous = kind, PROBES[kind], continuous
        self.right_action = 1 if right_action is None else right_action
        right, other = action_values(self.probe)
        self.gap = float(right - other)
        self.observation_space = Box(0, 1, (2 + len(self.probe.then),), np.float32)
        self.action_space = Box(-1, 1, (1,), np.float32) if continuous else Discrete(2)
        self.state: str | None = None  # between episodes

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:  # or a learner with the same seed would guess the image
            self._np_random = validation.salted(seed, validation.RESET_SALT)
        starts = self.probe.starts
        return self._enter(starts[self.np_random.integers(len(starts))]), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self.state is None:
            raise gym.error.ResetNeeded("No episode is under way. Call env.reset() first.")
        choice = self._choice(action)
        if self.state != "S":
            move, regret = self.probe.then[self.state], 0.0
        elif choice == self.right_action:
            move, regret = self.probe.right, 0.0
        else:
            move, regret = self.probe.other, self.gap
        obs = self._enter(move.to)
        if move.terminated or move.truncated:
            self.state = None
        return obs, float(move.reward), move.terminated, move.truncated, {"regret": regret}

    def _choice(self, action: Any) -> int:
        value = np.asarray(action)
        if value.size == 1 and (np.isfinite(value) if self.continuous else value.item() in (0, 1)):
            return int(value.item() > 0)
        raise ValueError(f"The action must be a member of {self.action_space}, got {action!r}.")

    def _enter(self, state: str) -> np.ndarray:
        self.state = state
        obs = np.zeros(2 + len(self.probe.then), np.float32)
        if state != "S":
            obs[2 + list(self.probe.then).index(state)] = 1
        elif self.kind == "reward":
            obs[0] = 1
        else:
            self.right_action = int(self.np_random.integers(2))
            obs[self.right_action] = 1
        return obs
