// The feed's panels: the share of groups with unequal rewards, the age of served problems, and each task's frontier.

import { sumBy } from "./aggregate.js";
import { html, renderCard, renderEmptyState, renderLegendItem, svg } from "./dom.js";
import { formatDuration, formatInteger, formatPercent, formatQuantity } from "./format.js";
import { buildPageUrl } from "./navigation.js";

const PLOT = { left: 52, top: 10, bottom: 150, height: 174 };
const SPARKLINE = { width: 200, height: 44, margin: 4 };
const PIXELS_PER_STEP_LABEL = 110;
const INITIAL_TASK_COUNT = 12;
const AGE_AXIS_LIMITS_S = [2, 4, 10, 20, 60, 240, 600, 1200, 3600, 14_400, 43_200, 86_400];

/** Return the position of window `index` from 0 to 1. Steps can repeat after a resume, so they are not the axis. */
const getWindowPosition = (index, windows) => (windows.length > 1 ? index / (windows.length - 1) : 0.5);

/** Render a line through `points`, with a dot on the last one. */
function renderLine(points, className) {
  if (!points.length) return null;
  const [cx, cy] = points.at(-1);
  return svg(
    `g.series.${className}`,
    {},
    svg("polyline", { points: points.join(" ") }),
    svg("circle", { cx, cy, r: 3.5 }),
  );
}

/** Render a chart and its legend. `series` is an array of [window field, label] pairs, with the primary one first. */
function renderWindowChart(windows, series, { width, axisMax, formatValue }) {
  const right = width - 6;
  const toX = (index) => PLOT.left + (right - PLOT.left) * getWindowPosition(index, windows);
  const toY = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / axisMax;
  const getClassName = (seriesIndex) => (seriesIndex ? "secondary-series" : "primary-series");
  const gridlines = [0, axisMax / 2, axisMax].map((value) => [
    svg("line.grid", { x1: PLOT.left, x2: right, y1: toY(value), y2: toY(value) }),
    svg("text.tick.y-axis", { x: PLOT.left - 8, y: toY(value) + 4 }, formatValue(value)),
  ]);
  const labelCount = Math.min(windows.length, Math.max(2, Math.floor(width / PIXELS_PER_STEP_LABEL)));
  const stepLabels = Array.from({ length: labelCount }, (_, labelIndex) => {
    const index = Math.round((labelIndex * (windows.length - 1)) / Math.max(1, labelCount - 1));
    const text = `${labelIndex ? "" : "Step "}${formatInteger(windows[index].step)}`;
    const anchor = { 0: "start", 1: "end" }[getWindowPosition(index, windows)] ?? "middle";
    return svg("text.tick", { x: toX(index), y: PLOT.bottom + 18, style: { "text-anchor": anchor } }, text);
  });
  const lines = series.map(([field], seriesIndex) => {
    const points = windows.flatMap((row, index) => (row[field] == null ? [] : [[toX(index), toY(row[field])]]));
    return renderLine(points, getClassName(seriesIndex));
  });
  const hoverWidth = (right - PLOT.left) / Math.max(1, windows.length - 1);
  const hoverAreas = windows.map((row, index) => {
    const values = series.flatMap(([field, label]) =>
      row[field] == null ? [] : `${label} ${formatValue(row[field])}`,
    );
    const tooltip = [`Step ${formatInteger(row.step)}, ${formatQuantity(row.groups, "group")}`, ...values].join("\n");
    const attributes = { x: toX(index) - hoverWidth / 2, width: hoverWidth, height: PLOT.bottom };
    return svg("rect.hover-area", attributes, svg("title", {}, tooltip));
  });
  const legendItems = series.map(([field, label], seriesIndex) => {
    const latestValue = windows.at(-1)[field];
    const valueText = latestValue == null ? "–" : formatValue(latestValue);
    return renderLegendItem(getClassName(seriesIndex), [label, html("b", {}, valueText)]);
  });
  const attributes = { viewBox: `0 0 ${width} ${PLOT.height}`, "aria-label": `${series[0][1]} by step` };
  return [
    svg("svg.chart", attributes, gridlines, stepLabels, lines.toReversed(), hoverAreas),
    html("div.legend", {}, legendItems),
  ];
}

