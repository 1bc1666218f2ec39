"""Recovery from a sink crash between the commits to `diagnoses` and `problems`."""

import json

from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.events import encode_event
from funicular.schemas.settings import Settings
from funicular.schemas.topics import Topic
from funicular.streams.operations.partial_commits import reject_lost_problems
from harness.factory import wait_until
from support import rows


def commit_problems(lake, *problems, is_partial=False):
    """Commit `problems`. With `is_partial`, keep only their diagnoses and attempts, as after a crash."""
    LakeWriter(lake, Settings().order).write_events([rows.create_curated_event(problem) for problem in problems])
    if is_partial:
        lake.delete_rows("problems", f"id IN ({', '.join(repr(problem.id) for problem in problems)})")


def test_partially_committed_problem_is_completed_from_its_event_or_rejected_as_lost(factory):
    lake, cluster, seed = factory.lake, factory.connect_cluster(), rows.create_seed()
    pending_child, lost_child = (rows.create_child(seed, number=number) for number in range(2))
    lake.create_tables()
    commit_problems(lake, seed)
    commit_problems(lake, pending_child, lost_child, is_partial=True)
    cluster.write_records(Topic.CURATED, [encode_event(rows.create_curated_event(pending_child))])

    factory.start_command("run", "--stages", "sink")
    wait_until(factory.count_generated_rows)
    assert {row["id"] for row in factory.read_rows()} == {seed.id, pending_child.id}
    reject_lost_problems(lake, cluster)
    assert [(row["problem_id"], row["reason"]) for row in factory.read_rows("rejects")] == [(lost_child.id, "lost")]
    factory.run_command("audit")


def test_row_missing_from_earlier_commit_remains_audit_fault(factory):
    lake, seed = factory.lake, rows.create_seed()
    missing_child, later_child = (rows.create_child(seed, number=number) for number in range(2))
    lake.create_tables()
    commit_problems(lake, seed)
    commit_problems(lake, missing_child, is_partial=True)
    commit_problems(lake, later_child)
    reject_lost_problems(lake, factory.connect_cluster())
    (fault,) = json.loads(factory.run_command("audit", "--json", expected_exit_code=1).stdout)["faults"]
    assert fault["examples"] == [missing_child.id]
