"""Verification of a *claim*: the teacher's answer to its own problem.

The checks run in order of increasing cost, and stop at the first failure.
"""

import re
from collections.abc import Awaitable, Callable
from statistics import median

from msgspec.structs import replace

from ...schemas.contest import is_contest
from ...schemas.outcomes import Rejection, RejectionReason, Verdict
from ...schemas.problem import Domain, Evidence, Problem
from ...schemas.protocols import Completion, ExitStatus, Model, Sandbox
from ...schemas.settings.teaching import TeachingSettings
from ...schemas.text import MAX_REPLY_CHARS, MAX_SOLUTION_CHARS
from ..code import check_tests, extract_program, run_tests
from ..grader import acompare, final_answer
from .completions import build_completion_request
from .contests.verification import ContestVerifier
from .format_checks import check_format
from .judge import Judge
from .program_validation import get_last_line, is_answer_computed
from .prompt_templates import PromptTemplates, get_prompt_suffix, render_messages
from .reply_parsing import get_finished_text
from .vote_counter import VoteCounter

# Keys of `VoteCounter.other_answers` for votes that are not answers.
_ILL_POSED = "ill-posed"
_FAILS_TESTS = "fails the tests"

_BOXED_ILL_POSED = re.compile(r"\\boxed\{\s*(\\text\w*\{\s*)?ill.?posed", re.IGNORECASE)
_ANSWER_BOILERPLATE = re.compile(r"\\boxed\S*|\b(the|final|answer|is)\b|[\s.:$*#\\()\[\]]", re.IGNORECASE)
_PYTHON_NOTATION = re.compile(r"^\[|\bI\b")  # a list, or sympy's imaginary unit, which the grader misreads
_MIN_WORKED_STEP_CHARS = 3
_MIN_REFUTING_MARGIN = 2

type RankFunction = Callable[[Problem], Awaitable[Problem | Rejection]]


class ClaimVerifier:
    """Checks a teacher's problem: its format, its program, its solvability, and blind solutions by `solver`.

    A blind solution is sampled from the statement alone, without the claimed answer.
    """

    def __init__(self, settings: TeachingSettings, solver: Model | None, judge: Judge, sandbox: Sandbox) -> None:
        self._settings = settings
        self._templates = PromptTemplates(settings.prompts)
        self._solver = solver
        self._judge = judge
        self._sandbox = sandbox
        self._contest_verifier = ContestVerifier(self._templates, solver, sandbox)

    async def verify_claim(self, problem: Problem, rank_child: RankFunction | None = None) -> Problem | Rejection:
        """Return `problem` with its evidence and a worked solution, or a rejection (`UNVERIFIED` if inconclusive).

        `rank_child` rates or rejects `problem` before the solver is called, since its solutions cost the most.
        """
        if rejection := check_format(problem):
            return rejection
        # Programs run before the judge, because they cost no tokens.
        if is_contest(problem.tests):
            outcome = await self._contest_verifier.attach_tests(problem)
            problem, evidence = (outcome, Evidence.EXECUTED) if isinstance(outcome, Problem) else (problem, outcome)
        else:
            evidence = await self.run_program(problem)
        if isinstance(evidence, Rejection):
            return evidence
        if rejection := await self._judge.check_solvable(problem):
            return rejection
        if rank_child is not None:
            if isinstance(ranked_problem := await rank_child(problem), Rejection):
                return ranked_problem
            problem = ranked_problem
        if is_contest(problem.tests) and (rejection := await self._contest_verifier.check_brute_force(problem)):
            return rejection
        settings = self._settings
        required_margin = settings.executed_lead if evidence == Evidence.EXECUTED else settings.consensus_lead
        votes = VoteCounter(required_margin, settings.max_solutions)
        while self._solver is not None and votes.required_sample_count:
            await self.sample_blind_solutions(self._solver, problem, votes, votes.required_sample_count)
        if not votes.is_accepted:
            return build_vote_rejection(problem, votes)
        return _attach_evidence(problem, evidence, votes)

    async def run_program(self, problem: Problem) -> Evidence | Rejection:
        """Run the program or tests of `problem`, and return the evidence that it will have if blind solutions agree."""
        if problem.domain == Domain.CODE:
            return await check_tests(problem.answer, problem.tests or "", self._sandbox) or Evidence.EXECUTED
        if problem.program is None:
            return Evidence.CONSENSUS
        result = await self._sandbox.run_program(problem.program)
        output, error = get_last_line(result.stdout), get_last_line(result.error)[:200]
        if result.status in (ExitStatus.FAULT, ExitStatus.LIMIT):
            return Rejection(RejectionReason.UNVERIFIED, f"the program did not run to completion: {error}")
        if result.status == ExitStatus.ERROR or not output:
            return Rejection(RejectionReason.PROGRAM_FAILED, error or "the program printed nothing")
        verdict = await self._compare_with_claim(problem, output)
        if verdict == Verdict.WRONG and _PYTHON_NOTATION.search(output):
            verdict = await self._judge.grade_answer(problem, output)
        if verdict != Verdict.CORRECT:
            reason = RejectionReason.PROGRAM_FAILED if verdict == Verdict.WRONG else RejectionReason.UNVERIFIED
            return Rejection(reason, f"the program printed {output[:200]} and the claim is {problem.answer}")
        is_computed = await is_answer_computed(problem.program, problem.statement, output, self._sandbox)
        return Evidence.EXECUTED if is_computed else Evidence.CONSENSUS

    async def sample_blind_solutions(
        self, solver: Model, problem: Problem, votes: VoteCounter, sample_count: int
    ) -> None:
        """Sample `sample_count` solutions of `problem.statement`, and add them to `votes`."""
        messages = render_messages(self._templates[f"solve_{get_prompt_suffix(problem)}"], statement=problem.statement)
        request = build_completion_request(solver, messages, votes.sample_count, n=sample_count)
        count_vote = self._count_code_vote if problem.domain == Domain.CODE else self._count_math_vote
        for completion in await solver.complete(request):
            await count_vote(problem, completion, votes)

    async def _count_math_vote(self, problem: Problem, completion: Completion, votes: VoteCounter) -> None:
        text = get_finished_text(completion)
        if _BOXED_ILL_POSED.search(text):
            votes.other_answers[_ILL_POSED] += 1
        elif (answer := final_answer(text, problem.statement)) is None:
            votes.no_answer_count += 1
        elif (verdict := await self._compare_with_claim(problem, answer)) == Verdict.CORRECT:
            votes.agreeing_completions.append(completion)
        elif verdict == Verdict.WRONG and "\\boxed" in text:  # a value extracted from prose may not be an answer
            votes.other_answers[await _find_equivalent_answer(answer, votes)] += 1
        else:
            votes.uncomparable_count += 1

    async def _count_code_vote(self, problem: Problem, completion: Completion, votes: VoteCounter) -> None:
        program = extract_program(get_finished_text(completion), problem.tests or "")
        verdict = Verdict.UNKNOWN
        if program:
            verdict = await run_tests(
                program, problem.tests or "", self._sandbox, reference=problem.answer, statement=problem.statement
            )
        if verdict == Verdict.CORRECT:
            votes.agreeing_completions.append(completion)
        elif verdict == Verdict.WRONG:
            votes.other_answers[_FAILS_TESTS] += 1
        else:
            votes.no_answer_count += 1

    async def _compare_with_claim(self, problem: Problem, answer: str) -> Verdict:
        verdict = await acompare(problem.answer, answer, problem.statement)
        return await self._judge.grade_answer(problem, answer) if verdict == Verdict.UNKNOWN else verdict


