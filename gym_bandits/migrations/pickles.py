"""Update the attributes of an object that an earlier release pickled.

`upgrade` applies the step of every class that the object belongs to, so it serves users'
subclasses too. A step leaves alone the attributes that it does not know.
"""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box

from gym_bandits import Estimates, Outcome, Results, Sweep, agents
from gym_bandits.agents.action_values import ActionValueAgent
from gym_bandits.agents.delays import LateAgent
from gym_bandits.agents.linear import RidgeAgent
from gym_bandits.agents.sampling import Choices, SamplingAgent
from gym_bandits.agents.shared_linear import SharedRidgeAgent
from gym_bandits.agents.support.actions import Arms, Points, actions_in
from gym_bandits.agents.support.choosing import UntriedArms
from gym_bandits.agents.support.divergences import BernoulliKL, Logarithms
from gym_bandits.agents.support.observations import Contexts, Features
from gym_bandits.envs import contextual, custom, k_armed, linear, lipschitz, nonstationary
from gym_bandits.envs.base import GIVEN, BanditEnv
from gym_bandits.envs.vector import BanditVectorEnv
from gym_bandits.migrations.files import as_given
from gym_bandits.migrations.problems import RESAMPLES, Record
from gym_bandits.problems.base import nested
from gym_bandits.problems.checked import Checked, DrawnRewards, checked_in
from gym_bandits.problems.rewards import Bernoulli, Exponential, Poisson

State = dict[str, Any]
Step = Callable[[Any, State], None]

# Caches that today's agents do without. Only our own classes lose them: a subclass may use a name.
UNUSED = """
_best _elementwise _entropies _f _last_untried _log_best _log_counts _log_rest _log_t _means
_noted_counts _noted_values _policy _policy_at _policy_of _rate _roots _sure _u _x
"""


def upgrade(thing: Any) -> None:
    state = vars(thing)
    for cls in type(thing).__mro__:
        # Classes of `sb3` go by name, since importing them would load torch.
        if step := STEPS.get(cls) or STEPS.get(f"{cls.__module__}.{cls.__name__}"):
            step(thing, state)
    if isinstance(state.get("_caller"), Record):
        del state["_caller"]
    if type(thing).__module__.startswith("gym_bandits.agents."):
        for name in UNUSED.split():
            state.pop(name, None)


def _fill(state: State, **defaults: Any) -> None:
    state |= defaults | state


def _filling(**defaults: Any) -> Step:
    return lambda thing, state: _fill(state, **defaults)


def _after_reset(step: Step) -> Step:
    """Skip an agent that was pickled before `reset`, when it had only its settings."""
    return lambda agent, state: step(agent, state) if {"n_arms", "n_points"} & {*state} else None


def _untried_arms(agent: Any, state: State) -> None:
    untried = UntriedArms(state.get("_delayed", False))
    untried.last = state.get("_last_untried", -1)
    _fill(state, _untried=untried)


def _action_values(agent: ActionValueAgent, state: State) -> None:
    _fill(state, _delayed=False)


def _sampling(agent: SamplingAgent, state: State) -> None:
    _fill(state, _delayed=False, _choices=Choices(agent, agents.Task(), 1))


def _gradient(agent: agents.GradientBandit, state: State) -> None:
    _fill(state, _all_arms=np.arange(agent.n_arms))


def _tsallis(agent: agents.TsallisINF, state: State) -> None:
    if "_solver" in state:
        state["_gap"] = state.pop("_solver").gap


def _imed(agent: agents.IMED, state: State) -> None:
    _fill(state, _log=Logarithms(agent.n_arms), _kl=BernoulliKL(agent.n_arms))


def _gaussian_thompson(agent: agents.GaussianThompson, state: State) -> None:
    _fill(state, _prior_means=np.full(agent.n_arms, agent.mean))
    state["_prior_pulls"] = np.full(agent.n_arms, state["_prior_pulls"])


def _linear(agent: RidgeAgent | SharedRidgeAgent, state: State) -> None:
    _fill(state, _center=0.0, _intercept=False)
    if isinstance(agent, agents.LinearThompson | agents.SharedThompson) and "_indices" in state:
        _fill(state, _draws=state["_indices"])
    if encoder := state.pop("_encoder", None):
        size = state["weights"].shape[1]
        if hasattr(encoder, "start"):
            state["_observations"] = Contexts(encoder.start, size)
        else:
            state["_observations"] = Features(np.full(size, -np.inf), np.full(size, np.inf))


