// The ability chart and the difficulty histogram. Both use a log scale for difficulty, as the curriculum model does.
// A chart is drawn at its `width` in CSS pixels instead of being scaled, so its text has the same size on any screen.

import { countRows, sumBy } from "./aggregate.js";
import { html, svg } from "./dom.js";
import {
  formatCheckpointNames,
  formatCompact,
  formatInteger,
  formatLabel,
  formatQuantity,
  formatTwoDigits,
} from "./format.js";

const PLOT_BOTTOM = 204;
const AXIS_HEIGHT = 22;
const MIN_TICK_GAP = 30;
const MIN_WIDTH_FOR_LABEL_COLUMN = 480;
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10];
const OUTCOME_BY_ROUTE = { up: "passed", down: "failed", unknown: "ungraded" };

/** Return a log scale that maps the smallest tick range containing `values` to the x range [`left`, `right`]. */
function createLogScale(values, left, right) {
  const minTick = TICKS.findLast((tick) => tick < Math.min(...values) * 0.999) ?? TICKS[0];
  const maxTick = TICKS.find((tick) => tick > Math.max(...values) * 1.001) ?? TICKS.at(-1);
  const toX = (value) => left + ((right - left) * Math.log(value / minTick)) / Math.log(maxTick / minTick);
  const hasSpaceForAllTicks = toX(2) - toX(1) >= MIN_TICK_GAP;
  const isVisible = (tick) => tick >= minTick && tick <= maxTick && (hasSpaceForAllTicks || `${tick}`.includes("1"));
  return { toX, ticks: TICKS.filter(isVisible) };
}

const renderTickLabel = (scale, tick, plotBottom = PLOT_BOTTOM) =>
  svg("text.tick", { x: scale.toX(tick), y: plotBottom + 18 }, tick);

/** Render one row per subject with one dot per checkpoint. Later checkpoints are more opaque. */
export function renderAbilityChart(estimates, width) {
  const checkpoints = [...new Set(estimates.map((estimate) => estimate.checkpoint))];
  const estimatesBySubject = [...Map.groupBy(estimates, (estimate) => estimate.subject)];
  estimatesBySubject.sort(([, first], [, second]) => second.at(-1).ability - first.at(-1).ability);
  const abilities = estimates.map((estimate) => estimate.ability);
  // In a narrow chart, a subject's label is above its dots.
  const isNarrow = width < MIN_WIDTH_FOR_LABEL_COLUMN;
  const scale = createLogScale(abilities, isNarrow ? 14 : 176, width - 98);
  const plotBottom = isNarrow ? 44 * estimatesBySubject.length : PLOT_BOTTOM;
  const rowHeight = Math.min(44, plotBottom / estimatesBySubject.length);
  const topMargin = (plotBottom - rowHeight * estimatesBySubject.length) / 2 + (isNarrow ? 8 : 0);
  const getOpacity = (checkpoint) => 0.22 + 0.78 * ((checkpoints.indexOf(checkpoint) + 1) / checkpoints.length) ** 2;

  function renderDot({ ability, checkpoint, rows }, index, series) {
    const radius = index === series.length - 1 ? 5.5 : 4;
    const tooltip = `${checkpoint}: ${formatTwoDigits(ability)}, from ${formatQuantity(rows, "problem")}`;
    const attributes = { cx: scale.toX(ability), r: radius, "fill-opacity": getOpacity(checkpoint) };
    return svg("circle.dot", attributes, svg("title", {}, tooltip));
  }

  function renderSubjectRow([subject, series], index) {
    const latestAbility = series.at(-1).ability;
    const percentChange = Math.round((latestAbility / series[0].ability - 1) * 100);
    const changeText = `${percentChange < 0 ? "−" : "+"}${Math.abs(percentChange)}%`;
    return svg(
      "g",
      { transform: `translate(0 ${topMargin + rowHeight * (index + 0.5)})` },
      svg("text.subject", { dy: isNarrow ? -12 : 4 }, formatLabel(subject)),
      svg("polyline.trend-line", { points: series.map(({ ability }) => `${scale.toX(ability)},0`).join(" ") }),
      series.map(renderDot),
      svg("text.value", { x: width - 50, dy: 4 }, latestAbility.toFixed(latestAbility < 0.1 ? 3 : 2)),
      series.length > 1 && svg("text.change", { x: width, dy: 4 }, changeText),
    );
  }

  const gridlines = scale.ticks.map((tick) => [
    svg("line.grid", { x1: scale.toX(tick), x2: scale.toX(tick), y2: plotBottom }),
    renderTickLabel(scale, tick, plotBottom),
  ]);
  const labels = formatCheckpointNames(checkpoints);
  const legendItems = checkpoints.map((checkpoint, index) => {
    const swatch = html("i.round", { style: { opacity: getOpacity(checkpoint) } });
    return html("span.legend-item", { title: checkpoint }, swatch, labels[index]);
  });
  return [
    svg(
      "svg.chart",
      { viewBox: `0 0 ${width} ${plotBottom + AXIS_HEIGHT}`, "aria-label": "Ability" },
      gridlines,
      estimatesBySubject.map(renderSubjectRow),
    ),
    html("div.legend", {}, legendItems),
  ];
}

