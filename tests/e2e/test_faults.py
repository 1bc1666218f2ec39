"""A short version of `make chaos`."""

from random import Random

from harness import faults
from harness.deployment import Deployment


def test_faults_cause_no_lost_or_duplicate_rows(tmp_path):
    with Deployment(tmp_path, Random(0)) as deployment:
        deployment.wait_for_recovery()
        for fault in (
            faults.send_invalid_events,
            faults.disconnect_lake,
            faults.kill_sink_between_commit_and_ack,
            faults.pause_worker_past_session_timeout,
            faults.kill_broker,
        ):
            deployment.record_row_ids()
            fault(deployment)
            deployment.wait_for_recovery()
        assert deployment.count_violations() == {}
        assert deployment.count_dead_letters() >= deployment.poison_event_count
