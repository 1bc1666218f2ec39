"""Formats contest cases for a statement or for the judge's prompt."""

from ....schemas.contest import Case, decode_contest_tests, is_contest

_SHOWN_CASE_COUNT = 4
_MAX_SHOWN_CHARS = 400


def describe_tests(tests: str) -> str:
    """Return `tests` as the judge sees them: Python source unchanged, or a contest's first cases and its checker."""
    if not is_contest(tests) or (contest_tests := decode_contest_tests(tests)) is None:
        return tests
    short_cases = [case for case in contest_tests.cases if len(case.input) + len(case.output) <= _MAX_SHOWN_CHARS]
    parts = [format_case(case, "Input", "Output") for case in short_cases[:_SHOWN_CASE_COUNT]]
    checker = contest_tests.checker
    rule = f"Outputs are judged by this checker:\n{checker}" if checker else "Outputs are compared token by token."
    return "\n\n".join(["The first of many cases:", *parts, rule])


def format_case(case: Case, input_label: str, output_label: str) -> str:
    return f"{input_label}:\n```\n{case.input.rstrip()}\n```\n\n{output_label}:\n```\n{case.output.rstrip()}\n```"