/** Render the current checkpoint's problems by difficulty, stacked by outcome. An empty `subject` selects all. */
export function renderDifficultyHistogram(overview, subject, width) {
  const {
    spread: histogram,
    ability: estimates,
    current: currentCheckpoint,
    bins_per_decade: binsPerDecade,
  } = overview;
  const matchesSubject = (row) => !subject || row.subject === subject;
  const bins = [...Map.groupBy(histogram.filter(matchesSubject), (row) => row.bin)];
  const abilities = estimates
    .filter((estimate) => matchesSubject(estimate) && estimate.checkpoint === currentCheckpoint)
    .map((estimate) => estimate.ability);
  const getBinEdge = (bin) => 10 ** (bin / binsPerDecade);
  const [left, right, top] = [46, width - 12, 30];
  const scale = createLogScale([...bins.map(([bin]) => getBinEdge(bin + 0.5)), ...abilities], left, right);
  const maxCount = Math.max(...bins.map(([, groups]) => countRows(groups)));
  const magnitude = 10 ** Math.floor(Math.log10(maxCount));
  const axisMax = Math.ceil(maxCount / magnitude / 2) * magnitude * 2;
  const toY = (count) => PLOT_BOTTOM - ((PLOT_BOTTOM - top) * count) / axisMax;

  function renderBar([bin, groups]) {
    const startX = Math.max(left, scale.toX(getBinEdge(bin)));
    const endX = Math.min(right, scale.toX(getBinEdge(bin + 1)));
    const segments = Object.entries(OUTCOME_BY_ROUTE).map(([route, outcome]) => ({
      outcome,
      count: countRows(groups.filter((group) => group.route === route)),
    }));
    const rectangles = segments.map(({ outcome, count }, index) => {
      const countBelow = sumBy(segments.slice(0, index), (segment) => segment.count);
      const y = toY(countBelow + count);
      const barWidth = Math.max(1, endX - startX - 2);
      return svg(`rect.${outcome}`, { x: startX + 1, width: barWidth, y, height: toY(countBelow) - y });
    });
    const range = `${formatTwoDigits(getBinEdge(bin))} to ${formatTwoDigits(getBinEdge(bin + 1))}`;
    const counts = segments.flatMap(({ outcome, count }) => (count ? `${formatInteger(count)} ${outcome}` : []));
    return svg("g", {}, svg("title", {}, `${range}: ${counts.join(", ")}`), rectangles);
  }

  const gridlines = [0, axisMax / 2, axisMax].map((count) => [
    svg("line.grid", { x1: left, x2: right, y1: toY(count), y2: toY(count) }),
    svg("text.tick.y-axis", { x: left - 8, y: toY(count) + 4 }, formatCompact(count)),
  ]);
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${PLOT_BOTTOM + AXIS_HEIGHT}`, "aria-label": "Problems by difficulty" },
    gridlines,
    bins.map(renderBar),
    abilities.length > 0 && renderAbilityMarker(abilities, scale, top - 10, width),
    scale.ticks.map((tick) => renderTickLabel(scale, tick)),
  );
}

/** Mark the student's ability: a vertical line for one value in `abilities`, or a band over the range of several. */
function renderAbilityMarker(abilities, scale, top, width) {
  const bounds = [...new Set([Math.min(...abilities), Math.max(...abilities)])];
  const [startX, endX] = [scale.toX(bounds[0]), scale.toX(bounds.at(-1))];
  const label = `Frontier ${[...new Set(bounds.map(formatTwoDigits))].join(" to ")}`;
  return svg(
    "g.frontier",
    {},
    svg("rect", { x: startX, width: endX - startX, y: top, height: PLOT_BOTTOM - top }),
    bounds.map((bound) => svg("line", { x1: scale.toX(bound), x2: scale.toX(bound), y1: top, y2: PLOT_BOTTOM })),
    svg("text", { x: Math.min(width - 74, Math.max(80, (startX + endX) / 2)), y: top - 7 }, label),
  );
}
