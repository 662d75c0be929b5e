"""The figures' data against an independent simulation.

A mean over `runs` may differ from a reference over n runs by 4 × sd × √(1/n + 1/runs).
"""

import functools
import math

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text
from scipy import stats

from gym_bandits import agents, compare, play, sweep
from gym_bandits.lessons import bounds, colours, figure
from gym_bandits.lessons.catalogue import lessons
from gym_bandits.lessons.figures import bayes, leaderboard, stochastic, testbed, update_rules

# From 20,000 runs: the last tenth's reward and share of optimal pulls, then the regret per step
# over the whole run, each with its standard deviation between runs.
REFERENCE = [
    (
        "2.2",
        "EpsilonGreedy(epsilon=0.0)",
        "ε = 0",
        (1.0371, 0.6138),
        (0.3605, 0.4801),
        (0.51, 0.5807),
    ),
    (
        "2.2",
        "EpsilonGreedy(epsilon=0.01)",
        "ε = 0.01",
        (1.3128, 0.6338),
        (0.5965, 0.4811),
        (0.3428, 0.4203),
    ),
    (
        "2.2",
        "EpsilonGreedy(epsilon=0.1)",
        "ε = 0.1",
        (1.3678, 0.5669),
        (0.7959, 0.2966),
        (0.2326, 0.125),
    ),
    (
        "2.3",
        "Optimistic(initial=5.0, step_size=0.1)",
        "optimistic greedy: Q₁ = 5, α = 0.1",
        (1.5013, 0.6159),
        (0.8574, 0.3209),
        (0.2411, 0.049),
    ),
    (
        "2.3",
        "EpsilonGreedy(epsilon=0.1, step_size=0.1)",
        "ε-greedy: Q₁ = 0, ε = 0.1, α = 0.1",
        (1.351, 0.5634),
        (0.7561, 0.3132),
        (0.2868, 0.1933),
    ),
    ("2.4", "UCB(c=2.0)", "UCB, c = 2", (1.4874, 0.6147), (0.8528, 0.2236), (0.1489, 0.0462)),
    (
        "2.4",
        "EpsilonGreedy(epsilon=0.1)",
        "ε-greedy, ε = 0.1",
        (1.3678, 0.5669),
        (0.7959, 0.2966),
        (0.2326, 0.125),
    ),
    ("2.4", "UCB(c=1.0)", None, (1.5245, 0.6012), (0.9238, 0.22), (0.0594, 0.0465)),
    (
        "2.5",
        "GradientBandit(step_size=0.1, baseline='running')",
        "α = 0.1, with baseline",
        (5.5023, 0.6037),
        (0.8507, 0.332),
        (0.1868, 0.0952),
    ),
    (
        "2.5",
        "GradientBandit(step_size=0.4, baseline='running')",
        "α = 0.4, with baseline",
        (5.4474, 0.6207),
        (0.7335, 0.4386),
        (0.15, 0.2217),
    ),
    (
        "2.5",
        "GradientBandit(step_size=0.1, baseline=None)",
        "α = 0.1, no baseline",
        (5.2035, 0.6996),
        (0.4896, 0.4931),
        (0.4594, 0.4497),
    ),
    (
        "2.5",
        "GradientBandit(step_size=0.4, baseline=None)",
        "α = 0.4, no baseline",
        (4.8016, 0.8092),
        (0.2812, 0.4482),
        (0.7899, 0.7241),
    ),
    (
        "2.5",
        "GradientBandit(step_size=0.1, baseline='previous')",
        None,
        (5.5005, 0.6044),
        (0.8474, 0.3361),
        (0.1828, 0.0992),
    ),
    (
        "2.5",
        "GradientBandit(step_size=0.4, baseline='previous')",
        None,
        (5.4333, 0.6235),
        (0.7138, 0.4485),
        (0.1623, 0.2457),
    ),
    (
        "ex2.5",
        "EpsilonGreedy(epsilon=0.1)",
        "sample averages",
        (1.0585, 0.6374),
        (0.4548, 0.4016),
        None,
    ),
    (
        "ex2.5",
        "EpsilonGreedy(epsilon=0.1, step_size=0.1)",
        "constant step size 0.1",
        (1.3182, 0.539),
        (0.7603, 0.1872),
        None,
    ),
]


