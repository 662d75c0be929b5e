"""The page in Chromium, as a student meets it. All tests share one tab.

The default run plays and watches once, and checks the main rules. `-m slow` adds the details.
"""

import copy
import functools
import re
import shutil

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits import agents as a
from gym_bandits import lessons, play
from gym_bandits.lessons import Page
from gym_bandits.lessons.pages.game_recorder import ScriptedAgent
from gym_bandits.lessons.pages.lecture import sections
from tests.lessons.test_page_recordings import Tiring, custom

NAMES = "chromium", "chromium-browser", "google-chrome", "chrome"
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
HORIZON = 8
LECTURE = {section.title: section for section in sections(None, None, HORIZON)}
PHONE = {"width": 360, "height": 640}
page = functools.partial(lessons.page, seed=0)

pytestmark = pytest.mark.skipif(
    BROWSER is None, reason=f"the page's tests need one of {', '.join(NAMES)} on the path"
)


@functools.cache
def lecture():
    return page(horizon=HORIZON, games=2)


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page from a file. It must raise no error, and ask for nothing else."""
    file, heard = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: heard.append(str(error)),
        "console": lambda message: heard.append(message.text),
        "request": lambda request: heard.append(request.url),
    }

    def visit(made=None, at="", width=1280, height=720):
        (made or lecture()).save(file)
        # A page that stayed open would not reload for a new hash, and would save on a resize.
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(file.as_uri() + at)
        tab.wait_for_selector("[data-problem], iframe")

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.evaluate("localStorage.clear()")
    assert set(heard) == {file.as_uri()}


def switch(tab, name):
    tab.get_by_role("radio", name=name, exact=True).dispatch_event("click")
    tab.wait_for_selector({"Play": ".card", "Watch": ".watch"}.get(name, f"[data-problem={name}]"))


def on_screen(tab, selector):
    """Whether its top and bottom edges are in the window, and under nothing else."""
    return tab.locator(selector).first.evaluate("""(element) => {
      const { left, width, top, bottom } = element.getBoundingClientRect();
      return [top + 1, bottom - 1].every((y) =>
        element.contains(document.elementFromPoint(left + width / 2, y)));
    }""")


def click_centre(tab, selector):
    """As a finger does: with no scrolling, on whatever is at that place."""
    box = tab.locator(selector).first.bounding_box()
    point = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    tab.mouse.click(*point)
    return point


def pulls_made(tab):
    return int(texts(tab, ".figures dd")[0].split()[0])


def restart_with(tab, name):
    tab.get_by_role("button", name=name).first.dispatch_event("click")
    tab.get_by_text("Try to earn more").wait_for()


def shown(*numbers):
    return [f"{round(float(x), 2) + 0.0:.2f}".replace("-", "−") for x in numbers]


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def played(title, agent, game):
    run = 1000 * list(LECTURE).index(title) + game
    return play(LECTURE[title].env, copy.deepcopy(agent), horizon=HORIZON, seed=0, run=run)


@pytest.mark.parametrize(
    "title",
    ["Contexts", *(pytest.param(x, marks=pytest.mark.slow) for x in ("Testbed", "Drift", "Curve"))],
)
def test_a_game_by_keyboard_has_plays_numbers_and_the_truth_only_at_its_end(tab, visit, title):
    visit()
    switch(tab, title)
    curve = title == "Curve"
    actions = [(51 + t) / 100 for t in range(HORIZON)] if curve else [0, 3, 3, 1, 0, 2, 3, 1]
    me = ScriptedAgent(actions)
    me.continuous = curve
    mine = played(title, me, 0)
    tab.locator(".arm, .aim input").locator("visible=true").first.focus()
    for t, action in enumerate(actions):
        assert not tab.locator(".truth, .true, .ranking").count()
        if title == "Contexts":
            assert texts(tab, ".context") == [f"Context {mine.observations[t]}"]
        for key in ["ArrowRight", "Enter"] if curve else [str(action)]:
            tab.keyboard.press(key)
        assert texts(tab, ".figures dd")[1:] == shown(mine.rewards[t], mine.rewards[: t + 1].sum())

    games = {name: played(title, agent, 0) for name, agent in LECTURE[title].agents.items()}
    games["You"] = mine
    names = texts(tab, ".ranking th :is(button, b)")
    earned = [round(games[name].rewards.sum(), 2) for name in names]
    assert sorted(names) == sorted(games)
    assert texts(tab, ".ranking td:nth-child(2)") == shown(*earned) == shown(*sorted(earned)[::-1])
    assert texts(tab, ".ranking td:nth-child(3)") == shown(*(games[n].regrets.sum() for n in names))
    place = 1 + earned.index(earned[names.index("You")])
    ordinal = {1: "1st", 2: "2nd", 3: "3rd"}.get(place, f"{place}th")
    for selector in "h2", ".last-pull":
        assert f" {ordinal} of {len(names)}" in texts(tab, selector)[0]
    assert tab.locator(".chart > svg .truth").count()
    assert "One game varies. Over 2 games" in texts(tab, ".note")[0]
    if title == "Testbed":
        averages = [mine.rewards[mine.actions == arm].mean() for arm in range(4)]
        assert texts(tab, ".arm .average") == [*shown(*averages), "–", "–"]
        means = LECTURE[title].env.unwrapped.means
        assert texts(tab, ".arm .true") == [f"true {mean}" for mean in shown(*means)]
    if title == "Contexts":
        means = LECTURE[title].env.unwrapped.table[np.unique(mine.observations)]
        assert [x.lstrip("★ ") for x in texts(tab, ".scroller td")] == shown(*means.flat)

    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    tab.get_by_text("Game 2 of 2").wait_for()
    tab.keyboard.press("Enter")
    me = ScriptedAgent([0.5 if curve else 0] * HORIZON)
    me.continuous = curve
    assert texts(tab, ".figures dd")[1:2] == shown(played(title, me, 1).rewards[0])


def test_a_click_on_the_curve_pulls_the_nearest_hundredth_and_one_on_its_axes_nothing(tab, visit):
    visit()
    switch(tab, "Curve")
    tick = tab.locator("text.middle", has_text="0.8").bounding_box()
    tab.mouse.click(tick["x"] + tick["width"] / 2 + 1, tick["y"] - 100)
    assert "the point 0.80 paid" in texts(tab, "[role=status]")[0]
    for label in "text:text-is('Reward')", "text.tick.middle", "text.tick.end":
        click_centre(tab, label)
    assert pulls_made(tab) == 1


def test_watching_by_keyboard_shows_plays_numbers_side_by_side(tab, visit):
    visit()
    for key in "Tab", "Tab", "ArrowRight":  # past the problems, to Watch
        tab.keyboard.press(key)
    tab.get_by_role("combobox", name="Game").select_option(label="2")
    tab.get_by_role("combobox", name="Speed").select_option(label="Fast")
    pair = list(LECTURE["Testbed"].agents.values())[:2]
    runs = [played("Testbed", agent, 1) for agent in pair]

    def assert_at(pull):
        numbers = [
            (r.rewards[pull - 1], r.rewards[:pull].sum(), r.regrets[:pull].sum()) for r in runs
        ]
        assert texts(tab, ".figures dd") == shown(*np.ravel(numbers))
        assert texts(tab, ".figures dt")[:3] == ["This reward", "Total reward", "Total regret"]
        for run, why in zip(runs, texts(tab, ".why p"), strict=True):
            assert f"arm {run.actions[pull - 1]}" in why.lower()
            assert why in texts(tab, "[role=status]")[0]

    tab.get_by_role("button", name="Step").press("Enter")
    assert_at(2)
    tab.get_by_role("button", name="Run").press("Enter")
    tab.get_by_role("button", name="Run").wait_for()  # it says Pause until the end
    assert_at(HORIZON)
    tab.get_by_role("slider").press("ArrowLeft")
    assert_at(HORIZON - 1)

    # UCB has tried each arm once, so its estimates are those rewards. Its dots lie on the axis.
    estimates = runs[0].rewards[:6][runs[0].actions[:6].argsort()]
    chart = tab.locator(".chart > svg").first
    dots = chart.locator(".estimate").evaluate_all("all => all.map(dot => dot.cy.baseVal.value)")
    ticks = chart.locator(".tick.end").evaluate_all(
        "all => all.map(t => [+t.textContent.replace('−', '-'), t.y.baseVal[0].value])"
    )
    axis = np.polyfit(*np.transpose(ticks), 1)
    np.testing.assert_allclose(dots, np.polyval(axis, estimates), atol=0.5)  # half a pixel
    tab.locator("summary").first.press("Enter")
    tab.wait_for_selector("details td")
    assert texts(tab, "details td:nth-child(3)") == [
        f"{x:.3f}".replace("-", "−") for x in estimates
    ]

    truths = ".truth, .best, .curve, :text('★'), :text('True mean'), dt:text('Regret')"
    assert tab.locator(truths).count()
    tab.get_by_role("checkbox", name="Show the truth").press("Space")
    assert not tab.locator(truths).count()


# Chooses each agent in turn, and reports the marks that it drew and anything amiss.
EVERY_AGENT = """() => {
  const set = (control, value, event) => {
    control.value = value;
    control.dispatchEvent(new Event(event));
  };
  const [menu, root] = [document.querySelector("select.agent"), document.documentElement];
  return Object.fromEntries([...menu.options].map(({ value, text }) => {
    set(menu, value, "change");
    const marks = [1, 8].flatMap((pull) => {
      set(document.querySelector(".transport input"), pull, "input");
      return [...[...document.querySelector(".panel .chart > svg").querySelectorAll("[class]")]
          .flatMap((mark) => [...mark.classList]),
        /NaN|undefined|null|object/.test(document.querySelector("main").innerHTML) && "garbled",
        root.scrollWidth > root.clientWidth && "too wide"];
    });
    return [text, [...new Set(marks)]];
  }));
}"""


@pytest.mark.slow
def test_every_agent_draws_its_beliefs_within_a_phone_and_all_has_a_label(tab, visit):
    visit(width=360)
    drawn = {}
    for title in LECTURE:
        switch(tab, title)
        for mode in "Play", "Watch":
            switch(tab, mode)
            assert tab.evaluate("document.documentElement.scrollWidth") <= 360
            outline = tab.locator("body").aria_snapshot()
            assert not re.findall(
                r"- (?:button|radio|slider|combobox|checkbox|img)\b(?! \")", outline
            )
        drawn[title] = tab.evaluate(EVERY_AGENT)
    marks = {mark for agents in drawn.values() for each in agents.values() for mark in each}
    assert not marks & {"garbled", "too wide"}
    for title, agent, mark in [
        ("Testbed", "UCB, c = 2", "stem"),
        ("Testbed", "Gradient, step size 0.1", "bar"),
        ("Testbed", "Thompson sampling", "posterior"),
        ("Coins", "Thompson sampling", "posterior"),
        ("Gaps", "Sequential halving", "cross"),
        ("Drift", "ε-greedy, sample averages", "trail"),
        ("Curve", "Zooming", "ball"),
        ("Curve", "UCB1 on 3 bins", "step"),
    ]:
        assert mark in drawn[title][agent]


@pytest.mark.slow
def test_a_chart_has_the_rewards_that_its_numbers_count(tab, visit):
    visit()
    switch(tab, "Contexts")
    switch(tab, "Watch")
    tab.get_by_role("slider").press("End")
    contexts = played("Contexts", a.UCB(), 1).observations[:HORIZON]  # Watch opens on game 2
    here = (contexts == contexts[-1]).sum()
    assert here < HORIZON
    for panel, dots in zip(tab.locator(".panel").all(), [here, HORIZON], strict=True):
        chart = panel.locator(".chart > svg").first
        assert chart.locator(".reward, .elsewhere").count() == dots
        assert sum(map(int, texts(chart, ".tick.middle"))) == dots - 1  # before this pull
        assert texts(panel, ".legend li")[-2:] == ["In this context", "In other contexts"]


@pytest.mark.slow
def test_two_agents_share_an_axis_beside_the_regret_and_weights_are_named(tab, visit):
    visit()
    switch(tab, "Curve")
    switch(tab, "Watch")
    left, right = (
        panel.locator(".grid").evaluate_all("all => all.map(line => line.y1.baseVal.value)")
        for panel in tab.locator(".panel").all()
    )
    assert left == right != []
    for chart in ".panel .chart > svg", ".regret .chart":
        assert on_screen(tab, chart)
    tab.get_by_role("button", name="Step").press("Enter")
    switch(tab, "Drift")
    assert texts(tab, "[role=status]") == [""]
    for agent, word in ("3", "Pulls"), ("4", "Recent"), ("5", "Weight"):
        tab.locator("select.agent").first.select_option(agent)
        assert word in texts(tab.locator(".panel").first, "text.tick")


@pytest.mark.slow
def test_on_a_phone_the_results_lead_to_the_top_of_the_next_view(tab, visit):
    visit(**PHONE)
    switch(tab, "Contexts")
    for name, selectors in [
        ("Another game", [".figures", ".context", ".arm"]),
        ("Watch UCB, blind", ["select.agent", ".why"]),
    ]:
        for _ in range(HORIZON):
            tab.locator(".arm").first.press("Enter")
        tab.evaluate("scrollTo(0, document.body.scrollHeight)")
        tab.get_by_role("button", name=name).dispatch_event("click")
        tab.wait_for_selector(".ranking", state="detached")
        assert [each for each in selectors if not on_screen(tab, each)] == []


@pytest.mark.parametrize(("games", "resample"), [(2, True), (2, False), (1, True)])
@pytest.mark.slow
def test_watch_spoils_no_game_under_way_without_a_word(tab, visit, games, resample):
    env = gym.make("KArmed-v0", rewards="bernoulli", resample=resample)
    visit(page(env, [a.UCB()], horizon=3, games=games))
    safe = games > 1 and resample
    tab.locator(".arm").first.press("Enter")
    assert texts(tab, ".figures dd")[1:] in (["0", "0"], ["1", "1"])
    for first in True, False:  # the second time, Watch was left on the student's game
        switch(tab, "Watch")
        assert texts(tab, ".options option:checked")[1] == str(games)
        assert bool(tab.locator(".truth").count()) == safe
        assert ("gives none of it away" in texts(tab, ".spoiler")[0]) == safe
        if first:
            switch(tab, "Play")
            assert bool(texts(tab, ".spoiler")) != safe
            switch(tab, "Watch")
        tab.get_by_role("combobox", name="Game").select_option(label="1")
        assert "the game that you are playing" in texts(tab, ".spoiler")[0]
        switch(tab, "Play")
        assert "You have seen this game" in texts(tab, ".spoiler")[0]


def test_names_stay_text(tab, visit):
    name = "</script><i id=made>$seed ${1} &amp;\"' <!--"
    table = pd.DataFrame({name: [0.0, 1.0, 2.0, 3.0], "class": [name, "b", name, "b"]})
    env = gym.make("Contextual-v0", data=table, label="class")
    visit(page(env, {name: a.LinUCB()}, horizon=1, games=1))
    tab.locator(".arm").first.press("Enter")
    assert name in texts(tab, ".arm span")
    assert name in texts(tab, ".scroller thead th")
    tab.get_by_role("button", name=f"Watch {name}").press("Enter")
    tab.wait_for_selector(".watch")
    assert texts(tab, "select.agent option")[0] == name
    assert not tab.locator("#made").count()


@pytest.mark.slow
def test_a_notebook_shows_it_inline_and_tiring_arms_open_on_watch(tab, visit):
    made = page(custom(Tiring()), horizon=3, games=1)
    visit(Page(f"<meta charset=utf-8><link rel=icon href=data:,>{made._repr_html_()}"))
    frame = tab.frame_locator("iframe")
    frame.get_by_role("button", name="Step").press("Enter")
    assert frame.locator(".clock").text_content() == "Pull 2 of 3"
    frame.get_by_role("radio", name="Play").dispatch_event("click")
    assert "depend on earlier pulls" in frame.locator(".card").text_content()


def test_a_newcomer_on_a_phone_sees_the_terms_and_the_arms_at_once(tab, visit):
    visit(**PHONE)
    assert texts(tab, ".intro b") == ["bandit", "arms", "agent"]
    assert on_screen(tab, ".intro")
    assert on_screen(tab, ".arm")


@pytest.mark.slow
def test_equal_earnings_share_a_place(tab, visit):
    env = gym.make("KArmed-v0", means=[0, 1], noise=0)
    agents = {str(n): ScriptedAgent([1] * n + [0] * (2 - n)) for n in range(3)}
    visit(page(env, agents, horizon=2, games=1))
    tab.keyboard.type("01")
    assert texts(tab, "h2") == ["You tied for 2nd of 4"]
    assert texts(tab, ".place") == ["1", "2", "2", "4"]


def test_games_and_views_survive_reload_back_and_forward(tab, visit):
    def assert_at(title, mode):
        tab.wait_for_selector(f"[data-problem={title}] {'.stage' if mode == 'Watch' else '.play'}")
        assert texts(tab, ".switches :checked + span") == [title, mode]

    visit()
    tab.keyboard.type("0" * HORIZON)
    result = texts(tab, ".card")
    switch(tab, "Drift")
    tab.keyboard.type("123")
    figures = texts(tab, ".figures dd")
    switch(tab, "Watch")
    assert tab.url.endswith("#drift/watch")
    tab.reload()
    assert_at("Drift", "Watch")
    tab.go_back()
    assert_at("Drift", "Play")
    assert (pulls_made(tab), texts(tab, ".figures dd")) == (3, figures)
    tab.go_back()
    tab.go_back()  # off the page
    tab.go_forward()
    assert_at("Testbed", "Play")
    assert texts(tab, ".card") == result
    restart_with(tab, "Another game")
    tab.reload()
    tab.get_by_text("Game 2 of 2").wait_for()

    tab.get_by_text("Start over").press("Enter")
    tab.get_by_role("button", name="Forget all").press("Enter")
    tab.get_by_text("Game 1 of 2").wait_for()
    kept = {key.split()[-1] for key in tab.evaluate("Object.keys(localStorage)")}
    assert kept == {"truth", "migrated"}


@pytest.mark.slow
def test_another_page_in_the_same_place_starts_afresh(tab, visit):
    for seed in 0, 1:
        visit(page("KArmed-v0", [a.UCB()], horizon=3, games=1, seed=seed))
        tab.keyboard.press("0")
        assert pulls_made(tab) == 1


@pytest.mark.slow
def test_it_works_in_a_frame_that_forbids_storage(tab, visit):
    frame = lecture()._repr_html_().replace("<iframe", "<iframe sandbox=allow-scripts")
    visit(Page(f"<meta charset=utf-8><link rel=icon href=data:,>{frame}"))
    inside = tab.frame_locator("iframe")
    inside.locator(".arm").first.press("Enter")
    assert inside.locator(".figures dd").first.text_content() == f"1 of {HORIZON}"
    assert inside.locator("#unsaved").is_visible()


def test_taps_after_the_last_pull_keep_the_result(tab, visit):
    visit(at="#contexts/play", **PHONE)
    tab.keyboard.type("0" * (HORIZON - 1))
    tab.evaluate("scrollTo(0, 170)")
    point = click_centre(tab, ".arm")
    tab.mouse.dblclick(*point)
    assert pulls_made(tab) == HORIZON
    assert tab.evaluate("scrollY") == 170
    assert tab.evaluate("([x, y]) => !document.elementFromPoint(x, y).closest('.card')", point)


@pytest.mark.slow
def test_the_last_pull_is_shown_with_its_context(tab, visit):
    visit(at="#contexts/play", **PHONE)
    mine = played("Contexts", ScriptedAgent([2] * HORIZON), 0)
    t = int(np.flatnonzero(np.diff(mine.observations))[0])  # after which the context changes
    tab.keyboard.type("2" * (t + 1))
    (paid,) = shown(mine.rewards[t])
    expected = f"Pull {t + 1}: arm 2 in context {mine.observations[t]} paid {paid}"
    assert texts(tab, ".last-pull") == [expected]
    assert on_screen(tab, ".last-pull")
    assert not tab.locator(".band").count()  # the chart is now that of another context


@pytest.mark.slow
def test_digits_pull_wherever_the_focus_is_and_a_game_can_be_restarted(tab, visit):
    visit(at="#coins/play")  # whose arms end at 4
    menu = tab.get_by_role("combobox", name="Pulls for each press")
    menu.press("5")
    menu.press("2")
    assert (menu.input_value(), pulls_made(tab)) == ("1", 1)
    click_centre(tab, ".chart > svg")
    tab.keyboard.press("0")
    figures = texts(tab, ".figures dd")
    assert pulls_made(tab) == 2
    tab.get_by_text("Restart this game").dblclick()
    assert pulls_made(tab) == 2
    tab.get_by_text("Restart this game").click()
    restart_with(tab, "Discard my pulls")
    assert "You have seen this game" in texts(tab, ".spoiler")[0]
    assert tab.get_by_role("button", name="Another game").count() == 1
    tab.keyboard.type("20")
    assert tab.get_by_role("button", name="Another game").count() == 0
    assert texts(tab, ".figures dd") == figures


@pytest.mark.slow
def test_a_look_at_watch_leaves_the_unplayed_game_as_it_was(tab, visit):
    visit()
    switch(tab, "Watch")
    switch(tab, "Play")
    assert (texts(tab, "h2"), texts(tab, ".spoiler")) == (["Game 1 of 2"], [])
    switch(tab, "Watch")
    tab.get_by_role("combobox", name="Game").select_option(label="1")
    switch(tab, "Play")
    assert texts(tab, "h2") == ["Game 1 of 2"]
    assert "You have seen this game" in texts(tab, ".spoiler")[0]


class Jackpot(Tiring):
    """Only a first pull of arm 0 pays much, and the page's random player starts with arm 2."""

    def reset(self, rng):
        self.appeal, self.t = np.array([0.0, 0.5, 1.0]), 0

    def reward(self, action, rng):
        return 50.0 if (self.t, action) == (0, 0) else self.appeal[action]

    def advance(self, action, reward, rng):
        self.t += 1


