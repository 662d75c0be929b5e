import pytest

from examples.recipes import judge_decisions as recipe


@pytest.fixture(scope="module")
def results():
    return recipe.experiment(runs=300, n_arms=3, horizon=10)


def test_the_optimum_costs_nothing(results):
    assert not results["optimum"].recorded["cost"].any()


def test_the_cost_of_random_play_is_its_exact_gap(results):
    """The optimum expects 6.409643 and random play 5. Two margins are four standard errors."""
    row = recipe.gaps(results).loc["random"]
    assert row["judged"] == pytest.approx(1.409643, abs=2 * row["judged_margin"])


def test_both_methods_agree_and_judging_needs_fewer_runs(results, printed):
    table = recipe.gaps(results)
    assert ((table["judged"] - table["paired"]).abs() < 2 * table["paired_margin"]).all()
    assert (table["fewer_runs"] > 2).all()
    assert "fewer_runs" in printed(recipe, results)
