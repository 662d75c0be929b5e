"""New rows in another env's encoding."""

import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from tests.released.recorded import FILES

pytestmark = pytest.mark.filterwarnings("error")

TRAIN = pd.DataFrame(
    {
        "age": [20, 60, 20, 60, None],
        "joined": ["2024-01-01", "2024-01-21", "2024-01-11", "2024-01-05", "2024-01-17"],
        "device": ["phone", "laptop", "Tablet", None, "phone"],
        "zone": pd.Categorical([30, 10, 30, 10, 20], [30, 10, 20]),
        "same": 1,
        "plan": ["basic", "pro", "NA", "pro", "basic"],
    }
)


def make(data, like=None, label="plan"):
    return gym.make("Contextual-v0", data=data, label=label, encode_like=like)


def features(env):
    return env.unwrapped._problem.features


@pytest.fixture
def train():
    return make(TRAIN)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [4], [3, 1]])
@pytest.mark.parametrize("in_file", [False, True])
def test_the_same_rows_get_the_same_features_and_arms(train, rows, in_file, saved):
    new = TRAIN.iloc[rows, ::-1].drop(columns="same").rename(columns=str.upper)
    env = make(saved(new.to_csv()) if in_file else new, train)
    assert (env.observation_space, env.action_space) == (
        train.observation_space,
        train.action_space,
    )
    for name in "arm_names", "feature_names":
        assert env.get_wrapper_attr(name) == train.get_wrapper_attr(name)
    np.testing.assert_array_equal(features(env), features(train)[rows])
    assert env.unwrapped._problem.labels.tolist() == train.unwrapped._problem.labels[rows].tolist()


def test_other_spellings_are_the_same_values(train, saved):
    text = "age;joined;device;zone;plan\n50,0;20240111;TABLET;30,0;Pro\n?;20240111;;10;pro\n"
    env = make(saved(text), train)
    day = features(train)[2, 1]
    assert features(env).tolist() == [
        [0.5, day, 0, 0, 1, 0, 1, 0, 0, 1],
        [0.0, day, 0, 0, 0, 1, 0, 1, 0, 1],
    ]


def test_the_other_envs_decimal_mark_settles_a_doubt():
    train = make((["1,5", "0,5", "2"], [0, 1, 0]), label=None)
    env = make((["1,500"], [1.0]), train, None)
    assert features(env).tolist() == features(train)[:1].tolist()


def test_an_unseen_category_is_all_zeros(train):
    with pytest.warns(UserWarning, match="'device' has 'watch'.* all 0 in 1 of 2 rows"):
        env = make(TRAIN[:2].assign(device=["watch", "phone"]), train)
    assert features(env)[:, 2:6].tolist() == [[0, 0, 0, 0], [0, 1, 0, 0]]
    with pytest.warns(UserWarning, match=r"'zone' has '\(missing\)'"):
        assert not features(make(TRAIN[:2].assign(zone=None), train))[:, 6:9].any()


def test_values_outside_the_box_are_clipped(train):
    with pytest.warns(UserWarning, match="Clipped 'age' in 2 of 3 rows"):
        env = make(TRAIN[:3].assign(age=[1e300, 30, -5]), train)
    assert features(env)[:, 0].tolist() == [1, -0.5, -1]
    check_env(env.unwrapped, skip_render_check=True)


def test_a_new_column_is_left_out_aloud(train):
    with pytest.warns(UserWarning, match="Left out 'height'"):
        np.testing.assert_array_equal(
            features(make(TRAIN.assign(height=1), train)), features(train)
        )


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (TRAIN.drop(columns=["age", "zone"]), "(?s)'age' is missing.*'zone' is missing"),
        (TRAIN.assign(plan="gold"), "'gold' in row 0, a class that encode_like has no arm for"),
        (TRAIN.assign(plan=None), "missing in every row"),
        (TRAIN.assign(age="old"), "'old' in row 0, which is not a number"),
        (TRAIN.assign(age="5%"), "has values in %, and in encode_like it has plain numbers"),
        (TRAIN.assign(joined=5), "has plain numbers, and in encode_like it has dates"),
    ],
)
def test_rows_that_do_not_fit(train, new, message):
    with pytest.raises(ValueError, match=message):
        make(new, train)


def test_the_encoding_lasts_through_pickles_specs_and_further_envs(train, saved):
    env = make(saved(TRAIN[1:2].to_csv()), pickle.loads(pickle.dumps(train)))
    assert "encode_like" not in env.spec.kwargs
    assert features(gym.make(env.spec)) is features(env)
    np.testing.assert_array_equal(features(make(TRAIN, env)), features(train))


def test_what_has_no_encoding_is_refused():
    with pytest.raises(ValueError, match="earlier release, which kept no scales"):
        make(TRAIN, pickle.loads(FILES["env/data.pickle"]))
    for wrong in gym.make("Contextual-v0"), TRAIN, "train.csv":
        with pytest.raises(ValueError, match="encode_like must be one Contextual-v0 env"):
            make(TRAIN, wrong)


def test_shuffled_arms_are_never_matched_in_silence(train):
    with pytest.raises(ValueError, match="encode_like was made with resample=True"):
        make(TRAIN, gym.make("Contextual-v0", data=TRAIN, label="plan", resample=True))
    with pytest.raises(ValueError, match="This env has resample=True"):
        gym.make("Contextual-v0", data=TRAIN, label="plan", encode_like=train, resample=True)


def test_an_array_has_the_other_envs_columns_in_order(saved):
    train = gym.make("Contextual-v0", data=saved("a,1,8\nb,2,6\na,4,7\n"), label=0, header=False)
    env = make((np.array([[4, 7], [1, 8]]), ["a", "a"]), train, None)
    np.testing.assert_array_equal(features(env), features(train)[[2, 0]])
    with pytest.raises(ValueError, match="X has 3 columns, and encode_like has 2: '1', '2'"):
        make((np.ones((1, 3)), ["a"]), train, None)
