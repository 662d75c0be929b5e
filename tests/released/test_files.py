"""Results, sweeps and checkpoints that earlier releases stored."""

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import Results, Sweep, compare
from gym_bandits.agents import UCB, Random
from gym_bandits.migrations.files import _point, _recorded_pulls, as_given
from tests.released import cases, cases_fa0958e, cases_ff397a4
from tests.released.cases_ff397a4 import OPTIONS
from tests.released.recorded import FIRST, SECOND, SHOWN, THIRD, assert_holds, each_stored
from tests.released.shown import shown
from tests.support import assert_same_numbers, python

CASES = {FIRST: cases, SECOND: cases_ff397a4, THIRD: cases_fa0958e}


def loaded(release, name, folder):
    return (Sweep if "sweep" in name else Results).load(release.copied(name, folder))


def by_point(study):
    if isinstance(study, Results):
        return {"": study}
    return {repr(point): study.results(**point) for point in study.points}


@each_stored("results/", "sweep/", ending=".npz")
def test_a_file_opens_whole_and_saves_again(release, name, tmp_path):
    stored = loaded(release, name, tmp_path)
    stored.save(tmp_path / "again.npz")
    for each in stored, type(stored).load(tmp_path / "again.npz"):
        assert_holds(shown(each), SHOWN[release.commit][name])


@each_stored("finished/")
def test_a_finished_checkpoint_opens_whole(release, name, tmp_path):
    found, job = loaded(release, name, tmp_path), name[9:].removesuffix(".npz")
    assert "unfinished" not in found.caption
    if job.startswith("sweep-"):
        saved = loaded(release, f"sweep/{job[6:]}.npz", tmp_path)
        assert found.summary().equals(saved.summary())
        for point in saved.points:
            assert_holds(*(cases_ff397a4.arrays(each.results(**point)) for each in (found, saved)))
    elif release is THIRD:
        saved = loaded(release, f"results/{job}.npz", tmp_path)
        assert shown(dict(found)) == shown(dict(saved))
    else:
        measure = cases.of_results if release is FIRST else cases_ff397a4.arrays
        assert_holds(measure(found), release.numbers["job"][job])


@each_stored("half/")
def test_a_half_finished_one_gives_the_runs_that_its_agents_share(release, name, tmp_path):
    half, whole = (loaded(release, n, tmp_path) for n in (name, name.replace("half", "finished")))
    assert "(unfinished: " in half.caption
    for point, results in by_point(half).items():
        finished, runs = by_point(whole)[point], range(results.runs)
        if release is SECOND and results.note:
            runs = [0, 1, 2, 4]
        for agent, outcome in results.items():
            if "Global" not in agent:  # whose draws had no seed
                assert outcome.total_reward.tolist() == finished[agent].total_reward[runs].tolist()
            for key, table in finished[agent].recorded.items():
                np.testing.assert_array_equal(outcome.recorded[key], table[runs])
            if "own runs" not in results.note:
                assert outcome.reward.sum() == pytest.approx(outcome.total_reward.mean())


@pytest.mark.parametrize("state", ["finished", "half"])
@pytest.mark.parametrize(
    ("release", "job"),
    [(FIRST, "gaussian"), (SECOND, "env-gaussian"), (THIRD, "gaussian"), (THIRD, "record")],
)
def test_the_same_call_resumes_where_the_numbers_have_not_changed(release, job, state, tmp_path):
    path = release.copied(name := f"{state}/{job}.npz", tmp_path)
    for _ in range(2):  # from the old file, and then from what that left
        assert_same_numbers(CASES[release].job(job, checkpoint=path), CASES[release].job(job))
    assert (path.read_bytes() == release.files[name]) == (state == "finished")


def test_a_sweep_resumes(tmp_path):
    study = cases_fa0958e.swept("gaps", checkpoint=THIRD.copied("half/sweep-gaps", tmp_path))
    assert study.summary().equals(cases_fa0958e.swept("gaps").summary())
    assert Sweep.load(tmp_path / "half/sweep-gaps").summary().shape == study.summary().shape


