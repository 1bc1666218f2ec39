"""Grading of one student completion, for a maths or a code problem."""

import asyncio

from ..schemas.outcomes import Attempt, Verdict
from ..schemas.problem import Domain, Problem
from ..schemas.protocols import Completion, FinishReason, Sandbox
from .code import grade_code_response
from .exact.tasks.checking import check_response
from .function_runner import FunctionRunner, run_inline
from .grader import agrade
from .text.reasoning import prepend_reasoning


async def grade_attempt(
    problem: Problem, completion: Completion, sandbox: Sandbox, run_function: FunctionRunner = run_inline
) -> Attempt:
    """Grade `completion`. It is `WRONG` if it reached the token limit, and `UNKNOWN` if the server failed to finish."""
    return Attempt(
        response=prepend_reasoning(completion.reasoning, completion.text),
        verdict=await _compute_verdict(problem, completion, sandbox, run_function),
        truncated=completion.finish == FinishReason.LENGTH,
        tokens=completion.completion_tokens,
        logprob=completion.logprob,
    )


async def _compute_verdict(
    problem: Problem, completion: Completion, sandbox: Sandbox, run_function: FunctionRunner
) -> Verdict:
    if completion.finish != FinishReason.STOP:
        return Verdict.WRONG if completion.finish == FinishReason.LENGTH else Verdict.UNKNOWN
    if problem.checker is not None:  # a plug-in's check may be slow
        return await asyncio.to_thread(check_response, problem.checker, completion.text)
    if problem.domain == Domain.MATH:
        return await run_function(agrade, problem.answer, completion.text, problem.statement)
    if problem.tests is None:
        return Verdict.UNKNOWN
    return await grade_code_response(
        completion.text, problem.tests, sandbox, reference=problem.answer, statement=problem.statement
    )
