"""What a page holds, against `play`. test_page_in_browser.py looks at what it shows."""

import base64
import copy
import dataclasses
import gzip
import importlib
import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_bandits import agents as a
from gym_bandits import play
from gym_bandits.cli import app
from gym_bandits.envs import HistoryObservation
from gym_bandits.lessons import page
from gym_bandits.lessons.pages.game_recorder import ScriptedAgent
from gym_bandits.lessons.pages.lecture import sections
from gym_bandits.problems import Problem
from tests.support import AGENT_CLASSES, ALL_ENVS, IDS, make, new_agent, suits

ROUNDING = 1e-6  # rewards, regrets and means are kept to six decimals or more
BELIEVED = 5.01e-4  # and beliefs to three or more


def held(html):
    listed = json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])
    return {p["title"]: json.loads(gzip.decompress(base64.b64decode(p["data"]))) for p in listed}


def recorded(env, agents=None, *, horizon=12, games=1, seed=3):
    (problem,) = held(page(env, agents, horizon=horizon, games=games, seed=seed).html).values()
    return problem


def only_run(env, agent, **more):
    return recorded(env, [agent], **more)["games"][0]["runs"][0]


def row(table, t):
    return np.array(table[min(t, len(table) - 1)], float)


def assert_as_played(run, env, agent, game=0):
    played = play(env, copy.deepcopy(agent), horizon=len(run["actions"]), seed=3, run=game)
    for name in "actions", "rewards", "regrets":
        np.testing.assert_allclose(run[name], getattr(played, name), 0, ROUNDING, err_msg=name)


class Tiring(Problem):
    def reset(self, rng):
        self.appeal = rng.random(3)

    def means(self):
        return self.appeal

    def advance(self, action, reward, rng):
        self.appeal[action] *= 0.9


class Wasteful(Tiring):
    """Each arm uses up another amount of luck."""

    def reward(self, action, rng):
        return self.appeal[action] + rng.normal(size=action + 1).mean()

    def advance(self, action, reward, rng):
        pass


class Hill(Problem):
    def reset(self, rng):
        self.top = rng.random()

    def mean(self, x):
        return 1 - abs(x - self.top)

    def best(self):
        return 1.0


def custom(problem):
    return gym.make("CustomBandit-v0", problem=problem)


@pytest.mark.parametrize("case", [*ALL_ENVS, "hill"])
def test_agents_and_any_player_get_plays_numbers(case):
    env = custom(Hill()) if case == "hill" else make(case)
    (section,) = sections(env, None, 8)
    problem = recorded(env, horizon=8, games=2)
    game = problem["games"][1]
    assert (problem["obstacle"], problem["sameLuck"]) == (None, True)
    for run, agent in zip(game["runs"], section.agents.values(), strict=True):
        assert_as_played(run, env, agent, game=1)

    picks = np.random.default_rng(1).integers(problem["arms"] or 101, size=8).tolist()
    mine = {"actions": picks if problem["arms"] else [i / 100 for i in picks]}
    mine["rewards"] = [row(game["pays"], t)[i] for t, i in enumerate(picks)]
    mine["regrets"] = [row(game["regrets"], t)[i] for t, i in enumerate(picks)]
    player = ScriptedAgent(mine["actions"])
    player.continuous = not problem["arms"]
    assert_as_played(mine, env, player, game=1)
    if problem["arms"] and not problem["hindsight"]:
        gaps = [row(game["means"], t).max() - row(game["means"], t)[i] for t, i in enumerate(picks)]
        np.testing.assert_allclose(gaps, mine["regrets"], 0, 2 * ROUNDING)


@pytest.mark.parametrize("name", [name for name in IDS if name not in ("Sleeping-v0", "Slate-v0")])
def test_every_id_can_be_played(name):
    assert recorded(name, horizon=3)["obstacle"] is None


class Revealing(Problem):
    def reset(self, rng):
        pass

    def means(self):
        return [0.0, 1.0]

    def reward(self, action, rng):
        return float(action)

    def feedback(self):
        return [0.0, 1.0]


@pytest.mark.parametrize(
    ("name", "arguments", "what"),
    [
        ("Sleeping-v0", {}, "unavailable arms"),
        ("Slate-v0", {}, "a slate of 3 of 10 arms"),
        ("Lipschitz-v0", {"dimensions": 2}, "a point in 2 dimensions"),
        ("CustomBandit-v0", {"problem": Revealing()}, "feedback"),
    ],
)
def test_the_page_says_what_it_cannot_show(name, arguments, what):
    with pytest.raises(ValueError, match=f"The page cannot show .*{what}.*Use compare"):
        page(gym.make(name, **arguments))


