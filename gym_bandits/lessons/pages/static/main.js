// Choosing a problem and a mode. The address holds both, as in #coins/watch.

const MODES = { Play: playView, Watch: watchView };
const byId = (id) => document.getElementById(id);
const recordings = JSON.parse(byId("recordings").textContent);
const titles = recordings.map(({ title }) => title);
const pageKey = recordings.map(({ key }) => key).join("-");
const stores = recordings.map((_, i) => storeFor(`${pageKey} ${i}`));
const inNotebook = location.href === "about:srcdoc";
let lessons = [];
let place = null; // the problem's index, and the mode or null for the problem's default
let view = null;

/** "Show the truth" is one setting for all tabs. */
const truthSetting = {
  get shown() {
    return stores[0].read("truth") ?? true;
  },
  set(shown) {
    stores[0].write("truth", shown);
    if (place) correctAddress();
  },
};

const slug = (name) => encodeURIComponent(name.toLowerCase());

function addressOf({ problem, mode }) {
  const parts = [titles[problem], mode, mode === "Watch" && !truthSetting.shown && "hide-truth"];
  return `${location.href.split("#")[0]}#${parts.filter(Boolean).map(slug).join("/")}`;
}

/** Watch's address says whether the truth is hidden, so that a copied link shows the same. */
function correctAddress() {
  if (!inNotebook && place.mode === "Watch") history.replaceState(null, "", addressOf(place));
}

function followAddress() {
  const parts = location.hash.slice(1).toLowerCase().split("/");
  const named = (name) => parts.includes(slug(name).toLowerCase());
  place = { problem: Math.max(titles.findIndex(named), 0), mode: Object.keys(MODES).find(named) ?? null };
  if (named("hide-truth")) truthSetting.set(false);
  show(place);
}

/** A notebook's frame stays out of the history, which it would share with the notebook. */
function navigate(change) {
  const next = { ...place, ...change };
  if (!inNotebook && addressOf(next) !== location.href) history.pushState(null, "", addressOf(next));
  return show(next);
}

/** For a button within a view, which is gone once the next view is shown. */
async function goFromView(mode) {
  await navigate({ mode });
  view.first?.focus({ preventScroll: true });
  byId("view").scrollIntoView();
}

async function show(wanted) {
  place = wanted;
  const i = place.problem;
  lessons[i] ??= unpack(recordings[i].data).then((problem) => {
    migrate(problem, recordings[i].id, stores[i], titles.length > 1);
    return lessonOf(problem, stores[i]);
  });
  const lesson = await lessons[i];
  if (wanted !== place) return; // another was chosen meanwhile
  catchUp(lesson);
  place.mode ??= lesson.problem.obstacle ? "Watch" : "Play";
  correctAddress();
  selectSwitch(byId("modes"), Object.keys(MODES).indexOf(place.mode));
  selectSwitch(byId("problems"), i);
  view?.stop?.();
  announce("");
  // The introduction is for the first view of the first visit, and for Play on the first tab.
  const introduced = view !== null || stores[0].read("introduced") === true;
  byId("intro").hidden = introduced && (i > 0 || place.mode === "Watch");
  if (!introduced) stores[0].write("introduced", true);
  const root = html("div", { id: "view", "data-problem": titles[i] });
  byId("view").replaceWith(root);
  fill(byId("about"), titles.length === 1 && html("b", {}, `${titles[0]}. `), lesson.problem.about);
  view = MODES[place.mode](root, lesson, { go: goFromView, redraw: () => show(place), truthSetting });
  view.draw();
}

fill(byId("modes"), switches("View", Object.keys(MODES), (i) => navigate({ mode: Object.keys(MODES)[i] })));
fill(byId("problems"), titles.length > 1 && switches("Problem", titles, (problem) => navigate({ problem })));
addEventListener("popstate", followAddress);
addEventListener("storage", async () => { // another window has stored something
  const lesson = await lessons[place.problem];
  if (lesson && catchUp(lesson)) show(place);
});
addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) view?.onKey?.(event);
});
byId("forget").addEventListener("click", (event) => {
  const { shown } = truthSetting;
  for (const store of stores) {
    store.clear();
    store.write("migrated", true); // or an earlier release's games would return
  }
  truthSetting.set(shown);
  lessons = [];
  event.target.closest("details").open = false;
  goFromView("Play");
});

measure();
let drawnWidth = document.documentElement.clientWidth;
new ResizeObserver(() => requestAnimationFrame(() => {
  if (drawnWidth !== document.documentElement.clientWidth) {
    drawnWidth = document.documentElement.clientWidth;
    measure();
    view?.draw();
  }
  // In a notebook, the frame grows to fit. It never shrinks, which would move the cells below.
  const frame = inNotebook && frameElement;
  if (frame) frame.style.height = `${Math.max(frame.clientHeight, document.body.offsetHeight + 1)}px`;
})).observe(document.body);

followAddress();
