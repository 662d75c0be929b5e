"""Compiled code's versions of a few one-line helpers. No algorithm is among them.

In Python an array operation is quick and a loop slow. Compiled, it is the other way round, since
NumPy expressions allocate. Each loop here gives the same bits as the helper that it stands in for.
"""

from typing import Any

import numpy as np

from gym_bandits.simulation import measurements, recording
from gym_bandits.simulation.measurements import pooled

OVERLOADS: dict[Any, Any] = {}


def overloads(*originals: Any) -> Any:
    return lambda function: OVERLOADS.update(dict.fromkeys(originals, function)) or function


@overloads(recording.recommended)
def recommended(agent: Any, obs: Any) -> Any:
    return agent.recommend(obs)


@overloads(measurements.add_run)
def add_run(moments: np.ndarray, curves: np.ndarray, n: int) -> None:
    for row in range(len(curves)):
        mean, squares, curve = moments[0, row], moments[1, row], curves[row]
        for i in range(len(curve)):
            mean[i], squares[i] = pooled(mean[i], squares[i], curve[i], 0.0, n, 1)
