"""The random streams of each run.

Every run has its own pair, one for the env and one for the agent, which depends on the seed and
the run's number alone. Seeding a Generator costs as much as hundreds of compiled pulls, so a
run's streams are SFC64 generators whose states are simply the next words of one master stream.
"""

import contextlib
import functools
import hashlib
import random
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gym_bandits.agents.support.validation import count

ENV, AGENT = 0, 1
WORDS = 4  # of an SFC64 state: three that mix, and a counter

GENERATORS = np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random
TURN = threading.RLock()  # held by the thread that has the global generators and variables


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


def global_generators() -> dict[str, Any]:
    """`np.random`, `random`, and torch's generators if it is imported."""
    found: dict[str, Any] = {"np.random": np.random, "random": random}
    torch: Any = sys.modules.get("torch")
    if hasattr(torch, "default_generator"):
        devices = [torch.default_generator, *torch.cuda.default_generators]
        found |= {f"torch {i}": each for i, each in enumerate(devices)}
    return found


def is_generator(value: Any) -> bool:
    torchs = getattr(sys.modules.get("torch"), "Generator", None)
    return type(value) is torchs or (
        isinstance(value, GENERATORS) and not isinstance(value, random.SystemRandom)
    )


def _bits_of(generator: Any) -> Any:
    return generator.bit_generator if isinstance(generator, np.random.Generator) else generator


def _reseed(generator: Any, key: bytes) -> None:
    """Seed any kind of generator in place, from 16 bytes."""
    generator, words = _bits_of(generator), np.frombuffer(key, "<u4")
    if isinstance(generator, np.random.BitGenerator):
        generator.state = type(generator)(words).state
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(int.from_bytes(key[:8], "little"))
    else:
        generator.seed(key if hasattr(generator, "getstate") else words)


def _restorer(generator: Any) -> Callable[[], None]:
    generator = _bits_of(generator)
    if isinstance(generator, np.random.BitGenerator):
        return functools.partial(setattr, generator, "state", generator.state)
    if hasattr(generator, "getstate"):
        return functools.partial(generator.setstate, generator.getstate())
    options = {} if hasattr(generator, "manual_seed") else {"legacy": False}
    return functools.partial(generator.set_state, generator.get_state(**options))


@contextlib.contextmanager
def globals_kept(*others: Any) -> Iterator[None]:
    """Have the global generators and any `others` alone, and afterwards restore them."""
    with TURN, contextlib.ExitStack() as stack:
        for each in *global_generators().values(), *others:
            stack.callback(_restorer(each))
        yield


def seed_all(generators: dict[str, Any], states: np.ndarray, phase: str) -> None:
    """Give each generator a seed that depends on the run, the phase and the generator's name."""
    for name, generator in generators.items():
        key = states.astype("<u8").tobytes() + f"{phase} {name}".encode()
        _reseed(generator, hashlib.sha256(key).digest()[:16])
