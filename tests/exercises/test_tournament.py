"""`tournament`: the same luck for all, an honest ranking, and entries that cost only themselves."""

import re

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from gym_bandits import agents, compare
from gym_bandits.envs import HistoryObservation, inspection
from gym_bandits.exercises.ranking import ON_SLIDE, Ranking, Standing, hold
from gym_bandits.exercises.running import run_checks
from gym_bandits.exercises.tournament import Tournament
from gym_bandits.exercises.verdict import Verdict
from gym_bandits.problems import Problem
from tests.exercises.solutions.kit import command, refusal, rows, save
from tests.support import ENVS, make

ENTRY = """
from gym_bandits.agents import Agent

class Mine(Agent):
    def act(self, obs, rng):
        {}
"""
COPY = "from gym_bandits.agents import UCB1\nclass Mine(UCB1): pass"


def enter(folder, source, name="agent.py"):
    return save(folder, 0, source, name)


def tournament_on(case):
    return Tournament(*inspection.env_and_task(make(case), 5), 2, 0)


def verdict_on(tournament, folder, source):
    enter(folder, source)
    return run_checks([tournament.entry(folder)], 2, 1024)[0]


def played(name, regrets):
    return Standing(name, False, Verdict("passed", totals=[[0, each, np.nan] for each in regrets]))


