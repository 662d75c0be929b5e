"""Rows of totals are skipped or refused, and real arms are kept."""

import numpy as np
import pandas as pd
import pytest

from gym_bandits.data.logs import load_log
from gym_bandits.data.rewards import load_rewards

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "week,ad,shown,orders\n"
RED, BLUE = "1,red,300,30\n2,red,100,10\n", "1,blue,100,5\n2,blue,300,15\n"
RATES = {"blue": 0.05, "red": 0.1}


def means(data, arm="ad", reward="orders", trials="shown"):
    table = load_rewards(data, arm, reward, None, trials)
    return dict(zip(table.names, table.means.tolist(), strict=True))


@pytest.mark.parametrize(
    "total", [",Total,800,60\n", ",,800,60\n", "Total: all, --,800,60\n", ",TOTAL,,60\n"]
)
@pytest.mark.parametrize(("above", "below"), [(0, 1), (1, 0), (1, 1), (0, 2)])
def test_a_labelled_total_is_skipped(saved, total, above, below):
    assert means(saved(HEADER + total * above + RED + BLUE + total * below)) == RATES


@pytest.mark.parametrize("grand", ["", ",Grand Total,800,60\n"])
@pytest.mark.parametrize("label", [",{} Total", "Subtotal,{}", ","])
def test_subtotals_are_skipped(saved, label, grand):
    red, blue = label.format("red") + ",400,40\n", label.format("blue") + ",400,20\n"
    assert means(saved(HEADER + RED + red + BLUE + blue + grand)) == RATES


def test_other_totals_beside_one_that_is_the_sum(saved):
    others = 'Total: account, --,"1,000",70\nTotal: video, --,0,0\nTotal: search, --,900,65\n'
    assert means(saved(HEADER + RED + BLUE + "Total: ads, --,800,60\n" + others)) == RATES
    assert means(saved(HEADER + RED + BLUE + others)) == RATES  # they have no arm


def test_a_total_that_is_labelled_beyond_the_last_column(saved):
    title = "# -----\n# Free form 1\n# -----\n\n"
    assert means(saved(title + HEADER + ",,790,60,Grand total\n" + RED + BLUE)) == RATES


def test_a_row_of_averages_is_no_arm(saved):
    table, average = HEADER + RED + BLUE, ",Average,200,15\n"
    assert means(saved(table + ",Total,800,60\n" + average)) == RATES
    with pytest.raises(ValueError, match="'Average' in line 6"):
        means(saved(table + average))
    assert means(saved(table + ",Average,200,16\n")) == RATES | {"Average": 0.08}


@pytest.mark.parametrize("total", ["", ",Grand Total,1200,70\n"])
def test_counts_below_a_merged_cell_are_not_dropped(saved, total):
    text = HEADER + RED.replace("2,red", "2,") + BLUE + "1,green,400,10\n" + total
    with pytest.raises(ValueError, match=r"blank in 1 of .*merged cells"):
        means(saved(text))


def test_an_arm_with_total_in_its_name_is_not_dropped_for_a_sum_by_chance(saved):
    path = saved(HEADER + "1,a,100,4\n1,Total Care,200,10\n1,b,100,6\n")
    with pytest.raises(ValueError, match=r"'Total Care'.*sum of the others"):
        means(path)
    declared = pd.read_csv(path, dtype={"ad": "category"}).sort_values("shown")
    assert means(declared) == {"Total Care": 0.05, "a": 0.04, "b": 0.06}

    spent = np.random.default_rng(0).lognormal(3, 0.5, 200)
    visits = pd.DataFrame({"ad": ["a", "Total Care", "b", "Total Care"] * 50, "orders": spent})
    ours = visits["ad"] == "Total Care"
    visits.loc[[1], "orders"] += spent[~ours].sum() - spent[ours].sum()
    visits.loc[[1, 3], "orders"] += [500, -500]  # its largest order is the largest of all
    assert means(visits, trials=None) == pytest.approx(dict(visits.groupby("ad")["orders"].mean()))


@pytest.mark.parametrize("name", ["Heat", "Total Recall"])
def test_one_rating_that_equals_the_few_others_is_not_dropped(name):
    ratings = pd.DataFrame({"ad": ["Up", "Up", "Jaws", name], "orders": [1, 2, 2, 5]})
    with pytest.raises(ValueError, match="sum of the others"):
        means(ratings, trials=None)
    assert means(ratings.astype({"ad": "category"}), trials=None)[name] == 5


