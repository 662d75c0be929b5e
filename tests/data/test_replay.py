"""What `replay` estimates from a log, and what it says when it cannot."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t
from typer.testing import CliRunner

from gym_bandits import replay
from gym_bandits.agents import UCB1, Agent, Batched, Delayed, LinUCB, PerContext, Random
from gym_bandits.cli import app
from tests.data.simulated import COLUMNS, Always, ByDevice, log_of
from tests.support import python

pytestmark = pytest.mark.filterwarnings("error")

SMALL = pd.DataFrame(
    {"item": list("abaab"), "click": [2, 5, 0, 8, 1], "p": [0.5, 0.5, 0.25, 0.125, 0.75]}
)
FEW = "cannot tell the agents apart"


def replayed(log, agents, **more):
    return replay(log, agents, **COLUMNS | {"runs": 1, "compiled": False} | more)


def test_a_case_to_check_on_paper():
    seen = []

    class Spy(Always):
        def reset(self, task):
            seen[:] = [(task.n_arms, task.horizon, task.reward_range, round(task.noise, 2))]

        def update(self, obs, action, reward):
            seen.append((obs, action, reward))

    with pytest.warns(UserWarning, match=rf"{FEW}.* for a \(2.33\)"):
        report = replayed(SMALL, {"a": Spy(0)}, propensity="p", runs=3)
    assert seen == [(2, 5, (0, 8), 3.4), (0, 0, 2), (0, 0, 0), (0, 0, 8)]
    table = report.summary()
    assert list(table) == ["reward", "reward_low", "reward_high", "matched", "effective"]
    assert table[["reward", "matched", "effective"]].T.to_dict("list") == {
        "a": pytest.approx([(2 * 2 + 8 * 8) / 14, 3, 14**2 / (4 + 16 + 64)]),
        "logged": pytest.approx([3.2, 5, 5]),
    }
    assert (report.arm_names, report.feature_names) == (["a", "b"], [])
    assert FEW in str(report)
    assert FEW in report._repr_html_()


def test_without_propensities_they_are_the_actions_shares():
    log = log_of("skewed", 3000)
    log["p"] = log["item"].map(log["item"].value_counts(normalize=True))
    given, left_out = (replayed(log, [Random()], propensity=p).summary() for p in ("p", None))
    pd.testing.assert_frame_equal(given, left_out)


def test_with_equal_weights_and_clicks_the_interval_is_wilsons():
    log = pd.DataFrame({"item": [0, 1] * 200, "click": [1] * 6 + [0] * 394})
    _, *ends = replayed(log, [Always(0)]).summary(0.9).iloc[0, :3]
    for end in ends:  # where the score test just rejects
        assert abs(3 / 200 - end) == pytest.approx(
            t.ppf(0.95, 199) * (end * (1 - end) / 200) ** 0.5
        )


def test_no_click_does_not_prove_a_rate_of_0():
    log = pd.DataFrame({"item": [0, 1] * 200, "click": [0, 1] + [0] * 398})
    reward, low, high = replayed(log, [Always(0)]).summary().iloc[0, :3]
    assert (reward, low) == (0, 0)
    assert high > 1 - 0.025 ** (1 / 200)  # the rate at which no click has a chance of 2.5%


def test_more_runs_do_not_narrow_the_logs_own_error():
    log = log_of("uniform", 600)
    few, many = (replayed(log, [Always(1)], runs=runs).summary() for runs in (1, 5))
    pd.testing.assert_frame_equal(few, many)


def test_no_match_gives_no_estimate():
    class Contrary(Agent):
        def act(self, obs, rng):
            return int(obs[0])

    log = pd.DataFrame({"item": [0, 1] * 3, "click": [0, 1] * 3, "x": list("ab") * 3, "p": 1})
    with pytest.warns(UserWarning, match="No row matched for never"):
        report = replayed(log, {"never": Contrary()}, propensity="p", context="x")
    np.testing.assert_array_equal(report.summary().loc["never"], [np.nan] * 3 + [0, 0])
    assert "nan" not in str(report).lower()
    assert [text.get_text() for text in report.plot().texts] == ["no row matched"]


def test_a_few_heavy_weights_are_few_rows():
    log = log_of("uniform", 2000)
    log.loc[log["item"].eq(0).idxmax(), "p"] = 1e-9
    with pytest.warns(UserWarning, match=rf"{FEW}.*\(1\)"):
        row = replayed(log, [Always(0)], propensity="p").summary().iloc[0]
    assert row["matched"] > 400
    assert row["reward_high"] - row["reward_low"] > 0.9


@pytest.mark.parity
@pytest.mark.parametrize(
    ("agent", "context", "compiled"),
    [
        (UCB1(), None, None),
        (LinUCB(), "device", None),
        (ByDevice(), "device", True),
    ],
    ids=repr,
)
def test_compiled_numbers_are_the_step_loops(agent, context, compiled):
    log, options = log_of("by context", 1500), {"propensity": "p", "context": context, "runs": 2}
    fast, slow = (replayed(log, [agent], compiled=c, **options) for c in (compiled, False))
    pd.testing.assert_frame_equal(fast.summary(), slow.summary(), check_exact=True)
    assert repr(pickle.loads(pickle.dumps(fast))) == repr(slow)


@pytest.mark.parametrize("value", [0, -0.5, 1.5, "", "often"])
def test_a_wrong_propensity_names_its_line(saved, value):
    path = saved(f"item,click,p\n\na,1,0.5\nb,0,{value}\na,0,0.25\nb,0,1\n")
    with pytest.raises(ValueError, match=r"'p' has .* in line 4"):
        replayed(path, [Random()], propensity="p")


def test_the_caption_says_what_was_seen_and_assumed():
    log = log_of("uniform", 600)
    blind, seeing = ({}, {"context": "device", "propensity": "p"})
    assert replayed(log, [Always(0)], **blind).caption.endswith(
        "4 actions. Agents saw no context. Fixed shares were assumed"
    )
    assert replayed(log, [Always(0)], **seeing).caption.endswith("4 actions. Agents saw 'device'")


def test_all_rows_are_printed_to_one_precision():
    report = replayed(log_of("skewed", 3000), {"rare": Always(3)}, propensity="p")
    assert re.findall(r"0\.\d+", str(report)) == [
        f"{value:.3f}" for value in report.summary().iloc[:, :3].to_numpy().flat
    ]


@pytest.mark.parametrize(
    ("agents", "more", "message"),
    [
        ([Delayed(UCB1(), 2)], {}, "cannot be replayed"),
        ([PerContext(Batched(UCB1(), 2))], {}, "cannot be replayed"),
        ({"logged": UCB1()}, {}, "'logged' is for the log's own row"),
        ([UCB1()], {"context": ["p", "Click"]}, "context names 'Click', as reward already does"),
        ([UCB1()], {"action": "ad", "reward": "y"}, "(?s)'ad', 'y'.*are 'item', 'click', 'p'"),
        ([PerContext(UCB1())], {"context": "p"}, "cannot play.*LinUCB"),
        ([UCB1()], {"runs": 0}, "runs must be from 1"),
    ],
)
def test_refusals(agents, more, message):
    with pytest.raises(ValueError, match=message):
        replayed(SMALL, agents, **more)


def test_a_choice_that_is_no_arm_is_no_mismatch():
    with pytest.raises(ValueError, match=r"from 0 to 1, got 'a'"):
        replayed(SMALL, [Always("a")], propensity="p")


@pytest.fixture
def shop(tmp_path):
    """Made-up rows, in the columns of the Open Bandit Dataset."""
    log, rng = log_of("skewed", 3000), np.random.default_rng(1)
    columns = {
        "timestamp": pd.date_range("2024-03-01", periods=len(log), freq="1234ms", tz="UTC"),
        "item_id": np.array([2, 7, 10, 64])[log["item"]],
        "position": rng.integers(1, 4, len(log)),
        "click": log["click"],
        "propensity_score": log["p"],
        "user_feature_0": log["device"].map({"laptop": "0e5a" * 8, "phone": "77c1" * 8}),
        "user-item_affinity_0": 0.0,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "all.csv")
    return tmp_path / "all.csv"


def test_a_log_shaped_like_the_open_bandit_dataset(shop):
    context = ["user_feature_0", "user-item_affinity_0", "position", "timestamp"]
    report = replayed(
        shop, {"$_$": ByDevice()}, action="item_id", propensity="propensity_score", context=context
    )
    assert report.arm_names == ["2", "7", "10", "64"]
    assert report.feature_names[2:] == ["position", "timestamp", "constant"]
    same = replayed(log_of("skewed", 3000), {"$_$": ByDevice()}, propensity="p", context="device")
    pd.testing.assert_frame_equal(report.summary(), same.summary())
    ax = report.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$_$", "logged"]
    assert list(ax.lines[0].get_xdata()) == report.summary().iloc[0, 1:3].tolist()


def test_the_command_prints_what_the_function_returns(shop, tmp_path):
    flags = "--action item_id --reward click --propensity propensity_score --context position"
    flags += " --agent UCB1 --runs 2 --seed 3 --no-compiled"
    plot = tmp_path / "plot.svg"
    result = CliRunner().invoke(app, ["replay", str(shop), *flags.split(), "--plot", str(plot)])
    options = {"action": "item_id", "propensity": "propensity_score", "context": "position"}
    assert result.output == f"{replayed(shop, [UCB1()], runs=2, seed=3, **options)}\n"
    assert plot.stat().st_size


def test_the_command_reads_a_bare_file_and_warns_plainly(saved):
    code = "import sys; sys.stderr = sys.stdout; from gym_bandits.cli import main; main()"
    flags = "--no-header --action 0 --reward 1 --agent Random --no-compiled"
    printed = python(code, "replay", saved("a 1\nb 0\na 0\nb 1\n"), *flags.split())
    assert printed.startswith(f"Warning: This log {FEW}")
    assert "through 4 rows of 2 actions" in printed


def test_a_refusal_on_the_command_line_names_the_flag(saved):
    path = saved(log_of("by context", 2000).to_csv(index=False))
    flags = "--action item --reward click --agent Random"
    result = CliRunner().invoke(app, ["replay", str(path), *flags.split()])
    assert "\nOn the command line: --propensity\n" in result.output


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("replay {} --action 0 --reward 1", "--no-header"),
        ("replay {} --action item --reward click --context device,p", "--context once for each"),
        ("run Contextual-v0 --set data={} --set label=0", "--set header=False"),
        ("run KArmed-v0 --set data={}", "--set reward_column=..., --set arm_column=..."),
    ],
)
def test_an_error_on_the_command_line_names_the_flag(saved, command, flags):
    path = saved(log_of("uniform", 20).to_csv(index=False))
    words = [word.format(path) for word in command.split()]
    result = CliRunner().invoke(app, [*words, "--agent", "UCB1"])
    assert result.exit_code == 1
    assert f"\nOn the command line: {flags}" in result.output