@functools.cache
def drawing(name, runs):
    return figure(name, runs=runs)


def table(name, runs=None):
    return drawing(name, runs)[1]


def near(mean, sd, runs, reference_runs=20_000):
    return pytest.approx(mean, abs=4 * sd * math.sqrt(1 / runs + 1 / reference_runs))


@pytest.fixture
def step_loop(monkeypatch):
    """Figures of a few short runs are quicker to simulate than to compile."""
    for module in testbed, stochastic, bayes:
        monkeypatch.setattr(module, "compare", functools.partial(compare, compiled=False))


@pytest.mark.parametrize(
    ("name", "agent", "label", "reward", "optimal", "regret"),
    [pytest.param(*row, marks=() if row[0] == "2.2" else pytest.mark.slow) for row in REFERENCE],
)
def test_chapter_2(name, agent, label, reward, optimal, regret):
    options = {"resample": True, "offset": 4 * (name == "2.5")}
    env = gym.make("Nonstationary-v0") if name == "ex2.5" else gym.make("KArmed-v0", **options)
    (outcome,) = compare(env, [eval(agent, vars(agents))], runs=2000).values()
    tail = outcome.steps > 0.9 * outcome.steps[-1]
    assert outcome.reward[tail].mean() == near(*reward, 2000)
    assert outcome.optimal[tail].mean() == near(*optimal, 2000)
    if regret:
        assert outcome.total_regret.mean() / 1000 == near(*regret, 2000)
    if label:  # then the figure shows exactly these runs
        shown = table(name).query("agent == @label")
        curves = {"reward", "optimal"} & set(shown)
        assert curves
        assert all((shown[c] == getattr(outcome, c)[shown["step"] - 1]).all() for c in curves)


@pytest.mark.usefixtures("step_loop")
def test_the_drift_figure_leaves_out_the_step_at_which_all_arms_tie(monkeypatch):
    monkeypatch.setattr(testbed, "compare", functools.partial(testbed.compare, horizon=5))
    drawn, rows = figure("ex2.5", runs=200)
    assert rows["step"].tolist() == [2, 3, 4, 5] * 2
    for line in drawn.axes[1].lines:  # by chance, one arm in ten is the best
        assert line.get_ydata()[0] == near(0.1, 0.3, 200)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "curve", "height"), [("2.3", "optimal", 0.43), ("2.4", "reward", 1.088)]
)
def test_the_spikes_at_step_11(name, curve, height):
    start = table(name).head(20).set_index("step")
    assert start[curve].idxmax() == 11
    assert start[curve][11] == near(height, start[f"{curve}_se"][11] * math.sqrt(2000), 2000)


def test_the_violins_are_the_envs_rewards():
    arms = table("2.1").groupby("arm")
    np.testing.assert_allclose(
        arms["mean"].first(), gym.make("KArmed-v0", instance_seed=0).unwrapped.means
    )
    np.testing.assert_allclose(
        arms["reward"].mean(), arms["mean"].first(), atol=4 / math.sqrt(2000)
    )


@pytest.mark.slow
def test_every_method_peaks_inside_its_range_and_ucb_is_highest():
    study = table("2.6")
    assert study.groupby("agent", sort=False).size().tolist() == [6, 8, 7, 5]
    for _, rows in study.groupby("agent"):
        assert 0 < rows["reward"].argmax() < len(rows) - 1
    best = study.loc[study["reward"].idxmax()]
    assert best["agent"] == "UCB: c"
    assert best["setting"] in (0.5, 1)  # these two tie


@pytest.mark.slow
def test_under_drift_a_constant_step_wins():
    study = table("ex2.11")
    assert study["agent"][study["reward"].idxmax()] == "ε-greedy with α = 0.1: ε"
    for name, rows in study.groupby("agent"):
        # The optimistic start wears off before the scoring begins, so it has no peak.
        assert 0 < rows["reward"].argmax() < len(rows) - 1 or name.startswith("optimistic")


