"""Digests of agents, envs and the code that runs them, equal from one process to the next."""

import functools
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit

from gym_bandits import agents
from gym_bandits.envs.base import BanditEnv
from gym_bandits.envs.inspection import problem_of, spare_env
from gym_bandits.experiments.execution.digest import Digest, in_package
from gym_bandits.introspection import assigned_attributes, replaced_methods
from gym_bandits.problems.checked import Checked


class Fingerprint(Digest):
    """A digest that identifies our envs by their problems, whether or not they have been used."""

    def of_env(self, env: gym.Env[Any, Any]) -> str:
        with spare_env(env) as spare:
            # Beginning a run removes the traces of earlier episodes.
            if isinstance(spare.unwrapped, BanditEnv):
                spare.unwrapped.begin_run(np.random.default_rng(0))
            spare.reset(seed=0)
            return self.of(spare)

    def parts(self, value: Any) -> Any:
        cls = type(value)
        if isinstance(value, BanditEnv):
            base = next(filter(in_package, cls.__mro__))
            ours = assigned_attributes(base, *dir(base))  # settings, and the state of an episode
            own = {name: item for name, item in vars(value).items() if name not in ours}
            spaces = value.observation_space, value.action_space
            return cls, spaces, problem_of(value), replaced_methods(value) if cls is base else own
        if in_package(cls):
            if isinstance(value, Checked):
                self.home = type(given := value.as_given())
                return cls, given, value.rewards, replaced_methods(value)
            if isinstance(value, gym.Wrapper):
                return cls, vars(value)["_saved_kwargs"], value.env, replaced_methods(value)
        if cls in (OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit):
            return vars(value).get("_max_episode_steps"), value.env, replaced_methods(value)
        if isinstance(value, gym.Wrapper):  # which caches its spec when that is first read
            return cls, {name: item for name, item in vars(value).items() if name != "_cached_spec"}
        if cls is EnvSpec:
            return value.id
        return super().parts(value)


def of_env_for_results(env: gym.Env[Any, Any]) -> str | None:
    """The env's digest, or None if it holds something that has none.

    That failure must not lose the finished runs. Only `Results.join` needs the digest.
    """
    try:
        return Fingerprint().of_env(env)
    except Exception:
        return None


def of_code(libraries: set[str]) -> str:
    """A digest of the code that fingerprints know only by name: ours, and these libraries'."""
    versions = [str(getattr(sys.modules.get(n), "__version__", "")) for n in sorted(libraries)]
    return Digest().of((_our_sources(), versions))


@functools.cache
def _our_sources() -> str:
    folders = Path(__file__).parents[2], Path(agents.__file__).parent
    files = {file.resolve() for folder in folders for file in folder.rglob("*.py")}
    return Digest().of({file.read_bytes() for file in files if file.is_file()})
