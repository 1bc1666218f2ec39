"""Grading of the problems whose task checks the answer, because more than one answer is valid."""

import json
import logging
import re
from functools import lru_cache

from ....schemas.outcomes import Verdict
from ...grader import final_answer
from ...text.boxes import has_box_command
from ...text.reasoning import strip_reasoning
from .protocol import Instance, Task, UnparsableAnswerError
from .registry import find_task

_BLOCK_START = re.compile(r"\n\n|```\w*\n|:\**\n|(?i:answer)\**:\**")
_SENTENCE = re.compile(r"\banswer\b| (?:is|are) |[^\W\d_]\W*\.\Z|\A[A-Z][a-z]+,? .*\.\Z")

log = logging.getLogger(__name__)


def encode_checker(task: Task, instance: Instance) -> str | None:
    """Return the `checker` column of the problem for `instance`, or None if the grader compares its answers."""
    return task.check and json.dumps({"task": task.name, "parameters": instance.parameters}, separators=(",", ":"))


def check_response(checker: str, response: str) -> Verdict:
    """Apply `checker` to the final answer of `response`. Return `UNKNOWN` if its task is unavailable or fails."""
    answer = _extract_construction(response)
    return Verdict.WRONG if answer is None else _check_answer(checker, answer)


def _extract_construction(response: str) -> str | None:
    """Return one answer, chosen without the check, so that a response with two candidates does not get two tries."""
    # The statement is not passed, because the extractor would use it to select one value from a list.
    answer, block = final_answer(response), _find_closing_block(response)
    if answer is None or not block:
        return answer or block or None
    is_part_of_block = "".join(answer.split()) in "".join(block.split())
    return block if is_part_of_block and not _SENTENCE.search(block) else answer


def _find_closing_block(response: str) -> str | None:
    """Return the last paragraph or code block of a reply with no box. The extractor reads one value of such a grid."""
    reply = strip_reasoning(response)
    if reply is None or has_box_command(reply):
        return None
    return _BLOCK_START.split(reply.strip().removesuffix("```").strip())[-1].strip()


def _check_answer(checker: str, answer: str) -> Verdict:
    try:
        fields = json.loads(checker)
        task = find_task(fields["task"])
        if task is None or task.check is None:
            raise LookupError(f"task {fields['task']} is not installed, or has no check")
        return Verdict.CORRECT if task.check(fields["parameters"], answer) else Verdict.WRONG
    except UnparsableAnswerError:
        return Verdict.UNKNOWN
    except Exception as error:  # a plug-in or a seed file can supply the check and its parameters
        _log_failure(repr(error)[:200])
        return Verdict.UNKNOWN


@lru_cache(maxsize=64)  # logs a repeated failure once
def _log_failure(description: str) -> None:
    log.warning("A task's check failed, so the attempt is ungraded: %s", description)
