"""How the columns of a frame, or an (X, y) pair, become features and arms."""

import datetime
from decimal import Decimal

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits.data import dataset

pytestmark = pytest.mark.filterwarnings("error")

SCORES = [-1, 1, 0, -1, 1]  # of 1, 3, missing, 1, 3
DAYS = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-03", None, "2024-01-01", "2024-01-03"]))


def make(data, label=None):
    return gym.make("Contextual-v0", data=data, label=label).unwrapped


def of_column(values, name="x"):
    frame = pd.DataFrame({name: values})
    return make(frame.assign(y=np.arange(len(frame)) % 2), "y")


def of_labels(labels):
    return make((np.arange(len(labels)), labels))


@pytest.mark.parametrize(
    "values",
    [
        [1, 3, None, 1, 3],
        [1e300, 3e300, np.nan, 1e300, 3e300],
        [1e-300, 3e-300, np.nan, 1e-300, 3e-300],
        pd.array([1, 3, None, 1, 3], "Int64"),
        pd.array([1, 3, None, 1, 3], "Float32"),
        pd.array([False, True, None, False, True], "boolean"),
        pd.array(["1", " 3", None, "1.0", "3e0"], "string"),
        pd.arrays.SparseArray([1, 3, np.nan, 1, 3]),
        np.array([1, 3, np.nan, 1, 3], np.float16),
        [False, True, None, False, True],
        ["false", "TRUE", "NA", "False", "true"],
        [1, "3", "?", 1.0, Decimal(3)],
        ["$1,000.50", "$3,000.50", "-", "$1,000.50", "$3,000.50"],
        ["−1,5 %", "1 000,5 %", "", "-1,5%", "1000,5 %"],
        ["1,250", "3,250", "n/a", "1,250", "3,250"],
        DAYS,
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.dt.to_period("D"),
        DAYS.dt.date,
        DAYS - datetime.datetime(2020, 1, 1),
    ],
)
def test_quantities_are_standardised_and_filled_with_the_mean(values):
    env = of_column(values)
    assert env.feature_names == ["x", "constant"]
    np.testing.assert_allclose(env._problem.features, [[z, 1] for z in SCORES], atol=1e-6)


def test_text_is_one_hot_with_a_feature_for_missing():
    env = of_column(["red", "None", None, " red ", "NA"])
    assert env.feature_names == ["x=None", "x=red", "x=(missing)", "constant"]
    assert env._problem.features[:, :3].tolist() == np.eye(3)[[1, 0, 2, 1, 2]].tolist()


def test_a_categorical_is_taken_at_its_word():
    env = of_column(pd.Categorical([10, 2, "a", "A"], categories=[10, 2, 5, "a", "A"]))
    assert env.feature_names == ["x=10", "x=2", "x=a", "x=A", "constant"]
    assert env._problem.features[:, :4].tolist() == np.eye(4).tolist()


def test_a_numeric_id_is_refused_unless_it_is_the_index():
    frame = pd.DataFrame({"PassengerId": range(6), "x": [1, 2, 4] * 2, "y": [0, 1] * 3})
    with pytest.raises(ValueError, match=r"'PassengerId' looks like an ID.*rename it"):
        make(frame, "y")
    assert make(frame.set_index("PassengerId"), "y").feature_names == ["x", "constant"]
    assert of_column(np.arange(6) / 7, "Id").feature_names == ["Id", "constant"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, "tall", 4], "'x' has 'tall' in row 2, which is not a number"),
        (["1.5", "2.5", "3,5", "4.5"], "'3,5' in row 2, which is not a number"),
        (["1.5", "(2.5)", "3", "4"], r"'\(2.5\)' in row 1"),
        (["$1", "$2", "€3", "$4"], r"'€3' in row 2, and other values in \$"),
        (["987", "1,234", "5", "5"], "'1,234' in row 1, whose mark may separate decimals or thou"),
        ([1, 2, -np.inf, 4], "'-inf' in row 2"),
        ([f"user{i}" for i in range(8)], "'x' looks like an ID"),
        ([f"user{i % 30}" for i in range(40)], "30 different values in 40 rows"),
        (["2024-01-05", "2024-02-30", "2024-01-07"], "'2024-02-30' in row 1, which cannot be read"),
        ([[1], [2], [3]], "'x' holds lists"),
        (["Oslo", "Rome"] * 3 + ["Oslo."], r"both 'Oslo\.' and 'Oslo'"),
        ([1j, 2j, 3j], "'x' is complex"),
        ([5, 5, None], "no feature"),
    ],
)
def test_unusable_columns(values, message):
    with pytest.raises(ValueError, match=message):
        of_column(values)


@pytest.mark.parametrize(
    ("labels", "names", "codes"),
    [
        ([10, 2, 2, 10], ["2", "10"], [1, 0, 0, 1]),
        (["1", 1.0, "2.0", 2], ["1", "2"], [0, 0, 1, 1]),
        ([1.125, 2.0, 1.125], ["1.125", "2"], [0, 1, 0]),
        (np.float32([0.1, 0.2, 0.1]), ["0.1", "0.2"], [0, 1, 0]),
        ([True, False, True], ["False", "True"], [1, 0, 1]),
        (["None", "NA", " a", "a "], ["a", "NA", "None"], [2, 1, 0, 0]),
        ([2**60, 2**60 + 1, 2**60], [str(2**60), str(2**60 + 1)], [0, 1, 0]),
        (pd.Categorical(["a", "A", "a"], ["unused", "a", "A"]), ["a", "A"], [0, 1, 0]),
    ],
)
def test_classes(labels, names, codes):
    env = of_labels(labels)
    assert (env.arm_names, env._problem.labels.tolist()) == (names, codes)


