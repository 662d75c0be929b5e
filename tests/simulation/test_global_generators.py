"""Agents that draw from elsewhere than the rng that they are given."""

# ruff: noqa: NPY002

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gym_bandits import compare, play
from gym_bandits.agents import Agent
from tests.support import assert_same_numbers


class Global(Agent):
    def reset(self, task):
        self.first = np.random.randint(4)

    def act(self, obs, rng):
        return self.first + np.random.randint(3) + random.randrange(3)


def test_each_run_has_its_own_seed_and_the_generators_are_put_back():
    np.random.seed(1), random.seed(1)
    first = compare("KArmed-v0", {"it": Global()}, runs=6, horizon=200)
    alone = play("KArmed-v0", Global(), horizon=200, seed=0)
    assert np.random.random() == np.random.RandomState(1).random()
    assert random.random() == random.Random(1).random()
    assert len(set(first["it"].total_regret)) == 6
    assert alone.regrets.sum() == pytest.approx(first["it"].total_regret[0])
    with ThreadPoolExecutor(3) as threads:
        again = compare("KArmed-v0", {"it": Global()}, runs=6, horizon=200, executor=threads)
    assert_same_numbers(first, again)
    fast = compare("KArmed-v0", {"it": Global()}, runs=6, horizon=200, compiled=True)
    assert_same_numbers(first, fast)


def test_the_two_generators_and_the_runs_own_draw_apart():
    class Three(Agent):
        def act(self, obs, rng):
            self.drawn = {np.random.random(), random.random(), rng.random()}
            return 0

    play("KArmed-v0", agent := Three(), horizon=1, seed=0)
    assert len(agent.drawn) == 3


def test_they_are_put_back_after_an_error():
    class Fails(Agent):
        def act(self, obs, rng):
            raise KeyError(np.random.random())

    np.random.seed(1)
    with pytest.raises(RuntimeError, match="KeyError"):
        compare("KArmed-v0", [Fails()])
    assert np.random.random() == np.random.RandomState(1).random()
