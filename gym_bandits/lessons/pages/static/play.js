// Play: the student's pulls are looked up in the tables of what each arm would have paid.

const POINTS = 100; // [0, 1] is snapped to hundredths
const DOUBLE_TAP_MS = 1000;

const newPlay = (game) => ({ game, actions: [], rewards: [], regrets: [], burst: 1, point: 0.5 });

const columnOf = (problem, action) => (problem.arms ? action : Math.round(action * POINTS));

const finished = ({ problem, play }) => play.actions.length === problem.horizon;
const underWay = (lesson) => lesson.play.actions.length > 0 && !finished(lesson);

function playView(root, lesson, { go, redraw }) {
  const { problem } = lesson;
  if (problem.obstacle) {
    fill(root, html("div", { class: "card" },
      html("h2", {}, "This problem can only be watched"), html("p", {}, problem.obstacle),
      button("Watch the agents", () => go("Watch"), { class: "primary" })));
    return { draw() {} };
  }
  const mine = lesson.reviewed ?? lesson.play;
  const game = problem.games[mine.game];
  const shown = (x) => fixed(x, problem.decimals);
  const earned = (x) => fixed(x, problem.rewardDecimals);
  const observed = problem.observed && game.seen[0] !== null;
  const inContexts = observed && typeof game.seen[0] === "number";
  const over = () => mine.actions.length === problem.horizon;
  let lookingAt = problem.horizon - 1;

  const [score, seen, chart, lookBack] = [html("dl", { class: "figures large" }),
    html("div"), html("div", { class: "chart" }), html("div")];
  const lastPull = html("p", { class: "last-pull" });
  const side = html("section", { class: "card" });
  const arms = upTo(problem.arms ?? 0).map((arm) => button("", () => pull(arm), { class: "arm" }));
  const aim = slider("Point", 0, 1, 1 / POINTS, (x) => { mine.point = x; draw(); });
  const lever = button("", () => pull(mine.point), { class: "primary" });
  const controls = html("div", { class: problem.arms ? "arms" : "aim", role: "group",
    "aria-label": "Pull an arm" }, problem.arms ? arms : [aim, lever]);
  const tall = game.seen[0]?.length > 1; // a table of features would push the arms out of sight
  const headStart = !over() && headStartNote(lesson, go);
  const stage = html("section", { "aria-label": "Your game" },
    headStart, html("div", { class: "row" }, score, !tall && seen),
    lastPull, chart, controls, lookBack);
  fill(root, html("div", { class: "play" }, stage, html("div", { class: "side" }, tall && seen, side)));

  // The chart leaves room for the arms on the first screen. This is measured only once, since a
  // phone's toolbars come and go, and the buttons must not move during a game.
  const aroundChart = (inContexts && innerWidth < 30 * em() ? 14 : 12.5) * em();
  const spareHeight = innerHeight - (chart.getBoundingClientRect().top + scrollY) - aroundChart;

  function onKey(event) {
    if (event.key === "Enter" && controls.contains(event.target)) {
      if (event.repeat) event.preventDefault(); // a held key is one press
      else if (event.target === aim) pull(mine.point);
    }
    if (!problem.arms || !/^\d$/.test(event.key)) return;
    event.preventDefault(); // or a menu with the focus would jump to that digit
    if (!event.repeat && Number(event.key) < problem.arms) pull(Number(event.key));
  }

  function pullPoint(x) {
    mine.point = Math.round(POINTS * x) / POINTS;
    pull(mine.point);
  }

  /** What was pulled at pull t, and in which context, since the chart has moved on to the next. */
  const pulledAt = (t) => actionName(problem, game, mine.actions[t])
    + (inContexts ? ` in context ${rowAt(game.seen, t)}` : "");

  /** The rewards of the last press, which may have made several pulls. */
  const lastPress = () => mine.rewards.slice(-(mine.pressed ?? 1));

  function lastPressReport() {
    const [t, paid] = [mine.actions.length, lastPress()];
    const pulls = paid.length > 1 ? `Pulls ${t - paid.length + 1}–${t}` : `Pull ${t}`;
    return [`${pulls}: ${pulledAt(t - 1)} paid `, earned(sum(paid)), paid.length > 1 ? " in all" : ""];
  }

  function pull(action) {
    if (over()) return;
    // If another window has played on, this press was meant for a position that is gone.
    if (catchUp(lesson) || mine !== lesson.play) return redraw();
    const column = columnOf(problem, action);
    const first = mine.actions.length;
    for (let t = first; t < Math.min(first + mine.burst, problem.horizon); t++) {
      mine.actions.push(action);
      mine.rewards.push(rowAt(game.pays, t)[column]);
      mine.regrets.push(rowAt(game.regrets, t)[column]);
    }
    mine.pressed = mine.actions.length - first;
    savePlay(lesson);
    announce(`${lastPressReport().join("")}.`
      + (inContexts && !over() ? ` Now context ${rowAt(game.seen, mine.actions.length)}.` : ""));
    if (over()) finish();
    draw();
    // Scrolling to the result would bring its buttons under a finger that is still tapping.
    if (over()) side.querySelector("h2").focus({ preventScroll: true });
  }

  function finish() {
    markSeen(lesson, mine.game);
    for (const input of [...arms, aim, lever]) input.disabled = true;
    fill(side, verdict(lesson, mine, go));
    if (game.means.length > 1) {
      const back = slider("Look back at pull", 1, problem.horizon, 1, (n) => {
        lookingAt = n - 1;
        draw();
      });
      back.value = problem.horizon;
      fill(lookBack, labelled("Look back at pull", back), contextTable(problem, game));
    }
  }

  function draw() {
    const made = mine.actions.length;
    const t = over() ? lookingAt : made;
    const end = over() ? t + 1 : made;
    const pulls = pullsOf(mine, game.seen, t, end);
    const paid = (action) =>
      pulls.filter((p) => p.here && p.action === action).map((pull) => pull.reward);
    const tried = problem.arms ? upTo(problem.arms) : [...new Set(mine.actions.slice(0, end))];
    const average = tried.map((action) => sum(paid(action)) / paid(action).length);
    const lastHere = pulls.at(-1)?.here ? pulls.at(-1).action : undefined; // in the chart's context
    const means = over() ? game.means : null;
    const width = chart.clientWidth;
    const aligned = problem.arms > 0 && (width - leftMargin(problem)) / problem.arms >= 2.6 * em();
    const { parts: [drawn, key], columns } = armsChart({
      problem, game, pulls, t, means,
      layers: problem.arms ? { average } : { average, point: tried },
      range: playRange(problem, means, average),
      zoomed: Boolean(closeUp(problem)),
      moving: over() && game.means.length > 1 && !observed,
      chosen: problem.arms || over() ? lastHere : mine.point,
      bare: aligned,
      prompt: !made && (problem.arms ? "Pull an arm below to begin" : "Choose a point to begin"),
      onPoint: !problem.arms && !over() && pullPoint,
    }, width, clamp(spareHeight, 7 * em(), chartHeight(width)),
    `Your rewards and averages${over() ? ", and the true means" : ""}`);
    fill(chart, key, drawn);
    controls.classList.toggle("aligned", aligned);
    controls.style.setProperty("--margin", `${columns.left}px`);
    aim.value = mine.point;
    const here = paid(mine.point);
    aim.setAttribute("aria-valuetext", mine.point.toFixed(2)
      + (here.length ? `, average ${shown(sum(here) / here.length)}` : ""));
    fill(lever, `Pull ${mine.point.toFixed(2)}`);
    arms.forEach((element, arm) => {
      const truth = means && rowAt(means, t);
      const [n, best] = [paid(arm).length, truth && truth[arm] === most(truth)];
      element.setAttribute("aria-label", `Arm ${armName(game, arm)}: ${plural(n, "pull")}`
        + (n ? `, average ${shown(average[arm])}` : "")
        + (truth ? `, true mean ${shown(truth[arm])}${best ? ", the best" : ""}` : ""));
      fill(element,
        html("b", {}, html("span", { class: "wide" }, "Arm "), `${arm}`, best && " ★"),
        game.names && html("span", {}, `${game.names[arm]}`),
        html("span", { class: "average" }, shown(average[arm])),
        html("small", {}, `${n}`, html("span", { class: "wide" }, n === 1 ? " pull" : " pulls"),
          html("span", { class: "narrow" }, "×")),
        truth && html("small", { class: "true" }, "true ", shown(truth[arm])));
    });
    refill(seen, sight(problem, game, rowAt(game.seen, t)));
    // Its "Another game" would now discard a game under way.
    if (made && headStart) headStart.querySelector("button")?.setAttribute("disabled", "");
    if (over()) fill(lastPull, gameOver(problem, mine, side));
    else if (made) fill(lastPull, lastPressReport().map((text, i) => (i === 1 ? html("b", {}, text) : text)));
    else fill(lastPull, "Try to earn more than the agents do.");
    const latest = end === made ? lastPress() : [mine.rewards[t]];
    fill(score, figures([
      ["Pulls", `${end} of ${problem.horizon}`],
      [latest.length > 1 ? `Last ${latest.length} pulls` : "Last reward", earned(made ? sum(latest) : NaN)],
      ["Total", earned(sum(mine.rewards.slice(0, end)))],
    ]));
  }

  if (over()) finish();
  else fill(side, briefing(lesson, observed, go));
  return { draw, onKey, first: arms[0] ?? aim };
}

