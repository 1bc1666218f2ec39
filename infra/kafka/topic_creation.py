"""Creates topics with configurations that self-hosted and managed Kafka clusters accept."""

from collections.abc import Callable, Mapping
from typing import Any

from kafka.errors import TopicAlreadyExistsError, for_code

from ...schemas.errors import UserError
from ...schemas.settings.pipeline import KafkaSettings
from ...schemas.topics import Topic

_HOUR_MS = 3_600_000
# The other topics have unlimited retention. Only `Cluster.delete_processed_records` deletes their records.
_RETENTION_MS = {
    Topic.PROGRESS: _HOUR_MS,
    Topic.HEALTH: _HOUR_MS,
    Topic.FEED_REPLIES: _HOUR_MS,
    Topic.REPLIES: 72 * _HOUR_MS,
    Topic.TEXTS: 72 * _HOUR_MS,
}
# Small segments free disk space sooner, but MSK Serverless and MSK Express forbid this setting.
_OPTIONAL_CONFIGS = {"segment.bytes": str(64 << 20)}

type TopicRequests = Mapping[str, dict[str, Any]]  # by topic name


def build_topic_request(topic: Topic, settings: KafkaSettings, max_record_bytes: int) -> dict[str, Any]:
    """Return the CreateTopics entry for `topic`, with only the required configurations."""
    return {
        "num_partitions": 1 if topic.has_single_partition else settings.partitions,
        "replication_factor": settings.replication or -1,
        "configs": {
            "cleanup.policy": "delete",
            "retention.ms": str(_RETENTION_MS.get(topic, -1)),
            "retention.bytes": "-1",
            "max.message.bytes": str(max_record_bytes),
        },
    }


def submit_topic_requests(requests: TopicRequests, send_requests: Callable[[TopicRequests], dict[str, Any]]) -> None:
    """Create each topic with the optional configurations, or without them if the cluster rejects it.

    `send_requests` returns the CreateTopics response. Raise `UserError` if a topic is rejected both times.
    """
    failures: list[dict[str, Any]] = []
    for extra_configs in (_OPTIONAL_CONFIGS, {}):
        if not requests:
            return
        response = send_requests(
            {name: request | {"configs": request["configs"] | extra_configs} for name, request in requests.items()}
        )
        failures = [
            result for result in response["topics"] if result["error_code"] not in (0, TopicAlreadyExistsError.errno)
        ]
        requests = {result["name"]: requests[result["name"]] for result in failures}
    if failures:
        failure = failures[0]
        reason = failure["error_message"] or for_code(failure["error_code"]).__name__  # the message is nullable
        raise UserError(f"Kafka refused to create the topic {failure['name']}: {reason}")