@pytest.mark.slow
def test_a_reward_beyond_the_axis_is_an_arrow(tab, visit):
    visit(page(custom(Jackpot()), [a.UCB()], horizon=9, games=1))
    tab.keyboard.type("00")
    assert tab.locator(".chart > svg .off-chart").count() == 1
    assert tab.locator(".chart > svg .reward").count() == 1
    assert "Off the chart" in texts(tab, ".legend li")


@pytest.mark.slow
def test_the_truth_stays_hidden_on_every_tab_and_by_a_link(tab, visit):
    visit(at="#testbed/watch")
    tab.get_by_role("checkbox").press("Space")
    assert tab.url.endswith("#testbed/watch/hide-truth")
    switch(tab, "Coins")
    assert not tab.locator(".truth").count()
    assert tab.url.endswith("#coins/watch/hide-truth")
    tab.reload()
    assert not tab.get_by_role("checkbox").is_checked()
    tab.get_by_role("checkbox").press("Space")
    assert tab.locator(".truth").count()
    assert tab.url.endswith("#coins/watch")
    visit(at="#gaps/watch/hide-truth")
    tab.wait_for_selector("[data-problem=Gaps].watch")
    assert not tab.locator(".truth").count()


# Evaluates an expression on the first agent's chart at every pull.
AT_EVERY_PULL = """(slider) => Array.from({ length: slider.max }, (_, t) => {
  slider.value = t + 1;
  slider.dispatchEvent(new Event("input"));
  const chart = document.querySelector(".panel .chart > svg");
  return %s;
})"""