@pytest.mark.slow
def test_a_studys_bars_are_the_regrets_intervals():
    drawn, study = drawing("2.6", None)
    env = gym.make("KArmed-v0", resample=True)
    (first,) = compare(env, [agents.EpsilonGreedy(1 / 128)], runs=2000).values()
    (_, low), (_, high) = drawn.axes[0].collections[0].get_segments()[0]
    reach = stats.t.ppf(0.975, 1999) * stats.sem(first.total_regret / 1000)
    assert (low, high) == pytest.approx(study["reward"][0] + np.array([-reach, reach]))


def test_the_mean_update_is_the_slope_of_the_expected_reward():
    def expected(preferences):
        return np.average(update_rules.MEANS, weights=np.exp(preferences))

    start, steps = update_rules.PREFERENCES, 1e-6 * np.eye(5)
    slopes = [(expected(start + step) - expected(start - step)) / 2e-6 for step in steps]
    (_, centred), (_, raw) = table("gradient", 4000).groupby("agent", sort=False)
    for rows in centred, raw:
        np.testing.assert_allclose(rows["gradient"], slopes, atol=1e-8)
        assert (abs(rows["update"] - slopes) < 4 * rows["update_se"]).all()
    assert 2 * centred["update_sd"].max() < raw["update_sd"].min()
    assert len({line.get_color() for line in drawing("gradient", 4000)[0].axes[1].lines}) == 2


@pytest.mark.slow
def test_explore_firsts_regret_is_the_binomials():
    for row in table("explore-first").itertuples():
        n, wins = row.pulls_per_arm, np.arange(row.pulls_per_arm + 1)
        better = stats.binom(n, 0.5 + row.gap)
        wrong = stats.binom.pmf(wins, n, 0.5) @ (better.cdf(wins) - better.pmf(wins) / 2)
        loss = (2000 - 2 * n) * row.gap
        low, high = stats.binom.interval(1 - 1e-4, 1000, wrong)  # of the runs that choose wrongly
        assert row.exploring == n * row.gap
        assert low * loss - 1e-3 <= 1000 * row.wrong_choice <= high * loss + 1e-3


@pytest.mark.usefixtures("step_loop")
def test_the_drawn_bounds_are_those_that_ucb_acts_on():
    upper = table("ucb-bounds", 20).pivot(index="step", columns="arm", values="upper").dropna()
    env = gym.make("KArmed-v0", 2000, means=stochastic.UCB_MEANS, rewards="bernoulli")
    run = play(env, agent := agents.UCB1(), seed=0)
    np.testing.assert_allclose(upper.iloc[-1], agent.scores(0))
    before = upper.to_numpy()[:-1]
    np.testing.assert_allclose(before[range(1996), run.actions[4:]], before.max(axis=1))


@pytest.mark.slow
def test_posteriors_count_every_pull_and_cover_as_promised():
    rows = table("posteriors", 500)
    counted = (rows["alpha"] + rows["beta"] - 2).groupby(rows["step"]).sum()
    assert counted.to_dict() == {0: 0, 10: 10, 50: 50, 500: 500}
    assert (rows.groupby("arm")["mean"].nunique() == 1).all()
    np.testing.assert_allclose(stats.beta.cdf(rows["low"], rows["alpha"], rows["beta"]), 0.05)
    np.testing.assert_allclose(rows["covered"], 0.9, atol=4 * math.sqrt(0.9 * 0.1 / 500))


@pytest.mark.slow
def test_regret_against_the_number_of_arms():
    fixed, hardest = (rows for _, rows in table("arms").groupby("panel"))
    ucb = fixed.query("agent == 'UCB1'")
    each = ucb["regret"] / (ucb["n_arms"] - 1)
    # A bad arm is pulled until its radius is Δ plus the best arm's, which is a little above 0.
    assert each.between(math.log(20_000) / 0.5, 2 * math.log(20_000) / 0.5).all()
    assert (hardest["slope"].to_numpy() < fixed["slope"].to_numpy()).all()
    assert hardest["gap"].max() < 0.5


