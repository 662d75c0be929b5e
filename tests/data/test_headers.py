"""Files without a header, and errors that name several columns."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("error")

BARE = "1,0.5,7\n0,0.25,3\n1,0.75,9\n0,0.125,4\n1,0.6,8\n0,0.2,2\n"


def make(data, label, **more):
    return gym.make("Contextual-v0", data=data, label=label, **more).unwrapped


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        "\ufeff" + BARE.replace(",", ";").replace(".", ","),
        "A title\n\n" + BARE.replace("\n", ",\r\n"),
        "sep=;\n" + BARE.replace(",", ";"),
        "  " + BARE.replace(",", "   ").replace("\n", " \n  "),
    ],
    ids=["clean", "semicolons", "title and trailing separators", "sep=", "spaces"],
)
@pytest.mark.parametrize("label", [0, "0"])
def test_every_row_is_an_example(saved, text, label):
    env, named = make(saved(text), label, header=False), make(saved("y,1,2\n" + BARE), "y")
    assert env.feature_names == ["1", "2", "constant"]
    assert env._problem.labels.tolist() == [1, 0, 1, 0, 1, 0]
    np.testing.assert_array_equal(env._problem.features, named._problem.features)


def test_a_first_row_with_gaps_is_no_title(saved):
    env = make(saved(BARE.replace("1,0.5,7", "1,,")), 0, header=False)
    assert env._problem.features[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (BARE, 1, "all numbers.*header=False.*header=True"),
        (BARE.replace("\n1,", "\n1.0,").replace(",7", ",?"), 1, "all numbers.*header=False"),
        ("0,1\n1,0\n0,0\n1,1\n", 1, "all numbers.*header=False"),
        (BARE, 2, "label must be the name of a column, got 2.*header=False"),
        (BARE.replace("1,0.5,7", "1,7,7"), 1, "all numbers.*header=False"),
        (BARE.replace("1,0.5,7", "1,1,7"), 1, "fits several columns.*header=False"),
    ],
)
def test_a_lost_first_row_is_an_error(saved, text, label, message):
    with pytest.raises(ValueError, match=message):
        make(saved(text), label)


def test_names_that_are_numbers_are_believed_once_given(saved):
    path = saved("2023,2024,2025\n" + BARE)
    assert len(make(path, 2023)._problem.labels) == 6
    assert len(make(path, 2023, header=True)._problem.labels) == 6
    assert len(make(saved(BARE), 1, header=True)._problem.labels) == 5


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("index", [False, True])
def test_names_that_count_the_columns_are_believed(tmp_path, first, index):
    frame = pd.DataFrame([[1, 5, 2], [0, 6, 1], [1, 8, 1]], columns=range(first, first + 3))
    frame.to_csv(tmp_path / "t.csv", index=index)
    assert make(tmp_path / "t.csv", first)._problem.labels.tolist() == [1, 0, 1]


def test_misuses_of_header(saved):
    with pytest.raises(ValueError, match="header must be True, False or None, got 0"):
        make(saved(BARE), 0, header=0)
    with pytest.raises(ValueError, match="header=False is only for text or a workbook"):
        make(pd.DataFrame([[0, 1]]), 0, header=False)
    with pytest.raises(ValueError, match=r"Line 2 of .* has 2 cells, and most have 3"):
        make(saved("Title\n1,2\n" + BARE), 0, header=False)
    with pytest.raises(ValueError, match="header=False needs data"):
        gym.make("Contextual-v0", header=False)


def test_one_error_names_every_column_at_fault():
    frame = pd.DataFrame({f"name{i}": list("abcdefgh") for i in range(10)})
    frame = frame.assign(fine=range(8), size=[1, 2, "big", 4] * 2, y=1)
    with pytest.raises(ValueError, match="12 columns are at fault") as caught:
        make(frame, "y")
    first, *reasons = str(caught.value).splitlines()
    assert [name for name in frame if repr(name) not in first] == ["fine"]
    assert "only one class" in reasons[0]
    assert "'name0' looks like an ID" in reasons[1]


@pytest.mark.parametrize("name", ["user_id", "userid", "UserID", "USERID", "user-id"])
def test_an_id_in_any_spelling_is_refused(name):
    with pytest.raises(ValueError, match=f"'{name}' looks like an ID"):
        make(pd.DataFrame({name: range(6), "y": [0, 1] * 3}), "y")


def test_a_word_that_ends_in_id_is_none():
    frame = pd.DataFrame({"paid": range(6), "steroid": np.arange(6) / 7, "y": [0, 1] * 3})
    assert make(frame, "y").feature_names == ["paid", "steroid", "constant"]


def test_a_column_that_is_not_there_says_how_they_are_counted(saved):
    with pytest.raises(ValueError, match=r"got -1.*counted from 0, so the last is 2\.$"):
        gym.make("Contextual-v0", data=saved("1\t2\ta\n3\t4\tb\n"), label=-1, header=False)


@pytest.mark.parametrize(
    "text", ["1\t2\t0\n3\t\t4\t1\n5\t6\t0\n", '1  2  0\t"a b"\n3  4  1\t"c"\n5  6  0\t"c"\n']
)
def test_mixed_whitespace_names_a_way_out_that_works(saved, text):
    with pytest.raises(ValueError, match=r'pandas.read_csv\(path, sep=r"\\s\+"\)'):
        gym.make("Contextual-v0", data=saved(text), label=2, header=False)
    frame = pd.read_csv(saved(text), sep=r"\s+", header=None)
    assert gym.make("Contextual-v0", data=frame, label=2).unwrapped.arm_names == ["0", "1"]
