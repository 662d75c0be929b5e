"""Our classes, compiled, equal the step loop bit for bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits import agents, compare
from gym_bandits.agents.support import choosing, validation
from gym_bandits.compiler.core.kernels import kernel
from gym_bandits.compiler.core.layout import NativeObject
from gym_bandits.compiler.core.program import Program
from gym_bandits.compiler.refusals import Refusal
from gym_bandits.simulation import streams
from gym_bandits.simulation.overloads import OVERLOADS
from gym_bandits.simulation.trust import TRUST
from tests.compiler.both_ways import Holder
from tests.support import (
    AGENT_CLASSES,
    ENVS,
    HINDSIGHT,
    MORE_ENVS,
    assert_same_numbers,
    make,
    new_agent,
    suits,
)

# tests/compiler/test_parity.py adds any agent or problem that these pairs leave out.
REPRESENTATIVE = [
    ("gaussian", "EpsilonGreedy()"),
    ("gaussian", "Greedy(step_size=0.9, decay=0.6, initial=3)"),
    ("gaussian", "UCB()"),
    ("gaussian", "GradientBandit(baseline='previous')"),
    ("drifting", "Optimistic()"),
    ("reflected", "DiscountedUCB()"),
    ("shuffled", "BetaThompson(0.01, 0.5)"),
    ("bernoulli", "KLUCB()"),
    ("bernoulli", "DecayingEpsilonGreedy()"),
    ("switching", "SlidingWindowUCB(20)"),
    ("switching", "Exp3()"),
    ("contexts", "PerContext(MOSS())"),
    ("contexts", "LinearThompson()"),
    ("sphere", "LinUCB()"),
    ("simplex", "ExploreFirst(3)"),
    ("data", "GaussianThompson()"),
    ("tent", "Discretized(PerContext(UCB1()))"),
    ("bump", "SuccessiveElimination()"),
    ("rugged", "Zooming()"),
    ("knots", "Random()"),
    ("linear", "Delayed(OFUL(), 5)"),
    ("bernoulli", "Delayed(UCBV(), 25)"),
    ("gaussian", "IMED()"),
    ("bernoulli", "Gittins(0.9)"),
    ("contexts", "PerContext(BayesOptimal())"),
    ("reflected", "Batched(TsallisINF(), 7)"),
    ("bernoulli", "Batched(SequentialHalving(), 16)"),
    ("linear", "Batched(SharedThompson(), 4)"),
    ("linear", "LinUCB()"),
    ("sphere", "Batched(LinearThompson(), 4)"),
    ("contexts", "Delayed(PerContext(Batched(Exp3(), 3)), 9)"),
    ("tent", "Delayed(GradientBandit(), 6)"),
    ("rugged", "Delayed(Zooming(), 6)"),
    ("bump", "Batched(Discretized(SuccessiveElimination(), 5), 8)"),
    ("gaussian", "Delayed(ExploreFirst(2), 15)"),
]


def assert_compiles_alike(env, agent, horizon=400):
    fast, plain = (
        compare(env, [agent], runs=3, horizon=horizon, compiled=c) for c in (None, False)
    )
    assert [outcome.compiled for outcome in (*fast.values(), *plain.values())] == [True, False]
    assert_same_numbers(fast, plain)


@pytest.mark.parity
@pytest.mark.parametrize(("case", "agent"), REPRESENTATIVE)
def test_representative_pairs(case, agent):
    assert_compiles_alike(make(case), eval(agent, vars(agents)), 12 if "Bayes" in agent else 400)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "cls"),
    [(case, cls) for case in ENVS for cls in AGENT_CLASSES if suits(cls, make(case))],
)
def test_the_full_matrix(case, cls):
    assert_compiles_alike(make(case), new_agent(cls), horizon=1000)


@pytest.mark.slow
@pytest.mark.parametrize("case", [*MORE_ENVS, *HINDSIGHT])
def test_the_other_envs(case):
    assert_compiles_alike(make(case), agents.EpsilonGreedy())


@pytest.mark.parity
def test_binned_curves_and_a_million_arms_are_alike_too():
    assert_compiles_alike(
        make("gaussian", max_episode_steps=10_001), agents.EpsilonGreedy(), 10_001
    )
    assert_compiles_alike(make("gaussian", n_arms=10**6), agents.UCB(), 5)


def draw_gaussians(holder, out):
    for i in range(len(out)):
        out[i] = holder.rng.standard_normal()


def choose(holder, values):
    return choosing.argmax(values, holder.rng)


def rebind(holder):
    holder.values = holder.values + 1


def with_rng(seed):
    holder = Holder(rng=streams.generator(streams.states(seed, 0, 1)[0, 0]))
    return NativeObject(holder, Program(TRUST, False)), streams.generator(
        streams.states(seed, 0, 1)[0, 0]
    )


def test_gaussian_draws_equal_numpys_out_into_the_tails():
    (image, twin), out = with_rng(0), np.zeros(2 * 10**6)
    kernel(draw_gaussians, image, out)(image.address, out)
    assert (np.abs(out) > 3.7).sum() > 100  # where the sampler takes its rarest path
    assert (out == twin.standard_normal(len(out))).all()


@given(
    st.lists(st.sampled_from([-np.inf, -1.0, -0.0, 0.0, 2.0, np.inf]), min_size=1),
    st.integers(0, 99),
)
def test_argmax_breaks_ties_alike(values, seed):
    (image, twin), values = with_rng(seed), np.array(values)
    assert kernel(choose, image, values)(image.address, values) == choosing.argmax(values, twin)


def check_arm(holder, arm):
    return validation.checked_arm(arm, 3)


@pytest.mark.parity
def test_a_compiled_check_gives_its_message_without_the_values():
    image, _ = with_rng(0)
    check = kernel(check_arm, image, 0)
    assert check(image.address, 2) == 2
    with pytest.raises(ValueError, match=r"an integer from 0 to …, got …\.$"):
        check(image.address, 3)


def test_code_that_counts_no_references_may_not_rebind_an_array():
    """So the full matrix also shows that none of our classes does."""
    with pytest.raises(Refusal, match="in place"):
        kernel(rebind, NativeObject(Holder(values=np.zeros(2)), Program(TRUST, True)))


def test_only_helpers_have_stand_ins():
    """No method has one, so the compiled algorithm is the very code that Python runs."""
    names = [function.__qualname__ for function in OVERLOADS]
    assert "argmax" in names
    assert [name for name in names if "." in name] == []
