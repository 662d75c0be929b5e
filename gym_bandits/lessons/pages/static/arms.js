// The chart of rewards and beliefs over the arms, or over [0, 1].

/** Where the arms, or the points of [0, 1], lie from left to right. */
function columnsOf(problem, layers, left, right) {
  const point = scale(0, 1, left, right);
  const n = problem.arms ?? layers.bin?.length;
  const width = n ? (right - left) / n : em();
  const centre = (i) => (n ? left + (i + 0.5) * width : point(layers.point[i]));
  const ofAction = (action) => (problem.arms ? centre(action) : point(action));
  // Within an arm's column, time runs from left to right.
  const when = scale(-1, problem.horizon, -0.42 * width, 0.42 * width);
  const ofPull = (action, t) => ofAction(action) + (problem.arms ? when(t) : 0);
  return { n, width, left, right, point, centre, ofAction, ofPull };
}

/** The outline of arm i's posterior, mirrored about x. */
function violin(problem, layers, i, x, y, range, halfWidth) {
  const [low, high] = problem.range;
  const [a, b, mean] = [layers.alpha?.[i], layers.beta?.[i], layers.centre[i]];
  const spread = layers.spread?.[i] ?? (high - low) * Math.sqrt((a * b) / (a + b + 1)) / (a + b);
  if (!(spread > 0)) return null;
  const from = Math.max(range[0], layers.spread ? -Infinity : low, mean - 4 * spread);
  const to = Math.min(range[1], layers.spread ? Infinity : high, mean + 4 * spread);
  const levels = upTo(61).map((j) => from + ((to - from) * j) / 60);
  const logs = levels.map((level) => {
    if (layers.spread) return -0.5 * ((level - mean) / spread) ** 2;
    const p = clamp((level - low) / (high - low), 0.002, 0.998);
    return (a - 1) * Math.log(p) + (b - 1) * Math.log(1 - p);
  });
  const peak = most(logs);
  const heights = logs.map((log) => Math.exp(log - peak));
  // All have the same area, until one fills its column.
  const share = Math.min(1, (0.2 * (range[1] - range[0])) / ((to - from) * (sum(heights) / 61)));
  const side = (sign) =>
    levels.map((level, j) => [x + sign * halfWidth * share * heights[j], y(level)]);
  return from < to && path("posterior", [...side(1), ...side(-1).reverse()], "Z");
}

/** All that a learner holds of arm i. What is off the chart becomes an arrow at its edge. */
function beliefMarks(view, columns, y, i, x, r) {
  const { problem, layers, range } = view;
  const inside = (value) => y(clamp(value, ...range));
  const mark = (name) => {
    const value = layers[name]?.[i];
    if (value === undefined || Number.isNaN(value)) return null;
    if (value >= range[0] && value <= range[1]) return MARKS[name][1](x, y(value), r);
    const sign = value > range[1] ? 1 : -1;
    // The value that decides is still given, as a number.
    const text = layers[name] === decidingLayer(layers) && fixed(value, problem.decimals);
    return [arrow("beyond", x, inside(value), r, sign),
      text && columns.width > (0.6 + 0.5 * text.length) * em() && columns.n
        && label("tick middle halo", x, inside(value) + sign * (1.5 * r + 0.6 * em()), text)];
  };
  const foot = layers.lower?.[i] ?? layers.estimate?.[i];
  const head = (layers.upper ?? layers.index)?.[i];
  const dropped = layers.active?.[i] === 0;
  return [
    svg("g", { class: dropped ? "faded" : "" },
      layers.centre && violin(problem, layers, i, x, y, range, 0.42 * columns.width),
      head !== undefined && !Number.isNaN(foot + head)
        && line("stem", x, inside(foot), x, inside(head)),
      layers.bin && Number.isFinite(layers.estimate?.[i]) && line("step",
        x - columns.width / 2, inside(layers.estimate[i]),
        x + columns.width / 2, inside(layers.estimate[i])),
      ["average", "estimate", "values", "centre", "lower", "upper", "draw", "index"].map(mark)),
    dropped && MARKS.dropped[1](x, y(range[0]) - 2 * r, r),
  ];
}

/** The layer whose highest value decides an agent's choice, or its next elimination. */
const decidingLayer = (layers) => layers.lower ?? layers.upper ?? layers.draw ?? layers.index;

/** A reward as the named mark, or as an arrow at the edge if it is off the chart. */
function rewardMark({ range }, columns, y, name, pull) {
  const [x, inside, r] = [columns.ofPull(pull.action, pull.t), clamp(pull.reward, ...range), 0.34 * em()];
  if (inside === pull.reward || name === "latest") return MARKS[name][1](x, y(inside), r);
  return arrow("off-chart", x, y(inside), r, Math.sign(pull.reward - inside));
}