def at_every_pull(tab, expression):
    return tab.get_by_role("slider").evaluate(AT_EVERY_PULL % expression)


class Spiky(a.IndexAgent):
    def index(self, arm):
        return self.values[arm] + 1000 * (self.counts.sum() == 20)


@pytest.mark.parametrize("agent", [a.UCB1(), Spiky()], ids=["UCB1", "an outlier"])
@pytest.mark.slow
def test_the_bound_that_decides_is_on_the_chart(tab, visit, agent):
    env = gym.make("KArmed-v0", n_arms=5, rewards="bernoulli")
    visit(page(env, [agent], horizon=30, games=1), at="#watch")
    marks = at_every_pull(
        tab, "[chart.querySelectorAll('.beyond').length, chart.querySelectorAll('.level').length]"
    )
    assert marks[5:] == [[0, 1]] * 25  # once each arm has been tried


@pytest.mark.slow
def test_zoomings_balls_are_separate_arches_that_shrink(tab, visit):
    visit(page(LECTURE["Curve"].env.unwrapped, [a.Zooming()], horizon=60, games=1), at="#watch")
    tab.get_by_role("slider").press("End")
    sizes = tab.locator(".chart > svg .ball").evaluate_all(
        "all => all.map((ball) => ball.getBBox()).map((box) => [box.width, box.height])"
    )
    widths, heights = np.transpose(sorted(sizes))
    assert len(widths) > 5
    assert 5 < heights[0] < heights[-1]
    assert (np.diff(heights) > -0.01).all()


