// The charts that have the pulls along their axis.

function pullAxis(problem, x, y) {
  // `ticks` may give a quarter more than is asked for, and each needs its digits and a gap.
  const room = (x(problem.horizon) - x(0)) / (1.25 * em() * (0.55 * `${problem.horizon}`.length + 0.6));
  const whole = ticks(0, problem.horizon, clamp(room, 1, 5)).filter(([t]) => Number.isInteger(t));
  return whole.map(([t]) => label("tick middle", x(t), y, `${t}`));
}

/** Which arm was pulled when. Pulls in other contexts are faint. */
function historyChart({ problem, game, pulls, means }, width) {
  const [left, top] = [leftMargin(problem), 1.3 * em()];
  const bottom = top + em() * clamp(0.75 * (problem.arms ?? 6), 3, 7);
  const x = scale(0, problem.horizon, left, width - em());
  const rows = problem.arms ?? 16;
  const thick = (bottom - top) / rows;
  const y = problem.arms ? scale(0, rows, top, bottom) : scale(0, 1, top, bottom - thick);
  const cell = (kind, t, action, inset) =>
    box(kind, x(t), y(action) + inset * thick, Math.max(x(1) - x(0), 1), thick * (1 - 2 * inset));
  const best = (t) => {
    const i = rowAt(means, t).indexOf(most(rowAt(means, t)));
    return problem.arms ? i : game.xs[i];
  };
  const named = problem.arms && rows <= 8 ? upTo(rows) : [0, (problem.arms ?? 2) - 1];
  const title = `${problem.arms ? "Arm" : "Point"} at each pull`;
  return picture(width, bottom + 1.4 * em(), title,
    label("tick", 0, 0.5 * em(), title + (means ? ", with the best shaded" : "")),
    box("stripe", left, top, x(problem.horizon) - left, bottom - top),
    means && pulls.filter((pull) => pull.here).map(({ t }) => cell("best", t, best(t), 0)),
    pulls.map((pull) => cell(pull.here ? "pulled" : "pulled faded", pull.t, pull.action, 0.22)),
    named.map((action) => label("tick small end", left - 6, y(action) + thick / 2, `${action}`)),
    pullAxis(problem, x, bottom + 0.8 * em()));
}

/** The total regret of each run up to pull t. The first is solid, and the second dashed. */
function regretChart(problem, runs, names, t, width) {
  const totals = runs.map((run) => [0, ...runningTotals(run.regrets)]);
  const range = rangeOf(totals.flat());
  const [left, top, bottom] = [leftMargin(problem) + em(), 0.5 * em(), 9 * em()];
  const x = scale(0, problem.horizon, left, width - em());
  const y = scale(...range, bottom, top);
  const said = totals.map((total, i) => `${names[i]}: ${fixed(total[t + 1], problem.decimals)}`);
  return [
    picture(width, bottom + 1.4 * em(), `Regret so far. ${said.join(". ")}`,
      yAxis(y, range, left, x(problem.horizon), 4),
      totals.map((total, i) =>
        path(`curve curve${i}`, total.slice(0, t + 2).map((value, j) => [x(j), y(value)]))),
      pullAxis(problem, x, bottom + 0.8 * em())),
    html("ul", { class: "legend", "aria-hidden": "true" }, said.map((text, i) => html("li", {},
      svg("svg", { width: 2 * em(), height: 8 }, line(`curve curve${i}`, 0, 4, 2 * em(), 4)), text))),
  ];
}
