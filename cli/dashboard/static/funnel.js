// The funnel: how many requests and seeds remain after each stage that can reject them, and the rejection reasons.

import { countRows } from "./aggregate.js";
import { html, renderEmptyState } from "./dom.js";
import { formatInteger, formatLabel, formatPercent } from "./format.js";
import { buildPageUrl } from "./navigation.js";

const REASON_DESCRIPTIONS = {
  no_rewrite: "The exact engine found no valid rewrite",
  duplicate: "The same statement already exists",
  near_duplicate: "A nearly identical statement already exists",
  template_cap: "Too many statements differ only in their numbers",
  holdout: "Matches a held-out problem",
  withdrawn: "It or an ancestor was rejected in review",
  lost: "A crash interrupted its commit, and the broker's data was then lost",
  dead_letter: "Token usage of a failed event; funicular retry replays the event",
  superseded: "Its seed was ingested again with a corrected label",
  too_large: "Exceeds the size limit",
  cut_off: "The teacher's completion was truncated",
  malformed: "The teacher's completion could not be parsed",
  unsolvable: "Judged to have no unique answer",
  program_failed: "Its program did not compute the answer",
  weak_tests: "Its tests accept wrong programs",
  refuted: "Independent solutions agree on a different answer",
  unverified: "Could not be verified",
  tied: "Ranked equal to its parent, instead of harder",
  trivial_task: "The teacher's task repeats itself, is guessable or does not scale",
  wrong_direction: "The difficulty changed in the wrong direction",
  check_failed: "Rejected by a plug-in's check",
};

const renderBar = (ratio) => html("span.bar", {}, html("i", { style: { width: `${100 * ratio}%` } }));

/** Render the funnel. `funnelSteps` comes from the server's topology. */
export function renderFunnel({ generated, seeds, reasons: rejections }, funnelSteps) {
  const storedCount = generated + seeds;
  const totalCount = storedCount + countRows(rejections);
  if (!totalCount) {
    return renderEmptyState("No rows yet", "Start the factory with ", html("code", {}, "funicular run"), ".");
  }

  const renderRow = (label, count, detail) =>
    html(
      "tr",
      {},
      html("th", {}, label),
      html("td.wide", {}, detail),
      html("td.number", {}, formatInteger(count)),
      html("td.number.muted", {}, formatPercent(count / totalCount)),
    );
  const countRemaining = (stages) => totalCount - countRows(rejections.filter((row) => stages.includes(row.stage)));
  const stepRows = [
    ["Requested", totalCount],
    ...funnelSteps.map((step) => [formatLabel(step.topic), countRemaining(step.upstream_stages)]),
    ["In the lake", storedCount],
  ].map(([label, count]) => renderRow(label, count, renderBar(count / totalCount)));
  const reasonRows = [...Map.groupBy(rejections, (row) => row.reason)]
    .map(([reason, groups]) => ({ reason, count: countRows(groups) }))
    .sort((first, second) => second.count - first.count)
    .map(({ reason, count }) => {
      const link = html("a", { href: buildPageUrl("rejects", { reason }) }, formatLabel(reason));
      return renderRow(link, count, html("span.muted", {}, REASON_DESCRIPTIONS[reason]));
    });
  return html(
    "div.two-columns.funnel-tables",
    {},
    html("table.funnel", {}, stepRows),
    reasonRows.length ? html("table.funnel.reasons", {}, reasonRows) : renderEmptyState("No rejections"),
  );
}
