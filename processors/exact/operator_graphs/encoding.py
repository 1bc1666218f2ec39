"""The JSON form of an operator graph, as stored in the `graph` column."""

from typing import Literal

import msgspec

from .graph import Node, apply_operator, is_valid_problem
from .inversion import Graph, find_hideable_givens, hide_given
from .subjects import OPERATORS

GRAPH_TYPE = "calculus"  # stored in existing rows, so it differs from the package name
MAX_GRAPH_CHARS = 1_000  # several times the size of the largest graph that the engine writes


class _StoredNode(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    operator: str
    arguments: list[int | _StoredNode]


class _StoredGraph(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    type: Literal["calculus"]
    root: _StoredNode
    wording_seed: int = msgspec.field(name="wording")
    hidden_path: tuple[int, ...] | None = msgspec.field(name="hidden", default=None)


def encode_graph(graph: Graph, wording_seed: int) -> str:
    """Return `graph` as JSON. `wording_seed` is the random seed with which its text is rendered."""
    hidden_path = graph.hidden_given.path if graph.hidden_given else None
    return msgspec.json.encode(_StoredGraph(GRAPH_TYPE, _encode_node(graph.root), wording_seed, hidden_path)).decode()


def _encode_node(node: Node) -> _StoredNode:
    arguments = [_encode_node(argument) if isinstance(argument, Node) else argument for argument in node.arguments]
    return _StoredNode(node.operator.name, arguments)


def decode_graph(text: str | None) -> tuple[Graph, int] | None:
    """Return the graph and its wording seed, or None if `text` is not a graph that the engine could have written.

    Each number is checked against its parameter's range before the operator runs, which bounds the computation.
    """
    if text is None or len(text) > MAX_GRAPH_CHARS:
        return None
    try:
        stored_value = msgspec.json.decode(text, type=_StoredGraph)
    except msgspec.DecodeError, UnicodeError:
        return None
    root = _decode_node(stored_value.root)
    if not root or not is_valid_problem(root):
        return None
    if stored_value.hidden_path is None:
        return Graph(root), stored_value.wording_seed
    given = find_hideable_givens(root).get(stored_value.hidden_path)
    hidden_given = hide_given(root, stored_value.hidden_path, *given) if given else None
    return (Graph(root, hidden_given), stored_value.wording_seed) if hidden_given else None


def _decode_node(stored_value: _StoredNode) -> Node | None:
    arguments = [
        _decode_node(argument) if isinstance(argument, _StoredNode) else argument for argument in stored_value.arguments
    ]
    valid_arguments = [argument for argument in arguments if argument is not None]
    operator = OPERATORS.get(stored_value.operator)
    return apply_operator(operator, valid_arguments) if operator and len(valid_arguments) == len(arguments) else None
