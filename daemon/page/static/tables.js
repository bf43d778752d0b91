import { $, badge, element, fillTable } from "./dom.js";
import { count, duration, moment, seconds } from "./format.js";
import { seriesLink } from "./route.js";

const incidentColumns = {
  State: (incident) => badge(incident.end ? "closed" : "open"),
  Kind: (incident) => incident.kind.replaceAll("_", " "),
  Began: (incident) => moment(seconds(incident.start)),
  Lasted: (incident) => (incident.end ? duration(seconds(incident.end) - seconds(incident.start)) : ""),
  Seen: (incident) => element("span", { className: "note" }, incident.summary),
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
    Partition: (p) => p.partition,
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
