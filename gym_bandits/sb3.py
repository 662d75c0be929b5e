"""Stable-Baselines3 on bandits."""

import copy
import functools
import hashlib
import inspect
import math
import pickle
import threading
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_bandits.agents import Agent, Task
from gym_bandits.agents.task import layers

try:
    import torch
    from stable_baselines3.common import vec_env
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
    from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
    from stable_baselines3.common.vec_env import VecEnv, VecNormalize
    from torch.overrides import TorchFunctionMode
    from torch.utils._python_dispatch import TorchDispatchMode
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"gym_bandits.sb3 needs {error.name}: pip install stable-baselines3", name=error.name
    ) from error
from gym_bandits.pickling import Versioned

__all__ = ["BanditVecEnv", "RegretCallback", "as_agent"]

_MAX_ANSWERS = 2**14


class RegretCallback(Versioned, BaseCallback):
    """Log regret to the model's logger, and so to TensorBoard.

    `regret/per_step` and `regret/optimal` are averages over all envs since the logger last wrote.
    `regret/cumulative` is the sum over all training steps, and is also kept in `cumulative_regret`.
    `regret/episode` is the mean total of the episodes that ended.

    Under a wrapper that repeats or skips actions, a step's regret is that of all its pulls. The
    callback also works with the algorithms of sb3-contrib, except ARS with `async_eval`.

    Attributes:
        cumulative_regret: The regret of all training steps so far.
    """

    _watcher: "_StepWatcher | None" = None

    def __init__(self) -> None:
        super().__init__()
        self.cumulative_regret = 0.0

    def _on_training_start(self) -> None:
        envs = self.training_env.unwrapped
        # Each env's regret so far in its episode, which an earlier call of learn may have begun.
        self._totals: list[float | None] = [None if self.num_timesteps else 0.0] * envs.num_envs
        if (
            self.num_timesteps
            and isinstance(envs, vec_env.DummyVecEnv | vec_env.SubprocVecEnv)
            and envs.has_attr("episode_regret")
        ):
            self._totals = [total for _, total, _ in envs.env_method("episode_regret")]
        # Other algorithms, such as ARS, do not pass a step's results to their callbacks.
        if not isinstance(self.model, OnPolicyAlgorithm | OffPolicyAlgorithm):
            self._watcher = _StepWatcher(envs)

    def _on_training_end(self) -> None:
        if self._watcher is not None:
            self._watcher.close()
            self._watcher = None

    def _on_step(self) -> bool:
        if "infos" in self.locals and "dones" in self.locals:
            steps = list(zip(self.locals["infos"], self.locals["dones"], strict=True))
        elif self._watcher is not None and self._watcher.unread is not None:
            steps, self._watcher.unread = self._watcher.unread, []
        else:
            raise ValueError(
                f"RegretCallback cannot see the steps of this {type(self.model).__name__}, which "
                "does not step the model's own env. For ARS, leave out async_eval."
            )
        for i, (info, done) in enumerate(steps):
            if "regret" not in info:
                raise ValueError("RegretCallback needs an env that reports info['regret'].")
            regret = _regret_of_step(info, self._totals[i])
            self._totals[i] = 0.0 if done else info.get("cumulative_regret")
            self.cumulative_regret += regret
            self.logger.record_mean("regret/per_step", regret)
            self.logger.record_mean("regret/optimal", float(regret == 0))
            if done and "cumulative_regret" in info:
                self.logger.record_mean("regret/episode", info["cumulative_regret"])
        self.logger.record("regret/cumulative", self.cumulative_regret)
        return True


def _regret_of_step(info: dict[str, Any], before: float | None) -> float:
    """A wrapper that makes several pulls in a step, or none, passes on the last pull's `info`."""
    regret, total = info["regret"], info.get("cumulative_regret")
    if total is None or before is None:
        return regret
    is_one_pull = math.isclose(total, before + regret, rel_tol=1e-12)
    was_reset = total == regret != before  # as by an evaluation on the training env
    return regret if is_one_pull or was_reset else total - before


