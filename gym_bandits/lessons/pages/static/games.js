// Reading what recording.py wrote. Nothing here or elsewhere chooses an arm or draws a reward.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** A table's row for pull t, counted from 0. A table of one row holds for every pull. */
const rowAt = (rows, t) => rows[Math.min(t, rows.length - 1)];

/** An agent's layers at pull t. Infinities arrive as text, and a missing number as null. */
function layersAt(run, t) {
  const present = Object.entries(run.layers).filter(([, rows]) => rowAt(rows, t));
  return Object.fromEntries(present.map(([name, rows]) =>
    [name, rowAt(rows, t).map((x) => (x === null ? NaN : Number(x)))]));
}

const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
const least = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const runningTotals = (numbers, total = 0) => numbers.map((x) => (total += x));
const upTo = (n) => Array.from({ length: n }, (_, i) => i);
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function fixed(x, decimals) {
  if (Number.isNaN(x)) return "–";
  const text = Number.isFinite(x) ? Math.abs(x).toFixed(decimals) : "∞";
  return x < 0 && Number(text) !== 0 ? `−${text}` : text;
}

/**
 * A range around the means of all games, if they would merge on an axis that holds the rewards, as
 * click rates do. Otherwise null.
 */
function closeUp(problem) {
  if (problem.closeUp === undefined) {
    const means = problem.games.flatMap((game) => [game, ...game.runs]).flatMap((each) => each.means?.flat() ?? []);
    const [low, high, [bottom, top]] = [least(means), most(means), problem.range];
    const around = [low - (high - low), high + (high - low)];
    const merged = high > low && high - low < 0.1 * (top - bottom);
    problem.closeUp = merged ? around.map((y) => (problem.bounded ? clamp(y, bottom, top) : y)) : null;
  }
  return problem.closeUp;
}

const armName = (game, arm) => (game.names ? `${arm} (${game.names[arm]})` : `${arm}`);

const actionName = (problem, game, action) =>
  problem.arms ? `arm ${armName(game, action)}` : `the point ${action.toFixed(2)}`;

/** The pulls of a run before pull `end`. `here` says whether each had the context of pull t. */
function pullsOf(run, seen, t, end) {
  const context = rowAt(seen, t);
  return upTo(end).map((i) => ({
    t: i,
    action: run.actions[i],
    reward: run.rewards[i],
    here: typeof context !== "number" || rowAt(seen, i) === context,
  }));
}

/** What the learner is shown before a pull: a context, or features. */
function sight(problem, game, seen) {
  if (!problem.observed || seen === null) return null;
  if (typeof seen === "number") {
    return html("p", { class: "context" }, "Context ", html("b", {}, `${seen}`));
  }
  const names = problem.features ?? seen[0].map((_, i) => `x${i}`);
  const heading = (i) => (seen.length === problem.arms ? `Arm ${armName(game, i)}` : `Row ${i}`);
  const rows = seen.map((row, i) => [seen.length > 1 ? heading(i) : "Value", ...row]);
  return scroller("Features", table("The features at this pull", ["Feature", ...names], rows));
}
