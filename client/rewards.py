"""Reward functions for the rows of an `rl` or `verl` export, maths and code.

The reward is 1.0 for a correct completion and 0.0 otherwise, even for an `UNKNOWN` verdict: trainers exclude a missing
reward from the group's baseline, so a policy could avoid the penalty for a wrong program by importing numpy, which the
sandbox lacks.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..processors.code import grade_code_response
from ..processors.grader import score_math_completion
from ..processors.grader.messages import Conversation, get_message_text
from ..processors.grader.rewards import reject_checker_rows
from ..processors.grader.truncation import find_unfinished
from ..schemas.contest import is_contest
from ..schemas.outcomes import Verdict
from ..schemas.problem import Domain
from .sandbox_thread import get_sandbox_thread


class _Rollout(NamedTuple):
    response: str
    answer: str  # for code, the reference program
    statement: str
    tests: str  # empty for maths


def reward(
    completions: Sequence[Conversation],
    answer: Sequence[str | float],
    *,
    prompts: Sequence[Conversation] | None = None,
    tests: Sequence[str | None] | None = None,
    domain: Sequence[str] | None = None,
    checker: Sequence[str | None] | None = None,
    **other_columns: Any,
) -> list[float]:
    """Score a batch of an `rl` export, with the signature of a TRL reward function.

    Each argument has one item for each completion. Completions and prompts are strings or lists of chat messages.
    Raise ValueError if a code row has no tests, or a row has a `checker`.
    """
    reject_checker_rows(checker)
    columns = {"answer": answer, "prompts": prompts, "tests": tests, "domain": domain}
    for name, column in columns.items():
        if column is not None and len(column) != len(completions):
            raise ValueError(f"`{name}` has {len(column)} items, but `completions` has {len(completions)}")
    rollouts, unfinished_flags = [], find_unfinished(completions, columns | other_columns)
    for index, completion in enumerate(completions):
        row_tests = "" if tests is None else tests[index] or ""
        if domain is not None and domain[index] == Domain.CODE and not row_tests:
            raise ValueError(f"row {index} has domain 'code' but no `tests`: keep that column in the dataset")
        statement = "" if prompts is None else get_message_text(prompts[index], "user")
        response = "" if unfinished_flags[index] else get_message_text(completion, "assistant")
        rollouts.append(_Rollout(response, str(answer[index]), statement, row_tests))
    return _score_rollouts(rollouts)


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Mapping[str, Any] | None = None, **options: Any
) -> float:
    """Score one response to a row of a `verl` export, with the signature of a verl custom reward function.

    `extra_info["domain"]` specifies whether `ground_truth` is an answer or tests. If the key is missing,
    `ground_truth` is treated as tests if it contains an assertion, or is a JSON object with `inputs`.
    """
    row_metadata, ground_truth = extra_info or {}, str(ground_truth)
    evidence = {name: [options.get(name, row_metadata.get(name))] for name in ("reasoning_format", "truncated")}
    solution_str = "" if find_unfinished([solution_str], evidence)[0] else solution_str
    if domain := row_metadata.get("domain"):
        is_code = domain == Domain.CODE
    else:
        is_code = re.search(r'"inputs"' if is_contest(ground_truth) else r"\bassert", ground_truth)
    answer, tests = (row_metadata.get("answer") or "", ground_truth) if is_code else (ground_truth, "")
    return _score_rollouts([_Rollout(solution_str, answer, row_metadata.get("question") or "", tests)])[0]


def _score_rollouts(rollouts: Sequence[_Rollout]) -> list[float]:
    """Grade each distinct rollout once: code in the sandbox's worker processes, and maths in this thread meanwhile."""
    distinct_rollouts = dict.fromkeys(rollouts)
    futures = {}
    try:
        for rollout in (rollout for rollout in distinct_rollouts if rollout.tests):
            thread = get_sandbox_thread()
            futures[rollout] = thread.submit_coroutine(
                grade_code_response(
                    rollout.response,
                    rollout.tests,
                    thread.sandbox,
                    reference=rollout.answer,
                    statement=rollout.statement,
                )
            )
        scores = {
            rollout: score_math_completion(rollout.answer, rollout.response, rollout.statement)
            for rollout in distinct_rollouts
            if not rollout.tests
        }
        scores |= {rollout: float(future.result() is Verdict.CORRECT) for rollout, future in futures.items()}
    finally:
        for future in futures.values():  # after an error or an interrupt, stop the programs that are still running
            future.cancel()
    return [scores[rollout] for rollout in rollouts]