def test_letter_case_is_merged_aloud():
    with pytest.warns(UserWarning, match="'YES' is read as 'yes'"):
        env = of_labels(["YES", "yes", "no", "yes"])
    assert (env.arm_names, env._problem.labels.tolist()) == (["no", "yes"], [1, 1, 0, 1])


def test_a_mistyped_class_is_refused_unless_it_is_declared():
    labels = ["yes", "no"] * 10 + ["yse"]
    with pytest.raises(ValueError, match=r"both 'yse' and 'yes', in 1 and 10 rows.*'category'"):
        of_labels(labels)
    assert of_labels(pd.Categorical(labels)).arm_names == ["no", "yes", "yse"]


def test_unlabelled_rows_are_dropped_first_and_the_frame_is_untouched():
    frame = pd.DataFrame(
        {" x ": [1, 3, "total", 1, 99, 3], 0: ["a", "b", None, "a", " ", "b"]}, index=[7] * 6
    )
    before = frame.copy(deep=True)
    with pytest.warns(UserWarning, match="Dropped 2 of 6 rows"):
        env = make(frame, 0)
    np.testing.assert_allclose(env._problem.features[:, 0], [-1, 1, -1, 1])
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a", "a"], "only one class, 'a'"),
        ([None, None], "missing in every row"),
        (["a", "b", "c"], "3 different values in 3 rows"),
        (np.arange(900) % 30 / 7, "30 different values in 900 rows.*regression target"),
        (np.arange(90) % 30, "30 different values in 90 rows.*regression target"),
        (np.arange(9000) % 1001, "1,001 classes, and the limit is 1,000"),
        (np.eye(3), "one column of labels.*argmax"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        of_labels(labels)


def frame_of(*names):
    return pd.DataFrame([[i % 2] * len(names) for i in range(4)], columns=names)


def test_an_exact_label_wins_over_another_letter_case():
    assert make(frame_of("Y", "y"), "y").feature_names == ["Y", "constant"]


@pytest.mark.parametrize(
    ("data", "label", "message"),
    [
        (frame_of("a", "b"), None, "needs label.*'a', 'b'"),
        (frame_of("a", "b"), "c", "got 'c'. The columns are 'a', 'b'"),
        (frame_of("a", "b", "b"), "b", "fits several columns"),
        (frame_of("a", "a", "b"), "b", "Several columns are named 'a'"),
        (frame_of("a", "b")[:0], "b", "no rows"),
        (([], []), None, "no rows"),
        (np.ones((4, 2)), None, r"an \(X, y\) pair, got the ndarray"),
        (([1, 2, 3], [0, 1]), None, "X has 3 rows and y has 2"),
        (([[1, 2], [3], [4, 5]], [0, 1, 0]), None, "X is ragged"),
        ((np.ones((3, 2, 2)), [0, 1, 0]), None, r"shape \(3, 2, 2\).*reshape"),
        ((frame_of("a", "y"), frame_of("y")), None, "X still holds the label 'y'"),
        (("t.csv", "y"), None, "X must be a list"),
        ((frame_of("a"), frame_of("y")[::-1]), None, "same index in different orders"),
        ((np.broadcast_to(0.0, (10**9, 50)), [0]), None, "limit is 100,000,000 cells"),
        ((np.broadcast_to(0.0, (3, 10**9)), [0]), None, "limit is 10,000"),
    ],
)
def test_unusable_data(data, label, message):
    with pytest.raises(ValueError, match=message):
        make(data, label)


def test_too_wide_an_encoding_is_refused(monkeypatch):
    with pytest.raises(ValueError, match=r"20,001 features.*column that gives 'x=0'"):
        of_column(pd.Categorical(range(20_000)))
    monkeypatch.setattr(dataset, "MAX_ENCODED_CELLS", 15)
    with pytest.raises(ValueError, match="4 rows of 4 features"):
        of_column(list("abca"))


def test_a_log_is_not_taken_for_a_classification_in_silence():
    def table(column, label):
        frame = pd.DataFrame({column: [0.5, 1, 1, 0.5], label: list("abab")})
        return gym.make("Contextual-v0", data=frame, label=label)

    for column, label in ("propensity_score", "ad"), ("Click", "item_id"), ("reward", "arm"):
        with pytest.raises(ValueError, match=f"'{column}'.*looks like a log.*use replay"):
            table(column, label)
    for column, label in ("clicks", "plan"), ("rain_probability", "sky"), ("arm", "click"):
        table(column, label)


def test_a_rendering_names_the_classes():
    data = [[1], [2], [3]], ["cat", "dog", "cat"]
    env = gym.make("Contextual-v0", data=data, resample=True, render_mode="ansi")
    for seed in range(4):
        env.reset(seed=seed), env.step(0)
        title, *_, first, second = env.render().splitlines()
        assert [first.split()[0], second.split()[0]] == env.unwrapped.arm_names
        assert f"{env.unwrapped.arm_names[0]} paid" in title
