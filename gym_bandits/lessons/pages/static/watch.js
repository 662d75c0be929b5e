// Watch: what one or two agents believed at a pull, and why they chose as they did.

const SPEEDS = [[1, "Slow"], [4, "Steady"], [20, "Fast"]]; // pulls a second
const STEP_KEYS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }; // as presenters send
const COLUMNS = {
  ...Object.fromEntries(Object.entries(MARKS).map(([name, [text]]) => [name, text])), ...BARS,
  alpha: "α", beta: "β", spread: "Posterior σ", reach: "Ball's radius",
};
const RADIUS_NOTE = "A ball's radius is a distance along [0, 1]. The bonus is a reward: the upper bound "
  + "minus the estimate. It is 2L times the radius, where L is the steepest slope that the curve may have.";

function newWatch(problem) {
  const second = problem.agents.length > 1 && innerWidth > 52 * em() ? 1 : -1;
  return { game: null, t: 0, agents: [0, second], speed: 4 };
}

/** The game after the student's. For Zooming, the other game in which it ends closest to the peak. */
function openingGame({ problem, play }) {
  const others = upTo(problem.games.length - 1).map((i) => (play.game + 1 + i) % problem.games.length);
  const zooming = problem.games[0].runs.findIndex((run) => run.layers.reach);
  const distances = others.map((i) => {
    if (zooming < 0) return 0;
    const { xs, means: [curve], runs } = problem.games[i];
    const peak = xs[curve.indexOf(most(curve))];
    return sum(runs[zooming].actions.slice(problem.horizon / 2).map((x) => Math.abs(x - peak)));
  });
  return others[distances.indexOf(least(distances))] ?? play.game;
}

/** Open on a game other than the one that the student is playing, or is about to play. */
function avoidSpoiling(lesson) {
  const { problem, watch: state, play, seenGames } = lesson;
  state.game ??= play.game;
  const secret = !problem.obstacle && (underWay(lesson) || !seenGames.has(play.game));
  if (secret && state.game === play.game) state.game = openingGame(lesson);
}

/** Whether the truth of the watched game would give away the student's current or first game. */
function spoils(lesson) {
  const { problem, watch: state, play, results } = lesson;
  if (underWay(lesson)) return state.game === play.game || Boolean(problem.shared);
  return !problem.obstacle && !results.length && (problem.games.length === 1 || Boolean(problem.shared));
}

function spoilerNote(lesson) {
  const { problem, watch: state, play } = lesson;
  if (!underWay(lesson)) return spoils(lesson) && "The truth would give away your first game, so play that first.";
  if (state.game === play.game) return "This is the game that you are playing, so watching gives it away.";
  const relation = {
    means: "has the same means, so watching gives yours away",
    parameters: "may share its hidden parameters, so watching can give yours away",
  }[problem.shared] ?? "gives none of it away";
  return `You are playing game ${play.game + 1}. This is game ${state.game + 1}, which ${relation}.`;
}