@pytest.mark.slow
def test_only_narrowing_bins_keep_the_rate():
    curve, rate = (rows for _, rows in table("lipschitz").groupby("panel"))
    assert 0 < (curve["mean"] - curve["mean_at_centre"]).abs().max() <= 2 / (2 * 4)
    few, tuned = (rows for _, rows in rate.groupby("agent"))
    assert tuned["bins"].tolist() == [9, 17, 33, 67]
    limit = bounds.lipschitz_rate(tuned["horizon"].to_numpy(float))
    assert (np.diff(tuned["regret"] / limit) < 0).all()
    peaks = np.linspace(0.1, 0.9, 1001)
    missed = 2 * abs(peaks % 0.25 - 0.125)  # by the nearest centre, at every pull
    assert few["regret"].iloc[-1] / 10**6 == near(missed.mean(), missed.std(), 30)


@pytest.mark.slow
def test_a_tuned_grids_regret_follows_the_exponent_of_its_dimension():
    rows = table("dimensions", 2)
    last = rows.query("horizon == 1_000_000")
    assert last["cells"].tolist() == [42, 17**2, 10**3]
    assert last["exponent"].tolist() == [2 / 3, 3 / 4, 4 / 5]
    assert last["regret"].is_monotonic_increasing
    # The rate has a factor (ln T)^(1 / (d + 2)), and ln T doubles over these horizons, which adds
    # up to 0.033 to a slope. Rounding the bins up and the runs' peaks are allowed as much again.
    np.testing.assert_allclose(last["slope"], last["exponent"], atol=0.067)


def test_step_sizes_end_at_their_exact_errors():
    rows = table("step-sizes")
    constant, slower, average, stuck = rows.query("n == 1000")["error"]
    # A root mean square of 100 Gaussians has a relative standard error of 1 / √200.
    assert (average, constant) == pytest.approx((1000**-0.5, (0.1 / 1.9) ** 0.5), rel=4 / 200**0.5)
    assert average < slower < constant < stuck
    np.testing.assert_allclose(rows["weight"].dropna(), 0.1 * 0.9 ** np.arange(40))


def test_the_clean_event_holds_and_arms_go_from_the_worst_up():
    rows = table("confidence", 20)
    assert rows.query("share_of_radius >= 1")["clean"].min() == 1
    assert rows.query("share_of_radius < 0.1")["clean"].max() == 0
    last = rows.groupby("arm")["step"].max()
    assert last[0] == 2000 > last[1] > last[2] > last[3]


@pytest.mark.slow
def test_contexts_help():
    aware, blind = (
        table("associative").query("step > 900").groupby("agent", sort=False)["reward"].mean()
    )
    # The best single arm earns E max of 10 N(0, 1/5), which is 1.539 / √5, and no blind agent more.
    assert blind < 1.539 / math.sqrt(5) < aware


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "low", "high", "regret"),
    [
        ("explore-first", 0.67, 0.73, 1533),
        ("decaying ε", 0.68, 0.74, 2194),
        ("successive elimination", 0.52, 0.58, 1993),
        ("UCB1", 0.51, 0.60, 350),
    ],
)
def test_worst_case_slopes(agent, low, high, regret):
    row = table("worst-case").set_index(["agent", "horizon"]).loc[agent, 10**5]
    assert low <= row["slope"] <= high
    assert row["regret"] == pytest.approx(regret, rel=0.05)


@pytest.mark.slow
def test_the_bins_curve():
    means = 8166, 5538, 3388, 3160, 3260, 4420, 6505, 9220
    sds = 4786, 2889, 1464, 999, 658, 308, 320, 372
    for regret, mean, sd, runs in zip(
        table("discretization")["regret"], means, sds, [200] * 6 + [60] * 2, strict=True
    ):
        assert regret == near(mean, sd, 200, runs)