/** While the means are secret, the axis closes in only on rare rewards, and holds every average. */
function playRange(problem, means, averages) {
  const close = closeUp(problem);
  if (close && means) return rangeOf(close);
  const rare = close && problem.bounded && close[0] === problem.range[0];
  return rangeOf([...(rare ? close : problem.range), ...(means?.flat() ?? []), ...averages.filter(Number.isFinite)]);
}

/** The first game after the student's that has not been seen, or else simply the next. */
function nextGame({ problem, play, seenGames }) {
  const order = upTo(problem.games.length).map((i) => (play.game + 1 + i) % problem.games.length);
  return order.find((game) => !seenGames.has(game)) ?? order[0];
}

function startGame(lesson, game, go) {
  if (!catchUp(lesson)) { // never discard pulls that this window has not shown
    if (lesson.play.actions.length) markSeen(lesson, lesson.play.game);
    lesson.play = { ...newPlay(game), burst: lesson.play.burst };
    savePlay(lesson);
  }
  go("Play");
}

const anotherGameButton = (lesson, go, attributes) =>
  button("Another game", () => startGame(lesson, nextGame(lesson), go), attributes);

/** It takes two taps in different places, so that no slip of a finger discards a game. */
const restartControl = (lesson, go) => html("details", {},
  html("summary", {}, "Restart this game"),
  button("Discard my pulls and restart", () => startGame(lesson, lesson.play.game, go)));

