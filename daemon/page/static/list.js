import { $, element, fill } from "./dom.js";
import { count, number, percent } from "./format.js";
import { seriesLink } from "./route.js";

const list = $("list");
const key = (row) => JSON.stringify([row.stream, row.series]);
let rows = [];
let shownSearch;
let steadyUntil = 0;

// showList redraws the rows in place. Their order holds while someone is picking from them.
export function showList(found, search) {
  const picking = list.matches(":hover, :has(:focus-visible)") || performance.now() < steadyUntil;
  if (picking && search === shownSearch && rows.length > 0) {
    const fresh = new Map(found.series.map((row) => [key(row), row]));
    rows = rows.map((row) => fresh.get(key(row)) ?? row);
  } else {
    rows = found.series;
  }
  shownSearch = search;
  const part = found.matched > rows.length ? `${count(rows.length)} of ` : "";
  fill($("matched"), `${part}${count(found.matched)} series`);
  while (list.children.length > rows.length) list.lastChild.remove();
  rows.forEach((row, i) => showRow(list.children[i] ?? list.appendChild(element("li", {}, element("a", {}))), row));
}

function showRow(item, row) {
  const gauge = element("i", { className: "gauge", title: `Recent anomaly score ${row.strangeness.toFixed(2)}` });
  gauge.style.setProperty("--share", percent(row.strangeness));
  Object.assign(item.firstChild, { href: seriesLink(row), title: row.series, className: row.incident ? "open" : "" });
  fill(item.firstChild,
    element("span", { className: row.incident ? "state open" : "" }, row.series),
    element("small", {}, row.status === "warming" ? "warming" : number(row.value)),
    gauge);
}

export const firstListed = () => rows[0];

export function markListed(shown) {
  rows.forEach((row, i) => { list.children[i].firstChild.ariaCurrent = Boolean(shown) && key(row) === key(shown); });
}

// moveInList opens the series so many rows below the one on show.
export function moveInList(offset) {
  const links = [...list.querySelectorAll("a")];
  const target = links[links.findIndex((a) => a.ariaCurrent === "true") + offset];
  if (!target) return;
  steadyUntil = performance.now() + 5000;
  markListed(rows[links.indexOf(target)]);
  target.focus();
  target.click();
}
