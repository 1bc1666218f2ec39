"""RANK: parses a seed's solution steps, and rates each problem's difficulty without a model call."""

from ...processors.ranker import complete_rating, parse_seed
from ...schemas.events import Candidate
from ...schemas.problem import Problem
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ...training.pass_rate_predictor import PassRatePredictor
from ..runtime.compute_process import ComputeProcess
from ..runtime.producer import Outputs
from ..runtime.worker_state import WorkerState
from ..topology import get_student_topic
from .base import Stage, forward_or_reject
from .teacher_tasks import TeacherTasks


class RankStage(Stage[Candidate]):
    def __init__(
        self,
        settings: Settings,
        predictor: PassRatePredictor,
        state: WorkerState,
        teacher_tasks: TeacherTasks,
        compute: ComputeProcess,
    ) -> None:
        self._compute = compute
        self._teacher_tasks = teacher_tasks
        self._has_ranker = settings.resolve_role("ranker").model is not None
        self._predictor = predictor
        self._state = state
        self._output_topic = get_student_topic(settings)

    async def handle_event(self, candidate: Candidate) -> Outputs:
        problem = await self._teacher_tasks.read_seed(candidate.problem) or await self._parse_seed(candidate.problem)
        is_unparsed_seed = problem.graph is None and problem.parent_id is None
        if is_unparsed_seed and self._has_ranker:
            return forward_or_reject(candidate, problem, Topic.VERIFIED_TEACHER)
        rated_problem = await rate_problem(problem, self._predictor, self._state)
        return forward_or_reject(candidate, rated_problem, self._output_topic)

    async def _parse_seed(self, problem: Problem) -> Problem:
        is_text_seed = problem.parent_id is None and problem.graph is None  # a graph can name a plug-in's task
        return await self._compute.run_function(parse_seed, problem) if is_text_seed else parse_seed(problem)


async def rate_problem(problem: Problem, predictor: PassRatePredictor, state: WorkerState) -> Problem:
    """Return `problem` with its final difficulty, which includes the reviewers' correction."""
    return state.calibration.apply_correction(complete_rating(problem, await predictor.predict_pass_rate(problem)))