def test_a_total_of_rounded_fractions(saved):
    text = "ad,shown,orders\n7,100,3.33\n12,100,3.33\nTotal,200,6.67\n"
    assert list(means(saved(text))) == ["7", "12"]


def test_a_sum_that_stands_once_among_arms_that_repeat(saved):
    assert means(saved(HEADER + RED + BLUE + ",Summe,800,60\n")) == RATES
    path = saved(HEADER + RED + BLUE + "2,green,800,60\n")
    with pytest.warns(UserWarning, match="'green' in line 6, which is skipped.*'category'"):
        assert means(path) == RATES
    assert means(pd.read_csv(path, dtype={"ad": "category"})) == RATES | {"green": 0.075}


@pytest.mark.parametrize(
    "rows",
    [
        "1,a,100,5\n1,b,200,9\n1,c,300,14\n",
        "1,a,100,5\n1,c,300,14\n1,b,200,9\n",
        RED + BLUE + ",c,800,60\n" * 2,
        RED + BLUE + ",Total,900,61\n",
        RED + BLUE + "1,All,400,35\n2,All,400,25\n",
    ],
)
def test_a_doubtful_total_is_refused_unless_it_is_declared(saved, rows):
    path = saved(HEADER + rows)
    with pytest.raises(ValueError, match=r"sum of the others.*dtype 'category'"):
        means(path)
    assert len(means(pd.read_csv(path, dtype={"ad": "category"}))) == 3


@pytest.mark.parametrize("name", ["Total", "Total Care"])
def test_an_arm_that_is_named_like_a_total(name):
    visits = pd.DataFrame({"ad": ["a", "b", name] * 4, "orders": [1, 0, 1] + [0] * 9})
    assert means(visits, trials=None) == {"a": 0.25, "b": 0, name: 0.25}


def test_two_equal_arms_and_one_large_order_are_no_totals(saved):
    assert means(saved(HEADER + "1,a,100,5\n1,b,100,5\n")) == {"a": 0.05, "b": 0.05}
    visits = pd.DataFrame({"ad": list("abab"), "orders": [1, 2, 3, 6]})
    assert means(visits, trials=None) == {"a": 2, "b": 4}


@pytest.mark.parametrize("sold", [0, 1, 3])
def test_a_total_below_visitors_and_below_a_log(saved, sold):
    rows = "".join(f"{'ab'[i % 2]},{int(i < sold)},0.5,{i % 3}\n" for i in range(8))
    path = saved(f"ad,orders,p,x\n{rows}Total,{sold},,\n")
    assert list(means(path, trials=None)) == ["a", "b"]
    assert load_log(path, "ad", "orders", "p", "x", None).rewards.sum() == sold


def test_a_total_below_yes_and_no(saved):
    path = saved("ad,orders\n" + "a,TRUE\na,FALSE\nb,TRUE\n" * 2 + "Total,4\n")
    assert means(path, trials=None) == {"a": 0.5, "b": 1}


def test_a_total_below_a_column_for_each_arm(saved):
    frame = pd.DataFrame({"A": [1, 0, 0, 0] * 3, "B": [1, 1, 0, 0] * 3})
    frame.loc["Total"] = frame.sum()
    for data in frame, frame.reset_index(drop=True), saved(frame.to_csv()):
        assert means(data, None, None, None) == {"A": 0.25, "B": 0.5}
    with pytest.raises(ValueError, match="sum of the others"):
        means(pd.DataFrame({"A": [1, 2, 3], "B": [4, 1, 5]}), None, None, None)


def test_the_margin_of_a_pivot_table(saved):
    frame = pd.read_csv(saved(HEADER + RED + BLUE))
    pivot = frame.pivot_table(index="ad", aggfunc="sum", margins=True)
    with pytest.raises(ValueError, match="All, a row that is the sum of the others"):
        means(pivot)  # "All" may be an audience
    assert means(saved(pivot.rename({"All": "Total"}).to_csv())) == RATES
    wide = frame.pivot_table("orders", "week", "ad", margins=True)
    with pytest.raises(ValueError, match="'All' looks like a total"):
        means(wide, None, None, None)