class _StepWatcher:
    """Keeps each env's `info` and `done` from the latest step of a vector env, until closed."""

    def __init__(self, envs: VecEnv) -> None:
        self.envs = envs
        self.unread: list[tuple[dict[str, Any], bool]] | None = None  # None before the first step
        vars(envs)["step_wait"] = self.step_wait

    def step_wait(self) -> Any:
        _, _, dones, infos = step = type(self.envs).step_wait(self.envs)
        self.unread = list(zip(infos, dones, strict=True))
        return step

    def close(self) -> None:
        vars(self.envs).pop("step_wait", None)


class BanditVecEnv(Versioned, VecEnv):
    """A compiled vector env of this package's bandits, as a Stable-Baselines3 `VecEnv`.

    Like `Monitor`, it reports each episode's reward and length, for `rollout/ep_rew_mean`.

    Args:
        id: The ID of one of this package's envs.
        n_envs: The number of copies of the env.
        **kwargs: The env's arguments. Add `compiled=True` to compile a problem of your own.

    Raises:
        ValueError: If the ID belongs to another package.
    """

    def __init__(self, id: str, n_envs: int, **kwargs: Any) -> None:
        if not str(gym.spec(id.removeprefix("gym_bandits:")).vector_entry_point).startswith(
            "gym_bandits."
        ):
            raise ValueError(f"BanditVecEnv runs this package's envs. Use make_vec_env for {id}.")
        self._envs: Any = gym.make_vec(id, n_envs, autoreset_mode="SameStep", **kwargs)
        spaces = self._envs.single_observation_space, self._envs.single_action_space
        super().__init__(n_envs, *spaces)
        self._returns, self._length = np.zeros(n_envs), 0
        self._masks: np.ndarray | None = None

    def reset(self) -> np.ndarray:
        if len(self._options) != self.num_envs:
            raise ValueError(f"set_options needs {self.num_envs} dicts, got {len(self._options)}.")
        rngs = {i: each["rng"] for i, each in enumerate(self._options) if each and "rng" in each}
        self._envs.draw_from(rngs)  # the envs have no other option
        seeds = [None if i in rngs else seed for i, seed in enumerate(self._seeds)]
        observations, info = self._envs.reset(seed=seeds)
        self._masks = info.get("action_mask")
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _by_env(info)
        self._returns[:] = self._length = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        self._masks = info.get("action_mask")
        self._returns += rewards
        self._length += 1
        infos = _by_env(info.get("final_info", info))  # the envs always end together
        cut_short = bool(truncated[0] and not terminated[0])  # only then may a learner bootstrap
        for each in infos:
            each["TimeLimit.truncated"] = cut_short
        if "final_info" in info:
            for each, last, total in zip(infos, info["final_obs"], self._returns, strict=True):
                each["terminal_observation"] = last
                each["episode"] = {"r": float(total), "l": self._length}
            info["regret"][:] = info["optimal"][:] = 0  # a reset has made no pull
            self.reset_infos = _by_env(info)
            self._returns[:] = self._length = 0
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> list[np.ndarray | None]:
        return list(self._envs.render())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs.single_env(i), attr_name) for i in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"BanditVecEnv cannot set {attr_name}. Use make_vec_env for that.")

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and self._masks is not None:  # asked at every step
            return [self._masks[i].astype(bool) for i in self._get_indices(indices)]
        results = self._envs.call(method_name, *args, **kwargs)
        return [results[i] for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def _by_env(info: dict[str, Any]) -> list[dict[str, Any]]:
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = (info[key].tolist() if info[key].ndim == 1 else info[key].copy() for key in keys)
    rows = zip(*columns, strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def as_agent(
    model: BaseAlgorithm,
    deterministic: bool = True,
    *,
    vec_normalize: VecNormalize | Literal[False] | None = None,
) -> Agent:
    """Turn a trained model into an agent for `play` and `compare`.

    The agent plays a snapshot of the policy, and learns no further. The model's action box is
    mapped onto the env's, so a model trained under `RescaleAction` can play the bare env. A
    `MaskablePPO` keeps to the env's `info["action_mask"]`. A recurrent policy keeps its memory from
    pull to pull, and clears it when an episode starts. The agent refuses a delay, and an env that
    lacks the `NormalizeObservation` or `RescaleObservation` wrapper of its training.

    Args:
        model: A model of Stable-Baselines3 or sb3-contrib.
        deterministic: Whether to play the policy's best action. If False, the agent samples from
            the run's seed, never from torch's global generator. With gSDE it draws the noise for
            each run, and again every `sde_sample_freq` pulls.
        vec_normalize: The `VecNormalize` whose current statistics scale the observations, or False
            for none. By default it is that of the model's env. A saved model does not hold the
            statistics, so pass them after loading, even for a DQN, SAC or TD3, where their absence
            cannot always be detected.

    Returns:
        The agent.

    Raises:
        TypeError: If `model` is not a Stable-Baselines3 model.
        ValueError: If the `VecNormalize` statistics are missing or blank, the model has its own
            `predict`, or it masks anything but single arms. Also if its env has a `VecEnv` wrapper
            other than `VecNormalize`, `VecMonitor`, `VecCheckNan`, `VecTransposeImage` and
            `VecVideoRecorder`.
    """
    if not isinstance(model, BaseAlgorithm):
        raise TypeError(f"as_agent needs a Stable-Baselines3 model, got {model!r}.")
    name = type(model).__name__
    masked = "action_masks" in inspect.signature(model.policy.predict).parameters
    if masked and not isinstance(model.action_space, Discrete):
        raise ValueError(
            f"An agent's mask is over single arms, but this {name} masks {model.action_space}. "
            "Train it on a Discrete action space, or use PPO."
        )
    if not str(model.predict.__module__).startswith(("stable_baselines3.", "sb3_contrib.")):
        raise ValueError(f"{name} has a predict of its own, but as_agent plays only its policy.")
    return (_Masking if masked else _Trained)(model, deterministic, _scalings(model, vec_normalize))


# The wrappers whose effect on observations and actions `_Trained` or the policy itself repeats.
_REPRODUCED = ("VecCheckNan", "VecMonitor", "VecNormalize", "VecTransposeImage", "VecVideoRecorder")
_HOOKS = ("reset", "step", "step_async", "step_wait", "normalize_obs", "_normalize_obs")


def _normalizers(envs: Any) -> list[VecNormalize]:
    """Those among a vector env's wrappers, from the inside out."""
    if not isinstance(envs, vec_env.VecEnvWrapper):
        return []
    classes = type(envs), *(getattr(vec_env, name) for name in _REPRODUCED)
    hooks, *known = ([getattr(cls, hook, None) for hook in _HOOKS] for cls in classes)
    if hooks not in known:
        raise ValueError(
            f"as_agent cannot reproduce {type(envs).__name__}. Train with a Gymnasium wrapper in "
            "its place, such as FrameStackObservation, and put that around the env that is played. "
            "If it changes no observation or action, save the model and load it without an env."
        )
    return _normalizers(envs.venv) + ([envs] if isinstance(envs, VecNormalize) else [])


def _scalings(model: BaseAlgorithm, given: Any) -> tuple["_Scaling", ...]:
    found = _normalizers(model.get_env())
    if isinstance(given, VecNormalize) or given is False:
        found = _normalizers(given)
    elif given is not None:
        raise TypeError(
            f"vec_normalize must be a VecNormalize, as VecNormalize.load returns, got {given!r}."
        )
    elif not found and _had_normalizer(model):
        raise ValueError(
            f"This {type(model).__name__} was trained under VecNormalize, whose statistics are not "
            "saved with it. Pass vec_normalize=VecNormalize.load(path, envs), or "
            "vec_normalize=False if observations were not normalised."
        )
    for each in (found := [each for each in found if each.norm_obs]):
        if np.prod(each.observation_space.shape or 1) != np.prod(
            model.observation_space.shape or 1
        ):
            raise ValueError(
                f"vec_normalize is for {each.observation_space}, but the model sees "
                f"{model.observation_space}."
            )
        moments = each.obs_rms.values() if isinstance(each.obs_rms, dict) else [each.obs_rms]
        if model.num_timesteps and any(moment.count < 1 for moment in moments):
            raise ValueError(
                "This VecNormalize has seen no observation, so its statistics are blank. Pass "
                "those of training as vec_normalize=VecNormalize.load(path, envs), or "
                "vec_normalize=False if observations were not normalised."
            )
    return tuple(map(_Scaling, found))


def _had_normalizer(model: BaseAlgorithm) -> bool:
    """Whether the last observations that a model saves with itself give that away."""
    space, last = model.observation_space, model._last_obs
    if isinstance(model, OnPolicyAlgorithm):
        scalable = isinstance(space, Box | gym.spaces.Dict)
        return scalable and model._last_original_obs is not None
    if model.get_env() is None and isinstance(space, Box) and last is not None:
        return bool(np.any((last < space.low) | (last > space.high)))
    return False


class _Scaling:
    """A VecNormalize's statistics as they are now, without its envs."""

    norm_obs = True
    __call__: Any = VecNormalize.normalize_obs
    _normalize_obs = VecNormalize._normalize_obs

    def __init__(self, source: VecNormalize) -> None:
        for name in "obs_rms", "norm_obs_keys", "epsilon", "clip_obs":
            setattr(self, name, copy.deepcopy(getattr(source, name)))


class _Detaching(TorchFunctionMode):
    """Lets deepcopy through the results that a policy keeps from its last training step."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


class _Seeded(TorchDispatchMode):
    """Gives this thread's random operations a generator in place of torch's global one."""

    turn = threading.Lock()  # entering and leaving a mode set flags that all threads share

    def __init__(self, seed: int, device: torch.device) -> None:
        super().__init__()
        self.generator = torch.Generator(device).manual_seed(seed)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.nondeterministic_seeded in func.tags:
            func = getattr(func.overloadpacket, "generator", func)
            if any(argument.name == "generator" for argument in func._schema.arguments):
                kwargs["generator"] = kwargs.get("generator") or self.generator
        return func(*args, **kwargs)


def _same_choices(trained: Any, given: Any) -> bool:
    """Arms may be numbered from another start, and a box may have other bounds."""
    if isinstance(trained, Discrete) and isinstance(given, Discrete):
        return bool(trained.n == given.n)
    if isinstance(trained, Box) and isinstance(given, Box):
        return trained.low.size == given.low.size
    return trained == given


class _Trained(Agent):
    wrappers: list[type] | None = None  # that scaled its observations, if its env is known
    memory: Any = None  # of a recurrent policy
    pulls = 0  # that the player has sampled

    def __init__(
        self, model: BaseAlgorithm, deterministic: bool, scalings: tuple[_Scaling, ...]
    ) -> None:
        # The policy alone, since a model holds its envs and log files and does not pickle.
        self._arguments: Any = (), {}
        self.name = type(model).__name__
        with _Detaching():
            self.policy = copy.deepcopy(model.policy)
        self.deterministic, self.scalings = deterministic, scalings
        self.epsilon = 0.0 if deterministic else getattr(model, "exploration_rate", 0.0)
        self.continuous = isinstance(model.action_space, Box)
        # With gSDE the noise lasts for so many pulls, or for the whole run if this is -1.
        self.noise_lasts = model.sde_sample_freq if model.use_sde else None
        if (envs := model.get_env()) is not None:
            scalers = gym.wrappers.NormalizeObservation, gym.wrappers.RescaleObservation
            self.wrappers = [cls for cls in scalers if envs.env_is_wrapped(cls)[0]]

    def __repr__(self) -> str:
        return self.name if self.deterministic else f"{self.name}(deterministic=False)"

    def __getstate__(self) -> dict[str, Any]:
        """Of a run, only a recurrent memory is kept, so a checkpoint knows the agent after play."""
        passing = "player", "pulls", "memory", "answers"
        return {k: v for k, v in vars(self).items() if k not in passing} | {"memory": self.memory}

    def __deepcopy__(self, memo: dict[int, Any]) -> Agent:
        twin = copy.copy(self)  # the network never changes, and is costly to copy
        twin.answers = self.answers
        return twin

    @functools.cached_property
    def answers(self) -> dict[bytes, Any] | None:
        """The best actions that all runs have worked out, unless a user's module may draw."""
        homes = {type(module).__module__.partition(".")[0] for module in self.policy.modules()}
        return {} if homes <= {"torch", "stable_baselines3", "sb3_contrib"} else None

    @functools.cached_property
    def player(self) -> Any:
        """The run's own policy around the shared weights, since predicting writes into it."""
        optimizers = [getattr(module, "optimizer", None) for module in self.policy.modules()]
        shared = [*self.policy.parameters(), *optimizers]
        with _Detaching():
            return copy.deepcopy(self.policy, {id(each): each for each in shared})

    def reset(self, task: Task) -> None:
        own = Task(action_space=self.policy.action_space)
        seen, given = self.policy.observation_space, task.observation_space
        same = seen == given if isinstance(seen, Discrete) else seen.shape == given.shape
        if not (same and _same_choices(own.action_space, task.action_space)):
            raise ValueError(
                f"{self.name} was trained to map {seen} to {own.action_space}, but this env has "
                f"{given} and {task.action_space}. Make and wrap the env as in training: pass "
                "gym.make(id, ...) with the same arguments, such as n_arms= or MetaBandit-v0's "
                "memory=. Frame stacking by VecFrameStack cannot be reproduced."
            )
        if task.delay:
            raise ValueError(
                f"A delay can have no effect on {self.name}, which learns nothing from update. "
                "Rewards in its observation, as on MetaBandit-v0, would still reach it at once. "
                "Remove Delayed or Batched."
            )
        unbounded = isinstance(seen, Box) and np.isinf(seen.low).all()
        bounded_now = isinstance(given, Box) and np.isfinite(given.low).all()
        if self.wrappers is None and unbounded and bounded_now:
            raise ValueError(
                f"{self.name} was trained on unbounded observations, as NormalizeObservation "
                f"gives, but this env has {given}. Wrap it as in training. If there was no such "
                "wrapper, load the model with the env that it was trained on."
            )
        vars(self).pop("player", None)
        self.memory, self.pulls = None, 0

    def check_wrappers(self, env: gym.Env[Any, Any]) -> None:
        for cls in self.wrappers or ():
            if not any(isinstance(layer, cls) for layer in layers(env)):
                raise ValueError(
                    f"{self.name} was trained under {cls.__name__}, which this env lacks. "
                    "Wrap it as in training."
                )

    def reset_recurrent_state(self) -> None:
        self.memory = None

    def act(self, obs: Any, rng: np.random.Generator) -> Any:
        return self._choose(obs, rng)

    def _choose(self, obs: Any, rng: np.random.Generator, **masks: Any) -> Any:
        space: Any = self.policy.action_space
        if self.deterministic:
            action = self._best(obs, masks)
        elif rng.random() < self.epsilon:  # DQN explores outside its policy
            return int(rng.integers(space.n))
        else:
            player, lasts = self.player, self.noise_lasts
            with _Seeded.turn, _Seeded(int(rng.integers(2**63)), player.device):
                if lasts is not None and (self.pulls % lasts if lasts > 0 else self.pulls) == 0:
                    getattr(player, "actor", player).reset_noise()
                action = self._predict(obs, masks)
            self.pulls += 1
        if isinstance(space, Discrete):
            return action.item() - int(space.start)
        if not self.continuous:  # SB3 gives a MultiBinary's entries as floats
            return action.astype(np.int64)
        low, high = space.low.astype(float), space.high.astype(float)
        point = np.clip((action - low) / np.where(high > low, high - low, 1), 0, 1).ravel()
        return point.item() if point.size == 1 else point

    def _best(self, obs: Any, masks: dict[str, Any]) -> Any:
        """Runs on a bandit meet the same few states again and again."""
        if self.answers is None:
            return self._predict(obs, masks)
        key = hashlib.sha256(pickle.dumps((obs, self.memory, masks))).digest()
        found = self.answers.get(key) or (self._predict(obs, masks), self.memory)
        if len(self.answers) < _MAX_ANSWERS:
            self.answers[key] = found
        action, self.memory = found
        return action

    def _predict(self, obs: Any, masks: dict[str, Any]) -> np.ndarray:
        for scaling in self.scalings:
            obs = scaling(obs)
        first = np.array([self.memory is None])
        action, self.memory = self.player.predict(
            obs, self.memory, first, self.deterministic, **masks
        )
        return action


class _Masking(_Trained):
    """A model whose policy takes action masks, such as sb3-contrib's `MaskablePPO`."""

    def act(self, obs: Any, rng: np.random.Generator, mask: np.ndarray | None = None) -> Any:
        return self._choose(obs, rng, action_masks=None if mask is None else np.array(mask, bool))