function watchView(root, lesson, { truthSetting }) {
  const { problem, watch: state } = lesson;
  avoidSpoiling(lesson);
  let truth = truthSetting.shown && !spoils(lesson);
  const last = problem.horizon - 1;
  let timer = null;

  const scrubber = slider("Pull", 1, problem.horizon, 1, (n) => goTo(n - 1));
  const clock = html("span", { class: "clock", "aria-hidden": "true" });
  const runner = button("Run", () => (timer === null ? run() : goTo(state.t)), { class: "primary run" });
  const setSpeed = (speed) => {
    state.speed = speed;
    draw();
  };
  const setGame = (game) => {
    const spoiled = spoils(lesson);
    state.game = game;
    if (spoils(lesson) && !spoiled) truth = truthBox.checked = false;
    draw();
  };
  const games = problem.games.map((_, i) => [i, `${i + 1}`]);
  const panels = [0, 1].map((side) => agentPanel(problem, state, side, draw));
  const pair = html("div", { class: "panels" }, panels.map((panel) => panel.element));
  const regrets = html("div", { class: "chart" });
  const spoiler = html("p", { class: "note spoiler" });
  const regret = html("section", { class: "regret" }, html("h2", {}, "Regret so far"),
    html("p", { class: "note" }, "What the choices gave up on average, against ",
      problem.hindsight ? "the best single arm in hindsight." : "the best choice at every pull.",
      " The flatter the line, the less is being lost."),
    regrets);
  const showTruth = (event) => {
    truth = event.target.checked;
    truthSetting.set(truth);
    draw();
  };
  const truthBox = control("input", { type: "checkbox", checked: truth, onchange: showTruth });
  fill(root,
    html("div", { class: "controls" },
      html("div", { class: "transport", role: "group", "aria-label": "Move through the game" },
        button("Back", () => goTo(state.t - 1)), runner, button("Step", () => goTo(state.t + 1)),
        clock, scrubber),
      html("div", { class: "options" },
        labelled("Speed", menu(SPEEDS, state.speed, setSpeed)),
        labelled("Game", menu(games, state.game, setGame)),
        html("label", {}, truthBox, "Show the truth"))),
    spoiler, html("div", { class: "stage" }, pair, regret));
  root.classList.add("watch");

  /** The page keys always step. The arrows do too, unless they are needed for tabs or a wide table. */
  function onKey(event) {
    const { key, target } = event;
    const needsArrows = target.type === "radio"
      || (target.matches(".scroller") && target.scrollWidth > target.clientWidth);
    if (!(key in STEP_KEYS) || (key.startsWith("Arrow") && needsArrows)) return;
    event.preventDefault();
    goTo(state.t + STEP_KEYS[key]);
  }

  function run() {
    if (state.t === last) state.t = -1;
    fill(runner, "Pause");
    (function tick() {
      if (state.t + 1 === last) return goTo(last);
      state.t += 1;
      draw();
      timer = setTimeout(tick, 1000 / state.speed);
    })();
  }

  function stop() {
    clearTimeout(timer);
    timer = null;
    fill(runner, "Run");
  }

  /** A screen reader hears the reasons at each step and pause, and not while the game runs. */
  function goTo(t) {
    stop();
    state.t = clamp(t, 0, last);
    announce(`Pull ${state.t + 1}. ${draw().join(" ")}`);
  }

  function draw() {
    const watched = state.agents.filter((i) => i >= 0);
    markSeen(lesson, state.game);
    lesson.store.write("watch", state);
    fill(spoiler, spoilerNote(lesson));
    scrubber.value = state.t + 1;
    scrubber.setAttribute("aria-valuetext", `${state.t + 1} of ${problem.horizon}`);
    fill(clock, "Pull ", html("b", {}, `${state.t + 1}`), ` of ${problem.horizon}`);
    pair.classList.toggle("alone", watched.length === 1);
    regret.hidden = !truth;
    const game = problem.games[state.game];
    const runs = watched.map((i) => game.runs[i]);
    fill(regrets, truth && regretChart(problem, runs,
      watched.map((i) => problem.agents[i].name), state.t, regrets.clientWidth));
    const ranges = axisRanges(problem, game, runs, state.t);
    // Both texts come first, since the taller decides how much room is left for the charts.
    const drawn = panels.map((panel, side) => panel.drawText(ranges[side], truth));
    for (const each of drawn) each?.drawCharts();
    return drawn.map((each) => each?.spoken ?? "");
  }

  return { draw, stop, onKey, first: runner };
}