@pytest.mark.slow
def test_games_that_share_theta_are_not_called_harmless(tab, visit):
    visit(page("Linear-v0", [a.OFUL()], horizon=3, games=2))
    tab.keyboard.press("0")
    switch(tab, "Watch")
    assert "can give yours away" in texts(tab, ".spoiler")[0]
    assert not tab.locator(".truth").count()


@pytest.mark.slow
def test_with_40_arms_the_best_has_a_star_the_chosen_a_label_and_the_table_its_place(tab, visit):
    env = gym.make("KArmed-v0", n_arms=40)
    visit(page(env, [a.Random()], horizon=10, games=1), at="#watch", **PHONE)
    tab.get_by_role("checkbox").check()
    labels = at_every_pull(tab, "chart.querySelector('.name.chosen').textContent")
    actions = play(env, a.Random(), horizon=10, seed=0).actions
    assert labels == [str(arm) for arm in actions]
    truth = tab.locator(".chart > svg .truth").nth(int(env.unwrapped.means.argmax()))
    star = float(tab.locator(".star").get_attribute("x"))
    assert float(truth.get_attribute("x1")) < star < float(truth.get_attribute("x2"))

    tab.locator("summary").first.press("Enter")
    numbers = tab.locator(".panel .scroller")
    numbers.evaluate("(table) => { table.scrollTop = 300; }")
    numbers.press("PageUp")
    assert "Before pull 9" in numbers.text_content()
    assert numbers.evaluate("(table) => [table.scrollTop, table.matches(':focus')]") == [300, True]


