"""Aggregated results: successes out of trials."""

import copy
import pickle
import re

import gymnasium as gym
import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_bandits import compare, play, replay
from gym_bandits.agents import BetaThompson, Random, Task
from gym_bandits.cli import app
from tests.support import assert_same_numbers

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.DataFrame(
    {"page": ["old", "new"] * 2, "visitors": [1820, 30, 180, 70], "sales": [60, 15, 40, 5]}
)
COLUMNS = {"arm_column": "page", "reward_column": "sales", "trials_column": "visitors"}
RATES = {"new": 0.2, "old": 0.05}


def make(data, **more):
    return gym.make("KArmed-v0", data=data, **COLUMNS | more)


def arms(env):
    return dict(zip(env.unwrapped.arm_names, env.unwrapped.means.tolist(), strict=True))


def test_an_arms_rows_are_summed():
    env = make(DAYS, rewards="bernoulli")
    assert arms(env) == RATES
    assert (Task.of(env).reward_range, Task.of(env).noise) == ((0, 1), 0.5)


def test_totals_play_as_their_visitors_do():
    sales = [1] * 100 + [0] * 1900 + [1] * 20 + [0] * 80
    visitors = pd.DataFrame({"page": ["old"] * 2000 + ["new"] * 100, "sales": sales})
    ours, theirs = (
        play(env, BetaThompson(), seed=0)
        for env in (make(DAYS), make(visitors, trials_column=None))
    )
    assert ours.rewards.tolist() == theirs.rewards.tolist()


def test_one_row_for_each_of_many_arms_and_any_number_of_trials():
    frame = pd.DataFrame({"page": range(50), "visitors": 10**12, "sales": 10**11})
    assert set(arms(make(frame)).values()) == {0.1}


def test_names_follow_shuffled_arms():
    env, orders = make(DAYS, resample=True), set()
    for seed in range(8):
        env.reset(seed=seed)
        orders.add(tuple(env.unwrapped.arm_names))
        assert arms(env) == RATES
    assert len(orders) == 2


@pytest.mark.parametrize(
    ("separator", "count"), [(",", '"1,820"'), (";", "1.820"), ("\t", "1,820")]
)
def test_a_mark_in_a_count_separates_thousands(saved, separator, count):
    text = DAYS.to_csv(sep=separator, index=False).replace("1820", count)
    assert arms(make(saved(text))) == RATES


@pytest.mark.parametrize(("separator", "mark"), [(",", ","), (";", ".")])
def test_round_numbers_of_trials(saved, separator, mark):
    rows = ["page|visitors|sales", f'old|"2{mark}000"|100', f'new|"1{mark}000"|200']
    assert arms(make(saved("\n".join(rows).replace("|", separator)))) == RATES


def test_counts_that_all_have_three_decimals_are_ambiguous(saved):
    with pytest.raises(ValueError, match="decimals or thousands"):
        make(saved("page;visitors;sales\nold;200.000;10.000\nnew;100.000;20.000\n"))


@pytest.mark.parametrize("counts", ["0,0", " --, --", ","])
def test_a_paused_campaign_is_left_out(saved, counts):
    with pytest.warns(UserWarning, match="Left out 'old ad', with no trial in 'visitors'"):
        assert arms(make(saved(DAYS.to_csv(index=False) + f"old ad,{counts}\n"))) == RATES


def test_what_advertising_tools_write(saved):
    text = "goal,page,visitors,sales,goal\nx,old,200,9.25,x\nx,old,0,0.75,x\nx,new,10,2,x\n"
    assert arms(make(saved(text))) == RATES


def test_a_named_index_is_a_column():
    assert arms(make(DAYS.groupby("page").sum())) == RATES
    assert arms(make(DAYS.set_index(["page", "visitors"]))) == RATES
    assert arms(make(DAYS.set_index("page", drop=False))) == RATES


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("revenue", [60, 15, 40, 5]),
        ("Conv. value", 9.5),
        ("Umsatz", 9.5),
        ("conversion_rate", 0.05),
        ("Sales ($)", 9),
        ("sales", "$9"),
        ("sales", "5%"),
    ],
)
def test_money_and_rates_are_no_successes(name, values):
    with pytest.raises(ValueError, match="for revenue give a row for each"):
        make(DAYS.assign(**{name: values}), reward_column=name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("30,15", "30,96", "'new' has 101 successes in 'sales', which is more than its 100 trials"),
        ("30,15", "30,-1", "'sales' has '-1' in line 3, and a count is a number of at least 0"),
        ("30,15", "30.5,15", "'visitors' has '30.5' in line 3, and trials are a whole number"),
        ("30,15", ",15", "'visitors' has no value in line 3"),
        ("new,30,15", "other,0,1", "no trial in 'visitors' for 'other'"),
    ],
)
def test_impossible_counts(saved, old, new, message):
    with pytest.raises(ValueError, match=message):
        make(saved(DAYS.to_csv(index=False).replace(old, new)))


def test_trials_need_the_other_arguments():
    for name in "arm_column", "reward_column":
        with pytest.raises(ValueError, match=f"needs {name}"):
            make(DAYS, **{name: None})
    with pytest.raises(ValueError, match="trials_column='visitors' needs data"):
        gym.make("KArmed-v0", trials_column="visitors")