def test_a_class_is_ranked_and_bad_entries_cost_only_themselves(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "ranking.csv"
    entries = {
        "=best $\\x$": ENTRY.format("print('noise'); return 2"),
        "copy": COPY,
        "crash": ENTRY.format("import os; os.abort()"),
        "hang": ENTRY.format("while True: pass"),
    }
    for name, source in entries.items():
        enter(folder / name, source)
    (folder / "absent").mkdir()
    options = (
        "--set",
        "means=[0,1,2]",
        "--set",
        "resample=False",
        "--runs",
        8,
        "--horizon",
        40,
        "--seconds",
        0.3,
    )
    result = command("tournament", folder, "KArmed-v0", *options, "--seed", 3, "--out", out)
    assert result.exit_code == 0
    assert "noise" not in result.output
    assert "on one instance" in result.stdout
    table = rows(out, "entry")
    best, ours = table["'=best $\\x$"], table[repr(agents.UCB1())]
    assert (best["rank"], best["regret"], best["apart from next"]) == ("1", "0.0", "yes")
    assert [row["by"] for row in table.values()].count("gym-bandits") == 3
    assert (table["copy"]["rank"], table["copy"]["regret"]) == (ours["rank"], ours["regret"])
    assert ours["apart from next"] == "no"
    assert "cannot be told apart" in result.stdout
    env = gym.make("KArmed-v0", means=[0, 1, 2])
    summary = compare(env, [agents.UCB1()], runs=8, horizon=40, seed=3, compiled=False).summary()
    for column in "regret", "regret_low", "regret_high":
        assert float(ours[column]) == pytest.approx(summary[column].item())
    for name, status, words in [
        ("crash", "failed", "stopped abruptly"),
        ("hang", "failed", "endless loop"),
        ("absent", "not started", "agent.py is missing"),
    ]:
        assert (table[name]["rank"], table[name]["status"]) == ("", status)
        assert words in table[name]["feedback"]
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_neighbours_are_compared_run_by_run():
    luck, jitter = np.arange(10.0) * 10, np.array([1, -1] * 5)
    a, b, c = luck, luck + 1 + jitter / 10, luck + 1.2 - jitter
    ranking = Ranking([played("c", c), played("a", a), played("b", b)], "")
    assert [(each.name, each.is_close) for each in ranking.ranked] == [
        ("a", False),  # though the intervals all but coincide
        ("b", True),
        ("c", False),
    ]
    holm = [2 * stats.ttest_rel(a, b).pvalue, stats.ttest_rel(b, c).pvalue]
    assert [each.p for each in ranking.ranked[:2]] == pytest.approx(holm)
    (ax,) = ranking.slide().axes
    assert [text.get_text().endswith("≈ next") for text in ax.texts] == [False, True, False]


def test_by_default_the_instances_and_the_seed_are_fresh(tmp_path, monkeypatch):
    monkeypatch.setattr("gym_bandits.cli.teaching.save_picture", lambda *_: None)
    (tmp_path / "class" / "a").mkdir(parents=True)

    def held(*options):
        short = "--runs", 2, "--horizon", 5, "--out", tmp_path / "r.csv"
        text = command("tournament", tmp_path / "class", "KArmed-v0", *short, *options).stdout
        assert "resample=True" in text
        return re.search(r"--seed (\d+)", text)[1], rows(tmp_path / "r.csv", "entry")

    (seed, table), (other, _) = held(), held()
    assert seed != other
    assert held("--seed", seed) == (seed, table)


def test_where_pulls_change_the_means_the_ranking_is_by_reward(tmp_path):
    class Overfished(Problem):
        action_space = gym.spaces.Discrete(2)

        def reset(self, rng):
            self.stock = 1.0

        def means(self):
            return np.array([1, 0.9]) * self.stock

        def advance(self, action, reward, rng):
            self.stock *= 0.5 if action == 0 else 1

    for arm in "01":  # arm 0 has no regret, but earns far less
        enter(tmp_path / arm, ENTRY.format(f"return {arm}"))
    env = gym.make("CustomBandit-v0", problem=Overfished(), noise=0)
    ranking = hold([tmp_path / "0", tmp_path / "1"], env, 2, 20, 0, 2, 1024, None)
    assert (ranking.measure, ranking.ranked[0].name) == ("reward", "1")
    assert ranking.ranked[0].mean == pytest.approx(18)


def test_one_instance_must_be_asked_for(tmp_path):
    enter(tmp_path / "class" / "a", COPY)
    options = "--set", "peak=0.3", "--out", tmp_path / "r.csv"
    assert "resample=False" in refusal("tournament", tmp_path / "class", "Lipschitz-v0", *options)


def test_neither_the_env_nor_the_seed_is_in_an_entrys_process(tmp_path):
    search = """import gc, gymnasium
        for each in gc.get_objects():
            assert not issubclass(type(each), gymnasium.Env)
            assert type(each).__name__ != "Tournament"
        return 0"""
    assert verdict_on(tournament_on("bernoulli"), tmp_path, ENTRY.format(search)).status == "passed"


@pytest.mark.parametrize(
    "message", ["{'status': 'passed', 'totals': [[9, 0], [9, 0]]}", "[-1]", "[{}]"]
)
def test_the_referee_does_not_take_an_entrys_word(tmp_path, message):
    forge = f"import sys; sys._getframe(1).f_locals['work'].send({message}); return 0"
    verdict = verdict_on(tournament_on("bernoulli"), tmp_path, ENTRY.format(forge))
    assert (verdict.status, verdict.totals) == ("failed", None)


def test_an_entrys_runs_are_independent_and_repeatable(tmp_path):
    source = """
import numpy as np
from gym_bandits.agents import Agent
class Mine(Agent):
    pulls = [0]
    def reset(self, task):
        assert self.pulls == [0]
        self.own = np.random.default_rng()
    def act(self, obs, rng):
        self.pulls[0] += 1
        return self.own.integers(10)
"""
    tournament = Tournament(*inspection.env_and_task("KArmed-v0", 20), 2, 0)
    first, again = (verdict_on(tournament, tmp_path, source) for _ in range(2))
    assert first.status == "passed", first
    np.testing.assert_equal(first.totals, again.totals)
    assert first.totals[0][1] != first.totals[1][1]


def test_only_what_an_entry_needs_is_run(tmp_path):
    source = f"from absent import Plot\n{COPY}\nMine().train(1 / 0)"
    assert verdict_on(tournament_on("bernoulli"), tmp_path, source).status == "passed"


def test_the_slide_of_a_large_class_keeps_the_leaders_and_our_agents():
    standings = [played(f"student-{i}", [i, i + 1]) for i in range(40)]
    standings[-1].is_ours = True
    (ax,) = Ranking(standings, "").slide().axes
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert (len(names), names[0], names[-1]) == (ON_SLIDE + 1, "1. student-0", "40. student-39")


@pytest.mark.parametrize("case", ENVS)
def test_three_of_our_agents_suit_every_problem(case):
    tournament = tournament_on(case)
    totals = [tournament.totals(agent, 0) for agent in tournament.yardsticks().values()]
    assert np.shape(totals) == (3, 3)
    assert np.isfinite(np.array(totals)[:, :2]).all()


@pytest.mark.parametrize(
    ("name", "arguments", "adapter"),
    [
        ("Sleeping-v0", {}, "Masked"),
        ("Slate-v0", {}, "TopK"),
        ("Lipschitz-v0", {"dimensions": 2}, "Discretized"),
    ],
)
def test_entries_play_other_actions_through_an_adapter(tmp_path, name, arguments, adapter):
    tournament = Tournament(*inspection.env_and_task(gym.make(name, **arguments), 15), 2, 0)
    (ours,) = (a for n, a in tournament.yardsticks().items() if f"{adapter}(agent=UCB1" in n)
    verdict = verdict_on(tournament, tmp_path, COPY)
    np.testing.assert_equal(verdict.totals, [tournament.totals(ours, run) for run in range(2)])


def test_an_entry_that_ignores_masks_is_told_why(tmp_path):
    tournament = Tournament(*inspection.env_and_task("Sleeping-v0", 5), 2, 0)
    verdict = verdict_on(tournament, tmp_path, ENTRY.format("return 0"))
    assert (verdict.status, "parameter named mask" in verdict.line()) == ("failed", True), verdict


def test_random_is_the_yardstick_where_no_learner_of_ours_can_play():
    class Subsets(Problem):
        action_space = gym.spaces.MultiBinary(3)

        def reset(self, rng):
            pass

        def mean(self, action):
            return float(sum(action))

        def best(self):
            return 3.0

    env = gym.make("CustomBandit-v0", problem=Subsets())
    tournament = Tournament(*inspection.env_and_task(env, 5), 2, 0)
    ((name, agent),) = tournament.yardsticks().items()
    assert name == "Random()"
    assert 0 < tournament.totals(agent, 0)[1] < 15


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_memory_of_pulls_is_not_taken_for_features(wrapped):
    history = HistoryObservation(gym.make("KArmed-v0", rewards="bernoulli"))
    tournament = Tournament(
        *inspection.env_and_task(history if wrapped else "MetaBandit-v0", 5), 2, 0
    )
    kinds = [type(agent).__name__ for agent in tournament.yardsticks().values()]
    assert kinds == ["EpsilonGreedy", "UCB1", "BetaThompson"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("from gym_bandits.agents import UCB", "none of your own"),
        (COPY + "\nclass Other(UCB1): pass", "Mine, Other"),
        (COPY.replace("pass", "\n def __init__(self, c): pass"), "a default"),
        (ENTRY.format("return 99"), "99"),
        (ENTRY.format("return 1 / 0"), "agent.py, line 6"),
    ],
)
def test_an_entry_that_cannot_play_is_told_why(tmp_path, source, words):
    verdict = verdict_on(tournament_on("bernoulli"), tmp_path, source)
    assert (verdict.status, words in verdict.line()) == ("failed", True), verdict


@pytest.mark.parametrize("name", ["Agent.PY", "agent (1).py", "work/name_123_agent-2.py"])
def test_a_renamed_entry_is_found(tmp_path, name):
    enter(tmp_path, "", "agents_i_tried.py")
    path = enter(tmp_path, COPY, name)
    assert tournament_on("bernoulli").entry(tmp_path).path == path


def test_a_bad_argument_is_refused_before_any_play(tmp_path, monkeypatch):
    enter(tmp_path / "class" / "a", COPY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(Tournament, "totals")
    assert "KArmed" in refusal("tournament", "class", "KArmd-v0")
    assert "end in .csv" in refusal("tournament", "class", "KArmed-v0", "--out", "ranking.xlsx")
    assert "no folder" in refusal("tournament", "class", "KArmed-v0", "--plot", "missing/a.png")
