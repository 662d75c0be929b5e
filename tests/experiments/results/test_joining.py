"""`results | others`."""

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import Results, Sweep, compare, sweep
from gym_bandits.agents import UCB, Greedy
from tests.support import assert_same_numbers

MEANS = np.linspace(0, 1, 101)  # too many for a caption


def job(*agents, env=None, **changes):
    env = env or gym.make("KArmed-v0", means=MEANS)
    return compare(env, agents, **{"runs": 3, "horizon": 5, "compiled": False} | changes)


def test_joined_results_are_those_of_one_comparison(tmp_path):
    job(UCB()).save(tmp_path / "r.npz")
    spelled_out = gym.make("KArmed-v0", means=MEANS.tolist(), noise=1)
    joined = Results.load(tmp_path / "r.npz") | job(Greedy(), env=spelled_out)
    assert_same_numbers(joined, job(UCB(), Greedy()))
    with pytest.raises(ValueError, match="two envs"):
        joined | job(UCB(1), env=gym.make("KArmed-v0", means=MEANS[::-1]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"seed": 1}, "seed=0 and"), ({"runs": 4}, "runs=3 and"), ({"horizon": 6}, "horizon=5 and")],
)
def test_other_settings_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        job(UCB()) | job(Greedy(), **changes)


def test_a_repeated_name_is_refused():
    with pytest.raises(ValueError, match="Both results have an agent named UCB"):
        job(UCB()) | job(Greedy(), UCB())


def test_a_wrappers_settings_count():
    def clipped(agent, top):
        return job(agent, env=gym.wrappers.ClipReward(gym.make("KArmed-v0"), 0, top))

    assert len(clipped(UCB(), 1) | clipped(Greedy(), 1)) == 2
    with pytest.raises(ValueError, match="differ in their data, code or state"):
        clipped(UCB(), 1) | clipped(Greedy(), 2)


def test_results_without_a_digest_join_only_on_the_users_word():
    new = job(UCB())
    old = Results(job(Greedy()), env=new.env, seed=0, resample=False)
    with pytest.raises(ValueError, match="Cannot tell"):
        old | new
    assert list(old.join(new, same_env=True)) == [*old, *new]
    with pytest.raises(ValueError, match="two envs"):
        old.join(job(UCB(), env="KArmed-v0"), same_env=True)


def test_recordings_at_other_pulls_are_joined_with_a_warning(recwarn):
    early = job(UCB(), record="values", at=[2, 5])
    early | job(Greedy(), record="values", at=[2, 5]) | job(UCB(1)) | job(UCB(3), record="counts")
    assert not recwarn.list
    with pytest.warns(
        UserWarning, match=r"values at different pulls, at=\[2, 5\] and at=\[5\]"
    ) as w:
        joined = early | job(Greedy(), record="values")
    assert [each.filename for each in w] == [__file__]
    assert [outcome.at.tolist() for outcome in joined.values()] == [[2, 5], [5]]


def study(agent, at):
    def setup(horizon):
        return gym.make("KArmed-v0", horizon, means=MEANS), [agent]

    options = {"runs": 3, "compiled": False, "record": "cumulative_regret"}
    return sweep(setup, {"horizon": [5, 9]}, at=at, **options)


def test_a_sweeps_plot_never_mixes_recording_times(tmp_path):
    with pytest.warns(UserWarning, match="different pulls") as caught:
        joined = study(UCB(), [2]) | study(Greedy(), [5])
    assert {each.filename for each in caught} == {__file__}
    joined.save(tmp_path / "s.npz")
    with pytest.raises(ValueError, match="pull 2 for UCB and pull 5 for Greedy"):
        Sweep.load(tmp_path / "s.npz").plot("horizon", "cumulative_regret")
    assert len(joined.plot("horizon", "regret")[0].containers) == 2


def test_sweeps_pass_on_the_users_word():
    new, old = study(UCB(), None), study(Greedy(), None)
    old.results(horizon=9)._digest = None
    with pytest.raises(ValueError, match="Cannot tell"):
        old | new
    assert len(old.join(new, same_env=True).summary()) == 4


def test_points_may_each_be_recorded_at_their_own_horizon(recwarn):
    joined = study(UCB(), None) | study(Greedy(), None)
    assert len(joined.plot("horizon", "cumulative_regret")[0].containers) == 2
    assert not recwarn.list
