// Rendering of the segments that typesetting.py produces. Chromium never breaks a line inside a math element, so a long
// formula becomes several of them.

import { html, mathml } from "./dom.js";

const MAX_UNBROKEN_NODE_COUNT = 9;
const BREAK_OPERATORS = new Set("=≠<>≤≥≡≈⇒⟹→+−±×⋅·∪∩,;");

function renderMathNode(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  return mathml(tag, attributes, children.map(renderMathNode));
}

/** Split the nodes of a row after each binary operator, relation or comma. */
function splitAtOperators(nodes) {
  const chunks = [[]];
  for (const [index, node] of nodes.entries()) {
    const [tag, attributes, [text]] = node;
    const isInner = chunks.at(-1).length > 0 && index < nodes.length - 1;
    const isBreak = isInner && tag === "mo" && BREAK_OPERATORS.has(text) && !attributes.form;
    chunks.at(-1).push(isBreak ? [tag, { ...attributes, form: "infix" }, [text]] : node);
    if (isBreak) chunks.push([]);
  }
  return chunks;
}

function renderFormula([, { display }, children]) {
  let [nodes, attributes] = [children, { displaystyle: `${display === "block"}` }];
  while (nodes.length === 1 && nodes[0][0] === "mrow" && !nodes[0][1].class) {
    [nodes, attributes] = [nodes[0][2], { ...attributes, ...nodes[0][1] }];
  }
  const chunks = nodes.length > MAX_UNBROKEN_NODE_COUNT ? splitAtOperators(nodes) : [nodes];
  const elements = chunks.map((chunk) => renderMathNode(["math", attributes, chunk]));
  return html(`span.formula.${display}`, {}, elements);
}

/** Render [kind, text, tree] segments. */
export const renderSegments = (segments) =>
  segments.map(([kind, text, tree]) => {
    if (kind === "maths") return [renderFormula(tree), html("span.latex-source", {}, text)];
    return kind === "prose" ? text : html(kind === "code" ? "code" : "pre", {}, text);
  });
