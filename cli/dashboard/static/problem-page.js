// The page of a single problem: its text, evidence, attempts and family.

import { HttpError, getJson, postJson, runWithErrorBanner } from "./api.js";
import { html, renderCard, renderEmptyState, setChildren } from "./dom.js";
import { formatLabel, formatPercent, formatQuantity, formatTimestamp } from "./format.js";
import { renderSegments } from "./formulas.js";
import { buildPageUrl } from "./navigation.js";
import {
  EVIDENCE_DESCRIPTIONS,
  confirmRejection,
  describeVerdict,
  fetchFamily,
  removeVerdict,
  renderBadges,
  renderOutcome,
  renderProblemBody,
  renderProblemLink,
  renderPropertyList,
  toggleLatexSource,
} from "./problem-components.js";
import { renderReject } from "./reject-pages.js";

function renderProperties(problem) {
  return renderPropertyList({
    Task: problem.task && html("a", { href: buildPageUrl("problems", { task: problem.task }) }, problem.task),
    Complexity: problem.complexity?.toString(),
    Engine: problem.engine && formatLabel(problem.engine),
    Strategy: problem.strategy && formatLabel(problem.strategy),
    Difficulty: problem.difficulty?.toFixed(2),
    Skills: problem.skills.map(formatLabel).join(", "),
    Pool: formatLabel(problem.pool),
    Source: problem.source,
    Created: formatTimestamp(problem.created_at),
    Id: html("code", {}, problem.id),
  });
}

/** Render the problems that a composed problem chains. `statement` is null for one that is no longer stored. */
function renderComponents(components) {
  const items = components.map(({ id, statement }) => html("li", {}, renderProblemLink(id, statement)));
  return renderCard("Components", "In order", html("ol.components", {}, items));
}

const renderEvidence = (evidence) =>
  html("p", {}, html("strong", {}, `${formatLabel(evidence)}. `), EVIDENCE_DESCRIPTIONS[evidence]);

function renderAttempt({ tokens, truncated, lucky, verdict, response }, index) {
  const labels = [formatQuantity(tokens, "token"), truncated && "truncated", lucky && "lucky guess"];
  return html(
    "details.attempt",
    { open: index === 0 },
    html("summary", {}, renderOutcome(verdict), html("span.muted", {}, labels.filter(Boolean).join(" · "))),
    html("div.text", {}, renderSegments(response)),
  );
}

function renderDiagnosis({ checkpoint, attempts: attemptCount, pass_rate: passRate, pool, replies: attempts }) {
  const passRateText = passRate == null ? "" : `, ${formatPercent(passRate)} correct`;
  const summary = attemptCount ? formatQuantity(attemptCount, "attempt") + passRateText : "No attempts";
  const checkpointLabel = html("strong", {}, checkpoint);
  const omittedCount = attemptCount - attempts.length;
  return html(
    "div.diagnosis",
    {},
    html("p", {}, checkpointLabel, `${summary} · ${pool} pool`),
    attempts.map(renderAttempt),
    omittedCount > 0 && html("p", {}, `${omittedCount} more in the attempts table`),
  );
}

function renderReview(review) {
  const summary = `${formatLabel(describeVerdict(review))} in review, ${formatTimestamp(review.created_at)}.`;
  return html("p.muted", {}, summary, review.note ? ` Note: ${review.note}` : null);
}

/** Render the members below `parentId` as nested lists, and highlight the one with `currentId`. */
function renderFamilyTree(members, parentId, currentId) {
  const renderMember = ({ id, agent, statement, route, hidden: hiddenChildCount }) =>
    html(
      "li",
      {},
      html(
        "a",
        { href: `#/problems/${id}`, "aria-current": id === currentId && "true" },
        html("span.agent", {}, formatLabel(agent)),
        html("span.excerpt", {}, renderSegments(statement)),
        hiddenChildCount > 0 && html("span.badge", { title: "Children that are not shown" }, `+${hiddenChildCount}`),
        renderOutcome(route),
      ),
      renderFamilyTree(members, id, currentId),
    );
  const children = members.filter((member) => member.parent_id === parentId);
  return children.length > 0 && html("ul", {}, children.map(renderMember));
}

