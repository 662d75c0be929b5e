"""Masks, feedback and actions that are arrays, on our envs and on a user's problem."""

import copy
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiBinary, MultiDiscrete
from gymnasium.vector import AutoresetMode

from gym_bandits.envs import HistoryObservation
from gym_bandits.envs.inspection import is_plain, resamples
from gym_bandits.experiments.execution.fingerprint import Fingerprint
from gym_bandits.problems import Problem
from tests.envs.test_contract import rollout, strictly_checked
from tests.envs.test_vector import as_paid


class Stock(Problem):
    """An arm sells out after two pulls, and the last arm never does."""

    def reset(self, rng):
        self.left = np.array([2, 2, 10**6])

    def means(self):
        return [0.75, 0.5, 0.25]

    def action_mask(self):
        return self.left > 0

    def advance(self, action, reward, rng):
        self.left[action] -= 1


class Neighbours(Problem):
    """A pull also reveals the next arm."""

    reward_range = (0, 1)

    def reset(self, rng):
        self.seen = np.full(3, np.nan)

    def means(self):
        return [0.5, 0.5, 0.5]

    def reward(self, action, rng):
        self.seen[:] = rng.random(3)
        self.seen[action - 1] = np.nan
        return self.seen[action]

    def feedback(self):
        return self.seen

    def advance(self, action, reward, rng):
        self.seen[:] = 7  # feedback was read before this


class Dose(Problem):
    action_space = Box(np.float32([-2, 0]), np.float32([2, 0.7]))
    lipschitz = 4

    def reset(self, rng):
        pass

    def mean(self, action):
        return -abs(action[0] - 1) - abs(action[1] - 0.5)

    def best(self):
        return 0.0


class Switches(Dose):
    action_space = MultiBinary(3)

    def mean(self, action):
        return action.sum() - 3.0


class Dials(Switches):
    action_space = MultiDiscrete([2, 3], start=[-1, 1])


class Team(Dose):
    action_space = MultiDiscrete([3, 3])
    reward_range = (0, 1)

    def mean(self, action):
        return float(len(set(action.tolist())))

    def best(self):
        return 2.0

    def reward(self, action, rng):
        self.chosen = action
        return self.mean(action)

    def feedback(self):
        return [1 if arm in self.chosen else np.nan for arm in range(3)]


OURS = {
    "sleeping": ("Sleeping-v0", {"awake": 0.2, "n_arms": 4, "resample": True}),
    "own chances": (
        "Sleeping-v0",
        {"means": [1, 2, 3], "awake": [0.9, 0.5, 0], "noise": [0, 1, 2], "resample": True},
    ),
    "slate": ("Slate-v0", {"resample": True}),
    "cascade": ("Slate-v0", {"means": [0.1, 0.5, 0.5, 0.8], "slots": 2, "clicks": "cascade"}),
    "cube": ("Lipschitz-v0", {"dimensions": 3, "resample": True}),
}
CASES = OURS | {
    cls.__name__: ("CustomBandit-v0", {"problem": cls()})
    for cls in (Stock, Neighbours, Dose, Switches, Dials, Team)
}
every_case = pytest.mark.parametrize("case", CASES)


def make(case, **more):
    return gym.make(CASES[case][0], **CASES[case][1] | more)


def custom(base, **members):
    """The env of a problem that differs from `base` in these members."""
    return gym.make("CustomBandit-v0", problem=type("Mine", (base,), members)())


@every_case
def test_gymnasiums_checker(case):
    if case == "Dose":
        with pytest.warns(UserWarning, match="symmetric and normalized"):
            gym.utils.env_checker.check_env(make(case).unwrapped, skip_render_check=True)
    else:
        strictly_checked(make(case).unwrapped)


@every_case
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(case, clone):
    env = HistoryObservation(make(case, render_mode="ansi"), length=2)
    env.reset(seed=3)
    assert env.render().startswith("No pull yet")
    rollout(env, 5)
    twin = clone(env)
    np.testing.assert_equal(rollout(twin, 10), rollout(env, 10))
    assert twin.render() == env.render()
    assert env.render().startswith("Pull 15: ")