async def _find_equivalent_answer(answer: str, votes: VoteCounter) -> str:
    """Return the first of `votes.other_answers` that is not known to differ from `answer`, or else `answer`.

    Answers that cannot be compared are counted together, which is safe: it can only lower the claim's vote margin.
    """
    for other_answer in votes.other_answers:
        if other_answer != _ILL_POSED and await acompare(other_answer, answer) != Verdict.WRONG:
            return other_answer
    return answer


def _attach_evidence(problem: Problem, evidence: Evidence, votes: VoteCounter) -> Problem | Rejection:
    completions = [
        completion for completion in votes.agreeing_completions if _is_worked_solution(get_finished_text(completion))
    ]
    if not completions:
        return Rejection(RejectionReason.UNVERIFIED, "the blind solutions agree, but none has storable worked steps")
    completions = list(filter(_get_storable_reasoning, completions)) or completions
    completions.sort(key=lambda completion: len(get_finished_text(completion)))
    median_completion = completions[len(completions) // 2]  # short solutions skip steps, and long ones are verbose
    return replace(
        problem,
        evidence=evidence,
        solution=get_finished_text(median_completion),
        reasoning=_get_storable_reasoning(median_completion),
        reasoning_tokens=round(median(completion.completion_tokens for completion in votes.agreeing_completions)),
        program=problem.program if evidence == Evidence.EXECUTED else None,
    )


def _get_storable_reasoning(completion: Completion) -> str | None:
    """Return the reasoning of `completion`, or None if it is empty or would make the row's events too large."""
    reasoning = completion.reasoning.strip()
    return reasoning if 0 < len(reasoning) <= MAX_REPLY_CHARS else None


def _is_worked_solution(text: str) -> bool:
    return len(text) <= MAX_SOLUTION_CHARS and len(_ANSWER_BOILERPLATE.sub("", text)) >= _MIN_WORKED_STEP_CHARS


def build_vote_rejection(problem: Problem, votes: VoteCounter) -> Rejection:
    """Return `REFUTED` or `UNSOLVABLE` if most solutions agree against the claim, and `UNVERIFIED` otherwise.

    Inconsistent answers or failing programs may only show that the problem is too hard for the solver.
    """
    agreeing_count = len(votes.agreeing_completions)
    summary = f"{agreeing_count} of {votes.sample_count} blind solutions support the claim"
    if not votes.other_answers:
        return Rejection(RejectionReason.UNVERIFIED, f"{summary}, and the others could not be checked")
    ((other_answer, other_count),) = votes.other_answers.most_common(1)
    if problem.domain == Domain.CODE:
        return Rejection(RejectionReason.UNVERIFIED, f"{summary}; {other_count} fail the tests")
    detail = f"{summary}; {other_count} answered {other_answer[:200]}"
    if other_count - agreeing_count < _MIN_REFUTING_MARGIN or 2 * other_count <= votes.sample_count:
        return Rejection(RejectionReason.UNVERIFIED, detail)
    return Rejection(RejectionReason.UNSOLVABLE if other_answer == _ILL_POSED else RejectionReason.REFUTED, detail)
