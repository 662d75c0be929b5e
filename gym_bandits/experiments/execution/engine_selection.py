"""Which engine runs each agent: the step loop, or compiled code with or without guards."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from gym_bandits.agents import Task
from gym_bandits.agents.support.actions import Members
from gym_bandits.compiler.availability import can_compile
from gym_bandits.envs import inspection
from gym_bandits.experiments.execution.compiled_engine import CompiledEngine
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.execution.isolation import is_thread_safe, shared_by
from gym_bandits.simulation.recording import Recording, checked_request, shapes_in
from gym_bandits.simulation.run import has_mask
from gym_bandits.simulation.training import Training
from gym_bandits.simulation.trust import TRUST, is_ours, leaves

NEEDS = {
    "cumulative_regret": 'It needs an env that reports info["regret"].',
    "simple_regret": "It needs a method recommend(obs), and one of our envs with its own actions.",
    "true_means": "It needs one of our envs with arms, and with its own actions.",
    **dict.fromkeys(("arms.pulls", "arms.rewards"), "It needs an env whose action is one arm."),
    "": "Give cumulative_regret, simple_regret, true_means, pull.action, pull.reward, arms.pulls, "
    "arms.rewards, problem.NAME for an attribute of your problem, or an attribute of an agent. "
    "Inside an adapter, as with masks, slates or a continuum, that is agent.values for values.",
}


def engines_for(
    env: gym.Env[Any, Any],
    task: Task,
    agents: dict[str, Any],
    seed: int,
    compiled: bool | None,
    record: Any = (),
    at: Any = None,
    claim: Callable[[int], None] = lambda numbers: None,
) -> list[Engine]:
    """Return an engine for each agent.

    Before anything is compiled, `claim` is called with the count of numbers that one run of all
    the agents records. It raises if that is too many.
    """
    names, at = checked_request(record, at, task.horizon)
    plain, problem = inspection.is_stock(env), inspection.users_problem(env)
    if compiled and not plain:
        raise TypeError(
            f"{inspection.describe(env)} cannot be compiled, as only this package's envs can, with "
            "no wrapper, subclass or patch. Leave out compiled=True to use the step loop."
        )
    if compiled and isinstance(task.actions, Members):
        raise TypeError(
            f"Actions in {task.action_space} cannot be compiled, as only arms, points and slates "
            "can. Leave out compiled=True to use the step loop."
        )
    if "simple_regret" in names and (task.feedback or has_mask(env)):
        raise ValueError(
            "simple_regret cannot be recorded on an env with masks, feedback or slates, since "
            "recommend knows nothing of them. Record cumulative_regret or the agent's values."
        )
    own_env, engines = inspection.copy_env(env) if plain else env, []
    for name, agent in agents.items():
        ours = problem is None and is_ours(agent)
        shared = shared_by(own_env, agent)
        overlaps = plain and is_thread_safe(agent) and not shared.generators
        overlaps = overlaps and not _draws_globally(problem)
        engines.append(Engine(name, own_env, agent, task, seed, ours, overlaps, shared=shared))
        _check_suits(engines[-1])
    if names:
        _arrange_recordings(engines, names, at)
        claim(len(at) * sum(engine.recording.width for engine in engines))
    return [_compiled(engine, compiled) if plain else engine for engine in engines]


def _draws_globally(problem: object) -> bool:
    classes = {leaf for _, leaf in leaves(problem) if isinstance(leaf, type)}
    return any(TRUST.dependencies(cls).draws() for cls in classes)


def _arrange_recordings(engines: list[Engine], names: list[str], at: tuple[int, ...]) -> None:
    found = []
    for engine in engines:
        with engine.shared.kept(), engine.begun(engine.first_states) as run:
            found.append(shapes_in(run, names, engine.task.horizon))
    # An attribute that has no value yet takes another agent's shape for it, or else is a number.
    known = {name: shape for shapes in found for name, shape in shapes.items() if shape}
    for engine, shapes in zip(engines, found, strict=True):
        settled = {n: known.get(n, ()) if shape is None else shape for n, shape in shapes.items()}
        engine.recording = Recording(at, settled)
    for name in names:
        if not any(name in engine.recording.shapes for engine in engines):
            raise ValueError(f"No agent has {name!r} to record. {NEEDS.get(name, NEEDS[''])}")


def _check_suits(engine: Engine) -> None:
    """Let every agent refuse the task before any work starts."""
    name = engine.name
    try:
        with engine.shared.kept(), engine.shared.seeding(engine.first_states) as seed:
            seed("agent's reset", agent := copy.deepcopy(engine.agent))
            agent.reset(copy.deepcopy(engine.task) if engine.shared.code else engine.task)
    except Exception as error:
        if isinstance(error, ValueError):
            raise ValueError(f"{name} cannot play this env: {error}") from error
        raise RuntimeError(f"{name} failed in run 0: {type(error).__name__}: {error}") from error


def _compiled(plain: Engine, compiled: bool | None) -> Engine:
    wanted = plain.ours if compiled is None else compiled
    if not wanted or isinstance(plain.agent, Training) or not can_compile(required=bool(compiled)):
        return plain
    if plain.ours:
        return CompiledEngine(**vars(plain), required=bool(compiled))
    from gym_bandits.experiments.execution.guarded_engine import GuardedEngine

    engine = GuardedEngine(**vars(plain))
    with engine.shared.kept():
        engine.vet()
    return engine
