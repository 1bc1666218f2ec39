"""The dependencies that a worker provides to its stages."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...processors.agents.dispatch import Dispatcher
from ...processors.teacher import Judge, Ranker
from ...processors.verifier import Verifier
from ...schemas.agents import AgentSpec
from ...schemas.protocols import Sandbox
from ...schemas.settings import Settings
from ...training.pass_rate_predictor import PassRatePredictor
from ..caches.completion_cache import CompletionCache
from ..caches.exclusion_cache import ExclusionCache
from ..caches.task_store import TaskStore
from ..caches.text_store import TextStore
from ..feed.router import FeedRouter
from ..monitoring.feed_metrics import FeedMetrics
from ..stages.teacher_tasks import TeacherTasks
from .compute_process import ComputeProcess
from .metered_model import MeteredModel
from .producer import BatchingProducer
from .task_supervisor import TaskSupervisor
from .worker_state import WorkerState


@dataclass(frozen=True, kw_only=True)
class Services:
    """A worker's dependency container. A stage receives only the fields that its constructor names."""

    settings: Settings
    lake: Lake
    cluster: Cluster
    producer: BatchingProducer
    sandbox: Sandbox
    compute: ComputeProcess
    models: Mapping[str, MeteredModel]  # by role, for the roles that this worker's stages call
    completions: CompletionCache
    texts: TextStore
    exclusions: ExclusionCache
    task_store: TaskStore
    feed: FeedRouter
    feed_metrics: FeedMetrics

    agents: Mapping[str, AgentSpec]
    dispatcher: Dispatcher
    verifier: Verifier
    ranker: Ranker
    judge: Judge
    teacher_tasks: TeacherTasks
    predictor: PassRatePredictor

    state: WorkerState
    tasks: TaskSupervisor
