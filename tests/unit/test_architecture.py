"""Structural rules: import directions, import cycles, and which modules may contain what."""

import ast
import graphlib
import importlib
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ALLOWED_IMPORTS = {
    "schemas": set(),
    "processors": {"schemas"},
    "infra": {"schemas"},
    "client": {"schemas", "processors", "infra"},
    "training": {"schemas", "processors", "infra", "client"},
    "streams": {"schemas", "processors", "infra", "training"},
    "cli": {"schemas", "processors", "infra", "training", "streams"},
    "api": {"schemas", "processors", "infra", "client", "training", "streams", "cli"},
}
TOP_LEVEL_MODULES = {"client/funicular_feed.py"}  # installed outside the package, so their imports are absolute
IO_LIBRARIES = {"faust", "kafka", "aiokafka", "deltalake", "aiohttp"}
SQL_PATTERN = re.compile(r"\bSELECT\b.*\bFROM\b|\b(WHERE|GROUP BY|IS (NOT )?NULL)\b|\w IN \(", re.DOTALL)


@cache
def parse_modules(*directories):
    """Return the syntax tree of each Python file, by its path relative to the repository."""
    paths = (path for directory in directories for path in (ROOT / directory).rglob("*.py"))
    return {path.relative_to(ROOT): ast.parse(path.read_text()) for path in paths}


@cache
def list_imports(*directories):
    """Return (path, dotted name as a tuple) for each imported name. Relative imports start at the repository root."""
    imports = []
    for path, tree in parse_modules(*directories).items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                imports += [(path, tuple(alias.name.split("."))) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = path.parts[: -node.level] if node.level else ()
                module = (*package, *(node.module.split(".") if node.module else ()))
                imports += [(path, (*module, alias.name)) for alias in node.names]
    return imports


def find_importers(library):
    return {str(path) for path, name in list_imports(*ALLOWED_IMPORTS) if name[0] == library}


@pytest.mark.parametrize("layer", ALLOWED_IMPORTS)
def test_layer_imports_only_lower_layers(layer):
    forbidden = ALLOWED_IMPORTS.keys() - ALLOWED_IMPORTS[layer] - {layer} | {"funicular"}
    if layer in ("schemas", "processors"):
        forbidden |= IO_LIBRARIES
    imports = [(str(path), name) for path, name in list_imports(*ALLOWED_IMPORTS) if path.parts[0] == layer]
    assert imports
    assert not [(path, name) for path, name in imports if name[0] in forbidden and path not in TOP_LEVEL_MODULES]


def test_no_import_cycles():
    """Imports inside functions and under TYPE_CHECKING count too."""
    paths_by_module = {
        (path.parent if path.stem == "__init__" else path.with_suffix("")).parts: str(path)
        for path in parse_modules(*ALLOWED_IMPORTS)
    }
    graph = graphlib.TopologicalSorter()
    for path, name in list_imports(*ALLOWED_IMPORTS):
        if imported_path := paths_by_module.get(name) or paths_by_module.get(name[:-1]):
            graph.add(str(path), imported_path)
    assert len(list(graph.static_order())) > 100  # raises CycleError, which lists the modules


def test_init_files_only_reexport():
    def is_reexport(node):
        return isinstance(node, ast.ImportFrom | ast.Expr) or ast.unparse(node).startswith("__all__ =")

    init_files = {path: tree for path, tree in parse_modules(*ALLOWED_IMPORTS).items() if path.stem == "__init__"}
    assert not [str(path) for path, tree in init_files.items() if not all(map(is_reexport, tree.body))]


def test_sql_is_confined_to_the_lake_package():
    paths_with_sql = {
        path
        for path, tree in parse_modules(*ALLOWED_IMPORTS).items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL_PATTERN.search(node.value)
    }
    assert paths_with_sql
    assert not [str(path) for path in paths_with_sql if not path.is_relative_to("infra/lake")]


def test_only_the_adapter_imports_faust():
    assert find_importers("faust") == {"streams/runtime/faust_adapter.py"}


def test_benchmarks_do_not_import_test_code():
    assert not [(str(path), name) for path, name in list_imports("benchmarks") if name[0] in ("support", "tests")]


def test_faust_kafka_driver_loads_with_the_pinned_aiokafka():
    assert importlib.import_module("faust.transport.drivers.aiokafka").Transport
