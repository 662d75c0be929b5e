"""Vector envs of a user's problem, in Python and compiled."""

import copy
import math
import pickle
from collections import deque

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits.problems.base import frozen
from gym_bandits.simulation.batch import GuardedBatch
from tests.envs.test_vector import assert_same
from tests.problems.own import CASES, Hill, Tiring, Weather, changed


def vector(n=3, mode=None, **arguments):
    return gym.make_vec("CustomBandit-v0", n, mode, **{"max_episode_steps": 6} | arguments)


def play_alike(native, sync, steps=10):
    for _ in range(steps):
        actions = sync.action_space.sample()
        assert_same(native.step(actions), sync.step(actions))


@pytest.mark.parametrize("compiled", [None, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES)
def test_it_equals_sync_vector_env(case, compiled):
    native = vector(compiled=compiled, render_mode="ansi", **CASES[case])
    sync = vector(mode="sync", render_mode="ansi", **CASES[case])
    assert isinstance(native._batch, GuardedBatch) == bool(native._batch._native) == bool(compiled)
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    sync.action_space.seed(0)
    play_alike(native, sync)
    assert native.render() == sync.render()
    for ours, theirs in zip(native.get_attr("problem"), sync.get_attr("problem"), strict=True):
        np.testing.assert_equal({name: vars(ours)[name] for name in vars(theirs)}, vars(theirs))
    play_alike(pickle.loads(pickle.dumps(native)), sync)


@pytest.mark.slow
def test_a_default_method_compiles_beside_the_users():
    problem = changed(Weather, mean=lambda self, arm: self.means()[arm])
    native, sync = vector(problem=problem, compiled=True), vector(mode="sync", problem=Weather())
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    sync.action_space.seed(0)
    play_alike(native, sync)


class Helper:
    def __init__(self):
        self.total, self.last = 0, None


class Diarist(Tiring):
    """Keeps one of each thing that compiled code can hold."""

    def __init__(self):
        self.helper, self.untouched, self.label = Helper(), [(1, [2.5])], "é"
        self.table = frozen(np.arange(10).reshape(5, 2))
        self.row = self.table[0]

    def reset(self, rng):
        self.appeal = self.alias = rng.random(5)
        self.pulls, self.nested, self.rows = [(True, 0, 0.0)], [[0], [1]], [np.zeros(2)]

    def advance(self, action, reward, rng):
        self.helper.total += reward
        self.row = self.table[1 + action % 4]
        self.helper.last, self.label = action, "猫"
        self.pulls.append((reward > 0, action, reward))
        self.nested[action % 2].append(action)
        self.rows.append(self.appeal[:2] * reward)


@pytest.mark.slow
def test_all_of_a_compiled_problem_is_read_back():
    given = Diarist()
    native, sync = vector(problem=given, compiled=True), vector(mode="sync", problem=given)
    assert not hasattr(native.get_attr("problem")[0], "appeal")
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    sync.action_space.seed(0)
    play_alike(native, sync, 4)
    ours, theirs = native.get_attr("problem")[2], sync.get_attr("problem")[2]
    np.testing.assert_equal(vars(vars(ours).pop("helper")), vars(vars(theirs).pop("helper")))
    np.testing.assert_equal(vars(ours), vars(theirs))
    assert ours.alias is ours.appeal
    assert ours.table is theirs.table


ITEMS = {
    "bools": [True, False, False, True],
    "bytes": [np.int8(-3), np.int8(0), np.int8(7)],
    "shorts": [np.uint16(3), np.uint16(60_000)],
    "integers": [np.int32(-3), np.int32(7)],
    "singles": [np.float32(0.1), np.float32(7)],
    "large": [np.uint64(2**63 + 1), np.uint64(2)],
    "complex": [np.complex64(1j), np.complex64(2)],
    "words": ["a", "", "猫é"],
    "flag_pairs": [(True, False), (False, False), (False, True)],
    "mixed": [(True, np.int16(5), False), (False, np.int16(-1), True)],
    "maybe_flags": [True, None, False],
    "maybe_floats": [None, 0.5],
    "rows": [[True, False], [False], [False, True, True]],
    "masks": [np.array([True, False]), np.array([False])],
    "window": deque([False, True, True], maxlen=5),
}  # fmt: skip


class Collector(Tiring):
    shared = [1.5, 2.5]  # noqa: RUF012
    helper = Helper()

    def __init__(self):
        super().__init__()
        vars(self).update(copy.deepcopy(ITEMS))

    def advance(self, action, reward, rng):
        self.rows[1].append(action > 2)
        rotate(self.bools), rotate(self.bytes), rotate(self.shorts), rotate(self.integers)
        rotate(self.singles), rotate(self.large), rotate(self.complex), rotate(self.words)
        rotate(self.flag_pairs), rotate(self.mixed), rotate(self.maybe_flags)
        rotate(self.maybe_floats), rotate(self.rows), rotate(self.masks)
        self.window.append(action > 2)


def rotate(items):
    items.append(items.pop(0))


@pytest.mark.parity
def test_lists_of_every_item_type_are_read_back():
    native, sync = (
        vector(problem=Collector(), compiled=True),
        vector(mode="sync", problem=Collector()),
    )
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for steps in 0, 1, 4:  # compiled code builds a list only when it first uses it
        play_alike(native, sync, steps)
        for envs in native, copy.deepcopy(native):
            ours, theirs = envs.get_attr("problem")[1], sync.get_attr("problem")[1]
            for name in *ITEMS, "shared":
                assert repr(getattr(ours, name)) == repr(getattr(theirs, name))


class Failing(Weather):
    """Goes wrong in one way, later than the trial looks."""

    def __init__(self, fault):
        self.fault = fault

    def observe(self):
        return 7 if self.wrong(0) else self.sky

    def means(self):
        return [math.nan if self.wrong(1) else 5.0 if self.wrong(2) else 1.0] * (3 + self.wrong(3))

    def reward(self, action, rng):
        return -1.0 if self.wrong(4) else 1.0

    def wrong(self, fault):
        return self.fault == fault and len(self.paid) > 200


@pytest.mark.parametrize("compiled", [None, pytest.param(True, marks=pytest.mark.slow)])
def test_a_wrong_answer_names_its_method(compiled):
    for fault, method in enumerate(["observe", "means", "means", "means", "reward"]):
        envs = vector(1, problem=Failing(fault), compiled=compiled, max_episode_steps=300)
        envs.reset(seed=0)
        for _ in range(199):
            envs.step([0])
        with pytest.raises(ValueError, match=rf"Failing.{method}\(\) must"):
            [envs.step([0]) for _ in range(2)]


def in_a_dict(self):
    return self.table["means"]


def overflow(self, action, reward, rng):
    self.size *= 1000
    self.appeal[action] = 1.0 * (self.size > 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"table": {"means": [0, 1, 2, 3, 4]}, "means": in_a_dict}, "table is a dict"),
        ({"advance": lambda *_: np.random.rand()}, "draw from rng"),  # noqa: NPY002
        ({"size": 1, "advance": overflow}, "outgrew the 64 bits"),
    ],
)
def test_what_cannot_be_compiled_is_refused(members, message):
    with pytest.raises(TypeError, match=f"Mine cannot be compiled: .*{message}"):
        vector(problem=changed(Tiring, **members), compiled=True)


def test_our_own_envs_can_run_in_python():
    assert gym.make_vec("KArmed-v0", 2, compiled=False)._batch._native is None
    with pytest.raises(ValueError, match="compiled must be True or False"):
        vector(problem=Hill(), compiled="yes")
