"""Builds the target completion for supervised training from a problem's worked solution."""

import re

from ..processors.solution_consistency import SolutionStatus, check_solution
from ..processors.student_prompt import build_student_messages
from ..schemas.problem import Domain, Problem
from ..schemas.settings.prompt import PromptSettings
from .trainer_inputs import Example

_CALCULATOR_ANNOTATION = re.compile(r"<<[^<>\n=]*=[^<>\n]*>>")  # GSM8K's <<2*3=6>>
_FINAL_ANSWER = re.compile(r"\\boxed|(answer is|####)[^\n]*\Z", re.IGNORECASE)


def build_reference_completion(problem: Problem) -> str | None:
    """Return the worked solution of `problem`, ending in its answer.

    Return None if `problem` has no solution, or is a seed whose solution is inconsistent with its answer.
    """
    solution = (problem.solution or "").strip()
    if problem.domain == Domain.CODE:
        program = problem.answer.strip()  # a contest seed may have none
        return solution if "```" in solution else (program and f"```python\n{program}\n```") or None
    if not solution:
        return None
    # The verify stage applies the same check, but a stored seed may predate it.
    if problem.parent_id is None and check_solution(problem) is not SolutionStatus.CONSISTENT:
        return None
    solution = _CALCULATOR_ANNOTATION.sub("", solution)
    return solution if _FINAL_ANSWER.search(solution) else f"{solution}\nThe answer is {problem.answer}."


def get_reference_reasoning(problem: Problem) -> str:
    """Return the stored reasoning that led to the reference completion of `problem`, or "" if there is none."""
    uses_solution = problem.domain != Domain.CODE or "```" in (problem.solution or "")
    return (problem.reasoning or "").strip() if uses_solution else ""


def build_example(problem: Problem, prompt: PromptSettings) -> Example:
    """Return the SFT example of `problem`. Its completion is empty if there is no reference completion."""
    messages = build_student_messages(problem.statement, problem.domain, prompt)
    return Example(messages, build_reference_completion(problem) or "", get_reference_reasoning(problem))
