"""Each env's own rules. Statistical tolerances are 4 standard errors, or a KS test at 10⁻⁴."""

import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats


def started(name, seed=0, **arguments):
    env = gym.make(name, **arguments).unwrapped
    env.reset(seed=seed)
    return env


def follows(sample, distribution):
    return stats.kstest(np.ravel(sample), distribution.cdf).pvalue > 1e-4


def pinned(*values):
    return pytest.approx(values, abs=1e-12)


def test_the_default_instances():
    """Users' saved models depend on these."""
    assert started("KArmed-v0").means[[5, 4]].tolist() == pinned(1.512810336510, 0.417754915778)
    assert started("KArmed-v0", rewards="bernoulli").means[[0, 9]].tolist() == pinned(
        0.699180014695, 0.150421918521
    )
    assert started("Nonstationary-v0").means.tolist() == [0] * 10
    assert started("Nonstationary-v0", rewards="bernoulli").means.tolist() == [0.5] * 10
    assert started("Contextual-v0").table[[0, 4], [0, 9]].tolist() == pinned(
        1.512810336510, -0.954404215565
    )
    assert started("Lipschitz-v0").mean([0, 1]).tolist() == pinned(0.240655988244, 0.559344011756)
    assert started("Lipschitz-v0", shape="rugged").mean([0.2, 0.7]).tolist() == pinned(
        0.708163102411, 0.817744328857
    )


def test_the_instance_depends_on_instance_seed_alone():
    means = started("KArmed-v0").means
    assert (started("KArmed-v0", seed=5).means == means).all()
    assert (started("KArmed-v0", instance_seed=1).means != means).all()
    assert (started("KArmed-v0", resample=True).means != means).all()
    env = started("KArmed-v0")
    noise = [env.step(0)[1] - means[0] for _ in range(10)]
    assert not np.isclose(noise, means).any()


def test_given_means_are_copied():
    given_means = np.array([1.0, 2.0])
    env = started("KArmed-v0", means=given_means)
    given_means[0] = 9
    assert env.means.tolist() == [1, 2]


def test_drawn_means_and_rewards_have_their_distributions():
    assert follows(started("KArmed-v0", n_arms=5000, offset=4).means, stats.norm(4))
    assert follows(started("KArmed-v0", n_arms=5000, rewards="bernoulli").means, stats.uniform())
    env = started("KArmed-v0", means=[3], noise=2)
    assert follows([env.step(0)[1] for _ in range(5000)], stats.norm(3, 2))


def test_regret_ignores_the_drawn_reward():
    env = started("KArmed-v0", means=[0.2, 0.8], rewards="bernoulli")
    steps = [env.step(0) for _ in range(5000)]
    assert {step[1] for step in steps} == {0, 1}
    assert [step[4]["regret"] for step in steps] == pytest.approx([0.6] * 5000)
    assert np.mean([step[1] for step in steps]) == pytest.approx(0.2, abs=4 * 0.4 / 5000**0.5)


def test_resampling_given_means_shuffles_them_uniformly():
    env, orders = started("KArmed-v0", means=[1, 2, 3], resample=True), []
    for _ in range(3000):
        env.reset()
        orders.append(env.means)
    kinds, counts = np.unique(orders, axis=0, return_counts=True)
    assert np.sort(kinds).tolist() == [[1, 2, 3]] * 6
    assert stats.chisquare(counts).pvalue > 1e-4


def test_drift_moves_the_means_and_reset_undoes_it():
    env = started("Nonstationary-v0", n_arms=2000, drift=0.1, noise=0)
    for _ in range(25):
        mean = env.means[0]
        assert env.step(0)[1] == mean
    assert follows(env.means, stats.norm(0, 0.5))
    env.reset()
    assert not env.means.any()


def test_bernoulli_drift_is_reflected_not_clipped():
    env = started("Nonstationary-v0", n_arms=2000, drift=3, rewards="bernoulli")
    env.step(0)
    assert follows(env.means, stats.uniform())


def test_a_clairvoyant_has_no_regret_when_means_swap():
    env = started("Nonstationary-v0", means=[[1, 0], [0, 1], [2, 1]], change_points=[2, 3])
    for _ in range(2):
        assert [env.step(arm)[4]["regret"] for arm in (0, 0, 1, 0, 0)] == [0] * 5
        env.reset()


def test_contexts_are_uniform_and_pick_the_row():
    env, seen = started("Contextual-v0"), []
    for _ in range(3000):
        seen.append(env.step(0)[0])
        assert (env.means == env.table[seen[-1]]).all()
    assert stats.chisquare(np.bincount(seen, minlength=5)).pvalue > 1e-4