def test_masked_plays_on_a_page_where_every_arm_is_available():
    env, agent = make("bernoulli"), a.Masked(a.BetaThompson())
    assert_as_played(only_run(env, agent), env, agent)


@pytest.mark.parametrize("cls", AGENT_CLASSES, ids=lambda cls: cls.__name__)
def test_every_agent_plays_as_unwatched_and_its_beliefs_explain_its_choice(cls):
    envs = (make(case, max_episode_steps=16) for case in ("shuffled", "contexts", "linear", "tent"))
    env = next(env for env in envs if suits(cls, env))
    run = only_run(env, new_agent(cls), horizon=16)
    assert_as_played(run, env, new_agent(cls))
    assert run["layers"] or cls is a.Random
    for t, (action, why) in enumerate(zip(run["actions"], run["why"], strict=True)):
        layers = {name: row(rows, t) for name, rows in run["layers"].items() if rows[t:] != [None]}
        assert "does not know" not in why
        if places := [layers[name] for name in ("point", "bin") if name in layers]:
            action = np.abs(places[0] - action).argmin()
        else:
            assert f"arm {action:.0f}" in why.lower()
        first_claim = why.partition(". ")[0]
        for words, name in [
            ("highest upper bound", "upper"),
            ("highest draw", "draw"),
            ("highest estimate", "estimate"),
            ("highest of its scores", "scores"),
        ]:
            if words in first_claim:
                assert layers[name][int(action)] == layers[name].max()
        if "had not been tried" in why:
            assert layers["count"][int(action)] == 0


def test_beliefs_are_those_before_the_pull():
    run = only_run(make("gaussian"), a.UCB(c=2), horizon=30)
    actions, rewards = np.array(run["actions"][:29]), np.array(run["rewards"][:29])
    counts = np.array([(actions == arm).sum() for arm in range(10)])
    averages = np.array([rewards[actions == arm].mean() for arm in range(10)])
    assert run["layers"]["count"][29] == counts.tolist()
    np.testing.assert_allclose(run["layers"]["estimate"][29], averages, 0, BELIEVED)
    bounds = averages + 2 * np.sqrt(np.log(30) / counts)
    np.testing.assert_allclose(run["layers"]["upper"][29], bounds, 0, BELIEVED)


def test_exploring_is_told_from_exploiting_even_on_the_same_arm():
    env = gym.make("KArmed-v0", means=[0, 1], noise=0)
    run = only_run(env, a.EpsilonGreedy(0.5), horizon=400)
    explored = np.array(["explored" in why for why in run["why"]])
    assert abs(explored.sum() - 200) < 40  # four standard deviations of Binomial(400, ½)
    assert explored[50:][np.array(run["actions"][50:]) == 0].all()


class Contrary(a.UCB):
    def act(self, obs, rng):
        return int(self.values.argmin())


class Cautious(a.IndexAgent):
    def index(self, arm):
        return self.values[arm] - np.random.random()  # noqa: NPY002


class Forgetful(a.Agent):
    """Asking it for its scores changes it."""

    def reset(self, task):
        self.asked, self.values = 0, "no numbers"

    def scores(self, obs):
        self.asked += 1
        return [0, 1, 0, 0]

    def act(self, obs, rng):
        return 1 + self.asked