function renderRewardCard({ windows, groups: groupCount, unequal_share: unequalShare }, width) {
  const series = Object.entries({ unequal_share: "Unequal rewards", mean_reward: "Mean reward" });
  return renderCard(
    "Groups with unequal rewards",
    `${formatPercent(unequalShare)} of ${formatQuantity(groupCount, "group")}`,
    renderWindowChart(windows, series, { width, axisMax: 1, formatValue: formatPercent }),
  );
}

function renderAgeCard({ windows }, width) {
  const series = Object.entries({ median_age_s: "Median", p90_age_s: "90th percentile" });
  const maxAge = Math.max(...windows.map((row) => row.p90_age_s ?? 0));
  const axisMax = AGE_AXIS_LIMITS_S.find((limit) => limit >= maxAge) ?? Math.ceil(maxAge / 172_800) * 172_800;
  return renderCard(
    "Age of served problems",
    "Since their arrival or last group",
    renderWindowChart(windows, series, { width, axisMax, formatValue: formatDuration }),
  );
}

function renderTask({ name, rows, groupCount }, windows) {
  const measuredRows = rows.filter((row) => row.frontier != null);
  const frontiers = measuredRows.map((row) => row.frontier);
  // The range spans at least two complexities, so that noise in a constant frontier does not look like a trend.
  const center = (Math.min(...frontiers) + Math.max(...frontiers)) / 2;
  const range = Math.max(2, Math.max(...frontiers) - Math.min(...frontiers));
  const { width, height, margin } = SPARKLINE;
  const points = measuredRows.map((row) => {
    const index = windows.findIndex(({ at, step }) => Date.parse(at) >= Date.parse(row.at) && step >= row.step);
    const position = getWindowPosition(index < 0 ? windows.length - 1 : index, windows);
    return [
      margin + (width - 2 * margin) * position,
      height / 2 - ((height - 2 * margin) * (row.frontier - center)) / range,
    ];
  });
  const endpoints = new Set([frontiers[0], frontiers.at(-1)].map((value) => value?.toFixed(1)));
  const unequalShare = sumBy(rows, (row) => row.unequal_share * row.groups) / groupCount;
  return html(
    "a.task",
    { href: buildPageUrl("problems", { task: name }) },
    html("span.name", {}, name.replaceAll("_", " ")),
    html("b", {}, frontiers.length ? [...endpoints].join(" → ") : "No frontier yet"),
    svg(
      "svg.chart",
      { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
      renderLine(points, "primary-series"),
    ),
    html("span.muted", {}, `${formatPercent(unequalShare)} unequal · ${formatQuantity(groupCount, "group")}`),
  );
}

function renderTaskCard({ tasks: rowsByTask, windows }, showsAllTasks, onToggle) {
  const tasks = Object.entries(rowsByTask)
    .map(([name, rows]) => ({ name, rows, groupCount: sumBy(rows, (row) => row.groups) }))
    .sort((first, second) => second.groupCount - first.groupCount)
    .slice(0, showsAllTasks ? Infinity : INITIAL_TASK_COUNT)
    .sort((first, second) => first.name.localeCompare(second.name));
  const taskCount = Object.keys(rowsByTask).length;
  const toggleLabel = showsAllTasks ? `Show the ${INITIAL_TASK_COUNT} most served` : `Show all ${taskCount} tasks`;
  return renderCard(
    "Frontier by task",
    [
      "The complexity with unequal rewards, over the same steps",
      taskCount > INITIAL_TASK_COUNT && html("button", { click: onToggle }, toggleLabel),
    ],
    html(
      "div.tasks",
      {},
      tasks.map((task) => renderTask(task, windows)),
    ),
  );
}

/** Render the panels for `history`, which is null until a trainer has reported a group. */
export function renderFeedPanels(history, { chartWidth, showsAllTasks, onToggleTasks }) {
  if (!history) {
    return renderCard("Feed", null, renderEmptyState("No rollouts yet", "Connect a trainer to the feed."));
  }
  return [
    html("div.two-columns", {}, renderRewardCard(history, chartWidth), renderAgeCard(history, chartWidth)),
    Object.keys(history.tasks).length > 0 && renderTaskCard(history, showsAllTasks, onToggleTasks),
  ];
}
