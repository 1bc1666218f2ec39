// The problem list.

import { getMetadata } from "./api.js";
import { html, renderEmptyState } from "./dom.js";
import { showFilteredList, toOptions } from "./filtered-list.js";
import { formatLabel } from "./format.js";
import { renderOutcome, renderProblemLink } from "./problem-components.js";

const COLUMN_HEADINGS = ["Problem", "Subject", "Level", "Agent", "Evidence", "Student"];

const getFilters = ({ subjects, agents, engines, evidence }) => ({
  text: { placeholder: "Search statements, or paste an id" },
  subject: { options: toOptions(subjects) },
  level: { options: Array.from({ length: 10 }, (_, index) => [`${index + 1}`, `Level ${index + 1}`]) },
  agent: { options: toOptions(agents), allowsUnlisted: true }, // plug-ins
  engine: { options: toOptions(engines) },
  evidence: { options: toOptions(evidence) },
  route: { options: Object.entries({ up: "Passed", down: "Failed", unknown: "Ungraded" }), title: "outcome" },
  task: { options: [], allowsUnlisted: true },
});

function renderRow({ id, statement, subject, level, agent, evidence, route }) {
  const values = [formatLabel(subject), level ?? "Unrated", formatLabel(agent), formatLabel(evidence ?? "none")];
  const cells = values.map((value, index) => html("td.muted", { class: index === 1 && level && "level" }, value));
  return html("tr", {}, html("td", {}, renderProblemLink(id, statement)), cells, html("td", {}, renderOutcome(route)));
}

function renderBody() {
  const headingCells = COLUMN_HEADINGS.map((heading) => html("th", {}, heading));
  const tableBody = html("tbody");
  return [html("table", {}, html("thead", {}, html("tr", {}, headingCells)), tableBody), tableBody];
}

function renderNoMatch(values) {
  if (!Object.keys(values).length) {
    return renderEmptyState("No problems yet", "Start the factory with ", html("code", {}, "funicular run"), ".");
  }
  const id = values.text?.trim().match(/^[0-9a-f]{32}$/)?.[0];
  const hint = id && html("a", { href: `#/problems/${id}` }, "Check whether it was withdrawn or rejected");
  return renderEmptyState("No problem matches", hint ?? "Try fewer words, or clear a filter.");
}

export async function showProblemListPage(container, context) {
  const filters = getFilters(await getMetadata(context.signal));
  const list = { name: "problems", noun: "problem", filters, renderRow, renderBody, renderNoMatch };
  await showFilteredList(container, context, list);
}
