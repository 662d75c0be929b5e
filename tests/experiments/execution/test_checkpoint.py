"""What a checkpoint goes on from, and what it refuses."""

import inspect
import os
import shutil

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import load_env_creator

from gym_bandits import compare, play
from gym_bandits.agents import UCB, Greedy, PerContext, Random
from gym_bandits.envs import HistoryObservation, KArmedEnv
from gym_bandits.experiments.execution import fingerprint
from gym_bandits.experiments.execution.engine import Engine
from gym_bandits.experiments.results import shards
from tests.problems.own import Tiring
from tests.support import FIXTURES, assert_same_numbers, make


def small_job(path, **changes):
    options = {"env": make("contexts"), "agents": {"a": PerContext(UCB()), "b": Greedy()}}
    options |= {"runs": 9, "horizon": 15, "compiled": False, "checkpoint": path}
    return compare(**options | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed=0, not 1"),
        ({"runs": 10}, "runs=9, not 10"),
        ({"horizon": 16}, "horizon=15"),
        ({"env": make("contexts", n_arms=3)}, "another env"),
        ({"agents": {"a": PerContext(UCB(1)), "b": Greedy()}}, "version of a, or other settings"),
    ],
)
def test_a_checkpoint_from_other_settings_is_refused_and_left_intact(tmp_path, changes, message):
    path = tmp_path / "job.npz"
    small_job(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        small_job(path, **changes)
    assert path.read_bytes() == before


def test_another_file_is_not_overwritten(tmp_path):
    path = tmp_path / "thesis.npz"
    small_job(None).save(path)
    with pytest.raises(ValueError, match="holds gym-bandits results, not checkpoint"):
        small_job(path)
    path.write_text("notes")
    with pytest.raises(ValueError, match="damaged"):
        small_job(path)
    assert path.read_text() == "notes"


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_checkpoint_still_resumes(tmp_path, version):
    """The fixtures are never made again. Each holds runs 0 to 2, and run 5 waiting for its turn."""
    path = shutil.copy(FIXTURES / f"checkpoint-format-{version}.npz", tmp_path)
    resumed, whole = small_job(path), small_job(None)
    for name in whole:
        for key, value in vars(whole[name]).items():
            assert vars(resumed[name])[key] == pytest.approx(value)


def digest(env):
    return fingerprint.Fingerprint().of_env(env)


ROWS = np.arange(8.0).reshape(4, 2)
ANYWHERE = [{}, {"n_arms": 3}, {"noise": 2}, {"rewards": "bernoulli"}, {"resample": True}]
ARGUMENTS = {
    "KArmed-v0": [*ANYWHERE, {"instance_seed": 1}, {"offset": 1}, {"means": [0, 1]}]
    + [{"offset": offset, "resample": True} for offset in (1, 2)]
    + [{"means": [0, best], "resample": True} for best in (1, 2)],
    "Nonstationary-v0": [*ANYWHERE, {"drift": 0.5}]
    + [{"means": np.eye(2), "change_points": [at]} for at in (10**9, 10**9 + 1)],
    "Contextual-v0": [*ANYWHERE, {"instance_seed": 1}, {"n_contexts": 2}, {"n_features": 5}]
    + [{"means": np.eye(2)}, {"data": (ROWS**2, [0, 1, 0, 1])}]
    + [{"data": (ROWS, [0, 1, 0, last])} for last in (0, 1)],
    "Lipschitz-v0": [{}, {"lipschitz": 2}, {"peak": 0.5}, {"instance_seed": 1}, {"resample": True}]
    + [{"shape": "bump", "gap": gap} for gap in (0.1, 0.2)]
    + [{"rewards": "gaussian", "noise": noise} for noise in (0.5, 1)],
    "Linear-v0": [{}, {"n_arms": 3}, {"n_features": 2}, {"noise": 2}, {"resample": True}]
    + [{"instance_seed": 1}, {"theta": [1, 0]}, {"theta": [0, 1]}]
    + [{"features": [[1, last]]} for last in (0, 1)],
}
ARGUMENTS["KArmed-v0"] += [{"rewards": kind} for kind in ("poisson", "exponential", "student")]
ARGUMENTS["KArmed-v0"] += [{"noise": [1, 2]}, {"noise": [2, 1]}]
TABLE = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "c": [1, 5, 2, 3]})
ARGUMENTS["KArmed-v0"] += [{"data": TABLE}, {"data": TABLE, "reward_column": ["a", "c"]}]
ARGUMENTS["KArmed-v0"] += [{"data": TABLE, "arm_column": a, "reward_column": "c"} for a in "ab"]
ARGUMENTS["KArmed-v0"] += [{"data": TABLE, "minimize": True}]
ARGUMENTS["KArmed-v0"] += [{"data": TABLE.replace(2, np.nan), "missing": m} for m in (0, "drop")]
TOTALS = {"data": TABLE.assign(few=5, many=9), "arm_column": "a", "reward_column": "c"}
ARGUMENTS["KArmed-v0"] += [TOTALS | {"trials_column": name} for name in ("few", "many")]
ARGUMENTS["Lipschitz-v0"] += [{"dimensions": d} for d in (2, 3)]
ARGUMENTS["Lipschitz-v0"] += [{"dimensions": 2, "peak": [0.5, last]} for last in (0.2, 0.8)]
WIDER = gym.make("Contextual-v0", data=(2 * ROWS - 4, [0, 1, 0, 1]))
ARGUMENTS["Contextual-v0"] += [{"data": (ROWS, [0, 1, 0, 1]), "encode_like": WIDER}]
ARGUMENTS["Nonstationary-v0"] += [{"regret": "best_fixed"}]
ARGUMENTS["MetaBandit-v0"] = [{}, {"horizon": 11}, {"n_arms": 3}, {"memory": "last"}]
ARGUMENTS["MetaBandit-v0"] += [{"rewards": "gaussian", "noise": noise} for noise in (1, 2)]
ARGUMENTS["MetaBandit-v0"] += [{"problem": Tiring(rate)} for rate in (0.5, 0.9)]


