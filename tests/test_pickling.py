"""The version in today's pickles, with subclasses that pickle in their own ways."""

import copy
import importlib
import pickle

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import agents, pickling
from gym_bandits.envs import KArmedEnv


class OwnState(agents.UCB):
    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "client"}

    def __setstate__(self, state):
        vars(self).update(state, client="reconnected")


class CallsSuper(OwnState):
    def __setstate__(self, state):
        super().__setstate__(state)


class AsList(agents.UCB):
    def __getstate__(self):
        return list(vars(self).items())

    def __setstate__(self, state):
        vars(self).update(state)


class Patched(agents.UCB):
    pass


Patched.__setstate__ = lambda self, state: vars(self).update(state)


class Slotted(agents.UCB):
    __slots__ = ("extra",)


class Remade(KArmedEnv, gym.utils.EzPickle):
    def __init__(self, n_arms):
        gym.utils.EzPickle.__init__(self, n_arms)
        super().__init__(n_arms=n_arms)


def taught(cls):
    (agent := cls()).reset(agents.Task(3))
    agent.update(0, 1, 0.5)
    agent.extra = 7
    return agent


@pytest.mark.parametrize("cls", [agents.UCB, OwnState, CallsSuper, AsList, Patched, Slotted])
def test_todays_pickles_and_copies_need_no_migration(cls, monkeypatch):
    monkeypatch.delattr(pickling, "migrations")
    agent = taught(cls)
    for twin in copy.copy(agent), copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)):
        assert (twin.values.tolist(), twin.extra) == ([0, 0.5, 0], 7)
        assert vars(twin).keys() - {"client"} == vars(agent).keys()


def test_another_base_class_may_do_the_pickling():
    assert pickle.loads(pickle.dumps(Remade(4))).action_space.n == 4


@pytest.mark.parametrize("cls", [OwnState, CallsSuper])
def test_an_old_state_is_migrated_after_a_subclass_has_set_it(cls):
    state = {name: value for name, value in vars(taught(cls)).items() if name != "_untried"}
    (agent := cls.__new__(cls)).__setstate__(state)
    assert agent.client == "reconnected"
    assert agent.act(0, np.random.default_rng(0)) in (0, 2)


def test_a_newer_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "VERSION", pickling.VERSION + 1)
        newer = pickle.dumps(agents.UCB())
    with pytest.raises(ValueError, match="UCB is from a newer gym-bandits"):
        pickle.loads(newer)


def test_a_name_that_no_release_had_is_still_missing():
    assert not hasattr(agents.ucb, "UBC")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("gym_bandits.agents.ubc")