function agentPanel(problem, state, side, redraw) {
  const names = problem.agents.map(({ name }, i) => [i, name]);
  const chooser = menu(side ? [[-1, "Compare with…"], ...names] : names, state.agents[side], (i) => {
    state.agents[side] = i;
    redraw();
  }, { class: "agent", "aria-label": side ? "Second agent" : "Agent" });
  const [rule, why, seen, chart] = [html("p", { class: "rule" }), html("div", { class: "why" }),
    html("div", { class: "row" }), html("div", { class: "chart" })];
  const [history, features, numbers] = [html("div", { class: "chart" }), html("div"), html("div")];
  const details = html("details", { ontoggle: redraw }, html("summary", {}, "The numbers"), numbers);
  const element = html("section", { class: "panel", "aria-label": side ? "Second agent's game" : "Agent's game" },
    chooser, rule, why, seen, chart, history, features, details);

  /** Where panels stand side by side, the chart and three lines of legend fit on the first screen. */
  function heightFor(width) {
    if (innerWidth <= 52 * em() || inNotebook) return chartHeight(width);
    const spare = innerHeight - (chart.getBoundingClientRect().top + scrollY) - 3.5 * em();
    return clamp(spare, 11 * em(), chartHeight(width));
  }

  /** Returns what a screen reader says and a function that draws the rest, or null with no agent. */
  function drawText(range, truth) {
    const agent = problem.agents[state.agents[side]];
    element.classList.toggle("empty", !agent);
    if (!agent) return null;
    const { t } = state;
    const game = problem.games[state.game];
    const run = game.runs[state.agents[side]];
    const [means, sights] = [run.means ?? game.means, run.seen ?? game.seen];
    const shown = (x) => fixed(x, problem.decimals);
    const layers = layersAt(run, t);
    const pulls = pullsOf(run, sights, t, t + 1);
    const inContexts = problem.observed && typeof sights[0] === "number";
    const pooled = inContexts && !agent.perContext;
    const tally = (arm) =>
      pulls.filter((p) => (p.here || pooled) && p.action === arm && p.t < t).length;
    const counting = Object.keys(COUNTS).find((name) => layers[name]) ?? "count";
    const paid = (x) => fixed(x, problem.rewardDecimals);
    const moving = means.length > 1 && !problem.observed;
    const view = {
      problem, game, layers, pulls, t, moving, range, pooled, counting,
      zoomed: Boolean(closeUp(problem)),
      means: truth ? means : null,
      trails: moving && problem.arms && !layers.centre && (run.layers.estimate ?? run.layers.values),
      counts: layers[counting] ?? upTo(problem.arms ?? 0).map(tally),
      chosen: run.actions[t],
      likeliest: most((run.layers.chance ?? []).flat()),
      names: Object.keys(run.layers),
    };
    fill(rule, agent.rule);
    // The longest line keeps its room, so that the chart below stands still.
    const longest = run.why.reduce((a, b) => (b.length > a.length ? b : a));
    fill(why, html("p", {}, run.why[t]), html("div", {}, longest));
    fill(seen,
      html("dl", { class: "figures" }, figures([
        ["This reward", steadyNumber(run.rewards, t, paid)],
        ["Total reward", steadyNumber(runningTotals(run.rewards), t, paid)],
        truth && ["Total regret", steadyNumber(runningTotals(run.regrets), t, shown)],
      ])),
      inContexts && sight(problem, game, rowAt(sights, t)));
    refill(features, !inContexts && sight(problem, game, rowAt(sights, t)));
    refill(numbers, details.open && [scroller(`The numbers of ${agent.name}`, beliefTable(view)),
      layers.reach && html("p", { class: "note" }, RADIUS_NOTE)]);
    function drawCharts() {
      const width = chart.clientWidth;
      fill(chart, armsChart(view, width, heightFor(width),
        `What ${agent.name} believed at pull ${t + 1}. “The numbers” below has it as a table.`).parts);
      fill(history, historyChart(view, width), inContexts && legend(["pulled", "pulledElsewhere"]));
    }
    return { drawCharts, spoken: `${agent.name}: ${run.why[t]} Reward ${paid(run.rewards[t])}.` };
  }

  return { element, drawText };
}

