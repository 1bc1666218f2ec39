import pytest

from funicular.cli.dashboard.topology import build_student_topologies, build_topology
from funicular.schemas.topics import Topic
from funicular.streams.stage_spec import StageSpec, Trait
from funicular.streams.topology import STAGES


def create_spec(name, input_topics, output_topics, **fields):
    return StageSpec(name, "unused.Handler", input_topics, output_topics, **fields)


# A cycle with branches (left, right), a teacher stage, and transitive edges to `store` via `rejected` and `curated`.
SPECS = (
    create_spec("source", ("landed",), ("left", "right", "curated"), traits=Trait.READS_SEEDS),
    create_spec("left", ("left",), ("proposed", Topic.REJECTED), description="Exact"),
    create_spec("left.teacher", ("left.teacher",), ("proposed",), description="Model", traits=Trait.TEACHER),
    create_spec("right", ("right",), ("proposed", Topic.REJECTED)),
    create_spec("merge", ("proposed",), ("curated",)),
    create_spec("store", ("curated", Topic.REJECTED), ("landed",), traits=Trait.WRITES_LAKE),
)


def get_layers(topology):
    return {node.name: node.layer for node in topology.nodes}


def test_layer_is_the_longest_path_from_the_seeds():
    expected_layers = {"seeds": 0, "source": 1, "left": 2, "right": 2, "merge": 3, "store": 4, "lake": 5}
    assert get_layers(build_topology(SPECS)) == expected_layers


def test_transitive_edges_are_omitted_and_the_feedback_edge_is_kept():
    assert {(edge.source, edge.target): edge.rate_node for edge in build_topology(SPECS).edges} == {
        ("seeds", "source"): "seeds",
        ("source", "left"): "left",
        ("source", "right"): "right",
        ("left", "merge"): "left",
        ("right", "merge"): "right",
        ("merge", "store"): "merge",
        ("store", "source"): "source",
        ("store", "lake"): "store",
    }


def test_teacher_stage_is_merged_into_its_base_stage():
    [node] = [node for node in build_topology(SPECS).nodes if node.name == "left"]
    assert (node.stages, node.teacher_stages, node.description) == (["left", "left.teacher"], ["left.teacher"], "Exact")


def test_added_stage_gets_a_node_and_a_funnel_step_regardless_of_declaration_order():
    *earlier_specs, _, store_spec = SPECS
    merge_spec = create_spec("merge", ("filtered",), ("curated",))
    filter_spec = create_spec("filter", ("proposed",), ("filtered", Topic.REJECTED))
    topology = build_topology([*earlier_specs, merge_spec, store_spec, filter_spec])
    layers = get_layers(topology)
    assert (layers["right"], layers["filter"], layers["merge"]) == (2, 3, 4)
    assert [(step.topic, step.upstream_stages) for step in topology.funnel_steps] == [
        ("proposed", ["source", "left", "left.teacher", "right"]),
        ("filtered", ["source", "left", "left.teacher", "right", "filter"]),
    ]


@pytest.mark.parametrize(
    ("student", "absent_stage", "expected_edges"),
    [
        ("model", "feed", {("rank", "solve"), ("solve", "route")}),
        ("trainer", "solve", {("rank", "feed"), ("feed", "trainer"), ("trainer", "feed"), ("feed", "route")}),
    ],
)
def test_every_stage_for_the_student_is_in_one_connected_node(student, absent_stage, expected_edges):
    topology = build_student_topologies()[student]
    stage_names = [name for node in topology.nodes for name in node.stages]
    assert sorted([*stage_names, absent_stage]) == sorted(["seeds", *(stage.name for stage in STAGES)])
    assert {edge.target for edge in topology.edges} == get_layers(topology).keys() - {"seeds"}
    edges = {(edge.source, edge.target) for edge in topology.edges}
    assert {edge for edge in edges if {"solve", "feed"}.intersection(edge)} == expected_edges
