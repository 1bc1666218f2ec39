"""VERIFY: checks that a problem's answer is supported by evidence, and ranks the teacher's problems."""

from functools import partial

from msgspec.structs import replace

from ...processors.teacher import Ranker
from ...processors.verifier import Verifier
from ...schemas.events import Candidate
from ...schemas.problem import Engine, Problem
from ...schemas.teacher_tasks import WRITE_TASK_STRATEGY
from ...schemas.topics import Topic
from ..runtime.producer import Outputs
from .base import Stage, forward_or_reject
from .teacher_tasks import TeacherTasks


class VerifyStage(Stage[Candidate]):
    def __init__(self, verifier: Verifier, ranker: Ranker, teacher_tasks: TeacherTasks) -> None:
        self._teacher_tasks = teacher_tasks
        self._verifier = verifier
        self._ranker = ranker

    async def handle_event(self, candidate: Candidate) -> Outputs:
        problem = candidate.problem
        if problem.strategy == WRITE_TASK_STRATEGY and problem.engine == Engine.MODEL:
            outcome = await self._teacher_tasks.admit_task(problem, self._verifier)
            return forward_or_reject(replace(candidate, parent=None), outcome, Topic.VERIFIED)  # its task rates it
        rank_child = partial(self._ranker.rank_problem, parent=candidate.parent)
        outcome = await self._verifier.verify_problem(problem, rank_child)
        if isinstance(outcome, Problem) and self._teacher_tasks.is_sampled(outcome):
            outcome = await self._teacher_tasks.check_sampled_row(outcome)
        return forward_or_reject(replace(candidate, parent=None), outcome, Topic.VERIFIED)