@pytest.mark.parametrize("state", ["finished", "half"])
@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ({"offset": 5}, {}, "now gives other numbers"),
        ({"n_arms": 4}, {}, "n_arms=10, not 4"),
        ({}, {"seed": 5}, "seed=4, not 5"),
    ],
)
def test_another_call_is_told_how_to_load_the_file(env, options, message, state, tmp_path):
    path = THIRD.copied(name := f"{state}/gaussian.npz", tmp_path)
    agents = list(map(cases_fa0958e.agent_of, cases_fa0958e.JOBS["gaussian"][1]))
    with pytest.raises(ValueError, match=rf"{message}.*Results\.load"):
        compare(cases.make("gaussian", **env), agents, **OPTIONS | options, checkpoint=path)
    assert path.read_bytes() == THIRD.files[name]


def test_a_job_on_the_old_default_instance_is_told_which_seed_to_pass(tmp_path):
    path = THIRD.copied("half/fixed.npz", tmp_path)
    agents = list(map(cases_fa0958e.agent_of, cases_fa0958e.JOBS["fixed"][1]))
    with pytest.raises(ValueError, match="pass instance_seed=0"):
        compare("KArmed-v0", agents, **OPTIONS, checkpoint=path)
    env = gym.make("KArmed-v0", instance_seed=0)
    resumed = compare(env, agents, **OPTIONS, checkpoint=path)
    assert_same_numbers(resumed, compare(env, agents, **OPTIONS))


def test_an_agent_resumes_under_a_name_without_its_defaults(tmp_path):
    """The command line names a sweep's agents so, where UCB() was UCB(c=2.0)."""
    path = THIRD.copied("half/fixed.npz", tmp_path)
    agents = {repr(a): a for a in map(cases_fa0958e.agent_of, cases_fa0958e.JOBS["fixed"][1])}
    assert "UCB()" in agents
    env = gym.make("KArmed-v0", instance_seed=0)
    resumed = compare(env, agents, **OPTIONS, checkpoint=path)
    assert_same_numbers(resumed, compare(env, agents, **OPTIONS))


def today(env_id, **arguments):
    return compare(gym.make(env_id, **arguments), {"new": Random()}, **OPTIONS)


def test_results_join_todays_if_the_captions_describe_one_env(tmp_path, recwarn):
    old = loaded(THIRD, "results/prices.npz", tmp_path)
    new = today("KArmed-v0", noise=100.0, means=np.array([500, 550, 600]))
    assert list(old | new) == [*old, "new"]
    assert (old | new).version == (new | old).version == new.version
    assert not recwarn.list
    with pytest.raises(ValueError, match="two envs"):
        old | today("KArmed-v0", means=[500, 550, 601], noise=100)


def test_a_caption_without_an_instance_seed_means_seed_0(tmp_path):
    old = loaded(THIRD, "results/fixed.npz", tmp_path)
    assert len(old | today("KArmed-v0", instance_seed=0)) == 3
    with pytest.raises(ValueError, match=r"two envs.*pass instance_seed=0"):
        today("KArmed-v0") | old  # the default instance is now rotated
    with pytest.raises(ValueError, match=r"two envs.*instance_seed=1\)\.$"):
        old | today("KArmed-v0", instance_seed=1)
    assert (
        len(loaded(THIRD, "results/square.npz", tmp_path) | today("Lipschitz-v0", dimensions=2))
        == 3
    )


def test_a_default_instance_that_cannot_be_remade_needs_its_seed():
    features = np.random.default_rng(0).normal(size=(40, 3))  # too many for a caption
    new = today("Linear-v0", features=features)
    old = Results({"old": new["new"]}, env=new.env, seed=4, resample=False, version="0.3.0")
    with pytest.raises(ValueError, match="two envs"):
        old | new
    with pytest.raises(ValueError, match="two envs"):
        old.join(new, same_env=True)
    seeded = today("Linear-v0", features=features, instance_seed=0)
    assert len(old.join(seeded, same_env=True)) == 2


