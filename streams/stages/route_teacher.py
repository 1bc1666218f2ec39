"""ROUTE.TEACHER: regrades the student's attempts with the judge model, then routes the problem."""

from msgspec.structs import replace

from ...processors.router import judge_attempts
from ...processors.teacher import Judge
from ...schemas.events import AttemptedEvent
from ...schemas.settings import Settings
from ..runtime.producer import Outputs
from .route import RouteStage


class RouteTeacherStage(RouteStage):
    def __init__(self, settings: Settings, judge: Judge) -> None:
        super().__init__(settings)
        self._judge = judge

    async def handle_event(self, event: AttemptedEvent) -> Outputs:
        attempts = await judge_attempts(event.candidate.problem, event.attempts, self._judge, self._settings)
        return await super().handle_event(replace(event, attempts=attempts))
