"""Settings for row filters, student sampling, steering and Kafka."""

from enum import StrEnum
from typing import Annotated, Literal

from ..errors import UserError
from ..problem import Agent, Engine, Subject, describe_field
from ..statistics import RowAttributes
from .section import PositiveInt, SettingsSection

_DEFAULT_DEPTH_LIMIT = 12


class OrderSettings(SettingsSection, frozen=True, kw_only=True):
    """Filters that steer the factory. Only rows that match every filter count toward `rows`."""

    min_level: Annotated[int, describe_field("Minimum level", ge=1, le=10)] = 1
    max_level: Annotated[int, describe_field("Maximum level", ge=1, le=10)] = 10
    subjects: Annotated[tuple[Subject, ...], describe_field("Subjects to include; empty for all")] = ()
    engines: Annotated[tuple[Engine, ...], describe_field("Engines to include; empty for both")] = ()
    agents: Annotated[tuple[str, ...], describe_field("Agents to include; empty for all")] = ()
    min_pass_rate: Annotated[float, describe_field("Minimum pass rate", ge=0, le=1)] = 0.0
    max_pass_rate: Annotated[float, describe_field("Maximum pass rate", ge=0, le=1)] = 1.0

    def __post_init__(self) -> None:
        if self.min_level > self.max_level or self.min_pass_rate > self.max_pass_rate:
            raise ValueError("min_level is above max_level, or min_pass_rate is above max_pass_rate")

    @property
    def limits_pass_rate(self) -> bool:
        return (self.min_pass_rate, self.max_pass_rate) != (0.0, 1.0)

    def matches_row(self, attributes: RowAttributes) -> bool:
        rate = attributes.pass_rate
        return (
            attributes.agent != Agent.SEED
            and self._matches_level(attributes.level)
            and (not self.subjects or attributes.subject in self.subjects)
            and (not self.engines or attributes.engine in self.engines)
            and (not self.agents or attributes.agent in self.agents)
            and (not self.limits_pass_rate or (rate is not None and self.min_pass_rate <= rate <= self.max_pass_rate))
        )

    def _matches_level(self, level: int | None) -> bool:
        """Return whether `level` is in range. None matches only if the range is the default, 1 to 10."""
        if level is None:
            return (self.min_level, self.max_level) == (1, 10)
        return self.min_level <= level <= self.max_level


class SolveSettings(SettingsSection, frozen=True, kw_only=True):
    lead: Annotated[int, describe_field("Stop sampling once passes and failures differ by this many", ge=1)] = 2
    max_attempts: Annotated[int, describe_field("Maximum attempts per problem", ge=1, le=64)] = 8
    attempts: Annotated[PositiveInt | None, describe_field("A fixed attempt count; disables early stopping")] = None
    logprobs: Annotated[bool, describe_field("Request log-probabilities, to compute the student's confidence")] = True
    judge_exact_rows: Annotated[bool, describe_field("Also judge passing attempts at exact-engine rows")] = False
    max_failures: Annotated[
        int, describe_field("A problem failed by more checkpoints than this moves to train", ge=0)
    ] = 3
    max_truncated_share: Annotated[
        float, describe_field("Stop if truncated attempts decide more than this fraction of routes", ge=0, le=1)
    ] = 0.5


class Routing(StrEnum):
    DIAGNOSED = "diagnosed"
    UP = "up"
    RANDOM = "random"


class SteerSettings(SettingsSection, frozen=True, kw_only=True):
    routing: Annotated[Routing, describe_field("diagnosed; up or random for control runs")] = Routing.DIAGNOSED
    max_depth: Annotated[
        PositiveInt | None,
        describe_field(
            f"Maximum rewrites from a seed; by default {_DEFAULT_DEPTH_LIMIT}, except for hints and compositions"
        ),
    ] = None
    frontier: Annotated[int, describe_field("Maximum parents kept in memory", ge=10)] = 20_000
    seed_share: Annotated[float, describe_field("Fraction of capacity for queued seeds", gt=0, lt=1)] = 0.34
    subject_floor: Annotated[float, describe_field("Minimum fraction of rows per subject", ge=0, le=0.1)] = 0.05
    model_share: Annotated[float, describe_field("Fraction of requests sent to a model teacher", ge=0, le=1)] = 0.5

    @property
    def rewrite_depth_limit(self) -> int:
        """The maximum depth of a row that is not a hint or a composition."""
        return self.max_depth or _DEFAULT_DEPTH_LIMIT


SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]


class KafkaSettings(SettingsSection, frozen=True, kw_only=True):
    hosts: Annotated[
        str | None, describe_field("host:port list of a cluster; by default a local broker is started")
    ] = None
    prefix: Annotated[str, describe_field("Prefix of every topic and group name", pattern=r"^[\w.-]*$")] = ""
    partitions: Annotated[int, describe_field("Partitions per scalable topic; limits its workers", ge=1, le=1024)] = 4
    replication: Annotated[PositiveInt | None, describe_field("Replication factor; by default the cluster's")] = None
    tls: Annotated[bool, describe_field("Encrypt the connection")] = False
    ca_file: Annotated[str | None, describe_field("Certificates to trust, instead of the system's")] = None
    sasl_mechanism: Annotated[
        SaslMechanism | None, describe_field("PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER")
    ] = None
    sasl_username: Annotated[str | None, describe_field("The SASL user, or the OAuth client ID")] = None
    sasl_password_env: Annotated[str, describe_field("The variable that holds the SASL password or client secret")] = (
        "KAFKA_PASSWORD"
    )
    oauth_token_url: Annotated[str | None, describe_field("The token endpoint for the client credentials grant")] = None
    oauth_scope: Annotated[str | None, describe_field("The scope to request from oauth_token_url")] = None
    oauth_token_command: Annotated[
        str | None, describe_field("A command that prints a token, instead of oauth_token_url")
    ] = None
    oauth_extensions: Annotated[dict[str, str] | None, describe_field("SASL extensions, such as logicalCluster")] = None

    def __post_init__(self) -> None:
        source_count = sum(
            bool(source and source.strip()) for source in (self.oauth_token_url, self.oauth_token_command)
        )
        if source_count != (self.sasl_mechanism == "OAUTHBEARER"):
            raise UserError(
                'kafka.sasl_mechanism = "OAUTHBEARER" must be set together with exactly one of '
                "kafka.oauth_token_url and kafka.oauth_token_command"
            )
