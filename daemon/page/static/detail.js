import { drawChart } from "./chart.js";
import { $, element, fill } from "./dom.js";
import { duration, moment, number, percent, seconds } from "./format.js";
import { peerLink, showPastIncidents } from "./tables.js";

// showDetail shows one series, with the density at the given step ahead, or else at the last.
export function showDetail(view, ahead) {
  $("absent").hidden = true;
  $("detail").hidden = false;
  const chosen = view.forecast[ahead - 1] ?? view.forecast.at(-1);
  const about = [`${view.stream}, partition ${view.partition}`, view.step > 0 && `step ${duration(view.step)}`, `model ${view.model}`];
  fill($("name"), view.series);
  fill($("about"), about.filter(Boolean).join("  ·  "));
  fill($("latest"), number(view.value, Math.abs(view.value) / 1e5));
  fill($("latest-time"), moment(seconds(view.time)));
  showScore(view);
  showOutlook(view, chosen);
  showPastIncidents(view.incidents);
  drawChart(view, chosen);
}

function showScore({ status, score, incident }) {
  const warming = status === "warming";
  $("score").className = incident ? "open" : "";
  fill($("score"), warming ? "–" : score.toFixed(2));
  fill($("score-note"), warming ? "warming up" : incident ? "an incident is open" : "no open incident");
}

function showOutlook(view, step) {
  $("stepper").hidden = !step;
  if (!step) {
    fill($("outlook-title"), "Forecast");
    fill($("outlook"), "–");
    fill($("outlook-note"), "starts after a few more readings");
    return;
  }
  const show = (value) => number(value, (step.p975 - step.p025) / 30 || undefined);
  const modes = step.modes.flatMap(({ value, weight }, i) => [
    element("span", {}, i > 0 ? "\u2002or\u2002" : ""), show(value), element("span", { className: "weight" }, ` ${percent(weight)}`),
  ]);
  fill($("outlook-title"), `In ${duration(seconds(step.time) - seconds(view.time))}`);
  fill($("outlook"), ...(step.modes.length > 1 ? modes : [show(step.p50)]));
  fill($("outlook-note"), `80% between ${show(step.p10)} and ${show(step.p90)}`);
  Object.assign($("ahead"), { max: view.forecast.length, value: step.ahead });
  fill($("ahead-value"), step.ahead);
}

// showAbsent explains why there is no series to show, and leads to its owner if another instance has it.
export function showAbsent({ error, owner }) {
  $("absent").hidden = false;
  $("detail").hidden = true;
  fill($("absent"), ...(owner ? ["This series is on another instance: ", peerLink(owner, location.hash)] : [error]));
}