@pytest.mark.parametrize("name", ARGUMENTS)
def test_every_argument_of_an_env_counts(name):
    arguments = inspect.signature(load_env_creator(gym.spec(name).entry_point)).parameters
    untried = set(arguments).difference(*ARGUMENTS[name])
    # A file counts by what is read from it, and some envs have no instance to draw.
    assert untried <= {"render_mode", "label", "header", "instance_seed"}
    digests = {digest(gym.make(name, **given)) for given in ARGUMENTS[name]}
    assert len(digests) == len(ARGUMENTS[name])


def test_a_file_of_data_counts_by_what_it_holds(tmp_path):
    def of(name, last):
        (tmp_path / name).write_text(f"x,y\n1,a\n2,b\n3,a\n{last},b\n")
        return digest(gym.make("Contextual-v0", data=tmp_path / name, label="y"))

    assert of("moved.csv", 4) == of("t.csv", 4) != of("t.csv", 5)


def test_how_an_env_was_spelt_does_not_count():
    spellings = [KArmedEnv(), gym.make("KArmed-v0", 77, n_arms=10, noise=1, render_mode="ansi")]
    assert {digest(env) for env in spellings} == {digest(gym.make("KArmed-v0"))}


@pytest.mark.parametrize(
    "wrap", [lambda env: env, HistoryObservation, gym.Wrapper, gym.wrappers.RecordEpisodeStatistics]
)
def test_use_and_private_attributes_do_not_count_but_a_patch_does(wrap):
    env = wrap(make("drifting"))
    fresh = digest(env)
    play(env, Random(), horizon=7)
    env.action_space.sample()
    env.unwrapped._scratch = 1
    assert digest(env) == fresh
    env.unwrapped.step = lambda action: (0, 0.0, False, False, {})
    assert digest(env) != fresh


def test_a_wrappers_settings_count():
    env = make("gaussian")
    wrapped = [HistoryObservation(env, length) for length in (1, 2)]
    wrapped += [gym.wrappers.ClipReward(env, 0, high) for high in (1, 2)]
    assert len({digest(each) for each in [env, *wrapped]}) == 5


def interrupted(path, monkeypatch, runs=7, **changes):
    """Leave the first runs of the first agent in a checkpoint."""
    work = Engine.work

    def one_by_one(engine, first, stop, *rest):
        if first == runs:
            raise KeyboardInterrupt
        return work(engine, first, first + 1, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "work", one_by_one)
        with pytest.raises(KeyboardInterrupt):
            small_job(path, **changes)
    return path.read_bytes()


def shift(monkeypatch, run, by):
    """Change one run's numbers, as a corrected agent may, where no fingerprint sees it."""
    work = Engine.work

    def shifted(engine, first, stop, *rest):
        report = work(engine, first, stop, *rest)
        if first <= run < first + len(report.totals):
            report.totals[run - first] += by()
        return report

    monkeypatch.setattr(Engine, "work", shifted)


@pytest.mark.parametrize(("run", "upgraded"), [(0, False), (0, True), (3, True), (6, True)])
def test_code_that_gives_other_numbers_does_not_go_on(tmp_path, monkeypatch, run, upgraded):
    before = interrupted(path := tmp_path / "job.npz", monkeypatch)
    shift(monkeypatch, run, lambda: 1e-4)
    if upgraded:
        monkeypatch.setattr(fingerprint, "_our_sources", lambda: "other")
    with pytest.raises(ValueError, match=f"a now gives other numbers: .* of run {run} is"):
        small_job(path)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["job.npz"], before)


def test_the_same_pulls_in_another_order_do_not_go_on(tmp_path, monkeypatch):
    class InTurn(Greedy):
        def act(self, obs, rng):
            return int(self.counts.sum() + int(os.environ.get("FIRST", 0))) % 10

    options = {"env": make("gaussian"), "agents": [InTurn()], "horizon": 20}
    interrupted(path := tmp_path / "job.npz", monkeypatch, **options)
    monkeypatch.setenv("FIRST", "1")
    monkeypatch.setattr(fingerprint, "_our_sources", lambda: "other")
    with pytest.raises(ValueError, match="the curves of its finished runs have changed"):
        small_job(path, **options)