/** Show when and why the problem at the API path `path` left the lake or was never stored. */
async function showRemoval(container, path, signal) {
  const reject = await getJsonOrNotFound(`${path}/removal`, signal);
  const backLink = html("a", { href: "#/problems" }, "Back to the problems");
  if (reject instanceof HttpError) {
    setChildren(container, html("div.card", {}, renderEmptyState(reject.message, backLink)));
    return;
  }
  const title =
    { withdrawn: "Withdrawn problem", superseded: "Superseded problem" }[reject.reason] ?? "Rejected problem";
  const heading = html("div.heading", {}, html("h1", {}, title), html("div.actions", {}, backLink));
  setChildren(container, heading, html("section.card.results", {}, renderReject(reject)));
}

/** Return the response of `path`, or its `HttpError` if the status is 404. */
const getJsonOrNotFound = (path, signal) =>
  getJson(path, signal).catch((error) => (error.status === 404 ? error : Promise.reject(error)));

export async function showProblemPage(container, { id, query, signal }) {
  const path = `problems/${encodeURIComponent(id)}`;
  const problem = await getJsonOrNotFound(path, signal);
  if (problem instanceof HttpError) return showRemoval(container, path, signal);
  const [attemptsPanel, familyPanel, reviewList] = [html("div"), html("div"), html("div.reviews")];

  async function withdrawProblem() {
    const note = await confirmRejection(problem, signal);
    if (note === null) return;
    await postJson("reviews", { problem_id: problem.id, verdict: "reject", sampled: false, note });
    await showRemoval(container, path, signal);
  }

  async function removeReviews() {
    await removeVerdict(problem.id);
    setChildren(reviewList);
  }

  async function loadHistory() {
    const { diagnoses, diagnosis_count: diagnosisCount, reviews } = await getJson(`${path}/history`, signal);
    const summary = diagnosisCount > diagnoses.length && `The newest ${diagnoses.length} of ${diagnosisCount} diagnoses`;
    setChildren(attemptsPanel, renderCard("The student's attempts", summary, diagnoses.map(renderDiagnosis)));
    const click = () => runWithErrorBanner("page", removeReviews);
    const removeButton = reviews.length > 0 && html("button.write-action", { click }, "Remove verdict");
    setChildren(reviewList, reviews.map(renderReview), removeButton);
  }

  async function loadFamily() {
    const { size, descendants, members } = await fetchFamily(problem, signal);
    const summary = `${formatQuantity(size, "problem")} · ${formatQuantity(descendants, "descendant")} of this problem`;
    const tree = html("div.tree", {}, renderFamilyTree(members, null, id));
    setChildren(familyPanel, renderCard("Family", summary, tree));
  }

  const actions = [
    html("button", { click: toggleLatexSource }, "LaTeX source"),
    html("button.write-action", { click: () => runWithErrorBanner("page", withdrawProblem) }, "Withdraw…"),
  ];
  const evidence = problem.evidence && renderEvidence(problem.evidence);
  const components = problem.components.length > 0 && renderComponents(problem.components);
  setChildren(
    container,
    html("div.heading", {}, html("h1", {}, "Problem"), html("div.actions", {}, actions)),
    html(
      "div.sidebar-layout",
      {},
      html("div.stack", {}, html("article.card", {}, renderBadges(problem), renderProblemBody(problem)), attemptsPanel),
      html("div.stack", {}, renderCard("Evidence", null, evidence, reviewList, renderProperties(problem)), components),
    ),
    familyPanel,
  );
  await Promise.all([loadHistory(), loadFamily()]);
  if (query.get("section") === "attempts") attemptsPanel.scrollIntoView();
}
