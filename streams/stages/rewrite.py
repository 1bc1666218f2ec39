"""DOWN and UP: run the requested agent on a parent problem."""

from msgspec.structs import replace

from ...processors.agents.dispatch import Dispatcher
from ...schemas.events import Candidate, RejectedEvent, RewriteRequest
from ...schemas.outcomes import Rejection
from ...schemas.problem import Engine
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..runtime.event_context import get_stage_name, get_usage
from ..runtime.producer import Outputs
from ..runtime.worker_state import WorkerState
from .base import Stage
from .teacher_tasks import TeacherTasks


class RewriteStage(Stage[RewriteRequest]):
    def __init__(
        self, dispatcher: Dispatcher, exclusions: ExclusionCache, state: WorkerState, teacher_tasks: TeacherTasks
    ) -> None:
        self._teacher_tasks = teacher_tasks
        self._dispatcher = dispatcher
        self._exclusions = exclusions
        self._state = state

    async def handle_event(self, request: RewriteRequest) -> Outputs:
        request = self._revert_calibration(request)
        uses_teacher = request.engine == Engine.MODEL
        filtered_request = await self._exclusions.filter_request(request) if uses_teacher else request
        if isinstance(filtered_request, Rejection):
            return _reject_request(request, filtered_request)
        child = await self._teacher_tasks.write_child(filtered_request)
        if child is None:
            child = await self._dispatcher.write_child(filtered_request)
        if isinstance(child, Rejection):
            return _reject_request(request, child)
        parent = request.parent if uses_teacher else None
        return [(Topic.PROPOSED, Candidate(problem=child, parent=parent, usage=get_usage()))]

    def _revert_calibration(self, request: RewriteRequest) -> RewriteRequest:
        """Remove the reviewers' correction from the difficulties in `request`, since RANK applies it to the child."""
        calibration = self._state.calibration
        factor = calibration.get_factor(request.engine, request.subject or request.parent.subject)
        parent = calibration.revert_correction(request.parent)
        return replace(request, parent=parent, difficulty=request.difficulty and request.difficulty / factor)


def _reject_request(request: RewriteRequest, rejection: Rejection) -> Outputs:
    event = RejectedEvent(
        origin=request.id,
        stage=get_stage_name(),
        rejection=rejection,
        agent=request.agent,
        engine=request.engine,
        parent_id=request.parent.id,
        usage=get_usage(),
    )
    return [(Topic.REJECTED, event)]
