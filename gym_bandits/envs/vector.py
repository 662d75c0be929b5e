"""The native vector env that `gymnasium.make_vec` returns for our IDs."""

import contextlib
import copy
import dataclasses
import functools
import inspect
import reprlib
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gym_bandits.agents.support.actions import Points, actions_in
from gym_bandits.agents.support.validation import count
from gym_bandits.agents.task import episode_length
from gym_bandits.compiler.availability import can_compile
from gym_bandits.envs import validation
from gym_bandits.envs.base import GIVEN, BanditEnv, arm_info, checked_member, up_to_date
from gym_bandits.envs.rendering import PullLog
from gym_bandits.pickling import Versioned
from gym_bandits.simulation.batch import BEFORE_RESET, NOW, Batch, GuardedBatch
from gym_bandits.simulation.trust import TRUST, is_ours, leaves

__all__: list[str] = []  # reached through gymnasium.make_vec

MAX_ENVS = 100_000
VECTOR_ARGUMENTS = {
    *("num_envs", "vectorization_mode", "autoreset_mode", "compiled"),
    *("max_episode_steps", "disable_env_checker"),
}
ENDLESS = 2**63 - 1


class BanditVectorEnv(Versioned, VectorEnv):
    """Gives the same numbers as a `SyncVectorEnv` of single envs with the same seeds.

    The exception is the last step of an episode under `SameStep`. There `info["regret"]` and
    `info["optimal"]` describe the pull that was paid, rather than the reset.

    Args:
        single: The class of the single env.
        num_envs: The number of envs.
        max_episode_steps: The time limit. None means the spec's, and -1 means none.
        autoreset_mode: When an env whose episode has ended is reset, as in Gymnasium.
        disable_env_checker: Ignored. `make_vec` passes it on, but vector envs have no checker.
        compiled: By default our own problems run compiled, and a user's only if this is True.
        **kwargs: The arguments of the single env.
    """

    def __init__(
        self,
        single: type[BanditEnv],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        disable_env_checker: bool | None = None,
        compiled: bool | None = None,
        **kwargs: Any,
    ) -> None:
        compiled = None if compiled is None else validation.flag("compiled", compiled)
        self.num_envs = n = count("num_envs", num_envs, MAX_ENVS)
        if max_episode_steps is not None:
            steps = ENDLESS if max_episode_steps == -1 else max_episode_steps
            self._limit = count("max_episode_steps", steps, ENDLESS)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._env = env = single(**kwargs)
        limits = [] if max_episode_steps in (None, -1) else [self._limit]
        length = episode_length(env.terminates_after, limits) or ENDLESS
        own = [a for _, a in leaves(env._started_problem()) if isinstance(a, np.ndarray)]
        cells = n * sum(array.size for array in own if array.flags.writeable)
        validation.check_cells(f"The state of num_envs={n} envs", cells)
        self.metadata = env.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = env.render_mode
        self.single_observation_space = env.observation_space
        self.single_action_space = env.action_space
        self.observation_space = batch_space(env.observation_space, n)
        self.action_space = batch_space(env.action_space, n)
        self._actions = actions_in(env.action_space)
        self._check_unpatched()
        self._seeds = [secrets.randbits(128) for _ in range(n)]
        problems = [copy.deepcopy(env._problem) for _ in range(n)]
        shape = env.action_space.shape if self._actions.shape else ()
        action_type = np.dtype((self._actions.dtype, shape or ()))
        parts = problems, list(map(env._generator, self._seeds)), action_type
        self._batch: Batch
        if compiled and can_compile(required=True) and not is_ours(env._problem):
            from gym_bandits.simulation.trial import vet_problem

            if shape:
                raise TypeError(
                    "A vector env cannot compile a problem of your own whose action is an array, "
                    f"as in {env.action_space}. Leave out compiled=True."
                )
            self._batch = GuardedBatch(*parts, vet_problem(env._problem, self._actions, length))
        else:
            self._batch = Batch(*parts, compiled is not False, required=bool(compiled))
        self._started = np.zeros(n, bool)
        self._ended = np.zeros(n, bool)
        self._steps = np.zeros(n, np.int64)
        self._cumulative = np.zeros(n)
        self._all, self._none = np.ones(n, bool), np.zeros(n, bool)  # masks of the envs
        self._steps_to_end = 0  # until the first episode ends, or 0 if an env needs a reset
        self._logs = [PullLog() for _ in range(n if self.render_mode else 0)]

    @property
    def spec(self) -> EnvSpec | None:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        vars(self)["spec"] = up_to_date(spec, self)

    @functools.cached_property
    def _limit(self) -> int:
        """The time limit if none was given. `make_vec` sets the spec only after `__init__`."""
        return (self.spec and self.spec.max_episode_steps) or ENDLESS

    @property
    def np_random(self) -> Any:
        return tuple(self._batch.rngs)

    @np_random.setter
    def np_random(self, rngs: Any) -> None:
        self.set_attr("np_random", rngs)

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(self._seeds)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Env i gets `seed + i`, or the i-th of a list. `options["reset_mask"]` picks the envs."""
        n = self.num_envs
        mask = (options or {}).get("reset_mask", np.ones(n, bool))
        if not (isinstance(mask, np.ndarray) and mask.shape == (n,) and mask.dtype == bool):
            raise ValueError(f"reset_mask must be an array of {n} booleans, got {mask!r}.")
        seeds: Any = (
            range(seed, seed + n) if isinstance(seed, int) else [None] * n if seed is None else seed
        )
        if np.shape(seeds) != (n,):
            raise ValueError(f"seed must be an int or a list of {n}, got {reprlib.repr(seed)}.")
        self._check_unpatched()
        chosen = np.flatnonzero(mask).tolist()
        self._seed({i: seeds[i] for i in chosen if seeds[i] is not None})
        if options and "rng" in options:
            self.draw_from(dict.fromkeys(chosen, options["rng"]))
        observations, *_, regrets = self._batch.run(self._none, None, mask.copy())
        self._started |= mask
        self._restart(mask)
        return observations, self._info(regrets, self._none, mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._steps_to_end <= 1:
            return self._step_between_episodes(actions)
        observations, _, rewards, regrets = self._pull(actions, self._all, self._none)
        return observations, rewards, self._none.copy(), self._none.copy(), self._info(regrets)

    def _step_between_episodes(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """A step in which some episodes may end or restart."""
        if not self._started.all():
            raise gym.error.ResetNeeded("Call envs.reset() before envs.step().")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise gym.error.ResetNeeded("An episode ended, and autoreset is disabled. Call reset.")
        pulled = ~self._ended
        terminated = pulled & (self._steps >= (self._env.terminates_after or ENDLESS) - 1)
        truncated = pulled & (self._steps >= self._limit - 1)
        ended = terminated | truncated
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        restarting = ended.copy() if same_step else self._ended
        observations, last, rewards, regrets = self._pull(actions, pulled, restarting)
        self._ended, final = ended, {}
        if same_step and restarting.any():
            last_info = self._info(regrets, pulled, restarting, BEFORE_RESET)
            final = self._final_info(last, last_info, restarting)
        self._restart(restarting)
        return observations, rewards, terminated, truncated, self._info(regrets, pulled) | final

    def _pull(self, actions: Any, pulled: np.ndarray, restarting: np.ndarray) -> tuple[Any, ...]:
        """Check the actions, call `Batch.run` and keep count."""
        self._check_unpatched()
        actions = self._checked(actions, pulled)
        contexts = self.call("_context") if self._logs else ()
        *_, rewards, regrets = results = self._batch.run(pulled, actions, restarting)
        for i, log in enumerate(self._logs):
            if pulled[i]:
                action = self._env._logged(self._env._checked(actions[i]))
                log.add(action, rewards[i], regrets[i], contexts[i])
        self._steps += 1
        self._steps_to_end -= 1
        self._cumulative += regrets
        return results

    def _check_unpatched(self) -> None:
        cls = type(self._env)
        if not _are_ours(cls.reset, cls.step, BanditEnv.reset, BanditEnv.step):
            raise TypeError(
                f"{cls.__name__}'s reset or step was replaced, and the compiled vector env calls "
                "neither. Pass vectorization_mode='sync' to make_vec, or use make_vec_env."
            )

    def _seed(self, seeds: dict[int, int]) -> None:
        for seed in seeds.values():
            if not isinstance(seed, int) or seed < 0:
                gym.utils.seeding.np_random(seed)  # raises Gymnasium's own error
        rngs = {i: self._env._generator(seed) for i, seed in seeds.items()}
        self.draw_from({i: rng for i, rng in rngs.items() if self._seeds[i] == GIVEN})
        for i, rng in rngs.items():  # our own are seeded in place, which is quicker
            self._batch.rngs[i].bit_generator.state = rng.bit_generator.state
            self._seeds[i] = seeds[i]

    def draw_from(self, rngs: dict[int, np.random.Generator]) -> None:
        """Have some of the envs take their random numbers from the caller's generators.

        Args:
            rngs: A generator for each env that should change, by the env's index.
        """
        for rng in rngs.values():
            if not isinstance(rng, np.random.Generator):
                raise TypeError(f"An env draws from a numpy Generator, got {reprlib.repr(rng)}.")
        if rngs:
            self._batch.draw_from([rngs.get(i, old) for i, old in enumerate(self._batch.rngs)])
            self._seeds = [GIVEN if i in rngs else old for i, old in enumerate(self._seeds)]

    def _checked(self, actions: Any, used: np.ndarray) -> np.ndarray:
        """The actions as one array, before any env has moved. An ended env ignores its own."""
        n, kind, array = self.num_envs, self._actions, np.asarray(actions)
        if array.shape != self.action_space.shape and (kind.shape or array.shape != (n,)):
            raise ValueError(
                f"Expected actions of shape {self.action_space.shape}, got {array.shape}."
            )
        if array.dtype.kind not in kind.kinds:
            raise ValueError(f"Actions must be {kind.plural}, got {reprlib.repr(array.tolist())}.")
        if kind.shape:
            with contextlib.suppress(ValueError):  # the loop below finds the env, if it matters
                return checked_member(array, self.action_space)
        else:
            array = array.ravel()
            # For a few envs, argmin and argmax are much quicker than min and max. Both find a NaN.
            low, high = (kind.low, kind.high) if isinstance(kind, Points) else (0, kind.highest)
            if array[array.argmin()] >= low and array[array.argmax()] <= high:
                return array
        for i in np.flatnonzero(used):
            try:
                self._env._checked(array[i].tolist())
            except ValueError as error:
                raise ValueError(f"In env {i}: {error}") from None
        return array

    def _restart(self, restarting: np.ndarray) -> None:
        self._steps[restarting] = self._cumulative[restarting] = self._ended[restarting] = 0
        for i in np.flatnonzero(restarting[: len(self._logs)]):
            self._logs[i] = PullLog()
        length = min(self._limit, self._env.terminates_after or ENDLESS)
        self._steps_to_end = length - int(self._steps.max()) if self._started.all() else 0

    def _info(
        self,
        regrets: np.ndarray,
        pulled: np.ndarray | None = None,
        shown: np.ndarray | None = None,
        moment: int = NOW,
    ) -> dict[str, Any]:
        """The `info` of the `shown` envs, after a step in which some `pulled`. None means all."""
        info = {
            "regret": regrets,
            "cumulative_regret": self._cumulative.copy(),
            "optimal": regrets == 0.0 if pulled is None else (regrets == 0.0) & pulled,
        }
        problem, batch = self._env._problem, self._batch
        masks = batch.masks[moment] if problem.has_mask else None
        arm_rewards = batch.arm_rewards[moment] if problem.has_feedback else None
        info |= arm_info(masks, arm_rewards)
        for key in list(info):
            info["_" + key] = (self._all if shown is None else shown).copy()
            if shown is not None:
                info[key] = info[key].copy()
                info[key][~shown] = 0
        return info

    def _final_info(
        self, observations: np.ndarray, info: dict[str, Any], ended: np.ndarray
    ) -> dict[str, Any]:
        """The last observations and infos of the episodes that ended, in Gymnasium's format."""
        final_obs = np.full(self.num_envs, None)
        for i in np.flatnonzero(ended).tolist():
            final_obs[i] = observations[i] if observations.ndim > 1 else int(observations[i])
        final = {"final_obs": final_obs, "final_info": info}
        return final | {f"_{key}": ended.copy() for key in final}

    def single_env(self, i: int) -> BanditEnv:
        """Copy one of the envs, to inspect or render it.

        Args:
            i: The env's index.

        Returns:
            An ordinary single env in the same state.
        """
        env = copy.copy(self._env)
        env._problem = self._batch.problem(i)
        env._log = self._logs[i] if self._logs else PullLog()
        env._np_random, env._np_random_seed = self._batch.rngs[i], self._seeds[i]
        if self.spec:
            kwargs = {k: v for k, v in self.spec.kwargs.items() if k not in VECTOR_ARGUMENTS}
            limit = None if self._limit == ENDLESS else self._limit
            env.spec = dataclasses.replace(self.spec, kwargs=kwargs, max_episode_steps=limit)
        return env

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or the result of its method, as in `call("means")`."""
        if name in ("step", "reset"):
            raise ValueError(f"call works on copies of the envs. Use envs.{name} instead.")
        found = (getattr(self.single_env(i), name) for i in range(self.num_envs))
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Only `np_random` can be set: to a generator for each env, or to one that they share."""
        if name != "np_random":
            raise AttributeError(
                f"The compiled vector env cannot set {name}. "
                "Pass vectorization_mode='sync' to make_vec."
            )
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"Expected {self.num_envs} generators, got {len(values)}.")
        self.draw_from(dict(enumerate(values)))

    def render(self) -> tuple[Any, ...]:
        return self.call("render")


@functools.lru_cache(64)
def _are_ours(*methods: Any) -> bool:
    return all(inspect.isfunction(each) and TRUST.is_trusted(each) for each in methods)


def __getattr__(name: str) -> Callable[..., BanditVectorEnv]:
    """Resolve a vector entry point, such as "gym_bandits.envs.vector:KArmed", by its spec."""
    for spec in gym.registry.values():
        if spec.vector_entry_point == f"{__name__}:{name}":
            single: Any = load_env_creator(str(spec.entry_point))
            return functools.partial(BanditVectorEnv, single)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