@pytest.mark.parametrize("shard", [1, 3, 100])
def test_other_code_with_the_same_numbers_goes_on(tmp_path, monkeypatch, shard):
    monkeypatch.setattr(shards, "MAX_SHARD", shard)
    interrupted(path := tmp_path / "job.npz", monkeypatch)
    monkeypatch.setattr(fingerprint, "_our_sources", lambda: "other")
    assert_same_numbers(small_job(path), small_job(None))


def test_a_finished_job_opens_without_a_run(tmp_path, monkeypatch):
    whole = small_job(tmp_path / "job.npz")
    monkeypatch.setattr(fingerprint, "_our_sources", lambda: "other")
    monkeypatch.delattr(Engine, "work")
    assert_same_numbers(small_job(tmp_path / "job.npz"), whole)


def test_an_agent_without_a_seed_goes_on_with_a_warning(tmp_path, monkeypatch):
    interrupted(path := tmp_path / "job.npz", monkeypatch)
    shift(monkeypatch, 0, np.random.default_rng(0).random)
    with pytest.warns(UserWarning, match="a gives other numbers each time"):
        resumed = small_job(path)
    assert resumed.runs == 9


def test_a_run_that_was_cut_short_is_not_kept(tmp_path, monkeypatch):
    class Fragile(Greedy):
        def update(self, obs, action, reward):
            super().update(obs, action, reward)
            if os.environ.get("FRAGILE") and self.counts.sum() == 8 and reward > 1.5:
                raise KeyboardInterrupt

    options = {"env": make("gaussian", offset=0), "agents": [Fragile()], "runs": 30}
    with monkeypatch.context() as patch:
        patch.setenv("FRAGILE", "1")
        with pytest.raises(KeyboardInterrupt):
            small_job(tmp_path / "job.npz", **options)
    assert_same_numbers(small_job(tmp_path / "job.npz", **options), small_job(None, **options))


def test_a_second_job_is_refused_under_any_name_of_the_file(tmp_path, monkeypatch):
    def second_job(*arguments):
        with pytest.raises(ValueError, match=r"in use by another job.*\.job\.npz\.lock"):
            small_job(os.path.relpath(path))
        raise KeyboardInterrupt

    path = tmp_path / "job.npz"
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "work", second_job)
        with pytest.raises(KeyboardInterrupt):
            small_job(path)
    assert small_job(path).runs == 9


@pytest.mark.parametrize(
    "changes",
    [
        {"0.next": 10},
        {"0.next": -1},
        {"0.next": 2},
        {"0.next": 3.0},
        {"0.waiting": [[2, 1]]},
        {"0.waiting": [[5, 0]]},
        {"0.waiting": [[5, 9]]},
        {"0.totals": np.zeros((2, 1))},
    ],
)
def test_runs_that_cannot_be_are_damage(tmp_path, changes):
    with np.load(FIXTURES / "checkpoint-format-2.npz") as arrays:
        np.savez(tmp_path / "job.npz", **dict(arrays) | changes)
    with pytest.raises(ValueError, match="is damaged"):
        small_job(tmp_path / "job.npz")


class Roaming(gym.Env):
    """Another package's env, with spaces inside spaces."""

    def __init__(self):
        self.action_space, self.observation_space = spaces.Discrete(2), spaces.MultiBinary(2)
        self.others = spaces.Dict(a=spaces.Tuple([spaces.Text(3), spaces.MultiDiscrete([2, 3])]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2, np.int8), {}

    def step(self, action):
        return np.zeros(2, np.int8), float(action), False, False, {}


@pytest.mark.parametrize("new_env", [Roaming, lambda: gym.make("Slate-v0")])
def test_it_does_not_matter_whether_a_space_was_sampled(tmp_path, new_env):
    env = new_env()
    first = small_job(tmp_path / "job.npz", env=env, agents=[Random()])
    for space in vars(env.unwrapped).values():
        if isinstance(space, gym.Space):
            space.sample()
            repr(space)
    assert_same_numbers(small_job(tmp_path / "job.npz", env=env, agents=[Random()]), first)
    assert len(first | small_job(None, env=env, agents={"again": Random()})) == 2


def test_what_a_space_holds_counts():
    kinds = spaces.MultiBinary, spaces.Discrete, spaces.Text, lambda n: spaces.Box(0, n)
    nested = [spaces.Tuple([kind(n)]) for kind in kinds for n in (2, 3)]
    assert len({fingerprint.Fingerprint().of(space) for space in nested}) == 8


def test_a_docstring_does_not_count_but_a_constant_does():
    def of(docstring, arm):
        source = f"class Mine(Greedy):\n def act(self, obs, rng):\n  {docstring}\n  return {arm}"
        exec(source, scope := {"Greedy": Greedy, "__name__": "__main__"})
        return fingerprint.Fingerprint().of(scope["Mine"]())

    assert of("", 1) == of("'One.'", 1) == of("'Two.'", 1) != of("'Two.'", 2)
