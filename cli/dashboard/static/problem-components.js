// Components that the problem pages and the review page share.

import { getJson, postJson } from "./api.js";
import { html } from "./dom.js";
import { formatLabel, formatPercent, formatQuantity } from "./format.js";
import { renderSegments } from "./formulas.js";

export const EVIDENCE_DESCRIPTIONS = {
  claimed: "A plug-in supplied this answer. It has not been verified.",
  given: "The answer from the seed file, unchanged.",
  constructed: "Built from the exact engine's operators, so the answer is computed.",
  derived: "An exact rewrite of a seed's worked steps, or a hinted or composed copy of a seed.",
  executed: "The teacher's program computed this answer in the sandbox, and independent solutions agree.",
  cross_checked: "A teacher's task generated it. A program written from statements alone computes the same answer.",
  consensus: "No program applies. Independent solutions agree on this answer by a clear margin.",
  "reasoning-gym": "A generator of that library produced it, and its scorer grades the attempts.",
};
const OUTCOMES = {
  up: { className: "passed", label: "Passed" },
  down: { className: "failed", label: "Failed" },
  correct: { className: "passed", label: "Correct" },
  wrong: { className: "failed", label: "Wrong" },
  unknown: { className: "ungraded", label: "Ungraded" },
};

export function renderOutcome(routeOrVerdict) {
  const { className, label } = OUTCOMES[routeOrVerdict];
  return html("span.legend-item", {}, html(`i.round.${className}`), label);
}

export function renderBadges({ subject, level, agent, evidence }) {
  const labels = [subject, level ? `level ${level}` : "unrated", agent, evidence].filter(Boolean);
  const badges = labels.map((label) => html("span.badge", {}, formatLabel(label)));
  return html("div.badges", {}, badges);
}

/** Render a link to a problem's page, with an excerpt of `statement` or else the start of `id`. */
export const renderProblemLink = (id, statement) =>
  statement
    ? html("a.excerpt", { href: `#/problems/${id}` }, renderSegments(statement))
    : html("a", { href: `#/problems/${id}` }, html("code", {}, id.slice(0, 12)));

/** Render the entries of `properties` that have a value. */
export function renderPropertyList(properties) {
  const items = Object.entries(properties)
    .filter(([, value]) => value)
    .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return html("dl.properties", {}, items);
}

export const describeVerdict = ({ verdict, level }) =>
  ({ accept: "accepted", reject: "withdrawn", relevel: `moved to level ${level}` })[verdict];

export const removeVerdict = (problemId) => postJson(`reviews/${problemId}`, {}, "DELETE");

export const toggleLatexSource = () => document.body.classList.toggle("show-latex-source");

/** Render the statement and the answer, and the hint, solution, tests and program where they exist. */
export function renderProblemBody(problem) {
  const renderSection = (title, className, body) => [html("h3", {}, title), html(`div.text.${className}`, {}, body)];
  const hintTitle = `Hint: the first ${formatPercent(problem.hint_fraction)} of the solution`;
  const answerTitle = problem.checker ? "One valid answer (its task checks each attempt)" : "Answer";
  return [
    html("div.text.statement", {}, renderSegments(problem.statement)),
    problem.hint.length > 0 && renderSection(hintTitle, "hint", renderSegments(problem.hint)),
    renderSection(answerTitle, "answer", renderSegments(problem.answer)),
    problem.solution.length > 0 && renderSection("Solution", "solution", renderSegments(problem.solution)),
    problem.tests && renderSection("Tests", "tests", html("pre", {}, problem.tests)),
    problem.program && renderSection("The teacher's program", "program", html("pre", {}, problem.program)),
  ];
}

export const fetchFamily = (problem, signal) => getJson(`families/${problem.root_id}/${problem.id}`, signal);

/** Open a dialog that shows how many rows the rejection deletes. Resolve to the note, or to null if cancelled. */
export async function confirmRejection(problem, signal) {
  const { descendants: descendantCount } = await fetchFamily(problem, signal);
  const descendantsText = descendantCount ? ` and its ${formatQuantity(descendantCount, "descendant")}` : "";
  const confirmLabel = `Withdraw ${formatQuantity(descendantCount + 1, "row")}`;
  const noteInput = html("input", { maxlength: 2000, placeholder: "What is wrong? (optional)", "aria-label": "Note" });
  const dialog = html(
    "dialog",
    { "aria-label": "Confirm the rejection" },
    html(
      "form",
      { method: "dialog" },
      html("h2", {}, `Withdraw this problem${descendantsText}?`),
      html("p", {}, "This cannot be undone. Descendants that are still in the pipeline are also withdrawn."),
      noteInput,
      html(
        "div.actions",
        {},
        html("button", { type: "button", click: () => dialog.close() }, "Cancel", html("kbd", {}, "Esc")),
        html("button.danger", { value: "confirm" }, confirmLabel, html("kbd", {}, "Enter")),
      ),
    ),
  );
  // Ignore an auto-repeated Enter key, which would confirm the dialog before the user has read it.
  dialog.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  document.querySelector(".page").append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue === "confirm" ? noteInput.value : null;
}
