export const count = (n) => n.toLocaleString("en");

export const percent = (share) => `${Math.round(100 * share)}%`;

// number keeps enough digits to show a difference of about resolution, at any magnitude.
export function number(value, resolution = Math.abs(value) / 1000) {
  const magnitude = Math.abs(value);
  const needed = Math.floor(Math.log10(magnitude)) - Math.floor(Math.log10(resolution)) + 1;
  const digits = Math.min(Math.max(needed || 1, 1), 15);
  const plain = magnitude === 0 || (magnitude >= 1e-4 && magnitude < 1e15);
  if (!plain) return value.toExponential(digits - 1);
  return value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, Math.ceil(Math.log10(magnitude))) });
}

const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1], ["ms", 1e-3], ["µs", 1e-6]];

export function duration(seconds) {
  const [unit, size] = units.find(([, size]) => seconds >= size * 0.9995) ?? ["s", 1];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

// seconds parses an RFC 3339 time in UTC, keeping the fraction that Date would cut to milliseconds.
export function seconds(time) {
  const fraction = /\.\d+/.exec(time)?.[0] ?? "";
  return Date.parse(time.replace(fraction, "")) / 1000 + Number(fraction);
}

// moment is in the browser's zone. Swedish happens to spell dates as ISO 8601 does.
export const moment = (epochSeconds) => new Date(epochSeconds * 1000).toLocaleString("sv");