@pytest.mark.slow
def test_the_discretization_error_is_the_regret_of_the_best_bin():
    class Always(agents.Agent):
        def __init__(self, arm):
            self.arm = arm

        def act(self, obs, rng):
            return self.arm

    fixed = [agents.Discretized(Always(arm), 5) for arm in range(5)]
    results = compare(gym.make("Lipschitz-v0", resample=True), fixed, runs=4, horizon=1)
    best = np.min([outcome.total_regret for outcome in results.values()], axis=0)
    rows = table("discretization", 4).set_index("bins")
    assert rows["discretization_error"][5] == pytest.approx(10**5 * best.mean(), rel=1e-6)
    assert (rows["learning_cost"] > 0).all()


@pytest.mark.slow
def test_a_bad_arms_pulls_stay_under_the_theorems_bound():
    rows = table("gap", 4).query("agent == 'UCB1'")
    # In the clean event an arm is pulled only while Δ ≤ 2r.
    assert (rows["pulls"] <= 8 * math.log(10**5) / rows["gap"] ** 2 + 1).all()
    assert rows["pulls"].iloc[-1] > 100 * rows["pulls"].iloc[0]


@pytest.mark.slow
def test_the_costliest_gap_is_small_but_not_the_smallest():
    for _, rows in table("gap", 4).groupby("agent"):
        regret = rows.set_index("gap")["regret"]
        assert 0.005 < regret.idxmax() < 0.1
        assert regret.max() > 4 * regret[0.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows"), [("worst-case", 16), ("lower-bounds", 55), ("ex2.11", 47)]
)
def test_heavy_figures_draw_with_one_run(name, rows):
    drawn, data = figure(name, runs=1)
    assert_reads_as_a_slide(drawn)
    assert len(data) == rows
    assert "illustration" in drawn.get_supxlabel() or name != "lower-bounds"


def test_the_leaderboard_leaves_out_who_refuses(monkeypatch):
    monkeypatch.setattr(leaderboard, "SUITE", {"Gaussian": leaderboard.SUITE["Gaussian"]})
    monkeypatch.setattr(leaderboard, "sweep", functools.partial(sweep, compiled=False))
    monkeypatch.setattr(leaderboard, "HORIZON", 200)
    entered = set(figure("leaderboard", runs=2)[1]["agent"])
    assert len(entered) == 19
    assert not entered & {"BetaThompson", "Exp3", "Zooming", "OFUL", "Delayed"}


def test_the_leaderboard_names_winners_and_omits_who_refuses_everything(monkeypatch):
    class Picky(agents.Greedy):
        def reset(self, task):
            raise ValueError("too large")

    entered = [agents.BetaThompson, agents.MOSS, Picky, agents.Random]
    monkeypatch.setattr(leaderboard, "shipped_agents", lambda: entered)
    monkeypatch.setattr(leaderboard, "sweep", functools.partial(sweep, compiled=False))
    monkeypatch.setattr(leaderboard, "HORIZON", 100)
    drawn, rows = figure("leaderboard", runs=1)
    assert rows.groupby("agent").size().to_dict() == {"BetaThompson": 7, "MOSS": 11, "Random": 11}
    winners = [own["agent"][own["regret"].idxmin()] for _, own in rows.groupby("task", sort=False)]
    assert [text.get_text() for text in drawn.axes[1].texts[::2]] == winners
    assert_reads_as_a_slide(drawn)


def assert_reads_as_a_slide(drawn):
    FigureCanvasAgg(drawn).draw()  # an earlier test may have closed it
    assert drawn.get_figwidth() / drawn.get_figheight() == 16 / 9
    assert min(text.get_size() for text in drawn.findobj(Text) if text.get_text()) >= 12
    for part in *drawn.texts, *drawn.legends, *drawn.axes:
        assert all(drawn.bbox.padded(1).contains(*xy) for xy in part.get_tightbbox().corners())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "runs"),
    [
        *((name, None) for name in ("2.3", "2.4", "2.5", "2.6", "ex2.5", "associative")),
        *((name, 1) for name in ("explore-first", "arms", "lipschitz")),
        ("dimensions", 2),
        ("discretization", 4),
        ("gap", 4),
    ],
)
def test_compiled_figures_fit_a_slide(name, runs):
    assert_reads_as_a_slide(drawing(name, runs)[0])


