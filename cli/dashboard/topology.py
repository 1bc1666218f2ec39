"""Derivation of the dashboard's stage diagram and funnel steps from the stage specs."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

from msgspec import Struct

from ...schemas.topics import Topic
from ...streams.stage_spec import StageSpec, Trait
from ...streams.topology import SEED_READER, STAGES

_LAKE_NODE = "lake"
_TRAINER_NODE = "trainer"

type _Graph = dict[str, list[str]]  # successors by node name


class Node(Struct, frozen=True, kw_only=True):
    """A node of the diagram: the seed queue, the lake, the trainer, or a stage merged with its `.teacher` stage."""

    name: str
    description: str
    layer: int  # the length of the longest path from the seed queue
    stages: list[str]  # the entries of `FactoryStatus.stages` whose lag and rate the node sums
    teacher_stages: list[str] = []
    held_topics: list[Topic] = []  # the input topics whose lag is a buffer for the trainer
    is_storage: bool = False
    is_external: bool = False  # not part of the factory; `layer` is that of the stage that serves it


class Edge(Struct, frozen=True):
    source: str
    target: str
    rate_node: str  # the node whose rate equals the traffic on this edge


class FunnelStep(Struct, frozen=True):
    """The events that reach `topic`, which are all events except those that `upstream_stages` rejected."""

    topic: Topic
    upstream_stages: list[str]


class Topology(Struct, frozen=True):
    nodes: list[Node]
    edges: list[Edge]
    funnel_steps: list[FunnelStep]


def build_student_topologies() -> dict[str, Topology]:
    """Return the topology for each kind of student: a "model" that the factory calls, or a "trainer"."""
    return {
        kind: build_topology([stage for stage in STAGES if stage.matches_student(has_trainer)])
        for kind, has_trainer in (("model", False), ("trainer", True))
    }


def build_topology(specs: Sequence[StageSpec]) -> Topology:
    """Return the layered graph of `specs`.

    An edge that a longer path implies is omitted. An example is the edge from a stage's rejections to the sink.
    """
    specs_by_node: dict[str, list[StageSpec]] = {}
    for spec in specs:
        specs_by_node.setdefault(spec.base_name, []).append(spec)
    graph = _build_graph(specs_by_node)
    feedback_edges = _find_back_edges(graph)
    acyclic_graph = {
        source: [target for target in targets if (source, target) not in feedback_edges]
        for source, targets in graph.items()
    }
    layers = _assign_layers(acyclic_graph)
    reduced_graph = _reduce_transitively(acyclic_graph)
    for source, target in feedback_edges:
        reduced_graph[source].append(target)

    nodes = [
        Node(name=SEED_READER, description="Accepted seeds", layer=0, stages=[SEED_READER], is_storage=True),
        *(_create_stage_node(name, node_specs, layers[name]) for name, node_specs in specs_by_node.items()),
        Node(name=_LAKE_NODE, description="Delta tables", layer=layers[_LAKE_NODE], stages=[], is_storage=True),
    ]
    edges = [
        # If `source` has several consumers, the event rate on an edge is the rate of its `target`.
        Edge(source, target, rate_node=target if len(targets) > 1 and target != _LAKE_NODE else source)
        for source, targets in reduced_graph.items()
        for target in targets
    ]
    if feed := next((spec.base_name for spec in specs if Trait.SERVES_TRAINER in spec.traits), None):
        description = "Reports rollouts"
        nodes.append(Node(name=_TRAINER_NODE, description=description, layer=layers[feed], stages=[], is_external=True))
        edges += [Edge(feed, _TRAINER_NODE, rate_node=feed), Edge(_TRAINER_NODE, feed, rate_node=feed)]
    return Topology(nodes, edges, _build_funnel_steps(specs, layers))


def _build_graph(specs_by_node: dict[str, list[StageSpec]]) -> _Graph:
    """Connect each node to the other nodes that consume its output topics, in the order of their specs."""
    inputs = {
        name: {topic for spec in node_specs for topic in spec.input_topics}
        for name, node_specs in specs_by_node.items()
    }
    graph: _Graph = {SEED_READER: [], _LAKE_NODE: []}
    for name, node_specs in specs_by_node.items():
        outputs = {topic for spec in node_specs for topic in spec.output_topics}
        graph[name] = [consumer for consumer in specs_by_node if consumer != name and inputs[consumer] & outputs]
        if any(Trait.READS_SEEDS in spec.traits for spec in node_specs):
            graph[SEED_READER].append(name)
        if any(Trait.WRITES_LAKE in spec.traits for spec in node_specs):
            graph[name].append(_LAKE_NODE)
    return graph


def _find_back_edges(graph: _Graph) -> list[tuple[str, str]]:
    """Return the edges that close a cycle in a depth-first search from the first node of `graph`."""
    back_edges: list[tuple[str, str]] = []
    visited_nodes: set[str] = set()

    def visit_node(node: str, ancestors: set[str]) -> None:
        if node not in visited_nodes:
            visited_nodes.add(node)
            for target in graph[node]:
                if target in ancestors:
                    back_edges.append((node, target))
                else:
                    visit_node(target, ancestors | {node})

    for node in graph:
        visit_node(node, set())
    return back_edges


def _assign_layers(acyclic_graph: _Graph) -> dict[str, int]:
    """Return the length of the longest path to each node."""
    layers = dict.fromkeys(acyclic_graph, 0)
    for source in reversed(list(TopologicalSorter(acyclic_graph).static_order())):
        for target in acyclic_graph[source]:
            layers[target] = max(layers[target], layers[source] + 1)
    return layers


def _reduce_transitively(acyclic_graph: _Graph) -> _Graph:
    """Return `acyclic_graph` without the edges whose target is also reachable by a longer path."""
    descendants: dict[str, set[str]] = {}
    reduced_graph: _Graph = {}
    for source in TopologicalSorter(acyclic_graph).static_order():  # yields successors first
        targets = acyclic_graph[source]
        indirect_targets = {node for target in targets for node in descendants[target]}
        descendants[source] = indirect_targets.union(targets)
        reduced_graph[source] = [target for target in targets if target not in indirect_targets]
    return reduced_graph


def _create_stage_node(name: str, specs: list[StageSpec], layer: int) -> Node:
    return Node(
        name=name,
        description=min(specs, key=lambda spec: Trait.TEACHER in spec.traits).description,
        layer=layer,
        stages=[spec.name for spec in specs],
        teacher_stages=[spec.name for spec in specs if Trait.TEACHER in spec.traits],
        held_topics=[topic for spec in specs for topic in spec.held_topics],
    )


def _build_funnel_steps(specs: Sequence[StageSpec], layers: dict[str, int]) -> list[FunnelStep]:
    """Return one step for the main output topic of each stage that can reject events, in pipeline order."""
    rejecting_nodes = {spec.base_name for spec in specs if Topic.REJECTED in spec.output_topics}
    layer_by_topic = {
        spec.output_topics[0]: layers[spec.name]
        for spec in sorted(specs, key=lambda spec: layers[spec.base_name])
        if spec.name in rejecting_nodes and spec.output_topics[0] != Topic.REJECTED
    }
    return [
        FunnelStep(topic, [spec.name for spec in specs if layers[spec.base_name] <= layer])
        for topic, layer in layer_by_topic.items()
    ]