/** Number t of a series, in the room that the widest needs, so that a line wraps alike at every pull. */
const steadyNumber = (series, t, format) => html("span",
  { class: "steady", "data-widest": `${format(least(series))}\n${format(most(series))}` }, format(series[t]));

/** The range of each run's axis at pull t. Two share one, unless that would flatten either chart. */
function axisRanges(problem, game, runs, t) {
  const span = (values) => most(values) - least(values);
  const joined = (ranges) => {
    const all = ranges.flat();
    const alike = ranges.every((range) => span(range) >= 0.7 * span(all));
    return ranges.map((range) => (alike ? [least(all), most(all)] : range));
  };
  const ranges = joined(runs.map((run) => (run.range ??= gameRange(problem, run, game))));
  return closeUp(problem) ? ranges : ranges.map((range, i) => widened(range, [decidingValue(runs[i], t)]));
}

/** The bound, index or draw that decided pull t. It is infinite if there was none. */
const decidingValue = (run, t) => most(decidingLayer(layersAt(run, t)) ?? []);

/** The range, extended with some air wherever one of the finite values is outside it or at its edge. */
function widened([low, high], values) {
  const finite = values.filter(Number.isFinite);
  const air = 0.04 * (most([high, ...finite]) - least([low, ...finite]));
  return [Math.min(low, least(finite) - air), Math.max(high, most(finite) + air)];
}

/**
 * One axis serves a whole game, so that bounds are seen to close in. It holds the value that decides
 * each pull, except those so far out that they would flatten the chart. They widen it at their pull.
 * A close-up of the means widens only for values that stay near it for much of the game.
 */
function gameRange(problem, run, game) {
  const means = run.means ?? game.means;
  const numbers = (...names) => names.flatMap((name) => run.layers[name]?.flat() ?? []);
  const rewards = problem.bounded ? problem.range : run.rewards;
  const close = closeUp(problem);
  const [low, high] = close ? rangeOf(close) : rangeOf(
    [...means.flat(), ...rewards, ...numbers("estimate", "values", "centre")], numbers("upper", "lower", "draw", "index"));
  const near = (value) => Math.abs(value - clamp(value, low, high)) <= high - low;
  const deciding = upTo(problem.horizon).map((t) => decidingValue(run, t)).filter(near);
  return widened([low, high], close && deciding.length < problem.horizon / 4 ? [] : deciding);
}

function beliefTable({ problem, game, layers, means, counts, counting, t, chosen }) {
  const digits = problem.decimals + 1;
  const places = layers.point ?? layers.bin;
  const names = Object.keys(layers).filter((name) => name in COLUMNS);
  const count = problem.arms ? counts : layers[counting];
  const truth = problem.arms && means && rowAt(means, t);
  const order = upTo(problem.arms ?? places?.length ?? 0);
  if (places) order.sort((i, j) => places[i] - places[j]);
  const distances = places?.map((x) => Math.abs(x - chosen));
  const chosenRow = places ? distances.indexOf(least(distances)) : chosen;
  const rows = order.map((i) => [
    (problem.arms ? armName(game, i) : places[i].toFixed(3))
      + (i === chosenRow ? ", chosen" : "") + (layers.active?.[i] === 0 ? ", dropped" : ""),
    ...(count ? [fixed(count[i], Number.isInteger(count[i]) ? 0 : digits)] : []),
    ...names.map((name) => fixed(layers[name][i], digits)),
    ...(truth ? [fixed(truth[i], digits)] : []),
  ]);
  if (!rows.length) return html("p", {}, `It chose ${chosen.toFixed(3)}, and shows no beliefs.`);
  const headings = [problem.arms ? "Arm" : "Point", count && COUNTS[counting][0],
    ...names.map((name) => COLUMNS[name]), truth && "True mean"];
  return table(`Before pull ${t + 1}`, headings.filter(Boolean), rows);
}
