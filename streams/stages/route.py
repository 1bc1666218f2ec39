"""ROUTE: derives a problem's diagnosis (route, pass rate and pool) from the student's attempts."""

from ...processors.router import diagnose_attempts
from ...schemas.events import AttemptedEvent, CuratedEvent
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..runtime.event_context import get_usage
from ..runtime.producer import Outputs
from .base import Stage


class RouteStage(Stage[AttemptedEvent]):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.solve

    async def handle_event(self, event: AttemptedEvent) -> Outputs:
        curated_event = CuratedEvent(
            problem=event.candidate.problem,
            diagnosis=diagnose_attempts(event, self._settings),
            attempts=event.attempts,
            usage=get_usage(event.usage),
            retest=event.candidate.retest,
            retry_count=event.retry_count + event.candidate.retry_count,  # for `rebuild_candidate`
            group=event.group,
        )
        return [(Topic.CURATED, curated_event)]
