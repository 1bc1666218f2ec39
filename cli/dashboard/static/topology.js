// The topology diagram, with the lag and rate of each stage.
//
// topology.py derives the nodes, their layers and the edges from the stage specs. This module only computes
// coordinates. The first half of the layers runs left to right and the second half returns right to left below it, so
// the feedback edge of the loop is short. Nodes of the same layer are stacked. An external node, the trainer, is below its
// layer.

import { sumBy } from "./aggregate.js";
import { svg } from "./dom.js";
import { formatCount, formatDuration, formatLabel, formatTwoDigits } from "./format.js";

const NODE_WIDTH = 168;
const NODE_HEIGHT = 62;
const MIN_DIAGRAM_WIDTH = 1176;
const MIN_COLUMN_GAP = 42;
const STACK_GAP = 14;
const ROW_GAP = 36;
const MARGIN = 2;
const ARROW_GAP = 3;
const EXTERNAL_EDGE_OFFSET = 14;
const MIN_SCALE = 0.96; // a narrower container scrolls, so that the text stays legible
const MIN_DISPLAYED_AGE_S = 5;
const ERROR_LABEL_BY_STATE = { stalled: "stalled", unattended: "no worker" };

const getStackHeight = (nodeCount) => nodeCount * (NODE_HEIGHT + STACK_GAP) - STACK_GAP;

/**
 * Return the nodes along `edge`. In each layer that the edge skips it gets an invisible waypoint node, which reserves
 * a slot so that the edge does not pass behind a stage.
 */
function routeEdge({ source, target }, nodes) {
  const [sourceNode, targetNode] = [source, target].map((name) => nodes.find((node) => node.name === name));
  const waypointCount = Math.max(0, targetNode.layer - sourceNode.layer - 1);
  const waypoints = Array.from({ length: waypointCount }, (_, index) => ({ layer: sourceNode.layer + 1 + index }));
  return [sourceNode, ...waypoints, targetNode];
}

/** Group the nodes and waypoints by layer. Each layer follows the order of its predecessors, to avoid crossings. */
function buildLayers(nodes, routes) {
  const internalNodes = [...new Set([...nodes, ...routes.flat()])].filter((node) => !node.is_external);
  const layers = Object.values(Object.groupBy(internalNodes, (node) => node.layer));
  const getPredecessorIndex = (node) =>
    layers[node.layer - 1]?.findIndex((other) => routes.some((route) => route.includes(other) && route.includes(node)));
  for (const layer of layers) layer.sort((first, second) => getPredecessorIndex(first) - getPredecessorIndex(second));
  return layers;
}

/** Return the size of the diagram, and a map from each node to the position of its top left corner. */
function computeLayout(layers, externalNodes) {
  const columnCount = Math.ceil(layers.length / 2);
  const columnStep = Math.max(NODE_WIDTH + MIN_COLUMN_GAP, (MIN_DIAGRAM_WIDTH - NODE_WIDTH) / (columnCount - 1));
  const rows = [layers.slice(0, columnCount), layers.slice(columnCount).reverse()];
  const positions = new Map();
  let rowTop = MARGIN;
  for (const [row, rowLayers] of rows.entries()) {
    const rowHeight = getStackHeight(Math.max(...rowLayers.map((layer) => layer.length)));
    for (const [column, layer] of rowLayers.entries()) {
      const stackTop = rowTop + (rowHeight - getStackHeight(layer.length)) / 2;
      for (const [index, node] of layer.toReversed().entries()) {
        positions.set(node, { row, x: column * columnStep, y: stackTop + index * (NODE_HEIGHT + STACK_GAP) });
      }
    }
    rowTop += rowHeight + ROW_GAP;
  }
  for (const node of externalNodes) {
    positions.set(node, { row: rows.length, x: positions.get(layers[node.layer][0]).x, y: rowTop });
  }
  if (externalNodes.length) rowTop += NODE_HEIGHT + ROW_GAP;
  return { positions, width: (columnCount - 1) * columnStep + NODE_WIDTH, height: rowTop - ROW_GAP + MARGIN };
}

/** Sum the metrics of the stages that `node` represents. Return null if `status` has none of them. */
function aggregateMetrics(node, status) {
  const stages = status?.stages.filter(({ stage }) => node.stages.includes(stage)) ?? [];
  if (!stages.length) return null;
  const teacherStages = stages.filter(({ stage }) => node.teacher_stages.includes(stage));
  const partitions = stages.flatMap((stage) => stage.partitions);
  const { held = [], queued = [] } = Object.groupBy(partitions, ({ topic }) =>
    node.held_topics.includes(topic) ? "held" : "queued",
  );
  return {
    lag: sumBy(queued, ({ lag }) => lag),
    bufferedCount: sumBy(held, ({ lag }) => lag),
    teacherLag: sumBy(teacherStages, ({ lag }) => lag),
    rate: status.state === "stopped" ? 0 : sumBy(stages, ({ rate }) => rate ?? 0),
    maxAgeSeconds: Math.max(0, ...queued.map((partition) => partition.oldest_s ?? 0)),
    errorLabel: stages.map(({ state }) => ERROR_LABEL_BY_STATE[state]).find(Boolean),
    isBottleneck: node.stages.includes(status.bottleneck),
  };
}

