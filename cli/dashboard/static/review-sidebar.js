// The sidebar of the review page: label precision, difficulty corrections and the level guide.

import { html, renderCard } from "./dom.js";
import { formatInteger, formatLabel, formatPercent, formatQuantity } from "./format.js";

const LEVEL_DESCRIPTIONS = [
  ["1", "Routine word problems, early AMC 8"],
  ["2", "Middle AMC 10"],
  ["3–6", "AIME, problems 4 to 15"],
  ["7–9", "IMO, problems 1 to 3"],
  ["10", "Harder than an olympiad"],
];

const formatEngine = (engine) => (engine ? formatLabel(engine) : "Seeds");

/** Format a percentage. Above 99% it keeps one decimal, so that a measured error is not rounded up to 100%. */
const formatPrecision = (ratio) =>
  ratio > 0.99 && ratio < 1 ? `${(Math.floor(ratio * 1000) / 10).toFixed(1)}%` : formatPercent(ratio);

function renderStratum({ engine, evidence, rows: rowCount, judged: reviewCount, right: correctCount, interval }) {
  const toCssPercent = (ratio) => `${100 * ratio}%`;
  const precision = correctCount / reviewCount;
  const markers = interval && [
    html("i.interval", { style: { left: toCssPercent(interval[0]), right: toCssPercent(1 - interval[1]) } }),
    html("i.estimate", { style: { left: toCssPercent(precision) } }),
  ];
  const counts = `${formatInteger(correctCount)} of ${formatInteger(reviewCount)} correct`;
  const summary = interval ? `${counts} · ${interval.map(formatPrecision).join(" to ")}` : "No verdicts yet";
  const title = html("span", {}, `${formatEngine(engine)} · ${evidence}`);
  return html(
    "div.stratum",
    {},
    html("p", {}, title, html("b", {}, reviewCount ? formatPrecision(precision) : "–")),
    html("div.range", {}, markers),
    html("p.muted", {}, html("span", {}, summary), html("span", {}, formatQuantity(rowCount, "row"))),
  );
}

const renderCorrection = ({ engine, subject, verdicts: verdictCount, factor }) =>
  html(
    "tr",
    { title: `${formatQuantity(verdictCount, "verdict")} in this subject` },
    html("td", {}, `${formatEngine(engine)} · ${subject.replaceAll("_", " ")}`),
    html("td.number", {}, `× ${factor.toFixed(2)}`),
  );

export function renderReviewSidebar({ precision: strata, corrections }) {
  const precisionList = strata.length ? strata.map(renderStratum) : html("p.muted", {}, "No rows yet.");
  const correctionTable = corrections.length
    ? html("table", {}, corrections.map(renderCorrection))
    : html("p.muted", {}, "None yet. Changing a level corrects the ratings of future problems.");
  const levelItems = LEVEL_DESCRIPTIONS.map(([level, text]) => [html("dt", {}, level), html("dd", {}, text)]);
  return [
    renderCard("Label precision", "95% intervals", precisionList),
    renderCard("Corrections to difficulty", null, correctionTable),
    renderCard("Levels", null, html("dl.level-guide", {}, levelItems)),
  ];
}
