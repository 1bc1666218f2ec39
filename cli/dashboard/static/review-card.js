// The card of one problem on the review page.

import { html } from "./dom.js";
import { describeVerdict, renderBadges, renderProblemBody } from "./problem-components.js";

export const renderButton = (selector, label, shortcut, attributes) =>
  html(selector, attributes, label, html("kbd", {}, shortcut));

function renderControls(problem, { verdict, isLocked, actions }) {
  const getVerdictAttributes = (click) => ({ click, "aria-disabled": `${isLocked}` });
  const levelButtons = Array.from({ length: 10 }, (_, index) => {
    const level = index + 1;
    const isSelected = (verdict?.level ?? problem.level) === level;
    const ariaAttributes = { "aria-label": `Level ${level}`, "aria-pressed": `${isSelected}` };
    return html("button", { ...ariaAttributes, ...getVerdictAttributes(() => actions.setLevel(level)) }, level);
  });
  return html(
    "div.controls",
    {},
    renderButton("button.primary.write-action", verdict ? "Keep" : "Accept", "A", getVerdictAttributes(actions.accept)),
    renderButton("button.write-action", "Reject", "R", getVerdictAttributes(actions.reject)),
    html("div.levels.write-action", { title: "Keys 1 to 9, and 0 for 10" }, "Level", levelButtons),
    renderButton("button.secondary", "Back", "B", { click: actions.back }),
    renderButton("button.secondary", "Skip", "S", { click: actions.skip }),
  );
}

const renderLinks = ({ id, parent_id: parentId }) =>
  html(
    "p.links",
    {},
    html("a", { href: `#/problems/${id}` }, "Problem page"),
    parentId && html("a", { href: `#/problems/${parentId}` }, "Parent"),
    html("a", { href: `#/problems/${id}?section=attempts` }, "Attempts"),
  );

/** Render `problem`. `options.verdict` is the reviewer's earlier verdict on it, if any. */
export function renderReviewCard(problem, options) {
  const { verdict, index, sampleSize, actions } = options;
  const aside = html(
    "div.aside",
    {},
    renderButton("button.secondary", "LaTeX", "M", { click: actions.toggleLatexSource }),
    html("progress", { max: sampleSize, value: index }),
    `${index + 1} of ${sampleSize}`,
  );
  return html(
    "article.card.review-card",
    { "data-id": problem.id },
    html("header", {}, renderBadges({ ...problem, level: verdict?.level ?? problem.level }), aside),
    html(
      "p.earlier-verdict",
      { hidden: !verdict },
      verdict && `Your verdict: ${describeVerdict(verdict)}`,
      verdict && renderButton("button.secondary", "Remove", "U", { click: actions.undo }),
    ),
    html("div.problem-body", {}, renderProblemBody(problem), renderLinks(problem)),
    renderControls(problem, options),
  );
}
