"""No game is lost or given away: in several windows, on other pages and across releases."""

import json
from pathlib import Path

import gymnasium as gym
import pytest

from gym_bandits import agents as a
from tests.lessons import test_page_in_browser as browser
from tests.lessons.test_page_in_browser import (
    HORIZON,
    PHONE,
    on_screen,
    page,
    pulls_made,
    restart_with,
    switch,
    texts,
)

tab, visit, pytestmark = browser.tab, browser.visit, browser.pytestmark

# The storage that fa0958e's pages left in Chromium, and the numbers that they showed. "lecture" was
# page(horizon=8, games=2), and "one" was page("KArmed-v0", [UCB(c=2)], horizon=8, games=2).
OLD = json.loads(
    (Path(__file__).parents[1] / "fixtures/page-games-fa0958e.json").read_text("utf-8")
)


def small(env="KArmed-v0", agent=None, **more):
    return page(env, [agent or a.UCB(c=2)], **{"horizon": HORIZON, "games": 2} | more)


def visit_with_old_games(tab, visit, made=None, storage=OLD["storage"]):
    visit(made)
    tab.evaluate("(old) => { localStorage.clear(); Object.assign(localStorage, old); }", storage)
    visit(made)


def under_other_hashes():
    """As if this release had reworded every tab, so that no hash of the data matches."""
    return {
        f"gym-bandits {key[12:28][::-1]}{key[28:]}": text for key, text in OLD["storage"].items()
    }


@pytest.mark.parametrize(
    "storage", [OLD["storage"], under_other_hashes()], ids=["same", "reworded"]
)
def test_fa0958es_games_open_whole_on_the_same_page(tab, visit, storage):
    visit_with_old_games(tab, visit, storage=storage)
    for title, numbers in OLD["shown"]["lecture"].items():
        switch(tab, title)
        assert texts(tab, OLD["selector"]) == numbers, title
    switch(tab, "Testbed")
    switch(tab, "Watch")
    assert texts(tab, ".clock b") == ["3"]
    assert not tab.get_by_role("checkbox").is_checked()
    switch(tab, "Play")
    restart_with(tab, "Another game")
    assert tab.locator(".finished button").count() == 1
    visit(small())
    assert texts(tab, OLD["selector"]) == OLD["shown"]["one"]["KArmed-v0"]

    tab.get_by_text("Start over").press("Enter")
    restart_with(tab, "Forget all")
    visit(small())
    assert pulls_made(tab) == 0
    assert storage.items() <= tab.evaluate("({ ...localStorage })").items()  # for the old file


@pytest.mark.slow
def test_an_old_game_never_opens_against_other_hidden_data(tab, visit):
    means = gym.make("KArmed-v0", instance_seed=0).unwrapped.means
    rotated = gym.make("KArmed-v0")
    assert rotated.unwrapped.means.argmax() != means.argmax()
    for made in small(rotated), small(seed=1), small(horizon=HORIZON + 1), small(horizon=3):
        visit_with_old_games(tab, visit, made)
        assert pulls_made(tab) == 0


@pytest.mark.parametrize("notified", [True, False])
def test_two_windows_share_one_game_and_its_result_survives(tab, visit, notified):
    visit(small())
    if not notified:  # as when the browser has frozen this window
        deaf = "addEventListener('storage', (event) => event.stopImmediatePropagation(), true)"
        tab.evaluate(deaf)
    tab.keyboard.type("000")
    with tab.context.new_page() as other:
        other.goto(tab.url)
        other.wait_for_selector(".arm")
        other.keyboard.type("1" * (HORIZON - 3))
        result = texts(other, ".card")
    tab.wait_for_function("Object.keys(localStorage).some((key) => key.includes('result'))")
    tab.wait_for_function("Object.values(localStorage).every((x) => !x.includes('[0,0,0]'))")
    if not notified:
        tab.keyboard.press("0")
    tab.wait_for_selector(".ranking")
    tab.keyboard.press("0")
    tab.reload()
    tab.wait_for_selector(".ranking")
    assert texts(tab, ".card") == result


def test_a_finished_game_can_be_reviewed_during_the_next(tab, visit):
    visit(small())
    tab.keyboard.type("0" * HORIZON)
    result = texts(tab, ".ranking, .figures dd")
    restart_with(tab, "Another game")
    tab.keyboard.type("12")
    tab.reload()
    tab.get_by_role("button", name="Game 1: You").click()
    tab.wait_for_selector(".ranking")
    tab.keyboard.press("0")
    assert texts(tab, ".ranking, .figures dd") == result
    tab.get_by_role("button", name="Back to game 2").click()
    tab.get_by_text("Game 2 of 2").wait_for()
    assert pulls_made(tab) == 2


