import { $, badge, element, fillTable } from "./dom.js";
import { count, duration, moment, number, percent, seconds } from "./format.js";
import { seriesLink } from "./route.js";

function evidence({ kind, peak, crossing }) {
  if (crossing) return `${percent(crossing.probability)} likely to cross ${number(crossing.threshold)}`;
  if (!peak) return "no readings";
  const show = (value) => number(value, (peak.high - peak.low) / 30 || undefined);
  if (kind === "valley") return `${show(peak.value)}, between its usual levels`;
  if (kind === "stuck") return `stays at ${number(peak.value)}`;
  return `${show(peak.value)}, expected ${show(peak.low)} to ${show(peak.high)}`;
}

const incidentColumns = {
  State: (incident) => badge(incident.end ? "closed" : "open"),
  Kind: ({ kind, name, confidence }) => element("div", {}, kind.replaceAll("_", " "),
    element("small", { className: "note" }, name ? `${name}, ${percent(confidence)}` : "")),
  Began: (incident) => moment(seconds(incident.start)),
  Lasted: (incident) => (incident.end ? duration(seconds(incident.end) - seconds(incident.start)) : ""),
  Seen: evidence,
};

export function showPastIncidents(incidents) {
  fillTable($("past"), incidents, incidentColumns, "None since this instance took the series on.");
}

export function showIncidents({ open, closed }) {
  const name = (incident) => (incident.kind === "partition_silence"
    ? incident.series
    : element("a", { href: seriesLink(incident) }, incident.series));
  const columns = { Series: name, ...incidentColumns };
  fillTable($("open"), open, columns, "Nothing is wrong.");
  fillTable($("closed"), closed, columns, "None since this instance started.");
}

export function showPartitions(partitions) {
  fillTable($("partitions"), partitions, {
    Stream: (p) => p.stream,
    Partition: (p) => (p.partition < 0 ? "repartitioning" : p.partition),
    State: (p) => element("div", {}, badge(p.state), element("small", { className: "note" }, p.problem ?? "")),
    Lag: (p) => count(p.lag),
    Offset: (p) => count(p.offset),
    Series: (p) => count(p.series),
    Warming: (p) => count(p.warming),
    Incidents: (p) => count(p.open_incidents),
  }, "This instance owns no partition.");
}

// peerLink leads to another instance's page. The API passes on only http and https addresses.
export const peerLink = (peer, hash = "") => (peer.url ? element("a", { href: peer.url + hash }, peer.name) : peer.name);

export function showPeers({ peers }) {
  fillTable($("peers"), peers, {
    Instance: (peer) => peerLink(peer),
    Partitions: (peer) => Object.entries(peer.partitions ?? {}).map(([topic, owned]) => `${topic} ${owned.join(", ")}`).join("; "),
  }, "This is the only instance in its group.");
}