/** On a narrow screen the results are out of sight below the game, so a link leads to them. */
function gameOver(problem, mine, results) {
  function scrollToResults(tap) {
    results.scrollIntoView();
    // The second tap of a double tap would land on whatever has scrolled under the finger.
    addEventListener("click", (next) => {
      const near = Math.hypot(next.clientX - tap.clientX, next.clientY - tap.clientY) < 2 * em();
      if (!tap.detail || !near || next.timeStamp - tap.timeStamp > DOUBLE_TAP_MS) return;
      next.preventDefault();
      next.stopPropagation();
    }, { capture: true, once: true });
  }
  return [
    html("b", {}, html("span", { class: "beside-results" }, "Game over. "), `${standings(problem, mine).result}. `),
    button("Results below ↓", scrollToResults, { class: "link above-results" }),
  ];
}

function headStartNote(lesson, go) {
  const { problem, play, seenGames } = lesson;
  const relative = { means: "a game with these same means", parameters: "a game that may share its hidden parameters" };
  const what = seenGames.has(play.game) ? "this game" : seenGames.size > 0 && relative[problem.shared];
  const escapable = !problem.shared && !seenGames.has(nextGame(lesson));
  return what && html("p", { class: "note spoiler" }, `You have seen ${what}, so you have a head start. `,
    escapable && anotherGameButton(lesson, go, { class: "link" }));
}

function briefing(lesson, observed, go) {
  const { problem, play: mine } = lesson;
  const bursts = [1, 5, 20].map((n) => [n, `${n}`]);
  return [
    html("h2", {}, `Game ${mine.game + 1} of ${problem.games.length}`),
    html("p", {}, `You have ${plural(problem.horizon, "pull")} to earn as much as you can. `
      + "You see only what your own pulls pay.",
      observed && typeof problem.games[0].seen[0] === "number"
        && " The averages are for the context that is shown.",
      problem.observed && !observed && " Agents also get an observation, which you do without."),
    html("p", {}, problem.arms
      ? `Press an arm's button, or the keys 0–${Math.min(problem.arms - 1, 9)}.`
      : "Press a point on the chart, or move the slider and press Pull."),
    html("p", {}, "At the end the true means appear, and your earnings are ranked against those of "
      + `${plural(problem.agents.length, "agent")} that played this very game.`),
    !observed && labelled("Pulls for each press", menu(bursts, mine.burst, (n) => {
      mine.burst = n;
    })),
    finishedGames(lesson, go),
    restartControl(lesson, go),
  ];
}
