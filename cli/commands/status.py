"""`funicular status`: show consumer lag, row and rejection counts, token and disk usage, and the student's ability."""

import argparse
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

import msgspec

from ...infra.disk import check_free_space, list_data_directories
from ...infra.kafka.cluster import Cluster, connect_cluster
from ...infra.lake import Lake
from ...infra.lake.disk_history import Store
from ...infra.lake.queries.feed_history import read_feed_history
from ...infra.lake.queries.totals import read_statistics
from ...schemas.errors import DiskFullError, UserError
from ...schemas.settings import Settings
from ...streams.monitoring.dead_letter_causes import find_top_causes
from ...streams.monitoring.disk_usage import measure_kafka_usage, measure_lake_usage
from ...streams.monitoring.lag_monitor import LagMonitor
from ...streams.monitoring.status import FactoryStatus, StageState
from ..config.flags import add_location_flags
from ..config.home import open_existing_lake
from ..config.loading import load_settings
from ..reporting.ability import estimate_abilities
from ..reporting.disk_report import format_disk_usage
from ..reporting.feed_report import format_feed
from ..reporting.run_records import RunRecords
from ..reporting.status_report import (
    describe_status,
    format_ability,
    format_dead_letters,
    format_funnel,
    format_lag,
    format_usage,
)
from ..reporting.student_warning import describe_failing_student

_MAX_WINDOW_S = 3600
_NO_BROKER_LINES = ["  unknown until the broker has space to start"]
_EXIT_CODES = {StageState.WORKING: 0, StageState.IDLE: 0, StageState.STALLED: 1, StageState.STOPPED: 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object")
    parser.add_argument(
        "--check", action="store_true", help="Print only the state; exit 0 if healthy, 1 if stalled, 3 if stopped"
    )
    parser.add_argument("--partitions", action="store_true", help="List every partition")
    parser.add_argument(
        "--window", type=float, default=2.0, metavar="SECONDS", help="Duration of the rate measurement (default: 2)"
    )
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    if not 0 < args.window <= _MAX_WINDOW_S:
        raise UserError(f"--window must be above 0 and at most {_MAX_WINDOW_S:,} seconds, not {args.window:g}")
    settings = load_settings(args)
    lake = open_existing_lake(settings)
    if args.check:
        return _check_health(lake, settings, args)
    _print_report(lake, settings, args)
    return 0


def _check_health(lake: Lake, settings: Settings, args: argparse.Namespace) -> int:
    disk_error = _find_disk_error(settings)
    with _connect_if_possible(settings, disk_error) as cluster:
        status = _measure_status(cluster, lake, settings, args.window)
    run_failure = RunRecords(lake, settings).read_failure(status.state)
    if args.json:
        report = msgspec.to_builtins(status) | {"failure": run_failure, "disk_full": disk_error}
        print(msgspec.json.encode(report).decode())
    else:
        print(describe_status(status, run_failure, disk_error))
    return 1 if disk_error else _EXIT_CODES[status.state]


def _print_report(lake: Lake, settings: Settings, args: argparse.Namespace) -> None:
    disk_error = _find_disk_error(settings)
    with ThreadPoolExecutor(1) as executor:  # reads the tables while the broker starts and the rates are measured
        statistics_future = executor.submit(read_statistics, lake, settings.order, settings.required_attempts)
        abilities_future = executor.submit(_read_abilities, lake, settings)
        warning_future = executor.submit(describe_failing_student, lake)
        feed_future = executor.submit(read_feed_history, lake)
        lake_usage_future = executor.submit(measure_lake_usage, lake)
        with _connect_if_possible(settings, disk_error) as cluster:
            status = _measure_status(cluster, lake, settings, args.window)
            dead_letter_causes = find_top_causes(cluster) if cluster else []
            kafka_usage = measure_kafka_usage(lake, settings, cluster)
        statistics, abilities = statistics_future.result(), abilities_future.result()
        student_warning, feed_history = warning_future.result(), feed_future.result()
        disk_usage = {Store.LAKE: lake_usage_future.result(), Store.KAFKA: kafka_usage}
    run_failure = RunRecords(lake, settings).read_failure(status.state)
    if args.json:
        report = {
            **msgspec.to_builtins(status),
            "rows": statistics.generated_count,
            "seeds": statistics.seed_count,
            "tokens": statistics.tokens,
            "cost": statistics.cost,
            **msgspec.structs.asdict(statistics),
            "truncated_share": statistics.truncated_share,
            "student_warning": student_warning,
            "lag": {stage.stage: stage.lag for stage in status.stages},
            "dead_causes": dead_letter_causes,
            "ability": abilities,
            "feed": feed_history,
            "failure": run_failure,
            "disk": disk_usage,
            "disk_full": disk_error,
        }
        print(msgspec.json.encode(report).decode())
        return
    sections = {
        "Lag": format_lag(status, args.partitions) if cluster else _NO_BROKER_LINES,
        "Funnel": format_funnel(statistics),
        **({"Feed": format_feed(feed_history)} if feed_history else {}),
        "Tokens and cost": format_usage(statistics.usage),
        "Dead letters": format_dead_letters(status.dead, dead_letter_causes) if cluster else _NO_BROKER_LINES,
        "Disk": format_disk_usage(disk_usage),
        "Ability: the difficulty with a 50% pass rate": format_ability(abilities),
    }
    print(describe_status(status, run_failure, disk_error))
    if student_warning:
        print(student_warning)
    for title, lines in sections.items():
        print("", title, *lines, sep="\n")


def _find_disk_error(settings: Settings) -> str | None:
    try:
        check_free_space(list_data_directories(settings))
    except DiskFullError as error:
        return str(error)
    return None


def _connect_if_possible(settings: Settings, disk_error: str | None) -> AbstractContextManager[Cluster | None]:
    """Return a context with None if the disk is full and the broker is local, since it could not start."""
    return nullcontext() if disk_error and settings.kafka.hosts is None else connect_cluster(settings)


def _measure_status(cluster: Cluster | None, lake: Lake, settings: Settings, window_s: float) -> FactoryStatus:
    """Return the status, with event rates measured over `window_s`. Return immediately if the factory is stopped."""
    if cluster is None:
        return FactoryStatus(
            state=StageState.STOPPED, workers=0, bottleneck=None, dead=0, stages=[], server_failures=[]
        )
    failed_run = RunRecords(lake, settings).read_failure(state=None)
    monitor = LagMonitor(cluster, settings, failed_run and failed_run.worker)
    initial_status = monitor.read_status()
    if initial_status.state == StageState.STOPPED:
        return initial_status
    time.sleep(window_s)
    return monitor.read_status()


def _read_abilities(lake: Lake, settings: Settings) -> dict[str, dict[str, float]]:
    """Return the abilities by checkpoint and subject."""
    abilities: dict[str, dict[str, float]] = defaultdict(dict)
    for estimate in estimate_abilities(lake, settings):
        abilities[estimate.checkpoint][estimate.subject] = estimate.ability
    return abilities