@pytest.mark.slow
def test_a_presenters_keys_step_and_the_controls_stay_on_screen(tab, visit):
    visit()
    tab.get_by_role("radio", name="Watch").click()
    tab.wait_for_selector(".watch")
    for key, pull in ("ArrowRight", 2), ("PageDown", 3), ("ArrowLeft", 2), ("PageUp", 1):
        tab.keyboard.press(key)
        assert texts(tab, ".clock") == [f"Pull {pull} of {HORIZON}"]
    agent = tab.locator("select.agent").first
    agent.press("PageDown")
    assert (agent.input_value(), texts(tab, ".clock b")) == ("0", ["2"])
    tab.locator("summary").first.press("Enter")
    tab.wait_for_selector("details td")
    assert tab.evaluate("scrollTo(0, document.body.scrollHeight), scrollY") > 200
    assert on_screen(tab, ".transport")
    assert on_screen(tab, ".options")


@pytest.mark.slow
def test_the_gradient_agents_short_axis_has_two_ticks(tab, visit):
    env = gym.make("KArmed-v0", means=[-4, 4], noise=0)  # a step of 5 would leave only 0
    visit(page(env, [a.GradientBandit()], horizon=2, games=1), at="#watch", **PHONE)
    assert tab.locator(".chart > svg").first.locator(".tick.end").count() >= 2


