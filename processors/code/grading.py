"""Grades a program by running its tests in the sandbox."""

import ast
import builtins
import re

from ...schemas.contest import decode_contest_tests, is_contest
from ...schemas.outcomes import Verdict
from ...schemas.protocols import ExitStatus, Sandbox, Suite
from .contest.grading import run_contest_tests
from .extraction import extract_program
from .suite import build_suite, has_dynamic_evaluation
from .syntax import find_free_names, parse_python

_CONTAINER_BASE = re.compile(r"\b(?:list|dict|set|deque|defaultdict|OrderedDict|Counter)\b")


async def grade_code_response(
    response: str, tests: str, sandbox: Sandbox, *, reference: str = "", statement: str = ""
) -> Verdict:
    """Extract the program from `response` and run `tests` on it. A response with no program is wrong."""
    program = extract_program(response, tests)
    if program is None:
        return Verdict.WRONG
    return await run_tests(program, tests, sandbox, reference=reference, statement=statement)


async def run_tests(program: str, tests: str, sandbox: Sandbox, *, reference: str = "", statement: str = "") -> Verdict:
    """Run `tests`, either `ContestTests` as JSON, or Python source that raises unless the program is correct.

    A program that raises, exits or exceeds a limit is wrong. Unusable tests and sandbox faults give `UNKNOWN`.
    `reference` and `statement` belong to the problem, and determine which names the tests import from `program`.
    """
    if not tests.strip():
        return Verdict.UNKNOWN
    if is_contest(tests):
        contest_tests = decode_contest_tests(tests)
        return await run_contest_tests(program, contest_tests, sandbox, reference) if contest_tests else Verdict.UNKNOWN
    suite = build_suite(tests, reference, statement)
    if has_dynamic_evaluation(suite):
        return Verdict.UNKNOWN
    result = await sandbox.run_suite(program, suite)
    if result.status is ExitStatus.OK:
        if result.delegated_sites and program != reference:
            return await _check_delegated_sites(result.delegated_sites, suite, reference, sandbox)
        return Verdict.CORRECT
    if result.status is ExitStatus.FAULT or (
        parse_python(tests) is None and not await _is_valid_source(tests, sandbox)
    ):
        return Verdict.UNKNOWN
    return Verdict.WRONG


async def _check_delegated_sites(sites: frozenset[str], suite: Suite, reference: str, sandbox: Sandbox) -> Verdict:
    """Return the verdict of a program that passed, but whose own methods decided the assertions at `sites`.

    A method such as `__eq__` could force a pass, so it is accepted only if the problem expects one at those sites.
    """
    if reference:
        result = await sandbox.run_suite(reference, suite)
        if result.status is not ExitStatus.OK:
            return Verdict.UNKNOWN
        is_expected = sites <= result.delegated_sites or _has_container_subclass(reference)
    else:  # only tests that name a class can be testing its operators
        tree = parse_python(suite.tests)
        is_expected = tree is not None and any(map(_is_class_name, find_free_names(tree)))
    return Verdict.CORRECT if is_expected else Verdict.WRONG


def _has_container_subclass(reference: str) -> bool:
    """Return whether `reference` inherits container methods, which another correct program may define itself."""
    tree = parse_python(reference)
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)] if tree else []
    return any(_CONTAINER_BASE.search(ast.unparse(base)) for node in classes for base in node.bases)


def _is_class_name(name: str) -> bool:
    return name[0].isupper() and not hasattr(builtins, name)


async def _is_valid_source(source: str, sandbox: Sandbox) -> bool:
    return (await sandbox.run_program(f"compile({source!r}, '', 'exec')")).status is ExitStatus.OK