class Undecided(a.Agent):
    values = (0, 0, 0, 0)

    def act(self, obs, rng):
        return 1


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (Contrary(), "although arm"),
        (Cautious(), "had the highest index"),
        (Forgetful(), "It chose arm 1, which had the highest of its scores, 1.00."),
        (Undecided(), "It chose arm 1, one of 4 arms tied for the highest of its values, 0.00."),
        (ScriptedAgent([0] * 12), "rule. To have its estimates drawn, name them self.values"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_students_agent_is_undisturbed_and_gets_no_reason_of_its_parents(agent, reason):
    run = only_run(make("shuffled"), agent)
    assert_as_played(run, make("shuffled"), agent)
    assert reason in run["why"][-1]


def test_means_that_follow_the_pulls_can_only_be_watched():
    problem = recorded(custom(Tiring()), [a.UCB()])
    (game,) = problem["games"]
    (run,) = game["runs"]
    assert "depend on earlier pulls" in problem["obstacle"]
    assert "pays" not in game
    counts = np.bincount(np.array(run["actions"][:11], int), minlength=3)
    tired = row(run["means"], 0) * 0.9**counts
    np.testing.assert_allclose(run["means"][11], tired, 0, 2 * ROUNDING)


def test_the_same_luck_is_not_claimed_where_arms_use_it_up_differently():
    problem = recorded(custom(Wasteful()), [a.UCB()])
    assert (problem["obstacle"], problem["sameLuck"]) == (None, False)


def test_a_memory_of_pulls_is_neither_features_nor_shown_to_the_player():
    problem = recorded(HistoryObservation(make("bernoulli")))
    (game,) = problem["games"]
    assert (problem["obstacle"], game["seen"]) == (None, [None])
    assert problem["agents"][0]["name"] == "Thompson sampling"
    assert len(game["runs"][0]["seen"]) == 12
    assert "what you would see" in recorded(HistoryObservation(make("drifting")))["obstacle"]


class Weather(Tiring):
    observation_space = gym.spaces.MultiDiscrete([2, 2])

    def observe(self):
        return np.array([0, 1])


def test_an_observation_that_linear_agents_refuse_gets_the_others():
    assert recorded(custom(Weather()))["agents"][0]["name"] == "UCB, c = 2"


def test_the_default_page_has_every_kind_of_problem_and_belief_and_follows_its_seed():
    html, again, other = (page(horizon=3, games=1, seed=seed).html for seed in (0, 0, 1))
    problems = held(html)
    assert list(problems) == ["Testbed", "Gaps", "Coins", "Drift", "Contexts", "Curve"]
    layers = {n for p in problems.values() for run in p["games"][0]["runs"] for n in run["layers"]}
    assert layers >= {"estimate", "count", "upper", "chance", "alpha", "active", "bin", "reach"}
    assert html == again
    assert held(other) != problems


def test_each_tab_has_runs_of_its_own_and_so_gives_no_other_away():
    problems = held(page(horizon=3, games=2, seed=3).html)
    for place, section in enumerate(sections(None, None, 3)):
        run, agent = (
            problems[section.title]["games"][1]["runs"][0],
            next(iter(section.agents.values())),
        )
        assert_as_played(run, section.env, agent, game=1000 * place + 1)
    testbed, contexts = (
        {mean for game in problems[title]["games"] for means in game["means"] for mean in means}
        for title in ("Testbed", "Contexts")
    )
    assert not testbed & contexts
    alone = held(page(agents=[a.BetaThompson()], horizon=3, games=2, seed=3).html)
    assert alone["Coins"]["games"][1]["means"] == problems["Coins"]["games"][1]["means"]


def test_names_state_c_and_captions_no_default():
    for title in "Drift", "Contexts":
        (section,) = (each for each in sections(None, None, 3) if each.title == title)
        for name, agent in section.agents.items():
            assert "UCB" not in name or name.endswith(f"c = {getattr(agent, 'agent', agent).c:g}")
    assert "default" not in recorded("KArmed-v0", [a.SlidingWindowUCB(5)])["agents"][0]["rule"]


def test_a_page_is_headed_by_its_data_or_its_problems_docstring(tmp_path):
    frame = pd.DataFrame({"old": [0, 1, 0], "new": [1, 1, 0]})
    frame.to_csv(tmp_path / "checkout.csv", index=False)
    for data, title in (tmp_path / "checkout.csv", "checkout.csv"), (frame, "Recorded data"):
        assert list(held(page(gym.make("KArmed-v0", data=data), games=1, horizon=2).html)) == [
            title
        ]
    assert recorded(custom(Wasteful()), [a.UCB()])["about"].startswith(Wasteful.__doc__)

    @dataclasses.dataclass
    class Secret(Tiring):
        best_arm: int = 2

    assert recorded(custom(Secret()), [a.UCB()])["about"].startswith("At each pull")


def test_what_is_no_env_is_told_where_it_belongs():
    for agents in [a.UCB()], {"Mine": a.UCB()}, a.UCB():
        with pytest.raises(TypeError, match="agents="):
            page(agents)
    for call in page, lambda env: play(env, a.UCB()):
        for problem in Tiring(), Tiring:
            with pytest.raises(TypeError, match='"CustomBandit-v0", problem=Tiring'):
                call(problem)


def test_an_agents_error_names_it_and_the_game():
    with pytest.raises((TypeError, ValueError), match=r"game 1 of Testbed, played by Mute: .*None"):
        page(agents={"Fine": a.UCB(), "Mute": ScriptedAgent([None])}, horizon=1, games=1)


def test_agents_alone_meet_the_problems_that_they_can_play():
    assert list(held(page(agents=[a.BetaThompson()], horizon=3, games=1).html)) == ["Coins"]
    with pytest.raises(ValueError, match="OFUL"):
        page(agents=[a.UCB(), a.OFUL()])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games"),
        ({"horizon": 10**6}, "horizon"),
        ({"seed": -1}, "seed"),
        ({"env": "KArmed-v0", "games": 1000, "horizon": 1000}, "too much for a browser"),
        ({"env": "CartPole-v1"}, "true means"),
        ({"env": gym.make("KArmed-v0", n_arms=101)}, "100 arms"),
        ({"env": gym.make("KArmed-v0", max_episode_steps=50)}, "limit of 50"),
        ({"env": gym.wrappers.TransformReward(make("gaussian"), np.negative)}, "TransformReward"),
        ({"env": "KArmed-v0", "agents": [a.BetaThompson()]}, "BetaThompson"),
        ({"env": "Lipschitz-v0", "agents": [a.Discretized(a.UCB(), 999)], "games": 1}, "999"),
    ],
)
def test_refusals_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        page(**arguments)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        "from gym_bandits.agents import Agent\n"
        "class Mine(Agent):\n    def act(self, obs, rng): return 2\n"
    )
    line = "page KArmed-v0 --set n_arms=3 --agent UCB --agent mine.py:Mine --horizon 7 --games 2"
    assert CliRunner().invoke(app, f"{line} --seed 3").stdout == "bandits.html\n"
    written = Path("bandits.html").read_text("utf-8")
    ours, mine = held(written)["KArmed-v0"]["games"][1]["runs"]
    assert_as_played(ours, gym.make("KArmed-v0", n_arms=3, instance_seed=3), a.UCB(), game=1)
    assert mine["actions"] == [2] * 7
    for line, message in [
        ("page --out mine.py", "must end in .html"),
        ("page out.html", "--out out.html"),
        ("page --set n_arms=3", "needs an env"),
        ("page KArmed-v0 --set n_arms=2 --agent mine.py:Mine", "2"),
    ]:
        result = CliRunner().invoke(app, line)
        assert (result.exit_code, message in result.stderr) == (1, True)
    assert Path("bandits.html").read_text("utf-8") == written