def assert_vector_equals_sync(case, mode, compiled):
    name, arguments = CASES[case]
    arguments = arguments | {"max_episode_steps": 4, "render_mode": "ansi"}
    native = gym.make_vec(name, 3, autoreset_mode=mode, compiled=compiled, **arguments)
    sync = gym.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **arguments)
    np.testing.assert_equal(native.reset(seed=0), sync.reset(seed=0))
    native.action_space.seed(0)
    for t in range(11):
        actions = native.action_space.sample()
        got, expected = native.step(actions), as_paid(sync.step(actions))
        np.testing.assert_equal(got, expected)
        assert all(
            np.asarray(v).dtype == np.asarray(expected[4][k]).dtype for k, v in got[4].items()
        )
        if t == 1:
            ours, theirs = (
                envs.reset(options={"reset_mask": np.array([True, False, False])})
                for envs in (native, sync)
            )
            np.testing.assert_equal(ours, theirs)
    assert native.render() == sync.render()
    np.testing.assert_equal(copy.deepcopy(native).step(actions), as_paid(sync.step(actions)))
    return native


@every_case
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_env_equals_a_sync_one(case, mode):
    assert_vector_equals_sync(case, mode, compiled=False)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["own chances", "cascade", "cube", "Stock", "Neighbours"])
def test_so_does_the_compiled_one(case):
    assert assert_vector_equals_sync(case, AutoresetMode.SAME_STEP, compiled=True)._batch._native


def test_a_vector_env_names_the_env_with_a_wrong_slate():
    envs = gym.make_vec("Slate-v0", 2, compiled=False)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"In env 1: .* got \[0, 1, 10\]"):
        envs.step([[0, 1, 2], [0, 1, 10]])
    with pytest.raises(ValueError, match=r"shape \(2, 3\), got \(2,\)"):
        envs.step([0, 1])
    with pytest.raises(TypeError, match="Leave out compiled=True"):
        gym.make_vec("CustomBandit-v0", 2, problem=Dose(), compiled=True)


@pytest.mark.parametrize("case", OURS)
def test_our_draws_do_not_depend_on_the_actions(case):
    first, second = make(case), make(case)
    for seed, env in enumerate((first, second)):
        env.reset(seed=0)
        rollout(env, 30, seed)
    assert first.np_random.bit_generator.state == second.np_random.bit_generator.state
    assert is_plain(first)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Sleeping-v0", {"awake": 0.6, "noise": 2, "rewards": "student", "instance_seed": 1}),
        ("Slate-v0", {"slots": 2, "clicks": "cascade", "n_arms": 9, "instance_seed": 1}),
        ("Lipschitz-v0", {"dimensions": 3, "lipschitz": 2, "shape": "bump", "instance_seed": 1}),
    ],
)
def test_a_checkpoint_knows_every_setting_and_ignores_use(name, settings):
    base = {"dimensions": 2} if name == "Lipschitz-v0" else {}
    changes = [{}, {"resample": True}, *({key: value} for key, value in settings.items())]
    envs = [gym.make(name, **base | change) for change in changes]
    digests = [Fingerprint().of_env(env) for env in envs]
    assert len(set(digests)) == len(digests)
    assert [resamples(env) for env in envs[:2]] == [False, True]
    for env, digest in zip(envs[:2], digests, strict=False):
        env.reset(seed=5)
        for _ in range(3):
            env.step(copy.deepcopy(env.action_space).sample())
        assert Fingerprint().of_env(env) == digest


def test_sleeping_arms_are_those_of_k_armed():
    for arguments in {"instance_seed": 3}, {"rewards": "bernoulli"}:
        sleeping, plain = (gym.make(n, **arguments).unwrapped for n in ("Sleeping-v0", "KArmed-v0"))
        assert sleeping.means.tolist() == plain.means.tolist()
        assert (sleeping.reward_range, sleeping.task_facts()) == (
            plain.reward_range,
            plain.task_facts(),
        )


