"""Prepares a maths row's worked solution and evidence for reuse in a hinted or composed row."""

import re
from collections.abc import Iterable

from ...schemas.problem import Evidence, Problem
from ..text.boxes import LATEX_BOX_OPENING
from ..text.reasoning import strip_solution_reasoning
from .word_problems.solution_trace import strip_annotations

_CLOSING_LINE = re.compile(r"(?:(?:^|\n|(?<=[.!?]) )(?:####|The (?:final )?answer is:?) [^\n]{1,200})\Z")
_EVIDENCE_BY_STRENGTH = (
    Evidence.CLAIMED,
    Evidence.CONSENSUS,
    Evidence.CROSS_CHECKED,
    Evidence.EXECUTED,
    Evidence.DERIVED,
    Evidence.CONSTRUCTED,
)


def get_solution_text(problem: Problem) -> str:
    """Return the solution without a reasoning block or calculator annotations. It is empty if there is none."""
    return strip_annotations(strip_solution_reasoning(problem.solution or "")).strip()


def remove_closing_line(solution: str) -> str:
    """Return `solution` without a last sentence that only declares the answer, such as `#### 18`."""
    return _CLOSING_LINE.sub("", solution).rstrip()


def append_closing_line(solution: str, answer: str) -> str:
    """Return `solution` followed by a paragraph with `answer` in a box."""
    latex = answer[1:-1] if answer.startswith("$") and answer.endswith("$") else answer
    return f"{solution}\n\nThe final answer is $\\boxed{{{re.sub(r'(?<!\\)([$%])', r'\\\1', latex)}}}$."


def remove_boxes(solution: str) -> str:
    r"""Return `solution` with each `\boxed{x}` replaced by `x`, so that it declares no final answer."""
    solution = re.sub(r"\\(?:boxed|fbox)\s*\{([^{}]*)\}", _unwrap_box, solution)
    return LATEX_BOX_OPENING.sub(lambda opening: opening[1] or "{", solution)


def _unwrap_box(box: re.Match[str]) -> str:
    """Return the content of `box`, after a space if it would otherwise extend the name of a command."""
    return f" {box[1]}" if box.string[box.start() - 1 : box.start()].isalpha() else box[1]


def derive_evidence(problems: Iterable[Problem]) -> Evidence:
    """Return the weakest evidence among `problems`. A label that depends on a seed's given label is `DERIVED`."""
    evidence = (
        Evidence.DERIVED if problem.evidence == Evidence.GIVEN else problem.evidence or Evidence.CLAIMED
        for problem in problems
    )
    return min(evidence, key=_EVIDENCE_BY_STRENGTH.index)