@pytest.mark.parametrize(
    ("name", "runs"), [("2.1", None), ("2.2", None), ("step-sizes", None), ("confidence", 20)]
)
def test_figures_fit_a_slide(name, runs):
    assert_reads_as_a_slide(drawing(name, runs)[0])


@pytest.mark.usefixtures("step_loop")
@pytest.mark.parametrize(
    "name", ["2.4", "2.5", "associative", "gradient", "posteriors", "ucb-bounds"]
)
def test_figures_of_one_run_fit_a_slide(name):
    assert_reads_as_a_slide(drawing(name, 1)[0])


@pytest.mark.slow
def test_an_agent_keeps_its_colour_and_shares_it_with_no_other():
    def lines(name, runs=None):
        own = drawing(name, runs)[0].axes[0].lines
        return {line.get_label(): to_hex(line.get_color()) for line in own}

    assert (
        lines("2.2")["ε = 0.1"] == lines("2.4")["ε-greedy, ε = 0.1"] == lines("2.6")["ε-greedy: ε"]
    )
    assert lines("2.4")["UCB, c = 2"] == lines("2.6")["UCB: c"] != lines("2.6")["ε-greedy: ε"]
    assert lines("gap", 4)["successive elimination"] == lines("confidence", 20)["estimate"]
    for name in "2.2", "2.3", "2.5", "ex2.5", "associative":
        assert len(set(lines(name).values())) == len(lines(name))


def test_the_table_of_colours():
    assert len(set(colours.OF_CLASS.values())) == len(colours.OF_CLASS)
    assert [repr(eval(form, vars(agents))) for form in colours.OF_FORM] == list(colours.OF_FORM)


def test_names_and_seeds():
    assert len(lessons()) == 24
    first, again, other = (figure("2.2", runs=5, seed=seed)[1] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    with pytest.raises(ValueError, match="Did you mean 'worst-case'"):
        figure("worstcase")


def test_bounds_on_paper():
    log = math.log(1000)
    assert bounds.confidence_radius([2, 8], 1000) == pytest.approx([log**0.5, log**0.5 / 2])
    assert bounds.nonadaptive_rate(8, 1000) == pytest.approx(200 * log ** (1 / 3))
    assert bounds.adaptive_rate(10, 1000) == pytest.approx(100 * log**0.5)
    assert bounds.gap_rate([0.75, 0.75, 0.5, 0.25], 1000) == pytest.approx(6 * log)
    assert bounds.nonadaptive_instance_lower_rate(100, 0.75) == pytest.approx(10)
    assert bounds.discretization_rate(10, 1000, 2) == pytest.approx(200 + 100 * log**0.5)
    assert bounds.lipschitz_rate(1000, 8) == pytest.approx(200 * log ** (1 / 3))
    assert bounds.lai_robbins_constant([0.9, 0.8]) == pytest.approx(2.252, abs=5e-4)
    assert bounds.lai_robbins_constant([1, 0.5]) == 0
    with pytest.raises(ValueError, match=r"in \[0, 1\]"):
        bounds.lai_robbins_constant([2, 1])
    for name in bounds.__all__:
        assert any(
            word in " ".join(getattr(bounds, name).__doc__.split())
            for word in ("Only a rate", "constant")
        )


@pytest.mark.usefixtures("step_loop")
def test_a_figures_band_is_students_interval():
    drawn, table = figure("2.3", runs=3)
    row = table.iloc[-1]
    points = drawn.axes[0].collections[-1].get_paths()[0].vertices
    reach = points[:, 1] - np.interp(points[:, 0], *drawn.axes[0].lines[-1].get_data())
    errors = table.loc[table["agent"] == row["agent"], "optimal_se"]
    assert reach.max() == pytest.approx(4.302653 * errors.max())  # t with 2 degrees of freedom
