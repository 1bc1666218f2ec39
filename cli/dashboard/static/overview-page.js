// The overview page: totals, topology, feed, ability, difficulty and funnel.

import { countRows } from "./aggregate.js";
import { getMetadata, pollEndpoint } from "./api.js";
import { renderAbilityChart, renderDifficultyHistogram } from "./charts.js";
import {
  html,
  patchChildren,
  renderCard,
  renderEmptyState,
  renderLegendItem,
  renderLoadingState,
  renderSelect,
  setChildren,
} from "./dom.js";
import { subscribeToFactoryState } from "./factory-state.js";
import { renderFeedPanels } from "./feed-charts.js";
import {
  formatCheckpointNames,
  formatCount,
  formatInteger,
  formatLabel,
  formatPercent,
  formatQuantity,
} from "./format.js";
import { renderFunnel } from "./funnel.js";
import { renderTopology } from "./topology.js";

const CARD_HORIZONTAL_INSET = 42; // the padding and border of `.card`

const renderTile = (title, value, note) =>
  html("div.tile", {}, html("dt", {}, title), html("dd", {}, value), html("dd.note", {}, note));

const formatRatio = (count, total) => (total ? formatPercent(count / total) : "–");

function renderTotals({ generated, seeds, routes, reasons: rejections, attempts, truncated, tokens, cost }) {
  const storedCount = generated + seeds;
  const rejectedCount = countRows(rejections);
  const passedCount = routes.up ?? 0;
  const gradedCount = passedCount + (routes.down ?? 0);
  const tokenNote = generated ? `${formatInteger(Math.round(tokens / generated))} per generated row` : "over all roles";
  return [
    renderTile("Generated rows", formatInteger(generated), `from ${formatQuantity(seeds, "seed")}`),
    renderTile(
      "Yield",
      formatRatio(storedCount, storedCount + rejectedCount),
      `${formatInteger(rejectedCount)} rejected`,
    ),
    renderTile("Passed by the student", formatRatio(passedCount, gradedCount), "at first diagnosis"),
    renderTile("Truncated", formatRatio(truncated, attempts), `of ${formatQuantity(attempts, "attempt")}`),
    renderTile("Tokens", formatCount(tokens), cost ? `${tokenNote}; cost ${cost.toFixed(2)}` : tokenNote),
  ];
}

function renderDifficultyCard(overview, requestedSubject, width, onSubjectChange) {
  const { spread: histogram, current: currentCheckpoint } = overview;
  if (!histogram.length) {
    return renderCard("Difficulty", null, renderEmptyState("No problems yet", "Problems appear once committed."));
  }
  const subjects = [...new Set(histogram.map((row) => row.subject))].sort();
  const selectedSubject = subjects.includes(requestedSubject) ? requestedSubject : "";
  const options = [["", "All subjects"], ...subjects.map((subject) => [subject, formatLabel(subject)])];
  return renderCard(
    "Difficulty against the frontier",
    renderSelect("Subject", options, selectedSubject, { change: (event) => onSubjectChange(event.target.value) }),
    renderDifficultyHistogram(overview, selectedSubject, width),
    html(
      "div.legend",
      {},
      renderLegendItem("passed", "Passed"),
      renderLegendItem("failed", "Failed"),
      histogram.some((row) => row.route === "unknown") && renderLegendItem("ungraded", "Ungraded"),
      html("span", { title: currentCheckpoint }, `by ${formatCheckpointNames([currentCheckpoint], 40)[0]}`),
    ),
  );
}

function renderAbilityCard(overview, width) {
  const content = overview.ability.length
    ? renderAbilityChart(overview.ability, width)
    : renderEmptyState("No estimate yet", "A subject appears once the student has attempted five of its problems.");
  return renderCard("Ability", "The difficulty with a 50% pass rate", content);
}

function renderFlowCard(topology, { note, flow: status }) {
  const deadLetterLink =
    status?.dead > 0 && html("a.warning", { href: "#/dead-letters" }, formatQuantity(status.dead, "dead letter"));
  return renderCard("Flow", [note, deadLetterLink], html("div.scroll-container", {}, renderTopology(topology, status)));
}

export async function showOverviewPage(container, { signal }) {
  const [totalsPanel, flowPanel, feedPanel] = [html("div.stack"), html("div"), html("div.stack")];
  const [abilityPanel, difficultyPanel, funnelPanel] = [html("div"), html("div"), html("div")];
  // `overview` is null while the server scans the tables.
  const state = { metadata: null, factory: null, overview: null, subject: "", showsAllTasks: false };

  function updateState(changes) {
    const { metadata, factory, overview, subject, showsAllTasks } = Object.assign(state, changes);
    const topology = metadata && factory && metadata.topologies[factory.has_trainer ? "trainer" : "model"];
    patchChildren(flowPanel, topology && renderFlowCard(topology, factory));
    if (!topology || !overview) {
      patchChildren(totalsPanel, html("div.card", {}, renderLoadingState()));
      for (const panel of [feedPanel, abilityPanel, difficultyPanel, funnelPanel]) patchChildren(panel);
      return;
    }
    const chartWidth = Math.max(200, abilityPanel.clientWidth - CARD_HORIZONTAL_INSET);
    const onToggleTasks = () => updateState({ showsAllTasks: !showsAllTasks });
    const onSubjectChange = (selectedSubject) => updateState({ subject: selectedSubject });
    const readTime = new Date(overview.read_at).toLocaleTimeString("en-GB");
    patchChildren(
      totalsPanel,
      overview.student_warning ? html("p.warning", {}, overview.student_warning) : null,
      html("dl.tiles", {}, renderTotals(overview)),
    );
    const hasFeed = factory.has_trainer || overview.feed !== null;
    patchChildren(feedPanel, hasFeed && renderFeedPanels(overview.feed, { chartWidth, showsAllTasks, onToggleTasks }));
    patchChildren(abilityPanel, renderAbilityCard(overview, chartWidth));
    patchChildren(difficultyPanel, renderDifficultyCard(overview, subject, chartWidth, onSubjectChange));
    patchChildren(
      funnelPanel,
      renderCard("Funnel", `As of ${readTime}`, renderFunnel(overview, topology.funnel_steps)),
    );
  }

  const charts = html("div.two-columns", {}, abilityPanel, difficultyPanel);
  const heading = html("h1.visually-hidden", {}, "Overview");
  setChildren(container, heading, totalsPanel, flowPanel, feedPanel, charts, funnelPanel);
  addEventListener("resize", () => updateState({}), { signal });
  subscribeToFactoryState((factory) => updateState({ factory }), signal);
  // Resolve after the first response, so that the caller can restore the scroll position.
  await new Promise((resolve) => {
    // The metadata is requested inside the polling callback, so that a failed request is retried.
    pollEndpoint("overview", signal, async (overview) => {
      updateState({ overview, metadata: await getMetadata(signal) });
      resolve();
    });
  });
}
