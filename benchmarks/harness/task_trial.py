"""The jobs of `teacher_tasks.py`. Each returns its result, or raises `ReplyPendingError` until its replies exist."""

import contextlib
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from funicular.processors.teacher import ClaimVerifier, Judge
from funicular.processors.teacher.tasks.admission import TaskGate, is_sampled_for_check
from funicular.processors.teacher.tasks.rows import TaskRefutedError, TaskRunner
from funicular.processors.teacher.tasks.samples import check_distribution, draw_samples
from funicular.processors.teacher.tasks.writing import TaskWriter, decode_draft
from funicular.schemas.outcomes import Rejection
from funicular.schemas.problem import Agent, Problem
from funicular.schemas.settings import TeachingSettings
from funicular.schemas.teacher_tasks import AdmittedTask
from funicular.schemas.text import compute_hash
from harness.batch_relay import RelayModel, ReplyPendingError
from harness.teacher import create_request, create_teacher

SETTINGS = TeachingSettings()
FIRST_ROW_SEED = 1000  # above the seeds that admission samples
MAX_DRAWS_PER_ROW = 3


@dataclass
class TaskResult:
    token_counts: Counter
    rejection: Rejection | None = None
    task: AdmittedTask | None = None  # set if it was admitted
    withdrawal: str | None = None  # the cause, if it failed a check during use
    rows: list[Problem] = field(default_factory=list)


class Trial:
    def __init__(self, relay, sandbox, row_count):
        self.relay = relay
        self.sandbox = sandbox
        self.row_count = row_count

    async def run_task(self, seed):
        """Write a task from `seed`, admit it, and draw its rows."""
        model = RelayModel(self.relay, seed.id)
        request = create_request(Agent.DIVERSIFY, seed, seed.id)
        first_row = await TaskWriter(SETTINGS, model, self.sandbox).write_task(request)
        if isinstance(first_row, Rejection):
            return TaskResult(model.token_counts, first_row)
        result = await self.check_draft(decode_draft(first_row), first_row, seed.id)
        result.token_counts += model.token_counts
        return result

    async def check_draft(self, draft, first_row, salt, role_format="{}"):
        """Run the admission of `draft`, and then the checks of `row_count` rows at uniform complexities."""
        model = RelayModel(self.relay, salt, role_format)
        gate = TaskGate(SETTINGS, model, model, self.sandbox)
        try:
            task = await gate.admit_task(draft)
        except ReplyPendingError:
            await self._request_all_checks(gate, draft)
            raise
        if isinstance(task, Rejection):
            return TaskResult(model.token_counts, task)
        result = TaskResult(model.token_counts, task=task)
        try:
            result.rows = await self._draw_rows(TaskRunner(task, first_row, self.sandbox))
            await self._check_sampled_rows(gate, result.rows)
        except TaskRefutedError as error:
            result.withdrawal, result.rows = str(error), []
        return result

    async def run_direct_row(self, seed):
        """Write, verify and rank one problem from `seed`. Return the tokens, and whether it was accepted."""
        model = RelayModel(self.relay, seed.id, "direct_{}")
        teacher, request = create_teacher(model, self.sandbox), create_request(Agent.DIVERSIFY, seed, seed.id)
        try:
            child = await teacher.generate_child(request)
        except ReplyPendingError:
            child = await teacher.writer.write_child(request)
            verifier = ClaimVerifier(SETTINGS, model, _PermissiveJudge(SETTINGS, model), self.sandbox)
            await _await_all(verifier.verify_claim(child), teacher.ranker.rank_problem(child, seed))
            raise
        return model.token_counts.total(), isinstance(child, Problem)

    async def _request_all_checks(self, gate, draft):
        """Request the replies of the later checks too, to save rounds. Only those that the gate uses are counted."""
        samples = await draw_samples(draft.program, self.sandbox)
        assert not isinstance(samples, Rejection) and check_distribution(samples) is None
        await _await_all(*(run_check(samples) for run_check in gate.model_checks))

    async def _draw_rows(self, runner):
        rows, rng = {}, Random(compute_hash(runner.task.name))
        for seed in range(FIRST_ROW_SEED, FIRST_ROW_SEED + MAX_DRAWS_PER_ROW * self.row_count):
            if row := await runner.create_seed(rng.randint(0, runner.task.max_complexity), seed):
                rows[row.id] = row
            if len(rows) == self.row_count:
                break
        return list(rows.values())

    async def _check_sampled_rows(self, gate, rows):
        sampled_rows = [row for row in rows if is_sampled_for_check(row, SETTINGS.task_check_share)]
        refutations = await _await_all(*map(gate.find_refutation, sampled_rows))
        if refutation := next(filter(None, refutations), None):
            raise TaskRefutedError(refutation.detail)
        if len(refutations) < len(sampled_rows):
            raise ReplyPendingError


class _PermissiveJudge(Judge):
    """Requests the solvability verdict but does not wait for it, so that the blind solutions are in the same round."""

    async def check_solvable(self, problem):
        await _await_all(super().check_solvable(problem))


async def _await_all(*coroutines):
    """Return the results of those of `coroutines` that have all their replies."""
    results = []
    for coroutine in coroutines:
        with contextlib.suppress(ReplyPendingError):
            results.append(await coroutine)
    return results
