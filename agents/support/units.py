"""Settings in the units of the rewards, whose defaults depend on the task.

Such a setting is None until `reset` calls `fill_defaults`, which asks the agent's `_defaults_for`.
"""

from typing import Any


def fill_defaults(agent: Any, task: Any) -> None:
    """Give the task's value to each setting that the user left out, and has not assigned since."""
    earlier = vars(agent).get("_defaults", {})
    agent._defaults = {}
    for name, value in agent._defaults_for(task).items():
        current = getattr(agent, name, None)
        if current is None or (type(current) is float and current == earlier.get(name)):
            agent._defaults[name] = value
            setattr(agent, name, value)
