"""Creates a worker and its services."""

import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.models import RoleModel
from ...infra.sandbox import WasmSandbox
from ...processors.agents.dispatch import Dispatcher
from ...processors.agents.registry import load_agents
from ...processors.teacher import Judge, Ranker
from ...processors.verifier import Verifier
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ...training.pass_rate_predictor import PassRatePredictor
from ..caches.completion_cache import CompletionCache
from ..caches.exclusion_cache import ExclusionCache
from ..caches.record_reader import RecordReader
from ..caches.task_store import TaskStore
from ..caches.text_store import TextStore
from ..feed.router import FeedRouter
from ..monitoring.feed_metrics import FeedMetrics
from ..stage_spec import StageSpec
from ..stages.teacher_tasks import TeacherTasks
from .compute_process import ComputeProcess
from .metered_model import MeteredModel
from .producer import BatchingProducer
from .services import Services
from .task_supervisor import TaskSupervisor
from .worker import Worker
from .worker_state import WorkerState


@asynccontextmanager
async def open_worker(
    settings: Settings, stages: Sequence[StageSpec], lake: Lake, cluster: Cluster, models: Mapping[str, RoleModel]
) -> AsyncIterator[Worker]:
    """Yield a worker that can run `stages`. `models` has a model for each configured role that they call."""
    async with (
        BatchingProducer(cluster) as producer,
        RecordReader(cluster, Topic.REPLIES) as completion_reader,
        RecordReader(cluster, Topic.TEXTS) as text_reader,
        WasmSandbox(settings.sandbox) as sandbox,
        ComputeProcess() as compute,
    ):
        texts = TextStore(producer, text_reader)
        completions = CompletionCache(cluster, producer, completion_reader, texts)
        metered_models = {
            role: MeteredModel(role, model, settings.resolve_role(role), completions) for role, model in models.items()
        }
        agents = load_agents(settings.teaching)
        judge = Judge(settings.teaching, metered_models.get("judge"))
        exclusions, task_store = ExclusionCache(lake), TaskStore(lake, sandbox)
        state, tasks = WorkerState(), TaskSupervisor()
        services = Services(
            settings=settings,
            lake=lake,
            cluster=cluster,
            producer=producer,
            sandbox=sandbox,
            compute=compute,
            models=metered_models,
            completions=completions,
            texts=texts,
            exclusions=exclusions,
            task_store=task_store,
            feed=FeedRouter(cluster, producer, exclusions, state, tasks),
            feed_metrics=FeedMetrics(),
            agents=agents,
            dispatcher=Dispatcher(settings.teaching, agents, metered_models.get("teacher"), compute.run_function),
            verifier=Verifier(settings.teaching, metered_models.get("solver"), judge, sandbox, compute.run_function),
            ranker=Ranker(settings.teaching, agents, metered_models.get("ranker")),
            judge=judge,
            teacher_tasks=TeacherTasks(settings, metered_models, sandbox, task_store, exclusions),
            predictor=PassRatePredictor(lake, settings),
            state=state,
            tasks=tasks,
        )
        with tempfile.TemporaryDirectory(prefix="funicular-") as data_directory:
            yield Worker(services, stages, Path(data_directory))
