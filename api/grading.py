"""Grading of a response to a problem."""

from ..client.sandbox_thread import get_sandbox_thread
from ..processors.attempt_grading import grade_attempt
from ..schemas.outcomes import Verdict
from ..schemas.problem import Problem
from ..schemas.protocols import Completion
from .blocking import run_coroutine


def grade_response(problem: Problem, response: str) -> Verdict:
    """Grade `response` as the factory grades an attempt: by the problem's answer, its checker or its tests.

    A program runs in the sandbox. `Verdict.UNKNOWN` means that the response could not be checked.
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"problem must be a Problem, not {type(problem).__name__}; `grade` takes a reference answer")
    return run_coroutine(grade_attempt(problem, Completion(text=response), get_sandbox_thread().sandbox)).verdict
