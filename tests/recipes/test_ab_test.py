import numpy as np
import pytest
from scipy.stats import chi2_contingency

from examples.recipes import ab_test


def test_the_statistic_is_pearsons():
    visitors, sales = np.array([100, 250, 80]), np.array([9, 40, 3])
    expected = chi2_contingency([sales, visitors - sales]).statistic
    assert ab_test.statistic(visitors[None], sales[None]) == pytest.approx([expected])


def test_a_tie_is_a_wrong_winner_half_of_the_time():
    table = ab_test.experiment(rates=(2e-9, 1e-9), visitors=10, days=2, runs=2)
    assert (table.loc["wrong winner, %"] == 50).all()


def test_a_weekend_rate_above_1():
    with pytest.raises(ValueError, match="Lower RATES or WEEKEND"):
        ab_test.experiment(rates=(0.7, 0.75))


def test_a_bandit_gains_sales_and_costs_certainty(printed):
    """A smaller site with higher rates. A share of 5% in 500 runs has a standard error of 1."""
    table = ab_test.experiment(rates=(0.3, 0.38), visitors=80, weekend=1.6, runs=500)
    even, bandit = table["weekends", "even split"], table["weekends", "Thompson"]
    assert bandit["sales gained"] > 0
    assert bandit["bias of page 0, %"] < -5 < -2 < even["bias of page 0, %"]
    assert even["false positives, %"] < 8 < 20 < bandit["false positives, %"]
    # The threshold is estimated too, which makes the standard error 1.4.
    assert table.loc["calibrated false positives, %"].between(1, 9).all()
    assert bandit["calibrated power, %"] < even["calibrated power, %"] - 10
    assert "wrong winner" in printed(ab_test, table)
