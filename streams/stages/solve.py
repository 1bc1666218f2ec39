"""SOLVE: samples the student on a problem, and grades each attempt."""

from collections.abc import Mapping

from msgspec.structs import replace

from ...processors.code.contest.attempts import challenge_attempts
from ...processors.router import is_judge_needed
from ...processors.solver import sample_attempts
from ...schemas.events import AttemptedEvent, Candidate
from ...schemas.protocols import Sandbox
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..runtime.event_context import get_usage
from ..runtime.metered_model import MeteredModel
from ..runtime.producer import Outputs
from .base import Stage


class SolveStage(Stage[Candidate]):
    def __init__(self, settings: Settings, models: Mapping[str, MeteredModel], sandbox: Sandbox) -> None:
        self._settings = settings.effective_solve
        self._prompt = settings.prompt
        self._has_judge = settings.resolve_role("judge").model is not None
        self._student = models["student"]
        self._sandbox = sandbox

    async def handle_event(self, candidate: Candidate) -> Outputs:
        checkpoint, attempts = await sample_attempts(
            candidate.problem, self._student, self._sandbox, self._settings, self._prompt
        )
        if candidate.problem.tests:
            problem, attempts = await challenge_attempts(candidate.problem, attempts, self._sandbox)
            candidate = replace(candidate, problem=problem)
        needs_judge = self._has_judge and is_judge_needed(candidate.problem, attempts, self._settings)
        usage = get_usage(candidate.usage)
        event = AttemptedEvent(candidate=candidate, checkpoint=checkpoint, attempts=attempts, usage=usage)
        return [(Topic.ATTEMPTED_TEACHER if needs_judge else Topic.ATTEMPTED, event)]
