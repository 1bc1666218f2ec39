"""Implements `funicular retry`: replays dead letters, and verifies `unverified` rejects again."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.models import RoleModel
from ...processors.agents.registry import load_agents
from ...processors.teacher import Judge, Ranker
from ...processors.verifier import Verifier
from ...schemas.events import Candidate, RejectedEvent
from ...schemas.outcomes import RejectionReason
from ...schemas.protocols import Sandbox
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..caches.task_store import TaskStore
from ..dead_letters import build_retry_payload
from ..pending_events import read_dead_letters, read_problems
from ..runtime.event_context import EventContext, current_event_context
from ..runtime.metered_model import MeteredModel
from ..runtime.producer import BatchingProducer
from ..stages.teacher_tasks import TeacherTasks
from ..stages.verify import VerifyStage
from ..topology import INPUT_TOPICS
from .retry_candidates import create_retry_candidates

_CONCURRENCY = 64


def replay_dead_letters(cluster: Cluster) -> int:
    """Write each dead letter's event back to its topic, and return their count. Blocks."""
    backlog, dead_letters = read_dead_letters(cluster)
    payloads_by_topic = defaultdict(list)
    for dead_letter in dead_letters:
        payloads_by_topic[dead_letter.topic].append(build_retry_payload(dead_letter))
    for topic, payloads in payloads_by_topic.items():
        cluster.write_records(topic, payloads)
    if backlog.lag:
        cluster.skip_backlog(backlog)
    return len(dead_letters)


def find_unverified_candidates(lake: Lake, cluster: Cluster) -> list[Candidate]:
    """Return the problems whose latest outcome is `unverified`, except those that are in flight. Blocks."""
    backlogs = (backlog for backlog in cluster.fetch_backlog(INPUT_TOPICS) if backlog.topic != Topic.SEEDS)
    in_flight_ids = {problem.id for problem in read_problems(cluster, backlogs)}
    candidates = create_retry_candidates(lake, RejectionReason.UNVERIFIED)
    return [candidate for candidate in candidates if candidate.problem.id not in in_flight_ids]


async def reverify_candidates(
    candidates: list[Candidate],
    settings: Settings,
    lake: Lake,
    cluster: Cluster,
    models: Mapping[str, RoleModel],
    sandbox: Sandbox,
) -> Counter[str]:
    """Run VERIFY on `candidates`, and publish its outputs. Return the count of "verified" and of each reject reason."""
    metered_models = {
        role: MeteredModel(role, model, settings.resolve_role(role), cache=None) for role, model in models.items()
    }
    judge = Judge(settings.teaching, metered_models.get("judge"))
    teacher_tasks = TeacherTasks(settings, metered_models, sandbox, TaskStore(lake, sandbox), ExclusionCache(lake))
    verifier = Verifier(settings.teaching, metered_models.get("solver"), judge, sandbox)
    ranker = Ranker(settings.teaching, load_agents(settings.teaching), metered_models.get("ranker"))
    stage = VerifyStage(verifier, ranker, teacher_tasks)
    outcome_counts, remaining_candidates = Counter[str](), iter(candidates)

    async def verify_remaining(producer: BatchingProducer) -> None:
        for candidate in remaining_candidates:
            current_event_context.set(EventContext(stage="retry", partition=0))
            outputs = await stage.handle_event(candidate)
            await producer.send_events(outputs)
            for _, event in outputs:
                outcome_counts[event.rejection.reason if isinstance(event, RejectedEvent) else "verified"] += 1

    async with BatchingProducer(cluster) as producer:
        await asyncio.gather(*(verify_remaining(producer) for _ in range(_CONCURRENCY)))
    return outcome_counts
