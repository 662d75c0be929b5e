import numpy as np
import pytest

from examples.recipes import group_relative as recipe


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (recipe.Reinforce, [0, 0, 3, 5]),
        (recipe.LeaveOneOut, [-8 / 3, -8 / 3, 4 / 3, 4]),
        (recipe.GroupMean, [-2, -2, 1, 3]),
        (recipe.GRPO, np.array([-2, -2, 1, 3]) / 4.5**0.5),
    ],
)
def test_advantages(kind, expected):
    assert kind(group=4).advantages(np.array([0.0, 0, 3, 5])) == pytest.approx(expected)


def test_only_the_division_prefers_the_worse_arm(printed):
    results = recipe.experiment(runs=3, horizon=4000, compiled=False)
    shares = {name: outcome.optimal[-500:].mean() for name, outcome in results.items()}
    assert shares.pop("GRPO") < 0.5 < min(shares.values())
    assert "GRPO without the division" in printed(recipe, results)
