"""Checks of Kafka and the lake."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from ...infra.kafka.broker import LocalBroker
from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.probe import probe_lake
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from .result import CheckResult, CheckStatus


def check_kafka(settings: Settings) -> CheckResult:
    """Connect, and have the cluster validate the creation of the missing topics without creating them."""
    with ExitStack() as stack:
        hosts = settings.kafka.hosts or LocalBroker(settings.home_path).find_running_address()
        description = f"connected to {hosts}"
        if hosts is None:  # starting the home's own broker would write to its logs and data
            temporary_home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="funicular-doctor-")))
            hosts = stack.enter_context(LocalBroker(temporary_home)).address
            description = "started a temporary local broker"
        missing_count = stack.enter_context(closing(Cluster(hosts, settings.kafka))).create_topics(validate_only=True)
    topics = f"it would accept {missing_count} new topics" if missing_count else "all topics exist"
    return CheckResult(CheckStatus.OK, f"{description}; {topics}")


def check_lake(settings: Settings) -> CheckResult:
    lake = Lake(settings.lake_uri)
    try:
        version = probe_lake(lake)
    except ServiceUnavailableError as error:
        advice = "; check --lake and the AWS_* variables" if lake.uri.startswith("s3") else ""
        raise UserError(f"{error}{advice}") from error
    state = "does not exist yet, and `funicular run` creates it" if version is None else f"is at version {version}"
    return CheckResult(CheckStatus.OK, f"{lake.uri} {state}")