@pytest.mark.slow
def test_elimination_names_the_arm_that_it_dropped(tab, visit):
    env = gym.make("KArmed-v0", means=[1, 0, 1], noise=0.05)
    visit(page(env, [a.SuccessiveElimination()], horizon=8, games=1), at="#watch")
    pulls = at_every_pull(
        tab, "[chart.querySelectorAll('.cross').length, document.querySelector('.why p').innerText]"
    )
    first_with_a_cross = next(why for crosses, why in pulls if crosses)
    assert "just dropped arm 1" in first_with_a_cross


@pytest.mark.slow
def test_on_a_phone_a_link_shows_the_arms_and_the_end_leads_to_the_results(tab, visit):
    visit(at="#contexts/play", **PHONE)
    assert (on_screen(tab, ".intro"), on_screen(tab, ".arm")) == (True, True)
    tab.keyboard.press("0")
    tab.reload()
    tab.wait_for_selector(".arm")
    assert (tab.locator(".intro").is_visible(), on_screen(tab, ".arm")) == (False, True)
    tab.keyboard.type("0" * (HORIZON - 1))
    assert not on_screen(tab, "h2")
    assert tab.locator(".last-pull").evaluate("(line) => line.scrollWidth <= line.clientWidth")
    click_centre(tab, ".last-pull button")
    assert on_screen(tab, "h2")


