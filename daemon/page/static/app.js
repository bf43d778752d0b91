// Polls the API for whatever the address asks to see, and turns keys and controls into addresses.
import { showAbsent, showDetail } from "./detail.js";
import { $, fill } from "./dom.js";
import { count } from "./format.js";
import { firstListed, markListed, moveInList, showList } from "./list.js";
import { adjust, link, query, route } from "./route.js";
import { showIncidents, showPartitions, showPeers } from "./tables.js";

const pollMilliseconds = 1000;
const root = document.documentElement;
let shown; // the series on show, as the API last gave it
let asked; // the address that it was asked for, but for the step
let paused = false;
let polling = new AbortController();
let timer;

// get returns the API's answer. That a series is not here is an answer too.
async function get(path, fields = {}) {
  const { signal } = polling;
  const response = await fetch(new URL(`api/v1/${path}?${query(fields)}`, location.origin + location.pathname), { signal });
  const body = response.headers.get("Content-Type") === "application/json" ? await response.json() : { error: await response.text() };
  if (!response.ok && response.status !== 404) throw new Error(body.error);
  return body;
}

const views = {
  async series({ q, stream, series, span }) {
    showList(await get("series", { q }), q);
    const wanted = series ? { stream, series } : shown ?? firstListed();
    const answer = wanted
      ? await get("forecast", { stream: wanted.stream, series: wanted.series, history: span, density: true })
      : { error: q ? "No series matches." : "No series yet. They appear with their first reading." };
    shown = answer.error ? undefined : answer;
    if (!shown) showAbsent(answer);
    redraw();
  },
  async incidents() {
    showIncidents(await get("incidents"));
  },
  async partitions() {
    showPeers(await get("peers"));
  },
};

const currentView = () => (Object.hasOwn(views, route().view) ? route().view : "series");

function redraw() {
  markListed(shown);
  if (shown && currentView() === "series") showDetail(shown, Number(route().ahead));
}

function showHealth(state, text, problem) {
  $("health").className = `state ${state}`;
  fill($("health"), text);
  $("problem").hidden = !problem;
  fill($("problem"), problem ?? "");
}

function showStatus(status) {
  fill($("series-count"), count(status.series));
  fill($("incident-count"), status.open_incidents > 0 ? count(status.open_incidents) : "");
  showPartitions(status.partitions);
  if (!status.ready) showHealth("stalled", "Not ready", status.problem);
  else showHealth(paused ? "paused" : "running", paused ? "Paused" : "Live");
}

function stopPolling() {
  clearTimeout(timer);
  polling.abort();
  polling = new AbortController();
  return polling.signal;
}

async function refresh() {
  const signal = stopPolling();
  const began = performance.now();
  try {
    showStatus(await get("status"));
    await views[currentView()](route());
  } catch (error) {
    if (signal.aborted) return;
    showHealth("stopped", "Offline", `What is shown may be out of date: ${error.message}`);
  }
  // A daemon that is slow to answer is asked less often.
  const wait = Math.max(pollMilliseconds, 5 * (performance.now() - began));
  if (!signal.aborted && !paused && !document.hidden) timer = setTimeout(refresh, Math.min(wait, 10 * pollMilliseconds));
}

function followRoute() {
  const { q = "", series, span = "" } = route();
  for (const tab of document.querySelectorAll("nav a")) {
    const { view } = tab.dataset;
    Object.assign(tab, { href: link({ view: view === "series" ? "" : view }), ariaCurrent: view === currentView() });
    $(`${view}-view`).hidden = view !== currentView();
  }
  document.title = series ? `${series} · tidecast` : "tidecast";
  $("series-view").classList.toggle("chosen", Boolean(series));
  $("back").href = link({ stream: "", series: "" });
  $("span").value = span;
  if (document.activeElement !== $("search")) $("search").value = q;

  // Another step of the same forecast needs no request, so a paused one can be explored.
  const previous = asked;
  asked = link({ ahead: "" });
  if (asked === previous) redraw();
  else refresh();
}

function togglePause() {
  paused = !paused;
  $("pause").ariaPressed = paused;
  if (!paused) return refresh();
  stopPolling();
  showHealth("paused", "Paused");
}

function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : systemDark.matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  redraw();
}

// pinned makes the address name the series on show, which until now may have been a default.
const pinned = (changes) => adjust({ stream: shown?.stream, series: shown?.series, ...changes });

function moveStep(offset) {
  $("ahead").stepUp(offset);
  pinned({ ahead: $("ahead").value });
}

const keys = {
  "/": () => $("search").focus(),
  j: () => moveInList(1),
  k: () => moveInList(-1),
  "[": () => moveStep(-1),
  "]": () => moveStep(1),
  p: togglePause,
  t: toggleTheme,
};

const searchKeys = {
  Enter: () => { markListed(); moveInList(1); },
  Escape: () => $("search").blur(),
};

addEventListener("keydown", (event) => {
  const action = (event.target === $("search") ? searchKeys : keys)[event.key];
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr, which types brackets, is both
  if (!action || shortcut) return;
  event.preventDefault();
  action();
});

const systemDark = matchMedia("(prefers-color-scheme: dark)");
systemDark.addEventListener("change", redraw);
if (localStorage.theme) root.dataset.theme = localStorage.theme;

$("search").addEventListener("input", (event) => adjust({ q: event.target.value }));
$("ahead").addEventListener("input", (event) => pinned({ ahead: event.target.value }));
$("span").addEventListener("change", (event) => pinned({ span: event.target.value }));
$("pause").addEventListener("click", togglePause);
$("theme").addEventListener("click", toggleTheme);
document.addEventListener("visibilitychange", () => !document.hidden && !paused && refresh());
addEventListener("hashchange", followRoute);
followRoute();
