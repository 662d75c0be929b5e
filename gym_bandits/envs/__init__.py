"""Gymnasium environments. Make them with `gymnasium.make`, which adds any time limit."""

import gymnasium

from gym_bandits.envs.contextual import ContextualEnv
from gym_bandits.envs.custom import CustomBanditEnv
from gym_bandits.envs.history import HistoryObservation
from gym_bandits.envs.k_armed import KArmedEnv
from gym_bandits.envs.linear import LinearEnv
from gym_bandits.envs.lipschitz import LipschitzEnv
from gym_bandits.envs.meta import MetaBanditEnv
from gym_bandits.envs.nonstationary import NonstationaryEnv
from gym_bandits.envs.probe import ProbeEnv
from gym_bandits.envs.slate import SlateEnv
from gym_bandits.envs.sleeping import SleepingEnv

__all__ = [
    "ContextualEnv",
    "CustomBanditEnv",
    "HistoryObservation",
    "KArmedEnv",
    "LinearEnv",
    "LipschitzEnv",
    "MetaBanditEnv",
    "NonstationaryEnv",
    "ProbeEnv",
    "SlateEnv",
    "SleepingEnv",
]


def register(env_id: str, env: type, max_episode_steps: int | None) -> None:
    """Register a subclass of `BanditEnv`, and its native vector env."""
    gymnasium.register(
        env_id,
        entry_point=f"{env.__module__}:{env.__name__}",
        vector_entry_point=f"gym_bandits.envs.vector:{env_id.removesuffix('-v0')}",
        max_episode_steps=max_episode_steps,
        order_enforce=False,  # step checks that itself, in a fraction of the wrapper's time
    )


register("KArmed-v0", KArmedEnv, max_episode_steps=1_000)
register("Nonstationary-v0", NonstationaryEnv, max_episode_steps=10_000)
register("Contextual-v0", ContextualEnv, max_episode_steps=1_000)
register("Lipschitz-v0", LipschitzEnv, max_episode_steps=1_000)
register("Linear-v0", LinearEnv, max_episode_steps=1_000)
register("Sleeping-v0", SleepingEnv, max_episode_steps=1_000)
register("Slate-v0", SlateEnv, max_episode_steps=1_000)
register("CustomBandit-v0", CustomBanditEnv, max_episode_steps=1_000)
register("MetaBandit-v0", MetaBanditEnv, max_episode_steps=None)
gymnasium.register("Probe-v0", "gym_bandits.envs:ProbeEnv")  # it has states, so it is no bandit
