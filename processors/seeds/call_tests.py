"""Build Python tests from cases that hold a function's arguments and results."""

import json
import math
from typing import Any

from ...schemas.records import NumberText
from ...schemas.text import MAX_SOLUTION_CHARS
from .errors import UnusableRowError
from .io_cases import IoCases, select_cases

_TOLERANCE = 1e-6
# The function under test may be named `all`, `json` or `expected`. So it is passed as an argument, and the tests read
# no other global name.
_TEMPLATE = """\
def _check_cases(function):
    import builtins
    import json
    import math

    def is_equal(result, expected):
        types = builtins.type(result), builtins.type(expected)
        if types == (builtins.dict, builtins.dict):
            has_same_keys = result.keys() == expected.keys()
            return has_same_keys and builtins.all(is_equal(result[key], expected[key]) for key in expected)
        if types == (builtins.list, builtins.list):
            has_same_length = builtins.len(result) == builtins.len(expected)
            return has_same_length and builtins.all(builtins.map(is_equal, result, expected))
        if types in ((builtins.int, builtins.float), (builtins.float, builtins.float)):
            return math.isclose(result, expected, rel_tol={tolerance}, abs_tol={tolerance})
        return result == expected

    assert function is not builtins.getattr(builtins, {name!r}, None), "the program does not define the function"
    for arguments, accepted_results in json.loads({cases!r}):
        result = json.loads(json.dumps(function(*arguments)))
        assert builtins.any(is_equal(result, expected) for expected in accepted_results), arguments


_check_cases({function})
"""


def build_call_tests(io_cases: IoCases, is_method: bool) -> str:
    """Return Python tests that call the function with each input as its arguments, or raise `UnusableRowError`."""
    try:
        cases = select_cases(_decode_cases(io_cases.pairs), MAX_SOLUTION_CHARS // 2)
        encoded_cases = json.dumps(cases)
        is_constant = any(
            all(any(_is_close(constant, result) for result in accepted_results) for _, accepted_results in cases)
            for constant in cases[0][1]
        )
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise UnusableRowError(f"the arguments or results of the test cases are not JSON: {error}") from error
    if is_constant:
        raise UnusableRowError("every test case has the same output, so a function that returns it would pass")
    name = io_cases.function_name
    function = f"lambda *arguments: Solution().{name}(*arguments)" if is_method else name
    return _TEMPLATE.format(cases=encoded_cases, function=function, name=name, tolerance=_TOLERANCE)


def _decode_cases(pairs: list[tuple[Any, Any]]) -> list[tuple[list[Any], list[Any]]]:
    """Return the arguments and the accepted results of each pair."""
    cases = [
        ([json.loads(line) for line in arguments.strip().split("\n")], json.loads(result))
        if isinstance(arguments, str)  # LiveCodeBench has one JSON value on each line
        else (_restore_numbers(list(arguments)), _restore_numbers(result))
        for arguments, result in pairs
    ]
    # APPS and TACO wrap the results of most problems, but not of all, in a list of one item.
    is_wrapped = isinstance(pairs[0][0], list) and all(
        isinstance(result, list) and len(result) == 1 for _, result in cases
    )
    return [(arguments, [result, *result] if is_wrapped else [result]) for arguments, result in cases]


def _is_close(result: Any, expected: Any) -> bool:
    if isinstance(result, int | float) and isinstance(expected, float):
        return math.isclose(result, expected, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return result == expected


def _restore_numbers(value: Any) -> Any:
    """Return `value` with the numbers that the JSON reader kept as text converted to numbers."""
    if isinstance(value, dict):
        return {key: _restore_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_restore_numbers, value))
    return json.loads(value) if isinstance(value, NumberText) else value
