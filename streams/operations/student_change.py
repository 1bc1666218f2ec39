"""Keeps the waiting problems in the pipeline when the student changes between a model and a trainer."""

from ...infra.kafka.cluster import Cluster
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..topology import STAGES, get_student_topic


def move_waiting_candidates(cluster: Cluster, settings: Settings) -> None:
    """Move the backlog of the other kind of student to this run's, unless that stage still has a worker. Blocks."""
    target_topic = get_student_topic(settings)
    source_topic = Topic.OFFERED if target_topic == Topic.RANKED else Topic.RANKED
    source_stage = next(stage.name for stage in STAGES if source_topic in stage.input_topics)
    backlogs = [backlog for backlog in cluster.fetch_backlog({source_stage: [source_topic]}) if backlog.lag]
    if backlogs and not cluster.fetch_group_members([source_stage])[source_stage]:
        records = cluster.read_records(backlog[1:] for backlog in backlogs)
        cluster.write_records(target_topic, (record.value for record in records))
        for backlog in backlogs:
            cluster.skip_backlog(backlog)
