"""Admission of a teacher's task, and the blind solutions that are sampled while it is used."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec.structs import asdict

from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.problem import Problem
from ....schemas.protocols import Model, Sandbox
from ....schemas.settings.teaching import TeachingSettings
from ....schemas.teacher_tasks import AdmittedTask, TaskDraft
from ....schemas.text import derive_random_seed
from ...exact.tasks.sampling import format_answer, format_solution
from ..completions import request_parsed_reply
from ..judge import Judge
from ..prompt_templates import PromptTemplates, render_messages
from ..reply_parsing import extract_section, extract_word_section, wrap_in_tag
from ..verification import ClaimVerifier, build_vote_rejection
from ..vote_counter import VoteCounter
from .blind_programs import BlindProgram, BlindProgramChecker
from .samples import MAX_COMPLEXITY, Samples, check_distribution, draw_samples

_SOLVED_COMPLEXITIES = (0, 1, 3)  # low, so that a solver with no tools can finish them
_MIN_SOLVED_COUNT = 2
_MAX_SOLUTIONS_PER_INSTANCE = 3
_REVIEWED_COMPLEXITIES = (2, -1)
_REVIEW_VERDICTS = {"sound": None, "unsound": RejectionReason.UNSOLVABLE, "unsure": RejectionReason.UNVERIFIED}

type SampleCheck = Callable[[Samples], Awaitable[BlindProgram | Rejection | None]]


def is_sampled_for_check(problem: Problem, check_share: float) -> bool:
    """Return whether a task's row gets a blind solution. The probability is `check_share` at the middle complexity."""
    probability = check_share * 2 * (problem.complexity or 0) / MAX_COMPLEXITY
    return derive_random_seed("task check", problem.id) < probability * 2**63


class TaskGate:
    """Checks tasks with the `solver` and `judge` models. The same draft gives the same completion requests."""

    def __init__(self, settings: TeachingSettings, solver: Model, judge: Model | None, sandbox: Sandbox) -> None:
        self._settings = settings
        self._templates = PromptTemplates(settings.prompts)
        self._solver = solver
        self._judge = judge
        self._sandbox = sandbox
        self._verifier = ClaimVerifier(settings, solver, Judge(settings, judge), sandbox)
        programs = BlindProgramChecker(self._templates, solver, sandbox)
        # Each check depends only on the samples. They run in this order, and stop at the first rejection.
        self.model_checks: tuple[SampleCheck, ...] = (
            programs.check_brute_force,
            programs.check_efficient_program,
            self._review_solutions,
            self._solve_instances,
        )

    async def admit_task(self, draft: TaskDraft) -> AdmittedTask | Rejection:
        """Return `draft` with the complexities and wordings that were confirmed, or the first failed check."""
        samples = await draw_samples(draft.program, self._sandbox)
        if isinstance(samples, Rejection):
            return samples
        if rejection := check_distribution(samples):
            return rejection
        programs = []
        for run_check in self.model_checks:
            result = await run_check(samples)
            if isinstance(result, Rejection):
                return result
            if result is not None:
                programs.append(result)
        brute_force, efficient_program = programs
        complexity_count = len(efficient_program.confirmed_counts)
        if rejection := check_distribution(samples[:complexity_count]):
            return rejection
        return AdmittedTask(
            **asdict(draft),
            max_complexity=complexity_count - 1,
            blind_program=efficient_program.source,
            brute_force=brute_force.source,
            phrases=tuple(sorted(efficient_program.phrases)),
        )

    async def find_refutation(self, problem: Problem) -> Rejection | None:
        """Return a rejection if most blind solutions of a task's row agree on another answer, or that it is ill-posed.

        Two programs have agreed on the row, so solutions that only disagree with each other do not count against it.
        """
        votes = VoteCounter(1, 1)
        await self._collect_votes(problem, votes)
        if not votes.is_accepted and votes.other_answers:
            votes.required_margin, votes.max_samples = self._settings.executed_lead, self._settings.max_solutions
            await self._collect_votes(problem, votes)
        return _get_refutation(problem, votes)

    async def _solve_instances(self, samples: Samples) -> Rejection | None:
        instances = (samples[complexity][-1] for complexity in _SOLVED_COMPLEXITIES)  # blind programs saw the first
        problems = [Problem.create_seed(instance.statement, format_answer(instance)) for instance in instances]
        counters = [VoteCounter(1, _MAX_SOLUTIONS_PER_INSTANCE) for _ in problems]
        # Every call finishes before an error is raised, so that none outlives its event.
        calls = map(self._collect_votes, problems, counters, strict=True)
        if error := next(filter(None, await asyncio.gather(*calls, return_exceptions=True)), None):
            raise error
        if refutation := next(filter(None, map(_get_refutation, problems, counters, strict=True)), None):
            return refutation
        solved_count = sum(votes.is_accepted for votes in counters)
        if solved_count < _MIN_SOLVED_COUNT:
            detail = f"blind solutions confirmed {solved_count} of {len(_SOLVED_COMPLEXITIES)} instances"
            return Rejection(RejectionReason.UNVERIFIED, detail)
        return None

    async def _collect_votes(self, problem: Problem, votes: VoteCounter) -> None:
        while votes.required_sample_count:
            await self._verifier.sample_blind_solutions(self._solver, problem, votes, votes.required_sample_count)

    async def _review_solutions(self, samples: Samples) -> Rejection | None:
        """Ask the judge to compare worked solutions with their statements, which exposes an unstated condition."""
        instances = (samples[complexity][-1] for complexity in _REVIEWED_COMPLEXITIES)
        problems = "\n".join(
            f"{wrap_in_tag('problem', instance.statement)}\n{wrap_in_tag('solution', format_solution(instance))}"
            for instance in instances
        )
        messages = render_messages(self._templates["task_review"], problems=problems)
        review = await request_parsed_reply(self._judge, messages, _parse_review, self._settings.tries)
        if review is None:
            return Rejection(RejectionReason.UNVERIFIED, "the judge gave no usable reply")
        reason, detail = review
        return Rejection(reason, f"the judge did not accept the worked solutions: {detail[:500]}") if reason else None


def _parse_review(text: str) -> tuple[RejectionReason | None, str] | None:
    verdict = extract_word_section(text, "verdict")
    return (_REVIEW_VERDICTS[verdict], extract_section(text, "reason")) if verdict in _REVIEW_VERDICTS else None


def _get_refutation(problem: Problem, votes: VoteCounter) -> Rejection | None:
    if votes.is_accepted or (rejection := build_vote_rejection(problem, votes)).reason == RejectionReason.UNVERIFIED:
        return None
    return Rejection(rejection.reason, f"{rejection.detail} to: {problem.statement}")
