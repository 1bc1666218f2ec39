"""Read pairs of input and expected output, in the layouts of APPS, TACO, CodeContests, DeepCoder and verl."""

import json
import keyword
import re
from contextlib import suppress
from typing import Any, NamedTuple

from .cells import is_missing, parse_container
from .columns import IO_TESTS_NAMES, normalize_name
from .conventions import Row
from .errors import UnusableRowError

MAX_CASE_COUNT = 100

# An object or a list of objects, serialized once or twice, with one of these keys at any position.
_IO_CASES = re.compile(
    r"""\s*+"?\[?\s*+\{\s*+(?=\\?["']).*?["'](?:inputs?|outputs?|stdin|fn_name|test_cases)\\?["']\s*+:""", re.DOTALL
)
_OPTION_NAMES = ("checker", "tolerance", "ignore_case", "time_limit_s")


class IoCases(NamedTuple):
    pairs: list[tuple[Any, Any]]
    function_name: str  # empty for standard input
    options: dict[str, Any]  # fields of `ContestTests` that the cell sets


def has_io_cases(cell: Any) -> bool:
    if isinstance(cell, str):
        return "{" in cell and _IO_CASES.match(cell) is not None
    case = cell[0] if isinstance(cell, list) and cell else cell
    return isinstance(case, dict) and not case.keys().isdisjoint(("input", "inputs", "stdin"))


def read_io_cases(row: Row) -> IoCases | None:
    """Return the cases in all of the row's test columns, or None if it has no such column."""
    cells, layout = row.cells, row.layout
    columns = [column for column in (layout.tests, layout.answer) if column and has_io_cases(cells.get(column))]
    if layout.io_tests:
        columns += [name for name in cells if normalize_name(name) in IO_TESTS_NAMES and not is_missing(cells[name])]
    if not columns:
        return None
    pairs, function_name, options = [], "", {}
    for column in dict.fromkeys(columns):
        cell = cells[column]
        if isinstance(cell, str) and cell.startswith('"'):
            with suppress(ValueError):
                cell = json.loads(cell)
        cases = parse_container(cell.strip(), ("{", "[")) if isinstance(cell, str) else cell
        if isinstance(cases, dict):
            options |= {name: cases[name] for name in _OPTION_NAMES if cases.get(name) is not None}
            cases = cases.get("test_cases", cases)
        pairs += _read_pairs(cases, column)
        function_name = function_name or _find_function_name(cases, row)
    if not pairs:
        raise UnusableRowError("a code problem with no test cases")
    return IoCases(pairs, function_name, options)


def _read_pairs(cases: Any, column: str) -> list[tuple[Any, Any]]:
    match cases:
        case {"inputs": list(inputs), "outputs": list(outputs)} | {"input": list(inputs), "output": list(outputs)}:
            if len(inputs) != len(outputs):
                raise UnusableRowError(f"column {column!r} has {len(inputs)} inputs but {len(outputs)} outputs")
            return list(zip(inputs, outputs, strict=True))
        case list() if all(isinstance(case, dict) and case.keys() >= {"input", "output"} for case in cases):
            return [(case["input"], case["output"]) for case in cases]
    raise UnusableRowError(
        f"the test cases in column {column!r} are not JSON inputs and outputs; a pickle is never loaded"
    )


def _find_function_name(cases: Any, row: Row) -> str:
    first_case = cases[0] if isinstance(cases, list) and cases else cases
    if not isinstance(first_case, dict):
        return ""
    name = first_case.get("fn_name")
    if not name and first_case.get("testtype") == "functional":  # LiveCodeBench, also within DeepCoder
        metadata = parse_container(first_case.get("metadata") or row.cells.get("metadata"), ("{",))
        name = metadata.get("func_name") if isinstance(metadata, dict) else row.cells.get("metadata.func_name")
        if not name:
            raise UnusableRowError("the test cases call a function, but no `func_name` names it")
    if name and not (isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)):
        raise UnusableRowError(f"the function name {str(name)[:40]!r} is not an identifier")
    return name or ""


def select_cases[T](cases: list[T], max_chars: int) -> list[T]:
    """Return up to `MAX_CASE_COUNT` cases within `max_chars` of JSON, in their original order.

    The first cases are preferred, which are usually edge cases, and then the longest, which detect slow programs.
    """
    sizes = [len(json.dumps(case)) + 2 for case in cases]
    leading_count, selected_indexes = MAX_CASE_COUNT // 2, []
    later_indexes = sorted(range(leading_count, len(cases)), key=lambda index: -sizes[index])
    for index in (*sorted(range(len(cases))[:leading_count], key=sizes.__getitem__), *later_indexes):
        if sizes[index] <= max_chars and len(selected_indexes) < MAX_CASE_COUNT:
            selected_indexes.append(index)
            max_chars -= sizes[index]
    if not selected_indexes:
        raise UnusableRowError(f"every test case is over the limit of {max_chars:,} characters")
    return [cases[index] for index in sorted(selected_indexes)]