def test_copies_pickles_and_specs_make_the_same_env():
    env = make(DAYS)
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)), gym.make(env.spec):
        assert arms(twin) == RATES


def test_checkpoints_and_captions(tmp_path):
    options = {"runs": 2, "horizon": 5, "compiled": False, "checkpoint": tmp_path / "job.npz"}
    compare(make(DAYS), [Random()], **options)
    results = compare(make(DAYS[::-1]), [Random()], **options)
    assert results.env == "KArmed-v0(data=<2,100 trials of 2 arms>)"
    assert results.arm_names == ["new", "old"]
    with pytest.raises(ValueError, match="another env or other data"):
        compare(make(DAYS.assign(visitors=2000)), [Random()], **options)


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.parity)])
def test_a_minimised_rate_pays_minus_what_it_would_have_paid(compiled):
    env = gym.make(make(DAYS, minimize=True, missing=0).spec)
    assert (arms(env), Task.of(env).reward_range) == ({"new": -0.2, "old": -0.05}, (-1, 0))
    lost, won = (
        compare(each, {"a": Random()}, runs=2, horizon=200, compiled=compiled)["a"].reward
        for each in (env, make(DAYS))
    )
    assert won.any()
    assert lost.tolist() == (-won).tolist()


@pytest.mark.parametrize(
    ("command", "flags", "remedies"),
    [
        (
            "run KArmed-v0 --set arm_column=page --set reward_column=cost --set data=log.csv",
            ["--set missing=0", "--set minimize=true"],
            ["--set missing=", "--set minimize=True"],
        ),
        (
            "replay log.csv --action page --reward cost",
            ["--missing 0", "--minimize"],
            ["--missing", "--minimize, --no-minimize"],
        ),
    ],
)
def test_the_commands_take_missing_and_minimize(saved, monkeypatch, command, flags, remedies):
    monkeypatch.chdir(saved("page,cost\n" + "a,4\nb,8\na,\nb,4\n" * 100, "log.csv").parent)
    command += " --agent Random --runs 2 --no-compiled"
    for flag, remedy in zip(flags, remedies, strict=True):
        assert f"On the command line: {remedy}" in CliRunner().invoke(app, command).output
        command += f" {flag}"
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0, result.output
    assert re.search(r"logged +-4|Random\(\) +-[34],", result.output), result.output


def test_the_command_line(saved):
    settings = COLUMNS | {"data": saved(DAYS.to_csv())}
    sets = [f"--set={name}={value}" for name, value in settings.items()]
    options = ["--agent", "UCB", "--runs", "1", "--no-compiled"]
    result = CliRunner().invoke(app, ["run", "KArmed-v0", *sets, *options])
    assert (result.exit_code, "trials_column='visitors'" in result.output) == (0, True)


@pytest.mark.parametrize("name", ["None", "1e3", "true"])
def test_on_the_command_line_the_column_of_trials_stays_text(saved, name):
    path = saved(DAYS.rename(columns={"visitors": name}).to_csv())
    settings = COLUMNS | {"data": path, "trials_column": name}
    sets = [f"--set={key}={value}" for key, value in settings.items()]
    options = ["--agent", "UCB", "--runs", "1", "--no-compiled"]
    result = CliRunner().invoke(app, ["run", "KArmed-v0", *sets, *options])
    assert (result.exit_code, f"trials_column={name!r}" in result.output) == (0, True)


def test_the_command_line_names_the_flag_for_totals(saved):
    flags = "--set arm_column=page --set reward_column=sales --agent Random --runs 1 --no-compiled"
    data = f"data={saved(DAYS.to_csv())}"
    result = CliRunner().invoke(app, ["run", "KArmed-v0", "--set", data, *flags.split()])
    assert result.exit_code == 1
    assert "On the command line: --set trials_column=..." in result.output


def test_replay_refuses_totals_with_a_remedy_that_works_for_a_log():
    options = {"action": "page", "reward": "sales", "runs": 1, "compiled": False}
    with pytest.raises(ValueError, match=r"'visitors' is not used.*a row for each trial"):
        replay(DAYS, [Random()], **options)

    trials = DAYS.loc[DAYS.index.repeat(DAYS["visitors"])]
    sold = trials.groupby(level=0).cumcount() < trials["sales"]
    log = pd.DataFrame({"page": trials["page"], "sales": sold}).sample(frac=1, random_state=0)
    estimates = replay(log, [Random()], **options)  # any warning is an error here
    assert estimates.summary()["reward"]["logged"] == pytest.approx(120 / 2100)


@pytest.mark.slow
def test_compiled_runs_and_the_vector_env_give_the_same_numbers():
    env, options = make(DAYS, resample=True), {"runs": 3, "horizon": 200}
    assert_same_numbers(*(compare(env, [Random()], compiled=c, **options) for c in (True, False)))
    ours, sync = (
        gym.make_vec("KArmed-v0", 3, mode, data=DAYS, **COLUMNS, resample=True)
        for mode in (None, "sync")
    )
    ours.reset(seed=0), sync.reset(seed=0)
    assert ours.get_attr("arm_names") == sync.get_attr("arm_names")
    for _ in range(50):
        assert ours.step([0, 1, 0])[1].tolist() == sync.step([0, 1, 0])[1].tolist()
