// What the browser keeps between visits. All of its windows share that storage, and all files on a
// disk may too. So every key names its page, and a window reads its game again before changing it.

/** The result of `use`, or null where storage is forbidden or full. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return null;
  }
}

const unsaved = new Map(); // what the browser refused to store; it lasts until the page is closed

/** Store all that is waiting, and let the page say whether that worked. */
function flush() {
  for (const [key, text] of unsaved) {
    withStorage((storage) => {
      storage.setItem(key, text);
      unsaved.delete(key);
    });
  }
  document.getElementById("saved").hidden = unsaved.size > 0;
  document.getElementById("unsaved").hidden = unsaved.size === 0;
}

const storedKeys = () => [...new Set([...(withStorage(Object.keys) ?? []), ...unsaved.keys()])];

/** Named values whose keys begin with this id. */
function storeFor(id) {
  const key = (name) => `gym-bandits ${id} ${name}`;
  const names = () => storedKeys().filter((each) => each.startsWith(key("")))
    .map((each) => each.slice(key("").length));
  return {
    names,
    read: (name) => JSON.parse(unsaved.get(key(name)) ?? withStorage((storage) => storage.getItem(key(name)))),
    write(name, value) {
      unsaved.set(key(name), JSON.stringify(value));
      flush();
    },
    clear() {
      for (const name of names()) {
        unsaved.delete(key(name));
        withStorage((storage) => storage.removeItem(key(name)));
      }
    },
  };
}

/**
 * A problem, with the student's current game (`play`), their finished games (`results`), the one of
 * those that is on show (`reviewed`), the state of Watch and the games that have been seen.
 */
function lessonOf(problem, store) {
  const lesson = { problem, store, play: store.read("play") ?? newPlay(0), results: [], reviewed: null,
    watch: store.read("watch") ?? newWatch(problem) };
  catchUp(lesson);
  return lesson;
}

/** Take over what other windows have stored. Returns whether they changed the student's games. */
function catchUp(lesson) {
  const { store } = lesson;
  const progress = ({ game, actions }) => `${game} ${actions}`;
  const play = store.read("play") ?? newPlay(0);
  const results = store.names().filter((name) => name.startsWith("result ")).sort().map(store.read);
  const changed = progress(play) !== progress(lesson.play) || results.length !== lesson.results.length;
  if (changed) Object.assign(lesson, { play, results, reviewed: null });
  lesson.seenGames = new Set(store.read("seen"));
  return changed;
}

/** Each finished game has a key of its own, so nothing that is stored later can replace it. */
function savePlay(lesson) {
  const { store, play, results } = lesson;
  if (finished(lesson)) {
    store.write(`result ${Date.now()} ${play.game}`, play);
    results.push(play);
  }
  store.write("play", play);
}

function markSeen({ seenGames, store }, game) {
  if (seenGames.has(game)) return;
  for (const each of [game, ...(store.read("seen") ?? [])]) seenGames.add(each); // other windows' too
  store.write("seen", [...seenGames]);
}
