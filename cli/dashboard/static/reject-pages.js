// The pages for rejects and dead letters.

import { getMetadata, pollEndpoint } from "./api.js";
import { html, patchChildren, renderEmptyState, renderLoadingState, setChildren } from "./dom.js";
import { showFilteredList, toOptions } from "./filtered-list.js";
import { formatInteger, formatLabel, formatQuantity, formatTimestamp } from "./format.js";
import { renderSegments } from "./formulas.js";
import { renderProblemLink, renderPropertyList } from "./problem-components.js";

function renderEntry(labels, timestamp, statement, properties) {
  const badges = labels.map((label) => html("span.badge", {}, label));
  return html(
    "article.reject",
    {},
    html("header", {}, html("div.badges", {}, badges), html("time.muted", {}, formatTimestamp(timestamp))),
    statement && html("div.text", {}, renderSegments(statement)),
    renderPropertyList(properties),
  );
}

/** Render a row of `rejects`. For a withdrawn problem, `review` is the verdict that caused it. */
export function renderReject(reject) {
  const { reason, stage, agent, detail, statement, answer, parent, parent_id: parentId, review } = reject;
  const labels = [formatLabel(reason), `Stage: ${stage}`, agent !== "unknown" && `Agent: ${agent}`].filter(Boolean);
  return renderEntry(labels, review?.created_at ?? reject.created_at, statement, {
    Answer: answer && renderSegments(answer),
    Detail: detail,
    Note: review?.note,
    "Rejected row": review && review.problem_id !== reject.problem_id && renderProblemLink(review.problem_id),
    Parent: parentId && renderProblemLink(parentId, parent?.statement),
  });
}

export async function showRejectListPage(container, context) {
  const { reasons, stages } = await getMetadata(context.signal);
  const body = html("div");
  await showFilteredList(container, context, {
    name: "rejects",
    noun: "reject",
    filters: {
      reason: { options: toOptions(reasons) },
      stage: { options: toOptions(stages), allowsUnlisted: true },
    },
    renderRow: renderReject,
    renderBody: () => [body, body],
    renderNoMatch: (values) => renderEmptyState(Object.keys(values).length ? "No reject matches" : "No rejects yet"),
  });
  container
    .querySelector(".heading")
    .append(html("div.actions", {}, html("a", { href: "#/dead-letters" }, "Dead letters")));
}

const renderDeadLetter = ({ stage, topic, partition, offset, error, at, statement, parent_id: parentId }) =>
  renderEntry([`Stage: ${stage}`], at, statement, {
    Error: html("pre", {}, error),
    Event: `Topic ${topic}, partition ${partition}, offset ${offset}`,
    Parent: parentId && renderProblemLink(parentId),
  });

export function showDeadLettersPage(container, { signal }) {
  const summary = html("p");
  const results = html("section.card.results", {}, renderLoadingState());
  setChildren(container, html("div.heading", {}, html("h1", {}, "Dead letters"), summary), results);
  pollEndpoint("dead-letters", signal, ({ rows, total }) => {
    if (!total) {
      const title = total === 0 ? "No dead letters" : "No connection to Kafka";
      patchChildren(summary);
      patchChildren(results, renderEmptyState(title, "An event that a stage cannot process waits on a Kafka topic."));
      return;
    }
    const prefix = rows.length < total ? `The newest ${formatInteger(rows.length)} of ` : "";
    const command = html("code", {}, "funicular retry");
    patchChildren(summary, `${prefix}${formatQuantity(total, "failed event")}. `, command, " replays them.");
    patchChildren(results, rows.map(renderDeadLetter));
  });
}
