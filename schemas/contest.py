"""The tests of a contest problem, which its `tests` column stores as JSON."""

import re
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from .text import MAX_SOLUTION_CHARS, MAX_STATEMENT_CHARS

MAX_TESTS_CHARS = 500_000  # the tests are part of every event of their problem

_JSON_OBJECT = re.compile(r'\s*\{\s*"\w+"\s*:')


class Case(NamedTuple):
    input: str
    output: str
    reference_cpu_s: float = 0.0  # known only for a case that this process generated


class ContestTests(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`inputs` and `outputs` have the format of APPS and verl, so other graders can run the stored cases."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    time_limit_s: Annotated[float, msgspec.Meta(gt=0, le=60)] | None = None  # for one case, at native speed
    tolerance: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None  # absolute or relative
    ignore_case: bool = False
    checker: str | None = None  # defines check(input, output, expected), if an input has several correct outputs

    # A teacher's problem stores its large cases as the programs that reproduce them.
    generator: str | None = None  # defines generate(rng, size, variant)
    validator: str | None = None  # defines validate(text), which raises unless `text` meets the constraints
    reference: str | None = None
    large_input_hashes: tuple[str, ...] = ()  # by variant

    # Only until the problem is verified:
    wrong_programs: tuple[str, ...] = ()  # the writer's programs that the tests must reject
    other_references: tuple[str, ...] = ()  # a seed's further solutions, in case its first one fails

    def __post_init__(self) -> None:
        if not self.inputs or len(self.inputs) != len(self.outputs):
            raise ValueError(f"there are {len(self.inputs)} inputs and {len(self.outputs)} outputs")

    @property
    def cases(self) -> list[Case]:
        return list(map(Case, self.inputs, self.outputs))

    def add_cases(self, cases: list[Case]) -> "ContestTests":
        """Return a copy with those of `cases` whose input is new."""
        outputs_by_input = {case.input: case.output for case in (*cases, *self.cases)}
        inputs = tuple(dict.fromkeys((*self.inputs, *outputs_by_input)))
        return msgspec.structs.replace(self, inputs=inputs, outputs=tuple(map(outputs_by_input.__getitem__, inputs)))

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


def is_contest(tests: str | None) -> bool:
    """Return whether `tests` is a JSON object, and not Python source."""
    return tests is not None and _JSON_OBJECT.match(tests) is not None


def get_max_chars(field_name: str, text: str) -> int:
    """Return the size limit of `text` as the field `field_name` of a problem."""
    if field_name == "tests" and is_contest(text):
        return MAX_TESTS_CHARS
    return MAX_STATEMENT_CHARS if field_name == "statement" else MAX_SOLUTION_CHARS


@lru_cache(maxsize=64)  # a problem is graded once for each attempt
def decode_contest_tests(tests: str) -> ContestTests | None:
    """Return the decoded `tests`, or None if they are not valid standard-input tests."""
    try:
        is_call_based = msgspec.json.decode(tests, type=_CallBasedTests).fn_name
        return None if is_call_based else msgspec.json.decode(tests, type=ContestTests)
    except (msgspec.DecodeError, UnicodeError):
        return None


class _CallBasedTests(msgspec.Struct):
    fn_name: str | None = None
