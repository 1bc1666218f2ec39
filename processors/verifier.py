"""Verification of any problem: a seed, or a child from either engine."""

import asyncio

from msgspec.structs import replace

from ..schemas.contest import is_contest
from ..schemas.outcomes import Rejection, RejectionReason, Verdict
from ..schemas.problem import Domain, Engine, Problem
from ..schemas.protocols import Model, Sandbox
from ..schemas.settings.teaching import TeachingSettings
from ..schemas.text import sanitize_text
from .code import extract_program, run_tests
from .code.references import select_reference
from .exact.tasks.checking import check_response
from .function_runner import FunctionRunner, run_inline
from .grader import agrade
from .plugins import Check, load_plugins
from .solution_consistency import SolutionStatus, check_solution
from .teacher import ClaimVerifier, Judge
from .teacher.verification import RankFunction
from .text.derived_statements import split_hint


class Verifier:
    """Decides whether a problem's answer has enough evidence to be stored. Only model-written ones use tokens."""

    def __init__(
        self,
        settings: TeachingSettings,
        solver: Model | None,
        judge: Judge,
        sandbox: Sandbox,
        run_function: FunctionRunner = run_inline,
    ) -> None:
        self._run_function = run_function
        self._checks = [plugin for plugin in load_plugins(settings) if isinstance(plugin, Check)]
        self._claim_verifier = ClaimVerifier(settings, solver, judge, sandbox)
        self._sandbox = sandbox

    async def verify_problem(self, problem: Problem, rank_child: RankFunction | None = None) -> Problem | Rejection:
        """Return `problem` as it may be stored, or the reason to reject it.

        `rank_child` is applied only to a problem that the teacher wrote, before its blind solutions.
        """
        if problem.parent_id is not None and (rejection := await self._run_plugin_checks(problem)):
            return rejection
        if problem.engine == Engine.MODEL and problem.task is None:  # a task's first row is checked by `TaskGate`
            return await self._claim_verifier.verify_claim(problem, rank_child)
        if problem.evidence is None:
            return Rejection(RejectionReason.MALFORMED, "the problem has no evidence for its answer")
        if problem.domain == Domain.CODE:
            return await self._verify_code(problem)
        if problem.checker is not None:
            return await _verify_example(problem, problem.checker)
        if problem.parent_id is None:
            return await self._run_function(_verify_seed_solution, problem)
        if problem.solution is None and problem.component_ids:  # a component is a seed with only an answer
            return problem
        # This also shows that the grader can parse the answer, without which no attempt could be graded.
        verdict = await self._run_function(agrade, problem.answer, problem.solution or "", problem.statement)
        if verdict != Verdict.CORRECT:
            return Rejection(RejectionReason.MALFORMED, "the worked solution does not end in the answer")
        return problem

    async def _run_plugin_checks(self, problem: Problem) -> Rejection | None:
        """Return the rejection from the first check that fails. A check that raises leaves `problem` unverified."""
        for check in self._checks:
            try:
                objection = await asyncio.to_thread(check.objection, problem)
            except Exception as error:
                return Rejection(RejectionReason.UNVERIFIED, sanitize_text(f"the check {check.name} raised {error!r}"))
            if objection is not None:
                return Rejection(RejectionReason.CHECK_FAILED, sanitize_text(f"{check.name}: {objection}"))
        return None

    async def _verify_code(self, problem: Problem) -> Problem | Rejection:
        """Run the tests on the reference program, and on the program in `problem.solution`, which SFT trains on."""
        contest_tests = (problem.tests or "") if is_contest(problem.tests) else ""
        confirmed_seed = await select_reference(problem, self._sandbox)
        problem = confirmed_seed or problem
        programs = {"the reference program": problem.answer} if problem.answer and not confirmed_seed else {}
        if problem.solution and "```" in problem.solution:
            programs["the solution's program"] = extract_program(problem.solution, contest_tests) or ""
        for description, program in programs.items():
            verdict = await run_tests(program, problem.tests or "", self._sandbox, reference=problem.answer)
            if verdict == Verdict.WRONG:
                return Rejection(RejectionReason.PROGRAM_FAILED, f"{description} fails its own tests")
            if verdict == Verdict.UNKNOWN:
                return Rejection(RejectionReason.UNVERIFIED, f"the tests could not be run on {description}")
        hint_program = (
            extract_program(split_hint(problem.statement)[1], contest_tests) if problem.hint_fraction else None
        )
        if hint_program:
            verdict = await run_tests(hint_program, problem.tests or "", self._sandbox, reference=problem.answer)
            if verdict == Verdict.CORRECT:
                return Rejection(RejectionReason.NO_REWRITE, "the program in the hint already passes the tests")
        return problem


async def _verify_example(problem: Problem, checker: str) -> Problem | Rejection:
    """Apply `checker` to the problem's own answer, which also shows that attempts can be graded."""
    verdict = await asyncio.to_thread(check_response, checker, problem.solution or rf"\boxed{{{problem.answer}}}")
    if verdict == Verdict.UNKNOWN:
        return Rejection(RejectionReason.UNVERIFIED, "its task is not installed, or could not check the answer")
    return (
        problem if verdict == Verdict.CORRECT else Rejection(RejectionReason.MALFORMED, "its task rejects the answer")
    )


async def _verify_seed_solution(seed: Problem) -> Problem | Rejection:
    """Reject `seed` if its solution contradicts its answer, since either may be wrong. Drop an incomplete solution."""
    if seed.solution is None:
        return seed
    status = await asyncio.to_thread(check_solution, seed)
    if status is SolutionStatus.CONTRADICTORY:
        detail = f"the solution's final answer contradicts the answer {seed.answer[:200]}"
        return Rejection(RejectionReason.MALFORMED, detail)
    return replace(seed, solution=None) if status is SolutionStatus.INCOMPLETE else seed
