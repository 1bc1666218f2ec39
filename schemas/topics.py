"""The Kafka topics. On a cluster, their names start with the `kafka.prefix` setting."""

from enum import StrEnum


class Topic(StrEnum):
    SEEDS = "seeds"
    PROPOSED = "proposed"
    SCREENED = "screened"
    VERIFIED = "verified"
    RANKED = "ranked"
    ATTEMPTED = "attempted"
    CURATED = "curated"
    LANDED = "landed"
    DOWN = "down"
    UP = "up"

    # Work for the teacher has separate topics, so that a slow teacher never blocks the exact engine.
    DOWN_TEACHER = "down.teacher"
    UP_TEACHER = "up.teacher"
    SCREENED_TEACHER = "screened.teacher"
    VERIFIED_TEACHER = "verified.teacher"
    ATTEMPTED_TEACHER = "attempted.teacher"

    # With `--student trainer`. One worker selects problems and groups rollouts, so each has one partition.
    OFFERED = "offered"  # replaces `ranked`
    ROLLOUTS = "rollouts"  # graded, and not yet grouped
    FEED_REQUESTS = "feed.requests"  # from the other workers to the active one
    FEED_REPLIES = "feed.replies"

    REJECTED = "rejected"
    DEAD = "dead"
    PROGRESS = "progress"  # the totals of the lake, which every worker consumes
    HEALTH = "health"  # the model servers that each worker cannot use
    REPLIES = "replies"  # cached completions, so that a replayed event does not repeat its model calls
    TEXTS = "texts"  # long completions, compressed; records on other topics refer to them

    @property
    def has_single_partition(self) -> bool:
        """Whether the topic has one partition, so that its consumer has one active worker."""
        return self in _SINGLE_PARTITION_TOPICS


_SINGLE_PARTITION_TOPICS = {
    Topic.SEEDS,
    Topic.PROPOSED,
    Topic.CURATED,
    Topic.LANDED,
    Topic.OFFERED,
    Topic.ROLLOUTS,
    Topic.FEED_REQUESTS,
    Topic.FEED_REPLIES,
    Topic.REJECTED,
    Topic.DEAD,
    Topic.PROGRESS,
    Topic.HEALTH,
}