def test_regret_is_against_the_best_available_arm():
    env = gym.make("Sleeping-v0", awake=0.3, noise=0)
    mask, means = env.reset(seed=0)[1]["action_mask"], env.unwrapped.means
    for arm in list(range(10)) * 5:
        available = env.unwrapped.action_masks()
        assert (mask.dtype, available.dtype, mask.tolist()) == (np.int8, bool, available.tolist())
        _, reward, _, _, info = env.step(arm)
        assert reward == (means[arm] if mask[arm] else means[available].min())
        assert info["regret"] == means[available].max() - reward
        mask = info["action_mask"]


def test_arms_wake_at_their_rates():
    env = gym.make("Sleeping-v0", awake=[0.5, 0.2, 0])
    env.reset(seed=0)
    masks = [env.step(0)[4]["action_mask"] for _ in range(2000)]
    expected = np.array([0.5, 0.2, 0]) + 0.5 * 0.8 / 3
    # Four standard errors of a share, which are at most 0.5 / √n.
    np.testing.assert_allclose(np.mean(masks, axis=0), expected, atol=4 * 0.5 / 2000**0.5)


def test_an_arm_keeps_its_chance_when_shuffled():
    env = gym.make("Sleeping-v0", means=[1, 2, 3], awake=[0, 1, 0], resample=True)
    arms = set()
    for seed in range(10):
        arms.add(arm := env.reset(seed=seed)[1]["action_mask"].argmax())
        assert env.unwrapped.means[arm] == 2
    assert len(arms) > 1


def test_the_problem_receives_the_worst_available_arm_for_an_unavailable_one():
    env = make("Stock")
    env.reset(seed=0)
    assert [env.step(0)[4]["regret"] for _ in range(3)] == [0, 0, 0.25]
    assert env.unwrapped.problem.left.tolist() == [0, 2, 10**6 - 1]
    assert not hasattr(make("Neighbours").unwrapped, "action_masks")


@pytest.mark.parametrize("clicks", ["independent", "cascade"])
def test_a_slates_regret_is_exact_and_zero_in_any_best_order(clicks):
    env = gym.make("Slate-v0", n_arms=1000, slots=8, clicks=clicks)
    few = gym.make("Slate-v0", means=[0.1, 0.3, 0.7, 0.05, 0.3, 0.11], slots=4, clicks=clicks)
    few.reset(seed=0)
    assert {few.step(s)[4]["regret"] for s in itertools.permutations([1, 2, 4, 5])} == {0}

    def mean(arms):
        chances = env.unwrapped.means[np.unique(arms)]
        return chances.sum() if clicks == "independent" else 1 - np.prod(1 - chances)

    env.reset(seed=0)
    best = np.argsort(env.unwrapped.means)[-8:]
    for slate in best, range(8), [3, 3, 3, 3, 9, 9, 9, 3]:
        assert env.step(slate)[4]["regret"] == pytest.approx(mean(best) - mean(slate), abs=1e-12)


@pytest.mark.parametrize(
    ("clicks", "slate", "reward", "revealed"),
    [
        ("independent", [3, 0, 2], 2, [0, 2, 3]),
        ("independent", [2, 2, 0], 1, [0, 2]),
        ("cascade", [1, 3, 2], 1, [1, 3]),
        ("cascade", [1, 0, 1], 0, [0, 1]),
    ],
)
def test_what_a_slate_reveals(clicks, slate, reward, revealed):
    env = HistoryObservation(gym.make("Slate-v0", means=[0, 0, 1, 1], clicks=clicks))
    assert not env.reset(seed=0)[1]["revealed"].any()
    _, paid, _, _, info = env.step(slate)
    assert (paid, np.flatnonzero(info["revealed"]).tolist()) == (reward, revealed)
    assert info["arm_rewards"].tolist() == [arm in revealed and arm > 1 for arm in range(4)]
    assert not env.reset()[1]["revealed"].any()


