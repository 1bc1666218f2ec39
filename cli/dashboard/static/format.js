// Formatting of numbers, times and names for display.

const COMPACT_FORMAT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const SECONDS_PER_UNIT = { d: 86_400, h: 3600, min: 60 };

export const formatInteger = (number) => number.toLocaleString("en");
export const formatCompact = (number) => COMPACT_FORMAT.format(number);
export const formatCount = (count) => (count < 100_000 ? formatInteger(count) : formatCompact(count));
export const formatTwoDigits = (number) => number.toLocaleString("en", { maximumSignificantDigits: 2 });
export const formatPercent = (ratio) => (ratio > 0 && ratio < 0.005 ? "<1%" : `${Math.round(ratio * 100)}%`);
export const formatQuantity = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
export const formatLabel = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const formatTimestamp = (timestamp) =>
  new Date(timestamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function formatDuration(seconds) {
  const [unit, unitSeconds] = Object.entries(SECONDS_PER_UNIT).find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Math.round(seconds / unitSeconds)} ${unit}`;
}

/**
 * Return a label for each of the checkpoint `names`. A long name keeps its end, which has the step or the round, and
 * exceeds `maxLength` only as far as is necessary for distinct labels.
 */
export function formatCheckpointNames(names, maxLength = 28) {
  for (let length = maxLength; ; length++) {
    const labels = names.map((name) => (name.length > length ? `…${name.slice(1 - length)}` : name));
    if (new Set(labels).size === new Set(names).size) return labels;
  }
}
