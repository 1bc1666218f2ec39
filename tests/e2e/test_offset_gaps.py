"""Faust can drop or repeat fetched records during a rebalance. This test injects both faults."""

import subprocess
import sys

from funicular.infra.simulation.server import SimulatedServer
from harness.factory import WRONG_RESPONSE

# Runs the command with one fault on each of three topics, and exits with an error unless all three were injected.
FAULT_INJECTION_SCRIPT = """
import sys
from funicular.cli.main import main
from funicular.streams.runtime.faust_adapter import _DirectDeliveryConsumer

fetch_records = _DirectDeliveryConsumer._getmany
pending_faults = {"screened": "drop first record", "attempted": "drop later record", "ranked": "repeat later record"}

async def fetch_records_with_faults(self, active_partitions, timeout):
    records_by_partition = await fetch_records(self, active_partitions, timeout)
    for partition, records in records_by_partition.items():
        fault = pending_faults.get(topic := partition.topic.rpartition(".")[2])
        if fault == "drop first record" or (fault and records[0].offset > 2):
            records[:1] = records[:1] * 2 if fault.startswith("repeat") else []
            del pending_faults[topic]
    return records_by_partition

_DirectDeliveryConsumer._getmany = fetch_records_with_faults
sys.exit(main(sys.argv[1:]) or len(pending_faults))
"""


def test_dropped_record_is_fetched_again_and_repeated_record_is_ignored(factory):
    with SimulatedServer(lambda *_: WRONG_RESPONSE) as student:
        command = [sys.executable, "-c", FAULT_INJECTION_SCRIPT, "run", "--student", student.url, "--rows", "300"]
        result = subprocess.run(command, cwd=factory.directory, capture_output=True, text=True, timeout=80)
    assert result.returncode == 0, result.stderr
    factory.assert_invariants()
    assert result.stderr.count("its consumer skipped offsets") == 2
    assert "made no progress" not in result.stderr and "Starting..." not in result.stderr
