"""Builds the tests of a teacher's contest problem, and confirms them with a blind brute force."""

from msgspec.structs import replace

from ....schemas.contest import ContestTests, decode_contest_tests
from ....schemas.outcomes import Rejection, RejectionReason, Verdict
from ....schemas.problem import Problem
from ....schemas.protocols import ExitStatus, Model, Sandbox
from ...code.contest.construction import build_tests
from ...code.contest.generation import SEARCH_ARGUMENTS, GenerationError, generate_cases
from ...code.contest.outputs import check_output
from ..completions import build_completion_request
from ..prompt_templates import PromptTemplates, render_messages
from ..reply_parsing import extract_code_section, extract_section, get_finished_text

_MAX_BRUTE_FORCE_ATTEMPTS = 2  # only an inconclusive program is replaced
_BRUTE_FORCE_TIMEOUT_S = 0.5
_MAX_BRUTE_FORCE_FAILURES = 3
_MIN_CONFIRMED_COUNT = 20


class ContestVerifier:
    """Builds a contest problem's tests, and has `solver` confirm them from the statement alone."""

    def __init__(self, templates: PromptTemplates, solver: Model | None, sandbox: Sandbox) -> None:
        self._templates = templates
        self._solver = solver
        self._sandbox = sandbox

    async def attach_tests(self, problem: Problem) -> Problem | Rejection:
        """Return `problem` with generated tests instead of its draft. This uses no tokens."""
        if (draft := decode_contest_tests(problem.tests or "")) is None or draft.generator is None:
            return Rejection(RejectionReason.MALFORMED, "the contest problem has no generator")
        tests = await build_tests(draft, self._sandbox)
        return tests if isinstance(tests, Rejection) else replace(problem, tests=tests.encode())

    async def check_brute_force(self, problem: Problem) -> Rejection | None:
        """Return None if a blind brute force agrees on many small cases of `problem`, and disagrees on none."""
        if self._solver is None:
            return Rejection(RejectionReason.UNVERIFIED, "no solver model is configured")
        tests = decode_contest_tests(problem.tests or "")
        assert tests
        messages = render_messages(self._templates["contest_brute_force"], statement=problem.statement)
        confirmed_count = 0
        for attempt in range(_MAX_BRUTE_FORCE_ATTEMPTS):
            (completion,) = await self._solver.complete(build_completion_request(self._solver, messages, attempt))
            text = get_finished_text(completion)
            program, flaw = extract_code_section(text, "program"), extract_section(text, "missing")
            if flaw and not program:
                return Rejection(RejectionReason.UNSOLVABLE, f"the author of the brute force objects: {flaw[:500]}")
            outcome = await self._count_confirmed_cases(program, tests) if program else 0
            if isinstance(outcome, Rejection):
                return outcome
            if (confirmed_count := outcome) >= _MIN_CONFIRMED_COUNT:
                return None
        return Rejection(RejectionReason.UNVERIFIED, f"the brute force confirmed only {confirmed_count} cases")

    async def _count_confirmed_cases(self, program: str, tests: ContestTests) -> int | Rejection:
        """Run `program` on the shortest cases first, until it disagrees or has failed to finish several."""
        try:
            cases = tests.add_cases(await generate_cases(tests, SEARCH_ARGUMENTS, self._sandbox)).cases
        except GenerationError as error:
            return Rejection(RejectionReason.UNVERIFIED, str(error))
        confirmed_count = failure_count = 0
        for case in sorted(cases, key=lambda case: len(case.input)):
            result = await self._sandbox.run_with_input(program, case.input, _BRUTE_FORCE_TIMEOUT_S)
            is_finished = result.status is ExitStatus.OK
            verdict = await check_output(result.stdout, case, tests, self._sandbox) if is_finished else Verdict.UNKNOWN
            if verdict is Verdict.WRONG:
                outputs = f"the reference prints {case.output[:100]!r} and the brute force {result.stdout[:100]!r}"
                return Rejection(RejectionReason.REFUTED, f"{outputs} for {case.input[:300]!r}")
            confirmed_count += verdict is Verdict.CORRECT
            failure_count += verdict is Verdict.UNKNOWN
            if failure_count >= _MAX_BRUTE_FORCE_FAILURES + confirmed_count // 5:
                break
        return confirmed_count