def test_the_command_records_the_same_page_in_parallel(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.import_module("gym_bandits.cli.page"), "MIN_PARALLEL_PULLS", 1)
    out = tmp_path / "page.html"
    line = "page --games 1 --horizon 3 --seed 0 --out"
    CliRunner().invoke(app, [*line.split(), str(out)])
    assert out.read_text("utf-8") == page(horizon=3, games=1, seed=0).html


@pytest.mark.parametrize("env", ["", "KArmed-v0", "Linear-v0"])
def test_each_page_has_fresh_means_and_its_printed_seed_makes_it_again(env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def made(more=""):
        result = CliRunner().invoke(app, f"page {env} --agent Random --games 1 --horizon 2 {more}")
        return result.stdout, Path("bandits.html").read_text("utf-8")

    (printed, lecture), (_, homework) = made(), made()
    first, second = (next(iter(held(html).values())) for html in (lecture, homework))
    assert first["games"][0]["means"] != second["games"][0]["means"]
    assert made(re.search(r"--seed \d+", printed)[0])[1] == lecture


def test_python_draws_a_seed_too_and_leaves_a_chosen_instance(tmp_path):
    first, second = (page("KArmed-v0", [a.Random()], games=1, horizon=2) for _ in range(2))
    assert first.seed != second.seed
    assert str(first.seed) in repr(first)
    assert page("KArmed-v0", [a.Random()], games=1, horizon=2, seed=first.seed).html == first.html
    env, out = gym.make("KArmed-v0", instance_seed=5), tmp_path / "page.html"
    line = "page KArmed-v0 --set instance_seed=5 --agent Random --games 1 --horizon 2 --out"
    CliRunner().invoke(app, [*line.split(), str(out)])
    for problem in held(out.read_text("utf-8"))["KArmed-v0"], recorded(env, [a.Random()]):
        np.testing.assert_allclose(
            problem["games"][0]["means"][0], env.unwrapped.means, 0, ROUNDING
        )


def test_the_default_agents_choose_alike_in_cents_and_in_euros():
    def actions(unit):
        env = gym.make("KArmed-v0", means=np.array([1, 4, 2]) * unit, noise=unit)
        return [run["actions"] for run in recorded(env, horizon=30)["games"][0]["runs"]]

    assert actions(1) == actions(128)


@pytest.mark.parametrize(
    ("name", "arguments", "shared"),
    [
        ("KArmed-v0", {}, "means"),
        ("KArmed-v0", {"resample": True}, None),
        ("Linear-v0", {}, "parameters"),
        ("Linear-v0", {"resample": True}, None),
        ("Contextual-v0", {}, "parameters"),
        ("Nonstationary-v0", {}, None),
        ("Nonstationary-v0", {"means": [0, 5]}, "parameters"),
    ],
)
def test_it_notes_what_one_game_gives_away_of_the_others(name, arguments, shared):
    assert recorded(gym.make(name, **arguments), [a.Random()], games=2)["shared"] == shared
