"""The warning about a student that fails even trivial problems, which usually means a wrong model or prompt."""

import math
from statistics import fmean

from ...infra.lake import Lake
from ...infra.lake.queries.recent_results import read_recent_results, read_wrong_response
from ...schemas.text import format_single_line

MIN_TRIVIAL_PROBLEM_COUNT = 16

_MAX_TRIVIAL_DIFFICULTY = 0.15  # one arithmetic step
_MAX_TRIVIAL_PASS_RATE = 0.04
# With no trivial problems to go by, a student is reported only if it passes almost nothing.
_MIN_PROBLEM_COUNT, _MAX_OVERALL_PASS_RATE = 200, 0.005
_RECENT_PROBLEM_COUNT = 1000
_MAX_STATEMENT_CHARS, _MAX_ANSWER_CHARS, _MAX_RESPONSE_CHARS = 200, 40, 300


def describe_failing_student(lake: Lake) -> str | None:
    """Return one line with the student's pass rate and one of its replies, or None if it passes enough. Blocks."""
    results = read_recent_results(lake, _RECENT_PROBLEM_COUNT)
    trivial_results = [result for result in results if (result.difficulty or math.inf) <= _MAX_TRIVIAL_DIFFICULTY]
    if len(trivial_results) >= MIN_TRIVIAL_PROBLEM_COUNT:
        results, description, max_pass_rate = trivial_results, "trivial problems", _MAX_TRIVIAL_PASS_RATE
    elif len(results) >= _MIN_PROBLEM_COUNT:
        description, max_pass_rate = "problems", _MAX_OVERALL_PASS_RATE
    else:
        return None
    if (pass_rate := fmean(result.pass_rate for result in results)) >= max_pass_rate:
        return None
    warning = (
        f"The student passed {pass_rate:.0%} of its attempts at the last {len(results):,} {description}, which "
        "usually means a wrong model, prompt or token limit: check --student, [prompt] and student.max_tokens."
    )
    easiest_failure = min(results, key=lambda result: (result.pass_rate, result.difficulty or math.inf))
    problem = lake.read_problems([easiest_failure.id]).get(easiest_failure.id)
    response = read_wrong_response(lake, easiest_failure)
    if problem is None or response is None:  # the row was withdrawn between the queries
        return warning
    statement, answer = (
        _quote_text(problem.statement, _MAX_STATEMENT_CHARS),
        _quote_text(problem.answer, _MAX_ANSWER_CHARS),
    )
    return f"{warning} To {statement} (answer: {answer}) it replied: {_quote_text(response, _MAX_RESPONSE_CHARS)}"


def _quote_text(text: str, max_chars: int) -> str:
    """Return `text` quoted on one line. A long text keeps both ends, since a reply ends with its answer."""
    if len(text) > max_chars:
        text = f"{text[: max_chars // 2]} … {text[-max_chars // 2 :]}"
    return f'"{format_single_line(text, len(text))}"'