@pytest.mark.parametrize(("clicks", "mean"), [("independent", 0.9), ("cascade", 1 - 0.4 * 0.7)])
def test_a_slates_rewards_average_to_its_mean(clicks, mean):
    env = gym.make("Slate-v0", means=[0.3, 0.6, 0.9], clicks=clicks)
    env.reset(seed=0)
    rewards = [env.step([0, 1, 0])[1] for _ in range(2000)]
    assert abs(np.mean(rewards) - mean) < 4 * np.std(rewards) / 2000**0.5  # standard errors


def test_feedback_is_read_before_advance_and_the_range_is_one_arms():
    env = make("Neighbours")
    env.reset(seed=0)
    _, reward, _, _, info = env.step(1)
    assert (info["revealed"].tolist(), info["arm_rewards"][1]) == ([False, True, True], reward)
    team = make("Team").unwrapped
    team.reset(seed=0)
    assert (team.step([0, 2])[1], team.reward_range) == (2, (0, 1))
    assert team.task_facts() == {"reward_range": (0, 1), "noise": 0.5, "feedback": True}


def test_a_box_reaches_the_problem_in_its_own_units():
    env = make("Dose").unwrapped
    env.reset(seed=0)
    assert (env.action_space, env.task_facts()["lipschitz"]) == (Dose.action_space, 4)
    assert [env.step(x)[4]["regret"] for x in ([1, 0.5], [-2, 0])] == [0, 3.5]
    assert env.step([2, 0.7])[4]["regret"] == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("case", "action"),
    [
        *(("cube", x) for x in (0.5, [0.5, 0.5], [0, 0, 1.1], [0, 0, np.nan], [0, [0], 0])),
        *(("slate", x) for x in (0, [0, 1, -1], [0, 1, 10], [0, 1, 2.0], "012")),
        *(("Switches", [0, 1, 256]), ("Dials", [1, 1]), ("Dose", [0, 0.8])),
    ],
)
def test_a_wrong_array_is_refused(case, action):
    env = make(case).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="must be an array of shape"):
        env.step(action)


