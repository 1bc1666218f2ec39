"""RANK.TEACHER: rates unparsed seeds with the ranker model.

Its topic can also hold a verified, unranked child with its parent, which release 0.1.0 sent there.
"""

from msgspec.structs import replace

from ...processors.teacher import Ranker
from ...schemas.events import Candidate
from ...schemas.outcomes import Rejection
from ...schemas.settings import Settings
from ...training.pass_rate_predictor import PassRatePredictor
from ..runtime.producer import Outputs
from ..runtime.worker_state import WorkerState
from ..topology import get_student_topic
from .base import Stage, forward_or_reject
from .rank import rate_problem


class RankTeacherStage(Stage[Candidate]):
    def __init__(self, settings: Settings, ranker: Ranker, predictor: PassRatePredictor, state: WorkerState) -> None:
        self._output_topic = get_student_topic(settings)
        self._ranker = ranker
        self._predictor = predictor
        self._state = state

    async def handle_event(self, candidate: Candidate) -> Outputs:
        outcome = await self._ranker.rank_problem(candidate.problem, candidate.parent)
        if not isinstance(outcome, Rejection):
            outcome = await rate_problem(outcome, self._predictor, self._state)
        return forward_or_reject(replace(candidate, parent=None), outcome, self._output_topic)