@pytest.mark.slow
def test_a_double_tap_on_results_below_presses_nothing_there(tab, visit):
    visit(small(), **PHONE)
    tab.keyboard.type("0" * HORIZON)
    restart_with(tab, "Another game")
    tab.keyboard.type("0" * HORIZON)
    # Put the link exactly where "Another game" will be once the page has scrolled.
    point = tab.evaluate("""() => {
      const link = document.querySelector(".above-results"), card = document.querySelector(".card");
      card.scrollIntoView();
      const { left, top } = card.querySelector(".primary").getBoundingClientRect();
      scrollTo(0, 0);
      link.style = `position: fixed; left: ${left}px; top: ${top}px`;
      link.addEventListener("click", () => { link.style = ""; });
      return [left + 8, top + 8];
    }""")
    tab.mouse.dblclick(*point)
    assert on_screen(tab, ".card h2")
    assert pulls_made(tab) == HORIZON
    tab.mouse.click(*point)
    tab.get_by_text("Try to earn more").wait_for()
    assert tab.locator(".finished button").count() == 2


@pytest.mark.slow
def test_pages_with_one_equal_tab_keep_their_games_apart(tab, visit):
    pages = [page(agents=[a.UCB(), *more], horizon=3, games=1) for more in ([], [a.BetaThompson()])]
    for made, pulls in zip(pages * 2, [1, 1, 2, 2], strict=True):
        visit(made)
        tab.keyboard.press("0")
        assert pulls_made(tab) == pulls


@pytest.mark.parametrize(("name", "games"), [("KArmed-v0", 2), ("KArmed-v0", 1), ("Linear-v0", 2)])
@pytest.mark.slow
def test_watch_hides_a_single_instance_until_a_game_is_over(tab, visit, name, games):
    visit(small(name, games=games), at="#watch")
    assert not tab.locator(".truth, .best, .curve").count()
    assert "your first game" in texts(tab, ".spoiler")[0]
    switch(tab, "Play")
    tab.keyboard.type("0" * HORIZON)
    switch(tab, "Watch")
    assert tab.locator(".truth").count()


@pytest.mark.slow
def test_choosing_the_game_under_way_in_watch_hides_the_truth(tab, visit):
    visit()
    tab.keyboard.press("0")
    switch(tab, "Watch")
    assert tab.locator(".truth").count()
    tab.get_by_role("combobox", name="Game").select_option(label="1")
    assert not tab.locator(".truth").count()


@pytest.mark.slow
def test_a_press_of_many_pulls_reports_their_sum(tab, visit):
    visit(small(gym.make("KArmed-v0", means=[2, 3], noise=0), horizon=25), **PHONE)
    tab.get_by_role("combobox", name="Pulls for each press").select_option("20")
    tab.keyboard.press("1")
    assert texts(tab, ".last-pull") == ["Pulls 1–20: arm 1 paid 60 in all"]
    assert texts(tab, ".figures div")[1] == "Last 20 pulls60"
    tab.keyboard.press("0")
    assert texts(tab, ".figures div")[1] == "Last 5 pulls10"


@pytest.mark.parametrize(("title", "key"), [("Coins", "1"), ("Coins", "Enter"), ("Curve", "Enter")])
@pytest.mark.slow
def test_a_held_key_pulls_once(tab, visit, title, key):
    visit(at=f"#{title}/play")
    tab.locator(".arm, .aim input").first.focus()
    for _ in range(4):
        tab.keyboard.down(key)
    tab.keyboard.up(key)
    assert pulls_made(tab) == 1


@pytest.mark.slow
def test_the_footer_says_when_storage_is_full_and_saving_resumes(tab, visit):
    visit(small())
    tab.evaluate("""() => {
      for (let size = 2 ** 23, i = 0; size >= 1; ) {
        try { localStorage[i++] = "x".repeat(size); } catch { size /= 2; }
      }
    }""")
    tab.keyboard.type("0" * HORIZON)
    footer = tab.locator("footer")
    assert "will be lost" in footer.inner_text()
    assert "stay in this browser" not in footer.inner_text()
    tab.evaluate("localStorage.clear()")
    restart_with(tab, "Another game")
    assert "stay in this browser" in footer.inner_text()
    tab.reload()
    tab.get_by_role("button", name="Game 1: You").wait_for()
