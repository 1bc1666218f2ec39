"""Selects a seed's reference program from its solutions, which its `tests` carry until it is verified."""

import json
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ...schemas.contest import decode_contest_tests, is_contest
from ...schemas.outcomes import Verdict
from ...schemas.problem import Problem
from ...schemas.protocols import Sandbox
from ...schemas.text import MAX_SOLUTION_CHARS
from .grading import run_tests

_COMMENT_PREFIX = "\n# other_references: "


def append_other_references(tests: str, programs: Sequence[str]) -> str:
    """Return the Python `tests` with a final comment that holds as many of `programs` as fit the size limit."""
    for count in range(len(programs), 0, -1):
        if len(extended_tests := tests + _COMMENT_PREFIX + json.dumps(programs[:count])) <= MAX_SOLUTION_CHARS:
            return extended_tests
    return tests


async def select_reference(seed: Problem, sandbox: Sandbox) -> Problem | None:
    """Return `seed` with its first solution that passes as its answer, or None if it has only one or none passes."""
    tests, other_references = _split_other_references(seed.tests or "")
    for program in (seed.answer, *other_references) if other_references else ():
        if await run_tests(program, tests, sandbox, reference=program) is Verdict.CORRECT:
            return replace(seed, answer=program, tests=tests)
    return None


def _split_other_references(tests: str) -> tuple[str, tuple[str, ...]]:
    """Return `tests` without the other references, and those programs."""
    if is_contest(tests):
        if (contest_tests := decode_contest_tests(tests)) and contest_tests.other_references:
            return replace(contest_tests, other_references=()).encode(), contest_tests.other_references
        return tests, ()
    source, _, encoded_programs = tests.partition(_COMMENT_PREFIX)
    try:
        return source, msgspec.json.decode(encoded_programs, type=tuple[str, ...])
    except msgspec.DecodeError:
        return tests, ()
