"""What adapters need to know about the agent inside."""

import inspect
from typing import Any

from .validation import check_agent


def _mask_parameter(agent: Any) -> inspect.Parameter | None:
    try:
        return inspect.signature(agent.act).parameters.get("mask")
    except ValueError:  # a method written in C may have no signature
        return None


def takes_mask(agent: Any) -> bool:
    """Whether the agent's `act` has a parameter named `mask`."""
    return _mask_parameter(agent) is not None


def needs_mask(agent: Any) -> bool:
    """Whether the agent's `act` has a parameter named `mask`, without a default."""
    parameter = _mask_parameter(agent)
    return parameter is not None and parameter.default is parameter.empty


def check_inner(adapter: object, agent: Any) -> None:
    """Refuse what is not an agent, or needs a mask that the adapter would not pass on."""
    check_agent(agent)
    if needs_mask(agent) and not (takes_mask(adapter) and _is_users(type(adapter))):
        name = type(adapter).__name__
        remedy = (
            f"Put Masked on the outside, as in Masked({name}(UCB())), where the innermost agent "
            "has prioritize and takes no mask"
        )
        raise ValueError(
            f"{agent!r} needs a mask, which {name} does not pass on. "
            f"{remedy if _forwards_priorities(adapter) else f'Leave {name} out'}."
        )


def _is_users(cls: type) -> bool:
    return not cls.__module__.startswith("gym_bandits.")


def _forwards_priorities(agent: Any) -> bool:
    """Whether the agent's priorities are those of the agent inside it."""
    owner = next((cls for cls in type(agent).__mro__ if "prioritize" in vars(cls)), object)
    return "_forwards_priorities" in vars(owner)


def source_of_priorities(agent: Any) -> Any:
    """Return the agent, or the one inside it if it only passes that one's priorities on."""
    return source_of_priorities(agent.agent) if _forwards_priorities(agent) else agent


def check_priorities(adapter: object, agent: Any) -> None:
    """Refuse an agent unless `prioritize` describes how it chooses."""
    needs, name = f"{type(adapter).__name__} ranks arms by", type(agent).__name__
    if not callable(getattr(agent, "prioritize", None)):
        remedy = "Use an agent such as UCB(), with no adapter but PerContext or Rescaled."
        if _is_users(type(agent)):
            instead = "take a parameter named mask" if takes_mask(adapter) else "return a slate"
            remedy = f"Define it, to return a number for each arm, or let act {instead}."
        raise ValueError(f"{needs} prioritize(obs, rng), which {name} does not have. {remedy}")
    for scope in (getattr(agent, "__dict__", {}), *map(vars, type(agent).__mro__)):
        if "prioritize" in scope:
            break
        if "act" in scope:
            raise ValueError(
                f"{needs} prioritize, but {name} overrides act and inherits prioritize, so its "
                f"own rule would be ignored. Define prioritize(self, obs, rng) in {name}."
            )
    if _forwards_priorities(agent):
        check_priorities(adapter, agent.agent)