@pytest.mark.parametrize(
    ("rewards", "order", "marginal"),
    [("gaussian", 2, stats.uniform(-1, 2)), ("bernoulli", 1, stats.beta(1, 2))],
)
def test_features_are_uniform_on_the_sphere_or_simplex(rewards, order, marginal):
    env, seen = started("Contextual-v0", n_features=3, n_arms=4, rewards=rewards), []
    for _ in range(3000):
        seen.append(env.step(0)[0])
        np.testing.assert_allclose(env.means, seen[-1] @ env.table, atol=1e-14)
    np.testing.assert_allclose(np.linalg.norm(seen, order, axis=1), 1, atol=1e-6)
    assert follows(np.array(seen)[:, 0], marginal)


@pytest.mark.parametrize("slope", [0, 0.5, 1, 7])
@pytest.mark.parametrize("peak", [0, 0.3, 1])
def test_tent_and_bump_follow_their_formulas(slope, peak):
    x = np.linspace(0, 1, 101)
    fall = slope * np.abs(x - peak)
    tent = started("Lipschitz-v0", lipschitz=slope, peak=peak)
    bump = started("Lipschitz-v0", lipschitz=slope, peak=peak, shape="bump", gap=0.2)
    np.testing.assert_allclose(tent.mean(x), np.maximum(0, 0.9 - fall), atol=1e-14)
    np.testing.assert_allclose(bump.mean(x), 0.5 + np.maximum(0, 0.2 - fall), atol=1e-14)
    assert tent.step(peak)[4]["optimal"]


@given(
    st.sampled_from(["tent", "bump", "rugged"]),
    st.floats(0, 1000),
    st.integers(0, 2**32),
    st.lists(st.floats(0, 1), min_size=2, max_size=20),
)
def test_means_respect_the_lipschitz_constant(shape, slope, seed, points):
    env = started("Lipschitz-v0", shape=shape, lipschitz=slope, instance_seed=seed)
    means = env.mean(points)
    assert ((means >= 0) & (means <= 1)).all()
    assert (np.abs(np.diff(means)) <= slope * np.abs(np.diff(points)) + 1e-12).all()


def test_rugged_has_several_local_maxima():
    means = started("Lipschitz-v0", shape="rugged").mean(np.linspace(0, 1, 1001))
    assert (np.diff(np.sign(np.diff(means))) < 0).sum() == 5


def test_knots_and_functions_set_the_constant():
    knots = started("Lipschitz-v0", shape=[(0, 0), (0.25, 1), (1, 0.25)])
    assert (knots.lipschitz, knots.mean(0.5), knots.step(1)[4]["regret"]) == (4, 0.75, 0.75)
    env = pickle.loads(pickle.dumps(started("Lipschitz-v0", shape=lambda x: x * (1 - x))))
    assert (env.mean(0.5), env.lipschitz) == pytest.approx((0.25, 0.999))


@pytest.mark.parametrize(
    ("shape", "where"),
    [
        (lambda x: max(0.1, 0.9 - 4000 * abs(x - 0.3005)), "0.3005"),
        (lambda x: 0.9 if abs(x - 0.123456) < 5e-5 else 0.5, "0.1235"),
        (lambda x: x + 0.2 * math.exp(-(((x - 0.2002) / 3e-5) ** 2)), "0.2002"),  # not the highest
    ],
)
def test_a_peak_between_the_samples_is_refused(shape, where):
    with pytest.raises(ValueError, match=f"peak near x = {where} .*1,001 samples.*knots"):
        started("Lipschitz-v0", shape=shape)


def test_a_shape_is_called_at_the_same_points_on_any_machine():
    points = []
    started("Lipschitz-v0", shape=lambda x: points.append(x) or 0.5)
    assert sorted(points) == pytest.approx(np.linspace(0, 1, 10_001))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: (math.sin(13 * x) * math.sin(27 * x) + 1) / 2,
        lambda x: max(0, 0.9 - 5 * abs(x - 1 / 3)),
        lambda x: float(x > 1 / 3),
        lambda x: (math.sin(x) ** 2 + math.cos(x) ** 2) / 2,
        dict.fromkeys(np.linspace(0, 1, 1001).tolist(), 0.5).__getitem__,
    ],
)
def test_a_shape_that_the_samples_follow_gets_no_warning(shape):
    assert started("Lipschitz-v0", shape=shape).mean(0.25) == shape(0.25)