def test_a_cubes_distance_is_the_largest_difference():
    env = gym.make("Lipschitz-v0", dimensions=2, peak=[0.25, 0.5], lipschitz=2).unwrapped
    means = env.mean([[0.25, 0.5], [0.5, 0.375], [1, 0.5]])
    assert means.tolist() == pytest.approx([0.9, 0.4, 0])
    env.reset(seed=0)
    assert env.step(np.float32([0.25, 0.5]))[4]["optimal"]
    bump = gym.make("Lipschitz-v0", dimensions=8, shape="bump", peak=0.5).unwrapped
    assert (bump.mean([0.5] * 8), bump.mean([0.5] * 7 + [0])) == (0.6, 0.5)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Slate-v0", {"n_arms": 2}, "3 slots is longer than the 2 arms. Pass slots=2"),
        ("Slate-v0", {"slots": 0}, "slots"),
        ("Slate-v0", {"clicks": "first"}, "'independent' or 'cascade'"),
        ("Slate-v0", {"means": [0, 1, 2]}, "means.*got 2"),
        ("Sleeping-v0", {"awake": 1.5}, "awake.*got 1.5"),
        ("Sleeping-v0", {"awake": [1, 1], "n_arms": 3}, "awake needs 3 numbers"),
        ("Lipschitz-v0", {"dimensions": 9}, "dimensions.*8"),
        ("Lipschitz-v0", {"dimensions": 2, "shape": "rugged"}, "'tent' or 'bump'"),
        ("Lipschitz-v0", {"dimensions": 2, "peak": [0.5] * 3}, "peak needs 2 numbers"),
        ("CustomBandit-v0", {"problem": Stock(), "regret": "best_fixed"}, "Stock.action_mask"),
        ("CustomBandit-v0", {"problem": Neighbours(), "regret": "best_fixed"}, "feedback"),
        ("CustomBandit-v0", {"problem": Team(), "regret": "best_fixed"}, "Team.feedback"),
        ("MetaBandit-v0", {"problem": Stock()}, "Stock.action_mask.*HistoryObservation"),
        ("MetaBandit-v0", {"problem": Neighbours()}, "Neighbours.feedback"),
        ("MetaBandit-v0", {"problem": Team()}, "Team.feedback"),
        ("MetaBandit-v0", {"problem": Dose(), "rewards": "gaussian"}, "no arms"),
    ],
)
def test_what_make_refuses(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(name, **arguments)


@pytest.mark.parametrize(
    ("base", "method", "answer", "message"),
    [
        (Stock, "action_mask", [0, 0, 0], "at least one arm available.*add an arm"),
        *(
            (Stock, "action_mask", wrong, "3 truth values, one for each arm")
            for wrong in ([True, True], [0, 1, 2], [1, 0.5, 0], None)
        ),
        *(
            (Neighbours, "feedback", wrong, r"3 numbers, one for each arm: .* \[0, 1\], or NaN")
            for wrong in ([0.5], 0.5, [0, 0, 2], [0, 0, -np.inf], {0: 1})
        ),
    ],
)
def test_a_wrong_mask_or_feedback_names_the_method(base, method, answer, message):
    def first_pull():
        env = custom(base, **{method: lambda self: answer})
        env.reset(seed=0)
        env.step(0)

    with pytest.raises(ValueError, match=rf"Mine.{method}\(\) must .*{message}"):
        first_pull()


def test_what_a_problem_cannot_combine():
    with pytest.raises(TypeError, match=r"action_mask.*not a slate"):
        custom(Team, action_mask=lambda self: [1, 1, 1])
    with pytest.raises(TypeError, match="feedback needs a method reward"):
        custom(Team, reward=Problem.reward)
    with pytest.raises(ValueError, match="4 slots is longer than the 3 arms"):
        custom(Team, action_space=MultiDiscrete([3] * 4))
    with pytest.raises(ValueError, match="finite bounds"):
        custom(Dose, action_space=Box(0, np.inf, (2,)))


def test_a_helper_may_be_called_feedback():
    def advance(self, action, reward, rng):
        self.feedback(action)

    env = custom(Stock, action_mask=0.5, feedback=lambda self, arm: None, advance=advance)
    assert set(env.reset(seed=0)[1]) == {"regret", "cumulative_regret", "optimal"}


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (Stock, {"feedback": lambda self: 1}, "needs a method reward"),
        (Stock, {"action_space": Dose.action_space}, r"means\(\) has arms"),
        (Stock, {"action_mask": lambda self, obs: [1, 1, 1]}, r"`def action_mask\(self\)`"),
        (Neighbours, {"action_masks": lambda self: [1, 1, 1]}, "Did you mean action_mask"),
    ],
)
def test_a_part_that_would_be_ignored_is_refused(base, members, message):
    with pytest.raises((TypeError, ValueError), match=message):
        custom(base, **members)


def test_the_text_shows_a_slates_arms_and_the_unavailable_ones():
    env = gym.make("Slate-v0", means=[0, 1, 1, 0], render_mode="ansi")
    env.reset(seed=0)
    env.step([2, 0, 2])
    title, _, *rows = env.render().splitlines()
    assert title == "Pull 1: [2, 0, 2] paid 1.00. Regret so far 1.00"
    assert [row.endswith("<- last") for row in rows] == [True, False, True, False]
    env = gym.make("Sleeping-v0", awake=[1, 0], render_mode="ansi")
    env.reset(seed=0)
    assert ["unavailable" in row for row in env.render().splitlines()[2:]] == [False, True]


@pytest.mark.parametrize("case", ["cube", "Dose", "Dials", "Team"])
def test_the_picture_of_an_array_changes_with_a_pull(case):
    env = make(case, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    rollout(env, 1)
    assert (env.render() != before).any()