/** Zooming's balls, as arches under the chart. Unlike bars, arches stay apart where they overlap. */
function ballMarks({ layers, chosen }, { left, right }, top, bottom) {
  const [width, height] = [right - left, bottom - top];
  const arches = layers.reach.map((reach, i) => {
    const radius = Math.min(reach, 2) * width;
    const kind = Math.abs(layers.point[i] - chosen) < 0.001 ? "ball played" : "ball";
    // The larger ball is always the taller, and none outgrows the strip.
    return arch(kind, layers.point[i] * width, height, radius, (height * radius) / (radius + 0.4 * height));
  });
  // An inner svg clips them to [0, 1].
  return svg("svg", { x: left, y: top, width, height, "aria-hidden": "true" }, arches);
}

function truthMarks({ problem, game, means, t, moving }, columns, y) {
  const now = rowAt(means, t);
  if (!problem.arms) return path("truth", now.map((m, i) => [columns.point(game.xs[i]), y(m)]));
  return now.map((mean, arm) => {
    if (moving) {
      const past = [0, ...upTo(t + 1)].map((i) => [columns.ofPull(arm, i), y(means[i][arm])]);
      return path("truth trail", past);
    }
    const [x, half] = [columns.centre(arm), 0.44 * columns.width];
    return line("truth", x - half, y(mean), x + half, y(mean));
  });
}

/** Each arm's estimate as it has been, which stands still while the arm is not pulled. */
function estimateTrails({ trails, range, t }, columns, y) {
  return upTo(columns.n).map((arm) => path("step", upTo(t + 1)
    .filter((i) => typeof rowAt(trails, i)?.[arm] === "number")
    .map((i) => [columns.ofPull(arm, i), y(clamp(rowAt(trails, i)[arm], ...range))])));
}

function barMarks({ layers, problem, likeliest }, name, columns, top, bottom) {
  const finite = layers[name].filter(Number.isFinite);
  const range = name === "chance" ? [0, likeliest] : [least([0, ...finite]), most([0, ...finite])];
  // An infinite bar is longer than any other, and ends in an arrow.
  const beyond = 0.5 * (range[1] - range[0]) || 1;
  if (layers[name].includes(Infinity)) range[1] += beyond;
  if (layers[name].includes(-Infinity)) range[0] -= beyond;
  const y = scale(range[0], range[1] > range[0] ? range[1] : 1, bottom, top + 2.2 * em());
  const bars = layers[name].map((value, i) => {
    const [x, end] = [columns.centre(i), y(Number.isNaN(value) ? 0 : clamp(value, ...range))];
    return [
      box("bar", x - 0.3 * columns.width, Math.min(end, y(0)), 0.6 * columns.width,
        Math.abs(end - y(0))),
      Math.abs(value) === Infinity && arrow("endless", x, end + 2 * Math.sign(value),
        Math.min(0.2 * columns.width, 0.34 * em()), Math.sign(value)),
      columns.width > 2.4 * em() && label("value middle", x, Math.min(end, y(0)) - 0.6 * em(),
        fixed(value, name === "chance" ? 2 : problem.decimals)),
    ];
  });
  return [label("tick", 0, top + 0.7 * em(), BARS[name]), bars,
    line("axis", columns.left, y(0), columns.right, y(0))];
}

/**
 * Under the chart: each arm's number or name, a star on the best, and the counts. Narrow columns
 * have the star at their top, and a number only on some arms, always including the chosen one.
 */
function armLabels({ problem, game, means, t, counts, counting, chosen }, columns, top, bottom) {
  const middle = bottom + 0.9 * em();
  if (!problem.arms) {
    return ticks(0, 1, 5).map(([x, text]) => label("tick middle", columns.point(x), middle, text));
  }
  const now = means && rowAt(means, t);
  const every = Math.ceil((1.5 * em()) / columns.width);
  const room = Math.floor(columns.width / (0.5 * em())) - 4;
  const letters = (arm) => [...(room >= 4 && game.names ? `: ${game.names[arm]}` : "")];
  const name = (arm) => letters(arm).slice(0, room).join("") + (letters(arm)[room] ? "…" : "");
  const best = now ? upTo(problem.arms).filter((arm) => now[arm] === most(now)) : [];
  const narrow = columns.width < 2.4 * em();
  const star = (arm) => (!narrow && best.includes(arm) ? " ★" : "");
  const numbered = (arm) =>
    arm === chosen || (arm % every === 0 && Math.abs(arm - (chosen ?? Infinity)) >= every);
  const counted = counts && columns.width > 1.6 * em();
  return [
    label("tick", 0, middle, "Arm"),
    counted && label("tick", 0, middle + 1.1 * em(), COUNTS[counting][0]),
    narrow && best.map((arm) => label("star middle", columns.centre(arm), top + 0.5 * em(), "★")),
    upTo(problem.arms).filter(numbered).map((arm) => [
      label(`name middle ${arm === chosen ? "chosen" : ""}`, columns.centre(arm), middle,
        `${arm}${name(arm)}${star(arm)}`),
      counted && label("tick middle", columns.centre(arm), middle + 1.1 * em(),
        fixed(counts[arm], Number.isInteger(counts[arm]) ? 0 : 1)),
    ]),
  ];
}