/** Return the SVG path data from the node position `source` to the node position `target`. */
function buildSegmentPath(source, target) {
  const isDownward = target.y > source.y;
  const verticalStart = `M${source.x + NODE_WIDTH / 2},${isDownward ? source.y + NODE_HEIGHT : source.y}`;
  if (source.x === target.x) {
    return `${verticalStart} V${isDownward ? target.y - ARROW_GAP : target.y + NODE_HEIGHT + ARROW_GAP}`;
  }
  const isRightward = target.x > source.x;
  const endX = isRightward ? target.x - ARROW_GAP : target.x + NODE_WIDTH + ARROW_GAP;
  const endY = target.y + NODE_HEIGHT / 2;
  const curveEnd = `${endX - (isRightward ? 10 : -10)},${endY} H${endX}`;
  if (source.row !== target.row) return `${verticalStart} Q${source.x + NODE_WIDTH / 2},${endY} ${curveEnd}`;
  const startX = isRightward ? source.x + NODE_WIDTH : source.x;
  const startY = source.y + NODE_HEIGHT / 2;
  const middleX = (startX + endX) / 2;
  return `M${startX},${startY} C${middleX},${startY} ${middleX - 8},${endY} ${curveEnd}`;
}

/** Return the SVG path data through the positions of a route. A straight line crosses each waypoint. */
function buildEdgePath(positions) {
  const segments = positions.slice(1).map((target, index) => buildSegmentPath(positions[index], target));
  return segments.join(" ").replaceAll(" M", " L");
}

function getNodeClass(node, metrics) {
  if (metrics?.errorLabel) return "error";
  if (metrics?.isBottleneck) return "bottleneck";
  return node.is_storage || node.is_external ? "storage" : null;
}

function getStatusLabel({ errorLabel, teacherLag, bufferedCount, maxAgeSeconds }) {
  if (errorLabel) return errorLabel;
  if (teacherLag > 0) return `${formatCount(teacherLag)} on teacher`;
  if (bufferedCount > 0) return `${formatCount(bufferedCount)} buffered`;
  return maxAgeSeconds >= MIN_DISPLAYED_AGE_S ? `oldest ${formatDuration(maxAgeSeconds)}` : null;
}

/** Render the lag of a node. A node without a consumer, such as the lake, shows its description instead. */
function renderLag(node, metrics) {
  if (!metrics) return node.stages.length ? "–" : node.description;
  return [svg("tspan.lag", { class: metrics.lag ? null : "zero" }, formatCount(metrics.lag)), " waiting"];
}

function renderNode(node, { x, y }, metrics) {
  const statusLabel = metrics && getStatusLabel(metrics);
  return svg(
    "g.node",
    { class: getNodeClass(node, metrics), transform: `translate(${x} ${y})`, "data-stage": node.name },
    svg("title", {}, node.description),
    svg("rect", { width: NODE_WIDTH, height: NODE_HEIGHT, rx: 9 }),
    svg("text.name", { x: 13, y: 24 }, formatLabel(node.name)),
    statusLabel && svg("text.status-label", { x: NODE_WIDTH - 12, y: 24 }, statusLabel),
    svg("text", { x: 13, y: 47 }, renderLag(node, metrics)),
    metrics?.rate > 0 && svg("text.rate", { x: NODE_WIDTH - 12, y: 47 }, `${formatTwoDigits(metrics.rate)}/s`),
  );
}

/** Render the diagram. If `status` is undefined, the nodes show no metrics. */
export function renderTopology({ nodes, edges }, status) {
  const routes = edges.map((edge) => routeEdge(edge, nodes));
  const externalNodes = nodes.filter((node) => node.is_external);
  const { positions, width, height } = computeLayout(buildLayers(nodes, routes), externalNodes);
  const metricsByNode = new Map(nodes.map((node) => [node.name, aggregateMetrics(node, status)]));
  // The two edges of an external node are moved apart.
  const getEdgeOffset = (route) => EXTERNAL_EDGE_OFFSET * (route[0].is_external - route.at(-1).is_external);
  const renderEdge = ({ rate_node: rateNode }, index) =>
    svg("path.edge", {
      class: metricsByNode.get(rateNode)?.rate > 0 ? "active" : null,
      d: buildEdgePath(routes[index].map((node) => positions.get(node))),
      transform: `translate(${getEdgeOffset(routes[index])})`,
      "marker-end": "url(#arrow)",
    });
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 6, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" };
  const style = { "min-width": `${MIN_SCALE * width}px` };
  return svg(
    "svg.topology",
    { viewBox: `-1 0 ${width + 2} ${height}`, style, role: "group", "aria-label": "Stages" },
    svg("marker", arrow, svg("path", { d: "M0,0 L8,4 L0,8 z" })),
    edges.map(renderEdge),
    nodes.map((node) => renderNode(node, positions.get(node), metricsByNode.get(node.name))),
  );
}
