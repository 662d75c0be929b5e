// The end of a game in Play: the true means, and the student's place among the agents.

/** The true means in every context that came up, if each context has means of its own. */
function contextTable(problem, game) {
  if (!problem.arms || typeof game.seen[0] !== "number" || game.seen.length === 1) return null;
  const meansIn = new Map(game.seen.map((context, t) => [context, game.means[t]]));
  if (game.seen.some((context, t) => `${meansIn.get(context)}` !== `${game.means[t]}`)) return null;
  const rows = [...meansIn].sort(([a], [b]) => a - b).map(([context, means]) => [`Context ${context}`,
    ...means.map((mean) => (mean === most(means) ? "★ " : "") + fixed(mean, problem.decimals))]);
  const headings = ["True means", ...upTo(problem.arms).map((arm) => `Arm ${armName(game, arm)}`)];
  return scroller("True means", table("The true means in each context", headings, rows));
}

function ordinal(n) {
  const suffixes = { one: "st", two: "nd", few: "rd", other: "th" };
  return `${n}${suffixes[new Intl.PluralRules("en", { type: "ordinal" }).select(n)]}`;
}

/** The student and the agents, highest earnings first. Equal earnings, as shown, share a place. */
function standings(problem, mine) {
  const total = (run) => Number(sum(run.rewards).toFixed(problem.rewardDecimals));
  const agents = problem.agents.map(({ name }, i) => {
    const all = problem.games.map((game) => sum(game.runs[i].regrets));
    return { name, i, all, regret: all[mine.game], earned: total(problem.games[mine.game].runs[i]) };
  });
  const you = { name: "You", all: [], regret: sum(mine.regrets), earned: total(mine) };
  const players = [you, ...agents].sort((a, b) => b.earned - a.earned);
  for (const player of players) player.place = 1 + players.findIndex(({ earned }) => earned === player.earned);
  const tied = agents.some(({ place }) => place === you.place);
  const result = `You ${tied ? "tied for" : "came"} ${ordinal(you.place)} of ${players.length}`;
  return { you, agents, players, result };
}

/** The ranking of this game, with each agent's regret in the other games behind it. */
function verdict(lesson, mine, go) {
  const { problem, reviewed } = lesson;
  const shown = (x) => fixed(x, problem.decimals);
  const { you, agents, players, result } = standings(problem, mine);
  const everything = [0, you.regret, ...agents.flatMap((agent) => agent.all)];
  const percent = scale(least(everything), most(everything) || 1, 0, 100);
  const at = (kind, regret) => html("i", { class: kind, style: `left: ${percent(regret)}%` });
  const watch = (i) => () => {
    Object.assign(lesson.watch, { game: mine.game, agents: [i, -1], t: 0 });
    go("Watch");
  };
  const rows = players.map((player) => [
    html("div", {}, html("span", { class: "place" }, `${player.place}`),
      player === you ? html("b", { class: "you" }, "You")
        : button(player.name, watch(player.i), { class: "link", "aria-label": `Watch ${player.name}` })),
    fixed(player.earned, problem.rewardDecimals),
    shown(player.regret),
    html("span", { class: "spread" },
      player.all.map((regret) => at("other", regret)),
      at(player === you ? "this you" : "this", player.regret),
      player !== you && html("span", { class: "unseen" },
        `${shown(least(player.all))} to ${shown(most(player.all))}`)),
  ]);
  const game = problem.games[mine.game];
  const curve = rowAt(game.means, problem.horizon - 1);
  return [
    html("div", { class: "row" },
      html("h2", { tabindex: -1 }, result),
      reviewed ? button(`Back to game ${lesson.play.game + 1}`, () => review(lesson, null, go), { class: "primary" })
        : anotherGameButton(lesson, go, { class: "primary" })),
    html("p", {},
      `In game ${mine.game + 1} you earned ${fixed(you.earned, problem.rewardDecimals)}. Your `, html("b", {}, "regret"),
      ` is ${shown(you.regret)}: `,
      problem.hindsight ? "the best single arm in hindsight" : "the best choice at every pull",
      " would earn that much more, on average. ",
      !problem.arms && `The curve's peak is at ${game.xs[curve.indexOf(most(curve))].toFixed(2)}. `,
      problem.sameLuck ? "The agents met the very same luck. "
        : "The agents met the same means, but here luck depends on the arms pulled. ",
      "Choose one to watch its game."),
    table("Earnings, highest first",
      ["Player", "Earned", "Regret", `Regret in ${plural(problem.games.length, "game")}`],
      rows, { class: "ranking" }),
    html("p", { class: "note" }, variation(agents, shown),
      problem.games.length > 1 && " Above, a dot is this game and a tick is another.",
      problem.shared === "means" && " Every game on this page has these same means."),
    finishedGames(lesson, go),
    !reviewed && restartControl(lesson, go),
  ];
}

/** Show a finished game, or with null the current one, which is left as it is meanwhile. */
function review(lesson, result, go) {
  lesson.reviewed = result;
  go("Play");
}

/** Links to the finished games, apart from the current one. */
function finishedGames(lesson, go) {
  const earlier = finished(lesson) ? lesson.results.slice(0, -1) : lesson.results;
  const link = (result) => button(`Game ${result.game + 1}: ${standings(lesson.problem, result).result}`,
    () => review(lesson, result, go), { class: "link" });
  return earlier.length > 0 && html("div", { class: "finished" }, html("h3", {}, "Your finished games"),
    html("ul", {}, earlier.map((result) => html("li", {}, link(result)))));
}

/** How much one game varies, told of the agent that is best over all of them. */
function variation(agents, shown) {
  const { name, all } = agents.reduce((a, b) => (sum(b.all) < sum(a.all) ? b : a));
  if (all.length === 1) return "One game says little, and this page holds no other to show how little.";
  const range = `regret ran from ${shown(least(all))} to ${shown(most(all))}`;
  if (agents.length === 1) return `One game varies. Over ${all.length} games, this agent's ${range}.`;
  const beaten = all.filter((regret, g) => agents.some((other) => other.all[g] < regret)).length;
  return `One game varies. Over ${all.length} games the lowest average was that of “${name}”. `
    + `Its ${range}, and another agent beat it in ${plural(beaten, "game")}.`;
}
