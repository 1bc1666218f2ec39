"""Extract the final answer and the worked solution of a maths row."""

import re
from itertools import accumulate
from typing import Any

from ...schemas.reasoning import THINK_START_TAG
from ...schemas.text import MAX_SOLUTION_CHARS
from ..text.boxes import LATEX_BOX_OPENING, find_box_contents
from ..text.reasoning import strip_solution_reasoning
from .cells import is_chat, is_placeholder, parse_container, read_question_and_reply, read_text, read_texts
from .errors import UnusableRowError

MAX_ANSWER_CHARS = 1000
_MAX_BARE_ANSWER_CHARS = 80  # a solution up to this length may be only the answer

_ANSWER_MARKER_LINE = re.compile(r"(?<!#)####(?!#)[ \t]*(\S[^\n]{0,200})\Z")
_CLOSING_LINE = re.compile(r"(?:\b[Tt]he (?:final )?answer is:?|\b(?:Final [Aa]nswer|Answer):) *(\S[^\n]{0,80}?)\.?\Z")
_PROSE = re.compile(r"\n|(?:\b[A-Za-z]{2,}\s+){2}|\d\s*=\s*\d")
_WORKED_STEPS = re.compile(
    r"[a-z\d]\.\s+[A-Z][a-z]+,? [a-z]+ |[a-z]{2} \$?[\d.,]{1,20} ?[-+*/x×] ?\$?[\d.,]{1,20} ?= ?\$?\d"
)
_CLOSING_TAG = re.compile(r"\s*(?:<\|\w+\|>|</\w+>)\Z")
_FILE_NAME = re.compile(r"[\w./-]{1,200}\.(?:txt|png|jpe?g|pdf|md)")


def extract_answer_and_solution(answer: str, solution: str) -> tuple[str, str | None]:
    """Return the final answer and the worked solution, if there is one.

    Either `answer` or `solution` may contain worked steps that end in `#### ANSWER`, a box or "The answer is".
    """
    if answer.isdecimal():
        return answer, None if solution == answer else _strip_marker_line(solution, answer)
    if marker_line := _find_marker_line(answer):
        steps = _strip_marker_line(solution, marker_line[1]) or _strip_marker_line(answer, marker_line[1])
        return _unwrap_box(marker_line[1]), steps
    if not answer:
        return _extract_from_solution(solution)
    may_state_answer = "box" in answer or "nswer" in answer  # a fast test for a box, "Answer" or "answer"
    if may_state_answer and _PROSE.search(answer) and (final_answer := _find_stated_answer(answer)):
        return final_answer, _strip_marker_line(solution, final_answer) or answer
    if len(answer) > MAX_ANSWER_CHARS or _WORKED_STEPS.search(answer):
        raise UnusableRowError("the answer is a worked solution with no final answer marked; end it with #### ANSWER")
    return _unwrap_box(answer), None if solution == answer else _strip_marker_line(solution, answer)


def select_solution(cell: Any, reply: str) -> str:
    """Return the first solution in `cell`, or else `reply`, without its reasoning if it exceeds the size limit."""
    if isinstance(cell := parse_container(cell, ("['", '["', "[{")), list):
        cell = read_question_and_reply(cell)[1] if is_chat(cell) else next(iter(read_texts(cell)), "")
    solution = read_text(cell).strip()
    if not solution or is_placeholder(solution) or ("." in solution[-5:] and _FILE_NAME.fullmatch(solution)):
        solution = reply.strip()
    return solution if len(solution) <= MAX_SOLUTION_CHARS else strip_solution_reasoning(solution).strip() or solution


def has_boxed_answer(solution: str) -> bool:
    return bool(find_box_contents(strip_solution_reasoning(solution)))


def _find_marker_line(text: str) -> re.Match[str] | None:
    """Match a final `#### ANSWER` line, which is GSM8K's answer marker."""
    start = text.rfind("####")
    return _ANSWER_MARKER_LINE.match(text, start) if start >= 0 else None


def _extract_from_solution(solution: str) -> tuple[str, str | None]:
    if not solution:
        raise UnusableRowError("no answer")
    if final_answer := _find_stated_answer(solution):
        return final_answer, None if _unwrap_box(solution) == final_answer else _strip_marker_line(
            solution, final_answer
        )
    has_markup = LATEX_BOX_OPENING.search(solution) or THINK_START_TAG in solution
    if len(solution) <= _MAX_BARE_ANSWER_CHARS and not (has_markup or _PROSE.search(solution)):
        return solution, None
    raise UnusableRowError(r"no answer, and the solution does not end in #### ANSWER or contain one \boxed{ANSWER}")


def _find_stated_answer(text: str) -> str | None:
    """Return the final answer that `text` marks, or None.

    Return None if the boxes differ: the last box of "\\boxed{2} or \\boxed{3}" would be a wrong label.
    """
    text = strip_solution_reasoning(text)
    if text.endswith(">") and (tag := _CLOSING_TAG.search(text, max(0, len(text) - 40))):
        text = text[: tag.start()]
    if marker_line := _find_marker_line(text):
        return _unwrap_box(marker_line[1])
    if boxes := find_box_contents(text):
        return boxes[-1] if len({"".join(box.split()) for box in boxes}) == 1 else None
    closing_line = _CLOSING_LINE.search(text[-200:])
    if not closing_line or _PROSE.search(closing_line[1]) or closing_line[1].startswith("not "):
        return None
    # In "14 (the answer is rounded)", the phrase is inside a remark, and what follows it is not the answer.
    bracket_depths = accumulate((character in "([{") - (character in ")]}") for character in closing_line[1])
    return closing_line[1] if min(bracket_depths) >= 0 else None


def _strip_marker_line(solution: str, answer: str) -> str | None:
    """Remove a final `#### answer` line. A line with another value is kept, so that verification detects it."""
    if solution and (marker_line := _find_marker_line(solution)) and _unwrap_box(marker_line[1]) == _unwrap_box(answer):
        solution = solution[: marker_line.start()]
    return solution.strip() or None


def _unwrap_box(answer: str) -> str:
    """Return the content of the box if `answer` is a single box, and otherwise `answer`."""
    boxes = find_box_contents(answer) if "box" in answer else []
    if len(boxes) == 1 and answer.strip("$. \n").removesuffix("}").rstrip().endswith(boxes[0]):
        return boxes[0] if LATEX_BOX_OPENING.match(answer.lstrip("$ \n")) else answer
    return answer
