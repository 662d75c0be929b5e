"""The page's charts can be read, on a projector and on a phone."""

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import agents as a
from tests.lessons import test_page_in_browser as browser
from tests.lessons.test_page_in_browser import LECTURE, PHONE, at_every_pull, page, texts
from tests.lessons.test_page_recordings import held

tab, visit = browser.tab, browser.visit
pytestmark = [browser.pytestmark, pytest.mark.slow]
on_both_screens = pytest.mark.parametrize("screen", [{}, PHONE], ids=["projector", "phone"])


def watch(tab, visit, made, **screen):
    visit(made, at="#watch", **screen)
    tab.get_by_role("checkbox").check()


def spread_of_means(parent):
    """The pixels between the highest and the lowest true mean on the first chart."""
    lines = parent.locator(".chart > svg").first.locator(".truth")
    return np.ptp(lines.evaluate_all("all => all.map((line) => line.y1.baseVal.value)"))


@on_both_screens
def test_click_rates_lie_apart_in_watch_and_at_the_end_of_play(tab, visit, screen):
    env = gym.make("KArmed-v0", means=[0.01, 0.02, 0.035], rewards="bernoulli")
    made = page(env, [a.BetaThompson(), a.UCB1()], horizon=20, games=1)
    visit(made, **screen)
    tab.keyboard.type("012" * 7)
    assert spread_of_means(tab) > 30
    watch(tab, visit, made, **screen)
    tab.get_by_role("slider").press("End")
    assert spread_of_means(tab) > 50
    chart = tab.locator(".chart > svg").first
    tops = chart.locator(".posterior").evaluate_all("all => all.map((shape) => shape.getBBox().y)")
    assert min(tops) >= 0


def test_a_close_up_of_click_rates_holds_the_bounds_once_they_come_near(tab, visit):
    env = gym.make("KArmed-v0", means=[0.01, 0.02, 0.035], rewards="bernoulli")
    watch(tab, visit, page(env, [a.KLUCB()], horizon=600, games=1))
    tab.get_by_role("slider").press("End")
    chart = tab.locator(".chart > svg").first
    assert (chart.locator(".bound").count(), chart.locator(".beyond").count()) == (3, 0)
    assert spread_of_means(tab) > 30


def test_an_agents_wide_bounds_leave_its_neighbours_chart_alone(tab, visit):
    env = gym.make("KArmed-v0", n_arms=4)
    watch(tab, visit, page(env, [a.Greedy(), a.UCB(c=20)], horizon=30, games=1))

    def share_of_axis():
        return spread_of_means(tab) / float(tab.locator(".stripe").first.get_attribute("height"))

    beside = share_of_axis()
    tab.get_by_role("combobox", name="Second agent").select_option("0")
    assert beside == pytest.approx(share_of_axis(), rel=1e-4)  # SVG lengths are float32


class Certain(a.Agent):
    def scores(self, obs):
        return [np.inf, 2, -np.inf, -1]

    def act(self, obs, rng):
        return 0


def test_an_infinite_score_has_the_longest_bar(tab, visit):
    visit(page(gym.make("KArmed-v0", n_arms=4), [Certain()], horizon=2, games=1), at="#watch")
    bars = tab.locator(".bar").evaluate_all("all => all.map((bar) => bar.height.baseVal.value)")
    assert bars[0] > bars[1] > 0
    assert bars[2] > bars[3] > 0
    assert texts(tab, ".value") == ["∞", "2.00", "−∞", "−1.00"]


@pytest.mark.parametrize("horizon", [100, 300, 1000])
@on_both_screens
def test_the_regret_charts_labels_stand_apart(tab, visit, horizon, screen):
    env = gym.make("KArmed-v0", n_arms=2)
    watch(tab, visit, page(env, [a.Random()], horizon=horizon, games=1), **screen)
    boxes = [label.bounding_box() for label in tab.locator(".regret .tick.middle").all()]
    assert len(boxes) >= 2
    assert (np.diff([box["x"] for box in boxes]) - [box["width"] for box in boxes[:-1]] > 5).all()


def test_the_charts_stand_still_as_the_figures_grow(tab, visit):
    watch(tab, visit, page("Linear-v0", horizon=300, games=2))  # its totals gain a third digit
    assert len(set(at_every_pull(tab, "chart.getBoundingClientRect().top + scrollY"))) == 1


def test_curve_opens_on_a_game_in_which_zooming_zooms(tab, visit):
    made = page(LECTURE["Curve"].env.unwrapped, [a.Zooming()], games=20)
    visit(made, at="#watch")
    (problem,) = held(made.html).values()
    game = problem["games"][int(tab.get_by_role("combobox", name="Game").input_value())]
    peak, (run,) = game["xs"][np.argmax(game["means"][0])], game["runs"]
    assert np.mean(np.abs(np.array(run["actions"][50:]) - peak) < 0.1) > 0.75
    radii = run["layers"]["reach"][-1]
    assert max(radii) > 3 * min(radii)
