"""Tables that could be read as something that they are not."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits.data.logs import load_log
from gym_bandits.data.rewards import load_rewards

pytestmark = pytest.mark.filterwarnings("error")

VISITS = pd.DataFrame({"page": ["a", "b"] * 3, "paid": [0, 1, 1, 1, 0, 0]})


def make(data, arm=None, reward=None, **more):
    return gym.make("KArmed-v0", data=data, arm_column=arm, reward_column=reward, **more).unwrapped


def log(data, action, reward):
    return load_log(data, action, reward, None, None, None)


@pytest.mark.parametrize(
    "name",
    ["Unique Users", "n_trials", "TOTAL_SESSIONS", "nImpressions", "traffic", "n", "sent"],
)
@pytest.mark.parametrize("count", [90, "1,800"])
def test_an_unused_column_of_trials_is_refused(name, count):
    days = VISITS.assign(paid=[3, 9, 4, 7, 0, 2], **{name: count})
    with pytest.raises(ValueError, match=f"trials_column='{name}'.*drop or rename"):
        make(days, "page", "paid")
    with pytest.raises(ValueError, match="give the log a row for each trial"):
        log(days, "page", "paid")


@pytest.mark.parametrize("paid", [[0, 1, 1, 1, 0, 0], [2500.5, 900, 40, 7000, 0, 3100]])
def test_totals_of_rare_sales_or_of_revenue_are_refused(paid):
    with pytest.raises(ValueError, match="trials_column='visitors'"):
        make(VISITS.assign(paid=paid, visitors=800), "page", "paid")


@pytest.mark.parametrize(
    ("name", "values", "reward"),
    [
        *[(name, 900, "paid") for name in ("visitor", "session_id", "trial", "industrials")],
        *[(name, 900, "paid") for name in ("past_sessions", "traffic_source")],
        ("sessions", [1, 4, 9, 2, 1, 3], "paid"),
        ("visitors", 1, "paid"),
        ("users", "new", "paid"),
        ("views", 5000, "rating"),
    ],
)
def test_other_unused_columns_are_no_trials(name, values, reward):
    frame = VISITS.assign(**{name: values, reward: [1, 3, 5, 2, 0, 1]})
    assert make(frame, "page", reward).means.tolist() == [2, 2]


def test_one_row_for_each_arm_is_refused_unless_it_is_declared():
    with pytest.raises(ValueError, match=r"one row for each arm.*trials_column=.*'category'"):
        make(VISITS[:2], "page", "paid")
    assert make(VISITS[:2].astype({"page": "category"}), "page", "paid").means.tolist() == [0, 1]


@pytest.mark.parametrize("name", ["cost", "Cost ($)", "val_loss", "totalCosts", "load_time_ms"])
@pytest.mark.parametrize("read", [make, log])
def test_costs_are_refused_until_they_are_negated(read, name):
    with pytest.raises(ValueError, match=r"minimize=True.*minimize=False"):
        read(VISITS.assign(**{name: VISITS.paid}), "page", name)
    read(VISITS.assign(**{name: -VISITS.paid}), "page", name)


@pytest.mark.parametrize(
    "name", ["costume", "profit_loss", "neg_cost", "1 - loss", "cost_savings", "sales minus cost"]
)
def test_names_that_are_no_costs(name):
    assert make(VISITS.assign(**{name: VISITS.paid}), "page", name).arm_names == ["a", "b"]


@pytest.mark.parametrize(
    ("frame", "columns", "means"),
    [
        ({"loss_a": [1, 2], "loss_b": [2, 4]}, (None, None, None), [1.5, 3]),
        ({"page": list("abab"), "cost": [1, 2, 2, 4]}, ("page", "cost", None), [1.5, 3]),
        ({"page": list("ab"), "errors": [1, 2], "n": 8}, ("page", "errors", "n"), [0.125, 0.25]),
    ],
)
def test_minimize_in_each_layout(frame, columns, means):
    def read(minimize):
        arm, reward, trials = columns
        return load_rewards(pd.DataFrame(frame), arm, reward, None, trials, None, minimize).means

    assert read(False).tolist() == (-read(True)).tolist() == means
    for wrong in None, "no":
        with pytest.raises(ValueError, match="minimize"):
            read(wrong)


@pytest.mark.parametrize("typed", ["Cafe", "Café.", "Ｃａｆé", "Cfaé", "Caé", "Caffé", "Ca-fé"])
@pytest.mark.parametrize(("rows", "typos"), [(1, 1), (60, 1), (60, 2)])
def test_a_mistyped_arm(typed, rows, typos):
    frame = pd.DataFrame({"page": ["Café", "Bar", "Bar"] * rows + [typed] * typos, "y": 1})
    with pytest.raises(ValueError, match=f"'{typed}'.*typo.*'category'"):
        make(frame, "page", "y")
    assert typed in make(frame.astype({"page": "category"}), "page", "y").arm_names


@pytest.mark.parametrize(
    "pair",
    [
        *[("Variant A", "Variant B"), ("ad_a", "ad_b"), ("gate_30", "gate_40"), ("v1.1", "v11")],
        *[("C", "C++"), ("A", "B"), ("红", "蓝"), ("Spring sale red", "Spring sale blue")],
    ],
)
def test_a_rare_arm_of_a_series_is_no_typo(pair):
    frame = pd.DataFrame({"page": [pair[0], "other"] * 9 + [pair[1]], "y": 1})
    assert pair[1] in make(frame, "page", "y").arm_names


def test_ratings_of_rare_items():
    films = ["Alien", "Heat"] * 50 + ["Aliens", "Head", "Up", "Us", "Her", "Jaws"]
    assert len(make(pd.DataFrame({"film": films, "y": 1}), "film", "y").arm_names) == 8
    films = ["Alien", "Heat"] * 50 + ["Aliens", "Up", "Total Recall", "Jaws"]
    assert len(make(pd.DataFrame({"film": films, "y": 1}), "film", "y").arm_names) == 6


def test_a_single_row_beside_a_few_large_arms_is_pointed_out():
    with pytest.warns(UserWarning, match="only one row of 'x'"):
        make(pd.DataFrame({"page": ["a", "b"] * 50 + ["x"], "y": 1}), "page", "y")


def test_merged_cells_are_not_dropped():
    with pytest.raises(ValueError, match=r"blank in 4 of 6 rows.*merged cells"):
        make(VISITS.assign(page=["a", None, None, "b", None, None], paid=1), "page", "paid")


def test_one_column_named_like_a_cost_is_an_arm():
    make(pd.DataFrame({"low cost": [1, 2], "premium": [2, 4]}))


@pytest.mark.parametrize(
    "names", [["group", "y"], ["x", "Converted"], ["testGroup", "y"], ["visitors", "clicks"]]
)
def test_visitors_whose_columns_are_not_named(names):
    frame = pd.DataFrame([[0, 1], [1, 1], [0, 0]], columns=names)
    with pytest.raises(ValueError, match="pass arm_column= and reward_column="):
        make(frame)
    assert make(frame, reward=names).arm_names == names


def test_genres_that_are_rated_alike_are_arms():
    frame = pd.DataFrame({"action": [5, 1], "comedy": [2, 5], "drama": [5, 4]})
    assert make(frame).means.tolist() == [3, 3.5, 4.5]


@pytest.mark.parametrize(
    "names", [["control", "treatment"], ["Ad 1", "Ad 2"], ["group A", "group B"], ["a_clicks", "b"]]
)
def test_ordinary_names_of_arms(names):
    assert make(pd.DataFrame([[0, 1], [1, 1]], columns=names)).arm_names == names


@pytest.mark.parametrize("pair", [["1.1", "1.10"], ["007", "7"], ["1000", "1e3"], ["0", "00"]])
@pytest.mark.parametrize("in_file", [False, True])
def test_codes_that_are_equal_as_numbers_stay_apart(saved, pair, in_file):
    frame = pd.DataFrame({"code": pair * 4, "y": [0, 1] * 4, "x": [1, 2, 4, 8] * 2})
    data = saved(frame.to_csv(index=False)) if in_file else frame
    env = make(data, "code", "y")
    assert (env.arm_names, env.means.tolist()) == (pair, [0, 1])
    assert list(log(data, "code", "y").by_arm.names) == pair
    assert gym.make("Contextual-v0", data=data, label="code").unwrapped.arm_names == pair
    with pytest.raises(ValueError, match=r"'code' has both.*dtype 'category'"):
        gym.make("Contextual-v0", data=data, label="y")


def test_other_spellings_of_one_number_are_one_arm():
    frame = pd.DataFrame({"price": ["1,000", "1000.00", "+1000", "0.5", ".5"], "y": 1})
    assert make(frame, "price", "y").arm_names == ["0.5", "1000"]


def test_new_rows_do_not_merge_two_classes():
    train = gym.make("Contextual-v0", data=([1, 2, 3], ["1.1", "1.2", "1.1"]))
    with pytest.raises(ValueError, match=r"'1\.10' in row 1, a class that encode_like has no arm"):
        gym.make("Contextual-v0", data=([1, 2], ["1.1", "1.10"]), encode_like=train)


R_TABLES = {
    "write.table": '"g" "y"\n"1" 1 0.5\n"2" 2 2.5\n"3" 1 1.5\n"4" 2 3.5\n',
    "shuffled": '"g" "y"\n"9" 1 0.5\n"2" 2 2.5\n"30" 1 1.5\n"4" 2 3.5\n',
    "unquoted": "g\ty\n1\t1\t0.5\n2\t2\t2.5\n7\t1\t1.5\n10\t2\t3.5\n",
    "named rows": '"g","y"\n"Fiat 128",1,0.5\n"b",2,2.5\n"c",1,1.5\n"d",2,3.5\n',
    "write.csv": '"","g","y"\n"1",1,0.5\n"2",2,2.5\n"3",1,1.5\n"4",2,3.5\n',
    "write.csv2": '"";"g";"y"\n"1";1;0,5\n"2";2;2,5\n"3";1;1,5\n"4";2;3,5\n',
}


@pytest.mark.parametrize("text", R_TABLES.values(), ids=R_TABLES)
def test_tables_as_r_writes_them(saved, text):
    path = saved(text)
    assert (make(path).arm_names, make(path).means.tolist()) == (["g", "y"], [1.5, 2])
    assert make(path, "g", "y").means.tolist() == [1, 3]
    assert log(path, "g", "y").rewards.tolist() == [0.5, 2.5, 1.5, 3.5]
    env = gym.make("Contextual-v0", data=path, label="g").unwrapped
    assert env.feature_names == ["y", "constant"]


def test_a_title_or_a_lost_name_is_not_taken_for_rs_header(saved):
    assert make(saved("Sales, by ad\na,b,c\n1,0,1\n2,1,0\n")).arm_names == ["a", "b", "c"]
    with pytest.raises(ValueError, match=r"Line 2 .* has 3 cells, and the header has 2"):
        make(saved("g,y\n2,1,0.5\n1,0,0.5\n2,0,1\n"), "g", "y")


@pytest.mark.slow
def test_ratings_of_100_000_items_with_a_long_tail():
    films = np.r_[np.arange(100_000), np.arange(450_000) % 1000]
    env = make(pd.DataFrame({"film": films, "stars": films % 5 + 1}), "film", "stars")
    assert env.means.tolist() == [1, 2, 3, 4, 5] * 20_000


def test_ids_and_measurements_are_still_no_arms():
    frame = pd.DataFrame({"row": range(6000), "user_id": np.arange(6000) // 3, "y": 1})
    for column in frame.row, frame.user_id / 7:
        with pytest.raises(ValueError, match="as an ID or a measurement"):
            make(frame.assign(x=column), "x", "y")
    with pytest.raises(ValueError, match=r"'user_id' has 2,000 different values.*as an ID"):
        make(frame, "user_id", "y")
    with pytest.raises(ValueError, match="2 to 100,000 arms, and names 100,001"):
        make(pd.DataFrame({"x": np.arange(200_002) // 2, "y": 1}), "x", "y")
