"""Build the statement, reference program and tests of a row whose tests are inputs and expected outputs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from ...schemas.contest import MAX_TESTS_CHARS, ContestTests
from ..code.contest.outputs import is_output_equal
from ..code.references import append_other_references
from .call_tests import build_call_tests
from .cells import is_missing, parse_container, parse_python, read_text, read_texts
from .columns import normalize_name
from .conventions import Row
from .errors import UnusableRowError
from .io_cases import IoCases, has_io_cases, select_cases
from .programs import check_imports, is_program, remove_code_fence

_MAX_REFERENCE_COUNT = 4
_MAX_REFERENCE_CHARS = 20_000
_PYTHON_3_LANGUAGES = ("3", "PYTHON3")  # CodeContests' enumeration; 1 is Python 2
_INTERACTIVE = re.compile(r"\b(?:is an interactive (?:problem|task)|problem is interactive)\b", re.I)
_MULTIPLE_ANSWERS = re.compile(
    r"\b(?:print|output|return|find) any(?: one)?(?: of (?:them|these|the)\b"
    r"| (?:such|valid|possible|suitable|optimal|solution|answer)| ?[.,])|\bany of them (?:will|would|is|may)\b"
    r"|\b(?:print|output|printed|return|returned)\b[^.\n]{0,80}\bin \W{0,2}(?:any|arbitrary) order\b"
    r"|\border of (?:the |your )?(?:output|result|answer)s?\b[^.\n]{0,30}\b(?:does not|doesn't) matter",
    re.I,
)
_ANY_CASE = re.compile(r"\b(?:print|output)\b[^.\n]{0,80}\bin (?:any|arbitrary) (?:letter )?case\b", re.I)
_TOLERANCE = re.compile(r"\b(?:error|precision|accuracy)\b[^.\n]{0,120}?(?:10\W{0,4}?[-−]|1e-) ?(\d\d?)\b", re.I)
_DURATION = re.compile(
    r"(?:.*[\ds] ?- ?)?(\d+,\d\d?|\d*\.?\d+(?:e[-+]?\d+)?) ?(?:(ms|milliseconds?)|s|secs?|seconds?)?", re.I
)
_SERIALIZED_LIST = re.compile(r"""\s*+\[\s*+["'\]]""")
_NODE_CLASS = re.compile(r"\b(?:ListNode|TreeNode)\b")


def build_contest_problem(row: Row, statement: str, reply: str, io_cases: IoCases) -> tuple[str, str, str]:
    """Return the statement, the reference program ("" if the row has none in Python 3) and the tests."""
    cells = {normalize_name(name): cell for name, cell in row.cells.items()}
    for name, heading in (("inputformat", "Input"), ("outputformat", "Output")):
        if (text := read_text(cells.get(name)).strip()) not in statement:
            statement += f"\n\n{heading}\n\n{text}"
    if _INTERACTIVE.search(statement) or not is_missing([cells.get("inputfile"), cells.get("outputfile")]):
        raise UnusableRowError("a contest problem that is interactive or uses files, which is not supported")
    has_checker = bool(io_cases.options.get("checker")) and not io_cases.function_name
    if not has_checker and _MULTIPLE_ANSWERS.search(statement):
        raise UnusableRowError("the statement accepts several outputs, but the test cases have no `checker`")
    reference, *other_references = list(islice(_iterate_references(row, cells, reply), _MAX_REFERENCE_COUNT)) or [""]
    starter_code = read_text(cells.get("startercode")).strip()
    if io_cases.function_name:
        if node_class := _NODE_CLASS.search(starter_code):
            raise UnusableRowError(f"the function uses {node_class[0]} objects, which JSON test cases cannot hold")
        if starter_code not in statement:
            statement += f"\n\nComplete this Python code.\n\n```python\n{starter_code}\n```"
        elif io_cases.function_name not in statement:
            statement += f"\n\nName the function `{io_cases.function_name}`."
        if "class Solution" in reference and "class Solution" not in statement:
            statement += "\n\nDefine it as a method of `class Solution`."
        tests = build_call_tests(io_cases, "class Solution" in statement)
        return statement, reference, append_other_references(tests, other_references)

    if not reference and is_program(starter_code):  # only a reference could show that the cases are standard input
        raise UnusableRowError("the starter code defines a function, but the test cases have no `fn_name`")
    tolerance = _TOLERANCE.search(statement)
    fields = {
        "time_limit_s": _read_time_limit(cells),
        "tolerance": 10.0 ** -max(1, int(tolerance[1])) if tolerance else None,
        "ignore_case": bool(_ANY_CASE.search(statement)),
        "other_references": other_references,
    } | io_cases.options
    pairs = list(dict.fromkeys((_join_lines(text), _join_lines(output)) for text, output in io_cases.pairs))
    max_chars = MAX_TESTS_CHARS - len(json.dumps(fields, default=str)) - len('"inputs":[],"outputs":[],')
    fields["inputs"], fields["outputs"] = zip(*select_cases(pairs, max_chars), strict=True)
    try:
        tests = msgspec.convert(fields, ContestTests, strict=False)
    except msgspec.ValidationError as error:
        raise UnusableRowError(f"the test cases are invalid: {error}") from error
    if not has_checker and all(is_output_equal(tests.outputs[0], output, tests) for output in tests.outputs):
        raise UnusableRowError("every test case has the same output, so a program that prints it would pass")
    return statement, reference, tests.encode()


def _join_lines(cell: Any) -> str:
    """Return a case's input or output as text. APPS and TACO store some as lists of lines."""
    if cell is None:
        raise UnusableRowError("a test case has a null input or output")
    return "\n".join(map(read_text, cell)) + "\n" if isinstance(cell, list) else read_text(cell)


def _iterate_references(row: Row, cells: dict[str, Any], reply: str) -> Iterator[str]:
    """Yield the row's solutions that are Python 3 and import only what the sandbox has."""
    if isinstance(programs := cells.get("solutions.solution"), list):
        languages = cells.get("solutions.language") or [_PYTHON_3_LANGUAGES[0]] * len(programs)
        pairs = zip(programs, languages, strict=False)
        programs = [program for program, language in pairs if str(language).removesuffix(".0") in _PYTHON_3_LANGUAGES]
    else:
        columns = (row.layout.program, row.layout.answer, row.layout.solution)
        sources = [*map(row.cells.get, columns), cells.get("goldstandardsolution"), reply]
        programs = [text for cell in sources if not has_io_cases(cell) for text in _read_programs(cell)]
    for program in programs:
        program = remove_code_fence(read_text(program)).strip() + "\n"
        if len(program) <= _MAX_REFERENCE_CHARS and "(" in program and (module := parse_python(program)):
            with suppress(UnusableRowError):
                check_imports(module, "")
                yield program


def _read_programs(cell: Any) -> list[str]:
    """Return the programs in `cell`, which is one program, a list, or a serialized list with any indentation."""
    is_serialized_list = isinstance(cell, str) and _SERIALIZED_LIST.match(cell)
    return read_texts(parse_container(cell.strip(), ("[",)) if is_serialized_list else cell)


def _read_time_limit(cells: dict[str, Any]) -> float | None:
    """Return CodeContests' duration, or TACO's text such as "2.0 seconds". Of a range, return the upper end."""
    seconds = 0.0
    for name, unit_s in (("timelimit", 1), ("timelimit.seconds", 1), ("timelimit.nanos", 1e-9)):
        if match := _DURATION.fullmatch(str(cells.get(name))[:40].strip()):
            seconds += float(match[1].replace(",", ".")) * (1e-3 if match[2] else unit_s)
    return seconds if 0 < seconds <= 60 else None
