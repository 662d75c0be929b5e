"""An agent's repr, and the check behind the reminder to call `reset`."""

import inspect
from typing import Any


def call_that_makes(agent: Any) -> str:
    """Return the call of the agent's class, without the settings that are off by default."""
    args, kwargs = agent._arguments
    call = inspect.signature(type(agent).__init__).bind_partial(agent, *args, **kwargs)
    call.apply_defaults()
    shown: list[str] = []
    for name, value in list(call.arguments.items())[1:]:
        parameter = call.signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            shown += map(repr, value)
        elif parameter.kind is parameter.VAR_KEYWORD:
            shown += [f"{key}={item!r}" for key, item in value.items()]
        else:
            value, default = vars(agent).get(name, value), parameter.default
            if type(value) is float and value == vars(agent).get("_defaults", {}).get(name):
                value = default = float(f"{value:.3g}") + 0.0  # it came from the task
            text = repr(value)
            if text != repr(default) or text not in ("None", "0.0"):
                shown.append(f"{name}={text}")
    return f"{type(agent).__name__}({', '.join(shown)})"


def holds_only_settings(agent: Any) -> bool:
    """Whether each of the agent's attributes is named after a parameter of a constructor."""
    settings = {"_arguments", "continuous"}
    for cls in type(agent).__mro__:
        if inspect.isfunction(constructor := vars(cls).get("__init__")):
            settings.update(inspect.signature(constructor).parameters)
    return settings.issuperset(vars(agent))