def _per_context(agent: agents.PerContext, state: State) -> None:
    _fill(state, continuous=getattr(agent.agent, "continuous", False))
    if "agents" in state and "_contexts" not in state:
        state["_contexts"] = Contexts(state.pop("_start"), len(state["agents"]))


def _actions(old: Any) -> Any:
    """Today's checker of an agent's actions. The oldest ones had fewer attributes."""
    kept = vars(old)
    if isinstance(old, Arms):
        return Arms(old.n_arms, kept.get("start", 0))
    if isinstance(old, Points) and "env_dtype" in kept:
        return Points(Box(old.low, old.high, old.env_shape, np.dtype(old.env_dtype).type))
    return Points(kept.get("space", agents.Task().action_space)) if isinstance(old, Points) else old


def _discretized(agent: agents.Discretized, state: State) -> None:
    if "n_bins" in state:
        _fill(state, _n_cells=agent.n_bins, _points=agents.Task().actions)
        state["_points"] = _actions(state["_points"])


def _random(agent: agents.Random, state: State) -> None:
    if "_actions" in state:
        _fill(state, _feedback=False)
        state["_actions"] = _actions(state["_actions"])


def _late(agent: LateAgent, state: State) -> None:
    if "_pulls" in state:
        state["_actions"], pulls = _actions(state["_actions"]), state["_pulls"]
        pulls.__dict__ = {name.removeprefix("_"): value for name, value in vars(pulls).items()}


def _task(task: agents.Task, state: State) -> None:
    fields = {name: state[name] for name in agents.Task.__dataclass_fields__ if name in state}
    agents.Task.__init__(task, **fields)


def _env(env: BanditEnv, state: State) -> None:
    """Set up the env around its converted problem, and put back its place in the episode."""
    if (resample := RESAMPLES.get(problem := state["_problem"])) is None:
        return  # a subclass's own __setstate__ has made it anew
    episode = "_started", "_pulls", "_cumulative_regret", "_last_regret", "_log", "metadata"
    kept = {name: state[name] for name in episode if name in state}
    spaces = {name: state[name] for name in ("observation_space", "action_space")}
    options: Any = {"resample": resample, "render_mode": env.render_mode}
    BanditEnv.__init__(env, problem, _facts(env, problem), **spaces, **options)
    state |= kept
    if spec := state.pop("spec", state.get("_spec")):
        state["_spec"] = _spec(spec, env)
    for name in "_plain_if_gaussian", "_ends_after", "_own_space":
        state.pop(name, None)
    if not isinstance(env, custom.UserProblemEnv):  # as Sleeping-v0 and Slate-v0 once were
        state.pop("_as_made", None)


def _spec(spec: EnvSpec, env: BanditEnv) -> EnvSpec:
    """Today's spec of an env whose instance came from seed 0, which today's default may rotate."""
    drawn = "instance_seed" in inspect.signature(type(env)).parameters and not env._resample
    seed = {"instance_seed": 0} if drawn and not {"means", "data"} & {*spec.kwargs} else {}
    entry_point = (
        gym.registry.get(spec.id, spec).entry_point if _is_ours(spec) else spec.entry_point
    )
    return dataclasses.replace(spec, entry_point=entry_point, kwargs=seed | spec.kwargs)


def _is_ours(spec: EnvSpec) -> bool:
    return str(spec.entry_point).startswith("gym_bandits.envs:")


def remake(env: Any, old: EnvSpec) -> EnvSpec:
    """Make a new env again with the instance that its stored spec meant. Return today's spec."""
    if not _is_ours(old):
        return old
    single = env._env if isinstance(env, BanditVectorEnv) else env
    spec = _spec(old, single)
    if spec.kwargs.keys() != old.kwargs.keys():
        kwargs = {name: v for name, v in spec.kwargs.items() if name != "vectorization_mode"}
        env.__init__(**kwargs, **{} if single is env else {"single": type(single)})
    return spec


