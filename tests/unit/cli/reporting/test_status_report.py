"""The status text distinguishes an expected backlog from a stall."""

import pytest

from funicular.cli.reporting.status_report import describe_status, format_lag
from funicular.schemas.events import ServerStatus
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from funicular.streams.monitoring.status import PartitionLag, assess_status
from funicular.streams.topology import INPUT_TOPICS

NOW = 1_800_000_000
DAY_S = 86_400
NON_TEACHER_STAGES = [name for name in INPUT_TOPICS if not name.endswith(".teacher")]


def create_status(backlog, running_stages=NON_TEACHER_STAGES, uptime_s=DAY_S, teacher=None, server_failures=()):
    """Return the status for `backlog`, which maps a stage to one (lag, oldest_s, rate) tuple per partition."""
    partitions = {
        stage: [
            PartitionLag(
                topic=topic, partition=index, committed=0, end=lag, lag=lag, oldest_s=oldest_s, rate=rate, drain_s=None
            )
            for index, (lag, oldest_s, rate) in enumerate(backlog.get(stage, [(0, None, 0)]))
        ]
        for stage, (topic, *_) in INPUT_TOPICS.items()
    }
    worker_id = f"funicular-gpu-1-7-{NOW - uptime_s}"
    members = {stage: [worker_id] if stage in running_stages else [] for stage in INPUT_TOPICS}
    return assess_status(partitions, members, 0, Settings(teacher=RoleSettings(model=teacher)), NOW, server_failures)


@pytest.mark.parametrize(
    ("status", "expected_prefix"),
    [
        (create_status({}), "Idle: 1 worker, and no event in flight."),
        (create_status({"seeds": [(10**6, DAY_S, 0)], "sink": [(90, 1, 80)]}), "Working: 1 worker, and no bottleneck."),
        (
            create_status(
                {"seeds": [(10**6, DAY_S, 0)], "sink": [(900, 1, 800)], "solve": [(40, 30, 2), (60, 600, 0)]}
            ),
            "Working: 1 worker. The bottleneck is solve, with 100 events up to 10 min old.",
        ),
        (
            create_status({"solve": [(9, DAY_S, 0)]}, running_stages=[]),
            "Stopped: no worker is running. The next run will process 9 events.",
        ),
        (create_status({"rank": [(9, DAY_S, 0)]}, uptime_s=20), "Working"),  # the worker has just restarted
        (create_status({"rank": [(9, DAY_S, 0.1)]}), "Working"),  # old events, but a nonzero rate
        (create_status({"rank": [(9, 200, 0)]}), "Stalled: rank is making no progress, with 9 events up to 3 min old"),
        (create_status({"rank": [(9, 1, 50), (1, 200, 0)]}), "Stalled: rank"),  # one stalled partition suffices
        (create_status({"solve": [(9, 3800, 0)]}), "Stalled: solve"),  # beyond four times the student's `timeout_s`
        (create_status({"sink": [(9, 10, 0)]}, running_stages=["steer"]), "Working"),  # its worker may be starting
        (create_status({"sink": [(9, 60, 0)]}, running_stages=["steer"]), "Stalled: sink has no worker"),
        (create_status({"seeds": [(9, DAY_S, 0)]}, running_stages=["solve"]), "Stalled: seeds has no worker"),
        (create_status({"up.teacher": [(9, DAY_S, 0)]}), "Idle"),  # no teacher is configured
        (create_status({"up.teacher": [(9, DAY_S, 0)]}, teacher="vllm:big"), "Stalled: up.teacher has no worker"),
    ],
)
def test_status_line_describes_the_state(status, expected_prefix):
    assert describe_status(status).startswith(expected_prefix)


@pytest.mark.parametrize(
    ("is_blocking", "expected_state", "expected_verb"),
    [
        (True, "Stalled: waiting for a model server.", "blocks"),
        (False, "Idle: 1 worker, and no event in flight.", "slows"),
    ],
)
def test_unavailable_server_stalls_its_stages_unless_the_role_has_a_replica(is_blocking, expected_state, expected_verb):
    failures = [
        ServerStatus(stage=stage, role=role, server="URL", error="URL answered 502", blocking=is_blocking)
        for stage, role in (("up.teacher", "teacher"), ("verify.teacher", "solver"), ("verify.teacher", "judge"))
    ]
    assert describe_status(create_status({}, server_failures=failures)) == (
        f"{expected_state} A model server (teacher, solver, judge) is down, "
        f"which {expected_verb} up.teacher, verify.teacher: URL answered 502."
    )


def test_stalled_stage_is_the_bottleneck_even_if_another_has_older_events():
    assert create_status({"solve": [(500, 900, 3)], "rank": [(1, 200, 0)]}).bottleneck == "rank"


def test_lag_table_sums_partitions_and_lists_those_with_lag():
    lines = format_lag(create_status({"solve": [(40, 30, 2), (0, None, 3), (60, 5, 0)]}), show_all_partitions=False)
    assert [line.split() for line in lines if "solve" in line or "[" in line] == [
        ["solve", "working", "1", "100", "30", "s", "5.0", "20", "s"],
        ["ranked[0]", "40", "30", "s", "2.0"],
        ["ranked[2]", "60", "5.0", "s"],
    ]