def test_an_agent_at_its_defaults_still_names_its_old_results(tmp_path):
    for text, name in SECOND.numbers["repr"].items():
        if text.endswith("()") and text in cases_ff397a4.OURS:
            assert as_given(name) == repr(cases_ff397a4.agent_of(text))
    for old in loaded(THIRD, "results/fixed.npz", tmp_path), THIRD.unpickled("results/fixed"):
        assert old.paired(UCB()).equals(old.paired("UCB(c=2.0)"))


@pytest.mark.parametrize("name", ["stock", "doubled"])
def test_a_caption_that_cannot_make_its_env_joins_only_on_the_users_word(name, tmp_path):
    old = loaded(THIRD, f"results/{name}.npz", tmp_path)
    new = compare(cases_fa0958e.make(name), {"new": Random()}, **OPTIONS)
    with pytest.raises(ValueError, match=r"Cannot tell.*same_env=True"):
        old | new
    assert list(old.join(new, same_env=True)) == [*old, "new"]
    with pytest.raises(ValueError, match="two envs"):
        old | compare(cases_fa0958e.make("three"), {"new": Random()}, **OPTIONS)


def test_old_files_join_each_other_by_their_digests(tmp_path, recwarn):
    checkpoint = loaded(THIRD, "finished/record-visits.npz", tmp_path)
    second = loaded(SECOND, "finished/env-visits.npz", tmp_path)
    assert len(checkpoint | second) == 3
    assert not recwarn.list
    with pytest.raises(ValueError, match="two envs"):
        checkpoint | loaded(THIRD, "results/prices.npz", tmp_path)
    with pytest.raises(ValueError, match="does not name"):
        checkpoint | compare("KArmed-v0", [UCB()], **OPTIONS)


def test_a_long_list_of_pulls_is_recovered_only_if_it_is_evenly_spaced():
    """The checksums are those that fa0958e gave for these two lists."""
    assert _recorded_pulls("50 pulls (5e7ab3201073)", 5000).tolist() == list(range(100, 5001, 100))
    assert np.isnan(_recorded_pulls("50 pulls (c091e68d7dc6)", 5000)).all()


def test_a_point_that_is_no_literal_keeps_its_text():
    found = _point("c=inf, means=[0, 1, ...], name='a, b'", "abcdef01")["settings"]["dict"]
    assert found == [["c", "inf"], ["means", "[0, 1, ...] #abcdef"], ["name", "a, b"]]
    assert _point("lambda=1", "")["settings"]["dict"] == [["point", "lambda=1"]]


TODAYS_WORK = """
import copy, pickle, sys
import gymnasium as gym
from gym_bandits import Results, Sweep, agents, compare, play, sweep

def setup(c):
    return gym.make("Sleeping-v0"), [agents.UCB(c)]

small = {"runs": 2, "horizon": 5, "compiled": False}
for _ in range(2):
    results = compare(*setup(1), checkpoint="job.npz", **small)
    study = sweep(setup, {"c": [1]}, checkpoint="study", **small)
results.save("results.npz")
Results.load("results.npz") | compare(*setup(2), **small)
Results.load("job.npz"), Sweep.load("study")
env, agent = gym.make("KArmed-v0"), agents.UCB()
run, envs = play(env, agent, horizon=5), gym.make_vec("KArmed-v0", 2, compiled=False)
pickle.loads(pickle.dumps(copy.deepcopy([results, study, env, agent, run, envs])))
assert "gym_bandits.migrations" not in sys.modules
Results.load(sys.argv[1])
assert "gym_bandits.migrations" in sys.modules
"""


def test_only_old_data_imports_the_migrations(tmp_path):
    python(TODAYS_WORK, THIRD.copied("results/fixed.npz", tmp_path), cwd=tmp_path)