/** The area within the axes, which reports the point of [0, 1] under a click. */
function pointTarget(onPoint, { left, right }, top, bottom) {
  const margin = 4; // so that 0 and 1 are no harder to hit than other points
  const onclick = (event) => {
    const x = event.clientX - event.target.getBoundingClientRect().left - margin;
    onPoint(clamp(x / (right - left), 0, 1));
  };
  return svg("rect", { class: "target", onclick,
    x: left - margin, y: top, width: right - left + 2 * margin, height: bottom - top });
}

/**
 * Rewards and beliefs over the arms at pull `view.t`, and a legend.
 * With `view.pooled`, the rewards of other contexts are drawn too.
 * With `view.zoomed`, the axis holds the means and few rewards.
 * `view.means` is null while the truth is hidden, and `view.bare` leaves out the arms' labels.
 * Only Play gives `view.onPoint`: what a click on a curve calls, or false if clicks do nothing.
 */
function armsChart(view, width, height, description) {
  const { problem, layers, range, pulls, chosen, t } = view;
  const columns = columnsOf(problem, layers, leftMargin(problem), width - (problem.arms ? 1 : em()));
  const { left, right } = columns;
  const [top, bottom] = [1.3 * em(), height - em() * (view.bare ? 0.2 : problem.arms ? 2.7 : 1.6)];
  const bars = Object.keys(BARS).find((name) => layers[name]);
  // In Watch, every curve leaves room for Zooming's balls, so that two side by side have the same axis.
  const floor = bars ? top + 0.5 * (bottom - top) : bottom - (problem.arms || view.onPoint !== undefined ? 0 : 2.2 * em());
  const y = scale(...range, floor, top);
  const r = clamp(columns.width / 4, 2, 0.34 * em());
  const halfBand = columns.n ? columns.width / 2 : 0.6 * em();
  const held = Object.values(layers)[0]?.length ?? 0;
  const toBeat = most(decidingLayer(layers) ?? []);
  const paid = (name) => (pull) => rewardMark(view, columns, y, name, pull);
  const offChart = view.zoomed || pulls.some(({ here, reward }) => here && reward !== clamp(reward, ...range));
  const chart = picture(width, height, description,
    columns.width > 6 && upTo(columns.n ?? 0).filter((i) => i % 2 === 0).map((i) =>
      box("stripe", left + i * columns.width, top, columns.width, bottom - top)),
    chosen !== undefined && [
      box("band", columns.ofAction(chosen) - halfBand, top, 2 * halfBand, bottom - top),
      label("chosen middle", columns.ofAction(chosen), top - 0.6 * em(), "▼")],
    label("tick", 0, 0.5 * em(), "Reward"),
    yAxis(y, range, left, right, Math.max(3, (floor - top) / (2.6 * em()))),
    view.pooled && pulls.filter((pull) => !pull.here).map(paid("elsewhere")),
    pulls.filter((pull) => pull.here).map(paid("reward")),
    toBeat >= range[0] && toBeat <= range[1] && line("level", left, y(toBeat), right, y(toBeat)),
    view.trails && estimateTrails(view, columns, y),
    upTo(held).map((i) =>
      beliefMarks(view, columns, y, i, view.trails ? columns.ofPull(i, t) : columns.centre(i), r)),
    view.means && truthMarks(view, columns, y),
    pulls.slice(-1).filter((pull) => pull.here).map(paid("latest")),
    layers.reach && ballMarks(view, columns, floor + 0.2 * em(), bottom),
    bars && barMarks(view, bars, columns, floor, bottom),
    view.prompt && label("prompt middle", (left + right) / 2, (top + bottom) / 2, view.prompt),
    !view.bare && armLabels(view, columns, top, bottom),
    view.onPoint && pointTarget(view.onPoint, columns, top, bottom));
  const shown = ["reward", view.pooled && "elsewhere", "latest", offChart && "offChart",
    ...(view.names ?? Object.keys(layers)), decidingLayer(layers) && "level",
    layers.centre && "posterior", layers.active && "dropped",
    view.means && (view.moving && problem.arms ? "trail" : "truth")];
  const notes = [view.means && "★ Best", COUNTS[view.counting]?.[1],
    view.moving && "In each column, time runs to the right"];
  return { parts: [chart, legend(shown, problem.arms ? notes : [])], columns };
}

/** As tall as a projector or a phone can show beside the controls. */
const chartHeight = (width) => clamp(0.58 * width, 15 * em(), 21 * em());