@pytest.mark.slow
def test_a_projector_shows_the_legends_on_every_tab(tab, visit):
    visit(at="#testbed/watch")
    for title in LECTURE:
        switch(tab, title)
        for panel in 1, 2:
            assert on_screen(tab, f".panel:nth-child({panel}) .legend"), title


@pytest.mark.slow
def test_points_and_bins_are_listed_in_order_with_the_chosen_one_marked(tab, visit):
    visit(at="#curve/watch")
    tab.get_by_role("slider").press("End")
    agents = list(LECTURE["Curve"].agents.values())[:2]
    for panel, agent in zip(tab.locator(".panel").all(), agents, strict=True):
        panel.locator("summary").press("Enter")
        panel.locator("details td").first.wait_for()
        rows = texts(panel, "tbody th")
        assert rows == sorted(rows)
        action = played("Curve", agent, 1).actions[-1]
        assert [row for row in rows if "chosen" in row] == [f"{action:.3f}, chosen"]
    (note,) = texts(tab, "details .note")
    assert "2L times the radius" in note
    zooming = a.Zooming()
    zooming.reset(LECTURE["Curve"].task)
    zooming.update(0, 0.5, 0.0)
    radius = zooming.explain(0)["reach"][0]
    assert zooming.scores(0)[0] == pytest.approx(2 * LECTURE["Curve"].task.lipschitz * radius)
