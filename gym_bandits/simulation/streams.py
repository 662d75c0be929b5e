"""The random streams of each run.

Every run has its own pair, one for the env and one for the agent, which depends on the seed and
the run's number alone. Seeding a Generator costs as much as hundreds of compiled pulls, so a
run's streams are SFC64 generators whose states are simply the next words of one master stream.
"""

import contextlib
import random
import secrets
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from gym_bandits.agents.support.validation import count

ENV, AGENT = 0, 1
WORDS = 4  # of an SFC64 state: three that mix, and a counter

_GLOBAL = threading.RLock()


def checked_seed(seed: Any) -> int:
    """The seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else count("seed", seed, 2**128 - 1, low=0)


def states(seed: int, first: int, runs: int) -> np.ndarray:
    """The generators' states for consecutive runs, with shape (runs, 2, WORDS)."""
    master = np.random.PCG64(seed).advance(first * 2 * WORDS)
    return master.random_raw((runs, 2, WORDS))


def generator(state: np.ndarray) -> np.random.Generator:
    bits = np.random.SFC64(0)
    bits.state = {
        "bit_generator": "SFC64",
        "state": {"state": state},
        "has_uint32": 0,
        "uinteger": 0,
    }
    return np.random.Generator(bits)


def global_states() -> tuple[Any, Any]:
    return np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002


@contextlib.contextmanager
def globals_kept() -> Iterator[None]:
    """Have `np.random` and `random` alone, and afterwards put them back as they were."""
    with _GLOBAL:
        numpys, pythons = global_states()
        try:
            yield
        finally:
            np.random.set_state(numpys)  # noqa: NPY002
            random.setstate(pythons)


@contextlib.contextmanager
def globals_seeded(states: np.ndarray) -> Iterator[None]:
    words = states[AGENT].astype("<u8")
    with globals_kept():
        np.random.seed(words.view("<u4"))  # noqa: NPY002
        random.seed(words.tobytes())  # which hashes them, so the two streams differ
        yield
