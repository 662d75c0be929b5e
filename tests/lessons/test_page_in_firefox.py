"""The page once in Firefox, which Playwright cannot drive unless it is Playwright's own build.

So a script is added to the page. It plays and watches every tab, and prints a report with
Firefox's `dump`, which writes to the browser's standard output.
"""

import json
import os
import shutil
import subprocess
import threading

import pytest

from gym_bandits import play
from gym_bandits.lessons import page
from gym_bandits.lessons.pages.game_recorder import ScriptedAgent
from gym_bandits.lessons.pages.lecture import sections

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
HORIZON = 8
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    # These keep Firefox's own services off the network.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
SCRIPT = """<script type="module">
const report = (value) => dump(`REPORT ${JSON.stringify(value)}\\n`);
addEventListener("error", (event) => report({ error: event.message }));
addEventListener("unhandledrejection", (event) => report({ error: `${event.reason}` }));
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const press = (key) =>
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
async function waitFor(selector) {
  while (!all(selector).length) await new Promise((resolve) => setTimeout(resolve, 20));
}
async function choose(name, selector) {
  all(".switches label").find((label) => label.textContent === name).click();
  await waitFor(selector);
}
await waitFor("[data-problem]");
if (!sessionStorage.tabs) {
  const tabs = {};
  for (const title of texts("#problems span")) {
    await choose(title, `[data-problem=${title}] .play`);
    while (!all(".ranking").length) all(".arm, .aim button")[0].click();
    const total = texts(".figures dd")[2];
    await choose("Watch", ".watch");
    press("PageDown");
    const drawn = all(".panel .chart > svg").every((chart) => chart.getBBox().width > 200);
    tabs[title] = { total, clock: texts(".clock")[0], drawn };
    await choose("Play", ".play");
  }
  sessionStorage.tabs = JSON.stringify(tabs);
  location.reload();
} else {
  report({ tabs: JSON.parse(sessionStorage.tabs),
    afterReload: [...texts(".switches :checked + span"), texts(".figures dd")[0]] });
}
</script>"""


def report_of(file, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, file.as_uri()]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as firefox:
        watchdog = threading.Timer(180, firefox.terminate)
        watchdog.start()
        try:
            line = next((line for line in firefox.stdout if line.startswith("REPORT ")), None)
        finally:
            watchdog.cancel()
            firefox.terminate()
    assert line, "Firefox ended without a report"
    return json.loads(line.removeprefix("REPORT "))


@pytest.mark.slow
@pytest.mark.skipif(FIREFOX is None, reason="needs firefox-esr or firefox on the path")
def test_every_tab_can_be_played_watched_and_reloaded(tmp_path):
    file = tmp_path / "page.html"
    html = page(horizon=HORIZON, games=2, seed=0).html
    file.write_text(html.replace("</body>", f"{SCRIPT}</body>"), "utf-8")
    report = report_of(file, tmp_path / "profile")
    assert "error" not in report
    for section in sections(None, None, HORIZON):
        on_curve = section.title == "Curve"
        player = ScriptedAgent([0.5 if on_curve else 0] * HORIZON)
        player.continuous = on_curve
        game = play(section.env, player, horizon=HORIZON, seed=0, run=section.first_run)
        seen = report["tabs"][section.title]
        total = float(seen["total"].replace("−", "-"))
        assert total == pytest.approx(game.rewards.sum(), abs=0.0051)  # shown to two decimals
        assert (seen["clock"], seen["drawn"]) == (f"Pull 2 of {HORIZON}", True)
    assert report["afterReload"] == ["Curve", "Play", f"{HORIZON} of {HORIZON}"]
