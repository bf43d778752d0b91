// uPlot draws the axes, the readings and the median. The fan, the incidents and the density beside
// the plot are painted on its canvas, in device pixels, so that all share one value axis.
import { $, element } from "./dom.js";
import { moment, number, percent, seconds } from "./format.js";

const host = $("chart");
const readout = element("div", { className: "readout" });
const font = (scale = 1, weight = 400) => `${weight} ${11 * scale}px Inter, system-ui, sans-serif`;
const densityWidth = () => Math.round(Math.min(170, Math.max(64, host.clientWidth * 0.16)));
let plot, view, chosen, palette;

export function drawChart(newView, newChosen) {
  [view, chosen, palette] = [newView, newChosen, readPalette()];
  const { history, forecast } = view;
  const readings = [...history.map((point) => point.value), ...forecast.map(() => null)];
  const data = [
    [...history, ...forecast].map((point) => seconds(point.time)),
    readings, // drawn faintly across gaps,
    readings, // and then firmly between neighbours
    [...history.map((point, i) => (i === history.length - 1 ? point.value : null)), ...forecast.map((step) => step.p50)],
  ];
  if (plot) return plot.setData(data);
  plot = new uPlot(options(), data, host);
  plot.over.append(readout);
  new ResizeObserver(() => host.clientWidth > 0 && plot.setSize(size())).observe(host);
}

const size = () => ({ width: host.clientWidth, height: host.clientHeight });

// readPalette resolves the style sheet's colours, which a canvas cannot do for itself.
function readPalette() {
  return Object.fromEntries(["text", "quiet", "line", "tide", "alarm", "card"].map((name) => {
    host.style.color = `var(--${name})`;
    const colour = getComputedStyle(host).color;
    host.style.color = "";
    return [name, colour];
  }));
}

function options() {
  const axis = { stroke: () => palette.quiet, font: font(), ticks: { show: false }, grid: { stroke: () => palette.line, width: 1 } };
  return {
    ...size(),
    padding: [18, densityWidth, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { y: { range: valueRange } },
    series: [
      {},
      { stroke: () => palette.quiet, width: 0.7, spanGaps: true, points: { show: false } },
      { stroke: () => palette.text, width: 1.4, points: { show: false, filter: isolated, size: 2.5, fill: () => palette.text } },
      { stroke: () => palette.text, width: 1, dash: [4 * devicePixelRatio, 3 * devicePixelRatio], points: { show: false } },
    ],
    axes: [
      { ...axis, size: 28, space: 110, grid: { show: false }, values: (_, ticks, __, ___, gap) => ticks.map((t) => timeLabel(t, gap)) },
      { ...axis, space: 46, size: (_, labels) => 16 + 6.5 * Math.max(2, ...(labels ?? []).map((label) => label.length)),
        values: (_, ticks, __, ___, gap) => ticks.map((value) => number(value, gap / 10)) },
    ],
    hooks: { drawAxes: [paintFan], draw: [paintIncidents, paintDensity], setCursor: [showReadout] },
  };
}

function timeLabel(time, gap) {
  const [date, clock] = moment(time + 5e-4).split(" ");
  if (gap >= 86400) return date;
  if (gap >= 3600) return `${date.slice(5)} ${clock.slice(0, 5)}`;
  if (gap >= 1) return clock.slice(0, gap >= 60 ? 5 : 8);
  return clock + ((time + 5e-4) % 1).toFixed(4).slice(1, gap >= 0.1 && gap !== 0.25 ? 3 : 5);
}

// isolated lists the readings that have a gap on both sides, and so no line.
const isolated = ({ data: [, values] }) => [...values.keys()].filter((i) => values[i] !== null && values[i - 1] == null && values[i + 1] == null);

function valueRange(_, lowest, highest) {
  const low = Math.min(lowest, ...view.forecast.map((step) => step.p025));
  const high = Math.max(highest, ...view.forecast.map((step) => step.p975));
  const margin = 0.08 * (high - low) || Math.abs(high) / 100 || 1;
  return [low - margin, high + margin];
}

const x = (time) => plot.valToPos(seconds(time), "x", true);
const y = (value) => plot.valToPos(value, "y", true);

// paint runs draw with the given canvas settings, clipped to the height of the value axis.
function paint(settings, draw) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, ctx.canvas.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  ctx.setLineDash([]);
  draw(Object.assign(ctx, { lineWidth: devicePixelRatio, lineJoin: "round" }, settings));
  ctx.restore();
}

function paintFan(u) {
  plot = u;
  if (!chosen) return;
  const origin = view.history.at(-1);
  for (const [low, high] of [["p025", "p975"], ["p10", "p90"]]) {
    paint({ fillStyle: palette.tide, globalAlpha: 0.06 }, (ctx) => {
      ctx.moveTo(x(origin.time), y(origin.value));
      view.forecast.forEach((step) => ctx.lineTo(x(step.time), y(step[high])));
      view.forecast.toReversed().forEach((step) => ctx.lineTo(x(step.time), y(step[low])));
      ctx.fill();
    });
  }
  view.forecast.forEach((step, i) => shade(step, view.forecast[i - 1] ?? origin, view.forecast[i + 1] ?? step));
}

