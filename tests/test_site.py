"""The built site, in a browser without a network."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

BROWSER = shutil.which("chromium")
SITE = ROOT / "docs" / "_build"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs Chromium")]

# Only blocks of code may scroll sideways.
CUT_OFF = """() => [...document.querySelectorAll("article :is(table, img, svg, p, dt, h1, h2)")]
    .filter(e => e.getBoundingClientRect().right > 1 + Math.min(
        innerWidth, e.closest("article").getBoundingClientRect().right + 16))
    .map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def tab():
    pytest.importorskip("myst_nb")
    from playwright.sync_api import sync_playwright

    subprocess.run([sys.executable, ROOT / "docs" / "build.py"], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])
        yield browser.new_context(offline=True).new_page()
        browser.close()


def visit(tab, page, query=""):
    tab.goto((SITE / f"{page}.html").as_uri() + query)
    tab.evaluate("async () => { await window.MathJax?.startup?.promise }")


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize(
    "page",
    [
        "docs/agents",
        "docs/leaderboard",
        "docs/learn/epsilon-greedy",
        "docs/api/gym_bandits.compare",
        "examples/README",
        "examples/tour",
    ],
)
def test_a_page_fits_and_needs_no_network(tab, page, width):
    failed = []
    tab.on("requestfailed", lambda request: failed.append(request.url))
    tab.set_viewport_size({"width": width, "height": 800})
    visit(tab, page)
    assert failed == []
    assert tab.evaluate(CUT_OFF) == []
    assert tab.locator(".math:not(:has(svg))").count() == 0
    assert tab.locator("article img:not(a img)").count() == 0
    assert width == 360 or tab.locator("table.cards").count() == 0


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("resample", "envs"),
        ("write an agent", "start/own-agent"),
        ("install", "install"),
        ("replay", "api/gym_bandits.replay"),
        ("ContextualEnv.table", "api/gym_bandits.envs.ContextualEnv"),
    ],
)
def test_the_search_puts_the_defining_page_first(tab, query, page):
    visit(tab, "search", f"?q={query}")
    assert tab.locator("ul.search a").first.get_attribute("href").startswith(f"docs/{page}.html")


@pytest.mark.parametrize("name", ["tour.ipynb", "recipes/pricing.py"])
def test_an_example_downloads_whole(tab, name):
    example = ROOT / "examples" / name
    visit(tab, f"examples/{name.partition('.')[0]}")
    with tab.expect_download() as download:
        tab.click(f"text=Download {example.name}")
    assert download.value.suggested_filename == example.name
    assert download.value.path().read_bytes() == example.read_bytes()


def test_an_envs_id_leads_to_its_class(tab):
    visit(tab, "docs/envs")
    tab.click("article a:not([href^='#']):has-text('KArmed-v0')")
    assert tab.inner_text("h1").startswith("KArmedEnv")
    text = tab.inner_text("article").lower()
    assert text.index("parameters") < text.index("a pull draws one of the arm")


def test_no_part_of_a_sentence_is_taken_for_a_type(tab):
    pages = {page.stem: page.read_text("utf-8") for page in SITE.glob("docs/api/*.html")}
    assert "hidden table: contexts" in pages["gym_bandits.envs.ContextualEnv"]
    assert [
        name for name, html in pages.items() if ">Return type<" in html or ">Type<" in html
    ] == []