def _facts(env: BanditEnv, problem: Any) -> dict[str, Any]:
    """What an env tells its agents about the rewards, as its constructor works it out."""
    if users := checked_in(problem):
        return _users_facts(env, users)
    rules: Any = nested(problem)[-1]
    rules = getattr(rules, "arms", rules)  # inside Sleeping and Slate
    match rules:
        case k_armed.Recorded():
            return env._dataset.facts()
        case k_armed.KArmed():
            return rules.instance.facts(rules.values, rules.rewards)
        case nonstationary.Drifting() | nonstationary.Switching():
            return rules.rewards.facts_of(rules.instance.given)
        case contextual.LinearInContext() if not rules.instance.is_drawn:
            return rules.rewards.facts(0.0, np.sqrt((rules.table**2).mean()))
        case contextual.LinearInContext() | contextual.Associative():
            return rules.instance.facts(rules.table, rules.rewards)
        case contextual.Classification():
            return Bernoulli().facts()
        case linear.Linear() if rules.fresh or rules.resample:
            fixed = rules.theta if rules.fresh else rules.features.astype(float)
            return rules.rewards.facts(0.0, np.sqrt((fixed**2).mean()))
        case linear.Linear():
            return rules.rewards.facts_of(rules.features @ rules.theta)
    means = lipschitz._sample_of_means(rules, env.action_space)  # type: ignore[arg-type]
    return rules.rewards.facts_of(means) | {"lipschitz": rules.lipschitz}


def _users_facts(env: BanditEnv, users: Checked) -> dict[str, Any]:
    """Only what a user's problem declares. The env measures the rest."""
    problem = users.problem
    if isinstance(users.rewards, DrawnRewards):
        kind = users.rewards.distribution
        facts: dict[str, Any] = {"reward_range": (kind.low, kind.high)}
        facts |= {} if isinstance(kind, Poisson | Exponential) else {"noise": kind.sigma}
    else:
        facts = custom._own_rewards(problem, 0)[1]
    if isinstance(env.action_space, Box) and hasattr(problem, "lipschitz"):
        facts["lipschitz"] = problem.lipschitz
    return facts


def _vector_env(envs: BanditVectorEnv, state: State) -> None:
    n = envs.num_envs
    _fill(state, _seeds=[GIVEN] * n, _all=np.ones(n, bool), _none=np.zeros(n, bool))
    state |= {"_steps_to_end": 0, "_actions": actions_in(envs.single_action_space)}
    if envs.spec:
        state["spec"] = _spec(envs.spec, envs._env)


def _outcome(outcome: Outcome, state: State) -> None:
    _fill(state, recorded={}, at=None, total_best=None, given=as_given(outcome.agent))


def _estimates(report: Estimates, state: State) -> None:
    state["_warnings"] = *state.pop("_remarks", ()), *state.get("_warnings", ())
    _fill(state, pulls=None, _open_range=False)


STEPS: dict[type | str, Step] = {
    ActionValueAgent: _after_reset(_action_values),
    agents.IndexAgent: _after_reset(_untried_arms),
    agents.DecayingEpsilonGreedy: _after_reset(_untried_arms),
    agents.Zooming: _after_reset(_untried_arms),
    agents.ExploreFirst: _after_reset(_filling(_choices=0)),
    agents.SuccessiveElimination: _after_reset(_filling(_chosen=-1)),
    agents.KLUCB: _after_reset(_filling(_last_leader=0)),
    agents.IMED: _after_reset(_imed),
    agents.GaussianThompson: _after_reset(_gaussian_thompson),
    SamplingAgent: _after_reset(_sampling),
    agents.GradientBandit: _after_reset(_gradient),
    agents.TsallisINF: _tsallis,
    RidgeAgent: _after_reset(_linear),
    SharedRidgeAgent: _after_reset(_linear),
    agents.PerContext: _per_context,
    agents.Discretized: _discretized,
    agents.Random: _random,
    LateAgent: _late,
    agents.Task: _task,
    BanditEnv: _env,
    custom.UserProblemEnv: _filling(_as_made={}),
    BanditVectorEnv: _vector_env,
    Outcome: _outcome,
    Results: _filling(_digest=None, arm_names=None, arm_errors=None, note=""),
    Sweep: _filling(_note=""),
    Estimates: _estimates,
    "gym_bandits.lessons.pages.document.Page": _filling(seed=None),
    "gym_bandits.sb3._Trained": _filling(scalings=(), noise_lasts=None),
    "gym_bandits.sb3.BanditVecEnv": _filling(_masks=None),
}