// smooth blurs a density over a few bins, so that a peak's size tells of its weight.
function smooth(density) {
  const kernel = [1, 6, 15, 20, 15, 6, 1];
  return density.map((_, bin) => kernel.reduce((sum, weight, i) => sum + weight * (density[bin + i - 3] ?? 0), 0) / 64);
}

// depths gives each bin the probability of all bins no denser than itself: 1 at the highest peak,
// and near 0 in the tails and in a valley between modes.
function depths(density) {
  const result = [];
  let sum = 0;
  for (const bin of [...density.keys()].sort((a, b) => density[a] - density[b])) result[bin] = sum += density[bin];
  return result;
}

// shade colours a step's column by depth, which shows the modes that a band hides.
function shade({ time, density }, previous, next) {
  const { low, high } = view.grid;
  const gradient = plot.ctx.createLinearGradient(0, y(low), 0, y(high));
  depths(smooth(density)).forEach((depth, bin) => {
    const opacity = 0.85 * Math.min(1, 1.3 * depth) ** 1.2;
    gradient.addColorStop((bin + 0.5) / density.length, palette.tide.replace("rgb(", "rgba(").replace(")", `, ${opacity.toFixed(3)})`));
  });
  const [left, right] = [previous, next].map((neighbour) => Math.round((x(neighbour.time) + x(time)) / 2));
  paint({ fillStyle: gradient }, (ctx) => ctx.fillRect(left, y(high), right - left, y(low) - y(high)));
}

function paintIncidents() {
  const { top, height } = plot.bbox;
  for (const { start, end, peak } of view.incidents) {
    const width = Math.max(x(end ?? view.time) - x(start), 2 * devicePixelRatio);
    paint({ fillStyle: palette.alarm, globalAlpha: 0.05 }, (ctx) => ctx.fillRect(x(start), top, width, height));
    paint({ fillStyle: palette.alarm }, (ctx) => ctx.fillRect(x(start), top, width, 2 * devicePixelRatio));
    if (peak) paintDot(x(peak.time), y(peak.value), palette.alarm);
  }
  paintDot(x(view.history.at(-1).time), y(view.history.at(-1).value), palette.text);
}

function paintDot(left, top, colour) {
  paint({ fillStyle: colour, strokeStyle: palette.card, lineWidth: 1.5 * devicePixelRatio }, (ctx) => {
    ctx.arc(left, top, 4 * devicePixelRatio, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  });
}

// paintDensity draws the chosen step's density on its side, to the right of the plot.
function paintDensity() {
  if (!chosen) return;
  const { bbox } = plot;
  const { modes, time, ahead } = chosen;
  const density = smooth(chosen.density);
  const { low, high } = view.grid;
  const base = bbox.left + bbox.width + 12 * devicePixelRatio;
  const reach = (densityWidth() - 48) * devicePixelRatio / (Math.max(...density) || 1);
  const outline = new Path2D();
  outline.moveTo(base, y(low));
  density.forEach((value, bin) => outline.lineTo(base + reach * value, y(low + (high - low) * (bin + 0.5) / density.length)));
  outline.lineTo(base, y(high));
  paint({ fillStyle: palette.tide, globalAlpha: 0.3 }, (ctx) => ctx.fill(outline));
  paint({ strokeStyle: palette.tide, lineWidth: 1.4 * devicePixelRatio }, (ctx) => ctx.stroke(outline));
  paint({ fillStyle: palette.tide }, (ctx) => ctx.fillRect(x(time) - devicePixelRatio, bbox.top, devicePixelRatio, bbox.height));

  const label = { fillStyle: palette.tide, font: font(devicePixelRatio, 600), textAlign: "left", textBaseline: "middle" };
  for (const { value, weight } of modes.length > 1 ? modes : []) {
    const bin = Math.floor((value - low) / (high - low) * density.length);
    const tip = Math.max(0, ...density.slice(Math.max(0, bin - 2), bin + 3));
    paint(label, (ctx) => ctx.fillText(percent(weight), base + reach * tip + 6 * devicePixelRatio, y(value)));
  }
  const { ctx } = plot;
  ctx.save();
  Object.assign(ctx, label, { textAlign: "center" }).fillText(`+${ahead}`, x(time), bbox.top / 2);
  ctx.restore();
}

function showReadout({ cursor: { idx } }) {
  const point = view.history[idx];
  const step = idx === null ? undefined : view.forecast[idx - view.history.length];
  const show = (value) => number(value, (plot.scales.y.max - plot.scales.y.min) / 1000);
  const text = step ? `median ${show(step.p50)}, 80% between ${show(step.p10)} and ${show(step.p90)}`
    : point && (point.value === null ? "no reading" : show(point.value));
  readout.textContent = text ? `${moment(seconds((step ?? point).time))}  ·  ${text}` : "";
}
