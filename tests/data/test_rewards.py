"""Reward tables and A/B tests as KArmed-v0."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from typer.testing import CliRunner

from gym_bandits import Results, compare, play
from gym_bandits.agents import UCB, Random, Task
from gym_bandits.cli import app
from gym_bandits.data.rewards import load_rewards
from tests.data.simulated import Always
from tests.support import assert_same_numbers

pytestmark = pytest.mark.filterwarnings("error")

WIDE = pd.DataFrame({"old": [0, 2, 0, 2], "new": [0, 0, 9, 0], "odd": [-1, 1, 1, 1]})
LONG = WIDE.melt(var_name="variant", value_name="paid").sample(frac=1, random_state=0)
VISITS = {"arm_column": "variant", "reward_column": "paid"}


def make(data, **more):
    return gym.make("KArmed-v0", data=data, **more)


def arms(data, **more):
    env = make(data, **more).unwrapped
    return dict(zip(env.arm_names, env.means.tolist(), strict=True))


def test_arms_are_in_column_order_or_sorted(saved):
    assert list(arms(WIDE).items()) == [("old", 1), ("new", 2.25), ("odd", 0.5)]
    assert list(arms(saved(WIDE.to_csv()), reward_column=["ODD", "old"])) == ["odd", "old"]
    assert list(arms(LONG, **VISITS).items()) == [("new", 2.25), ("odd", 0.5), ("old", 1)]
    numbered = pd.DataFrame({"variant": [10, 9, 10, 9], "paid": [1, 0, 1, 1]})
    assert list(arms(numbered, **VISITS)) == ["9", "10"]


def test_the_task_is_the_datas():
    task = Task.of(make(WIDE))
    assert (task.reward_range, task.noise) == ((-1, 9), pytest.approx(np.std([0, 0, 9, 0])))
    task = Task.of(make(WIDE > 99, rewards="bernoulli", n_arms=3))
    assert (task.reward_range, task.noise) == ((0, 1), 0.5)


@pytest.mark.parametrize("resample", [False, True])
def test_a_pull_draws_one_of_the_named_arms_rewards(resample):
    env = make(WIDE, resample=resample)
    check_env(env.unwrapped, skip_render_check=True)
    orders = set()
    for seed in range(4):
        run, names = play(env, Random(), seed=seed), env.unwrapped.arm_names
        orders.add(tuple(names))
        for arm, name in enumerate(names):
            rewards = run.rewards[run.actions == arm]
            assert set(rewards) == set(WIDE[name])
            four_errors = 4 * WIDE[name].std(ddof=0) / len(rewards) ** 0.5
            assert rewards.mean() == pytest.approx(WIDE[name].mean(), abs=four_errors)
            assert set(run.regrets[run.actions == arm]) == {2.25 - WIDE[name].mean()}
    assert (len(orders) > 1) == resample


@pytest.mark.parity
def test_both_layouts_and_both_engines_give_the_same_numbers():
    wide, long = (
        make(WIDE[["new", "odd", "old"]], resample=True),
        make(LONG, **VISITS, resample=True),
    )
    compiled = compare(wide, [UCB()], runs=3, horizon=200)
    assert compiled[repr(UCB())].compiled
    assert_same_numbers(compiled, compare(long, [UCB()], runs=3, horizon=200, compiled=False))


@pytest.mark.slow
def test_the_vector_env_gives_the_same_numbers():
    ours, sync = (
        gym.make_vec("KArmed-v0", 3, mode, data=WIDE, resample=True) for mode in (None, "sync")
    )
    ours.reset(seed=0), sync.reset(seed=0)
    assert ours.get_attr("arm_names") == sync.get_attr("arm_names")
    for _ in range(20):
        assert ours.step([0, 1, 2])[1].tolist() == sync.step([0, 1, 2])[1].tolist()


def test_a_checkpoint_knows_the_rewards_and_not_only_their_means(tmp_path):
    options = {"runs": 2, "horizon": 5, "compiled": False, "checkpoint": tmp_path / "job.npz"}
    compare(make(WIDE), [UCB()], **options)
    compare(make(WIDE[::-1]), [UCB()], **options)
    with pytest.raises(ValueError, match="another env or other data"):
        compare(make(WIDE.assign(old=1)), [UCB()], **options)


def test_results_keep_the_arms_names(tmp_path):
    env, path = make(WIDE.rename(columns={"odd": "$5 ^ $"})), tmp_path / "results.npz"
    options = {"runs": 2, "horizon": 5, "compiled": False, "record": "true_means"}
    first, second = (compare(env, {str(arm): Always(arm)}, **options) for arm in (1, 2))
    (first | second).save(path)
    results = Results.load(path)
    assert results.pulls().T.to_dict() == {
        "1": {"old": 0, "new": 5, "$5 ^ $": 0},
        "2": {"old": 0, "new": 0, "$5 ^ $": 5},
    }
    ax = results.plot("true_means")
    ax.figure.canvas.draw()
    assert {t.get_text(): t.xy[1] for t in ax.texts} == {"old": 1, "new": 2.25, "$5 ^ $": 0.5}
    results.arm_names.pop()
    results.save(path)
    with pytest.raises(ValueError, match=r"damaged.*names do not fit"):
        Results.load(path)


def test_results_name_no_arm_that_an_action_may_not_stand_for():
    options = {"runs": 1, "horizon": 5, "compiled": False}
    turned = gym.wrappers.TransformAction(make(WIDE), lambda arm: 2 - arm, None)
    for env in make(WIDE, resample=True), turned, make(None, n_arms=3):
        assert list(compare(env, [Random()], **options).pulls()) == [0, 1, 2]
    with pytest.raises(ValueError, match="no arms to count"):
        compare("Lipschitz-v0", [Random()], **options).pulls()


def test_copies_and_specs_share_the_table():
    env = pickle.loads(pickle.dumps(make(LONG, **VISITS)))
    for twin in copy.deepcopy(env), gym.make(env.spec):
        assert twin.unwrapped._problem.rows is env.unwrapped._problem.rows
        assert twin.unwrapped.arm_names == ["new", "odd", "old"]


@pytest.mark.parametrize(
    ("values", "mean"),
    [
        (["Yes", "no", " YES", "yes"], 0.75),
        ([True, False, True, True], 0.75),
        (["TRUE", "0", 1, "yes"], 0.75),
        (pd.Categorical(["yes", "no", "yes", "yes"]), 0.75),
        (["$1,000.50", "$0", "$0", "$0"], 250.125),
        (["50%", "25 %", "0%", "25%"], 0.25),
    ],
)
def test_spellings_of_rewards(values, mean):
    assert arms(pd.DataFrame({"a": values, "b": 0}))["a"] == mean


def read(data, *columns, missing=None):
    arm, reward, trials = (*columns, None, None, None)[:3]
    return load_rewards(data, arm, reward, None, trials, missing).means.tolist()


@pytest.mark.parametrize(
    ("text", "columns", "filled", "dropped"),
    [
        ("A,B\n1,NA\n?,2\n3,4\n5,\n", (), [2.25, 1.5], [3, 3]),
        ("v,y\na,1\na,-\nb,0\nb,4\n", ("v", "y"), [0.5, 2], [1, 2]),
        ("v,y,n\na,1,4\na,,4\nb,2,4\nb,,\n", ("v", "y", "n"), [0.125, 0.5], [0.25, 0.5]),
    ],
)
def test_blank_rewards_need_a_decision(saved, text, columns, filled, dropped):
    with pytest.raises(ValueError, match=r"(no value|'-') in line [23].*missing=0.*missing='drop'"):
        read(saved(text), *columns)
    assert read(saved(text), *columns, missing=0) == filled
    assert read(saved(text), *columns, missing="drop") == dropped
    for wrong in 1, "0", False:
        with pytest.raises(ValueError, match="missing must be 0 or 'drop'"):
            read(saved(text), *columns, missing=wrong)


def test_blanks_that_pad_a_shorter_column_need_none(saved):
    path = saved("A,B\n1,2\n3,6\n5,\n7,\n")
    assert (read(path), read(path, missing=0)) == ([4, 4], [4, 2])


def test_an_empty_row_may_be_a_visitor_who_paid_nothing(saved):
    with pytest.raises(ValueError, match="empty rows"):
        read(saved("A,B\n1,\n,\n,2\n"), missing=0)


def test_an_arm_that_never_paid(saved):
    path = saved("v,y\na,1\na,3\nb,\nb,\n")
    assert read(path, "v", "y", missing=0) == [2, 0]
    with pytest.raises(ValueError, match="no reward in 'y' for 'b'"):
        read(path, "v", "y", missing="drop")


def test_rows_without_an_arm_are_counted(saved):
    with pytest.warns(UserWarning, match="Dropped 1 of 5 rows, which have no arm in 'variant'"):
        found = arms(saved("variant,paid\nNA,1\nNA,1\nb,0\nb,4\n,7\n,a note\n"), **VISITS)
    assert found == {"b": 2, "NA": 1}


@pytest.mark.parametrize(
    ("name", "values", "fault"),
    [
        ("c", None, "has no reward"),
        ("userid", [5, 3, 5, 1, 2, 9], "looks like an ID"),
        ("round", range(1, 60, 10), "looks like an ID"),
        ("visitor", [3, 1, 2, 6, 5, 4], "looks like an ID"),
        ("when", "2024-01-31", "holds dates"),
        ("when", pd.Timestamp("2024-01-31"), "holds dates"),
        ("when", 20240131, "looks like a date"),
        ("Total", 2, "looks like a total"),
        ("Year", 2024, "looks like a date"),
        ("variant", "A", "has 'A' in row 0, which is not a number"),
        ("c", ["yes", "no", "maybe"] * 2, "has 'maybe' in row 2, which is neither yes nor no"),
        ("c", "1,250", "has '1,250' in row 0, whose mark may separate decimals or thousands"),
        ("c", np.inf, "has 'inf' in row 0"),
        ("c", 1e200, "has '1e.200' in row 0, and the limit"),
    ],
)
def test_a_column_that_is_no_arm(name, values, fault):
    frame = pd.DataFrame({"a": [0, 1] * 3, "b": 1, name: values})
    with pytest.raises(ValueError, match=f"'{name}' {fault}.*reward_column="):
        make(frame)
    assert arms(frame, reward_column=["a", "b"]) == {"a": 0.5, "b": 1}


def test_a_chosen_column_is_an_arm_whatever_it_is_called():
    frame = pd.DataFrame({"day": [1, 0], "night": [0, 0]})
    assert arms(frame, reward_column=frame.columns) == {"day": 0.5, "night": 0}


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        (LONG, {"reward_column": "paid"}, "two arms or more.*arm_column="),
        (LONG, {"arm_column": "variant"}, "needs reward_column.*'variant', 'paid'"),
        (LONG, VISITS | {"reward_column": ["paid", "x"]}, "reward_column is one name"),
        (LONG, VISITS | {"reward_column": "variant"}, "as arm_column already does"),
        (LONG, {"arm_column": "x", "reward_column": "y"}, "2 columns are at fault: 'x', 'y'"),
        (LONG.assign(variant="a"), VISITS, "must name 2 to 100,000 arms, and names 1"),
        (pd.DataFrame({"variant": range(50), "paid": 1}), VISITS, "as an ID or a measurement"),
        (WIDE * 0 + 5, {}, "Every reward is 5"),
        (WIDE.to_numpy(), {}, "or a pandas DataFrame, got the ndarray"),
        (WIDE, {"n_arms": 4}, "n_arms=4 contradicts data"),
        (WIDE, {"noise": 1}, "noise=1 contradicts data"),
        (WIDE, {"rewards": "bernoulli"}, "rewards='bernoulli' contradicts data"),
        (None, {"arm_column": "variant"}, "arm_column='variant' needs data"),
    ],
)
def test_unusable_tables_and_arguments(data, more, message):
    with pytest.raises(ValueError, match=message):
        make(data, **more)


def test_a_table_without_a_header(saved):
    path = saved("5 1.5\n3 2.5\n1 2\n")
    assert arms(path, header=False) == {"0": 3, "1": 2}
    with pytest.raises(ValueError, match="header=False"):
        make(path)


def test_renderings_show_the_names_as_typed():
    frame = WIDE.set_axis(["$5 ^ $", "Spring campaign, banner 1", "odd"], axis=1)
    text, picture = (make(frame, render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in text, picture:
        env.reset(seed=0)
        env.step(0)
    lines = text.render().splitlines()
    assert lines[0].startswith("Pull 1: $5 ^ $ paid")
    assert [line[:16].strip() for line in lines[2:]] == ["$5 ^ $", "Spring ..anner 1", "odd"]
    assert picture.render().shape == (480, 640, 3)  # as mathematics, that name would not parse


@pytest.mark.parametrize(
    "columns", [["arm_column=None", "reward_column=1e3"], ["reward_column=['1e3', 'true']"]]
)
def test_the_command_line_takes_column_names_as_text(saved, columns):
    path = saved("None,1e3,true\na,1,0\nb,0,0\na,1,1\nb,1,0\n")
    sets = [word for each in (f"data={path}", *columns) for word in ("--set", each)]
    options = ["--agent", "UCB", "--runs", "1", "--no-compiled"]
    result = CliRunner().invoke(app, ["run", "KArmed-v0", *sets, *options])
    assert (result.exit_code, "total regret" in result.output) == (0, True), result.output


@pytest.mark.parametrize("cell", ["- €", "nothing"])
def test_a_cell_that_may_mean_no_reward_is_named(saved, cell):
    path = saved(f"variant;paid\na;2,50 €\nb;{cell}\na;1,00 €\nb;3,00 €\n")
    with pytest.raises(ValueError, match=rf"'{cell}' in line 3.*leave (a|the) cell empty"):
        make(path, **VISITS)


def test_a_column_of_words_is_no_column_with_a_typo():
    with pytest.raises(ValueError, match=r"Nor is any other.*arm_column= and reward_col") as caught:
        make(LONG)
    assert "Correct it" not in str(caught.value)


def test_the_caption_counts_a_frames_rewards():
    results = compare(make(WIDE), [Random()], runs=1, horizon=2, compiled=False)
    assert results.env == "KArmed-v0(data=<12 rewards of 3 arms>)"
