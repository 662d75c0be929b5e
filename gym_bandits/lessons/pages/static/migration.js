// Games that release 0.3 saved. It stored them under a hash of the tab's whole data, which changes
// with any word of an agent's explanation. They are copied, so that the old file still has them.

/** Copy the old save of this tab, unless the student has since played on it or started over. */
function migrate(problem, dataHash, store, inLecture) {
  if (store.read("play") || store.read("migrated")) return;
  const hashes = storedKeys().flatMap((key) => /^gym-bandits (\w{16}) play$/.exec(key)?.[1] ?? []);
  const pulls = (old) => old.read("play").actions.length;
  const [replayed] = hashes.map(storeFor).filter((old) => isSameGame(problem, old, inLecture))
    .sort((a, b) => pulls(b) - pulls(a));
  const old = storeFor(dataHash).names().length ? storeFor(dataHash) : replayed;
  if (!old) return;
  const [play, watch, seen, truth] = ["play", "watch", "seen", "truth"].map(old.read);
  if (play) savePlay({ problem, store, play, results: [] });
  if (watch?.game < problem.games.length && watch.t < problem.horizon
    && most(watch.agents) < problem.agents.length) store.write("watch", watch);
  if (seen) store.write("seen", seen);
  if (truth !== null && store.read("truth") === null) store.write("truth", truth);
  store.write("migrated", true);
}

/** Whether every saved pull pays here exactly what it paid then, and that cannot be chance. */
function isSameGame(problem, old, inLecture) {
  const { game: index, actions, rewards, regrets } = old.read("play");
  const game = problem.games[index];
  if (!game?.pays || actions.length > problem.horizon) return false;
  // A finished game counts as seen, so this may be a whole game of a page with fewer pulls.
  if (actions.length < problem.horizon && old.read("seen")?.includes(index)) return false;
  const replays = actions.every((action, t) => rowAt(game.pays, t)[columnOf(problem, action)] === rewards[t]
    && rowAt(game.regrets, t)[columnOf(problem, action)] === regrets[t]);
  // A number with many digits was drawn, and so identifies the seed. But the seed says nothing of
  // means that an instructor typed, so each of those must have been pulled.
  const drawn = (x) => Number(x.toFixed(problem.decimals + 1)) !== x;
  const meansKnown = inLecture || game.means.at(-1).some(drawn) || new Set(actions).size === problem.arms;
  return replays && meansKnown && [...rewards, ...regrets].some(drawn);
}
